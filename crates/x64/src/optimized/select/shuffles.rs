//! Vector operations that move lanes or change their types.

use super::packed::{Direction, Predicate, Sequence, by_size, float};
use crate::encoder::vector::*;
use crate::optimized::machine::{Class, Opcode, Packed, Source, Value};
use longship_compiler::ir::{Lane, Lanes, NodeId};

impl Sequence<'_, '_> {
    /// Byte `i` of each 16 comes from byte `from(i)` of the same 16.
    pub fn shuffle(&mut self, input: Value, from: impl Fn(usize) -> usize) -> Value {
        let pattern = self.bytes(|index| (from(index % 16) % 16) as u8);
        self.binary(PSHUFB, input, pattern)
    }

    fn permute_longs(&mut self, input: Value, order: u8) -> Value {
        self.operation(Opcode { code: VPERMQ, is_wide: true, is_long: true }, None, input.into(), Some(order))
    }

    pub fn broadcast(&mut self, scalar: NodeId) -> Value {
        let Lanes { lane, count } = self.lanes;
        let is_in_memory = self.selector.movable_load(scalar).is_some_and(|storage| storage.size() == lane.size());
        if self.selector.cpu.avx2 && is_in_memory {
            let address = self.selector.address(scalar);
            return self.unary(by_size(lane, &VPBROADCAST), Source::Memory(address));
        }
        let mut scalar = self.selector.value(scalar);
        if scalar.class != Class::Float {
            scalar =
                self.operation(Opcode { code: MOVD_TO_XMM, is_wide: true, is_long: false }, None, scalar.into(), None);
        } else if count == 1 {
            scalar = self.unary(MOVAPS, scalar);
        }
        match count {
            1 => scalar,
            _ if self.selector.cpu.avx2 => self.unary(by_size(lane, &VPBROADCAST), scalar),
            _ => self.shuffle(scalar, |index| index % lane.size() as usize),
        }
    }

    pub fn insert(&mut self, vector: Value, index: u8, scalar: NodeId) -> Value {
        let lane = self.lanes.lane;
        let scalar = match self.selector.movable_load(scalar).filter(|storage| storage.size() == lane.size()) {
            Some(_) => Source::Memory(self.selector.address(scalar)),
            None => self.selector.value(scalar).into(),
        };
        let opcode = Opcode { code: by_size(lane, &PINSR), is_wide: lane.size() == 8, is_long: false };
        self.operation(opcode, Some(vector), scalar, Some(index))
    }

    pub fn reverse(&mut self, input: Value) -> Value {
        let (size, bytes) = (self.lanes.lane.size() as usize, self.lanes.bytes().min(16) as usize);
        let halves = self.shuffle(input, |index| (bytes - size) ^ (index % bytes));
        if self.lanes.bytes() > 16 { self.permute_longs(halves, 0b01_00_11_10) } else { halves }
    }

    pub fn upper_half(&mut self, input: Value) -> Value {
        match self.lanes.bytes() {
            16 => self.permute_longs(input, 0b11_10_11_10),
            8 => self.operation(self.opcode(PSHUFD), None, input.into(), Some(0b11_10_11_10)),
            bytes => self.shift(Lane::I64, Direction::BytesRight, input, bytes as u8),
        }
    }

    pub fn extend(&mut self, from: Lane, is_signed: bool, input: Source) -> Value {
        let first = match from {
            Lane::I8 => 0,
            Lane::I16 => 3,
            _ => 5,
        };
        let steps = (self.lanes.lane.size() / from.size()).ilog2() as usize;
        self.unary((if is_signed { PMOVSX } else { PMOVZX })[first + steps - 1], input)
    }

    pub fn truncate(&mut self, from: Lane, input: Value) -> Value {
        let (wide, narrow) = (from.size() as usize, self.lanes.lane.size() as usize);
        self.lanes.lane = from;
        let halves = self.shuffle(input, |index| index / narrow * wide + index % narrow);
        if self.lanes.bytes() <= 16 {
            halves
        } else if wide == 2 * narrow {
            self.permute_longs(halves, 0b00_00_10_00)
        } else {
            let order = self.constant(Lane::I32, |index| 4 * index as i64);
            self.binary(VPERMD, order, halves)
        }
    }

    pub fn round_to_float16(&mut self, input: Value) -> Value {
        const TO_NEAREST_EVEN: u8 = 0;
        self.lanes.lane = Lane::F32;
        let opcode = self.opcode(VCVTPS2PH);
        self.define(|result| Packed::Narrow { opcode, result, input, immediate: TO_NEAREST_EVEN })
    }

    /// The processor's conversion to an integer answers `MIN` for NaN and for all that is out of range.
    pub fn convert(&mut self, from: Lane, input: Value) -> Value {
        let to = self.lanes.lane;
        self.lanes.lane = if from.size() > to.size() { from } else { to };
        match (from, to) {
            (Lane::I32, Lane::F32) => self.unary(CVTDQ2PS, input),
            (Lane::I32, _) => self.unary(CVTDQ2PD, input),
            (Lane::F32, Lane::I32) => {
                let (converted, limit) =
                    (self.unary(CVTTPS2DQ, input), self.constant(from, |_| (-(i32::MIN as f32)).to_bits().into()));
                let (is_too_large, is_number) = (
                    self.compare(from, Predicate::LessOrEqual, limit, input),
                    self.compare(from, Predicate::Ordered, input, input),
                );
                let saturated = self.binary(PXOR, converted, is_too_large);
                self.binary(PAND, saturated, is_number)
            }
            (_, Lane::I32) => {
                let (is_number, limit) = (
                    self.compare(from, Predicate::Ordered, input, input),
                    self.constant(from, |_| f64::from(i32::MAX).to_bits() as i64),
                );
                let number = self.binary(PAND, is_number, input);
                let saturated = self.binary(float(from, FLOAT_MIN), number, limit);
                self.unary(CVTTPD2DQ, saturated)
            }
            _ => self.unary(float(from, CHANGE_WIDTH), input),
        }
    }
}
