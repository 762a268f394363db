//! The beans for the runtime, compilation and class loading, and which features are supported.

use super::threads;
use longship_jdk::natives::builtin::builtin;
use longship_jdk::threads::PlatformThread;
use longship_vm::clock::current_time_millis;
use longship_vm::{ClassKey, FieldKey, Handle, IS_TIMING_WAITS, NativeMethod, Result, Thread, vm};
use std::sync::LazyLock;
use std::sync::atomic::Ordering::Relaxed;

static MANAGEMENT: ClassKey = ClassKey::new("sun/management/VMManagementImpl");

const SUPPORTED: [&str; 9] = [
    "compTimeMonitoringSupport",
    "threadContentionMonitoringSupport",
    "currentThreadCpuTimeSupport",
    "otherThreadCpuTimeSupport",
    "objectMonitorUsageSupport",
    "synchronizerUsageSupport",
    "threadAllocatedMemorySupport",
    "gcNotificationSupport",
    "remoteDiagnosticCommandsSupport",
];

/// In milliseconds since the epoch.
pub(crate) static START_TIME: LazyLock<i64> =
    LazyLock::new(|| current_time_millis() - vm().uptime().as_millis() as i64);

/// An instance method without parameters.
macro_rules! getter {
    ($value:expr) => {
        builtin(|_: &mut Thread, _: Handle| Ok($value))
    };
}

pub(super) fn find(name: &str) -> Option<NativeMethod> {
    Some(match name {
        "endAOTRecording" => builtin(|_: &mut Thread, _this: Handle| Ok(false)),
        "initOptionalSupportFields" => builtin(declare_support),
        "getProcessId" => getter!(std::process::id() as i32),
        "getStartupTime" => getter!(*START_TIME),
        "getUptime0" => getter!(vm().uptime().as_millis() as i64),
        "getTotalCompileTime" => getter!(vm().compilation_time().as_millis() as i64),
        "getTotalClassCount" => getter!(vm().classes.counts().0 as i64),
        "getUnloadedClassCount" => getter!(vm().classes.counts().1 as i64),
        "getVerboseGC" => getter!(vm().prints_collections()),
        "getVerboseClass" => getter!(vm().prints_classes()),
        "setVerboseClass" => builtin(set_verbose_class),
        "isThreadContentionMonitoringEnabled" => getter!(IS_TIMING_WAITS.load(Relaxed)),
        "isThreadCpuTimeEnabled" | "isThreadAllocatedMemoryEnabled" => getter!(true),
        "getTotalThreadCount" => getter!(threads::STARTED.load(Relaxed) as i64),
        "getPeakThreadCount" => getter!(threads::PEAK.load(Relaxed) as i32),
        "getLiveThreadCount" => builtin(|thread: &mut Thread, _: Handle| Ok(PlatformThread::all(thread).len() as i32)),
        "getDaemonThreadCount" => builtin(|thread: &mut Thread, _: Handle| {
            Ok(PlatformThread::all(thread).iter().filter(|other| other.is_daemon).count() as i32)
        }),
        _ => return None,
    })
}

fn declare_support(thread: &mut Thread) -> Result<()> {
    let statics = MANAGEMENT.loaded().mirror(thread);
    SUPPORTED.into_iter().for_each(|field| FieldKey::<bool>::new(&MANAGEMENT, field).set(statics, true));
    Ok(())
}

fn set_verbose_class(_: &mut Thread, is_verbose: bool) -> Result<()> {
    vm().set_prints_classes(is_verbose);
    Ok(())
}
