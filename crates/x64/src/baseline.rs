//! The macro-assembler that tier 0's templates run on. The common operations are inlined, as `encoder/formats.rs` explains.

use crate::buffer::Buffer;
use crate::convention::Registers;
use crate::encoder::vector::{self, CHANGE_WIDTH, CVTSI2S, CVTTS2SI, XORPS};
use crate::encoder::{self, Flag, R11, RAX, RBX, RCX, RDX, RSP, XMM0, XMM1, thread_field};
use crate::operations::{memory, number, place};
use longship_abi::thread;
use longship_classfile::{BinaryOp, Kind};
use longship_codegen::Width::{self, W8, W32, W64};
use longship_codegen::assembler::{Address, Assembler, Operand, Register, Skip, Test};
use longship_codegen::baseline::{Assembled, Jump, MacroAssembler};

impl Buffer {
    /// Leaves 1 in `eax` if the first flag holds, -1 if the second does, and else 0.
    fn sign_from_flags(&mut self, greater: Flag, less: Flag) {
        self.set(greater, RAX);
        self.set(less, RCX);
        self.sub(W8, RAX, RCX);
        self.movsx(W8, RAX, RAX);
    }

    /// From `xmm0` to `rax`. The processor gives MIN for NaN and for all that is out of range, where Java gives 0, MIN or MAX.
    fn truncate(&mut self, from: Width, to: Width) {
        self.sse(CVTTS2SI.scalar(from), to == W64, RAX, XMM0.into());
        // Only `MIN - 1` overflows.
        self.cmp(to, RAX, 1);
        let is_exact = self.skip_if(Flag::NoOverflow);
        self.xor(W32, RCX, RCX);
        self.lea(W64, RDX, encoder::Operand::based(RAX, -1));
        self.sse(XORPS, false, XMM1, XMM1.into());
        self.sse(vector::ucomis(from), false, XMM0, XMM1.into());
        self.cmov(Flag::Above, W64, RAX, RDX);
        self.cmov(Flag::Parity, W64, RAX, RCX);
        self.land(is_exact);
    }
}

impl Assembler for Buffer {
    fn skip(&mut self) -> Skip {
        Buffer::skip(self)
    }

    #[inline(always)]
    fn skip_if(&mut self, test: Test) -> Skip {
        let flag = self.set_flags(test);
        Buffer::skip_if(self, flag)
    }

    #[inline]
    fn land(&mut self, skip: Skip) {
        Buffer::land(self, skip);
    }
}

impl MacroAssembler for Buffer {
    type Convention = Registers;
    const IS_WEAKLY_ORDERED: bool = false;

    const ENTRY_WITH_PROFILE: u32 = 5;
    const SWITCH_ARM_SIZE: u32 = 11;

    fn new(capacity: usize, window_base: usize) -> Self {
        let mut buffer = Buffer::new(window_base);
        buffer.bytes.reserve(capacity);
        buffer
    }

    #[inline]
    fn window_base(&self) -> usize {
        self.window_base
    }

    #[inline]
    fn here(&self) -> u32 {
        self.offset()
    }

    fn finish(self) -> Assembled {
        Assembled { bytes: self.encoder.bytes, relocations: self.relocations }
    }

    fn load_profile_base(&mut self, base: u32) {
        self.mov_constant(RBX, base.into());
    }

    fn check_stack(&mut self, frame_size: u32, overflow: u32) {
        self.lea(W64, R11, encoder::Operand::based(RSP, -(frame_size as i32)));
        self.cmp(W64, R11, thread_field(thread::STACK_LIMIT));
        let jump = Buffer::jump_if(self, Flag::Below, overflow);
        self.mark_external(jump);
    }

    fn push_frame(&mut self, size: u32, is_linked: bool) {
        self.sub(W64, RSP, size as i32);
        if is_linked {
            self.link_frame(size);
        }
    }

    fn pop_frame_and_return(&mut self, size: u32, is_linked: bool) {
        if is_linked {
            self.unlink_frame(size);
        }
        self.add(W64, RSP, size as i32);
        self.ret();
    }

    fn call_address(&mut self, address: u32) {
        let call = self.call(address);
        self.mark_external(call);
    }

    #[inline(always)]
    fn call_through(&mut self, word: Address) {
        self.call_indirect(memory(word));
    }

    fn load_float(&mut self, number: u8, from: impl Into<Operand>) {
        self.movq_to_xmm(number, place(from));
    }

    fn store_float(&mut self, to: impl Into<Operand>, number: u8) {
        self.movq_from_xmm(place(to), number);
    }

    #[inline(always)]
    fn check_null(&mut self, reference: Register) {
        self.test(W32, encoder::field(number(reference), 0), RAX);
    }

    #[inline(always)]
    fn load_acquire(&mut self, to: Register, from: Address) {
        self.mov(W32, number(to), memory(from));
    }

    #[inline(always)]
    fn increment(&mut self, count: Address) {
        self.inc(W32, memory(count));
    }

    fn divide(&mut self, op: BinaryOp, width: Width) {
        // The processor traps on MIN / -1, where Java wraps.
        self.cmp(width, RCX, -1);
        let is_ordinary = Buffer::skip_if(self, Flag::NotEqual);
        self.neg(width, RAX);
        self.xor(W32, RDX, RDX);
        let done = self.skip();
        self.land(is_ordinary);
        self.cdq(width);
        self.idiv(width, RCX);
        self.land(done);
        if op == BinaryOp::Rem {
            self.mov(W64, RAX, RDX);
        }
    }

    fn float(&mut self, op: BinaryOp, kind: Kind) {
        let code = match op {
            BinaryOp::Add => vector::FLOAT_ADD,
            BinaryOp::Sub => vector::FLOAT_SUB,
            BinaryOp::Mul => vector::FLOAT_MUL,
            BinaryOp::Div => vector::FLOAT_DIV,
            _ => unreachable!("no instruction does {op:?} on a {kind:?}"),
        };
        self.movq_to_xmm(XMM0, RAX);
        self.movq_to_xmm(XMM1, RCX);
        self.sse(code.scalar(Width::of(kind)), false, XMM0, XMM1.into());
        self.movq_from_xmm(RAX, XMM0);
    }

    fn negate(&mut self, kind: Kind) {
        let width = Width::of(kind);
        if kind.is_float() { self.btc(width, RAX, width.bits() - 1) } else { self.neg(width, RAX) }
    }

    fn convert(&mut self, from: Kind, to: Kind) {
        if from.is_float() {
            self.movq_to_xmm(XMM0, RAX);
        }
        match (from.is_float(), to.is_float()) {
            (true, true) => self.sse(CHANGE_WIDTH.scalar(Width::of(from)), false, XMM0, XMM0.into()),
            (true, false) => self.truncate(Width::of(from), Width::of(to)),
            (false, true) => {
                // The conversion keeps the rest of the register, and would wait for whatever wrote that last.
                self.sse(XORPS, false, XMM0, XMM0.into());
                self.sse(CVTSI2S.scalar(Width::of(to)), from == Kind::Long, XMM0, RAX.into());
            }
            (false, false) => self.movsx(Width::of(from), RAX, RAX),
        }
        if to.is_float() {
            self.movq_from_xmm(RAX, XMM0);
        }
    }

    fn compare_longs(&mut self) {
        self.cmp(W64, RAX, RCX);
        self.sign_from_flags(Flag::Greater, Flag::Less);
    }

    fn compare_floats(&mut self, kind: Kind, if_unordered: i8) {
        self.movq_to_xmm(XMM0, RAX);
        self.movq_to_xmm(XMM1, RCX);
        self.mov(W32, RAX, i32::from(if_unordered));
        self.sse(vector::ucomis(Width::of(kind)), false, XMM0, XMM1.into());
        let is_unordered = Buffer::skip_if(self, Flag::Parity);
        self.sign_from_flags(Flag::Above, Flag::Below);
        self.land(is_unordered);
    }

    fn jump(&mut self, offset: u32) -> Jump {
        Buffer::jump(self, offset)
    }

    fn jump_if(&mut self, test: Test, offset: u32) -> Jump {
        let flag = self.set_flags(test);
        Buffer::jump_if(self, flag, offset)
    }

    fn retarget(&mut self, jump: Jump, offset: u32) {
        Buffer::retarget(self, jump, offset);
    }

    fn jump_to_arm(&mut self, first_arm: u32) {
        self.imul_immediate(W32, RAX, RAX, Self::SWITCH_ARM_SIZE as i32);
        self.lea(W64, RCX, encoder::Operand::Relative(0));
        self.aim_at(first_arm);
        self.add(W64, RAX, RCX);
        self.jmp_indirect(RAX);
    }

    fn pad_to(&mut self, offset: u32) {
        Buffer::pad_to(self, offset);
    }

    fn set_if(&mut self, test: Test, register: Register) {
        let flag = self.set_flags(test);
        self.set(flag, number(register));
        self.movzx(W8, number(register), number(register));
    }
}
