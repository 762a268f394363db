//! The walk through the blocks: what each node does to the virtual objects.

use super::loops::Demands;
use super::names::Names;
use super::state::{Effect, Made, Read, State, Value, Virtual};
use crate::analysis::Cfg;
use crate::edit::Editor;
use crate::interface::{ObjectForm, RuntimeCall};
use crate::ir::{Access, Alias, Condition, InternalOp, NodeId, Op, Repr, ShapeId};
use rustc_hash::FxHashMap;
use std::rc::Rc;

/// How many times each node may be visited on average, as loops are walked again.
const MAX_VISITS_PER_NODE: usize = 16;
/// A load at a variable index chooses among at most this many elements.
const MAX_CHOICES: usize = 4;

pub(super) struct Walk<'w, 'a> {
    /// Only constants are added to it.
    pub editor: &'w mut Editor<'a>,
    pub cfg: &'w Cfg,
    frequencies: &'w [f64],
    pub names: &'w Names,
    pub candidates: &'w FxHashMap<NodeId, ShapeId>,
    elides_locks: bool,
    visits_left: usize,
    /// The state at the end of each block that has been walked.
    pub exits: Vec<Rc<State>>,
    /// What each loop, by its header, has been found to need.
    pub demands: FxHashMap<NodeId, Demands>,
    /// The allocations whose objects have merged.
    pub joined: Vec<(NodeId, NodeId)>,
    pub effects: Vec<Effect>,
    pub made: Vec<Made>,
    pub object_count: u32,
}

impl<'w, 'a> Walk<'w, 'a> {
    pub fn new(
        editor: &'w mut Editor<'a>,
        cfg: &'w Cfg,
        frequencies: &'w [f64],
        names: &'w Names,
        candidates: &'w FxHashMap<NodeId, ShapeId>,
        elides_locks: bool,
    ) -> Self {
        Self {
            visits_left: MAX_VISITS_PER_NODE * editor.size(),
            editor,
            cfg,
            frequencies,
            names,
            candidates,
            elides_locks,
            exits: vec![Rc::default(); cfg.nodes.len()],
            demands: FxHashMap::default(),
            joined: Vec::new(),
            effects: Vec::new(),
            made: Vec::new(),
            object_count: 0,
        }
    }

    /// `None` if it has taken too long.
    pub fn run(&mut self) -> Option<()> {
        self.walk_blocks(&self.cfg.flow.loop_order())
    }

    pub fn frequency_at(&self, place: NodeId) -> f64 {
        self.frequencies[self.cfg.block(place)]
    }

    pub fn walk_blocks(&mut self, mut blocks: &[usize]) -> Option<()> {
        while let Some(&block) = blocks.first() {
            let flow = &self.cfg.flow;
            let mut length = 1;
            if flow.is_loop_header(block) {
                length = blocks.iter().take_while(|&&it| flow.loops_around(it).any(|header| header == block)).count();
                self.walk_loop(&blocks[..length])?;
            } else {
                let state = match flow.predecessors[block][..] {
                    [] => Rc::default(),
                    [only] if !self.editor.op(self.cfg.head(block)).is_region() => self.still_live(only, block),
                    _ => Rc::new(self.merge(block)),
                };
                self.walk_block(block, state)?;
            }
            blocks = &blocks[length..];
        }
        Some(())
    }

    fn still_live(&self, source: usize, block: usize) -> Rc<State> {
        let (mut state, is_live) =
            (self.exits[source].clone(), |name: &_| self.names.live_in[block].binary_search(name).is_ok());
        if !state.names.keys().all(is_live) {
            let state = Rc::make_mut(&mut state);
            state.names.retain(|name, _| is_live(name));
            state.drop_unreachable();
        }
        state
    }

    pub fn walk_block(&mut self, block: usize, mut state: Rc<State>) -> Option<()> {
        self.visits_left = self.visits_left.checked_sub(self.cfg.nodes[block].len() + state.objects.len())?;
        if self.editor.has_identityless() {
            self.learn_presence(&mut state, self.cfg.head(block));
        }
        for (index, &node) in self.cfg.nodes[block].iter().enumerate() {
            if index > 0 {
                self.visit_fixed(&mut state, node);
            }
            for &floating in self.names.floating_after(node) {
                self.visit_floating(&mut state, floating, node);
            }
        }
        self.exits[block] = state;
        Some(())
    }

    pub fn new_object(&mut self) -> u32 {
        self.object_count += 1;
        self.object_count - 1
    }

    /// The virtual object that is a node's operand.
    pub fn operand<'s>(&self, state: &'s State, node: NodeId, index: usize) -> Option<(u32, &'s Virtual)> {
        let number = state.resolve(self.editor, *self.editor.operands(node).get(index)?).object()?;
        Some((number, &state.objects[&number]))
    }

    fn visit_fixed(&mut self, state: &mut Rc<State>, node: NodeId) {
        if let Some(&shape) = self.candidates.get(&node) {
            return self.allocate(Rc::make_mut(state), node, shape);
        }
        let (op, place) = (self.editor.op(node), self.editor.previous(node));
        let is_done = match op {
            Op::Store(access) => self.store(state, node, access),
            Op::Internal(InternalOp::FixedLoad(access)) => self.load(state, node, access, place),
            Op::Internal(InternalOp::Publish) => self.publish(state, node),
            Op::Internal(InternalOp::MonitorEnter) => self.lock(state, node, true),
            Op::Internal(InternalOp::MonitorExit) => self.lock(state, node, false),
            Op::Runtime(RuntimeCall::LockNew) => self.lock(state, node, true),
            Op::If(condition) => self.compare(state, node, condition),
            _ => None,
        };
        if is_done.is_some() {
            return;
        }
        if !self.editor.has_identityless() || self.send_values(state, node, place).is_none() {
            self.let_escape(state, node, place, 0);
        }
        self.note_construction(state, node);
        let is_named = |name| state.names.contains_key(name);
        if self
            .editor
            .state(node)
            .is_some_and(|it| !state.locks.is_empty() || self.names.in_state(it).iter().any(is_named))
        {
            self.effects.push(Effect::Describe { safepoint: node, state: state.clone() });
        }
    }

    fn visit_floating(&mut self, state: &mut Rc<State>, node: NodeId, place: NodeId) {
        let shape = self.operand(state, node, 0).map(|(_, object)| self.editor.shape(object.shape));
        let constant = match (self.editor.op(node), shape.map(|shape| (shape.class, shape.form))) {
            (Op::Internal(InternalOp::HubOf), Some((class, _))) => self.editor.hub(class),
            (Op::Internal(InternalOp::ArrayLength), Some((_, ObjectForm::Array(length)))) => self.editor.int(length),
            (Op::Load(access), _) if self.editor.definition(node).memory.is_some() => {
                if self.load(state, node, access, place).is_none() {
                    self.let_escape(state, node, place, 0);
                    self.effects.push(Effect::Pin { load: node, place });
                }
                return;
            }
            (Op::Select(condition), _) if self.compare(state, node, condition).is_some() => {
                return self.let_escape(state, node, place, 2);
            }
            _ => return self.let_escape(state, node, place, 0),
        };
        self.effects.push(Effect::Replace { node, place, read: Read::Field(Value::Node(constant)) });
    }

    fn allocate(&mut self, state: &mut State, node: NodeId, shape: ShapeId) {
        let is_box = self.editor.shape(shape).form.is_box();
        let reprs: Vec<_> = self.editor.shape(shape).slots.iter().map(|slot| slot.storage.java_repr()).collect();
        let initial = |repr| Value::Node(if is_box { self.editor.operands(node)[0] } else { self.editor.zero(repr) });
        let fields = reprs.into_iter().map(initial).collect();
        let (number, class) = (self.new_object(), self.editor.shape(shape).class);
        let is_constructed = is_box || self.editor.is_identityless(class) && self.editor.shape(shape).slots.is_empty();
        state
            .objects
            .insert(number, Virtual { shape, origin: node, fields, is_constructed, escaped: None, presence: None });
        state.names.insert(node, Value::Object(number));
        self.effects.push(Effect::Remove(node));
    }

    fn is_final(&self, access: Access) -> bool {
        matches!(access.alias, Alias::Field(number) if self.editor.field(number).is_constant)
    }

    fn store(&mut self, state: &mut Rc<State>, node: NodeId, access: Access) -> Option<()> {
        let (number, object) = self.operand(state, node, 0)?;
        let slot = self.editor.shape(object.shape).slot_of(self.editor, node, access)?;
        self.effects.push(match object.escaped {
            None => Effect::Remove(node),
            Some(_) if access.storage.java_repr() == Repr::Reference || self.is_final(access) => return None,
            Some(escaped) => Effect::GuardStore { store: node, existing: escaped.existing },
        });
        let value = state.resolve(self.editor, self.editor.operands(node)[1]);
        Rc::make_mut(state).objects.get_mut(&number)?.fields[slot] = value;
        Some(())
    }

    fn load(&mut self, state: &mut Rc<State>, node: NodeId, access: Access, place: NodeId) -> Option<()> {
        let (_, object) = self.operand(state, node, 0)?;
        let (shape, is_fixed) = (self.editor.shape(object.shape), self.editor.op(node).is_fixed());
        let escaped = object.escaped.filter(|_| !(object.is_constructed && self.is_final(access)));
        let read = match (shape.slot_of(self.editor, node, access).map(|slot| object.fields[slot]), escaped) {
            (Some(value), None) => Read::Field(value),
            (Some(value), Some(escaped)) if value.object().is_none() && !is_fixed => {
                Read::FieldUnlessEscaped(value, escaped.existing)
            }
            (None, None)
                if shape.has_element(access)
                    && shape.slots.len() <= MAX_CHOICES
                    && !access.storage.repr().is_float() =>
            {
                object
                    .fields
                    .iter()
                    .all(|value| value.object().is_none())
                    .then(|| Read::Element(object.fields.clone()))?
            }
            _ => return None,
        };
        match read {
            Read::Field(value) if self.is_new_object(value) => drop(Rc::make_mut(state).names.insert(node, value)),
            read => self.effects.push(Effect::Replace { node, place, read }),
        }
        self.effects.extend(is_fixed.then_some(Effect::Remove(node)));
        Some(())
    }

    /// Whether the value needs none of the casts that its users may have, since its exact class is known.
    fn is_new_object(&self, value: Value) -> bool {
        match value {
            Value::Node(_) => false,
            Value::Made(index) => self.made[index].as_allocation().is_some(),
            Value::Object(_) => true,
        }
    }

    /// Materialization brings a fence of its own.
    fn publish(&mut self, state: &mut Rc<State>, node: NodeId) -> Option<()> {
        let (number, _) = self.operand(state, node, 0).filter(|(_, object)| object.escaped.is_none())?;
        Rc::make_mut(state).objects.get_mut(&number)?.is_constructed = true;
        self.effects.push(Effect::Remove(node));
        Some(())
    }

    fn lock(&mut self, state: &mut Rc<State>, node: NodeId, enters: bool) -> Option<()> {
        let (number, object) = self.operand(state, node, 0)?;
        (self.elides_locks && self.is_unique(object) && !self.is_value(object)).then_some(())?;
        let (origin, locks) = (object.origin, &mut Rc::make_mut(state).locks);
        if enters {
            locks.push(number);
        } else {
            locks.remove(locks.iter().rposition(|&locked| locked == number)?);
        }
        self.effects.push(Effect::ElideLock { node, origin });
        Some(())
    }

    /// A box may turn out to be a cached one, and an object that has escaped may have come back.
    fn is_unique(&self, object: &Virtual) -> bool {
        object.escaped.is_none() && object.presence.is_none() && !self.editor.shape(object.shape).form.is_box()
    }

    fn compare(&mut self, state: &State, node: NodeId, condition: Condition) -> Option<()> {
        let [left, right] = [0, 1].map(|index| self.operand(state, node, index));
        let is_unique = |(_, object): (u32, &Virtual)| self.is_unique(object);
        let is_same = left.or(right).map(|_| left.map(|it| it.0) == right.map(|it| it.0))?;
        let has_null = self.editor.operands(node)[..2].iter().any(|&operand| self.editor.is_null(operand));
        debug_assert!(matches!(condition, Condition::Equal | Condition::NotEqual));
        (is_same || has_null || left.is_some_and(is_unique) || right.is_some_and(is_unique)).then_some(())?;
        let presence = left.or(right).and_then(|(_, object)| object.presence).filter(|_| has_null);
        let [zero, difference] = [0, i32::from(!is_same)].map(|it| Value::Node(self.editor.int(it)));
        for (index, value) in [presence.unwrap_or(difference), zero].into_iter().enumerate() {
            self.effects.push(Effect::SetOperand { user: node, index, value });
        }
        Some(())
    }

    /// Gives a node real objects for its operands from `first` on.
    fn let_escape(&mut self, state: &mut Rc<State>, node: NodeId, place: NodeId, first: usize) {
        for index in first..self.editor.operands(node).len() {
            if let Some((number, _)) = self.operand(state, node, index) {
                self.materialize(Rc::make_mut(state), number, place, node);
            }
            self.rewire(state, node, index);
        }
    }

    /// For an operand that is not virtual.
    pub fn rewire(&mut self, state: &State, user: NodeId, index: usize) {
        if let value @ Value::Made(_) = state.resolve(self.editor, self.editor.operands(user)[index]) {
            self.effects.push(Effect::SetOperand { user, index, value });
        }
    }

    /// Allocates an object after `place`, with all that it refers to.
    pub fn materialize(&mut self, state: &mut State, root: u32, place: NodeId, cause: NodeId) {
        let (numbers, first) = (state.reachable([Value::Object(root)]), self.made.len());
        let index_of = |number| numbers.iter().position(|&it| it == number).map(|offset| first + offset);
        let values = state.objects.values_mut().flat_map(|object| &mut object.fields).chain(state.names.values_mut());
        values.for_each(|value| *value = value.object().and_then(index_of).map_or(*value, Value::Made));
        let objects = numbers.iter().filter_map(|number| state.objects.remove(number));
        self.made.extend(objects.map(|object| Made::Allocation { object, is_stale: false }));
        let locks = state.locks.iter().copied().filter_map(index_of).collect();
        state.locks.retain(|&number| index_of(number).is_none());
        self.effects.push(Effect::Materialize { place, objects: first..self.made.len(), locks, cause });
    }

    /// A constructor may go on with an object that has escaped, which outdates the final fields that it was made with.
    fn note_construction(&mut self, state: &State, node: NodeId) {
        let constructs = match self.editor.op(node) {
            Op::Store(access) => self.is_final(access),
            Op::Internal(InternalOp::Invoke(invoke)) => self.editor.vm.method(invoke.method).name == "<init>",
            _ => false,
        };
        let suspects = match constructs.then(|| state.resolve(self.editor, self.editor.operands(node)[0])) {
            Some(value @ Value::Made(index)) if self.is_new_object(value) => index..index + 1,
            Some(Value::Node(target)) if self.editor.is_allocation(self.editor.uncast(target)) => 0..0,
            Some(_) => 0..self.made.len(),
            None => 0..0,
        };
        for made in &mut self.made[suspects] {
            if let Made::Allocation { is_stale, .. } = made {
                *is_stale = true;
            }
        }
    }
}
