//! The process's one [window](longship_abi::window), and its parts.
//!
//! Little else lies at low addresses, so a window there is not reserved, and what it does not use does not count against the
//! process's limits. Elsewhere it is reserved as a whole.

pub(crate) use longship_abi::window::{address, base};

use longship_abi::window::{ALIGNMENT, HUBS, METADATA, set_base};
use longship_gc::Mapping;
use parking_lot::Mutex;
use std::io;
use std::ops::Range;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

static RESERVATION: OnceLock<Mapping> = OnceLock::new();

/// Chooses the window's place, before anything is put in it. A program that embeds the VM may have taken the low addresses.
pub(crate) fn place(avoids_low_addresses: bool) -> io::Result<()> {
    let needed = HUBS.start as usize..METADATA.start as usize + super::HUGE_PAGE_SIZE;
    let is_taken = || Mapping::reserve_at(needed).is_err_and(|error| error.kind() == io::ErrorKind::AlreadyExists);
    if avoids_low_addresses || is_taken() {
        let reservation = Mapping::reserve_aligned(METADATA.end as usize, ALIGNMENT)
            .map_err(|error| super::refusal(format_args!("code and metadata"), &error))?;
        set_base(RESERVATION.get_or_init(|| reservation).start());
    }
    Ok(())
}

/// The offset of something that lies in the window.
#[inline]
pub(crate) fn offset_of<T: ?Sized>(value: &T) -> u32 {
    let address = std::ptr::from_ref(value).addr();
    assert!(contains(address), "metadata lies in the window");
    address as u32
}

#[inline]
pub(crate) fn contains(address: usize) -> bool {
    address.wrapping_sub(base()) < METADATA.end as usize
}

/// A part of the window, which is mapped as it fills.
pub(crate) struct Part {
    name: &'static str,
    range: Range<usize>,
    is_executable: bool,
    mapped_end: AtomicUsize,
    mappings: Mutex<Vec<Mapping>>,
}

impl Part {
    pub fn new(name: &'static str, offsets: Range<u32>, is_executable: bool) -> io::Result<Self> {
        let range = address(offsets.start)..address(offsets.end);
        let part = Self { name, mapped_end: range.start.into(), range, is_executable, mappings: Mutex::default() };
        part.grow(part.range.start + 1).map_err(|error| part.refusal(&error))?;
        Ok(part)
    }

    pub fn range(&self) -> Range<usize> {
        self.range.clone()
    }

    pub fn mapped(&self) -> Range<usize> {
        self.range.start..self.mapped_end.load(Ordering::Acquire)
    }

    fn refusal(&self, error: &io::Error) -> io::Error {
        super::refusal(format_args!("{}", self.name), error)
    }

    fn try_map_up_to(&self, end: usize) -> io::Result<()> {
        if end > self.range.end {
            crate::fatal(format_args!("{} is full", self.name));
        }
        if end > self.mapped().end { self.grow(end) } else { Ok(()) }
    }

    /// Ends the VM if the space is too small or the system refuses.
    pub fn map_up_to(&self, end: usize) {
        self.try_map_up_to(end).unwrap_or_else(|error| crate::fatal(format_args!("{}", self.refusal(&error))));
    }

    /// Maps `size` bytes at `start`, above which nothing is in use, or past what others have mapped there. Returns their start.
    pub fn map_from(&self, mut start: usize, size: usize) -> usize {
        while self.try_map_up_to(start + size).is_err_and(|error| error.kind() == io::ErrorKind::AlreadyExists) {
            start = self.mapped_end.fetch_add(super::HUGE_PAGE_SIZE, Ordering::Release) + super::HUGE_PAGE_SIZE;
        }
        self.map_up_to(start + size);
        start
    }

    fn grow(&self, end: usize) -> io::Result<()> {
        let mut mappings = self.mappings.lock();
        let more = self.mapped().end..end.next_multiple_of(super::HUGE_PAGE_SIZE);
        if !more.is_empty() {
            match RESERVATION.get() {
                Some(window) if self.is_executable => window.commit_executable(more.clone())?,
                Some(window) => window.commit(more.clone())?,
                None => mappings.push(Mapping::at(more.clone(), self.is_executable)?),
            }
            // Page faults are a third of the time that booting takes. Code and metadata are packed tightly, but hubs are few.
            if self.range.start != address(HUBS.start) {
                Mapping::prefer_huge_pages(more.clone());
            }
            self.mapped_end.store(more.end, Ordering::Release);
        }
        Ok(())
    }
}
