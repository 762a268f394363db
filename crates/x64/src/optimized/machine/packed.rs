//! Instructions on whole `xmm` and `ymm` registers. They differ in little but their opcodes, which are data here.

use super::{Address, Source, Value};
use crate::encoder::vector::Code;

#[derive(Copy, Clone, Debug)]
pub struct Opcode {
    pub code: Code,
    /// The W bit.
    pub is_wide: bool,
    /// The L bit: 32 bytes.
    pub is_long: bool,
}

#[derive(Clone, Debug)]
pub enum Packed {
    /// Without AVX the result takes the place of `left`.
    Operation {
        opcode: Opcode,
        result: Value,
        left: Option<Value>,
        right: Source,
        immediate: Option<u8>,
    },
    /// A digit extends the opcode.
    ShiftByImmediate {
        opcode: Opcode,
        digit: u8,
        result: Value,
        input: Value,
        count: u8,
    },
    /// Encoded as a store is, with the result in the place of the address.
    Narrow {
        opcode: Opcode,
        result: Value,
        input: Value,
        immediate: u8,
    },
    /// By the sign bits of the mask; AVX.
    Blend {
        opcode: Opcode,
        result: Value,
        mask: Value,
        if_set: Source,
        if_clear: Value,
    },
    FusedMultiplyAdd {
        opcode: Opcode,
        result: Value,
        left: Value,
        right: Source,
        addend: Value,
    },
    Store {
        opcode: Opcode,
        address: Address,
        value: Value,
        mask: Option<Value>,
    },
    Constant {
        result: Value,
        bytes: [u8; 32],
        is_long: bool,
    },
    /// From here to the `End` a copy of an `xmm` register moves a whole vector.
    Begin,
    End,
}
