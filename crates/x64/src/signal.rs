//! The registers of a thread that a signal has interrupted.

use iced_x86::{Decoder, DecoderOptions, Mnemonic, Register};
use libc::{REG_RIP, REG_RSP, ucontext_t};
use std::arch::naked_asm;

/// The address of the interrupted instruction.
pub fn pc(context: &ucontext_t) -> usize {
    context.uc_mcontext.gregs[REG_RIP as usize] as usize
}

/// The interrupted stack pointer.
pub fn sp(context: &ucontext_t) -> usize {
    context.uc_mcontext.gregs[REG_RSP as usize] as usize
}

/// The return address of a function without a frame, where a call leaves that in a register.
pub fn link_register(_context: &ucontext_t) -> Option<usize> {
    None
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

/// Makes the thread go on after the interrupted instruction. If that is a load into a general register, it gives 0,
/// which lies in whatever range the compiler has assumed.
///
/// # Safety
/// The code must be sound whatever the access gives.
pub unsafe fn skip_access(context: &mut ucontext_t) {
    use libc::{REG_R8, REG_R9, REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15};
    use libc::{REG_RAX, REG_RBP, REG_RBX, REG_RCX, REG_RDI, REG_RDX, REG_RSI};
    const LONGEST_INSTRUCTION: usize = 15;
    const BY_NUMBER: [i32; 16] = [
        REG_RAX, REG_RCX, REG_RDX, REG_RBX, REG_RSP, REG_RBP, REG_RSI, REG_RDI, REG_R8, REG_R9, REG_R10, REG_R11,
        REG_R12, REG_R13, REG_R14, REG_R15,
    ];
    // SAFETY: code is readable, and an access is never the last thing in its mapping.
    let bytes = unsafe { std::slice::from_raw_parts(pc(context) as *const u8, LONGEST_INSTRUCTION) };
    let instruction = Decoder::new(64, bytes, DecoderOptions::NONE).decode();
    if let Mnemonic::Mov | Mnemonic::Movzx | Mnemonic::Movsx | Mnemonic::Movsxd = instruction.mnemonic() {
        let target = instruction.op0_register() as usize;
        let mut numbers = [Register::EAX, Register::RAX].into_iter().map(|first| target.wrapping_sub(first as usize));
        if let Some(&register) = numbers.find_map(|number| BY_NUMBER.get(number)) {
            context.uc_mcontext.gregs[register as usize] = 0;
        }
    }
    jump(context, pc(context) + instruction.len());
}

/// Makes the thread return from the [`call_with_way_out`] that has left this stack pointer.
pub fn leave_by_way_out(context: &mut ucontext_t, sp: usize) {
    context.uc_mcontext.gregs[REG_RSP as usize] = sp as i64;
    jump(context, way_out as *const () as usize);
}

/// Calls `function`, and meanwhile has in `recovery` the stack pointer for [`leave_by_way_out`].
///
/// # Safety
/// The function must take this argument.
#[unsafe(naked)]
pub unsafe extern "C" fn call_with_way_out(argument: *mut (), function: *const (), recovery: *mut usize) {
    naked_asm!(
        "push rbx; push rbp; push r12; push r13; push r14; push r15; push rdx",
        "mov [rdx], rsp",
        "call rsi",
        "jmp {}",
        sym way_out,
    )
}

#[unsafe(naked)]
unsafe extern "C" fn way_out() {
    naked_asm!("pop rdx", "mov qword ptr [rdx], 0", "pop r15; pop r14; pop r13; pop r12; pop rbp; pop rbx", "ret")
}
