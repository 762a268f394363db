//! The scalar main loop: several copies of the body, without a poll and without the checks that are known to hold.

use super::Obstacle;
use super::body::{Decisions, Loop, Values, is_assertion};
use super::copying::{Copying, Indices};
use super::exits::Exits;
use super::promotion::PromotedStores;
use super::sum::Sum;
use crate::edit::OpenLoop;
use crate::edit::{Builder, Editor, Test};
use crate::interface::LoopOptions;
use crate::ir::{Alias, BinaryOp, Condition, Graph, NodeId, Op, Repr};
use rustc_hash::FxHashMap;

/// More copies than this save next to nothing, and leave more to the post loop.
const MAX_COPIES: usize = 8;
const MAX_CARRIED_VECTORS: usize = 2;
/// The main loop should go round this often.
const MIN_MAIN_TRIPS: f64 = 4.0;
/// A body of this size is still copied once to drop its checks.
const MAX_SIZE: usize = 150;
/// With no larger a step, a counter cannot come round to the same value within a strip.
const MAX_COUNTER_STEP: u64 = 1 << 10;

pub(super) struct Unrolling {
    /// A power of two.
    pub copies: u32,
    trips: f64,
    promoted: PromotedStores,
    index_steps: FxHashMap<NodeId, i64>,
    /// See `Indices::carried`.
    carried: Vec<(NodeId, NodeId)>,
}

/// The loads that read what the iteration before has stored, as in `a[i] = a[i - 1] + b[i]`, each with that store. All accesses in
/// `index_steps` are made by every iteration.
fn carried_elements(graph: &Graph, body: &Loop, index_steps: &FxHashMap<NodeId, i64>) -> Vec<(NodeId, NodeId)> {
    let index_of = |access| graph.address(access).index.map(|(index, _)| Sum::of(graph, index));
    let mut carried = Vec::new();
    for store in body.fixed_nodes() {
        let (Op::Store(access), Some(&step)) = (graph.op(store), index_steps.get(&store)) else { continue };
        let array = graph.uncast(graph.operands(store)[0]);
        let may_write = |node| graph.op(node).killed_memory().is_some_and(|it| it == access.alias || it == Alias::Any);
        // A loaded reference may have a type that the stored one is not known to have.
        let is_primitive = access.storage.java_repr() != Repr::Reference;
        if !is_primitive
            || !body.is_invariant(graph, array)
            || body.fixed_nodes().any(|it| it != store && may_write(it))
        {
            continue;
        }
        let earlier = index_of(store).map(|index| Sum { constant: index.constant.wrapping_sub(step), ..index });
        let reads_it = |&load: &NodeId| {
            graph.op(load) == Op::Load(access)
                && graph.uncast(graph.operands(load)[0]) == array
                && index_of(load) == earlier
        };
        carried.extend(index_steps.keys().copied().filter(reads_it).map(|load| (load, store)));
    }
    carried.sort_unstable();
    carried
}

impl Unrolling {
    pub fn plan(
        editor: &mut Editor,
        body: &Loop,
        decided: &Decisions,
        trips: f64,
        options: &LoopOptions,
    ) -> Result<Self, Obstacle> {
        let is_slow = |&node: &NodeId| {
            editor.op(node).is_java_call()
                || matches!(editor.op(node), Op::Kernel(..) | Op::NewArray(_))
                || matches!(editor.op(node), Op::Runtime(call) if !call.is_inline())
        };
        if let Some(node) = body.fixed_nodes().find(is_slow) {
            return Err(Obstacle {
                at: editor.origin(node),
                reason: "it makes a call, which costs more than going round",
            });
        }
        let (size, promoted) = (body.size(editor, decided), PromotedStores::of(editor, body, decided));
        // A load that takes longer strides is prefetched further ahead, which pays where it is of vectors, if they stay in registers.
        let has_vectors = body.fixed_nodes().any(|node| matches!(editor.op(node), Op::Vector(..)));
        let carried = body.phis.iter().filter(|&&phi| editor.repr(phi) == Repr::Vector).count();
        let limit = options.unroll_limit * if has_vectors && carried <= MAX_CARRIED_VECTORS { 2 } else { 1 };
        let most = (limit / size).min(options.max_unroll).min(MAX_COPIES).min((trips / MIN_MAIN_TRIPS) as usize);
        if most < 2 && (size > MAX_SIZE || decided.len() < 2 && promoted.stores().next().is_none()) {
            return Err("it is too large or too short to gain from that".into());
        }
        let mut index_steps = FxHashMap::default();
        for node in body.fixed_nodes().chain(body.computed_values(editor, decided)) {
            // Only an access that every copy makes is sure to have a valid index in the first.
            let is_element = editor.op(node).access().is_some_and(|access| access.is_element());
            let index = is_element.then(|| editor.address(node).index).flatten().map(|(index, _)| index);
            if let Some(index) = index.filter(|&index| {
                editor.repr(index) == Repr::Int && body.always_passes(body.earliest(editor, node).block)
            }) {
                let step = body.step(editor, index, &mut Vec::new()).and_then(|step| editor.integer_constant(step));
                index_steps.extend(
                    step.filter(|&step| step != 0 && step.unsigned_abs() <= MAX_COUNTER_STEP).map(|step| (node, step)),
                );
            }
        }
        let carried = carried_elements(editor, body, &index_steps);
        Ok(Self { copies: 1 << most.max(1).ilog2(), trips, promoted, index_steps, carried })
    }

    /// A loop of one copy, for a few iterations.
    pub fn none() -> Self {
        Self {
            copies: 1,
            trips: MIN_MAIN_TRIPS,
            promoted: PromotedStores::default(),
            index_steps: FxHashMap::default(),
            carried: Vec::new(),
        }
    }

    /// Runs as many of `count` iterations, which is at least one for each copy, as the copies divide.
    pub fn build(
        &self,
        builder: &mut Builder,
        body: &Loop,
        (exits, decided): (&Exits, &Decisions),
        values: &[NodeId],
        count: NodeId,
    ) -> Values {
        let assertions = body.fixed_nodes().filter(|&node| is_assertion(builder, node));
        let omitted: Vec<_> = assertions.chain(self.promoted.stores()).chain(body.polls(builder)).collect();
        let copying = Copying { body, exits, decided, omitted: &omitted };
        let count = builder.binary_by(BinaryOp::And, count, -i64::from(self.copies));
        let is_small = |step| {
            builder.integer_constant(step).is_some_and(|step| (1..=MAX_COUNTER_STEP).contains(&step.unsigned_abs()))
        };
        let counter = body.steps.iter().position(|step| step.is_some_and(is_small));

        let initial: Vec<_> = values.iter().copied().chain(counter.is_none().then_some(count)).collect();
        let main = OpenLoop::begin(builder, &initial, &body.phis);
        let mut indices =
            Indices { steps: self.index_steps.clone(), carried: self.carried.clone(), ..Indices::default() };
        let mut current = main.phis[..values.len()].to_vec();
        for copy in 1..=i64::from(self.copies) {
            current = copying.iteration(builder, &current, &mut indices);
            indices.copies = copy;
            for (index, step) in body.steps.iter().enumerate() {
                if let Some(step) = step.and_then(|step| builder.integer_constant(step)) {
                    current[index] = builder.binary_by(BinaryOp::Add, main.phis[index], step.wrapping_mul(copy));
                }
            }
        }
        let test = match counter {
            Some(index) => {
                Test::Compare(Condition::NotEqual, current[index], body.advanced(builder, values, count)[index])
            }
            None => {
                current.push(builder.binary_by(BinaryOp::Subtract, main.phis[values.len()], self.copies.into()));
                builder.compare_with(Condition::NotEqual, current[values.len()], 0)
            }
        };
        main.repeat_while(builder, test, self.trips / f64::from(self.copies), &current);
        current.truncate(values.len());
        self.promoted.store(builder, &current);
        current
    }
}
