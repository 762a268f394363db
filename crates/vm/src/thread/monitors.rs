//! The monitors of locks that need more than a header bit: those that a thread is blocked on or waits for, and those that are held
//! outside a lock stack.
//!
//! A monitor lasts only while it is in use, so a lock is back on the fast path as soon as its queues are empty.

use super::SharedThread;
use super::unmounted::Unmounted;
use crate::heap::{Obj, RootCell, Slot, SlotAccess};
use crate::{StoppedWorld, ThreadId};
use longship_abi::header::{INFLATED, LOCKED};
use parking_lot::Mutex;
use rustc_hash::{FxBuildHasher, FxHashMap};
use std::collections::VecDeque;
use std::collections::hash_map::Entry;
use std::hash::BuildHasher;
use std::sync::Arc;
use std::sync::atomic::Ordering::{AcqRel, Relaxed, Release};

const SHARDS: usize = 128;

#[derive(Copy, Clone, PartialEq, Eq)]
pub(crate) enum Owner {
    Nobody,
    /// Whichever thread has the object in its lock stack. That thread claims the monitor when it next comes by.
    InLockStack,
    Thread(u64),
}

/// A thread in `Object.wait`.
pub(super) enum Waiter {
    Mounted(Arc<SharedThread>),
    /// A virtual thread, by its id.
    Unmounted(u64),
}

pub(super) struct Monitor {
    object: RootCell,
    pub owner: Owner,
    pub holds: usize,
    /// Each release wakes the first, which then competes for the lock like any other thread.
    pub blocked: VecDeque<Arc<SharedThread>>,
    pub waiting: VecDeque<Waiter>,
    pub unmounted: Unmounted,
    /// To be woken once the table is unlocked.
    successor: Option<Arc<SharedThread>>,
}

impl Monitor {
    /// From here on generated code leaves the header alone, and `LOCKED` means nothing.
    fn inflate(object: Obj<'_>) -> Self {
        let was_locked = object.header().fetch_or(INFLATED, AcqRel) & LOCKED != 0;
        let cell = RootCell::default();
        cell.set(Some(object));
        Self {
            object: cell,
            owner: if was_locked { Owner::InLockStack } else { Owner::Nobody },
            holds: 0,
            blocked: VecDeque::new(),
            waiting: VecDeque::new(),
            unmounted: Unmounted::default(),
            successor: None,
        }
    }

    fn is_idle(&self) -> bool {
        self.owner == Owner::Nobody && self.blocked.is_empty() && self.waiting.is_empty() && self.unmounted.is_empty()
    }

    pub fn try_take(&mut self, owner: Owner) -> bool {
        let is_available = self.owner == Owner::Nobody || self.owner == owner;
        if is_available {
            self.owner = owner;
            self.holds += 1;
        }
        is_available
    }

    pub fn release(&mut self, holds: usize) {
        self.holds -= holds;
        if self.holds == 0 {
            self.owner = Owner::Nobody;
            self.offer();
        }
    }

    /// Wakes a thread that is blocked on it, if it is free.
    pub fn offer(&mut self) {
        if self.owner == Owner::Nobody {
            // One of each kind, as the virtual thread may be waiting for the carrier that the other one blocks.
            self.successor = self.blocked.pop_front().inspect(|next| next.is_queued.store(false, Relaxed));
            self.unmounted.wake_first();
        }
    }
}

/// Some of the monitors, by the address of their object. It has its cache lines to itself.
#[derive(Default)]
#[repr(align(128))]
struct Shard(Mutex<FxHashMap<usize, Monitor>>);

/// The locks are taken by running threads, and by one that holds off collections.
pub(crate) struct Monitors(Box<[Shard]>);

impl Default for Monitors {
    fn default() -> Self {
        Self(std::iter::repeat_with(Shard::default).take(SHARDS).collect())
    }
}

impl Monitors {
    fn shard(&self, address: usize) -> &Mutex<FxHashMap<usize, Monitor>> {
        // A table uses the lowest and the highest bits of the same hash.
        &self.0[(FxBuildHasher.hash_one(address) >> 32) as usize % SHARDS].0
    }

    /// Runs `change` on the object's monitor, which is made if there is none and dropped if that leaves it idle.
    pub(super) fn change<R>(&self, object: Obj<'_>, change: impl FnOnce(&mut Monitor) -> R) -> R {
        let mut table = self.shard(object.address()).lock();
        let mut entry = match table.entry(object.address()) {
            Entry::Occupied(entry) => entry,
            Entry::Vacant(entry) => entry.insert_entry(Monitor::inflate(object)),
        };
        let result = change(entry.get_mut());
        let successor = entry.get_mut().successor.take();
        if entry.get().is_idle() {
            object.header().fetch_and(!(INFLATED | LOCKED), Release);
            entry.remove();
        }
        drop(table);
        successor.inspect(|thread| thread.wakeup.unpark());
        result
    }

    fn for_each(&self, mut visit: impl FnMut(&Monitor)) {
        self.0.iter().for_each(|shard| shard.0.lock().values().for_each(&mut visit));
    }

    /// Shows `visit` the address of each monitor's object, and the monitor's owner.
    pub fn for_each_owner(&self, mut visit: impl FnMut(usize, Owner)) {
        self.for_each(|monitor| visit(monitor.object.slot().get(), monitor.owner));
    }

    fn usage(&self, object: Obj<'_>) -> MonitorUsage {
        let table = self.shard(object.address()).lock();
        let Some(monitor) = table.get(&object.address()) else { return MonitorUsage::default() };
        let id = |thread: &Arc<SharedThread>| thread.java_id();
        let mounted =
            monitor.waiting.iter().filter_map(|it| if let Waiter::Mounted(it) = it { Some(id(it)) } else { None });
        MonitorUsage {
            owner: if let Owner::Thread(number) = monitor.owner { Some((number, monitor.holds)) } else { None },
            entering: monitor.blocked.iter().map(id).collect(),
            waiting: mounted.collect(),
        }
    }

    /// For a pause, during which no monitor moves.
    pub fn slots(&self) -> Vec<Slot> {
        let mut slots = Vec::new();
        self.for_each(|monitor| slots.push(monitor.object.slot()));
        slots
    }

    /// For the end of a collection.
    pub fn follow_moved_objects(&self) {
        let mut moved = Vec::new();
        for shard in &self.0 {
            let mut table = shard.0.lock();
            moved.extend(table.extract_if(|&address, monitor| monitor.object.slot().get() != address));
            let needed = 4 * table.len().max(1);
            table.shrink_to(needed);
        }
        for (_, monitor) in moved {
            let address = monitor.object.slot().get();
            self.shard(address).lock().insert(address, monitor);
        }
    }
}

/// Who has an object's monitor, and which mounted threads want it.
#[derive(Default)]
pub struct MonitorUsage {
    /// The number of a thread's id, and how often it has locked.
    pub owner: Option<(u64, usize)>,
    pub entering: Vec<ThreadId>,
    pub waiting: Vec<ThreadId>,
}

impl StoppedWorld {
    pub fn monitor_usage(&self, object: Obj<'_>) -> MonitorUsage {
        let usage = crate::vm().monitors.usage(object);
        let stacked = self.iter().find_map(|thread| {
            let locks = &thread.shared().lock_stack[..thread.shared().lock_count.load(Relaxed)];
            let holds = locks.iter().filter(|cell| cell.slot().get() == object.address()).count();
            (holds > 0).then(|| (thread.id(), holds))
        });
        MonitorUsage { owner: usage.owner.or(stacked), ..usage }
    }
}
