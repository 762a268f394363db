//! The part of a class that generated code and the collector read.

use super::{Class, Owner};
use crate::heap::RootCell;
use crate::memory::window;
use longship_abi::hub::SECONDARY_ENTRY_SIZE;
use longship_abi::{hub, object};
use longship_classfile::{Kind, Name};
use longship_gc::Strength;
use std::hash::BuildHasher;
use std::mem::offset_of;
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicU32, Ordering::Relaxed};

pub(super) const DISPLAY_DEPTH: usize = hub::DISPLAY_DEPTH as usize;

/// How the collector finds an object's size and references.
#[derive(Copy, Clone, Debug, PartialEq, Eq)]
pub(crate) enum Shape {
    Instance,
    /// An instance whose referent is not among its class's reference fields.
    Reference(Strength),
    /// A `Class` object, followed by the static fields of the class that it stands for.
    Mirror,
    /// A `StackChunk`, followed by the frames of a continuation.
    StackChunk,
    /// Also a flat array whose elements hold no references.
    PrimitiveArray,
    /// Also a flat array whose elements hold some.
    ReferenceArray,
}

impl Shape {
    #[inline(always)]
    pub fn traced_as(self) -> longship_gc::Shape {
        match self {
            Self::Instance | Self::Mirror => longship_gc::Shape::Fields,
            Self::Reference(_) => longship_gc::Shape::Reference,
            Self::StackChunk => longship_gc::Shape::Frames,
            Self::PrimitiveArray => longship_gc::Shape::Leaf,
            Self::ReferenceArray => longship_gc::Shape::Elements,
        }
    }
}

/// See `abi::hub`. The vtable follows the structure.
#[repr(C)]
pub(crate) struct Hub {
    offset: u32,
    pub check_offset: u32,
    pub(super) display: [u32; DISPLAY_DEPTH],
    component: u32,
    pub size: u32,
    pub mirror: RootCell,
    secondary_table: u32,
    secondary_mask: u32,
    pub name_hash: u32,
    pub(super) is_initialized: AtomicBool,
    pub shape: Shape,
    pub element: Kind,
    pub element_shift: u8,
    /// Bit `i` is set if an instance has a reference at offset `4 * i`. Covers instances of up to 256 bytes. For a
    /// flat array it describes one element.
    pub reference_bits: u64,
    class: AtomicPtr<Class>,
    pub traits: u8,
    /// Whether an instance may keep classes from being unloaded: its own, or those that it is the mirror or loader of.
    pub keeps_owners: bool,
    /// Whether `Object.clone` has found that an instance may be cloned, and that copying its fields is all there is to do.
    pub has_been_cloned_plainly: AtomicBool,
    superclass: u32,
}

const _: () = {
    assert!(offset_of!(Hub, offset) == hub::SELF as usize);
    assert!(offset_of!(Hub, check_offset) == hub::CHECK_OFFSET as usize);
    assert!(offset_of!(Hub, display) == hub::DISPLAY as usize);
    assert!(offset_of!(Hub, component) == hub::COMPONENT as usize);
    assert!(offset_of!(Hub, size) == hub::SIZE as usize);
    assert!(offset_of!(Hub, mirror) == hub::MIRROR as usize);
    assert!(offset_of!(Hub, secondary_table) == hub::SECONDARY_TABLE as usize);
    assert!(offset_of!(Hub, secondary_mask) == hub::SECONDARY_MASK as usize);
    assert!(offset_of!(Hub, name_hash) == hub::NAME_HASH as usize);
    assert!(offset_of!(Hub, is_initialized) == hub::IS_INITIALIZED as usize);
    assert!(offset_of!(Hub, element_shift) == hub::ELEMENT_SHIFT as usize);
    assert!(offset_of!(Hub, traits) == hub::TRAITS as usize);
    assert!(offset_of!(Hub, superclass) == hub::SUPERCLASS as usize);
    assert!(size_of::<Hub>() == hub::VTABLE as usize);
};

/// See `abi::hub::NAME_HASH`.
fn name_hash(name: Name<'_>) -> u32 {
    (rustc_hash::FxBuildHasher.hash_one(name.0) as u32).wrapping_mul(SECONDARY_ENTRY_SIZE)
}

/// The entries in a table of these supertypes. It is at most half full, so that probes are short and always end, and is made
/// larger while that may spare a supertype its second probe, which optimized code leaves to a stub.
fn secondary_capacity(supertypes: &[(&Hub, usize)]) -> usize {
    const LARGEST_SPARSE: usize = 128;
    let is_direct = |capacity: usize| {
        let first_probe = |hub: &Hub| 1u128 << ((hub.name_hash / SECONDARY_ENTRY_SIZE) as usize % capacity);
        supertypes.iter().fold(0, |taken, (hub, _)| taken | first_probe(hub)).count_ones() as usize == supertypes.len()
    };
    let least = (2 * supertypes.len()).next_power_of_two();
    let mut choices = [least, 2 * least, 4 * least].into_iter().filter(|&capacity| capacity <= LARGEST_SPARSE);
    choices.clone().find(|&capacity| is_direct(capacity)).or(choices.next_back()).unwrap_or(least)
}

/// All that a hub is made from.
pub(super) struct HubPlan<'a> {
    /// Without the suffix of a hidden class, which differs from run to run.
    pub name: Name<'a>,
    /// The supertypes that are in the display, `Object` first, without the class itself.
    pub primary: &'a [u32],
    /// Whether the class is found through secondary tables rather than displays.
    pub is_secondary: bool,
    /// The secondary supertypes without the class itself, each with the size of its method table.
    pub secondary: &'a [(&'static Hub, usize)],
    pub shape: Shape,
    pub has_instances: bool,
    pub traits: u8,
    pub size: u32,
    pub references: &'a [u32],
    /// What `Class.getSuperclass` gives.
    pub superclass: Option<&'static Class>,
    pub component: Option<&'static Class>,
    pub element_shift: u32,
    pub vtable_length: usize,
    pub keeps_owners: bool,
}

impl Hub {
    pub(super) fn new(Owner { hubs, metadata, .. }: &Owner, plan: &HubPlan<'_>) -> &'static Self {
        let cache_size = if plan.has_instances { hub::INTERFACE_CACHE_SIZE as usize } else { 0 };
        let size = cache_size + size_of::<Self>() + plan.vtable_length * size_of::<u32>();
        let place = hubs.reserve(size, 1 << hub::ALIGN_SHIFT) + cache_size;
        let offset = place as u32;
        let mut display = [0; DISPLAY_DEPTH];
        display[..plan.primary.len()].copy_from_slice(plan.primary);
        let mut check_offset = hub::SELF;
        if !plan.is_secondary {
            display[plan.primary.len()] = offset;
            check_offset = hub::DISPLAY + size_of_val(plan.primary) as u32;
        }
        let table = metadata.words(2 * secondary_capacity(plan.secondary));
        let secondary_mask = size_of_val(table) as u32 - SECONDARY_ENTRY_SIZE;
        for &(supertype, method_count) in plan.secondary {
            let entry = Self::probe(table, supertype);
            entry[0].store(supertype.offset, Relaxed);
            entry[1].store(window::offset_of(metadata.words(method_count)), Relaxed);
        }
        for &(supertype, _) in plan.secondary {
            let first = &table[(supertype.name_hash & secondary_mask) as usize / size_of::<u32>()..];
            if first[0].load(Relaxed) != supertype.offset {
                first[1].fetch_or(hub::HAS_DISPLACED, Relaxed);
            }
        }
        let element = plan.component.map_or(Kind::Void, Class::kind);
        let bit = |&offset: &u32| 1u64.checked_shl(offset / size_of::<u32>() as u32).unwrap_or(0);
        let made = Self {
            offset,
            check_offset,
            display,
            component: plan.component.filter(|_| element == Kind::Reference).map_or(0, |class| class.hub.offset),
            superclass: plan.superclass.map_or(offset, |class| class.hub.offset),
            size: plan.size,
            mirror: RootCell::default(),
            secondary_table: window::offset_of(table),
            secondary_mask,
            name_hash: name_hash(plan.name),
            is_initialized: AtomicBool::new(false),
            shape: plan.shape,
            traits: plan.traits,
            element,
            element_shift: plan.element_shift as u8,
            reference_bits: plan.references.iter().map(bit).sum(),
            class: AtomicPtr::default(),
            keeps_owners: plan.keeps_owners,
            has_been_cloned_plainly: AtomicBool::new(false),
        };
        // SAFETY: the reservation is aligned, large enough, unshared and never unmapped.
        unsafe {
            (place as *mut Self).write(made);
            Self::at(offset)
        }
    }

    /// # Safety
    /// `offset` must be a hub's.
    pub unsafe fn at(offset: u32) -> &'static Self {
        // SAFETY: the caller's contract.
        unsafe { &*(window::address(offset) as *const Self) }
    }

    pub fn offset(&self) -> u32 {
        self.offset
    }

    /// `None` while the class is still being made, for those who have come by the hub in some other way than through it.
    pub fn finished_class(&self) -> Option<&'static Class> {
        let has_mirror = !self.mirror.is_null();
        std::sync::atomic::fence(std::sync::atomic::Ordering::Acquire);
        has_mirror.then(|| self.class())
    }

    pub fn class(&self) -> &'static Class {
        // SAFETY: `set_class` has stored a reference, before the class was published.
        unsafe { self.class.load(Relaxed).as_ref() }.expect("a hub gets its class before anyone sees it")
    }

    pub(super) fn set_class(&self, class: &'static Class) {
        self.class.store(std::ptr::from_ref(class).cast_mut(), Relaxed);
    }

    pub fn is_array(&self) -> bool {
        matches!(self.shape, Shape::PrimitiveArray | Shape::ReferenceArray)
    }

    #[inline]
    pub fn holds_pairs(&self) -> bool {
        self.traits & hub::HOLDS_PAIRS != 0
    }

    /// What must be allocated on top of an object's size, so that [`Hub::align`] has room.
    #[inline]
    pub fn slack(&self) -> usize {
        usize::from(self.traits & hub::HOLDS_PAIRS)
    }

    /// Where the object goes in memory that starts at `address`.
    #[inline]
    pub fn align(&self, address: usize) -> usize {
        address + (address & self.slack())
    }

    pub fn array_size(&self, length: usize) -> usize {
        (self.size as usize + (length << self.element_shift)).next_multiple_of(object::WORD_SIZE as usize)
    }

    pub(super) fn is_secondary(&self) -> bool {
        self.check_offset == hub::SELF
    }

    /// The entry of `table` that has `supertype`, or else the free one where it would go.
    fn probe(table: &'static [AtomicU32], supertype: &Hub) -> &'static [AtomicU32] {
        let mut index = (supertype.name_hash / SECONDARY_ENTRY_SIZE) as usize * 2;
        loop {
            let entry = &table[index & (table.len() - 1)..][..2];
            if [0, supertype.offset].contains(&entry[0].load(Relaxed)) {
                return entry;
            }
            index += 2;
        }
    }

    fn secondary_entry(&self, supertype: &Hub) -> Option<&'static [AtomicU32]> {
        let words = (self.secondary_mask + SECONDARY_ENTRY_SIZE) as usize / size_of::<u32>();
        // SAFETY: these are the address and the length of the table that `new` made.
        let table =
            unsafe { std::slice::from_raw_parts(window::address(self.secondary_table) as *const AtomicU32, words) };
        Some(Self::probe(table, supertype)).filter(|entry| entry[0].load(Relaxed) != 0)
    }

    #[inline]
    pub fn is_subtype_of(&self, other: &Hub) -> bool {
        if other.is_secondary() {
            self.has_secondary(other)
        } else {
            self.display[(other.check_offset - hub::DISPLAY) as usize / size_of::<u32>()] == other.offset
        }
    }

    #[inline(never)]
    fn has_secondary(&self, other: &Hub) -> bool {
        self.offset == other.offset || self.secondary_entry(other).is_some()
    }

    /// The entry for the method with this index in `interface`: 0 until a call has selected the implementation.
    pub(super) fn interface_entry(&self, interface: &Class, index: u32) -> Option<&'static AtomicU32> {
        assert!(interface.is_interface() && (index as usize) < interface.methods.len());
        let methods = window::address(self.secondary_entry(interface.hub)?[1].load(Relaxed) & !hub::HAS_DISPLACED)
            as *const AtomicU32;
        // SAFETY: the table has an entry for each of the interface's methods.
        Some(unsafe { &*methods.add(index as usize) })
    }

    /// # Safety
    /// `length` must be at most the `vtable_length` that the hub was made with.
    pub(super) unsafe fn vtable(&self, length: usize) -> &'static [AtomicU32] {
        // SAFETY: `new` reserved this many words after the structure.
        unsafe { std::slice::from_raw_parts(window::address(self.offset + hub::VTABLE) as *const AtomicU32, length) }
    }
}
