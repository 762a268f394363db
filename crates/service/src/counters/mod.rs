//! The file `/tmp/hsperfdata_USER/PID`, by which tools find a VM and watch it, and the means to read those of other VMs.
//!
//! A thread of its own writes it, so no pause of the program ever waits for a disk, and a run of a few milliseconds has none.

mod layout;
mod values;

use crate::attach::own_user;
use longship_jdk::jni::new_direct_buffer;
use longship_jdk::natives::builtin::builtin;
use longship_vm::lang::names;
use longship_vm::{ClassKey, FieldKey, Handle, NativeMethod, Result, Thread, vm};
use memmap2::Mmap;
use parking_lot::Mutex;
use std::fs::{self, DirBuilder, File};
use std::io;
use std::os::unix::fs::{DirBuilderExt, FileExt, MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::time::Duration;

const FOLDER_PREFIX: &str = "hsperfdata_";
const DELAY: Duration = Duration::from_millis(40);
const INTERVAL: Duration = Duration::from_millis(250);

enum Publication {
    Due,
    /// With what the file holds.
    Open(PathBuf, File, Vec<u8>),
    Over,
}

static PUBLICATION: Mutex<Publication> = Mutex::new(Publication::Over);

fn own_folder() -> io::Result<PathBuf> {
    let user = uzers::get_user_by_uid(own_user()).ok_or(io::ErrorKind::NotFound)?;
    let folder = Path::new("/tmp").join(format!("{FOLDER_PREFIX}{}", user.name().display()));
    _ = DirBuilder::new().mode(0o755).create(&folder);
    let found = fs::symlink_metadata(&folder)?;
    let is_safe = found.is_dir() && found.uid() == own_user() && found.mode() & 0o022 == 0;
    if is_safe { Ok(folder) } else { Err(io::ErrorKind::PermissionDenied.into()) }
}

/// A VM keeps its file locked, which tells that it is alive even if it is in another container.
fn remove_stale_files(folder: &Path) -> io::Result<()> {
    for path in fs::read_dir(folder)?.flatten().map(|entry| entry.path()) {
        let Some(pid) = path.file_name().and_then(|name| name.to_str()?.parse::<u32>().ok()) else { continue };
        let is_gone = pid == std::process::id() || !Path::new(&format!("/proc/{pid}")).exists();
        if is_gone && path.is_file() && File::open(&path).is_ok_and(|file| file.try_lock().is_ok()) {
            _ = fs::remove_file(path);
        }
    }
    Ok(())
}

fn create() -> io::Result<Publication> {
    let folder = own_folder()?;
    remove_stale_files(&folder)?;
    let path = folder.join(std::process::id().to_string());
    let file = File::options().write(true).create_new(true).mode(0o600).open(&path)?;
    _ = file.try_lock();
    Ok(Publication::Open(path, file, Vec::new()))
}

/// Returns whether there is a file. A VM that cannot have one runs as well without.
fn update() -> bool {
    let mut publication = PUBLICATION.lock();
    if let Publication::Due = *publication {
        *publication = create().unwrap_or(Publication::Over);
    }
    let Publication::Open(_, file, written) = &mut *publication else { return false };
    let bytes = values::current();
    if bytes != *written && file.write_all_at(&bytes, 0).is_ok() {
        *written = bytes;
    }
    true
}

pub(crate) fn start() {
    if vm().flags.use_perf_data && !vm().flags.perf_disable_shared_mem {
        *PUBLICATION.lock() = Publication::Due;
        _ = std::thread::Builder::new().name("Counters".into()).spawn(|| {
            std::thread::sleep(DELAY);
            while update() {
                std::thread::sleep(INTERVAL);
            }
        });
    }
}

pub(crate) fn stop() {
    if let Publication::Open(path, ..) = std::mem::replace(&mut *PUBLICATION.lock(), Publication::Over) {
        _ = fs::remove_file(path);
    }
}

/// The files of other VMs that the library has not let go of.
static MAPPINGS: Mutex<Vec<Mmap>> = Mutex::new(Vec::new());

/// The latest file of the process, which may have a `/tmp` and a process id of its own in a container.
fn file_of(pid: u32) -> Option<PathBuf> {
    let status = fs::read_to_string(format!("/proc/{pid}/status")).ok()?;
    let inner = status.lines().find_map(|line| line.strip_prefix("NSpid:")?.split_whitespace().last());
    let name = inner.map_or_else(|| pid.to_string(), Into::into);
    let folders = fs::read_dir(format!("/proc/{pid}/root/tmp")).or_else(|_| fs::read_dir("/tmp")).ok()?.flatten();
    let folders = folders.filter(|folder| folder.file_name().as_encoded_bytes().starts_with(FOLDER_PREFIX.as_bytes()));
    let files = folders.map(|folder| folder.path().join(&name));
    let dated =
        files.filter_map(|path| Some((fs::symlink_metadata(&path).ok().filter(|it| it.is_file())?.ctime(), path)));
    dated.max().map(|(_, path)| path)
}

fn attach(thread: &mut Thread, _perf: Handle, pid: i32) -> Result<Handle> {
    let pid = if pid == 0 { std::process::id() } else { pid as u32 };
    let path = thread.blocking(|| (pid != std::process::id() || update()).then(|| file_of(pid)).flatten());
    let path = path.ok_or_else(|| thread.throw_new(names::ILLEGAL_ARGUMENT, "Process not found"))?;
    // SAFETY: only Java code reads the mapping, and it expects the bytes to change.
    let mapping = File::open(path).and_then(|file| unsafe { Mmap::map(&file) });
    let mapping = mapping.map_err(|error| thread.throw_new("java/io/IOException", error))?;
    let buffer = new_direct_buffer(thread, mapping.as_ptr().expose_provenance(), mapping.len() as i64)?;
    MAPPINGS.lock().push(mapping);
    Ok(buffer)
}

/// The native methods of `Perf` that read another VM's file.
pub(crate) fn find(name: &str) -> Option<NativeMethod> {
    static BUFFER: ClassKey = ClassKey::new("java/nio/Buffer");
    static ADDRESS: FieldKey<i64> = FieldKey::new(&BUFFER, "address");
    Some(match name {
        "attach0" => builtin(attach),
        "detach" => builtin(|thread: &mut Thread, _: Handle, buffer: Handle| {
            let address = ADDRESS.get(buffer.get(thread)) as usize;
            MAPPINGS.lock().retain(|mapping| mapping.as_ptr().addr() != address);
            Ok(())
        }),
        _ => return None,
    })
}
