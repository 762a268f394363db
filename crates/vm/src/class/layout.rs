//! Where fields go.

use longship_classfile::Kind;
use longship_compiler::interface::layout::{header, object, storage_shift};
use std::cmp::Reverse;
use std::ops::Range;

/// The places of a class's fields.
#[derive(Default)]
pub(super) struct Layout {
    /// The room that subclasses start from.
    pub instance: Packer,
    /// The offsets of an instance's strong references, inherited ones included.
    pub references: Box<[u32]>,
    pub statics: Statics,
}

/// The static fields, as offsets from the end of an ordinary `Class` object.
#[derive(Default)]
pub(crate) struct Statics {
    pub references: Range<u32>,
    pub size: u32,
}

/// Places naturally aligned fields, in the gaps that earlier ones left where it can.
#[derive(Clone, Debug, Default)]
pub(super) struct Packer {
    end: u32,
    gaps: Vec<Range<u32>>,
}

impl Packer {
    pub fn after_header() -> Self {
        Self { end: header::SIZE, gaps: Vec::new() }
    }

    pub fn size(&self) -> u32 {
        self.end.next_multiple_of(object::ALIGNMENT)
    }

    fn place(&mut self, kind: Kind) -> u32 {
        let size = 1 << storage_shift(kind);
        let fitting = self.gaps.iter().position(|gap| gap.start.next_multiple_of(size) + size <= gap.end);
        let room =
            fitting.map_or(self.end..self.end.next_multiple_of(size) + size, |index| self.gaps.swap_remove(index));
        let offset = room.start.next_multiple_of(size);
        self.gaps.extend([room.start..offset, offset + size..room.end].into_iter().filter(|gap| !gap.is_empty()));
        self.end = self.end.max(room.end);
        offset
    }

    /// Places the fields widest first, with the references together, and writes each one's offset.
    pub fn place_all<'a>(&mut self, fields: impl Iterator<Item = (Kind, &'a mut u32)>) {
        let mut fields: Vec<_> = fields.collect();
        fields.sort_by_key(|(kind, _)| (Reverse(storage_shift(*kind)), *kind != Kind::Reference));
        for (kind, offset) in fields {
            *offset = self.place(kind);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn place(packer: &mut Packer, kinds: &[Kind]) -> Vec<u32> {
        let mut offsets = vec![0; kinds.len()];
        packer.place_all(kinds.iter().copied().zip(&mut offsets));
        offsets
    }

    #[test]
    fn wide_fields_come_first_and_references_stay_together() {
        let kinds = [Kind::Byte, Kind::Reference, Kind::Int, Kind::Long, Kind::Reference];
        assert_eq!(place(&mut Packer::after_header(), &kinds), [28, 16, 24, 8, 20]);
    }

    #[test]
    fn a_subclass_fills_the_gaps_of_its_superclass() {
        let mut packer = Packer::after_header();
        assert_eq!(place(&mut packer, &[Kind::Boolean]), [8]);
        assert_eq!(place(&mut packer, &[Kind::Double]), [16]);
        assert_eq!(place(&mut packer, &[Kind::Byte, Kind::Short, Kind::Int]), [9, 10, 12]);
        assert_eq!(packer.size(), 24);
    }
}
