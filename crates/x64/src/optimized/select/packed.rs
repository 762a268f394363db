//! The opcodes of vector instructions, and shorthands for sequences of them.

use super::Selector;
use crate::optimized::assembler::{Map, Prefix};
use crate::optimized::machine::{Class, Instruction, Opcode, Packed, Source, Value};
use longship_compiler::ir::{Lane, Lanes};

pub(super) type Code = (Prefix, Map, u8);

pub(super) const fn sse2(code: u8) -> Code {
    (Prefix::X66, Map::X0F, code)
}

pub(super) const fn x38(code: u8) -> Code {
    (Prefix::X66, Map::X0F38, code)
}

pub(super) const fn x3a(code: u8) -> Code {
    (Prefix::X66, Map::X0F3A, code)
}

/// The `ps` or the `pd` form.
pub(super) fn float(lane: Lane, code: u8) -> Code {
    (if lane == Lane::F64 { Prefix::X66 } else { Prefix::None }, Map::X0F, code)
}

/// The code for lanes of one, two, four or eight bytes.
pub(super) fn by_size(lane: Lane, codes: &[Code]) -> Code {
    codes[lane.size().ilog2() as usize]
}

pub(super) const AND: Code = sse2(0xdb);
pub(super) const AND_NOT: Code = sse2(0xdf);
pub(super) const OR: Code = sse2(0xeb);
pub(super) const XOR: Code = sse2(0xef);
pub(super) const ADD: [Code; 4] = [sse2(0xfc), sse2(0xfd), sse2(0xfe), sse2(0xd4)];
pub(super) const SUBTRACT: [Code; 4] = [sse2(0xf8), sse2(0xf9), sse2(0xfa), sse2(0xfb)];
pub(super) const GREATER: [Code; 4] = [sse2(0x64), sse2(0x65), sse2(0x66), x38(0x37)];
pub(super) const SHUFFLE_INTS: Code = sse2(0x70);

/// The immediates of `cmpps`.
#[derive(Copy, Clone)]
pub(super) enum Predicate {
    Equal = 0,
    Less = 1,
    LessOrEqual = 2,
    Unordered = 3,
    Ordered = 7,
}

/// The digits of the shifts by an immediate.
#[derive(Copy, Clone)]
pub(super) enum Direction {
    UnsignedRight = 2,
    BytesRight = 3,
    Right = 4,
    Left = 6,
}

/// Adds instructions for vectors of one size. Each method returns a new value.
pub(super) struct Sequence<'q, 's> {
    pub selector: &'q mut Selector<'s>,
    pub lanes: Lanes,
}

impl Sequence<'_, '_> {
    pub fn opcode(&self, code: Code) -> Opcode {
        Opcode { code, is_wide: false, is_long: self.lanes.bytes() > 16 }
    }

    pub fn define(&mut self, instruction: impl FnOnce(Value) -> Packed) -> Value {
        let result = self.selector.function.new_value(Class::Float);
        self.selector.push(Instruction::Packed(Box::new(instruction(result))));
        result
    }

    pub fn operation(&mut self, opcode: Opcode, left: Option<Value>, right: Source, immediate: Option<u8>) -> Value {
        self.define(|result| Packed::Operation { opcode, result, left, right, immediate })
    }

    pub fn unary(&mut self, code: Code, input: impl Into<Source>) -> Value {
        self.operation(self.opcode(code), None, input.into(), None)
    }

    pub fn binary(&mut self, code: Code, left: Value, right: impl Into<Source>) -> Value {
        self.operation(self.opcode(code), Some(left), right.into(), None)
    }

    pub fn compare(&mut self, lane: Lane, predicate: Predicate, left: Value, right: impl Into<Source>) -> Value {
        self.operation(self.opcode(float(lane, 0xc2)), Some(left), right.into(), Some(predicate as u8))
    }

    pub fn shift(&mut self, lane: Lane, direction: Direction, input: Value, count: u8) -> Value {
        let opcode = self.opcode(sse2(0x70 + lane.size().ilog2() as u8));
        self.define(|result| Packed::ShiftByImmediate { opcode, digit: direction as u8, result, input, count })
    }

    pub fn bytes(&mut self, byte: impl Fn(usize) -> u8) -> Value {
        let is_long = self.lanes.bytes() > 16;
        self.define(|result| Packed::Constant { result, bytes: std::array::from_fn(byte), is_long })
    }

    pub fn constant(&mut self, lane: Lane, element: impl Fn(usize) -> i64) -> Value {
        let size = lane.size() as usize;
        self.bytes(|index| element(index / size).to_le_bytes()[index % size])
    }

    /// All ones in each lane whose sign bit is set.
    pub fn signs(&mut self, lane: Lane, input: Value) -> Value {
        let signs = self.shift(Lane::I32, Direction::Right, input, 31);
        if lane.size() == 4 {
            signs
        } else {
            self.operation(self.opcode(SHUFFLE_INTS), None, signs.into(), Some(0b11_11_01_01))
        }
    }

    pub fn blend(&mut self, mask: Value, if_set: impl Into<Source>, if_clear: Value) -> Value {
        let (opcode, if_set) = (self.opcode(x3a(0x4c)), if_set.into());
        if self.selector.cpu.avx {
            return self.define(|result| Packed::Blend { opcode, result, mask, if_set, if_clear });
        }
        let difference = self.binary(XOR, if_clear, if_set);
        let changes = self.binary(AND, difference, mask);
        self.binary(XOR, changes, if_clear)
    }

    /// The same with only the sign bits of floating-point lanes for a mask.
    pub fn blend_by_sign(&mut self, lane: Lane, mask: Value, if_set: Value, if_clear: Value) -> Value {
        if self.selector.cpu.avx {
            let opcode = self.opcode(x3a(if lane == Lane::F64 { 0x4b } else { 0x4a }));
            return self.define(|result| Packed::Blend { opcode, result, mask, if_set: if_set.into(), if_clear });
        }
        let mask = self.signs(lane, mask);
        self.blend(mask, if_set, if_clear)
    }
}

impl From<Value> for Source {
    fn from(value: Value) -> Self {
        Self::Register(value)
    }
}
