//! Arrays that are flat or null-restricted. Only an array's exact class tells its layout.

use super::flat::FlatValue;
use super::packing::PackedPlace;
use crate::edit::{Builder, Editor, Join, Test};
use crate::interface::{ClassId, FieldInfo, Kernel, Packing, RuntimeCall};
use crate::ir::{
    Access, Alias, BinaryOp, Condition, Conversion, Definition, InternalOp, NodeId, Op, Probability, Repr, Storage,
};
use crate::types::{Objects, Type};
use longship_abi::{header, hub, object};
use longship_classfile::Kind;
use std::rc::Rc;

/// How the arrays of a class hold their values.
#[derive(Copy, Clone)]
pub(crate) struct FlatElements {
    array: ClassId,
    pub class: ClassId,
    /// Absent if they are spread, and may tear.
    pub packing: Option<Packing>,
    stride: u32,
    pub has_marker: bool,
}

impl FlatElements {
    pub fn stride(self) -> u32 {
        self.stride
    }
}

impl Editor<'_> {
    /// The concrete value class whose arrays these are.
    pub(crate) fn value_component(&self, array: ClassId) -> Option<ClassId> {
        let component = self.vm.class(array).component.filter(|_| self.has_values)?.class?;
        Some(component).filter(|&class| self.is_value_class(class) && !self.vm.class(class).is_abstract)
    }

    /// Whether an array of this class, or of one below it, may be flat or null-restricted.
    fn admits_value_places(&self, class: ClassId, is_exact: bool) -> bool {
        let info = self.vm.class(class);
        let component = info.component.and_then(|component| component.class).map(|class| self.vm.class(class));
        let has_values_below = component.is_some_and(|it| it.is_interface || it.superclass.is_none() || it.is_value);
        info.traits() & hub::VALUE_PLACES != 0 || has_values_below && !is_exact
    }

    pub(crate) fn may_have_value_places(&self, reference: NodeId) -> bool {
        let objects = self.ty(reference).objects().filter(|_| self.has_values);
        objects.is_some_and(|it| it.class.is_none_or(|class| self.admits_value_places(class, it.is_exact)))
    }

    /// Whether this is the hub that its `Class` object stands for, which that of an array's variant is not.
    pub(crate) fn owns_its_mirror(&self, hub: NodeId) -> bool {
        match self.hub_constant(hub) {
            Some(class) => self.value_component(class).is_none(),
            None => {
                self.operand_of(hub, InternalOp::HubOf).map_or(!self.has_values, |it| !self.may_have_value_places(it))
            }
        }
    }

    /// Present if `array` is known to be flat.
    pub(crate) fn flat_elements(&self, array: NodeId) -> Option<FlatElements> {
        self.flat_elements_of(self.ty(array).objects()?.exact_class()?)
    }

    pub(crate) fn flat_elements_of(&self, array: ClassId) -> Option<FlatElements> {
        let (class, info) = (self.value_component(array)?, self.vm.class(array));
        let stride = info.packed_element.map(Packing::size).or(info.spread_stride)?;
        Some(FlatElements { array, class, packing: info.packed_element, stride, has_marker: !info.is_null_restricted })
    }

    /// What the elements of an array of this class are stored as, if an `Op::NewArray` can make one.
    pub(crate) fn stored_kind(&self, array: ClassId) -> Option<Kind> {
        let info = self.vm.class(array);
        match info.packed_element {
            Some(packing) => (packing != Packing::Pair).then(|| packing.kind()),
            None => Some(info.component?.kind).filter(|_| info.spread_stride.is_none()),
        }
    }

    /// The kind of integer that each element of such an array is, if it is flat and has no references.
    pub(crate) fn word_elements(&self, array: ClassId) -> Option<Kind> {
        let elements = self.flat_elements_of(array).filter(|it| !self.has_references(it.class))?;
        if let Packing::Integer(kind) = elements.packing? { Some(kind) } else { None }
    }

    fn element_offset(&mut self, index: NodeId, first: u32, size: u32) -> NodeId {
        let index = self.convert(Conversion::ZeroExtend, index, Repr::Long);
        let distance = self.binary_by(BinaryOp::Multiply, index, size.into());
        self.binary_by(BinaryOp::Add, distance, first.into())
    }

    /// The offset that the element would have in an array of references.
    pub(crate) fn reference_offset(&mut self, index: NodeId) -> NodeId {
        self.element_offset(index, object::array_base(Kind::Reference), Storage::Compressed.size())
    }

    fn packed_element(&mut self, array: NodeId, index: NodeId, packing: Packing) -> PackedPlace {
        match packing {
            Packing::Integer(kind) => {
                PackedPlace::Word { access: Access::element(kind), holder: array, index: Some(index) }
            }
            Packing::Pair => PackedPlace::Pair {
                holder: array,
                offset: self.element_offset(index, object::array_base(Kind::Long), packing.size()),
            },
        }
    }

    /// The access to a part of a spread element, by that element's distance from the first. Each part is a class of memory,
    /// as if it were a field of the array.
    fn spread_access(&mut self, elements: FlatElements, part: &FieldInfo) -> Access {
        let (holder, offset) = (elements.array, self.vm.class(elements.array).size + part.offset - header::SIZE);
        self.field_access(&Rc::new(FieldInfo { holder, offset, is_constant: false, is_stable: false, ..part.clone() }))
            .indexed(0)
    }
}

impl Builder<'_, '_> {
    pub(crate) fn has_no_value_places(&mut self, hub: NodeId) -> Test {
        let traits = self.make(Definition::new(InternalOp::TraitsOf, Repr::Int, &[hub]));
        let has_some = self.binary_by(BinaryOp::And, traits, hub::VALUE_PLACES.into());
        self.compare_with(Condition::Equal, has_some, 0)
    }

    pub(crate) fn read_flat_element(&mut self, array: NodeId, index: NodeId, elements: FlatElements) -> FlatValue {
        let FlatElements { class, packing, stride, has_marker, .. } = elements;
        if let Some(packing) = packing {
            let place = self.packed_element(array, index, packing);
            return self.read_packed(place, class, has_marker);
        }
        let (distance, fields) = (self.element_offset(index, 0, stride), self.value_fields(class));
        let read = |part: Rc<FieldInfo>| {
            let (access, ty) = (self.spread_access(elements, &part), Type::declared(self.vm, part.declared));
            self.load(access, &[array, distance], ty, true)
        };
        FlatValue { class, marker: None, parts: fields.into_iter().map(read).collect() }
    }

    /// `value` is not null if the array is null-restricted.
    pub(crate) fn write_flat_element(&mut self, array: NodeId, index: NodeId, elements: FlatElements, value: NodeId) {
        let FlatElements { class, packing, stride, has_marker, .. } = elements;
        let value = self.cast_nullable(value, Objects::exactly(class));
        if let Some(packing) = packing {
            let place = self.packed_element(array, index, packing);
            return self.write_packed(place, class, has_marker, value);
        }
        let distance = self.element_offset(index, 0, stride);
        for (field, (_, part)) in self.value_fields(class).iter().zip(self.flatten(value, class, has_marker)) {
            let access = self.spread_access(elements, field);
            self.store(access, &[array, part, distance]);
        }
    }

    /// Reads a flat or null-restricted place of any layout; see `Kernel::LoadFlat`. `state` makes tier 0 read it again.
    pub(crate) fn load_any_flat(&mut self, holder: NodeId, offset: NodeId, state: NodeId) -> NodeId {
        let elements =
            self.ty(holder).objects().filter(|it| it.is_array(self.vm)).map_or(Objects::ANY, |it| it.elements(self.vm));
        let (mut join, arguments) = (Join::default(), [holder, offset, self.int(0)]);
        let loaded = self.append(Op::Kernel(Kernel::LoadFlat, Alias::Immutable), Repr::Reference, &arguments, None);
        let [is_declined, is_loaded] = self.fork(Test::Compare(Condition::Equal, loaded, holder), Probability::NEVER);
        join.add(is_loaded, Some(loaded));
        self.place = is_declined;
        let loaded = self.append(Op::Runtime(RuntimeCall::LoadFlat), Repr::Reference, &[holder, offset], Some(state));
        join.add(self.place, Some(loaded));
        let value = self.merge(join).flatten().expect("both ways have a value");
        self.cast_nullable(value, elements)
    }

    /// The other way. The test tells whether the place has taken the value, which it does unless that is null.
    pub(crate) fn store_any_flat(&mut self, holder: NodeId, offset: NodeId, value: NodeId) -> Test {
        let arguments = [holder, offset, self.int(0), value];
        let has_stored = self.append(Op::Kernel(Kernel::StoreFlat, Alias::Any), Repr::Int, &arguments, None);
        let has_stored = if self.ty(value).may_be_null() { has_stored } else { self.int(1) };
        self.compare_with(Condition::NotEqual, has_stored, 0)
    }

    pub(crate) fn new_array(&mut self, class: ClassId, length: NodeId, state: Option<NodeId>) -> NodeId {
        let op = self.stored_kind(class).map_or(Op::Runtime(RuntimeCall::NewArray), Op::NewArray);
        let allocation = Definition { state, ..Definition::new(op, Repr::Reference, &[self.hub(class), length]) };
        self.append_typed(allocation, Type::non_null(Objects::exactly(class)))
    }
}
