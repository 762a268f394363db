//! For how many iterations a test goes on holding.
//!
//! The test that ends a counted loop and a range check are the same thing here: a value moves by steps within an interval.
//! All that is asked is whether it starts inside, and how much *room* it has to the end that it moves towards. That room is
//! an unsigned difference, which cannot overflow, and a value that stays within it cannot wrap.

use super::body::Loop;
use crate::edit::{Builder, Editor, Test};
use crate::ir::{BinaryOp, Condition, Conversion, Definition, Graph, NodeId, Op, Repr, UnaryOp};
use crate::types::Integers;

/// A comparison whose operands have steps.
#[derive(Copy, Clone, Debug, PartialEq, Eq)]
pub(super) struct Bound {
    condition: Condition,
    left: NodeId,
    right: NodeId,
    /// Absent if the operands do not move.
    stride: Option<Stride>,
}

/// How the left operand moves relative to the right one.
#[derive(Copy, Clone, Debug, PartialEq, Eq)]
struct Stride {
    rises: bool,
    /// Positive if it is constant. Otherwise it is an `Int`, and being positive is one of the bound's conditions.
    amount: NodeId,
}

/// One side of a branch in the loop, and what makes it be taken.
#[derive(Clone, Debug)]
pub(super) struct Check {
    pub branch: NodeId,
    pub side: NodeId,
    /// The branch's own test comes first.
    pub bounds: Vec<Bound>,
}

impl Check {
    pub fn of(editor: &mut Editor, body: &Loop, side: NodeId) -> Option<Self> {
        let branch = editor.previous(side);
        let Test::Compare(condition, left, right) = Test::of(editor.definition(branch))? else { return None };
        let condition = if editor.successor_edge(side)?.0 == 0 { condition } else { condition.negated() };
        Some(Self { branch, side, bounds: Bound::all_for(editor, body, condition, [left, right])? })
    }

    /// The checks that leave the loop if they fail, in the order of their blocks.
    pub fn of_exits(editor: &mut Editor, body: &Loop) -> Vec<Self> {
        let sides: Vec<_> = body
            .block_ends()
            .filter(|&end| matches!(editor.op(end), Op::If(_)))
            .filter_map(|branch| body.staying_side(editor, branch))
            .collect();
        sides.into_iter().filter_map(|side| Self::of(editor, body, side)).collect()
    }

    /// The check that is most likely to end the loop, among those that every iteration makes.
    pub fn ending<'c>(graph: &Graph, body: &Loop, checks: &'c [Self]) -> Option<&'c Self> {
        let is_candidate = |check: &&Self| {
            check.bounds[0].moves()
                && check.is_unconditional(body)
                && check.leaves(graph, body)
                && !check.is_safety_check(graph)
        };
        checks.iter().filter(is_candidate).min_by(|a, b| a.probability(graph).total_cmp(&b.probability(graph)))
    }

    pub fn probability(&self, graph: &Graph) -> f64 {
        graph.successor_edge(self.side).map_or(1.0, |(_, probability)| probability.value())
    }

    pub fn is_unconditional(&self, body: &Loop) -> bool {
        body.always_passes(body.cfg.block(self.branch))
    }

    pub fn leaves(&self, graph: &Graph, body: &Loop) -> bool {
        body.staying_side(graph, self.branch).is_some()
    }

    /// Whether it traps for another reason than that the profile never saw it fail.
    pub fn is_safety_check(&self, graph: &Graph) -> bool {
        use crate::interface::TrapReason::Unreached;
        graph
            .as_guard(self.branch)
            .is_some_and(|(_, trap)| matches!(graph.op(trap), Op::Trap(trap) if trap.reason != Unreached))
    }
}

impl Bound {
    /// The bound for a comparison, and those that keep the `int`s in it from wrapping before they are widened.
    pub fn all_for(
        editor: &mut Editor,
        body: &Loop,
        condition: Condition,
        [left, right]: [NodeId; 2],
    ) -> Option<Vec<Self>> {
        if [left, right].iter().all(|&operand| body.is_invariant(editor, operand)) {
            return Some(vec![Self { condition, left, right, stride: None }]);
        }
        editor.repr(left).is_integer().then_some(())?;
        let mut widened = Vec::new();
        let steps = [body.step(editor, left, &mut widened)?, body.step(editor, right, &mut widened)?];
        let mut bounds = vec![Self::new(editor, condition, [left, right], steps)?];
        bounds.extend(Self::against_wrapping(editor, body, &widened)?);
        Some(bounds)
    }

    pub fn against_wrapping(editor: &mut Editor, body: &Loop, values: &[NodeId]) -> Option<Vec<Self>> {
        let bound = |&value: &NodeId| {
            let steps = [body.step(editor, value, &mut Vec::new())?, editor.int(0)];
            let operands = [value, editor.int(i32::MAX)];
            Self::new(editor, Condition::LessOrEqual, operands, steps)
        };
        values.iter().map(bound).collect()
    }

    fn new(editor: &mut Editor, condition: Condition, [left, right]: [NodeId; 2], steps: [NodeId; 2]) -> Option<Self> {
        use Condition::*;
        let (rises, amount) = match steps.map(|step| editor.integer_constant(step)) {
            [Some(0), Some(0)] => return Some(Self { condition, left, right, stride: None }),
            _ if condition == Equal => return None,
            [Some(step), Some(0)] => (step > 0, step.checked_abs()?),
            [None, Some(0)] if editor.repr(left) == Repr::Int => {
                let is_negated = editor.op(steps[0]) == Op::Unary(UnaryOp::Negate);
                let rises = !(is_negated
                    || matches!(condition, Greater | GreaterOrEqual)
                    || editor.integers(steps[0]).max() <= 0);
                let amount = if rises { steps[0] } else { editor.unary(UnaryOp::Negate, steps[0]) };
                return Some(Self { condition, left, right, stride: Some(Stride { rises, amount }) });
            }
            // Two values that move towards each other stay between their starts.
            [Some(up @ 1..), Some(down @ ..0)] if matches!(condition, Less | LessOrEqual) => {
                (true, up.checked_sub(down)?)
            }
            [Some(0), _] | [Some(..0), Some(1..)] => {
                return Self::new(editor, condition.swapped(), [right, left], [steps[1], steps[0]]);
            }
            _ => return None,
        };
        let repr = editor.repr(left);
        let amount = Integers::full(repr.bits()).contains(amount).then(|| editor.integer(repr, amount))?;
        Some(Self { condition, left, right, stride: Some(Stride { rises, amount }) })
    }

    pub fn moves(&self) -> bool {
        self.stride.is_some()
    }

    /// Whether the test surely fails right after [`Self::last_iteration`].
    pub fn is_exact(&self, graph: &Graph) -> bool {
        use Condition::*;
        self.stride.is_some_and(|Stride { rises, amount }| {
            graph.integer_constant(amount) == Some(1)
                && matches!((self.condition, rises), (NotEqual, _) | (Less | Below, true) | (Greater | Above, false))
        })
    }

    pub fn test_at(&self, editor: &mut Editor, body: &Loop, values: &[NodeId]) -> Test {
        let [left, right] = [self.left, self.right].map(|operand| body.value_at(editor, operand, values));
        Test::Compare(self.condition, left, right)
    }

    /// What must hold for [`Self::last_iteration`] to mean anything, apart from the test itself.
    pub fn stride_condition(&self, editor: &mut Editor) -> Option<Test> {
        let amount = self.stride?.amount;
        editor.integer_constant(amount).is_none().then(|| Test::Compare(Condition::Greater, amount, editor.int(0)))
    }

    /// All that must hold in the iteration that starts with `values`.
    pub fn conditions(&self, editor: &mut Editor, body: &Loop, values: &[NodeId]) -> Vec<Test> {
        [self.test_at(editor, body, values)].into_iter().chain(self.stride_condition(editor)).collect()
    }

    /// The room and the stride, as unsigned `Long`s.
    fn room(&self, editor: &mut Editor, body: &Loop, values: &[NodeId]) -> Option<[NodeId; 2]> {
        use Condition::*;
        let (Stride { rises, amount }, repr) = (self.stride?, editor.repr(self.left));
        let [left, right] = [self.left, self.right].map(|operand| body.value_at(editor, operand, values));
        let all = Integers::full(repr.bits());
        let end = match (self.condition, rises) {
            (Less | Below | NotEqual, true) => editor.binary_by(BinaryOp::Add, right, -1),
            (Greater | Above | NotEqual, false) => editor.binary_by(BinaryOp::Add, right, 1),
            (LessOrEqual | BelowOrEqual, true) | (GreaterOrEqual | AboveOrEqual, false) => right,
            (condition, true) => editor.integer(repr, if condition.is_unsigned() { -1 } else { all.max() }),
            (condition, false) => editor.integer(repr, if condition.is_unsigned() { 0 } else { all.min() }),
        };
        let (high, low) = if rises { (end, left) } else { (left, end) };
        let room = super::sum::Sum::of(editor, high).plus(editor, low, -1).build(editor);
        Some(
            [room, amount]
                .map(|it| if repr == Repr::Int { editor.convert(Conversion::ZeroExtend, it, Repr::Long) } else { it }),
        )
    }

    /// The number, from 0 and as an unsigned `Long`, of an iteration up to which the test holds. The conditions have been
    /// tested.
    pub fn last_iteration(&self, builder: &mut Builder, body: &Loop, values: &[NodeId]) -> Option<NodeId> {
        let [room, amount] = self.room(builder, body, values)?;
        Some(match builder.integer_constant(amount) {
            Some(amount) if amount.count_ones() == 1 => {
                builder.binary_by(BinaryOp::UnsignedShiftRight, room, amount.ilog2().into())
            }
            _ => {
                let limit = builder.long(i64::MAX);
                let room = unsigned_min(builder, room, limit);
                let division =
                    Definition::new(Op::Binary(BinaryOp::Divide), Repr::Long, &[room, amount]).after(builder.place);
                builder.make(division)
            }
        })
    }

    /// Whether the test holds up to the iteration `last`. The conditions have been tested.
    pub fn reaches(&self, builder: &mut Builder, body: &Loop, values: &[NodeId], last: NodeId) -> Option<Test> {
        let [room, amount] = self.room(builder, body, values)?;
        let is_small = |node| builder.integers(node).min() >= 0 && builder.integers(node).max() <= 1 << 32;
        Some(if is_small(last) && builder.repr(self.left) == Repr::Int {
            Test::Compare(Condition::BelowOrEqual, builder.binary(BinaryOp::Multiply, last, amount), room)
        } else {
            Test::Compare(Condition::BelowOrEqual, last, self.last_iteration(builder, body, values)?)
        })
    }
}

pub(super) fn unsigned_min(editor: &mut Editor, a: NodeId, b: NodeId) -> NodeId {
    editor.select(Condition::Below, [a, b], [a, b])
}

pub(super) fn negated(test: Test) -> Test {
    let Test::Compare(condition, left, right) = test else { unreachable!("a bound is a comparison") };
    Test::Compare(condition.negated(), left, right)
}
