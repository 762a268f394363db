//! The objects of the Vector API. Each operation takes its operands out of theirs and boxes its result, and those pairs cancel. Escape
//! analysis removes the boxes that phis, frame states and calls are left with.

use super::Place;
use crate::edit::{Builder, Editor, Join, Test};
use crate::interface::{ClassId, Constant, KnownClass, KnownField, ObjectId};
use crate::ir::{
    Access, Alias, Condition, Definition, Fence, InternalOp, Lane, Lanes, NodeId, Op, Probability, Repr, Storage,
    VectorForm, VectorOp,
};
use crate::types::{Objects, Type};

/// The lanes in which a payload is read and written. The padding of an array of fewer than four `boolean`s makes up for the rest.
fn payload_lanes(form: VectorForm) -> Lanes {
    if form.is_mask { Lanes { lane: Lane::I8, count: form.lanes.count.max(4) } } else { form.lanes }
}

fn first_element(form: VectorForm) -> Access {
    Access { index_shift: None, ..Access::element(form.payload_kind()) }
}

impl Editor<'_> {
    /// Present for a class of the Vector API whose instances can be kept in a register.
    pub(crate) fn vector_form(&self, class: ClassId) -> Option<VectorForm> {
        if !self.has_vector_api || self.target.vectors.is_none() {
            return None;
        }
        self.vm.class(class).vector_form.filter(|form| form.lanes.bytes() <= self.target.vector_bytes)
    }

    fn payload_field(&mut self) -> Access {
        self.field_access(&self.vm.known_field(KnownField::Payload).expect("the Vector API is loaded"))
    }

    pub(crate) fn payload_slot(&mut self, form: VectorForm) -> Access {
        Access { storage: Storage::Payload(form), ..self.payload_field() }
    }

    /// What a constant object of this form holds.
    pub(crate) fn constant_payload(&mut self, object: ObjectId, form: VectorForm) -> Option<NodeId> {
        let vm = self.vm;
        let Constant::Object(array) = vm.read_field(object, &*vm.known_field(KnownField::Payload)?)? else {
            return None;
        };
        let read = |index| {
            let element = self.constant(vm.read_element(array, index)?);
            self.constant_bits(element).map(|bits| if form.is_mask { -i64::from(bits != 0) } else { bits })
        };
        let lanes: Vec<_> = (0..form.lanes.count.into()).map(read).collect::<Option<_>>()?;
        Some(self.simd(form.lanes).sequence(|index| lanes[index as usize]))
    }
}

impl Builder<'_, '_> {
    pub(crate) fn box_vector(&mut self, class: ClassId, vector: NodeId, state: Option<NodeId>) -> NodeId {
        let Alias::Field(payload) = self.payload_field().alias else { unreachable!("it is a field") };
        self.append(InternalOp::VectorBox { class, payload }, Repr::Reference, &[vector], state)
    }

    /// The vector in an object that is known here to be of this class.
    pub(crate) fn unbox_vector(&mut self, object: NodeId, class: ClassId) -> NodeId {
        let object = self.cast(object, Type::non_null(Objects::exactly(class)));
        let slot = self.value_slots(class)[0];
        self.load(slot, &[object], Type::Void, false)
    }

    /// Goes on where `reference` is null, of the class, or `mark`. Sends the other paths to `others`.
    pub(crate) fn require_species(
        &mut self,
        reference: NodeId,
        class: ClassId,
        mark: Option<NodeId>,
        others: &mut Join,
    ) {
        let mut fitting = Vec::new();
        let mut divert = |builder: &mut Self, test, probability| {
            let [holds, fails] = builder.fork(test, probability);
            fitting.push(holds);
            builder.place = fails;
        };
        if let Some(mark) = mark {
            divert(self, Test::Compare(Condition::Equal, reference, mark), 0.9);
        }
        let null = self.null();
        divert(self, Test::Compare(Condition::Equal, reference, null), 0.1);
        let object = self.cast(reference, Type::non_null(Objects::ANY));
        let has_class = self.has_class(object, class);
        divert(self, has_class, 1.0 - Probability::NEVER);
        others.add(self.place, None);
        self.merge_places(&fitting);
    }
}

pub(crate) fn expand_box(editor: &mut Editor, node: NodeId, class: ClassId) {
    let (vm, mut vector, state) = (editor.vm, editor.operands(node)[0], editor.state(node));
    let form = editor.vector_form(class).expect("it has been boxed");
    let mut builder = Builder::instead_of(editor, node);
    if form.is_mask {
        vector = builder.simd(form.lanes).mask_to_booleans(vector);
    }
    let length = builder.int(form.lanes.count.into());
    let array = builder.new_array(vm.known_class(KnownClass::PrimitiveArray(form.payload_kind())), length, state);
    builder.store_vector(&Place { access: first_element(form), address: vec![array] }, payload_lanes(form), vector);
    let object = builder.allocate(class, state);
    let field = builder.payload_field();
    builder.store(field, &[object, array]);
    builder.fence(Fence::StoreStore);
    builder.finish(node, Some(object));
}

/// A payload is filled before an object refers to it, and never changes. So its elements can be read wherever the field has been.
pub(crate) fn expand_unboxing(editor: &mut Editor, load: NodeId, form: VectorForm) -> NodeId {
    let field =
        Definition { op: Op::Load(editor.payload_field()), repr: Repr::Reference, ..editor.definition(load).clone() };
    let array = editor.make_typed(field, Type::non_null(Objects::ANY));
    let elements = VectorOp::Load(Access { alias: Alias::Immutable, ..first_element(form) });
    let payload = editor.simd(payload_lanes(form)).node(elements, &[array]);
    if form.is_mask { editor.simd(form.lanes).mask_from_booleans(payload) } else { payload }
}
