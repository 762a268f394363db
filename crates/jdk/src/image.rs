//! The JDK's module image, read through its own `libjimage`.

use crate::boot_path::BootPath;
use crate::jvm::libraries::Library;
use crate::natives::loading::modules::boot_module_of;
use longship_classfile::Name;
use longship_vm::vm;
use std::borrow::Cow;
use std::ffi::{CStr, CString, c_char, c_void};
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

type Open = unsafe extern "C" fn(path: *const c_char, error: *mut i32) -> *mut c_void;
type FindResource = unsafe extern "C" fn(*mut c_void, *const c_char, *const c_char, *const c_char, *mut i64) -> i64;
type GetResource = unsafe extern "C" fn(image: *mut c_void, location: i64, buffer: *mut u8, size: i64) -> i64;
type Text = *const c_char;
type Visitor = unsafe extern "C" fn(
    *mut c_void,
    module: Text,
    Text,
    package: Text,
    name: Text,
    extension: Text,
    *mut c_void,
) -> bool;
type ForEachResource = unsafe extern "C" fn(image: *mut c_void, Visitor, context: *mut c_void);

pub struct Image {
    for_each_resource: ForEachResource,
    handle: usize,
    find_resource: FindResource,
    get_resource: GetResource,
    boot_path: BootPath,
}

static HOME: OnceLock<PathBuf> = OnceLock::new();

/// That of the image. A compressed one needs `libzip` from there, even before the VM starts.
pub(crate) fn home() -> &'static Path {
    HOME.get().expect("the image is opened before any other library")
}

/// The text of the VM options that `jlink --add-options` has put in the image of this home.
pub fn added_options(java_home: &Path) -> Result<Vec<u8>, String> {
    let image = Image::open(java_home, BootPath::default())?;
    Ok(image.resource("java.base", c"jdk/internal/vm/options", |size| vec![0; size]).unwrap_or_default())
}

impl Image {
    pub fn open(java_home: &Path, boot_path: BootPath) -> Result<Self, String> {
        HOME.get_or_init(|| java_home.into());
        let library = Library::open_file(&java_home.join("lib/libjimage.so"))?;
        let modules = CString::new(java_home.join("lib/modules").into_os_string().into_vec());
        let modules = modules.map_err(|error| error.to_string())?;
        // SAFETY: the JDK's library is trusted like the rest of it, and these are the types that it declares.
        unsafe {
            let handle = library.function::<Open>(c"JIMAGE_Open")?(modules.as_ptr(), &mut 0);
            if handle.is_null() {
                return Err(format!("{} is not a module image", modules.to_string_lossy()));
            }
            Ok(Self {
                handle: handle as usize,
                for_each_resource: library.function(c"JIMAGE_ResourceIterator")?,
                find_resource: library.function(c"JIMAGE_FindResource")?,
                get_resource: library.function(c"JIMAGE_GetResource")?,
                boot_path,
            })
        }
    }

    pub fn boot_path(&self) -> &BootPath {
        &self.boot_path
    }

    /// The paths of the files in a module.
    pub fn resources_of(&self, module: &str) -> Vec<String> {
        type Search<'a> = (&'a str, Vec<String>);
        unsafe extern "C" fn visit(
            _: *mut c_void,
            module: Text,
            _: Text,
            package: Text,
            name: Text,
            extension: Text,
            search: *mut c_void,
        ) -> bool {
            // SAFETY: the library passes C strings, and the context that it was given below.
            let ((wanted, found), [module, package, name, extension]) = unsafe {
                (
                    &mut *search.cast::<Search<'_>>(),
                    [module, package, name, extension].map(|text| CStr::from_ptr(text).to_string_lossy()),
                )
            };
            if module == *wanted {
                found.push(format!("{package}/{name}.{extension}").trim_start_matches('/').into());
            }
            true
        }
        let mut search: Search<'_> = (module, Vec::new());
        // SAFETY: the image stays open, and `search` outlives the call.
        unsafe { (self.for_each_resource)(self.handle as *mut c_void, visit, (&raw mut search).cast()) };
        search.1
    }

    /// The class file of a boot class. Only `java.base` is visible until the module system has defined the others.
    pub fn class_bytes(&self, name: Name<'_>) -> Option<Cow<'static, [u8]>> {
        let package = Name(&name.0[..name.0.iter().rposition(|&byte| byte == b'/').unwrap_or(0)]);
        let (owner, file) = (boot_module_of(package), CString::new([name.0, b".class"].concat()).ok()?);
        let module = owner.as_deref().unwrap_or("java.base");
        let in_image = || self.resource(module, &file, |size| vm().classes.room_for_boot_class(size));
        let in_module = self
            .boot_path
            .patched(module, &file)
            .map(Cow::Owned)
            .or_else(|| in_image().map(|bytes| Cow::Borrowed(&*bytes)));
        in_module.or_else(|| self.boot_path.appended(&file).filter(|_| owner.is_none()).map(Cow::Owned))
    }

    /// Reads a file of the image into a buffer that `allocate` makes for its size.
    pub fn resource<B: AsMut<[u8]>>(
        &self,
        module: &str,
        resource: &CStr,
        allocate: impl FnOnce(usize) -> B,
    ) -> Option<B> {
        let module = CString::new(module).ok()?;
        let (image, mut size) = (self.handle as *mut c_void, 0);
        // SAFETY: the image stays open and may be read from any thread, and the buffer has the size that it has named.
        unsafe {
            let location = (self.find_resource)(image, module.as_ptr(), c"9.0".as_ptr(), resource.as_ptr(), &mut size);
            let mut bytes = (location != 0).then(|| allocate(size as usize))?;
            let start = bytes.as_mut()[..size as usize].as_mut_ptr();
            ((self.get_resource)(image, location, start, size) == size).then_some(bytes)
        }
    }
}
