//! Instructions on general registers.

use super::{Encoder, Flag, SP, ZR};
use crate::convention::CONSTANT_SCRATCH;
use longship_codegen::Width;
use longship_codegen::Width::{W32, W64};

/// The bit that makes an instruction work on 64 bits.
#[inline(always)]
pub const fn wide(width: Width) -> u32 {
    if matches!(width, W64) { 1 << 31 } else { 0 }
}

/// An operation whose second operand may be shifted or an immediate.
#[derive(Copy, Clone, Debug, PartialEq, Eq)]
pub enum Arithmetic {
    Add,
    Subtract,
    And,
    Or,
    Xor,
    /// These two are `Subtract` and `And` that set the flags.
    Compare,
    Test,
}

#[derive(Copy, Clone, Debug, PartialEq, Eq)]
pub enum Shift {
    Left,
    UnsignedRight,
    Right,
    RotateRight,
}

/// Added to a logical operation on registers, it inverts the second.
pub const INVERTED: u32 = 1 << 21;

impl Arithmetic {
    #[inline(always)]
    pub fn is_logical(self) -> bool {
        matches!(self, Self::And | Self::Or | Self::Xor | Self::Test)
    }

    #[inline(always)]
    fn code(self, width: Width) -> u32 {
        let code = match self {
            Self::Add | Self::And => 0,
            Self::Or => 1,
            Self::Subtract | Self::Xor => 2,
            Self::Compare | Self::Test => 3,
        };
        wide(width) | code << 29
    }

    #[inline(always)]
    pub fn registers(self, width: Width) -> u32 {
        self.code(width) | if self.is_logical() { 0x0a00_0000 } else { 0x0b00_0000 }
    }

    #[inline]
    pub fn shifted(self, width: Width, shift: Shift, count: u32) -> u32 {
        self.registers(width) | (shift as u32) << 22 | count << 10
    }

    /// A form in which the first operand and the result may be the stack pointer. The count is at most 4.
    #[inline]
    pub fn on_stack_pointer(self, left_shift: u8) -> u32 {
        self.code(W64) | 0x0b20_6000 | u32::from(left_shift) << 10
    }

    /// The second operand is an `int`.
    pub fn sign_extended(self) -> u32 {
        self.code(W64) | 0x0b20_c000
    }

    /// `None` if no instruction can hold the value.
    #[inline]
    pub fn immediate(self, width: Width, value: i64) -> Option<u32> {
        if self.is_logical() {
            return Some(self.code(width) | 0x1200_0000 | bit_pattern(width, value as u64)? << 10);
        }
        let value = if width == W64 { value } else { (value as i32).into() };
        // Adding a number sets the same flags as subtracting its negation, unless it is 0 or `MIN`.
        let code = self.code(width) ^ u32::from(value < 0) << 30 | 0x1100_0000;
        match value.unsigned_abs() {
            small @ 0..0x1000 => Some(code | (small as u32) << 10),
            large if large & !0xff_f000 == 0 => Some(code | 1 << 22 | (large as u32) >> 2),
            _ => None,
        }
    }
}

/// The fields `N`, `immr` and `imms` for a value that repeats one rotated run of ones.
fn bit_pattern(width: Width, value: u64) -> Option<u32> {
    let value = if width == W64 { value } else { u64::from(value as u32) * 0x1_0000_0001 };
    if value == 0 || value == u64::MAX {
        return None;
    }
    let run_start = (value & !value.rotate_left(1)).trailing_zeros();
    let from_run = value.rotate_right(run_start);
    let ones = from_run.trailing_ones();
    let period = (from_run & from_run.wrapping_add(1)).trailing_zeros();
    (period.is_power_of_two() && value.rotate_right(period) == value).then(|| {
        (period >> 6) << 12
            | (run_start.wrapping_neg() & (period - 1)) << 6
            | ((2 * period).wrapping_neg() | (ones - 1)) & 63
    })
}

#[inline]
fn bitfield(is_signed: bool, width: Width, rotation: u32, last: u32) -> u32 {
    (if is_signed { 0x1300_0000 } else { 0x5300_0000 }) | wide(width) | wide(width) >> 9 | rotation << 16 | last << 10
}

/// `count` bits from bit `first` up, extended.
#[inline]
pub fn extract(is_signed: bool, width: Width, first: u32, count: u32) -> u32 {
    bitfield(is_signed, width, first, first + count - 1)
}

impl Shift {
    /// A rotation has its operand in both `Rn` and `Rm`.
    #[inline]
    pub fn by(self, width: Width, count: u32) -> u32 {
        let last = u32::from(width.bits()) - 1;
        let count = count & last;
        match self {
            Self::Left => bitfield(false, width, count.wrapping_neg() & last, last - count),
            Self::UnsignedRight | Self::Right => bitfield(self == Self::Right, width, count, last),
            Self::RotateRight => 0x1380_0000 | wide(width) | wide(width) >> 9 | count << 10,
        }
    }

    pub fn by_register(self, width: Width) -> u32 {
        0x1ac0_2000 | wide(width) | (self as u32) << 10
    }
}

// These are for 32 bits, and take `wide`.
pub const UDIV: u32 = 0x1ac0_0800;
pub const SDIV: u32 = 0x1ac0_0c00;
pub const MADD: u32 = 0x1b00_0000;
pub const MSUB: u32 = 0x1b00_8000;
pub const MUL: u32 = 0x1b00_7c00;
pub const RBIT: u32 = 0x5ac0_0000;
pub const CLZ: u32 = 0x5ac0_1000;
/// These three also take a flag, from [`if_flag`].
pub const CSEL: u32 = 0x1a80_0000;
pub const CSINC: u32 = 0x1a80_0400;
pub const CSNEG: u32 = 0x5a80_0400;
/// These three also take 16 bits, from [`halfword`].
const MOVN: u32 = 0x1280_0000;
pub const MOVZ: u32 = 0x5280_0000;
pub const MOVK: u32 = 0x7280_0000;

/// Of two `int`s, to a `long`.
pub const SMULL: u32 = 0x9b20_7c00;
pub const SMULH: u32 = 0x9b40_7c00;
pub const UMULH: u32 = 0x9bc0_7c00;

pub fn if_flag(flag: Flag) -> u32 {
    flag.0 << 12
}

/// The quarter of the value that has this index.
#[inline]
pub fn halfword(value: u64, index: u32) -> u32 {
    index << 21 | u32::from((value >> (16 * index)) as u16) << 5
}

pub fn reverse_bytes(width: Width) -> u32 {
    if width == W64 { 0xdac0_0c00 } else { 0x5ac0_0800 }
}

/// Extends the low bits to 64 if they are unsigned or 32, and else to 32.
#[inline]
pub fn extend(is_signed: bool, from: Width) -> u32 {
    extract(is_signed, if from == W32 { W64 } else { W32 }, 0, from.bits().into())
}

impl Encoder {
    #[inline(always)]
    pub fn mov(&mut self, width: Width, to: u8, from: u8) {
        match to == SP || from == SP {
            true => self.add_constant(width, to, from, 0),
            false => self.emit(Arithmetic::Or.registers(width), [to, ZR, from]),
        }
    }

    /// Sets all 64 bits, in as few instructions as it can.
    #[inline]
    pub fn mov_constant(&mut self, to: u8, value: u64) {
        let (width, quarters) = if value >> 32 == 0 { (W32, 0..2) } else { (W64, 0..4) };
        let others = |filler: u16| quarters.clone().filter(move |index| (value >> (16 * index)) as u16 != filler);
        let (not_zero, not_ones) = (others(0).count(), others(!0).count());
        if not_zero.min(not_ones) > 1
            && let Some(template) = Arithmetic::Or.immediate(width, value as i64)
        {
            return self.emit(template, [to, ZR]);
        }
        let (first, bits, filler) = if not_ones < not_zero { (MOVN, !value, !0) } else { (MOVZ, value, 0) };
        let mut rest = others(filler);
        self.emit(first | wide(width) | halfword(bits, rest.next().unwrap_or(0)), [to]);
        rest.for_each(|index| self.emit(MOVK | wide(width) | halfword(value, index), [to]));
    }

    /// `to = left op value`, for any value. `Add` and `Compare` also take the stack pointer.
    #[inline]
    pub fn with_constant(&mut self, op: Arithmetic, width: Width, to: u8, left: u8, value: i64) {
        if let Some(template) = op.immediate(width, value) {
            return self.emit(template, [to, left]);
        }
        self.mov_constant(CONSTANT_SCRATCH, if width == W64 { value as u64 } else { (value as u32).into() });
        self.with_register(op, width, to, left, CONSTANT_SCRATCH);
    }

    #[inline]
    pub fn with_register(&mut self, op: Arithmetic, width: Width, to: u8, left: u8, right: u8) {
        self.emit(if left == SP { op.on_stack_pointer(0) } else { op.registers(width) }, [to, left, right]);
    }

    #[inline]
    pub fn add_constant(&mut self, width: Width, to: u8, from: u8, value: i64) {
        self.with_constant(Arithmetic::Add, width, to, from, value);
    }

    /// 1 if the flag holds, and else 0.
    pub fn set(&mut self, to: u8, flag: Flag) {
        self.emit(CSINC | if_flag(flag.negated()), [to, ZR, ZR]);
    }
}
