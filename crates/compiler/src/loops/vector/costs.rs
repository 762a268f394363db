//! What operations cost, in about the time of one simple instruction.

use super::program::{Program, Source, Step};
use super::streams::{Form, Stream, Stride};
use crate::Vectors;
use crate::interface::RuntimeCall;
use crate::ir::{BinaryOp, Condition, Graph, Lane, NodeId, Op, UnaryOp, VectorOp};
use crate::loops::body::{Decisions, Loop};

/// What a branch costs each time that it goes its less likely way.
const MISPREDICTION: f64 = 30.0;

/// Returns nothing for an operation that the target lacks.
pub(super) fn of_operation(op: VectorOp, lane: Lane, vectors: Vectors) -> Option<u32> {
    use BinaryOp::*;
    use Lane::*;
    Some(match (op, lane) {
        (VectorOp::Binary(Multiply) | VectorOp::Shift(_), I8) => return None,
        (VectorOp::Binary(Multiply), I64) => 7,
        (VectorOp::Binary(Divide) | VectorOp::Unary(UnaryOp::SquareRoot), F32 | F64) => 8,
        (VectorOp::Binary(Min | Max), F32 | F64) => 5,
        (VectorOp::Binary(Min | Max) | VectorOp::Compare(Condition::Greater), I64) => {
            vectors.has_long_order.then_some(2)?
        }
        (VectorOp::Binary(ShiftLeft | UnsignedShiftRight), I32 | I64) | (VectorOp::Binary(ShiftRight), I32) => {
            vectors.has_lane_shifts.then_some(1)?
        }
        (VectorOp::Binary(Add | Subtract | Multiply | And | Or | Xor | Min | Max), _) => 1,
        (VectorOp::Binary(_), _) => return None,
        (VectorOp::Unary(UnaryOp::Abs), I64) => 5,
        (VectorOp::Unary(UnaryOp::BitCount), _) => 10,
        (VectorOp::Unary(UnaryOp::LeadingZeros | UnaryOp::TrailingZeros), _) => 18,
        (VectorOp::Shift(ShiftRight), I64) => 5,
        (VectorOp::MaskedStore(_), _) => (vectors.has_masked_accesses && lane.size() >= 4).then_some(11)?,
        (VectorOp::Numeric(I64), F64) => 8,
        // These go lane by lane.
        (VectorOp::Numeric(I64), _) | (VectorOp::Numeric(_), I64) => 24,
        (VectorOp::Numeric(_), I32) => 5,
        (VectorOp::Truncate(_) | VectorOp::Reverse, _) => 2,
        _ => 1,
    })
}

impl Program {
    pub fn cost(&self, lanes: u32) -> u32 {
        let of_operation = |op, lane| of_operation(op, lane, self.vectors);
        let of_access = |stream: &Stream| match (stream.form, stream.stride) {
            (Form::Adjacent, _) => 1 + 2 * u32::from(self.reverses(stream)),
            (Form::Interleaved(_), _) => 0,
            (Form::Apart, Stride::Constant(_)) => 2 * lanes,
            (Form::Apart, _) => 3 * lanes,
        };
        let of_step = |step: &Step| match step.source {
            Source::Uniform(_) | Source::Pattern(_) | Source::Count(_) => 0,
            Source::Counter(..) => 3,
            Source::Load(stream) => of_access(&self.streams[stream]),
            Source::Op(op) => of_operation(op, step.lane).unwrap_or(1),
        };
        let writes = self.writes.iter().map(|write| {
            let stream = &self.streams[write.stream];
            // Without an instruction, a mask that is not full has a loop over its lanes.
            let by_lanes =
                (1.0 - write.share.powi(lanes as i32)) * (MISPREDICTION + 3.0 * write.share * f64::from(lanes));
            let masking =
                of_operation(VectorOp::MaskedStore(stream.access), stream.lane).unwrap_or(4 + by_lanes as u32);
            of_access(stream) + write.mask.map_or(0, |_| masking)
        });
        let reductions = self.reductions.iter().map(|it| {
            if it.is_ordered() { 3 * lanes } else { of_operation(VectorOp::Binary(it.op), it.lane).unwrap_or(1) }
        });
        let records = self.records.iter().map(|record| record.cost(&self.streams, lanes.max(1)));
        self.live_steps().into_iter().map(of_step).chain(writes).chain(reductions).chain(records).sum::<u32>()
            + 2 * u32::from(self.exit.is_some())
            + 1
    }
}

pub(super) fn of_scalar_iteration(graph: &Graph, body: &Loop, decided: &Decisions, size: usize) -> f64 {
    let slow = body.computed_values(graph, decided).into_iter().map(|node| match graph.op(node) {
        Op::Binary(BinaryOp::Divide | BinaryOp::Remainder) | Op::Unary(UnaryOp::SquareRoot) => 6.0,
        Op::Binary(BinaryOp::Min | BinaryOp::Max) => 4.0,
        Op::Select(_) => 1.0,
        _ => 0.0,
    });
    let branches = body.block_ends().filter(|end| matches!(graph.op(*end), Op::If(_)) && !decided.contains_key(end));
    let mispredictions = branches.map(|branch| {
        let frequencies = graph.successors(branch).into_iter().map(|side| body.frequencies[body.cfg.block(side)]);
        MISPREDICTION * frequencies.fold(f64::INFINITY, f64::min) / body.frequency()
    });
    let is_pair =
        |&node: &NodeId| matches!(graph.op(node), Op::Runtime(RuntimeCall::LoadPair | RuntimeCall::StorePair));
    (size + 2 * body.fixed_nodes().filter(is_pair).count()) as f64 + slow.chain(mispredictions).sum::<f64>()
}
