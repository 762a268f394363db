//! The methods that compute nothing, and are there to tell the compiler something.

use super::{Candidate, Expansion, Kind};
use crate::interface::{Constant, Trap, TrapReason};
use crate::ir::{Condition, Fence, Op, Probability, Repr};
use crate::parse::share;

#[derive(Copy, Clone)]
pub(super) enum Operation {
    Nothing,
    Consume,
    SpinWait,
    Answer(bool),
    /// The first argument, which has been true and false this often. Tells whether a branch never taken may trap.
    Profiled([i32; 2], bool),
}

pub(super) fn profile_boolean(candidate: &Candidate) -> Option<Kind> {
    let Candidate { editor, call, .. } = candidate;
    let counters = editor.object_constant(call.arguments[1])?;
    let counts = [1, 0].map(|index| editor.vm.read_counter(counters, index));
    let [Some(Constant::Int(yes)), Some(Constant::Int(no))] = counts else { return None };
    Some(Operation::Profiled([yes, no], candidate.can_reexecute && (yes, no) != (0, 0)).into())
}

impl Expansion<'_, '_, '_> {
    pub(super) fn hint(&mut self, operation: Operation) -> Option<()> {
        match operation {
            Operation::Nothing => {}
            Operation::Consume => drop(self.builder.append(Op::Consume, Repr::None, &self.call.arguments, None)),
            Operation::SpinWait => self.builder.fence(Fence::SpinWait),
            Operation::Answer(answer) => return self.give_boolean(answer),
            Operation::Profiled(counts, may_prune) => return self.profiled_boolean(counts, may_prune),
        }
        self.give(None)
    }

    fn give_boolean(&mut self, answer: bool) -> Option<()> {
        let answer = self.builder.int(answer.into());
        self.give(Some(answer))
    }

    /// All guards of one shape share their code, so each has counts of its own. After a trap tier 0 adds to them, which is
    /// what keeps the speculation from being made again.
    fn profiled_boolean(&mut self, counts: [i32; 2], may_prune: bool) -> Option<()> {
        let is_pruned = counts.map(|count| may_prune && count == 0);
        let probability = match is_pruned {
            [true, _] => Probability::NEVER,
            [_, true] => 1.0 - Probability::NEVER,
            _ => share(f64::from(counts[0]) + 1.0, f64::from(counts[0]) + f64::from(counts[1]) + 2.0),
        };
        let is_true = self.builder.compare_with(Condition::NotEqual, self.call.arguments[0], 0);
        let places = self.builder.branch(is_true, probability);
        for side in 0..2 {
            if self.builder.enter(places[side]).is_none() {
                continue;
            }
            if is_pruned[side] {
                let state = self.call.state_before(self.builder);
                self.builder.trap(Trap { reason: TrapReason::Intrinsic, invalidates: true }, state);
            } else {
                self.give_boolean(side == 0);
            }
        }
        None
    }
}
