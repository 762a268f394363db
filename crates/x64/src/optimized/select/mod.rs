//! Instruction selection for arithmetic, tests and accesses. [`longship_codegen::optimized::select`] does the rest.

mod control;
mod float;
mod inputs;
mod integer;
mod memory;
mod packed;
mod shuffles;
mod vector;

use super::machine::{Function, Instruction, ShiftOp, Value, Width};
use crate::cpu::Cpu;
use longship_abi::{Encoding, RuntimeCall};
use longship_codegen::optimized::select::{Select, Selectable, Selection};
use longship_compiler::Scheduled;
use longship_compiler::interface::ObjectId;
use longship_compiler::ir::{NodeId, Op};
use std::collections::BTreeMap;
use std::ops::{Deref, DerefMut};

/// Returns the machine IR and the objects that it mentions.
pub fn select(scheduled: &Scheduled, cpu: Cpu, encoding: Encoding) -> (Function, Vec<ObjectId>) {
    let selection = Selection::new(scheduled, cpu, encoding, cpu.vector_bytes.max(16));
    longship_codegen::optimized::select::select(Selector { selection, remainders: BTreeMap::new() })
}

struct Selector<'s> {
    selection: Selection<'s, Instruction>,
    /// The values that divisions yet to be selected must define besides their quotients.
    remainders: BTreeMap<NodeId, Value>,
}

impl<'s> Deref for Selector<'s> {
    type Target = Selection<'s, Instruction>;

    fn deref(&self) -> &Self::Target {
        &self.selection
    }
}

impl DerefMut for Selector<'_> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.selection
    }
}

impl<'s> Select<'s, Instruction> for Selector<'s> {
    fn node(&mut self, node: NodeId) {
        let is_float = self.graph.repr(node).is_float();
        match self.graph.op(node) {
            Op::Unary(op) if is_float => self.float_unary(node, op),
            Op::Unary(op) => self.integer_unary(node, op),
            Op::Binary(op) if is_float => self.float_binary(node, op),
            Op::Binary(op) => self.integer_binary(node, op),
            Op::Convert(conversion) if self.has_float(node) => self.convert(node, conversion),
            Op::Select(condition) => self.conditional_move(node, condition),
            Op::Store(access) => self.store(node, access.storage),
            Op::Atomic(op, access) => self.atomic(node, op, access.storage),
            Op::FusedMultiplyAdd => self.fused_multiply_add(node),
            Op::Vector(op, lanes) => self.vector(node, op, lanes),
            Op::Runtime(RuntimeCall::LoadPair | RuntimeCall::StorePair) => self.access_pair(node),
            Op::If(condition) => self.branch(node, condition),
            _ => self.common_node(node),
        }
    }
}

impl Selectable for Instruction {
    /// An address can scale a register by 8 at most, and has no room for a base.
    fn scales_compressed(encoding: Encoding) -> bool {
        encoding == Encoding::default()
    }

    /// Without a base the bits that leave are zero, so BMI2's rotation does the same as the shift and spares its input.
    fn recode(compresses: bool, result: Value, input: Value, encoding: Encoding, cpu: Cpu) -> Self {
        let shift = encoding.shift as u8;
        let (op, count) = match (cpu.bmi2, compresses) {
            _ if encoding.base != 0 => return Self::Recode { compresses, result, input },
            (true, _) => (ShiftOp::RotateLeft, if compresses { 64 - shift } else { shift }),
            (false, true) => (ShiftOp::UnsignedRight, shift),
            (false, false) => (ShiftOp::Left, shift),
        };
        Self::ShiftByImmediate { op, width: Width::W64, result, input, count }
    }
}
