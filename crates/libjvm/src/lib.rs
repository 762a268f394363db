//! Longship as a shared library. This crate has `JNI_CreateJavaVM`; all other entries are those that the executable exports too.

use jni_sys::{JNI_EEXIST, JNI_EINVAL, JNI_ERR, JNI_EVERSION, JNI_OK, JNI_VERSION_1_1, JavaVMInitArgs};
use libc::{FILE, c_char, c_int, c_void};
use longship::Refusal;
use longship_flags::word_from_bytes;
use longship_jdk::HostHooks;
use std::ffi::{CStr, OsStr};
use std::mem::transmute;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;

#[global_allocator]
static ALLOCATOR: longship_jdk::Allocator = longship_jdk::Allocator;

unsafe extern "C" {
    static stdout: *mut FILE;
    static stderr: *mut FILE;
    /// What `jio_fprintf` prints with.
    static mut longship_vfprintf: *mut c_void;
    fn jio_fprintf(file: *mut FILE, format: *const c_char, ...) -> c_int;
}

fn print_through_hook(to_stderr: bool, text: &str) {
    // SAFETY: the format reads no more bytes than the text has, and the streams are the C library's.
    unsafe {
        jio_fprintf(if to_stderr { stderr } else { stdout }, c"%.*s".as_ptr(), text.len() as c_int, text.as_ptr())
    };
}

/// As the host has named it, so that a link in a home leads to that home.
fn own_path() -> Option<PathBuf> {
    // SAFETY: all zeroes is a valid `Dl_info`, and on success its name is a string that the loader keeps.
    let name = unsafe {
        let mut info: libc::Dl_info = std::mem::zeroed();
        (libc::dladdr(own_path as *const c_void, &mut info) != 0).then(|| CStr::from_ptr(info.dli_fname))?
    };
    std::path::absolute(OsStr::from_bytes(name.to_bytes())).ok()
}

/// Installs the hooks among the options, and returns the others.
///
/// # Safety
/// The arguments must be as JNI specifies, and no VM may be running.
unsafe fn read_options(arguments: &JavaVMInitArgs) -> Vec<String> {
    let (mut hooks, mut words) = (HostHooks::default(), Vec::new());
    for index in 0..arguments.nOptions.max(0) as usize {
        // SAFETY: the caller's contract, by which each hook is null or has the type that its name stands for.
        unsafe {
            let option = *arguments.options.add(index);
            match CStr::from_ptr(option.optionString).to_bytes() {
                b"vfprintf" if option.extraInfo.is_null() => {}
                b"vfprintf" => {
                    longship_vfprintf = option.extraInfo;
                    hooks.print = Some(print_through_hook);
                }
                b"exit" => hooks.exit = transmute::<*mut c_void, Option<extern "C" fn(i32)>>(option.extraInfo),
                b"abort" => hooks.abort = transmute::<*mut c_void, Option<extern "C" fn()>>(option.extraInfo),
                word => words.push(word_from_bytes(OsStr::from_bytes(word))),
            }
        }
    }
    hooks.install();
    words
}

/// # Safety
/// The arguments must be as JNI specifies.
#[unsafe(no_mangle)]
unsafe extern "C" fn JNI_CreateJavaVM(machine: *mut usize, env: *mut usize, arguments: &JavaVMInitArgs) -> i32 {
    static IS_TAKEN: AtomicBool = AtomicBool::new(false);
    if arguments.version == JNI_VERSION_1_1 || !longship_jdk::jni::is_supported_version(arguments.version) {
        return JNI_EVERSION;
    }
    let Some(library) = own_path() else { return JNI_ERR };
    if IS_TAKEN.swap(true, SeqCst) {
        return JNI_EEXIST;
    }
    // SAFETY: the caller's contract, and this is the only thread that has come so far.
    let options = unsafe { read_options(arguments) };
    match longship::start_embedded(&library, options, arguments.ignoreUnrecognized) {
        Ok(made) => {
            // SAFETY: the caller's contract.
            unsafe { (*machine, *env) = (made.machine, made.env) };
            JNI_OK
        }
        Err(refusal) => {
            IS_TAKEN.store(refusal == Refusal::Start, SeqCst);
            if refusal == Refusal::Options { JNI_EINVAL } else { JNI_ERR }
        }
    }
}
