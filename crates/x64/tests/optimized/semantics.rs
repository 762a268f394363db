//! What the pure operations mean, in Rust's arithmetic. Values are raw bits, zero-extended.

use longship_compiler::ir::{BinaryOp, Condition, Conversion, Repr, UnaryOp};

pub const NUMBERS: [Repr; 4] = [Repr::Int, Repr::Long, Repr::Float, Repr::Double];

/// Drops the bits that mean nothing.
pub fn truncate(repr: Repr, bits: u64) -> u64 {
    if matches!(repr, Repr::Int | Repr::Float | Repr::Compressed) { bits & 0xffff_ffff } else { bits }
}

/// Makes values comparable: Java does not say which NaN an operation gives.
pub fn canonical(repr: Repr, bits: u64) -> u64 {
    if repr.is_float() && float(repr, bits).is_nan() { from_float(repr, f64::NAN) } else { truncate(repr, bits) }
}

fn signed(repr: Repr, bits: u64) -> i64 {
    if repr == Repr::Int { (bits as i32).into() } else { bits as i64 }
}

fn float(repr: Repr, bits: u64) -> f64 {
    if repr == Repr::Float { f32::from_bits(bits as u32).into() } else { f64::from_bits(bits) }
}

/// For the basic operations, rounding to `double` first never changes a `float` result.
fn from_float(repr: Repr, value: f64) -> u64 {
    if repr == Repr::Float { (value as f32).to_bits().into() } else { value.to_bits() }
}

/// The values at which an operation is most likely to be wrong.
pub fn edge_values(repr: Repr) -> Vec<u64> {
    if repr.is_float() {
        let magnitudes =
            [0.0, 1e-45, 5e-324, 0.5, 1.0, 2.5, 2_147_483_647.5, 2f64.powi(31), 2f64.powi(63), 1e300, f64::INFINITY];
        let values = magnitudes.into_iter().flat_map(|magnitude| [magnitude, -magnitude]).chain([f64::NAN]);
        return values.map(|value| from_float(repr, value)).collect();
    }
    let small = [0, 1, 2, 3, 5, 9, 17, 31, 32, 63, 65, 127, 128, 255, 0xffff, 0x1234_5678, -1, -7, -128, -129];
    let large = [i32::MAX.into(), i32::MIN.into(), 0x8000_0000, 0xffff_ffff, 0x0123_4567_89ab_cdef, i64::MAX, i64::MIN];
    small.into_iter().chain(large).map(|value| truncate(repr, value as u64)).collect()
}

/// `repr` is the operand's.
pub fn unary(op: UnaryOp, repr: Repr, bits: u64) -> u64 {
    let spare_bits = if repr == Repr::Int { 32 } else { 0 };
    let with = |function: fn(f64) -> f64| from_float(repr, function(float(repr, bits)));
    match op {
        UnaryOp::Negate if repr.is_float() => with(|value| -value),
        UnaryOp::Negate => bits.wrapping_neg(),
        UnaryOp::Abs => with(f64::abs),
        UnaryOp::SquareRoot => with(f64::sqrt),
        UnaryOp::Floor => with(f64::floor),
        UnaryOp::Ceiling => with(f64::ceil),
        UnaryOp::RoundToEven => with(f64::round_ties_even),
        UnaryOp::LeadingZeros => (bits.leading_zeros() - spare_bits).into(),
        UnaryOp::TrailingZeros => bits.trailing_zeros().min(64 - spare_bits).into(),
        UnaryOp::BitCount => bits.count_ones().into(),
        UnaryOp::ReverseBytes => bits.swap_bytes() >> spare_bits,
    }
}

pub fn binary(op: BinaryOp, repr: Repr, left: u64, right: u64) -> u64 {
    if repr.is_float() {
        let (left, right) = (float(repr, left), float(repr, right));
        let result = match op {
            BinaryOp::Add => left + right,
            BinaryOp::Subtract => left - right,
            BinaryOp::Multiply => left * right,
            BinaryOp::Min | BinaryOp::Max if left.is_nan() || right.is_nan() => f64::NAN,
            BinaryOp::Min => std::cmp::min_by(left, right, f64::total_cmp),
            BinaryOp::Max => std::cmp::max_by(left, right, f64::total_cmp),
            _ => left / right,
        };
        return from_float(repr, result);
    }
    let (signed_left, signed_right) = (signed(repr, left), signed(repr, right));
    let count = right as u32 % if repr == Repr::Int { 32 } else { 64 };
    let mask_bits = || (0..64).filter(|position| truncate(repr, right) >> position & 1 != 0).enumerate();
    match op {
        BinaryOp::Add => left.wrapping_add(right),
        BinaryOp::Subtract => left.wrapping_sub(right),
        BinaryOp::Multiply => left.wrapping_mul(right),
        BinaryOp::Divide => signed_left.wrapping_div(signed_right) as u64,
        BinaryOp::UnsignedDivide => truncate(repr, left) / truncate(repr, right),
        BinaryOp::ExtractBits => mask_bits().fold(0, |all, (packed, spread)| all | (left >> spread & 1) << packed),
        BinaryOp::DepositBits => mask_bits().fold(0, |all, (packed, spread)| all | (left >> packed & 1) << spread),
        BinaryOp::Remainder => signed_left.wrapping_rem(signed_right) as u64,
        BinaryOp::MultiplyHigh => ((i128::from(signed_left) * i128::from(signed_right)) >> 64) as u64,
        BinaryOp::UnsignedMultiplyHigh => ((u128::from(left) * u128::from(right)) >> 64) as u64,
        BinaryOp::Min | BinaryOp::Max => unreachable!("{op:?} is for floating point"),
        BinaryOp::And => left & right,
        BinaryOp::Or => left | right,
        BinaryOp::Xor => left ^ right,
        BinaryOp::ShiftLeft => left << count,
        BinaryOp::ShiftRight => (signed_left >> count) as u64,
        BinaryOp::UnsignedShiftRight => left >> count,
        BinaryOp::RotateLeft if repr == Repr::Int => (left as u32).rotate_left(count).into(),
        BinaryOp::RotateLeft => left.rotate_left(count),
    }
}

pub fn convert(conversion: Conversion, from: Repr, to: Repr, bits: u64) -> u64 {
    match (conversion, from.is_float(), to) {
        (Conversion::Numeric, true, Repr::Int) => float(from, bits) as i32 as u64,
        (Conversion::Numeric, true, Repr::Long) => float(from, bits) as i64 as u64,
        (Conversion::Numeric, true, _) => from_float(to, float(from, bits)),
        (Conversion::Numeric, false, Repr::Float) => (signed(from, bits) as f32).to_bits().into(),
        (Conversion::Numeric, false, Repr::Double) => (signed(from, bits) as f64).to_bits(),
        (Conversion::Numeric, false, _) => signed(from, bits) as u64,
        (Conversion::ZeroExtend | Conversion::Bits, ..) => bits,
        (Conversion::FromFloat16 | Conversion::ToFloat16, ..) => unreachable!("the case jit/HalfFloats tests these"),
        (Conversion::Address, ..) => bits & 0xffff_ffff,
        (Conversion::ToByte, ..) => bits as i8 as u64,
        (Conversion::ToShort, ..) => bits as i16 as u64,
        (Conversion::Compress, ..) => bits >> 3,
        (Conversion::Decompress, ..) => bits << 3,
    }
}

pub fn conditions(repr: Repr) -> Vec<Condition> {
    use Condition::*;
    let positive: &[_] = match repr {
        Repr::Float | Repr::Double => &[FloatEqual, FloatLess, FloatLessOrEqual, FloatGreater, FloatGreaterOrEqual],
        Repr::Int | Repr::Long => &[Equal, Less, Greater, Below, Above],
        _ => &[Equal],
    };
    positive.iter().flat_map(|&condition| [condition, condition.negated()]).collect()
}

pub fn holds(condition: Condition, repr: Repr, left: u64, right: u64) -> bool {
    match condition {
        Condition::Equal => left == right,
        Condition::Less => signed(repr, left) < signed(repr, right),
        Condition::Greater => signed(repr, left) > signed(repr, right),
        Condition::Below => left < right,
        Condition::Above => left > right,
        Condition::FloatEqual => float(repr, left) == float(repr, right),
        Condition::FloatLess => float(repr, left) < float(repr, right),
        Condition::FloatLessOrEqual => float(repr, left) <= float(repr, right),
        Condition::FloatGreater => float(repr, left) > float(repr, right),
        Condition::FloatGreaterOrEqual => float(repr, left) >= float(repr, right),
        _ => !holds(condition.negated(), repr, left, right),
    }
}
