//! Plain locks for libzip. Their users are in native code, so waiting for one holds up no safepoint.

use parking_lot::RawMutex;
use parking_lot::lock_api::RawMutex as _;

#[unsafe(no_mangle)]
extern "C" fn JVM_RawMonitorCreate() -> Box<RawMutex> {
    Box::new(RawMutex::INIT)
}

#[unsafe(no_mangle)]
extern "C" fn JVM_RawMonitorDestroy(monitor: Option<Box<RawMutex>>) {
    drop(monitor);
}

#[unsafe(no_mangle)]
extern "C" fn JVM_RawMonitorEnter(monitor: &RawMutex) -> i32 {
    monitor.lock();
    0
}

/// # Safety
/// The current thread must have entered the monitor.
#[unsafe(no_mangle)]
unsafe extern "C" fn JVM_RawMonitorExit(monitor: &RawMutex) {
    // SAFETY: the caller's contract.
    unsafe { monitor.unlock() };
}
