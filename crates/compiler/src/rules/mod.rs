//! Type inference and peephole rules. They run when a node is made and again whenever it is requeued.
//!
//! A rule looks at a node's inputs and at their inputs, no further, and its result is never more expensive.

mod arithmetic;
mod branches;
mod comparison;
mod infer;
mod objects;
mod phis;
mod vectors;

pub(crate) use branches::simplify_fixed;
pub(crate) use comparison::{Verdict, decide_test, simplify_test};
pub(crate) use infer::{infer, infer_with};
pub(crate) use objects::constant_field;
pub(crate) use phis::simplify_phi;

use crate::edit::Editor;
use crate::ir::{Definition, InternalOp, NodeId, Op, Repr};
use crate::types::Type;

/// A simpler node with the value of a floating definition of the type `ty`.
pub(crate) fn simplify_value(editor: &mut Editor, definition: &Definition, ty: Type) -> Option<NodeId> {
    let operands = &definition.operands;
    let rank = |node| (editor.op(node).is_leaf(), node);
    match definition.op {
        Op::Unary(op) => editor.with_fuel("a unary rule", |editor| arithmetic::unary(editor, op, operands[0])),
        // A back end relies on constants being on the right, so this takes no fuel. Otherwise the older operand goes left, so that both orders
        // get one value number.
        Op::Binary(op) if op.is_commutative() && rank(operands[0]) > rank(operands[1]) => {
            Some(editor.binary(op, operands[1], operands[0]))
        }
        Op::Binary(op) => editor.with_fuel("a binary rule", |editor| arithmetic::binary(editor, op, definition)),
        Op::Convert(conversion) => editor.with_fuel("a conversion rule", |editor| {
            arithmetic::convert(editor, conversion, operands[0], definition.repr)
        }),
        Op::Select(condition) => comparison::select(editor, condition, operands),
        Op::Vector(op, lanes) if definition.repr != Repr::Double => {
            editor.with_fuel("a vector rule", |editor| vectors::simplify(editor, op, lanes, definition))
        }
        // No constant object has a compressed form.
        Op::Load(access) if definition.repr != Repr::Compressed => {
            editor.with_fuel("folding a load", |editor| objects::load(editor, access, operands))
        }
        Op::Internal(InternalOp::Cast) => editor.ty(operands[0]).is_within(ty, editor.vm).then_some(operands[0]),
        Op::Internal(InternalOp::Expect(class)) => (!editor.may_expect(operands[0], class)).then_some(operands[0]),
        Op::Internal(InternalOp::HubOfMirror(_)) => editor
            .operand_of(editor.uncast(operands[0]), InternalOp::MirrorOf)
            .filter(|&hub| editor.owns_its_mirror(hub)),
        Op::Internal(InternalOp::HubOf) => {
            let object = editor.uncast(operands[0]);
            matches!(editor.op(object), Op::NewArray(_)).then(|| editor.operands(object)[0])
        }
        Op::Internal(InternalOp::ArrayLength) => objects::array_length(editor, definition),
        _ => None,
    }
}
