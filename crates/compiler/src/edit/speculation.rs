//! What the code takes for granted, and the speculative types that it may yet rely on.

use super::Editor;
use crate::interface::{Assumption, ClassId};
use crate::ir::{Definition, InternalOp, NodeId, Op, Repr};
use crate::types::Objects;

/// Through how many phis in a row a speculative type flows.
const MAX_PHI_DEPTH: u32 = 3;

impl Editor<'_> {
    pub fn assume(&mut self, assumption: Assumption) {
        if !self.assumptions.contains(&assumption) {
            self.assumptions.push(assumption);
        }
    }

    /// `value` with the speculative type `class`.
    pub fn expect(&mut self, value: NodeId, class: ClassId) -> NodeId {
        self.make(Definition::new(InternalOp::Expect(class), Repr::Reference, &[value]))
    }

    /// Whether `class` is possible for the value, and would be news.
    pub fn may_expect(&self, value: NodeId, class: ClassId) -> bool {
        let objects = self.ty(value).objects().filter(|objects| !objects.is_exact);
        objects.is_some_and(|objects| objects.intersection(Objects::exactly(class), self.vm).is_some())
    }

    /// The value's speculative type.
    pub fn expected_class(&self, value: NodeId) -> Option<ClassId> {
        self.likely_class(value, MAX_PHI_DEPTH).filter(|&class| self.may_expect(value, class))
    }

    fn likely_class(&self, value: NodeId, depth: u32) -> Option<ClassId> {
        let expected =
            |cast| if let Op::Internal(InternalOp::Expect(class)) = self.op(cast) { Some(class) } else { None };
        self.ty(value).objects()?.exact_class().or_else(|| self.casts(value).find_map(expected)).or_else(|| {
            let phi = Some(self.uncast(value)).filter(|&phi| self.op(phi) == Op::Phi && depth > 0)?;
            // A variable hardly ever changes its species, and the Vector API's own profiles mix all of them.
            if self.has_vector_api {
                let mut classes = self.operands(phi).iter().filter_map(|&input| self.likely_class(input, depth - 1));
                if let Some(class) = classes.find(|&class| self.vector_form(class).is_some()) {
                    return Some(class);
                }
            }
            // A loop that is still being parsed has more inputs to come.
            let inputs = Some(self.operands(phi)).filter(|inputs| inputs.len() > 1)?;
            let objects = inputs.iter().filter(|&&input| !self.is_null(input) && self.uncast(input) != phi);
            let mut classes = objects.map(|&input| self.likely_class(input, depth - 1));
            let first = classes.next()?;
            first.filter(|_| classes.all(|class| class == first))
        })
    }

    /// Drops the speculative types, once nothing is left that could rely on them.
    pub fn forget_expectations(&mut self) {
        for node in self.find_all(|op| matches!(op, Op::Internal(InternalOp::Expect(_)))) {
            self.replace(node, self.operands(node)[0]);
        }
    }
}
