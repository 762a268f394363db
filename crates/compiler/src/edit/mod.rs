//! The only way to change a graph. Every change requeues the nodes that it may give a rule a chance at.

mod builder;
mod control;
mod paths;
mod speculation;

pub(crate) use builder::{Builder, Join, Test};
pub(crate) use paths::{OpenLoop, Paths};

use crate::Target;
use crate::instruments::Instruments;
use crate::interface::Metadata;
use crate::interface::{
    Assumption, Bailout, ClassId, Constant, Dispatch, FieldInfo, MethodId, ObjectId, Origin, VmView,
};
use crate::ir::{
    Access, Alias, BinaryOp, Condition, Conversion, Definition, Edge, Effects, Graph, InternalOp, NodeId, Op, Repr,
    Shape, ShapeId, Storage, SwitchId, SwitchTable, TableId, UnaryOp,
};
use crate::rules;
use crate::types::Type;
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::VecDeque;
use std::rc::Rc;

/// A graph with its value numbers and its worklist. It can be read as the graph itself.
#[derive(Clone)]
pub(crate) struct Editor<'a> {
    pub vm: &'a dyn VmView,
    pub target: Target,
    /// As in `Options`.
    pub has_values: bool,
    pub has_vector_api: bool,
    pub is_debuggable: bool,
    /// Whether accesses may have `Storage::Flat`, whose loads allocate without a state.
    pub defers_flat_fields: bool,
    pub has_window_base: bool,
    /// The value class that the code may return as its fields.
    pub returned_class: Option<crate::interface::ClassId>,
    /// The constant arrays that were found in `@Stable` fields.
    pub stable_arrays: FxHashSet<ObjectId>,
    pub assumptions: Vec<Assumption>,
    pub instruments: Instruments,
    /// The most nodes that may be made, those that are removed again included, and the most bytes.
    pub limits: (usize, usize),
    graph: Graph,
    /// An entry counts only while its node still has that definition, so edits need not remove any.
    value_numbers: FxHashMap<Definition, NodeId>,
    worklist: VecDeque<NodeId>,
    is_queued: Vec<bool>,
    unused: NodeId,
}

impl std::ops::Deref for Editor<'_> {
    type Target = Graph;

    fn deref(&self) -> &Graph {
        &self.graph
    }
}

impl<'a> Editor<'a> {
    pub fn new(vm: &'a dyn VmView, target: Target) -> Self {
        let mut graph = Graph::new();
        let unused = graph.add(Definition::new(Op::Unused, Repr::None, &[]), Type::Void);
        Self {
            vm,
            target,
            has_values: false,
            is_debuggable: false,
            has_vector_api: false,
            defers_flat_fields: false,
            has_window_base: false,
            returned_class: None,
            stable_arrays: FxHashSet::default(),
            assumptions: Vec::new(),
            instruments: Instruments::default(),
            limits: (usize::MAX, usize::MAX),
            graph,
            value_numbers: FxHashMap::default(),
            worklist: VecDeque::new(),
            is_queued: Vec::new(),
            unused,
        }
    }

    pub fn into_graph(self) -> Graph {
        self.graph
    }

    pub fn check_budget(&self) -> Result<(), Bailout> {
        let exceeded = [
            (self.node_count() > self.limits.0, "out of nodes"),
            (self.memory_size() > self.limits.1, "out of memory"),
        ];
        exceeded
            .into_iter()
            .find(|(is_exceeded, _)| *is_exceeded)
            .map_or(Ok(()), |(_, reason)| Err(Bailout(reason.into())))
    }

    pub fn set_origin(&mut self, origin: Origin) {
        self.graph.current_origin = Some(origin);
    }

    /// Makes the nodes that follow count as made for the same instruction as `node`.
    pub fn work_for(&mut self, node: NodeId) {
        self.graph.current_origin = self.origin(node);
    }

    pub fn note_callee(&mut self, call: NodeId, method: MethodId, dispatch: Dispatch) {
        self.graph.callees.insert(call, (method, dispatch));
    }

    /// Counts an optional rewrite, made for the current origin.
    pub fn burn_fuel(&mut self, rewrite: &str) {
        if self.instruments.burn() {
            let place = self.current_origin.map(|Origin { method, position }| {
                let method = self.vm.method(method);
                let bci = method.body.as_ref().map_or(0, |body| body.bci(position));
                format!(" in {}.{} @ {bci}", self.vm.class(method.holder).name, method.name)
            });
            self.instruments.last_rewrite = Some(rewrite.to_owned() + &place.unwrap_or_default());
        }
    }

    /// Tries an optional rewrite, unless the fuel has run out. The code must be right without it.
    pub fn with_fuel<T>(&mut self, name: &str, rewrite: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        let result = self.instruments.has_fuel().then(|| rewrite(self))??;
        self.burn_fuel(name);
        Some(result)
    }

    pub fn enqueue(&mut self, node: NodeId) {
        self.is_queued.resize(self.graph.node_count(), false);
        if !self.op(node).is_leaf() && !std::mem::replace(&mut self.is_queued[node.index()], true) {
            self.worklist.push_back(node);
        }
    }

    pub fn has_work(&self) -> bool {
        !self.worklist.is_empty()
    }

    /// The node that has waited longest. New nodes are queued as they are made, so inputs come before their users.
    pub fn dequeue(&mut self) -> Option<NodeId> {
        if self.instruments.stress.igvn && self.has_work() {
            self.worklist.swap(0, self.instruments.below(self.worklist.len()));
        }
        let node = self.worklist.pop_front()?;
        self.is_queued[node.index()] = false;
        Some(node)
    }

    fn enqueue_uses(&mut self, node: NodeId) {
        for index in 0..self.uses(node).len() {
            self.enqueue(self.uses(node)[index]);
        }
    }

    /// Queues a node whose inputs have changed, and its users, since rules look two levels deep.
    fn enqueue_changed(&mut self, node: NodeId) {
        self.enqueue(node);
        if !self.op(node).is_fixed() && !self.op(node).is_state() {
            self.enqueue_uses(node);
        }
    }

    /// Queues a node that has a new input. Rules look through any number of casts, so the news goes down such a chain.
    fn enqueue_rewired(&mut self, node: NodeId) {
        self.enqueue_changed(node);
        if !self.is_cast(node) {
            return;
        }
        // A cast has one operand, so those below it form a tree. Only in dead code can that lead back to its root.
        let mut casts = vec![node];
        while let Some(cast) = casts.pop() {
            self.enqueue_changed(cast);
            casts.extend(self.uses(cast).iter().filter(|&&user| user != node && self.is_cast(user)));
        }
    }

    /// Adds a node as it is: a fixed node, a phi or a frame state.
    pub fn add(&mut self, definition: Definition, ty: Type) -> NodeId {
        let node = self.graph.add(definition, ty);
        self.enqueue(node);
        node
    }

    /// A node with the value of a floating definition: a constant, something simpler, an equal node or a new one.
    pub fn make(&mut self, definition: Definition) -> NodeId {
        let full = Type::full(definition.repr);
        self.make_typed(definition, full)
    }

    /// The same for a value that is known to be of the type `declared`.
    pub fn make_typed(&mut self, definition: Definition, declared: Type) -> NodeId {
        let ty = declared.intersection(rules::infer(&self.graph, self.vm, &definition), self.vm);
        self.find_equivalent(&definition, ty, None).unwrap_or_else(|| {
            let node = self.add(definition.clone(), ty);
            self.value_numbers.insert(definition, node);
            node
        })
    }

    /// Another node for the value of `definition`, whose type is `ty`. If there is none, `owner` is recorded as it.
    pub fn find_equivalent(&mut self, definition: &Definition, ty: Type, owner: Option<NodeId>) -> Option<NodeId> {
        if let Some(constant) = ty.as_constant(definition.repr) {
            return Some(self.constant_as(constant, definition.repr));
        }
        if let Some(simpler) = rules::simplify_value(self, definition, ty) {
            return Some(simpler).filter(|&simpler| Some(simpler) != owner);
        }
        match self.value_numbers.get(definition) {
            Some(&equal) if Some(equal) == owner => None,
            Some(&equal) if self.definition(equal) == definition => {
                self.narrow(equal, ty);
                Some(equal)
            }
            _ => {
                owner.map(|owner| self.value_numbers.insert(definition.clone(), owner));
                None
            }
        }
    }

    /// Adds `ty` to what is known of `node`, and tells whether that was news.
    pub fn narrow(&mut self, node: NodeId, ty: Type) -> bool {
        let narrowed = self.ty(node).intersection(ty, self.vm);
        let is_news = narrowed != self.ty(node) && !self.op(node).is_leaf();
        if is_news {
            self.graph.set_type(node, narrowed);
            self.enqueue(node);
            for index in 0..self.uses(node).len() {
                self.enqueue_changed(self.uses(node)[index]);
            }
        }
        is_news
    }

    pub fn set_op(&mut self, node: NodeId, op: impl Into<Op>) {
        self.graph.set_op(node, op.into());
        self.enqueue_changed(node);
    }

    pub fn set_input(&mut self, node: NodeId, edge: Edge, input: Option<NodeId>) {
        let old = self.graph.set_input(node, edge, input);
        if old != input {
            old.inspect(|&old| self.enqueue(old));
            self.enqueue_rewired(node);
        }
    }

    pub fn set_operand(&mut self, node: NodeId, index: usize, operand: NodeId) {
        self.set_input(node, Edge::Operand(index), Some(operand));
    }

    pub fn push_operand(&mut self, node: NodeId, operand: NodeId) {
        self.graph.push_operand(node, operand);
        self.enqueue_changed(node);
    }

    /// Gives the users of a floating node another one, and removes it.
    pub fn replace(&mut self, old: NodeId, new: NodeId) {
        self.replace_fixed(old, Some(new), new);
    }

    /// Gives the users of a node's value another one, and leaves it in its place.
    pub fn replace_value(&mut self, old: NodeId, new: NodeId) {
        for user in self.uses(old).to_vec() {
            if let Some(index) =
                self.operands(user).iter().position(|&it| it == old).filter(|_| !self.op(user).is_region())
            {
                self.set_operand(user, index, new);
            }
        }
    }

    /// A frame state like `state`, with what `replace` gives for each value in it.
    pub fn state_with(
        &mut self,
        state: NodeId,
        replace: &mut dyn FnMut(&mut Self, NodeId) -> Option<NodeId>,
    ) -> Option<NodeId> {
        if !self.op(state).is_state() {
            return replace(self, state);
        }
        let mut definition = self.definition(state).clone();
        for input in definition.state.iter_mut().chain(&mut definition.operands) {
            *input = self.state_with(*input, replace)?;
        }
        Some(if definition == *self.definition(state) { state } else { self.add(definition, Type::Void) })
    }

    /// Cuts a fixed node that is about to go off from its operands and its state.
    pub fn drop_inputs(&mut self, node: NodeId) {
        (0..self.operands(node).len()).for_each(|index| self.set_operand(node, index, self.unused));
        self.set_input(node, Edge::State, None);
    }

    /// Removes a fixed node. `value` takes over its value, and `place` its place in the control flow.
    pub fn replace_fixed(&mut self, old: NodeId, value: Option<NodeId>, place: NodeId) {
        for user in self.graph.redirect_uses(old, value.unwrap_or(self.unused), place) {
            self.enqueue_rewired(user);
        }
        self.enqueue(place);
        self.remove(old);
    }

    /// Removes a node that has no users, or whose users are about to be removed too.
    pub fn remove(&mut self, node: NodeId) {
        self.graph.remove(node).inputs().for_each(|input| self.enqueue(input));
    }

    pub fn add_switch(&mut self, table: SwitchTable) -> SwitchId {
        self.graph.add_switch(table)
    }

    pub fn list_effects(&mut self, written: Vec<Alias>) -> Effects {
        self.graph.written_classes.push(written);
        Effects::Listed(self.graph.written_classes.len() as u32 - 1)
    }

    pub fn add_shape(&mut self, shape: Shape) -> ShapeId {
        self.graph.add_shape(shape)
    }

    pub fn add_table(&mut self, bytes: &[u8]) -> TableId {
        self.graph.add_table(bytes)
    }

    /// The first of this many identities for virtual objects.
    pub fn reserve_identities(&mut self, count: u32) -> u32 {
        self.graph.identity_count += count;
        self.graph.identity_count - count
    }

    pub fn field_alias(&mut self, field: &Rc<FieldInfo>) -> Alias {
        self.graph.field_alias(field)
    }

    pub fn note_irreducible_loop(&mut self) {
        self.graph.has_irreducible_loops = true;
    }
}

/// Shorthands for [`Editor::make`].
impl Editor<'_> {
    /// The address of what lies at this offset in the window.
    pub fn in_window(&mut self, offset: NodeId) -> NodeId {
        if !self.has_window_base {
            return offset;
        }
        let thread = self.thread();
        let base = self
            .load_immutable(Access::at(Storage::I64, Alias::Immutable, longship_abi::thread::WINDOW_BASE), &[thread]);
        self.binary(BinaryOp::Add, base, offset)
    }

    pub fn unused(&self) -> NodeId {
        self.unused
    }

    fn leaf(&mut self, op: Op, repr: Repr, ty: impl FnOnce() -> Type) -> NodeId {
        let entry = self.value_numbers.entry(Definition::new(op, repr, &[]));
        *entry.or_insert_with_key(|definition| self.graph.add(definition.clone(), ty()))
    }

    pub fn constant_as(&mut self, constant: Constant, repr: Repr) -> NodeId {
        let vm = self.vm;
        self.leaf(Op::Constant(constant), repr, || Type::constant(vm, constant))
    }

    pub fn constant(&mut self, constant: Constant) -> NodeId {
        let repr = match constant {
            Constant::Int(_) => Repr::Int,
            Constant::Long(_) | Constant::Metadata(_) => Repr::Long,
            Constant::Float(_) => Repr::Float,
            Constant::Double(_) => Repr::Double,
            Constant::Null | Constant::Object(_) => Repr::Reference,
        };
        self.constant_as(constant, repr)
    }

    /// The value of this representation whose bits are all zero.
    pub fn zero(&mut self, repr: Repr) -> NodeId {
        match repr {
            Repr::Float => self.constant(Constant::Float(0)),
            Repr::Double => self.constant(Constant::Double(0)),
            Repr::Reference | Repr::Compressed => self.constant_as(Constant::Null, repr),
            Repr::Vector => self.zero_vector(),
            _ => self.integer(repr, 0),
        }
    }

    /// An integer constant, truncated to the representation.
    pub fn integer(&mut self, repr: Repr, value: i64) -> NodeId {
        if repr == Repr::Int { self.int(value as i32) } else { self.long(value) }
    }

    pub fn int(&mut self, value: i32) -> NodeId {
        self.constant(Constant::Int(value))
    }

    pub fn long(&mut self, value: i64) -> NodeId {
        self.constant(Constant::Long(value))
    }

    pub fn null(&mut self) -> NodeId {
        self.constant(Constant::Null)
    }

    pub fn hub(&mut self, class: ClassId) -> NodeId {
        self.metadata(Metadata::Hub(class))
    }

    pub fn metadata(&mut self, metadata: Metadata) -> NodeId {
        self.constant(Constant::Metadata(metadata))
    }

    pub fn thread(&mut self) -> NodeId {
        self.leaf(Op::Thread, Repr::Long, || Type::full(Repr::Long))
    }

    pub fn unary(&mut self, op: UnaryOp, operand: NodeId) -> NodeId {
        let is_count = matches!(op, UnaryOp::LeadingZeros | UnaryOp::TrailingZeros | UnaryOp::BitCount);
        self.make(Definition::new(Op::Unary(op), if is_count { Repr::Int } else { self.repr(operand) }, &[operand]))
    }

    /// Not for an integer division whose divisor may be zero, which needs its guard as a control input.
    pub fn binary(&mut self, op: BinaryOp, left: NodeId, right: NodeId) -> NodeId {
        self.make(Definition::new(Op::Binary(op), self.repr(left), &[left, right]))
    }

    /// An integer operation with a constant on the right.
    pub fn binary_by(&mut self, op: BinaryOp, left: NodeId, right: i64) -> NodeId {
        let right = self.integer(if op.is_shift() { Repr::Int } else { self.repr(left) }, right);
        self.binary(op, left, right)
    }

    pub fn remainder_from(&mut self, quotient: NodeId, dividend: NodeId, divisor: NodeId) -> NodeId {
        let product = self.binary(BinaryOp::Multiply, quotient, divisor);
        self.binary(BinaryOp::Subtract, dividend, product)
    }

    pub fn convert(&mut self, conversion: Conversion, operand: NodeId, to: Repr) -> NodeId {
        self.make(Definition::new(Op::Convert(conversion), to, &[operand]))
    }

    pub fn select(&mut self, condition: Condition, [left, right]: [NodeId; 2], [yes, no]: [NodeId; 2]) -> NodeId {
        self.make(Definition::new(Op::Select(condition), self.repr(yes), &[left, right, yes, no]))
    }

    /// `value`, known from just after `place` to be of the type `ty`.
    pub fn cast_at(&mut self, place: NodeId, value: NodeId, ty: Type) -> NodeId {
        if self.ty(value).is_within(ty, self.vm) {
            return value;
        }
        self.make_typed(Definition::new(InternalOp::Cast, self.repr(value), &[value]).after(place), ty)
    }

    pub fn hub_of(&mut self, object: NodeId) -> NodeId {
        self.make(Definition::new(InternalOp::HubOf, Repr::Long, &[object]))
    }

    /// The cell of a virtual method. Only the verifier knows that the table is that long, so the load must not float above `place`.
    pub fn vtable_entry(&mut self, place: NodeId, receiver: NodeId, index: u32) -> NodeId {
        let hub = self.hub_of(receiver);
        let (hub, entry) =
            (self.in_window(hub), Access::at(Storage::U32, Alias::Immutable, longship_abi::hub::VTABLE + 4 * index));
        self.make(Definition::new(Op::Load(entry), Repr::Long, &[hub]).after(place))
    }

    /// A load that may be done wherever its operands are at hand, because nothing changes that memory.
    pub fn load_immutable(&mut self, access: Access, operands: &[NodeId]) -> NodeId {
        debug_assert_eq!(access.alias, Alias::Immutable);
        self.make(Definition::new(Op::Load(access), access.storage.repr(), operands))
    }
}
