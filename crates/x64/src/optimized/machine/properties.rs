//! What the passes that all processors share may know about these instructions.

use super::{Comparison, Flag, Instruction, KeyRange, Outcome, RSP, Role, Safepoint, Source, Test, Value};
use crate::convention::THREAD;
use crate::cpu::Cpu;
use longship_abi::{NULL_GUARD_SIZE, RuntimeCall};
use longship_codegen::machine::{self, Effect, Form};
use longship_compiler::interface::Location;

impl machine::Instruction for Instruction {
    type Cpu = Cpu;

    const REGISTERS: u8 = 16;
    const RESERVED_REGISTERS: &'static [u8] = &[RSP, THREAD];

    fn copy(to: Location, from: Location, is_vector: bool) -> Self {
        Self::Copy { to, from, is_vector }
    }

    fn implicit_null_check() -> Self {
        Self::ImplicitNullCheck
    }

    #[inline]
    fn form(&self) -> Form<'_> {
        match *self {
            Self::Copy { to, from, .. } => Form::Copy { to, from },
            Self::Jump { ref arguments } => Form::Jump { arguments },
            Self::Branch(Test {
                comparison: Comparison::Integer,
                left: Source::Register(reference),
                right: Source::Immediate(0),
                outcome: Outcome::Flag(flag @ (Flag::Equal | Flag::NotEqual)),
                ..
            }) if reference.class.is_reference() => {
                Form::NullTest { reference, null_successor: usize::from(flag == Flag::NotEqual) }
            }
            Self::Switch { ref ranges, .. } if KeyRange::suit_a_table(ranges) => Form::TableSwitch,
            Self::Call(_) => Form::JavaCall,
            Self::RuntimeCall { call: RuntimeCall::Deoptimize, .. } => Form::Deoptimize,
            _ => Form::Other,
        }
    }

    fn visit_operands(&mut self, cpu: Cpu, visit: impl FnMut(&mut Value, Role)) {
        self.for_each_operand(cpu, visit);
    }

    fn clobbers(&self) -> impl Iterator<Item = Location> {
        self.destroyed_registers().locations()
    }

    fn safepoint_mut(&mut self) -> Option<&mut Safepoint> {
        match self {
            Self::Poll { safepoint, .. } => Some(safepoint),
            Self::RuntimeCall { safepoint, .. } => safepoint.as_deref_mut(),
            Self::Allocate(allocation) => allocation.safepoint.as_deref_mut(),
            Self::Lock(lock) => lock.safepoint.as_deref_mut(),
            Self::Call(call) => Some(&mut call.safepoint),
            _ => None,
        }
    }

    fn effect(&self) -> Effect {
        use Instruction::*;
        match self {
            Constant { .. }
            | Metadata { .. }
            | Lea { .. }
            | Unary { .. }
            | Bits { .. }
            | ShiftByImmediate { .. }
            | Shift { .. } => Effect::Nothing,
            FloatUnary { .. } | FloatToInteger { .. } | Transfer { .. } | Recode { .. } => Effect::Nothing,
            Move { source, .. }
            | Arithmetic { right: source, .. }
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
            Store { address, .. }
            | Update { address, .. }
            | Move { source: Source::Memory(address), .. }
            | Arithmetic { right: Source::Memory(address), .. }
            | Multiply { right: Source::Memory(address), .. }
            | MultiplyByImmediate { left: Source::Memory(address), .. }
            | FloatArithmetic { right: Source::Memory(address), .. }
            | Branch(Test { left: Source::Memory(address), .. } | Test { right: Source::Memory(address), .. }) => {
                address
            }
            _ => return false,
        };
        let is_through_reference = match (address.base, address.index) {
            (Some(only), None) | (None, Some(only)) => only.id == reference.id,
            _ => false,
        };
        is_through_reference && (0..NULL_GUARD_SIZE as i32).contains(&address.displacement)
    }
}
