//! Library methods that become nodes of their own. `table.rs` and `kernel_table.rs` list them, and the other files expand
//! them. A method is recognized by name, and only if the boot loader defined it.

mod arrays;
mod classes;
mod hints;
mod kernel_table;
mod kernels;
mod numbers;
mod objects;
mod optional_kernels;
mod strings;
mod table;
mod unsafe_access;
mod value_places;
mod vector_memory;
mod vectors;

pub(super) use table::{is_linker, is_of_vector_api, must_be_called};
pub use table::{optional_kernels_of, unmatched_intrinsics};

use super::replacement::Call;
use crate::Target;
use crate::edit::{Builder, Editor, Join, Test};
use crate::interface::{ClassId, Dispatch, MethodInfo, Options, TrapReason};
use crate::ir::{Effects, Invoke, NodeId, OnException, Op, Probability, Repr};
use crate::parse::Exits;
use crate::types::{Objects, Type};
pub(super) use arrays::Elements;

/// A direct call that may be to an intrinsic.
struct Candidate<'c, 'a> {
    editor: &'c Editor<'a>,
    call: &'c Call,
    method: &'c MethodInfo,
    /// Whether tier 0 can make the call again, as an allocation needs.
    can_reexecute: bool,
    /// Whether, besides, no intrinsic has trapped here.
    may_trap: bool,
    /// Whether no more will be learnt of the arguments, so that a general expansion had better be made.
    is_last_chance: bool,
}

impl Candidate<'_, '_> {
    fn target(&self) -> Target {
        self.editor.target
    }

    /// Whether the processor's vectors are wide enough for the kernels.
    fn has_vectors(&self) -> bool {
        self.target().vector_bytes >= kernels::MIN_VECTOR_BYTES
    }

    fn result(&self) -> Repr {
        Repr::of(self.method.result.kind)
    }

    fn is_constant(&self, argument: usize) -> bool {
        self.editor.op(self.call.arguments[argument]).is_leaf()
    }

    /// Whether an argument is the result of a call that may yet be inlined.
    fn awaits_inlining(&self, argument: usize) -> bool {
        !self.is_last_chance && self.editor.op(self.editor.uncast(self.call.arguments[argument])).is_java_call()
    }

    fn objects(&self, argument: usize) -> Option<Objects> {
        self.editor.ty(self.call.arguments[argument]).objects()
    }

    /// The class that an argument stands for, if it is a constant `Class` object.
    fn mirrored(&self, argument: usize) -> Option<ClassId> {
        self.editor.vm.mirrored_class(self.editor.object_constant(self.call.arguments[argument])?)
    }
}

/// What an intrinsic works with.
struct Expansion<'x, 'e, 'a> {
    builder: &'x mut Builder<'e, 'a>,
    exits: &'x mut Exits,
    call: &'x Call,
    /// The paths that are to make the call after all. Absent if they may trap instead.
    declined: Option<Join>,
    /// As in `Candidate`.
    can_reexecute: bool,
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

    /// Leaves the case that `test` fails to the method's own code. Nothing may have had an effect yet.
    fn expect(&mut self, test: Test) -> Option<()> {
        match &mut self.declined {
            Some(declined) => self.builder.require(test, 1.0 - Probability::RARE, declined, None),
            None => self.call.trap_unless(self.builder, test, TrapReason::Intrinsic),
        }
    }

    /// Ends the current path by leaving it to the method's own code. Nothing may have had an effect yet.
    fn decline(&mut self) -> Option<()> {
        match &mut self.declined {
            Some(declined) => declined.add(self.builder.place, None),
            None => self.call.trap(self.builder, TrapReason::Intrinsic),
        }
        None
    }

    /// An argument, which is expected not to be null.
    fn object_argument(&mut self, index: usize) -> Option<NodeId> {
        self.not_null(self.argument(index))
    }

    /// A value, which is expected not to be null if it is a reference.
    fn not_null(&mut self, value: NodeId) -> Option<NodeId> {
        if self.builder.repr(value) != Repr::Reference {
            return Some(value);
        }
        let is_not_null = self.builder.is_not_null(value);
        self.expect(is_not_null)?;
        Some(self.builder.cast(value, Type::non_null(Objects::ANY)))
    }
}

macro_rules! kinds {
    ($($variant:ident($module:ident),)+) => {
        /// What a call becomes.
        enum Kind { $($variant($module::Operation),)+ }

        $(impl From<$module::Operation> for Kind {
            fn from(operation: $module::Operation) -> Self {
                Self::$variant(operation)
            }
        })+
    };
}

kinds! {
    Array(arrays),
    Class(classes),
    Hint(hints),
    Kernel(kernels),
    Number(numbers),
    Object(objects),
    OptionalKernel(optional_kernels),
    String(strings),
    Unsafe(unsafe_access),
    Vector(vectors),
    VectorMemory(vector_memory),
}

/// An intrinsic that applies to a call.
pub(super) struct Intrinsic {
    kind: Kind,
    can_reexecute: bool,
    may_trap: bool,
}

pub(super) fn recognize(
    editor: &Editor,
    can_reexecute: bool,
    call: &Call,
    disabled: &[String],
    is_last_chance: bool,
) -> Option<Intrinsic> {
    let method = editor.vm.method(call.invoke.method);
    if !method.is_trusted || method.is_redefined {
        return method.is_blackhole.then_some(Intrinsic {
            kind: Kind::Hint(hints::Operation::Consume),
            can_reexecute,
            may_trap: false,
        });
    }
    let holder = editor.vm.class(method.holder);
    let is_named = |name: &String| {
        let (class, name) = name.rsplit_once('.').unwrap_or(("", name.trim_start_matches('_')));
        name == method.name && (class.is_empty() || holder.name.rsplit('/').next() == Some(class))
    };
    let may_trap = can_reexecute && !call.has_trapped(editor, TrapReason::Intrinsic);
    let candidate = Candidate { editor, call, method: &method, can_reexecute, may_trap, is_last_chance };
    let kind = table::look_up(&holder.name, &candidate)?;
    (!disabled.iter().any(is_named)).then_some(Intrinsic { kind, can_reexecute, may_trap })
}

impl Intrinsic {
    pub fn expand(self, editor: &mut Editor, call: &Call) {
        call.replace(editor, |builder, exits| {
            if self.build(builder, exits, call).is_some() {
                call.emit(builder, exits, call.invoke, &call.arguments);
            }
        });
    }

    /// Goes on where the method's own code is needed.
    fn build(self, builder: &mut Builder, exits: &mut Exits, call: &Call) -> Option<()> {
        let mut expansion = Expansion {
            builder,
            exits,
            call,
            declined: (!self.may_trap).then(Join::default),
            can_reexecute: self.can_reexecute,
        };
        match self.kind {
            Kind::Array(operation) => expansion.array(operation),
            Kind::Class(operation) => expansion.class(operation),
            Kind::Hint(operation) => expansion.hint(operation),
            Kind::Kernel(operation) => expansion.kernel(operation),
            Kind::Number(operation) => expansion.number(operation),
            Kind::Object(operation) => expansion.object(operation),
            Kind::OptionalKernel(operation) => expansion.optional_kernel(operation),
            Kind::String(operation) => expansion.string(operation),
            Kind::Unsafe(operation) => expansion.unsafe_access(operation),
            Kind::Vector(operation) => expansion.vector(operation),
            Kind::VectorMemory(operation) => expansion.vector_memory(operation),
        };
        let declined = expansion.declined?;
        builder.merge(declined).map(drop)
    }
}

/// Starts the code of a bulk method with its intrinsic, for the callers that are not optimized themselves. Goes on where
/// its bytecode is needed. `state` is that of the method's entry.
pub(crate) fn begin_with_intrinsic(
    builder: &mut Builder,
    options: &Options,
    arguments: &[NodeId],
    state: NodeId,
) -> Option<()> {
    let method = builder.frame(state).point.method;
    let invoke = Invoke {
        method,
        dispatch: Dispatch::Direct,
        on_exception: OnException::Unwind,
        is_scalarized: false,
        effects: Effects::Any,
    };
    let call = Call { node: builder.place, invoke, arguments: arguments.into(), state };
    let intrinsic = recognize(builder, false, &call, &options.disabled_intrinsics, true).filter(|it| {
        matches!(it.kind, Kind::Array(_) | Kind::Kernel(_) | Kind::OptionalKernel(_) | Kind::String(_))
            && builder.instruments.has_fuel()
    });
    let Some(intrinsic) = intrinsic else { return Some(()) };
    builder.burn_fuel("an intrinsic");
    let mut exits = Exits::default();
    let declined = intrinsic.build(builder, &mut exits, &call).map(|()| builder.place);
    if let Some(result) = builder.merge(exits.returns) {
        builder.append(Op::Return, Repr::None, result.as_slice(), None);
    }
    builder.enter(declined)
}
