//! The instructions. Most are one x86 instruction; the others are sequences that the allocator must not break up.

use super::{Address, ArithmeticOp, Common, Flag, Packed, ShiftOp, Source, Value, Width};

#[derive(Clone, Debug)]
pub enum Instruction {
    Common(Common),
    Lea {
        width: Width,
        result: Value,
        address: Address,
    },

    Arithmetic {
        op: ArithmeticOp,
        width: Width,
        result: Value,
        left: Value,
        right: Source,
    },
    /// Arithmetic in memory. The source is a register or an immediate.
    Update {
        op: ArithmeticOp,
        width: Width,
        address: Address,
        source: Source,
    },
    Multiply {
        width: Width,
        result: Value,
        left: Value,
        right: Source,
    },
    MultiplyByImmediate {
        width: Width,
        result: Value,
        left: Source,
        right: i32,
    },
    MultiplyHigh {
        is_signed: bool,
        result: Value,
        left: Value,
        right: Source,
    },
    /// Java's `/` and `%`, or their unsigned kin. It has one result at least. The operands are different values.
    Divide {
        is_signed: bool,
        may_overflow: bool,
        width: Width,
        quotient: Option<Value>,
        remainder: Option<Value>,
        left: Value,
        right: Value,
    },
    Unary {
        op: UnaryOp,
        width: Width,
        result: Value,
        input: Value,
    },
    Bits {
        op: BitsOp,
        width: Width,
        result: Value,
        input: Value,
    },
    /// `!inverted & other`; BMI1.
    AndNot {
        width: Width,
        result: Value,
        inverted: Value,
        other: Source,
    },
    /// `pdep` or `pext`; BMI2.
    GatherBits {
        deposits: bool,
        width: Width,
        result: Value,
        input: Value,
        mask: Source,
    },
    ShiftByImmediate {
        op: ShiftOp,
        width: Width,
        result: Value,
        input: Value,
        count: u8,
    },
    /// Compresses or decompresses a reference where the heap has a base. Without one, a shift does that.
    Recode {
        compresses: bool,
        result: Value,
        input: Value,
    },
    /// The operands are different values.
    Shift {
        op: ShiftOp,
        width: Width,
        result: Value,
        input: Value,
        count: Value,
    },
    /// 1 if the test holds, else 0. The test's outcome is one flag.
    Set {
        result: Value,
        test: Test,
    },
    /// The test's outcome is not `FloatEqual`.
    Select {
        width: Width,
        result: Value,
        test: Test,
        if_true: Source,
        if_false: Value,
    },

    FloatArithmetic {
        op: FloatOp,
        width: Width,
        result: Value,
        left: Value,
        right: Source,
    },
    FusedMultiplyAdd {
        width: Width,
        result: Value,
        left: Value,
        right: Source,
        addend: Value,
    },
    /// `width` is the input's.
    FloatUnary {
        op: FloatUnaryOp,
        width: Width,
        result: Value,
        input: Value,
    },
    IntegerToFloat {
        from: Width,
        to: Width,
        result: Value,
        input: Source,
    },
    /// Java's saturating cast.
    FloatToInteger {
        from: Width,
        to: Width,
        result: Value,
        input: Value,
    },
    Packed(Box<Packed>),
    /// Moves bits between a general and an `xmm` register.
    Transfer {
        width: Width,
        result: Value,
        input: Value,
    },

    /// Reads 16 aligned bytes at once: the first word into the result, and the second into `thread::RESULT`.
    LoadPair {
        result: Value,
        address: Address,
        scratch: Value,
    },
    StorePair {
        address: Address,
        words: [Value; 2],
        scratch: Value,
    },

    CompareExchange {
        width: Width,
        result: Value,
        address: Address,
        expected: Value,
        new: Value,
    },
    Exchange {
        adds: bool,
        width: Width,
        result: Value,
        address: Address,
        input: Value,
    },
    /// To successor 0 if the test holds, else to successor 1.
    Branch(Test),
}

#[derive(Copy, Clone, Debug, PartialEq, Eq)]
pub enum UnaryOp {
    Not,
    Negate,
    ReverseBytes,
}

/// Operations of the optional instruction sets, which leave their input alone.
#[derive(Copy, Clone, Debug, PartialEq, Eq)]
pub enum BitsOp {
    Count,
    LeadingZeros,
    TrailingZeros,
    /// `x & (x - 1)`.
    ClearLowest,
    /// `x & -x`.
    IsolateLowest,
}

/// The right operand of `And` and `Xor` is pooled.
#[derive(Copy, Clone, Debug, PartialEq, Eq)]
pub enum FloatOp {
    And,
    Xor,
    Add,
    Multiply,
    Subtract,
    Divide,
}

#[derive(Copy, Clone, Debug, PartialEq, Eq)]
pub enum FloatUnaryOp {
    SquareRoot,
    /// From `float` to `double`, or back.
    ChangeWidth,
    RoundToEven,
    Floor,
    Ceiling,
}

/// An instruction that sets the flags, and the question that is put to them.
#[derive(Copy, Clone, Debug)]
pub struct Test {
    pub comparison: Comparison,
    pub width: Width,
    /// At most one of the two may be in memory, and only `right` may be an immediate.
    pub left: Source,
    pub right: Source,
    pub outcome: Outcome,
}

#[derive(Copy, Clone, Debug, PartialEq, Eq)]
pub enum Comparison {
    Integer,
    /// Compares `left & right` with zero.
    Bits,
    /// `left` is a register.
    Float,
}

#[derive(Copy, Clone, Debug, PartialEq, Eq)]
pub enum Outcome {
    Flag(Flag),
    /// These two need the parity flag as well, which reports NaN.
    FloatEqual,
    FloatNotEqual,
}

impl Outcome {
    pub fn negated(self) -> Self {
        match self {
            Self::Flag(flag) => Self::Flag(flag.negated()),
            Self::FloatEqual => Self::FloatNotEqual,
            Self::FloatNotEqual => Self::FloatEqual,
        }
    }
}

impl From<Common> for Instruction {
    fn from(common: Common) -> Self {
        Self::Common(common)
    }
}

impl Instruction {
    /// Whether some path through it makes a call, for which the stack must be aligned.
    pub fn may_call(&self) -> bool {
        match self {
            Self::Common(common) => common.may_call(),
            Self::Packed(packed) => matches!(**packed, Packed::Call { .. }),
            _ => false,
        }
    }
}
