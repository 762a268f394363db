//! Each pure operation on edge values, with its operands in registers, as constants and in memory.

use crate::builder::Builder;
use crate::semantics::{NUMBERS, edge_values};
use crate::world::{DATA, object};
use crate::{check, check_on};
use longship_compiler::ir::BinaryOp::*;
use longship_compiler::ir::{BinaryOp, Conversion, NodeId, Op, Repr, Storage, UnaryOp};
use longship_x64::cpu::Cpu;
use longship_x64::optimized::target;

pub const INTEGER_OPS: [BinaryOp; 12] =
    [Add, Subtract, Multiply, Divide, Remainder, And, Or, Xor, ShiftLeft, ShiftRight, UnsignedShiftRight, RotateLeft];
pub const FLOAT_OPS: [BinaryOp; 6] = [Add, Subtract, Multiply, Divide, Min, Max];

pub fn singles(repr: Repr) -> Vec<Vec<u64>> {
    edge_values(repr).into_iter().map(|value| vec![value]).collect()
}

pub fn pairs(left: Repr, right: Repr) -> Vec<Vec<u64>> {
    let rights = edge_values(right);
    edge_values(left).into_iter().flat_map(|left| rights.iter().map(move |&right| vec![left, right])).collect()
}

pub fn storage_of(repr: Repr) -> Storage {
    [Storage::I32, Storage::I64, Storage::F32, Storage::F64].into_iter().find(|storage| storage.repr() == repr).unwrap()
}

/// Each operation with its representation, that of its second operand, and whether that may be zero.
fn binary_ops() -> Vec<(BinaryOp, Repr, Repr, bool)> {
    let integers = [Repr::Int, Repr::Long].into_iter().flat_map(|repr| INTEGER_OPS.map(|op| (op, repr)));
    let integers = integers.chain([(UnsignedDivide, Repr::Int), (UnsignedDivide, Repr::Long)]);
    let floats = [Repr::Float, Repr::Double].into_iter().flat_map(|repr| FLOAT_OPS.map(|op| (op, repr)));
    let ops = integers.chain(floats).chain([(MultiplyHigh, Repr::Long), (UnsignedMultiplyHigh, Repr::Long)]);
    ops.map(|(op, repr)| {
        (
            op,
            repr,
            if op.is_shift() { Repr::Int } else { repr },
            repr.is_float() || !matches!(op, Divide | UnsignedDivide | Remainder),
        )
    })
    .collect()
}

#[test]
fn binary_operations_on_registers_and_memory() {
    for (op, repr, right_repr, allows_zero) in binary_ops() {
        let mut cases = pairs(repr, right_repr);
        cases.retain(|case| allows_zero || case[1] != 0);
        cases.iter_mut().for_each(|case| case.push(object(0)));
        for is_in_memory in [false, true] {
            let (mut builder, [left, mut right, holder]) = Builder::new([repr, right_repr, Repr::Reference]);
            if is_in_memory {
                builder.store(storage_of(right_repr), holder, DATA, None, right);
                right = builder.load(storage_of(right_repr), holder, DATA, None);
            }
            let result = builder.binary(op, left, right);
            check(&builder.finish(result), &cases);
        }
    }
}

#[test]
fn binary_operations_on_constants() {
    for (op, repr, right_repr, allows_zero) in binary_ops() {
        for constant in edge_values(right_repr).into_iter().filter(|&constant| allows_zero || constant != 0) {
            let (mut builder, [left]) = Builder::new([repr]);
            let result = builder.with_constant(op, left, constant as i64);
            check(&builder.finish(result), &singles(repr));
        }
    }
}

#[test]
fn binary_operations_on_one_value_twice() {
    for (op, repr, _, allows_zero) in binary_ops().into_iter().filter(|op| op.1 == op.2) {
        let (mut builder, [value]) = Builder::new([repr]);
        let result = builder.binary(op, value, value);
        let mut cases = singles(repr);
        cases.retain(|case| allows_zero || case[0] != 0);
        check(&builder.finish(result), &cases);
    }
}

#[test]
fn unary_operations() {
    use UnaryOp::*;
    let offered = target(Cpu::detect());
    for repr in NUMBERS {
        let (always, optional, is_offered): (&[_], &[_], _) = if repr.is_float() {
            (&[Negate, Abs, SquareRoot], &[Floor, Ceiling, RoundToEven], offered.has_rounding && repr == Repr::Double)
        } else {
            (&[Negate, ReverseBytes], &[LeadingZeros, TrailingZeros, BitCount], offered.has_bit_counts)
        };
        let program = |op, result_repr| {
            let (mut builder, [input]) = Builder::new([repr]);
            let result = builder.node(Op::Unary(op), result_repr, &[input]);
            builder.finish(result)
        };
        always.iter().for_each(|&op| check(&program(op, repr), &singles(repr)));
        for &op in optional.iter().filter(|_| is_offered) {
            for cpu in [Cpu::detect(), Cpu { avx: false, ..Cpu::detect() }] {
                check_on(cpu, &program(op, if repr.is_float() { repr } else { Repr::Int }), &singles(repr));
            }
        }
    }
}

#[test]
fn bit_gathering() {
    let cpu = Cpu::detect();
    for (op, repr) in [ExtractBits, DepositBits].into_iter().flat_map(|op| [(op, Repr::Int), (op, Repr::Long)]) {
        let (mut builder, operands) = Builder::new([repr, repr]);
        let result = builder.node(Op::Binary(op), repr, &operands);
        if target(cpu).has_bit_gathering {
            check_on(cpu, &builder.finish(result), &pairs(repr, repr));
        }
    }
}

#[test]
fn conversions() {
    use Repr::{Double, Float, Int, Long};
    let casts = NUMBERS.into_iter().flat_map(|from| NUMBERS.map(|to| (Conversion::Numeric, from, to)));
    let bits =
        [(Int, Float), (Float, Int), (Long, Double), (Double, Long)].map(|(from, to)| (Conversion::Bits, from, to));
    let extensions =
        [(Conversion::ZeroExtend, Int, Long), (Conversion::ToByte, Int, Int), (Conversion::ToShort, Int, Int)];
    for (conversion, from, to) in casts.filter(|cast| cast.1 != cast.2).chain(bits).chain(extensions) {
        let (mut builder, [input]) = Builder::new([from]);
        let result = builder.convert(conversion, to, input);
        check(&builder.finish(result), &singles(from));
    }
}

#[test]
fn a_quotient_with_its_remainder() {
    for (op, repr) in [Divide, UnsignedDivide].into_iter().flat_map(|op| [(op, Repr::Int), (op, Repr::Long)]) {
        let mut cases = pairs(repr, repr);
        cases.retain(|case| case[1] != 0);
        for uses_quotient in [false, true] {
            let (mut builder, [dividend, divisor]) = Builder::new([repr, repr]);
            let quotient = builder.binary(op, dividend, divisor);
            let [remainder, again] = [[quotient, divisor], [divisor, quotient]].map(|[a, b]| {
                let product = builder.binary(Multiply, a, b);
                builder.binary(Subtract, dividend, product)
            });
            let sum = builder.binary(Add, remainder, again);
            let result = builder.binary(Xor, sum, if uses_quotient { quotient } else { divisor });
            check(&builder.finish(result), &cases);
        }
    }
}

#[test]
fn the_low_bits_of_a_widened_number() {
    for mask in [0xff, 0xffff, 0xffff_ffff] {
        let (mut builder, [number]) = Builder::new([Repr::Int]);
        let wide = builder.convert(Conversion::Numeric, Repr::Long, number);
        let result = builder.with_constant(And, wide, mask);
        check(&builder.finish(result), &singles(Repr::Int));
    }
}

#[test]
fn operations_that_share_an_instruction() {
    type Pattern = fn(&mut Builder, NodeId, NodeId) -> [NodeId; 2];
    let patterns: [(BinaryOp, Pattern); 7] = [
        (Add, |builder, a, b| [builder.with_constant(ShiftLeft, a, 3), b]),
        (Add, |builder, a, _| [builder.with_constant(ShiftLeft, a, 2), builder.constant(builder.repr(a), 12)]),
        (Add, |builder, a, b| [builder.binary(Add, a, b), builder.constant(builder.repr(a), -200i64 as u64)]),
        (And, |builder, a, b| [b, builder.with_constant(Xor, a, -1)]),
        (And, |builder, a, _| [a, builder.with_constant(Add, a, -1)]),
        (And, |builder, a, b| [b, builder.with_constant(Add, a, -1)]),
        (And, |builder, a, _| [builder.node(Op::Unary(UnaryOp::Negate), builder.repr(a), &[a]), a]),
    ];
    for repr in [Repr::Int, Repr::Long] {
        for (op, pattern) in patterns {
            let (mut builder, [a, b]) = Builder::new([repr, repr]);
            let [left, right] = pattern(&mut builder, a, b);
            let result = builder.binary(op, left, right);
            check(&builder.finish(result), &pairs(repr, repr));
        }
    }
}
