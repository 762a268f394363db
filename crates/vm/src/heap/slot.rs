//! Places that hold a reference, and how references are compressed.

use longship_abi::Encoding;
use longship_gc::{Object, Slot};
use std::sync::atomic::{AtomicU32, AtomicUsize, Ordering::Relaxed};

/// The heap's encoding, where every access to a reference finds it without going through the VM.
static SHIFT: AtomicU32 = AtomicU32::new(0);
static BASE: AtomicUsize = AtomicUsize::new(0);

/// For the start of the VM, before there is an object.
pub(super) fn set_encoding(encoding: Encoding) {
    SHIFT.store(encoding.shift, Relaxed);
    BASE.store(encoding.base, Relaxed);
}

#[inline(always)]
pub(crate) fn encoding() -> Encoding {
    Encoding { shift: SHIFT.load(Relaxed), base: BASE.load(Relaxed) }
}

/// A slot's contents as an address, which is 0 for null.
pub(crate) trait SlotAccess {
    fn get(self) -> usize;

    /// Stores with no barrier.
    fn set(self, object: Option<super::Obj<'_>>);
}

impl SlotAccess for Slot {
    #[inline]
    fn get(self) -> usize {
        self.load(encoding()).map_or(0, Object::address)
    }

    #[inline]
    fn set(self, object: Option<super::Obj<'_>>) {
        // This may publish a new object, whose header and fields must come first.
        std::sync::atomic::fence(std::sync::atomic::Ordering::Release);
        self.store(object.map(Object::from), encoding());
    }
}
