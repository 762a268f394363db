//! The machine IR: blocks of x86-64 instructions in SSA form.
//!
//! The same structures serve before and after register allocation, which gives every [`Value`] its location and adds
//! [`Instruction::Copy`]. The flags never live from one instruction to the next.

mod instruction;
mod operands;
mod packed;
mod safepoint;
mod value;

pub use instruction::*;
pub use operands::*;
pub use packed::*;
pub use safepoint::*;
pub use value::*;

use longship_compiler::interface::Origin;

/// An index into [`Function::blocks`].
pub type BlockId = usize;

#[derive(Clone, Debug, Default)]
pub struct Block {
    /// The phis, which each [`Instruction::Jump`] to this block supplies.
    pub parameters: Vec<Value>,
    /// The last one is the terminator.
    pub instructions: Vec<Instruction>,
    pub successors: Vec<BlockId>,
    pub frequency: f64,
    pub is_cold: bool,
    pub is_rare: bool,
    /// Whether `xmm` registers may hold vectors at its start.
    pub starts_with_vectors: bool,
    /// What the terminator was made for.
    pub exit_origin: Option<Origin>,
}

#[derive(Debug, Default)]
pub struct Function {
    /// In reverse postorder, with loops contiguous and no critical edge.
    pub blocks: Vec<Block>,
    pub value_count: u32,
    /// By value. Listings take an instruction's origin from what it defines, so no pass has to carry it along.
    pub origins: Vec<Option<Origin>>,
    /// The 8-byte slots of the frame: outgoing arguments and, after allocation, spill slots above them.
    pub stack_slots: u32,
    /// The size of the widest vector, or 0.
    pub vector_bytes: u32,
}

impl Function {
    pub fn new_value(&mut self, class: Class) -> Value {
        self.value_count += 1;
        self.origins.push(None);
        Value { id: self.value_count - 1, class, location: None }
    }
}
