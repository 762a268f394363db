//! Places that hold a reference.

use crate::Object;
use longship_abi::Encoding;
use std::sync::atomic::{AtomicU32, AtomicUsize, Ordering::Relaxed};

/// The address of a full or a compressed reference. Slots are 4-aligned, which leaves two bits for tags.
#[derive(Copy, Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Slot(usize);

impl Slot {
    const FULL: usize = 1;
    const IN_OLD_OBJECT: usize = 2;
    const TAGS: usize = Self::FULL | Self::IN_OLD_OBJECT;

    /// # Safety
    /// While the slot is used, `address` must hold null or the 64-bit address of an object.
    #[inline(always)]
    pub unsafe fn full(address: usize) -> Self {
        Self(address | Self::FULL)
    }

    /// # Safety
    /// As for [`Slot::full`], with a compressed reference.
    #[inline(always)]
    pub unsafe fn compressed(address: usize) -> Self {
        // SAFETY: a compressed reference is aligned. Knowing so lets the test of the tag fold away.
        unsafe { std::hint::assert_unchecked(address & Self::TAGS == 0) };
        Self(address)
    }

    #[inline(always)]
    pub fn address(self) -> usize {
        self.0 & !Self::TAGS
    }

    /// The same slot, with a note of whether a remembered set must know what it points at.
    #[inline(always)]
    pub(crate) fn held_by(self, is_old: bool) -> Self {
        Self(self.0 | if is_old { Self::IN_OLD_OBJECT } else { 0 })
    }

    #[inline(always)]
    pub(crate) fn is_in_old_object(self) -> bool {
        self.0 & Self::IN_OLD_OBJECT != 0
    }

    #[inline(always)]
    pub fn load(self, encoding: Encoding) -> Option<Object> {
        // SAFETY: the constructors' contract.
        unsafe {
            Object::at(if self.0 & Self::FULL == 0 {
                encoding.decompress(AtomicU32::from_ptr(self.address() as *mut u32).load(Relaxed))
            } else {
                AtomicUsize::from_ptr(self.address() as *mut usize).load(Relaxed)
            })
        }
    }

    /// Stores with no barrier.
    #[inline(always)]
    pub fn store(self, object: Option<Object>, encoding: Encoding) {
        self.store_address(object.map_or(0, Object::address), encoding);
    }

    /// The same for a place that the object has yet to be moved to.
    #[inline(always)]
    pub(crate) fn store_address(self, address: usize, encoding: Encoding) {
        // SAFETY: the constructors' contract.
        unsafe {
            if self.0 & Self::FULL == 0 {
                AtomicU32::from_ptr(self.address() as *mut u32).store(encoding.compress(address), Relaxed);
            } else {
                AtomicUsize::from_ptr(self.address() as *mut usize).store(address, Relaxed);
            }
        }
    }
}
