//! Where the boot loader looks beside the JDK's image: `--patch-module`, `-Xbootclasspath/a` and what agents add.

use crate::jvm::libraries::Library;
use longship_flags::{Launch, bytes_of_word};
use parking_lot::RwLock;
use std::ffi::{CStr, CString, OsStr, c_char, c_void};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::PathBuf;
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
    fn new(path: &str) -> Self {
        Self { path: path.into(), jar: OnceLock::new() }
    }

    fn all_in(paths: &str) -> impl Iterator<Item = Self> {
        paths.split(':').filter(|path| !path.is_empty()).map(Self::new)
    }

    fn open_jar(&self) -> Option<*mut c_void> {
        let (zip, path) = (ZIP.as_ref()?, CString::new(bytes_of_word(&self.path).into_vec()).ok()?);
        // SAFETY: the path is a C string, and there is a place for the error.
        let open = || unsafe { (zip.open)(path.as_ptr(), &mut std::ptr::null()) }.expose_provenance();
        Some(*self.jar.get_or_init(open) as *mut c_void).filter(|jar| !jar.is_null())
    }

    fn read(&self, name: &CStr) -> Option<Vec<u8>> {
        let path = PathBuf::from(bytes_of_word(&self.path));
        if path.is_dir() {
            return std::fs::read(path.join(OsStr::from_bytes(name.to_bytes()))).ok();
        }
        let (zip, jar) = (ZIP.as_ref()?, self.open_jar()?);
        // SAFETY: the jar stays open and may be read from any thread, and the buffers have the sizes that it has named.
        unsafe {
            let (mut size, mut name_length) = (0, 0);
            let entry = Some((zip.find)(jar, name.as_ptr(), &mut size, &mut name_length)).filter(|it| !it.is_null())?;
            let (mut bytes, mut own_name) = (vec![0; usize::try_from(size).ok()?], vec![0; name_length as usize + 1]);
            (zip.read)(jar, entry, bytes.as_mut_ptr(), own_name.as_mut_ptr()).then_some(bytes)
        }
    }
}

#[derive(Default)]
pub struct BootPath {
    /// With the name of the module that each patches.
    patches: Vec<(String, Entry)>,
    appended: RwLock<Vec<Entry>>,
}

impl BootPath {
    pub fn new(launch: &Launch) -> Self {
        let flags = &launch.job.flags;
        let preview = launch.preview_library.iter().map(|jar| ("java.base".to_owned(), Entry::new(jar)));
        let patches = flags.patch_modules.iter().filter_map(|patch| patch.split_once('='));
        let patches = patches.flat_map(|(module, paths)| Entry::all_in(paths).map(|entry| (module.to_owned(), entry)));
        let appended = flags.boot_class_path.iter().flat_map(|paths| Entry::all_in(paths));
        Self { patches: patches.chain(preview).collect(), appended: RwLock::new(appended.collect()) }
    }

    pub fn patched(&self, module: &str, file: &CStr) -> Option<Vec<u8>> {
        self.patches.iter().filter(|(patched, _)| patched == module).find_map(|(_, entry)| entry.read(file))
    }

    pub fn appended(&self, file: &CStr) -> Option<Vec<u8>> {
        self.appended.read().iter().find_map(|entry| entry.read(file))
    }

    /// The path of the appended folder or jar that has the file.
    pub fn source_of(&self, file: &CStr) -> Option<String> {
        self.appended.read().iter().find(|entry| entry.read(file).is_some()).map(|entry| entry.path.clone())
    }

    /// The appended folders and jars, as a class path.
    pub fn appended_paths(&self) -> String {
        self.appended.read().iter().map(|entry| entry.path.as_str()).collect::<Vec<_>>().join(":")
    }

    /// Returns false if it must be a jar and is none.
    pub fn append(&self, path: &str, must_be_jar: bool) -> bool {
        let entry = Entry::new(path);
        let is_fit = !must_be_jar || entry.open_jar().is_some();
        self.appended.write().extend(is_fit.then_some(entry));
        is_fit
    }
}
