//! What a compilation reports besides its code.

use crate::interface::{Assumption, Options, Remark, RemarkSubject};
use crate::ir::{Graph, NodeId};

pub(crate) struct Findings {
    pub assumptions: Vec<Assumption>,
    pub remarks: Vec<Remark>,
    pub parsed_bytes: u64,
    collects_remarks: bool,
}

impl Findings {
    pub fn new(options: &Options) -> Self {
        Self {
            assumptions: Vec::new(),
            remarks: Vec::new(),
            parsed_bytes: 0,
            collects_remarks: options.collect_remarks,
        }
    }

    pub fn assume(&mut self, assumption: Assumption) {
        if !self.assumptions.contains(&assumption) {
            self.assumptions.push(assumption);
        }
    }

    /// Records that something was done, or was not, at the instruction of the frame state `state`.
    pub fn remark(&mut self, graph: &Graph, state: NodeId, subject: RemarkSubject, done: bool, reason: &'static str) {
        if self.collects_remarks {
            let (point, depth) = (graph.frame(state).point, graph.frames(state).count() as u32 - 1);
            self.remarks.push(Remark { method: point.method, position: point.position, depth, subject, done, reason });
        }
    }
}
