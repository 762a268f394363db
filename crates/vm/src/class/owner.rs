//! What is unloaded as a whole: the classes of a loader, or one hidden class that its loader does not keep.
//!
//! Metadata lasts as long as its owner, and a marking keeps an owner that has:
//! - a reachable instance or mirror of one of its classes, or a reachable `ClassLoader`;
//! - a frame of one of its methods, or of code that was compiled with knowledge of its classes;
//! - a [`Pin`];
//! - another owner that is kept and [needs](Owner::need) it.
//!
//! So a reference to metadata borrows from its reason to be alive: from an [`Obj`] or a frame until the next safepoint, from other
//! metadata, or from a [`Kept`]. Only metadata's own fields, code and frames hold one as `&'static`, by way of [`unbound`], and
//! they lend it no further than they live themselves.

use super::{Class, Field, Loader, Method};
use crate::heap::{RootCell, Slot};
use crate::memory::metadata::{Arena, Space};
use crate::memory::window;
use crate::{Handle, Obj, Thread, vm};
use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use std::ops::Deref;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

/// The locks are taken only by running threads and by the collector.
pub(crate) struct Owner {
    pub(super) is_unloadable: bool,
    /// False from the start of a marking until that reaches the owner.
    is_reached: AtomicBool,
    pins: AtomicUsize,
    /// An estimate of the bytes that unloading would free.
    pub(super) weight: AtomicUsize,
    /// The bytes of its class files, unless they are the JDK's.
    pub(super) file_bytes: AtomicUsize,
    /// The references that are strong while the owner is reachable.
    cells: Mutex<Vec<&'static RootCell>>,
    /// The owners of the metadata that this one's points to, by address.
    needed: Mutex<FxHashMap<usize, &'static Owner>>,
    pub(super) classes: Mutex<Vec<&'static Class>>,
    /// Absent for a hidden class's own.
    pub(super) loader: std::sync::OnceLock<&'static Loader>,
    pub(super) metadata: Arena,
    pub(super) hubs: Arena,
}

impl Owner {
    pub(super) fn new(hubs: &'static Space, metadata: &'static Space, is_unloadable: bool) -> Self {
        Self {
            is_unloadable,
            is_reached: AtomicBool::new(true),
            pins: AtomicUsize::new(0),
            weight: AtomicUsize::new(0),
            file_bytes: AtomicUsize::new(0),
            cells: Mutex::default(),
            needed: Mutex::default(),
            classes: Mutex::default(),
            loader: Default::default(),
            metadata: Arena::new(metadata),
            hubs: Arena::new(hubs),
        }
    }

    /// Has `other` last as long as this owner does.
    pub(super) fn need(&self, other: &'static Owner) {
        if other.is_unloadable && !std::ptr::eq(self, other) {
            self.needed.lock().insert(std::ptr::from_ref(other).addr(), other);
        }
    }

    /// Sets a cell in this owner's memory, whose object then lives as long as the owner.
    pub fn adopt(&self, cell: &'static RootCell, object: Obj<'_>) {
        if self.is_unloadable {
            self.cells.lock().push(cell);
            vm().heap.strong_roots.adopt_while_young(cell, object);
        } else {
            vm().heap.strong_roots.adopt(cell, object);
        }
    }

    pub(super) fn hold(&self, object: Obj<'_>) -> Held {
        let cell = self.metadata.put(RootCell::default());
        self.adopt(cell, object);
        Held(cell)
    }

    /// The owner must be kept for another reason until this returns.
    pub(super) fn pin(&'static self) -> Option<Pin> {
        self.is_unloadable.then(|| {
            self.pins.fetch_add(1, Ordering::Relaxed);
            Pin(self)
        })
    }

    pub(super) fn begin_marking(&self) {
        self.is_reached.store(false, Ordering::Relaxed);
    }

    /// Reaches the owner if it is kept regardless. One that was reached earlier may have come to need others since.
    pub(super) fn reach_if_kept(&'static self, visit: &mut impl FnMut(Slot)) {
        if self.is_reached() {
            let needed: Vec<_> = self.needed.lock().values().copied().filter(|other| !other.is_reached()).collect();
            needed.into_iter().for_each(|other| other.reach(visit));
        } else if !self.is_unloadable || self.pins.load(Ordering::Acquire) > 0 {
            self.reach(visit);
        }
    }

    pub fn is_reached(&self) -> bool {
        self.is_reached.load(Ordering::Relaxed)
    }

    /// Keeps this owner and all that it needs, and shows the collector their references. A cell that is set later is
    /// a root of the next young collection, which shows it to the marker.
    #[inline]
    pub fn reach(&'static self, visit: &mut impl FnMut(Slot)) {
        if !self.is_reached() {
            self.reach_anew(visit);
        }
    }

    #[cold]
    fn reach_anew(&'static self, visit: &mut dyn FnMut(Slot)) {
        let mut pending = vec![self];
        while let Some(owner) = pending.pop() {
            if !owner.is_reached.swap(true, Ordering::Relaxed) {
                owner.slots().into_iter().for_each(&mut *visit);
                pending.extend(owner.needed.lock().values());
            }
        }
    }

    pub(super) fn slots(&self) -> Vec<Slot> {
        self.cells.lock().iter().map(|cell| cell.slot()).collect()
    }
}

/// Drops a reference's lifetime.
///
/// # Safety
/// The result must be used only while the owner of `metadata` is kept: because whatever stores it has that owner or
/// [needs](Owner::need) it, or is told when it dies.
pub(crate) unsafe fn unbound<T: ?Sized>(metadata: &T) -> &'static T {
    // SAFETY: the caller's contract, and metadata never moves.
    unsafe { &*std::ptr::from_ref(metadata) }
}

/// A class, a member or a loader that is not unloaded while this lives, for holding it across safepoints.
pub struct Kept<T: 'static> {
    metadata: &'static T,
    _pin: Option<Pin>,
}

impl<T> Deref for Kept<T> {
    type Target = T;

    fn deref(&self) -> &T {
        self.metadata
    }
}

impl<T> Kept<T> {
    fn new(metadata: &T, owner: &'static Owner) -> Self {
        // SAFETY: the pin keeps the owner, and `deref` lends the reference no longer than that lives.
        Self { metadata: unsafe { unbound(metadata) }, _pin: owner.pin() }
    }
}

impl Method {
    pub fn keep(&self) -> Kept<Self> {
        Kept::new(self, self.class().owner)
    }
}

impl Field {
    pub fn keep(&self) -> Kept<Self> {
        Kept::new(self, self.class().owner)
    }
}

impl Loader {
    pub fn keep(&self) -> Kept<Self> {
        Kept::new(self, self.owner)
    }
}

/// Keeps an owner from being unloaded.
pub(crate) struct Pin(&'static Owner);

impl Pin {
    pub fn owner(&self) -> &'static Owner {
        self.0
    }
}

impl Drop for Pin {
    fn drop(&mut self) {
        self.0.pins.fetch_sub(1, Ordering::Release);
    }
}

/// A reference from metadata to an object. Unlike a [`Root`](crate::Root), it does not keep a class from being unloaded.
pub struct Held(&'static RootCell);

impl Held {
    pub fn get<'t>(&self, thread: &'t Thread) -> Obj<'t> {
        self.0.get(thread).expect("a held object is not null")
    }

    pub fn handle(&self, thread: &Thread) -> Handle {
        thread.handle(self.get(thread))
    }

    /// The offset in the window of the word that holds the object's address.
    pub(crate) fn cell_offset(&self) -> u32 {
        window::offset_of(self.0)
    }
}

impl Class {
    pub(crate) fn owner(&self) -> &'static Owner {
        self.owner
    }

    /// Memory that lasts as long as the class.
    pub(crate) fn metadata(&self) -> &'static Arena {
        &self.owner.metadata
    }

    pub fn is_unloadable(&self) -> bool {
        self.owner.is_unloadable
    }

    /// Keeps `object` alive for as long as the class is.
    pub fn hold(&self, object: Obj<'_>) -> Held {
        self.owner.hold(object)
    }

    /// `None` for a class that is never unloaded. See [`Owner::pin`].
    pub(crate) fn pin(&self) -> Option<Pin> {
        self.owner.pin()
    }

    pub fn keep(&self) -> Kept<Self> {
        Kept::new(self, self.owner)
    }

    /// The class for good, if it is never unloaded.
    pub fn permanent(&self) -> Option<&'static Self> {
        (!self.is_unloadable()).then(|| self.hub.class())
    }

    /// The class as other metadata's fields hold it. Those must have its owner, or need it.
    pub(super) fn stored(&self) -> &'static Self {
        self.hub.class()
    }
}

impl<T: std::fmt::Debug> std::fmt::Debug for Kept<T> {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.metadata.fmt(out)
    }
}

impl<T: std::fmt::Display> std::fmt::Display for Kept<T> {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.metadata.fmt(out)
    }
}
