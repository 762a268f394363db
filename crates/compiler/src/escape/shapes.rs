//! Which allocations can be virtual, and with which slots.

use crate::edit::Editor;
use crate::interface::{KnownField, ObjectForm};
use crate::ir::{Access, Alias, Graph, InternalOp, NodeId, Op, Shape, ShapeId, Storage};
use longship_abi::{header, object, storage_shift};

/// Each slot is a value in every frame state that the object is in.
const MAX_SLOTS: usize = 32;

pub(super) fn of(editor: &mut Editor, allocation: NodeId) -> Option<ShapeId> {
    let vm = editor.vm;
    let shape = match editor.op(allocation) {
        Op::NewArray(kind) => {
            let [hub, length] = [0, 1].map(|index| editor.operands(allocation)[index]);
            let length =
                editor.integer_constant(length).filter(|length| (0..=MAX_SLOTS as i64).contains(length))? as i32;
            let at = |index| Access {
                offset: object::array_base(kind) as i32 + (index << storage_shift(kind)),
                ..Access::element(kind)
            };
            Shape {
                class: editor.hub_constant(hub)?,
                form: ObjectForm::Array(length),
                slots: (0..length).map(at).collect(),
            }
        }
        Op::NewInstance { class, .. } => {
            // The collector clears a referent, which it could not do in a register.
            vm.known_field(KnownField::Referent)
                .is_none_or(|field| !vm.is_subtype(class, field.holder))
                .then_some(())?;
            // A value may merge with one that other code has made. Otherwise a field that the graph never names stays zero.
            for field in editor.value_fields(class).iter().take(MAX_SLOTS + 1) {
                editor.field_alias(field);
            }
            let fields = (0..editor.field_count() as u32).map(|number| (number, editor.field(number)));
            let own = fields.filter(|(_, field)| !field.is_static && vm.is_subtype(class, field.holder));
            let slots =
                own.map(|(number, field)| Access::at(editor.field_storage(field), Alias::Field(number), field.offset));
            Shape { class, form: ObjectForm::Instance, slots: slots.collect() }
        }
        Op::Internal(InternalOp::Box(class)) => {
            let field = vm.field_at_offset(class, false, header::SIZE)?;
            let slot = Access::at(Storage::of(field.declared.kind), editor.field_alias(&field), field.offset);
            Shape { class, form: ObjectForm::Box, slots: vec![slot] }
        }
        Op::Internal(InternalOp::VectorBox { class, .. }) => {
            Shape { class, form: ObjectForm::Vector, slots: editor.value_slots(class) }
        }
        _ => return None,
    };
    (shape.slots.len() <= MAX_SLOTS).then(|| editor.add_shape(shape))
}

impl Shape {
    /// Whether the access is to one element of such an array, whichever that is.
    pub(super) fn has_element(&self, access: Access) -> bool {
        access.is_element() && self.slots.first() == Some(&access)
    }

    /// The slot that a load or a store goes to, if that is known.
    pub(super) fn slot_of(&self, graph: &Graph, node: NodeId, access: Access) -> Option<usize> {
        if access.index_shift.is_none() {
            return self.slots.iter().position(|&slot| slot == access);
        }
        let index = graph.integer_constant(*graph.operands(node).last()?)?.try_into().ok()?;
        (self.has_element(access) && index < self.slots.len()).then_some(index)
    }
}
