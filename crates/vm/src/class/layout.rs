//! Where fields go.

use crate::values::FlatForm;
use longship_abi::{header, object, storage_shift};
use longship_classfile::{Kind, Name};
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
    /// Only for a concrete value class.
    pub flat: Option<FlatForm>,
    /// Whether it is a value class that is loosely consistent, as is each superclass that has fields.
    pub may_tear: bool,
}

/// What a field takes.
#[derive(Copy, Clone, Debug, PartialEq, Eq)]
pub(crate) struct Room {
    pub size: u32,
    pub alignment: u32,
    pub is_reference: bool,
}

impl Room {
    pub fn of(kind: Kind) -> Self {
        let size = 1 << storage_shift(kind);
        Self { size, alignment: size, is_reference: kind == Kind::Reference }
    }
}

/// The static fields, as offsets from the end of an ordinary `Class` object.
#[derive(Default)]
pub(crate) struct Statics {
    pub references: Range<u32>,
    pub size: u32,
}

/// Places aligned fields, in the gaps that earlier ones left where it can.
#[derive(Clone, Debug, Default)]
pub(super) struct Packer {
    end: u32,
    gaps: Vec<Range<u32>>,
    alignment: u32,
}

impl Packer {
    pub fn after_header() -> Self {
        Self { end: header::SIZE, gaps: Vec::new(), alignment: 1 }
    }

    pub fn size(&self) -> u32 {
        self.end.next_multiple_of(object::WORD_SIZE)
    }

    pub fn is_empty(&self) -> bool {
        self.end == header::SIZE
    }

    /// The form of a value class that has just these fields.
    pub fn flat_form(&self) -> FlatForm {
        let mut marked = self.clone();
        let marker = marked.place(Room::of(Kind::Boolean));
        let [data, size, marker] = [self.end, marked.end, marker].map(|offset| offset - header::SIZE);
        FlatForm { data, size, marker, alignment: self.alignment }
    }

    fn place(&mut self, Room { size, alignment, .. }: Room) -> u32 {
        let fitting = self.gaps.iter().position(|gap| gap.start.next_multiple_of(alignment) + size <= gap.end);
        let room =
            fitting.map_or(self.end..self.end.next_multiple_of(alignment) + size, |index| self.gaps.swap_remove(index));
        let offset = room.start.next_multiple_of(alignment);
        self.gaps.extend([room.start..offset, offset + size..room.end].into_iter().filter(|gap| !gap.is_empty()));
        (self.end, self.alignment) = (self.end.max(room.end), self.alignment.max(alignment));
        offset
    }

    /// Places the fields widest first, with the references together, and writes each one's offset.
    pub fn place_all<'a>(&mut self, fields: impl Iterator<Item = (Room, &'a mut u32)>) {
        let mut fields: Vec<_> = fields.collect();
        fields.sort_by_key(|(room, _)| (Reverse(room.alignment), !room.is_reference));
        for (room, offset) in fields {
            *offset = self.place(room);
        }
    }

    /// Nothing is placed before the padding from now on.
    fn pad(&mut self, width: u32) {
        self.gaps.clear();
        self.end += width;
    }

    /// As [`Packer::place_all`], with `padding` around each group of contended fields, and around all if the class
    /// `is_contended`. A field whose group has no name is a group by itself.
    pub fn place_apart<'a>(
        &mut self,
        fields: impl Iterator<Item = (Option<Name<'a>>, Room, &'a mut u32)>,
        is_contended: bool,
        padding: u32,
    ) {
        let (mut contended, plain): (Vec<_>, Vec<_>) = fields.partition(|(group, ..)| group.is_some());
        let is_padded = is_contended || !contended.is_empty();
        if is_contended {
            self.pad(padding);
        }
        self.place_all(plain.into_iter().map(|(_, room, offset)| (room, offset)));
        contended.sort_by_key(|(group, ..)| group.map(|name| name.0));
        for group in contended.chunk_by_mut(|first, second| first.0 == second.0 && first.0 != Some(Name::default())) {
            self.pad(padding);
            self.place_all(group.iter_mut().map(|(_, room, offset)| (*room, &mut **offset)));
        }
        if is_padded {
            self.pad(padding);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn place(packer: &mut Packer, kinds: &[Kind]) -> Vec<u32> {
        let mut offsets = vec![0; kinds.len()];
        packer.place_all(kinds.iter().copied().map(Room::of).zip(&mut offsets));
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

    #[test]
    fn contended_groups_lie_apart_from_each_other_and_from_subclasses() {
        let (mut packer, mut offsets) = (Packer::after_header(), [0; 5]);
        let groups = [Some("a"), None, Some(""), Some("a"), Some("")].map(|group| group.map(Name::from));
        let fields = groups.into_iter().zip(&mut offsets).map(|(group, offset)| (group, Room::of(Kind::Int), offset));
        packer.place_apart(fields, false, 100);
        assert_eq!(offsets, [320, 8, 112, 324, 216]);
        assert_eq!(place(&mut packer, &[Kind::Byte]), [428]);
    }

    #[test]
    fn the_null_marker_takes_a_gap_or_else_comes_last() {
        let mut packer = Packer::after_header();
        place(&mut packer, &[Kind::Byte]);
        let form = packer.flat_form();
        assert_eq!((form.data, form.marker, form.size), (1, 1, 2));
        place(&mut packer, &[Kind::Int]);
        let form = packer.flat_form();
        assert_eq!((form.data, form.marker, form.size, form.alignment), (8, 1, 8, 4));
    }
}
