//! Fields that hold a value object itself, and what they share with such elements. A load makes a new object, which escape
//! analysis mostly removes.

use super::packing::PackedPlace;
use crate::edit::{Builder, Editor, Join, Test};
use crate::interface::{ClassId, FieldInfo, Flat};
use crate::ir::{Access, Alias, Condition, InternalOp, NodeId, Op, Repr, Storage};
use longship_abi::header;
use std::rc::Rc;

/// A flat value that has been read.
pub(crate) struct FlatValue {
    pub(super) class: ClassId,
    /// The contents of its [`Editor::value_fields`].
    pub(super) parts: Vec<NodeId>,
    /// 0 for null. Absent if the place is null-restricted.
    pub(super) marker: Option<NodeId>,
}

impl Editor<'_> {
    /// The field of a holder that has the part of `flat` which is at `offset` in an instance.
    fn spread_part(&self, flat: &FieldInfo, offset: u32) -> Rc<FieldInfo> {
        self.vm.field_at_offset(flat.holder, false, flat.offset + offset - header::SIZE).expect("the VM has spread it")
    }

    pub(crate) fn field_access(&mut self, field: &Rc<FieldInfo>) -> Access {
        Access::at(Storage::of(field.declared.kind), self.field_alias(field), field.offset)
    }
}

impl Builder<'_, '_> {
    pub(crate) fn read_flat_field(&mut self, holder: NodeId, field: &Rc<FieldInfo>, flat: Flat) -> FlatValue {
        let has_marker = !field.is_null_restricted;
        match flat {
            Flat::Packed(class) => {
                let place = PackedPlace::Word { access: self.field_access(field), holder, index: None };
                self.read_packed(place, class, has_marker)
            }
            Flat::Spread(class) => {
                let info = self.vm.class(class);
                let mut read = |offset| {
                    let part = self.spread_part(field, offset);
                    self.load_field(holder, &part)
                };
                let marker = has_marker.then(|| read(info.null_marker));
                FlatValue { class, marker, parts: info.value_fields.iter().copied().map(read).collect() }
            }
        }
    }

    /// `value` is not null if the field is null-restricted.
    pub(crate) fn write_flat_field(&mut self, holder: NodeId, field: &Rc<FieldInfo>, flat: Flat, value: NodeId) {
        let has_marker = !field.is_null_restricted;
        match flat {
            Flat::Packed(class) => {
                let place = PackedPlace::Word { access: self.field_access(field), holder, index: None };
                self.write_packed(place, class, has_marker, value);
            }
            Flat::Spread(class) => {
                for (slot, part) in self.flatten(value, class, has_marker) {
                    let place = self.spread_part(field, slot.offset as u32);
                    let access = self.field_access(&place);
                    self.store(access, &[holder, part]);
                }
            }
        }
    }

    pub(crate) fn is_present(&mut self, value: &FlatValue) -> Test {
        let marker = value.marker.unwrap_or_else(|| self.int(1));
        self.compare_with(Condition::NotEqual, marker, 0)
    }

    /// An object for a flat value that is not null. `state` makes tier 0 read it again.
    pub(crate) fn buffer(&mut self, value: &FlatValue, state: NodeId) -> NodeId {
        self.new_value(value.class, &value.parts, Some(state))
    }

    pub(crate) fn buffer_unless_null(&mut self, value: &FlatValue, state: NodeId) -> Option<NodeId> {
        let (mut join, is_present, null) = (Join::default(), self.is_present(value), self.null());
        if self.require(is_present, 0.9, &mut join, Some(null)).is_some() {
            let object = self.buffer(value, state);
            join.add(self.place, Some(object));
        }
        self.merge(join)?
    }

    /// A finished value object with these contents of its [`Editor::value_fields`].
    pub(crate) fn new_value(&mut self, class: ClassId, parts: &[NodeId], state: Option<NodeId>) -> NodeId {
        if self.vector_form(class).is_some() {
            return self.box_vector(class, parts[0], state);
        }
        if self.vm.box_cache(class).is_some() {
            return self.append(InternalOp::Box(class), Repr::Reference, parts, state);
        }
        let allocation = Op::NewInstance { class, size: self.vm.class(class).size };
        let object = self.append(allocation, Repr::Reference, &[], state);
        for (slot, &part) in self.value_slots(class).into_iter().zip(parts) {
            self.store(slot, &[object, part]);
        }
        self.append(InternalOp::Publish, Repr::None, &[object], None);
        object
    }

    /// Each place in an instance of `class`, any null marker's last, with what a flat copy of `value` has there.
    pub(super) fn flatten(&mut self, value: NodeId, class: ClassId, has_marker: bool) -> Vec<(Access, NodeId)> {
        let mut slots = self.value_slots(class);
        let parts = self.parts_or_zero(value, class, &slots);
        slots.extend(has_marker.then(|| Access::at(Storage::U8, Alias::Immutable, self.vm.class(class).null_marker)));
        slots.into_iter().zip(parts).collect()
    }
}
