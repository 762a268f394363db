//! The socket through which `jcmd`, `jstack` and `VirtualMachine.attach` reach a running VM.
//!
//! A tool leaves a file `.attach_pid<pid>` and sends `SIGQUIT`, and the VM then listens at `/tmp/.java_pid<pid>`. Whoever can
//! use the socket can run code in the process, so the file, the socket and each peer must be the process's own user's.

mod operations;
mod protocol;

use longship_vm::{Thread, console, vm};
use parking_lot::Mutex;
use std::fs::{self, Permissions};
use std::io;
use std::os::fd::AsRawFd;
use std::os::unix::fs::{FileTypeExt, MetadataExt, PermissionsExt};
use std::os::unix::net::{UnixListener, UnixStream};
use std::sync::Arc;
use std::time::Duration;

/// Requests are served one at a time, so a tool that stalls may hold up the others for no longer than this.
const PATIENCE: Duration = Duration::from_secs(30);

static LISTENER: Mutex<Option<Arc<UnixListener>>> = Mutex::new(None);
/// Absent once the library has booted. No request can be served before.
static ASKED_DURING_BOOT: Mutex<Option<bool>> = Mutex::new(Some(false));

fn socket_path() -> String {
    format!("/tmp/.java_pid{}", std::process::id())
}

pub(crate) fn own_user() -> libc::uid_t {
    // SAFETY: the call has no preconditions.
    unsafe { libc::geteuid() }
}

fn has_own_socket() -> bool {
    fs::symlink_metadata(socket_path()).is_ok_and(|file| file.file_type().is_socket() && file.uid() == own_user())
}

/// For the start and the end of the process: a tool would take an earlier process's socket for this one's.
pub(crate) fn remove_socket() {
    if has_own_socket() {
        _ = fs::remove_file(socket_path());
    }
}

/// For the end of the boot. Listens at once if a tool or a flag has asked for it, or if no signal could.
pub(crate) fn start(thread: &mut Thread) {
    let flags = &vm().flags;
    let was_asked = ASKED_DURING_BOOT.lock().take() == Some(true);
    if !flags.disable_attach_mechanism && (was_asked || flags.start_attach_listener || flags.reduce_signal_usage) {
        listen(thread);
    }
}

/// For a `SIGQUIT`. Returns whether a tool has sent it in order to attach.
pub(crate) fn answer_signal(thread: &mut Thread) -> bool {
    let is_asking = |folder| {
        let trigger = fs::symlink_metadata(format!("{folder}/.attach_pid{}", std::process::id()));
        trigger.is_ok_and(|file| file.uid() == own_user())
    };
    let is_asked = !vm().flags.disable_attach_mechanism && thread.blocking(|| [".", "/tmp"].into_iter().any(is_asking));
    if let Some(was_asked) = &mut *ASKED_DURING_BOOT.lock() {
        *was_asked |= is_asked;
        return is_asked;
    }
    // A cleaner of `/tmp` may have removed the socket of an earlier request.
    if is_asked && !has_own_socket() {
        listen(thread);
    }
    is_asked
}

fn listen(thread: &mut Thread) {
    let listener = match thread.blocking(bind) {
        Ok(listener) => Arc::new(listener),
        Err(error) => return console::warn(format_args!("cannot listen at {}: {error}", socket_path())),
    };
    if let Some(earlier) = LISTENER.lock().replace(Arc::clone(&listener)) {
        // SAFETY: the descriptor is open. This ends the wait of the thread that serves it.
        unsafe { libc::shutdown(earlier.as_raw_fd(), libc::SHUT_RDWR) };
    }
    if let Err(thrown) =
        longship_jdk::threads::spawn_daemon(thread, "Attach Listener", move |thread| serve(thread, &listener))
    {
        remove_socket();
        console::warn(format_args!("cannot start the attach listener: {}", thread.catch(thrown).get(thread).class()));
    }
}

/// The socket gets its name only once it has the owner and the permissions that tools insist on.
fn bind() -> io::Result<UnixListener> {
    let draft = socket_path() + ".tmp";
    _ = fs::remove_file(&draft);
    let listener = UnixListener::bind(&draft)?;
    // SAFETY: the call has no preconditions.
    let group = unsafe { libc::getegid() };
    let published = fs::set_permissions(&draft, Permissions::from_mode(0o600))
        .and_then(|()| std::os::unix::fs::lchown(&draft, None, Some(group)))
        .and_then(|()| fs::rename(&draft, socket_path()));
    published.inspect_err(|_| _ = fs::remove_file(&draft)).map(|()| listener)
}

fn user_of(peer: &UnixStream) -> Option<libc::uid_t> {
    let mut credentials = libc::ucred { pid: 0, uid: 0, gid: 0 };
    let (place, mut size) = ((&raw mut credentials).cast(), size_of::<libc::ucred>() as libc::socklen_t);
    // SAFETY: the call writes no more than `size` bytes to `place`.
    let status = unsafe { libc::getsockopt(peer.as_raw_fd(), libc::SOL_SOCKET, libc::SO_PEERCRED, place, &mut size) };
    (status == 0).then_some(credentials.uid)
}

/// Nothing is read from a peer of any other user, root included.
fn admit(peer: UnixStream, user: libc::uid_t) -> Option<UnixStream> {
    let limit = || peer.set_read_timeout(Some(PATIENCE)).and_then(|()| peer.set_write_timeout(Some(PATIENCE)));
    (user_of(&peer) == Some(user) && limit().is_ok()).then_some(peer)
}

fn serve(thread: &mut Thread, listener: &UnixListener) {
    loop {
        let peer = match thread.blocking(|| listener.accept()) {
            Ok((peer, _)) => peer,
            // It has been shut down.
            Err(error) if error.kind() == io::ErrorKind::InvalidInput => return,
            // The process may be out of descriptors for a while.
            Err(_) => {
                thread.blocking(|| std::thread::sleep(Duration::from_millis(200)));
                continue;
            }
        };
        let Some(peer) = admit(peer, own_user()) else { continue };
        let request = thread.blocking(|| protocol::read_request(&peer));
        let reply = request.and_then(|request| thread.scope(|thread| operations::perform(thread, &request)));
        // The tool may have gone.
        _ = thread.blocking(|| protocol::write_reply(&peer, reply));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_peer_of_the_given_user_is_admitted() {
        let is_admitted_for = |user| admit(UnixStream::pair().unwrap().0, user).is_some();
        assert!(is_admitted_for(own_user()));
        assert!(!is_admitted_for(own_user() + 1));
    }
}
