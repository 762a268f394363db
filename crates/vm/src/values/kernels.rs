//! What generated code calls for a flat or null-restricted place whose layout it does not know. See `Kernel`.

use super::ValuePlace;
use crate::memory::window;
use crate::{Field, Obj, Thread};

/// # Safety
/// The thread must be running, and reach no safepoint while the result is in use. The arguments must be as `Kernel::LoadFlat` says.
#[inline]
unsafe fn find<'t>(holder: usize, offset: usize, field: u32) -> (Obj<'t>, ValuePlace) {
    // SAFETY: the caller's contract.
    let holder = unsafe { Obj::from_address(holder) }.expect("it is not null");
    let place = match field {
        0 => holder.value_place(offset),
        // SAFETY: likewise.
        _ => unsafe { &*(window::address(field) as *const Field) }.value_place(holder),
    };
    // A long array of references has the mark of a field among its offsets.
    (holder, place.unwrap_or(ValuePlace::plain(offset)))
}

/// # Safety
/// The thread must be running, and the arguments must be as `Kernel::LoadFlat` says.
pub(crate) unsafe extern "C" fn load(holder: usize, offset: usize, field: u32) -> usize {
    // SAFETY: the caller's contract, and nothing here reaches a safepoint.
    let loaded = unsafe {
        let (holder, place) = find(holder, offset, field);
        Thread::peek_current(|thread| place.try_load_at_once(thread, holder).map(Obj::address_or_null))
    };
    loaded.flatten().unwrap_or(holder)
}

/// # Safety
/// The same for `Kernel::StoreFlat`.
pub(crate) unsafe extern "C" fn store(holder: usize, offset: usize, field: u32, value: usize) -> i32 {
    // SAFETY: the caller's contract, and nothing here reaches a safepoint.
    let ((holder, place), value) = unsafe { (find(holder, offset, field), Obj::from_address(value)) };
    place.admits(value).then(|| place.store(holder, value)).is_some().into()
}

/// # Safety
/// The same for `Kernel::ExchangeFlat`.
pub(crate) unsafe extern "C" fn exchange(holder: usize, offset: usize, expected: usize, value: usize) -> usize {
    let exchange = |thread: &Thread| {
        // SAFETY: the caller's contract, and nothing here reaches a safepoint.
        let ((holder, place), [expected, value]) =
            unsafe { (find(holder, offset, 0), [expected, value].map(|it| Obj::from_address(it))) };
        let seen =
            if place.admits(value) { place.compare_exchange(thread, holder, expected, value) } else { Some(holder) };
        Obj::address_or_null(seen)
    };
    // SAFETY: generated code has called this, so nothing else borrows the thread.
    unsafe { Thread::peek_current(exchange) }.expect("generated code runs on a thread of the VM")
}
