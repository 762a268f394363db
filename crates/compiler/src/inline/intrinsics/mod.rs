//! Library methods that become nodes of their own. Each is recognized by name, and only if the boot loader defined it.

mod numbers;
mod objects;
mod unsafe_access;

use super::replacement::Call;
use crate::edit::{Builder, Editor};
use crate::interface::TrapReason;
use crate::ir::NodeId;
use crate::parse::{CallSite, Exits};

/// What an intrinsic works with.
struct Expansion<'x, 'e, 'a> {
    builder: &'x mut Builder<'e, 'a>,
    exits: &'x mut Exits,
    call: &'x Call,
}

impl Expansion<'_, '_, '_> {
    fn argument(&self, index: usize) -> NodeId {
        self.call.arguments[index]
    }

    /// Ends the current path with the call's result.
    fn give(&mut self, result: Option<NodeId>) -> Option<()> {
        self.exits.returns.add(self.builder.place, result);
        None
    }

    /// Leaves the case that `test` fails to the method's own code.
    fn expect(&mut self, test: crate::edit::Test) -> Option<()> {
        self.call.trap_unless(self.builder, test, TrapReason::Intrinsic)
    }
}

enum Intrinsic {
    Number(numbers::Operation),
    Object(objects::Operation),
    Unsafe(unsafe_access::Operation),
}

/// Replaces a direct call if it is to an intrinsic that applies, and tells whether it was.
pub(super) fn expand(editor: &mut Editor, site: &CallSite, call: &Call) -> bool {
    let method = editor.vm.method(call.invoke.method);
    if !method.is_trusted {
        return false;
    }
    let class = editor.vm.class(method.holder);
    let may_trap = site.can_reexecute && !call.has_trapped(editor, TrapReason::Intrinsic);
    let intrinsic = numbers::recognize(&class.name, &method, editor.target, may_trap)
        .map(Intrinsic::Number)
        .or_else(|| objects::recognize(editor, &class.name, &method, call, may_trap).map(Intrinsic::Object))
        .or_else(|| unsafe_access::recognize(&class.name, &method).map(Intrinsic::Unsafe));
    let Some(intrinsic) = intrinsic else { return false };
    call.replace(editor, |builder, exits| {
        let mut expansion = Expansion { builder, exits, call };
        match intrinsic {
            Intrinsic::Number(operation) => expansion.number(operation),
            Intrinsic::Object(operation) => expansion.object(operation),
            Intrinsic::Unsafe(operation) => expansion.unsafe_access(operation),
        };
    });
    true
}
