//! Compressed references, write barriers and constant indices.

use crate::edit::Editor;
use crate::ir::{Access, BinaryOp, Conversion, Definition, Graph, InternalOp, NodeId, Op, Repr, Storage, VectorOp};
use crate::types::Type;

/// How far back from a store its object's allocation is looked for.
const MAX_STEPS_TO_ALLOCATION: usize = 100;

pub(super) fn add_write_barrier(editor: &mut Editor, node: NodeId) {
    let (Op::Store(access) | Op::Atomic(_, access)) = editor.op(node) else { return };
    let (address, values) = (editor.address(node), editor.accessed_values(node));
    if access.storage != Storage::Compressed
        || editor.is_null(values[values.len() - 1])
        || is_new(editor, address.base, node)
    {
        return;
    }
    let operands: Vec<_> = [address.base].into_iter().chain(address.index.map(|(index, _)| index)).collect();
    let barrier = editor.add(Definition::new(Op::WriteBarrier(access), Repr::None, &operands), Type::Void);
    editor.move_follower(node, barrier);
    editor.set_input(barrier, crate::ir::Edge::Control, Some(node));
}

/// Whether `object` was allocated on the way to `place` with no safepoint since.
fn is_new(graph: &Graph, object: NodeId, place: NodeId) -> bool {
    let object = graph.uncast(object);
    let mut path = std::iter::successors(Some(place), |&node| graph.control(node)).take(MAX_STEPS_TO_ALLOCATION);
    graph.is_allocation(object) && path.find(|&node| node == object || graph.state(node).is_some()) == Some(object)
}

/// Brings an access into its final form.
pub(super) fn expand(editor: &mut Editor, node: NodeId) {
    let mut definition = editor.definition(node).clone();
    let (Op::Load(access)
    | Op::Store(access)
    | Op::Atomic(_, access)
    | Op::WriteBarrier(access)
    | Op::Vector(
        VectorOp::Load(access) | VectorOp::Store(access) | VectorOp::MaskedLoad(access) | VectorOp::MaskedStore(access),
        _,
    )
    | Op::Internal(InternalOp::FixedLoad(access))) = &mut definition.op
    else {
        return;
    };
    let operands = &mut definition.operands;
    fold_index(editor, access, operands);
    if access.storage == Storage::Compressed {
        let values = 1..operands.len() - usize::from(access.index_shift.is_some());
        operands[values]
            .iter_mut()
            .for_each(|value| *value = editor.convert(Conversion::Compress, *value, Repr::Compressed));
        if definition.repr == Repr::Reference {
            definition.repr = Repr::Compressed;
        }
    }
    if definition == *editor.definition(node) {
        return;
    }
    let (ty, is_fixed, repr) = (editor.ty(node), definition.op.is_fixed(), definition.repr);
    let access = if is_fixed { editor.add(definition, ty) } else { editor.make_typed(definition, ty) };
    let value =
        if repr == Repr::Compressed { editor.convert(Conversion::Decompress, access, Repr::Reference) } else { access };
    editor.replace_fixed(node, Some(value), access);
}

/// Moves the constant parts of an index into the offset.
fn fold_index(graph: &Graph, access: &mut Access, operands: &mut smallvec::SmallVec<[NodeId; 4]>) {
    while let (Some(shift), Some(index)) = (access.index_shift, operands.last_mut()) {
        let moved = |amount: i64| i32::try_from(amount.checked_mul(1 << shift)?).ok()?.checked_add(access.offset);
        // An `Int` index counts as unsigned, so its sum cannot be taken apart if the rest may be negative.
        let is_index = |&(rest, _): &(NodeId, i64)| graph.repr(rest) == Repr::Long || graph.integers(rest).min() >= 0;
        let as_sum = |node| graph.as_binary_by(node, BinaryOp::Add).filter(is_index);
        let extended = graph.operand_of(*index, Op::Convert(Conversion::ZeroExtend));
        let sum = as_sum(*index).or_else(|| as_sum(extended?).filter(|&(_, amount)| amount >= 0));
        if let Some(offset) = graph.integer_constant(*index).and_then(moved) {
            *access = Access { offset, index_shift: None, ..*access };
            operands.pop();
        } else if let Some((rest, offset)) = sum.and_then(|(rest, amount)| Some((rest, moved(amount)?))) {
            (access.offset, *index) = (offset, rest);
        } else {
            break;
        }
    }
}
