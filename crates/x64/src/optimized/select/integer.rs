//! Integer arithmetic.

use super::Selector;
use crate::optimized::machine;
use crate::optimized::machine::{Address, ArithmeticOp, BitsOp, Instruction, Read, ShiftOp, Source, Width};
use longship_compiler::ir::{BinaryOp, NodeId, Op, UnaryOp};

/// The two-operand instruction for an operation, if it has one that also works in memory.
pub fn arithmetic_op(op: BinaryOp) -> Option<ArithmeticOp> {
    match op {
        BinaryOp::Add => Some(ArithmeticOp::Add),
        BinaryOp::Subtract => Some(ArithmeticOp::Subtract),
        BinaryOp::And => Some(ArithmeticOp::And),
        BinaryOp::Or => Some(ArithmeticOp::Or),
        BinaryOp::Xor => Some(ArithmeticOp::Xor),
        _ => None,
    }
}

impl Selector<'_> {
    pub(super) fn integer_unary(&mut self, node: NodeId, op: UnaryOp) {
        let [input] = self.operands(node);
        match op {
            UnaryOp::Negate => self.in_place(node, machine::UnaryOp::Negate, input),
            UnaryOp::ReverseBytes => self.in_place(node, machine::UnaryOp::ReverseBytes, input),
            UnaryOp::BitCount => self.bits(node, BitsOp::Count, input),
            UnaryOp::LeadingZeros => self.bits(node, BitsOp::LeadingZeros, input),
            UnaryOp::TrailingZeros => self.bits(node, BitsOp::TrailingZeros, input),
            _ => unreachable!("{op:?} is no integer operation"),
        }
    }

    fn in_place(&mut self, node: NodeId, op: machine::UnaryOp, input: NodeId) {
        let (width, result, input) = (self.width(input), self.result(node), self.value(input));
        self.push(Instruction::Unary { op, width, result, input });
    }

    fn bits(&mut self, node: NodeId, op: BitsOp, input: NodeId) {
        let (width, result, input) = (self.width(input), self.result(node), self.value(input));
        self.push(Instruction::Bits { op, width, result, input });
    }

    pub(super) fn integer_binary(&mut self, node: NodeId, op: BinaryOp) {
        let operands = self.operands(node);
        let [left, right] = if op.is_commutative() { self.commuted(operands) } else { operands };
        let (width, result) = (self.width(node), self.result(node));
        match op {
            BinaryOp::Add => self.add(node, left, right),
            BinaryOp::Subtract => match self.division_leaving(left, right) {
                Some(division) => {
                    self.result(division);
                    self.remainders.insert(division, result);
                }
                None => self.arithmetic(node, ArithmeticOp::Subtract, left, right),
            },
            BinaryOp::And => self.and(node, left, right),
            BinaryOp::Or => self.arithmetic(node, ArithmeticOp::Or, left, right),
            BinaryOp::Xor if self.immediate(right) == Some(-1) => self.in_place(node, machine::UnaryOp::Not, left),
            BinaryOp::Xor => self.arithmetic(node, ArithmeticOp::Xor, left, right),
            BinaryOp::Multiply => self.multiply(node, left, right),
            BinaryOp::MultiplyHigh | BinaryOp::UnsignedMultiplyHigh => {
                // `rax` is destroyed, which a constant can afford best.
                let [left, right] =
                    if self.graph.integer_constant(right).is_some() { [right, left] } else { [left, right] };
                let (left, right) = (self.value(left), self.register_or_memory(right));
                self.push(Instruction::MultiplyHigh { is_signed: op == BinaryOp::MultiplyHigh, result, left, right });
            }
            BinaryOp::Divide | BinaryOp::UnsignedDivide | BinaryOp::Remainder => {
                let is_signed = op != BinaryOp::UnsignedDivide;
                let may_overflow = is_signed && self.graph.integer_constant(right).is_none_or(|divisor| divisor == -1);
                let (left, right) = self.distinct_values(left, right);
                let (quotient, remainder) = match op {
                    BinaryOp::Remainder => (None, Some(result)),
                    _ => (Some(result), self.remainders.remove(&node)),
                };
                self.push(Instruction::Divide { is_signed, may_overflow, width, quotient, remainder, left, right });
            }
            BinaryOp::ExtractBits | BinaryOp::DepositBits => {
                let (input, mask) = (self.value(left), self.register_or_memory(right));
                self.push(Instruction::GatherBits {
                    deposits: op == BinaryOp::DepositBits,
                    width,
                    result,
                    input,
                    mask,
                });
            }
            BinaryOp::Min | BinaryOp::Max => unreachable!("{op:?} is no integer operation"),
            BinaryOp::ShiftLeft => self.shift(node, ShiftOp::Left, left, right),
            BinaryOp::ShiftRight => self.shift(node, ShiftOp::Right, left, right),
            BinaryOp::UnsignedShiftRight => self.shift(node, ShiftOp::UnsignedRight, left, right),
            BinaryOp::RotateLeft => self.shift(node, ShiftOp::RotateLeft, left, right),
        }
    }

    /// The division in this block whose remainder is `dividend - product`. Its instruction has that at no cost.
    fn division_leaving(&self, dividend: NodeId, product: NodeId) -> Option<NodeId> {
        let [a, b] = self.foldable_binary(product, BinaryOp::Multiply)?;
        let is_division = |&[division, divisor]: &[NodeId; 2]| {
            matches!(self.graph.op(division), Op::Binary(BinaryOp::Divide | BinaryOp::UnsignedDivide))
                && self.operands(division) == [dividend, divisor]
                && self.facts.block(division) == Some(self.block)
                && !self.remainders.contains_key(&division)
        };
        [[a, b], [b, a]].into_iter().find(is_division).map(|[division, _]| division)
    }

    fn arithmetic(&mut self, node: NodeId, op: ArithmeticOp, left: NodeId, right: NodeId) {
        let (width, result, left, right) = (self.width(node), self.result(node), self.value(left), self.source(right));
        self.push(Instruction::Arithmetic { op, width, result, left, right });
    }

    fn lea(&mut self, node: NodeId, address: Address) {
        let (width, result) = (self.width(node), self.result(node));
        self.push(Instruction::Lea { width, result, address });
    }

    /// Uses `lea` where that saves a shift, a second addition or a copy.
    fn add(&mut self, node: NodeId, left: NodeId, right: NodeId) {
        let is_register =
            |this: &Self, node| !matches!(this.graph.op(node), Op::Constant(_)) && !this.is_foldable_load(node);
        let address = match self.immediate(right) {
            Some(displacement) => match self.foldable_binary(left, BinaryOp::Add) {
                Some([a, b]) if is_register(self, a) && is_register(self, b) => self.sum(a, b).displaced(displacement),
                _ => match self.scaled(left) {
                    Some((index, shift)) => Address { base: None, index: Some(self.value(index)), shift, displacement },
                    None if self.dies_here(left) => return self.arithmetic(node, ArithmeticOp::Add, left, right),
                    None => Address::based(self.value(left), displacement),
                },
            },
            None if !is_register(self, right) => return self.arithmetic(node, ArithmeticOp::Add, left, right),
            None if self.scaled(left).or(self.scaled(right)).is_some() || !self.dies_here(left) => {
                self.sum(left, right)
            }
            None => return self.arithmetic(node, ArithmeticOp::Add, left, right),
        };
        self.lea(node, address);
    }

    fn sum(&mut self, a: NodeId, b: NodeId) -> Address {
        let (base, (index, shift)) = match (self.scaled(a), self.scaled(b)) {
            (Some(scaled), None) => (b, scaled),
            (_, scaled) => (a, scaled.unwrap_or((b, 0))),
        };
        Address { base: Some(self.value(base)), index: Some(self.value(index)), shift, displacement: 0 }
    }

    /// The operand and the count of a foldable shift that an address can do.
    fn scaled(&self, node: NodeId) -> Option<(NodeId, u8)> {
        let [index, count] = self.foldable_binary(node, BinaryOp::ShiftLeft)?;
        self.immediate(count).filter(|count| (1..=3).contains(count)).map(|count| (index, count as u8))
    }

    fn and(&mut self, node: NodeId, left: NodeId, right: NodeId) {
        let (width, result) = (self.width(node), self.result(node));
        match self.graph.integer_constant(right) {
            Some(0xff) => return self.extend(node, Read::Unsigned(Width::W8), left),
            Some(0xffff) => return self.extend(node, Read::Unsigned(Width::W16), left),
            Some(0xffff_ffff) => return self.extend(node, Read::Unsigned(Width::W32), left),
            Some(mask @ 0..0xffff_ffff) => {
                let (left, right) = (self.value(left), Source::Immediate(mask as i32));
                return self.push(Instruction::Arithmetic {
                    op: ArithmeticOp::And,
                    width: Width::W32,
                    result,
                    left,
                    right,
                });
            }
            _ => {}
        }
        for [derived, other] in [[left, right], [right, left]] {
            if !self.cpu.bmi1 || !self.is_foldable(derived) {
                continue;
            }
            match (self.graph.op(derived), self.graph.operands(derived)) {
                (Op::Binary(BinaryOp::Xor), &[inverted, ones]) if self.immediate(ones) == Some(-1) => {
                    let (inverted, other) = (self.value(inverted), self.register_or_memory(other));
                    return self.push(Instruction::AndNot { width, result, inverted, other });
                }
                (Op::Binary(BinaryOp::Add), &[input, step]) if input == other && self.immediate(step) == Some(-1) => {
                    return self.bits(node, BitsOp::ClearLowest, input);
                }
                (Op::Unary(UnaryOp::Negate), &[input]) if input == other => {
                    return self.bits(node, BitsOp::IsolateLowest, input);
                }
                _ => {}
            }
        }
        self.arithmetic(node, ArithmeticOp::And, left, right);
    }

    fn multiply(&mut self, node: NodeId, left: NodeId, right: NodeId) {
        let (width, result) = (self.width(node), self.result(node));
        match self.immediate(right) {
            Some(factor @ (3 | 5 | 9)) => {
                let input = Some(self.value(left));
                self.lea(node, Address { base: input, index: input, shift: factor.ilog2() as u8, displacement: 0 });
            }
            // A shift and an addition take two cycles where a multiplication takes three. Hash codes wait on this.
            Some(factor @ 3..=0x4000_0001) if (factor + 1).count_ones() == 1 || (factor - 1).count_ones() == 1 => {
                let (op, power) = match (factor + 1).count_ones() {
                    1 => (ArithmeticOp::Subtract, factor + 1),
                    _ => (ArithmeticOp::Add, factor - 1),
                };
                let (input, shifted, count) =
                    (self.value(left), self.function.new_value(result.class), power.ilog2() as u8);
                self.push(Instruction::ShiftByImmediate { op: ShiftOp::Left, width, result: shifted, input, count });
                self.push(Instruction::Arithmetic { op, width, result, left: shifted, right: Source::Register(input) });
            }
            Some(right) => {
                // The pool is addressed from the instruction's end, so it does not go with an immediate.
                let left = match self.graph.op(left) {
                    Op::Constant(_) => Source::Register(self.value(left)),
                    _ => self.register_or_memory(left),
                };
                self.push(Instruction::MultiplyByImmediate { width, result, left, right });
            }
            None => {
                let (left, right) = (self.value(left), self.register_or_memory(right));
                self.push(Instruction::Multiply { width, result, left, right });
            }
        }
    }

    fn shift(&mut self, node: NodeId, op: ShiftOp, input: NodeId, count: NodeId) {
        let (width, result) = (self.width(node), self.result(node));
        match self.immediate(count).map(|count| count as u8 % width.bits()) {
            Some(1) if op == ShiftOp::Left => {
                let input = Some(self.value(input));
                self.lea(node, Address { base: input, index: input, shift: 0, displacement: 0 });
            }
            Some(count) => {
                let input = self.value(input);
                self.push(Instruction::ShiftByImmediate { op, width, result, input, count });
            }
            None => {
                let (input, count) = self.distinct_values(input, count);
                self.push(Instruction::Shift { op, width, result, input, count });
            }
        }
    }
}
