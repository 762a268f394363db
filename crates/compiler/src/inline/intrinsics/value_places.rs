//! `Unsafe`'s accesses to a reference, where they meet a field or an element that is flat or null-restricted.

use super::Expansion;
use super::unsafe_access::Operation;
use crate::edit::{Join, Test};
use crate::interface::{FieldInfo, Kernel};
use crate::ir::{Alias, AtomicOp, BinaryOp, Condition, Fence, NodeId, Op, Probability, Repr};
use crate::types::{Objects, Type};
use crate::values::FlatElements;
use longship_abi::{object, storage_shift};
use longship_classfile::Kind;
use std::rc::Rc;

enum Place {
    Field(Rc<FieldInfo>),
    /// With its index.
    Element(FlatElements, NodeId),
    Unknown,
}

impl Expansion<'_, '_, '_> {
    /// Gives the call's result for such places, and goes on for the others.
    pub(super) fn access_any_value_place(&mut self, operation: Operation) -> Option<()> {
        let (vm, base, offset) = (self.builder.vm, self.object_argument(1)?, self.argument(2));
        if self.field_at(base, offset).is_some() {
            return Some(());
        }
        let objects = self.builder.ty(base).objects()?;
        let marked = self
            .builder
            .integer_constant(offset)
            .and_then(|it| u32::try_from(it).ok())
            .filter(|it| it & object::VALUE_FIELD != 0);
        let field = marked.and_then(|offset| vm.field_at_offset(objects.class?, false, offset));
        if let Some(field) = field.filter(|field| field.flat.is_some()) {
            return self.access_value_place(operation, base, Place::Field(field));
        }
        let likely = self
            .builder
            .expected_class(base)
            .or(objects.class)
            .and_then(|it| Some((it, self.builder.flat_elements_of(it)?)));
        if let Some((class, elements)) = likely {
            let has_class = self.builder.has_class(base, class);
            let [matches, differs] = self.builder.branch(has_class, 1.0 - Probability::RARE);
            if self.builder.enter(matches).is_some() {
                let (array, index) =
                    (self.builder.cast(base, Type::non_null(Objects::exactly(class))), self.element_index(offset));
                self.access_value_place(operation, array, Place::Element(elements, index));
            }
            self.builder.enter(differs)?;
            if self.declined.is_none() {
                return self.decline();
            }
        }
        let mut tests = Vec::new();
        if !objects.is_array(vm) {
            let mark = self.builder.binary_by(BinaryOp::And, offset, object::VALUE_FIELD.into());
            tests.push(self.builder.compare_with(Condition::Equal, mark, 0));
        }
        if self.builder.may_have_value_places(base) {
            let hub = self.builder.hub_of(base);
            tests.push(self.builder.has_no_value_places(hub));
        }
        if self.declined.is_none() {
            return tests.into_iter().try_for_each(|test| self.expect(test));
        }
        let mut special = Join::default();
        let is_plain = tests.into_iter().try_for_each(|test| self.builder.require(test, 0.5, &mut special, None));
        let plain = is_plain.map(|()| self.builder.place);
        if self.builder.merge(special).is_some() {
            self.access_value_place(operation, base, Place::Unknown);
        }
        self.builder.enter(plain)
    }

    fn element_index(&mut self, offset: NodeId) -> NodeId {
        let distance = self.builder.binary_by(BinaryOp::Subtract, offset, object::array_base(Kind::Reference).into());
        let index =
            self.builder.binary_by(BinaryOp::UnsignedShiftRight, distance, storage_shift(Kind::Reference).into());
        let index = self.builder.resized(index, Repr::Int);
        self.builder.cast(index, Type::range(0, i32::MAX.into()))
    }

    fn access_value_place(&mut self, operation: Operation, holder: NodeId, place: Place) -> Option<()> {
        let result = match operation {
            Operation::Get { acquires, .. } if self.can_reexecute => {
                // The load may float, so the first fence keeps an earlier one from standing in for it.
                let fence = acquires.then_some(Fence::Loads);
                fence.inspect(|&fence| self.builder.fence(fence));
                let value = self.load_value(holder, place)?;
                fence.inspect(|&fence| self.builder.fence(fence));
                Some(value)
            }
            Operation::Put(_, [before, after]) => {
                // A value may take several stores.
                before.inspect(|_| self.builder.fence(Fence::Stores));
                self.store_value(holder, place)?;
                after.inspect(|&fence| self.builder.fence(fence));
                None
            }
            Operation::CompareAndSet(_) | Operation::Atomic(_, AtomicOp::CompareExchange) => {
                let arguments = [holder, self.argument(2), self.argument(3), self.argument(4)];
                let seen = self.builder.append(
                    Op::Kernel(Kernel::ExchangeFlat, Alias::Any),
                    Repr::Reference,
                    &arguments,
                    None,
                );
                self.builder.fence(Fence::Acquire);
                self.expect(Test::Compare(Condition::NotEqual, seen, holder))?;
                let is_boolean = matches!(operation, Operation::CompareAndSet(_));
                Some(if is_boolean { self.truth(Condition::Equal, seen, arguments[2]) } else { seen })
            }
            _ => return self.decline(),
        };
        self.give(result)
    }

    fn load_value(&mut self, holder: NodeId, place: Place) -> Option<NodeId> {
        let (state, offset) = (self.call.state_before(self.builder), self.argument(2));
        let value = match place {
            Place::Field(field) if self.builder.defers_access(&field) => {
                return Some(self.builder.load_deferred(holder, &field));
            }
            Place::Field(field) => self.builder.read_flat_field(holder, &field),
            Place::Element(elements, index) => self.builder.read_flat_element(holder, index, elements),
            Place::Unknown => return Some(self.builder.load_any_flat(holder, offset, state)),
        };
        self.builder.buffer_unless_null(&value, Some(state))
    }

    fn store_value(&mut self, holder: NodeId, place: Place) -> Option<()> {
        let (offset, value) = (self.argument(2), self.argument(3));
        match place {
            Place::Field(field) => {
                let value = if field.is_null_restricted { self.not_null(value)? } else { value };
                self.builder.store_flat_field(holder, &field, value);
            }
            Place::Element(elements, index) => {
                let value = if elements.has_marker { value } else { self.not_null(value)? };
                self.builder.write_flat_element(holder, index, elements, value);
            }
            Place::Unknown => {
                let has_stored = self.builder.store_any_flat(holder, offset, value);
                self.expect(has_stored)?;
            }
        }
        Some(())
    }
}
