//! The slow paths of allocation.

use crate::mutator::zero;
use crate::regions::{MAX_ORDINARY_SIZE, REGION_SIZE};
use crate::space::{LargeRoom, Leave, OVERFLOW_SIZE, Space};
use crate::{Heap, Host, MIB, Mutator, Object};
use std::ops::Range;
use std::time::Duration;

/// A thread that has more than this to zero lets collections go on meanwhile.
const MAX_ZEROED_AT_ONCE: usize = 4 * MIB;
/// How much of the overflow errors may take.
const RESERVE_SIZE: usize = 2 * REGION_SIZE;
/// An allocation that would fit if native code held nothing in place tries again this often, with this much time between.
const PINNED_ATTEMPTS: u32 = 10;
const FIRST_PINNED_WAIT: Duration = Duration::from_millis(5);

/// What a thread needs.
#[derive(Copy, Clone)]
pub(crate) struct Request {
    pub size: usize,
    /// The size of the buffer that it would like instead.
    buffer: Option<usize>,
}

/// What it gets.
pub(crate) enum Grant {
    Buffer(Range<usize>),
    Object(Range<usize>),
    Large(LargeRoom),
}

/// Why an allocation fails although the whole heap has been collected for it.
pub(crate) enum Shortage {
    Exhausted,
    /// There is room, but objects that may not move for now split it.
    Pinned,
}

impl Request {
    fn new(mutator: &Mutator, size: usize) -> Self {
        Self { size, buffer: mutator.next_buffer_size() }
    }

    pub fn is_large(self) -> bool {
        self.size > MAX_ORDINARY_SIZE
    }

    /// Whether it would be granted if all that is free lay together.
    pub fn may_fit_in(self, space: &Space) -> bool {
        space.free_bytes() >= if self.is_large() { self.size } else { REGION_SIZE }
    }

    pub fn try_in(self, space: &mut Space, leave: Leave) -> Option<Grant> {
        match self.buffer {
            _ if self.is_large() => space.take_large(self.size, leave).map(Grant::Large),
            Some(buffer) => space.take_eden(self.size, buffer.max(self.size), leave).map(Grant::Buffer),
            None => space.take_eden(self.size, self.size, leave).map(Grant::Object),
        }
    }
}

impl<H: Host> Heap<H> {
    /// Zeroed memory for a young object, after as much collecting as that takes. `None` if it does not fit beside the live ones.
    ///
    /// `size` is a multiple of the heap's alignment. A large object's memory is aligned to more than any class asks for.
    ///
    /// # Safety
    /// Before the thread's next safepoint the memory must hold an object of this size, with its header.
    #[inline]
    pub unsafe fn allocate(&'static self, thread: &mut H::Thread, size: usize) -> Option<usize> {
        H::mutator(thread).bump(size).or_else(|| self.allocate_outside_buffer(thread, size))
    }

    #[inline(never)]
    fn allocate_outside_buffer(&'static self, thread: &mut H::Thread, size: usize) -> Option<usize> {
        let request = Request::new(H::mutator(thread), size);
        let at_hand = request.try_in(&mut self.space.lock(), Leave::None);
        match at_hand.or_else(|| self.collect_for(thread, request))? {
            Grant::Large(room) => Some(self.prepare_large(thread, room, size)),
            grant => Some(Self::prepare_ordinary(H::mutator(thread), grant, size)),
        }
    }

    /// The same for an ordinary object, without a safepoint. The heap may go past its limits for it, and the thread must then
    /// soon call [`Heap::collect_if_due`]. `None` if even that is not enough.
    ///
    /// # Safety
    /// As for [`Heap::allocate`].
    pub unsafe fn allocate_at_once(&self, mutator: &Mutator, size: usize, on_debt: impl FnOnce()) -> Option<usize> {
        assert!(size <= MAX_ORDINARY_SIZE);
        mutator.bump(size).or_else(|| {
            let request = Request::new(mutator, size);
            let mut space = self.space.lock();
            let grant = request.try_in(&mut space, Leave::None).or_else(|| {
                on_debt();
                request.try_in(&mut space, Leave::IntoOverflow(OVERFLOW_SIZE))
            });
            drop(space);
            Some(Self::prepare_ordinary(mutator, grant?, size))
        })
    }

    /// The same for the objects that report an exhausted heap, which another collection would not help. There is little such room.
    ///
    /// # Safety
    /// As for [`Heap::allocate`].
    pub unsafe fn allocate_in_reserve(&self, mutator: &Mutator, size: usize) -> Option<usize> {
        let request = Some(Request { size, buffer: None }).filter(|request| !request.is_large())?;
        let grant = request.try_in(&mut self.space.lock(), Leave::IntoOverflow(RESERVE_SIZE))?;
        Some(Self::prepare_ordinary(mutator, grant, size))
    }

    /// Makes up for [`Heap::allocate_at_once`].
    pub fn collect_if_due(&'static self, thread: &mut H::Thread) {
        let mut collector = H::blocking(thread, || self.lock_collector());
        if self.space.lock().is_eden_full() {
            let nothing = Request { size: self.encoding.alignment() as usize, buffer: None };
            _ = H::blocking(thread, || collector.make_room(self, nothing));
        }
    }

    fn collect_for(&'static self, thread: &mut H::Thread, request: Request) -> Option<Grant> {
        for attempt in 0..PINNED_ATTEMPTS {
            // The lock is held until the thread runs again, so no other collection can take back what this one grants.
            let mut collector = H::blocking(thread, || self.lock_collector());
            // Another thread may have collected meanwhile.
            if let Some(grant) = request.try_in(&mut self.space.lock(), Leave::None) {
                return Some(grant);
            }
            match H::blocking(thread, || collector.make_room(self, request)) {
                Ok(grant) => return Some(grant),
                Err(Shortage::Exhausted) => break,
                Err(Shortage::Pinned) => drop(collector),
            }
            H::blocking(thread, || std::thread::sleep(FIRST_PINNED_WAIT * (1 << attempt)));
        }
        None
    }

    fn prepare_ordinary(mutator: &Mutator, grant: Grant, size: usize) -> usize {
        match grant {
            Grant::Buffer(buffer) => {
                // SAFETY: it has been granted to this thread.
                unsafe { mutator.install_buffer(buffer) };
                mutator.bump(size).expect("a buffer holds the object that it is for")
            }
            Grant::Object(range) => {
                mutator.count_outside_buffer(size);
                // SAFETY: likewise.
                unsafe { zero(range.clone()) };
                range.start
            }
            Grant::Large(_) => unreachable!("the object is ordinary"),
        }
    }

    fn prepare_large(
        &'static self,
        thread: &mut H::Thread,
        LargeRoom { range, dirty }: LargeRoom,
        size: usize,
    ) -> usize {
        // SAFETY: the room is this thread's, and no collection touches one that is unfinished.
        let zero_all = || dirty.iter().for_each(|part| unsafe { zero(part.clone()) });
        if size > MAX_ZEROED_AT_ONCE {
            // One such object can be a spike by itself, whose memory must go back although no collection follows.
            self.start_control_thread();
            H::blocking(thread, zero_all);
        } else {
            zero_all();
        }
        H::mutator(thread).count_outside_buffer(size);
        // SAFETY: only a collection looks at it, and by then it has its header.
        self.space.lock().finish_large(unsafe { Object::at_unchecked(range.start) }, range.clone());
        range.start
    }
}
