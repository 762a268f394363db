//! What the VM must know about a call, before locations and offsets exist.

use super::Value;
use longship_compiler::interface::{self, ExceptionAction, Location, ReferenceLocation, Site};

#[derive(Clone, Debug)]
pub struct Safepoint {
    /// Without its offset, its map and its action, and with a [`hole`] for each of `values`.
    pub site: Site,
    /// What the frames need from registers and spill slots.
    pub values: Vec<Value>,
    /// The reference map, once it is derived.
    pub references: Vec<ReferenceLocation>,
}

/// Stands for the location of one of [`Safepoint::values`] until that is known.
pub fn hole(index: usize) -> interface::Value {
    interface::Value::Primitive(Location::Stack(index as u32))
}

impl Safepoint {
    pub fn into_site(self, return_offset: u32, on_exception: ExceptionAction) -> Site {
        let Self { mut site, values, references } = self;
        let in_frames = site.frames.iter_mut().flat_map(|frame| frame.slots.iter_mut().chain([&mut frame.method_lock]));
        let in_objects = site
            .objects
            .iter_mut()
            .flat_map(|it| it.fields.iter_mut().map(|field| &mut field.2).chain([&mut it.existing, &mut it.presence]));
        for content in in_frames.chain(in_objects).chain(&mut site.elided_locks) {
            let interface::Value::Primitive(Location::Stack(index)) = *content else { continue };
            let (location, class) = (values[index as usize].allocated(), values[index as usize].class);
            *content = match class.is_reference() {
                true => interface::Value::Reference(ReferenceLocation {
                    location,
                    is_compressed: class == super::Class::Compressed,
                }),
                false => interface::Value::Primitive(location),
            };
        }
        Site { return_offset, references: references.into(), on_exception, ..site }
    }
}
