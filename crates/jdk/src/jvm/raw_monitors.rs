//! Plain locks for libzip. Their users are in native code, so waiting for one holds up no safepoint.

use parking_lot::{Condvar, Mutex};

/// A lock that is taken and released by separate calls, and so has no guard.
#[derive(Default)]
struct RawMonitor {
    is_held: Mutex<bool>,
    released: Condvar,
}

#[unsafe(no_mangle)]
extern "C" fn JVM_RawMonitorCreate() -> Box<RawMonitor> {
    Box::default()
}

#[unsafe(no_mangle)]
extern "C" fn JVM_RawMonitorDestroy(monitor: Option<Box<RawMonitor>>) {
    drop(monitor);
}

#[unsafe(no_mangle)]
extern "C" fn JVM_RawMonitorEnter(monitor: &RawMonitor) -> i32 {
    let mut is_held = monitor.is_held.lock();
    monitor.released.wait_while(&mut is_held, |is_held| *is_held);
    *is_held = true;
    0
}

#[unsafe(no_mangle)]
extern "C" fn JVM_RawMonitorExit(monitor: &RawMonitor) {
    let mut is_held = monitor.is_held.lock();
    *is_held = false;
    monitor.released.notify_one();
}
