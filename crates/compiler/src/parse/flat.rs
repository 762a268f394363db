//! The accesses that meet, or may meet, value objects that are not behind a reference, or a place that refuses null.

use super::Parser;
use super::layouts::Layout;
use crate::edit::Join;
use crate::interface::{FieldInfo, ImplicitException, TrapReason};
use crate::ir::{Access, NodeId};
use crate::types::{Objects, Type};
use crate::values::FlatValue;
use longship_classfile::Kind;
use std::rc::Rc;

impl Parser<'_, '_, '_> {
    /// Null, or an object for the value.
    fn object_for(&mut self, value: &FlatValue) -> Option<NodeId> {
        let (is_present, state) = (self.builder.is_present(value), self.state_before());
        if self.speculate(is_present, TrapReason::UnexpectedNull)? {
            Some(self.builder.buffer(value, Some(state)))
        } else {
            self.builder.buffer_unless_null(value, Some(state))
        }
    }

    pub(super) fn load_flat_field(&mut self, holder: NodeId, field: &Rc<FieldInfo>) -> Option<NodeId> {
        if !self.builder.defers_access(field) {
            let value = self.builder.read_flat_field(holder, field);
            return self.object_for(&value);
        }
        let value = self.builder.load_deferred(holder, field);
        let is_present = self.builder.is_not_null(value);
        let is_present = self.speculate(is_present, TrapReason::UnexpectedNull)?;
        Some(if is_present { self.builder.cast(value, Type::non_null(Objects::ANY)) } else { value })
    }

    /// What is to be stored in a null-restricted place, behind the check.
    pub(super) fn refuse_null(&mut self, value: NodeId) -> Option<NodeId> {
        let is_not_null = self.builder.is_not_null(value);
        self.throw_unless(is_not_null, ImplicitException::NullRestricted, &[])?;
        Some(self.builder.cast(value, Type::non_null(Objects::ANY)))
    }

    /// Builds `access` for each layout that the array may have, and ends the instruction with their result.
    fn access_by_layout(
        &mut self,
        array: NodeId,
        mut access: impl FnMut(&mut Self, NodeId, Layout) -> Option<Option<NodeId>>,
    ) -> Option<()> {
        let (mut join, ways) = (Join::default(), self.split_by_layout(array));
        // What one way learns of a value does not hold on another.
        let slots = (ways.len() > 1).then(|| self.slots.clone());
        for (place, known, layout) in ways {
            self.builder.place = place;
            self.refine(array, known);
            access(self, known, layout).inspect(|&result| join.add(self.builder.place, result));
            slots.iter().for_each(|slots| self.slots.clone_from(slots));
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
                (None, Layout::Unknown) => {
                    let (offset, state) = (this.builder.reference_offset(index), this.state_before());
                    this.builder.load_any_flat(array, offset, state)
                }
            }))
        })
    }

    /// `aastore`, after the null check and the range check.
    pub(super) fn store_reference_or_value(&mut self, array: NodeId, index: NodeId) -> Option<()> {
        self.access_by_layout(array, |this, array, layout| {
            let array = this.check_store(array, this.operand(2), layout == Layout::Known)?;
            let (mut value, class) = (this.operand(2), this.builder.ty(array).objects().and_then(Objects::exact_class));
            if class.is_some_and(|class| this.builder.vm.class(class).is_null_restricted) {
                value = this.refuse_null(value)?;
            }
            match (this.builder.flat_elements(array), layout) {
                (Some(elements), _) => this.builder.write_flat_element(array, index, elements, value),
                (None, Layout::Known) => this.builder.store(Access::element(Kind::Reference), &[array, value, index]),
                (None, Layout::Unknown) => {
                    let offset = this.builder.reference_offset(index);
                    let has_stored = this.builder.store_any_flat(array, offset, value);
                    this.throw_unless(has_stored, ImplicitException::NullRestricted, &[])?;
                }
            }
            Some(None)
        })
    }
}
