//! Iterative value numbering: applies the rules to queued nodes until none is left.

use crate::edit::Editor;
use crate::ir::{InternalOp, NodeId, Op};
use crate::rules;
use rustc_hash::FxHashMap;

/// Around a loop a range can shrink by one at a time, so a phi's type is narrowed only this often in one run.
const MAX_PHI_NARROWINGS: u32 = 8;

pub(crate) fn simplify(editor: &mut Editor) {
    let mut narrowings = FxHashMap::default();
    while let Some(node) = editor.dequeue() {
        let op = editor.op(node);
        if editor.is_removed(node) {
            continue;
        }
        if op.is_fixed() {
            if matches!(op, Op::NewArray(_)) {
                retype(editor, node);
            }
            apply_rules(editor, node);
        } else if editor.uses(node).is_empty() {
            editor.remove(node);
        } else if op == Op::Phi {
            let count = narrowings.entry(node).or_insert(0);
            *count += u32::from(*count < MAX_PHI_NARROWINGS && retype(editor, node));
            apply_rules(editor, node);
        } else if !op.is_state() {
            retype(editor, node);
            apply_rules(editor, node);
        }
    }
}

/// Rewrites a node, with the type that it has, if a rule applies.
pub(crate) fn apply_rules(editor: &mut Editor, node: NodeId) {
    editor.work_for(node);
    if editor.op(node).is_fixed() { rules::simplify_fixed(editor, node) } else { simplify_floating(editor, node) }
}

fn retype(editor: &mut Editor, node: NodeId) -> bool {
    editor.narrow(node, rules::infer(editor, editor.vm, editor.definition(node)))
}

fn simplify_floating(editor: &mut Editor, node: NodeId) {
    let (definition, ty) = (editor.definition(node).clone(), editor.ty(node));
    let replacement = match (definition.op, definition.control) {
        // These have a value whenever control passes their place. So if they can have none, it does not.
        (Op::Phi | Op::Internal(InternalOp::Cast), Some(place)) if ty.is_empty() => {
            return editor.end_control_at(place);
        }
        (Op::Phi, Some(region)) => {
            if let [user] = *editor.uses(node) {
                // A test may be waiting for the phi's last other user to go.
                if user == editor.next(region) {
                    editor.enqueue(user);
                }
            }
            rules::simplify_phi(editor, &definition, ty, Some(node))
                .or_else(|| editor.find_equivalent(&definition, ty, Some(node)))
        }
        _ => editor.find_equivalent(&definition, ty, Some(node)),
    };
    if let Some(replacement) = replacement {
        editor.replace(node, replacement);
    }
}
