//! The registers of a thread that a signal has interrupted.

use crate::convention::LINK;
use libc::ucontext_t;
use std::arch::naked_asm;

/// The address of the interrupted instruction.
pub fn pc(context: &ucontext_t) -> usize {
    context.uc_mcontext.pc as usize
}

/// The interrupted stack pointer.
pub fn sp(context: &ucontext_t) -> usize {
    context.uc_mcontext.sp as usize
}

/// The return address of a function without a frame, where a call leaves that in a register.
pub fn link_register(context: &ucontext_t) -> Option<usize> {
    Some(context.uc_mcontext.regs[usize::from(LINK)] as usize)
}

/// Makes the thread go on at `pc` when the handler returns.
pub fn jump(context: &mut ucontext_t, pc: usize) {
    context.uc_mcontext.pc = pc as u64;
}

/// Makes the thread go on as if it had called `target` from just before `return_address`.
///
/// # Safety
/// The interrupted code must have stored its own return address.
pub unsafe fn call(context: &mut ucontext_t, target: usize, return_address: usize) {
    context.uc_mcontext.regs[usize::from(LINK)] = return_address as u64;
    jump(context, target);
}

/// Makes the thread go on after the interrupted instruction. If that is a load into general registers, it gives 0,
/// which lies in whatever range the compiler has assumed.
///
/// # Safety
/// The code must be sound whatever the access gives.
pub unsafe fn skip_access(context: &mut ucontext_t) {
    // SAFETY: code is readable.
    let word = unsafe { (pc(context) as *const u32).read() };
    let is_load = word >> 22 & 1 == 1;
    let loaded: &[u32] = match word >> 24 & 0x3f {
        0x38 | 0x39 if word >> 22 & 3 != 0 => &[word],
        0x08 if is_load => &[word],
        0x28 | 0x29 if is_load => &[word, word >> 10],
        _ => &[],
    };
    for number in loaded {
        if let Some(register) = context.uc_mcontext.regs.get_mut(*number as usize & 31) {
            *register = 0;
        }
    }
    jump(context, pc(context) + size_of::<u32>());
}

/// Makes the thread return from the [`call_with_way_out`] that has left this stack pointer.
pub fn leave_by_way_out(context: &mut ucontext_t, sp: usize) {
    context.uc_mcontext.sp = sp as u64;
    jump(context, way_out as *const () as usize);
}

/// Calls `function`, and meanwhile has in `recovery` the stack pointer for [`leave_by_way_out`].
///
/// # Safety
/// The function must take this argument.
#[unsafe(naked)]
pub unsafe extern "C" fn call_with_way_out(argument: *mut (), function: *const (), recovery: *mut usize) {
    naked_asm!(
        "stp x29, x30, [sp, #-176]!",
        "stp x19, x20, [sp, #16]; stp x21, x22, [sp, #32]; stp x23, x24, [sp, #48]; stp x25, x26, [sp, #64]",
        "stp x27, x28, [sp, #80]; stp d8, d9, [sp, #96]; stp d10, d11, [sp, #112]; stp d12, d13, [sp, #128]",
        "stp d14, d15, [sp, #144]; str x2, [sp, #160]",
        "mov x29, sp; str x29, [x2]",
        "blr x1",
        "b {}",
        sym way_out,
    )
}

#[unsafe(naked)]
unsafe extern "C" fn way_out() {
    naked_asm!(
        "ldr x2, [sp, #160]; str xzr, [x2]",
        "ldp x19, x20, [sp, #16]; ldp x21, x22, [sp, #32]; ldp x23, x24, [sp, #48]; ldp x25, x26, [sp, #64]",
        "ldp x27, x28, [sp, #80]; ldp d8, d9, [sp, #96]; ldp d10, d11, [sp, #112]; ldp d12, d13, [sp, #128]",
        "ldp d14, d15, [sp, #144]",
        "ldp x29, x30, [sp], #176",
        "ret",
    )
}
