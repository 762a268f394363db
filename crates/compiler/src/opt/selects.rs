//! Turns a branch that is hard to predict, and that only chooses between cheap values, into selects.

use crate::edit::Editor;
use crate::ir::{BinaryOp, Conversion, Graph, InternalOp, NodeId, Op};

/// A branch whose less likely side is rarer than this is left to the processor's predictor.
const MIN_PROBABILITY: f64 = 0.15;
/// The most that the selects and the operations which they make unconditional may cost.
const MAX_COST: u32 = 5;

pub(crate) fn convert_diamonds(editor: &mut Editor) {
    for merge in editor.find_all(|op| op == InternalOp::Merge.into()) {
        editor.work_for(merge);
        if !editor.is_removed(merge) && editor.with_fuel("making selects", |editor| convert(editor, merge)).is_some() {
            // This may empty an arm of an enclosing diamond, whose merge is younger.
            super::simplify(editor);
        }
    }
}

fn convert(editor: &mut Editor, merge: NodeId) -> Option<()> {
    let &[first, second] = editor.operands(merge) else { return None };
    let branch = editor.empty_diamond(first, second)?;
    let (Op::If(condition), &[left, right]) = (editor.op(branch), editor.operands(branch)) else { return None };
    let (index, probability) = editor.successor_edge(first)?;
    let phis = editor.phis(merge);
    let mut budget = MAX_COST;
    for &phi in &phis {
        budget = budget.checked_sub(1).filter(|_| editor.repr(phi).is_integer() || editor.repr(phi).is_reference())?;
        editor.operands(phi).iter().try_for_each(|&operand| charge(editor, operand, &mut budget))?;
    }
    if !(MIN_PROBABILITY..=1.0 - MIN_PROBABILITY).contains(&probability.value()) {
        return None;
    }
    // Loads that read memory in an arm come to read it before the branch, where it is the same.
    for arm in [first, second] {
        for load in editor.uses(arm).iter().copied().filter(|&user| user != merge).collect::<Vec<_>>() {
            editor.set_input(load, crate::ir::Edge::Memory, editor.control(branch));
        }
    }
    for phi in phis {
        let results = [index, 1 - index].map(|index| editor.operands(phi)[index as usize]);
        let select = editor.select(condition, [left, right], results);
        let select = editor.cast_at(merge, select, editor.ty(phi));
        editor.replace(phi, select);
    }
    editor.take_successor(branch, 0);
    Some(())
}

/// Pays for the operations that only this use needs; `None` if they are too dear.
fn charge(graph: &Graph, value: NodeId, budget: &mut u32) -> Option<()> {
    let op = graph.op(value);
    if graph.uses(value).len() != 1 || op.is_fixed() || op == Op::Phi {
        return Some(());
    }
    let cost = match op {
        Op::Binary(BinaryOp::Divide | BinaryOp::UnsignedDivide | BinaryOp::Remainder) => return None,
        Op::Binary(BinaryOp::Multiply) | Op::Load(_) | Op::Convert(Conversion::Numeric) => 2,
        _ => 1,
    };
    *budget = budget.checked_sub(cost)?;
    graph.operands(value).iter().try_for_each(|&operand| charge(graph, operand, budget))
}
