//! Calls from the VM to Java methods and C functions.

use crate::buffer::Buffer;
use crate::convention::{FLOAT_ARGUMENTS, INTEGER_ARGUMENTS, THREAD};
use crate::encoder::{Operand, R12, R13, R14, R15, RAX, RBP, RBX, RCX, RDI, RSI, RSP, XMM0, field};
use longship_codegen::Width::W64;
use longship_codegen::stubs::StubAssembler;
use longship_codegen::stubs::{CallRegisters, Stubs};
use longship_compiler::interface::Kernel;

/// The function that `OutgoingCall` runs.
pub(super) fn emit(code: &mut Buffer) -> u32 {
    const CALLEE_SAVED: [u8; 6] = [RBX, RBP, R12, R13, R14, R15];
    const AREA: i32 = 8 * CallRegisters::MAX_STACK_ARGUMENTS as i32;
    let start = code.offset();
    CALLEE_SAVED.into_iter().for_each(|register| code.push(register));
    code.push(RDI);
    code.sub(W64, RSP, AREA);
    code.mov(W64, THREAD, RSI);
    code.mov(W64, RBX, RDI);

    code.mov(W64, RSI, field(RBX, CallRegisters::STACK));
    code.mov(W64, RCX, field(RBX, CallRegisters::STACK_COUNT));
    code.copy_to_stack(RSI, RCX, RAX);
    for register in INTEGER_ARGUMENTS.into_iter().chain([RAX]) {
        code.mov(W64, register, field(RBX, CallRegisters::integer_offset(register)));
    }
    for register in 0..FLOAT_ARGUMENTS {
        code.movq_to_xmm(register, field(RBX, CallRegisters::float_offset(register)));
    }
    code.call_indirect(field(RBX, CallRegisters::TARGET));

    code.add(W64, RSP, AREA);
    code.pop(RDI);
    code.mov(W64, field(RDI, CallRegisters::integer_offset(RAX)), RAX);
    code.movq_from_xmm(field(RDI, CallRegisters::float_offset(XMM0)), XMM0);
    CALLEE_SAVED.into_iter().rev().for_each(|register| code.pop(register));
    code.ret();
    start
}

/// Emits `Stubs::kernels`.
pub(super) fn kernel_slots(code: &mut Buffer, address: impl Fn(Kernel) -> usize) -> u32 {
    let start = code.begin_stub();
    for (index, &kernel) in (0..).zip(Kernel::ALL) {
        let word = start + index * Stubs::KERNEL_SLOT_SIZE + Stubs::KERNEL_ADDRESS;
        code.jmp_indirect(Operand::Relative(0));
        code.aim_at(word);
        code.pad_to(word);
        code.data(&address(kernel).to_le_bytes());
    }
    start
}
