//! An object's address, and the collector's bits in its header.

use crate::KIB;
use longship_abi::header::{CARD_MARKED, HAS_DIRTY_CARDS, INFLATED, LOCKED, NEEDS_BARRIER};
use std::num::NonZeroUsize;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// Where a class asks for more than the heap's alignment, so that 16 bytes can be accessed atomically.
pub const PAIR_ALIGNMENT: usize = 16;

/// Two bits that are 0 outside a pause, and else one of the next three values.
pub(crate) const STATE: u64 = 0b11;
/// The object has been reached, and stays where it is without changing its generation.
pub(crate) const KEPT: u64 = 0b01;
/// A worker has claimed the object and is copying it.
pub(crate) const BEING_COPIED: u64 = 0b10;
/// The rest of the header is the address of the copy.
pub(crate) const FORWARDED: u64 = 0b11;

/// The number of collections that a young object has survived. All three bits are set in an old one.
pub(crate) const AGE_SHIFT: u32 = 4;
pub(crate) const AGE: u64 = 0b111 << AGE_SHIFT;
pub(crate) const AGES: usize = 8;
/// Set while a concurrent worker reads a frozen stack. In other objects the bit is `header::RESERVED`, which no pause meets.
pub(crate) const BEING_READ: u64 = 1 << 7;

const _: () =
    assert!((STATE | AGE | BEING_READ) & (LOCKED | INFLATED | NEEDS_BARRIER | CARD_MARKED | HAS_DIRTY_CARDS) == 0);

/// Arrays of references are card-marked from this size on. Every store into one takes the barrier's slow path, but it does not
/// cost a scan of the whole array.
const MIN_CARD_MARKED_SIZE: usize = 16 * KIB;

/// The address of an object.
#[derive(Copy, Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[repr(transparent)]
pub struct Object(NonZeroUsize);

impl Object {
    /// `None` for 0.
    ///
    /// # Safety
    /// The object must have its header, and the result may be used only until that memory is freed.
    #[inline(always)]
    pub unsafe fn at(address: usize) -> Option<Self> {
        NonZeroUsize::new(address).map(Self)
    }

    /// # Safety
    /// As for [`Object::at`], and the address is not 0.
    #[inline(always)]
    pub(crate) unsafe fn at_unchecked(address: usize) -> Self {
        // SAFETY: the caller's contract.
        Self(unsafe { NonZeroUsize::new_unchecked(address) })
    }

    #[inline(always)]
    pub fn address(self) -> usize {
        self.0.get()
    }

    #[inline(always)]
    pub fn header(&self) -> &AtomicU64 {
        // SAFETY: the constructors' contract.
        unsafe { &*(self.address() as *const AtomicU64) }
    }

    /// Whether young collections leave the object alone. During a pause it must not have been forwarded.
    #[inline(always)]
    pub fn is_old(self) -> bool {
        is_old(self.header().load(Relaxed))
    }
}

#[inline(always)]
pub(crate) fn is_old(header: u64) -> bool {
    header & AGE == AGE
}

#[inline(always)]
pub(crate) fn age(header: u64) -> usize {
    ((header & AGE) >> AGE_SHIFT) as usize
}

/// The header of the same object when it is old and in no log.
#[inline(always)]
pub(crate) fn as_old(header: u64, shape: crate::Shape, size: usize) -> u64 {
    let has_cards = size >= MIN_CARD_MARKED_SIZE && shape == crate::Shape::Elements;
    header & !HAS_DIRTY_CARDS | AGE | NEEDS_BARRIER | if has_cards { CARD_MARKED } else { 0 }
}
