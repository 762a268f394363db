//! Looking at threads at one moment, for thread dumps and the management beans.

use super::Activation;
use crate::heap::{Slot, SlotAccess};
use crate::thread::monitors::Owner;
use crate::{JavaFrame, Obj, Root, vm};
use crate::{SharedThread, StoppedThreads};
use std::sync::atomic::Ordering::Relaxed;

/// What a stopped thread is doing, apart from a virtual thread that it carries.
#[derive(Default)]
pub struct Activity<'w> {
    /// Innermost first, each with the objects that its code has locked, the latest first.
    pub frames: Vec<(JavaFrame<'w>, Vec<Obj<'w>>)>,
    /// The object that it is trying to lock, or in whose `wait` it is.
    pub awaited: Option<Obj<'w>>,
}

impl StoppedThreads {
    pub(crate) fn object_at(&self, address: usize) -> Option<Obj<'_>> {
        // SAFETY: callers have the address from a place that the collector keeps current, and it cannot run now.
        unsafe { Obj::from_address(address) }
    }

    pub(crate) fn object_in(&self, slot: Slot) -> Option<Obj<'_>> {
        self.object_at(slot.get())
    }

    pub fn object(&self, root: &Root) -> Obj<'_> {
        self.object_in(root.slot()).expect("a root is not null")
    }

    /// Shows `visit` what each of the threads that `is_wanted` is doing.
    pub fn for_each_activity<'w>(
        &'w self,
        is_wanted: impl Fn(&SharedThread) -> bool,
        mut visit: impl FnMut(&SharedThread, Activity<'w>),
    ) {
        self.iter().for_each(|stopped| {
            if is_wanted(stopped.shared()) {
                let objects =
                    |addresses: Vec<usize>| addresses.into_iter().filter_map(|it| self.object_at(it)).collect();
                let frames = stopped.own_frames().flat_map(Activation::frames_with_locks);
                let is_carrying = stopped.local().continuations.virtual_thread_segment().is_some();
                let awaited = stopped.local().awaited.get().filter(|_| !is_carrying);
                let activity = Activity {
                    frames: frames.map(|(frame, locks)| (frame, objects(locks))).collect(),
                    awaited: awaited.and_then(|slot| self.object_in(slot)),
                };
                visit(stopped.shared(), activity);
            }
        });
    }

    /// The locked objects, each with the id of its owner, but for those in the lock stacks of threads that are not stopped. An
    /// object may be listed more than once.
    pub fn locked_objects(&self) -> Vec<(Obj<'_>, u64)> {
        let mut locked = Vec::new();
        vm().monitors.for_each_owner(|address, owner| {
            if let Owner::Thread(id) = owner {
                locked.push((address, id));
            }
        });
        self.iter().for_each(|stopped| {
            let stacked = &stopped.shared().lock_stack[..stopped.shared().lock_count.load(Relaxed)];
            locked.extend(stacked.iter().map(|cell| (cell.slot().get(), stopped.id())));
        });
        locked.into_iter().filter_map(|(address, id)| Some((self.object_at(address)?, id))).collect()
    }
}
