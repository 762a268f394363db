//! The runtime calls that a stub can mostly do by itself. Like all runtime calls, they preserve every register.

use super::StubAssembler;
use super::dispatch::Probe;
use crate::Width::{W8, W32, W64};
use crate::assembler::Operations;
use crate::assembler::Register::{Class, First, Fourth, Record, Second, Third};
use crate::assembler::{Address, Register, Relation, Test, compare};
use crate::fast_paths::Locking;
use longship_abi::{card, header, thread};
use longship_classfile::BinaryOp;

const LOCKING: Locking = Locking { object: Fourth, count: Third, new_header: Second };
const FOR_LOCKS: [Register; 4] = [First, Second, Third, Fourth];

fn restore_and_return(code: &mut impl StubAssembler, saved: &[Register]) {
    code.pop_all(saved);
    code.leave();
}

/// Emits the way from a stub that has saved these registers to the offset `slow`, where the VM does the work.
fn giving_up(code: &mut impl StubAssembler, saved: &[Register], slow: u32) -> u32 {
    let start = code.here();
    code.pop_all(saved);
    code.jump(slow);
    start
}

pub(super) fn monitor_enter(code: &mut impl StubAssembler, slow: u32) -> u32 {
    let start = code.begin_stub();
    code.push_all(&FOR_LOCKS);
    code.load(W64, LOCKING.object, Address::argument(0));
    let failures = LOCKING.lock_in_stub(code);
    restore_and_return(code, &FOR_LOCKS);
    code.land_all(failures);
    giving_up(code, &FOR_LOCKS, slow);
    start
}

pub(super) fn monitor_exit(code: &mut impl StubAssembler, slow: u32) -> u32 {
    let start = code.begin_stub();
    code.push_all(&FOR_LOCKS);
    code.load(W64, LOCKING.object, Address::argument(0));
    let failures = LOCKING.unlock_in_stub(code);
    code.store(W64, Address::RESULT, 1);
    restore_and_return(code, &FOR_LOCKS);
    code.land_all(failures);
    giving_up(code, &FOR_LOCKS, slow);
    start
}

/// Every store into a card-marked array comes here, and the first between two collections goes on to the VM. Any other object comes
/// once in that time, and goes into the thread's log.
pub(super) fn write_barrier(code: &mut impl StubAssembler, slow: u32, card_table: usize) -> u32 {
    const SAVED: [Register; 2] = [First, Second];
    const HEADER: Address = Address::based(First, 0);
    const LOG_CURSOR: Address = Address::thread(thread::LOG_CURSOR);
    let give_up = giving_up(code, &SAVED, slow);
    let start = code.begin_stub();
    code.push_all(&SAVED);
    code.load(W64, First, Address::argument(0));
    let is_not_logged = code.skip_if(Test::BitsClear(W32, HEADER.into(), header::HAS_DIRTY_CARDS as u32));
    mark_card(code, card_table);
    restore_and_return(code, &SAVED);

    code.land(is_not_logged);
    code.jump_if(Test::BitsSet(W32, HEADER.into(), header::CARD_MARKED as u32), give_up);
    code.load(W64, Second, LOG_CURSOR);
    code.jump_if(compare(W64, Second, Relation::Equal, Address::thread(thread::LOG_LIMIT)), give_up);
    // The entry is for the one thread that clears the bit.
    let was_clear = code.clear_bit_or_skip(HEADER, header::NEEDS_BARRIER.ilog2());
    code.store(W64, Address::based(Second, 0), First);
    code.integer(BinaryOp::Add, W64, Second, 8);
    code.store(W64, LOG_CURSOR, Second);
    code.land(was_clear);
    restore_and_return(code, &SAVED);
    start
}

/// For the array in `First` and the slot that is the second argument; see `card::index`.
fn mark_card(code: &mut impl StubAssembler, card_table: usize) {
    const MARK: Address = Address::sum(First, Second);
    code.load(W64, Second, Address::argument(1));
    code.integer(BinaryOp::Sub, W64, Second, First);
    code.integer(BinaryOp::Ushr, W64, Second, card::SHIFT as i32);
    code.integer(BinaryOp::Ushr, W64, First, card::TABLE_SHIFT as i32);
    code.integer(BinaryOp::Add, W64, First, Second);
    code.load_constant(Second, card_table as u64);
    // Threads that store into one array would otherwise fight over the table's cache lines.
    let is_marked = code.skip_if(compare(W8, MARK, Relation::NotEqual, 0));
    code.store(W8, MARK, 1);
    code.land(is_marked);
}

pub(super) fn is_secondary_subtype(code: &mut impl StubAssembler) -> u32 {
    const SAVED: [Register; 4] = [First, Second, Record, Class];
    let start = code.here();
    code.push_all(&SAVED);
    code.load_metadata(Class, Address::argument(0));
    code.load(W32, Record, Address::argument(1));
    code.answer(W32, Record, Class);
    let is_same = code.skip_if(Test::Answer(true));
    Probe { class: Class, supertype: Record, entry: First, scratch: Second }.search(code);
    code.land(is_same);
    code.set_if(Test::Answer(true), First);
    code.store(W64, Address::RESULT, First);
    restore_and_return(code, &SAVED);
    start
}
