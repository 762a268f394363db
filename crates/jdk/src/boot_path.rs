//! Where the boot loader looks beside the JDK's image: `--patch-module` and `-Xbootclasspath/a`.

use crate::jvm::libraries::Library;
use longship_flags::Flags;
use std::ffi::{CStr, CString, OsStr, c_char, c_void};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::sync::{LazyLock, OnceLock};

/// The functions of the JDK's `libzip`.
struct Zip {
    open: unsafe extern "C" fn(path: *const c_char, error: *mut *const c_char) -> *mut c_void,
    find: unsafe extern "C" fn(*mut c_void, name: *const c_char, size: &mut i32, name_length: &mut i32) -> *mut c_void,
    /// Also frees the entry.
    read: unsafe extern "C" fn(*mut c_void, entry: *mut c_void, bytes: *mut u8, name: *mut u8) -> bool,
}

static ZIP: LazyLock<Option<Zip>> = LazyLock::new(|| {
    let library = Library::open_from_jdk("libzip.so");
    // SAFETY: the fields have the types that the library declares.
    unsafe {
        let (open, find) = (library.function(c"ZIP_Open").ok()?, library.function(c"ZIP_FindEntry").ok()?);
        Some(Zip { open, find, read: library.function(c"ZIP_ReadEntry").ok()? })
    }
});

/// A folder or a jar. One that cannot be read has no files, as on the class path.
struct Entry {
    path: String,
    /// `libzip`'s handle, or 0.
    jar: OnceLock<usize>,
}

impl Entry {
    fn all_in(paths: &str) -> impl Iterator<Item = Self> {
        paths.split(':').filter(|path| !path.is_empty()).map(|path| Self { path: path.into(), jar: OnceLock::new() })
    }

    fn read(&self, name: &CStr) -> Option<Vec<u8>> {
        let path = Path::new(&self.path);
        if path.is_dir() {
            return std::fs::read(path.join(OsStr::from_bytes(name.to_bytes()))).ok();
        }
        let (zip, path) = (ZIP.as_ref()?, CString::new(self.path.as_str()).ok()?);
        // SAFETY: the jar stays open and may be read from any thread, and the buffers have the sizes that it has named.
        unsafe {
            let jar = *self.jar.get_or_init(|| (zip.open)(path.as_ptr(), &mut std::ptr::null()).expose_provenance());
            let jar = Some(jar as *mut c_void).filter(|jar| !jar.is_null())?;
            let (mut size, mut name_length) = (0, 0);
            let entry = Some((zip.find)(jar, name.as_ptr(), &mut size, &mut name_length)).filter(|it| !it.is_null())?;
            let (mut bytes, mut own_name) = (vec![0; usize::try_from(size).ok()?], vec![0; name_length as usize + 1]);
            (zip.read)(jar, entry, bytes.as_mut_ptr(), own_name.as_mut_ptr()).then_some(bytes)
        }
    }
}

pub(crate) struct BootPath {
    /// With the name of the module that each patches.
    patches: Vec<(String, Entry)>,
    appended: Vec<Entry>,
}

impl BootPath {
    pub fn new(flags: &Flags) -> Self {
        let patches = flags.patch_modules.iter().filter_map(|patch| patch.split_once('='));
        let patches = patches.flat_map(|(module, paths)| Entry::all_in(paths).map(|entry| (module.to_owned(), entry)));
        let appended = flags.boot_class_path.iter().flat_map(|paths| Entry::all_in(paths));
        Self { patches: patches.collect(), appended: appended.collect() }
    }

    pub fn patched(&self, module: &str, file: &CStr) -> Option<Vec<u8>> {
        self.patches.iter().filter(|(patched, _)| patched == module).find_map(|(_, entry)| entry.read(file))
    }

    pub fn appended(&self, file: &CStr) -> Option<Vec<u8>> {
        self.appended.iter().find_map(|entry| entry.read(file))
    }
}
