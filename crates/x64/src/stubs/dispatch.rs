//! Stubs that stand between a call and its callee. They leave the arguments alone and end in a jump.

use super::{StubCall, Stubs};
use crate::buffer::{Buffer, Flag, R10, R11, RAX, RDI, asm};
use crate::convention::ArgumentPlace;
use dynasmrt::DynasmApi;
use longship_abi::{Encoding, edge, hub, method_cell, profile, thread};
use longship_compiler::interface::{Dispatch, ImplicitException};

const R12: u8 = 12;
const R13: u8 = 13;

/// Looks for the hub `supertype` in the table of the hub `class`. If it is there, sets the zero flag and points `entry`
/// at it.
pub(super) fn probe_secondary_table(code: &mut Buffer, class: u8, supertype: u8, entry: u8, scratch: u8) {
    asm!(code; mov Rd(scratch), [Rq(supertype) + hub::SECONDARY_HASH as i32]);
    let probe = code.here();
    asm!(code
        ; and Rd(scratch), [Rq(class) + hub::SECONDARY_MASK as i32]
        ; mov Rd(entry), [Rq(class) + hub::SECONDARY_TABLE as i32]
        ; add Rd(entry), Rd(scratch)
        ; cmp Rd(supertype), [BYTE Rq(entry) + 0]
    );
    let found = code.skip_if(Flag::Equal);
    asm!(code; add Rd(scratch), 8; cmp DWORD [BYTE Rq(entry) + 0], 1);
    code.jump_if(Flag::AboveOrEqual, probe);
    code.land(found);
}

fn call_cell(code: &mut Buffer) {
    asm!(code; jmp QWORD [rax + method_cell::ENTRY as i32]);
}

fn call_cell_from_baseline(code: &mut Buffer) {
    asm!(code; mov r11d, [rbx + profile::CALLEE_ENTRY as i32]; jmp QWORD [rax + r11]);
}

/// Enters the callee's tier-0 code with the profile that it has for this call, if that is being traced too.
fn follow_edge(code: &mut Buffer, add_edge: u32) {
    const _: () = assert!(edge::NEXT == 0 && method_cell::ENTRY == 0);
    asm!(code; mov r10d, [rsp]; lea r11, [rbx + profile::FIRST_EDGE as i32]);
    let next = code.here();
    asm!(code; mov r11d, [r11]; test r11d, r11d);
    code.jump_if(Flag::Equal, add_edge);
    asm!(code; cmp r10d, [r11 + edge::RETURN_ADDRESS as i32]);
    code.jump_if(Flag::NotEqual, next);
    asm!(code; cmp eax, [r11 + edge::CELL as i32]);
    code.jump_if(Flag::NotEqual, next);
    asm!(code; mov ebx, [r11 + edge::BASE as i32]; test ebx, ebx);
    let has_none = code.skip_if(Flag::Equal);
    asm!(code; cmp DWORD [rbx + profile::CALLEE_ENTRY as i32], 0);
    let is_closed = code.skip_if(Flag::Equal);
    asm!(code; mov r11d, [r11 + edge::ENTRY as i32]; jmp r11);
    code.land(has_none);
    code.land(is_closed);
    call_cell(code);
}

/// The entries for calls whose dispatch is known only at run time. They take the cell in `rax`, and in `r10` the hub of
/// an interface that the receiver must implement, or 0. All but the first check the receiver for null.
#[derive(Copy, Clone, Debug, Default)]
pub struct Dispatchers {
    without_receiver: u32,
    direct: u32,
    by_vtable: u32,
    by_interface: u32,
    /// The rest of that, for a receiver that needs no check.
    pub(crate) by_interface_unchecked: u32,
}

impl Dispatchers {
    /// The entry for a callee that is found in this way.
    pub fn entry(&self, dispatch: Dispatch, has_receiver: bool) -> u32 {
        match dispatch {
            Dispatch::Direct if has_receiver => self.direct,
            Dispatch::Direct => self.without_receiver,
            Dispatch::Virtual(_) => self.by_vtable,
            Dispatch::Interface => self.by_interface,
        }
    }
}

/// Emits the dispatchers and `invoke_interface`. `stubs` has the transitions already; `base` is the code's address.
pub(super) fn emit(code: &mut Buffer, base: u32, stubs: &mut Stubs) {
    stubs.dispatchers = emit_dispatchers(code, base, stubs, call_cell);
    stubs.baseline_dispatchers = emit_dispatchers(code, base, stubs, call_cell_from_baseline);
    stubs.shared.invoke_interface = stubs.dispatchers.by_interface_unchecked;

    code.align(16, 0xCC);
    stubs.shared.invoke_interface_scalarized = base + code.here();
    select_by_interface(code, stubs.buffer_arguments - base);
    asm!(code; mov r11d, [rax + method_cell::SCALARIZED_ENTRY as i32]; jmp r11);

    stubs.follow_edge = base + code.here();
    follow_edge(code, stubs.entry(StubCall::AddEdge) - base);
}

fn emit_dispatchers(code: &mut Buffer, base: u32, stubs: &Stubs, call_cell: fn(&mut Buffer)) -> Dispatchers {
    let offset_of = |call| stubs.entry(call) - base;
    let (null_receiver, select) =
        (offset_of(StubCall::Throw(ImplicitException::NullPointer)), offset_of(StubCall::SelectMethod));
    let wrong_receiver = code.here();
    asm!(code; mov [r15 + thread::ARGUMENTS as i32], r10);
    code.jump(offset_of(StubCall::WrongReceiver));
    let check_receiver = |code: &mut Buffer| {
        code.align(16, 0xCC);
        let start = base + code.here();
        asm!(code; test rdi, rdi);
        code.jump_if(Flag::Equal, null_receiver);
        asm!(code; test r10d, r10d);
        let unchecked = code.skip_if(Flag::Equal);
        code.load_hub(R11, RDI);
        probe_secondary_table(code, R11, R10, R12, R13);
        code.jump_if(Flag::NotEqual, wrong_receiver);
        code.land(unchecked);
        start
    };

    let (direct, without_receiver) = (check_receiver(code), base + code.here());
    call_cell(code);

    let by_vtable = check_receiver(code);
    code.load_hub(R11, RDI);
    asm!(code
        ; mov eax, [rax + method_cell::DISPATCH_INDEX as i32]
        ; mov eax, [r11 + rax * 4 + hub::VTABLE as i32]
    );
    call_cell(code);

    let (by_interface, by_interface_unchecked) = (check_receiver(code), base + code.here());
    select_by_interface(code, select);
    call_cell(code);
    Dispatchers { without_receiver, direct, by_vtable, by_interface, by_interface_unchecked }
}

/// Replaces the interface method's cell in `rax` by that of the receiver's implementation, or else goes to `select`.
fn select_by_interface(code: &mut Buffer, select: u32) {
    code.load_hub(R11, RDI);
    asm!(code; mov r10d, [rax + method_cell::HOLDER as i32]);
    probe_secondary_table(code, R11, R10, R12, R13);
    code.jump_if(Flag::NotEqual, select);
    asm!(code
        ; mov r12d, [r12 + 4]
        ; and r12d, !hub::HAS_DISPLACED as i32
        ; mov r13d, [rax + method_cell::DISPATCH_INDEX as i32]
        ; mov r12d, [r12 + r13 * 4]
        ; test r12d, r12d
    );
    code.jump_if(Flag::Equal, select);
    asm!(code; mov eax, r12d);
}

/// The offsets of the fields that lead from a method handle to code.
#[derive(Copy, Clone, Debug)]
pub struct LinkerOffsets {
    /// In a `MethodHandle`, its `LambdaForm`.
    pub form: u32,
    /// In a `LambdaForm`, its `MemberName`.
    pub form_entry: u32,
    /// In a `MemberName`, an `int` with the address of a method cell.
    pub target: u32,
    /// In a `MemberName`, an `int` with the address of one of the [`Dispatchers`].
    pub dispatcher: u32,
}

/// The code of `MethodHandle.invokeBasic`, which can go anywhere.
pub fn invoke_basic(offsets: LinkerOffsets, encoding: Encoding) -> Vec<u8> {
    let mut code = Buffer::default();
    asm!(code; mov eax, [rdi + offsets.form as i32]);
    for offset in [offsets.form_entry, offsets.target] {
        code.decompress(RAX, encoding);
        asm!(code; mov eax, [rax + offset as i32]);
    }
    call_cell(&mut code);
    code.bytes
}

/// The code of the `MethodHandle.linkTo…` methods whose last argument, the `MemberName`, is at `member`. The callee
/// takes the others where they are, and never looks at that one. A `dispatcher` takes the place of the member's own.
pub fn link_to_member(offsets: LinkerOffsets, member: ArgumentPlace, dispatcher: Option<u32>) -> Vec<u8> {
    let mut code = Buffer::default();
    match member {
        ArgumentPlace::Register(register) => asm!(code; mov r11, Rq(register)),
        ArgumentPlace::Stack(index) => code.load(R11, 8 + 8 * index),
        ArgumentPlace::FloatRegister(_) => panic!("a MemberName is a reference"),
    }
    asm!(code; mov eax, [r11 + offsets.target as i32]);
    match dispatcher {
        Some(dispatcher) => asm!(code; mov r11d, dispatcher as i32),
        None => asm!(code; mov r11d, [r11 + offsets.dispatcher as i32]),
    }
    asm!(code
        ; xor r10d, r10d
        ; jmp r11
    );
    code.bytes
}
