//! Register allocation. This is the only file that knows regalloc2.

use crate::machine::{Class, Form, Function, Instruction, Place, Role, Value};
use longship_compiler::interface::{Bailout, Location};
use regalloc2::checker::Checker;
use regalloc2::{
    Algorithm, Allocation, Block, Edit, Inst, InstOrEdit, InstRange, MachineEnv, Operand, OperandConstraint,
    OperandKind, OperandPos, Output, PReg, PRegSet, RegClass, RegallocOptions, VReg,
};
use std::ops::Range;

/// Gives every value its location, adds the copies between locations and grows the frame by the spill slots.
pub fn allocate<I: Instruction>(function: &mut Function<I>, cpu: I::Cpu, verify: bool) -> Result<(), Bailout> {
    let problem = Problem::new(function, cpu);
    let environment = environment::<I>();
    let options = RegallocOptions { verbose_log: false, validate_ssa: verify, algorithm: Algorithm::Ion };
    let output = regalloc2::run(&problem, &environment, &options)
        .map_err(|error| Bailout(format!("register allocation failed: {error}")))?;
    if verify {
        let mut checker = Checker::new(&problem, &environment);
        checker.prepare(&output);
        checker.run().map_err(|errors| Bailout(format!("the register allocation is wrong: {errors:?}")))?;
    }
    apply(function, cpu, &problem, &output);
    Ok(())
}

fn registers<I: Instruction>(class: RegClass, numbers: Range<u8>) -> PRegSet {
    let is_free = |number: &u8| class != RegClass::Int || !I::RESERVED_REGISTERS.contains(number);
    numbers.filter(is_free).map(|number| PReg::new(number.into(), class)).collect()
}

fn environment<I: Instruction>() -> MachineEnv {
    let by_class = |numbers: Range<u8>| {
        [registers::<I>(RegClass::Int, numbers.clone()), registers::<I>(RegClass::Float, numbers), PRegSet::empty()]
    };
    MachineEnv {
        preferred_regs_by_class: by_class(I::PREFERRED_REGISTERS),
        non_preferred_regs_by_class: by_class(I::OTHER_REGISTERS),
        scratch_by_class: [None; 3],
        fixed_stack_slots: Vec::new(),
    }
}

fn virtual_register(value: &Value) -> VReg {
    VReg::new(value.id as usize, if value.class == Class::Float { RegClass::Float } else { RegClass::Int })
}

fn physical_register(location: Location) -> PReg {
    match location {
        Location::Register(number) => PReg::new(number.into(), RegClass::Int),
        Location::FloatRegister(number) => PReg::new(number.into(), RegClass::Float),
        Location::Stack(_) => unreachable!("no operand is fixed to the stack"),
    }
}

fn operand(value: &Value, role: Role) -> Operand {
    let constraint = |place| match place {
        Place::Register => OperandConstraint::Reg,
        Place::Anywhere => OperandConstraint::Any,
        Place::Fixed(location) => OperandConstraint::FixedReg(physical_register(location)),
    };
    let (constraint, kind, position) = match role {
        Role::Read(place) => (constraint(place), OperandKind::Use, OperandPos::Early),
        Role::ReadLate(place) => (constraint(place), OperandKind::Use, OperandPos::Late),
        Role::Write(place) => (constraint(place), OperandKind::Def, OperandPos::Late),
        Role::WriteEarly => (OperandConstraint::Reg, OperandKind::Def, OperandPos::Early),
        Role::Overwrite => (OperandConstraint::Reuse(0), OperandKind::Def, OperandPos::Late),
    };
    Operand::new(virtual_register(value), constraint, kind, position)
}

/// regalloc2 wants no register both as a result and as a clobber.
fn clobbers<I: Instruction>(instruction: &I, operands: &[Operand]) -> PRegSet {
    let mut clobbers: PRegSet = instruction.clobbers().map(physical_register).collect();
    for operand in operands {
        if let (OperandKind::Def, OperandConstraint::FixedReg(result)) = (operand.kind(), operand.constraint()) {
            clobbers.remove(result);
        }
    }
    clobbers
}

fn apply<I: Instruction>(function: &mut Function<I>, cpu: I::Cpu, problem: &Problem, output: &Output) {
    let first_spill_slot = function.stack_slots;
    function.stack_slots += output.num_spillslots as u32;
    let location = |allocation: Allocation| match allocation.as_reg() {
        Some(register) if register.class() == RegClass::Int => Location::Register(register.hw_enc() as u8),
        Some(register) => Location::FloatRegister(register.hw_enc() as u8),
        None => Location::Stack((first_spill_slot + allocation.index() as u32) * 8),
    };
    for (id, block) in function.blocks.iter_mut().enumerate() {
        let mut originals = std::mem::take(&mut block.instructions).into_iter();
        block.instructions.reserve(originals.len());
        for item in output.block_insts_and_edits(problem, Block::new(id)) {
            assert!(originals.len() > 0, "nothing can follow a terminator");
            block.instructions.push(match item {
                InstOrEdit::Edit(&Edit::Move { from, to }) => I::copy(location(to), location(from)),
                InstOrEdit::Inst(index) => {
                    let mut instruction = originals.next().expect("the block has an instruction left");
                    let mut allocations = output.inst_allocs(index).iter();
                    instruction
                        .visit_operands(cpu, |value, _| value.location = allocations.next().copied().map(location));
                    instruction
                }
            });
        }
    }
}

/// A function as regalloc2 sees it.
struct Problem {
    blocks: Vec<ProblemBlock>,
    instructions: Vec<ProblemInstruction>,
    operands: Vec<Operand>,
    value_count: usize,
    /// Any floating-point register may have a vector in it.
    float_slots: usize,
}

struct ProblemBlock {
    instructions: InstRange,
    predecessors: Vec<Block>,
    successors: Vec<Block>,
    parameters: Vec<VReg>,
    jump_arguments: Vec<VReg>,
    is_cold: bool,
}

struct ProblemInstruction {
    operands: Range<usize>,
    clobbers: PRegSet,
    /// For a terminator, the number of its successors.
    successors: Option<usize>,
}

impl Problem {
    fn new<I: Instruction>(function: &mut Function<I>, cpu: I::Cpu) -> Self {
        let mut problem = Self {
            blocks: Vec::with_capacity(function.blocks.len()),
            instructions: Vec::new(),
            operands: Vec::new(),
            value_count: function.value_count as usize,
            float_slots: (function.vector_bytes / 8).max(1) as usize,
        };
        for block in &mut function.blocks {
            let first = problem.instructions.len();
            let last = block.instructions.len() - 1;
            for (index, instruction) in block.instructions.iter_mut().enumerate() {
                let start = problem.operands.len();
                instruction.visit_operands(cpu, |value, role| problem.operands.push(operand(value, role)));
                problem.instructions.push(ProblemInstruction {
                    operands: start..problem.operands.len(),
                    clobbers: clobbers(instruction, &problem.operands[start..]),
                    successors: (index == last).then_some(block.successors.len()),
                });
            }
            problem.blocks.push(ProblemBlock {
                instructions: InstRange::new(Inst::new(first), Inst::new(problem.instructions.len())),
                predecessors: Vec::new(),
                successors: block.successors.iter().map(|&id| Block::new(id)).collect(),
                parameters: block.parameters.iter().map(virtual_register).collect(),
                jump_arguments: match block.terminator().form() {
                    Form::Jump { arguments } => arguments.iter().map(virtual_register).collect(),
                    _ => Vec::new(),
                },
                is_cold: block.is_cold || block.is_rare,
            });
        }
        for (id, block) in function.blocks.iter().enumerate() {
            for &successor in &block.successors {
                problem.blocks[successor].predecessors.push(Block::new(id));
            }
        }
        problem
    }
}

impl regalloc2::Function for Problem {
    fn num_insts(&self) -> usize {
        self.instructions.len()
    }

    fn num_blocks(&self) -> usize {
        self.blocks.len()
    }

    fn num_vregs(&self) -> usize {
        self.value_count
    }

    fn entry_block(&self) -> Block {
        Block::new(0)
    }

    fn block_insns(&self, block: Block) -> InstRange {
        self.blocks[block.index()].instructions
    }

    fn block_succs(&self, block: Block) -> &[Block] {
        &self.blocks[block.index()].successors
    }

    fn block_preds(&self, block: Block) -> &[Block] {
        &self.blocks[block.index()].predecessors
    }

    fn block_params(&self, block: Block) -> &[VReg] {
        &self.blocks[block.index()].parameters
    }

    fn branch_blockparams(&self, block: Block, _: Inst, _: usize) -> &[VReg] {
        &self.blocks[block.index()].jump_arguments
    }

    fn is_block_cold(&self, block: Block) -> bool {
        self.blocks[block.index()].is_cold
    }

    fn is_ret(&self, instruction: Inst) -> bool {
        self.instructions[instruction.index()].successors == Some(0)
    }

    fn is_branch(&self, instruction: Inst) -> bool {
        self.instructions[instruction.index()].successors.is_some_and(|count| count > 0)
    }

    fn inst_operands(&self, instruction: Inst) -> &[Operand] {
        &self.operands[self.instructions[instruction.index()].operands.clone()]
    }

    fn inst_clobbers(&self, instruction: Inst) -> PRegSet {
        self.instructions[instruction.index()].clobbers
    }

    fn spillslot_size(&self, class: RegClass) -> usize {
        if class == RegClass::Float { self.float_slots } else { 1 }
    }
}
