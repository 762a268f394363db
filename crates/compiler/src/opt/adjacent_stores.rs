//! Merges stores to adjacent elements, of constants or of the parts of one value, into a wider store.

use super::locations::Location;
use super::stores::{is_read_after, stored_location};
use crate::edit::Editor;
use crate::ir::{Access, BinaryOp, Conversion, Definition, Graph, NodeId, Op, Repr, Storage, UnaryOp};
use crate::types::Type;

const MAX_BYTES: usize = 8;

/// A store of an integer to an element.
#[derive(Copy, Clone)]
struct Part {
    store: NodeId,
    location: Location,
    index: (Option<NodeId>, i64),
}

impl Part {
    fn at(graph: &Graph, store: NodeId) -> Option<Self> {
        let location = stored_location(graph, store)
            .filter(|it| it.access.is_element() && it.access.storage.repr() == Repr::Int)?;
        Some(Self { store, location, index: graph.as_element_offset(location.index?) })
    }

    /// The next node, if it is a store to the same array at a known distance and no load sees the array in between.
    fn follower(&self, graph: &Graph) -> Option<Self> {
        let (next, Location { access, base, .. }) = (Self::at(graph, graph.next(self.store))?, self.location);
        let is_alike = (next.location.access, next.location.base, next.index.0) == (access, base, self.index.0);
        (is_alike && !is_read_after(graph, self.store, access.alias)).then_some(next)
    }

    fn value(&self, graph: &Graph) -> NodeId {
        graph.operands(self.store)[1]
    }
}

pub(crate) fn merge_adjacent_stores(editor: &mut Editor) {
    for store in editor.find_all(|op| matches!(op, Op::Store(_))) {
        let Some(first) = Part::at(editor, store) else { continue };
        let most = MAX_BYTES / first.location.access.storage.size() as usize;
        let row: Vec<_> = std::iter::successors(Some(first), |part| part.follower(editor)).take(most).collect();
        editor.work_for(store);
        [8, 4, 2]
            .into_iter()
            .find_map(|count| editor.with_fuel("merging stores", |editor| merge(editor, row.get(..count)?)));
    }
}

fn merge(editor: &mut Editor, row: &[Part]) -> Option<()> {
    let mut parts = row.to_vec();
    parts.sort_by_key(|part| part.index.1);
    let (lowest, last) = (parts[0], row[row.len() - 1].store);
    (0..).zip(&parts).all(|(distance, part)| part.index.1 == lowest.index.1 + distance).then_some(())?;
    let (size, count) = (lowest.location.access.storage.size(), parts.len() as u32);
    let storage = Storage::of_size(size * count);
    let value = constant(editor, &parts, 8 * size, storage.repr())
        .or_else(|| whole(editor, &parts, 8 * size, storage.repr()))?;
    let mut operands = editor.operands(lowest.store).to_vec();
    operands[1] = value;
    let store = Definition::new(Op::Store(Access { storage, ..lowest.location.access }), Repr::None, &operands);
    let merged = editor.add(store.after(editor.previous(last)), Type::Void);
    editor.replace_fixed(last, None, merged);
    row[..row.len() - 1].iter().for_each(|part| editor.bypass(part.store));
    Some(())
}

/// Memory is little-endian.
fn constant(editor: &mut Editor, parts: &[Part], bits: u32, repr: Repr) -> Option<NodeId> {
    let append =
        |all: i64, part: &Part| Some(all << bits | editor.integer_constant(part.value(editor))? & ((1 << bits) - 1));
    let all = parts.iter().rev().try_fold(0, append)?;
    Some(editor.integer(repr, all))
}

/// A value, and the position in it of the `bits` bits that a store of `node` keeps.
fn source(graph: &Graph, node: NodeId, bits: u32) -> (NodeId, u32) {
    let is_truncation = |node| graph.repr(node) == Repr::Int && graph.op(node) == Op::Convert(Conversion::Numeric);
    let inner = graph.operands(node).first().copied().filter(|&inner| graph.repr(inner).is_integer());
    let is_wide_mask = graph.as_binary_by(node, BinaryOp::And).is_some_and(|(_, mask)| mask.trailing_ones() >= bits);
    if let Some(inner) = inner.filter(|_| is_truncation(node) || is_wide_mask) {
        return source(graph, inner, bits);
    }
    let shift =
        graph.as_binary_by(node, BinaryOp::ShiftRight).or(graph.as_binary_by(node, BinaryOp::UnsignedShiftRight));
    let is_inside = |&(_, count): &(NodeId, i64)| (0..=i64::from(graph.repr(node).bits() - bits)).contains(&count);
    shift.filter(is_inside).map_or((node, 0), |(value, count)| (value, count as u32))
}

/// The value of which the parts are consecutive pieces, from the lowest up or, for bytes, from the highest down.
fn whole(editor: &mut Editor, parts: &[Part], bits: u32, repr: Repr) -> Option<NodeId> {
    let pieces: Vec<_> = parts.iter().map(|part| source(editor, part.value(editor), bits)).collect();
    let (root, start) = pieces.iter().copied().min_by_key(|piece| piece.1)?;
    let expected = (0..parts.len() as u32).map(|index| (root, start + index * bits));
    let is_reversed = bits == 8 && pieces.iter().rev().copied().eq(expected.clone());
    (is_reversed || pieces.iter().copied().eq(expected)).then_some(())?;
    let mut value = editor.binary_by(BinaryOp::UnsignedShiftRight, root, start.into());
    if editor.repr(value) != repr {
        value = editor.convert(Conversion::Numeric, value, repr);
    }
    if is_reversed {
        let swapped = editor.unary(UnaryOp::ReverseBytes, value);
        value =
            editor.binary_by(BinaryOp::UnsignedShiftRight, swapped, (repr.bits() - bits * parts.len() as u32).into());
    }
    Some(value)
}
