//! NEON. Instructions work on all 16 bytes, unless they widen or narrow the lanes of the lower half.

use longship_compiler::ir::Lane;

const WHOLE: u32 = 1 << 30;
/// For most operations on integers.
pub const UNSIGNED: u32 = 1 << 29;

const fn of_two(variant: u32, code: u32) -> u32 {
    0x4e20_0400 | variant << 29 | code << 11
}

const fn of_one(variant: u32, code: u32) -> u32 {
    0x4e20_0800 | variant << 29 | code << 12
}

/// The field that gives the lanes' size. Where they change it, it is the narrower for integers and the wider for floating point.
pub fn size(lane: Lane) -> u32 {
    (if lane.is_float() { lane.size() / 8 } else { lane.size().ilog2() }) << 22
}

// These take no size.
pub const AND: u32 = of_two(0, 3);
pub const BIC: u32 = AND | 1 << 22;
pub const ORR: u32 = AND | 2 << 22;
pub const EOR: u32 = of_two(1, 3);
/// Replaces the bits of `Rd` by those of `Rn` where `Rm` has ones.
pub const BIT: u32 = EOR | 2 << 22;
pub const TBL: u32 = 0x4e00_0000;
pub const CNT_8: u32 = of_one(0, 5) & !WHOLE;
pub const ADDV_8: u32 = ADDV & !WHOLE;
pub const ZERO: u32 = 0x6f00_e400;
pub const INSERT_UPPER_HALF: u32 = 0x4e18_1c00;
pub const EXTRACT_UPPER_HALF: u32 = 0x4e18_3c00;

pub const ADD: u32 = of_two(0, 16);
pub const SUB: u32 = of_two(1, 16);
pub const MUL: u32 = of_two(0, 19);
pub const SMAX: u32 = of_two(0, 12);
pub const SMIN: u32 = of_two(0, 13);
pub const UMAXP: u32 = of_two(1, 20);
pub const SQADD: u32 = of_two(0, 1);
pub const SQSUB: u32 = of_two(0, 5);
/// A negative count shifts to the right.
pub const SSHL: u32 = of_two(0, 8);
pub const ADDP: u32 = of_two(0, 23);
pub const CMGT: u32 = of_two(0, 6);
pub const CMEQ: u32 = of_two(1, 17);
pub const ABS: u32 = of_one(0, 11);
pub const NEG: u32 = of_one(1, 11);
pub const REV16: u32 = of_one(0, 1);
pub const REV32: u32 = of_one(1, 0);
pub const REV64: u32 = of_one(0, 0);
pub const UADDLP: u32 = of_one(1, 2);
pub const XTN: u32 = of_one(0, 18) & !WHOLE;
pub const SQXTN: u32 = of_one(0, 20) & !WHOLE;
pub const SMULL: u32 = 0x0e20_c000;
pub const SMULL2: u32 = SMULL | WHOLE;
pub const UMLAL: u32 = 0x2e20_8000;
pub const ADDV: u32 = 0x4e31_b800;
pub const ZIP1: u32 = 0x4e00_3800;

/// Tells two operations on floating point apart.
const OTHER: u32 = 1 << 23;
pub const FADD: u32 = of_two(0, 26);
pub const FSUB: u32 = FADD | OTHER;
pub const FMUL: u32 = of_two(1, 27);
pub const FDIV: u32 = of_two(1, 31);
pub const FMAX: u32 = of_two(0, 30);
pub const FMIN: u32 = FMAX | OTHER;
pub const FMLA: u32 = of_two(0, 25);
pub const FCMEQ: u32 = of_two(0, 28);
pub const FCMGE: u32 = of_two(1, 28);
pub const FCMGT: u32 = FCMGE | OTHER;
pub const FABS: u32 = of_one(0, 15) | OTHER;
pub const FNEG: u32 = of_one(1, 15) | OTHER;
pub const FSQRT: u32 = of_one(1, 31) | OTHER;
pub const FRINTN: u32 = of_one(0, 24);
pub const FRINTP: u32 = FRINTN | OTHER;
pub const FRINTM: u32 = of_one(0, 25);
pub const SCVTF: u32 = of_one(0, 29);
pub const FCVTZS: u32 = of_one(0, 27) | OTHER;
pub const FCVTN: u32 = of_one(0, 22) & !WHOLE;
pub const FCVTL: u32 = of_one(0, 23) & !WHOLE;

/// The count is below the lane's width.
pub fn shift_left(lane: Lane, count: u32) -> u32 {
    0x4f00_5400 | (lane.bits() + count) << 16
}

/// The count is from 1 to the lane's width. It takes `UNSIGNED`.
pub fn shift_right(lane: Lane, count: u32) -> u32 {
    0x4f00_0400 | (2 * lane.bits() - count) << 16
}

/// To twice the size. It takes `UNSIGNED`.
pub fn extend(from: Lane) -> u32 {
    0x0f00_a400 | from.bits() << 16
}

/// Repeats a general register, or the lowest lane of a floating-point one.
pub fn repeat(lane: Lane, is_general: bool) -> u32 {
    (if is_general { 0x4e00_0c00 } else { 0x4e00_0400 }) | lane.size() << 16
}

fn lane_field(lane: Lane, index: u8) -> u32 {
    ((2 * u32::from(index) + 1) * lane.size()) << 16
}

/// From a general register.
pub fn insert(lane: Lane, index: u8) -> u32 {
    0x4e00_1c00 | lane_field(lane, index)
}

/// From the lowest lane of a floating-point register.
pub fn insert_lowest(lane: Lane, index: u8) -> u32 {
    0x6e00_0400 | lane_field(lane, index)
}

/// To the lowest lane of a floating-point register.
pub fn extract(lane: Lane, index: u8) -> u32 {
    0x5e00_0400 | lane_field(lane, index)
}

/// The 16 bytes of `Rm:Rn` from this one up.
pub fn bytes_from(first: u32) -> u32 {
    0x6e00_0000 | first << 11
}

pub fn repeat_byte(byte: u8) -> u32 {
    0x4f00_e400 | u32::from(byte >> 5) << 16 | u32::from(byte & 31) << 5
}
