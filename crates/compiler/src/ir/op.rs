//! The operations of the graph.

use super::{
    Access, Alias, AtomicOp, BinaryOp, Condition, Conversion, Fence, FramePoint, InternalOp, Lanes, ShapeId, UnaryOp,
    VectorOp,
};
use crate::interface::{ClassId, Constant, Dispatch, Kernel, MethodId, RuntimeCall, Trap};
use longship_classfile::Kind;

/// How a node's value is held.
#[derive(Copy, Clone, Debug, PartialEq, Eq, Hash)]
pub enum Repr {
    /// The node has no value.
    None,
    /// 32 bits; also `boolean`, `byte`, `char` and `short`, extended.
    Int,
    /// 64 bits: a `long`, or a raw word such as the address of a hub. The collector ignores it.
    Long,
    Float,
    Double,
    /// Null or the full address of an object. The collector must find every live copy.
    Reference,
    /// The same in 32 bits.
    Compressed,
    /// Up to `Target::vector_bytes`.
    Vector,
}

impl Repr {
    pub fn of(kind: Kind) -> Self {
        match kind {
            Kind::Void => Self::None,
            Kind::Boolean | Kind::Byte | Kind::Char | Kind::Short | Kind::Int => Self::Int,
            Kind::Long => Self::Long,
            Kind::Float => Self::Float,
            Kind::Double => Self::Double,
            Kind::Reference => Self::Reference,
        }
    }

    pub fn is_float(self) -> bool {
        matches!(self, Self::Float | Self::Double)
    }

    pub fn is_integer(self) -> bool {
        matches!(self, Self::Int | Self::Long)
    }

    /// The width of an integer.
    pub fn bits(self) -> u32 {
        if self == Self::Int { 32 } else { 64 }
    }

    pub fn is_reference(self) -> bool {
        matches!(self, Self::Reference | Self::Compressed)
    }
}

/// How a call reaches its callee, whose cell it passes.
#[derive(Copy, Clone, Debug, PartialEq, Eq, Hash)]
pub enum Linkage {
    /// Through the entry of the cell. Virtual calls have loaded their cell from the vtable already.
    Cell,
    /// Through the stub that finds the receiver's implementation of the interface method with that cell.
    Interface,
    /// As one of those, to the entry for the `Convention` of this method.
    Scalarized(MethodId, Dispatch),
}

/// What becomes of an exception that a call throws; see `ExceptionAction`.
#[derive(Copy, Clone, Debug, PartialEq, Eq, Hash)]
pub enum OnException {
    Unwind,
    Deoptimize,
    /// The call ends its block. Successor 0 is the normal one, where alone its value exists. Successor 1 starts with
    /// [`Op::CaughtException`]. Each has the call's block as its only predecessor.
    Catch,
}

/// What a call that returns normally may have written.
#[derive(Copy, Clone, Debug, PartialEq, Eq, Hash)]
pub enum Effects {
    Any,
    /// All but the fields that only constructors write.
    Mutable,
    /// The classes in the graph's list with this number. The callee does not synchronize either.
    Listed(u32),
}

/// The index of a [`SwitchTable`] in its graph.
#[derive(Copy, Clone, Debug, PartialEq, Eq, Hash)]
pub struct SwitchId(pub(crate) u32);

/// The cases of a switch. Any other key goes to successor 0.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SwitchTable {
    /// Each key with the index of its successor, sorted by key. Several keys may share a successor.
    pub cases: Vec<(i32, u32)>,
}

/// What a node does. Operands are listed in brackets.
///
/// These are all the operations that a back end meets: [`Op::Internal`] holds the rest, and none of those is left in a
/// schedule. An operation "with a state" has a frame state as [`Graph::state`](super::Graph::state) and needs a `Site`.
#[derive(Copy, Clone, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    // In no block. A back end repeats them at each use.
    /// An `Object` is a load from its root cell, which must not be reused across a safepoint unless it is in the maps.
    /// `Null` may have the representation `Compressed`; an `Object` never has.
    Constant(Constant),
    /// The thread's address, as a `Long`. It is only ever the base of an access.
    Thread,
    /// A dead slot. It is only ever an operand of a frame state.
    Unused,
    /// `[slots…, method lock]`, with the caller's frame as its state; see [`Graph::frames`](super::Graph::frames).
    FrameState(FramePoint),
    /// `[the real object or null, a value for each slot…]`, in a frame state: an object that has not been allocated.
    /// A value object may have one more operand, which is 0 if it is null after all.
    VirtualObject {
        shape: ShapeId,
        identity: u32,
    },
    /// Another mention of the virtual object with this identity, in the same state or its callers.
    SameObject(u32),
    /// `[method lock, objects…]`, in the place of a frame's method lock: the objects are locked too, though not really.
    ElidedLocks,

    // First in their blocks.
    /// The argument with this index in `Scheduled::parameters`. Unused ones may be missing.
    Parameter(u32),
    /// The 64-bit slot with this index in the buffer of an on-stack replacement, read in the node's representation.
    OsrValue(u32),
    /// `[a value for each predecessor]`.
    Phi,
    /// The exception that a call threw.
    CaughtException,

    // Pure.
    Unary(UnaryOp),
    Binary(BinaryOp),
    Convert(Conversion),
    /// `[left, right, if true, if false]`. The results are integers or references, never floating point; the compared
    /// values may be anything.
    Select(Condition),
    /// `[a, b, c]`: the floating-point `a * b + c`, rounded once. Only with `Target::has_fma`.
    FusedMultiplyAdd,

    Vector(VectorOp, Lanes),

    // Memory; see `Access` for the operands.
    Load(Access),
    /// With one value. It has no barrier of its own.
    Store(Access),
    Atomic(AtomicOp, Access),
    /// Follows a store of a reference, with the same address and no value: if the base, a non-null object, has
    /// `header::NEEDS_BARRIER`, calls `RuntimeCall::WriteBarrier`.
    WriteBarrier(Access),
    Fence(Fence),
    /// `[values…]`: has them computed, and keeps their objects alive up to here. It makes no code.
    Consume,

    // Calls and safepoints.
    /// With a state. Checks the stack, and calls `RuntimeCall::EntryPoll` if needed; an exception unwinds. It follows
    /// the parameters. Code without Java calls may have none.
    EntryPoll,
    /// With a state. Calls `RuntimeCall::Poll` if a safepoint is wanted.
    Poll,
    /// With a state. Bumps the thread's cursor by `size`, at most `MAX_INLINE_SIZE`, and writes the header, or else
    /// calls `RuntimeCall::NewInstance`; an exception deoptimizes. Without a state it calls
    /// `RuntimeCall::NewDeferred` instead, as does a `NewArray`.
    NewInstance {
        class: ClassId,
        size: u32,
        /// As in `ClassInfo`.
        holds_pairs: bool,
    },
    /// `[array hub: Long, length: Int]`, with a state. The same for an array with such elements, whose length it also
    /// writes. A negative or large length goes to `RuntimeCall::NewArray`. The hub is nearly always a constant.
    NewArray(Kind),
    /// `[arguments…]`, with a state unless the call is a leaf; an exception deoptimizes. Arguments and the result, if
    /// the node has one, travel as raw bits. No argument is `Compressed`.
    Runtime(RuntimeCall),
    /// `[arguments…]`, of which none is `Compressed`. It may read any memory, and writes only that of the alias class.
    Kernel(Kernel, Alias),
    /// `[method cell: Long, arguments…]`, with a state. The cell is a constant for all but virtual calls. No argument
    /// is `Compressed`.
    Call(Linkage, OnException, Effects),
    /// `[call]`, right after it: the field with this index of a result that has come by a `Convention`, and else anything.
    /// It is a `Float`, a `Double`, a `Vector`, or a `Long` whose low bits count.
    ResultField(u32),

    // Terminators, with `Call(_, OnException::Catch, _)`. A block without one jumps to its only successor.
    /// `[left, right]`: goes to successor 0 if the condition holds, else to successor 1.
    If(Condition),
    /// `[key: Int]`.
    Switch(SwitchId),
    /// `[]` or `[result]`, or by a `Convention` `[result, its fields…]`.
    Return,
    /// `[exception]`: leaves the frame and throws in the caller.
    Unwind,
    /// With a state: calls `RuntimeCall::Deoptimize`.
    Trap(Trap),
    /// Control never gets here.
    Unreachable,

    /// Never in a schedule.
    Internal(InternalOp),
}
