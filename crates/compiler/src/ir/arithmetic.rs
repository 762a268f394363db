//! Pure operations on numbers. All have Java's semantics, and none traps.

/// An operation with one operand, which has the node's representation unless noted.
#[derive(Copy, Clone, Debug, PartialEq, Eq, Hash)]
pub enum UnaryOp {
    /// Integers and floating point.
    Negate,
    /// Floating point only: clears the sign bit.
    Abs,
    /// Floating point only.
    SquareRoot,
    /// `Double` only, and only with `Target::has_rounding`: to an integer downwards, upwards or to the nearest even.
    Floor,
    Ceiling,
    RoundToEven,
    /// The three counts give an `Int` for an `Int` or a `Long` operand, and the operand's width for zero. They occur
    /// only with `Target::has_bit_counts`.
    LeadingZeros,
    TrailingZeros,
    BitCount,
    /// `Int` and `Long`.
    ReverseBytes,
}

/// An operation with two operands, which have the node's representation unless noted. Of a commutative operation's
/// operands, a constant is the second.
#[derive(Copy, Clone, Debug, PartialEq, Eq, Hash)]
pub enum BinaryOp {
    /// These four are for integers, which wrap, and for floating point.
    Add,
    Subtract,
    Multiply,
    /// An integer divisor is never zero. `MIN / -1` is `MIN`.
    Divide,
    /// Floating point only, as `Math.min` and `max`: a NaN wins, and -0.0 is less than 0.0.
    Min,
    Max,
    /// Integers only from here on. The divisor is never zero. `MIN % -1` is 0.
    Remainder,
    UnsignedDivide,
    /// `Long` only: the high 64 bits of the product.
    MultiplyHigh,
    UnsignedMultiplyHigh,
    And,
    Or,
    Xor,
    /// `Integer.compress` and `expand`, with the mask on the right. Only with `Target::has_bit_gathering`.
    ExtractBits,
    DepositBits,
    /// The count of a shift or a rotation is an `Int`, taken modulo the width.
    ShiftLeft,
    ShiftRight,
    UnsignedShiftRight,
    RotateLeft,
}

impl BinaryOp {
    pub fn is_commutative(self) -> bool {
        use BinaryOp::*;
        matches!(self, Add | Multiply | MultiplyHigh | UnsignedMultiplyHigh | And | Or | Xor)
    }

    /// Whether the second operand is a count of bits.
    pub fn is_shift(self) -> bool {
        matches!(self, Self::ShiftLeft | Self::ShiftRight | Self::UnsignedShiftRight | Self::RotateLeft)
    }
}

/// A change of representation, from the operand's to the node's.
#[derive(Copy, Clone, Debug, PartialEq, Eq, Hash)]
pub enum Conversion {
    /// Java's cast between two different ones of `Int`, `Long`, `Float` and `Double`. From floating point to an
    /// integer it saturates, and NaN gives 0.
    Numeric,
    /// `Int` to `Long`.
    ZeroExtend,
    /// `Int` to `Int`: sign-extends the low 8 or 16 bits.
    ToByte,
    ToShort,
    /// The same bits: between `Int` and `Float`, or `Long` and `Double`.
    Bits,
    /// From the binary16 number in the low half of an `Int` to `Float`, and back to the nearest one. The high half of that `Int`
    /// means nothing. Only with `Target::has_float16`.
    FromFloat16,
    ToFloat16,
    /// `Reference` to `Long`: the low 32 bits of where the object has been at some time, as a hint.
    Address,
    /// `Reference` to `Compressed`, and back. Null stays null.
    Compress,
    Decompress,
}
