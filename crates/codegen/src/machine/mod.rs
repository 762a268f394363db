//! The machine IR: blocks of one processor's instructions in SSA form.
//!
//! The same structures serve before and after register allocation, which gives every [`Value`] its location and adds
//! copies. Condition flags never live from one instruction to the next.

mod common;
mod instruction;
mod operands;
mod safepoint;
mod source;
mod value;

pub use common::*;
pub use instruction::*;
pub use operands::*;
pub use safepoint::*;
pub use source::*;
pub use value::*;

use longship_compiler::interface::Origin;

/// An index into [`Function::blocks`].
pub type BlockId = usize;

#[derive(Clone, Debug)]
pub struct Block<I> {
    /// The phis, which each jump to this block supplies.
    pub parameters: Vec<Value>,
    /// The last one is the terminator.
    pub instructions: Vec<I>,
    pub successors: Vec<BlockId>,
    pub frequency: f64,
    pub is_cold: bool,
    /// What the terminator was made for.
    pub exit_origin: Option<Origin>,
}

impl<I> Block<I> {
    pub fn terminator(&self) -> &I {
        self.instructions.last().expect("a block has a terminator")
    }
}

#[derive(Debug)]
pub struct Function<I> {
    /// In reverse postorder, with loops contiguous and no critical edge.
    pub blocks: Vec<Block<I>>,
    pub value_count: u32,
    /// By value. Listings take an instruction's origin from what it defines, so no pass has to carry it along.
    pub origins: Vec<Option<Origin>>,
    /// The 8-byte slots of the frame: outgoing arguments and, after allocation, spill slots above them.
    pub stack_slots: u32,
    /// The size of every value of `Class::Vector`.
    pub vector_bytes: u32,
    pub has_vectors: bool,
    /// The register that links the frames, if one does.
    pub frame_pointer: Option<u8>,
}

impl<I> Function<I> {
    pub fn new(vector_bytes: u32) -> Self {
        Self {
            blocks: Vec::new(),
            value_count: 0,
            origins: Vec::new(),
            stack_slots: 0,
            vector_bytes,
            has_vectors: false,
            frame_pointer: None,
        }
    }

    pub fn new_value(&mut self, class: Class) -> Value {
        self.value_count += 1;
        self.has_vectors |= class == Class::Vector;
        self.origins.push(None);
        Value { id: self.value_count - 1, class, location: None }
    }
}
