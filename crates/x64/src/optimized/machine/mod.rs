//! The x86-64 instructions of the machine IR.

mod instruction;
mod operands;
mod packed;
mod properties;

pub use crate::encoder::{ArithmeticOp, Flag, RAX, RCX, RDX, RSP, ShiftOp};
pub use instruction::*;
pub use longship_codegen::Width;
pub use longship_codegen::machine::{Address, Class, Common, Place, Read, Role, Source, Value};
pub use packed::*;

pub type Block = longship_codegen::machine::Block<Instruction>;
pub type Function = longship_codegen::machine::Function<Instruction>;
