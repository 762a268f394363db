//! The registers of a thread that a signal has interrupted.

use libc::{REG_RIP, REG_RSP, ucontext_t};

/// The address of the interrupted instruction.
pub fn pc(context: &ucontext_t) -> usize {
    context.uc_mcontext.gregs[REG_RIP as usize] as usize
}

/// The interrupted stack pointer.
pub fn sp(context: &ucontext_t) -> usize {
    context.uc_mcontext.gregs[REG_RSP as usize] as usize
}

/// Makes the thread go on at `pc` when the handler returns.
pub fn jump(context: &mut ucontext_t, pc: usize) {
    context.uc_mcontext.gregs[REG_RIP as usize] = pc as i64;
}

/// Makes the thread go on as if it had called `target` from just before `return_address`.
///
/// # Safety
/// The word below the interrupted stack pointer must be free, as it is in generated code.
pub unsafe fn call(context: &mut ucontext_t, target: usize, return_address: usize) {
    let sp = &mut context.uc_mcontext.gregs[REG_RSP as usize];
    *sp -= size_of::<usize>() as i64;
    // SAFETY: the caller's contract. The kernel keeps its own frame clear of the 128 bytes below the stack pointer.
    unsafe { (*sp as *mut usize).write(return_address) };
    jump(context, target);
}
