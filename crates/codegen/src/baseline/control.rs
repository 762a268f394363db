//! The templates that leave a block.

use super::{MacroAssembler, Translator};
use crate::Width::{W32, W64};
use crate::assembler::Register::{First, Second};
use crate::assembler::{Address, Operations, Register, Relation, Test, compare};
use longship_abi::{ImplicitException, RuntimeCall, StubCall, profile};
use longship_classfile::{BinaryOp, Condition, Kind, Operands, Position};
use longship_compiler::ir::Fence;

/// With fewer consecutive keys than this, comparing is as quick as computing the jump.
const MIN_DENSE_CASES: usize = 4;

fn signed_relation(condition: Condition) -> Relation {
    match condition {
        Condition::Eq => Relation::Equal,
        Condition::Ne => Relation::NotEqual,
        Condition::Lt => Relation::Less,
        Condition::Ge => Relation::GreaterOrEqual,
        Condition::Gt => Relation::Greater,
        Condition::Le => Relation::LessOrEqual,
    }
}

impl<M: MacroAssembler> Translator<'_, M> {
    pub(super) fn goto(&mut self, target: Position) {
        self.flush();
        match self.labels.get(target.index()) {
            Some(&label) => _ = self.code.jump(label),
            None => self.forward_jumps.push((self.code.jump(0), target)),
        }
    }

    pub(super) fn branch(&mut self, condition: Condition, operands: Operands, target: Position) {
        match operands {
            Operands::IntZero | Operands::RefNull => self.pop(Kind::Int),
            Operands::IntInt | Operands::RefRef => self.pop_two(Kind::Int, Kind::Int),
        }
        let opposite = signed_relation(condition.negated());
        let falls_through = match operands {
            Operands::IntZero => compare(W32, First, opposite, 0),
            Operands::RefNull => compare(W64, First, opposite, 0),
            Operands::IntInt => compare(W32, First, opposite, Second),
            Operands::RefRef if self.source.has_values => {
                self.code.call_address(self.stubs.baseline.are_same);
                Test::Answer(opposite == Relation::Equal)
            }
            Operands::RefRef => compare(W64, First, opposite, Second),
        };
        let record = self.linker.profile_record(self.position);
        let not_taken = self.code.skip_if(falls_through);
        self.increment_record(record + profile::BRANCH_TAKEN);
        self.goto(target);
        self.code.land(not_taken);
        self.increment_record(record + profile::BRANCH_NOT_TAKEN);
    }

    /// Each case has an *arm* of a fixed size, which counts and jumps.
    pub(super) fn switch(&mut self, index: u32) {
        let switch = &self.source.body.switches[index as usize];
        let record = self.linker.profile_record(self.position);
        self.pop(Kind::Int);
        // The arms come first, so that the search knows where they are.
        let to_search = self.code.jump(0);
        let arms = self.code.here();
        for (arm, target) in (0..).zip(switch.cases.iter().map(|&(_, target)| target).chain([switch.default])) {
            self.increment_record(record + arm * profile::COUNT_SIZE);
            self.goto(target);
            self.code.pad_to(arms + (arm + 1) * M::SWITCH_ARM_SIZE);
        }
        self.code.retarget(to_search, self.code.here());
        self.search_cases(&switch.cases, arms, arms + switch.cases.len() as u32 * M::SWITCH_ARM_SIZE);
    }

    /// Jumps to the arm for the key in `First`. The arms of `cases` start at `arms`.
    fn search_cases(&mut self, cases: &[(i32, Position)], arms: u32, default: u32) {
        let count = cases.len();
        if count == 0 {
            self.code.jump(default);
        } else if count >= MIN_DENSE_CASES && cases[count - 1].0.abs_diff(cases[0].0) as usize == count - 1 {
            self.code.integer(BinaryOp::Sub, W32, First, cases[0].0);
            self.code.jump_if(compare(W32, First, Relation::AboveOrEqual, count as i32), default);
            self.code.jump_to_arm(arms);
        } else {
            let middle = count / 2;
            let middle_arm = arms + middle as u32 * M::SWITCH_ARM_SIZE;
            self.code.jump_if(compare(W32, First, Relation::Equal, cases[middle].0), middle_arm);
            let to_upper = self.code.jump_if(compare(W32, First, Relation::Greater, cases[middle].0), default);
            self.search_cases(&cases[..middle], arms, default);
            if middle + 1 < count {
                self.code.retarget(to_upper, self.code.here());
                self.search_cases(&cases[middle + 1..], middle_arm + M::SWITCH_ARM_SIZE, default);
            }
        }
    }

    /// Releases the lock of an object that is not null.
    pub(super) fn unlock(&mut self, object: Register) {
        self.pass_to_runtime(&[object]);
        self.call_leaf(RuntimeCall::MonitorExit);
        let was_owner = compare(W32, Address::RESULT, Relation::NotEqual, 0);
        self.throw_unless(was_owner, self.thrower(ImplicitException::IllegalMonitorState));
    }

    pub(super) fn return_value(&mut self, kind: Kind) {
        if kind == Kind::Void {
            self.flush()
        } else {
            self.pop(kind)
        }
        if self.source.is_constructor {
            self.code.fence(Fence::StoreStore);
        }
        if let Some(check) = self.source.finalizer_check {
            self.check_finalizer(check);
        }
        if self.source.lock.is_some() {
            self.load_slot(Second, self.frame.lock());
            self.unlock(Second);
        }
        self.narrow(self.source.result);
        if kind.is_float() {
            self.code.load_float(0, First);
        }
        self.code.pop_frame_and_return(self.frame.size, self.source.links_frame);
    }

    pub(super) fn throw(&mut self) {
        self.pop(Kind::Reference);
        self.code.check_null(First);
        self.call_stub(StubCall::Unwind);
    }
}
