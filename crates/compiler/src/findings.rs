//! What a compilation reports besides its code.

use crate::interface::{ClassId, Escape, Options, Origin, Remark, RemarkSubject};
use crate::ir::{Graph, InternalOp, NodeId, Op};
use rustc_hash::{FxHashMap, FxHashSet};

#[derive(Clone, Default)]
pub(crate) struct Findings {
    pub remarks: Vec<Remark>,
    pub parsed_bytes: u64,
    pub could_inline_more: bool,
    collects_remarks: bool,
    /// By the instruction of the allocation, the first reason found.
    escapes: FxHashMap<Origin, Escape>,
    /// The allocations that have been virtual, with their classes.
    virtuals: Vec<(Origin, Option<ClassId>)>,
}

impl Findings {
    pub fn new(options: &Options) -> Self {
        Self { collects_remarks: options.collect_remarks, ..Self::default() }
    }

    pub fn note_escape(&mut self, allocation: Option<Origin>, escape: Escape) {
        if let Some(allocation) = allocation.filter(|_| self.collects_remarks) {
            self.escapes.entry(allocation).or_insert(escape);
        }
    }

    pub fn note_virtual(&mut self, graph: &Graph, allocation: NodeId) {
        if self.collects_remarks {
            self.virtuals.extend(graph.origin(allocation).map(|origin| (origin, allocated_class(graph, allocation))));
        }
    }

    /// Adds a remark for each instruction that still allocates, and for each that no longer does.
    pub fn remark_on_allocations(&mut self, graph: &Graph, options: &Options) {
        if !self.collects_remarks {
            return;
        }
        let remaining = graph.find_all(Op::makes_object).into_iter();
        let remaining = remaining.filter_map(|node| Some((graph.origin(node)?, allocated_class(graph, node), false)));
        let mut seen = FxHashSet::default();
        for (origin, class, done) in remaining.chain(self.virtuals.iter().map(|&(origin, class)| (origin, class, true)))
        {
            let unknown = |reason| Escape { at: None, reason };
            let Escape { at, reason } = match self.escapes.get(&origin) {
                _ if done => unknown("it does not escape"),
                Some(&escape) => escape,
                None if !options.eliminate_allocations => unknown("escape analysis is off"),
                None => unknown("it is too large, its size is not constant, or it is a Reference"),
            };
            let (Origin { method, position }, subject) = (origin, RemarkSubject::Allocation { class, escapes_at: at });
            self.remarks.extend(seen.insert(origin).then_some(Remark {
                method,
                position,
                depth: 0,
                subject,
                done,
                reason,
            }));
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

fn allocated_class(graph: &Graph, allocation: NodeId) -> Option<ClassId> {
    match graph.op(allocation) {
        Op::NewInstance { class, .. } | Op::Internal(InternalOp::Box(class) | InternalOp::VectorBox { class, .. }) => {
            Some(class)
        }
        _ => graph.hub_constant(graph.operands(allocation)[0]),
    }
}
