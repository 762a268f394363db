//! An interpreter of the schedules that come from the generator's methods.

use super::bytecode::Activation;
use super::{Completion, Machine, Thrown};
use crate::interface::{Constant, Metadata, MethodId, RuntimeCall};
use crate::ir::{BinaryOp, Condition, Conversion, Graph, NodeId, OnException, Op, UnaryOp};
use crate::{BlockId, Scheduled};
use std::ops::ControlFlow::{self, Break, Continue};

/// What a dead slot holds, in the hope that reading it shows.
const GARBAGE: i64 = 0x5a5a_5a5a;

struct Values<'g> {
    graph: &'g Graph,
    values: Vec<i64>,
}

impl Values<'_> {
    fn get(&self, node: NodeId) -> i64 {
        match self.graph.op(node) {
            Op::Constant(Constant::Null) => 0,
            Op::Constant(Constant::Object(object)) => object.0.into(),
            Op::Constant(Constant::Metadata(Metadata::Hub(class))) => class.0.into(),
            Op::Constant(Constant::Metadata(Metadata::MethodCell(method))) => method.0.into(),
            _ => self.graph.integer_constant(node).unwrap_or(self.values[node.index()]),
        }
    }

    fn all(&self, nodes: &[NodeId]) -> Vec<i64> {
        nodes.iter().map(|&node| self.get(node)).collect()
    }

    fn address(&self, node: NodeId) -> i64 {
        let address = self.graph.address(node);
        let index = address.index.map_or(0, |(index, shift)| self.get(index) << shift);
        self.get(address.base) + index + i64::from(address.offset)
    }
}

fn holds(condition: Condition, a: i64, b: i64) -> bool {
    match condition {
        Condition::Equal => a == b,
        Condition::Less => a < b,
        Condition::Greater => a > b,
        Condition::Below => (a as u64) < b as u64,
        Condition::Above => a as u64 > b as u64,
        _ => !holds(condition.negated(), a, b),
    }
}

impl Machine<'_> {
    pub fn run(&mut self, scheduled: &Scheduled, arguments: &[i64]) -> Completion {
        let graph = &scheduled.graph;
        let mut values = Values { graph, values: vec![GARBAGE; graph.node_count()] };
        let mut current = BlockId(0);
        loop {
            let block = &scheduled.blocks[current.index()];
            let mut successor = 0;
            for node in block.nodes.iter().copied().chain(block.terminator) {
                match self.execute(&mut values, node, arguments) {
                    Continue(index) => successor = index,
                    Break(completion) => return completion,
                }
            }
            let next = &scheduled.blocks[block.successors[successor].index()];
            let path = next.predecessors.iter().position(|&predecessor| predecessor == current).unwrap();
            let incoming: Vec<_> = next.phis.iter().map(|&phi| values.get(graph.operands(phi)[path])).collect();
            next.phis.iter().zip(incoming).for_each(|(phi, value)| values.values[phi.index()] = value);
            current = block.successors[successor];
        }
    }

    /// Goes on with the index of the successor, which matters only for a terminator.
    fn execute(&mut self, values: &mut Values, node: NodeId, arguments: &[i64]) -> ControlFlow<Completion, usize> {
        let graph = values.graph;
        let (operands, bits) = (values.all(graph.operands(node)), graph.repr(node).bits());
        values.values[node.index()] = match graph.op(node) {
            Op::EntryPoll | Op::Poll | Op::CaughtException | Op::Runtime(RuntimeCall::CreateException) => 0,
            Op::Parameter(index) => arguments[index as usize],
            Op::Unary(UnaryOp::Negate) => BinaryOp::Subtract.evaluate(0, operands[0], bits).unwrap(),
            Op::Binary(op) => op.evaluate(operands[0], operands[1], bits).expect("a division is behind its guard"),
            Op::Convert(Conversion::Numeric) => BinaryOp::Add.evaluate(operands[0], 0, bits).unwrap(),
            Op::Convert(Conversion::ZeroExtend) => (operands[0] as u32).into(),
            Op::Convert(Conversion::ToByte) => (operands[0] as i8).into(),
            Op::Convert(Conversion::ToShort) => (operands[0] as i16).into(),
            Op::Select(condition) => operands[if holds(condition, operands[0], operands[1]) { 2 } else { 3 }],
            Op::Load(_) => self.heap[&values.address(node)],
            Op::Store(_) => self.heap.insert(values.address(node), operands[1]).expect("a store is behind its guard"),
            Op::Call(_, on_exception, _) => {
                match (self.call(MethodId(operands[0] as u32), &operands[1..]), on_exception) {
                    (Ok(result), _) => result,
                    (thrown, OnException::Unwind) => return Break(thrown),
                    (thrown, OnException::Deoptimize) => return Break(self.deoptimize(values, node, Some(thrown))),
                    (_, OnException::Catch) => return Continue(1),
                }
            }
            Op::If(condition) => return Continue(usize::from(!holds(condition, operands[0], operands[1]))),
            Op::Switch(switch) => {
                let case = graph.switch_table(switch).cases.iter().find(|case| i64::from(case.0) == operands[0]);
                return Continue(case.map_or(0, |case| case.1 as usize));
            }
            Op::Return => return Break(Ok(operands[0])),
            Op::Unwind => return Break(Err(Thrown)),
            Op::Trap(_) => return Break(self.deoptimize(values, node, None)),
            Op::Runtime(RuntimeCall::Rethrow) => return Break(self.deoptimize(values, node, Some(Err(Thrown)))),
            op => panic!("{op:?} is not expected to run"),
        };
        let value = values.get(node);
        assert!(graph.ty(node).integers().is_none_or(|set| set.contains(value)), "{value} is outside {node:?}'s type");
        Continue(0)
    }

    fn deoptimize(&mut self, values: &Values, node: NodeId, mut completion: Option<Completion>) -> Completion {
        for frame in values.graph.frames(values.graph.state(node).unwrap()) {
            let activation = Activation {
                method: frame.point.method,
                position: frame.point.position,
                slots: values.all(frame.slots),
            };
            completion = Some(self.resume(activation, completion));
        }
        completion.unwrap()
    }
}
