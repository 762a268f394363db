//! A function as the allocator sees it: numbered steps that read and write numbered values.

use super::registers::{Register, RegisterSet};
use crate::machine::{BlockId, Class, Form, Function, Instruction, Place, Role};
use smallvec::SmallVec;
use std::ops::Range;

pub type ValueId = u32;

/// Frequencies are divided by one another, so none is less than this.
const LEAST_FREQUENCY: f64 = 1e-12;

pub struct Problem {
    pub blocks: Vec<Block>,
    pub steps: Vec<Step>,
    pub operands: Vec<Operand>,
    pub values: Vec<ValueFacts>,
    /// The general and the floating-point registers.
    pub allocatable: [RegisterSet; 2],
    /// The 8-byte slots that a vector takes, or 1 if there is none.
    pub slots_per_vector: u32,
}

pub struct Block {
    pub steps: Range<usize>,
    pub predecessors: SmallVec<[BlockId; 2]>,
    pub successors: SmallVec<[BlockId; 2]>,
    pub parameters: Vec<ValueId>,
    /// What its jump passes.
    pub arguments: Vec<ValueId>,
    pub frequency: f32,
    /// The values and the parameters that are live at its start, each with the distance to its next use.
    pub live_in: Vec<(ValueId, f32)>,
}

/// An instruction.
pub struct Step {
    pub operands: Range<usize>,
    /// The registers that it destroys, those of its fixed results included.
    pub destroyed: RegisterSet,
    /// Those that the next instruction with fixed operands on the likeliest path will want.
    pub wanted_soon: RegisterSet,
}

pub struct Operand {
    pub value: ValueId,
    pub role: Role,
    /// The steps from the start of the block to where the value is next wanted in a register, if it is live after this step. That is
    /// infinite if only frame states want it, or if a call comes first.
    pub next_use: Option<f32>,
    /// The allocator's answer. With none, the value is read from its slot.
    pub register: Option<Register>,
}

#[derive(Copy, Clone, Default, PartialEq, Eq)]
pub enum Definition {
    Parameter(u32),
    #[default]
    Result,
    /// Nothing can follow it in its block.
    ResultOfTerminator,
}

#[derive(Copy, Clone, Default)]
pub struct ValueFacts {
    /// Whether it takes a floating-point register, as a vector does.
    pub is_float: bool,
    pub is_vector: bool,
    pub block: u32,
    pub definition: Definition,
    /// The frequency of the most frequent Java call that it is live across.
    pub call_frequency: f32,
    /// What is often destroyed while it is live.
    pub unsafe_registers: RegisterSet,
    /// Where it is first wanted.
    pub wanted_in: Option<Register>,
    /// The phi that it is passed to, or the result that overwrites it.
    pub flows_to: Option<ValueId>,
}

impl Operand {
    pub fn fixed_register(&self) -> Option<Register> {
        match self.role {
            Role::Read(Place::Fixed(location))
            | Role::ReadLate(Place::Fixed(location))
            | Role::Write(Place::Fixed(location)) => Register::at(location),
            _ => None,
        }
    }
}

impl Problem {
    pub fn new<I: Instruction>(function: &mut Function<I>, cpu: I::Cpu) -> Self {
        let step_count = function.blocks.iter().map(|block| block.instructions.len()).sum();
        let mut problem = Self {
            blocks: Vec::with_capacity(function.blocks.len()),
            steps: Vec::with_capacity(step_count),
            operands: Vec::with_capacity(4 * step_count),
            values: vec![ValueFacts::default(); function.value_count as usize],
            allocatable: RegisterSet::allocatable::<I>(function.frame_pointer),
            slots_per_vector: if function.has_vectors { function.vector_bytes / 8 } else { 1 },
        };
        for (id, block) in (0..).zip(&mut function.blocks) {
            for (index, parameter) in (0..).zip(&block.parameters) {
                problem.define(parameter.id, parameter.class, id, Definition::Parameter(index));
            }
            let steps = problem.steps.len()..problem.steps.len() + block.instructions.len();
            for (step, instruction) in steps.clone().zip(&mut block.instructions) {
                let definition =
                    if step + 1 == steps.end { Definition::ResultOfTerminator } else { Definition::Result };
                problem.add_step(instruction, cpu, id, definition);
            }
            problem.blocks.push(Block {
                steps,
                predecessors: SmallVec::new(),
                successors: SmallVec::from_slice(&block.successors),
                parameters: block.parameters.iter().map(|parameter| parameter.id).collect(),
                arguments: match block.terminator().form() {
                    Form::Jump { arguments } => arguments.iter().map(|argument| argument.id).collect(),
                    _ => Vec::new(),
                },
                frequency: block.frequency.max(LEAST_FREQUENCY) as f32,
                live_in: Vec::new(),
            });
        }
        for (id, block) in function.blocks.iter().enumerate() {
            block.successors.iter().for_each(|&successor| problem.blocks[successor].predecessors.push(id));
        }
        problem
    }

    fn define(&mut self, value: ValueId, class: Class, block: u32, definition: Definition) {
        self.values[value as usize] = ValueFacts {
            is_float: class.takes_float_register(),
            is_vector: class == Class::Vector,
            block,
            definition,
            ..ValueFacts::default()
        };
    }

    fn add_step<I: Instruction>(&mut self, instruction: &mut I, cpu: I::Cpu, block: u32, definition: Definition) {
        let first = self.operands.len();
        let mut destroyed: RegisterSet = instruction.clobbers().filter_map(Register::at).collect();
        instruction.visit_operands(cpu, |value, role| {
            let operand = Operand { value: value.id, role, next_use: None, register: None };
            if role.is_write() {
                self.define(value.id, value.class, block, definition);
                destroyed |= operand.fixed_register().map_or(RegisterSet::NONE, RegisterSet::from);
            }
            self.operands.push(operand);
        });
        self.steps.push(Step { operands: first..self.operands.len(), destroyed, wanted_soon: RegisterSet::NONE });
    }

    pub fn value(&self, value: ValueId) -> &ValueFacts {
        &self.values[value as usize]
    }

    pub fn operands_of(&self, step: usize) -> &[Operand] {
        &self.operands[self.steps[step].operands.clone()]
    }

    /// The registers that can hold the value.
    pub fn class_of(&self, value: ValueId) -> RegisterSet {
        self.allocatable[usize::from(self.value(value).is_float)]
    }

    pub fn definition_frequency(&self, value: ValueId) -> f32 {
        self.blocks[self.value(value).block as usize].frequency
    }

    pub fn parameter_index(&self, value: ValueId, block: BlockId) -> Option<usize> {
        match *self.value(value) {
            ValueFacts { definition: Definition::Parameter(index), block: own, .. } if own as usize == block => {
                Some(index as usize)
            }
            _ => None,
        }
    }

    /// What a value that is live at the start of `block` is at the end of `predecessor`.
    pub fn before_edge(&self, value: ValueId, predecessor: BlockId, block: BlockId) -> ValueId {
        self.parameter_index(value, block).map_or(value, |index| self.blocks[predecessor].arguments[index])
    }

    /// Whether the edges into the block end in jumps, before which values can be moved.
    pub fn is_merge(&self, block: BlockId) -> bool {
        self.blocks[block].predecessors.len() > 1 || !self.blocks[block].parameters.is_empty()
    }
}
