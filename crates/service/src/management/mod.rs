//! The native side of `java.lang.management`, thread dumps and the other diagnostic commands.
//!
//! The JDK's `libmanagement` only forwards to a table of the VM's functions, so these are builtins. The figures about the
//! operating system are its own.

pub(crate) mod commands;
mod dumper;
mod histogram;
mod memory;
mod native_memory;
mod notifications;
mod options;
pub(crate) mod remote;
mod runtime;
mod snapshot;
mod thread_dump;
mod threads;

pub(crate) use native_memory::status_bytes;
pub(crate) use options::{flag_value, listings, print_flags, set_flag, spell_flag};
pub(crate) use runtime::START_TIME;
pub(crate) use thread_dump::{print_thread_dump, thread_dump};
pub(crate) use threads::{PEAK, STARTED, note_thread_started};

use longship_jdk::natives::builtin::builtin;
use longship_vm::NativeMethod;

/// `JMM_VERSION_4`.
const INTERFACE_VERSION: usize = 0x2004_0000;

pub(crate) fn find(class: &str, name: &str) -> Option<NativeMethod> {
    if (class, name) == ("jdk/internal/vm/ThreadSnapshot", "create") {
        return Some(builtin(dumper::describe));
    }
    let class = class.strip_prefix("sun/management/").or(class.strip_prefix("com/sun/management/internal/"))?;
    match class {
        "VMManagementImpl" | "ClassLoadingImpl" => runtime::find(name),
        "DiagnosticCommandImpl" => commands::find(name),
        "ThreadImpl" => threads::find(name),
        "Flag" | "HotSpotDiagnostic" => options::find(name),
        _ => memory::find(class, name).or_else(|| notifications::find(name)),
    }
}

type Function = unsafe extern "C" fn() -> usize;

/// The table that the management libraries ask for as they load. All they call is the function that gives its version.
#[unsafe(no_mangle)]
extern "C" fn JVM_GetManagement(_version: i32) -> &'static [Function; 48] {
    extern "C" fn version() -> usize {
        INTERFACE_VERSION
    }
    unsafe extern "C" fn missing() -> usize {
        // SAFETY: only native code calls through the table.
        unsafe { longship_jdk::jvm::missing::fail("this part of HotSpot's management interface") }
    }
    static TABLE: [Function; 48] = {
        let mut table = [missing as Function; 48];
        table[2] = version;
        table
    };
    &TABLE
}
