//! The services that generated code may ask of the VM.

use serde::{Deserialize, Serialize};

/// A call from generated code into the VM.
///
/// Arguments and the result travel in the thread (`thread::ARGUMENTS`, `RESULT`), and every register but the
/// flags survives, so a slow path costs its fast path nothing. A call that is not a leaf may collect, run Java code,
/// throw or deoptimize its caller, and so needs a site that describes the frame.
#[derive(Copy, Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum RuntimeCall {
    /// The slow path of a poll in a loop. Never throws.
    Poll,
    /// The slow path of the poll at a method's entry. May throw `StackOverflowError`.
    EntryPoll,
    /// `(hub)`: runs the class's initializer or waits for it.
    InitializeClass,
    /// `(hub) -> object`, for a class that needs no initialization by this thread.
    NewInstance,
    /// `(array hub, length) -> array`. Throws for a negative length.
    NewArray,
    /// `(hub, length if it is an array, size) -> object`, at the start of so many bytes, at most `MAX_INLINE_SIZE`. Code makes further
    /// objects in the rest before its next safepoint.
    NewGroup,
    /// The same as a leaf: it takes the memory even if a collection is due, which then waits for the next poll.
    NewDeferred,
    /// `(object that no other thread can reach)`: locks it. A leaf.
    LockNew,
    /// `(array hub, int[] of lengths) -> array`.
    NewMultiArray,
    /// `(non-null object)`. Never throws. A frame that deoptimizes here already holds the lock. The back end puts a
    /// fast path in front of this call and the next.
    MonitorEnter,
    /// `(non-null object) -> int`: 0 if the thread did not own the monitor. A leaf.
    MonitorExit,
    /// `(ImplicitException as int, detail, detail) -> exception`, made but not thrown.
    CreateException,
    /// `(object, address of the slot written)`. A leaf; see `header::NEEDS_BARRIER`.
    WriteBarrier,
    /// `(subtype hub, supertype hub) -> int`: 1 or 0. A leaf without side effects; see `hub`.
    IsSecondarySubtype,
    /// `(non-null object, non-null object) -> int`: 1 if they are `==`, else 0. A leaf that only reads.
    AreSubstitutable,
    /// `(holder, offset) -> object`: what `Kernel::LoadFlat` has declined.
    LoadFlat,
    /// `(holder, offset) -> long`: reads a `Packing::Pair`, and leaves its second word in `thread::RESULT`. A leaf,
    /// which the back end makes inline.
    LoadPair,
    /// `(holder, offset, long, long)`: the same for writing one.
    StorePair,
    /// `(object) -> long`: the compressed reference as a number, which the next safepoint makes worthless. A leaf, which the
    /// back end makes inline.
    ReferenceToBits,
    /// `(long) -> object`: the other way.
    ReferenceFromBits,
    /// `(float, float) -> float`, as raw bits. A leaf without side effects.
    FloatRemainder,
    /// `(double, double) -> double`, as raw bits. A leaf without side effects.
    DoubleRemainder,
    /// An uncommon trap: replaces the frame by tier-0 frames and never returns.
    Deoptimize,
    /// `(exception)`: throws it, and so has tier 0 look for its handler. This is `TrapReason::UnexpectedException`.
    Rethrow,
}

impl RuntimeCall {
    /// Every call, in the order of the discriminants.
    pub const ALL: [Self; 24] = [
        Self::Poll,
        Self::EntryPoll,
        Self::InitializeClass,
        Self::NewInstance,
        Self::NewArray,
        Self::NewGroup,
        Self::NewDeferred,
        Self::LockNew,
        Self::NewMultiArray,
        Self::MonitorEnter,
        Self::MonitorExit,
        Self::CreateException,
        Self::WriteBarrier,
        Self::IsSecondarySubtype,
        Self::AreSubstitutable,
        Self::LoadFlat,
        Self::LoadPair,
        Self::StorePair,
        Self::ReferenceToBits,
        Self::ReferenceFromBits,
        Self::FloatRemainder,
        Self::DoubleRemainder,
        Self::Deoptimize,
        Self::Rethrow,
    ];

    /// Whether a back end makes it a few instructions.
    pub const fn is_inline(self) -> bool {
        matches!(self, Self::LoadPair | Self::StorePair | Self::ReferenceToBits | Self::ReferenceFromBits)
    }

    /// Whether the call never reaches a safepoint and never throws.
    pub const fn is_leaf(self) -> bool {
        matches!(
            self,
            Self::NewDeferred
                | Self::LockNew
                | Self::MonitorExit
                | Self::WriteBarrier
                | Self::IsSecondarySubtype
                | Self::AreSubstitutable
                | Self::LoadPair
                | Self::StorePair
                | Self::ReferenceToBits
                | Self::ReferenceFromBits
                | Self::FloatRemainder
                | Self::DoubleRemainder
        )
    }
}

/// An exception that a bytecode throws by itself, with the details that its message needs.
#[derive(Copy, Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum ImplicitException {
    NullPointer,
    /// Details: the index and the length.
    IndexOutOfBounds,
    DivisionByZero,
    /// Details: the object's hub and the hub that it was cast to.
    ClassCast,
    /// Detail: the hub of the stored object.
    ArrayStore,
    IllegalMonitorState,
    /// Detail: the hub of the value object that was to be locked.
    Identity,
    /// Null was to be stored where it is refused.
    NullRestricted,
}

impl ImplicitException {
    /// Every exception, in the order of the discriminants.
    pub const ALL: [Self; 8] = [
        Self::NullPointer,
        Self::IndexOutOfBounds,
        Self::DivisionByZero,
        Self::ClassCast,
        Self::ArrayStore,
        Self::IllegalMonitorState,
        Self::Identity,
        Self::NullRestricted,
    ];
}
