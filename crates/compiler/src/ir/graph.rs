//! The nodes and their edges.

use super::{
    Address, Alias, Definition, Edge, InternalOp, Op, Repr, Shape, ShapeId, SwitchId, SwitchTable, TableId, VectorOp,
};
use crate::analysis::Cfg;
use crate::interface::{Constant, Dispatch, FieldInfo, MethodId, Origin};
use crate::types::Type;
use longship_abi::{object, storage_shift};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use std::cell::OnceCell;
use std::num::NonZeroU32;
use std::rc::Rc;

/// A node of one [`Graph`]. Ids are not reused during a compilation.
#[derive(Copy, Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct NodeId(NonZeroU32);

impl NodeId {
    /// A number below [`Graph::node_count`], for side tables.
    pub fn index(self) -> usize {
        self.0.get() as usize - 1
    }

    const fn from_index(index: usize) -> Self {
        Self(NonZeroU32::MIN.saturating_add(index as u32))
    }
}

impl std::fmt::Debug for NodeId {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "n{}", self.index())
    }
}

#[derive(Clone, Debug)]
struct Node {
    definition: Definition,
    uses: SmallVec<[NodeId; 4]>,
}

/// The graph of one compilation.
#[derive(Clone, Debug)]
pub struct Graph {
    nodes: Vec<Node>,
    types: Vec<Type>,
    origins: Vec<Option<Origin>>,
    /// What new nodes are made for.
    pub(crate) current_origin: Option<Origin>,
    /// The operands of all nodes that were ever added.
    operand_count: usize,
    /// What each `Op::Call` was an `Invoke` of.
    pub(crate) callees: FxHashMap<NodeId, (MethodId, Dispatch)>,
    removed_count: usize,
    switches: Vec<SwitchTable>,
    shapes: Vec<Shape>,
    tables: Vec<Rc<[u8]>>,
    /// By `Effects::Listed`.
    pub(crate) written_classes: Vec<Vec<Alias>>,
    /// The identities that virtual objects have been given.
    pub(crate) identity_count: u32,
    /// By `Alias::Field`.
    fields: Vec<Rc<FieldInfo>>,
    /// Whether a cycle may lack a `Loop` that dominates it.
    pub(crate) has_irreducible_loops: bool,
    /// Every node that has ever been a `Loop`.
    loops: Vec<NodeId>,
    /// Counts the changes, so that a phase can tell that it would find nothing new.
    revision: u64,
    /// What `Cfg::of` has found, until the control flow changes.
    pub(crate) known_cfg: OnceCell<Rc<Cfg>>,
}

impl Graph {
    /// The number of ids given out, removed nodes included.
    pub fn node_count(&self) -> usize {
        self.nodes.len()
    }

    pub fn op(&self, node: NodeId) -> Op {
        self.definition(node).op
    }

    pub fn repr(&self, node: NodeId) -> Repr {
        self.definition(node).repr
    }

    /// The instruction that the node, or the one that it has replaced, was made for.
    pub fn origin(&self, node: NodeId) -> Option<Origin> {
        self.origins[node.index()]
    }

    /// The values that the node takes, as its [`Op`] lists them.
    pub fn operands(&self, node: NodeId) -> &[NodeId] {
        &self.definition(node).operands
    }

    /// The frame state of a safepoint, or the caller's state of a frame state.
    pub fn state(&self, node: NodeId) -> Option<NodeId> {
        self.definition(node).state
    }

    /// The nodes that have this one as an input, once for each edge and in no order. In a schedule the only edges are
    /// operands and states, and every user is live. Constants and other nodes that are in no block and have no
    /// inputs list none.
    pub fn uses(&self, node: NodeId) -> &[NodeId] {
        &self.nodes[node.index()].uses
    }

    /// Whether the call is a virtual or an interface call.
    pub fn is_dispatched(&self, call: NodeId) -> bool {
        self.callees.get(&call).is_some_and(|&(_, dispatch)| dispatch != Dispatch::Direct)
    }

    /// The value of an `Int` or `Long` constant, sign-extended.
    pub fn integer_constant(&self, node: NodeId) -> Option<i64> {
        match self.op(node) {
            Op::Constant(Constant::Int(value)) => Some(value.into()),
            Op::Constant(Constant::Long(value)) => Some(value),
            _ => None,
        }
    }

    /// The address of a load, a store, an atomic update or a write barrier.
    pub fn address(&self, node: NodeId) -> Address {
        let access = self.op(node).access().unwrap_or_else(|| panic!("{node:?} is no access"));
        let operands = self.operands(node);
        let index = access.index_shift.map(|shift| (operands[operands.len() - 1], shift));
        Address { base: operands[0], index, offset: access.offset }
    }

    /// The operands of an access that are no part of its address.
    pub fn accessed_values(&self, node: NodeId) -> &[NodeId] {
        let operands = self.operands(node);
        &operands[1..operands.len() - usize::from(self.address(node).index.is_some())]
    }

    /// The bytes of the object, if the node is an allocation whose class and size are constant, and which can be made inline without padding.
    pub fn allocated_size(&self, node: NodeId) -> Option<u32> {
        let size = match (self.op(node), self.operands(node)) {
            (Op::NewInstance { size, holds_pairs: false, .. }, _) => size.into(),
            (Op::NewArray(kind), &[hub, length]) if self.op(hub).is_leaf() => {
                let length = u64::try_from(self.integer_constant(length)?).ok()?;
                u64::from(object::array_base(kind)) + (length << storage_shift(kind))
            }
            _ => return None,
        };
        size.try_into().ok().filter(|&size| size <= object::MAX_INLINE_SIZE)
    }

    pub fn shape(&self, shape: ShapeId) -> &Shape {
        &self.shapes[shape.0 as usize]
    }

    pub fn table(&self, table: TableId) -> &Rc<[u8]> {
        &self.tables[table.0 as usize]
    }

    /// The bytes of a constant vector.
    pub fn vector_constant(&self, node: NodeId) -> Option<&[u8]> {
        if let Op::Vector(VectorOp::Constant(table), _) = self.op(node) { Some(self.table(table)) } else { None }
    }

    pub fn switch_table(&self, switch: SwitchId) -> &SwitchTable {
        &self.switches[switch.0 as usize]
    }
}

/// What only the optimizer reads.
impl Graph {
    pub(crate) const START: NodeId = NodeId::from_index(0);

    pub(crate) fn definition(&self, node: NodeId) -> &Definition {
        &self.nodes[node.index()].definition
    }

    pub(crate) fn control(&self, node: NodeId) -> Option<NodeId> {
        self.definition(node).control
    }

    pub(crate) fn ty(&self, node: NodeId) -> Type {
        self.types[node.index()]
    }

    #[inline(always)]
    pub(crate) fn is(&self, node: NodeId, op: InternalOp) -> bool {
        matches!(self.op(node), Op::Internal(own) if own == op)
    }

    pub(crate) fn is_removed(&self, node: NodeId) -> bool {
        matches!(self.op(node), Op::Internal(InternalOp::Removed))
    }

    /// The number of nodes that are not removed.
    pub(crate) fn size(&self) -> usize {
        self.nodes.len() - self.removed_count
    }

    /// About how many bytes the graph has taken. An operand is an edge in both directions.
    pub(crate) fn memory_size(&self) -> usize {
        self.nodes.len() * size_of::<(Node, Type, Option<Origin>)>() + self.operand_count * 2 * size_of::<NodeId>()
    }

    /// Every id given out so far, oldest first.
    pub(crate) fn ids(&self) -> impl DoubleEndedIterator<Item = NodeId> + use<> {
        (0..self.nodes.len()).map(NodeId::from_index)
    }

    /// The nodes whose operation passes `test`, oldest first.
    pub(crate) fn find_all(&self, test: impl Fn(Op) -> bool) -> Vec<NodeId> {
        self.ids().filter(|&node| test(self.op(node))).collect()
    }

    pub(crate) fn loops(&self) -> impl Iterator<Item = NodeId> {
        self.loops.iter().copied().filter(|&node| self.is(node, InternalOp::Loop))
    }

    pub(crate) fn revision(&self) -> u64 {
        self.revision
    }

    pub(crate) fn field(&self, number: u32) -> &FieldInfo {
        &self.fields[number as usize]
    }

    pub(crate) fn field_count(&self) -> usize {
        self.fields.len()
    }
}

/// The primitive changes, which keep inputs and uses in step. Phases go through an `Editor`, which also requeues.
impl Graph {
    pub(crate) fn new() -> Self {
        let mut graph = Self {
            nodes: Vec::new(),
            types: Vec::new(),
            origins: Vec::new(),
            current_origin: None,
            operand_count: 0,
            callees: FxHashMap::default(),
            removed_count: 0,
            switches: Vec::new(),
            shapes: Vec::new(),
            tables: Vec::new(),
            written_classes: Vec::new(),
            identity_count: 0,
            fields: Vec::new(),
            has_irreducible_loops: false,
            loops: Vec::new(),
            revision: 0,
            known_cfg: OnceCell::new(),
        };
        graph.add(Definition::new(InternalOp::Start, Repr::None, &[]), Type::Void);
        graph
    }

    pub(crate) fn add(&mut self, definition: Definition, ty: Type) -> NodeId {
        let node = NodeId::from_index(self.nodes.len());
        definition.inputs().for_each(|input| self.link(input, node));
        self.operand_count += definition.operands.len();
        self.origins.push(self.current_origin);
        self.nodes.push(Node { definition, uses: SmallVec::new() });
        self.types.push(ty);
        self.note_operation(node);
        node
    }

    /// For a node that has been added or given another operation.
    fn note_operation(&mut self, node: NodeId) {
        self.loops.extend(self.is(node, InternalOp::Loop).then_some(node));
        self.note_change(self.op(node).is_fixed());
    }

    fn note_change(&mut self, is_of_control: bool) {
        self.revision += 1;
        if is_of_control {
            self.known_cfg.take();
        }
    }

    pub(crate) fn add_switch(&mut self, table: SwitchTable) -> SwitchId {
        self.switches.push(table);
        SwitchId(self.switches.len() as u32 - 1)
    }

    pub(crate) fn add_shape(&mut self, shape: Shape) -> ShapeId {
        let index = self.shapes.iter().position(|known| *known == shape).unwrap_or_else(|| {
            self.shapes.push(shape);
            self.shapes.len() - 1
        });
        ShapeId(index as u32)
    }

    pub(crate) fn add_table(&mut self, bytes: &[u8]) -> TableId {
        let index = self.tables.iter().position(|known| **known == *bytes).unwrap_or_else(|| {
            self.tables.push(bytes.into());
            self.tables.len() - 1
        });
        TableId(index as u32)
    }

    pub(crate) fn field_alias(&mut self, field: &Rc<FieldInfo>) -> Alias {
        let identity = |field: &FieldInfo| (field.holder, field.offset, field.is_static);
        let number = self.fields.iter().position(|known| identity(known) == identity(field)).unwrap_or_else(|| {
            self.fields.push(field.clone());
            self.fields.len() - 1
        });
        Alias::Field(number as u32)
    }

    fn link(&mut self, input: NodeId, user: NodeId) {
        let input = &mut self.nodes[input.index()];
        if !input.definition.op.is_leaf() {
            input.uses.push(user);
        }
    }

    fn unlink(&mut self, input: NodeId, user: NodeId) {
        let uses = &mut self.nodes[input.index()].uses;
        // A value can have thousands of uses, and a whole chunk is searched with a few vector instructions.
        const CHUNK: usize = 64;
        let has_user = |chunk: &[NodeId]| chunk.iter().fold(false, |found, &other| found | (other == user));
        let end = uses.len() - CHUNK * uses.rchunks_exact(CHUNK).take_while(|chunk| !has_user(chunk)).count();
        if let Some(index) = uses[..end].iter().rposition(|&other| other == user) {
            uses.swap_remove(index);
        }
    }

    pub(crate) fn set_type(&mut self, node: NodeId, ty: Type) {
        self.types[node.index()] = ty;
        self.note_change(false);
    }

    pub(crate) fn set_op(&mut self, node: NodeId, op: Op) {
        self.nodes[node.index()].definition.op = op;
        self.note_operation(node);
    }

    /// Returns the input that the edge had. An operand must be present.
    pub(crate) fn set_input(&mut self, node: NodeId, edge: Edge, input: Option<NodeId>) -> Option<NodeId> {
        let definition = &mut self.nodes[node.index()].definition;
        let old = match edge {
            Edge::Control => std::mem::replace(&mut definition.control, input),
            Edge::Memory => std::mem::replace(&mut definition.memory, input),
            Edge::State => std::mem::replace(&mut definition.state, input),
            Edge::Operand(index) => {
                Some(std::mem::replace(&mut definition.operands[index], input.expect("an operand is never absent")))
            }
        };
        if old != input {
            old.inspect(|&old| self.unlink(old, node));
            input.inspect(|&input| self.link(input, node));
            self.note_change(self.op(node).is_region() || edge == Edge::Control && self.op(node).is_fixed());
        }
        old
    }

    pub(crate) fn push_operand(&mut self, node: NodeId, operand: NodeId) {
        self.nodes[node.index()].definition.operands.push(operand);
        self.link(operand, node);
        self.note_change(self.op(node).is_region());
    }

    /// Takes out an operand. The last one takes its place.
    pub(crate) fn remove_operand(&mut self, node: NodeId, index: usize) -> NodeId {
        let operand = self.nodes[node.index()].definition.operands.swap_remove(index);
        self.unlink(operand, node);
        self.note_change(self.op(node).is_region());
        operand
    }

    /// Points the edges that carry the value of `old` at `value`, and those that name its place in the control flow
    /// at `place`. Returns the users.
    pub(crate) fn redirect_uses(&mut self, old: NodeId, value: NodeId, place: NodeId) -> SmallVec<[NodeId; 4]> {
        self.note_change(self.op(old).is_fixed());
        let users = std::mem::take(&mut self.nodes[old.index()].uses);
        for &user in &users {
            // A user is listed once for each edge, so each turn moves one.
            let Definition { op, control, memory, state, operands, .. } = &mut self.nodes[user.index()].definition;
            let places = control.iter_mut().chain(memory).map(|input| (input, place));
            let operand = if op.is_region() { place } else { value };
            let mut edges = places.chain(state.iter_mut().chain(operands).map(|input| (input, operand)));
            let (input, new) = edges.find(|(input, _)| **input == old).expect("a user has the edge");
            *input = new;
            self.link(new, user);
        }
        users
    }

    /// Cuts a node off from its inputs, and returns what it was. The caller sees to its users.
    pub(crate) fn remove(&mut self, node: NodeId) -> Definition {
        let removed = Definition::new(InternalOp::Removed, Repr::None, &[]);
        let definition = std::mem::replace(&mut self.nodes[node.index()].definition, removed);
        definition.inputs().for_each(|input| self.unlink(input, node));
        self.nodes[node.index()].uses.clear();
        self.removed_count += 1;
        self.note_change(definition.op.is_fixed());
        definition
    }
}
