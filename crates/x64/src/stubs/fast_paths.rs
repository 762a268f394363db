//! The runtime calls that a stub can mostly do by itself. Like all runtime calls, they preserve every register.

use super::dispatch::probe_secondary_table;
use super::locks::LockRegisters;
use crate::buffer::Buffer;
use crate::convention::HANDLER_MARK;
use crate::encoder::{
    Flag, Operand, R10, R11, RAX, RBX, RCX, RDX, RSP, ShiftOp, field, runtime_argument, thread_field,
};
use longship_abi::{card, header, thread};
use longship_codegen::Width::{W8, W32, W64};

const RESULT: Operand = thread_field(thread::RESULT);
const LOCKING: LockRegisters = LockRegisters { object: RBX, count: RDX, index: RCX };
const FOR_LOCKS: [u8; 4] = [RAX, RCX, RDX, RBX];

fn restore_and_return(code: &mut Buffer, saved: &[u8]) {
    code.pop_all(saved);
    code.ret();
}

/// Emits the way from a stub that has saved these registers to the offset `slow`, where the VM does the work.
fn giving_up(code: &mut Buffer, saved: &[u8], slow: u32) -> u32 {
    let start = code.offset();
    code.pop_all(saved);
    code.jump(slow);
    start
}

pub(super) fn monitor_enter(code: &mut Buffer, slow: u32) -> u32 {
    let start = code.begin_stub();
    code.push_all(&FOR_LOCKS);
    code.mov(W64, RBX, runtime_argument(0));
    let failures = LOCKING.lock(code);
    restore_and_return(code, &FOR_LOCKS);
    code.land_all(failures);
    giving_up(code, &FOR_LOCKS, slow);
    start
}

pub(super) fn monitor_exit(code: &mut Buffer, slow: u32) -> u32 {
    let start = code.begin_stub();
    code.push_all(&FOR_LOCKS);
    code.mov(W64, RBX, runtime_argument(0));
    let failures = LOCKING.unlock(code);
    code.mov(W64, RESULT, 1);
    restore_and_return(code, &FOR_LOCKS);
    code.land_all(failures);
    giving_up(code, &FOR_LOCKS, slow);
    start
}

/// Every store into a card-marked array comes here, and the first between two collections goes on to the VM. Any other object comes
/// once in that time, and goes into the thread's log.
pub(super) fn write_barrier(code: &mut Buffer, slow: u32, card_table: usize) -> u32 {
    const SAVED: [u8; 2] = [RAX, RCX];
    const HEADER: Operand = field(RAX, 0);
    const LOG_CURSOR: Operand = thread_field(thread::LOG_CURSOR);
    let give_up = giving_up(code, &SAVED, slow);
    let start = code.begin_stub();
    code.push_all(&SAVED);
    code.mov(W64, RAX, runtime_argument(0));
    code.test(W32, HEADER, header::HAS_DIRTY_CARDS as i32);
    let is_not_logged = code.skip_if(Flag::Equal);
    mark_card(code, card_table);
    restore_and_return(code, &SAVED);

    code.land(is_not_logged);
    code.test(W32, HEADER, header::CARD_MARKED as i32);
    code.jump_if(Flag::NotEqual, give_up);
    code.mov(W64, RCX, LOG_CURSOR);
    code.cmp(W64, RCX, thread_field(thread::LOG_LIMIT));
    code.jump_if(Flag::Equal, give_up);
    code.lock();
    code.btr(W32, HEADER, header::NEEDS_BARRIER.ilog2() as u8);
    // The entry is for the one thread that clears the bit.
    let was_clear = code.skip_if(Flag::AboveOrEqual);
    code.mov(W64, field(RCX, 0), RAX);
    code.add(W64, RCX, 8);
    code.mov(W64, LOG_CURSOR, RCX);
    code.land(was_clear);
    restore_and_return(code, &SAVED);
    start
}

/// For the array in `rax` and the slot that is the second argument; see `card::index`.
fn mark_card(code: &mut Buffer, card_table: usize) {
    const MARK: Operand = Operand::indexed(RAX, RCX, 0, 0);
    code.mov(W64, RCX, runtime_argument(1));
    code.sub(W64, RCX, RAX);
    code.shift(ShiftOp::UnsignedRight, W64, RCX, card::SHIFT as u8);
    code.shift(ShiftOp::UnsignedRight, W64, RAX, card::TABLE_SHIFT as u8);
    code.add(W64, RAX, RCX);
    code.mov_constant(RCX, card_table as i64);
    // Threads that store into one array would otherwise fight over the table's cache lines.
    code.cmp(W8, MARK, 0);
    let is_marked = code.skip_if(Flag::NotEqual);
    code.mov(W8, MARK, 1);
    code.land(is_marked);
}

pub(super) fn is_secondary_subtype(code: &mut Buffer) -> u32 {
    const SAVED: [u8; 4] = [RAX, RCX, R10, R11];
    let start = code.offset();
    code.push_all(&SAVED);
    code.follow(R11, runtime_argument(0));
    code.mov(W32, R10, runtime_argument(1));
    code.cmp(W32, R10, R11);
    let is_same = code.skip_if(Flag::Equal);
    probe_secondary_table(code, R11, R10, RAX, RCX);
    code.land(is_same);
    code.set(Flag::Equal, RAX);
    code.movzx(W8, RAX, RAX);
    code.mov(W64, RESULT, RAX);
    restore_and_return(code, &SAVED);
    start
}

/// Returns to the handler if the call has a `HANDLER_MARK`. A diverted return address has none. Going there by `ret` keeps
/// the processor's stack of return addresses in step.
pub(super) fn unwind(code: &mut Buffer, slow: u32) -> u32 {
    const RETURN_ADDRESS: Operand = field(RSP, 0);
    let start = code.begin_stub();
    code.mov(W64, R11, RETURN_ADDRESS);
    code.cmp(W32, field(R11, 0), i32::from_le_bytes(HANDLER_MARK));
    code.jump_if(Flag::NotEqual, slow);
    code.mov(W32, R10, field(R11, 4));
    code.lea(W64, R11, Operand::indexed(R11, R10, 0, 8));
    code.mov(W64, RETURN_ADDRESS, R11);
    code.ret();
    start
}
