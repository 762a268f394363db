//! The instructions that compute numbers.

use super::Parser;
use crate::interface::{ImplicitException, Kernel};
use crate::ir::{Alias, BinaryOp, Condition, Conversion, Definition, InternalOp, Op, Repr, UnaryOp};
use longship_classfile::{BinaryOp as Opcode, Kind};

impl Parser<'_, '_, '_> {
    pub(super) fn increment(&mut self, slot: u16, amount: i16) {
        let local = &mut self.slots[usize::from(slot)];
        *local = self.builder.binary_by(BinaryOp::Add, *local, amount.into());
    }

    pub(super) fn binary(&mut self, opcode: Opcode, kind: Kind) -> Option<()> {
        let op = match opcode {
            Opcode::Add => BinaryOp::Add,
            Opcode::Sub => BinaryOp::Subtract,
            Opcode::Mul => BinaryOp::Multiply,
            Opcode::Div => BinaryOp::Divide,
            Opcode::Rem => BinaryOp::Remainder,
            Opcode::Shl => BinaryOp::ShiftLeft,
            Opcode::Shr => BinaryOp::ShiftRight,
            Opcode::Ushr => BinaryOp::UnsignedShiftRight,
            Opcode::And => BinaryOp::And,
            Opcode::Or => BinaryOp::Or,
            Opcode::Xor => BinaryOp::Xor,
        };
        let (repr, operands) = (Repr::of(kind), [self.operand(0), self.operand(1)]);
        let result = match (op, repr) {
            (BinaryOp::Remainder, Repr::Float | Repr::Double) => {
                let kernel = if repr == Repr::Float { Kernel::RemainderFloat } else { Kernel::RemainderDouble };
                self.builder.append(Op::Kernel(kernel, Alias::Immutable), repr, &operands, None)
            }
            (BinaryOp::Divide | BinaryOp::Remainder, Repr::Int | Repr::Long) => {
                let is_not_zero = self.builder.compare_with(Condition::NotEqual, operands[1], 0);
                self.throw_unless(is_not_zero, ImplicitException::DivisionByZero, &[])?;
                let division = Definition::new(Op::Binary(op), repr, &operands).after(self.builder.place);
                self.builder.make(division)
            }
            _ => self.builder.binary(op, operands[0], operands[1]),
        };
        self.finish(Some(result));
        Some(())
    }

    pub(super) fn negate(&mut self) {
        let operand = self.operand(0);
        let result = self.builder.unary(UnaryOp::Negate, operand);
        self.finish(Some(result));
    }

    pub(super) fn convert(&mut self, to: Kind) {
        let operand = self.operand(0);
        let result = match to {
            Kind::Byte | Kind::Char | Kind::Short => self.builder.narrowed_to(to, operand),
            _ => self.builder.convert(Conversion::Numeric, operand, Repr::of(to)),
        };
        self.finish(Some(result));
    }

    pub(super) fn compare(&mut self, unordered: i8) {
        let definition =
            Definition::new(InternalOp::Compare(unordered), Repr::Int, &[self.operand(0), self.operand(1)]);
        let result = self.builder.make(definition);
        self.finish(Some(result));
    }
}
