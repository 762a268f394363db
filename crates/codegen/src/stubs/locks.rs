//! Locking in stubs and wrappers: the common fast path, and then the case of an object that the thread holds under others.
//!
//! Both functions fall through when they have done their work, and return the jumps that are taken if the VM has to.

use super::StubAssembler;
use crate::Width::{W32, W64};
use crate::assembler::Operations;
use crate::assembler::Register::{First, Thread};
use crate::assembler::{Address, Register, Relation, compare};
use crate::baseline::Jump;
use crate::fast_paths::Locking;
use longship_abi::thread;
use longship_classfile::BinaryOp;

const LOCK_COUNT: Address = Address::thread(thread::LOCK_COUNT);

/// An entry of the lock stack, so many above the one whose index is in the register.
fn entry(index: Register, above: i32) -> Address {
    Address { shift: 3, ..Address::sum(Thread, index) }.displaced(thread::LOCK_STACK as i32 + 8 * above)
}

impl Locking {
    /// Returns the register with the index of the object's last entry, and the jump that is taken if it has none.
    fn find(self, code: &mut impl StubAssembler) -> (Register, Jump) {
        let index = self.new_header;
        code.load(W64, index, self.count);
        let next = code.here();
        let is_missing = code.jump_if(compare(W64, index, Relation::Equal, 0), next);
        code.integer(BinaryOp::Sub, W64, index, 1);
        code.jump_if(compare(W64, self.object, Relation::NotEqual, entry(index, 0)), next);
        (index, is_missing)
    }

    pub(super) fn lock_in_stub(self, code: &mut impl StubAssembler) -> Vec<Jump> {
        let mut uncommon = Vec::new();
        self.lock(code, |code, test| uncommon.push(code.jump_if(test, 0)));
        let done = code.skip();

        code.land_all(uncommon);
        let is_full =
            code.jump_if(compare(W32, self.count, Relation::AboveOrEqual, thread::LOCK_STACK_CAPACITY as i32), 0);
        let (index, is_missing) = self.find(code);
        code.integer(BinaryOp::Add, W64, LOCK_COUNT, 1);
        let move_up = code.here();
        code.load(W64, First, entry(self.count, -1));
        code.store(W64, entry(self.count, 0), First);
        code.integer(BinaryOp::Sub, W64, self.count, 1);
        code.jump_if(compare(W64, self.count, Relation::Above, index), move_up);
        code.land(done);
        vec![is_full, is_missing]
    }

    pub(super) fn unlock_in_stub(self, code: &mut impl StubAssembler) -> Vec<Jump> {
        let mut uncommon = Vec::new();
        self.unlock(code, |code, test| uncommon.push(code.jump_if(test, 0)));
        let done = code.skip();

        code.land_all(uncommon);
        let (index, is_missing) = self.find(code);
        let is_last = code.jump_if(compare(W64, self.object, Relation::NotEqual, entry(index, -1)), 0);
        code.integer(BinaryOp::Sub, W64, LOCK_COUNT, 1);
        let move_down = code.here();
        code.load(W64, First, entry(index, 0));
        code.store(W64, entry(index, -1), First);
        code.integer(BinaryOp::Add, W64, index, 1);
        code.jump_if(compare(W64, index, Relation::Below, self.count), move_down);
        code.land(done);
        vec![is_missing, is_last]
    }
}
