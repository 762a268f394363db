//! Values that move by the same *step* on every iteration, in wrapping arithmetic.

use super::body::{Loop, Values};
use super::sum::Sum;
use crate::edit::Editor;
use crate::ir::{BinaryOp, Conversion, Graph, NodeId, Op, Repr};
use crate::types::Integers;

/// Through how many products, conversions and masks a step is followed.
const MAX_DEPTH: u32 = 4;

impl Loop<'_> {
    pub(super) fn increment(&self, editor: &mut Editor, phi: NodeId) -> Option<NodeId> {
        editor.repr(phi).is_integer().then_some(())?;
        let difference = Sum::of(editor, editor.operands(phi)[1]).plus(editor, phi, -1);
        difference.terms.keys().all(|&term| self.is_invariant(editor, term)).then(|| difference.build(editor))
    }

    /// How often the header can be reached for each entry, if the range of some counter limits that.
    pub fn most_trips(&self, graph: &Graph) -> Option<u64> {
        let of_counter = |(&phi, &step): (&NodeId, &Option<NodeId>)| {
            let step = graph.integer_constant(step?)?;
            let (values, all) = (graph.integers(phi), Integers::full(graph.repr(phi).bits()));
            let end = if step > 0 { values.max() } else { values.min() };
            end.checked_add(step).filter(|&beyond| all.contains(beyond))?;
            values.max().abs_diff(values.min()).checked_div(step.unsigned_abs())?.checked_add(1)
        };
        self.phis.iter().zip(&self.steps).filter_map(of_counter).min()
    }

    /// The step of an integer. It holds only for as long as the `int`s that this adds to `widened` do not wrap.
    pub fn step(&self, editor: &mut Editor, node: NodeId, widened: &mut Vec<NodeId>) -> Option<NodeId> {
        self.step_within(editor, node, widened, MAX_DEPTH)
    }

    fn step_within(&self, editor: &mut Editor, node: NodeId, widened: &mut Vec<NodeId>, depth: u32) -> Option<NodeId> {
        let mut total = Sum::zero(editor.repr(node));
        if !self.is_invariant(editor, node) {
            for (term, factor) in Sum::of(editor, node).terms {
                if !self.is_invariant(editor, term) {
                    let step = self.step_of_term(editor, term, widened, depth.checked_sub(1)?)?;
                    total = total.plus(editor, step, factor);
                }
            }
        }
        Some(total.build(editor))
    }

    fn step_of_term(&self, editor: &mut Editor, term: NodeId, widened: &mut Vec<NodeId>, depth: u32) -> Option<NodeId> {
        let repr = editor.repr(term);
        match (editor.op(term), &editor.operands(term).to_vec()[..]) {
            (Op::Phi, _) => self.steps[self.phis.iter().position(|&phi| phi == term)?],
            (Op::Binary(BinaryOp::Multiply), &[left, right]) => {
                let [left, right] = [left, right].map(|operand| editor.uncast(operand));
                let (moving, factor) = if self.is_invariant(editor, left) { (right, left) } else { (left, right) };
                let step =
                    self.is_invariant(editor, factor).then(|| self.step_within(editor, moving, widened, depth))??;
                Some(editor.binary(BinaryOp::Multiply, step, factor))
            }
            (Op::Convert(Conversion::Numeric), &[operand]) if editor.repr(operand).is_integer() => {
                let step = self.step_within(editor, operand, widened, depth)?;
                widened.extend((repr == Repr::Long).then_some(operand));
                Some(editor.convert(Conversion::Numeric, step, repr))
            }
            // This is how the alignment of an address is checked.
            (Op::Binary(BinaryOp::And), &[operand, mask]) => {
                let (mask, step) = (editor.integer_constant(mask)?, self.step_within(editor, operand, widened, depth)?);
                (editor.integer_constant(step)?.trailing_zeros() + mask.leading_zeros() >= 64)
                    .then(|| editor.zero(repr))
            }
            _ => None,
        }
    }

    /// An invariant, or a value with a step, as it is in an iteration that starts with `values`. That need not be one
    /// which the loop would run, so no cast is carried over.
    pub fn value_at(&self, editor: &mut Editor, node: NodeId, values: &[NodeId]) -> NodeId {
        if self.is_invariant(editor, node) {
            node
        } else {
            self.sum_at(editor, &Sum::of(editor, node), values).build(editor)
        }
    }

    pub fn sum_at(&self, editor: &mut Editor, sum: &Sum, values: &[NodeId]) -> Sum {
        let mut total = Sum { constant: sum.constant, ..Sum::zero(sum.repr) };
        for (&term, &factor) in &sum.terms {
            let value = if self.is_invariant(editor, term) {
                term
            } else if let Some(index) = self.phis.iter().position(|&phi| phi == term) {
                values[index]
            } else {
                let mut definition = editor.definition(term).clone();
                definition.operands.iter_mut().for_each(|operand| *operand = self.value_at(editor, *operand, values));
                editor.make(definition)
            };
            total = total.plus(editor, value, factor);
        }
        total
    }

    /// The values after `count` more iterations, a `Long`. Those of the phis without a step are left as they are.
    pub fn advanced(&self, editor: &mut Editor, values: &[NodeId], count: NodeId) -> Values {
        let advance = |(&value, step): (&NodeId, &Option<NodeId>)| {
            let Some(step) = *step else { return value };
            let count = if editor.repr(step) == Repr::Int {
                editor.convert(Conversion::Numeric, count, Repr::Int)
            } else {
                count
            };
            let distance = editor.binary(BinaryOp::Multiply, count, step);
            editor.binary(BinaryOp::Add, value, distance)
        };
        values.iter().zip(&self.steps).map(advance).collect()
    }
}
