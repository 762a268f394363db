//! Structured locking (JVMS 2.11.10): a method releases the locks that it has taken, and no others.
//!
//! Locks are the thread's, and nearly every method is seen to pair its own. The few others stay in tier 0, where they
//! report each `monitorenter`, `monitorexit` and return.

use super::stub::Stub;
use crate::frames::Frame;
use crate::lang::names;
use crate::{Handle, Obj, Result, Root, Thread};
use longship_abi::SiteState;
use longship_classfile::Instruction;
use longship_compiler::interface::Location;
use std::cell::RefCell;

/// How many more times a frame has locked an object than unlocked it. Never 0, and -1 at the least, for a synchronized
/// method that has given up its own lock.
struct Balance {
    frame: usize,
    object: Root,
    count: isize,
}

/// The balances of a thread's frames, the youngest frame's last.
#[derive(Default)]
pub(crate) struct UnpairedLocks(RefCell<Vec<Balance>>);

impl UnpairedLocks {
    /// Whether a frame whose stack pointer is below `address` has one.
    pub fn has_any_below(&self, address: usize) -> bool {
        self.0.borrow().last().is_some_and(|balance| balance.frame < address)
    }

    fn has_any_of(&self, frame: &Frame) -> bool {
        self.has_any_below(frame.return_slot())
    }

    /// Changes the balance of `object`, unless that would take it below `least`.
    fn change(&self, thread: &Thread, frame: &Frame, object: Obj<'_>, change: isize, least: isize) -> bool {
        let mut balances = self.0.borrow_mut();
        let found = balances.iter().rposition(|it| it.frame == frame.sp && it.object.get(thread) == object);
        let count = found.map_or(0, |index| balances[index].count) + change;
        match found {
            _ if count < least => return false,
            Some(index) if count == 0 => _ = balances.remove(index),
            Some(index) => balances[index].count = count,
            None => balances.push(Balance { frame: frame.sp, object: Root::new(object), count }),
        }
        true
    }
}

fn reference<'t>(_running: &'t Thread, frame: &Frame, offset: u32) -> Option<Obj<'t>> {
    // SAFETY: both callers name a slot that is a live reference at the frame's site.
    unsafe { Obj::from_address(frame.read(Location::Stack(offset)) as usize) }
}

/// What the method of a tier-0 frame has locked by being synchronized.
fn method_lock<'t>(thread: &'t Thread, frame: &Frame) -> Option<Obj<'t>> {
    let code = frame.code.as_baseline();
    let has_locked = code.method().is_synchronized() && code.site(frame.offset()).state != SiteState::Entry;
    has_locked.then(|| reference(thread, frame, code.tables.frame.lock()))?
}

/// Serves `StubCall::CheckLocks`.
pub(super) fn check(thread: &mut Thread, stub: Stub) -> Result<()> {
    let (frame, locks) = (stub.caller(thread), &thread.local().unpaired_locks);
    let code = frame.code.as_baseline();
    let (body, position) = (&code.version.body, code.site(frame.offset()).position);
    let change = |change| {
        let depth = body.stack_depth(position).expect("the instruction is running");
        // The instruction itself throws for null and for a value object.
        let object = reference(thread, &frame, code.tables.frame.operand(u32::from(depth) - 1));
        object.filter(|object| !object.is_value()).is_none_or(|object| {
            let least = if method_lock(thread, &frame) == Some(object) { -1 } else { 0 };
            locks.change(thread, &frame, object, change, least)
        })
    };
    let is_allowed = match body[position] {
        Instruction::MonitorEnter => change(1),
        Instruction::MonitorExit => change(-1),
        _ => !locks.has_any_of(&frame),
    };
    if is_allowed { Ok(()) } else { Err(thread.throw_plain(names::ILLEGAL_MONITOR_STATE)) }
}

/// Whether a tier-0 frame that an exception is about to end holds exactly what its method's synchronization has locked.
#[inline]
pub(super) fn are_in_order(thread: &Thread, frame: &Frame) -> bool {
    !thread.local().unpaired_locks.has_any_of(frame)
        && method_lock(thread, frame).is_none_or(|it| thread.holds_lock(it))
}

/// Releases all that the youngest frame holds, when that is not in order. Returns the exception that ends it instead.
#[cold]
pub(super) fn abandon(thread: &mut Thread, frame: &Frame) -> Handle {
    let thrown = thread.throw_plain(names::ILLEGAL_MONITOR_STATE);
    let mut own = method_lock(thread, frame);
    let mut balances = thread.local().unpaired_locks.0.borrow_mut();
    while let Some(Balance { object, count, .. }) = balances.pop_if(|balance| balance.frame == frame.sp) {
        (0..count).for_each(|_| _ = thread.unlock(object.get(thread)));
        own = own.filter(|_| count > 0);
    }
    own.inspect(|&own| _ = thread.unlock(own));
    thread.catch(thrown)
}
