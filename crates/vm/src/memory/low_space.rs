//! A fixed range of low addresses, which is mapped as it fills.
//!
//! Little else in the process lies that low, so the rest needs no reservation, and does not count against its limits.

use longship_gc::Mapping;
use parking_lot::Mutex;
use std::io;
use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};

pub(crate) struct LowSpace {
    name: &'static str,
    range: Range<usize>,
    is_executable: bool,
    mapped_end: AtomicUsize,
    mappings: Mutex<Vec<Mapping>>,
}

impl LowSpace {
    pub fn new(name: &'static str, range: Range<usize>, is_executable: bool) -> io::Result<Self> {
        let space = Self { name, mapped_end: range.start.into(), range, is_executable, mappings: Mutex::default() };
        space.grow(space.range.start + 1).map_err(|error| space.refusal(&error))?;
        Ok(space)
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
            mappings.push(Mapping::at(more.clone(), self.is_executable)?);
            // Page faults are a third of the time that booting takes. Code and metadata are packed tightly, but hubs are few.
            if self.range != super::HUB_SPACE {
                Mapping::prefer_huge_pages(more.clone());
            }
            self.mapped_end.store(more.end, Ordering::Release);
        }
        Ok(())
    }
}
