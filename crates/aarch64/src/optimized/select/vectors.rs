//! Vector accesses and arithmetic.

use super::Selector;
use crate::encoder::vector::*;
use crate::encoder::{Access, float};
use crate::optimized::machine::{Instruction, UNUSED};
use longship_codegen::Width::{W32, W64};
use longship_codegen::machine::{Class, Value};
use longship_compiler::ir::{BinaryOp, Condition, Lane, Lanes, NodeId, Repr, Storage, UnaryOp, VectorOp};

/// The instruction of an operation on two vectors that needs nothing else.
fn single_instruction(op: VectorOp, lane: Lane) -> Option<u32> {
    use BinaryOp::*;
    let unsigned_unless = |is_signed| if is_signed { 0 } else { UNSIGNED };
    let template = match (op, lane) {
        (VectorOp::Binary(And), _) => return Some(AND),
        (VectorOp::Binary(Or), _) => return Some(ORR),
        (VectorOp::Binary(Xor), _) => return Some(EOR),
        (VectorOp::Binary(op), Lane::F32 | Lane::F64) => match op {
            Add => FADD,
            Subtract => FSUB,
            Multiply => FMUL,
            Divide => FDIV,
            Min => FMIN,
            Max => FMAX,
            _ => return None,
        },
        (VectorOp::Binary(Multiply | Min | Max), Lane::I64) => return None,
        (VectorOp::Binary(Add), _) => ADD,
        (VectorOp::Binary(Subtract), _) => SUB,
        (VectorOp::Binary(Multiply), _) => MUL,
        (VectorOp::Binary(Min), _) => SMIN,
        (VectorOp::Binary(Max), _) => SMAX,
        (VectorOp::Unsigned(op), _) => UNSIGNED | if op == Min { SMIN } else { SMAX },
        (VectorOp::Saturating { op, is_signed }, _) => {
            unsigned_unless(is_signed) | if op == Add { SQADD } else { SQSUB }
        }
        (VectorOp::Compare(Condition::Equal), _) => return Some(CMEQ | size(lane.as_integer())),
        (VectorOp::Compare(Condition::Greater), _) => return Some(CMGT | size(lane.as_integer())),
        (VectorOp::Compare(Condition::FloatEqual), _) => FCMEQ,
        _ => return None,
    };
    Some(template | size(lane))
}

fn unary_instruction(op: UnaryOp, lane: Lane) -> u32 {
    size(lane)
        | match (op, lane) {
            (UnaryOp::ReverseBytes, _) => return [ORR, REV16, REV32, REV64][lane.size().ilog2() as usize],
            (UnaryOp::Negate, Lane::F32 | Lane::F64) => FNEG,
            (UnaryOp::Abs, Lane::F32 | Lane::F64) => FABS,
            (UnaryOp::Negate, _) => NEG,
            (UnaryOp::Abs, _) => ABS,
            (UnaryOp::SquareRoot, _) => FSQRT,
            (UnaryOp::RoundToEven, _) => FRINTN,
            (UnaryOp::Floor, _) => FRINTM,
            (UnaryOp::Ceiling, _) => FRINTP,
            _ => unreachable!("vectors have no {op:?}"),
        }
}

/// The integer lanes from `narrow` up to, but without, `wide`.
fn sizes_between(narrow: Lane, wide: Lane) -> impl DoubleEndedIterator<Item = Lane> {
    [Lane::I8, Lane::I16, Lane::I32].into_iter().filter(move |lane| (narrow.size()..wide.size()).contains(&lane.size()))
}

impl Selector<'_> {
    pub(super) fn vector(&mut self, node: NodeId, op: VectorOp, lanes: Lanes) {
        match op {
            VectorOp::Store(access) => return self.store_vector(node, access.storage, lanes),
            VectorOp::MaskedStore(_) => return self.store_masked(node, lanes),
            _ => self.compute(node, op, lanes),
        };
        // The last instruction defines the node's value.
        let value = self.result(node);
        match self.pending.last_mut() {
            Some(
                Instruction::Compute { result, .. }
                | Instruction::Access { value: result, .. }
                | Instruction::VectorConstant { result, .. }
                | Instruction::Row { result, .. }
                | Instruction::VectorCall { result, .. },
            ) => *result = value,
            _ => unreachable!("a sequence ends with its result"),
        }
    }

    pub(super) fn step(&mut self, template: u32, operands: &[Value]) -> Value {
        self.temporary(Class::Vector, template, operands)
    }

    fn steps(&mut self, templates: impl IntoIterator<Item = u32>, input: Value) -> Value {
        templates.into_iter().fold(input, |value, template| self.step(template, &[value]))
    }

    pub(super) fn push_vector(&mut self, instruction: impl FnOnce(Value) -> Instruction) -> Value {
        let result = self.function.new_value(Class::Vector);
        self.push(instruction(result));
        result
    }

    /// A step that also reads its result's register.
    pub(super) fn step_over(&mut self, template: u32, overwritten: Value, [first, second]: [Value; 2]) -> Value {
        self.push_vector(|result| Instruction::Compute {
            template,
            result,
            operands: [first, second, UNUSED],
            overwritten: Some(overwritten),
        })
    }

    fn bytes(&mut self, byte: impl FnMut(usize) -> u8) -> Value {
        self.push_vector(|result| Instruction::VectorConstant { result, bytes: std::array::from_fn(byte) })
    }

    fn blend(&mut self, mask: Value, if_set: Value, if_clear: Value) -> Value {
        self.step_over(BIT, if_clear, [if_set, mask])
    }

    /// Only two general registers are accessed atomically.
    fn store_vector(&mut self, node: NodeId, storage: Storage, lanes: Lanes) {
        let (value, address) = (self.graph.accessed_values(node)[0], self.address(node));
        let value = self.value(value);
        if storage == Storage::Pair {
            let values =
                [float::to_general(W64), EXTRACT_UPPER_HALF].map(|it| self.temporary(Class::Integer, it, &[value]));
            return self.push(Instruction::AccessPair { access: Access::store(W64), values, address });
        }
        let access = Access { scale: lanes.bytes().ilog2() as u8, ..Access::store(W64).float() };
        self.push(Instruction::Access { access, value, address });
    }

    fn load_vector(&mut self, node: NodeId, storage: Storage, lanes: Lanes) -> Value {
        let address = self.address(node);
        if storage == Storage::Pair {
            let values = [(); 2].map(|()| self.function.new_value(Class::Integer));
            self.push(Instruction::AccessPair { access: Access::load(W64), values, address });
            let lower = self.step(float::from_general(W64), &values[..1]);
            return self.step_over(INSERT_UPPER_HALF, lower, [values[1], UNUSED]);
        }
        let access = Access { scale: lanes.bytes().ilog2() as u8, ..Access::load(W64).float() };
        self.push_vector(|value| Instruction::Access { access, value, address })
    }

    fn compute(&mut self, node: NodeId, op: VectorOp, lanes: Lanes) -> Value {
        let operands = self.graph.operands(node);
        match op {
            VectorOp::Load(access) => self.load_vector(node, access.storage, lanes),
            VectorOp::MaskedLoad(_) => self.load_masked(node, lanes),
            VectorOp::Constant(table) => {
                let bytes = self.graph.table(table);
                self.bytes(|index| bytes[index])
            }
            VectorOp::Row(table) => {
                let (table, index) = (self.graph.table(table).clone(), self.zero_extended(operands[0]));
                self.push_vector(|result| Instruction::Row { result, table, index })
            }
            VectorOp::Call => {
                let function = self.value(operands[0]);
                let arguments = match operands[1..] {
                    [first, second] => <[Value; 2]>::from(self.distinct_values(first, second)).to_vec(),
                    _ => vec![self.value(operands[1])],
                };
                self.push_vector(|result| Instruction::VectorCall { result, function, arguments })
            }
            VectorOp::Shift(op) => self.shift_all(op, lanes.lane, operands[0], operands[1]),
            _ => match *operands.iter().map(|&operand| self.value(operand)).collect::<Vec<_>>() {
                [input] => self.of_one(op, lanes, input, self.graph.repr(node)),
                [left, right] => self.of_two(op, lanes.lane, left, right),
                [mask, if_set, if_clear] if op == VectorOp::Blend => self.blend(mask, if_set, if_clear),
                [left, right, addend] => self.step_over(FMLA | size(lanes.lane), addend, [left, right]),
                _ => unreachable!("this processor has no {op:?}"),
            },
        }
    }

    fn of_one(&mut self, op: VectorOp, lanes: Lanes, input: Value, result: Repr) -> Value {
        let lane = lanes.lane;
        match op {
            VectorOp::First if result.is_integer() => {
                self.step(float::to_general(if result == Repr::Long { W64 } else { W32 }), &[input])
            }
            VectorOp::First => self.step(ORR, &[input, input]),
            VectorOp::MaskBits => self.mask_bits(lanes, input),
            VectorOp::Broadcast => self.step(repeat(lane, !input.class.takes_float_register()), &[input]),
            VectorOp::Unary(op) => {
                let template = unary_instruction(op, lane);
                self.step(template, &[input, if template == ORR { input } else { UNUSED }])
            }
            VectorOp::Extend { from, is_signed } => {
                self.steps(sizes_between(from, lane).map(|it| extend(it) | if is_signed { 0 } else { UNSIGNED }), input)
            }
            VectorOp::Truncate(from) => self.steps(sizes_between(lane, from).rev().map(|it| XTN | size(it)), input),
            VectorOp::Numeric(from) => match (from, lane) {
                (Lane::I32, Lane::F32) => self.step(SCVTF, &[input]),
                (Lane::I32, _) => self.steps([extend(from), SCVTF | size(lane)], input),
                (Lane::F32, Lane::I32) => self.step(FCVTZS, &[input]),
                (_, Lane::I32) => self.steps([FCVTZS | size(from), SQXTN | size(lane)], input),
                (Lane::F32, _) => self.step(FCVTL | size(lane), &[input]),
                _ => self.step(FCVTN | size(from), &[input]),
            },
            VectorOp::FromFloat16 => self.step(FCVTL, &[input]),
            VectorOp::ToFloat16 => self.step(FCVTN, &[input]),
            VectorOp::Reverse => {
                let order = self.bytes(|index| (lanes.bytes() - lane.size()) as u8 ^ index as u8);
                self.step(TBL, &[input, order])
            }
            VectorOp::UpperHalf => self.step(bytes_from(lanes.bytes()), &[input, input]),
            _ => unreachable!("this processor has no {op:?}"),
        }
    }

    fn of_two(&mut self, op: VectorOp, lane: Lane, left: Value, right: Value) -> Value {
        if let Some(template) = single_instruction(op, lane) {
            return self.step(template, &[left, right]);
        }
        match op {
            VectorOp::AndNot => self.step(BIC, &[right, left]),
            VectorOp::Compare(Condition::FloatLess) => self.step(FCMGT | size(lane), &[right, left]),
            VectorOp::Compare(Condition::FloatLessOrEqual) => self.step(FCMGE | size(lane), &[right, left]),
            VectorOp::Insert(index) => self.step_over(insert(lane, index), left, [right, UNUSED]),
            VectorOp::Binary(op @ (BinaryOp::Min | BinaryOp::Max)) | VectorOp::Pick(op) => {
                let is_greater = size(lane) | if lane.is_float() { FCMGT } else { CMGT };
                let takes_left =
                    self.step(is_greater, &if op == BinaryOp::Max { [left, right] } else { [right, left] });
                self.blend(takes_left, left, right)
            }
            VectorOp::Binary(BinaryOp::Multiply) => self.multiply_longs(left, right),
            VectorOp::Binary(op) if op.is_shift() => self.shift_each(op, lane, left, right),
            VectorOp::MultiplyAddHalves => {
                let products = [SMULL, SMULL2].map(|template| self.step(template | size(Lane::I16), &[left, right]));
                self.step(ADDP | size(Lane::I32), &products)
            }
            VectorOp::LookUpBytes => {
                // The instruction gives 0 for every index from 16 on.
                let kept = self.bytes(|_| 0x8f);
                let indices = self.step(AND, &[right, kept]);
                self.step(TBL, &[left, indices])
            }
            _ => unreachable!("this processor has no {op:?}"),
        }
    }

    /// Each lane keeps its weight, and the weights are added up.
    fn mask_bits(&mut self, Lanes { lane, count }: Lanes, mask: Value) -> Value {
        let lane_size = lane.size() as usize;
        let weights = self.bytes(|index| {
            u8::from(index % lane_size == 0 && index / lane_size < count.into()) << (index / lane_size % 8)
        });
        let mut bits = self.step(AND, &[mask, weights]);
        if lane_size == 1 {
            let upper = self.step(bytes_from(8), &[bits, bits]);
            bits = self.step(ZIP1, &[bits, upper]);
        }
        self.steps([ADDV | size(Lane::I16), float::to_general(W32)], bits)
    }

    /// From three products of halves.
    fn multiply_longs(&mut self, left: Value, right: Value) -> Value {
        let halves = size(Lane::I32);
        let swapped = self.step(REV64 | halves, &[right]);
        let crossed = self.step(MUL | halves, &[left, swapped]);
        let high = self.steps([UADDLP | halves, shift_left(Lane::I64, 32)], crossed);
        let lows = [left, right].map(|factor| self.step(XTN | halves, &[factor]));
        self.step_over(UMLAL | halves, high, lows)
    }

    fn shift_each(&mut self, op: BinaryOp, lane: Lane, input: Value, counts: Value) -> Value {
        let counts = if op == BinaryOp::ShiftLeft { counts } else { self.step(NEG | size(lane), &[counts]) };
        self.step(SSHL | size(lane) | if op == BinaryOp::ShiftRight { 0 } else { UNSIGNED }, &[input, counts])
    }

    fn shift_all(&mut self, op: BinaryOp, lane: Lane, input: NodeId, count: NodeId) -> Value {
        let (lane, input) = (lane.as_integer(), self.value(input));
        match (op, self.constant_count(count).map(u32::from)) {
            (_, None) => {
                let count = self.value(count);
                let counts = self.step(repeat(lane, false), &[count]);
                self.shift_each(op, lane, input, counts)
            }
            (_, Some(0)) => self.step(ORR, &[input, input]),
            (BinaryOp::ShiftLeft, Some(count)) if count >= lane.bits() => self.bytes(|_| 0),
            (BinaryOp::ShiftLeft, Some(count)) => self.step(shift_left(lane, count), &[input]),
            (_, Some(count)) => self.step(
                shift_right(lane, count.min(lane.bits())) | if op == BinaryOp::ShiftRight { 0 } else { UNSIGNED },
                &[input],
            ),
        }
    }
}
