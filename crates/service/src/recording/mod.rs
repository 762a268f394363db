//! The VM's side of the flight recorder. The library's module decides what is recorded, and looks after the files.

mod buffer;
mod chunk;
pub(crate) mod commands;
mod encoding;
mod event_classes;
mod java_events;
mod natives;
mod periodic;
mod sampler;
mod schema;
mod stacks;
mod store;
mod vm_events;

pub(crate) use event_classes::{instrument, register_event_class};
pub(crate) use natives::find;

use longship_vm::vm;
use parking_lot::RwLock;
use std::collections::BTreeSet;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicI64};
use std::time::{Duration, SystemTime};

pub(crate) const MODULE: &str = "jdk.jfr";

const TICKS_PER_SECOND: i64 = 1_000_000_000;

static IS_RECORDING: AtomicBool = AtomicBool::new(false);

/// The ids of the threads whose events are left out.
static EXCLUDED: RwLock<BTreeSet<u64>> = RwLock::new(BTreeSet::new());

fn is_recording() -> bool {
    IS_RECORDING.load(Relaxed)
}

fn is_excluded(thread: u64) -> bool {
    EXCLUDED.read().contains(&thread)
}

fn set_excluded(thread: u64, is_excluded: bool) {
    let mut excluded = EXCLUDED.write();
    _ = if is_excluded { excluded.insert(thread) } else { excluded.remove(&thread) };
}

/// Ticks are nanoseconds since the VM started.
fn ticks_at(uptime: Duration) -> i64 {
    uptime.as_nanos().try_into().unwrap_or(i64::MAX)
}

fn ticks() -> i64 {
    ticks_at(vm().uptime())
}

/// A time by both clocks.
#[derive(Copy, Clone, Default)]
struct Moment {
    /// Since the epoch. It never goes back, as chunks are ordered by it.
    nanos: i64,
    ticks: i64,
}

impl Moment {
    fn now() -> Self {
        static LATEST: AtomicI64 = AtomicI64::new(0);
        let nanos = SystemTime::UNIX_EPOCH.elapsed().map_or(0, ticks_at);
        Self { nanos: LATEST.fetch_max(nanos, Relaxed).max(nanos), ticks: ticks() }
    }
}
