//! The opcodes of the instructions on `xmm` and `ymm` registers, by their mnemonics. One opcode serves the SSE and the AVX form.
//!
//! An array has an opcode for each size of lane, from bytes upwards unless it says otherwise.

use super::{Encoder, Map, Operand, Prefix};
use longship_codegen::Width;

pub type Code = (Prefix, Map, u8);

const fn x0f(opcode: u8) -> Code {
    (Prefix::X66, Map::X0F, opcode)
}

const fn x38(opcode: u8) -> Code {
    (Prefix::X66, Map::X0F38, opcode)
}

const fn x3a(opcode: u8) -> Code {
    (Prefix::X66, Map::X0F3A, opcode)
}

/// A floating-point operation, whose prefix says what it works on.
#[derive(Copy, Clone, Debug, PartialEq, Eq)]
pub struct FloatCode(u8);

impl FloatCode {
    /// The `ss` or the `sd` form.
    pub fn scalar(self, width: Width) -> Code {
        (if width == Width::W64 { Prefix::XF2 } else { Prefix::XF3 }, Map::X0F, self.0)
    }

    /// The `ps` or the `pd` form.
    pub const fn packed(self, width: Width) -> Code {
        (if matches!(width, Width::W64) { Prefix::X66 } else { Prefix::None }, Map::X0F, self.0)
    }
}

/// `movups`, `movss` and their kin.
pub const LOAD: FloatCode = FloatCode(0x10);
pub const STORE: FloatCode = FloatCode(0x11);
/// Only packed.
pub const MOVMSK: FloatCode = FloatCode(0x50);
pub const SQRT: FloatCode = FloatCode(0x51);
pub const FLOAT_ADD: FloatCode = FloatCode(0x58);
pub const FLOAT_MUL: FloatCode = FloatCode(0x59);
pub const FLOAT_SUB: FloatCode = FloatCode(0x5c);
pub const FLOAT_MIN: FloatCode = FloatCode(0x5d);
pub const FLOAT_DIV: FloatCode = FloatCode(0x5e);
pub const FLOAT_MAX: FloatCode = FloatCode(0x5f);
pub const FLOAT_CMP: FloatCode = FloatCode(0xc2);
/// `cvtss2sd`, `cvtpd2ps` and their kin, by the width of the input.
pub const CHANGE_WIDTH: FloatCode = FloatCode(0x5a);
/// These two have only scalar forms.
pub const CVTSI2S: FloatCode = FloatCode(0x2a);
pub const CVTTS2SI: FloatCode = FloatCode(0x2c);

/// `ucomiss` or `ucomisd`.
pub fn ucomis(width: Width) -> Code {
    FloatCode(0x2e).packed(width)
}

pub const MOVAPS: Code = (Prefix::None, Map::X0F, 0x28);
pub const MOVHPS_STORE: Code = (Prefix::None, Map::X0F, 0x17);
pub const MOVDQA_LOAD: Code = x0f(0x6f);
pub const MOVDQA_STORE: Code = x0f(0x7f);
/// With the W bit these are `movq`.
pub const MOVD_TO_XMM: Code = x0f(0x6e);
pub const MOVD_FROM_XMM: Code = x0f(0x7e);
pub const VMASKMOVPS_LOAD: Code = x38(0x2c);
pub const VMASKMOVPD_LOAD: Code = x38(0x2d);
pub const VMASKMOVPS_STORE: Code = x38(0x2e);
pub const VMASKMOVPD_STORE: Code = x38(0x2f);
pub const PMOVMSKB: Code = x0f(0xd7);
/// With the W bit it is `pinsrq`.
pub const PINSRD: Code = x3a(0x22);
pub const PINSR: [Code; 4] = [x3a(0x20), x0f(0xc4), PINSRD, PINSRD];
pub const VINSERTI128: Code = x3a(0x38);

pub const ANDPS: Code = (Prefix::None, Map::X0F, 0x54);
pub const XORPS: Code = (Prefix::None, Map::X0F, 0x57);
pub const ROUNDPD: Code = x3a(0x09);
pub const BLENDPS: Code = x3a(0x0C);
pub const ROUNDSD: Code = x3a(0x0b);
/// With the W bit these are the forms for `double`.
pub const VFMADD231PS: Code = x38(0xb8);
pub const VFMADD231SS: Code = x38(0xb9);
pub const VCVTPH2PS: Code = x38(0x13);
pub const VCVTPS2PH: Code = x3a(0x1d);
pub const CVTDQ2PS: Code = (Prefix::None, Map::X0F, 0x5b);
pub const CVTTPS2DQ: Code = (Prefix::XF3, Map::X0F, 0x5b);
pub const CVTDQ2PD: Code = (Prefix::XF3, Map::X0F, 0xe6);
pub const CVTTPD2DQ: Code = x0f(0xe6);

pub const PAND: Code = x0f(0xdb);
pub const PANDN: Code = x0f(0xdf);
pub const POR: Code = x0f(0xeb);
pub const PXOR: Code = x0f(0xef);
pub const PADD: [Code; 4] = [x0f(0xfc), x0f(0xfd), x0f(0xfe), x0f(0xd4)];
pub const PSUB: [Code; 4] = [x0f(0xf8), x0f(0xf9), x0f(0xfa), x0f(0xfb)];
pub const PCMPEQ: [Code; 4] = [x0f(0x74), x0f(0x75), x0f(0x76), x38(0x29)];
pub const PCMPGT: [Code; 4] = [x0f(0x64), x0f(0x65), x0f(0x66), x38(0x37)];
pub const PABS: [Code; 3] = [x38(0x1c), x38(0x1d), x38(0x1e)];
pub const PMINS: [Code; 3] = [x38(0x38), x0f(0xea), x38(0x39)];
pub const PMAXS: [Code; 3] = [x38(0x3c), x0f(0xee), x38(0x3d)];
pub const PMINU: [Code; 3] = [x0f(0xda), x38(0x3a), x38(0x3b)];
pub const PMAXU: [Code; 3] = [x0f(0xde), x38(0x3e), x38(0x3f)];
pub const PADDS: [Code; 2] = [x0f(0xec), x0f(0xed)];
pub const PADDUS: [Code; 2] = [x0f(0xdc), x0f(0xdd)];
pub const PSUBS: [Code; 2] = [x0f(0xe8), x0f(0xe9)];
pub const PSUBUS: [Code; 2] = [x0f(0xd8), x0f(0xd9)];
pub const PMADDWD: Code = x0f(0xf5);
pub const PMULLW: Code = x0f(0xd5);
pub const PMULLD: Code = x38(0x40);
/// The whole products of the low halves of 64-bit lanes.
pub const PMULUDQ: Code = x0f(0xf4);

/// These four start with lanes of two bytes. A digit says which shift the first is, and the others take the count from a register.
pub const SHIFT_BY_IMMEDIATE: [Code; 3] = [x0f(0x71), x0f(0x72), x0f(0x73)];
pub const PSLL: [Code; 3] = [x0f(0xf1), x0f(0xf2), x0f(0xf3)];
pub const PSRL: [Code; 3] = [x0f(0xd1), x0f(0xd2), x0f(0xd3)];
pub const PSRA: [Code; 2] = [x0f(0xe1), x0f(0xe2)];
/// With a count for each lane. The W bit makes the lanes 64 bits wide.
pub const VPSRLV: Code = x38(0x45);
pub const VPSRAV: Code = x38(0x46);
pub const VPSLLV: Code = x38(0x47);

pub const PSHUFB: Code = x38(0x00);
pub const PSHUFD: Code = x0f(0x70);
pub const VPERMD: Code = x38(0x36);
pub const VPERMQ: Code = x3a(0x00);
pub const VPBROADCAST: [Code; 4] = [x38(0x78), x38(0x79), x38(0x58), x38(0x59)];
pub const VPBLENDVB: Code = x3a(0x4c);
pub const VBLENDVPS: Code = x3a(0x4a);
pub const VBLENDVPD: Code = x3a(0x4b);
/// From 1 byte to 2, 4 and 8, from 2 bytes to 4 and 8, and from 4 bytes to 8.
pub const PMOVSX: [Code; 6] = [x38(0x20), x38(0x21), x38(0x22), x38(0x23), x38(0x24), x38(0x25)];
pub const PMOVZX: [Code; 6] = [x38(0x30), x38(0x31), x38(0x32), x38(0x33), x38(0x34), x38(0x35)];

impl Encoder {
    pub fn vzeroupper(&mut self) {
        self.data(&[0xc5, 0xf8, 0x77]);
    }

    /// From a general register or from memory.
    pub fn movq_to_xmm(&mut self, register: u8, from: impl Into<Operand>) {
        self.sse(MOVD_TO_XMM, true, register, from.into());
    }

    pub fn movq_from_xmm(&mut self, to: impl Into<Operand>, register: u8) {
        self.sse(MOVD_FROM_XMM, true, register, to.into());
    }
}
