//! Phis that merge nothing new.

use crate::edit::Editor;
use crate::ir::{Definition, NodeId};
use crate::types::Type;

/// Another node for a phi of the type `ty`, which is `phi` if it exists already.
pub(crate) fn simplify_phi(
    editor: &mut Editor,
    definition: &Definition,
    ty: Type,
    phi: Option<NodeId>,
) -> Option<NodeId> {
    if let Some(constant) = ty.as_constant(definition.repr) {
        return Some(editor.constant_as(constant, definition.repr));
    }
    let mut operands = definition.operands.iter().copied().filter(|&operand| Some(editor.uncast(operand)) != phi);
    let first = operands.next()?;
    if operands.clone().all(|operand| operand == first) {
        return Some(first);
    }
    // The casts depend on their paths, but what they all say holds at the region.
    let value = editor.uncast(first);
    if !operands.all(|operand| editor.uncast(operand) == value) {
        return None;
    }
    Some(editor.cast_at(definition.control?, value, ty))
}
