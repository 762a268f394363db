//! The back end of the optimizing compiler: from a scheduled graph to machine code. `docs/back-end.md` is its map.

mod allocate;
mod assembler;
mod emit;
mod layout;
mod machine;
mod null_checks;
mod redundant_copies;
mod references;
mod select;
mod threading;

use crate::convention::SharedStubs;
use crate::cpu::Cpu;
use longship_abi::thread::MAX_UNCHECKED_FRAME;
use longship_compiler::interface::{Bailout, CompiledCode, Diagnostics, Request, VmView};
use longship_compiler::ir::Op;
use longship_compiler::{Scheduled, Target, Vectors};
use machine::{Function, Instruction};
use std::time::Instant;

/// Compiles a method.
pub fn compile(view: &dyn VmView, request: &Request, stubs: &SharedStubs, cpu: Cpu) -> Result<CompiledCode, Bailout> {
    let scheduled = longship_compiler::optimize(view, request, &target(cpu))?;
    generate(scheduled, stubs, cpu, request.options.verify)
}

/// The optional operations that the optimizer may use on this processor.
pub fn target(cpu: Cpu) -> Target {
    Target {
        has_bit_counts: cpu.popcnt && cpu.lzcnt && cpu.bmi1,
        has_rounding: cpu.sse41,
        has_fma: cpu.fma && cpu.avx,
        has_bit_gathering: cpu.bmi2,
        vector_bytes: cpu.vector_bytes,
        vectors: cpu.sse41.then_some(Vectors {
            has_masked_stores: cpu.avx,
            has_lane_shifts: cpu.avx2,
            has_long_order: cpu.avx,
        }),
    }
}

/// Makes machine code from a graph that was optimized for [`target`]. `verify` checks the register allocation and the
/// reference maps.
pub fn generate(
    mut scheduled: Scheduled,
    stubs: &SharedStubs,
    cpu: Cpu,
    verify: bool,
) -> Result<CompiledCode, Bailout> {
    let (mut diagnostics, mut started) = (std::mem::take(&mut scheduled.diagnostics), Instant::now());
    let wants_origins = diagnostics.wants_origins;
    let mut end_phase =
        |name| diagnostics.phase_times.push((name, std::mem::replace(&mut started, Instant::now()).elapsed()));
    let (mut function, objects) = select::select(&scheduled, cpu, stubs.encoding);
    null_checks::prepare(&mut function, cpu);
    end_phase("instruction selection");
    allocate::allocate(&mut function, cpu, verify)?;
    let frame_size = frame_size(&function)?;
    redundant_copies::remove(&mut function, cpu);
    end_phase("register allocation");
    references::derive_maps(&mut function, cpu);
    if verify {
        references::verify_maps(&mut function, cpu);
    }
    end_phase("reference maps");
    null_checks::fuse(&mut function);
    let order = layout::arrange(&mut function);
    let order = threading::repeat_dispatch(&mut function, order);
    let mut code = emit::emit(function, &order, frame_size, stubs, cpu, wants_origins);
    end_phase("emission");
    code.diagnostics = Diagnostics { origins: code.diagnostics.origins, ..diagnostics };
    let is_deferred = |&node: &_| {
        matches!(scheduled.graph.op(node), Op::NewInstance { .. } | Op::NewArray(_))
            && scheduled.graph.state(node).is_none()
    };
    code.defers_allocations = scheduled.blocks.iter().flat_map(|block| &block.nodes).any(is_deferred)
        || code.sites.iter().any(|site| site.scalarized.is_some());
    Ok(CompiledCode { objects, assumptions: scheduled.assumptions, remarks: scheduled.remarks, ..code })
}

fn frame_size(function: &Function) -> Result<u32, Bailout> {
    let may_call = function.blocks.iter().flat_map(|block| &block.instructions).any(Instruction::may_call);
    // With the return address, an odd number of slots aligns the stack. Only calls need that.
    let size = (function.stack_slots | u32::from(may_call)) * 8;
    if size > MAX_UNCHECKED_FRAME {
        return Err(Bailout(format!("a frame of {size} bytes is too large")));
    }
    Ok(size)
}
