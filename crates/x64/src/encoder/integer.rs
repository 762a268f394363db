//! The general-purpose instructions, by their mnemonics.

use super::{Encoder, Flag, Input, Map, Operand, Prefix, RAX};
use longship_codegen::Width::{self, W8, W16, W32, W64};

/// Numbered as in the instruction set.
#[derive(Copy, Clone, Debug, PartialEq, Eq)]
pub enum ArithmeticOp {
    Add = 0,
    Or = 1,
    And = 4,
    Subtract = 5,
    Xor = 6,
    Compare = 7,
}

/// Numbered as in the instruction set.
#[derive(Copy, Clone, Debug, PartialEq, Eq)]
pub enum ShiftOp {
    RotateLeft = 0,
    Left = 4,
    UnsignedRight = 5,
    Right = 7,
}

/// Instructions without operands.
macro_rules! plain {
    ($($(#[$doc:meta])* $name:ident = $bytes:expr;)*) => {$(
        $(#[$doc])*
        #[inline(always)]
        pub fn $name(&mut self) {
            self.data(&$bytes);
        }
    )*};
}

/// Instructions with one operand, whose opcode a digit extends.
macro_rules! one_operand {
    ($($(#[$doc:meta])* $name:ident = $opcode:literal / $digit:literal;)*) => {$(
        $(#[$doc])*
        #[inline(always)]
        pub fn $name(&mut self, width: Width, operand: impl Into<Operand>) {
            self.primary(width, $opcode, $digit, operand.into());
        }
    )*};
}

/// Shorthands for [`Encoder::arithmetic`].
macro_rules! arithmetic {
    ($($name:ident = $op:ident;)*) => {$(
        #[inline(always)]
        pub fn $name(&mut self, width: Width, target: impl Into<Operand>, source: impl Into<Input>) {
            self.arithmetic(ArithmeticOp::$op, width, target.into(), source.into());
        }
    )*};
}

/// Moves.
impl Encoder {
    /// Between two operands of which at most one is in memory. A move of 64 bits from a register to itself is left out.
    #[inline(always)]
    pub fn mov(&mut self, width: Width, to: impl Into<Operand>, from: impl Into<Input>) {
        match (to.into(), from.into()) {
            (to, Input::Immediate(value)) => {
                self.sized_with_digit(width, 0xc7, 0, to);
                self.immediate(width, value);
            }
            (to, Input::Operand(from)) if to == from && width == W64 => {}
            (Operand::Register(to), Input::Operand(from)) => self.sized(width, 0x8b, to, from),
            (to, Input::Operand(Operand::Register(from))) => self.sized(width, 0x89, from, to),
            _ => unreachable!("x86 does not move from memory to memory"),
        }
    }

    /// Leaves the flags alone.
    #[inline(always)]
    pub fn mov_constant(&mut self, register: u8, value: i64) {
        if let Ok(value) = u32::try_from(value) {
            self.with_register_in_opcode(W32, Map::Primary, 0xb8, register);
            self.data(&value.to_le_bytes());
        } else if let Ok(value) = i32::try_from(value) {
            self.mov(W64, register, value);
        } else {
            self.with_register_in_opcode(W64, Map::Primary, 0xb8, register);
            self.data(&value.to_le_bytes());
        }
    }

    /// Reads so many bits, and clears the rest of the register.
    pub fn movzx(&mut self, from_width: Width, to: u8, from: impl Into<Operand>) {
        match from_width {
            W8 => self.with_byte_operand(Map::X0F, 0xb6, to, from.into()),
            W16 => self.secondary(W32, 0xb7, to, from.into()),
            W32 | W64 => self.mov(from_width, to, from.into()),
        }
    }

    /// Extends 8 or 16 bits to 32, or 32 bits to 64.
    pub fn movsx(&mut self, from_width: Width, to: u8, from: impl Into<Operand>) {
        match from_width {
            W8 => self.with_byte_operand(Map::X0F, 0xbe, to, from.into()),
            W16 => self.secondary(W32, 0xbf, to, from.into()),
            W32 => self.primary(W64, 0x63, to, from.into()),
            W64 => self.mov(W64, to, from.into()),
        }
    }

    #[inline(always)]
    pub fn lea(&mut self, width: Width, to: u8, address: Operand) {
        self.primary(width, 0x8d, to, address);
    }

    pub fn cmov(&mut self, flag: Flag, width: Width, to: u8, from: impl Into<Operand>) {
        self.secondary(width, 0x40 | flag as u8, to, from.into());
    }

    /// `setcc`, which writes the register's low byte.
    pub fn set(&mut self, flag: Flag, register: u8) {
        self.with_byte_operand(Map::X0F, 0x90 | flag as u8, 0, register.into());
    }

    pub fn push(&mut self, register: u8) {
        self.with_register_in_opcode(W32, Map::Primary, 0x50, register);
    }

    pub fn push_immediate(&mut self, value: i32) {
        self.data(&[0x68]);
        self.immediate(W32, value);
    }

    pub fn pop(&mut self, register: u8) {
        self.with_register_in_opcode(W32, Map::Primary, 0x58, register);
    }

    /// It never faults.
    pub fn prefetcht0(&mut self, address: Operand) {
        self.secondary(W32, 0x18, 1, address);
    }
}

/// Arithmetic.
impl Encoder {
    /// `target = target op source`.
    #[inline(always)]
    pub fn arithmetic(&mut self, op: ArithmeticOp, width: Width, target: Operand, source: Input) {
        let opcodes = (op as u8) << 3;
        match (target, source) {
            (_, Input::Immediate(value)) if width != W8 && i8::try_from(value).is_ok() => {
                self.primary(width, 0x83, op as u8, target);
                self.immediate(W8, value);
            }
            (_, Input::Immediate(value)) => {
                self.sized_with_digit(width, 0x81, op as u8, target);
                self.immediate(width, value);
            }
            (Operand::Register(target), Input::Operand(source)) => self.sized(width, opcodes | 3, target, source),
            (_, Input::Operand(Operand::Register(source))) => self.sized(width, opcodes | 1, source, target),
            _ => unreachable!("only one operand can be in memory"),
        }
    }

    arithmetic! {
        add = Add;
        or = Or;
        and = And;
        sub = Subtract;
        xor = Xor;
        cmp = Compare;
    }

    /// The mask is a register or an immediate.
    #[inline(always)]
    pub fn test(&mut self, width: Width, operand: impl Into<Operand>, mask: impl Into<Input>) {
        match mask.into() {
            Input::Immediate(mask) => {
                self.sized_with_digit(width, 0xf7, 0, operand.into());
                self.immediate(width, mask);
            }
            Input::Operand(Operand::Register(mask)) => self.sized(width, 0x85, mask, operand.into()),
            Input::Operand(_) => unreachable!("the mask is not in memory"),
        }
    }

    one_operand! {
        inc = 0xff / 0;
        not = 0xf7 / 2;
        neg = 0xf7 / 3;
        /// These two leave the whole product with `rax` in `rdx:rax`.
        mul_wide = 0xf7 / 4;
        imul_wide = 0xf7 / 5;
        /// These two divide `rdx:rax`, and leave the quotient in `rax` and the remainder in `rdx`.
        div = 0xf7 / 6;
        idiv = 0xf7 / 7;
    }

    /// Fills `rdx` with the sign of `rax`; `cqo` for 64 bits.
    pub fn cdq(&mut self, width: Width) {
        self.with_register_in_opcode(width, Map::Primary, 0x99, RAX);
    }

    pub fn imul(&mut self, width: Width, target: u8, source: impl Into<Operand>) {
        self.secondary(width, 0xaf, target, source.into());
    }

    pub fn imul_immediate(&mut self, width: Width, result: u8, left: impl Into<Operand>, right: i32) {
        let (opcode, immediate) = if i8::try_from(right).is_ok() { (0x6b, W8) } else { (0x69, W32) };
        self.primary(width, opcode, result, left.into());
        self.immediate(immediate, right);
    }

    #[inline(always)]
    pub fn shift(&mut self, op: ShiftOp, width: Width, target: impl Into<Operand>, count: u8) {
        self.primary(width, 0xc1, op as u8, target.into());
        self.data(&[count]);
    }

    pub fn shift_by_cl(&mut self, op: ShiftOp, width: Width, target: impl Into<Operand>) {
        self.primary(width, 0xd3, op as u8, target.into());
    }

    pub fn bswap(&mut self, width: Width, register: u8) {
        self.with_register_in_opcode(width, Map::X0F, 0xc8, register);
    }

    /// Clears a bit, and leaves what it was in the carry flag.
    pub fn btr(&mut self, width: Width, target: impl Into<Operand>, bit: u8) {
        self.secondary(width, 0xba, 6, target.into());
        self.data(&[bit]);
    }

    /// Inverts a bit.
    pub fn btc(&mut self, width: Width, target: impl Into<Operand>, bit: u8) {
        self.secondary(width, 0xba, 7, target.into());
        self.data(&[bit]);
    }
}

/// The optional instructions on bits.
impl Encoder {
    pub fn popcnt(&mut self, width: Width, result: u8, input: u8) {
        self.sse((Prefix::XF3, Map::X0F, 0xb8), width == W64, result, input.into());
    }

    pub fn tzcnt(&mut self, width: Width, result: u8, input: u8) {
        self.sse((Prefix::XF3, Map::X0F, 0xbc), width == W64, result, input.into());
    }

    pub fn lzcnt(&mut self, width: Width, result: u8, input: u8) {
        self.sse((Prefix::XF3, Map::X0F, 0xbd), width == W64, result, input.into());
    }

    pub fn blsr(&mut self, width: Width, result: u8, input: u8) {
        self.vex((Prefix::None, Map::X0F38, 0xf3), width == W64, 1, result, input.into());
    }

    pub fn blsi(&mut self, width: Width, result: u8, input: u8) {
        self.vex((Prefix::None, Map::X0F38, 0xf3), width == W64, 3, result, input.into());
    }

    pub fn andn(&mut self, width: Width, result: u8, inverted: u8, other: Operand) {
        self.vex((Prefix::None, Map::X0F38, 0xf2), width == W64, result, inverted, other);
    }

    pub fn pdep(&mut self, width: Width, result: u8, input: u8, mask: Operand) {
        self.vex((Prefix::XF2, Map::X0F38, 0xf5), width == W64, result, input, mask);
    }

    pub fn pext(&mut self, width: Width, result: u8, input: u8, mask: Operand) {
        self.vex((Prefix::XF3, Map::X0F38, 0xf5), width == W64, result, input, mask);
    }

    pub fn rorx(&mut self, width: Width, result: u8, input: u8, count: u8) {
        self.vex((Prefix::XF2, Map::X0F3A, 0xf0), width == W64, result, 0, input.into());
        self.data(&[count]);
    }

    /// `shlx`, `sarx` or `shrx`.
    pub fn shiftx(&mut self, op: ShiftOp, width: Width, result: u8, input: u8, count: u8) {
        let prefix = match op {
            ShiftOp::Left => Prefix::X66,
            ShiftOp::Right => Prefix::XF3,
            ShiftOp::UnsignedRight => Prefix::XF2,
            ShiftOp::RotateLeft => unreachable!("no such instruction rotates"),
        };
        self.vex((prefix, Map::X0F38, 0xf7), width == W64, result, count, input.into());
    }
}

/// Atomic updates.
impl Encoder {
    plain! {
        /// Makes the next instruction atomic.
        lock = [0xf0];
        pause = [0xf3, 0x90];
    }

    /// Expects the old value in `rax`, and leaves what it has found there.
    pub fn cmpxchg(&mut self, width: Width, address: Operand, new: u8) {
        self.secondary(width, 0xb1, new, address);
    }

    pub fn xadd(&mut self, width: Width, address: Operand, register: u8) {
        self.secondary(width, 0xc1, register, address);
    }

    /// It locks by itself.
    pub fn xchg(&mut self, width: Width, address: Operand, register: u8) {
        self.primary(width, 0x87, register, address);
    }

    /// A locked instruction is cheaper than `mfence`. Below the frame, it delays no load of a spill slot.
    pub fn full_fence(&mut self) {
        self.lock();
        self.add(W32, Operand::based(super::RSP, -64), 0);
    }
}

/// Control. A direct jump or call takes the distance from its end, which is also the end of that field.
impl Encoder {
    plain! {
        ret = [0xc3];
        ud2 = [0x0f, 0x0b];
        int3 = [0xcc];
    }

    #[inline(always)]
    pub fn call_indirect(&mut self, target: impl Into<Operand>) {
        self.primary(W32, 0xff, 2, target.into());
    }

    pub fn jmp_indirect(&mut self, target: impl Into<Operand>) {
        self.primary(W32, 0xff, 4, target.into());
    }

    /// Five bytes.
    #[inline(always)]
    pub fn call_relative(&mut self, distance: i32) {
        self.data(&[0xe8]);
        self.immediate(W32, distance);
    }

    /// Five bytes, or six if it depends on a flag.
    #[inline(always)]
    pub fn jmp_near(&mut self, flag: Option<Flag>, distance: i32) {
        match flag {
            Some(flag) => self.data(&[0x0f, 0x80 | flag as u8]),
            None => self.data(&[0xe9]),
        }
        self.immediate(W32, distance);
    }

    /// Two bytes.
    #[inline(always)]
    pub fn jmp_short(&mut self, flag: Option<Flag>, distance: i8) {
        self.data(&[flag.map_or(0xeb, |flag| 0x70 | flag as u8), distance as u8]);
    }

    /// As few instructions that do nothing as take so many bytes.
    pub fn nops(&mut self, mut size: usize) {
        /// The recommended one of each length.
        const NOPS: [&[u8]; 9] = [
            &[0x90],
            &[0x66, 0x90],
            &[0x0f, 0x1f, 0x00],
            &[0x0f, 0x1f, 0x40, 0],
            &[0x0f, 0x1f, 0x44, 0, 0],
            &[0x66, 0x0f, 0x1f, 0x44, 0, 0],
            &[0x0f, 0x1f, 0x80, 0, 0, 0, 0],
            &[0x0f, 0x1f, 0x84, 0, 0, 0, 0, 0],
            &[0x66, 0x0f, 0x1f, 0x84, 0, 0, 0, 0, 0],
        ];
        while size > 0 {
            let nop = NOPS[size.min(NOPS.len()) - 1];
            self.data(nop);
            size -= nop.len();
        }
    }
}
