//! Macro expansion: rewrites every operation that a back end does not know in terms of those that it does.

mod accesses;
mod boxes;
mod division;
mod hubs;

pub(crate) use division::by_constant as divide_by_constant;

use crate::edit::{Builder, Editor};
use crate::interface::{Dispatch, Metadata, RuntimeCall};
use crate::ir::{
    Access, Alias, BinaryOp, Condition, Definition, Fence, InternalOp, Invoke, Linkage, NodeId, Op, Repr, Storage,
};
use longship_abi::{hub, object};

/// Expands the fixed nodes, in terms of floating macros too.
pub(crate) fn expand_control(editor: &mut Editor) {
    for node in editor.find_all(|op| matches!(op, Op::Store(_) | Op::Atomic(..))) {
        editor.work_for(node);
        accesses::add_write_barrier(editor, node);
    }
    let fixed = editor.find_all(Op::is_fixed);
    for node in in_order(editor, fixed) {
        match editor.op(node) {
            Op::Internal(InternalOp::Invoke(invoke)) => expand_call(editor, node, invoke),
            Op::Internal(InternalOp::IfSubtype) => hubs::expand_subtype_test(editor, node),
            Op::Internal(InternalOp::Same(_)) => crate::values::expand_comparison(editor, node),
            Op::Internal(InternalOp::Box(class)) => boxes::expand(editor, node, class),
            Op::Internal(InternalOp::VectorBox { class, .. }) => crate::vectors::expand_box(editor, node, class),
            Op::Internal(InternalOp::Publish) => {
                let mut builder = Builder::instead_of(editor, node);
                builder.fence(Fence::StoreStore);
                builder.finish(node, None);
            }
            Op::Internal(InternalOp::MonitorEnter) => expand_lock(editor, node),
            Op::Internal(InternalOp::MonitorExit) => expand_unlock(editor, node),
            _ => {}
        }
    }
}

pub(crate) fn expand_values(editor: &mut Editor) {
    // Users go first, while the types of their operands are still those of the macros.
    let youngest_first = editor.ids().rev().collect();
    for node in in_order(editor, youngest_first) {
        editor.work_for(node);
        if let Some(expansion) = expand_value(editor, node) {
            editor.narrow(expansion, editor.ty(node));
            editor.replace(node, expansion);
        }
    }
    for node in editor.ids() {
        editor.work_for(node);
        accesses::expand(editor, node);
    }
}

/// The order only matters to how good the code is.
fn in_order(editor: &mut Editor, mut nodes: Vec<NodeId>) -> Vec<NodeId> {
    if editor.instruments.stress.macro_expansion {
        editor.instruments.shuffle(&mut nodes);
    }
    nodes
}

/// The back end puts the fast path in front of this call and the next.
fn expand_lock(editor: &mut Editor, node: NodeId) {
    let object = editor.operands(node)[0];
    let state = editor.state(node);
    let mut builder = Builder::instead_of(editor, node);
    builder.append(Op::Runtime(RuntimeCall::MonitorEnter), Repr::None, &[object], state);
    builder.fence(Fence::Acquire);
    builder.finish(node, None);
}

fn expand_unlock(editor: &mut Editor, node: NodeId) {
    let object = editor.operands(node)[0];
    let mut builder = Builder::instead_of(editor, node);
    builder.fence(Fence::Release);
    let was_owned = builder.call_leaf(RuntimeCall::MonitorExit, Repr::Int, &[object]);
    builder.finish(node, Some(was_owned));
}

/// The only place where a call's convention is chosen.
fn expand_call(editor: &mut Editor, node: NodeId, invoke: Invoke) {
    let cell = match invoke.dispatch {
        Dispatch::Virtual(index) => editor.vtable_entry(editor.previous(node), editor.operands(node)[0], index),
        Dispatch::Direct | Dispatch::Interface => editor.metadata(Metadata::MethodCell(invoke.method)),
    };
    let cell = editor.in_window(cell);
    let linkage = match invoke.dispatch {
        dispatch if editor.needs_convention(node, invoke) => Linkage::Scalarized(invoke.method, dispatch),
        Dispatch::Interface => Linkage::Interface,
        Dispatch::Direct | Dispatch::Virtual(_) => Linkage::Cell,
    };
    let mut call =
        Definition { op: Op::Call(linkage, invoke.on_exception, invoke.effects), ..editor.definition(node).clone() };
    if invoke.is_scalarized && !matches!(linkage, Linkage::Scalarized(..)) {
        call.operands.truncate(editor.vm.method(invoke.method).parameters.len());
    }
    call.operands.insert(0, cell);
    let mut builder = Builder::instead_of(editor, node);
    let call = builder.append_typed(call, builder.ty(node));
    builder.note_callee(call, invoke.method, invoke.dispatch);
    builder.finish(node, Some(call));
}

fn expand_value(editor: &mut Editor, node: NodeId) -> Option<NodeId> {
    let operand = *editor.operands(node).first()?;
    Some(match editor.op(node) {
        Op::Load(Access { storage: Storage::Payload(form), .. }) => crate::vectors::expand_unboxing(editor, node, form),
        Op::Internal(InternalOp::HubOf) => hubs::hub_of(editor, operand),
        Op::Internal(InternalOp::MirrorOf) => hubs::field(editor, operand, Storage::Reference, hub::MIRROR),
        Op::Internal(InternalOp::HubOfMirror(offset)) => {
            editor.load_immutable(Access::at(Storage::U32, Alias::Immutable, offset), &[operand])
        }
        Op::Internal(InternalOp::ComponentOf) => hubs::field(editor, operand, Storage::U32, hub::COMPONENT),
        Op::Internal(InternalOp::SuperclassOf) => hubs::field(editor, operand, Storage::U32, hub::SUPERCLASS),
        Op::Internal(InternalOp::TraitsOf) => hubs::field(editor, operand, Storage::U8, hub::TRAITS),
        Op::Internal(InternalOp::ArrayLength) => {
            let op = Op::Load(Access::at(Storage::I32, Alias::Immutable, object::ARRAY_LENGTH));
            editor.make(Definition { op, ..editor.definition(node).clone() })
        }
        Op::Internal(InternalOp::Compare(unordered)) => {
            expand_comparison(editor, [operand, editor.operands(node)[1]], unordered)
        }
        Op::Binary(op @ (BinaryOp::Divide | BinaryOp::Remainder)) => {
            let divisor = editor.integer_constant(editor.operands(node)[1])?;
            editor.with_fuel("dividing by a constant", |editor| division::by_constant(editor, op, operand, divisor))?
        }
        _ => return None,
    })
}

fn expand_comparison(editor: &mut Editor, operands: [NodeId; 2], unordered: i8) -> NodeId {
    let (equal, ordered) = match unordered {
        0 => (Condition::Equal, Condition::Less),
        1 => (Condition::FloatEqual, Condition::FloatLess),
        _ => (Condition::FloatEqual, Condition::FloatGreater),
    };
    let otherwise = if unordered < 0 { -1 } else { 1 };
    let [zero, if_ordered, otherwise] = [0, -otherwise, otherwise].map(|result| editor.int(result));
    let rest = editor.select(equal, operands, [zero, otherwise]);
    editor.select(ordered, operands, [if_ordered, rest])
}
