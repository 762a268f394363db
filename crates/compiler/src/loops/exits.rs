//! Lets copies of a loop's body leave by its exits.
//!
//! Each exit gets a merge, and all that the code after the loop takes from inside goes through a phi there. An exit that only
//! traps is copied with the body instead.

use super::body::Loop;
use crate::analysis::Point;
use crate::edit::Editor;
use crate::ir::{Definition, Edge, Graph, InternalOp, NodeId, Op, Repr};
use crate::types::Type;
use rustc_hash::{FxHashMap, FxHashSet};

/// The most nodes that may depend on a loop alone, states and what follows from its results included. It bounds the depth of
/// the recursion that copies them.
const MAX_DEPENDENT_NODES: usize = 1500;

/// The edges from after a loop into it.
pub(super) struct Boundary {
    inside: FxHashSet<NodeId>,
    /// Each user, with the first point after which it has its inputs.
    users: Vec<(NodeId, Point)>,
}

/// For each exit its merge. The first operand of a phi there is the value that a copy has to supply its own of.
#[derive(Default)]
pub(super) struct Exits(pub FxHashMap<NodeId, (NodeId, Vec<NodeId>)>);

pub(super) fn only_traps(graph: &Graph, exit: NodeId) -> bool {
    matches!(graph.op(graph.next(exit)), Op::Trap(_))
}

impl Boundary {
    /// Returns nothing if the loop cannot be copied.
    pub fn of(graph: &Graph, body: &Loop) -> Option<Self> {
        if !body.is_innermost || body.block_ends().any(|end| graph.op(end).is_java_call() && graph.op(end).is_branch())
        {
            return None;
        }
        let traps: FxHashSet<_> =
            body.exits.iter().filter(|&&exit| only_traps(graph, exit)).map(|&exit| body.cfg.block(exit)).collect();
        let blocks = body.blocks.iter().chain(&traps);
        let mut pending: Vec<_> = blocks.flat_map(|&block| &body.cfg.nodes[block]).copied().collect();
        let (mut inside, mut users): (FxHashSet<_>, _) = (pending.iter().copied().collect(), Vec::new());
        while let Some(node) = pending.pop() {
            for &user in graph.uses(node) {
                let point = body.cfg.try_point(user).unwrap_or_else(|| body.earliest(graph, user));
                if body.contains(point.block) || traps.contains(&point.block) {
                    pending.extend(inside.insert(user).then_some(user));
                } else if graph.successor_edge(user).is_none() {
                    users.push((user, point));
                }
            }
            (inside.len() <= MAX_DEPENDENT_NODES).then_some(())?;
        }
        users.sort_unstable();
        users.dedup();
        Some(Self { inside, users })
    }

    pub fn close(self, editor: &mut Editor, body: &Loop) -> Exits {
        let mut closer =
            Closer { editor, body, inside: &self.inside, exits: Exits::default(), known: FxHashMap::default() };
        let exits = body.exits.iter().filter(|&&exit| !only_traps(closer.editor, exit));
        let followers: Vec<_> = exits.map(|&exit| (exit, closer.editor.uses(exit).to_vec())).collect();
        for &(exit, _) in &followers {
            let merge = closer.editor.add(Definition::new(InternalOp::Merge, Repr::None, &[exit]), Type::Void);
            closer.exits.0.insert(exit, (merge, Vec::new()));
        }
        for &(user, point) in &self.users {
            closer.redirect(user, point);
        }
        for (exit, users) in followers {
            let merge = closer.exits.0[&exit].0;
            for user in users {
                edges(closer.editor, user)
                    .filter(|&(_, input)| input == exit)
                    .for_each(|(edge, _)| closer.editor.set_input(user, edge, Some(merge)));
            }
        }
        closer.exits
    }
}

fn edges(graph: &Graph, node: NodeId) -> impl Iterator<Item = (Edge, NodeId)> + use<> {
    let Definition { control, memory, state, operands, .. } = graph.definition(node).clone();
    let named = [(Edge::Control, control), (Edge::Memory, memory), (Edge::State, state)];
    let named = named.into_iter().filter_map(|(edge, input)| Some((edge, input?)));
    named.chain(operands.into_iter().enumerate().map(|(index, operand)| (Edge::Operand(index), operand)))
}

struct Closer<'c, 'a> {
    editor: &'c mut Editor<'a>,
    body: &'c Loop<'c>,
    inside: &'c FxHashSet<NodeId>,
    exits: Exits,
    /// By a value of the loop and a block whose dominator is in the loop.
    known: FxHashMap<(NodeId, usize), NodeId>,
}

impl Closer<'_, '_> {
    fn redirect(&mut self, user: NodeId, point: Point) {
        let cfg = self.body.cfg;
        for (edge, input) in edges(self.editor, user).filter(|(_, input)| self.inside.contains(input)) {
            let outside = match edge {
                // Memory is still the same where the user can first be, or no schedule would exist.
                Edge::Control | Edge::Memory => {
                    let place = cfg.nodes[point.block][point.index];
                    self.exits.0.get(&place).map_or(place, |(merge, _)| *merge)
                }
                Edge::Operand(index) if self.editor.op(user) == Op::Phi => {
                    self.value_in(input, cfg.block(self.editor.operands(self.editor.previous(user))[index]))
                }
                _ => self.value_in(input, point.block),
            };
            self.editor.set_input(user, edge, Some(outside));
        }
    }

    /// What stands for a value of the loop in a block after it.
    fn value_in(&mut self, value: NodeId, mut block: usize) -> NodeId {
        let cfg = self.body.cfg;
        if !self.inside.contains(&value) {
            return value;
        }
        while !self.body.contains(cfg.flow.dominator[block]) {
            block = cfg.flow.dominator[block];
        }
        if let Some(&known) = self.known.get(&(value, block)) {
            return known;
        }
        let (mut definition, head, ty) =
            (self.editor.definition(value).clone(), cfg.head(block), self.editor.ty(value));
        let repr = definition.repr;
        let outside = if definition.op.is_state() || self.is_afterthought(value) {
            for input in definition.state.iter_mut().chain(&mut definition.operands) {
                *input = self.value_in(*input, block);
            }
            if definition.op.is_state() { self.editor.add(definition, ty) } else { self.editor.make(definition) }
        } else if let Some((merge, phis)) = self.exits.0.get_mut(&head) {
            let phi = self.editor.add(Definition::new(Op::Phi, repr, &[value]).after(*merge), ty);
            phis.push(phi);
            phi
        } else {
            let places = self.editor.operands(head).to_vec();
            let values: Vec<_> = places.into_iter().map(|place| self.value_in(value, cfg.block(place))).collect();
            self.editor.add(Definition::new(Op::Phi, repr, &values).after(head), ty)
        };
        self.known.insert((value, block), outside);
        outside
    }

    /// Whether it is arithmetic that can run anywhere and that the next iteration does not take, so it may as well follow
    /// the loop.
    fn is_afterthought(&self, value: NodeId) -> bool {
        let (editor, op) = (&*self.editor, self.editor.op(value));
        let is_arithmetic = matches!(op, Op::Unary(_) | Op::Binary(_) | Op::Convert(_) | Op::Select(_));
        let serves_loop =
            |user: &NodeId| self.inside.contains(user) && (editor.op(*user) == Op::Phi || editor.op(*user).is_fixed());
        is_arithmetic
            && !super::copying::may_divide_by_zero(editor, value)
            && !editor.uses(value).iter().any(serves_loop)
    }
}
