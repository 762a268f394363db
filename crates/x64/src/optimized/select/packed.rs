//! Shorthands for sequences of vector instructions.

use super::Selector;
use crate::encoder::vector::*;
use crate::optimized::machine::{Class, Opcode, Packed, Source, Value, Width};
use longship_compiler::ir::{Lane, Lanes};

/// The `ps` or the `pd` form.
pub(super) fn float(lane: Lane, code: FloatCode) -> Code {
    code.packed(if lane == Lane::F64 { Width::W64 } else { Width::W32 })
}

/// The code for lanes of one, two, four or eight bytes.
pub(super) fn by_size(lane: Lane, codes: &[Code]) -> Code {
    codes[lane.size().ilog2() as usize]
}

/// The same for shifts, which do not exist for lanes of one byte.
pub(super) fn shift_by_size(lane: Lane, codes: &[Code]) -> Code {
    codes[lane.size().ilog2() as usize - 1]
}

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
    /// `Float` if the sequence works on scalars, or on eight bytes that are held as one.
    pub class: Class,
}

impl Sequence<'_, '_> {
    pub fn opcode(&self, code: Code) -> Opcode {
        Opcode { code, is_wide: false, is_long: self.lanes.bytes() > 16 }
    }

    pub fn define(&mut self, instruction: impl FnOnce(Value) -> Packed) -> Value {
        let result = self.selector.function.new_value(self.class);
        self.selector.push(instruction(result));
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
        self.operation(self.opcode(float(lane, FLOAT_CMP)), Some(left), right.into(), Some(predicate as u8))
    }

    pub fn shift(&mut self, lane: Lane, direction: Direction, input: Value, count: u8) -> Value {
        let opcode = self.opcode(shift_by_size(lane, &SHIFT_BY_IMMEDIATE));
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
            self.operation(self.opcode(PSHUFD), None, signs.into(), Some(0b11_11_01_01))
        }
    }

    pub fn blend(&mut self, mask: Value, if_set: impl Into<Source>, if_clear: Value) -> Value {
        let (opcode, if_set) = (self.opcode(VPBLENDVB), if_set.into());
        if self.selector.cpu.avx {
            return self.define(|result| Packed::Blend { opcode, result, mask, if_set, if_clear });
        }
        let difference = self.binary(PXOR, if_clear, if_set);
        let changes = self.binary(PAND, difference, mask);
        self.binary(PXOR, changes, if_clear)
    }

    /// The same with only the sign bits of floating-point lanes for a mask.
    pub fn blend_by_sign(&mut self, lane: Lane, mask: Value, if_set: Value, if_clear: Value) -> Value {
        if self.selector.cpu.avx {
            let opcode = self.opcode(if lane == Lane::F64 { VBLENDVPD } else { VBLENDVPS });
            return self.define(|result| Packed::Blend { opcode, result, mask, if_set: if_set.into(), if_clear });
        }
        let mask = self.signs(lane, mask);
        self.blend(mask, if_set, if_clear)
    }
}
