//! The code that all methods share.

mod baseline_helpers;
mod dispatch;
mod fast_paths;
mod frame;
mod incoming;
mod outgoing;
mod transition;

pub use dispatch::{Dispatchers, LinkerOffsets, invoke_basic, link_to_member};
pub use frame::{Outcome, StubCall, StubFrame};
pub use incoming::{CPlace, IncomingCall, IncomingHandler, incoming_function, incoming_stub};
pub use outgoing::OutgoingCall;
pub use transition::Endings;

use crate::buffer::{Buffer, asm};
use crate::convention::SharedStubs;
use baseline_helpers::BaselineHelpers;
use longship_abi::Encoding;
use longship_compiler::interface::{Kernel, RuntimeCall};

/// A function of the VM that a stub calls with the thread and its own frame.
pub type Handler<Thread> = unsafe extern "C" fn(*const Thread, *mut StubFrame) -> Outcome;

/// The addresses of the stubs.
#[derive(Clone, Debug)]
pub struct Stubs {
    pub shared: SharedStubs,
    pub dispatchers: Dispatchers,
    /// For tier 0 alone: they go to the entry that the profile in `rbx` names.
    pub baseline_dispatchers: Dispatchers,
    /// The traced entry of a method.
    pub follow_edge: u32,
    pub endings: Endings,
    /// The entry of a method that has no code yet.
    pub first_call: u32,
    /// The scalarized entry of a method that has no such code.
    pub buffer_arguments: u32,
    /// The return address of a call in a frame that is to deoptimize.
    pub deoptimize_on_return: u32,
    /// A whole method: the square root of a `double`.
    pub square_root: u32,
    pub(crate) baseline: BaselineHelpers,
    entries: [u32; StubCall::COUNT],
    outgoing_call: u32,
}

impl Stubs {
    /// More than the stubs take.
    pub const SIZE: usize = 12 << 10;

    /// Makes the stubs for the address `base`. `native_handler` serves `StubCall::Native`, and `handler` the others.
    pub fn generate<T>(
        base: u32,
        handler: Handler<T>,
        native_handler: Handler<T>,
        encoding: Encoding,
        card_table: usize,
        kernel_address: impl Fn(Kernel) -> usize,
    ) -> (Self, Vec<u8>) {
        let mut code = Buffer::default();
        outgoing::emit(&mut code);
        let mut offsets = transition::emit(&mut code, handler as usize, native_handler as usize);
        let mut replace = |call, fast_path: &dyn Fn(&mut Buffer, u32) -> u32| {
            let offset = &mut offsets[StubCall::Runtime(call).number()];
            *offset = fast_path(&mut code, *offset);
        };
        replace(RuntimeCall::MonitorEnter, &fast_paths::monitor_enter);
        replace(RuntimeCall::MonitorExit, &fast_paths::monitor_exit);
        replace(RuntimeCall::WriteBarrier, &|code, slow| fast_paths::write_barrier(code, slow, card_table));
        replace(RuntimeCall::IsSecondarySubtype, &|code, _| fast_paths::is_secondary_subtype(code));

        let entries = offsets.map(|offset| base + offset);
        let entry = |call: StubCall| entries[call.number()];
        let mut stubs = Self {
            shared: SharedStubs {
                runtime_calls: RuntimeCall::ALL.map(|call| entry(StubCall::Runtime(call))),
                unwind: base + fast_paths::unwind(&mut code, offsets[StubCall::Unwind.number()]),
                kernels: base + outgoing::kernel_slots(&mut code, kernel_address),
                invoke_interface: 0,
                invoke_interface_scalarized: 0,
                encoding,
            },
            dispatchers: Dispatchers::default(),
            baseline_dispatchers: Dispatchers::default(),
            follow_edge: 0,
            endings: transition::emit_endings(&mut code, base),
            first_call: entry(StubCall::FirstCall),
            buffer_arguments: entry(StubCall::BufferArguments),
            deoptimize_on_return: entry(StubCall::DeoptimizeOnReturn),
            square_root: base + code.here(),
            baseline: BaselineHelpers::default(),
            entries,
            outgoing_call: base,
        };
        asm!(code; sqrtsd xmm0, xmm0; ret);
        dispatch::emit(&mut code, base, &mut stubs);
        stubs.baseline = baseline_helpers::emit(&mut code, base, &stubs);
        assert!(code.bytes.len() <= Self::SIZE && code.relocations.is_empty());
        (stubs, code.bytes)
    }

    /// The stub to call, or to jump to with a return address on the stack.
    pub fn entry(&self, call: StubCall) -> u32 {
        self.entries[call.number()]
    }
}
