//! The AArch64 back end of the optimizing compiler: instruction selection and emission.

mod accesses;
mod assembler;
mod constants;
mod emit;
mod fences;
mod invariants;
mod loops;
mod machine;
mod select;
mod spills;

use crate::convention::FRAME_POINTER;
use crate::cpu::Cpu;
use crate::optimized::machine::{Function, Instruction};
use longship_abi::Encoding;
use longship_codegen::optimized::{Backend, Placed};
use longship_compiler::interface::{Bailout, CompiledCode, ObjectId, Request, VmView};
use longship_compiler::{Scheduled, Target, Vectors};

/// Compiles a method.
pub fn compile(view: &dyn VmView, request: &Request, encoding: Encoding, cpu: Cpu) -> Result<CompiledCode, Bailout> {
    let scheduled = longship_compiler::optimize(view, request, &target(cpu))?;
    generate(scheduled, encoding, cpu, request.options.verify)
}

/// The optional operations that the optimizer may use on this processor.
pub fn target(cpu: Cpu) -> Target {
    Target {
        has_bit_counts: true,
        has_rounding: true,
        has_fma: true,
        has_bit_gathering: false,
        has_float16: true,
        vector_bytes: cpu.vector_bytes.min(VECTOR_BYTES),
        vectors: Some(Vectors { has_masked_accesses: true, has_lane_shifts: true, has_long_order: true }),
        #[cfg(target_arch = "aarch64")]
        kernels: longship_kernels::optional_kernels(cpu.for_kernels()),
        #[cfg(not(target_arch = "aarch64"))]
        kernels: Default::default(),
    }
}

/// Makes machine code from a graph that was optimized for [`target`]. `verify` checks the register allocation and the
/// reference maps.
pub fn generate(scheduled: Scheduled, encoding: Encoding, cpu: Cpu, verify: bool) -> Result<CompiledCode, Bailout> {
    longship_codegen::optimized::generate(&AArch64 { encoding, cpu }, scheduled, verify)
}

const VECTOR_BYTES: u32 = 16;

struct AArch64 {
    encoding: Encoding,
    cpu: Cpu,
}

fn rewrite(function: &mut Function, pass: fn(Vec<Instruction>) -> Vec<Instruction>) {
    function.blocks.iter_mut().for_each(|block| block.instructions = pass(std::mem::take(&mut block.instructions)));
}

impl Backend for AArch64 {
    type Instruction = Instruction;
    /// As far as a conditional branch and the load of a constant reach.
    const MAX_CODE_SIZE: usize = 1 << 20;

    fn cpu(&self) -> Cpu {
        self.cpu
    }

    fn select(&self, scheduled: &Scheduled) -> (Function, Vec<ObjectId>) {
        let (mut function, objects) = select::select(scheduled, self.cpu, self.encoding);
        let loops = loops::innermost(&function);
        rewrite(&mut function, accesses::adopt);
        rewrite(&mut function, fences::order_initialization);
        invariants::hoist(&mut function, &loops);
        accesses::share_addresses(&mut function);
        rewrite(&mut function, accesses::pair);
        constants::hoist(&mut function, &loops);
        (Function { frame_pointer: self.cpu.frame_pointer.then_some(FRAME_POINTER), ..function }, objects)
    }

    /// A stub saves them whole.
    fn protect_vectors(&self, _: &mut Function) {}

    /// Code that makes no call and spills nothing has no frame, and leaves its return address in the link register.
    fn frame_size(&self, function: &Function) -> u32 {
        let may_call = function.blocks.iter().flat_map(|block| &block.instructions).any(Instruction::may_call);
        let slots = function.stack_slots + u32::from(self.cpu.frame_pointer);
        (slots | u32::from(may_call || slots > 0)) * 8
    }

    fn emit(&self, mut function: Function, order: &[Placed], frame_size: u32, wants_origins: bool) -> CompiledCode {
        rewrite(&mut function, spills::pair);
        emit::emit(function, order, frame_size, self.encoding, self.cpu, wants_origins)
    }
}
