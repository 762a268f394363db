//! What generated code calls the VM for.

mod allocation_samples;
mod calls;
pub(crate) mod continuation;
mod deoptimize;
pub(crate) mod foreign;
mod frame_links;
mod implicit;
pub(crate) mod linkers;
mod probes;
mod scalarized;
pub(crate) mod stub;
mod thaw;
mod tier_up;
pub(crate) mod unpaired_locks;
mod unwind;
pub(crate) mod virtual_objects;
pub(crate) mod wrappers;

use crate::arch::stubs;
use crate::code::CodeKind;
use crate::heap::{barrier, encoding};
use crate::vm;
use longship_codegen::stubs::Stubs;

pub(crate) fn install_stubs() -> Stubs {
    let mut made = None;
    let kernel = |kernel| longship_kernels::address(kernel, vm().cpu.for_kernels(), crate::heap::KERNELS);
    vm().code.install_with(stubs::SIZE, CodeKind::Stub("stubs"), |address| {
        let handlers = stubs::Handlers {
            native: calls::handle_native,
            wrapper: wrappers::finish,
            general: calls::handle,
            link: frame_links::on_resuming,
        };
        let (stubs, bytes) = stubs::generate(address, &handlers, encoding(), vm().cpu, barrier::card_table(), kernel);
        made = Some(stubs);
        bytes
    });
    made.expect("an empty code cache has room for the stubs")
}
