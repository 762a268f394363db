//! Instruction selection.
//!
//! Blocks and nodes are visited backwards, so a node comes after all its users. A user either asks for a node's value
//! or folds the node into its own instruction, and a pure node whose value nobody asked for makes no code.

mod calls;
mod control;
mod facts;
mod float;
mod inputs;
mod integer;
mod memory;
mod packed;
mod shuffles;
mod states;
mod vector;

use super::machine::{Block, Class, Function, Instruction, Value, Width};
use crate::cpu::Cpu;
use facts::Facts;
use longship_abi::Encoding;
use longship_codegen::allocation_groups::{self, Member};
use longship_compiler::Scheduled;
use longship_compiler::interface::{ObjectId, RuntimeCall};
use longship_compiler::ir::{Graph, NodeId, Op, Repr};
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;

/// Returns the machine IR and the objects that it mentions.
pub fn select(scheduled: &Scheduled, cpu: Cpu, encoding: Encoding) -> (Function, Vec<ObjectId>) {
    let node_count = scheduled.graph.node_count();
    let mut selector = Selector {
        scheduled,
        graph: &scheduled.graph,
        cpu,
        encoding,
        facts: Facts::new(scheduled, encoding),
        groups: allocation_groups::find(scheduled, encoding),
        function: Function::new(cpu.vector_bytes.max(16)),
        values: vec![None; node_count],
        needs_zero_extension: vec![false; node_count],
        parameters: vec![None; scheduled.parameters.len()],
        remainders: BTreeMap::new(),
        objects: Vec::new(),
        block: 0,
        epoch: 0,
        pending: Vec::new(),
    };
    let mut blocks: Vec<Block> = (0..scheduled.blocks.len()).rev().map(|id| selector.block(id)).collect();
    blocks.reverse();
    let Selector { function, mut objects, .. } = selector;
    objects.sort_unstable();
    objects.dedup();
    (Function { blocks, ..function }, objects)
}

struct Selector<'s> {
    scheduled: &'s Scheduled,
    graph: &'s Graph,
    cpu: Cpu,
    encoding: Encoding,
    facts: Facts,
    groups: FxHashMap<NodeId, Member>,
    function: Function,
    /// The value of each node that has been asked for.
    values: Vec<Option<Value>>,
    /// The `Int` nodes of which some user reads all 64 bits.
    needs_zero_extension: Vec<bool>,
    /// The arguments that the code reads, as they arrive.
    parameters: Vec<Option<Value>>,
    /// The values that divisions yet to be selected must define besides their quotients.
    remainders: BTreeMap<NodeId, Value>,
    objects: Vec<ObjectId>,
    /// The block and the epoch of the node being selected.
    block: usize,
    epoch: u32,
    /// That node's instructions so far, in the order of execution.
    pending: Vec<Instruction>,
}

impl Selector<'_> {
    fn block(&mut self, id: usize) -> Block {
        let block = &self.scheduled.blocks[id];
        self.block = id;
        let mut backwards = Vec::with_capacity(block.nodes.len() + 2);
        match block.terminator {
            Some(terminator) => self.node(terminator),
            None => self.jump(),
        }
        backwards.extend(self.pending.drain(..).rev());
        for &node in block.nodes.iter().rev() {
            if self.values[node.index()].is_some() || facts::has_effect(self.graph.op(node)) {
                self.node(node);
                backwards.extend(self.pending.drain(..).rev());
            }
        }
        if id == 0 {
            self.receive_parameters();
            backwards.extend(self.pending.drain(..).rev());
        }
        backwards.reverse();
        Block {
            parameters: block.phis.iter().map(|&phi| self.result(phi)).collect(),
            instructions: backwards,
            successors: block.successors.iter().map(|successor| successor.index()).collect(),
            frequency: block.frequency,
            is_cold: block.is_cold,
            exit_origin: block.terminator.and_then(|terminator| self.graph.origin(terminator)),
        }
    }

    fn node(&mut self, node: NodeId) {
        self.epoch = self.facts.epoch(node);
        let is_float = self.graph.repr(node).is_float();
        match self.graph.op(node) {
            Op::Parameter(index) => self.parameter(node, index),
            Op::OsrValue(slot) => self.osr_value(node, slot),
            // The call defines these.
            Op::CaughtException | Op::ResultField(_) => {}
            Op::Unary(op) if is_float => self.float_unary(node, op),
            Op::Unary(op) => self.integer_unary(node, op),
            Op::Binary(op) if is_float => self.float_binary(node, op),
            Op::Binary(op) => self.integer_binary(node, op),
            Op::Convert(conversion) => self.convert(node, conversion),
            Op::Select(condition) => self.conditional_move(node, condition),
            Op::Load(access) => self.load(node, access.storage),
            Op::Store(access) => self.store(node, access.storage),
            Op::Atomic(op, access) => self.atomic(node, op, access.storage),
            Op::WriteBarrier(_) => self.write_barrier(node),
            Op::Fence(fence) => self.push(Instruction::Fence(fence)),
            Op::Consume => self.consume(node),
            Op::Kernel(kernel, _) => self.kernel(node, kernel),
            Op::FusedMultiplyAdd => self.fused_multiply_add(node),
            Op::Vector(op, lanes) => self.vector(node, op, lanes),
            Op::EntryPoll => self.poll(node, RuntimeCall::EntryPoll),
            Op::Poll => self.poll(node, RuntimeCall::Poll),
            Op::NewInstance { class, size, .. } => self.new_instance(node, class, size),
            Op::NewArray(element) => self.new_array(node, element),
            Op::Runtime(RuntimeCall::LoadPair | RuntimeCall::StorePair) => self.access_pair(node),
            Op::Runtime(call @ (RuntimeCall::ReferenceToBits | RuntimeCall::ReferenceFromBits)) => {
                let (result, [input]) = (self.result(node), self.operands(node));
                if call == RuntimeCall::ReferenceToBits {
                    self.compress(result, input)
                } else {
                    self.decompress(result, input)
                }
            }
            Op::Runtime(call @ (RuntimeCall::MonitorEnter | RuntimeCall::MonitorExit)) => self.lock(node, call),
            Op::Runtime(call) => self.runtime_call(node, call),
            Op::Call(linkage, on_exception, _) => self.call(node, linkage, on_exception),
            Op::If(condition) => self.branch(node, condition),
            Op::Switch(table) => self.switch(node, table),
            Op::Return => self.leave(node),
            Op::Unwind => {
                let exception = self.value(self.graph.operands(node)[0]);
                self.push(Instruction::Unwind(exception));
            }
            Op::Trap(trap) => self.trap(node, trap),
            Op::Unreachable => self.push(Instruction::Unreachable),
            op @ (Op::Constant(_)
            | Op::Thread
            | Op::Unused
            | Op::FrameState(_)
            | Op::VirtualObject { .. }
            | Op::SameObject(_)
            | Op::ElidedLocks
            | Op::Phi
            | Op::Internal(_)) => {
                unreachable!("{op:?} is never among a block's nodes")
            }
        }
    }

    fn push(&mut self, instruction: Instruction) {
        self.pending.push(instruction);
    }

    /// The value that the node's own instructions define.
    fn result(&mut self, node: NodeId) -> Value {
        let class = class_of(self.graph.repr(node));
        let value = *self.values[node.index()].get_or_insert_with(|| self.function.new_value(class));
        self.function.origins[value.id as usize] = self.graph.origin(node);
        value
    }

    fn width(&self, node: NodeId) -> Width {
        match self.graph.repr(node) {
            Repr::Int | Repr::Float | Repr::Compressed => Width::W32,
            Repr::Long | Repr::Double | Repr::Reference => Width::W64,
            Repr::None | Repr::Vector => unreachable!("{node:?} has no scalar value"),
        }
    }

    fn operands<const N: usize>(&self, node: NodeId) -> [NodeId; N] {
        self.graph.operands(node).try_into().expect("the operation has this many operands")
    }
}

fn class_of(repr: Repr) -> Class {
    match repr {
        Repr::Int | Repr::Long => Class::Integer,
        Repr::Float | Repr::Double => Class::Float,
        Repr::Vector => Class::Vector,
        Repr::Reference => Class::Reference,
        Repr::Compressed => Class::Compressed,
        Repr::None => unreachable!("a node without a value has no register"),
    }
}
