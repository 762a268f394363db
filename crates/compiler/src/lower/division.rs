//! Division by a constant, as a multiplication by its scaled reciprocal.

use crate::edit::Editor;
use crate::ir::BinaryOp::{self, *};
use crate::ir::{Conversion, NodeId, Repr, UnaryOp};

/// The quotient or the remainder, unless the divisor is 0, 1 or -1, which the rules deal with.
pub(crate) fn by_constant(editor: &mut Editor, op: BinaryOp, dividend: NodeId, divisor: i64) -> Option<NodeId> {
    let magnitude = Some(divisor.unsigned_abs()).filter(|&magnitude| magnitude > 1)?;
    if op == Remainder && magnitude.is_power_of_two() && editor.integers(dividend).min() >= 0 {
        return Some(editor.binary_by(And, dividend, (magnitude - 1) as i64));
    }
    let quotient = if magnitude.is_power_of_two() {
        by_power_of_two(editor, dividend, magnitude.ilog2().into())
    } else {
        by_reciprocal(editor, dividend, magnitude)
    };
    Some(match op {
        Remainder => {
            let multiple = editor.binary_by(Multiply, quotient, magnitude as i64);
            editor.binary(Subtract, dividend, multiple)
        }
        _ if divisor < 0 => editor.unary(UnaryOp::Negate, quotient),
        _ => quotient,
    })
}

/// All ones for a negative value, else 0.
fn sign(editor: &mut Editor, value: NodeId) -> NodeId {
    editor.binary_by(ShiftRight, value, i64::from(editor.repr(value).bits()) - 1)
}

/// A shift rounds down, so a negative dividend is first raised by one less than the divisor.
fn by_power_of_two(editor: &mut Editor, dividend: NodeId, exponent: i64) -> NodeId {
    let top = if exponent == 1 { dividend } else { sign(editor, dividend) };
    let bias = editor.binary_by(UnsignedShiftRight, top, i64::from(editor.repr(dividend).bits()) - exponent);
    let biased = editor.binary(Add, dividend, bias);
    editor.binary_by(ShiftRight, biased, exponent)
}

/// The least shift, from `bits` on, with a multiplier `2^shift / divisor`, rounded up, for which
/// `(n * multiplier) >> shift` is `n / divisor` rounded towards zero, less one if `n` is negative.
///
/// Rounding up adds an error of `n * excess / (divisor * 2^shift)`. With `|n| <= 2^(bits - 1)` and the excess below
/// `2^(shift - bits + 1)` that is less than `1 / divisor`, and so never reaches the next integer.
fn reciprocal(divisor: u64, bits: u32) -> (u64, u32) {
    let candidates = (bits..2 * bits).map(|shift| ((1u128 << shift).div_ceil(divisor.into()), shift));
    let mut precise = candidates
        .filter(|&(multiplier, shift)| multiplier * u128::from(divisor) - (1 << shift) < 1 << (shift - bits + 1));
    let (multiplier, shift) = precise.next().expect("the excess is below the divisor, which is below 2^(bits - 1)");
    (multiplier as u64, shift)
}

fn by_reciprocal(editor: &mut Editor, dividend: NodeId, divisor: u64) -> NodeId {
    let repr = editor.repr(dividend);
    let (multiplier, shift) = reciprocal(divisor, repr.bits());
    let rounded_down = if repr == Repr::Int {
        let wide = editor.convert(Conversion::Numeric, dividend, Repr::Long);
        let product = editor.binary_by(Multiply, wide, multiplier as i64);
        let shifted = editor.binary_by(ShiftRight, product, shift.into());
        editor.convert(Conversion::Numeric, shifted, Repr::Int)
    } else {
        let mut high = editor.binary_by(MultiplyHigh, dividend, multiplier as i64);
        if (multiplier as i64) < 0 {
            // The multiplication took the multiplier for 2^64 less than it is.
            high = editor.binary(Add, high, dividend);
        }
        editor.binary_by(ShiftRight, high, i64::from(shift) - 64)
    };
    let sign = sign(editor, dividend);
    editor.binary(Subtract, rounded_down, sign)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Target;
    use crate::ir::{Definition, Graph, Op};
    use crate::testing::FakeVm;
    use crate::types::Type;

    fn evaluate(graph: &Graph, node: NodeId, parameter: i64) -> i64 {
        let (operand, bits) =
            (|index| evaluate(graph, graph.operands(node)[index], parameter), graph.repr(node).bits());
        match graph.op(node) {
            Op::Parameter(_) => parameter,
            Op::Binary(op) => op.evaluate(operand(0), operand(1), bits).unwrap(),
            Op::Unary(UnaryOp::Negate) => Subtract.evaluate(0, operand(0), bits).unwrap(),
            Op::Convert(Conversion::Numeric) => Add.evaluate(operand(0), 0, bits).unwrap(),
            _ => graph.integer_constant(node).unwrap(),
        }
    }

    #[test]
    fn the_reciprocal_is_exact_for_every_narrow_dividend() {
        for divisor in (3..512i64).filter(|divisor| divisor.count_ones() > 1) {
            let (multiplier, shift) = reciprocal(divisor as u64, 10);
            assert!(multiplier < 1 << 10);
            for n in -512..512 {
                assert_eq!(((n * multiplier as i64) >> shift) + i64::from(n < 0), n / divisor, "{n} / {divisor}");
            }
        }
    }

    #[test]
    fn expansions_agree_with_division_at_the_edges() {
        let vm = FakeVm::new();
        for repr in [Repr::Int, Repr::Long] {
            let wrap = |value: i64| Add.evaluate(value, 0, repr.bits()).unwrap();
            let near = |value: i64| [-1, 0, 1].map(|step| wrap(value.wrapping_add(step)));
            let powers = (1..repr.bits()).flat_map(|exponent| near(1 << exponent));
            let samples: Vec<_> =
                powers.chain([6, 10, 641, 1_000_000_007]).flat_map(|it| [it, wrap(it.wrapping_neg())]).collect();
            for (&divisor, op) in samples.iter().flat_map(|divisor| [(divisor, Divide), (divisor, Remainder)]) {
                let mut editor = Editor::new(&vm, Target::default());
                let dividend = editor.add(Definition::new(Op::Parameter(0), repr, &[]), Type::full(repr));
                let Some(result) = by_constant(&mut editor, op, dividend, divisor) else { continue };
                for n in samples.iter().flat_map(|&n| near(n.wrapping_div(divisor) * divisor).into_iter().chain([n])) {
                    assert_eq!(
                        Some(evaluate(&editor, result, n)),
                        op.evaluate(n, divisor, repr.bits()),
                        "{n} {op:?} {divisor}"
                    );
                }
            }
        }
    }
}
