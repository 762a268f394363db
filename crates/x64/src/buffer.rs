//! A code buffer for tier 0 and the stubs, which are written in one pass and need only the simplest labels.

use crate::encoder::{Encoder, Flag};
use longship_codegen::assembler::Skip;
use longship_codegen::baseline::Jump;
use std::ops::{Deref, DerefMut};

/// Code that is assembled for address 0. Its other instructions are those of [`Encoder`].
pub struct Buffer {
    pub(crate) encoder: Encoder,
    /// See [`crate::relocation::move_code`].
    pub(crate) relocations: Vec<u32>,
    pub(crate) window_base: usize,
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
    pub fn new(window_base: usize) -> Self {
        Self { encoder: Encoder::default(), relocations: Vec::new(), window_base }
    }

    /// Fills with instructions that trap.
    pub fn pad_to(&mut self, offset: u32) {
        debug_assert!(self.offset() <= offset);
        while self.offset() < offset {
            self.int3();
        }
    }

    #[inline]
    pub fn skip_if(&mut self, flag: Flag) -> Skip {
        self.jmp_short(Some(flag), 0);
        Skip(self.offset())
    }

    pub fn skip(&mut self) -> Skip {
        self.jmp_short(None, 0);
        Skip(self.offset())
    }

    #[inline]
    pub fn land(&mut self, Skip(end): Skip) {
        let distance = i8::try_from(self.offset() - end).expect("a skip is short");
        self.bytes[end as usize - 1] = distance as u8;
    }

    /// Jumps to an offset in this buffer.
    pub fn jump(&mut self, target: u32) -> Jump {
        self.jmp_near(None, 0);
        self.aim_at(target)
    }

    pub fn jump_if(&mut self, flag: Flag, target: u32) -> Jump {
        self.jmp_near(Some(flag), 0);
        self.aim_at(target)
    }

    /// Calls an offset in this buffer.
    #[inline]
    pub fn call(&mut self, target: u32) -> Jump {
        self.call_relative(0);
        self.aim_at(target)
    }

    /// Sets the distance that ends the last instruction.
    #[inline]
    pub fn aim_at(&mut self, target: u32) -> Jump {
        let field = Jump(self.offset() - 4);
        self.retarget(field, target);
        field
    }

    #[inline]
    pub fn retarget(&mut self, Jump(field): Jump, target: u32) {
        self.bytes[field as usize..][..4].copy_from_slice(&target.wrapping_sub(field + 4).to_le_bytes());
    }

    /// Notes that a jump or a call goes to an address outside the code.
    #[inline]
    pub fn mark_external(&mut self, Jump(field): Jump) {
        self.relocations.push(field);
    }
}
