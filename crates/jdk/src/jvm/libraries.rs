//! Loading native libraries.

use crate::jni::boundary::Text;
use longship_vm::lang::names;
use longship_vm::{Thread, fatal, float_mode};
use std::ffi::{CStr, CString, c_void};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::ptr::NonNull;
use std::sync::LazyLock;

/// A handle from `dlopen` that has not been closed.
#[derive(Copy, Clone)]
#[repr(transparent)]
pub struct Library(NonNull<c_void>);

// SAFETY: the dynamic loader lets any thread use a handle.
unsafe impl Send for Library {}
// SAFETY: as for `Send`.
unsafe impl Sync for Library {}

impl Library {
    /// Fails with the dynamic loader's message.
    fn open(path: &CStr) -> Result<Self, String> {
        // SAFETY: the path is a C string. The library's initializers are code that the program has asked to run.
        let handle = unsafe { libc::dlopen(path.as_ptr(), libc::RTLD_LAZY) };
        // One that was built with `-ffast-math` has just turned subnormal numbers off.
        float_mode::restore();
        NonNull::new(handle).map(Self).ok_or_else(|| {
            // SAFETY: after a failure there is a message, which lasts until this thread's next call of the loader.
            unsafe { CStr::from_ptr(libc::dlerror()) }.to_string_lossy().into_owned()
        })
    }

    pub fn open_file(path: &Path) -> Result<Self, String> {
        Self::open(&CString::new(path.as_os_str().as_bytes()).map_err(|error| error.to_string())?)
    }

    /// One of the JDK's own libraries, without which the VM cannot go on.
    pub fn open_from_jdk(file_name: &str) -> Self {
        Self::open_file(&crate::image::home().join("lib").join(file_name))
            .unwrap_or_else(|error| fatal(format_args!("cannot load {file_name}: {error}")))
    }

    /// # Safety
    /// `F` must be the type of a pointer to the function.
    pub unsafe fn function<F>(self, name: &CStr) -> Result<F, String> {
        match self.symbol(name) {
            0 => Err(format!("the JDK has no function {}", name.to_string_lossy())),
            // SAFETY: the caller's contract.
            address => Ok(unsafe { std::mem::transmute_copy(&address) }),
        }
    }

    fn symbol(self, name: &CStr) -> usize {
        // SAFETY: the library is open, and the name is a C string.
        unsafe { libc::dlsym(self.0.as_ptr(), name.as_ptr()) }.expose_provenance()
    }
}

/// The address of a function of libjava, which the first call loads.
pub(crate) fn libjava_symbol(name: &str) -> Option<usize> {
    static LIBJAVA: LazyLock<Library> = LazyLock::new(|| Library::open_from_jdk("libjava.so"));
    Some(LIBJAVA.symbol(&CString::new(name).ok()?)).filter(|&address| address != 0)
}

/// The address of a function that one of the JDK's libraries must have.
pub(super) fn jdk_symbol(file_name: &str, name: &CStr) -> *const c_void {
    match Library::open_from_jdk(file_name).symbol(name) {
        0 => fatal(format_args!("{file_name} has no function {}", name.to_string_lossy())),
        address => std::ptr::with_exposed_provenance(address),
    }
}

#[unsafe(no_mangle)]
extern "C" fn JVM_LoadZipLibrary() -> Library {
    Library::open_from_jdk("libzip.so")
}

/// # Safety
/// Only a native method may call it.
#[unsafe(no_mangle)]
unsafe extern "C" fn JVM_LoadLibrary(path: Text, throws: u8) -> Option<Library> {
    let path = path.as_c_str()?;
    let opened = Library::open(path);
    if let (Err(error), 1..) = (&opened, throws) {
        let message = format!("{}: {error}", path.to_string_lossy());
        // SAFETY: the VM calls a native method inside `blocking`.
        _ = unsafe { Thread::reenter(|thread| thread.throw_new(names::UNSATISFIED_LINK, message)) };
    }
    opened.ok()
}

/// # Safety
/// Nothing may use the library or its code again.
#[unsafe(no_mangle)]
unsafe extern "C" fn JVM_UnloadLibrary(library: Option<Library>) {
    if let Some(library) = library {
        // SAFETY: the caller's contract.
        unsafe { libc::dlclose(library.0.as_ptr()) };
    }
}

/// Without a library it searches the whole process, as `dlsym` does.
#[unsafe(no_mangle)]
extern "C" fn JVM_FindLibraryEntry(library: Option<Library>, name: Text) -> usize {
    match (library, name.as_c_str()) {
        (Some(library), Some(name)) => library.symbol(name),
        // SAFETY: the name is a C string.
        (None, Some(name)) => unsafe { libc::dlsym(libc::RTLD_DEFAULT, name.as_ptr()) }.expose_provenance(),
        (_, None) => 0,
    }
}

#[unsafe(no_mangle)]
extern "C" fn JVM_IsSupportedJNIVersion(version: i32) -> bool {
    crate::jni::is_supported_version(version)
}

#[unsafe(no_mangle)]
extern "C" fn JVM_IsStaticallyLinked() -> bool {
    false
}
