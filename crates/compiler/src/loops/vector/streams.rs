//! The accesses of a loop, and how their places move from one iteration to the next.

use super::program::{Source, StepId};
use super::translate::{Outcome, Translator};
use crate::analysis::Point;
use crate::interface::RuntimeCall;
use crate::ir::{
    Access, Alias, BinaryOp, Condition, Conversion, Definition, InternalOp, Lane, NodeId, Op, Repr, Storage, VectorOp,
};
use crate::loops::bounds::Bound;
use crate::loops::sum::Sum;
use longship_abi::object;
use longship_classfile::Kind;

/// The most elements that a body which was unrolled by hand may cover.
const MAX_GROUP: u64 = 8;
/// With no larger a step, all lanes are within reach of an offset.
const MAX_CONSTANT_STEP: u64 = 1 << 16;
pub(super) const PAIR_SIZE: i64 = 16;

/// What an iteration adds to an index.
#[derive(Copy, Clone, Debug, PartialEq, Eq)]
pub(super) enum Stride {
    Constant(i64),
    Invariant(NodeId),
    /// The index comes from data.
    None,
}

/// How the lanes are read or written.
#[derive(Copy, Clone, Debug, PartialEq, Eq)]
pub(super) enum Form {
    /// As one vector.
    Adjacent,
    /// Together with the other members of the `Record` with this index.
    Interleaved(usize),
    /// One by one.
    Apart,
}

#[derive(Clone, Debug)]
pub(super) struct Stream {
    pub node: NodeId,
    /// It has an index, be it a whole address. That is `index * scale`.
    pub access: Access,
    pub lane: Lane,
    pub base: NodeId,
    pub index: Sum,
    pub scale: i64,
    pub stride: Stride,
    pub form: Form,
    /// Only an adjacent one is.
    pub is_reversed: bool,
    /// The elements that an iteration moves on by, or 0 if no body that was unrolled by hand would.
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

    /// The bytes that so much of the index stands for.
    pub fn bytes(&self, units: i64) -> i64 {
        units.wrapping_mul(self.scale << self.access.index_shift.unwrap_or(0))
    }

    pub fn stride_bytes(&self) -> Option<i64> {
        if let Stride::Constant(step) = self.stride { Some(self.bytes(step)) } else { None }
    }

    /// The constant part of its address.
    pub fn start(&self) -> i64 {
        self.bytes(self.index.constant).wrapping_add(self.access.offset.into())
    }

    /// Whether it is one word of a flat value of 16 bytes, which must be accessed at once.
    pub fn is_in_pair(&self) -> bool {
        self.access.storage == Storage::Pair
    }
}

/// Where an access goes.
struct Place {
    access: Access,
    base: NodeId,
    index: NodeId,
    scale: i64,
    /// Whether the index is an element's.
    is_element: bool,
}

impl Translator<'_, '_> {
    /// For a node that gives a word of a pair: the access, and which word.
    pub fn pair_word(&self, node: NodeId) -> Option<(NodeId, i32)> {
        let is_load = |node| self.editor.op(node) == Op::Runtime(RuntimeCall::LoadPair);
        let is_second = matches!(self.editor.op(node), Op::Internal(InternalOp::FixedLoad(_)))
            && is_load(self.editor.previous(node));
        if is_second { Some((self.editor.previous(node), 1)) } else { is_load(node).then_some((node, 0)) }
    }

    /// The place in a flat array that is `offset` bytes from `first`, where its first element is.
    fn flat_place(&mut self, access: Access, base: NodeId, offset: NodeId, first: u32) -> Option<Place> {
        let sum = Sum::of(self.editor, offset);
        let (&term, &size) = sum.terms.first_key_value().filter(|_| sum.terms.len() == 1)?;
        let widened =
            [Conversion::ZeroExtend, Conversion::Numeric].map(|it| self.editor.operand_of(term, Op::Convert(it)));
        let index = widened.into_iter().flatten().find(|&it| self.editor.repr(it) == Repr::Int)?;
        let distance = sum.constant - i64::from(first);
        (self.editor.flat_elements(base)?.stride() == u32::try_from(size).ok()? && distance % size == 0)
            .then_some(())?;
        let (index, shift) = (self.editor.binary_by(BinaryOp::Add, index, distance / size), size.ilog2().min(3));
        let access = Access { offset: access.offset + first as i32, ..access }.indexed(shift);
        Some(Place { access, base, index, scale: size >> shift, is_element: true })
    }

    fn place(&mut self, node: NodeId, word: i32) -> Option<Place> {
        let Some(access) = self.editor.op(node).access() else {
            let (access, operands) =
                (Access::at(Storage::Pair, Alias::Runtime, 8 * word as u32), self.editor.operands(node));
            return self.flat_place(access, operands[0], operands[1], object::array_base(Kind::Long));
        };
        let address = self.editor.address(node);
        let (access, base, index) = match (access.alias, address.index) {
            (Alias::Element(_), Some((index, _))) => (access, address.base, index),
            (Alias::Field(_), Some((offset, 0))) => return self.flat_place(access, address.base, offset, 0),
            (Alias::OffHeap, None) => (access.indexed(0), self.editor.long(0), address.base),
            _ => return None,
        };
        Some(Place {
            access,
            base,
            index,
            scale: 1,
            is_element: access.is_element() && self.editor.repr(index) == Repr::Int,
        })
    }

    /// `word` is 0 unless the node accesses a pair.
    pub fn stream(&mut self, node: NodeId, word: i32) -> Outcome<usize> {
        let (body, op) = (self.body, self.editor.op(node));
        let lane = op.access().map_or(Some(Lane::I64), |access| Lane::storing(access.storage));
        let lane = lane.ok_or_else(|| self.obstacle(node, "it loads or stores references"))?;
        let place = self.place(node, word);
        let place = place.ok_or_else(|| self.obstacle(node, "it accesses a field, or memory that may be anywhere"))?;
        let Place { access, base, index, scale, .. } = place;
        if let Some(known) = self.program.streams.iter().position(|it| (it.node, it.access) == (node, access)) {
            return Ok(known);
        }
        if !body.is_invariant(self.editor, base) {
            return Err(self.obstacle(node, "the array is not known to stay the same"));
        }
        let is_store = matches!(op, Op::Store(_) | Op::Runtime(RuntimeCall::StorePair));
        let stride = self.stride(node, &place, is_store)?;
        let memory = self.editor.definition(node).memory.unwrap_or(node);
        let mut stream = Stream {
            node,
            access,
            lane,
            base,
            index: Sum::of(self.editor, index),
            scale,
            stride,
            form: Form::Apart,
            is_reversed: false,
            group: 0,
            position: body.cfg.point(memory).max(body.cfg.point(body.header)),
            is_store,
        };
        let (bytes, size) = (stream.stride_bytes().unwrap_or(0), u64::from(lane.size()));
        let group = bytes.unsigned_abs() / size;
        if bytes.unsigned_abs() % size == 0 && group.is_power_of_two() && group <= MAX_GROUP && scale == 1 {
            (stream.form, stream.group, stream.is_reversed) = (Form::Adjacent, group as u32, bytes < 0);
        }
        if stream.is_in_pair() && bytes != PAIR_SIZE {
            return Err(self.obstacle(node, "it does not go from one flat value to the next"));
        }
        self.program.streams.push(stream);
        Ok(self.program.streams.len() - 1)
    }

    /// Also adds the bounds that keep all lanes in the array.
    fn stride(&mut self, node: NodeId, place: &Place, is_store: bool) -> Outcome<Stride> {
        let (body, mut widened) = (self.body, Vec::new());
        let step = body.step(self.editor, place.index, &mut widened);
        let Some((step, bounds)) = step.zip(Bound::against_wrapping(self.editor, body, &widened)) else {
            // The indices are clamped, which needs one element.
            let first = self.editor.int(0);
            let bounds = (!is_store).then(|| self.array_bounds(place, first)).flatten();
            self.program.bounds.extend(
                bounds.ok_or(self.obstacle(node, "it stores at an index that comes from data, or reads memory so"))?,
            );
            return Ok(Stride::None);
        };
        self.program.bounds.extend(bounds);
        let is_made_by_all = !self.may_leave && body.always_passes(body.earliest(self.editor, node).block);
        if !is_made_by_all {
            let bounds = self.array_bounds(place, place.index);
            self.program.bounds.extend(
                bounds.ok_or(self.obstacle(node, "an access that some iterations skip might be out of bounds"))?,
            );
        }
        let constant = self.editor.integer_constant(step).filter(|step| step.unsigned_abs() <= MAX_CONSTANT_STEP);
        Ok(constant.map_or(Stride::Invariant(step), Stride::Constant))
    }

    fn length(&mut self, array: NodeId) -> NodeId {
        self.editor.make(Definition::new(InternalOp::ArrayLength, Repr::Int, &[array]))
    }

    fn array_bounds(&mut self, place: &Place, index: NodeId) -> Option<Vec<Bound>> {
        let ty = self.editor.ty(place.base);
        let is_array = !ty.may_be_null() && ty.objects().is_some_and(|objects| objects.is_array(self.editor.vm));
        (is_array && place.is_element).then_some(())?;
        let length = self.length(place.base);
        Bound::all_for(self.editor, self.body, Condition::Below, [index, length])
    }

    /// The step for a load. A gather has its indices as an input. They are clamped, as a lane may be one that the loop would not get to.
    pub fn load(&mut self, node: NodeId, word: i32) -> Outcome<StepId> {
        let id = self.stream(node, word)?;
        let (stream, mut inputs) = (self.program.streams[id].clone(), Vec::new());
        if stream.stride == Stride::None {
            let (index, length) = (stream.index.build(self.editor), self.length(stream.base));
            let last = self.editor.binary_by(BinaryOp::Add, length, -1);
            let operands = [self.value(index, Lane::I32)?, self.value(last, Lane::I32)?];
            inputs.push(self.apply(VectorOp::Unsigned(BinaryOp::Min), Lane::I32, &operands));
        }
        Ok(self.step(Source::Load(id), stream.lane, &inputs))
    }
}
