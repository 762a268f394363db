//! What monitoring reads of platform threads.

use super::virtual_threads::{self, VIRTUAL_THREAD};
use super::{FIELD_HOLDER, ID, IS_DAEMON, NAME, STATUS, STATUS_BITS, holder, lifecycle};
use longship_vm::lang::known::THREAD;
use longship_vm::lang::string;
use longship_vm::{Debuggee, ThreadBody, ThreadId};
use longship_vm::{FieldKey, Obj, Reference, Root, SharedThread, Thread, ThreadStatus};
use std::sync::Arc;

static GROUP: FieldKey<Reference> = FieldKey::new(&FIELD_HOLDER, "group");
pub(super) static PRIORITY: FieldKey<i32> = FieldKey::new(&FIELD_HOLDER, "priority");
static PARK_BLOCKER: FieldKey<Reference> = FieldKey::new(&THREAD, "parkBlocker");

/// The bits of a thread's state, as JVMTI and the library have them.
pub mod state {
    pub const ALIVE: i32 = 0x1;
    pub const TERMINATED: i32 = 0x2;
    pub const RUNNABLE: i32 = 0x4;
    pub const INDEFINITELY: i32 = 0x10;
    pub const WITH_TIMEOUT: i32 = 0x20;
    pub const SLEEPING: i32 = 0x40;
    pub const WAITING: i32 = 0x80;
    pub const IN_OBJECT_WAIT: i32 = 0x100;
    pub const PARKED: i32 = 0x200;
    pub const BLOCKED: i32 = 0x400;
    pub const SUSPENDED: i32 = 0x10_0000;
    pub const INTERRUPTED: i32 = 0x20_0000;
    pub const IN_NATIVE: i32 = 0x40_0000;
}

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

    pub fn is_virtual(self) -> bool {
        VIRTUAL_THREAD.has_instance(self.0)
    }

    pub fn java_id(self) -> ThreadId {
        ThreadId { number: self.id() as u64, is_virtual: self.is_virtual() }
    }

    /// `None` unless the thread is alive.
    pub fn debuggee(self, thread: &Thread) -> Option<Debuggee> {
        let body = match self.is_virtual() {
            true if self.state() & state::ALIVE == 0 => return None,
            true => ThreadBody::Virtual(thread.handle(virtual_threads::OWN_CONTINUATION.get(self.0)?)),
            false => ThreadBody::Platform(lifecycle::shared_of(self.0)?),
        };
        Some(Debuggee { id: self.java_id(), body })
    }

    /// The platform thread that a virtual one is mounted on.
    pub fn carrier(self) -> Option<Self> {
        self.is_virtual().then(|| virtual_threads::CARRIER.get(self.0))?.map(Self)
    }

    /// The other way.
    pub fn mounted(self, thread: &Thread) -> Option<Obj<'_>> {
        lifecycle::shared_of(self.0)?.current_object(thread).filter(|&it| VIRTUAL_THREAD.has_instance(it))
    }

    /// Those bits of [`state`] that `Thread.getState` goes by.
    pub fn state(self) -> i32 {
        match self.carrier() {
            Some(carrier) => carrier.state(),
            None if self.is_virtual() => virtual_threads::state_bits(self.0),
            None => super::HOLDER.get(self.0).map_or(0, |holder| STATUS.get(holder)),
        }
    }

    pub fn is_interrupted(self) -> bool {
        super::INTERRUPTED.get(self.0)
    }

    pub fn clear_interrupt(self) {
        super::INTERRUPTED.set(self.0, false);
    }

    /// For a platform thread, as are those below.
    pub fn interrupt(self) {
        super::INTERRUPTED.set(self.0, true);
        lifecycle::shared_of(self.0).inspect(|shared| shared.interrupt());
    }

    pub fn native_id(self) -> Option<i32> {
        lifecycle::shared_of(self.0).map(|shared| shared.statistics.native_id())
    }

    pub fn is_daemon(self) -> bool {
        super::HOLDER.get(self.0).is_some_and(|holder| IS_DAEMON.get(holder))
    }

    pub fn group(self) -> Option<Obj<'a>> {
        GROUP.get(super::HOLDER.get(self.0)?)
    }

    pub fn priority(self) -> i32 {
        super::HOLDER.get(self.0).map_or(0, |holder| PRIORITY.get(holder))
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
