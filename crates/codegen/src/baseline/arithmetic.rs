//! The templates of arithmetic, conversions and comparisons.

use super::{MacroAssembler, Translator};
use crate::Width::{W32, W64};
use crate::assembler::Register::{First, Second};
use crate::assembler::{Address, Operations, Relation, compare};
use longship_abi::{ImplicitException, RuntimeCall};
use longship_classfile::{BinaryOp, Kind};

impl<M: MacroAssembler> Translator<'_, M> {
    pub(super) fn binary(&mut self, op: BinaryOp, kind: Kind) {
        self.pop_two(kind, if op.is_shift() { Kind::Int } else { kind });
        let width = crate::Width::of(kind);
        match op {
            BinaryOp::Rem if kind.is_float() => {
                self.pass_to_runtime(&[First, Second]);
                self.call_leaf(if kind == Kind::Float {
                    RuntimeCall::FloatRemainder
                } else {
                    RuntimeCall::DoubleRemainder
                });
                self.code.load(W64, First, Address::RESULT);
            }
            _ if kind.is_float() => self.code.float(op, kind),
            BinaryOp::Div | BinaryOp::Rem => {
                let is_not_zero = compare(width, Second, Relation::NotEqual, 0);
                self.throw_unless(is_not_zero, self.thrower(ImplicitException::DivisionByZero));
                self.code.divide(op, width);
            }
            _ => self.code.integer(op, width, First, Second),
        }
        self.push_result(kind);
    }

    pub(super) fn negate(&mut self, kind: Kind) {
        self.pop(kind);
        self.code.negate(kind);
        self.push_result(kind);
    }

    /// Brings the `int` in `First` into the range of `kind`, if that is narrower.
    pub(super) fn narrow(&mut self, kind: Kind) {
        match kind {
            Kind::Boolean => self.code.integer(BinaryOp::And, W32, First, 1),
            Kind::Byte | Kind::Char | Kind::Short => self.code.load_narrow(kind, First, First),
            _ => {}
        }
    }

    pub(super) fn convert(&mut self, from: Kind, to: Kind) {
        self.pop(from);
        if to.stack_kind() == to {
            self.code.convert(from, to);
        } else {
            self.narrow(to);
        }
        self.push_result(to);
    }

    pub(super) fn compare_longs(&mut self) {
        self.pop_two(Kind::Long, Kind::Long);
        self.code.compare_longs();
        self.push_result(Kind::Int);
    }

    pub(super) fn compare_floats(&mut self, kind: Kind, if_unordered: i8) {
        self.pop_two(kind, kind);
        self.code.compare_floats(kind, if_unordered);
        self.push_result(Kind::Int);
    }
}
