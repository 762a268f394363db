//! Algebraic identities. Integer arithmetic wraps, so the laws of a ring hold; for floating point almost none does.

use crate::edit::Editor;
use crate::interface::Constant;
use crate::ir::BinaryOp::{self, *};
use crate::ir::{Conversion, Definition, NodeId, Op, Repr, UnaryOp};
use crate::types::Integers;

const NEGATE: Op = Op::Unary(UnaryOp::Negate);

pub(super) fn unary(editor: &mut Editor, op: UnaryOp, operand: NodeId) -> Option<NodeId> {
    match op {
        UnaryOp::Negate if editor.repr(operand).is_integer() && editor.op(operand) == Op::Binary(Subtract) => {
            editor.as_binary(operand, Subtract).map(|(left, right)| editor.binary(Subtract, right, left))
        }
        UnaryOp::Negate | UnaryOp::ReverseBytes => editor.operand_of(operand, Op::Unary(op)),
        _ => None,
    }
}

pub(super) fn binary(editor: &mut Editor, op: BinaryOp, definition: &Definition) -> Option<NodeId> {
    let (left, right) = (definition.operands[0], definition.operands[1]);
    if definition.repr.is_float() {
        return floating_point(editor, op, left, right);
    }
    if definition.control.is_some() && !editor.integers(right).contains(0) {
        return Some(editor.binary(op, left, right));
    }
    match editor.integer_constant(right) {
        Some(count) if op.is_shift() => shift_by_constant(editor, op, left, count),
        Some(constant) => with_constant(editor, op, left, constant),
        None if op.is_shift() => shift_by_variable(editor, op, left, right),
        None => with_variable(editor, op, left, right),
    }
}

/// A division by a power of two is a multiplication by its reciprocal, if that is exact.
fn floating_point(editor: &mut Editor, op: BinaryOp, left: NodeId, right: NodeId) -> Option<NodeId> {
    let reciprocal = match (op, editor.op(right)) {
        (Divide, Op::Constant(Constant::Float(bits))) if bits << 9 == 0 => {
            Some(f32::from_bits(bits).recip()).filter(|it| it.is_normal()).map(|it| Constant::Float(it.to_bits()))
        }
        (Divide, Op::Constant(Constant::Double(bits))) if bits << 12 == 0 => {
            Some(f64::from_bits(bits).recip()).filter(|it| it.is_normal()).map(|it| Constant::Double(it.to_bits()))
        }
        _ => None,
    };
    let reciprocal = editor.constant(reciprocal?);
    Some(editor.binary(Multiply, left, reciprocal))
}

fn with_constant(editor: &mut Editor, op: BinaryOp, left: NodeId, constant: i64) -> Option<NodeId> {
    let (values, bits) = (editor.integers(left), editor.repr(left).bits());
    if matches!(op, Add | Multiply | And | Or | Xor)
        && let Some((inner, first)) = editor.as_binary_by(left, op)
    {
        return Some(editor.binary_by(op, inner, op.evaluate(first, constant, bits)?));
    }
    Some(match (op, constant) {
        (Add | Xor, 0) | (Multiply | Divide, 1) => left,
        (Add, _) => {
            let (minuend, subtrahend) = as_difference_from_constant(editor, left)?;
            let minuend = editor.integer(editor.repr(left), minuend.wrapping_add(constant));
            editor.binary(Subtract, minuend, subtrahend)
        }
        (Subtract, _) => editor.binary_by(Add, left, constant.wrapping_neg()),
        (Multiply | Divide, -1) => editor.unary(UnaryOp::Negate, left),
        (Multiply, 2..) if constant.count_ones() == 1 => editor.binary_by(ShiftLeft, left, constant.ilog2().into()),
        (Remainder, _) if values.min() >= 0 && values.max() < constant => left,
        (And, _) if values.zeros() | constant as u64 == u64::MAX => left,
        (Or, _) if !values.ones() & constant as u64 == 0 => left,
        (And, 0..=0xffff) => {
            let narrowed = editor.operand_of(left, Op::Convert(Conversion::ToShort));
            let narrowed =
                narrowed.or(editor.operand_of(left, Op::Convert(Conversion::ToByte)).filter(|_| constant <= 0xff));
            editor.binary_by(And, narrowed?, constant)
        }
        _ => return None,
    })
}

fn with_variable(editor: &mut Editor, op: BinaryOp, left: NodeId, right: NodeId) -> Option<NodeId> {
    let either_way = |rule: &dyn Fn(NodeId, NodeId) -> Option<NodeId>| rule(left, right).or_else(|| rule(right, left));
    match op {
        And | Or if left == right => Some(left),
        Subtract | Xor if left == right => Some(editor.zero(editor.repr(left))),
        Add => sum(editor, left, right).or_else(|| sum(editor, right, left)),
        Subtract => difference(editor, left, right),
        Multiply => {
            let (left, right) = (editor.operand_of(left, NEGATE)?, editor.operand_of(right, NEGATE)?);
            Some(editor.binary(Multiply, left, right))
        }
        And => either_way(&|outer, repeated| absorbed(editor, [And, Or], outer, repeated)),
        Xor => either_way(&|outer, repeated| other_operand(editor, outer, Xor, repeated)),
        Or => {
            let absorbed = either_way(&|outer, repeated| absorbed(editor, [Or, And], outer, repeated));
            absorbed.or_else(|| rotation(editor, left, right)).or_else(|| rotation(editor, right, left))
        }
        _ => None,
    }
}

/// `c` and `x`, if the node is `c - x`. The complement of `x` is `-1 - x`.
fn as_difference_from_constant(editor: &Editor, node: NodeId) -> Option<(i64, NodeId)> {
    if let Some((operand, -1)) = editor.as_binary_by(node, Xor) {
        return Some((-1, operand));
    }
    let (left, right) = editor.as_binary(node, Subtract)?;
    Some((editor.integer_constant(left)?, right))
}

fn sum(editor: &mut Editor, first: NodeId, second: NodeId) -> Option<NodeId> {
    if let Some(negated) = editor.operand_of(second, NEGATE) {
        return Some(editor.binary(Subtract, first, negated));
    }
    let (minuend, subtrahend) = editor.as_binary(first, Subtract)?;
    if subtrahend == second {
        return Some(minuend);
    }
    let (_, last) = editor.as_binary(second, Subtract).filter(|&(middle, _)| middle == subtrahend)?;
    Some(editor.binary(Subtract, minuend, last))
}

fn difference(editor: &mut Editor, left: NodeId, right: NodeId) -> Option<NodeId> {
    if editor.integer_constant(left) == Some(0) {
        return Some(editor.unary(UnaryOp::Negate, right));
    }
    if let Some(negated) = editor.operand_of(right, NEGATE) {
        return Some(editor.binary(Add, left, negated));
    }
    let subtracted_from = |node, minuend| editor.as_binary(node, Subtract).filter(|it| it.0 == minuend).map(|it| it.1);
    if let Some(rest) = other_operand(editor, left, Add, right).or_else(|| subtracted_from(right, left)) {
        return Some(rest);
    }
    if let Some(rest) = other_operand(editor, right, Add, left).or_else(|| subtracted_from(left, right)) {
        return Some(editor.unary(UnaryOp::Negate, rest));
    }
    if let (Some(minuend), Some((rest, addend))) = (editor.integer_constant(left), editor.as_binary_by(right, Add)) {
        let minuend = editor.integer(editor.repr(left), minuend.wrapping_sub(addend));
        return Some(editor.binary(Subtract, minuend, rest));
    }
    let (first, second) = editor.as_binary(left, Add)?;
    let without = |common, rest| Some((rest, other_operand(editor, right, Add, common)?));
    let (left, right) = without(first, second).or_else(|| without(second, first))?;
    Some(editor.binary(Subtract, left, right))
}

/// `(x op y) op x` is `x op y`, and `(x dual y) op x` is `x`.
fn absorbed(editor: &Editor, [op, dual]: [BinaryOp; 2], outer: NodeId, repeated: NodeId) -> Option<NodeId> {
    other_operand(editor, outer, op, repeated)
        .map(|_| outer)
        .or(other_operand(editor, outer, dual, repeated).map(|_| repeated))
}

/// `x`, if `node` is `x op known` or `known op x`.
fn other_operand(editor: &Editor, node: NodeId, op: BinaryOp, known: NodeId) -> Option<NodeId> {
    let (left, right) = editor.as_binary(node, op)?;
    if right == known { Some(left) } else { (left == known).then_some(right) }
}

/// `(x << n) | (x >>> (width - n))`.
fn rotation(editor: &mut Editor, high: NodeId, low: NodeId) -> Option<NodeId> {
    let (value, up) = editor.as_binary_by(high, ShiftLeft)?;
    let (other, down) = editor.as_binary_by(low, UnsignedShiftRight)?;
    (value == other && up + down == editor.repr(value).bits().into()).then(|| editor.binary_by(RotateLeft, value, up))
}

fn shift_by_constant(editor: &mut Editor, op: BinaryOp, value: NodeId, count: i64) -> Option<NodeId> {
    let bits = i64::from(editor.repr(value).bits());
    if !(0..bits).contains(&count) {
        return Some(editor.binary_by(op, value, count & (bits - 1)));
    }
    if count == 0 {
        return Some(value);
    }
    let shifted = |inner_op| editor.as_binary_by(value, inner_op).filter(|&(_, first)| first == count).map(|it| it.0);
    // There and back again, a value loses the bits at one end.
    match (op, shifted(ShiftLeft), shifted(ShiftRight).or(shifted(UnsignedShiftRight)), (bits, count)) {
        (UnsignedShiftRight, Some(inner), ..) => {
            return Some(editor.binary_by(And, inner, (u64::MAX >> (64 - bits + count)) as i64));
        }
        (ShiftLeft, _, Some(inner), _) => return Some(editor.binary_by(And, inner, -1 << count)),
        (ShiftRight, Some(inner), _, (32, 24)) => return Some(editor.convert(Conversion::ToByte, inner, Repr::Int)),
        (ShiftRight, Some(inner), _, (32, 16)) => return Some(editor.convert(Conversion::ToShort, inner, Repr::Int)),
        _ => {}
    }
    let (inner, first) = editor.as_binary_by(value, op)?;
    (0..bits - count).contains(&first).then(|| editor.binary_by(op, inner, first + count))
}

/// The count is masked anyway.
fn shift_by_variable(editor: &mut Editor, op: BinaryOp, value: NodeId, count: NodeId) -> Option<NodeId> {
    let (unmasked, mask) = editor.as_binary_by(count, And)?;
    (mask.trailing_ones() >= editor.repr(value).bits().ilog2()).then(|| editor.binary(op, value, unmasked))
}

pub(super) fn convert(editor: &mut Editor, conversion: Conversion, operand: NodeId, to: Repr) -> Option<NodeId> {
    let source = |inner| editor.operand_of(operand, Op::Convert(inner)).filter(|&source| editor.repr(source) == to);
    match conversion {
        Conversion::ToByte => editor.integers(operand).is_within(Integers::full(8)).then_some(operand),
        Conversion::ToShort => editor.integers(operand).is_within(Integers::full(16)).then_some(operand),
        Conversion::Bits => source(Conversion::Bits),
        Conversion::Numeric if to == Repr::Int && editor.repr(operand) == Repr::Long => {
            source(Conversion::Numeric).or(source(Conversion::ZeroExtend))
        }
        // A compressed value is only ever stored, so it needs none of the guards that casts stand for.
        Conversion::Compress => editor.operand_of(editor.uncast(operand), Op::Convert(Conversion::Decompress)),
        _ => None,
    }
}
