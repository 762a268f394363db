//! Decoded bytecode, the only form that the compilers see.

mod decode;
mod flow;
mod instruction;
mod opcodes;
mod subroutines;

use std::ops::Index;

pub use self::instruction::{BinaryOp, Condition, Instruction, InvokeKind, Operands, Position, StackOp};
pub(crate) use self::opcodes::Decoder;
use crate::{BytecodeError, Kind};

/// A method's code, free of `jsr` and `ret`.
///
/// Targets and local indices are in range, pool indices name entries of the right sort, and reachable code has
/// one stack depth at each position and does not run off the end. A long or a double takes two slots, and its
/// value belongs to the lower-numbered one. Methods that take a position panic if it is out of range.
#[derive(Clone, Debug)]
pub struct Body {
    pub instructions: Vec<Instruction>,
    pub switches: Vec<Switch>,
    pub wide_constants: Box<[u64]>,
    /// In table order: the first that matches wins.
    pub handlers: Vec<Handler>,
    /// The stack kind of the receiver and of each parameter: one entry for each value, not for each slot.
    pub entry_kinds: Box<[Kind]>,
    pub max_locals: u16,
    pub max_stack: u16,
    /// The size of the original bytecode in bytes.
    pub code_size: u32,
    /// One for each instruction.
    facts: Vec<Facts>,
}

#[derive(Copy, Clone, Debug, Default)]
struct Facts {
    bci: u16,
    /// Means something only if the instruction is reachable.
    stack_depth: u16,
    flags: Flags,
}

bitflags::bitflags! {
    #[derive(Copy, Clone, Debug, Default)]
    struct Flags: u8 {
        const REACHABLE = 1;
        const BLOCK_START = 2;
        const BACKWARD_TARGET = 4;
    }
}

impl Facts {
    fn at(bci: u16) -> Self {
        Facts { bci, ..Facts::default() }
    }
}

/// A `tableswitch` or a `lookupswitch`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Switch {
    /// In strictly ascending order of key.
    pub cases: Vec<(i32, Position)>,
    pub default: Position,
}

impl Switch {
    /// The target of each case, then the default.
    pub fn targets(&self) -> impl Iterator<Item = Position> + Clone {
        self.cases.iter().map(|&(_, target)| target).chain([self.default])
    }

    /// Where control goes for `key`.
    pub fn target_of(&self, key: i32) -> Position {
        self.cases.binary_search_by_key(&key, |&(key, _)| key).map_or(self.default, |case| self.cases[case].1)
    }

    fn targets_mut(&mut self) -> impl Iterator<Item = &mut Position> {
        self.cases.iter_mut().map(|(_, target)| target).chain([&mut self.default])
    }
}

/// An exception handler for the instructions in `start..end`, which is not empty.
#[derive(Copy, Clone, Debug, PartialEq, Eq)]
pub struct Handler {
    pub start: Position,
    pub end: Position,
    pub target: Position,
    /// The pool index of the class caught, or `None` for all.
    pub catch_type: Option<u16>,
}

impl Handler {
    #[inline]
    pub fn covers(&self, position: Position) -> bool {
        self.start <= position && position < self.end
    }
}

impl Body {
    /// Every position, reachable or not.
    pub fn positions(&self) -> impl DoubleEndedIterator<Item = Position> + ExactSizeIterator + Clone + use<> {
        (0..self.instructions.len() as u32).map(Position)
    }

    /// The bytecode index that an instruction came from. Copies of a subroutine share theirs.
    #[inline]
    pub fn bci(&self, position: Position) -> u16 {
        self.facts[position.index()].bci
    }

    /// The slots on the stack before the instruction, or `None` if it is unreachable. A handler counts as
    /// reachable if any instruction in its range is.
    #[inline]
    pub fn stack_depth(&self, position: Position) -> Option<u16> {
        let facts = self.facts[position.index()];
        facts.flags.contains(Flags::REACHABLE).then_some(facts.stack_depth)
    }

    /// Whether this is the target of a reachable branch, switch or handler.
    #[inline]
    pub fn is_block_start(&self, position: Position) -> bool {
        self.facts[position.index()].flags.contains(Flags::BLOCK_START)
    }

    /// Whether this is the target of a reachable branch or switch at the same or a later position.
    #[inline]
    pub fn is_backward_target(&self, position: Position) -> bool {
        self.facts[position.index()].flags.contains(Flags::BACKWARD_TARGET)
    }

    /// Where control can go next without an exception: the next instruction, then any targets. May repeat.
    pub fn successors(&self, position: Position) -> impl Iterator<Item = Position> + Clone {
        let instruction = self[position];
        let next =
            Some(position.next()).filter(|next| instruction.falls_through() && next.index() < self.instructions.len());
        let switch = match instruction {
            Instruction::Switch(index) => Some(&self.switches[index as usize]),
            _ => None,
        };
        next.into_iter().chain(instruction.branch_target()).chain(switch.into_iter().flat_map(Switch::targets))
    }

    /// The handlers that cover a position, in table order.
    pub fn handlers_at(&self, position: Position) -> impl Iterator<Item = &Handler> + Clone {
        self.handlers.iter().filter(move |handler| handler.covers(position))
    }

    #[cold]
    fn error(&self, position: Position, message: &'static str) -> BytecodeError {
        BytecodeError { bci: self.bci(position), message }
    }
}

impl Index<Position> for Body {
    type Output = Instruction;

    #[inline]
    fn index(&self, position: Position) -> &Instruction {
        &self.instructions[position.index()]
    }
}

const TOO_COMPLEX: BytecodeError = BytecodeError { bci: 0, message: "Method is too complex" };
