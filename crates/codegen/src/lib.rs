//! Internal to Longship: all of code generation that is not one processor's.
//!
//! A processor's crate joins in through these traits: [`convention::CallingConvention`] for its registers, [`assembler::Assembler`]
//! for the fast paths, [`baseline::MacroAssembler`] for tier 0, [`stubs::StubAssembler`] for the stubs, and [`optimized::Backend`] with
//! those that it names for the optimizing compiler.
//! `docs/back-end.md` is the map.

#![deny(unsafe_code)]

pub mod allocation_groups;
pub mod arguments;
pub mod assembler;
pub mod baseline;
pub mod convention;
pub mod fast_paths;
pub mod machine;
pub mod optimized;
pub mod stubs;

/// The bits that an operation works on. Floating point is `W32` or `W64`.
#[derive(Copy, Clone, Debug, PartialEq, Eq)]
pub enum Width {
    W8,
    W16,
    W32,
    W64,
}

impl Width {
    /// Of a register that holds a primitive of this kind.
    pub fn of(kind: longship_classfile::Kind) -> Self {
        if kind.slots() == 2 { Self::W64 } else { Self::W32 }
    }

    pub fn bits(self) -> u8 {
        8 << self as u8
    }
}
