//! The templates that leave a block.

use super::{FIRST_ARGUMENT, RESULT, Translator};
use crate::buffer::{Flag, RCX, asm};
use crate::stubs::StubCall;
use dynasmrt::DynasmApi;
use longship_abi::profile;
use longship_classfile::{Condition, Kind, Operands, Position};
use longship_compiler::interface::{ImplicitException, RuntimeCall};

/// The bytes of one arm of a switch: a count and a jump.
const ARM_SIZE: u32 = 11;

fn signed_flag(condition: Condition) -> Flag {
    match condition {
        Condition::Eq => Flag::Equal,
        Condition::Ne => Flag::NotEqual,
        Condition::Lt => Flag::Less,
        Condition::Ge => Flag::GreaterOrEqual,
        Condition::Gt => Flag::Greater,
        Condition::Le => Flag::LessOrEqual,
    }
}

impl Translator<'_> {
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
        match operands {
            Operands::IntZero => asm!(self.code; test eax, eax),
            Operands::RefNull => asm!(self.code; test rax, rax),
            Operands::IntInt => asm!(self.code; cmp eax, ecx),
            Operands::RefRef if self.source.has_values => self.code.call_outside(self.stubs.baseline.are_same),
            Operands::RefRef => asm!(self.code; cmp rax, rcx),
        }
        let record = self.linker.profile_record(self.position);
        let not_taken = self.code.skip_if(signed_flag(condition.negated()));
        self.increment_record(record + profile::BRANCH_TAKEN);
        self.goto(target);
        self.code.land(not_taken);
        self.increment_record(record + profile::BRANCH_NOT_TAKEN);
    }

    pub(super) fn switch(&mut self, index: u32) {
        let switch = &self.source.body.switches[index as usize];
        let (cases, record) = (&switch.cases[..], self.linker.profile_record(self.position));
        self.pop(Kind::Int);
        // The arms come first, so that the search knows where they are.
        let to_search = self.code.jump(0);
        let arms = self.code.here();
        for (arm, target) in (0..).zip(cases.iter().map(|&(_, target)| target).chain([switch.default])) {
            self.increment_record(record + arm * profile::COUNT_SIZE);
            self.goto(target);
            debug_assert_eq!(self.code.here(), arms + (arm + 1) * ARM_SIZE);
        }
        self.code.retarget(to_search, self.code.here());
        self.search_cases(cases, arms, arms + cases.len() as u32 * ARM_SIZE);
    }

    /// Jumps to the arm for the key in `eax`. The arms of `cases` start at `arms`.
    fn search_cases(&mut self, cases: &[(i32, Position)], arms: u32, default: u32) {
        let count = cases.len();
        if count == 0 {
            self.code.jump(default);
        } else if count > 3 && cases[count - 1].0.abs_diff(cases[0].0) as usize == count - 1 {
            asm!(self.code; sub eax, cases[0].0; cmp eax, count as i32);
            self.code.jump_if(Flag::AboveOrEqual, default);
            asm!(self.code; imul eax, eax, ARM_SIZE as i32; lea rcx, [rip + 0]);
            self.code.retarget(self.code.here() - 4, arms);
            asm!(self.code; add rax, rcx; jmp rax);
        } else {
            let middle = count / 2;
            asm!(self.code; cmp eax, cases[middle].0);
            self.code.jump_if(Flag::Equal, arms + middle as u32 * ARM_SIZE);
            let to_upper = self.code.jump_if(Flag::Greater, default);
            self.search_cases(&cases[..middle], arms, default);
            if middle + 1 < count {
                self.code.retarget(to_upper, self.code.here());
                self.search_cases(&cases[middle + 1..], arms + (middle as u32 + 1) * ARM_SIZE, default);
            }
        }
    }

    /// Releases the lock of the object in `register`, which is not null.
    pub(super) fn unlock(&mut self, register: u8) {
        asm!(self.code; mov [BYTE r15 + FIRST_ARGUMENT], Rq(register));
        self.call_stub(StubCall::Runtime(RuntimeCall::MonitorExit));
        asm!(self.code; cmp DWORD [BYTE r15 + RESULT], 0);
        self.throw_unless(Flag::NotEqual, self.thrower(ImplicitException::IllegalMonitorState));
    }

    pub(super) fn return_value(&mut self, kind: Kind) {
        if kind == Kind::Void {
            self.flush()
        } else {
            self.pop(kind)
        }
        if let Some(check) = self.source.finalizer_check {
            self.check_finalizer(check);
        }
        if self.source.lock.is_some() {
            self.code.load(RCX, self.frame.lock());
            self.unlock(RCX);
        }
        self.narrow(self.source.result);
        if kind.is_float() {
            asm!(self.code; movq xmm0, rax);
        }
        asm!(self.code; add rsp, self.frame.size as i32; ret);
    }

    pub(super) fn throw(&mut self) {
        self.pop(Kind::Reference);
        asm!(self.code; test eax, [rax]);
        self.call_stub(StubCall::Unwind);
    }
}
