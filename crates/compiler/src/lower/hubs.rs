//! From objects to their classes, and from classes to their supertypes.

use crate::edit::{Builder, Editor, Join, Test};
use crate::interface::RuntimeCall;
use crate::ir::{Access, Alias, BinaryOp, Condition, Definition, InternalOp, NodeId, Op, Probability, Repr, Storage};
use crate::types::Type;
use longship_abi::{header, hub};

/// The header's other bits may change, but they are shifted out.
pub(super) fn hub_of(editor: &mut Editor, object: NodeId) -> NodeId {
    let word = editor.load_immutable(Access::at(Storage::I64, Alias::Immutable, 0), &[object]);
    let index = editor.binary_by(BinaryOp::UnsignedShiftRight, word, header::CLASS_SHIFT.into());
    editor.binary_by(BinaryOp::ShiftLeft, index, hub::ALIGN_SHIFT.into())
}

pub(super) fn field(editor: &mut Editor, hub: NodeId, storage: Storage, offset: u32) -> NodeId {
    let address = editor.in_window(hub);
    editor.load_immutable(Access::at(storage, Alias::Immutable, offset), &[address])
}

/// The `u32` that lies `distance` and then `offset` bytes into some metadata.
fn word_in(editor: &mut Editor, metadata: NodeId, distance: NodeId, offset: u32) -> NodeId {
    let address = editor.in_window(metadata);
    editor.load_immutable(Access::at(Storage::U32, Alias::Immutable, offset).indexed(0), &[address, distance])
}

pub(super) fn expand_subtype_test(editor: &mut Editor, branch: NodeId) {
    let (sub, sup) = (editor.operands(branch)[0], editor.operands(branch)[1]);
    let successors = editor.successors(branch);
    let probability = editor.successor_edge(successors[0]).map_or(0.5, |(_, probability)| probability.value());
    let mut builder = Builder::instead_of(editor, branch);
    let mut sides = [Join::default(), Join::default()];
    test_subtype(&mut builder, sub, sup, probability, &mut sides);
    let mut dead = Vec::new();
    for (successor, side) in successors.into_iter().zip(sides) {
        if builder.merge(side).is_none() {
            builder.place = builder.add(Definition::new(InternalOp::Start, Repr::None, &[]), Type::Void);
            dead.push(builder.place);
        }
        let place = builder.place;
        builder.replace_fixed(successor, None, place);
    }
    editor.remove(branch);
    if !dead.is_empty() {
        editor.remove_code(dead);
    }
}

/// Sends control to `yes` or to `no`; see `abi::hub`.
fn test_subtype(
    builder: &mut Builder,
    sub: NodeId,
    sup: NodeId,
    probability: f64,
    [yes, no]: &mut [Join; 2],
) -> Option<()> {
    let known_offset = builder.hub_constant(sup).map(|class| builder.vm.class(class).check_offset);
    if let Some(offset) = known_offset.filter(|&offset| offset != hub::SELF) {
        let ancestor = field(builder, sub, Storage::U32, offset);
        builder.require(Test::Compare(Condition::Equal, ancestor, sup), probability, no, None)?;
        yes.add(builder.place, None);
        return None;
    }
    if known_offset.is_none() {
        let offset = field(builder, sup, Storage::U32, hub::CHECK_OFFSET);
        let ancestor = word_in(builder, sub, offset, 0);
        builder.divert(Test::Compare(Condition::Equal, ancestor, sup), probability.min(0.9), yes, None)?;
        let is_secondary = builder.compare_with(Condition::Equal, offset, hub::SELF.into());
        builder.require(is_secondary, probability, no, None)?;
    }
    // The first probe of the table nearly always settles it.
    let [table, mask] =
        [hub::SECONDARY_TABLE, hub::SECONDARY_MASK].map(|offset| field(builder, sub, Storage::U32, offset));
    let hash = match builder.hub_constant(sup) {
        Some(class) => {
            let name_hash = builder.vm.class(class).name_hash;
            builder.long(name_hash.into())
        }
        None => field(builder, sup, Storage::U32, hub::NAME_HASH),
    };
    let slot = builder.binary(BinaryOp::And, hash, mask);
    let first = word_in(builder, table, slot, 0);
    builder.divert(Test::Compare(Condition::Equal, first, sup), probability.min(0.99), yes, None)?;
    // No class lists itself, but no object's class is an interface either.
    let is_interface = builder.hub_constant(sup).is_some_and(|class| builder.vm.class(class).is_interface);
    if !is_interface || !builder.is(sub, InternalOp::HubOf) {
        builder.divert(Test::Compare(Condition::Equal, sub, sup), Probability::RARE, yes, None)?;
    }
    let rest = word_in(builder, table, slot, 4);
    let displaced = builder.binary_by(BinaryOp::And, rest, hub::HAS_DISPLACED.into());
    let is_last = builder.compare_with(Condition::Equal, displaced, 0);
    builder.divert(is_last, (1.0 - probability).clamp(0.5, 0.95), no, None)?;
    let call = Definition::new(Op::Runtime(RuntimeCall::IsSecondarySubtype), Repr::Int, &[sub, sup]);
    let answer = builder.append_typed(call, Type::range(0, 1));
    let is_subtype = builder.compare_with(Condition::NotEqual, answer, 0);
    builder.require(is_subtype, probability, no, None)?;
    yes.add(builder.place, None);
    None
}
