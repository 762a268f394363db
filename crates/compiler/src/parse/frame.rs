//! The locals and the expression stack. A `long` or `double` is in its lower slot, and the upper one is unused.

use super::Parser;
use crate::interface::{Constant, Resume};
use crate::ir::{Definition, FramePoint, NodeId, Op, Repr};
use crate::types::Type;
use longship_classfile::{Kind, StackOp};
use smallvec::SmallVec;

impl Parser<'_, '_, '_> {
    pub(super) fn push(&mut self, value: NodeId) {
        self.slots.push(value);
        if matches!(self.builder.repr(value), Repr::Long | Repr::Double) {
            self.slots.push(self.builder.unused());
        }
    }

    pub(super) fn push_constant(&mut self, constant: Constant) {
        let value = self.builder.constant(constant);
        self.push(value);
    }

    fn first_operand_slot(&self) -> usize {
        self.slots.len() - usize::from(self.body[self.position].stack_effect().0)
    }

    /// The values that the current instruction pops, deepest first.
    pub(super) fn operands(&self) -> impl Iterator<Item = NodeId> {
        self.slots[self.first_operand_slot()..].iter().copied().filter(|&value| value != self.builder.unused())
    }

    pub(super) fn operand(&self, index: usize) -> NodeId {
        self.operands().nth(index).expect("verified code has its operands")
    }

    /// Pops the current instruction's operands and pushes its result.
    pub(super) fn finish(&mut self, result: Option<NodeId>) {
        self.slots.truncate(self.first_operand_slot());
        result.inspect(|&result| self.push(result));
    }

    pub(super) fn store_local(&mut self, kind: Kind, slot: u16) {
        let source = self.first_operand_slot();
        self.slots.copy_within(source..source + usize::from(kind.slots()), slot.into());
        self.finish(None);
    }

    pub(super) fn shuffle(&mut self, op: StackOp) {
        let popped: SmallVec<[NodeId; 4]> = self.slots.drain(self.first_operand_slot()..).collect();
        self.slots.extend(op.shuffle().1.iter().map(|&index| popped[usize::from(index)]));
    }

    /// Puts `better`, the same value with a narrower type, wherever the frame has `value`.
    pub(super) fn refine(&mut self, value: NodeId, better: NodeId) {
        self.slots.iter_mut().filter(|slot| **slot == value).for_each(|slot| *slot = better);
    }

    /// A state with the frame as it is now.
    pub(super) fn capture(&mut self, resume: Resume) -> NodeId {
        let point =
            FramePoint { method: self.scope.method, context: self.scope.context, position: self.position, resume };
        let (live, unused) = (self.live_locals.at(self.position), self.builder.unused());
        // Before a synchronized method has locked, its receiver is needed whether or not its code reads it.
        let is_live = |slot| slot >= self.body.max_locals.into() || live.contains(slot) || resume == Resume::Entry;
        let slots = self.slots.iter().enumerate().map(|(slot, &value)| if is_live(slot) { value } else { unused });
        let operands =
            slots.chain([self.method_lock.unwrap_or(unused)]).map(|value| self.builder.uncast(value)).collect();
        let definition = Definition {
            state: self.scope.caller,
            operands,
            ..Definition::new(Op::FrameState(point), Repr::None, &[])
        };
        self.builder.add(definition, Type::Void)
    }

    /// The state from which tier 0 executes the current instruction, which has had no effect yet.
    pub(super) fn state_before(&mut self) -> NodeId {
        let state = self.state.unwrap_or_else(|| self.capture(Resume::Reexecute));
        self.state = Some(state);
        state
    }
}
