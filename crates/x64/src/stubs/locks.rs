//! Locking in stubs and wrappers: the common fast path, and then the case of an object that the thread holds under others.
//!
//! Both functions fall through when they have done their work, and return the jumps that are taken if the VM has to.

use crate::buffer::Buffer;
use crate::convention::THREAD;
use crate::encoder::{Flag, Operand, RAX, thread_field};
use longship_abi::thread;
use longship_codegen::Width::{W32, W64};
use longship_codegen::assembler::Register::Numbered;
use longship_codegen::baseline::{Jump, MacroAssembler};
use longship_codegen::fast_paths::Locking;

const LOCK_COUNT: Operand = thread_field(thread::LOCK_COUNT);

/// An entry of the lock stack, so many above the one whose index is in the register.
fn entry(index: u8, above: i32) -> Operand {
    Operand::indexed(THREAD, index, 3, thread::LOCK_STACK as i32 + 8 * above)
}

/// The registers, of which only `object` is kept. `rax` is destroyed too.
#[derive(Copy, Clone)]
pub(super) struct LockRegisters {
    pub object: u8,
    pub count: u8,
    pub index: u8,
}

impl LockRegisters {
    fn common(self) -> Locking {
        Locking { object: Numbered(self.object), count: Numbered(self.count), new_header: Numbered(self.index) }
    }

    /// Finds the index of the object's last entry, and jumps if it has none.
    fn find(self, code: &mut Buffer) -> Jump {
        code.mov(W64, self.index, self.count);
        let next = code.offset();
        code.sub(W64, self.index, 1);
        let is_missing = code.jump_if(Flag::Below, 0);
        code.cmp(W64, self.object, entry(self.index, 0));
        code.jump_if(Flag::NotEqual, next);
        is_missing
    }

    pub fn lock(self, code: &mut Buffer) -> Vec<Jump> {
        let mut uncommon = Vec::new();
        self.common().lock(code, |code, test| uncommon.push(MacroAssembler::jump_if(code, test, 0)));
        let done = code.skip();
        code.land_all(uncommon);
        code.cmp(W32, self.count, thread::LOCK_STACK_CAPACITY as i32);
        let failures = vec![code.jump_if(Flag::AboveOrEqual, 0), self.find(code)];
        code.add(W64, LOCK_COUNT, 1);
        let move_up = code.offset();
        code.mov(W64, RAX, entry(self.count, -1));
        code.mov(W64, entry(self.count, 0), RAX);
        code.sub(W64, self.count, 1);
        code.cmp(W64, self.count, self.index);
        code.jump_if(Flag::Above, move_up);
        code.land(done);
        failures
    }

    pub fn unlock(self, code: &mut Buffer) -> Vec<Jump> {
        let mut uncommon = Vec::new();
        self.common().unlock(code, |code, test| uncommon.push(MacroAssembler::jump_if(code, test, 0)));
        let done = code.skip();
        code.land_all(uncommon);
        let is_missing = self.find(code);
        code.cmp(W64, self.object, entry(self.index, -1));
        let is_last = code.jump_if(Flag::NotEqual, 0);
        code.sub(W64, LOCK_COUNT, 1);
        let move_down = code.offset();
        code.mov(W64, RAX, entry(self.index, 0));
        code.mov(W64, entry(self.index, -1), RAX);
        code.add(W64, self.index, 1);
        code.cmp(W64, self.index, self.count);
        code.jump_if(Flag::Below, move_down);
        code.land(done);
        vec![is_missing, is_last]
    }
}
