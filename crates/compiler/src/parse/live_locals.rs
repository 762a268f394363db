//! The live locals at each safepoint, without a walk to the end of the block for each.

use super::block_map::{assigned_locals, block_positions};
use longship_classfile::{BitSet, Body, Instruction, Liveness, Position, SlotKinds};

pub(super) struct LiveLocals<'b> {
    body: &'b Body,
    liveness: Liveness<'b>,
    /// For a debugger, to which every variable that has a value is live.
    kinds: Option<SlotKinds<'b>>,
    /// The answers for a run of straight-line code that ends at `last`, from there backwards.
    run: Vec<BitSet>,
    last: Position,
}

/// A method with fewer instructions has no block that is worth remembering.
const MIN_SIZE_FOR_RUNS: usize = 256;

impl<'b> LiveLocals<'b> {
    pub fn new(body: &'b Body, is_debuggable: bool) -> Self {
        let kinds = is_debuggable.then(|| SlotKinds::new(body));
        Self { body, liveness: Liveness::new(body), kinds, run: Vec::new(), last: Position(0) }
    }

    pub fn at(&mut self, position: Position) -> BitSet {
        let mut live = self.read_later(position);
        let locals = self.kinds.iter().flat_map(|kinds| kinds.at(position).locals);
        locals.enumerate().filter(|(_, kind)| kind.is_some()).for_each(|(slot, _)| live.insert(slot));
        live
    }

    fn read_later(&mut self, position: Position) -> BitSet {
        if self.body.instructions.len() < MIN_SIZE_FOR_RUNS {
            return self.liveness.live_at(position);
        }
        if position > self.last || self.last.index() - position.index() >= self.run.len() {
            self.remember_run(position);
        }
        self.run[self.last.index() - position.index()].clone()
    }

    /// What a handler needs stays live across a store, and only `Liveness` knows that. So a run ends where a handler
    /// could make a difference.
    fn remember_run(&mut self, first: Position) {
        let body = self.body;
        let is_covered = body.handlers_at(first).next().is_some();
        let boundaries = body.handlers.iter().flat_map(|handler| [handler.start, handler.end]);
        let boundary = boundaries.filter(|&boundary| boundary > first).min();
        let ends_run =
            |&at: &Position| Some(at.next()) == boundary || (is_covered && matches!(body[at], Instruction::Store(..)));
        self.last = first;
        for position in block_positions(body, first) {
            self.last = position;
            if ends_run(&position) {
                break;
            }
        }
        let mut live = self.liveness.live_at(self.last);
        self.run = vec![live.clone()];
        for &instruction in body.instructions[first.index()..self.last.index()].iter().rev() {
            match instruction {
                Instruction::Load(_, slot) | Instruction::Increment(slot, _) => live.insert(slot.into()),
                _ => assigned_locals(instruction).for_each(|slot| live.remove(slot)),
            }
            self.run.push(live.clone());
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::interface::VmView;
    use crate::testing::FakeVm;

    #[test]
    fn runs_give_the_same_answers_as_the_analysis() {
        let piece = |n| {
            format!(
                "int 1 istore 2 iload 0 istore 1 from{n}: iload 1 int 2 idiv istore 2 iinc 0 1 iload 2 istore 1 to{n}: \
                 long 1 lstore 1 lload 1 l2i ifne next{n} iinc 0 1 goto next{n} handler{n}: pop iload 2 istore 0 \
                 next{n}: nop catch from{n} to{n} handler{n} any "
            )
        };
        let mut vm = FakeVm::new();
        let method = vm.define_method("static T.f(I)V", &((0..20).map(piece).collect::<String>() + "return"));
        let body = vm.method(method).body.clone().unwrap();
        assert!(body.instructions.len() >= MIN_SIZE_FOR_RUNS);
        let (mut locals, liveness) = (LiveLocals::new(&body, false), Liveness::new(&body));
        for position in body.positions().chain(body.positions().rev()) {
            assert_eq!(locals.at(position), liveness.live_at(position), "at {position}");
        }
    }
}
