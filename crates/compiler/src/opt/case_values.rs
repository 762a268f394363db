//! Turns a switch that only chooses among constants into arithmetic on its key.

use crate::edit::{Builder, Editor};
use crate::ir::{BinaryOp, Condition, Conversion, Graph, InternalOp, NodeId, Op, Repr};

const MIN_CASES: usize = 3;
/// A switch that takes one case more often than this is left to the processor's predictor.
const MAX_SHARE: f64 = 0.9;

/// A switch, or a row of tests of one key, whose cases do nothing but go on to one merge.
struct Cases {
    first_branch: NodeId,
    key: NodeId,
    /// Each key with its successor, sorted.
    arms: Vec<(i64, NodeId)>,
    default: NodeId,
    /// How likely a case is, and the likeliest.
    probability: f64,
    largest_share: f64,
}

/// How a phi's value follows from the number of its case.
enum Formula {
    Same(NodeId),
    Linear {
        first: i64,
        step: i64,
    },
    /// `least`, plus a field of so many bits of a constant.
    Packed {
        least: i64,
        bits: u32,
        fields: u64,
    },
}

pub(crate) fn compute_case_values(editor: &mut Editor) {
    for branch in editor.find_all(|op| matches!(op, Op::Switch(_) | Op::If(Condition::Equal))) {
        let cases = match editor.op(branch) {
            Op::Switch(_) => Cases::of_switch(editor, branch),
            _ => Cases::of_tests(editor, branch),
        };
        if let Some(cases) = cases.filter(|cases| cases.arms.len() >= MIN_CASES && cases.largest_share <= MAX_SHARE) {
            editor.work_for(branch);
            editor.with_fuel("computing a case's value", |editor| cases.replace(editor));
        }
    }
}

fn probability_of(graph: &Graph, successor: NodeId) -> f64 {
    graph.successor_edge(successor).expect("it follows a branch").1.value()
}

/// The merge that a successor goes to, if nothing else depends on it.
fn merge_after(graph: &Graph, successor: NodeId) -> Option<NodeId> {
    if let [merge] = *graph.uses(successor) { graph.is(merge, InternalOp::Merge).then_some(merge) } else { None }
}

impl Cases {
    fn of_switch(graph: &Graph, branch: NodeId) -> Option<Self> {
        let (Op::Switch(table), successors) = (graph.op(branch), graph.successors(branch)) else { return None };
        let cases = graph.switch_table(table).cases.iter().filter(|&&(_, successor)| successor != 0);
        Some(Self {
            first_branch: branch,
            key: graph.operands(branch)[0],
            arms: cases.map(|&(key, successor)| (key.into(), successors[successor as usize])).collect(),
            default: successors[0],
            probability: 1.0 - probability_of(graph, successors[0]),
            largest_share: successors.iter().map(|&it| probability_of(graph, it)).fold(0.0, f64::max),
        })
    }

    fn of_tests(graph: &Graph, first_branch: NodeId) -> Option<Self> {
        let key = *graph.operands(first_branch).first().filter(|&&key| graph.repr(key) == Repr::Int)?;
        let mut cases =
            Self { first_branch, key, arms: Vec::new(), default: first_branch, probability: 0.0, largest_share: 0.0 };
        let mut branch = first_branch;
        while let (Op::If(Condition::Equal), &[left, right]) = (graph.op(branch), graph.operands(branch))
            && let Some(value) = graph.integer_constant(right).filter(|_| left == key)
            && let [arm, rest] = graph.successors(branch)[..]
            && merge_after(graph, arm).is_some_and(|merge| cases.arms.iter().all(|it| graph.next(it.1) == merge))
        {
            let share = (1.0 - cases.probability) * probability_of(graph, arm);
            cases.arms.push((value, arm));
            (cases.default, cases.probability, cases.largest_share) =
                (rest, cases.probability + share, cases.largest_share.max(share));
            // What is pinned between two tests would go with them.
            let &[next] = graph.uses(rest) else { break };
            branch = next;
        }
        cases.arms.sort_unstable();
        Some(cases)
    }

    fn replace(&self, editor: &mut Editor) -> Option<()> {
        let (lowest, first_arm) = self.arms[0];
        let merge = merge_after(editor, first_arm)?;
        let edge_of =
            |arm| editor.operands(merge).iter().position(|&it| it == arm).filter(|_| editor.uses(arm).len() == 1);
        let edges = (lowest..).zip(&self.arms).map(|(expected, &(key, arm))| edge_of(arm).filter(|_| key == expected));
        let edges: Vec<usize> = edges.collect::<Option<_>>()?;
        let formula = |phi: NodeId| {
            let values: Vec<_> = edges.iter().map(|&edge| editor.operands(phi)[edge]).collect();
            Some((phi, Formula::of(editor, &values)?))
        };
        let formulas: Vec<_> = editor.phis(merge).into_iter().map(formula).collect::<Option<_>>()?;

        let mut builder = Builder::instead_of(editor, self.first_branch);
        let number = builder.binary_by(BinaryOp::Subtract, self.key, lowest);
        let is_case = builder.compare_with(Condition::Below, number, self.arms.len() as i64);
        let default_share = (1.0 - self.probability).max(crate::ir::Probability::NEVER);
        let [case, default] = builder.fork(is_case, 1.0 - default_share);
        for (phi, formula) in formulas {
            let value = formula.build(editor, number, editor.repr(phi));
            let value = editor.cast_at(case, value, editor.ty(phi));
            editor.set_operand(phi, edges[0], value);
        }
        editor.replace_fixed(first_arm, None, case);
        editor.replace_fixed(self.default, None, default);
        editor.remove_code(vec![self.first_branch]);
        Some(())
    }
}

impl Formula {
    fn of(graph: &Graph, values: &[NodeId]) -> Option<Self> {
        if values.iter().all(|&value| value == values[0]) {
            return Some(Self::Same(values[0]));
        }
        let values: Vec<i64> = values.iter().map(|&value| graph.integer_constant(value)).collect::<Option<_>>()?;
        let step = values[1].wrapping_sub(values[0]);
        if values.array_windows().all(|[value, next]| next.wrapping_sub(*value) == step) {
            return Some(Self::Linear { first: values[0], step });
        }
        let (least, greatest) = (*values.iter().min()?, *values.iter().max()?);
        let bits = Some(greatest.abs_diff(least).ilog2() + 1).filter(|&bits| bits as usize * values.len() <= 64)?;
        let fields = values.iter().rev().fold(0, |fields, value| fields << bits | value.abs_diff(least));
        Some(Self::Packed { least, bits, fields })
    }

    fn build(self, editor: &mut Editor, number: NodeId, repr: Repr) -> NodeId {
        let resized = |editor: &mut Editor, value| match editor.repr(value) == repr {
            true => value,
            false => editor.convert(Conversion::Numeric, value, repr),
        };
        match self {
            Self::Same(value) => value,
            Self::Linear { first, step } => {
                let number = resized(editor, number);
                let distance = editor.binary_by(BinaryOp::Multiply, number, step);
                editor.binary_by(BinaryOp::Add, distance, first)
            }
            Self::Packed { least, bits, fields } => {
                let (fields, start) =
                    (editor.long(fields as i64), editor.binary_by(BinaryOp::Multiply, number, bits.into()));
                let shifted = editor.binary(BinaryOp::UnsignedShiftRight, fields, start);
                let shifted = resized(editor, shifted);
                let field = editor.binary_by(BinaryOp::And, shifted, (1 << bits) - 1);
                editor.binary_by(BinaryOp::Add, field, least)
            }
        }
    }
}
