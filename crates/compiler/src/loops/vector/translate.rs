//! From a loop's body to a vector program: its effects and its exits. They ask for the values that they need.

use super::costs;
use super::masks::Mask;
use super::program::{Program, Source, Step, StepId, Write};
use super::streams::Form;
use crate::Vectors;
use crate::edit::Editor;
use crate::interface::RuntimeCall;
use crate::ir::{InternalOp, Lane, NodeId, Op, VectorOp};
use crate::loops::Obstacle;
use crate::loops::body::{Decisions, Loop};
use crate::loops::promotion::PromotedStores;
use crate::loops::sum::Sum;
use rustc_hash::FxHashMap;

pub(super) type Outcome<T> = Result<T, Obstacle>;

pub(super) struct Translator<'t, 'a> {
    pub editor: &'t mut Editor<'a>,
    pub body: &'t Loop<'t>,
    pub decided: &'t Decisions,
    pub vectors: Vectors,
    /// The narrowest lane in which integers are computed.
    pub floor: Lane,
    pub may_leave: bool,
    pub program: Program,
    pub values: FxHashMap<(NodeId, Lane), StepId>,
    /// By a block and one that dominates it.
    pub masks: FxHashMap<(usize, usize), Mask>,
    numbers: FxHashMap<Step, StepId>,
}

impl<'t, 'a> Translator<'t, 'a> {
    pub fn new(
        editor: &'t mut Editor<'a>,
        body: &'t Loop<'t>,
        decided: &'t Decisions,
        vectors: Vectors,
        floor: Lane,
    ) -> Self {
        let may_leave = !body.open_exits(editor, decided).is_empty();
        let (values, masks, numbers) = Default::default();
        Self {
            editor,
            body,
            decided,
            vectors,
            floor,
            may_leave,
            program: Program { vectors, ..Program::default() },
            values,
            masks,
            numbers,
        }
    }

    pub fn obstacle(&self, node: NodeId, reason: &'static str) -> Obstacle {
        Obstacle { at: self.editor.origin(node), reason }
    }

    pub fn translate(mut self, promoted: &PromotedStores) -> Outcome<Program> {
        let body = self.body;
        let mut stores = Vec::new();
        for node in body.fixed_nodes().filter(|&node| promoted.stores().all(|it| it != node)) {
            match self.editor.op(node) {
                _ if self.is_dead(body.cfg.block(node)) => {}
                Op::Store(_) | Op::Runtime(RuntimeCall::StorePair) => stores.push(node),
                _ if self.pair_word(node).is_some() => {}
                Op::Vector(..) => return Err(self.obstacle(node, Obstacle::HAS_VECTORS)),
                Op::Internal(
                    InternalOp::Loop | InternalOp::Merge | InternalOp::Successor(..) | InternalOp::Assert(_),
                )
                | Op::If(_)
                | Op::Poll => {}
                Op::Internal(InternalOp::FixedLoad(access)) if access.alias != crate::ir::Alias::Runtime => {}
                // The scalar loop after the vector code keeps these alive.
                Op::Consume
                    if self
                        .editor
                        .operands(node)
                        .iter()
                        .all(|&it| body.is_invariant(self.editor, self.editor.uncast(it))) => {}
                op if op.is_java_call() => return Err(self.obstacle(node, "it makes a call that is not inlined")),
                op if op.makes_object() => return Err(self.obstacle(node, "it allocates")),
                Op::Switch(_) => return Err(self.obstacle(node, "it has a switch")),
                _ => return Err(self.obstacle(node, "it does something that vectors cannot")),
            }
        }
        self.translate_stores(&stores)?;
        for index in (0..body.phis.len()).filter(|&index| body.steps[index].is_none()) {
            let reduction = self.reduction(index)?;
            self.program.reductions.push(reduction);
        }
        self.translate_exits()?;
        if !self.reroll() {
            self.program.interleave(self.editor);
        }
        let is_masked_apart =
            |write: &&Write| write.mask.is_some() && self.program.streams[write.stream].form != Form::Adjacent;
        if let Some(write) = self.program.writes.iter().find(is_masked_apart) {
            return Err(self.obstacle(
                self.program.streams[write.stream].node,
                "some iterations skip a store that skips elements",
            ));
        }
        if self.program.only_searches() && self.program.exit.is_none() {
            return Err("it computes nothing".into());
        }
        Ok(self.program)
    }

    fn translate_stores(&mut self, mut stores: &[NodeId]) -> Outcome<()> {
        let cfg = self.body.cfg;
        while let [store, rest @ ..] = stores {
            if let (Op::Runtime(_), &[_, _, first, second]) = (self.editor.op(*store), self.editor.operands(*store)) {
                for (word, value) in [(0, first), (1, second)] {
                    let (stream, value) = (self.stream(*store, word)?, self.value(value, Lane::I64)?);
                    self.add_write(stream, value, cfg.block(*store))?;
                }
                stores = rest;
                continue;
            }
            let twin = rest.first().and_then(|&next| Some((next, self.common_branch(*store, next)?)));
            let stream = self.stream(twin.map_or(*store, |(next, _)| next), 0)?;
            let lane = self.program.streams[stream].lane;
            let (mut value, mut block) = (self.value(self.editor.operands(*store)[1], lane)?, cfg.block(*store));
            if let Some((next, branch)) = twin {
                let (mask, other) =
                    (self.mask(block, cfg.block(branch))?, self.value(self.editor.operands(next)[1], lane)?);
                (value, block) = (self.blend(mask, value, other), cfg.block(branch));
            }
            self.add_write(stream, value, block)?;
            stores = &rest[usize::from(twin.is_some())..];
        }
        Ok(())
    }

    fn add_write(&mut self, stream: usize, value: StepId, block: usize) -> Outcome<()> {
        let (mask, lane) = (self.mask(block, self.body.blocks[0])?, self.program.streams[stream].lane);
        let mask = (mask != Mask::All).then(|| self.materialize(mask, lane));
        let share = (self.body.frequencies[block] / self.body.frequency()).min(1.0);
        self.program.writes.push(Write { stream, value, mask, share });
        Ok(())
    }

    /// The branch on whose two sides these stores go to the same place, with nothing in between that could see the first.
    fn common_branch(&self, first: NodeId, second: NodeId) -> Option<NodeId> {
        let (graph, cfg) = (&**self.editor, self.body.cfg);
        let branch_of = |store| {
            Some(cfg.head(cfg.block(store)))
                .filter(|&head| graph.successor_edge(head).is_some())
                .map(|head| graph.previous(head))
        };
        let place = |store| {
            let address = graph.address(store);
            (graph.op(store), graph.uncast(address.base), address.index.map(|(index, _)| Sum::of(graph, index)))
        };
        let is_last = |store| graph.op(graph.next(store)).is_region() && graph.uses(store).len() == 1;
        let are_twins = matches!(graph.op(second), Op::Store(_))
            && is_last(first)
            && is_last(second)
            && graph.next(first) == graph.next(second)
            && place(first) == place(second);
        branch_of(first)
            .filter(|branch| are_twins && branch_of(second) == Some(*branch) && !self.decided.contains_key(branch))
    }

    fn translate_exits(&mut self) -> Outcome<()> {
        let (body, mut leaving) = (self.body, Mask::None);
        for exit in body.open_exits(self.editor, self.decided) {
            let branch = self.editor.previous(exit);
            let (reached, taken) = (self.mask(body.cfg.block(branch), body.blocks[0])?, self.side_mask(exit)?);
            let mask = self.and(reached, taken);
            leaving = self.or(leaving, mask);
        }
        if let Mask::Some { step, .. } = leaving {
            let exit = self.materialize(leaving, self.program.steps[step].lane);
            self.program.exit = Some(exit);
            let first_store = self.program.writes.first().map(|write| self.program.streams[write.stream].position);
            let (mut pending, mut seen) = (vec![exit], vec![false; self.program.steps.len()]);
            while let Some(id) = pending.pop() {
                let step = &self.program.steps[id];
                if let Source::Load(stream) = step.source
                    && first_store.is_some_and(|store| self.program.streams[stream].position >= store)
                {
                    return Err(self.obstacle(
                        self.program.streams[stream].node,
                        "whether it ends early depends on memory that it has just stored to",
                    ));
                }
                pending.extend(step.inputs.iter().filter(|&&input| !std::mem::replace(&mut seen[input], true)));
            }
        }
        if leaving == Mask::All { Err("it always ends early".into()) } else { Ok(()) }
    }

    pub fn supports(&self, op: VectorOp, lane: Lane) -> bool {
        costs::of_operation(op, lane, self.vectors).is_some()
    }

    pub fn step(&mut self, source: Source, lane: Lane, inputs: &[StepId]) -> StepId {
        let step = Step { source, lane, inputs: inputs.into() };
        *self.numbers.entry(step).or_insert_with_key(|step| {
            self.program.steps.push(step.clone());
            self.program.steps.len() - 1
        })
    }

    pub fn apply(&mut self, op: VectorOp, lane: Lane, inputs: &[StepId]) -> StepId {
        self.step(Source::Op(op), lane, inputs)
    }

    /// These low bits in every lane.
    pub fn constant(&mut self, bits: i64, lane: Lane) -> StepId {
        let node = self.editor.long(bits);
        self.step(Source::Uniform(node), lane, &[])
    }

    /// A step's integers, or its mask, in lanes of another size.
    pub fn resize(&mut self, step: StepId, to: Lane, is_signed: bool) -> StepId {
        let (from, to) = (self.program.steps[step].lane.as_integer(), to.as_integer());
        match from.size().cmp(&to.size()) {
            std::cmp::Ordering::Equal => step,
            std::cmp::Ordering::Less => self.apply(VectorOp::Extend { from, is_signed }, to, &[step]),
            std::cmp::Ordering::Greater if from == Lane::I64 && to != Lane::I32 => {
                let halved = self.resize(step, Lane::I32, is_signed);
                self.resize(halved, to, is_signed)
            }
            std::cmp::Ordering::Greater => self.apply(VectorOp::Truncate(from), to, &[step]),
        }
    }
}
