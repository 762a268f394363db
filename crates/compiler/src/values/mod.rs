//! Value objects (JEP 401): which references may be one, and what takes the place of identity.

mod arrays;
mod calls;
mod comparison;
mod flat;
mod hashing;
mod lanes;
mod packing;

pub(crate) use arrays::FlatElements;
pub(crate) use calls::{Destination, scalarize_calls};
pub(crate) use comparison::{expand_comparison, expand_known_comparisons, has_known_comparison};
pub(crate) use flat::{FlatValue, expand_flat_fields};
pub(crate) use lanes::compute_in_lanes;

use crate::edit::{Builder, Editor, Test};
use crate::interface::{ClassId, FieldInfo};
use crate::ir::{Access, Alias, BinaryOp, Condition, Definition, InternalOp, NodeId, Repr};
use crate::types::{Objects, Type};
use longship_abi::hub;
use std::rc::Rc;

impl Editor<'_> {
    /// Only `Object` and value classes have value classes below them.
    pub(crate) fn may_be_value(&self, reference: NodeId) -> bool {
        let objects = self.ty(reference).objects().filter(|_| self.has_values);
        objects.is_some_and(|objects| objects.class.is_none_or(|class| self.vm.class(class).is_value))
    }

    pub(crate) fn is_value_class(&self, class: ClassId) -> bool {
        self.has_values && self.vm.class(class).is_value
    }

    /// The concrete value class that `reference` is of, unless it is null.
    pub(crate) fn value_class(&self, reference: NodeId) -> Option<ClassId> {
        self.ty(reference).objects()?.exact_class().filter(|&class| self.is_value_class(class))
    }

    /// Whether there may be objects whose identity the code need not keep.
    pub(crate) fn has_identityless(&self) -> bool {
        self.has_values || self.has_vector_api
    }

    /// The Vector API's classes are value-based, so it may be unpredictable whether two equal instances are one.
    pub(crate) fn is_identityless(&self, class: ClassId) -> bool {
        self.is_value_class(class) || self.vector_form(class).is_some()
    }

    /// Such a class that `reference` is of, unless it is null.
    pub(crate) fn identityless_class(&self, reference: NodeId) -> Option<ClassId> {
        self.ty(reference).objects()?.exact_class().filter(|&class| self.is_identityless(class))
    }

    /// All that an instance of such a class holds.
    pub(crate) fn value_slots(&mut self, class: ClassId) -> Vec<Access> {
        match self.vector_form(class) {
            Some(form) => vec![self.payload_slot(form)],
            None => self.value_fields(class).iter().map(|field| self.field_access(field)).collect(),
        }
    }

    /// The instance fields of a concrete value class.
    pub(crate) fn value_fields(&self, class: ClassId) -> Vec<Rc<FieldInfo>> {
        let field = |&offset: &u32| self.vm.field_at_offset(class, false, offset).expect("the class has listed it");
        self.vm.class(class).value_fields.iter().map(field).collect()
    }

    /// 1 for the hub of a value class, else 0.
    pub(crate) fn is_value_hub(&mut self, hub: NodeId) -> NodeId {
        let traits = self.make(Definition::new(InternalOp::TraitsOf, Repr::Int, &[hub]));
        self.binary_by(BinaryOp::And, traits, hub::VALUE.into())
    }
}

impl Builder<'_, '_> {
    pub(crate) fn has_identity(&mut self, object: NodeId) -> Test {
        let hub = self.hub_of(object);
        let is_value = if self.may_be_value(object) { self.is_value_hub(hub) } else { self.int(0) };
        self.compare_with(Condition::Equal, is_value, 0)
    }

    /// What is in these slots of a value of this class and then 1, or all zeros for null.
    pub(crate) fn parts_or_zero(&mut self, value: NodeId, class: ClassId, slots: &[Access]) -> Vec<NodeId> {
        let is_not_null = self.is_not_null(value);
        let [is_object, is_null] = self.branch(is_not_null, 0.9);
        let mut ways = Vec::new();
        if self.enter(is_object).is_some() {
            let object = self.cast(value, Type::non_null(Objects::exactly(class)));
            let mut parts: Vec<_> = slots.iter().map(|&slot| self.load_slot(object, slot)).collect();
            parts.push(self.int(1));
            ways.push((self.place, parts));
        }
        if let Some(place) = is_null {
            let reprs = slots.iter().map(|slot| slot.storage.java_repr()).chain([Repr::Int]);
            ways.push((place, reprs.map(|repr| self.zero(repr)).collect()));
        }
        self.merge_rows(&ways)
    }

    fn load_slot(&mut self, object: NodeId, slot: Access) -> NodeId {
        let Alias::Field(number) = slot.alias else { unreachable!("a value has only fields") };
        let is_vector = slot.storage.repr() == Repr::Vector;
        let ty = if is_vector { Type::Void } else { Type::declared(self.vm, self.field(number).declared) };
        self.load(slot, &[object], ty, true)
    }

    /// Reads a field of an object that is known here to have it.
    pub(crate) fn load_field(&mut self, object: NodeId, field: &Rc<FieldInfo>) -> NodeId {
        let access = self.field_access(field);
        let ty = Type::declared(self.vm, field.declared);
        self.load(access, &[object], ty, false)
    }
}
