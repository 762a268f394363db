//! Value objects (JEP 401): which references may be one, and what takes the place of identity.

mod comparison;

pub(crate) use comparison::{expand_comparison, expand_known_comparisons, has_known_comparison};

use crate::edit::{Builder, Editor, Test};
use crate::interface::layout::hub;
use crate::interface::{ClassId, FieldInfo};
use crate::ir::{Access, BinaryOp, Condition, Definition, InternalOp, NodeId, Repr, Storage};
use crate::types::Type;
use std::rc::Rc;

impl Editor<'_> {
    /// Only `Object` and value classes have value classes below them.
    pub(crate) fn may_be_value(&self, reference: NodeId) -> bool {
        let objects = self.ty(reference).objects().filter(|_| self.has_values);
        objects.is_some_and(|objects| objects.class.is_none_or(|class| self.vm.class(class).is_value))
    }

    /// The concrete value class that `reference` is of, unless it is null.
    pub(crate) fn value_class(&self, reference: NodeId) -> Option<ClassId> {
        self.ty(reference).objects()?.exact_class().filter(|&class| self.vm.class(class).is_value)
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

    /// Reads a field of an object that is known here to have it.
    pub(crate) fn load_field(&mut self, object: NodeId, field: &Rc<FieldInfo>) -> NodeId {
        let access = Access::at(Storage::of(field.declared.kind), self.field_alias(field), field.offset);
        let ty = Type::declared(self.vm, field.declared);
        self.load(access, &[object], ty, false)
    }
}
