//! `Class` objects. Each is followed by the static fields of the class that it stands for.

use super::known::CLASS;
use crate::class::{Hub, Shape};
use crate::{Access, Class, Definition, FieldKey, Obj, Result, Thread, vm};
use longship_abi::object::MAX_INLINE_SIZE;
use std::ops::Range;

/// The injected field with the address of the hub that a mirror stands for.
pub(crate) const HUB_FIELD: &str = "vm$hub";

static HUB: FieldKey<i32> = FieldKey::new(&CLASS, HUB_FIELD);

/// The offset of the first static field.
pub(crate) fn statics_base() -> u32 {
    CLASS.loaded().hub().size
}

pub(crate) fn create(thread: &mut Thread, class: &Class, definition: &Definition) -> Result<()> {
    let size = statics_base() + class.statics().size;
    let mirror = match thread.local().is_prefetching.get() && size <= MAX_INLINE_SIZE {
        true => thread.new_group_at_once(CLASS.loaded(), 0, size as usize),
        false => thread.allocate(CLASS.loaded(), size as usize)?,
    };
    HUB.set(mirror, class.hub().offset() as i32);
    class.owner().adopt(&class.hub().mirror, mirror);
    vm().library.complete_mirror(thread, class, class.mirror(thread), definition);
    Ok(())
}

pub(crate) fn try_class_of(object: Obj<'_>) -> Option<&Class> {
    // SAFETY: a mirror has the field, which `create` sets to a hub's address and which Java code cannot see.
    let read = || unsafe { Hub::at(object.load::<i32>(HUB.offset(), Access::Plain) as u32) }.class();
    (object.hub().shape == Shape::Mirror).then(read)
}

pub(crate) fn class_of(mirror: Obj<'_>) -> &Class {
    try_class_of(mirror).expect("the object is a Class")
}

pub(crate) fn size(mirror: Obj<'_>) -> usize {
    (mirror.hub().size + class_of(mirror).statics().size) as usize
}

/// The offsets between which the static reference fields lie.
pub(crate) fn static_references(mirror: Obj<'_>) -> Range<usize> {
    let (base, references) = (mirror.hub().size, &class_of(mirror).statics().references);
    (base + references.start) as usize..(base + references.end) as usize
}
