//! Calls from the VM to Java methods and C functions.

use crate::Buffer;
use crate::convention::{ARGUMENTS, CALLEE, LINK, THREAD, VALUE_SCRATCH};
use crate::encoder::{Access, BR, Memory, SP, with_distance};
use longship_codegen::Width::W64;
use longship_codegen::assembler::Address;
use longship_codegen::assembler::Register::Numbered;
use longship_codegen::baseline::MacroAssembler;
use longship_codegen::stubs::StubAssembler;
use longship_codegen::stubs::{CallRegisters, Stubs};
use longship_compiler::interface::Kernel;

/// The function that `OutgoingCall` runs.
pub(super) fn emit(code: &mut Buffer) -> u32 {
    /// Above the stack arguments lie what C expects to be preserved, and the address of the `CallRegisters`.
    const AREA: i64 = 8 * CallRegisters::MAX_STACK_ARGUMENTS as i64;
    const SAVED: i64 = 176;
    const CALL: u8 = 19;
    let keep = |code: &mut Buffer, access: Access| {
        code.access_all(access, 19..=LINK, SP, |register| 8 * u32::from(register - 19));
        code.access_all(access.float(), 8..16, SP, |register| 32 + 8 * u32::from(register));
    };
    let call_address = Memory::based(SP, 160);

    let start = code.offset();
    code.add_constant(W64, SP, SP, -SAVED);
    keep(code, Access::store(W64));
    code.access(Access::store(W64), 0, call_address);
    code.add_constant(W64, SP, SP, -AREA);
    code.mov(W64, CALL, 0);
    code.mov(W64, THREAD, 1);

    code.access(Access::load(W64), 0, Memory::based(CALL, CallRegisters::STACK));
    code.access(Access::load(W64), 1, Memory::based(CALL, CallRegisters::STACK_COUNT));
    code.copy_words(0, SP, 1);
    code.access_all(Access::load(W64), 0..=CALLEE, CALL, CallRegisters::integer_offset);
    code.access_all(Access::load(W64).float(), 0..ARGUMENTS, CALL, CallRegisters::float_offset);
    code.call_through(Address::based(Numbered(CALL), CallRegisters::TARGET));

    code.add_constant(W64, SP, SP, AREA);
    code.access(Access::load(W64), CALL, call_address);
    code.access(Access::store(W64), 0, Memory::based(CALL, CallRegisters::integer_offset(0)));
    code.access(Access::store(W64).float(), 0, Memory::based(CALL, CallRegisters::float_offset(0)));
    keep(code, Access::load(W64));
    code.add_constant(W64, SP, SP, SAVED);
    code.ret();
    start
}

/// Emits `Stubs::kernels`.
pub(super) fn kernel_slots(code: &mut Buffer, address: impl Fn(Kernel) -> usize) -> u32 {
    const _: () = assert!(Stubs::KERNEL_ADDRESS == 8 && Stubs::KERNEL_SLOT_SIZE == 16);
    let start = code.begin_stub();
    for &kernel in Kernel::ALL {
        code.emit(with_distance(Access::load(W64).literal(), Stubs::KERNEL_ADDRESS as i32), [VALUE_SCRATCH]);
        code.emit(BR, [0, VALUE_SCRATCH]);
        code.data(&(address(kernel) as u64).to_le_bytes());
    }
    start
}
