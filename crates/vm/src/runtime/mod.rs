//! The crossings between generated code and the VM.

mod calls;
mod chained_signals;
pub(crate) mod continuation;
mod deoptimize;
pub(crate) mod foreign;
pub(crate) mod frames;
mod held_locks;
mod implicit;
pub(crate) mod invoke;
pub(crate) mod linkers;
mod locals;
mod mapping_faults;
pub(crate) mod native;
mod scalarized;
pub(crate) mod signals;
mod stack_chunk;
mod stub;
mod tier_up;
pub(crate) mod unpaired_locks;
mod unwind;
mod virtual_objects;

pub(crate) use stack_chunk::StackChunk;

use crate::arch::stubs;
use crate::code::CodeKind;
use crate::heap::{barrier, encoding};
use crate::vm;
use longship_codegen::stubs::Stubs;

pub(crate) fn install_stubs() -> Stubs {
    let mut made = None;
    let kernel = |kernel| crate::arch::kernels::address(kernel, vm().jit.cpu, crate::heap::KERNELS);
    vm().code.install_with(stubs::SIZE, CodeKind::Stub("stubs"), |address| {
        let (stubs, bytes) =
            stubs::generate(address, calls::handle, calls::handle_native, encoding(), barrier::card_table(), kernel);
        made = Some(stubs);
        bytes
    });
    made.expect("an empty code cache has room for the stubs")
}
