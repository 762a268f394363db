//! Stubs that stand between a call and its callee. They leave the arguments alone and end in a jump.

use super::{decompress, load_hub};
use crate::buffer::Buffer;
use crate::encoder::{Flag, Operand, R10, R11, R12, R13, RAX, RBX, RDI, RSP, ShiftOp, field, runtime_argument};
use longship_abi::{ImplicitException, StubCall, edge, hub, method_cell, profile};
use longship_codegen::Width::{W32, W64};
use longship_codegen::arguments::ArgumentPlace;
use longship_codegen::assembler::Register::Numbered;
use longship_codegen::baseline::MacroAssembler;
use longship_codegen::stubs::{Dispatchers, LinkerOffsets, Stubs};

/// Looks for the hub `supertype` in the table of the hub `class`. If it is there, sets the zero flag and points `entry`
/// at it.
pub(super) fn probe_secondary_table(code: &mut Buffer, class: u8, supertype: u8, entry: u8, scratch: u8) {
    code.add_window_base(Numbered(supertype));
    code.mov(W32, scratch, field(supertype, hub::NAME_HASH));
    let probe = code.offset();
    compare_entry(code, class, supertype, entry, scratch);
    let found = code.skip_if(Flag::Equal);
    code.add(W32, scratch, hub::SECONDARY_ENTRY_SIZE as i32);
    code.cmp(W32, field(entry, 0), 1);
    code.jump_if(Flag::AboveOrEqual, probe);
    code.land(found);
}

/// Points `entry` at the place for the hash in `scratch`, and compares what is there with `supertype`.
fn compare_entry(code: &mut Buffer, class: u8, supertype: u8, entry: u8, scratch: u8) {
    code.and(W32, scratch, field(class, hub::SECONDARY_MASK));
    code.mov(W32, entry, field(class, hub::SECONDARY_TABLE));
    code.add(W32, entry, scratch);
    code.add_window_base(Numbered(entry));
    code.cmp(W32, supertype, field(entry, 0));
}

/// Goes to the method whose cell is in `rax`.
fn enter_method(code: &mut Buffer) {
    code.jmp_indirect(field(RAX, method_cell::ENTRY));
}

/// The same by the entry that the profile of a tier-0 caller names.
fn enter_method_from_baseline(code: &mut Buffer) {
    code.mov(W32, R11, field(RBX, profile::CALLEE_ENTRY));
    code.jmp_indirect(Operand::indexed(RAX, R11, 0, 0));
}

/// Enters the callee's tier-0 code with the profile that it has for this call, if that is being traced too.
fn follow_edge(code: &mut Buffer, add_edge: u32) {
    const _: () = assert!(edge::NEXT == 0 && method_cell::ENTRY == 0);
    code.mov(W32, R10, field(RSP, 0));
    code.lea(W64, R11, field(RBX, profile::FIRST_EDGE));
    let next = code.offset();
    code.mov(W32, R11, field(R11, edge::NEXT));
    code.test(W32, R11, R11);
    code.jump_if(Flag::Equal, add_edge);
    code.add_window_base(Numbered(R11));
    code.cmp(W32, R10, field(R11, edge::RETURN_ADDRESS));
    code.jump_if(Flag::NotEqual, next);
    code.cmp(W32, RAX, field(R11, edge::CELL));
    code.jump_if(Flag::NotEqual, next);

    code.mov(W32, RBX, field(R11, edge::BASE));
    code.test(W32, RBX, RBX);
    let has_no_profile = code.skip_if(Flag::Equal);
    code.add_window_base(Numbered(RBX));
    code.cmp(W32, field(RBX, profile::CALLEE_ENTRY), method_cell::ENTRY as i32);
    let is_not_traced = code.skip_if(Flag::Equal);
    code.follow(R11, field(R11, edge::ENTRY));
    code.jmp_indirect(R11);
    code.land(has_no_profile);
    code.land(is_not_traced);
    enter_method(code);
}

/// Emits the dispatchers. `stubs` has the transitions already; `base` is the code's address.
pub(super) fn emit(code: &mut Buffer, base: u32, stubs: &mut Stubs) {
    stubs.dispatchers = emit_dispatchers(code, base, stubs, enter_method);
    stubs.baseline_dispatchers = emit_dispatchers(code, base, stubs, enter_method_from_baseline);

    stubs.invoke_interface = base + code.begin_stub();
    select_by_interface(code, stubs.entry(StubCall::SelectMethod) - base, true, enter_method);
    stubs.invoke_interface_scalarized = base + code.begin_stub();
    select_by_interface(code, stubs.entry(StubCall::BufferArguments) - base, true, |code| {
        code.jmp_indirect(field(RAX, method_cell::SCALARIZED_ENTRY))
    });

    stubs.follow_edge = base + code.offset();
    follow_edge(code, stubs.entry(StubCall::AddEdge) - base);
}

fn emit_dispatchers(code: &mut Buffer, base: u32, stubs: &Stubs, enter_method: fn(&mut Buffer)) -> Dispatchers {
    let offset_of = |call| stubs.entry(call) - base;
    let wrong_receiver = code.offset();
    code.mov(W64, runtime_argument(0), R10);
    code.jump(offset_of(StubCall::WrongReceiver));
    let check_receiver = |code: &mut Buffer| {
        let start = base + code.begin_stub();
        code.test(W64, RDI, RDI);
        code.jump_if(Flag::Equal, offset_of(StubCall::Throw(ImplicitException::NullPointer)));
        code.test(W32, R10, R10);
        let unchecked = code.skip_if(Flag::Equal);
        load_hub(code, R11, RDI);
        probe_secondary_table(code, R11, R10, R12, R13);
        code.jump_if(Flag::NotEqual, wrong_receiver);
        code.land(unchecked);
        start
    };

    let direct = check_receiver(code);
    let without_receiver = base + code.offset();
    enter_method(code);

    let by_vtable = check_receiver(code);
    load_hub(code, R11, RDI);
    code.mov(W32, RAX, field(RAX, method_cell::DISPATCH_INDEX));
    code.follow(RAX, Operand::indexed(R11, RAX, 2, hub::VTABLE as i32));
    enter_method(code);

    let by_interface = check_receiver(code);
    let by_interface_unchecked = base + code.offset();
    select_by_interface(code, offset_of(StubCall::SelectMethod), false, enter_method);
    Dispatchers { without_receiver, direct, by_vtable, by_interface, by_interface_unchecked }
}

/// Replaces the interface method's cell in `rax` by the entry for it in the receiver's itable and enters that, or else goes to
/// `select`. The first probe nearly always finds the interface, and then no jump is taken before the last.
fn select_by_interface(code: &mut Buffer, select: u32, fills_cache: bool, enter: fn(&mut Buffer)) {
    load_hub(code, R11, RDI);
    code.mov(W32, R10, field(RAX, method_cell::HOLDER));
    code.add_window_base(Numbered(R10));
    code.mov(W32, R13, field(R10, hub::NAME_HASH));
    compare_entry(code, R11, R10, R12, R13);
    let is_elsewhere = code.skip_if(Flag::NotEqual);
    let found = code.offset();
    code.mov(W32, R12, field(R12, 4));
    code.and(W32, R12, !hub::HAS_DISPLACED as i32);
    code.add_window_base(Numbered(R12));
    code.mov(W32, R13, field(RAX, method_cell::DISPATCH_INDEX));
    code.mov(W32, R12, Operand::indexed(R12, R13, 2, 0));
    code.test(W32, R12, R12);
    code.jump_if(Flag::Equal, select);
    if fills_cache {
        fill_interface_cache(code);
    }
    code.follow(RAX, R12.into());
    enter(code);

    code.land(is_elsewhere);
    code.mov(W32, R10, field(RAX, method_cell::HOLDER));
    probe_secondary_table(code, R11, R10, R12, R13);
    code.jump_if(Flag::Equal, found);
    code.jump(select);
}

/// For the hub in `r11`, the interface's method in `rax` and its implementation in `r12`. An entry that is taken stays, so that
/// threads do not fight over it.
fn fill_interface_cache(code: &mut Buffer) {
    let entry = Operand::indexed(R11, R13, 3, -(hub::INTERFACE_CACHE_SIZE as i32));
    code.imul_immediate(W32, R13, RAX, hub::INTERFACE_CACHE_FACTOR as i32);
    code.shift(ShiftOp::UnsignedRight, W32, R13, hub::INTERFACE_CACHE_SHIFT as u8);
    code.cmp(W32, entry, 0);
    let is_taken = code.skip_if(Flag::NotEqual);
    code.mov(W32, R10, R12);
    code.shift(ShiftOp::Left, W64, R10, 32);
    code.mov(W32, RAX, RAX);
    code.or(W64, R10, RAX);
    code.mov(W64, entry, R10);
    code.land(is_taken);
}

/// The code of `MethodHandle.invokeBasic`, which can go anywhere.
pub fn invoke_basic(offsets: LinkerOffsets, stubs: &Stubs) -> Vec<u8> {
    let mut code = Buffer::new(stubs.window_base);
    code.mov(W32, RAX, field(RDI, offsets.form));
    for offset in [offsets.form_entry, offsets.target] {
        decompress(&mut code, RAX, stubs.encoding);
        code.mov(W32, RAX, field(RAX, offset));
    }
    code.add_window_base(Numbered(RAX));
    enter_method(&mut code);
    code.into_bytes()
}

/// The code of the `MethodHandle.linkTo…` methods whose last argument, the `MemberName`, is at `member`. The callee
/// takes the others where they are, and never looks at that one. A `dispatcher` takes the place of the member's own.
pub fn link_to_member(
    offsets: LinkerOffsets,
    member: ArgumentPlace,
    dispatcher: Option<u32>,
    stubs: &Stubs,
) -> Vec<u8> {
    let mut code = Buffer::new(stubs.window_base);
    load_reference(&mut code, member);
    code.follow(RAX, field(R11, offsets.target));
    match dispatcher {
        Some(dispatcher) => code.load_known_metadata(Numbered(R11), dispatcher),
        None => code.follow(R11, field(R11, offsets.dispatcher)),
    }
    code.xor(W32, R10, R10);
    code.jmp_indirect(R11);
    code.into_bytes()
}

/// The code of `MethodHandle.linkToNative`. Its last argument, at `entry_point`, has a wrapper's address at `offset`.
pub fn link_to_native(entry_point: ArgumentPlace, offset: u32) -> Vec<u8> {
    let mut code = Buffer::new(0);
    load_reference(&mut code, entry_point);
    code.jmp_indirect(field(R11, offset));
    code.into_bytes()
}

/// Loads an argument into `r11`.
fn load_reference(code: &mut Buffer, argument: ArgumentPlace) {
    match argument {
        ArgumentPlace::Register(register) => code.mov(W64, R11, register),
        ArgumentPlace::Stack(index) => code.mov(W64, R11, field(RSP, 8 + 8 * index)),
        ArgumentPlace::FloatRegister(_) => panic!("the argument is a reference"),
    }
}
