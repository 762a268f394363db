//! Sampling allocations. Generated code comes to the VM whenever it has used up the zeroed part of its buffer, so it needs no test of
//! its own: that part is merely cut short where the next sample is due.

use super::stub::Stub;
use crate::code::CodeKind;
use crate::events::{Event, Notice, Topics};
use crate::{Class, Handle, Method, Thread, Value};
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

/// The mean number of bytes between two samples of a thread.
static INTERVAL: AtomicU32 = AtomicU32::new(512 << 10);

impl Thread {
    /// Other threads go by it from their next sample on.
    pub fn set_sampling_interval(bytes: u32) {
        INTERVAL.store(bytes, Relaxed);
    }

    /// The distances are exponentially distributed, so that each byte is as likely to be sampled as any other.
    pub fn draw_next_sampled_byte(&self) {
        let uniform = (self.next_random() + 1) as f64 / (1_u64 << 48) as f64;
        let distance = (-uniform.ln() * f64::from(INTERVAL.load(Relaxed))) as u64;
        self.local().next_sampled_byte.set(self.shared().allocated_bytes() + distance + 1);
        self.shared().mutator.end_zeroed_part_after(distance as usize);
    }

    fn bytes_to_next_sample(&self) -> u64 {
        if self.local().next_sampled_byte.get() == 0 {
            self.draw_next_sampled_byte();
        }
        self.local().next_sampled_byte.get().saturating_sub(self.shared().allocated_bytes())
    }

    /// For an object that the thread has just made, and that generated code has not seen.
    #[inline]
    pub fn consider_sample(&mut self, object: Handle) {
        if Topics::SAMPLED_OBJECTS.are_wanted() {
            match self.bytes_to_next_sample() {
                0 => {
                    // What the listeners allocate is not sampled.
                    self.local().next_sampled_byte.set(u64::MAX);
                    self.post(Event::SampledObject(object));
                    self.draw_next_sampled_byte();
                }
                rest => self.shared().mutator.end_zeroed_part_after(rest as usize - 1),
            }
        }
    }

    /// For an object that a builtin or JNI has made.
    #[inline]
    pub fn report_native_allocation(&mut self, object: Handle) {
        self.post(Event::NativeAllocation(object));
        self.consider_sample(object);
    }
}

/// Before an allocation of generated code. Returns whether it is left to tier 0, as it will be a sample: optimized code counts on no
/// safepoint passing before it has filled in a new object.
#[cold]
pub(super) fn defer_to_tier_0(thread: &Thread, stub: Stub, class: &Class, size: usize) -> bool {
    Notice::BufferRefill { thread, class, size }.send();
    if !Topics::SAMPLED_OBJECTS.are_wanted() {
        return false;
    }
    let frame = stub.caller(thread);
    // The heap may round the size up.
    let is_due = thread.bytes_to_next_sample() <= 2 * longship_abi::header::SIZE as u64 + size as u64;
    let is_deferred = is_due && matches!(frame.code.kind, CodeKind::Optimized(_));
    if is_deferred {
        frame.mark(thread.local());
        thread.shared().mutator.end_zeroed_part_after(0);
    }
    is_deferred
}

/// After a native method has returned.
#[cold]
pub(super) fn after_native(thread: &mut Thread, method: &Method, result: Value) {
    let allocates = matches!(method.name().0, b"clone" | b"newArray" | b"multiNewArray" | b"allocateInstance");
    if let Value::Reference(Some(object)) = result
        && allocates
        && method.class().loader().is_boot()
    {
        thread.report_native_allocation(object);
    }
}
