//! The questions that `Class` objects answer.

use super::{Candidate, Expansion};
use crate::edit::{Editor, Join, Test};
use crate::interface::{Constant, KnownField};
use crate::ir::{BinaryOp, Condition, Definition, InternalOp, NodeId, Repr};
use crate::types::{Objects, Type};

#[derive(Copy, Clone)]
pub(super) enum Operation {
    IsInstance,
    IsAssignableFrom,
    Cast,
    IsHidden,
    IsValue,
    Superclass,
}

/// Whether the VM has said where a `Class` object keeps its hub.
pub(super) fn can_read_hubs(candidate: &Candidate) -> bool {
    candidate.editor.vm.known_field(KnownField::MirrorHub).is_some()
}

impl Editor<'_> {
    /// The hub of a primitive type has no supertype but itself, so subtype tests need no case for it.
    pub(super) fn hub_of_mirror(&mut self, mirror: NodeId) -> Option<NodeId> {
        let offset = self.vm.known_field(KnownField::MirrorHub)?.offset;
        Some(self.make(Definition::new(InternalOp::HubOfMirror(offset), Repr::Long, &[mirror])))
    }
}

impl Expansion<'_, '_, '_> {
    pub(super) fn class(&mut self, operation: Operation) -> Option<()> {
        let mirror = self.object_argument(0)?;
        let hub = self.hub_of(mirror);
        let result = match operation {
            Operation::IsInstance => self.builder.instance_of(self.call.arguments[1], hub, 0.5)?,
            Operation::IsAssignableFrom => {
                let other = self.object_argument(1)?;
                let (test, no) = (Test::Subtype(self.hub_of(other), hub), self.builder.int(0));
                self.builder.require(test, 0.5, &mut self.exits.returns, Some(no))?;
                self.builder.int(1)
            }
            Operation::IsHidden => {
                let traits = self.builder.make(Definition::new(InternalOp::TraitsOf, Repr::Int, &[hub]));
                let shifted = self.builder.binary_by(
                    BinaryOp::UnsignedShiftRight,
                    traits,
                    longship_abi::hub::HIDDEN.ilog2().into(),
                );
                self.builder.binary_by(BinaryOp::And, shifted, 1)
            }
            Operation::IsValue => self.builder.is_value_hub(hub),
            Operation::Cast => self.cast(self.argument(1), hub)?,
            Operation::Superclass => {
                let superclass = self.builder.make(Definition::new(InternalOp::SuperclassOf, Repr::Long, &[hub]));
                let mirror = self.builder.make(Definition::new(InternalOp::MirrorOf, Repr::Reference, &[superclass]));
                let null = self.builder.constant(Constant::Null);
                self.builder.select(Condition::Equal, [superclass, hub], [null, mirror])
            }
        };
        self.give(Some(result))
    }

    fn hub_of(&mut self, mirror: NodeId) -> NodeId {
        self.builder.hub_of_mirror(mirror).expect("the field was known to `recognize`")
    }

    fn cast(&mut self, value: NodeId, hub: NodeId) -> Option<NodeId> {
        let (mut join, is_not_null) = (Join::default(), self.builder.is_not_null(value));
        if self.builder.require(is_not_null, 0.9, &mut join, None).is_some() {
            let object = self.builder.cast(value, Type::non_null(Objects::ANY));
            let is_instance = Test::Subtype(self.builder.hub_of(object), hub);
            self.expect(is_instance).inspect(|()| join.add(self.builder.place, None));
        }
        self.builder.merge(join)?;
        let objects = self.builder.hub_constant(hub).map(|class| Objects::instances_of(self.builder.vm, class));
        Some(self.builder.cast_nullable(value, objects.unwrap_or(Objects::ANY)))
    }
}
