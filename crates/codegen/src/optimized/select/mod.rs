//! Instruction selection.
//!
//! Blocks and nodes are visited backwards, so a node comes after all its users. A user either asks for a node's value
//! or folds the node into its own instruction, and a pure node whose value nobody asked for makes no code.

mod calls;
mod control;
mod facts;
mod inputs;
mod memory;
mod states;

pub use inputs::bits_of;
pub use memory::storage_width;

use crate::Width;
use crate::allocation_groups;
use crate::allocation_groups::Member;
use crate::assembler::Register;
use crate::convention::CallingConvention;
use crate::machine::{Address, Block, Class, Common, Function, Instruction, Read, Value};
use facts::Facts;
use longship_abi::{Encoding, RuntimeCall};
use longship_compiler::Scheduled;
use longship_compiler::interface::ObjectId;
use longship_compiler::ir::{Conversion, Graph, NodeId, Op, Repr};
use rustc_hash::FxHashMap;
use std::ops::DerefMut;

/// What the shared part of selection has to know about a processor's instructions.
pub trait Selectable: Instruction {
    /// Whether an address can take a compressed reference as its scaled index.
    fn scales_compressed(encoding: Encoding) -> bool;
    /// Compresses or decompresses a reference.
    fn recode(compresses: bool, result: Value, input: Value, encoding: Encoding, cpu: Self::Cpu) -> Self;
}

/// A processor's part of selection.
pub trait Select<'s, I: Selectable>: DerefMut<Target = Selection<'s, I>> {
    /// Pushes the node's instructions, or has [`Selection::common_node`] do that.
    fn node(&mut self, node: NodeId);
}

/// Returns the machine IR and the objects that it mentions.
pub fn select<'s, I: Selectable>(mut selector: impl Select<'s, I>) -> (Function<I>, Vec<ObjectId>) {
    let mut blocks: Vec<_> =
        (0..selector.scheduled.blocks.len()).rev().map(|id| select_block(&mut selector, id)).collect();
    blocks.reverse();
    let mut objects = std::mem::take(&mut selector.objects);
    objects.sort_unstable();
    objects.dedup();
    (Function { blocks, ..std::mem::replace(&mut selector.function, Function::new(0)) }, objects)
}

fn select_block<'s, I: Selectable>(selector: &mut impl Select<'s, I>, id: usize) -> Block<I> {
    let (scheduled, graph) = (selector.scheduled, selector.graph);
    let block = &scheduled.blocks[id];
    selector.block = id;
    let mut backwards = Vec::with_capacity(block.nodes.len() + 2);
    match block.terminator {
        Some(terminator) => select_node(selector, terminator),
        None => selector.jump(),
    }
    backwards.extend(selector.pending.drain(..).rev());
    for &node in block.nodes.iter().rev() {
        if selector.values[node.index()].is_some() || facts::has_effect(graph.op(node)) {
            select_node(selector, node);
            backwards.extend(selector.pending.drain(..).rev());
        }
    }
    if id == 0 {
        selector.receive_parameters();
        backwards.extend(selector.pending.drain(..).rev());
    }
    backwards.reverse();
    Block {
        parameters: block.phis.iter().map(|&phi| selector.result(phi)).collect(),
        instructions: backwards,
        successors: block.successors.iter().map(|successor| successor.index()).collect(),
        frequency: block.frequency,
        is_cold: block.is_cold,
        exit_origin: block.terminator.and_then(|terminator| graph.origin(terminator)),
    }
}

fn select_node<'s, I: Selectable>(selector: &mut impl Select<'s, I>, node: NodeId) {
    selector.epoch = selector.facts.epoch(node);
    selector.node(node);
}

pub struct Selection<'s, I: Instruction> {
    pub scheduled: &'s Scheduled,
    pub graph: &'s Graph,
    pub cpu: I::Cpu,
    pub encoding: Encoding,
    pub facts: Facts,
    groups: FxHashMap<NodeId, Member>,
    pub function: Function<I>,
    /// The value of each node that has been asked for.
    pub values: Vec<Option<Value>>,
    /// The `Int` nodes of which some user reads all 64 bits.
    needs_zero_extension: Vec<bool>,
    /// The arguments that the code reads, as they arrive.
    parameters: Vec<Option<Value>>,
    objects: Vec<ObjectId>,
    /// The block and the epoch of the node being selected.
    pub block: usize,
    pub epoch: u32,
    /// That node's instructions so far, in the order of execution.
    pub pending: Vec<I>,
}

impl<'s, I: Selectable> Selection<'s, I> {
    pub fn new(scheduled: &'s Scheduled, cpu: I::Cpu, encoding: Encoding, vector_bytes: u32) -> Self {
        let node_count = scheduled.graph.node_count();
        Self {
            scheduled,
            graph: &scheduled.graph,
            cpu,
            encoding,
            facts: Facts::new(scheduled, I::scales_compressed(encoding)),
            groups: allocation_groups::find(scheduled, encoding),
            function: Function::new(vector_bytes),
            values: vec![None; node_count],
            needs_zero_extension: vec![false; node_count],
            parameters: vec![None; scheduled.parameters.len()],
            objects: Vec::new(),
            block: 0,
            epoch: 0,
            pending: Vec::new(),
        }
    }

    /// Selects a node that is the same on every processor.
    pub fn common_node(&mut self, node: NodeId) {
        match self.graph.op(node) {
            Op::Parameter(index) => self.parameter(node, index),
            Op::OsrValue(slot) => self.osr_value(node, slot),
            // The call defines these.
            Op::CaughtException | Op::ResultField(_) => {}
            Op::Convert(conversion) => self.convert_integer(node, conversion),
            Op::Load(access) => self.load(node, access.storage),
            Op::WriteBarrier(_) => self.write_barrier(node),
            Op::Fence(fence) => self.push(Common::Fence(fence)),
            Op::Consume => self.consume(node),
            Op::Kernel(kernel, _) => self.kernel(node, kernel),
            Op::EntryPoll => self.poll(node, RuntimeCall::EntryPoll),
            Op::Poll => self.poll(node, RuntimeCall::Poll),
            Op::NewInstance { class, size, .. } => self.new_instance(node, class, size),
            Op::NewArray(element) => self.new_array(node, element),
            Op::Runtime(call @ (RuntimeCall::ReferenceToBits | RuntimeCall::ReferenceFromBits)) => {
                let (result, [input]) = (self.result(node), self.operands(node));
                self.recode(call == RuntimeCall::ReferenceToBits, result, input);
            }
            Op::Runtime(call @ (RuntimeCall::MonitorEnter | RuntimeCall::MonitorExit)) => self.lock(node, call),
            Op::Runtime(call) => self.runtime_call(node, call),
            Op::Call(linkage, on_exception, _) => self.call(node, linkage, on_exception),
            Op::Switch(table) => self.switch(node, table),
            Op::Return => self.leave(node),
            Op::Unwind => {
                let exception = self.value(self.graph.operands(node)[0]);
                self.push(Common::Unwind(exception));
            }
            Op::Trap(trap) => self.trap(node, trap),
            Op::Unreachable => self.push(Common::Unreachable),
            op => unreachable!("{op:?} is the processor's to select, or is never among a block's nodes"),
        }
    }

    /// A conversion that has nothing to do with floating point.
    fn convert_integer(&mut self, node: NodeId, conversion: Conversion) {
        let ([input], result) = (self.operands(node), self.result(node));
        match conversion {
            Conversion::Numeric if self.graph.repr(node) == Repr::Long => {
                self.extend(node, Read::Signed(Width::W32), input)
            }
            Conversion::Numeric | Conversion::ZeroExtend | Conversion::Address => {
                self.extend(node, Read::Unsigned(Width::W32), input);
            }
            Conversion::ToByte => self.extend(node, Read::Signed(Width::W8), input),
            Conversion::ToShort => self.extend(node, Read::Signed(Width::W16), input),
            Conversion::Compress | Conversion::Decompress => {
                self.recode(conversion == Conversion::Compress, result, input)
            }
            _ => unreachable!("{conversion:?} is the processor's to select"),
        }
    }

    fn recode(&mut self, compresses: bool, result: Value, input: NodeId) {
        let input = self.value(input);
        self.push(I::recode(compresses, result, input, self.encoding, self.cpu));
    }

    /// Whether the node or its first operand is a floating-point number.
    pub fn has_float(&self, node: NodeId) -> bool {
        self.graph.repr(node).is_float() || self.graph.repr(self.graph.operands(node)[0]).is_float()
    }

    pub fn push(&mut self, instruction: impl Into<I>) {
        self.pending.push(instruction.into());
    }

    fn reserved(register: Register) -> Value {
        Value::reserved(I::Convention::number(register))
    }

    fn thread_field(offset: u32) -> Address {
        Address::based(Self::reserved(Register::Thread), offset as i32)
    }

    /// The value that the node's own instructions define.
    pub fn result(&mut self, node: NodeId) -> Value {
        let class = class_of(self.graph.repr(node));
        let value = *self.values[node.index()].get_or_insert_with(|| self.function.new_value(class));
        self.function.origins[value.id as usize] = self.graph.origin(node);
        value
    }

    pub fn width(&self, node: NodeId) -> Width {
        match self.graph.repr(node) {
            Repr::Int | Repr::Float | Repr::Compressed => Width::W32,
            Repr::Long | Repr::Double | Repr::Reference => Width::W64,
            Repr::None | Repr::Vector => unreachable!("{node:?} has no scalar value"),
        }
    }

    pub fn operands<const N: usize>(&self, node: NodeId) -> [NodeId; N] {
        self.graph.operands(node).try_into().expect("the operation has this many operands")
    }
}

pub fn class_of(repr: Repr) -> Class {
    match repr {
        Repr::Int | Repr::Long => Class::Integer,
        Repr::Float | Repr::Double => Class::Float,
        Repr::Vector => Class::Vector,
        Repr::Reference => Class::Reference,
        Repr::Compressed => Class::Compressed,
        Repr::None => unreachable!("a node without a value has no register"),
    }
}
