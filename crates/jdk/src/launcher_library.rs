//! `@argfiles`, `JDK_JAVA_OPTIONS` and manifests, read by the library of the JDK's own launcher so that they mean the same.

use crate::jvm::libraries::Library;
use std::ffi::{CStr, CString, OsStr, OsString, c_char};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::Path;

const VARIABLE: &CStr = c"JDK_JAVA_OPTIONS";

/// The start of the library's list of strings.
#[repr(C)]
struct List {
    elements: *const *const c_char,
    length: usize,
}

/// Whether [`expand_words`] could change these words of `java`'s command line.
pub fn needs_expansion(words: &[OsString]) -> bool {
    // The kernel passes all the options of a `#!` line as one word.
    words.iter().any(|word| word.as_bytes().starts_with(b"@") || word.as_bytes().starts_with(b"--source "))
        || std::env::var_os(OsStr::from_bytes(VARIABLE.to_bytes())).is_some()
}

/// Puts the variable's words first, and replaces each `@file` before the main class. On a mistake in either, the library
/// names it and ends the process.
pub fn expand_words(jdk: &Path, words: Vec<OsString>) -> Result<Vec<OsString>, String> {
    let library = open(jdk)?;
    // SAFETY: these are the types that the library declares. It keeps no pointer to a word, and each list that it returns
    // has `length` C strings, which are never freed.
    unsafe {
        let start: unsafe extern "C" fn(is_tool: bool, ignores_files: bool) =
            library.function(c"JLI_InitArgProcessing")?;
        let new_list: unsafe extern "C" fn(capacity: usize) -> *mut List = library.function(c"JLI_List_new")?;
        let add_variable: unsafe extern "C" fn(*mut List, name: *const c_char) -> bool =
            library.function(c"JLI_AddArgsFromEnvVar")?;
        let expand: unsafe extern "C" fn(word: *const c_char, splits_source: bool) -> *mut List =
            library.function(c"JLI_PreprocessArg")?;
        let words_of = |list: &List| {
            let word = |index| OsStr::from_bytes(CStr::from_ptr(*list.elements.add(index)).to_bytes()).to_owned();
            (0..list.length).map(word).collect::<Vec<_>>()
        };

        start(false, false);
        let from_variable = new_list(1);
        add_variable(from_variable, VARIABLE.as_ptr());
        let mut expanded = words_of(&*from_variable);
        for word in words {
            let text = CString::new(word.into_vec()).expect("a process's arguments are C strings");
            match expand(text.as_ptr(), true).as_ref() {
                Some(list) => expanded.extend(words_of(list)),
                None => expanded.push(OsString::from_vec(text.into_bytes())),
            }
        }
        Ok(expanded)
    }
}

/// Checks that a jar can be opened and has a manifest that can be read, and fails in `java`'s words.
pub(crate) fn check_jar(java_home: &Path, jar: &str) -> Result<(), String> {
    type Visitor = extern "C" fn(name: *const c_char, value: *const c_char, context: usize);
    extern "C" fn ignore(_: *const c_char, _: *const c_char, _: usize) {}
    let path = CString::new(longship_flags::bytes_of_word(jar).into_vec()).map_err(|error| error.to_string())?;
    // SAFETY: this is the type that the library declares, and it only reads the file.
    let status = unsafe {
        let read: unsafe extern "C" fn(*const c_char, Visitor, usize) -> i32 =
            open(java_home)?.function(c"JLI_ManifestIterate")?;
        read(path.as_ptr(), ignore, 0)
    };
    match status {
        0 => Ok(()),
        -1 => Err(format!("Unable to access jarfile {jar}")),
        _ => Err(format!("Invalid or corrupt jarfile {jar}")),
    }
}

fn open(jdk: &Path) -> Result<Library, String> {
    Library::open_file(&jdk.join("lib/libjli.so"))
}
