//! A direct reference to an object, and its header.

use crate::class::{Class, Hub, Shape};
use crate::thread::Thread;
use crate::{Engine, Execution};
use longship_abi::{header, hub, object};
use std::marker::PhantomData;
use std::num::NonZeroUsize;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// The address of an object. It borrows the thread, and whatever may reach a safepoint takes the thread mutably, so an
/// `Obj` cannot outlive the object's place. To keep an object longer, take a [`Handle`](crate::Handle).
#[derive(Copy, Clone, Debug, PartialEq, Eq)]
pub struct Obj<'t>(NonZeroUsize, PhantomData<&'t Thread>);

impl<'t> Obj<'t> {
    /// # Safety
    /// `address` must be 0 or the address of an object that does not move during `'t`.
    #[inline]
    pub unsafe fn from_address(address: usize) -> Option<Self> {
        NonZeroUsize::new(address).map(|address| Self(address, PhantomData))
    }

    #[inline]
    pub fn address(self) -> usize {
        self.0.get()
    }

    /// The address of an object, or 0 for null.
    pub fn address_or_null(object: Option<Self>) -> usize {
        object.map_or(0, Self::address)
    }

    #[inline]
    pub(crate) fn header(self) -> &'t AtomicU64 {
        // SAFETY: every object starts with an aligned header, and stays in place during `'t`.
        unsafe { &*(self.address() as *const AtomicU64) }
    }

    #[inline]
    pub(crate) fn hub(self) -> &'t Hub {
        let index = (self.header().load(Relaxed) >> header::CLASS_SHIFT) as u32;
        // SAFETY: allocation wrote the index of a hub, and it never changes.
        unsafe { Hub::at(index << hub::ALIGN_SHIFT) }
    }

    pub fn class(self) -> &'t Class {
        self.hub().class()
    }

    #[inline]
    pub fn is_instance_of(self, class: &Class) -> bool {
        self.hub().is_subtype_of(class.hub())
    }

    /// The bytes that the object takes.
    #[inline]
    pub fn size(self) -> usize {
        super::encoding().align(self.size_by(self.hub()))
    }

    /// The same before it is rounded up to the heap's alignment, for a caller that has the object's hub at hand.
    #[inline(always)]
    pub(super) fn size_by(self, hub: &Hub) -> usize {
        if hub.shape == Shape::Instance {
            hub.size as usize
        } else if hub.is_array() {
            hub.array_size(self.length_unchecked())
        } else {
            self.size_by_shape(hub)
        }
    }

    /// Out of line, so that a plain instance costs no jump through a table.
    #[inline(never)]
    fn size_by_shape(self, hub: &Hub) -> usize {
        match hub.shape {
            Shape::Instance | Shape::Reference(_) => hub.size as usize,
            Shape::StackChunk => Engine::size_with_frozen_frames(self),
            Shape::Mirror => crate::lang::mirror::size(self),
            Shape::PrimitiveArray | Shape::ReferenceArray => hub.array_size(self.length_unchecked()),
        }
    }

    /// The length field of an object that is known to be an array.
    #[inline]
    pub(super) fn length_unchecked(self) -> usize {
        // SAFETY: reading within the object or its alignment padding; every caller has seen that it is an array.
        unsafe { ((self.address() + object::ARRAY_LENGTH as usize) as *const u32).read() as usize }
    }

    /// The identity hash, or 0 if it has none yet.
    pub(super) fn assigned_hash(self) -> u32 {
        ((self.header().load(Relaxed) >> header::HASH_SHIFT) & header::HASH_MASK) as u32
    }

    /// The identity hash, if something has asked for it.
    pub fn existing_hash(self) -> Option<i32> {
        Some(self.assigned_hash() as i32).filter(|&hash| hash != 0)
    }

    /// Makes `hash` the identity hash unless there is one. Returns the one that it has then.
    pub(super) fn offer_hash(self, hash: u32) -> u32 {
        let with_hash = |word: u64| {
            ((word >> header::HASH_SHIFT) & header::HASH_MASK == 0)
                .then_some(word | u64::from(hash) << header::HASH_SHIFT)
        };
        _ = self.header().fetch_update(Relaxed, Relaxed, with_hash);
        self.assigned_hash()
    }

    /// `System.identityHashCode`: assigned at the first request, and never 0.
    pub fn identity_hash(self, thread: &Thread) -> i32 {
        if self.is_value() && self.assigned_hash() == 0 {
            self.assign_value_hash(thread);
        }
        let mut hash = self.assigned_hash();
        while hash == 0 {
            hash = self.offer_hash((thread.next_hash() & header::HASH_MASK) as u32);
        }
        hash as i32
    }
}
