//! What the VM changes in its process, and the commands that flags have it run.

use crate::console;
use longship_flags::{Flags, bytes_of_word};
use parking_lot::{RwLock, RwLockReadGuard};
use std::io;
use std::process::Command;
use std::time::Duration;

/// What a program that embeds the VM wants to be told. If a hook for the end returns, the process ends all the same.
#[derive(Default)]
pub struct HostHooks {
    /// Takes the VM's own output, with whether it is for standard error.
    pub print: Option<fn(bool, &str)>,
    pub exit: Option<extern "C" fn(status: i32)>,
    pub abort: Option<extern "C" fn()>,
}

static HOOKS: RwLock<HostHooks> = RwLock::new(HostHooks { print: None, exit: None, abort: None });

impl HostHooks {
    /// For before the VM is made.
    pub fn install(self) {
        *HOOKS.write() = self;
    }

    pub(crate) fn current() -> RwLockReadGuard<'static, Self> {
        HOOKS.read()
    }
}

/// Ends the process with C's exit handlers. No Java thread may be running.
pub fn exit(status: i32) -> ! {
    HostHooks::current().exit.inspect(|hook| hook(status));
    std::process::exit(status)
}

pub(crate) fn prepare(flags: &Flags) -> io::Result<()> {
    if flags.max_fd_limit {
        raise_open_file_limit();
    }
    let lifetime = Duration::try_from_secs_f64(flags.self_destruct_timer * 60.0).unwrap_or(Duration::MAX);
    if !lifetime.is_zero() {
        std::thread::Builder::new().name("Self-destruct".into()).spawn(move || {
            std::thread::sleep(lifetime);
            console::print("VM self-destructed");
            exit_at_once(255)
        })?;
    }
    Ok(())
}

/// Shells set the soft limit to 1024 for the sake of `select`, which the library does not use.
fn raise_open_file_limit() {
    let mut limit = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
    // SAFETY: the calls read and write one `rlimit`.
    unsafe {
        if libc::getrlimit(libc::RLIMIT_NOFILE, &mut limit) == 0 {
            libc::setrlimit(libc::RLIMIT_NOFILE, &libc::rlimit { rlim_cur: limit.rlim_max, ..limit });
        }
    }
}

/// Ends the process without C's exit handlers, which must not run while Java threads do.
pub(crate) fn exit_at_once(status: i32) -> ! {
    HostHooks::current().exit.inspect(|hook| hook(status));
    // SAFETY: it has no preconditions.
    unsafe { libc::_exit(status) }
}

/// Runs the shell commands of the flag with this name.
pub(crate) fn run_commands(flag: &str, commands: &[String]) {
    for command in commands.iter().filter(|command| !command.is_empty()) {
        let command = command.replace("%p", &std::process::id().to_string());
        console::print(format_args!("#   Executing /bin/sh -c \"{command}\"..."));
        if let Err(error) = Command::new("/bin/sh").arg("-c").arg(bytes_of_word(&command)).status() {
            console::warn(format_args!("cannot run the command of {flag}: {error}"));
        }
    }
}
