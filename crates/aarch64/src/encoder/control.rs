//! Conditions, branches and barriers.

use super::{Encoder, integer};
use crate::convention::LINK;
use longship_codegen::Width;
use longship_compiler::ir::Condition;

pub const B: u32 = 0x1400_0000;
pub const BL: u32 = 0x9400_0000;
/// These three have their register in `Rn`.
pub const BR: u32 = 0xd61f_0000;
pub const BLR: u32 = 0xd63f_0000;
pub const RET: u32 = 0xd65f_0000;
pub const ADR: u32 = 0x1000_0000;
pub const ADRP: u32 = 0x9000_0000;
pub const NOP: u32 = 0xd503_201f;
pub const YIELD: u32 = 0xd503_203f;
pub const UDF: u32 = 0;
pub const DMB_ISH: u32 = 0xd503_3bbf;
pub const DMB_ISHLD: u32 = 0xd503_39bf;
pub const DMB_ISHST: u32 = 0xd503_3abf;
pub const ISB: u32 = 0xd503_3fdf;

/// A question to the condition flags, by its code.
#[derive(Copy, Clone, Debug, PartialEq, Eq)]
pub struct Flag(pub u32);

impl Flag {
    pub const EQUAL: Self = Self(0);
    pub const NOT_EQUAL: Self = Self(1);
    pub const ABOVE_OR_EQUAL: Self = Self(2);
    pub const MINUS: Self = Self(4);
    pub const ABOVE: Self = Self(8);
    pub const LESS: Self = Self(11);
    pub const GREATER: Self = Self(12);

    /// After a comparison. NaN sets the flags as "less" for signed integers, and as "above" for unsigned ones.
    #[inline]
    pub fn of(condition: Condition) -> Self {
        use Condition::*;
        match condition {
            Equal | FloatEqual => Self::EQUAL,
            NotEqual | FloatNotEqual => Self::NOT_EQUAL,
            AboveOrEqual => Self::ABOVE_OR_EQUAL,
            Below => Self::ABOVE_OR_EQUAL.negated(),
            FloatLess => Self::MINUS,
            FloatNotLess => Self::MINUS.negated(),
            Above | FloatNotLessOrEqual => Self::ABOVE,
            BelowOrEqual | FloatLessOrEqual => Self::ABOVE.negated(),
            Less | FloatNotGreaterOrEqual => Self::LESS,
            GreaterOrEqual | FloatGreaterOrEqual => Self::LESS.negated(),
            Greater | FloatGreater => Self::GREATER,
            LessOrEqual | FloatNotGreater => Self::GREATER.negated(),
        }
    }

    pub const fn negated(self) -> Self {
        Self(self.0 ^ 1)
    }
}

/// A conditional branch, as yet with no target.
#[derive(Copy, Clone, Debug)]
pub struct Branch(pub u32);

impl Branch {
    const ON_FLAG: u32 = 0x5400_0000;
    const ON_ZERO: u32 = 0x3400_0000;
    const ON_BIT: u32 = 0x3600_0000;

    pub fn on(flag: Flag) -> Self {
        Self(Self::ON_FLAG | flag.0)
    }

    pub fn if_zero(width: Width, register: u8) -> Self {
        Self(Self::ON_ZERO | integer::wide(width) | u32::from(register))
    }

    pub fn if_clear(bit: u32, register: u8) -> Self {
        Self(Self::ON_BIT | bit >> 5 << 31 | (bit & 31) << 19 | u32::from(register))
    }

    pub fn negated(self) -> Self {
        Self(self.0 ^ if self.0 & 0xff00_0000 == Self::ON_FLAG { 1 } else { 1 << 24 })
    }

    pub fn tests_bit(self) -> bool {
        self.0 & 0x7e00_0000 == Self::ON_BIT
    }

    pub fn negated_if(self, is_negated: bool) -> Self {
        if is_negated { self.negated() } else { self }
    }
}

/// The place and the width of the field with the distance in words: of a branch, an `adr` or the load of a literal.
#[inline]
fn distance_field(word: u32) -> (u32, u32) {
    match word & 0x7e00_0000 {
        B | 0x1600_0000 => (0, 26),
        Branch::ON_BIT => (5, 14),
        _ => (5, 19),
    }
}

/// Whether the instruction can have a target that is so many bytes away.
#[inline]
pub fn reaches(word: u32, distance: i32) -> bool {
    let limit = 2 << distance_field(word).1;
    (-limit..limit).contains(&distance)
}

#[inline]
pub fn with_distance(word: u32, distance: i32) -> u32 {
    let (place, width) = distance_field(word);
    let mask = ((1 << width) - 1) << place;
    word & !mask | ((distance >> 2) as u32) << place & mask
}

pub fn distance_of(word: u32) -> i32 {
    let (place, width) = distance_field(word);
    ((word << (32 - place - width)) as i32 >> (32 - width)) << 2
}

impl Encoder {
    pub fn ret(&mut self) {
        self.emit(RET, [0, LINK]);
    }

    /// For a target that has been emitted.
    pub fn branch_back(&mut self, branch: Branch, target: u32) {
        self.word(with_distance(branch.0, target as i32 - self.offset() as i32));
    }

    /// Sets the target of the instruction at this offset.
    #[inline]
    pub fn aim(&mut self, at: u32, target: u32) {
        let (word, distance) = (&mut self.words[at as usize / 4], target.wrapping_sub(at) as i32);
        assert!(reaches(*word, distance));
        *word = with_distance(*word, distance);
    }

    /// Emits what `body` does, for the branch to skip.
    pub fn unless(&mut self, branch: Branch, body: impl FnOnce(&mut Self)) {
        let start = self.offset();
        self.word(branch.0);
        body(self);
        self.aim(start, self.offset());
    }
}
