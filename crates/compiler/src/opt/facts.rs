//! What the tests on the way to a place have shown.

use crate::edit::{Editor, Test};
use crate::interface::ClassId;
use crate::ir::{Condition, Graph, InternalOp, NodeId, Op};
use crate::rules;
use crate::types::{Objects, Outcomes, References, Type};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

/// How deep into an expression the facts about its parts are followed.
const EXPRESSION_DEPTH: u32 = 2;

/// A test of an object's class.
#[derive(Copy, Clone, PartialEq, Eq, Hash)]
pub(super) struct ClassTest {
    pub object: NodeId,
    class: ClassId,
    is_exact: bool,
}

impl ClassTest {
    /// With the outcome of `test` for which the object is of the class.
    pub fn of(graph: &Graph, test: Test) -> Option<(Self, bool)> {
        let (hub, class, is_exact, outcome) = match test {
            Test::Subtype(hub, class) => (hub, class, false, true),
            Test::Compare(Condition::Equal, hub, class) => (hub, class, true, true),
            Test::Compare(Condition::NotEqual, hub, class) => (hub, class, true, false),
            Test::Compare(..) => return None,
        };
        Some((
            Self { object: graph.operand_of(hub, InternalOp::HubOf)?, class: graph.hub_constant(class)?, is_exact },
            outcome,
        ))
    }

    pub fn proven_type(self, editor: &Editor) -> Type {
        Type::non_null(if self.is_exact {
            Objects::exactly(self.class)
        } else {
            Objects::instances_of(editor.vm, self.class)
        })
    }

    fn key(self, graph: &Graph) -> Self {
        Self { object: graph.uncast(self.object), ..self }
    }
}

/// Keys are never casts.
#[derive(Default)]
pub(super) struct Facts {
    types: FxHashMap<NodeId, Type>,
    relations: FxHashMap<(NodeId, NodeId), Outcomes>,
    failed: FxHashSet<ClassTest>,
    casts: FxHashMap<NodeId, SmallVec<[NodeId; 2]>>,
    undo: Vec<Undo>,
}

enum Undo {
    Type(NodeId, Option<Type>),
    Relation((NodeId, NodeId), Outcomes),
    Failed(ClassTest),
    Cast(NodeId),
}

/// The key of a comparison, and its condition with the operands in that order.
fn oriented(graph: &Graph, condition: Condition, left: NodeId, right: NodeId) -> ((NodeId, NodeId), Condition) {
    let (left, right) = (graph.uncast(left), graph.uncast(right));
    if left <= right { ((left, right), condition) } else { ((right, left), condition.swapped()) }
}

impl Facts {
    pub fn mark(&self) -> usize {
        self.undo.len()
    }

    pub fn forget_since(&mut self, mark: usize) {
        for undo in self.undo.drain(mark..).rev() {
            match undo {
                Undo::Type(node, Some(ty)) => drop(self.types.insert(node, ty)),
                Undo::Type(node, None) => drop(self.types.remove(&node)),
                Undo::Relation(pair, outcomes) => drop(self.relations.insert(pair, outcomes)),
                Undo::Failed(test) => drop(self.failed.remove(&test)),
                Undo::Cast(value) => drop(self.casts.entry(value).or_default().pop()),
            }
        }
    }

    pub fn type_of(&self, editor: &Editor, node: NodeId) -> Type {
        self.type_at_depth(editor, node, EXPRESSION_DEPTH)
    }

    fn type_at_depth(&self, editor: &Editor, node: NodeId, depth: u32) -> Type {
        let (value, vm) = (editor.uncast(node), editor.vm);
        let mut ty = self.types.get(&value).map_or(editor.ty(node), |&fact| editor.ty(node).intersection(fact, vm));
        if depth > 0 && matches!(editor.op(value), Op::Binary(_) | Op::Convert(_) | Op::Internal(InternalOp::HubOf)) {
            let type_of = |operand| self.type_at_depth(editor, operand, depth - 1);
            ty = ty.intersection(rules::infer_with(editor, vm, editor.definition(value), &type_of), vm);
        }
        ty
    }

    pub fn learn_type(&mut self, editor: &Editor, node: NodeId, ty: Type) {
        let value = editor.uncast(node);
        if !editor.op(value).is_leaf() {
            let ty = ty.intersection(self.type_at_depth(editor, value, 0), editor.vm);
            self.undo.push(Undo::Type(value, self.types.insert(value, ty)));
        }
    }

    pub fn learn_cast(&mut self, editor: &Editor, cast: NodeId) {
        let value = editor.uncast(cast);
        self.casts.entry(value).or_default().push(cast);
        self.undo.push(Undo::Cast(value));
        self.learn_type(editor, value, editor.ty(cast));
    }

    pub fn casts_of(&self, value: NodeId) -> impl Iterator<Item = NodeId> {
        self.casts.get(&value).into_iter().flatten().copied()
    }

    /// Learns the outcome of a test, if `place` is a side of one.
    pub fn learn_from_edge(&mut self, editor: &Editor, place: NodeId) {
        let Some((index, _)) = editor.successor_edge(place) else { return };
        let (Some(test), holds) = (Test::of(editor.definition(editor.previous(place))), index == 0) else { return };
        match ClassTest::of(editor, test) {
            Some((test, outcome)) if outcome == holds => self.learn_type(editor, test.object, test.proven_type(editor)),
            Some((test, _)) if self.failed.insert(test.key(editor)) => self.undo.push(Undo::Failed(test.key(editor))),
            _ => {}
        }
        if let Test::Compare(condition, left, right) = test {
            self.learn_comparison(editor, if holds { condition } else { condition.negated() }, left, right);
        }
    }

    fn learn_comparison(&mut self, editor: &Editor, condition: Condition, left: NodeId, right: NodeId) {
        let (pair, relation) = oriented(editor, condition, left, right);
        let outcomes = self.relations.entry(pair).or_insert(Outcomes::all());
        self.undo.push(Undo::Relation(pair, *outcomes));
        *outcomes &= Outcomes::of_condition(relation);
        match (self.type_of(editor, left), self.type_of(editor, right)) {
            (Type::Integer(a), Type::Integer(b)) => {
                self.learn_type(editor, left, a.satisfying(condition, b).into());
                self.learn_type(editor, right, b.satisfying(condition.swapped(), a).into());
            }
            (Type::Reference(_), other @ Type::Reference(_)) | (Type::Integer(_), other @ Type::Hub(_))
                if condition == Condition::Equal =>
            {
                self.learn_type(editor, left, other)
            }
            (_, Type::Reference(References::NULL)) => self.learn_type(editor, left, Type::non_null(Objects::ANY)),
            _ => {}
        }
    }

    /// Whether the test holds, if the facts settle that.
    pub fn decide(&self, editor: &Editor, test: Test) -> Option<bool> {
        let type_of = |node| self.type_of(editor, node);
        let has_failed = || ClassTest::of(editor, test).filter(|(test, _)| self.failed.contains(&test.key(editor)));
        rules::decide_test(editor, editor.vm, test, &type_of)
            .or_else(|| has_failed().map(|(_, outcome)| !outcome))
            .or_else(|| {
                let Test::Compare(condition, left, right) = test else { return None };
                let (pair, relation) = oriented(editor, condition, left, right);
                let known = *self.relations.get(&pair)?;
                let [a, b] = if pair.0 == editor.uncast(left) { [left, right] } else { [right, left] }.map(type_of);
                (known & Outcomes::between(a, b, editor.repr(left), editor.vm)).decide(relation)
            })
    }
}
