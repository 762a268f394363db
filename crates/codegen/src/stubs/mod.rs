//! The code that all methods share. A processor's crate makes the transitions between Java and the VM, and the rest is written here.

mod addresses;
mod baseline_helpers;
mod dispatch;
mod fast_paths;
#[allow(unsafe_code, reason = "it describes memory that generated code has written")]
mod foreign_calls;
#[allow(unsafe_code, reason = "it describes memory that generated code has written")]
mod frame;
mod incoming;
mod locks;
mod wrapper;

pub use addresses::*;
pub use dispatch::{invoke_basic, link_to_member, link_to_native};
pub use foreign_calls::*;
pub use frame::{Handler, Handlers, Outcome, StubFrame};
pub use incoming::{incoming_function, incoming_stub};
pub use wrapper::{NativeCall, Role, Source, wrapper};

use crate::Width;
use crate::assembler::{Address, Operand, Register, Skip};
use crate::baseline::{Jump, MacroAssembler};
use longship_abi::{Encoding, RuntimeCall, StubCall};

/// What stubs need of a processor beyond tier 0's [`MacroAssembler`].
pub trait StubAssembler: MacroAssembler {
    /// For code that is short, and refers to nothing outside it by distance.
    fn for_stubs(window_base: usize) -> Self;
    /// Pads for the start of a stub, and returns its offset.
    fn begin_stub(&mut self) -> u32;
    /// Returns from code without a frame.
    fn leave(&mut self);
    /// These two take an address in a register or in a word of memory.
    fn jump_through(&mut self, target: impl Into<Operand>);
    fn call_function(&mut self, target: Register);
    /// Calls the stub at this offset from code without a frame. The stub must not walk the stack.
    fn call_leaf(&mut self, offset: u32);
    /// The low half of the return address, in code without a frame.
    fn load_return_address(&mut self, to: Register);
    /// An even number of them.
    fn push_all(&mut self, registers: &[Register]);
    /// Undoes [`Self::push_all`] of the same registers, and keeps an answer.
    fn pop_all(&mut self, registers: &[Register]);
    /// Answers whether the two are equal. Moves and jumps on the answer keep it.
    fn answer(&mut self, width: Width, left: impl Into<Operand>, right: impl Into<Operand>);
    /// Atomically clears a bit of a 32-bit word, and skips if it was clear already.
    fn clear_bit_or_skip(&mut self, word: Address, bit: u32) -> Skip;

    /// Has these jumps go to the next instruction.
    fn land_all(&mut self, jumps: impl IntoIterator<Item = Jump>) {
        let here = self.here();
        jumps.into_iter().for_each(|jump| self.retarget(jump, here));
    }
}

/// The offsets of the stubs that a processor's crate has made.
pub struct Transitions {
    pub outgoing_call: u32,
    /// By [`StubCall::number`].
    pub entries: [u32; StubCall::COUNT],
    pub unwind: u32,
    pub kernels: u32,
    pub endings: Endings,
    pub square_root: u32,
}

/// Adds the other stubs to code that is for the offset `base` in the window.
pub fn complete<M: StubAssembler>(
    mut code: M,
    base: u32,
    transitions: Transitions,
    encoding: Encoding,
    card_table: usize,
) -> (Stubs, Vec<u8>) {
    let Transitions { outgoing_call, mut entries, unwind, kernels, endings, square_root } = transitions;
    let mut replace = |call, fast_path: &dyn Fn(&mut M, u32) -> u32| {
        let offset = &mut entries[StubCall::Runtime(call).number()];
        *offset = fast_path(&mut code, *offset);
    };
    replace(RuntimeCall::MonitorEnter, &fast_paths::monitor_enter);
    replace(RuntimeCall::MonitorExit, &fast_paths::monitor_exit);
    replace(RuntimeCall::WriteBarrier, &|code, slow| fast_paths::write_barrier(code, slow, card_table));
    replace(RuntimeCall::IsSecondarySubtype, &|code, _| fast_paths::is_secondary_subtype(code));
    let mut stubs = Stubs {
        encoding,
        window_base: code.window_base(),
        unwind: base + unwind,
        kernels: base + kernels,
        invoke_interface: 0,
        invoke_interface_scalarized: 0,
        dispatchers: Dispatchers::default(),
        baseline_dispatchers: Dispatchers::default(),
        follow_edge: 0,
        endings: Endings {
            restore_and_return: base + endings.restore_and_return,
            only_return: base + endings.only_return,
        },
        square_root: base + square_root,
        baseline: BaselineHelpers::default(),
        entries: entries.map(|offset| base + offset),
        outgoing_call: base + outgoing_call,
    };
    dispatch::emit(&mut code, base, &mut stubs);
    stubs.baseline = baseline_helpers::emit(&mut code, base, &stubs);
    (stubs, into_bytes(code))
}

/// The code of [`StubAssembler::for_stubs`].
pub fn into_bytes(code: impl StubAssembler) -> Vec<u8> {
    let code = code.finish();
    assert!(code.relocations.is_empty());
    code.bytes
}
