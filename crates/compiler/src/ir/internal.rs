//! The operations that only the optimizer sees, and the properties of all operations that it works with.

use super::{Access, Alias, Condition, Effects, Fence, OnException, Op, Storage, VectorOp};
use crate::interface::{ClassId, Dispatch, MethodId, RuntimeCall};

/// How likely an edge is, from 0 to 1. It is kept as bits so that operations can be compared and hashed.
#[derive(Copy, Clone, PartialEq, Eq, Hash)]
pub struct Probability(u32);

impl Probability {
    /// An edge with this or less leads to a cold block.
    pub(crate) const NEVER: f64 = 1e-6;
    /// The least that a profile or a guess may claim for an edge that is taken at all.
    pub(crate) const RARE: f64 = 1e-4;

    pub(crate) fn new(value: f64) -> Self {
        Self((value as f32).to_bits())
    }

    pub(crate) fn value(self) -> f64 {
        f32::from_bits(self.0).into()
    }

    pub(crate) fn is_never(self) -> bool {
        self.value() < 2.0 * Self::NEVER
    }
}

impl std::fmt::Debug for Probability {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{:.3}", self.value())
    }
}

/// A Java call that may still be bound or inlined.
#[derive(Copy, Clone, Debug, PartialEq, Eq, Hash)]
pub struct Invoke {
    pub(crate) method: MethodId,
    pub(crate) dispatch: Dispatch,
    pub(crate) on_exception: OnException,
    /// Whether it follows the method's `Convention`.
    pub(crate) is_scalarized: bool,
    pub(crate) effects: Effects,
}

/// An operation that macro expansion or scheduling removes.
#[derive(Copy, Clone, Debug, PartialEq, Eq, Hash)]
pub enum InternalOp {
    /// Where control begins.
    Start,
    /// `[predecessors…]`: a region without back edges, unless the graph has irreducible loops.
    Merge,
    /// `[entry, back edges…]`: a region that dominates its back edges.
    Loop,
    /// The edge with this index out of the branch that is its control input.
    Successor(u32, Probability),
    /// `[subtype hub, supertype hub]`: a branch like `If`.
    IfSubtype,
    /// `[value]`: the same value with the narrower type that it has from the control input on.
    Cast,
    /// `[value]`: the same value with a speculative type. A profile has seen only objects of this class there, which
    /// nothing has checked yet. None is left after inlining.
    Expect(ClassId),
    /// A load that is fixed in the control flow: it is volatile, raw, or of a word that the VM changes.
    FixedLoad(Access),
    /// `[non-null object]`: the address of its class's hub.
    HubOf,
    /// `[hub]`: the `Class` object.
    MirrorOf,
    /// `[non-null Class object]`: the hub that it stands for, which is in the field at this offset.
    HubOfMirror(u32),
    /// `[hub]`: the hub of the component class for an array of references, else 0.
    ComponentOf,
    /// `[hub]`: its `hub::SUPERCLASS`.
    SuperclassOf,
    /// `[hub]`: its `hub::TRAITS`.
    TraitsOf,
    /// `[reference, reference]`: 1 if they are `==` where either may be a value object, else 0. It reads fields, to a
    /// depth that is this many levels below the program's own comparison.
    Same(u8),
    /// `[non-null array]`.
    ArrayLength,
    /// `[left, right]`: -1, 0 or 1 for less, equal or greater, and this number for a NaN.
    Compare(i8),
    /// `[arguments…]`, with a state. A receiver is not null.
    Invoke(Invoke),
    /// `[primitive]`: `valueOf` of this class, which has a cache. It has a state if a `NewInstance` would.
    Box(ClassId),
    /// `[vector]`: an object of this class of the Vector API, with a state as a `Box` has. `payload` is the number of its field.
    VectorBox { class: ClassId, payload: u32 },
    /// `[object]`: the `StoreStore` fence at the end of its constructor.
    Publish,
    /// `[non-null object]`, with a state.
    MonitorEnter,
    /// `[non-null object]`: 0 if the thread did not own the monitor, else 1.
    MonitorExit,
    /// `[left, right]`: a check that a loop no longer makes, since it is known to hold here.
    Assert(Condition),
    /// A node that is no longer in the graph.
    Removed,
}

impl From<InternalOp> for Op {
    fn from(op: InternalOp) -> Self {
        Self::Internal(op)
    }
}

impl Op {
    /// Whether it has no inputs and is in no block. The uses of such nodes are not recorded.
    pub(crate) fn is_leaf(self) -> bool {
        matches!(self, Self::Constant(_) | Self::Thread | Self::Unused)
    }

    /// Whether it is a frame state or a part of one, and so makes no code.
    pub fn is_state(self) -> bool {
        matches!(self, Self::FrameState(_) | Self::VirtualObject { .. } | Self::SameObject(_) | Self::ElidedLocks)
    }

    /// How it addresses memory, if it is a load, a store, an atomic update or a write barrier.
    pub fn access(self) -> Option<Access> {
        match self {
            Self::Load(access)
            | Self::Store(access)
            | Self::Atomic(_, access)
            | Self::WriteBarrier(access)
            | Self::Internal(InternalOp::FixedLoad(access)) => Some(access),
            Self::Vector(op, _) => op.access(),
            _ => None,
        }
    }

    pub(crate) fn makes_object(self) -> bool {
        matches!(self, Self::NewInstance { .. } | Self::NewArray(_) | Self::Internal(InternalOp::Box(_)))
            || self.is_vector_box()
    }

    pub(crate) fn is_vector_box(self) -> bool {
        matches!(self, Self::Internal(InternalOp::VectorBox { .. }))
    }

    /// Whether it is part of the control flow.
    pub(crate) fn is_fixed(self) -> bool {
        use InternalOp::*;
        match self {
            Self::Constant(_) | Self::Thread | Self::Unused | Self::Phi | Self::Load(_) => false,
            _ if self.is_state() => false,
            Self::Vector(op, _) => op.is_fixed(),
            Self::Unary(_) | Self::Binary(_) | Self::Convert(_) | Self::Select(_) | Self::FusedMultiplyAdd => false,
            Self::Internal(op) => !matches!(
                op,
                Cast | Expect(_)
                    | HubOf
                    | HubOfMirror(_)
                    | MirrorOf
                    | ComponentOf
                    | SuperclassOf
                    | TraitsOf
                    | ArrayLength
                    | Compare(_)
                    | Removed
            ),
            _ => true,
        }
    }

    pub(crate) fn is_region(self) -> bool {
        matches!(self, Self::Internal(InternalOp::Merge | InternalOp::Loop))
    }

    /// Whether control goes on through `Successor` nodes.
    pub(crate) fn is_branch(self) -> bool {
        match self {
            Self::If(_) | Self::Switch(_) | Self::Internal(InternalOp::IfSubtype) => true,
            Self::Call(_, on_exception, _) | Self::Internal(InternalOp::Invoke(Invoke { on_exception, .. })) => {
                on_exception == OnException::Catch
            }
            _ => false,
        }
    }

    /// Whether control goes nowhere from it.
    pub(crate) fn is_exit(self) -> bool {
        matches!(self, Self::Return | Self::Unwind | Self::Trap(_) | Self::Unreachable)
    }

    pub(crate) fn is_java_call(self) -> bool {
        matches!(self, Self::Call(..) | Self::Internal(InternalOp::Invoke(_)))
    }

    /// Whether it needs a frame state. One that makes an object may have one or not.
    pub(crate) fn is_safepoint(self) -> bool {
        match self {
            Self::EntryPoll | Self::Poll | Self::Trap(_) => true,
            Self::Runtime(call) => !call.is_leaf(),
            _ => self.is_java_call() || self == InternalOp::MonitorEnter.into(),
        }
    }

    /// The memory whose floating loads must not cross it, because it writes there or orders accesses. `MemoryDefinitions` may know
    /// better.
    pub(crate) fn killed_memory(self) -> Option<Alias> {
        use RuntimeCall::{CreateException, InitializeClass, MonitorEnter, MonitorExit};
        match self {
            Self::Store(access) | Self::Vector(VectorOp::Store(access) | VectorOp::MaskedStore(access), _) => {
                Some(access.alias)
            }
            Self::Internal(InternalOp::VectorBox { payload, .. }) => Some(Alias::Field(payload)),
            // It becomes the stores that fill a new value.
            Self::Internal(InternalOp::FixedLoad(Access { storage: Storage::Flat, .. })) => Some(Alias::Any),
            Self::Fence(Fence::StoreStore) | Self::Kernel(_, Alias::Immutable) => None,
            Self::Kernel(_, written) => Some(written),
            Self::Fence(_)
            | Self::Atomic(..)
            | Self::Call(..)
            | Self::Runtime(InitializeClass | CreateException | MonitorEnter | MonitorExit)
            | Self::Internal(InternalOp::Invoke(_) | InternalOp::MonitorEnter | InternalOp::MonitorExit) => {
                Some(Alias::Any)
            }
            _ => None,
        }
    }
}
