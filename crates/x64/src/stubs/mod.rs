//! The code that all methods share.

mod baseline_helpers;
mod dispatch;
mod fast_paths;
mod frame;
mod incoming;
mod locks;
mod outgoing;
mod transition;
mod wrapper;

pub use dispatch::{invoke_basic, link_to_member, link_to_native};
pub use frame::{Outcome, StubFrame};
pub use incoming::{CPlace, IncomingCall, IncomingHandler, incoming_function, incoming_stub};
pub use outgoing::OutgoingCall;
pub use wrapper::{NativeCall, Role, Source};

use crate::buffer::Buffer;
use crate::cpu::Cpu;
use crate::encoder::{Flag, Operand, RSP, XMM0, vector};
use longship_abi::{Encoding, RuntimeCall, StubCall};
use longship_codegen::Width::{W32, W64};
use longship_codegen::assembler::Register::Numbered;
use longship_codegen::baseline::MacroAssembler;
use longship_codegen::stubs::{BaselineHelpers, Dispatchers, Stubs};
use longship_compiler::interface::Kernel;

/// A function of the VM that a stub calls with the thread and its own frame.
pub type Handler<Thread> = unsafe extern "C" fn(*const Thread, *mut StubFrame) -> Outcome;

pub struct Handlers<Thread> {
    /// For `StubCall::Native`.
    pub native: Handler<Thread>,
    /// For `StubCall::Wrapper`.
    pub wrapper: Handler<Thread>,
    pub general: Handler<Thread>,
    /// Links the frames from the one that returns through `return_slot` up to the address `end`, and gives the frame pointer.
    pub link: unsafe extern "C" fn(*const Thread, return_slot: usize, end: usize) -> usize,
}

/// More than the stubs take.
pub const SIZE: usize = 12 << 10;

/// Makes the stubs for an address in the window.
pub fn generate<T>(
    address: usize,
    handlers: &Handlers<T>,
    encoding: Encoding,
    cpu: Cpu,
    card_table: usize,
    kernel_address: impl Fn(Kernel) -> usize,
) -> (Stubs, Vec<u8>) {
    let base = address as u32;
    let window_base = address - base as usize;
    let mut code = Buffer::new(window_base);
    outgoing::emit(&mut code);
    let mut offsets = transition::emit(&mut code, handlers, cpu);
    let mut replace = |call, fast_path: &dyn Fn(&mut Buffer, u32) -> u32| {
        let offset = &mut offsets[StubCall::Runtime(call).number()];
        *offset = fast_path(&mut code, *offset);
    };
    replace(RuntimeCall::MonitorEnter, &fast_paths::monitor_enter);
    replace(RuntimeCall::MonitorExit, &fast_paths::monitor_exit);
    replace(RuntimeCall::WriteBarrier, &|code, slow| fast_paths::write_barrier(code, slow, card_table));
    replace(RuntimeCall::IsSecondarySubtype, &|code, _| fast_paths::is_secondary_subtype(code));

    let entries = offsets.map(|offset| base + offset);
    let mut stubs = Stubs {
        encoding,
        window_base,
        unwind: base + fast_paths::unwind(&mut code, offsets[StubCall::Unwind.number()]),
        kernels: base + outgoing::kernel_slots(&mut code, kernel_address),
        invoke_interface: 0,
        invoke_interface_scalarized: 0,
        dispatchers: Dispatchers::default(),
        baseline_dispatchers: Dispatchers::default(),
        follow_edge: 0,
        endings: transition::emit_endings(&mut code, base),
        square_root: base + square_root(&mut code),
        baseline: BaselineHelpers::default(),
        entries,
        outgoing_call: base,
    };
    dispatch::emit(&mut code, base, &mut stubs);
    stubs.baseline = baseline_helpers::emit(&mut code, base, &stubs);
    assert!(code.bytes.len() <= SIZE);
    (stubs, code.into_bytes())
}

fn square_root(code: &mut Buffer) -> u32 {
    let start = code.offset();
    code.sse(vector::SQRT.scalar(W64), false, XMM0, XMM0.into());
    code.ret();
    start
}

/// Faults if the object is null.
fn load_hub(code: &mut Buffer, to: u8, object: u8) {
    MacroAssembler::load_hub(code, Numbered(to), Numbered(object));
}

fn decompress(code: &mut Buffer, reference: u8, encoding: Encoding) {
    MacroAssembler::decompress(code, Numbered(reference), encoding);
}

impl Buffer {
    /// Loads the address of the metadata whose offset the operand holds.
    fn follow(&mut self, to: u8, offset: Operand) {
        self.mov(W32, to, offset);
        self.add_window_base(Numbered(to));
    }

    fn push_all(&mut self, registers: &[u8]) {
        registers.iter().for_each(|&register| self.push(register));
    }

    /// Undoes [`Self::push_all`] of the same registers.
    fn pop_all(&mut self, registers: &[u8]) {
        registers.iter().rev().for_each(|&register| self.pop(register));
    }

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
