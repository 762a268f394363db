//! Conditional constant propagation. It starts from "nothing runs" and grows the types until they are stable, which
//! finds the facts around loops that narrowing from "anything goes" cannot.

use crate::edit::{Editor, Test};
use crate::instruments::Instruments;
use crate::ir::{Graph, NodeId, NodeTable, Op, Repr};
use crate::rules;
use crate::types::Type;
use std::collections::VecDeque;

/// After growing this often a phi's moving bounds jump to their limits, and after twice as often it gives up.
const GROWTHS_BEFORE_WIDENING: u8 = 3;

pub(crate) fn propagate_constants(editor: &mut Editor) {
    if !editor.instruments.has_fuel() {
        return;
    }
    editor.burn_fuel("constant propagation");
    let mut propagation = Propagation {
        editor,
        instruments: editor.instruments.clone(),
        types: NodeTable::new(editor, Type::Empty),
        growths: NodeTable::new(editor, 0),
        is_queued: NodeTable::new(editor, false),
        worklist: VecDeque::new(),
    };
    propagation.run();
    let types = propagation.types;
    // The rules remove the unreachable code, since the narrowed types decide the same tests.
    for node in editor.ids() {
        if !types[node].is_empty() && !editor.op(node).is_fixed() && !editor.is_removed(node) {
            editor.narrow(node, types[node]);
        }
    }
}

struct Propagation<'e, 'a> {
    editor: &'e Editor<'a>,
    instruments: Instruments,
    /// A fixed node's type is empty exactly while it is not known to be reached.
    types: NodeTable<Type>,
    growths: NodeTable<u8>,
    is_queued: NodeTable<bool>,
    worklist: VecDeque<NodeId>,
}

impl Propagation<'_, '_> {
    fn run(&mut self) {
        let graph: &Graph = self.editor;
        for node in graph.ids().filter(|&node| !graph.is_removed(node)) {
            if graph.op(node).is_leaf() {
                self.types[node] = graph.ty(node);
            } else {
                self.enqueue(node);
            }
        }
        while let Some(node) = self.dequeue() {
            self.is_queued[node] = false;
            let (old, new) = (self.types[node], self.evaluate(node));
            if !new.is_within(old, self.editor.vm) {
                self.types[node] = self.grown(node, old, new);
                if self.types[node] != old {
                    graph.uses(node).iter().for_each(|&user| self.enqueue_with_dependents(user));
                }
            }
        }
    }

    fn dequeue(&mut self) -> Option<NodeId> {
        if self.instruments.stress.ccp && !self.worklist.is_empty() {
            self.worklist.swap(0, self.instruments.below(self.worklist.len()));
        }
        self.worklist.pop_front()
    }

    fn enqueue(&mut self, node: NodeId) {
        if !self.editor.op(node).is_state() && !std::mem::replace(&mut self.is_queued[node], true) {
            self.worklist.push_back(node);
        }
    }

    /// Phis look through their region, successors through their branch, and branches through a hub to its object.
    fn enqueue_with_dependents(&mut self, node: NodeId) {
        self.enqueue(node);
        let (graph, op): (&Graph, _) = (self.editor, self.editor.op(node));
        if op.is_region() || op.is_branch() {
            graph.uses(node).iter().for_each(|&user| self.enqueue(user));
        } else if graph.is(node, crate::ir::InternalOp::HubOf) {
            graph.uses(node).iter().for_each(|&user| self.enqueue_with_dependents(user));
        }
    }

    fn is_reached(&self, place: NodeId) -> bool {
        !self.types[place].is_empty()
    }

    fn evaluate(&self, node: NodeId) -> Type {
        let (graph, vm): (&Graph, _) = (self.editor, self.editor.vm);
        let definition = graph.definition(node);
        if definition.control.is_some_and(|place| !self.is_reached(place)) {
            return Type::Empty;
        }
        let inferred = match (definition.op, definition.control) {
            (Op::Phi, Some(region)) => {
                let paths = graph.operands(region).iter().zip(&definition.operands);
                let values = paths.filter(|&(&place, _)| self.is_reached(place)).map(|(_, &value)| self.types[value]);
                values.fold(Type::Empty, |union, ty| union.union(ty, vm))
            }
            (op, _) if op.is_fixed() => {
                let is_reached = if op.is_region() {
                    definition.operands.iter().any(|&place| self.is_reached(place))
                } else {
                    graph.successor_edge(node).is_none_or(|(index, _)| self.is_taken(graph.previous(node), index))
                };
                return if is_reached { graph.ty(node) } else { Type::Empty };
            }
            _ => rules::infer_with(graph, vm, definition, &|operand| self.types[operand]),
        };
        graph.ty(node).intersection(inferred, vm)
    }

    fn is_taken(&self, branch: NodeId, index: u32) -> bool {
        let graph: &Graph = self.editor;
        if graph.operands(branch).iter().any(|&operand| self.types[operand].is_empty()) {
            return false;
        }
        if let Op::Switch(switch) = graph.op(branch) {
            let key = self.types[graph.operands(branch)[0]].as_constant(Repr::Int);
            let Some(crate::interface::Constant::Int(key)) = key else { return true };
            return graph.switch_table(switch).cases.iter().find(|case| case.0 == key).map_or(0, |case| case.1)
                == index;
        }
        let test = Test::of(graph.definition(branch));
        let verdict = test.and_then(|test| rules::decide_test(graph, self.editor.vm, test, &|node| self.types[node]));
        verdict.is_none_or(|holds| holds == (index == 0))
    }

    fn grown(&mut self, node: NodeId, old: Type, new: Type) -> Type {
        let (limit, union) = (self.editor.ty(node), old.union(new, self.editor.vm));
        if self.editor.op(node) != Op::Phi {
            return union;
        }
        self.growths[node] = self.growths[node].saturating_add(1);
        match (old, union, limit) {
            _ if self.growths[node] <= GROWTHS_BEFORE_WIDENING => union,
            _ if self.growths[node] > 2 * GROWTHS_BEFORE_WIDENING => union.union(limit, self.editor.vm),
            (Type::Integer(old), Type::Integer(union), Type::Integer(limit)) => {
                Type::Integer(union.widened(old, limit))
            }
            _ => union,
        }
    }
}
