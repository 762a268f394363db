//! The registers of both classes, in one numbering.

use crate::convention::CallingConvention;
use crate::machine::{Instruction, MAX_REGISTERS};
use longship_compiler::interface::Location;
use std::ops::{BitAnd, BitOr, BitOrAssign, Sub};

pub const COUNT: usize = 2 * MAX_REGISTERS as usize;

/// The general registers come first.
#[derive(Copy, Clone, Debug, PartialEq, Eq)]
pub struct Register(u8);

impl Register {
    pub fn at(location: Location) -> Option<Self> {
        match location {
            Location::Register(number) => Some(Self(number)),
            Location::FloatRegister(number) => Some(Self(MAX_REGISTERS + number)),
            Location::Stack(_) => None,
        }
    }

    pub fn location(self) -> Location {
        self.0.checked_sub(MAX_REGISTERS).map_or(Location::Register(self.0), Location::FloatRegister)
    }

    pub fn index(self) -> usize {
        self.0.into()
    }
}

#[derive(Copy, Clone, Debug, Default, PartialEq, Eq)]
pub struct RegisterSet(u64);

impl RegisterSet {
    pub const NONE: Self = Self(0);

    /// The general and the floating-point registers that values may be given.
    pub fn allocatable<I: Instruction>(frame_pointer: Option<u8>) -> [Self; 2] {
        let general = (0..I::Convention::REGISTERS)
            .filter(|&number| !I::Convention::RESERVED.contains(&number) && Some(number) != frame_pointer);
        [
            general.map(Register).collect(),
            (0..I::Convention::REGISTERS).map(|number| Register(MAX_REGISTERS + number)).collect(),
        ]
    }

    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    pub fn len(self) -> u32 {
        self.0.count_ones()
    }

    pub fn contains(self, register: Register) -> bool {
        !(self & register).is_empty()
    }

    /// The one with the lowest number.
    pub fn first(self) -> Option<Register> {
        (!self.is_empty()).then(|| Register(self.0.trailing_zeros() as u8))
    }

    /// Without the others, unless that leaves nothing.
    pub fn avoiding(self, others: Self) -> Self {
        if (self - others).is_empty() { self } else { self - others }
    }

    pub fn iter(mut self) -> impl Iterator<Item = Register> {
        std::iter::from_fn(move || self.first().inspect(|&first| self = self - first))
    }
}

impl From<Register> for RegisterSet {
    fn from(register: Register) -> Self {
        Self(1 << register.0)
    }
}

impl FromIterator<Register> for RegisterSet {
    fn from_iter<I: IntoIterator<Item = Register>>(registers: I) -> Self {
        registers.into_iter().fold(Self::NONE, |set, register| set | register)
    }
}

impl<T: Into<Self>> BitOr<T> for RegisterSet {
    type Output = Self;

    fn bitor(self, other: T) -> Self {
        Self(self.0 | other.into().0)
    }
}

impl<T: Into<Self>> BitOrAssign<T> for RegisterSet {
    fn bitor_assign(&mut self, other: T) {
        *self = *self | other;
    }
}

impl<T: Into<Self>> BitAnd<T> for RegisterSet {
    type Output = Self;

    fn bitand(self, other: T) -> Self {
        Self(self.0 & other.into().0)
    }
}

impl<T: Into<Self>> Sub<T> for RegisterSet {
    type Output = Self;

    fn sub(self, other: T) -> Self {
        Self(self.0 & !other.into().0)
    }
}
