//! What the passes need to know about a processor's instructions.

use super::{Common, Role, Safepoint, Value};
use crate::convention::CallingConvention;
use longship_compiler::interface::Location;

/// No processor has more general registers than this, nor more floating-point ones.
pub const MAX_REGISTERS: u8 = 32;

pub trait Instruction: Clone + From<Common> {
    /// The processor's optional features, on which an instruction's operands may depend.
    type Cpu: Copy;

    type Convention: CallingConvention;

    fn common_mut(&mut self) -> Option<&mut Common>;

    /// A move of 64 bits, or of a vector.
    fn copy(to: Location, from: Location, is_vector: bool) -> Self {
        Common::Copy { to, from, is_vector }.into()
    }

    fn form(&self) -> Form<'_>;

    /// Visits every mention of a value, always in the same order. The arguments of a jump are not among them.
    fn visit_operands(&mut self, cpu: Self::Cpu, visit: impl FnMut(&mut Value, Role));

    /// The registers that it destroys, apart from its results.
    fn clobbers(&self) -> impl Iterator<Item = Location>;

    fn safepoint_mut(&mut self) -> Option<&mut Safepoint> {
        self.common_mut()?.safepoint_mut()
    }

    fn effect(&self) -> Effect;

    /// Whether its first machine instruction accesses the guard area if `reference` is null.
    fn faults_on_null(&self, reference: Value) -> bool;
}

/// The instructions that some pass treats specially.
#[derive(Copy, Clone, Debug, PartialEq, Eq)]
pub enum Form<'i> {
    /// See [`Instruction::copy`].
    Copy {
        to: Location,
        from: Location,
    },
    /// To the block's one successor, with a value for each of its parameters.
    Jump {
        arguments: &'i [Value],
    },
    /// A branch on whether a reference is null. `null_successor` is 0 or 1.
    NullTest {
        reference: Value,
        null_successor: usize,
    },
    /// A switch that is one indirect jump.
    TableSwitch,
    /// A call of Java code, which destroys every register.
    JavaCall,
    /// An uncommon trap, which never returns.
    Deoptimize,
    Other,
}

impl Form<'_> {
    pub fn is_jump(self) -> bool {
        matches!(self, Self::Jump { .. })
    }
}

/// What decides whether an instruction may move.
#[derive(Copy, Clone, Debug, PartialEq, Eq)]
pub enum Effect {
    /// It only computes its result, and cannot fault.
    Nothing,
    /// It also reads memory.
    Loads,
    Other,
}
