//! The accesses that meet, or may meet, value objects that are not behind a reference.

use super::Parser;
use crate::edit::Join;
use crate::interface::{RuntimeCall, TrapReason};
use crate::ir::{Access, Definition, NodeId, Op, Repr};
use crate::types::{Objects, References, Type};
use crate::values::FlatValue;
use longship_classfile::Kind;

impl Parser<'_, '_, '_> {
    /// Ends the instruction with this result.
    pub(super) fn finish_with_flat(&mut self, value: &FlatValue) -> Option<()> {
        let (is_present, state) = (self.builder.is_present(value), self.state_before());
        let object = if self.speculate(is_present, TrapReason::UnexpectedNull)? {
            self.builder.buffer(value, state)
        } else {
            self.builder.buffer_unless_null(value, state)?
        };
        self.finish(Some(object));
        Some(())
    }

    /// `array` behind a bet on its layout. Also tells whether the layout is still open.
    fn settle_layout(&mut self, array: NodeId) -> Option<(NodeId, bool)> {
        if !self.builder.may_be_flat_array(array) || self.builder.flat_elements(array).is_some() {
            return Some((array, false));
        }
        let expected = self.builder.expected_class(array);
        if let Some(class) = expected.filter(|&class| self.builder.vm.class(class).packed_element.is_some()) {
            let has_class = self.builder.has_class(array, class);
            if self.speculate(has_class, TrapReason::SpeculatedClass)? {
                let flat = self.builder.cast(array, Type::non_null(Objects::exactly(class)));
                self.refine(array, flat);
                return Some((flat, false));
            }
        }
        let hub = self.builder.hub_of(array);
        let is_not_flat = self.builder.is_not_flat(hub);
        Some((array, !self.speculate(is_not_flat, TrapReason::FlatArray)?))
    }

    /// The places where an array holds references, and where it is flat.
    fn split_by_layout(&mut self, array: NodeId, is_open: bool) -> [Option<NodeId>; 2] {
        if !is_open {
            return [Some(self.builder.place), None];
        }
        let hub = self.builder.hub_of(array);
        let is_not_flat = self.builder.is_not_flat(hub);
        self.builder.branch(is_not_flat, 0.5)
    }

    /// `aaload`, after its checks.
    pub(super) fn load_reference_or_value(&mut self, array: NodeId, index: NodeId) -> Option<()> {
        let (array, is_open) = self.settle_layout(array)?;
        if let Some(elements) = self.builder.flat_elements(array) {
            let value = self.builder.read_flat_element(array, index, elements);
            return self.finish_with_flat(&value);
        }
        let (state, [references, flat]) = (self.state_before(), self.split_by_layout(array, is_open));
        let (builder, mut join) = (&mut self.builder, Join::default());
        if builder.enter(references).is_some() {
            let any = Type::of_kind(Kind::Reference);
            let value = builder.load(Access::element(Kind::Reference), &[array, index], any, true);
            join.add(builder.place, Some(value));
        }
        if builder.enter(flat).is_some() {
            let elements = builder.ty(array).objects().map_or(Objects::ANY, |objects| objects.elements(builder.vm));
            let arguments = [array, builder.reference_offset(index)];
            let call = Definition::new(Op::Runtime(RuntimeCall::LoadFlat), Repr::Reference, &arguments);
            let ty = Type::Reference(References::nullable(elements));
            let value = builder.append_typed(Definition { state: Some(state), ..call }, ty);
            join.add(builder.place, Some(value));
        }
        let value = builder.merge(join)?;
        self.finish(value);
        Some(())
    }

    /// `aastore`, after the null check and the range check.
    pub(super) fn store_reference_or_value(&mut self, array: NodeId, index: NodeId) -> Option<()> {
        let array = self.check_store(array, self.operand(2))?;
        let ((array, is_open), value) = (self.settle_layout(array)?, self.operand(2));
        if let Some(elements) = self.builder.flat_elements(array) {
            self.builder.write_flat_element(array, index, elements, value);
        } else {
            let [references, flat] = self.split_by_layout(array, is_open);
            let (builder, mut join) = (&mut self.builder, Join::default());
            if builder.enter(references).is_some() {
                builder.store(Access::element(Kind::Reference), &[array, value, index]);
                join.add(builder.place, None);
            }
            if builder.enter(flat).is_some() {
                let arguments = [array, builder.reference_offset(index), value];
                builder.call_leaf(RuntimeCall::StoreFlat, Repr::None, &arguments);
                join.add(builder.place, None);
            }
            builder.merge(join)?;
        }
        self.finish(None);
        Some(())
    }
}
