//! A few scalar iterations that bring one stream to a multiple of its vectors' size.
//!
//! An access that spans two cache lines costs as much as two. Nothing depends on the outcome, so an array may move.

use super::program::Program;
use super::streams::Form;
use crate::edit::Builder;
use crate::edit::Paths;
use crate::ir::{BinaryOp, Condition, Conversion, NodeId, Repr};
use crate::loops::body::{Decisions, Loop, Values};
use crate::loops::exits::Exits;
use crate::loops::unrolling::Unrolling;

/// The loop must be expected to do this many vectors.
const MIN_VECTORS: f64 = 32.0;

/// The stream that is worth aligning: one that is stored, or else the widest.
pub(super) fn choose(program: &Program, lanes: u32, trips: f64) -> Option<usize> {
    let candidates = (0..program.streams.len()).filter(|&index| {
        program.streams[index].form == Form::Adjacent && program.streams[index].lane.size() * lanes >= 32
    });
    let best = candidates.max_by_key(|&index| program.streams[index].is_store)?;
    (program.exit.is_none() && program.group == 1 && trips >= MIN_VECTORS * f64::from(lanes)).then_some(best)
}

/// Runs fewer iterations than there are `lanes`. Returns what the next starts with, and how many they were.
pub(super) fn build(
    builder: &mut Builder,
    body: &Loop,
    decided: &Decisions,
    (stream, lanes): (&super::streams::Stream, u32),
    values: &[NodeId],
) -> (Values, NodeId) {
    let mut index = body.sum_at(builder, &stream.index, values).build(builder);
    if stream.index.repr == Repr::Int {
        index = builder.convert(Conversion::ZeroExtend, index, Repr::Long);
    }
    let base = if builder.repr(stream.base) == Repr::Long {
        stream.base
    } else {
        builder.convert(Conversion::Address, stream.base, Repr::Long)
    };
    let scaled = builder.binary_by(BinaryOp::ShiftLeft, index, stream.access.index_shift.unwrap_or(0).into());
    let address = builder.binary(BinaryOp::Add, base, scaled);
    let address = builder.binary_by(BinaryOp::Add, address, stream.access.offset.into());
    let element = builder.binary_by(BinaryOp::UnsignedShiftRight, address, stream.lane.size().ilog2().into());
    // Going down, it is the element after the first that has to start a vector.
    let distance = if stream.is_reversed {
        builder.binary_by(BinaryOp::Add, element, 1)
    } else {
        builder.binary_by(BinaryOp::Multiply, element, -1)
    };
    let count = builder.binary_by(BinaryOp::And, distance, i64::from(lanes) - 1);

    let (mut paths, is_misaligned) = (Paths::default(), builder.compare_with(Condition::NotEqual, count, 0));
    paths.require(builder, is_misaligned, 0.8, values);
    let next = Unrolling::none().build(builder, body, (&Exits::default(), decided), values, count);
    paths.add(builder.place, &next);
    (paths.merge(builder), count)
}
