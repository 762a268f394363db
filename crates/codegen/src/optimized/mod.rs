//! The back end of the optimizing compiler: from a scheduled graph to machine code.

mod allocate;
pub mod emit;
mod layout;
mod null_checks;
mod references;
pub mod select;
mod threading;

pub use layout::Placed;

use crate::machine::{Function, Instruction};
use longship_abi::thread::MAX_UNCHECKED_FRAME;
use longship_compiler::Scheduled;
use longship_compiler::interface::{Bailout, CompiledCode, Diagnostics, ObjectId};
use longship_compiler::ir::Op;
use std::time::Instant;

/// The first and the last step, which are a processor's.
pub trait Backend {
    type Instruction: Instruction;
    /// The most bytes of code in which every jump and constant is within reach.
    const MAX_CODE_SIZE: usize;

    fn cpu(&self) -> <Self::Instruction as Instruction>::Cpu;

    /// Instruction selection. Returns the machine IR and the objects that it mentions.
    fn select(&self, scheduled: &Scheduled) -> (Function<Self::Instruction>, Vec<ObjectId>);

    /// Adds what keeps the vectors that have been given registers across calls of stubs, which save only scalars.
    fn protect_vectors(&self, function: &mut Function<Self::Instruction>);

    /// The bytes of the frame, once registers are allocated.
    fn frame_size(&self, function: &Function<Self::Instruction>) -> u32;

    /// Returns the code with its frame size, sites and null checks, and with its origins if they are wanted.
    fn emit(
        &self,
        function: Function<Self::Instruction>,
        order: &[Placed],
        frame_size: u32,
        wants_origins: bool,
    ) -> CompiledCode;
}

/// Makes machine code from a graph that was optimized for the back end's processor. `verify` checks the register allocation and
/// the reference maps.
pub fn generate<B: Backend>(backend: &B, mut scheduled: Scheduled, verify: bool) -> Result<CompiledCode, Bailout> {
    let cpu = backend.cpu();
    let mut diagnostics = std::mem::take(&mut scheduled.diagnostics);
    let wants_origins = diagnostics.wants_origins;
    let mut started = Instant::now();
    let mut end_phase =
        |name| diagnostics.phase_times.push((name, std::mem::replace(&mut started, Instant::now()).elapsed()));

    let (mut function, objects) = backend.select(&scheduled);
    null_checks::prepare(&mut function, cpu);
    end_phase("instruction selection");

    allocate::allocate(&mut function, cpu, verify);
    if function.has_vectors {
        backend.protect_vectors(&mut function);
    }
    let frame_size = backend.frame_size(&function);
    if frame_size > MAX_UNCHECKED_FRAME {
        return Err(Bailout(format!("a frame of {frame_size} bytes is too large")));
    }
    end_phase("register allocation");

    references::derive_maps(&mut function, cpu);
    if verify {
        references::verify_maps(&mut function, cpu);
    }
    end_phase("reference maps");

    null_checks::fuse(&mut function);
    let order = layout::arrange(&mut function);
    let order = threading::repeat_dispatch(&mut function, order);
    let mut code = backend.emit(function, &order, frame_size, wants_origins);
    if code.bytes.len() > B::MAX_CODE_SIZE {
        return Err(Bailout(format!("{} bytes of code are too many", code.bytes.len())));
    }
    end_phase("emission");

    code.diagnostics = Diagnostics { origins: code.diagnostics.origins, ..diagnostics };
    code.defers_allocations =
        allocates_without_safepoint(&scheduled) || code.sites.iter().any(|site| site.scalarized.is_some());
    Ok(CompiledCode { objects, assumptions: scheduled.assumptions, remarks: scheduled.remarks, ..code })
}

fn allocates_without_safepoint(Scheduled { graph, blocks, .. }: &Scheduled) -> bool {
    let mut nodes = blocks.iter().flat_map(|block| &block.nodes);
    nodes.any(|&node| matches!(graph.op(node), Op::NewInstance { .. } | Op::NewArray(_)) && graph.state(node).is_none())
}
