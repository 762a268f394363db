//! Whether doing a vector of iterations at once keeps the order of the accesses to each place.
//!
//! The vector code makes an access for all its lanes before the next access. So it goes wrong only if the later access of
//! one iteration meets the earlier access of a following one, less than a vector away.

use super::program::{Program, Source};
use super::streams::{Form, Stream};
use crate::edit::{Editor, Test};
use crate::ir::{Alias, BinaryOp, Condition, NodeId};
use crate::loops::Obstacle;
use crate::loops::body::Loop;
use crate::loops::sum::Sum;

const MAX_SEPARATIONS: usize = 24;
/// More vectors than this would not stay in registers.
const MAX_JOINT_LOADS: u32 = 12;

/// What has to be tested of two streams before the loop.
#[derive(PartialEq, Eq)]
pub(super) struct Separation {
    /// Absent if they are known to be the same.
    bases: Option<[NodeId; 2]>,
    /// How far ahead the later access is, in units of its index, and the units of a vector. Absent if only different bases
    /// will do.
    distance: Option<(Sum, i64)>,
}

impl Separation {
    pub fn test(&self, editor: &mut Editor, body: &Loop, values: &[NodeId]) -> Test {
        let Some((distance, span)) = &self.distance else {
            let [a, b] = self.bases.expect("there is something to test");
            return Test::Compare(Condition::NotEqual, a, b);
        };
        let distance = body.sum_at(editor, distance, values).build(editor);
        let (mut gap, repr) = (editor.binary_by(BinaryOp::Add, distance, -1), editor.repr(distance));
        if let Some(bases) = self.bases {
            let harmless = editor.integer(repr, -1);
            gap = editor.select(Condition::Equal, bases, [gap, harmless]);
        }
        Test::Compare(Condition::AboveOrEqual, gap, editor.integer(repr, span - 1))
    }
}

/// Lowers `lanes` to what a constant distance allows.
pub(super) fn separations(
    editor: &mut Editor,
    body: &Loop,
    program: &Program,
    lanes: &mut u32,
) -> Result<Vec<Separation>, Obstacle> {
    let loads = program
        .live_steps()
        .into_iter()
        .filter_map(|step| if let Source::Load(stream) = step.source { Some(stream) } else { None });
    let mut streams: Vec<_> =
        loads.chain(program.writes.iter().map(|write| write.stream)).map(|stream| &program.streams[stream]).collect();
    streams.sort_by_key(|stream| (stream.position, !stream.is_store));
    let mut separations = Vec::new();
    for (index, &later) in streams.iter().enumerate() {
        for &earlier in streams[..index].iter().filter(|earlier| earlier.is_store || later.is_store) {
            // The statements of a rerolled body are in no order, so neither access may be ahead.
            for (earlier, later) in
                [(earlier, later), (later, earlier)].into_iter().take(if program.group > 1 { 2 } else { 1 })
            {
                let obstacle = Obstacle {
                    at: editor.origin(later.node),
                    reason: "an iteration may access what one just before it has stored or loaded",
                };
                let separation = separation(editor, body, program, [earlier, later], lanes).ok_or(obstacle)?;
                separations.extend(separation.filter(|it| !separations.contains(it)));
            }
        }
    }
    if separations.len() > MAX_SEPARATIONS { Err("too many of its arrays may overlap".into()) } else { Ok(separations) }
}

/// The same for the `unroll` vectors of a trip as if they were one, where that is worth having. A load that follows a store often waits
/// for it, if their addresses agree in the low bits, so a trip is faster with its loads first.
pub(super) fn joint_separations(
    editor: &mut Editor,
    body: &Loop,
    program: &Program,
    lanes: u32,
    unroll: u32,
) -> Option<Vec<Separation>> {
    let loads = program.live_steps().iter().filter(|step| matches!(step.source, Source::Load(_))).count() as u32;
    let is_plain = program.streams.iter().all(|stream| stream.form == Form::Adjacent);
    (unroll > 1 && is_plain && !program.writes.is_empty() && (1..=MAX_JOINT_LOADS).contains(&(loads * unroll)))
        .then_some(())?;
    let mut all_lanes = lanes * unroll;
    let wider = separations(editor, body, program, &mut all_lanes).ok()?;
    // Within one array, distances of a few vectors are common, and those must not fall to the scalar loop.
    (all_lanes == lanes * unroll && wider.iter().all(|it| it.bases.is_some())).then_some(wider)
}

/// Returns nothing if the streams cannot be kept apart, and no separation if they always are.
fn separation(
    editor: &mut Editor,
    body: &Loop,
    program: &Program,
    [earlier, later]: [&Stream; 2],
    lanes: &mut u32,
) -> Option<Option<Separation>> {
    let is_in_heap = |stream: &Stream| stream.access.alias != Alias::OffHeap && !editor.ty(stream.base).may_be_null();
    let (in_heap, bases) =
        ([earlier, later].map(is_in_heap), [earlier, later].map(|stream| editor.uncast(stream.base)));
    if earlier.access.alias != later.access.alias {
        return in_heap.contains(&true).then_some(None);
    }
    let is_identified = |base| {
        editor.is_allocation(base)
            || matches!(editor.op(base), crate::ir::Op::Parameter(_) | crate::ir::Op::Constant(_))
    };
    if bases[0] != bases[1]
        && bases.iter().any(|&base| editor.is_allocation(base))
        && bases.iter().all(|&base| is_identified(base))
    {
        return Some(None);
    }
    let bases = (bases[0] != bases[1]).then(|| [bases[0].min(bases[1]), bases[0].max(bases[1])]);
    let shape = |stream: &Stream| {
        (stream.access.offset, stream.access.index_shift, stream.lane.size(), stream.index.repr, stream.is_reversed)
    };
    let by_bases = bases.map(|bases| Some(Separation { bases: Some(bases), distance: None }));
    if earlier.form != Form::Adjacent || later.form != Form::Adjacent {
        return if stay_in_one_record(editor, body, [earlier, later]) { Some(None) } else { by_bases };
    }
    if shape(earlier) != shape(later) {
        return by_bases;
    }
    let (sign, indices) =
        (if later.is_reversed { -1 } else { 1 }, [earlier, later].map(|stream| stream.index.build(editor)));
    let distance = Sum::zero(later.index.repr).plus(editor, indices[1], sign).plus(editor, indices[0], -sign);
    let span = |lanes: u32| i64::from(lanes) * later.unit();
    let at_entry = body.sum_at(editor, &distance, &body.entry_values(editor));
    if !at_entry.terms.is_empty() {
        return Some(Some(Separation { bases, distance: Some((distance, span(*lanes))) }));
    }
    let is_safe = |lanes| !(1..span(lanes)).contains(&at_entry.constant);
    if bases.is_some() {
        return Some((!is_safe(*lanes)).then_some(Separation { bases, distance: None }));
    }
    // Loading what was stored a few lanes ago stalls, so only a fair share of a vector is worth having.
    while *lanes > 1 && !is_safe(*lanes) {
        *lanes /= 2;
    }
    (program.fits(*lanes) && *lanes >= 4.min(editor.target.vector_bytes / program.widest_lane())).then_some(None)
}

/// Whether no two iterations meet in these streams, and within one at most a store follows a load of the same place. The loads of a
/// record may be made early, and its stores late.
fn stay_in_one_record(editor: &mut Editor, body: &Loop, [earlier, later]: [&Stream; 2]) -> bool {
    let pace = |stream: &Stream| (stream.index.repr, stream.bytes(1), stream.stride);
    let Some(stride) = later.stride_bytes().filter(|_| pace(earlier) == pace(later)) else { return false };
    let indices = [earlier, later].map(|stream| stream.index.build(editor));
    let distance = Sum::of(editor, indices[1]).plus(editor, indices[0], -1);
    let distance = body.sum_at(editor, &distance, &body.entry_values(editor));
    let bytes =
        later.bytes(distance.constant).wrapping_add(i64::from(later.access.offset) - i64::from(earlier.access.offset));
    let lower = if bytes < 0 { later } else { earlier };
    let upper = if bytes < 0 { earlier } else { later };
    distance.terms.is_empty()
        && bytes.unsigned_abs().saturating_add(upper.lane.size().max(lower.lane.size()).into()) <= stride.unsigned_abs()
        && (bytes.unsigned_abs() >= lower.lane.size().into() || !earlier.is_store)
}
