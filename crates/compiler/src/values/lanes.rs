//! Computes all fields of a packed value at once, where the program does the same to each of them.
//!
//! Such a value is stored as an `Or` of its fields. They are followed back side by side, as the *lanes* of one vector of eight
//! bytes, to the packed words that they came from. The vector is held as a `Double`, so it may live anywhere.

use crate::analysis::{Cfg, Earliest};
use crate::edit::Editor;
use crate::ir::BinaryOp::{self, *};
use crate::ir::{Conversion, Definition, Graph, InternalOp, Lane, Lanes, NodeId, Op, Repr, VectorOp};
use crate::types::{Integers, Type};
use smallvec::SmallVec;

/// The most vectors that one stored value is computed with.
const MAX_STEPS: usize = 32;
/// The instructions that it takes to put a scalar in its lane, to take one out, and to make a word of a vector.
const PACKING_COST: f64 = 3.0;
const UNPACKING_COST: f64 = 1.5;
const FINISHING_COST: f64 = 3.0;

/// What a lane holds.
#[derive(Copy, Clone, PartialEq, Eq)]
enum Term {
    Constant(u64),
    /// The bits of an integer from this one up.
    Bits(NodeId, u32),
}

/// A term for each lane. It is absent in the lanes whose result is not used.
type Tuple = SmallVec<[Option<Term>; 8]>;

/// How the vector of a tuple is made. Other steps are named by their index.
enum Step {
    /// It is this integer.
    Word(NodeId),
    /// From its scalars, one by one.
    Gather,
    Binary(BinaryOp, [usize; 2]),
    Shift(BinaryOp, usize, i64),
    Phi(NodeId, Vec<usize>),
}

/// The steps in an order in which they can be made, and the instructions that they save.
struct Plan {
    lane: Lane,
    steps: Vec<(Tuple, Step)>,
    saving: f64,
}

pub(crate) fn compute_in_lanes(editor: &mut Editor) {
    let is_packed = |editor: &Editor, store| editor.op(editor.accessed_values(store)[0]) == Op::Binary(Or);
    let mut stores = editor.find_all(|op| matches!(op, Op::Store(access) if access.storage.size() >= 4));
    stores.retain(|&store| is_packed(editor, store));
    if stores.is_empty() || editor.has_irreducible_loops || editor.target.vectors.is_none() {
        return;
    }
    let cfg = Cfg::new(editor);
    let (frequencies, earliest) = (cfg.frequencies(editor), Earliest::new(&cfg));
    let graph: &Graph = editor;
    let frequency_of = |node| frequencies[earliest.of(graph, node).block];
    let plan = |store| {
        let share_of = |node| (frequency_of(node) / frequency_of(store)).min(1.0);
        let plans = [Lane::I8, Lane::I16, Lane::I32].map(|lane| {
            let mut planner =
                Planner { graph, share_of: &share_of, visits: 0, plan: Plan { lane, steps: Vec::new(), saving: 0.0 } };
            planner.plan_word(graph.accessed_values(store)[0]).map(|()| planner.plan)
        });
        Some((store, plans.into_iter().flatten().max_by(|a, b| a.saving.total_cmp(&b.saving))?))
    };
    for (store, plan) in stores.into_iter().filter_map(plan).collect::<Vec<_>>() {
        editor.work_for(store);
        editor.with_fuel("computing in lanes", |editor| {
            let word = plan.build(editor, editor.accessed_values(store)[0]);
            editor.set_operand(store, 1, word);
            Some(())
        });
    }
}

impl Plan {
    fn width(&self) -> u32 {
        u8::BITS * self.lane.size()
    }

    fn mask(&self) -> u64 {
        (1 << self.width()) - 1
    }

    /// What takes the place of `word`, whose lanes are the last step's.
    fn build(&self, editor: &mut Editor, word: NodeId) -> NodeId {
        let lanes = Lanes { lane: self.lane, count: (u64::BITS / self.width()) as u8 };
        let apply = |editor: &mut Editor, op, operands: [NodeId; 2]| {
            editor.make(Definition::new(Op::Vector(op, lanes), Repr::Double, &operands))
        };
        let mut vectors = Vec::new();
        for (tuple, step) in &self.steps {
            vectors.push(match *step {
                Step::Word(word) => as_vector(editor, word),
                Step::Gather => self.gather(editor, tuple),
                Step::Binary(op, steps) => apply(editor, VectorOp::Binary(op), steps.map(|step| vectors[step])),
                Step::Shift(op, step, count) => {
                    let count = editor.long(count);
                    let operands = [vectors[step], as_vector(editor, count)];
                    apply(editor, VectorOp::Shift(op), operands)
                }
                Step::Phi(merge, ref steps) => {
                    let operands: Vec<_> = steps.iter().map(|&step| vectors[step]).collect();
                    editor.add(Definition::new(Op::Phi, Repr::Double, &operands).after(merge), Type::full(Repr::Double))
                }
            });
        }
        let (tuple, repr) = (&self.steps[self.steps.len() - 1].0, editor.repr(word));
        let used = self.shifts(tuple).fold(0, |bits, (shift, _)| bits | self.mask() << shift);
        let (bits, fixed) =
            (editor.convert(Conversion::Bits, vectors[vectors.len() - 1], Repr::Long), editor.integers(word).ones());
        let computed = editor.binary_by(And, bits, used as i64);
        let whole = editor.binary_by(Or, computed, (fixed & !used) as i64);
        editor.resized(whole, repr)
    }

    /// The terms that are used, each with its lane's place in a word.
    fn shifts<'t>(&self, tuple: &'t Tuple) -> impl Iterator<Item = (u32, Term)> + use<'t> {
        (0..).step_by(self.width() as usize).zip(tuple).filter_map(|(shift, term)| Some((shift, (*term)?)))
    }

    fn gather(&self, editor: &mut Editor, tuple: &Tuple) -> NodeId {
        let word = self.shifts(tuple).fold(editor.long(0), |word, (shift, term)| {
            let bits = match term {
                Term::Constant(bits) => editor.long(bits as i64),
                Term::Bits(node, first) => {
                    let lowered = editor.binary_by(UnsignedShiftRight, node, first.into());
                    let wide = editor.resized(lowered, Repr::Long);
                    editor.binary_by(And, wide, self.mask() as i64)
                }
            };
            let placed = editor.binary_by(ShiftLeft, bits, shift.into());
            editor.binary(Or, word, placed)
        });
        as_vector(editor, word)
    }
}

fn as_vector(editor: &mut Editor, word: NodeId) -> NodeId {
    let wide = editor.resized(word, Repr::Long);
    editor.convert(Conversion::Bits, wide, Repr::Double)
}

struct Planner<'p> {
    graph: &'p Graph,
    /// How often a value has to be computed for each time that the store runs.
    share_of: &'p dyn Fn(NodeId) -> f64,
    visits: usize,
    plan: Plan,
}

impl Planner<'_> {
    /// `None` unless it pays.
    fn plan_word(&mut self, word: NodeId) -> Option<()> {
        let shifts = (0..self.graph.repr(word).bits()).step_by(self.plan.width() as usize);
        let is_computed = |term: &Term| matches!(term, Term::Bits(..));
        let tuple: Tuple = shifts.map(|shift| Some(self.trace(word, shift)).filter(is_computed)).collect();
        let count = Some(tuple.iter().flatten().count()).filter(|&count| count > 1)?;
        self.plan.saving = PACKING_COST * count as f64 - FINISHING_COST;
        self.plan_tuple(tuple);
        let has = |is_wanted: fn(&Step) -> bool| self.plan.steps.iter().any(|(_, step)| is_wanted(step));
        let computes = has(|step| matches!(step, Step::Binary(..) | Step::Shift(..)));
        (computes && self.plan.saving > 0.0).then_some(())
    }

    /// Where the lane of `node` that starts at this bit comes from, past all that only moves bits.
    fn trace(&self, mut node: NodeId, mut shift: u32) -> Term {
        let (graph, width, mask) = (self.graph, self.plan.width(), self.plan.mask());
        loop {
            let known =
                |node| (graph.integers(node).zeros() >> shift & mask, graph.integers(node).ones() >> shift & mask);
            if let (zeros, ones) = known(node)
                && zeros | ones == mask
            {
                return Term::Constant(ones);
            }
            let whole_lanes = |count| graph.integer_constant(count).map(|it| it as u32).filter(|it| it % width == 0);
            let is_within = |bits| shift + width <= bits;
            (node, shift) = match (graph.op(node), graph.operands(node)) {
                (Op::Internal(InternalOp::Cast), &[value]) => (value, shift),
                (Op::Binary(Or), &[kept, other] | &[other, kept]) if known(other).0 == mask => (kept, shift),
                (Op::Binary(And), &[kept, other]) if known(other).1 == mask => (kept, shift),
                (Op::Binary(ShiftLeft), &[value, count])
                    if let Some(count) = whole_lanes(count).filter(|&it| it <= shift) =>
                {
                    (value, shift - count)
                }
                (Op::Binary(ShiftRight | UnsignedShiftRight), &[value, count])
                    if let Some(count) =
                        whole_lanes(count).filter(|&it| is_within(graph.repr(node).bits().saturating_sub(it))) =>
                {
                    (value, shift + count)
                }
                (Op::Convert(Conversion::ToByte), &[value]) if is_within(u8::BITS) => (value, shift),
                (Op::Convert(Conversion::ToShort), &[value]) if is_within(u16::BITS) => (value, shift),
                (Op::Convert(Conversion::Numeric | Conversion::ZeroExtend), &[value])
                    if graph.repr(value).is_integer() && is_within(u32::BITS) =>
                {
                    (value, shift)
                }
                _ => return Term::Bits(node, shift),
            };
        }
    }

    /// Returns the index of its step.
    fn plan_tuple(&mut self, tuple: Tuple) -> usize {
        if let Some(index) = self.plan.steps.iter().position(|(known, _)| *known == tuple) {
            return index;
        }
        self.visits += 1;
        let count = tuple.iter().flatten().count() as f64;
        let nodes =
            tuple.iter().flatten().filter_map(|&term| if let Term::Bits(node, _) = term { Some(node) } else { None });
        let share = nodes.map(self.share_of).fold(0.0, f64::max);
        let step = self.as_word(&tuple).or_else(|| self.as_operation(&tuple)).unwrap_or(Step::Gather);
        self.plan.saving += share
            * match step {
                Step::Word(_) => UNPACKING_COST * count - 1.0,
                Step::Gather => -PACKING_COST * count,
                Step::Binary(..) | Step::Shift(..) => count - 1.0,
                Step::Phi(..) => 0.0,
            };
        self.plan.steps.push((tuple, step));
        self.plan.steps.len() - 1
    }

    fn as_word(&self, tuple: &Tuple) -> Option<Step> {
        let Some((_, Term::Bits(word, _))) = self.plan.shifts(tuple).next() else { return None };
        self.plan.shifts(tuple).all(|(shift, term)| term == Term::Bits(word, shift)).then_some(Step::Word(word))
    }

    /// If each lane is the low bits of the same operation, which depend only on those of its operands.
    fn as_operation(&mut self, tuple: &Tuple) -> Option<Step> {
        let (graph, lane, width) = (self.graph, self.plan.lane, self.plan.width());
        let low_bits = |&term: &Term| if let Term::Bits(node, 0) = term { Some(node) } else { None };
        let nodes = tuple.iter().flatten().map(low_bits).collect::<Option<Vec<_>>>()?;
        let (first, op) = (nodes[0], graph.op(nodes[0]));
        let is_alike = |&node: &NodeId| graph.op(node) == op && graph.control(node) == graph.control(first);
        (self.visits < MAX_STEPS && nodes.iter().all(is_alike)).then_some(())?;
        let mut plan_operand = |index: usize| {
            let operand = |term: &Option<Term>| Some(self.trace(graph.operands(low_bits(term.as_ref()?)?)[index], 0));
            self.plan_tuple(tuple.iter().map(operand).collect())
        };
        match op {
            Op::Phi if graph.is(graph.previous(first), InternalOp::Merge) => {
                Some(Step::Phi(graph.previous(first), (0..graph.operands(first).len()).map(plan_operand).collect()))
            }
            Op::Binary(Multiply | ShiftLeft | ShiftRight | UnsignedShiftRight) if lane == Lane::I8 => None,
            Op::Binary(op @ (Add | Subtract | Multiply | And | Or | Xor)) => {
                Some(Step::Binary(op, [0, 1].map(plan_operand)))
            }
            Op::Binary(op @ (ShiftLeft | ShiftRight | UnsignedShiftRight)) => {
                let count = graph.as_binary_by(first, op).map(|it| it.1).filter(|it| (0..width.into()).contains(it))?;
                // A shift to the right brings down the bits above the lane, so they must follow from those in it.
                let in_lane = |&node: &NodeId| {
                    let values = graph.integers(graph.as_binary_by(node, op).filter(|it| it.1 == count)?.0);
                    match op {
                        ShiftLeft => Some(op),
                        _ if graph.repr(node).bits() == width => Some(op),
                        ShiftRight if values.is_within(Integers::full(width)) => Some(op),
                        _ => (values.min() >= 0 && values.max() >> width == 0).then_some(UnsignedShiftRight),
                    }
                };
                let op = in_lane(&first).filter(|&op| nodes.iter().all(|node| in_lane(node) == Some(op)))?;
                Some(Step::Shift(op, plan_operand(0), count))
            }
            _ => None,
        }
    }
}
