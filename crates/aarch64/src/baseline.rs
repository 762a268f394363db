//! The macro-assembler that tier 0's templates run on.

use crate::Buffer;
use crate::convention::{Registers, VALUE_SCRATCH, number};
use crate::encoder::integer::{Arithmetic, Shift};
use crate::encoder::{ADR, Access, B, BL, BLR, BR, Flag, Memory, SP, UDF, ZR, float, integer, with_distance};
use longship_abi::thread;
use longship_classfile::{BinaryOp, Kind};
use longship_codegen::Width;
use longship_codegen::Width::{W32, W64};
use longship_codegen::assembler::Operations;
use longship_codegen::assembler::Register::{Class, First, Numbered, Profile};
use longship_codegen::assembler::{Address, Assembler, Operand, Register, Relation, Skip, Test, compare};
use longship_codegen::baseline::{Assembled, Jump, MacroAssembler};

const FIRST: u8 = 0;
const SECOND: u8 = 1;
const THIRD: u8 = 2;

impl Buffer {
    /// After a comparison, leaves 0 in `First` for equal operands, -1 if `less` holds, and else 1.
    fn sign_from_flags(&mut self, less: Flag) {
        self.set(FIRST, Flag::NOT_EQUAL);
        self.emit(integer::CSNEG | integer::if_flag(less.negated()), [FIRST, FIRST, FIRST]);
    }

    /// Copies `First` and `Second` to the floating-point registers with their numbers.
    fn take_as_floats(&mut self) {
        [FIRST, SECOND].into_iter().for_each(|register| self.emit(float::from_general(W64), [register, register]));
    }
}

impl Assembler for Buffer {
    fn skip(&mut self) -> Skip {
        self.skip_by(B)
    }

    #[inline(always)]
    fn skip_if(&mut self, test: Test) -> Skip {
        let branch = self.prepare(test);
        self.skip_by(branch.0)
    }

    #[inline]
    fn land(&mut self, Skip(at): Skip) {
        let here = self.offset();
        self.aim(at, here);
    }
}

impl MacroAssembler for Buffer {
    type Convention = Registers;
    const IS_WEAKLY_ORDERED: bool = true;
    const ENTRY_WITH_PROFILE: u32 = 8;
    const SWITCH_ARM_SIZE: u32 = 32;

    fn new(capacity: usize, window_base: usize) -> Self {
        let mut buffer = Self::empty(window_base, false);
        buffer.words.reserve(capacity / 2);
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
        self.assemble()
    }

    fn load_profile_base(&mut self, base: u32) {
        self.emit(integer::MOVZ | integer::halfword(base.into(), 0), [number(Profile)]);
        self.emit(integer::MOVK | integer::halfword(base.into(), 1), [number(Profile)]);
    }

    fn check_stack(&mut self, frame_size: u32, overflow: u32) {
        self.add_constant(W64, number(Class), SP, -i64::from(frame_size));
        let fits = self.skip_if(compare(W64, Class, Relation::AboveOrEqual, Address::thread(thread::STACK_LIMIT)));
        self.leave_by(B, overflow);
        self.land(fits);
    }

    fn push_frame(&mut self, size: u32, is_linked: bool) {
        self.encoder.push_frame(size, is_linked);
    }

    fn pop_frame_and_return(&mut self, size: u32, is_linked: bool) {
        self.pop_frame(size, is_linked);
        self.ret();
    }

    fn call_address(&mut self, address: u32) {
        self.leave_by(BL, address);
    }

    #[inline(always)]
    fn call_through(&mut self, word: Address) {
        self.load(W64, Numbered(VALUE_SCRATCH), word);
        self.emit(BLR, [0, VALUE_SCRATCH]);
    }

    fn load_float(&mut self, register: u8, from: impl Into<Operand>) {
        match from.into() {
            Operand::Memory(address) => self.access(Access::load(W64).float(), register, address.into()),
            other => {
                let from = self.fetch(W64, other, VALUE_SCRATCH);
                self.emit(float::from_general(W64), [register, from]);
            }
        }
    }

    fn store_float(&mut self, to: impl Into<Operand>, register: u8) {
        match to.into() {
            Operand::Memory(address) => self.access(Access::store(W64).float(), register, address.into()),
            Operand::Register(to) => self.emit(float::to_general(W64), [number(to), register]),
            Operand::Immediate(_) => unreachable!("an immediate is no place"),
        }
    }

    #[inline(always)]
    fn check_null(&mut self, reference: Register) {
        self.access(Access::load(W32), ZR, Memory::based(number(reference), 0));
    }

    fn load_acquire(&mut self, to: Register, from: Address) {
        self.encoder.load_acquire(W32, number(to), from.into());
    }

    #[inline(always)]
    fn increment(&mut self, count: Address) {
        self.integer(BinaryOp::Add, W32, count, 1);
    }

    fn divide(&mut self, op: BinaryOp, width: Width) {
        let quotient = if op == BinaryOp::Rem { THIRD } else { FIRST };
        self.emit(integer::SDIV | integer::wide(width), [quotient, FIRST, SECOND]);
        if op == BinaryOp::Rem {
            self.emit(integer::MSUB | integer::wide(width), [FIRST, quotient, SECOND, FIRST]);
        }
    }

    fn float(&mut self, op: BinaryOp, kind: Kind) {
        let template = match op {
            BinaryOp::Add => float::FADD,
            BinaryOp::Sub => float::FSUB,
            BinaryOp::Mul => float::FMUL,
            BinaryOp::Div => float::FDIV,
            _ => unreachable!("no instruction does {op:?} on a {kind:?}"),
        };
        self.take_as_floats();
        self.emit(template | float::precision(Width::of(kind)), [FIRST, FIRST, SECOND]);
        self.store_float(First, FIRST);
    }

    fn negate(&mut self, kind: Kind) {
        let width = Width::of(kind);
        match kind.is_float() {
            true => self.with_constant(Arithmetic::Xor, width, FIRST, FIRST, 1 << (width.bits() - 1)),
            false => self.with_register(Arithmetic::Subtract, width, FIRST, ZR, FIRST),
        }
    }

    fn convert(&mut self, from: Kind, to: Kind) {
        if from.is_float() {
            self.load_float(FIRST, First);
        }
        self.emit(float::cast((from.is_float(), Width::of(from)), (to.is_float(), Width::of(to))), [FIRST, FIRST]);
        if to.is_float() {
            self.store_float(First, FIRST);
        }
    }

    fn compare_longs(&mut self) {
        self.with_register(Arithmetic::Compare, W64, ZR, FIRST, SECOND);
        self.sign_from_flags(Flag::LESS);
    }

    fn compare_floats(&mut self, kind: Kind, if_unordered: i8) {
        self.take_as_floats();
        self.emit(float::FCMP | float::precision(Width::of(kind)), [0, FIRST, SECOND]);
        self.sign_from_flags(if if_unordered < 0 { Flag::LESS } else { Flag::MINUS });
    }

    fn jump(&mut self, offset: u32) -> Jump {
        self.refer(B, offset)
    }

    fn jump_if(&mut self, test: Test, offset: u32) -> Jump {
        let branch = self.prepare(test);
        if self.is_short {
            return self.refer(branch.0, offset);
        }
        self.word(with_distance(branch.negated().0, 8));
        self.refer(B, offset)
    }

    fn retarget(&mut self, Jump(at): Jump, offset: u32) {
        self.aim(at, offset);
    }

    /// A method has room for fewer than 16,384 cases, so `adr` reaches.
    fn jump_to_arm(&mut self, first_arm: u32) {
        self.refer(ADR | u32::from(SECOND), first_arm);
        self.emit(Arithmetic::Add.shifted(W64, Shift::Left, Self::SWITCH_ARM_SIZE.ilog2()), [SECOND, SECOND, FIRST]);
        self.emit(BR, [0, SECOND]);
    }

    fn pad_to(&mut self, offset: u32) {
        debug_assert!(self.offset() <= offset);
        self.words.resize(offset.div_ceil(4) as usize, UDF);
    }

    fn set_if(&mut self, test: Test, register: Register) {
        let flag = self.set_flags(test);
        self.set(number(register), flag);
    }
}
