//! What a compilation reports besides its code.

use crate::interface::{Options, Remark, RemarkSubject};
use crate::ir::{Graph, NodeId};

#[derive(Default)]
pub(crate) struct Findings {
    pub remarks: Vec<Remark>,
    pub parsed_bytes: u64,
    collects_remarks: bool,
}

impl Findings {
    pub fn new(options: &Options) -> Self {
        Self { remarks: Vec::new(), parsed_bytes: 0, collects_remarks: options.collect_remarks }
    }

    /// Records that something was done, or was not, at the instruction of the frame state `state`.
    pub fn remark(&mut self, graph: &Graph, state: NodeId, subject: RemarkSubject, done: bool, reason: &'static str) {
        if self.collects_remarks {
            let (point, depth) = (graph.frame(state).point, graph.frames(state).count() as u32 - 1);
            self.remarks.push(Remark { method: point.method, position: point.position, depth, subject, done, reason });
        }
    }
}
