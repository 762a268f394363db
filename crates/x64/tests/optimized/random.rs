//! Seeded random programs with more live values than registers, in which all kinds of operations meet.

use crate::arithmetic::{FLOAT_OPS, INTEGER_OPS};
use crate::builder::{Builder, access};
use crate::calls::{call, object_constant};
use crate::check;
use crate::memory::INTEGER_STORAGES;
use crate::semantics::{NUMBERS, conditions, edge_values};
use crate::world::{DATA, NEXT, THROWING_ARGUMENT, object};
use longship_compiler::ir::{AtomicOp, BinaryOp, Conversion, NodeId, OnException, Op, Repr, Storage};

const KINDS: [Repr; 7] =
    [Repr::Int, Repr::Int, Repr::Long, Repr::Float, Repr::Double, Repr::Reference, Repr::Reference];

struct Generator {
    random: u64,
    /// The variable with index `i` is of kind `KINDS[i % KINDS.len()]`. No reference is null.
    variables: Vec<NodeId>,
}

impl Generator {
    fn below(&mut self, bound: usize) -> usize {
        self.random = self.random.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (self.random >> 33) as usize % bound
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }

    fn variable(&mut self, repr: Repr) -> usize {
        let indices: Vec<_> = (0..self.variables.len()).filter(|index| KINDS[index % KINDS.len()] == repr).collect();
        self.pick(&indices)
    }

    fn some_variables(&mut self) -> Vec<NodeId> {
        let all = self.variables.clone();
        (0..self.below(all.len())).map(|_| self.pick(&all)).collect()
    }

    fn element(&mut self, builder: &mut Builder, depth: u32) -> (NodeId, Option<NodeId>) {
        let base = self.expression(builder, Repr::Reference, depth);
        let index = (self.below(2) == 0).then(|| {
            let index = self.expression(builder, Repr::Int, depth);
            builder.with_constant(BinaryOp::And, index, 7)
        });
        (base, index)
    }

    fn expression(&mut self, builder: &mut Builder, repr: Repr, depth: u32) -> NodeId {
        let choice = if depth == 0 { 0 } else { self.below(9) };
        let depth = depth.saturating_sub(1);
        match choice {
            1 if repr == Repr::Reference => object_constant(builder),
            1 => builder.constant(repr, self.pick(&edge_values(repr))),
            2 if !repr.is_float() => {
                let compared = self.pick(&KINDS);
                let operands = [compared, compared, repr, repr].map(|repr| self.expression(builder, repr, depth));
                builder.node(Op::Select(self.pick(&conditions(compared))), repr, &operands)
            }
            3.. if repr == Repr::Reference => {
                let base = self.expression(builder, repr, depth);
                builder.load_reference(base, NEXT)
            }
            3 | 4 => {
                let all = INTEGER_STORAGES.into_iter().chain([Storage::F32, Storage::F64]);
                let storage = self.pick(&all.filter(|storage| storage.repr() == repr).collect::<Vec<_>>());
                let (base, index) = self.element(builder, depth);
                builder.load(storage, base, DATA, index)
            }
            5 => {
                let from = self.pick(&NUMBERS);
                let input = self.expression(builder, from, depth);
                match (from, repr, self.below(2)) {
                    (Repr::Int, Repr::Int, _) => {
                        builder.convert(self.pick(&[Conversion::ToByte, Conversion::ToShort]), repr, input)
                    }
                    (Repr::Int, Repr::Long, 0) => builder.convert(Conversion::ZeroExtend, repr, input),
                    _ if from == repr => input,
                    _ => builder.convert(Conversion::Numeric, repr, input),
                }
            }
            6.. => {
                let op = self.pick(if repr.is_float() { &FLOAT_OPS[..] } else { &INTEGER_OPS });
                let op = if repr == Repr::Long && self.below(10) == 0 { BinaryOp::MultiplyHigh } else { op };
                let left = self.expression(builder, repr, depth);
                let mut right = self.expression(builder, if op.is_shift() { Repr::Int } else { repr }, depth);
                if repr.is_integer() && matches!(op, BinaryOp::Divide | BinaryOp::Remainder) {
                    right = builder.with_constant(BinaryOp::Or, right, 1);
                }
                builder.binary(op, left, right)
            }
            _ => {
                let index = self.variable(repr);
                self.variables[index]
            }
        }
    }

    fn assign(&mut self, builder: &Builder, value: NodeId) {
        let index = self.variable(builder.repr(value));
        self.variables[index] = value;
    }

    fn statements(&mut self, builder: &mut Builder, depth: u32) {
        for _ in 0..self.below(3 + 3 * depth as usize) {
            self.statement(builder, depth);
        }
    }

    fn statement(&mut self, builder: &mut Builder, depth: u32) {
        let (repr, live) = (self.pick(&KINDS), self.some_variables());
        match self.below(if depth == 0 { 11 } else { 15 }) {
            0 => _ = builder.safepoint(Op::Poll, Repr::None, &[], &live),
            1 => {
                let arguments = self.some_variables();
                let result = call(builder, OnException::Unwind, repr, &arguments, &live);
                self.assign(builder, result);
            }
            2 => {
                let storage = self.pick(&INTEGER_STORAGES);
                let ((base, index), value) = (self.element(builder, 1), self.expression(builder, storage.repr(), 2));
                builder.store(storage, base, DATA, index, value);
            }
            3 => {
                let [base, value] = [(); 2].map(|()| self.expression(builder, Repr::Reference, 1));
                let compressed = builder.convert(Conversion::Compress, Repr::Compressed, value);
                builder.store(Storage::Compressed, base, NEXT, None, compressed);
                builder.node(Op::WriteBarrier(access(Storage::Compressed, NEXT, None)), Repr::None, &[base]);
            }
            4 => {
                let [base, expected, new] =
                    [Repr::Reference, Repr::Int, Repr::Int].map(|repr| self.expression(builder, repr, 1));
                let op = self.pick(&[AtomicOp::CompareExchange, AtomicOp::Exchange, AtomicOp::Add]);
                let operands: &[_] =
                    if op == AtomicOp::CompareExchange { &[base, expected, new] } else { &[base, new] };
                let old = builder.node(Op::Atomic(op, access(Storage::I32, DATA, None)), Repr::Int, operands);
                self.assign(builder, old);
            }
            5 => {
                let [left, right] = [(); 2].map(|()| self.expression(builder, Repr::Int, 0));
                let (reference, null) =
                    (self.expression(builder, Repr::Reference, 1), builder.constant(Repr::Reference, 0));
                let rarely_null = builder.node(
                    Op::Select(conditions(Repr::Int)[0]),
                    Repr::Reference,
                    &[left, right, null, reference],
                );
                let checked = if self.below(8) == 0 { rarely_null } else { reference };
                builder.null_check(checked, &live);
                let addend = self.expression(builder, Repr::Int, 2);
                let field = builder.load(Storage::I32, checked, DATA, None);
                let sum = builder.binary(BinaryOp::Add, addend, field);
                self.assign(builder, sum);
            }
            11 | 12 => {
                let operands = [(); 2].map(|()| self.expression(builder, repr, 2));
                builder.terminate(Op::If(self.pick(&conditions(repr))), &operands);
                self.arms(builder, depth, [None, None]);
            }
            13 => {
                let first = builder.int(self.pick(&[0, THROWING_ARGUMENT as i32]));
                let arguments = [vec![first], self.some_variables()].concat();
                let result = call(builder, OnException::Catch, repr, &arguments, &live);
                let exception = builder.floating(Op::CaughtException, Repr::Reference, &[], None);
                self.arms(builder, depth, [Some(result), Some(exception)]);
            }
            14 => {
                let limit = builder.int(self.below(4) as i32);
                self.variables = builder.counted_loop(limit, &self.variables.clone(), |builder, _, phis| {
                    self.variables = phis.to_vec();
                    self.statements(builder, depth - 1);
                    self.variables.clone()
                });
            }
            _ => {
                let value = self.expression(builder, repr, 3);
                self.assign(builder, value);
            }
        }
    }

    /// Fills the two successors of the current block, each of which may start with a new value, and merges them.
    fn arms(&mut self, builder: &mut Builder, depth: u32, new_values: [Option<NodeId>; 2]) {
        let (fork, frequency, before) = (builder.block, builder.current().frequency, self.variables.clone());
        let [(first, firsts), (second, seconds)] = new_values.map(|value| {
            builder.start(&[fork], frequency * self.pick(&[0.0, 0.1, 0.5, 0.9]));
            self.variables = before.clone();
            if let Some(value) = value {
                if builder.scheduled.graph.op(value) == Op::CaughtException {
                    builder.current().nodes.push(value);
                }
                self.assign(builder, value);
            }
            self.statements(builder, depth - 1);
            (builder.block, self.variables.clone())
        });
        builder.start(&[first, second], frequency);
        self.variables =
            firsts.into_iter().zip(seconds).map(|(a, b)| if a == b { a } else { builder.phi(&[a, b]) }).collect();
    }
}

#[test]
fn random_programs() {
    let count = std::env::var("LONGSHIP_RANDOM_PROGRAMS").map_or(300, |count| count.parse().unwrap());
    for seed in 0..count {
        println!("seed {seed}");
        let (mut builder, parameters) = Builder::new(KINDS);
        let mut generator = Generator { random: seed, variables: parameters.to_vec() };
        for repr in KINDS.repeat(generator.below(10)) {
            let value = generator.expression(&mut builder, repr, 2);
            generator.variables.push(value);
        }
        generator.statements(&mut builder, 3);
        let live = generator.some_variables();
        builder.safepoint(Op::Poll, Repr::None, &[], &live);
        let mut argument = |repr| {
            if repr == Repr::Reference { object(generator.below(8) as u64) } else { generator.pick(&edge_values(repr)) }
        };
        let cases = [(); 3].map(|()| KINDS.map(&mut argument).to_vec());
        check(&builder.finish(generator.variables[0]), &cases);
    }
}
