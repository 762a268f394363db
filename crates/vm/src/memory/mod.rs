//! Memory outside the Java heap. All that generated code names lies at fixed addresses below 2 GiB.

pub(crate) mod allocator;
mod low_space;
pub(crate) mod metadata;

pub(crate) use low_space::LowSpace;

use longship_abi::NULL_GUARD_SIZE;
use std::ops::Range;
use std::{fmt, io};

const HUGE_PAGE_SIZE: usize = 2 << 20;

/// Hubs: a header has room for the index of any address in here.
pub(crate) const HUB_SPACE: Range<usize> = 0x0100_0000..0x1000_0000;
pub(crate) const CODE_SPACE: Range<usize> = 0x1000_0000..0x3000_0000;
/// Method cells, link records, profiles and root cells. Native code gets memory in the second gigabyte with `MAP_32BIT`, so
/// the space that lies there is the one that can step over it.
pub(crate) const METADATA_SPACE: Range<usize> = 0x3000_0000..0x8000_0000;

const _: () = assert!(HUB_SPACE.start >= NULL_GUARD_SIZE as usize);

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
