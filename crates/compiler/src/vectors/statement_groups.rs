//! Superword-level parallelism: statements in a row that do the same to adjacent elements become one statement on vectors.
//!
//! It starts from a row of stores, and follows their values up, a tuple of nodes at a time, for as long as those are alike.

use super::Place;
use crate::analysis::{Cfg, MemoryDefinitions};
use crate::edit::{Builder, Editor};
use crate::ir::BinaryOp::{self, *};
use crate::ir::{Access, Conversion, Graph, Lane, Lanes, NodeId, Op, UnaryOp, VectorOp};

/// A vector that is loaded from places that were just written one by one has to wait for them, so a small saving is not worth it.
const MIN_SAVING: i32 = 5;
const MAX_DEPTH: u32 = 12;

/// An access to an element whose index is some value, if any, plus a constant.
#[derive(Copy, Clone)]
struct Element {
    node: NodeId,
    access: Access,
    array: NodeId,
    root: Option<NodeId>,
    offset: i64,
}

impl Element {
    fn at(graph: &Graph, node: NodeId) -> Option<Self> {
        let (Op::Load(access) | Op::Store(access)) = graph.op(node) else { return None };
        let address = Some(graph.address(node)).filter(|_| access.is_element())?;
        let (root, offset) = graph.as_element_offset(address.index?.0);
        Some(Self { node, access, array: graph.uncast(address.base), root, offset })
    }

    fn is_in_row_with(&self, other: &Self) -> bool {
        (self.access, self.array, self.root) == (other.access, other.array, other.root)
    }

    fn are_consecutive(row: &[Self]) -> bool {
        (0..).zip(row).all(|(distance, it)| it.is_in_row_with(&row[0]) && it.offset == row[0].offset + distance)
    }

    fn place(&self, graph: &Graph) -> Place {
        let address = graph.address(self.node);
        Place { access: self.access, address: [address.base].into_iter().chain(address.index.map(|it| it.0)).collect() }
    }
}

/// How a tuple becomes a vector.
enum Pack {
    Same(NodeId),
    Constants(Vec<i64>),
    Load(Place),
    Shift(BinaryOp, Box<Pack>, NodeId),
    Operation(VectorOp, Vec<Pack>),
    Scalars(Vec<NodeId>),
}

struct Group {
    /// In the order in which they are made.
    stores: Vec<NodeId>,
    place: Place,
    lanes: Lanes,
    value: Pack,
}

pub(crate) fn vectorize_statement_groups(editor: &mut Editor) {
    let starts_row = |&store: &NodeId| row_from(editor, store, 2).len() > 1;
    let mut starts: Vec<_> = editor.find_all(|op| matches!(op, Op::Store(_))).into_iter().filter(starts_row).collect();
    if starts.is_empty() || editor.target.vectors.is_none() {
        return;
    }
    let cfg = Cfg::of(editor);
    starts.sort_by_key(|&store| cfg.point(store));
    let (definitions, mut groups) = (MemoryDefinitions::new(editor, &cfg), Vec::<Group>::new());
    for store in starts {
        if groups.last().is_none_or(|group| !group.stores.contains(&store)) {
            let row = row_from(editor, store, editor.target.vector_bytes as usize);
            groups.extend((1..=row.len().ilog2()).rev().find_map(|log| plan(editor, &definitions, &row[..1 << log])));
        }
    }
    for group in groups {
        editor.work_for(group.stores[0]);
        editor.with_fuel("vectorizing statements", |editor| {
            let (&last, others) = group.stores.split_last()?;
            let mut builder = Builder::instead_of(editor, last);
            let value = group.value.build(&mut builder, group.lanes);
            builder.store_vector(&group.place, group.lanes, value);
            builder.finish(last, None);
            others.iter().for_each(|&store| editor.bypass(store));
            Some(())
        });
    }
}

fn row_from(graph: &Graph, store: NodeId, most: usize) -> Vec<Element> {
    let next = |element: &Element| Element::at(graph, graph.next(element.node)).filter(|it| it.is_in_row_with(element));
    std::iter::successors(Element::at(graph, store), next).take(most).collect()
}

fn plan(editor: &Editor, definitions: &MemoryDefinitions, row: &[Element]) -> Option<Group> {
    let lanes = Lanes { lane: Lane::storing(row[0].access.storage)?, count: row.len() as u8 };
    let mut sorted = row.to_vec();
    sorted.sort_by_key(|element| element.offset);
    ((16..=editor.target.vector_bytes).contains(&lanes.bytes()) && Element::are_consecutive(&sorted)).then_some(())?;
    let (stores, alias) = (row.iter().map(|it| it.node).collect::<Vec<_>>(), row[0].access.alias);
    let mut planner = Planner {
        editor,
        definitions,
        targets: &sorted,
        stores: &stores,
        lanes,
        loads: Vec::new(),
        saving: row.len() as i32 - 1,
    };
    let value = planner.pack(&sorted.iter().map(|it| editor.operands(it.node)[1]).collect::<Vec<_>>(), MAX_DEPTH);
    // The stores move down to the last, so no load that stays may need them earlier.
    let needs = |store, user| {
        editor.definition(user).memory == Some(store) && editor.op(user).access().is_some_and(|it| it.alias == alias)
    };
    let is_seen = stores[..stores.len() - 1]
        .iter()
        .any(|&it| editor.uses(it).iter().any(|&user| needs(it, user) && !planner.loads.contains(&user)));
    (planner.saving >= MIN_SAVING && !is_seen).then(|| Group {
        place: sorted[0].place(editor),
        stores: stores.clone(),
        lanes,
        value,
    })
}

struct Planner<'p, 'a> {
    editor: &'p Editor<'a>,
    definitions: &'p MemoryDefinitions<'p>,
    /// The stores by lane, and as they are made.
    targets: &'p [Element],
    stores: &'p [NodeId],
    lanes: Lanes,
    /// Those that the vector code replaces.
    loads: Vec<NodeId>,
    /// In instructions.
    saving: i32,
}

impl Planner<'_, '_> {
    fn pack(&mut self, tuple: &[NodeId], depth: u32) -> Pack {
        let (editor, count) = (self.editor, tuple.len() as i32);
        self.saving -= 1;
        if tuple.iter().all(|&node| node == tuple[0]) {
            return Pack::Same(tuple[0]);
        }
        if let Some(constants) = tuple.iter().map(|&node| editor.constant_bits(node)).collect() {
            return Pack::Constants(constants);
        }
        let are_alike = depth > 0 && tuple.iter().all(|&node| editor.op(node) == editor.op(tuple[0]));
        // A node with another use stays as well. A load costs little more then, but what it is used for must stay too.
        let are_own = tuple.iter().all(|&node| !editor.op(node).is_leaf() && editor.uses(node).len() == 1);
        let pack = are_alike
            .then(|| self.load(tuple, are_own).or_else(|| are_own.then(|| self.operation(tuple, depth - 1))?));
        self.saving += if pack.as_ref().is_some_and(Option::is_some) { count * i32::from(are_own) } else { -2 * count };
        pack.flatten().unwrap_or_else(|| Pack::Scalars(tuple.to_vec()))
    }

    /// The vector is loaded in front of all stores. A load that follows some of them reads the same there if it has its own store's
    /// index, whichever its array is.
    fn load(&mut self, tuple: &[NodeId], are_own: bool) -> Option<Pack> {
        let editor = self.editor;
        let loads: Vec<_> = tuple.iter().map(|&node| Element::at(editor, node)).collect::<Option<_>>()?;
        let (first, alias) = (loads[0], loads[0].access.alias);
        (Element::are_consecutive(&loads) && first.access.storage.size() == self.lanes.lane.size()).then_some(())?;
        let is_in_step = (first.root, first.offset) == (self.targets[0].root, self.targets[0].offset);
        let before = self.definitions.after(editor.previous(self.stores[0]), alias);
        let is_current = |memory| {
            let definition = self.definitions.after(memory, alias);
            definition == before || is_in_step && self.stores.contains(&definition)
        };
        tuple.iter().all(|&load| editor.definition(load).memory.is_some_and(is_current)).then_some(())?;
        self.loads.extend(tuple.iter().filter(|_| are_own));
        Some(Pack::Load(first.place(editor)))
    }

    /// In narrow lanes only the low bits are right, which is enough for some operations.
    fn operation(&mut self, tuple: &[NodeId], depth: u32) -> Option<Pack> {
        let (editor, lane) = (self.editor, self.lanes.lane);
        let is_whole = Lane::of(editor.repr(tuple[0])) == Some(lane);
        let column = |index: usize| tuple.iter().map(|&node| editor.operands(node)[index]).collect::<Vec<_>>();
        let op = match editor.op(tuple[0]) {
            Op::Convert(Conversion::ToByte) if lane == Lane::I8 => return Some(self.pack(&column(0), depth)),
            Op::Convert(Conversion::ToShort) if lane.size() <= 2 => return Some(self.pack(&column(0), depth)),
            Op::Binary(op @ (ShiftLeft | ShiftRight | UnsignedShiftRight)) if is_whole => {
                let count = Some(column(1)).filter(|counts| counts.iter().all(|&it| it == counts[0]))?[0];
                return Some(Pack::Shift(op, Box::new(self.pack(&column(0), depth)), count));
            }
            Op::Binary(Multiply) if matches!(lane, Lane::I8 | Lane::I64) => return None,
            Op::Binary(op @ (Add | Subtract | Multiply | And | Or | Xor)) => VectorOp::Binary(op),
            Op::Binary(op @ (Divide | Min | Max)) if lane.is_float() => VectorOp::Binary(op),
            Op::Unary(op @ (UnaryOp::Negate | UnaryOp::Abs | UnaryOp::SquareRoot)) if is_whole => VectorOp::Unary(op),
            Op::FusedMultiplyAdd => VectorOp::FusedMultiplyAdd,
            _ => return None,
        };
        let mut columns: Vec<_> = (0..editor.operands(tuple[0]).len()).map(column).collect();
        if let (VectorOp::Binary(op), [left, right]) = (op, &mut columns[..])
            && op.is_commutative()
        {
            for index in 1..tuple.len() {
                let likeness = |[a, b]: [NodeId; 2]| likeness(editor, left[0], a, 3) + likeness(editor, right[0], b, 3);
                if likeness([right[index], left[index]]) > likeness([left[index], right[index]]) {
                    std::mem::swap(&mut left[index], &mut right[index]);
                }
            }
        }
        Some(Pack::Operation(op, columns.iter().map(|column| self.pack(column, depth)).collect()))
    }
}

/// How well two nodes would go in one tuple.
fn likeness(graph: &Graph, a: NodeId, b: NodeId, depth: u32) -> i64 {
    const BEST: i64 = 64;
    match (Element::at(graph, a), Element::at(graph, b)) {
        _ if a == b => BEST,
        (Some(a), Some(b)) if a.is_in_row_with(&b) && b.offset > a.offset => (BEST - (b.offset - a.offset)).max(1),
        _ if graph.op(a) != graph.op(b) || depth == 0 => 0,
        _ => {
            let best = |&own: &NodeId| graph.operands(b).iter().map(|&it| likeness(graph, own, it, depth - 1)).max();
            1 + graph.operands(a).iter().filter_map(best).sum::<i64>() / 2
        }
    }
}

impl Pack {
    fn build(&self, builder: &mut Builder, lanes: Lanes) -> NodeId {
        match self {
            Self::Same(scalar) => builder.simd(lanes).broadcast(*scalar),
            Self::Constants(bits) => builder.simd(lanes).sequence(|index| bits[index as usize]),
            Self::Load(place) => builder.load_vector(place, lanes),
            Self::Shift(op, value, count) => {
                let (value, count) =
                    (value.build(builder, lanes), builder.binary_by(And, *count, (lanes.lane.bits() - 1).into()));
                builder.simd(lanes).shift(*op, value, count)
            }
            Self::Operation(op, operands) => {
                let operands: Vec<_> = operands.iter().map(|operand| operand.build(builder, lanes)).collect();
                builder.simd(lanes).operation(*op, &operands)
            }
            Self::Scalars(scalars) => builder.simd(lanes).assemble(scalars),
        }
    }
}
