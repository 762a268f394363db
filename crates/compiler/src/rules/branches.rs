//! Rules for fixed nodes.

use super::{Verdict, decide_test, simplify_test};
use crate::edit::{Editor, Test};
use crate::interface::RuntimeCall;
use crate::ir::{Access, BinaryOp, Condition, Conversion, Definition, Edge, InternalOp, NodeId, Op, Repr, SwitchId};
use crate::types::Type;

pub(crate) fn simplify_fixed(editor: &mut Editor, node: NodeId) {
    match editor.op(node) {
        Op::If(_) | Op::Internal(InternalOp::IfSubtype) => two_way_branch(editor, node),
        Op::Switch(switch) => constant_switch(editor, node, switch),
        Op::Internal(InternalOp::Merge | InternalOp::Loop) => region(editor, node),
        Op::Internal(InternalOp::Successor(index, _)) => successor(editor, node, index),
        Op::Internal(InternalOp::Assert(condition)) => assertion(editor, node, condition),
        Op::Store(access) => narrow_store(editor, node, access),
        Op::Runtime(RuntimeCall::CreateException) | Op::Internal(InternalOp::VectorBox { .. })
            if !is_value_used(editor, node) =>
        {
            editor.bypass(node)
        }
        _ => {}
    }
}

/// The operands of a region are its predecessors, and no values.
fn is_value_used(editor: &Editor, node: NodeId) -> bool {
    editor.uses(node).iter().any(|&user| !editor.op(user).is_region() && editor.operands(user).contains(&node))
}

fn two_way_branch(editor: &mut Editor, branch: NodeId) {
    let Some(test) = Test::of(editor.definition(branch)) else { return };
    match simplify_test(editor, test) {
        Verdict::Known(holds) => editor.take_successor(branch, usize::from(!holds)),
        Verdict::Open(simpler) if simpler != test => {
            let Definition { op, operands, .. } = simpler.definition();
            editor.set_op(branch, op);
            editor.set_operand(branch, 0, operands[0]);
            editor.set_operand(branch, 1, operands[1]);
        }
        Verdict::Open(Test::Compare(..)) => thread_jumps(editor, branch, test),
        Verdict::Open(Test::Subtype(..)) => {}
    }
}

/// Where an assertion cannot hold, control never gets, so the code behind it goes before its values turn out impossible.
fn assertion(editor: &mut Editor, node: NodeId, condition: Condition) {
    let operands = [0, 1].map(|index| editor.operands(node)[index]);
    let test = Test::Compare(condition, operands[0], operands[1]);
    match decide_test(editor, editor.vm, test, &|node| editor.ty(node)) {
        Some(true) => editor.bypass(node),
        Some(false) => editor.end_control_at(node),
        None => {}
    }
}

fn constant_switch(editor: &mut Editor, node: NodeId, switch: SwitchId) {
    let keys = editor.integers(editor.operands(node)[0]);
    let mut cases = editor.switch_table(switch).cases.iter().filter(|&&(key, _)| keys.contains(key.into()));
    match cases.next() {
        None => editor.take_successor(node, 0),
        Some(&(_, successor)) if keys.as_constant().is_some() => editor.take_successor(node, successor as usize),
        Some(_) => {}
    }
}

fn region(editor: &mut Editor, region: NodeId) {
    match *editor.operands(region) {
        [only] => {
            for phi in editor.phis(region) {
                // The phi's type may rest on tests before the region, and its users on that type.
                let value = editor.cast_at(region, editor.operands(phi)[0], editor.ty(phi));
                editor.replace(phi, value);
            }
            editor.replace_fixed(region, None, only);
        }
        [first, second] if editor.phis(region).is_empty() => {
            if let Some(branch) = editor.empty_diamond(first, second) {
                editor.take_successor(branch, 0);
            }
        }
        _ => {}
    }
    // A test of a phi may be waiting for the region's last other user to go.
    if !editor.is_removed(region) && matches!(editor.op(editor.next(region)), Op::If(_)) {
        editor.enqueue(editor.next(region));
    }
}

fn successor(editor: &mut Editor, node: NodeId, index: u32) {
    let (branch, next) = (editor.previous(node), editor.next(node));
    if editor.op(next) == Op::Unreachable && Test::of(editor.definition(branch)).is_some() {
        editor.take_successor(branch, 1 - index as usize);
    } else if editor.op(next).is_region() {
        editor.enqueue(next);
    }
}

impl Editor<'_> {
    /// The two-way branch whose successors these are, if no value depends on which of them is taken.
    pub(crate) fn empty_diamond(&self, first: NodeId, second: NodeId) -> Option<NodeId> {
        let branch = self.control(first).filter(|&branch| self.control(second) == Some(branch))?;
        let guards_nothing = |arm| self.uses(arm).iter().all(|&user| self.control(user) != Some(arm));
        (Test::of(self.definition(branch)).is_some() && guards_nothing(first) && guards_nothing(second))
            .then_some(branch)
    }
}

/// Sends each path into a merge straight to the side of the following test that its value decides. The merge's only phi
/// must serve nothing but that test, as the result of an inlined predicate or of `instanceof` does.
fn thread_jumps(editor: &mut Editor, branch: NodeId, test: Test) {
    let Test::Compare(condition, phi, other) = test else { return };
    let merge = editor.previous(branch);
    let is_private = editor.op(phi) == Op::Phi && editor.control(phi) == Some(merge) && editor.uses(phi) == [branch];
    if !is_private || !editor.is(merge, InternalOp::Merge) || editor.uses(merge).len() != 2 {
        return;
    }
    let mut redirected = [Vec::new(), Vec::new()];
    for index in (0..editor.operands(merge).len()).rev() {
        let test = Test::Compare(condition, editor.operands(phi)[index], other);
        if let Some(holds) = decide_test(editor, editor.vm, test, &|node| editor.ty(node)) {
            redirected[usize::from(!holds)].push(editor.operands(merge)[index]);
            editor.remove_predecessor(merge, index);
        }
    }
    for (successor, mut paths) in editor.successors(branch).into_iter().zip(redirected) {
        if !paths.is_empty() {
            let edge = editor.add(editor.definition(successor).clone(), Type::Void);
            paths.push(edge);
            let join = editor.add(Definition::new(InternalOp::Merge, Repr::None, &paths), Type::Void);
            editor.replace_fixed(successor, None, join);
        }
    }
    if editor.operands(merge).is_empty() {
        editor.remove_code(vec![merge]);
    }
}

/// A store drops the high bits by itself.
fn narrow_store(editor: &mut Editor, store: NodeId, access: Access) {
    let (value, size) = (editor.operands(store)[1], access.storage.size());
    let is_redundant = match editor.op(value) {
        Op::Convert(Conversion::ToByte) => size == 1,
        Op::Convert(Conversion::ToShort) => size <= 2,
        _ => editor.as_binary_by(value, BinaryOp::And).is_some_and(|(_, mask)| mask.trailing_ones() >= 8 * size),
    };
    if is_redundant {
        editor.set_input(store, Edge::Operand(1), Some(editor.operands(value)[0]));
    }
}
