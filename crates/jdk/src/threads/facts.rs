//! What monitoring reads of platform threads.

use super::{FIELD_HOLDER, ID, IS_DAEMON, NAME, STATUS, STATUS_BITS, holder, lifecycle};
use longship_vm::lang::known::THREAD;
use longship_vm::lang::string;
use longship_vm::{FieldKey, Obj, Reference, Root, SharedThread, Thread, ThreadStatus};
use std::sync::Arc;

static PRIORITY: FieldKey<i32> = FieldKey::new(&FIELD_HOLDER, "priority");
static PARK_BLOCKER: FieldKey<Reference> = FieldKey::new(&THREAD, "parkBlocker");

/// A platform thread that was alive when this was made.
pub struct PlatformThread {
    pub id: i64,
    pub object: Root,
    pub shared: Arc<SharedThread>,
    pub is_daemon: bool,
}

impl PlatformThread {
    /// In the order of their ids.
    pub fn all(thread: &Thread) -> Vec<Self> {
        lifecycle::with_alive(thread, .., Self::new)
    }

    pub fn with_id(thread: &Thread, id: i64) -> Option<Self> {
        lifecycle::with_alive(thread, id..=id, Self::new).pop()
    }

    fn new(object: Obj<'_>, shared: &Arc<SharedThread>) -> Self {
        let is_daemon = IS_DAEMON.get(holder(object));
        Self { id: ID.get(object), object: Root::new(object), shared: Arc::clone(shared), is_daemon }
    }
}

/// A `Thread` object.
#[derive(Copy, Clone)]
pub struct ThreadFacts<'a>(pub Obj<'a>);

impl<'a> ThreadFacts<'a> {
    pub fn id(self) -> i64 {
        ID.get(self.0)
    }

    pub fn name(self) -> String {
        NAME.get(self.0).map(string::to_text).unwrap_or_default()
    }

    /// Of a platform thread, as are the two below.
    pub fn priority(self) -> i32 {
        PRIORITY.get(holder(self.0))
    }

    pub fn status_bits(self) -> i32 {
        STATUS.get(holder(self.0))
    }

    /// `None` unless the thread is alive.
    pub fn status(self) -> Option<ThreadStatus> {
        STATUS_BITS.iter().find(|(_, bits)| *bits == self.status_bits()).map(|&(status, _)| status)
    }

    pub fn park_blocker(self) -> Option<Obj<'a>> {
        PARK_BLOCKER.get(self.0)
    }
}
