//! The instructions. Most are one x86 instruction; the others are sequences that the allocator must not break up.

use super::{Address, ArithmeticOp, Flag, Packed, Safepoint, ShiftOp, Source, Value, Width};
use longship_compiler::interface::{Kernel, Location, RuntimeCall};
use longship_compiler::ir::Fence;

#[derive(Clone, Debug)]
pub enum Instruction {
    /// Defines the values that arrive in registers.
    Parameters(Vec<(Value, Location)>),
    /// Reads the argument in this slot of the caller's frame.
    StackParameter {
        result: Value,
        slot: u32,
    },
    /// A move of 64 bits, or of a vector, that the allocator has added.
    Copy {
        to: Location,
        from: Location,
        is_vector: bool,
    },

    /// An integer, or the bits of a floating-point number.
    Constant {
        result: Value,
        bits: i64,
    },
    Metadata {
        result: Value,
        metadata: longship_compiler::interface::Metadata,
    },
    /// From memory or from another value.
    Move {
        read: Read,
        result: Value,
        source: Source,
    },
    /// The source is a register or an immediate.
    Store {
        width: Width,
        address: Address,
        source: Source,
    },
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
    /// Few fences take an instruction on x86, but no access moves across any.
    Fence(Fence),
    Consume(Vec<Value>),
    WriteBarrier {
        object: Address,
        slot: Address,
    },

    Poll {
        call: RuntimeCall,
        safepoint: Box<Safepoint>,
    },
    Allocate(Box<Allocation>),
    Lock(Box<Lock>),
    /// Other instructions store the arguments in the thread and load the result.
    RuntimeCall {
        call: RuntimeCall,
        safepoint: Option<Box<Safepoint>>,
    },
    /// No value is passed twice.
    Kernel {
        kernel: Kernel,
        arguments: Vec<(Value, Location)>,
        result: Option<Value>,
    },
    /// With a handler it is a terminator, and the handler is successor 1.
    Call(Box<Call>),

    /// With a value for each parameter of the successor.
    Jump {
        arguments: Vec<Value>,
    },
    /// To successor 0 if the test holds, else to successor 1.
    Branch(Test),
    /// To successor 0, whose first instruction faults on null and then goes on at successor 1.
    ImplicitNullCheck,
    /// The ranges are sorted and cover every key. `scratch` is present if jump tables may be used.
    Switch {
        key: Value,
        ranges: Vec<KeyRange>,
        scratch: Option<[Value; 2]>,
    },
    /// With the fields of a result that follows a `Convention`.
    Return(Option<Value>, Vec<(Value, Location)>),
    Unwind(Value),
    Unreachable,
}

/// How many bits a move reads, and how it extends them.
#[derive(Copy, Clone, Debug, PartialEq, Eq)]
pub enum Read {
    /// To 64 bits, or a floating-point number.
    Unsigned(Width),
    /// 8 or 16 bits to 32, or 32 bits to 64.
    Signed(Width),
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

/// Bump allocation, with the runtime as its slow path.
#[derive(Clone, Debug)]
pub struct Allocation {
    pub result: Value,
    pub scratch: Value,
    /// A register or metadata.
    pub hub: Source,
    /// The bytes of an instance, or those before an array's elements.
    pub fixed_size: u32,
    pub elements: Option<Elements>,
    pub room: Room,
    pub safepoint: Option<Box<Safepoint>>,
}

/// Where an object gets its memory; see `allocation_groups`.
#[derive(Copy, Clone, Debug)]
pub enum Room {
    Own,
    /// At a multiple of 16.
    ForPairs,
    /// It takes this many bytes, for the objects behind it too.
    ForGroup(u32),
    Behind(Address),
}

#[derive(Copy, Clone, Debug)]
pub struct Elements {
    /// A zero-extended register, or an immediate that is at most `fast_paths::max_inline_length`.
    pub length: Source,
    pub shift: u8,
}

/// Locking or unlocking, with the runtime as its slow path. It destroys `rax`.
#[derive(Clone, Debug)]
pub struct Lock {
    pub object: Value,
    /// For unlocking, whether the thread has owned the monitor.
    pub result: Value,
    pub scratch: Value,
    /// Present for locking, and absent for unlocking.
    pub safepoint: Option<Box<Safepoint>>,
}

/// A call of Java code. Other instructions store the arguments that go on the stack.
#[derive(Clone, Debug)]
pub struct Call {
    /// A register or metadata.
    pub cell: Source,
    pub is_interface: bool,
    /// None of these values is in the safepoint too: it could not be in its register before the call and in its spill
    /// slot after it with no place for a move in between.
    pub arguments: Vec<(Value, Location)>,
    pub result: Option<Value>,
    pub result_fields: Vec<(Value, Location)>,
    pub on_exception: OnException,
    pub safepoint: Box<Safepoint>,
}

#[derive(Copy, Clone, Debug)]
pub enum OnException {
    Unwind,
    Deoptimize,
    /// The call defines this value for its handler.
    Catch(Value),
}

/// The keys from `low` up to the next range's.
#[derive(Copy, Clone, Debug)]
pub struct KeyRange {
    pub low: i32,
    /// An index into the block's successors.
    pub successor: u32,
    pub frequency: f64,
}

impl KeyRange {
    /// With fewer ranges than this, comparisons beat an indirect jump.
    pub const MIN_FOR_TABLE: usize = 6;
    /// A table may have this many entries for each range that it decides.
    const MAX_ENTRIES_PER_RANGE: i64 = 8;

    /// Whether one jump table should decide among all but the outer two.
    pub fn suit_a_table(ranges: &[Self]) -> bool {
        let entries = || i64::from(ranges[ranges.len() - 1].low) - i64::from(ranges[1].low);
        ranges.len() >= Self::MIN_FOR_TABLE && entries() <= ranges.len() as i64 * Self::MAX_ENTRIES_PER_RANGE
    }
}

impl Instruction {
    /// Whether some path through it makes a call, for which the stack must be aligned.
    pub fn may_call(&self) -> bool {
        matches!(
            self,
            Self::WriteBarrier { .. }
                | Self::Poll { .. }
                | Self::Allocate(_)
                | Self::RuntimeCall { .. }
                | Self::Kernel { .. }
                | Self::Call(_)
        ) || matches!(self, Self::Packed(packed) if matches!(**packed, Packed::Call { .. }))
    }
}
