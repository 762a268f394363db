//! Executes a scheduled graph directly, as the oracle for its machine code. Every poll calls the runtime.

use crate::semantics::{self, canonical, truncate};
use crate::world::*;
use longship_abi::{header, object as object_layout, storage_shift};
use longship_classfile::Kind;
use longship_compiler::interface::{Kernel, RuntimeCall};
use longship_compiler::ir::*;
use longship_compiler::{BlockId, Scheduled};

pub fn run(scheduled: &Scheduled, arguments: &[u64]) -> Outcome {
    let graph = &scheduled.graph;
    let outcome = Outcome { heap: initial_heap(), ..Outcome::default() };
    let mut interpreter =
        Interpreter { graph, arguments, values: vec![0; graph.node_count()], cursor: FREE_START, outcome };
    let mut current = BlockId(0);
    loop {
        let block = &scheduled.blocks[current.index()];
        let mut successor = 0;
        for &node in block.nodes.iter().chain(&block.terminator) {
            match interpreter.execute(node) {
                Step::Value(bits) => interpreter.values[node.index()] = truncate(graph.repr(node), bits),
                Step::Successor(index) => successor = index,
                Step::Leave => return interpreter.outcome,
            }
        }
        let previous = std::mem::replace(&mut current, block.successors[successor]);
        let block = &scheduled.blocks[current.index()];
        let edge = block.predecessors.iter().position(|&predecessor| predecessor == previous).unwrap();
        let incoming: Vec<_> = block.phis.iter().map(|&phi| interpreter.value(graph.operands(phi)[edge])).collect();
        block.phis.iter().zip(incoming).for_each(|(phi, bits)| interpreter.values[phi.index()] = bits);
    }
}

enum Step {
    Value(u64),
    Successor(usize),
    Leave,
}

struct Interpreter<'a> {
    graph: &'a Graph,
    arguments: &'a [u64],
    values: Vec<u64>,
    cursor: u64,
    outcome: Outcome,
}

impl Interpreter<'_> {
    fn value(&self, node: NodeId) -> u64 {
        match self.graph.op(node) {
            Op::Constant(constant) => constant_bits(constant),
            _ => self.values[node.index()],
        }
    }

    fn execute(&mut self, node: NodeId) -> Step {
        let (graph, repr) = (self.graph, self.graph.repr(node));
        let operands = graph.operands(node);
        let inputs: Vec<u64> = operands.iter().map(|&operand| self.value(operand)).collect();
        let input_repr = operands.first().map_or(Repr::None, |&operand| graph.repr(operand));
        let holds = |condition| semantics::holds(condition, input_repr, inputs[0], inputs[1]);
        Step::Value(match graph.op(node) {
            Op::Parameter(index) => self.arguments[index as usize],
            Op::OsrValue(slot) => self.read(Storage::I64, self.arguments[0] + u64::from(slot) * 8),
            Op::CaughtException => object(1),
            Op::Unary(op) => semantics::unary(op, input_repr, inputs[0]),
            Op::Binary(op) => semantics::binary(op, repr, inputs[0], inputs[1]),
            Op::Convert(conversion) => semantics::convert(conversion, input_repr, repr, inputs[0]),
            Op::Select(condition) => inputs[if holds(condition) { 2 } else { 3 }],
            Op::Load(access) => self.read(access.storage, self.address(node)),
            Op::Store(access) => self.write(access.storage, self.address(node), inputs[1]),
            Op::Atomic(op, Access { storage, .. }) => {
                let old = self.read(storage, self.address(node));
                let new = match op {
                    AtomicOp::CompareExchange if old == inputs[1] => inputs[2],
                    AtomicOp::CompareExchange => old,
                    AtomicOp::Exchange => inputs[1],
                    AtomicOp::Add => old.wrapping_add(inputs[1]),
                };
                self.write(storage, self.address(node), new)
            }
            Op::WriteBarrier(_) => {
                if self.read(Storage::I64, inputs[0]) & header::NEEDS_BARRIER != 0 {
                    let arguments = [(Repr::Reference, inputs[0]), (Repr::Reference, self.address(node))];
                    self.record_call(node, Some(RuntimeCall::WriteBarrier), &arguments);
                }
                0
            }
            Op::Fence(_) => 0,
            Op::EntryPoll => self.record_call(node, Some(RuntimeCall::EntryPoll), &[]),
            Op::Poll => self.record_call(node, Some(RuntimeCall::Poll), &[]),
            Op::NewInstance { class, size, .. } => self.allocate(node, class.0.into(), size.into(), None),
            Op::NewArray(element) => return self.new_array(node, element, inputs[0], inputs[1]),
            Op::Runtime(call) => self.record_call(node, Some(call), &self.typed(operands)),
            Op::Kernel(Kernel::RemainderDouble, _) => (f64::from_bits(inputs[0]) % f64::from_bits(inputs[1])).to_bits(),
            Op::Call(_, on_exception, _) => {
                let result = self.record_call(node, None, &self.typed(&operands[1..]));
                match on_exception {
                    _ if inputs.get(1) != Some(&THROWING_ARGUMENT) => result,
                    OnException::Catch => return Step::Successor(1),
                    _ => return self.leave(Event::Throw(object(1)), Repr::Reference),
                }
            }
            Op::If(condition) => return Step::Successor(usize::from(!holds(condition))),
            Op::Switch(table) => {
                let case = graph.switch_table(table).cases.iter().find(|case| case.0 == inputs[0] as i32);
                return Step::Successor(case.map_or(0, |case| case.1 as usize));
            }
            Op::Return => return self.leave(Event::Return(canonical(input_repr, inputs[0])), input_repr),
            Op::Unwind => return self.leave(Event::Throw(inputs[0]), input_repr),
            Op::Trap(_) => {
                self.record_call(node, Some(RuntimeCall::Deoptimize), &[]);
                return Step::Leave;
            }
            op => panic!("{op:?} cannot be executed"),
        })
    }

    fn address(&self, access: NodeId) -> u64 {
        let Address { base, index, offset } = self.graph.address(access);
        let scaled = index.map_or(0, |(index, shift)| self.value(index) << shift);
        self.value(base).wrapping_add(scaled).wrapping_add_signed(offset.into())
    }

    fn read(&self, storage: Storage, address: u64) -> u64 {
        let bytes = &self.outcome.heap[(address - HEAP) as usize..][..storage.size() as usize];
        let bits = bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte));
        match storage {
            Storage::I8 => bits as i8 as u64,
            Storage::I16 => bits as i16 as u64,
            _ => bits,
        }
    }

    /// Returns the old content.
    fn write(&mut self, storage: Storage, address: u64, bits: u64) -> u64 {
        let (old, size) = (self.read(storage, address), storage.size() as usize);
        self.outcome.heap[(address - HEAP) as usize..][..size].copy_from_slice(&bits.to_le_bytes()[..size]);
        old
    }

    /// The runtime throws for an array that the heap cannot hold.
    fn new_array(&mut self, node: NodeId, element: Kind, hub: u64, length: u64) -> Step {
        if length > HEAP_SIZE as u64 {
            self.record_call(node, Some(RuntimeCall::NewArray), &[(Repr::Long, hub), (Repr::Int, length)]);
            return Step::Leave;
        }
        let size = u64::from(object_layout::array_base(element)) + (length << storage_shift(element));
        Step::Value(self.allocate(node, hub, size, Some(length)))
    }

    fn allocate(&mut self, node: NodeId, hub: u64, size: u64, length: Option<u64>) -> u64 {
        let new = self.cursor;
        self.cursor += size.next_multiple_of(8);
        if self.cursor > ALLOCATION_LIMIT {
            let call = if length.is_some() { RuntimeCall::NewArray } else { RuntimeCall::NewInstance };
            let arguments: Vec<_> =
                [(Repr::Long, hub)].into_iter().chain(length.map(|length| (Repr::Int, length))).collect();
            self.record_call(node, Some(call), &arguments);
            self.outcome.signatures.last_mut().unwrap().allocated_bytes = self.cursor - new;
        }
        self.write(Storage::I64, new, header::initial(hub as u32));
        if let Some(length) = length {
            self.write(Storage::I32, new + u64::from(object_layout::ARRAY_LENGTH), length);
        }
        new
    }

    fn typed(&self, nodes: &[NodeId]) -> Vec<(Repr, u64)> {
        nodes.iter().map(|&node| (self.graph.repr(node), self.value(node))).collect()
    }

    /// Returns the call's result.
    fn record_call(&mut self, node: NodeId, call: Option<RuntimeCall>, arguments: &[(Repr, u64)]) -> u64 {
        let graph = self.graph;
        let frames: Vec<_> = graph.state(node).into_iter().flat_map(|state| graph.frames(state)).collect();
        let slots = frames.iter().rev().flat_map(|frame| frame.slots.iter().copied().chain([frame.method_lock]));
        let state = self.typed(&slots.filter(|&slot| graph.op(slot) != Op::Unused).collect::<Vec<_>>());
        let reprs = |values: &[(Repr, u64)]| values.iter().map(|value| value.0).collect();
        let observed = |values: &[(Repr, u64)]| -> Vec<u64> {
            values
                .iter()
                .map(|&(repr, bits)| if repr == Repr::Compressed { bits << 3 } else { canonical(repr, bits) })
                .collect()
        };
        let signature = Signature {
            arguments: reprs(arguments),
            state: reprs(&state),
            result: graph.repr(node),
            allocated_bytes: 0,
        };
        let (arguments, state) = (observed(arguments), observed(&state));
        let result = call_result(signature.result, &arguments);
        self.outcome.signatures.push(signature);
        self.outcome.events.push(match call {
            Some(call) => Event::Runtime { call, arguments, state },
            None => Event::Call { arguments, state },
        });
        result
    }

    fn leave(&mut self, event: Event, result: Repr) -> Step {
        self.outcome.events.push(event);
        self.outcome.signatures.push(Signature {
            arguments: Vec::new(),
            state: Vec::new(),
            result,
            allocated_bytes: 0,
        });
        Step::Leave
    }
}
