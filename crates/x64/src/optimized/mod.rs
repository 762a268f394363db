//! The x86-64 back end of the optimizing compiler: instruction selection and emission.

mod assembler;
mod emit;
mod machine;
mod select;
mod vector_state;

use crate::cpu::Cpu;
use longship_abi::Encoding;
use longship_codegen::optimized::{Backend, Placed};
use longship_compiler::interface::{Bailout, CompiledCode, ObjectId, Request, VmView};
use longship_compiler::{Scheduled, Target, Vectors};
use machine::{Function, Instruction};

/// Compiles a method.
pub fn compile(view: &dyn VmView, request: &Request, encoding: Encoding, cpu: Cpu) -> Result<CompiledCode, Bailout> {
    let scheduled = longship_compiler::optimize(view, request, &target(cpu))?;
    generate(scheduled, encoding, cpu, request.options.verify)
}

/// The optional operations that the optimizer may use on this processor.
pub fn target(cpu: Cpu) -> Target {
    Target {
        has_bit_counts: cpu.popcnt && cpu.lzcnt && cpu.bmi1,
        has_rounding: cpu.sse41,
        has_fma: cpu.fma && cpu.avx,
        has_bit_gathering: cpu.bmi2,
        has_float16: cpu.f16c && cpu.avx,
        vector_bytes: cpu.vector_bytes,
        vectors: cpu.sse41.then_some(Vectors {
            has_masked_accesses: cpu.avx,
            has_lane_shifts: cpu.avx2,
            has_long_order: cpu.avx,
        }),
        kernels: longship_kernels::optional_kernels(cpu.for_kernels()),
    }
}

/// Makes machine code from a graph that was optimized for [`target`]. `verify` checks the register allocation and the
/// reference maps.
pub fn generate(scheduled: Scheduled, encoding: Encoding, cpu: Cpu, verify: bool) -> Result<CompiledCode, Bailout> {
    longship_codegen::optimized::generate(&X64 { encoding, cpu }, scheduled, verify)
}

struct X64 {
    encoding: Encoding,
    cpu: Cpu,
}

impl Backend for X64 {
    type Instruction = Instruction;
    const MAX_CODE_SIZE: usize = i32::MAX as usize;

    fn cpu(&self) -> Cpu {
        self.cpu
    }

    fn select(&self, scheduled: &Scheduled) -> (Function, Vec<ObjectId>) {
        let (function, objects) = select::select(scheduled, self.cpu, self.encoding);
        (Function { frame_pointer: self.cpu.frame_pointer.then_some(crate::encoder::RBP), ..function }, objects)
    }

    fn protect_vectors(&self, function: &mut Function) {
        vector_state::protect(function, self.cpu);
    }

    fn frame_size(&self, function: &Function) -> u32 {
        let may_call = function.blocks.iter().flat_map(|block| &block.instructions).any(Instruction::may_call);
        // With the return address, an odd number of slots aligns the stack. Only calls need that.
        let slots = function.stack_slots + u32::from(self.cpu.frame_pointer);
        (slots | u32::from(may_call || self.cpu.frame_pointer)) * 8
    }

    fn emit(&self, function: Function, order: &[Placed], frame_size: u32, wants_origins: bool) -> CompiledCode {
        emit::emit(function, order, frame_size, self.encoding, self.cpu, wants_origins)
    }
}
