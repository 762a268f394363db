//! Rules for vectors, most of which make use of constant ones.

use crate::edit::Editor;
use crate::ir::BinaryOp::{self, *};
use crate::ir::{Condition, Conversion, Definition, Lane, Lanes, NodeId, Op, UnaryOp, VectorOp};

/// How far a rule looks through operands.
const MAX_DEPTH: u32 = 3;

pub(super) fn simplify(editor: &mut Editor, op: VectorOp, lanes: Lanes, definition: &Definition) -> Option<NodeId> {
    let operands = &definition.operands[..];
    if let Some(elements) = evaluate(editor, op, lanes, operands) {
        // It stays where the vectorizer has pinned what it is made of.
        let control = definition.control.or_else(|| operands.iter().find_map(|&operand| editor.control(operand)));
        let constant = editor.simd(lanes).sequence(|index| elements[index as usize]);
        return Some(editor.make(Definition { control, ..editor.definition(constant).clone() }));
    }
    match (op, operands) {
        (VectorOp::Broadcast, &[scalar]) => {
            let source = editor.operand_of(scalar, Op::Convert(Conversion::Bits))?;
            Some(editor.make(Definition { operands: [source].into_iter().collect(), ..definition.clone() }))
        }
        // Complements move outwards, where most meet an operation that takes them for nothing.
        (VectorOp::AndNot, &[left, right]) => {
            let right = complemented(editor, lanes, right)?;
            let mut simd = editor.simd(lanes);
            let either = simd.binary(Or, left, right);
            Some(simd.not(either))
        }
        (VectorOp::MaskBits, &[mask]) if let Some(inverse) = complemented(editor, lanes, mask) => {
            let bits = editor.simd(lanes).mask_bits(inverse);
            Some(editor.binary_by(Xor, bits, (((1i64 << lanes.count) - 1) as i32).into()))
        }
        (VectorOp::MaskBits, &[mask]) => {
            let set = editor.simd(lanes).constant_lanes(mask)?;
            Some(editor.int(set.iter().rev().fold(0, |bits, &lane| bits << 1 | i32::from(lane < 0))))
        }
        (VectorOp::Binary(op), &[left, right]) => binary(editor, op, lanes, left, right)
            .or_else(|| op.is_commutative().then(|| binary(editor, op, lanes, right, left))?),
        (VectorOp::Compare(Condition::Equal), &[left, right]) if left == right => Some(editor.simd(lanes).splat(-1)),
        (VectorOp::Blend, &[mask, if_set, if_clear]) => blend(editor, lanes, mask, [if_set, if_clear]),
        _ => None,
    }
}

/// What `vector` is the complement of.
fn complemented(editor: &mut Editor, lanes: Lanes, vector: NodeId) -> Option<NodeId> {
    let (Op::Vector(VectorOp::Binary(Xor), _), &[left, right]) = (editor.op(vector), editor.operands(vector)) else {
        return None;
    };
    let simd = editor.simd(lanes);
    simd.is_splat(right, -1).then_some(left).or(simd.is_splat(left, -1).then_some(right))
}

/// Whether each lane is an absolute value, or the greatest of some.
fn is_magnitude(editor: &Editor, lanes: Lanes, vector: NodeId, depth: u32) -> bool {
    match editor.op(vector) {
        Op::Vector(VectorOp::Unary(UnaryOp::Abs), own) => own == lanes,
        Op::Vector(VectorOp::Binary(Max), own) if own == lanes.of(lanes.lane.as_integer()) && depth > 0 => {
            editor.operands(vector).iter().all(|&operand| is_magnitude(editor, lanes, operand, depth - 1))
        }
        _ => false,
    }
}

/// What `node` shifts that way by 16 bits.
fn shifted_by_half(editor: &mut Editor, lanes: Lanes, node: NodeId, op: BinaryOp) -> Option<NodeId> {
    let &[value, count] = editor.operands(node) else { return None };
    let is_shift = editor.op(node) == Op::Vector(VectorOp::Shift(op), lanes);
    (is_shift && editor.simd(Lanes { lane: Lane::I64, count: 1 }).is_splat(count, 16)).then_some(value)
}

/// The two signed halves of each lane, added to each other or in turn to a total. That is how sums of shorts are widened.
fn add_halves(editor: &mut Editor, lanes: Lanes, left: NodeId, right: NodeId) -> Option<NodeId> {
    let inner = shifted_by_half(editor, lanes, right, ShiftRight)?;
    let lower_of = shifted_by_half(editor, lanes, inner, ShiftLeft);
    let is_sum = editor.op(left) == Op::Vector(VectorOp::Binary(Add), lanes);
    let terms = match *editor.operands(left) {
        [first, second] if is_sum => vec![(first, Some(second)), (second, Some(first))],
        _ => vec![(left, None)],
    };
    let (whole, total) = terms.into_iter().find_map(|(term, total)| {
        let other = shifted_by_half(editor, lanes, term, ShiftRight)?;
        let whole = lower_of
            .filter(|&whole| whole == other)
            .or(shifted_by_half(editor, lanes, other, ShiftLeft).filter(|&whole| whole == inner))?;
        Some((whole, total))
    })?;
    let mut simd = editor.simd(lanes);
    let ones = simd.splat(0x1_0001);
    let sum = simd.node(VectorOp::MultiplyAddHalves, &[whole, ones]);
    Some(total.map_or(sum, |total| simd.binary(Add, total, sum)))
}

fn binary(editor: &mut Editor, op: BinaryOp, lanes: Lanes, left: NodeId, right: NodeId) -> Option<NodeId> {
    if op == Max && lanes.lane.is_float() && [left, right].iter().all(|&it| is_magnitude(editor, lanes, it, MAX_DEPTH))
    {
        // Without a sign the bits are in the order of the numbers, with every NaN above them.
        return Some(editor.simd(lanes.of(lanes.lane.as_integer())).binary(Max, left, right));
    }
    if (op, lanes.lane) == (Add, Lane::I32)
        && let Some(sum) = add_halves(editor, lanes, left, right)
    {
        return Some(sum);
    }
    let inverse = complemented(editor, lanes, right);
    let mut simd = editor.simd(lanes);
    let is_integer = !lanes.lane.is_float();
    match op {
        Add | Subtract | Or | Xor if is_integer && simd.is_splat(right, 0) => Some(left),
        Add if !is_integer && simd.is_splat(right, -1 << (lanes.lane.bits() - 1)) => Some(left),
        Multiply if is_integer && simd.is_splat(right, 1) => Some(left),
        And if simd.is_splat(right, 0) => Some(right),
        And if let Some(inverse) = inverse => Some(simd.node(VectorOp::AndNot, &[inverse, left])),
        And => {
            let kept = simd.constant_lanes(right)?.into_iter().fold(-1, |common, lane| common & lane);
            (simd.possible_bits(left) & !kept == 0).then_some(left)
        }
        Xor if simd.is_splat(left, -1) => inverse,
        _ => None,
    }
}

fn blend(editor: &mut Editor, lanes: Lanes, mask: NodeId, [if_set, if_clear]: [NodeId; 2]) -> Option<NodeId> {
    let inverse = complemented(editor, lanes, mask);
    let mut simd = editor.simd(lanes.viewed_as(Lane::I8));
    if simd.is_splat(mask, -1) || if_set == if_clear {
        Some(if_set)
    } else if simd.is_splat(mask, 0) {
        Some(if_clear)
    } else if simd.is_splat(if_clear, 0) {
        Some(simd.binary(And, if_set, mask))
    } else if simd.is_splat(if_set, 0) {
        Some(simd.node(VectorOp::AndNot, &[mask, if_clear]))
    } else {
        inverse.map(|inverse| editor.simd(lanes).blend(inverse, if_clear, if_set))
    }
}

/// The lanes of the result, if the operands are constants and the operation is one that indices and masks are computed with.
fn evaluate(editor: &mut Editor, op: VectorOp, lanes: Lanes, operands: &[NodeId]) -> Option<Vec<i64>> {
    if op == VectorOp::Broadcast {
        return Some(vec![editor.constant_bits(operands[0])?; lanes.count.into()]);
    }
    let simd = editor.simd(lanes);
    let inputs: Vec<_> = operands.iter().map(|&operand| simd.constant_lanes(operand)).collect::<Option<_>>()?;
    let is_nan = |bits: i64| match lanes.lane {
        Lane::F32 => f32::from_bits(bits as u32).is_nan(),
        _ => f64::from_bits(bits as u64).is_nan(),
    };
    let lane = |index: usize| {
        let (left, right) = (inputs.first()?[index], inputs.get(1)?[index]);
        Some(match op {
            VectorOp::Binary(And) => left & right,
            VectorOp::Binary(Or) => left | right,
            VectorOp::Binary(Xor) => left ^ right,
            VectorOp::AndNot => !left & right,
            VectorOp::Blend => left & right | !left & inputs[2][index],
            VectorOp::Compare(Condition::FloatEqual) if left == right => -i64::from(!is_nan(left)),
            _ if lanes.lane.is_float() => return None,
            VectorOp::Binary(Add) => left.wrapping_add(right),
            VectorOp::Binary(Subtract) => left.wrapping_sub(right),
            VectorOp::Binary(Multiply) => left.wrapping_mul(right),
            VectorOp::Shift(ShiftLeft) => left.checked_shl(inputs[1][0] as u32)?,
            VectorOp::Compare(Condition::Equal) => -i64::from(left == right),
            VectorOp::Compare(Condition::Greater) => -i64::from(left > right),
            VectorOp::LookUpBytes if right < 0 => 0,
            VectorOp::LookUpBytes => *inputs[0].get(index & !15 | right as usize & 15)?,
            VectorOp::Permute => inputs[0][right as usize & 7],
            _ => return None,
        })
    };
    (0..lanes.count.into()).map(lane).collect()
}
