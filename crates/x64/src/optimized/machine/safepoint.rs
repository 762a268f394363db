//! What the VM must know about a call, before locations and offsets exist.

use super::Value;
use longship_compiler::interface::{self, ExceptionAction, FrameDescription, ReferenceLocation, Resume, Site, Trap};

#[derive(Debug)]
pub struct Safepoint {
    /// Outermost first. The slots that `holes` names are still `Dead`.
    pub frames: Box<[FrameDescription]>,
    pub holes: Vec<Hole>,
    /// What the frames need from registers and spill slots.
    pub values: Vec<Value>,
    pub resume: Resume,
    pub trap: Option<Trap>,
    /// The reference map, once it is derived.
    pub references: Vec<ReferenceLocation>,
}

/// A slot whose content is known only after allocation.
#[derive(Copy, Clone, Debug)]
pub struct Hole {
    pub frame: u32,
    /// The index after the last slot stands for the method's lock.
    pub slot: u32,
    /// An index into [`Safepoint::values`].
    pub value: u32,
}

impl Safepoint {
    pub fn into_site(mut self, return_offset: u32, on_exception: ExceptionAction) -> Site {
        for hole in self.holes {
            let value = self.values[hole.value as usize];
            let location = value.allocated();
            let frame = &mut self.frames[hole.frame as usize];
            *frame.slots.get_mut(hole.slot as usize).unwrap_or(&mut frame.method_lock) = if value.class.is_reference() {
                let is_compressed = value.class == super::Class::Compressed;
                interface::Value::Reference(ReferenceLocation { location, is_compressed })
            } else {
                interface::Value::Primitive(location)
            };
        }
        let Self { frames, resume, trap, references, .. } = self;
        Site { return_offset, references: references.into(), frames, resume, on_exception, trap }
    }
}
