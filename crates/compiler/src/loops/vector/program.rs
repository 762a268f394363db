//! What one vector of iterations does.

use super::interleaving::Record;
use super::reductions::Reduction;
use super::streams::Stream;
use crate::Vectors;
use crate::ir::{Lane, NodeId, VectorOp};
use crate::loops::bounds::Bound;
use smallvec::SmallVec;

/// An index into [`Program::steps`].
pub(super) type StepId = usize;

#[derive(Copy, Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Source {
    /// An invariant, in every lane.
    Uniform(NodeId),
    /// These eight bytes, over and over.
    Pattern(i64),
    /// An invariant `Long` as the count of a shift.
    Count(NodeId),
    /// The phi with this index, which has this step.
    Counter(usize, i32),
    /// Of the stream with this index. A gather has its indices as an input.
    Load(usize),
    Op(VectorOp),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Step {
    pub source: Source,
    pub lane: Lane,
    pub inputs: SmallVec<[StepId; 3]>,
}

#[derive(Copy, Clone)]
pub(super) struct Write {
    pub stream: usize,
    pub value: StepId,
    pub mask: Option<StepId>,
    /// How many of the iterations make it.
    pub share: f64,
}

#[derive(Default)]
pub(super) struct Program {
    /// Each after its inputs.
    pub steps: Vec<Step>,
    pub streams: Vec<Stream>,
    pub records: Vec<Record>,
    /// In the order of their streams' positions.
    pub writes: Vec<Write>,
    pub reductions: Vec<Reduction>,
    /// The mask of the lanes that would leave the loop.
    pub exit: Option<StepId>,
    pub bounds: Vec<Bound>,
    /// The lanes that one iteration fills, which is more than one if the body was unrolled by hand.
    pub group: u32,
    pub vectors: Vectors,
}

impl Program {
    /// The steps that an effect, a result or the exit needs.
    pub fn live_steps(&self) -> Vec<&Step> {
        let mut is_live = vec![false; self.steps.len()];
        let written = self.writes.iter().flat_map(|write| [Some(write.value), write.mask]).flatten();
        written
            .chain(self.reductions.iter().map(|it| it.contribution))
            .chain(self.exit)
            .for_each(|root| is_live[root] = true);
        for (id, step) in self.steps.iter().enumerate().rev() {
            let is_needed = is_live[id];
            step.inputs.iter().for_each(|&input| is_live[input] |= is_needed);
        }
        self.steps.iter().zip(is_live).filter_map(|(step, is_live)| is_live.then_some(step)).collect()
    }

    /// In bytes.
    pub fn widest_lane(&self) -> u32 {
        let sized = self.live_steps().into_iter().filter(|step| !matches!(step.source, Source::Count(_)));
        sized.map(|step| step.lane.size()).max().unwrap_or(8)
    }

    pub fn narrowest_access(&self) -> u32 {
        self.streams.iter().map(|stream| stream.lane.size()).min().unwrap_or(8)
    }

    /// Whether it can run with this many lanes.
    pub fn fits(&self, lanes: u32) -> bool {
        lanes >= self.group.max(2) && lanes * self.narrowest_access() >= 4
    }

    /// Whether the lanes of a stream must be turned round. If all streams run backwards and nothing else tells the lanes apart,
    /// they can stay in the order of memory.
    pub fn reverses(&self, stream: &Stream) -> bool {
        let ignores_order = || {
            self.exit.is_none()
                && self.streams.iter().all(|stream| stream.is_reversed)
                && self.reductions.iter().all(|reduction| !reduction.is_ordered() && reduction.factor == 1)
                && !self.live_steps().iter().any(|step| matches!(step.source, Source::Counter(..)))
        };
        stream.is_reversed && !ignores_order()
    }

    pub fn only_searches(&self) -> bool {
        self.writes.is_empty() && self.reductions.is_empty()
    }
}
