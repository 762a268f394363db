//! Fields, array elements and allocation.

use super::Parser;
use crate::edit::{Builder, Test};
use crate::interface::{ClassId, FieldInfo, ImplicitException, KnownClass, RuntimeCall};
use crate::ir::{Access, Condition, Definition, Fence, NodeId, Op, Repr};
use crate::rules;
use crate::types::{Objects, Type};
use longship_abi::object;
use longship_classfile::Kind;
use std::rc::Rc;

impl Builder<'_, '_> {
    /// An `Op::NewInstance`.
    pub(crate) fn allocate(&mut self, class: ClassId, state: Option<NodeId>) -> NodeId {
        let info = self.vm.class(class);
        self.append(
            Op::NewInstance { class, size: info.size, holds_pairs: info.holds_pairs },
            Repr::Reference,
            &[],
            state,
        )
    }

    /// Allocates an instance of a class that needs no initialization.
    pub(crate) fn new_instance(&mut self, class: ClassId, state: NodeId) -> NodeId {
        if self.vm.class(class).size <= object::MAX_INLINE_SIZE {
            return self.allocate(class, Some(state));
        }
        let call = Definition::new(Op::Runtime(RuntimeCall::NewInstance), Repr::Reference, &[self.hub(class)]);
        self.append_typed(Definition { state: Some(state), ..call }, Type::non_null(Objects::exactly(class)))
    }
}

/// An array of arrays with a constant number of rows up to this is made without the runtime.
const MAX_INLINE_ROWS: i64 = 8;

impl Parser<'_, '_, '_> {
    /// The instruction's field and the object that holds it.
    fn field(&mut self) -> Option<(Rc<FieldInfo>, NodeId)> {
        let vm = self.builder.vm;
        let field = self.resolved(vm.field_at(self.scope.method, self.position))?;
        let base = if field.is_static {
            self.initialize(field.holder)?;
            self.mirror(field.holder)
        } else {
            // Where the graph's types are weaker than the verifier's, the cast keeps a load below what justified it.
            let object = self.non_null(self.operand(0))?;
            let holder = self.builder.cast_nullable(object, Objects::declared(vm, field.holder));
            self.refine(object, holder);
            holder
        };
        Some((field, base))
    }

    pub(super) fn load_field(&mut self) -> Option<()> {
        let (field, base) = self.field()?;
        if field.flat.is_some() {
            let object = self.load_flat_field(base, &field)?;
            self.finish(Some(object));
            return Some(());
        }
        let (access, ty) = (self.builder.field_access(&field), Type::declared(self.builder.vm, field.declared));
        let constant =
            self.builder.object_constant(base).and_then(|it| rules::constant_field(self.builder, it, &field));
        let value = if let Some(constant) = constant {
            self.builder.constant(constant)
        } else if field.is_volatile {
            let value = self.builder.fixed_load(access, &[base], ty);
            self.builder.fence(Fence::Acquire);
            value
        } else {
            self.builder.load(access, &[base], ty, false)
        };
        self.finish(Some(value));
        Some(())
    }

    pub(super) fn store_field(&mut self) -> Option<()> {
        let (field, base) = self.field()?;
        let mut value = self.operand(usize::from(!field.is_static));
        if field.is_null_restricted {
            value = self.refuse_null(value)?;
        }
        if field.flat.is_some() {
            self.builder.store_flat_field(base, &field, value);
            self.finish(None);
            return Some(());
        }
        let (access, value) = (self.builder.field_access(&field), self.builder.narrowed_to(field.declared.kind, value));
        if field.is_volatile {
            self.builder.volatile_store(access, &[base, value]);
        } else {
            self.builder.store(access, &[base, value]);
        }
        self.finish(None);
        Some(())
    }

    pub(super) fn array_length(&mut self) -> Option<()> {
        let array = self.non_null(self.operand(0))?;
        let length = self.builder.array_length(array);
        self.finish(Some(length));
        Some(())
    }

    /// The instruction's array and index, behind the null check and the range check.
    fn element(&mut self) -> Option<(NodeId, NodeId)> {
        let (array, index) = (self.non_null(self.operand(0))?, self.operand(1));
        let length = self.builder.array_length(array);
        let is_in_bounds = Test::Compare(Condition::Below, index, length);
        self.throw_unless(is_in_bounds, ImplicitException::IndexOutOfBounds, &[index, length])?;
        Some((array, index))
    }

    pub(super) fn load_element(&mut self, kind: Kind) -> Option<()> {
        let (array, index) = self.element()?;
        if kind == Kind::Reference && self.builder.may_have_value_places(array) {
            return self.load_reference_or_value(array, index);
        }
        let value = self.builder.load(Access::element(kind), &[array, index], Type::of_kind(kind), true);
        self.finish(Some(value));
        Some(())
    }

    pub(super) fn store_element(&mut self, kind: Kind) -> Option<()> {
        let (array, index) = self.element()?;
        let mut value = self.operand(2);
        if kind == Kind::Reference && self.builder.may_have_value_places(array) {
            return self.store_reference_or_value(array, index);
        } else if kind == Kind::Reference {
            self.check_store(array, value, true)?;
        } else if kind == Kind::Byte && !self.builder.ty(value).is_within(Type::of_kind(Kind::Boolean), self.builder.vm)
        {
            let booleans = self.builder.vm.known_class(KnownClass::PrimitiveArray(Kind::Boolean));
            let hubs = [self.builder.hub_of(array), self.builder.hub(booleans)];
            let masked = self.builder.narrowed_to(Kind::Boolean, value);
            value = self.builder.select(Condition::Equal, hubs, [masked, value]);
        }
        self.builder.store(Access::element(kind), &[array, value, index]);
        self.finish(None);
        Some(())
    }

    pub(super) fn new_instance(&mut self) -> Option<()> {
        let class = self.resolved(self.builder.vm.class_at(self.scope.method, self.position))?;
        self.initialize(class)?;
        let state = self.state_before();
        let object = self.builder.new_instance(class, state);
        self.finish(Some(object));
        Some(())
    }

    fn allocate_array(&mut self, kind: Kind, length: NodeId) -> Option<NodeId> {
        let class = match kind {
            Kind::Reference => self.resolved(self.builder.vm.class_at(self.scope.method, self.position))?,
            _ => self.builder.vm.known_class(KnownClass::PrimitiveArray(kind)),
        };
        let state = self.state_before();
        Some(self.builder.new_array(class, length, Some(state)))
    }

    pub(super) fn new_array(&mut self, kind: Kind) -> Option<()> {
        let array = self.allocate_array(kind, self.operand(0))?;
        self.finish(Some(array));
        Some(())
    }

    pub(super) fn new_multi_array(&mut self) -> Option<()> {
        let class = self.resolved(self.builder.vm.class_at(self.scope.method, self.position))?;
        let lengths: Vec<_> = self.operands().collect();
        if let [rows, columns] = lengths[..]
            && let Some(count @ 1..=MAX_INLINE_ROWS) = self.builder.integer_constant(rows)
            && let Some(row_class) = self.builder.vm.class(class).component.and_then(|component| component.class)
        {
            // Tier 0 starts the instruction over if any of these throws.
            let state = self.state_before();
            let make_row = |_| self.builder.new_array(row_class, columns, Some(state));
            let made: Vec<_> = (0..count).map(make_row).collect();
            let array = self.builder.new_array(class, rows, Some(state));
            for (index, row) in (0..).zip(made) {
                let index = self.builder.int(index);
                self.builder.store(Access::element(Kind::Reference), &[array, row, index]);
            }
            self.finish(Some(array));
            return Some(());
        }
        let count = self.builder.int(lengths.len() as i32);
        let list = self.allocate_array(Kind::Int, count)?;
        for (index, length) in lengths.into_iter().enumerate() {
            let index = self.builder.int(index as i32);
            self.builder.store(Access::element(Kind::Int), &[list, length, index]);
        }
        let arguments = [self.builder.hub(class), list];
        let call = Definition::new(Op::Runtime(RuntimeCall::NewMultiArray), Repr::Reference, &arguments);
        let call = Definition { state: Some(self.state_before()), ..call };
        let array = self.builder.append_typed(call, Type::non_null(Objects::exactly(class)));
        self.finish(Some(array));
        Some(())
    }
}
