//! Locks that one thread takes over and over, with no atomic instruction.
//!
//! Now and then an unlock is left to the VM. The VM *reserves* its object: its header stays locked, and
//! generated code finds it in the thread's table and only pushes and pops the lock stack. Other threads see an ordinary held lock.
//! The more such reservations are used, the more unlocks are sampled, up to all of them.
//!
//! A reservation ends when the VM itself has to work on the lock, at every collection, so that it neither keeps nor follows its
//! object, and when another thread wants the lock. That stops the world, so it makes the class harder to reserve each time, and
//! soon impossible.

use super::safepoint::StoppedThread;
use super::shared::LocalState;
use super::{Handle, SharedThread, Thread};
use crate::class::Shape;
use crate::heap::{Obj, SlotAccess};
use crate::vm;
use longship_abi::header::{INFLATED, LOCKED, RESERVED};
use longship_abi::thread::{RESERVATION_COUNT, RESERVATION_MASK};
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{Relaxed, Release};

/// A thread that unlocks less often than this is never sampled.
pub(super) const FIRST_SAMPLE: i32 = 1000;
/// The unlocks between two samples are fewer than 2 to the power of a *level*, which is at most this.
const MAX_LEVEL: u32 = 9;
/// After each batch of so many samples the level goes down if they have led to this many uses each, which pays for one, and else up.
const BATCH_SIZE: usize = 16;
const PAYING_USES: u64 = 5;
/// One object that is used all the time does not make up for a batch of others.
const MAX_COUNTED_USES: u64 = 24;
/// An object is reserved at its first sample, and at twice as many for each revocation that its class has had, up to this many.
const MAX_REVOCATIONS: u8 = 8;

#[derive(Default)]
pub(super) struct LockSamples {
    /// By entry, the low bits of the last sampled address and how often it has come. They are only hints, which a collection may spoil.
    candidates: Vec<(u32, u32)>,
    /// For each sample of this batch, the entry that it has filled.
    batch: Vec<Option<usize>>,
    level: u32,
    has_reservations: bool,
}

impl LockSamples {
    /// Returns how often the address has been sampled.
    fn count(&mut self, address: usize) -> u32 {
        self.candidates.resize(RESERVATION_COUNT as usize, (0, 0));
        let candidate = &mut self.candidates[entry_of(address)];
        *candidate = (address as u32, if candidate.0 == address as u32 { candidate.1.saturating_add(1) } else { 1 });
        candidate.1
    }

    fn add_to_batch(&mut self, filled: Option<usize>, uses: &[AtomicU64]) {
        self.has_reservations |= filled.is_some();
        self.batch.push(filled);
        if self.batch.len() == BATCH_SIZE {
            let total: u64 =
                self.batch.drain(..).flatten().map(|entry| uses[entry].load(Relaxed).min(MAX_COUNTED_USES)).sum();
            let has_paid = total >= PAYING_USES * BATCH_SIZE as u64;
            self.level = if has_paid { self.level.saturating_sub(2) } else { MAX_LEVEL.min(self.level + 1) };
        }
    }
}

fn entry_of(address: usize) -> usize {
    (address & RESERVATION_MASK as usize) / size_of::<usize>()
}

pub(super) fn is_reserved(object: Obj<'_>) -> bool {
    object.header().load(Relaxed) & RESERVED != 0 && object.hub().shape != Shape::StackChunk
}

impl SharedThread {
    /// The thread must be the caller, or be stopped.
    fn end_reservation(&self, entry: usize) {
        let address = self.reservations[entry].load(Relaxed);
        // SAFETY: an entry is 0 or an object's address, as every collection begins by emptying the table.
        let Some(object) = (unsafe { Obj::from_address(address) }) else { return };
        self.reservations[entry].store(0, Relaxed);
        let release = |header| (header & INFLATED == 0).then_some(header & !(LOCKED | RESERVED));
        let is_held = self.gather_entries(object);
        if is_held || object.header().fetch_update(Release, Relaxed, release).is_err() {
            object.header().fetch_and(!RESERVED, Release);
            if !is_held {
                vm().monitors.change(object, |monitor| monitor.release(0));
            }
        }
    }

    /// Makes the object's entries in the lock stack adjacent, as those of one that is not reserved must be. Tells whether it has any.
    fn gather_entries(&self, object: Obj<'_>) -> bool {
        let stack = &self.lock_stack[..self.lock_count.load(Relaxed)];
        // SAFETY: the thread is the caller or is stopped, so its locks stay in place.
        let entry = |index: usize| unsafe { Obj::from_address(stack[index].slot().get()) };
        let Some(mut last) = (0..stack.len()).find(|&index| entry(index) == Some(object)) else { return false };
        for index in (last + 1..stack.len()).filter(|&index| entry(index) == Some(object)) {
            last += 1;
            (last..index).rev().for_each(|moved| stack[moved + 1].set(entry(moved)));
            stack[last].set(Some(object));
        }
        true
    }

    fn end_reservations(&self, local: &LocalState) {
        if std::mem::take(&mut local.lock_samples.borrow_mut().has_reservations) {
            (0..self.reservations.len()).for_each(|entry| self.end_reservation(entry));
        }
    }
}

impl StoppedThread<'_> {
    pub(crate) fn end_reservations(&self) {
        self.shared().end_reservations(self.local());
    }
}

impl Thread {
    pub(super) fn end_reservations(&self) {
        self.shared.end_reservations(self.local());
    }

    /// Does nothing unless this thread has reserved the object.
    pub(super) fn end_reservation_of(&self, object: Obj<'_>) {
        let entry = entry_of(object.address());
        if self.shared.reservations[entry].load(Relaxed) == object.address() {
            self.shared.end_reservation(entry);
        }
    }

    /// For a continuation that takes its locks away from this thread.
    pub(crate) fn end_held_reservations(&self) {
        while let Some(object) = self.stacked_locks().find(|&object| is_reserved(object)) {
            self.shared.end_reservation(entry_of(object.address()));
        }
    }

    /// Ends the object's reservation, whichever thread has it.
    pub(super) fn revoke_reservation(&mut self, object: Handle) {
        self.end_reservation_of(object.get(self));
        if is_reserved(object.get(self)) {
            let count_up = |count: u8| count.checked_add(1);
            _ = object.get(self).class().revocations.fetch_update(Relaxed, Relaxed, count_up);
            vm().threads.at_safepoint(self, |thread| thread.end_reservations());
        }
    }

    /// For an object that this thread holds once and is about to unlock. Tells whether it is now reserved.
    pub(super) fn sample_unlock(&self, object: Obj<'_>) -> bool {
        if self.shared.unlocks_until_sample.load(Relaxed) > 0 {
            return false;
        }
        let (samples, entry) = (&mut *self.local().lock_samples.borrow_mut(), entry_of(object.address()));
        let revocations = object.class().revocations.load(Relaxed);
        let is_allowed =
            vm().flags.reserve_locks && revocations < MAX_REVOCATIONS && object.hub().shape != Shape::StackChunk;
        let reserve = |header| (header & INFLATED == 0).then_some(header | RESERVED);
        let is_reserved = is_allowed
            && samples.count(object.address()) >= 1 << revocations
            && object.header().fetch_update(Relaxed, Relaxed, reserve).is_ok();
        if is_reserved {
            self.shared.end_reservation(entry);
            self.shared.reservations[entry].store(object.address(), Relaxed);
            self.shared.reservation_uses[entry].store(0, Relaxed);
        }
        samples.add_to_batch(is_reserved.then_some(entry), &self.shared.reservation_uses);
        // At random, or a loop's rhythm could hide an object for good.
        let distance = self.next_random() as u32 & ((1 << samples.level) - 1);
        self.shared.unlocks_until_sample.store(distance as i32, Relaxed);
        is_reserved
    }
}
