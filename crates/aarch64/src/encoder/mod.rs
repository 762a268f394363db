//! Turns instructions into words. Both tiers and the stubs use it.
//!
//! The submodules give each instruction as a *template*: its word with no register in it. Jumps to labels are not here:
//! [`Buffer`](crate::Buffer) has them for code that is made in one pass, and the optimizing compiler's assembler for the rest.

mod control;
pub mod float;
pub mod integer;
mod memory;
#[cfg(test)]
mod tests;
pub mod vector;

pub use control::*;
pub use memory::*;

/// The stack pointer and the zero register share a number, and the instruction says which it means.
pub const SP: u8 = 31;
pub const ZR: u8 = 63;

#[derive(Default)]
pub struct Encoder {
    pub words: Vec<u32>,
    /// Whether it may use the atomic instructions of ARMv8.1.
    pub has_lse: bool,
}

/// Fills the fields `Rd`, `Rn`, `Rm` and `Ra`, or the first few of them.
#[inline(always)]
pub fn with_registers(template: u32, registers: &[u8]) -> u32 {
    registers.iter().zip([0, 5, 16, 10]).fold(template, |word, (&number, place)| word | u32::from(number & 31) << place)
}

impl Encoder {
    #[inline]
    pub fn offset(&self) -> u32 {
        4 * self.words.len() as u32
    }

    #[inline(always)]
    pub fn word(&mut self, word: u32) {
        self.words.push(word);
    }

    #[inline(always)]
    pub fn emit<const N: usize>(&mut self, template: u32, registers: [u8; N]) {
        self.word(with_registers(template, &registers));
    }

    /// Of a size that is a multiple of four.
    pub fn data(&mut self, bytes: &[u8]) {
        self.words.extend(bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes));
    }

    pub fn into_bytes(self) -> Vec<u8> {
        self.words.into_iter().flat_map(u32::to_le_bytes).collect()
    }
}
