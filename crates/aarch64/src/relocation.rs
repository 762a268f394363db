//! Giving code its place in the window.
//!
//! `bl` reaches 128 MB, and the code cache is larger. So a branch to a stub is made for a *veneer* at the end of its own code, which
//! reaches anywhere, and goes straight to the stub if that turns out to be near.

use crate::convention::VALUE_SCRATCH;
use crate::encoder::{ADRP, BR, Encoder, distance_of, reaches, with_distance};
use longship_abi::header;
use longship_codegen::Width::W64;
use longship_compiler::interface::{Relocation, Symbol};

/// In tier-0 code the veneer's target follows it.
const VENEER_SIZE: u32 = 12;

impl Encoder {
    pub(crate) fn veneer(&mut self) {
        self.emit(ADRP, [VALUE_SCRATCH]);
        self.add_constant(W64, VALUE_SCRATCH, VALUE_SCRATCH, 0);
        self.emit(BR, [0, VALUE_SCRATCH]);
    }
}

/// Code with its offset in the window.
struct Placed<'c> {
    words: &'c mut [[u8; 4]],
    start: u32,
}

impl Placed<'_> {
    fn word(&self, offset: u32) -> u32 {
        u32::from_le_bytes(self.words[offset as usize / 4])
    }

    fn set(&mut self, offset: u32, word: u32) {
        self.words[offset as usize / 4] = word.to_le_bytes();
    }

    fn add(&mut self, offset: u32, bits: u32) {
        self.set(offset, self.word(offset) | bits);
    }

    /// Completes an `adrp`, and the instruction after it that adds the rest in units of `1 << scale`.
    fn address(&mut self, offset: u32, target: u32, scale: u32) {
        let pages = (target >> 12).wrapping_sub((self.start + offset) >> 12);
        self.add(offset, (pages & 3) << 29 | (pages >> 2 & 0x7_ffff) << 5);
        self.add(offset + 4, (target & 0xfff) >> scale << 10);
    }

    fn bypass_veneer(&mut self, offset: u32, target: u32) {
        let (word, distance) = (self.word(offset), target.wrapping_sub(self.start + offset) as i32);
        if reaches(word, distance) {
            self.set(offset, with_distance(word, distance));
        }
    }

    /// Completes a `movz` and a `movk`.
    fn halves(&mut self, offset: u32, value: u32) {
        self.add(offset, (value & 0xffff) << 5);
        self.add(offset + 4, value >> 16 << 5);
    }
}

/// Moves tier-0 code that was assembled for offset 0 to `start`. Each of `calls` is the place of a branch to code outside.
pub fn move_code(bytes: &mut [u8], calls: &[u32], start: u32) {
    let mut code = Placed { words: bytes.as_chunks_mut().0, start };
    for &offset in calls {
        let veneer = offset.wrapping_add_signed(distance_of(code.word(offset)));
        let target = code.word(veneer + VENEER_SIZE);
        code.address(veneer, target, 0);
        code.bypass_veneer(offset, target);
    }
}

/// Fills in optimized code that is to lie at `start`. `value_of` gives a symbol's number, or its offset in the window.
pub fn link(bytes: &mut [u8], relocations: &[Relocation], start: u32, value_of: impl Fn(Symbol) -> u64) {
    const _: () = assert!(header::initial(u32::MAX) as u32 == 0);
    let mut code = Placed { words: bytes.as_chunks_mut().0, start };
    for &Relocation { offset, symbol } in relocations {
        let value = value_of(symbol);
        match symbol {
            Symbol::Metadata(_) => code.halves(offset, value as u32),
            Symbol::Header(_) => code.halves(offset, (value >> 32) as u32),
            // It is the displacement of an `ldur`.
            Symbol::InterfaceCacheEntry(_) => code.add(offset, (value as u32 & 0x1ff) << 12),
            Symbol::RootCell(_) | Symbol::Kernel(_) => code.address(offset, value as u32, 3),
            Symbol::Stub(_) if code.word(offset) & 0x9f00_0000 == ADRP => code.address(offset, value as u32, 0),
            Symbol::Stub(_) => code.bypass_veneer(offset, value as u32),
        }
    }
}

/// Lets every processor execute code that has just been written.
#[cfg(target_arch = "aarch64")]
pub fn publish(code: std::ops::Range<usize>) {
    unsafe extern "C" {
        fn __clear_cache(start: usize, end: usize);
    }
    // SAFETY: it changes no memory, and the code cache stays mapped.
    unsafe { __clear_cache(code.start, code.end) };
}
