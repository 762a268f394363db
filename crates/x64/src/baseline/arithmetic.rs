//! The templates of arithmetic, conversions and comparisons. A `float` or `double` travels as raw bits.

use super::{FIRST_ARGUMENT, RESULT, SECOND_ARGUMENT, Translator};
use crate::buffer::{Flag, asm};
use crate::stubs::StubCall;
use dynasmrt::DynasmApi;
use longship_classfile::{BinaryOp, Kind};
use longship_compiler::interface::{ImplicitException, RuntimeCall};

/// The prefix that makes the next instruction work on 64 bits.
const WIDE: u8 = 0x48;

/// Assembles one instruction, written for the first eight 32-bit registers, in the width of `$kind`.
macro_rules! sized {
    ($code:expr, $kind:expr; $($instruction:tt)*) => {{
        if $kind.slots() == 2 {
            $code.push(WIDE);
        }
        asm!($code; $($instruction)*);
    }};
}

impl Translator<'_> {
    pub(super) fn binary(&mut self, operation: BinaryOp, kind: Kind) {
        self.pop_two(kind, if operation.is_shift() { Kind::Int } else { kind });
        match operation {
            _ if kind.is_float() => self.float_binary(operation, kind),
            BinaryOp::Add => sized!(self.code, kind; add eax, ecx),
            BinaryOp::Sub => sized!(self.code, kind; sub eax, ecx),
            BinaryOp::Mul => sized!(self.code, kind; imul eax, ecx),
            BinaryOp::And => sized!(self.code, kind; and eax, ecx),
            BinaryOp::Or => sized!(self.code, kind; or eax, ecx),
            BinaryOp::Xor => sized!(self.code, kind; xor eax, ecx),
            BinaryOp::Shl => sized!(self.code, kind; shl eax, cl),
            BinaryOp::Shr => sized!(self.code, kind; sar eax, cl),
            BinaryOp::Ushr => sized!(self.code, kind; shr eax, cl),
            BinaryOp::Div | BinaryOp::Rem => self.divide(operation, kind),
        }
        self.push_result(kind);
    }

    fn divide(&mut self, operation: BinaryOp, kind: Kind) {
        sized!(self.code, kind; test ecx, ecx);
        self.throw_unless(Flag::NotEqual, self.thrower(ImplicitException::DivisionByZero));
        // The processor traps on MIN / -1, where Java wraps.
        sized!(self.code, kind; cmp ecx, -1);
        let is_ordinary = self.code.skip_if(Flag::NotEqual);
        sized!(self.code, kind; neg eax);
        asm!(self.code; xor edx, edx);
        let done = self.code.skip();
        self.code.land(is_ordinary);
        sized!(self.code, kind; cdq);
        sized!(self.code, kind; idiv ecx);
        self.code.land(done);
        if operation == BinaryOp::Rem {
            asm!(self.code; mov rax, rdx);
        }
    }

    fn float_binary(&mut self, operation: BinaryOp, kind: Kind) {
        if operation == BinaryOp::Rem {
            asm!(self.code; mov [BYTE r15 + FIRST_ARGUMENT], rax; mov [BYTE r15 + SECOND_ARGUMENT], rcx);
            let call = if kind == Kind::Float { RuntimeCall::FloatRemainder } else { RuntimeCall::DoubleRemainder };
            self.call_stub(StubCall::Runtime(call));
            return asm!(self.code; mov rax, [BYTE r15 + RESULT]);
        }
        asm!(self.code; movq xmm0, rax; movq xmm1, rcx);
        match (operation, kind) {
            (BinaryOp::Add, Kind::Float) => asm!(self.code; addss xmm0, xmm1),
            (BinaryOp::Sub, Kind::Float) => asm!(self.code; subss xmm0, xmm1),
            (BinaryOp::Mul, Kind::Float) => asm!(self.code; mulss xmm0, xmm1),
            (BinaryOp::Div, Kind::Float) => asm!(self.code; divss xmm0, xmm1),
            (BinaryOp::Add, _) => asm!(self.code; addsd xmm0, xmm1),
            (BinaryOp::Sub, _) => asm!(self.code; subsd xmm0, xmm1),
            (BinaryOp::Mul, _) => asm!(self.code; mulsd xmm0, xmm1),
            (BinaryOp::Div, _) => asm!(self.code; divsd xmm0, xmm1),
            _ => unreachable!("no bytecode does {operation:?} on a {kind:?}"),
        }
        asm!(self.code; movq rax, xmm0);
    }

    pub(super) fn negate(&mut self, kind: Kind) {
        self.pop(kind);
        match kind {
            Kind::Float => asm!(self.code; btc eax, 31),
            Kind::Double => asm!(self.code; btc rax, 63),
            _ => sized!(self.code, kind; neg eax),
        }
        self.push_result(kind);
    }

    /// Brings the `int` in `eax` into the range of a narrower kind.
    pub(super) fn narrow(&mut self, kind: Kind) {
        match kind {
            Kind::Boolean => asm!(self.code; and eax, 1),
            Kind::Byte => asm!(self.code; movsx eax, al),
            Kind::Char => asm!(self.code; movzx eax, ax),
            Kind::Short => asm!(self.code; movsx eax, ax),
            _ => {}
        }
    }

    pub(super) fn convert(&mut self, from: Kind, to: Kind) {
        self.pop(from);
        if from.is_float() {
            asm!(self.code; movq xmm0, rax);
        } else if from == Kind::Int {
            asm!(self.code; movsxd rax, eax);
        }
        match (from, to) {
            (Kind::Float, Kind::Double) => asm!(self.code; cvtss2sd xmm0, xmm0),
            (Kind::Double, Kind::Float) => asm!(self.code; cvtsd2ss xmm0, xmm0),
            (Kind::Float | Kind::Double, _) => self.truncate(from, to),
            (_, Kind::Float) => asm!(self.code; xorps xmm0, xmm0; cvtsi2ss xmm0, rax),
            (_, Kind::Double) => asm!(self.code; xorps xmm0, xmm0; cvtsi2sd xmm0, rax),
            _ => self.narrow(to),
        }
        if to.is_float() {
            asm!(self.code; movq rax, xmm0);
        }
        self.push_result(to);
    }

    /// The processor gives MIN for NaN and for all that is out of range, where Java gives 0, MIN or MAX.
    fn truncate(&mut self, from: Kind, to: Kind) {
        if from == Kind::Float {
            asm!(self.code; cvtss2sd xmm0, xmm0);
        }
        if to == Kind::Long {
            asm!(self.code; cvttsd2si rax, xmm0; mov rcx, QWORD i64::MIN; cmp rax, rcx);
        } else {
            asm!(self.code; cvttsd2si eax, xmm0; cmp eax, i32::MIN);
        }
        let is_exact = self.code.skip_if(Flag::NotEqual);
        asm!(self.code
            ; xor ecx, ecx
            ; lea rdx, [rax - 1]
            ; xorps xmm1, xmm1
            ; ucomisd xmm0, xmm1
            ; cmova rax, rdx
            ; cmovp rax, rcx
        );
        self.code.land(is_exact);
    }

    pub(super) fn compare_longs(&mut self) {
        self.pop_two(Kind::Long, Kind::Long);
        asm!(self.code; cmp rax, rcx; setg al; setl cl; sub al, cl; movsx eax, al);
        self.push_result(Kind::Int);
    }

    pub(super) fn compare_floats(&mut self, kind: Kind, unordered: i8) {
        self.pop_two(kind, kind);
        asm!(self.code; movq xmm0, rax; movq xmm1, rcx; mov eax, unordered.into());
        if kind == Kind::Float {
            asm!(self.code; ucomiss xmm0, xmm1);
        } else {
            asm!(self.code; ucomisd xmm0, xmm1);
        }
        let is_unordered = self.code.skip_if(Flag::Parity);
        asm!(self.code; seta al; setb cl; sub al, cl; movsx eax, al);
        self.code.land(is_unordered);
        self.push_result(Kind::Int);
    }
}
