//! Stubs that stand between a call and its callee. They leave the arguments alone and end in a jump.

use super::{StubCall, Stubs};
use crate::buffer::{Buffer, Flag, R10, R11, RDI, asm};
use crate::convention::ArgumentPlace;
use dynasmrt::DynasmApi;
use longship_compiler::interface::layout::{hub, method_cell, thread};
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

/// The entries for calls whose dispatch is known only at run time. They take the cell in `rax`, and in `r10` the hub of
/// an interface that the receiver must implement, or 0. All but the first check the receiver for null.
#[derive(Copy, Clone, Debug, Default)]
pub struct Dispatchers {
    without_receiver: u32,
    direct: u32,
    by_vtable: u32,
    by_interface: u32,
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

    stubs.dispatchers.direct = check_receiver(code);
    stubs.dispatchers.without_receiver = base + code.here();
    call_cell(code);

    stubs.dispatchers.by_vtable = check_receiver(code);
    code.load_hub(R11, RDI);
    asm!(code
        ; mov eax, [rax + method_cell::DISPATCH_INDEX as i32]
        ; mov eax, [r11 + rax * 4 + hub::VTABLE as i32]
    );
    call_cell(code);

    stubs.dispatchers.by_interface = check_receiver(code);
    stubs.shared.invoke_interface = base + code.here();
    select_by_interface(code, select);
    call_cell(code);

    code.align(16, 0xCC);
    stubs.shared.invoke_interface_scalarized = base + code.here();
    select_by_interface(code, stubs.buffer_arguments - base);
    asm!(code; mov r11d, [rax + method_cell::SCALARIZED_ENTRY as i32]; jmp r11);
}

/// Replaces the interface method's cell in `rax` by that of the receiver's implementation, or else goes to `select`.
fn select_by_interface(code: &mut Buffer, select: u32) {
    code.load_hub(R11, RDI);
    asm!(code; mov r10d, [rax + method_cell::HOLDER as i32]);
    probe_secondary_table(code, R11, R10, R12, R13);
    code.jump_if(Flag::NotEqual, select);
    asm!(code
        ; mov r12d, [r12 + 4]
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
pub fn invoke_basic(offsets: LinkerOffsets) -> Vec<u8> {
    let mut code = Buffer::default();
    asm!(code
        ; mov eax, [rdi + offsets.form as i32]
        ; mov eax, [rax * 8 + offsets.form_entry as i32]
        ; mov eax, [rax * 8 + offsets.target as i32]
    );
    call_cell(&mut code);
    code.bytes
}

/// The code of the `MethodHandle.linkTo…` methods whose last argument, the `MemberName`, is at `member`. The callee
/// takes the others where they are, and never looks at that one.
pub fn link_to_member(offsets: LinkerOffsets, member: ArgumentPlace) -> Vec<u8> {
    let mut code = Buffer::default();
    match member {
        ArgumentPlace::Register(register) => asm!(code; mov r11, Rq(register)),
        ArgumentPlace::Stack(index) => code.load(R11, 8 + 8 * index),
        ArgumentPlace::FloatRegister(_) => panic!("a MemberName is a reference"),
    }
    asm!(code
        ; mov eax, [r11 + offsets.target as i32]
        ; mov r11d, [r11 + offsets.dispatcher as i32]
        ; xor r10d, r10d
        ; jmp r11
    );
    code.bytes
}
