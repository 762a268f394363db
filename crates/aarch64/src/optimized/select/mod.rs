//! Instruction selection for arithmetic, tests and accesses. [`longship_codegen::optimized::select`] does the rest.

mod control;
mod floats;
mod integers;
mod masked;
mod memory;
mod vectors;

use crate::cpu::Cpu;
use crate::encoder::integer::Shift;
use crate::encoder::{float, integer};
use crate::optimized::machine::{Function, Instruction, ZERO};
use longship_abi::{Encoding, RuntimeCall};
use longship_codegen::Width::W64;
use longship_codegen::machine::{Class, Value};
use longship_codegen::optimized::select::{Select, Selectable, Selection};
use longship_compiler::Scheduled;
use longship_compiler::interface::ObjectId;
use longship_compiler::ir::{NodeId, Op};
use rustc_hash::FxHashMap;
use std::ops::{Deref, DerefMut};

/// Returns the machine IR and the objects that it mentions.
pub fn select(scheduled: &Scheduled, cpu: Cpu, encoding: Encoding) -> (Function, Vec<ObjectId>) {
    let selection = Selection::new(scheduled, cpu, encoding, super::VECTOR_BYTES);
    let partners =
        scheduled.one_sided_fences.iter().flat_map(|&(fence, node)| [(fence, node), (node, fence)]).collect();
    longship_codegen::optimized::select::select(Selector { selection, partners })
}

struct Selector<'s> {
    selection: Selection<'s, Instruction>,
    /// `Scheduled::one_sided_fences`, in both directions.
    partners: FxHashMap<NodeId, NodeId>,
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
            Op::FusedMultiplyAdd => self.of_operands(node, float::FMADD | float::precision(self.width(node))),
            Op::Select(condition) => self.conditional_select(node, condition),
            Op::If(condition) => self.branch(node, condition),
            Op::Fence(fence) => self.fence(node, fence),
            Op::Load(access) if self.partners.contains_key(&node) => self.load_acquire(node, access.storage),
            Op::Store(access) => self.store(node, access.storage),
            Op::Atomic(op, access) => self.atomic(node, op, access.storage),
            Op::Runtime(RuntimeCall::LoadPair | RuntimeCall::StorePair) => self.access_pair(node),
            Op::Vector(op, lanes) => self.vector(node, op, lanes),
            _ => self.common_node(node),
        }
    }
}

impl Selectable for Instruction {
    /// An address has no room for both a scaled register and a field's offset.
    fn scales_compressed(_: Encoding) -> bool {
        false
    }

    /// A base is a multiple of all that a compressed reference can reach, so it need not be subtracted.
    fn recode(compresses: bool, result: Value, input: Value, encoding: Encoding, _: Cpu) -> Self {
        match compresses {
            true => Self::compute(integer::extract(false, W64, encoding.shift, 32), result, &[input]),
            false if encoding.base == 0 => Self::compute(Shift::Left.by(W64, encoding.shift), result, &[input]),
            false => Self::Decompress { result, input },
        }
    }
}

impl Selector<'_> {
    /// Defines the node's value.
    fn define(&mut self, node: NodeId, template: u32, operands: &[Value]) {
        let result = self.result(node);
        self.push(Instruction::compute(template, result, operands));
    }

    /// The same from the values of these nodes.
    fn define_from(&mut self, node: NodeId, template: u32, operands: &[NodeId]) {
        let operands: Vec<_> = operands.iter().map(|&operand| self.value(operand)).collect();
        self.define(node, template, &operands);
    }

    /// The same from the node's own operands.
    fn of_operands(&mut self, node: NodeId, template: u32) {
        self.define_from(node, template, self.graph.operands(node));
    }

    /// A step on the way to a node's value.
    fn temporary(&mut self, class: Class, template: u32, operands: &[Value]) -> Value {
        let result = self.function.new_value(class);
        self.push(Instruction::compute(template, result, operands));
        result
    }

    /// For an instruction that takes the zero register. Any constant without bits is that, even of floating point.
    fn value_or_zero(&mut self, node: NodeId) -> Value {
        if self.immediate(node) == Some(0) { ZERO } else { self.value(node) }
    }
}
