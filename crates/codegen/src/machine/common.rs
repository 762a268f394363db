//! The instructions that every processor has. They are selected, and mostly emitted, by code that all share.

use super::{Address, Clobbers, Effect, Form, Safepoint, Source, Value};
use crate::Width;
use crate::assembler::Register;
use crate::convention::CallingConvention;
use longship_abi::RuntimeCall;
use longship_compiler::interface::{Kernel, Location, Metadata};
use longship_compiler::ir::Fence;

#[derive(Clone, Debug)]
pub enum Common {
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
        metadata: Metadata,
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
    /// No access moves across it, even where it takes no instruction.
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

/// Locking or unlocking, with the runtime as its slow path. It destroys `Register::First`.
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

impl Common {
    /// Whether some path through it makes a call, which needs a frame.
    pub fn may_call(&self) -> bool {
        self.calls_stub() || matches!(self, Self::Kernel { .. } | Self::Call(_))
    }

    pub fn calls_stub(&self) -> bool {
        matches!(
            self,
            Self::WriteBarrier { .. }
                | Self::Poll { .. }
                | Self::Allocate(_)
                | Self::Lock(_)
                | Self::RuntimeCall { .. }
        )
    }

    #[inline]
    pub fn form(&self) -> Form<'_> {
        match *self {
            Self::Copy { to, from, .. } => Form::Copy { to, from },
            Self::Jump { ref arguments } => Form::Jump { arguments },
            Self::Switch { ref ranges, .. } if KeyRange::suit_a_table(ranges) => Form::TableSwitch,
            Self::Call(_) => Form::JavaCall,
            Self::RuntimeCall { call: RuntimeCall::Deoptimize, .. } => Form::Deoptimize,
            _ => Form::Other,
        }
    }

    pub fn safepoint_mut(&mut self) -> Option<&mut Safepoint> {
        match self {
            Self::Poll { safepoint, .. } => Some(safepoint),
            Self::RuntimeCall { safepoint, .. } => safepoint.as_deref_mut(),
            Self::Allocate(allocation) => allocation.safepoint.as_deref_mut(),
            Self::Lock(lock) => lock.safepoint.as_deref_mut(),
            Self::Call(call) => Some(&mut call.safepoint),
            _ => None,
        }
    }

    pub fn effect(&self) -> Effect {
        match self {
            Self::Move { source: Source::Memory(_), .. } => Effect::Loads,
            Self::Move { .. } | Self::Constant { .. } | Self::Metadata { .. } => Effect::Nothing,
            _ => Effect::Other,
        }
    }

    pub fn clobbers<C: CallingConvention>(&self) -> Clobbers {
        match self {
            Self::Call(_) => Clobbers::All,
            Self::Kernel { .. } => Clobbers::Scratch,
            Self::Lock(_) => Clobbers::Register(C::number(Register::First)),
            _ => Clobbers::Nothing,
        }
    }
}
