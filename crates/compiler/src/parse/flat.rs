//! The accesses that meet, or may meet, value objects that are not behind a reference, or a place that refuses null.

use super::Parser;
use crate::edit::Join;
use crate::interface::{ClassId, ImplicitException, RuntimeCall, TrapReason};
use crate::ir::{Access, Condition, Definition, NodeId, Op, Probability, Repr};
use crate::types::{Objects, References, Type};
use crate::values::FlatValue;
use longship_abi::hub;
use longship_classfile::Kind;

/// What is known of an array on one way through an access.
#[derive(Copy, Clone, PartialEq, Eq)]
enum Layout {
    /// It holds plain references, unless its exact class says otherwise.
    Known,
    /// It is flat or null-restricted, and only the VM can tell more.
    Unknown,
}

/// A place, and the array as it is known there.
type Way = (NodeId, NodeId, Layout);

impl Parser<'_, '_, '_> {
    /// Null, or an object for the value.
    pub(super) fn object_for(&mut self, value: &FlatValue) -> Option<NodeId> {
        let (is_present, state) = (self.builder.is_present(value), self.state_before());
        if self.speculate(is_present, TrapReason::UnexpectedNull)? {
            Some(self.builder.buffer(value, state))
        } else {
            self.builder.buffer_unless_null(value, state)
        }
    }

    /// What is to be stored in a null-restricted place, behind the check.
    pub(super) fn refuse_null(&mut self, value: NodeId) -> Option<NodeId> {
        let is_not_null = self.builder.is_not_null(value);
        self.throw_unless(is_not_null, ImplicitException::NullRestricted, &[])?;
        Some(self.builder.cast(value, Type::non_null(Objects::ANY)))
    }

    /// `V[]`, if the array is known to be that for a concrete value class, in some layout.
    pub(super) fn value_array_class(&self, array: NodeId) -> Option<ClassId> {
        self.builder.ty(array).objects()?.class.filter(|&class| self.builder.value_component(class).is_some())
    }

    /// Speculates on the array's layout, or else tells its layouts apart.
    fn split_by_layout(&mut self, array: NodeId) -> Option<Vec<Way>> {
        let (vm, declared) = (self.builder.vm, self.value_array_class(array));
        if self.builder.ty(array).objects()?.is_exact {
            return Some(vec![(self.builder.place, array, Layout::Known)]);
        }
        let expected = self.builder.expected_class(array).filter(|&it| self.builder.value_component(it).is_some());
        let expected = expected.filter(|&it| declared.is_some() || vm.class(it).traits() & hub::VALUE_PLACES != 0);
        for (class, reason) in [(expected, TrapReason::SpeculatedClass), (declared, TrapReason::FlatArray)] {
            let Some(class) = class else { continue };
            let has_class = self.builder.has_class(array, class);
            if self.speculate(has_class, reason)? {
                let exact = self.builder.cast(array, Type::non_null(Objects::exactly(class)));
                self.refine(array, exact);
                return Some(vec![(self.builder.place, exact, Layout::Known)]);
            }
        }
        let hub = self.builder.hub_of(array);
        let is_plain = self.builder.has_no_value_places(hub);
        if declared.is_none() && self.speculate(is_plain, TrapReason::FlatArray)? {
            return Some(vec![(self.builder.place, array, Layout::Known)]);
        }
        let mut ways = Vec::new();
        let classes: Vec<_> =
            declared.into_iter().flat_map(|it| [&vm.class(it).variants[..], &[it]].concat()).collect();
        for (index, &class) in classes.iter().enumerate() {
            let probability = (1.0 / (classes.len() - index) as f64).min(1.0 - Probability::RARE);
            let has_class = self.builder.has_class(array, class);
            let [matches, differs] = self.builder.branch(has_class, probability);
            if self.builder.enter(matches).is_some() {
                let exact = self.builder.cast(array, Type::non_null(Objects::exactly(class)));
                ways.push((self.builder.place, exact, Layout::Known));
            }
            if self.builder.enter(differs).is_none() {
                return Some(ways);
            }
        }
        let places = self.builder.branch(is_plain, 0.5).into_iter().zip([Layout::Known, Layout::Unknown]);
        ways.extend(places.filter_map(|(place, layout)| Some((place?, array, layout))));
        Some(ways)
    }

    /// Builds `access` for each layout that the array may have, and ends the instruction with their result.
    fn access_by_layout(
        &mut self,
        array: NodeId,
        mut access: impl FnMut(&mut Self, NodeId, Layout) -> Option<Option<NodeId>>,
    ) -> Option<()> {
        let mut join = Join::default();
        for (place, array, layout) in self.split_by_layout(array)? {
            self.builder.place = place;
            access(self, array, layout).inspect(|&result| join.add(self.builder.place, result));
        }
        let result = self.builder.merge(join)?;
        self.finish(result);
        Some(())
    }

    /// `aaload`, after its checks.
    pub(super) fn load_reference_or_value(&mut self, array: NodeId, index: NodeId) -> Option<()> {
        self.access_by_layout(array, |this, array, layout| {
            Some(Some(match (this.builder.flat_elements(array), layout) {
                (Some(elements), _) => {
                    let value = this.builder.read_flat_element(array, index, elements);
                    this.object_for(&value)?
                }
                (None, Layout::Known) => this.builder.load(
                    Access::element(Kind::Reference),
                    &[array, index],
                    Type::of_kind(Kind::Reference),
                    true,
                ),
                (None, Layout::Unknown) => this.load_through_vm(array, index),
            }))
        })
    }

    fn load_through_vm(&mut self, array: NodeId, index: NodeId) -> NodeId {
        let (state, builder) = (self.state_before(), &mut self.builder);
        let elements = builder.ty(array).objects().map_or(Objects::ANY, |objects| objects.elements(builder.vm));
        let arguments = [array, builder.reference_offset(index)];
        let call = Definition::new(Op::Runtime(RuntimeCall::LoadFlat), Repr::Reference, &arguments);
        builder.append_typed(Definition { state: Some(state), ..call }, Type::Reference(References::nullable(elements)))
    }

    /// `aastore`, after the null check and the range check.
    pub(super) fn store_reference_or_value(&mut self, array: NodeId, index: NodeId) -> Option<()> {
        let array = self.check_store(array, self.operand(2))?;
        self.access_by_layout(array, |this, array, layout| {
            let (mut value, class) = (this.operand(2), this.builder.ty(array).objects().and_then(Objects::exact_class));
            if class.is_some_and(|class| this.builder.vm.class(class).is_null_restricted) {
                value = this.refuse_null(value)?;
            }
            match (this.builder.flat_elements(array), layout) {
                (Some(elements), _) => this.builder.write_flat_element(array, index, elements, value),
                (None, Layout::Known) => this.builder.store(Access::element(Kind::Reference), &[array, value, index]),
                (None, Layout::Unknown) => this.store_through_vm(array, index, value)?,
            }
            Some(None)
        })
    }

    fn store_through_vm(&mut self, array: NodeId, index: NodeId, value: NodeId) -> Option<()> {
        let arguments = [array, self.builder.reference_offset(index), value];
        let has_stored = self.builder.call_leaf(RuntimeCall::StoreFlat, Repr::Int, &arguments);
        if !self.builder.ty(value).may_be_null() {
            return Some(());
        }
        let has_stored = self.builder.compare_with(Condition::NotEqual, has_stored, 0);
        self.throw_unless(has_stored, ImplicitException::NullRestricted, &[])
    }
}
