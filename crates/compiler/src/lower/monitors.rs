//! The fast paths of locking: an object that nobody holds, or that is on top of this thread's lock stack.

use crate::edit::{Builder, Editor, Join, Test};
use crate::interface::RuntimeCall;
use crate::ir::{Access, Alias, AtomicOp, BinaryOp, Condition, Fence, NodeId, Op, Probability, Repr, Storage};
use crate::types::Type;
use longship_abi::{header, thread};

const USUALLY: f64 = 1.0 - Probability::NEVER;

pub(super) fn expand_enter(editor: &mut Editor, node: NodeId) {
    let (object, state) = (editor.operands(node)[0], editor.state(node));
    let mut builder = Builder::instead_of(editor, node);
    let (mut slow, mut done) = (Join::default(), Join::default());
    enter(&mut builder, object, &mut slow).inspect(|()| done.add(builder.place, None));
    if builder.merge(slow).is_some() {
        builder.append(Op::Runtime(RuntimeCall::MonitorEnter), Repr::None, &[object], state);
        done.add(builder.place, None);
    }
    builder.merge(done);
    builder.fence(Fence::Acquire);
    builder.finish(node, None);
}

pub(super) fn expand_exit(editor: &mut Editor, node: NodeId) {
    let object = editor.operands(node)[0];
    let mut builder = Builder::instead_of(editor, node);
    builder.fence(Fence::Release);
    let (mut slow, mut done, owned) = (Join::default(), Join::default(), builder.int(1));
    exit(&mut builder, object, &mut slow).inspect(|()| done.add(builder.place, Some(owned)));
    if builder.merge(slow).is_some() {
        let owned = builder.call_leaf(RuntimeCall::MonitorExit, Repr::Int, &[object]);
        done.add(builder.place, Some(owned));
    }
    let owned = builder.merge(done).flatten();
    builder.finish(node, owned);
}

fn enter(builder: &mut Builder, object: NodeId, slow: &mut Join) -> Option<()> {
    let (count, word) = (lock_count(builder), header_word(builder, object));
    let has_room = builder.compare_with(Condition::Below, count, thread::LOCK_STACK_CAPACITY.into());
    builder.require(has_room, USUALLY, slow, None)?;
    let (mut owned, is_free) = (Join::default(), has_lock_bits(builder, word, 0));
    let [free, held] = builder.branch(is_free, 0.9);
    builder.enter(free)?;
    toggle_lock(builder, object, word, slow)?;
    owned.add(builder.place, None);

    builder.enter(held)?;
    let is_on_a_stack = has_lock_bits(builder, word, header::LOCKED);
    builder.require(is_on_a_stack, USUALLY, slow, None)?;
    require_entry(builder, object, count, 1, USUALLY, slow)?;
    owned.add(builder.place, None);

    builder.merge(owned)?;
    let base = builder.thread();
    builder.store(stack_entry(0), &[base, object, count]);
    change_count(builder, count, 1);
    Some(())
}

fn exit(builder: &mut Builder, object: NodeId, slow: &mut Join) -> Option<()> {
    let (count, word) = (lock_count(builder), header_word(builder, object));
    let is_on_a_stack = has_lock_bits(builder, word, header::LOCKED);
    builder.require(is_on_a_stack, USUALLY, slow, None)?;
    require_entry(builder, object, count, 1, USUALLY, slow)?;
    // The entries for one object are adjacent, so the next one tells whether this is the last.
    let (mut outermost, mut released) = (Join::default(), Join::default());
    require_entry(builder, object, count, 2, 0.3, &mut outermost)?;
    released.add(builder.place, None);
    builder.merge(outermost)?;
    toggle_lock(builder, object, word, slow)?;
    released.add(builder.place, None);
    builder.merge(released)?;
    change_count(builder, count, -1);
    Some(())
}

fn word_at(offset: u32) -> Access {
    Access::at(Storage::I64, Alias::Runtime, offset)
}

/// The entry that lies `depth` below the one with the access's index.
fn stack_entry(depth: u32) -> Access {
    Access::at(Storage::Reference, Alias::Runtime, thread::LOCK_STACK - 8 * depth).indexed(3)
}

fn lock_count(builder: &mut Builder) -> NodeId {
    let base = builder.thread();
    builder.fixed_load(word_at(thread::LOCK_COUNT), &[base], Type::full(Repr::Long))
}

fn change_count(builder: &mut Builder, count: NodeId, change: i64) {
    let operands = [builder.thread(), builder.binary_by(BinaryOp::Add, count, change)];
    builder.store(word_at(thread::LOCK_COUNT), &operands);
}

fn header_word(builder: &mut Builder, object: NodeId) -> NodeId {
    builder.fixed_load(word_at(0), &[object], Type::full(Repr::Long))
}

fn has_lock_bits(builder: &mut Builder, word: NodeId, bits: u64) -> Test {
    let state = builder.binary_by(BinaryOp::And, word, (header::LOCKED | header::INFLATED) as i64);
    builder.compare_with(Condition::Equal, state, bits as i64)
}

/// Goes on if `object` is the entry at `depth` from the top of the lock stack, where the top is at 1.
fn require_entry(
    builder: &mut Builder,
    object: NodeId,
    count: NodeId,
    depth: u32,
    probability: f64,
    other: &mut Join,
) -> Option<()> {
    let is_deep_enough = builder.compare_with(Condition::AboveOrEqual, count, depth.into());
    builder.require(is_deep_enough, probability, other, None)?;
    let base = builder.thread();
    let entry = builder.fixed_load(stack_entry(depth), &[base, count], Type::full(Repr::Reference));
    builder.require(Test::Compare(Condition::Equal, entry, object), probability, other, None)
}

/// Goes on if the header was still `word` and now has the other value of `LOCKED`.
fn toggle_lock(builder: &mut Builder, object: NodeId, word: NodeId, slow: &mut Join) -> Option<()> {
    let toggled = builder.binary_by(BinaryOp::Xor, word, header::LOCKED as i64);
    let found =
        builder.append(Op::Atomic(AtomicOp::CompareExchange, word_at(0)), Repr::Long, &[object, word, toggled], None);
    builder.require(Test::Compare(Condition::Equal, found, word), USUALLY, slow, None)
}
