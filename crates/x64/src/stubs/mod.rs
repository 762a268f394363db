//! The stubs that are written for this processor. [`longship_codegen::stubs`] has the others.

mod assembler;
mod outgoing;
mod transition;

use crate::buffer::Buffer;
use crate::convention::{HANDLER_MARK, Registers};
use crate::cpu::Cpu;
use crate::encoder::{Flag, Operand, R10, R11, RSP, XMM0, field, vector};
use longship_abi::{Encoding, StubCall};
use longship_codegen::Width::{W32, W64};
use longship_codegen::stubs::{self, StubAssembler};
use longship_codegen::stubs::{Handlers, Stubs, Transitions};
use longship_compiler::interface::Kernel;

/// More than the stubs take.
pub const SIZE: usize = 12 << 10;

/// Makes the stubs for an address in the window.
pub fn generate<T>(
    address: usize,
    handlers: &Handlers<T, Registers>,
    encoding: Encoding,
    cpu: Cpu,
    card_table: usize,
    kernel_address: impl Fn(Kernel) -> usize,
) -> (Stubs, Vec<u8>) {
    let base = address as u32;
    let mut code = Buffer::new(address - base as usize);
    let outgoing_call = outgoing::emit(&mut code);
    let entries = transition::emit(&mut code, handlers, cpu);
    let transitions = Transitions {
        outgoing_call,
        entries,
        unwind: unwind(&mut code, entries[StubCall::Unwind.number()]),
        kernels: outgoing::kernel_slots(&mut code, kernel_address),
        endings: transition::emit_endings(&mut code),
        square_root: square_root(&mut code),
    };
    stubs::complete(code, base, transitions, encoding, card_table)
}

fn square_root(code: &mut Buffer) -> u32 {
    let start = code.offset();
    code.sse(vector::SQRT.scalar(W64), false, XMM0, XMM0.into());
    code.ret();
    start
}

/// Returns to the handler if the call has a `HANDLER_MARK`. A diverted return address has none. Going there by `ret` keeps
/// the processor's stack of return addresses in step.
fn unwind(code: &mut Buffer, slow: u32) -> u32 {
    const RETURN_ADDRESS: Operand = field(RSP, 0);
    let start = code.begin_stub();
    code.mov(W64, R11, RETURN_ADDRESS);
    code.cmp(W32, field(R11, 0), i32::from_le_bytes(HANDLER_MARK));
    code.jump_if(Flag::NotEqual, slow);
    code.mov(W32, R10, field(R11, 4));
    code.lea(W64, R11, Operand::indexed(R11, R10, 0, 8));
    code.mov(W64, RETURN_ADDRESS, R11);
    code.ret();
    start
}

impl Buffer {
    /// Copies `count` words from the address in `source` to the top of the stack. Destroys `count` and `scratch`.
    fn copy_to_stack(&mut self, source: u8, count: u8, scratch: u8) {
        let next = self.offset();
        self.sub(W64, count, 1);
        let done = self.skip_if(Flag::Below);
        self.mov(W64, scratch, Operand::indexed(source, count, 3, 0));
        self.mov(W64, Operand::indexed(RSP, count, 3, 0), scratch);
        self.jump(next);
        self.land(done);
    }
}
