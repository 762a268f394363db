//! How tier-0 code learns what its constants resolve to.

use serde::{Deserialize, Serialize};
use std::sync::atomic::{AtomicU32, AtomicU64};

/// How a call finds its callee. Replay files store it.
#[derive(Copy, Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Dispatch {
    /// The method itself.
    Direct,
    /// The entry with this index in the vtable of the receiver's class.
    Virtual(u32),
    /// The implementation in the receiver's class. The lookup itself throws if there is none.
    Interface,
}

/// What an instruction's constant has resolved to.
#[derive(Copy, Clone, Debug)]
pub struct LinkValue {
    /// Never 0. A hub, a method cell, the place of a constant's 8 bytes, or a field's offset with [`VOLATILE_FIELD`]
    /// and `object::VALUE_FIELD`.
    pub value: u32,
    /// For a static field, the root cell of its mirror, and for another the field itself. For a call, the root cell of its appendix if it takes one, and
    /// else the hub of an interface that the receiver must implement, or 0.
    pub extra: u32,
    pub dispatch: Dispatch,
}

/// Set in the link value of a volatile field.
pub const VOLATILE_FIELD: u32 = 1 << 31;

/// The place of a [`LinkValue`] that is not known yet. While `value` is 0 the code makes a `StubCall::Link`, which fills
/// in the other fields and returns the value, and stores it too if no further call is needed.
#[derive(Default)]
#[repr(C)]
pub struct LinkRecord {
    pub value: AtomicU32,
    pub extra: AtomicU32,
    /// One of the `Dispatchers`.
    pub dispatcher: AtomicU64,
}
