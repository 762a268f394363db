//! What the passes that all processors share may know about these instructions.

use super::{Common, Comparison, Flag, Instruction, Outcome, Role, Source, Test, Value};
use crate::convention::Registers;
use crate::cpu::Cpu;
use longship_codegen::machine::{self, Effect, Form};
use longship_compiler::interface::Location;

impl machine::Instruction for Instruction {
    type Cpu = Cpu;

    type Convention = Registers;

    fn common_mut(&mut self) -> Option<&mut Common> {
        if let Self::Common(common) = self { Some(common) } else { None }
    }

    #[inline]
    fn form(&self) -> Form<'_> {
        match *self {
            Self::Common(ref common) => common.form(),
            Self::Branch(Test {
                comparison: Comparison::Integer,
                left: Source::Register(reference),
                right: Source::Immediate(0),
                outcome: Outcome::Flag(flag @ (Flag::Equal | Flag::NotEqual)),
                ..
            }) if reference.class.is_reference() => {
                Form::NullTest { reference, null_successor: usize::from(flag == Flag::NotEqual) }
            }
            _ => Form::Other,
        }
    }

    fn visit_operands(&mut self, cpu: Cpu, visit: impl FnMut(&mut Value, Role)) {
        self.for_each_operand(cpu, visit);
    }

    fn clobbers(&self) -> impl Iterator<Item = Location> {
        self.destroyed_registers().locations::<Registers>()
    }

    fn effect(&self) -> Effect {
        use Instruction::*;
        match self {
            Common(common) => common.effect(),
            Lea { .. } | Unary { .. } | Bits { .. } | ShiftByImmediate { .. } | Shift { .. } => Effect::Nothing,
            FloatUnary { .. } | FloatToInteger { .. } | Transfer { .. } | Recode { .. } => Effect::Nothing,
            Arithmetic { right: source, .. }
            | Multiply { right: source, .. }
            | MultiplyByImmediate { left: source, .. }
            | MultiplyHigh { right: source, .. }
            | AndNot { other: source, .. }
            | FloatArithmetic { right: source, .. }
            | IntegerToFloat { input: source, .. } => match source {
                Source::Memory(_) => Effect::Loads,
                _ => Effect::Nothing,
            },
            Set { .. } | Select { .. } => Effect::Loads,
            _ => Effect::Other,
        }
    }

    fn faults_on_null(&self, reference: Value) -> bool {
        use Instruction::*;
        let address = match self {
            Common(
                machine::Common::Store { address, .. } | machine::Common::Move { source: Source::Memory(address), .. },
            )
            | Update { address, .. }
            | Arithmetic { right: Source::Memory(address), .. }
            | Multiply { right: Source::Memory(address), .. }
            | MultiplyByImmediate { left: Source::Memory(address), .. }
            | FloatArithmetic { right: Source::Memory(address), .. }
            | Branch(Test { left: Source::Memory(address), .. } | Test { right: Source::Memory(address), .. }) => {
                address
            }
            _ => return false,
        };
        address.faults_on_null(reference)
    }
}
