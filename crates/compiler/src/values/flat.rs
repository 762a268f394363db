//! Fields that hold a value object itself, and what they share with such elements. A load makes a new object, which escape
//! analysis mostly removes.

use super::packing::PackedPlace;
use crate::edit::{Builder, Editor, Join, Test};
use crate::interface::{ClassId, FieldInfo, Flat};
use crate::ir::{Access, Alias, Condition, InternalOp, NodeId, Repr, Storage};
use crate::types::{Objects, References, Type};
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

    /// Escape analysis can follow neither a pair nor a reference in an integer, so such a field first passes for a reference.
    pub(crate) fn field_storage(&self, field: &FieldInfo) -> Storage {
        match field.flat {
            Some(Flat::Pair(_)) => Storage::Flat,
            Some(Flat::Packed(class)) if self.has_references(class) => Storage::Flat,
            _ => Storage::of(field.declared.kind),
        }
    }

    pub(crate) fn field_access(&mut self, field: &Rc<FieldInfo>) -> Access {
        Access::at(self.field_storage(field), self.field_alias(field), field.offset)
    }

    fn packed_field(&mut self, holder: NodeId, field: &Rc<FieldInfo>) -> PackedPlace {
        if let Some(Flat::Pair(_)) = field.flat {
            return PackedPlace::Pair { holder, offset: self.long(field.offset.into()) };
        }
        let access = Access { storage: Storage::of(field.declared.kind), ..self.field_access(field) };
        PackedPlace::Word { access, holder, index: None }
    }

    /// Whether the accesses to a field wait for `expand_flat_fields`.
    pub(crate) fn defers_access(&self, field: &FieldInfo) -> bool {
        self.defers_flat_fields && self.field_storage(field) == Storage::Flat
    }

    /// Those that are waiting.
    pub(crate) fn deferred_accesses(&self) -> Vec<NodeId> {
        self.find_all(|op| op.access().is_some_and(|access| access.storage == Storage::Flat))
    }
}

/// Gives the accesses with `Storage::Flat` that escape analysis has left their real form.
pub(crate) fn expand_flat_fields(editor: &mut Editor) {
    for node in editor.deferred_accesses() {
        let Some(Access { alias: Alias::Field(number), .. }) = editor.op(node).access() else {
            unreachable!("it is a field's")
        };
        let (field, operands) = (Rc::new(editor.field(number).clone()), editor.operands(node).to_vec());
        let mut builder = Builder::instead_of(editor, node);
        let result = if let [holder, value] = operands[..] {
            builder.write_flat_field(holder, &field, value);
            None
        } else {
            let value = builder.read_flat_field(operands[0], &field);
            builder.buffer_unless_null(&value, None)
        };
        builder.finish(node, result);
    }
}

impl Builder<'_, '_> {
    /// The value of a field whose accesses are deferred.
    pub(crate) fn load_deferred(&mut self, holder: NodeId, field: &Rc<FieldInfo>) -> NodeId {
        let objects = field.flat.map(|flat| Objects::exactly(flat.class()));
        let ty = Type::Reference(References { may_be_null: !field.is_null_restricted, objects });
        let access = self.field_access(field);
        self.fixed_load(access, &[holder], ty)
    }

    /// `value` is not null if the field is null-restricted.
    pub(crate) fn store_flat_field(&mut self, holder: NodeId, field: &Rc<FieldInfo>, value: NodeId) {
        if self.defers_access(field) {
            let access = self.field_access(field);
            self.store(access, &[holder, value]);
        } else {
            self.write_flat_field(holder, field, value);
        }
    }

    pub(crate) fn read_flat_field(&mut self, holder: NodeId, field: &Rc<FieldInfo>) -> FlatValue {
        let has_marker = !field.is_null_restricted;
        match field.flat.expect("the field is flat") {
            Flat::Packed(class) | Flat::Pair(class) => {
                let place = self.packed_field(holder, field);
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

    fn write_flat_field(&mut self, holder: NodeId, field: &Rc<FieldInfo>, value: NodeId) {
        let has_marker = !field.is_null_restricted;
        match field.flat.expect("the field is flat") {
            Flat::Packed(class) | Flat::Pair(class) => {
                let place = self.packed_field(holder, field);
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
    pub(crate) fn buffer(&mut self, value: &FlatValue, state: Option<NodeId>) -> NodeId {
        self.new_value(value.class, &value.parts, state)
    }

    pub(crate) fn buffer_unless_null(&mut self, value: &FlatValue, state: Option<NodeId>) -> Option<NodeId> {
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
        let object = self.allocate(class, state);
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
