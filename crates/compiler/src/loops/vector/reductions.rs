//! Phis that gather a *contribution* from each iteration, and that nothing else in the loop reads.

use super::program::StepId;
use super::translate::{Outcome, Translator};
use super::values::Choice;
use crate::ir::BinaryOp::{self, *};
use crate::ir::{Lane, NodeId, Op, Repr, UnaryOp, VectorOp};
use crate::loops::sum::Sum;
use rustc_hash::FxHashSet;

const MAX_CHOICES: usize = 7;

/// The next value is `(phi * factor) op contribution`. Only a sum of `int`s has another factor than 1.
#[derive(Copy, Clone)]
pub(super) struct Reduction {
    pub phi: usize,
    pub op: BinaryOp,
    pub factor: i32,
    pub lane: Lane,
    pub contribution: StepId,
}

impl Reduction {
    /// Whether rounding makes the order matter.
    pub fn is_ordered(&self) -> bool {
        self.lane.is_float() && matches!(self.op, Add | Multiply)
    }
}

/// The bits of the contribution that changes nothing.
pub(super) fn identity(op: BinaryOp, lane: Lane) -> i64 {
    let float = |value: f64| if lane == Lane::F32 { (value as f32).to_bits().into() } else { value.to_bits() as i64 };
    let sign = 1i64 << (8 * lane.size() - 1);
    match (op, lane.is_float()) {
        (Add, true) => float(-0.0),
        (Multiply, true) => float(1.0),
        (Min, true) => float(f64::INFINITY),
        (Max, true) => float(f64::NEG_INFINITY),
        (Multiply, _) => 1,
        (And, _) => -1,
        (Min, _) => sign.wrapping_sub(1),
        (Max, _) => sign,
        _ => 0,
    }
}

struct Chain {
    phi: NodeId,
    /// The values that are computed from the phi.
    dependents: FxHashSet<NodeId>,
    lane: Lane,
}

impl Translator<'_, '_> {
    pub fn reduction(&mut self, index: usize) -> Outcome<Reduction> {
        let (phi, graph) = (self.body.phis[index], &**self.editor);
        let next = graph.operands(phi)[1];
        let obstacle = self.obstacle(next, "each iteration needs a result of the one before");
        let lane = Lane::of(graph.repr(phi)).ok_or(obstacle)?;
        let (mut dependents, mut pending) = (FxHashSet::from_iter([phi]), vec![phi]);
        while let Some(node) = pending.pop() {
            let is_value = |user: &NodeId| {
                !graph.op(*user).is_fixed()
                    && !graph.op(*user).is_state()
                    && graph.control(*user) != Some(self.body.header)
                    || graph.is_cast(*user)
            };
            let users = graph
                .uses(node)
                .iter()
                .copied()
                .filter(is_value)
                .filter(|&user| self.body.contains(self.body.earliest(graph, user).block));
            pending.extend(users.filter(|&user| dependents.insert(user)));
        }
        // Paths through merges multiply, and each is followed.
        if dependents.iter().filter(|&&node| matches!(graph.op(node), Op::Phi | Op::Select(_))).count() > MAX_CHOICES {
            return Err(obstacle);
        }
        let chain = Chain { phi, dependents, lane };

        let mut polynomial = Sum::of(graph, next);
        if let Some(factor) =
            polynomial.terms.remove(&phi).filter(|&factor| factor != 1 && graph.repr(phi) == Repr::Int)
        {
            let rest = polynomial.build(self.editor);
            return Ok(Reduction {
                phi: index,
                op: Add,
                factor: factor as i32,
                lane,
                contribution: self.value(rest, lane)?,
            });
        }
        let op = self
            .combining_operation(&chain, next)
            .filter(|&op| self.supports(VectorOp::Binary(op), lane))
            .ok_or(obstacle)?;
        let contribution =
            self.contribution(&chain, op, next).map_err(|other| if other.at.is_some() { other } else { obstacle })?;
        Ok(Reduction { phi: index, op, factor: 1, lane, contribution: self.or_identity(contribution, op, lane) })
    }

    /// The operation, the operand that leads to the phi, and the other one.
    fn as_combination(&self, chain: &Chain, node: NodeId) -> Option<(BinaryOp, NodeId, NodeId)> {
        let (op, [left, right]) = match (self.editor.op(node), self.editor.operands(node)) {
            (Op::Binary(op @ (Add | Subtract | Multiply | And | Or | Xor | Min | Max)), &[left, right]) => {
                (op, [left, right])
            }
            _ => Choice::of(self.editor, node)
                .and_then(|choice| Some((choice.as_extreme(self.editor)?, choice.compared)))?,
        };
        if chain.dependents.contains(&left) {
            Some((op, left, right))
        } else {
            (op != Subtract).then_some((op, right, left))
        }
    }

    fn combining_operation(&self, chain: &Chain, node: NodeId) -> Option<BinaryOp> {
        let node =
            Some(self.editor.uncast(node)).filter(|node| *node != chain.phi && chain.dependents.contains(node))?;
        match (self.as_combination(chain, node), self.editor.op(node)) {
            (Some((op, ..)), _) => Some(if op == Subtract { Add } else { op }),
            (_, Op::Phi | Op::Select(_)) => {
                self.editor.operands(node).iter().rev().find_map(|&operand| self.combining_operation(chain, operand))
            }
            _ => None,
        }
    }

    fn or_identity(&mut self, contribution: Option<StepId>, op: BinaryOp, lane: Lane) -> StepId {
        contribution.unwrap_or_else(|| self.constant(identity(op, lane), lane))
    }

    /// What `node` combines with the phi, if anything. Any other use of the phi fails when its value is asked for.
    fn contribution(&mut self, chain: &Chain, op: BinaryOp, node: NodeId) -> Outcome<Option<StepId>> {
        let (node, lane) = (self.editor.uncast(node), chain.lane);
        if node == chain.phi {
            return Ok(None);
        }
        let of_path =
            |this: &mut Self, operand| this.contribution(chain, op, operand).map(|it| this.or_identity(it, op, lane));
        let step = match (self.as_combination(chain, node), self.editor.op(node)) {
            _ if !chain.dependents.contains(&node) => return Err("it does not always use the result before".into()),
            (Some((own, inner, other)), _) if own == op || (own, op) == (Subtract, Add) => {
                let (earlier, mut step) = (self.contribution(chain, op, inner)?, self.value(other, lane)?);
                if own == Subtract {
                    step = self.apply(VectorOp::Unary(UnaryOp::Negate), lane, &[step]);
                }
                match earlier {
                    Some(_) if lane.is_float() && matches!(op, Add | Multiply) => {
                        return Err(self.obstacle(node, "rounding keeps two additions from becoming one"));
                    }
                    Some(earlier) => self.apply(VectorOp::Binary(op), lane, &[earlier, step]),
                    None => step,
                }
            }
            (None, Op::Phi) => self.blend_paths(node, of_path)?,
            (None, Op::Select(condition)) => {
                let operands = self.editor.operands(node).to_vec();
                let mask = self.compare(node, condition, [operands[0], operands[1]])?;
                let (yes, no) = (of_path(self, operands[2])?, of_path(self, operands[3])?);
                self.blend(mask, yes, no)
            }
            _ => return Err("it combines results in several ways".into()),
        };
        Ok(Some(step))
    }
}
