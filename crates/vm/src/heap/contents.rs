//! Reading any object's fields and elements while the world is stopped, for heap dumps and agents. Nothing is allocated for a flat value.

use super::{Obj, encoding};
use crate::values::Flat;
use crate::{Class, Field, StoppedWorld, vm};
use longship_abi::{header, storage_shift};
use longship_classfile::Kind;

/// Tells a flat value from what starts at the same address. No address reaches that high.
const NESTING: usize = 1 << 56;

/// An instance, or a value that lies flat in something.
#[derive(Copy, Clone)]
pub struct Instance<'w> {
    pub class: &'w Class,
    /// The address of an object. For a flat value, a number that no other has.
    pub id: usize,
    /// Where its header is, or would be.
    base: usize,
}

/// What a field or an element holds.
#[derive(Copy, Clone)]
pub enum Datum<'w> {
    /// Zero-extended.
    Primitive(Kind, u64),
    Reference(Option<Obj<'w>>),
    Flat(Instance<'w>),
}

/// A field, with what reading it takes at hand.
#[derive(Copy, Clone)]
struct Place {
    offset: usize,
    kind: Kind,
    flat: Option<Flat>,
}

impl Place {
    fn of(field: &Field) -> Self {
        Self { offset: field.offset() as usize, kind: field.kind(), flat: field.flat }
    }

    /// # Safety
    /// The holder must have such a field, and no object may move during `'w`.
    #[inline]
    unsafe fn read<'w>(self, holder: Instance<'w>) -> Datum<'w> {
        let address = holder.base + self.offset;
        // SAFETY: the caller's contract.
        unsafe {
            match self.flat {
                Some(flat) if flat.has_marker && *((address + flat.form().marker as usize) as *const u8) == 0 => {
                    Datum::Reference(None)
                }
                Some(flat) => {
                    let id = address + (holder.id / NESTING + 1) * NESTING;
                    Datum::Flat(Instance { class: flat.class, id, base: address - header::SIZE as usize })
                }
                None if self.kind == Kind::Reference => {
                    Datum::Reference(Obj::from_address(encoding().decompress(*(address as *const u32))))
                }
                None => Datum::Primitive(
                    self.kind,
                    match storage_shift(self.kind) {
                        0 => (*(address as *const u8)).into(),
                        1 => (*(address as *const u16)).into(),
                        2 => (*(address as *const u32)).into(),
                        _ => *(address as *const u64),
                    },
                ),
            }
        }
    }
}

/// Some instance fields of a class and its superclasses, in an order of the user's choice.
pub struct FieldReader<'w> {
    class: &'w Class,
    places: Box<[Place]>,
}

impl<'w> FieldReader<'w> {
    pub fn new(class: &'w Class, fields: impl Iterator<Item = &'w Field>) -> Self {
        let check = |field: &&Field| assert!(!field.is_static() && class.is_subtype_of(field.class()));
        Self { class, places: fields.inspect(check).map(Place::of).collect() }
    }

    #[inline]
    pub fn read(&self, instance: Instance<'w>) -> impl Iterator<Item = Datum<'w>> {
        assert!(instance.class == self.class);
        // SAFETY: `new` has checked the fields against the class, and an instance lasts no longer than its object stays.
        self.places.iter().map(move |place| unsafe { place.read(instance) })
    }
}

impl<'w> From<Obj<'w>> for Instance<'w> {
    #[inline]
    fn from(object: Obj<'w>) -> Self {
        Self { class: object.class(), id: object.address(), base: object.address() }
    }
}

impl<'w> Obj<'w> {
    /// For an instance or, with a static field, its class's mirror.
    pub fn datum_of(self, field: &Field) -> Datum<'w> {
        assert!(field.belongs_to(self));
        // SAFETY: the object has the field.
        unsafe { Place::of(field).read(self.into()) }
    }

    /// The elements of an array of references or of flat values.
    #[inline]
    pub fn element_data(self) -> impl ExactSizeIterator<Item = Datum<'w>> {
        assert_eq!(self.class().component().map(Class::kind), Some(Kind::Reference));
        let (first, shift, flat) = (self.hub().size as usize, self.hub().element_shift, self.class().flat_elements());
        let place = move |index: usize| Place { offset: first + (index << shift), kind: Kind::Reference, flat };
        // SAFETY: the array has these elements.
        (0..self.length()).map(move |index| unsafe { place(index).read(self.into()) })
    }
}

/// Why an object is alive whatever threads do.
#[derive(Copy, Clone, PartialEq, Eq)]
pub enum GlobalRoot {
    /// The mirror of a class that is never unloaded.
    Class,
    /// A global reference of JNI's, or one that the VM holds in the same way.
    Reference,
    /// A constant of such a class.
    Constant,
    Monitor,
}

impl StoppedWorld {
    pub fn global_roots(&self) -> Vec<(Obj<'_>, GlobalRoot)> {
        let (made, adopted) = vm().heap.strong_roots.made_and_adopted();
        let kinds = [
            (made, GlobalRoot::Reference),
            (adopted, GlobalRoot::Constant),
            (vm().monitors.slots(), GlobalRoot::Monitor),
        ];
        let slots = kinds.into_iter().flat_map(|(slots, kind)| slots.into_iter().map(move |slot| (slot, kind)));
        let name = |(slot, kind): (super::Slot, _)| {
            // SAFETY: the collector keeps roots current, and cannot run now.
            let object = unsafe { Obj::from_address(super::SlotAccess::get(slot)) }?;
            let is_class = kind == GlobalRoot::Constant && crate::lang::known::CLASS.has_instance(object);
            Some((object, if is_class { GlobalRoot::Class } else { kind }))
        };
        slots.filter_map(name).collect()
    }

    /// The elements of a primitive array, which no thread changes but from native code.
    pub fn primitive_bytes<'w>(&'w self, array: Obj<'w>) -> &'w [u8] {
        let kind = array.class().component().and_then(Class::primitive_kind).expect("it is a primitive array");
        // SAFETY: the array has that many bytes, and stays in place.
        unsafe {
            std::slice::from_raw_parts(array.elements_address() as *const u8, array.length() << storage_shift(kind))
        }
    }
}

impl Class {
    /// The objects that its constants have been resolved to, each with its index in the pool.
    pub fn resolved_constants<'t>(&'t self, thread: &'t crate::Thread) -> Vec<(u16, Obj<'t>)> {
        let Some(constants) = self.file().map(|_| self.latest_constants()) else { return Vec::new() };
        let pool = constants.pool();
        let resolved = |index| match pool.get(index)? {
            _ if pool.class_name(index).is_some() => Some(constants.peek_class(index)?.mirror(thread)),
            _ if pool.string(index).is_some() => match constants.peek_loaded(index)? {
                crate::class::Loaded::Object(object) => Some(object.get(thread)),
                _ => None,
            },
            _ => None,
        };
        (1..pool.len() as u16).filter_map(|index| Some((index, resolved(index)?))).collect()
    }
}
