//! Places that hold a reference.

use longship_abi::REFERENCE_SHIFT;
use mmtk::util::{Address, ObjectReference};

/// The address of a full or a compressed reference, for the collector to read and update.
#[derive(Copy, Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Slot(usize);

impl Slot {
    /// Slots are 4-aligned, which leaves this bit to tell the two widths apart.
    const FULL: usize = 1;
    /// Fills a place that is written before it is read.
    pub(super) const NONE: Self = Self(0);

    /// # Safety
    /// While the slot is used, `address` must hold null or the 64-bit address of an object, and be the collector's alone.
    pub unsafe fn full(address: usize) -> Self {
        Self(address | Self::FULL)
    }

    /// # Safety
    /// As for [`Slot::full`], with a compressed reference.
    pub unsafe fn compressed(address: usize) -> Self {
        Self(address)
    }

    pub fn address(self) -> usize {
        self.0 & !Self::FULL
    }

    /// The referent's address, or 0.
    #[inline]
    pub fn get(self) -> usize {
        // SAFETY: the constructors' contract.
        unsafe {
            if self.0 & Self::FULL == 0 {
                ((self.0 as *const u32).read() as usize) << REFERENCE_SHIFT
            } else {
                ((self.0 - Self::FULL) as *const usize).read()
            }
        }
    }

    #[inline]
    pub fn set(self, address: usize) {
        // SAFETY: the constructors' contract.
        unsafe {
            if self.0 & Self::FULL == 0 {
                (self.0 as *mut u32).write((address >> REFERENCE_SHIFT) as u32);
            } else {
                ((self.0 - Self::FULL) as *mut usize).write(address);
            }
        }
    }
}

/// MMTk's name for the object at `address`; `None` for 0.
pub(super) fn reference_at(address: usize) -> Option<ObjectReference> {
    ObjectReference::from_raw_address(Address::from_ptr(address as *const u8))
}

pub(super) fn address_of(reference: ObjectReference) -> usize {
    reference.to_raw_address().as_usize()
}

impl mmtk::vm::slot::Slot for Slot {
    fn load(&self) -> Option<ObjectReference> {
        reference_at(self.get())
    }

    fn store(&self, object: ObjectReference) {
        self.set(address_of(object));
    }
}
