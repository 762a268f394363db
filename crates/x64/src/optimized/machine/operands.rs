//! The values that each instruction reads and writes, and where it needs them.

use super::{Instruction, Packed, Place, RAX, RCX, RDX, Role, ShiftOp, Test, Value};
use crate::convention::Registers;
use crate::cpu::Cpu;
use longship_codegen::machine::{Clobbers, Visitor};
use longship_compiler::interface::Location;

fn visit_packed(visitor: &mut Visitor<impl FnMut(&mut Value, Role)>, packed: &mut Packed, cpu: Cpu) {
    match packed {
        Packed::Operation { result, left, right, .. } => {
            match left {
                Some(left) => visitor.transform(left, result, cpu.avx),
                None => visitor.write(result),
            }
            visitor.source(right);
        }
        Packed::ShiftByImmediate { result, input, .. } | Packed::Narrow { result, input, .. } => {
            visitor.transform(input, result, cpu.avx)
        }
        Packed::Blend { result, mask, if_set, if_clear, .. } => {
            visitor.transform(if_clear, result, true);
            visitor.source(if_set);
            visitor.read(mask);
        }
        Packed::FusedMultiplyAdd { result, left, right, addend, .. } => {
            visitor.transform(addend, result, false);
            visitor.read(left);
            visitor.source(right);
        }
        Packed::Store { address, value, mask, .. } => {
            visitor.address(address);
            mask.iter_mut().chain([value]).for_each(|value| visitor.read(value));
        }
        Packed::Constant { result, .. } => visitor.write(result),
        Packed::Row { result, index, scratch, .. } => {
            visitor.read(index);
            visitor.write(result);
            visitor.visit(scratch, Role::WriteEarly);
        }
        Packed::Call { result, function, arguments } => {
            visitor.visit(function, Role::Read(Place::register(RAX)));
            for (register, argument) in (0..).zip(arguments) {
                visitor.visit(argument, Role::Read(Place::Fixed(Location::FloatRegister(register))));
            }
            visitor.visit(result, Role::Write(Place::of_result::<Registers>(*result)));
        }
        Packed::ZeroUpperHalves | Packed::GuardStub(_) => {}
    }
}

fn visit_test(visitor: &mut Visitor<impl FnMut(&mut Value, Role)>, test: &mut Test) {
    visitor.source(&mut test.left);
    visitor.source(&mut test.right);
}

impl Instruction {
    pub(super) fn for_each_operand(&mut self, cpu: Cpu, visit: impl FnMut(&mut Value, Role)) {
        let mut visitor = Visitor(visit);
        match self {
            Self::Common(common) => common.visit_operands::<Registers>(&mut visitor),
            Self::MultiplyByImmediate { result, left: source, .. }
            | Self::IntegerToFloat { result, input: source, .. } => {
                visitor.source(source);
                visitor.write(result);
            }
            Self::Update { address, source, .. } => {
                visitor.address(address);
                visitor.source(source);
            }
            Self::Lea { result, address, .. } => {
                visitor.address(address);
                visitor.write(result);
            }
            Self::Arithmetic { result, left, right, .. } | Self::Multiply { result, left, right, .. } => {
                visitor.transform(left, result, false);
                visitor.source(right);
            }
            Self::MultiplyHigh { result, left, right, .. } => {
                visitor.visit(left, Role::Read(Place::register(RAX)));
                visitor.source(right);
                visitor.visit(result, Role::Write(Place::register(RDX)));
            }
            Self::Divide { quotient, remainder, left, right, .. } => {
                visitor.visit(left, Role::Read(Place::register(RAX)));
                visitor.visit(right, Role::ReadLate(Place::Register));
                quotient.iter_mut().for_each(|it| visitor.visit(it, Role::Write(Place::register(RAX))));
                remainder.iter_mut().for_each(|it| visitor.visit(it, Role::Write(Place::register(RDX))));
            }
            Self::Unary { result, input, .. } => visitor.transform(input, result, false),
            Self::Bits { result, input, .. }
            | Self::FloatUnary { result, input, .. }
            | Self::FloatToInteger { result, input, .. }
            | Self::Transfer { result, input, .. } => visitor.transform(input, result, true),
            Self::AndNot { result, inverted, other, .. }
            | Self::GatherBits { result, input: inverted, mask: other, .. } => {
                visitor.transform(inverted, result, true);
                visitor.source(other);
            }
            Self::ShiftByImmediate { op, result, input, .. } => {
                visitor.transform(input, result, cpu.bmi2 && *op == ShiftOp::RotateLeft);
            }
            Self::Recode { result, input, .. } => visitor.transform(input, result, false),
            Self::Shift { op, result, input, count, .. } => {
                let has_three_operands = cpu.bmi2 && *op != ShiftOp::RotateLeft;
                visitor.transform(input, result, has_three_operands);
                visitor
                    .visit(count, Role::Read(if has_three_operands { Place::Register } else { Place::register(RCX) }));
            }
            Self::Set { result, test } => {
                visit_test(&mut visitor, test);
                visitor.visit(result, Role::WriteEarly);
            }
            Self::Select { result, test, if_true, if_false, .. } => {
                visitor.transform(if_false, result, false);
                visitor.source(if_true);
                visit_test(&mut visitor, test);
            }
            Self::FloatArithmetic { result, left, right, .. } => {
                visitor.transform(left, result, cpu.avx);
                visitor.source(right);
            }
            Self::FusedMultiplyAdd { result, left, right, addend, .. } => {
                visitor.transform(addend, result, false);
                visitor.read(left);
                visitor.source(right);
            }
            Self::Packed(packed) => visit_packed(&mut visitor, packed, cpu),
            Self::CompareExchange { result, address, expected, new, .. } => {
                visitor.visit(expected, Role::Read(Place::register(RAX)));
                visitor.read(new);
                visitor.address(address);
                visitor.visit(result, Role::Write(Place::register(RAX)));
            }
            Self::Exchange { result, address, input, .. } => {
                visitor.transform(input, result, false);
                visitor.address(address);
            }
            Self::LoadPair { result, address, scratch } => {
                visitor.address(address);
                visitor.write(result);
                visitor.visit(scratch, Role::WriteEarly);
            }
            Self::StorePair { address, words, scratch } => {
                visitor.address(address);
                words.iter_mut().for_each(|word| visitor.read(word));
                visitor.visit(scratch, Role::WriteEarly);
            }
            Self::Branch(test) => visit_test(&mut visitor, test),
        }
    }

    pub(super) fn destroyed_registers(&self) -> Clobbers {
        match self {
            Self::Common(common) => common.clobbers::<Registers>(),
            Self::Packed(packed) if matches!(**packed, Packed::Call { .. }) => Clobbers::Scratch,
            Self::MultiplyHigh { .. } | Self::Divide { quotient: None, .. } => Clobbers::Register(RAX),
            Self::Divide { remainder: None, .. } => Clobbers::Register(RDX),
            _ => Clobbers::Nothing,
        }
    }
}
