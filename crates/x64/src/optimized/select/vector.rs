//! Vector accesses and arithmetic.

use super::Selector;
use super::packed::*;
use crate::encoder::vector::*;
use crate::optimized::machine::{ArithmeticOp, Class, Instruction, Opcode, Packed, Source, Value, Width};
use longship_compiler::ir::{BinaryOp, Condition, Lane, Lanes, NodeId, Op, Repr, Storage, UnaryOp, VectorOp};

/// The form of `LOAD` or `STORE` that moves so many bytes.
fn move_of(direction: FloatCode, bytes: u32) -> Code {
    match bytes {
        4 => direction.scalar(Width::W32),
        8 => direction.scalar(Width::W64),
        _ => direction.packed(Width::W32),
    }
}

/// The opcode of an operation on two vectors that needs nothing else.
fn single_instruction(op: VectorOp, lane: Lane) -> Code {
    match op {
        VectorOp::AndNot => PANDN,
        VectorOp::MultiplyAddHalves => PMADDWD,
        VectorOp::LookUpBytes => PSHUFB,
        VectorOp::Unsigned(BinaryOp::Min) => by_size(lane, &PMINU),
        VectorOp::Unsigned(_) => by_size(lane, &PMAXU),
        VectorOp::Pick(BinaryOp::Min) => float(lane, FLOAT_MIN),
        VectorOp::Pick(_) => float(lane, FLOAT_MAX),
        VectorOp::Saturating { op: BinaryOp::Add, is_signed } => {
            by_size(lane, if is_signed { &PADDS } else { &PADDUS })
        }
        VectorOp::Saturating { is_signed, .. } => by_size(lane, if is_signed { &PSUBS } else { &PSUBUS }),
        _ => unreachable!("{op:?} is more than one instruction"),
    }
}

impl<'s> Selector<'s> {
    pub(super) fn vector(&mut self, node: NodeId, op: VectorOp, lanes: Lanes) {
        let repr = self.graph.repr(node);
        let mut sequence =
            Sequence { selector: self, lanes, class: if repr == Repr::Double { Class::Float } else { Class::Vector } };
        match op {
            VectorOp::Store(_) | VectorOp::MaskedStore(_) => sequence.store(node),
            VectorOp::MaskBits => sequence.mask_bits(node),
            VectorOp::First if repr.is_integer() => {
                let (width, result, input) =
                    (self.width(node), self.result(node), self.selection.value(self.selection.graph.operands(node)[0]));
                self.push(Instruction::Transfer { width, result, input });
            }
            _ => {
                sequence.compute(node, op);
                self.name_last_result(node);
            }
        }
    }

    fn lowest(&mut self, lane: Lane) -> Sequence<'_, 's> {
        Sequence { selector: self, lanes: Lanes { lane, count: 1 }, class: Class::Float }
    }

    /// `Math.min` or `max`, in the lowest lane.
    pub(super) fn scalar_extreme(&mut self, node: NodeId, op: BinaryOp) {
        let lane = if self.width(node) == Width::W64 { Lane::F64 } else { Lane::F32 };
        let [left, right] = self.operands(node).map(|operand| self.value(operand));
        self.lowest(lane).float_extreme(op, left, right);
        self.name_last_result(node);
    }

    /// `Conversion::FromFloat16`, in the lowest lane.
    pub(super) fn scalar_from_float16(&mut self, node: NodeId, input: NodeId) {
        let input = self.value(input);
        let half = self.function.new_value(Class::Float);
        self.push(Instruction::Transfer { width: Width::W32, result: half, input });
        self.lowest(Lane::F32).unary(VCVTPH2PS, half);
        self.name_last_result(node);
    }

    pub(super) fn scalar_to_float16(&mut self, result: Value, input: NodeId) {
        let input = self.value(input);
        let half = self.lowest(Lane::I16).round_to_float16(input);
        self.push(Instruction::Transfer { width: Width::W32, result, input: half });
    }

    /// Makes the last instruction of a sequence define the node's value.
    fn name_last_result(&mut self, node: NodeId) {
        let value = self.result(node);
        let Some(Instruction::Packed(packed)) = self.pending.last_mut() else {
            unreachable!("a sequence ends in a vector instruction")
        };
        match &mut **packed {
            Packed::Operation { result, .. }
            | Packed::ShiftByImmediate { result, .. }
            | Packed::Narrow { result, .. }
            | Packed::Blend { result, .. }
            | Packed::FusedMultiplyAdd { result, .. }
            | Packed::Row { result, .. }
            | Packed::Call { result, .. }
            | Packed::Constant { result, .. } => *result = value,
            _ => unreachable!("a sequence ends with its result"),
        }
    }

    /// Whether the node is a load of this many bytes that may happen at the current node instead.
    fn is_foldable_vector(&self, node: NodeId, bytes: u32) -> bool {
        matches!(self.graph.op(node), Op::Vector(VectorOp::Load(access), lanes) if lanes.bytes() == bytes && access.storage != Storage::Pair)
            && self.is_foldable(node)
            && self.facts.epoch(node) == self.epoch
    }

    /// A bit for each four bytes of a mask, if it is constant and does not tell smaller lanes apart.
    fn constant_choice(&self, mask: NodeId) -> Option<u8> {
        let bytes = self.graph.vector_constant(mask)?;
        bytes
            .chunks(4)
            .rev()
            .try_fold(0, |bits, lane| lane.iter().all(|&it| it == lane[0]).then_some(bits << 1 | lane[0] & 1))
    }
}

impl Sequence<'_, '_> {
    /// A vector of which an instruction reads `bytes`. Without AVX, 16 bytes in memory would have to be aligned.
    fn source_of_size(&mut self, node: NodeId, bytes: u32) -> Source {
        // Of a `Double` only eight bytes are spilled.
        match self.selector.cpu.avx && self.selector.graph.repr(node) == Repr::Vector {
            true if self.selector.is_foldable_vector(node, bytes) => Source::Memory(self.selector.address(node)),
            true => Source::Anywhere(self.selector.value(node)),
            false => Source::Register(self.selector.value(node)),
        }
    }

    fn source(&mut self, node: NodeId) -> Source {
        self.source_of_size(node, self.lanes.bytes().max(16))
    }

    /// A mask that has none of the register's lanes beyond the vector's.
    fn access_mask(&mut self, mask: NodeId) -> Value {
        let (mask, Lanes { lane, count }) = (self.selector.value(mask), self.lanes);
        if self.lanes.bytes() >= 16 {
            return mask;
        }
        let used = self.constant(lane, |index| -i64::from(index < count.into()));
        self.binary(PAND, mask, used)
    }

    fn store(&mut self, node: NodeId) {
        let (values, lane) = (self.selector.graph.accessed_values(node), self.lanes.lane);
        let value = self.selector.value(values[0]);
        let mask = values.get(1).map(|&mask| self.access_mask(mask));
        let code = match mask {
            Some(_) if lane.size() == 8 => VMASKMOVPD_STORE,
            Some(_) => VMASKMOVPS_STORE,
            None if self.selector.graph.op(node).access().is_some_and(|it| it.storage == Storage::Pair) => MOVDQA_STORE,
            None => move_of(STORE, self.lanes.bytes()),
        };
        let store = Packed::Store { opcode: self.opcode(code), address: self.selector.address(node), value, mask };
        self.selector.push(store);
    }

    fn mask_bits(&mut self, node: NodeId) {
        let code = match self.lanes.lane.size() {
            1 => PMOVMSKB,
            size => MOVMSK.packed(if size == 8 { Width::W64 } else { Width::W32 }),
        };
        let (opcode, Lanes { count, .. }) = (self.opcode(code), self.lanes);
        let (bytes, selector) = (self.lanes.bytes(), &mut self.selector.selection);
        let (result, mask) = (selector.result(node), selector.value(selector.graph.operands(node)[0]));
        let all = if bytes < 16 { selector.function.new_value(Class::Integer) } else { result };
        selector.push(Instruction::Packed(Box::new(Packed::Operation {
            opcode,
            result: all,
            left: None,
            right: mask.into(),
            immediate: None,
        })));
        if bytes < 16 {
            selector.push(Instruction::Arithmetic {
                op: ArithmeticOp::And,
                width: Width::W32,
                result,
                left: all,
                right: Source::Immediate((1 << count) - 1),
            });
        }
    }

    fn compute(&mut self, node: NodeId, op: VectorOp) -> Value {
        let (operands, Lanes { lane, .. }) = (self.selector.graph.operands(node), self.lanes);
        match op {
            VectorOp::Load(access) => {
                let code =
                    if access.storage == Storage::Pair { MOVDQA_LOAD } else { move_of(LOAD, self.lanes.bytes()) };
                let address = self.selector.address(node);
                self.unary(code, Source::Memory(address))
            }
            VectorOp::MaskedLoad(_) => {
                let (mask, address) = (self.access_mask(operands[1]), self.selector.address(node));
                self.binary(
                    if lane.size() == 8 { VMASKMOVPD_LOAD } else { VMASKMOVPS_LOAD },
                    mask,
                    Source::Memory(address),
                )
            }
            VectorOp::Constant(table) => {
                let bytes = self.selector.graph.table(table);
                self.bytes(|index| bytes[index])
            }
            VectorOp::Row(table) => {
                let (table, index) =
                    (self.selector.graph.table(table).clone(), self.selector.zero_extended(operands[0]));
                let scratch = self.selector.function.new_value(Class::Integer);
                self.define(|result| Packed::Row { result, table, index, scratch })
            }
            VectorOp::Broadcast => self.broadcast(operands[0]),
            VectorOp::Call => {
                let function = self.selector.value(operands[0]);
                let arguments = match operands[1..] {
                    [first, second] => <[Value; 2]>::from(self.selector.distinct_values(first, second)).to_vec(),
                    _ => vec![self.selector.value(operands[1])],
                };
                self.define(|result| Packed::Call { result, function, arguments })
            }
            VectorOp::Permute => {
                let (indices, table) = (self.selector.value(operands[1]), self.source(operands[0]));
                self.binary(VPERMD, indices, table)
            }
            VectorOp::FusedMultiplyAdd => {
                let opcode = Opcode { is_wide: lane == Lane::F64, ..self.opcode(VFMADD231PS) };
                let (left, right) = self.commuted([operands[0], operands[1]]);
                let addend = self.selector.value(operands[2]);
                self.define(|result| Packed::FusedMultiplyAdd { opcode, result, left, right, addend })
            }
            VectorOp::Extend { from, is_signed } => {
                let input = self.source_of_size(operands[0], self.lanes.bytes().max(16) / lane.size() * from.size());
                self.extend(from, is_signed, input)
            }
            VectorOp::Blend if let Some(chosen) = self.selector.constant_choice(operands[0]) => {
                let (if_set, if_clear) = (self.source(operands[1]), self.selector.value(operands[2]));
                self.operation(self.opcode(BLENDPS), Some(if_clear), if_set, Some(chosen))
            }
            VectorOp::Binary(op) => self.arithmetic(op, [operands[0], operands[1]]),
            _ => {
                let first = self.selector.value(operands[0]);
                self.compute_from(op, first, &operands[1..])
            }
        }
    }

    fn compute_from(&mut self, op: VectorOp, first: Value, rest: &[NodeId]) -> Value {
        let lane = self.lanes.lane;
        match op {
            VectorOp::Insert(index) => self.insert(first, index, rest[0]),
            VectorOp::Concatenate => {
                let upper = self.selector.value(rest[0]);
                self.operation(self.opcode(VINSERTI128), Some(first), upper.into(), Some(1))
            }
            VectorOp::First => self.unary(MOVAPS, first),
            VectorOp::Reverse => self.reverse(first),
            VectorOp::UpperHalf => self.upper_half(first),
            VectorOp::Truncate(from) => self.truncate(from, first),
            VectorOp::Numeric(from) => self.convert(from, first),
            VectorOp::FromFloat16 => self.unary(VCVTPH2PS, first),
            VectorOp::ToFloat16 => self.round_to_float16(first),
            VectorOp::Unary(op) => self.unary_arithmetic(op, first),
            VectorOp::Shift(op) => self.shift_all(op, first, rest[0]),
            VectorOp::Compare(condition) => {
                let right = self.source(rest[0]);
                match condition {
                    Condition::Equal => self.binary(by_size(lane, &PCMPEQ), first, right),
                    Condition::Greater => self.binary(by_size(lane, &PCMPGT), first, right),
                    Condition::FloatEqual => self.compare(lane, Predicate::Equal, first, right),
                    Condition::FloatLess => self.compare(lane, Predicate::Less, first, right),
                    Condition::FloatLessOrEqual => self.compare(lane, Predicate::LessOrEqual, first, right),
                    _ => unreachable!("vectors are not compared by {condition:?}"),
                }
            }
            VectorOp::Blend => {
                let (if_set, if_clear) = (self.source(rest[0]), self.selector.value(rest[1]));
                self.blend(first, if_set, if_clear)
            }
            _ => {
                let right = self.source(rest[0]);
                self.binary(single_instruction(op, lane), first, right)
            }
        }
    }

    /// The operands of a commutative operation, with one that can stay in memory on the right.
    fn commuted(&mut self, [left, right]: [NodeId; 2]) -> (Value, Source) {
        let is_swapped = self.selector.is_foldable_vector(left, self.lanes.bytes());
        let (left, right) = if is_swapped { (right, left) } else { (left, right) };
        (self.selector.value(left), self.source(right))
    }

    fn unary_arithmetic(&mut self, op: UnaryOp, input: Value) -> Value {
        const WITHOUT_INEXACT_EXCEPTION: u8 = 8;
        let lane = self.lanes.lane;
        let (size, sign) = (lane.size() as usize, 1i64 << (8 * lane.size() - 1));
        let rounding = match op {
            UnaryOp::Negate | UnaryOp::Abs if lane.is_float() => {
                let (code, bits) = if op == UnaryOp::Abs { (PAND, !sign) } else { (PXOR, sign) };
                let mask = self.constant(lane, |_| bits);
                return self.binary(code, input, mask);
            }
            UnaryOp::Negate => {
                let zero = self.bytes(|_| 0);
                return self.binary(by_size(lane, &PSUB), zero, input);
            }
            UnaryOp::Abs => return self.unary(by_size(lane, &PABS), input),
            UnaryOp::SquareRoot => return self.unary(float(lane, SQRT), input),
            UnaryOp::ReverseBytes => return self.shuffle(input, |index| index ^ (size - 1)),
            UnaryOp::RoundToEven => 0,
            UnaryOp::Floor => 1,
            UnaryOp::Ceiling => 2,
            _ => unreachable!("vectors have no {op:?}"),
        };
        self.operation(self.opcode(ROUNDPD), None, input.into(), Some(rounding | WITHOUT_INEXACT_EXCEPTION))
    }

    fn arithmetic(&mut self, op: BinaryOp, [left, right]: [NodeId; 2]) -> Value {
        use BinaryOp::*;
        let (lane, mut is_wide) = (self.lanes.lane, false);
        let code = match (op, lane) {
            (And, _) => PAND,
            (Or, _) => POR,
            (Xor, _) => PXOR,
            (Min | Max, Lane::F32 | Lane::F64 | Lane::I64) | (Multiply, Lane::I64) => {
                let [left, right] = [left, right].map(|operand| self.selector.value(operand));
                return match (op, lane) {
                    (Multiply, _) => self.multiply_longs(left, right),
                    (_, Lane::I64) => {
                        let is_greater = self.binary(by_size(lane, &PCMPGT), left, right);
                        if op == Max {
                            self.blend(is_greater, left, right)
                        } else {
                            self.blend(is_greater, right, left)
                        }
                    }
                    _ => self.float_extreme(op, left, right),
                };
            }
            (Add, Lane::F32 | Lane::F64) => float(lane, FLOAT_ADD),
            (Multiply, Lane::F32 | Lane::F64) => float(lane, FLOAT_MUL),
            (Subtract, Lane::F32 | Lane::F64) => float(lane, FLOAT_SUB),
            (Divide, _) => float(lane, FLOAT_DIV),
            (Add, _) => by_size(lane, &PADD),
            (Subtract, _) => by_size(lane, &PSUB),
            (Multiply, Lane::I16) => PMULLW,
            (Multiply, _) => PMULLD,
            (Min, _) => by_size(lane, &PMINS),
            (Max, _) => by_size(lane, &PMAXS),
            (UnsignedShiftRight | ShiftRight | ShiftLeft, _) => {
                is_wide = lane == Lane::I64;
                match op {
                    ShiftLeft => VPSLLV,
                    ShiftRight => VPSRAV,
                    _ => VPSRLV,
                }
            }
            _ => unreachable!("vectors have no {op:?}"),
        };
        let (left, right) = match op.is_commutative() {
            true => self.commuted([left, right]),
            false => (self.selector.value(left), self.source(right)),
        };
        self.operation(Opcode { is_wide, ..self.opcode(code) }, Some(left), right, None)
    }

    /// From three products of halves.
    fn multiply_longs(&mut self, left: Value, right: Value) -> Value {
        let [first, second] = [(left, right), (right, left)].map(|(high, low)| {
            let high = self.shift(Lane::I64, Direction::UnsignedRight, high, 32);
            self.binary(PMULUDQ, high, low)
        });
        let crossed = self.binary(PADD[3], first, second);
        let (high, low) = (self.shift(Lane::I64, Direction::Left, crossed, 32), self.binary(PMULUDQ, left, right));
        self.binary(PADD[3], high, low)
    }

    /// The processor gives its second operand if the two are equal or unordered. So the zero that has to win goes there,
    /// and a NaN in the first is looked for afterwards.
    fn float_extreme(&mut self, op: BinaryOp, left: Value, right: Value) -> Value {
        let lane = self.lanes.lane;
        let (negative, other) =
            (self.blend_by_sign(lane, left, left, right), self.blend_by_sign(lane, left, right, left));
        let (code, first, second) =
            if op == BinaryOp::Min { (FLOAT_MIN, other, negative) } else { (FLOAT_MAX, negative, other) };
        let (extreme, is_nan) =
            (self.binary(float(lane, code), first, second), self.compare(lane, Predicate::Unordered, first, first));
        self.blend(is_nan, first, extreme)
    }

    fn shift_all(&mut self, op: BinaryOp, input: Value, count: NodeId) -> Value {
        let lane = self.lanes.lane;
        if (op, lane) == (BinaryOp::ShiftRight, Lane::I64) {
            let signs = self.signs(lane, input);
            let magnitude = self.binary(PXOR, input, signs);
            let shifted = self.shift_all(BinaryOp::UnsignedShiftRight, magnitude, count);
            return self.binary(PXOR, shifted, signs);
        }
        let (direction, codes) = match op {
            BinaryOp::ShiftLeft => (Direction::Left, &PSLL[..]),
            BinaryOp::ShiftRight => (Direction::Right, &PSRA[..]),
            _ => (Direction::UnsignedRight, &PSRL[..]),
        };
        match self.selector.constant_count(count) {
            Some(count) => self.shift(lane, direction, input, count),
            None => {
                let count = self.selector.value(count);
                self.binary(shift_by_size(lane, codes), input, count)
            }
        }
    }
}
