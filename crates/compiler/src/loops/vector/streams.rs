//! Accesses that go through adjacent elements.

use super::translate::{Outcome, Translator};
use crate::analysis::Point;
use crate::ir::{Access, Alias, Condition, Definition, InternalOp, Lane, NodeId, Op, Repr};
use crate::loops::bounds::Bound;
use crate::loops::sum::Sum;

/// The most elements that a body which was unrolled by hand may cover.
const MAX_GROUP: u64 = 8;

#[derive(Clone, Debug)]
pub(super) struct Stream {
    pub node: NodeId,
    /// It has an index, be it a whole address.
    pub access: Access,
    pub lane: Lane,
    pub base: NodeId,
    pub index: Sum,
    pub is_reversed: bool,
    /// The elements that an iteration moves on by.
    pub group: u32,
    /// It comes after the fixed node there, and before the next store of its class.
    pub position: Point,
    pub is_store: bool,
}

impl Stream {
    /// What the index moves by from one element to the next higher.
    pub fn unit(&self) -> i64 {
        i64::from(self.lane.size() >> self.access.index_shift.unwrap_or(0))
    }
}

impl Translator<'_, '_> {
    pub fn stream(&mut self, node: NodeId) -> Outcome<usize> {
        if let Some(known) = self.program.streams.iter().position(|stream| stream.node == node) {
            return Ok(known);
        }
        let (body, address, op) = (self.body, self.editor.address(node), self.editor.op(node));
        let access = op.access().expect("a stream is an access");
        let lane = Lane::storing(access.storage).ok_or_else(|| self.obstacle(node, "it loads or stores references"))?;
        let (access, base, index) = match (access.alias, address.index) {
            (Alias::Element(_), Some((index, _))) => (access, address.base, index),
            (Alias::OffHeap, None) => (access.indexed(0), self.editor.long(0), address.base),
            _ => return Err(self.obstacle(node, "it accesses a field, or memory that may be anywhere")),
        };
        if !body.is_invariant(self.editor, base) {
            return Err(self.obstacle(node, "the array is not known to stay the same"));
        }
        let mut widened = Vec::new();
        let step = body.step(self.editor, index, &mut widened).and_then(|step| self.editor.integer_constant(step));
        let bytes = step.and_then(|step| step.checked_mul(1 << access.index_shift.unwrap_or(0))).unwrap_or(0);
        let group = bytes.unsigned_abs() / u64::from(lane.size());
        let bounds = Bound::against_wrapping(self.editor, body, &widened);
        let is_adjacent = bytes % i64::from(lane.size()) == 0 && group.is_power_of_two() && group <= MAX_GROUP;
        let Some(bounds) = bounds.filter(|_| is_adjacent) else {
            return Err(self.obstacle(node, "its index does not go from one element to the next"));
        };
        self.program.bounds.extend(bounds);

        let is_made_by_all = !self.may_leave && body.always_passes(body.earliest(self.editor, node).block);
        if !is_made_by_all {
            let bounds = self
                .array_bounds(access, base, index)
                .ok_or_else(|| self.obstacle(node, "an access that some iterations skip might be out of bounds"))?;
            self.program.bounds.extend(bounds);
        }
        let place = self.editor.definition(node).memory.unwrap_or(node);
        self.program.streams.push(Stream {
            node,
            access,
            lane,
            base,
            index: Sum::of(self.editor, index),
            is_reversed: bytes < 0,
            group: group as u32,
            position: body.cfg.point(place).max(body.cfg.point(body.header)),
            is_store: matches!(op, Op::Store(_)),
        });
        Ok(self.program.streams.len() - 1)
    }

    fn array_bounds(&mut self, access: Access, array: NodeId, index: NodeId) -> Option<Vec<Bound>> {
        let ty = self.editor.ty(array);
        let is_array = !ty.may_be_null() && ty.objects().is_some_and(|objects| objects.is_array(self.editor.vm));
        (is_array && access.is_element() && self.editor.repr(index) == Repr::Int).then_some(())?;
        let length = self.editor.make(Definition::new(InternalOp::ArrayLength, Repr::Int, &[array]));
        Bound::all_for(self.editor, self.body, Condition::Below, [index, length])
    }
}
