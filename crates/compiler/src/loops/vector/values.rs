//! A value of the body, for each lane.
//!
//! An integer is asked for in some lane, and only that many of its low bits have to be right. Most arithmetic passes the
//! request on, so `(byte) (a + b)` stays in bytes. What needs all bits uses a lane that the operands' types fit in.

use super::program::{Source, StepId};
use super::translate::{Outcome, Translator};
use crate::ir::BinaryOp::{self, *};
use crate::ir::{Condition, Conversion, Graph, InternalOp, Lane, NodeId, Op, Repr, Storage, UnaryOp, VectorOp};
use crate::types::Integers;

const INTEGER_LANES: [Lane; 4] = [Lane::I8, Lane::I16, Lane::I32, Lane::I64];
const NO_INSTRUCTION: &str = "the processor has no vector instruction for this operation";

/// A select, or the phi of a branch that does nothing else.
pub(super) struct Choice {
    pub condition: Condition,
    pub compared: [NodeId; 2],
    pub results: [NodeId; 2],
}

impl Choice {
    pub fn of(graph: &Graph, node: NodeId) -> Option<Self> {
        match (graph.op(node), graph.operands(node)) {
            (Op::Select(condition), &[left, right, yes, no]) => {
                Some(Self { condition, compared: [left, right], results: [yes, no] })
            }
            (Op::Phi, &[first, second]) => {
                let &[a, b] = graph.operands(graph.previous(node)) else { return None };
                let (index, _) = graph
                    .successor_edge(a)
                    .filter(|_| graph.successor_edge(b).is_some() && graph.control(a) == graph.control(b))?;
                let (Op::If(condition), &[left, right]) =
                    (graph.op(graph.previous(a)), graph.operands(graph.previous(a)))
                else {
                    return None;
                };
                Some(Self {
                    condition,
                    compared: [left, right],
                    results: if index == 0 { [first, second] } else { [second, first] },
                })
            }
            _ => None,
        }
    }

    /// `Min` or `Max`, if it is that of the compared integers.
    pub fn as_extreme(&self, graph: &Graph) -> Option<BinaryOp> {
        let ([left, right], results) =
            (self.compared.map(|it| graph.uncast(it)), self.results.map(|it| graph.uncast(it)));
        let takes_left = (results == [left, right] || results == [right, left]).then_some(results[0] == left)?;
        match self.condition {
            Condition::Less | Condition::LessOrEqual => Some(if takes_left { Min } else { Max }),
            Condition::Greater | Condition::GreaterOrEqual => Some(if takes_left { Max } else { Min }),
            _ => None,
        }
    }

    fn is_absolute(&self, graph: &Graph) -> bool {
        let ([value, zero], [negated, same]) = (self.compared, self.results);
        let subtracted = |node| (graph.op(node) == Op::Binary(BinaryOp::Subtract)).then(|| graph.operands(node));
        // The negation of `a - b` has become `b - a`.
        let is_swapped = subtracted(value).zip(subtracted(negated)).is_some_and(|(a, b)| a[0] == b[1] && a[1] == b[0]);
        self.condition == Condition::Less
            && graph.integer_constant(zero) == Some(0)
            && same == value
            && (is_swapped || graph.operand_of(negated, Op::Unary(UnaryOp::Negate)) == Some(value))
    }
}

impl Translator<'_, '_> {
    fn fits(&self, node: NodeId, lane: Lane, is_signed: bool) -> bool {
        let (values, bits) = (self.editor.integers(node), 8 * lane.size());
        bits >= self.editor.repr(node).bits()
            || if is_signed {
                values.is_within(Integers::full(bits))
            } else {
                values.min() >= 0 && values.max() < 1 << bits
            }
    }

    /// The narrowest lane that holds all bits of these integers.
    pub fn exact_lane(&self, nodes: &[NodeId], is_signed: bool) -> Lane {
        let mut lanes = INTEGER_LANES.into_iter().filter(|&lane| lane >= self.floor);
        lanes.find(|&lane| nodes.iter().all(|&node| self.fits(node, lane, is_signed))).unwrap_or(Lane::I64)
    }

    /// The narrowest lane from `least` on, and no wider than the node, that has the operation.
    fn lane_with(&self, node: NodeId, op: VectorOp, least: Lane) -> Outcome<Lane> {
        let whole = Lane::of(self.editor.repr(node)).expect("arithmetic is on numbers");
        let lanes = INTEGER_LANES
            .into_iter()
            .filter(|&lane| !whole.is_float() && (least.max(self.floor)..whole).contains(&lane));
        lanes.chain([whole]).find(|&lane| self.supports(op, lane)).ok_or_else(|| self.obstacle(node, NO_INSTRUCTION))
    }

    /// `lane` is no wider than the node's representation, and is that for floating point.
    pub fn value(&mut self, node: NodeId, lane: Lane) -> Outcome<StepId> {
        if self.body.is_invariant(self.editor, node) {
            return Ok(self.step(Source::Uniform(node), lane, &[]));
        }
        if let Some(&known) = self.values.get(&(node, lane)) {
            return Ok(known);
        }
        let step = self.compute(node, lane)?;
        debug_assert!(self.program.steps[step].lane.size() >= lane.size());
        let step = self.resize(step, lane, false);
        self.values.insert((node, lane), step);
        Ok(step)
    }

    fn operation(&mut self, op: VectorOp, lane: Lane, operands: &[NodeId]) -> Outcome<StepId> {
        let inputs = operands.iter().map(|&operand| self.value(operand, lane)).collect::<Outcome<Vec<_>>>()?;
        Ok(self.apply(op, lane, &inputs))
    }

    fn compute(&mut self, node: NodeId, lane: Lane) -> Outcome<StepId> {
        let (operands, repr) = (self.editor.operands(node).to_vec(), self.editor.repr(node));
        let choice = Choice::of(self.editor, node).filter(|_| self.editor.control(node) != Some(self.body.header));
        match (self.editor.op(node), choice) {
            (_, Some(choice)) if self.editor.op(node) != Op::Phi || choice.as_extreme(self.editor).is_some() => {
                self.choose(node, &choice, lane)
            }
            (Op::Internal(InternalOp::Cast), _) => self.value(operands[0], lane),
            (Op::Phi, _) if self.editor.previous(node) != self.body.header => {
                self.blend_paths(node, |this, operand| this.value(operand, lane))
            }
            (Op::Phi, _) => self.counter(node, lane),
            _ if let Some((access, word)) = self.pair_word(node) => self.load(access, word),
            (Op::Load(access) | Op::Internal(InternalOp::FixedLoad(access)), _) => {
                let loaded = self.load(node, 0)?;
                Ok(self.resize(loaded, lane, !matches!(access.storage, Storage::U8 | Storage::U16)))
            }
            (Op::Convert(conversion), _) => self.convert(node, conversion, operands[0], lane),
            (Op::FusedMultiplyAdd, _) => self.operation(VectorOp::FusedMultiplyAdd, lane, &operands),
            // The count of a `long`'s bits is an `int`.
            (Op::Unary(op @ (UnaryOp::BitCount | UnaryOp::LeadingZeros | UnaryOp::TrailingZeros)), _) => {
                let whole = Lane::of(self.editor.repr(operands[0])).expect("it is an integer");
                self.operation(VectorOp::Unary(op), whole, &operands)
            }
            (Op::Unary(op), _) => {
                let least = if op == UnaryOp::Negate { lane } else { Lane::I64 };
                self.operation(VectorOp::Unary(op), self.lane_with(node, VectorOp::Unary(op), least)?, &operands)
            }
            (Op::Binary(op), _) if op.is_shift() => self.shift(node, op, [operands[0], operands[1]], lane),
            (Op::Binary(op @ (Divide | Remainder)), _) if repr.is_integer() => {
                let divisor = self.editor.integer_constant(operands[1]);
                let expanded =
                    divisor.and_then(|divisor| crate::lower::divide_by_constant(self.editor, op, operands[0], divisor));
                self.value(expanded.ok_or_else(|| self.obstacle(node, "it divides integers"))?, lane)
            }
            (Op::Binary(op), _) => {
                let kept = self
                    .editor
                    .as_binary_by(node, And)
                    .and_then(|(_, mask)| INTEGER_LANES[..2].iter().find(|it| mask == (1 << (8 * it.size())) - 1));
                match kept {
                    Some(&kept)
                        if kept >= lane
                            || matches!(self.editor.op(self.editor.uncast(operands[0])), Op::Load(it) if it.storage.size() == kept.size()) =>
                    {
                        let low = self.value(operands[0], kept.min(lane))?;
                        Ok(self.resize(low, lane, false))
                    }
                    _ => self.operation(
                        VectorOp::Binary(op),
                        self.lane_with(node, VectorOp::Binary(op), lane)?,
                        &operands,
                    ),
                }
            }
            _ => Err(self.obstacle(node, NO_INSTRUCTION)),
        }
    }

    fn counter(&mut self, phi: NodeId, lane: Lane) -> Outcome<StepId> {
        let index = self.body.phis.iter().position(|&other| other == phi).expect("it is the header's");
        let step = self.body.steps[index].and_then(|step| self.editor.integer_constant(step)?.try_into().ok());
        let step = step.ok_or_else(|| {
            self.obstacle(self.editor.operands(phi)[1], "each iteration needs a result of the one before")
        })?;
        Ok(self.step(Source::Counter(index, step), lane.max(self.floor), &[]))
    }

    fn choose(&mut self, node: NodeId, choice: &Choice, lane: Lane) -> Outcome<StepId> {
        let extreme = choice.as_extreme(self.editor).map(|op| (VectorOp::Binary(op), &choice.compared[..]));
        let direct = extreme
            .or(choice.is_absolute(self.editor).then_some((VectorOp::Unary(UnaryOp::Abs), &choice.compared[..1])));
        if let Some((op, operands)) = direct
            && self.supports(op, self.exact_lane(operands, true))
        {
            let exact = self.operation(op, self.exact_lane(operands, true), operands)?;
            return Ok(self.resize(exact, lane, op != VectorOp::Unary(UnaryOp::Abs)));
        }
        let mask = self.compare(node, choice.condition, choice.compared)?;
        let (yes, no) = (self.value(choice.results[0], lane)?, self.value(choice.results[1], lane)?);
        Ok(self.blend(mask, yes, no))
    }

    fn shift(&mut self, node: NodeId, op: BinaryOp, [value, count]: [NodeId; 2], lane: Lane) -> Outcome<StepId> {
        let bits = i64::from(self.editor.repr(node).bits());
        if op == RotateLeft {
            let opposite = self.editor.unary(UnaryOp::Negate, count);
            let halves =
                [self.editor.binary(ShiftLeft, value, count), self.editor.binary(UnsignedShiftRight, value, opposite)];
            return self.operation(VectorOp::Binary(Or), lane, &halves);
        }
        let count = self.editor.binary_by(And, count, bits - 1);
        let op = if op == ShiftRight && self.editor.integers(value).min() >= 0 { UnsignedShiftRight } else { op };
        let least = match op {
            ShiftLeft => lane,
            _ => self.exact_lane(&[value], op == ShiftRight),
        };
        if self.body.is_invariant(self.editor, count) {
            let own = self.lane_with(node, VectorOp::Shift(op), least)?;
            let count = self.editor.convert(Conversion::ZeroExtend, count, Repr::Long);
            let inputs = [self.value(value, own)?, self.step(Source::Count(count), Lane::I64, &[])];
            let shifted = self.apply(VectorOp::Shift(op), own, &inputs);
            return Ok(self.resize(shifted, lane, op == ShiftRight));
        }
        let lane = self.lane_with(node, VectorOp::Binary(op), Lane::I64)?;
        let counts = self.value(count, Lane::I32)?;
        let inputs = [self.value(value, lane)?, self.resize(counts, lane, false)];
        Ok(self.apply(VectorOp::Binary(op), lane, &inputs))
    }

    fn convert(&mut self, node: NodeId, conversion: Conversion, operand: NodeId, lane: Lane) -> Outcome<StepId> {
        let lanes = [operand, node].map(|it| Lane::of(self.editor.repr(it)));
        let [Some(from), Some(to)] = lanes else { return Err(self.obstacle(node, NO_INSTRUCTION)) };
        let kept = match conversion {
            Conversion::ToByte => Lane::I8,
            Conversion::ToShort => Lane::I16,
            Conversion::Bits => return self.value(operand, from),
            Conversion::FromFloat16 => {
                let halves = self.value(operand, Lane::I16)?;
                return Ok(self.apply(VectorOp::FromFloat16, to, &[halves]));
            }
            Conversion::ToFloat16 => {
                let floats = self.value(operand, from)?;
                let halves = self.apply(VectorOp::ToFloat16, Lane::I16, &[floats]);
                return Ok(self.resize(halves, lane, false));
            }
            _ if !from.is_float() && !to.is_float() => Lane::I32.max(from),
            _ => {
                let input = self.value(operand, from)?;
                return Ok(self.apply(VectorOp::Numeric(from), to, &[input]));
            }
        };
        let low = self.value(operand, kept.min(lane))?;
        Ok(self.resize(low, lane, conversion != Conversion::ZeroExtend))
    }
}
