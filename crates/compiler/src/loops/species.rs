//! Makes sure that a vector which a loop carries is of one class from the start, so that escape analysis can keep it in a register.

use super::shaping::before;
use super::visit_loops;
use crate::edit::{Editor, Join};
use crate::interface::{ClassId, Trap, TrapReason};
use crate::ir::{InternalOp, NodeId, Op};
use crate::types::Objects;
use rustc_hash::FxHashSet;

pub(crate) fn speculate_on_species(editor: &mut Editor) {
    if editor.has_irreducible_loops {
        return;
    }
    visit_loops(editor, "speculating on a species", |editor, body| {
        let (mut values, point) = (body.entry_values(editor), editor.frame(body.state).point);
        let wanted = |(index, &phi): (usize, &NodeId)| {
            let class = boxed_class(editor, editor.operands(phi)[1])?;
            editor.may_expect(values[index], class).then_some((index, class))
        };
        let classes: Vec<_> = body.phis.iter().enumerate().filter_map(wanted).collect();
        if classes.is_empty() || editor.vm.has_trapped(point.context, point.position, TrapReason::Species) {
            return false;
        }
        let Some(state) = body.state_at(editor, &values) else { return false };
        before(editor, body, |builder| {
            let mut others = Join::default();
            for &(index, class) in &classes {
                builder.require_species(values[index], class, None, &mut others);
                values[index] = builder.cast_nullable(values[index], Objects::exactly(class));
            }
            builder
                .aside(others, |builder| builder.trap(Trap { reason: TrapReason::Species, invalidates: true }, state));
            values
        });
        true
    });
}

/// The class of a box that may flow to `value`.
fn boxed_class(editor: &Editor, value: NodeId) -> Option<ClassId> {
    let (mut pending, mut seen) = (vec![value], FxHashSet::default());
    while let Some(value) = pending.pop() {
        let value = editor.uncast(value);
        match editor.op(value) {
            Op::Internal(InternalOp::VectorBox { class, .. }) => return Some(class),
            Op::Phi if editor.ty(value).objects().is_some() && seen.insert(value) => {
                pending.extend(editor.operands(value))
            }
            _ => {}
        }
    }
    None
}
