//! What is left of the checks that were removed from a loop.

use super::body::is_assertion;
use crate::edit::{Builder, Editor, Test};
use crate::interface::LoopOptions;
use crate::ir::{InternalOp, Op, Probability, Repr};

pub(super) fn assert(builder: &mut Builder, test: Test) {
    let Test::Compare(condition, left, right) = test else { unreachable!("a bound is a comparison") };
    builder.append(InternalOp::Assert(condition), Repr::None, &[left, right], None);
}

/// Drops the assertions, or makes each a branch to an illegal instruction.
pub(crate) fn expand_assertions(editor: &mut Editor, options: &LoopOptions) {
    for node in editor.ids().filter(|&node| is_assertion(editor, node)).collect::<Vec<_>>() {
        let (Op::Internal(InternalOp::Assert(condition)), &[left, right]) = (editor.op(node), editor.operands(node))
        else {
            continue;
        };
        let mut builder = Builder::instead_of(editor, node);
        if options.checks_assertions {
            let [holds, fails] = builder.fork(Test::Compare(condition, left, right), 1.0 - Probability::NEVER);
            // The crash report then has the operands in its registers, and no rule takes the branch for an idle one.
            builder.place = fails;
            let shown = [left, right].into_iter().filter(|&it| builder.repr(it).is_integer()).collect::<Vec<_>>();
            builder.append(Op::Consume, Repr::None, &shown, None);
            builder.append(Op::Unreachable, Repr::None, &[], None);
            builder.place = holds;
        }
        builder.finish(node, None);
    }
}
