//! Puts virtual objects and elided locks into frame states.

use super::apply::Nodes;
use super::state::{State, Value};
use crate::edit::Editor;
use crate::ir::{Definition, Edge, NodeId, Op, Repr};
use crate::types::Type;
use rustc_hash::FxHashMap;

pub(super) struct Describer {
    first_identity: u32,
    /// Safepoints share the parts of their states that are equal.
    states: FxHashMap<Definition, NodeId>,
    /// The objects so far of the current safepoint.
    objects: FxHashMap<u32, NodeId>,
}

/// A copy of a frame state in which these objects are to be locked too.
pub(crate) fn with_elided_locks(editor: &mut Editor, state: NodeId, objects: &[NodeId]) -> NodeId {
    let mut definition = editor.definition(state).clone();
    let operands = [&[editor.frame(state).method_lock], objects].concat();
    definition.operands.pop();
    definition.operands.push(editor.add(Definition::new(Op::ElidedLocks, Repr::None, &operands), Type::Void));
    editor.add(definition, Type::Void)
}

impl Describer {
    pub fn new(first_identity: u32) -> Self {
        Self { first_identity, states: FxHashMap::default(), objects: FxHashMap::default() }
    }

    pub fn describe(&mut self, editor: &mut Editor, nodes: &Nodes, safepoint: NodeId, state: &State) {
        self.objects.clear();
        editor.work_for(safepoint);
        let old = editor.state(safepoint).expect("it is a safepoint");
        let mut new = self.node(editor, nodes, state, old);
        if !state.locks.is_empty() {
            let locked: Vec<_> =
                state.locks.iter().map(|&it| self.value(editor, nodes, state, Value::Object(it))).collect();
            new = with_elided_locks(editor, new, &locked);
        }
        editor.set_input(safepoint, Edge::State, Some(new));
    }

    fn add(&mut self, editor: &mut Editor, definition: Definition) -> NodeId {
        *self.states.entry(definition).or_insert_with_key(|definition| editor.add(definition.clone(), Type::Void))
    }

    fn node(&mut self, editor: &mut Editor, nodes: &Nodes, state: &State, node: NodeId) -> NodeId {
        if !editor.op(node).is_state() {
            return state
                .names
                .get(&editor.uncast(node))
                .map_or(node, |&value| self.value(editor, nodes, state, value));
        }
        let mut definition = editor.definition(node).clone();
        for input in definition.state.iter_mut().chain(&mut definition.operands) {
            *input = self.node(editor, nodes, state, *input);
        }
        if definition == *editor.definition(node) { node } else { self.add(editor, definition) }
    }

    /// An object is spelled out where it is first met, and only named from there on.
    fn value(&mut self, editor: &mut Editor, nodes: &Nodes, state: &State, value: Value) -> NodeId {
        let Value::Object(number) = value else { return editor.uncast(nodes.of(value)) };
        if let Some(&mention) = self.objects.get(&number) {
            return mention;
        }
        let (object, identity) = (&state.objects[&number], self.first_identity + number);
        let mention = self.add(editor, Definition::new(Op::SameObject(identity), Repr::None, &[]));
        self.objects.insert(number, mention);
        let existing = object.escaped.map_or(Value::Node(editor.null()), |escaped| escaped.existing);
        let operands: Vec<_> = [existing]
            .iter()
            .chain(&object.fields)
            .chain(&object.presence)
            .map(|&it| self.value(editor, nodes, state, it))
            .collect();
        self.add(editor, Definition::new(Op::VirtualObject { shape: object.shape, identity }, Repr::None, &operands))
    }
}
