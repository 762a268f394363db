//! Checks that value numbering has left nothing undone, which would mean that some edit failed to requeue a node.

use crate::edit::Editor;
use crate::ir::InternalOp;
use crate::opt;

/// Gives every node of a copy to the rules once more. Types are left as they are: around a loop a range can always be
/// narrowed once more, and value numbering stops that on purpose.
pub(crate) fn verify_fixed_point(editor: &Editor, phase: &str) {
    let mut copy = editor.clone();
    for node in editor.find_all(|op| !op.is_leaf() && !op.is_state() && op != InternalOp::Removed.into()) {
        opt::apply_rules(&mut copy, node);
        if copy.definition(node) != editor.definition(node) {
            panic!("after {phase}: a rule still applies to {node:?} = {}\n{}", editor.describe(node), **editor);
        }
    }
}
