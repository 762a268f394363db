//! A code buffer for tier 0 and the stubs, which are written in one pass and need only the simplest labels.

use crate::encoder::Encoder;
use longship_codegen::assembler::Skip;
use longship_codegen::baseline::{Assembled, Jump};
use std::ops::{Deref, DerefMut};

/// Code that is assembled for address 0. Its other instructions are those of `Encoder`.
pub struct Buffer {
    pub(crate) encoder: Encoder,
    pub(crate) window_base: usize,
    /// Whether a conditional branch reaches all of the code.
    pub(crate) is_short: bool,
    /// The jumps and calls that leave the code, each with its target in the window.
    externals: Vec<(u32, u32)>,
}

impl Deref for Buffer {
    type Target = Encoder;

    #[inline]
    fn deref(&self) -> &Encoder {
        &self.encoder
    }
}

impl DerefMut for Buffer {
    #[inline]
    fn deref_mut(&mut self) -> &mut Encoder {
        &mut self.encoder
    }
}

impl Buffer {
    pub(crate) fn empty(window_base: usize, is_short: bool) -> Self {
        Self { encoder: Encoder::default(), window_base, is_short, externals: Vec::new() }
    }

    /// Emits a branch or an `adr` for an offset in this buffer.
    #[inline]
    pub(crate) fn refer(&mut self, word: u32, target: u32) -> Jump {
        let at = self.offset();
        self.word(word);
        self.aim(at, target);
        Jump(at)
    }

    #[inline]
    pub(crate) fn skip_by(&mut self, word: u32) -> Skip {
        self.word(word);
        Skip(self.offset() - 4)
    }

    /// Emits `b` or `bl` for an offset in the window.
    #[inline]
    pub(crate) fn leave_by(&mut self, word: u32, target: u32) {
        self.externals.push((self.offset(), target));
        self.word(word);
    }

    /// Has each external branch go to a veneer; see [`crate::relocation`].
    pub(crate) fn assemble(mut self) -> Assembled {
        let mut veneers = Vec::<(u32, u32)>::new();
        let externals = std::mem::take(&mut self.externals);
        for &(at, target) in &externals {
            let veneer = veneers.iter().find(|veneer| veneer.0 == target).map(|veneer| veneer.1).unwrap_or_else(|| {
                veneers.push((target, self.offset()));
                self.veneer();
                self.word(target);
                veneers[veneers.len() - 1].1
            });
            self.aim(at, veneer);
        }
        Assembled { bytes: self.encoder.into_bytes(), relocations: externals.into_iter().map(|(at, _)| at).collect() }
    }
}
