//! An integer as a sum of multiples of other values. It wraps as they do, so it may be rearranged freely.

use crate::edit::Editor;
use crate::ir::{BinaryOp, Graph, NodeId, Op, Repr, UnaryOp};
use std::collections::BTreeMap;

/// Through how many operations a value is taken apart.
const MAX_DEPTH: u32 = 7;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Sum {
    pub repr: Repr,
    /// No key is a cast, and no factor is 0.
    pub terms: BTreeMap<NodeId, i64>,
    pub constant: i64,
}

impl Sum {
    pub fn zero(repr: Repr) -> Self {
        Self { repr, terms: BTreeMap::new(), constant: 0 }
    }

    pub fn of(graph: &Graph, node: NodeId) -> Self {
        Self::zero(graph.repr(node)).plus(graph, node, 1)
    }

    pub fn plus(mut self, graph: &Graph, node: NodeId, factor: i64) -> Self {
        self.add(graph, node, factor, MAX_DEPTH);
        self
    }

    fn wrapped(&self, value: i64) -> i64 {
        if self.repr == Repr::Int { (value as i32).into() } else { value }
    }

    fn add(&mut self, graph: &Graph, node: NodeId, factor: i64, depth: u32) {
        let node = graph.uncast(node);
        if let Some(constant) = graph.integer_constant(node) {
            self.constant = self.wrapped(self.constant.wrapping_add(constant.wrapping_mul(factor)));
            return;
        }
        let right = graph.operands(node).get(1).and_then(|&right| graph.integer_constant(right));
        let factors: &[i64] = match (graph.op(node), right) {
            _ if depth == 0 => &[],
            (Op::Binary(BinaryOp::Add), _) => &[1, 1],
            (Op::Binary(BinaryOp::Subtract), _) => &[1, -1],
            (Op::Unary(UnaryOp::Negate), _) => &[-1],
            (Op::Binary(BinaryOp::Multiply), Some(constant)) => &[constant],
            (Op::Binary(BinaryOp::ShiftLeft), Some(count)) => &[1 << (count & i64::from(self.repr.bits() - 1))],
            _ => &[],
        };
        for (&operand, &own) in graph.operands(node).iter().zip(factors) {
            self.add(graph, operand, factor.wrapping_mul(own), depth - 1);
        }
        if factors.is_empty() {
            let total = self.terms.remove(&node).unwrap_or(0).wrapping_add(factor);
            self.terms.extend(Some((node, self.wrapped(total))).filter(|&(_, total)| total != 0));
        }
    }

    /// The constant is added last, where an address can take it.
    pub fn build(&self, editor: &mut Editor) -> NodeId {
        let mut terms: Vec<_> = self.terms.iter().map(|(&term, &factor)| (term, factor)).collect();
        terms.sort_by_key(|&(_, factor)| factor < 0);
        let mut total = editor.zero(self.repr);
        for (term, factor) in terms {
            let (op, factor) =
                if factor < 0 { (BinaryOp::Subtract, factor.wrapping_neg()) } else { (BinaryOp::Add, factor) };
            let multiple = editor.binary_by(BinaryOp::Multiply, term, factor);
            total = editor.binary(op, total, multiple);
        }
        editor.binary_by(BinaryOp::Add, total, self.constant)
    }
}
