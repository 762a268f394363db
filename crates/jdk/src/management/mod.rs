//! The native side of `java.lang.management`, and thread dumps.
//!
//! The JDK's `libmanagement` only forwards to a table of the VM's functions, so these are builtins. The figures about the
//! operating system are its own.

mod memory;
mod notifications;
mod options;
mod runtime;
mod snapshot;
mod thread_dump;
mod threads;

pub(crate) use thread_dump::print_thread_dump;
pub(crate) use threads::note_thread_started;

use longship_vm::NativeMethod;

/// `JMM_VERSION_4`.
const INTERFACE_VERSION: usize = 0x2004_0000;

pub(crate) fn find(class: &str, name: &str) -> Option<NativeMethod> {
    let class = class.strip_prefix("sun/management/").or(class.strip_prefix("com/sun/management/internal/"))?;
    match class {
        "VMManagementImpl" | "ClassLoadingImpl" => runtime::find(name),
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
        unsafe { crate::jvm::missing::fail("this part of HotSpot's management interface") }
    }
    static TABLE: [Function; 48] = {
        let mut table = [missing as Function; 48];
        table[2] = version;
        table
    };
    &TABLE
}
