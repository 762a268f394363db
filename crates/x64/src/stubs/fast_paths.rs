//! The runtime calls that a stub can mostly do by itself. Like all runtime calls, they preserve every register.

use super::dispatch::probe_secondary_table;
use crate::buffer::{Buffer, Flag, R10, R11, RAX, RCX, asm};
use crate::convention::HANDLER_MARK;
use dynasmrt::DynasmApi;
use longship_abi::{card, header, thread};

const FIRST_ARGUMENT: i32 = thread::ARGUMENTS as i32;
const SECOND_ARGUMENT: i32 = FIRST_ARGUMENT + 8;
const RESULT: i32 = thread::RESULT as i32;
const LOCK_COUNT: i32 = thread::LOCK_COUNT as i32;
const LOCK_STACK: i32 = thread::LOCK_STACK as i32;

/// Emits the way from a fast path that has pushed `rax`, `rcx`, `rdx` and `rbx` to its slow stub.
fn give_up(code: &mut Buffer, slow: u32) -> u32 {
    let start = code.here();
    asm!(code; pop rbx; pop rdx; pop rcx; pop rax);
    code.jump(slow);
    code.align(16, 0xCC);
    start
}

pub(super) fn monitor_enter(code: &mut Buffer, slow: u32) -> u32 {
    let slow = give_up(code, slow);
    let start = code.here();
    asm!(code
        ; push rax; push rcx; push rdx; push rbx
        ; mov rbx, [r15 + FIRST_ARGUMENT]
        ; mov rdx, [r15 + LOCK_COUNT]
        ; cmp edx, thread::LOCK_STACK_CAPACITY as i32
    );
    code.jump_if(Flag::AboveOrEqual, slow);
    asm!(code; mov rax, [rbx]; test al, header::INFLATED as i8);
    code.jump_if(Flag::NotEqual, slow);
    // Below an empty lock stack lies its count, which is no object's address.
    asm!(code; cmp rbx, [r15 + rdx * 8 + LOCK_STACK - 8]);
    let is_recursive = code.skip_if(Flag::Equal);
    asm!(code
        ; mov rcx, rax
        ; and rax, !header::LOCKED as i32
        ; or rcx, header::LOCKED as i32
        ; lock cmpxchg [rbx], rcx
    );
    code.jump_if(Flag::NotEqual, slow);
    code.land(is_recursive);
    asm!(code
        ; mov [r15 + rdx * 8 + LOCK_STACK], rbx
        ; inc QWORD [r15 + LOCK_COUNT]
        ; pop rbx; pop rdx; pop rcx; pop rax
        ; ret
    );
    start
}

pub(super) fn monitor_exit(code: &mut Buffer, slow: u32) -> u32 {
    let slow = give_up(code, slow);
    let start = code.here();
    asm!(code
        ; push rax; push rcx; push rdx; push rbx
        ; mov rbx, [r15 + FIRST_ARGUMENT]
        ; mov rdx, [r15 + LOCK_COUNT]
        ; cmp rbx, [r15 + rdx * 8 + LOCK_STACK - 8]
    );
    code.jump_if(Flag::NotEqual, slow);
    asm!(code; cmp rbx, [r15 + rdx * 8 + LOCK_STACK - 16]);
    let is_recursive = code.skip_if(Flag::Equal);
    asm!(code
        ; mov rax, [rbx]
        ; and rax, !header::INFLATED as i32
        ; mov rcx, rax
        ; and rcx, !header::LOCKED as i32
        ; lock cmpxchg [rbx], rcx
    );
    code.jump_if(Flag::NotEqual, slow);
    code.land(is_recursive);
    asm!(code
        ; dec QWORD [r15 + LOCK_COUNT]
        ; mov QWORD [r15 + RESULT], 1
        ; pop rbx; pop rdx; pop rcx; pop rax
        ; ret
    );
    start
}

/// Every store into a card-marked array comes here, and the first between two collections goes on to the VM. Any other object comes
/// once in that time, and goes into the thread's log.
pub(super) fn write_barrier(code: &mut Buffer, slow: u32, card_table: usize) -> u32 {
    const LOG_CURSOR: i32 = thread::LOG_CURSOR as i32;
    let give_up = code.here();
    asm!(code; pop rcx; pop rax);
    code.jump(slow);
    code.align(16, 0xCC);
    let start = code.here();
    asm!(code
        ; push rax; push rcx
        ; mov rax, [r15 + FIRST_ARGUMENT]
        ; test DWORD [rax], header::HAS_DIRTY_CARDS as i32
    );
    let is_not_logged = code.skip_if(Flag::Equal);
    asm!(code
        ; mov rcx, [r15 + SECOND_ARGUMENT]
        ; sub rcx, rax
        ; shr rcx, card::SHIFT as i8
        ; shr rax, card::TABLE_SHIFT as i8
        ; add rax, rcx
        ; mov rcx, QWORD card_table as i64
        ; cmp BYTE [rax + rcx], 0
    );
    // Threads that store into one array would otherwise fight over the table's cache lines.
    let is_marked = code.skip_if(Flag::NotEqual);
    asm!(code; mov BYTE [rax + rcx], 1);
    code.land(is_marked);
    asm!(code; pop rcx; pop rax; ret);

    code.land(is_not_logged);
    asm!(code; test DWORD [rax], header::CARD_MARKED as i32);
    code.jump_if(Flag::NotEqual, give_up);
    asm!(code; mov rcx, [r15 + LOG_CURSOR]; cmp rcx, [r15 + thread::LOG_LIMIT as i32]);
    code.jump_if(Flag::Equal, give_up);
    asm!(code; lock btr DWORD [rax], header::NEEDS_BARRIER.ilog2() as i8);
    // The entry is for the one thread that clears the bit.
    let was_clear = code.skip_if(Flag::AboveOrEqual);
    asm!(code; mov [rcx], rax; add rcx, 8; mov [r15 + LOG_CURSOR], rcx);
    code.land(was_clear);
    asm!(code; pop rcx; pop rax; ret);
    start
}

pub(super) fn is_secondary_subtype(code: &mut Buffer) -> u32 {
    let start = code.here();
    asm!(code
        ; push rax; push rcx; push r10; push r11
        ; mov r11d, [r15 + FIRST_ARGUMENT]
        ; mov r10d, [r15 + SECOND_ARGUMENT]
        ; cmp r10d, r11d
    );
    let is_same = code.skip_if(Flag::Equal);
    probe_secondary_table(code, R11, R10, RAX, RCX);
    code.land(is_same);
    asm!(code
        ; sete al
        ; movzx eax, al
        ; mov [r15 + RESULT], rax
        ; pop r11; pop r10; pop rcx; pop rax
        ; ret
    );
    start
}

/// Returns to the handler if the call has a `HANDLER_MARK`. A diverted return address has none. Going there by `ret` keeps
/// the processor's stack of return addresses in step.
pub(super) fn unwind(code: &mut Buffer, slow: u32) -> u32 {
    code.align(16, 0xCC);
    let start = code.here();
    asm!(code; mov r11, [rsp]; cmp DWORD [r11], i32::from_le_bytes(HANDLER_MARK));
    code.jump_if(Flag::NotEqual, slow);
    asm!(code; mov r10d, [r11 + 4]; lea r11, [r11 + r10 + 8]; mov [rsp], r11; ret);
    start
}
