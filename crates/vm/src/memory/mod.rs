//! Memory outside the Java heap.

pub(crate) mod allocator;
pub(crate) mod metadata;
pub(crate) mod window;

use std::{fmt, io};

const HUGE_PAGE_SIZE: usize = 2 << 20;

/// Says what the system has refused memory for, and which limits of the process may be why.
pub(crate) fn refusal(purpose: fmt::Arguments<'_>, error: &io::Error) -> io::Error {
    let mut message = format!("Could not get the memory for {purpose}: {error}.");
    for (resource, name) in [(libc::RLIMIT_AS, "address space (ulimit -v)"), (libc::RLIMIT_DATA, "data (ulimit -d)")] {
        let mut limit = libc::rlimit { rlim_cur: libc::RLIM_INFINITY, rlim_max: 0 };
        // SAFETY: the call writes one `rlimit`.
        unsafe { libc::getrlimit(resource, &mut limit) };
        if limit.rlim_cur != libc::RLIM_INFINITY {
            message += &format!(" The process may have {} MB of {name}.", limit.rlim_cur >> 20);
        }
    }
    io::Error::other(message)
}

/// Memory outside the heap, in bytes.
#[derive(Copy, Clone)]
pub struct SpaceUsage {
    pub used: usize,
    pub max: Option<usize>,
}
