//! The values that each instruction reads and writes, and where it needs them.

use super::{
    Address, Instruction, OnException, Packed, Place, RAX, RCX, RDX, RSP, Role, Room, ShiftOp, Source, Test, Value,
};
use crate::convention::{KERNEL_SCRATCH, THREAD};
use crate::cpu::Cpu;
use longship_codegen::machine::Instruction as _;
use longship_compiler::interface::Location;

/// Where an exception is when its handler's block starts. It cannot stay in `rax`, which the call's result has.
pub const CAUGHT_EXCEPTION: u8 = RDX;

/// The registers that an instruction destroys, apart from its results.
#[derive(Copy, Clone, Debug, PartialEq, Eq)]
pub enum Clobbers {
    Nothing,
    Register(u8),
    /// Those that the C convention lets a callee destroy.
    Scratch,
    All,
}

impl Clobbers {
    pub fn locations(self) -> impl Iterator<Item = Location> {
        let is_destroyed = move |location: &Location| match (self, location) {
            (Self::Register(number), _) => *location == Location::Register(number),
            (Self::Scratch, Location::Register(number)) => KERNEL_SCRATCH.contains(number),
            _ => ![RSP, THREAD].map(Location::Register).contains(location),
        };
        let numbers = if self == Self::Nothing { 0..0 } else { 0..16 };
        numbers.flat_map(|it| [Location::Register(it), Location::FloatRegister(it)]).filter(is_destroyed)
    }
}

fn fixed(register: u8) -> Place {
    Place::Fixed(Location::Register(register))
}

fn result_place(value: Value) -> Place {
    if value.class.takes_float_register() { Place::Fixed(Location::FloatRegister(0)) } else { fixed(RAX) }
}

struct Visitor<F>(F);

impl<F: FnMut(&mut Value, Role)> Visitor<F> {
    fn visit(&mut self, value: &mut Value, role: Role) {
        if !value.is_reserved() {
            self.0(value, role);
        }
    }

    fn read(&mut self, value: &mut Value) {
        self.visit(value, Role::Read(Place::Register));
    }

    fn write(&mut self, value: &mut Value) {
        self.visit(value, Role::Write(Place::Register));
    }

    /// An input and a result that share a register, unless the instruction has a three-operand form.
    fn transform(&mut self, input: &mut Value, result: &mut Value, has_three_operands: bool) {
        self.read(input);
        self.visit(result, if has_three_operands { Role::Write(Place::Register) } else { Role::Overwrite });
    }

    fn address(&mut self, address: &mut Address) {
        address.base.iter_mut().chain(&mut address.index).for_each(|value| self.read(value));
    }

    fn source(&mut self, source: &mut Source) {
        match source {
            Source::Register(value) => self.read(value),
            Source::Anywhere(value) => self.visit(value, Role::Read(Place::Anywhere)),
            Source::Memory(address) => self.address(address),
            Source::Immediate(_) | Source::Pooled(_) | Source::Metadata(_) | Source::RootCell(_) => {}
        }
    }

    fn packed(&mut self, packed: &mut Packed, cpu: Cpu) {
        match packed {
            Packed::Operation { result, left, right, .. } => {
                match left {
                    Some(left) => self.transform(left, result, cpu.avx),
                    None => self.write(result),
                }
                self.source(right);
            }
            Packed::ShiftByImmediate { result, input, .. } | Packed::Narrow { result, input, .. } => {
                self.transform(input, result, cpu.avx)
            }
            Packed::Blend { result, mask, if_set, if_clear, .. } => {
                self.transform(if_clear, result, true);
                self.source(if_set);
                self.read(mask);
            }
            Packed::FusedMultiplyAdd { result, left, right, addend, .. } => {
                self.transform(addend, result, false);
                self.read(left);
                self.source(right);
            }
            Packed::Store { address, value, mask, .. } => {
                self.address(address);
                mask.iter_mut().chain([value]).for_each(|value| self.read(value));
            }
            Packed::Constant { result, .. } => self.write(result),
            Packed::Row { result, index, scratch, .. } => {
                self.read(index);
                self.write(result);
                self.visit(scratch, Role::WriteEarly);
            }
            Packed::Call { result, function, arguments } => {
                self.visit(function, Role::Read(fixed(RAX)));
                for (register, argument) in (0..).zip(arguments) {
                    self.visit(argument, Role::Read(Place::Fixed(Location::FloatRegister(register))));
                }
                self.visit(result, Role::Write(result_place(*result)));
            }
            Packed::ZeroUpperHalves | Packed::GuardStub(_) => {}
        }
    }

    fn test(&mut self, test: &mut Test) {
        self.source(&mut test.left);
        self.source(&mut test.right);
    }
}

impl Instruction {
    pub(super) fn for_each_operand(&mut self, cpu: Cpu, visit: impl FnMut(&mut Value, Role)) {
        let mut visitor = Visitor(visit);
        match self {
            Self::Parameters(parameters) => {
                for (value, location) in parameters {
                    visitor.visit(value, Role::Write(Place::Fixed(*location)));
                }
            }
            Self::StackParameter { result, .. } | Self::Constant { result, .. } | Self::Metadata { result, .. } => {
                visitor.write(result)
            }
            Self::Move { result, source, .. }
            | Self::MultiplyByImmediate { result, left: source, .. }
            | Self::IntegerToFloat { result, input: source, .. } => {
                visitor.source(source);
                visitor.write(result);
            }
            Self::Store { address, source, .. } | Self::Update { address, source, .. } => {
                visitor.address(address);
                visitor.source(source);
            }
            Self::Lea { result, address, .. } => {
                visitor.address(address);
                visitor.write(result);
            }
            Self::Arithmetic { result, left, right, .. } | Self::Multiply { result, left, right, .. } => {
                visitor.transform(left, result, false);
                visitor.source(right);
            }
            Self::MultiplyHigh { result, left, right, .. } => {
                visitor.visit(left, Role::Read(fixed(RAX)));
                visitor.source(right);
                visitor.visit(result, Role::Write(fixed(RDX)));
            }
            Self::Divide { quotient, remainder, left, right, .. } => {
                visitor.visit(left, Role::Read(fixed(RAX)));
                visitor.visit(right, Role::ReadLate(Place::Register));
                quotient.iter_mut().for_each(|it| visitor.visit(it, Role::Write(fixed(RAX))));
                remainder.iter_mut().for_each(|it| visitor.visit(it, Role::Write(fixed(RDX))));
            }
            Self::Unary { result, input, .. } => visitor.transform(input, result, false),
            Self::Bits { result, input, .. }
            | Self::FloatUnary { result, input, .. }
            | Self::FloatToInteger { result, input, .. }
            | Self::Transfer { result, input, .. } => visitor.transform(input, result, true),
            Self::AndNot { result, inverted, other, .. }
            | Self::GatherBits { result, input: inverted, mask: other, .. } => {
                visitor.transform(inverted, result, true);
                visitor.source(other);
            }
            Self::ShiftByImmediate { op, result, input, .. } => {
                visitor.transform(input, result, cpu.bmi2 && *op == ShiftOp::RotateLeft);
            }
            Self::Recode { result, input, .. } => visitor.transform(input, result, false),
            Self::Shift { op, result, input, count, .. } => {
                let has_three_operands = cpu.bmi2 && *op != ShiftOp::RotateLeft;
                visitor.transform(input, result, has_three_operands);
                visitor.visit(count, Role::Read(if has_three_operands { Place::Register } else { fixed(RCX) }));
            }
            Self::Set { result, test } => {
                visitor.test(test);
                visitor.visit(result, Role::WriteEarly);
            }
            Self::Select { result, test, if_true, if_false, .. } => {
                visitor.transform(if_false, result, false);
                visitor.source(if_true);
                visitor.test(test);
            }
            Self::FloatArithmetic { result, left, right, .. } => {
                visitor.transform(left, result, cpu.avx);
                visitor.source(right);
            }
            Self::FusedMultiplyAdd { result, left, right, addend, .. } => {
                visitor.transform(addend, result, false);
                visitor.read(left);
                visitor.source(right);
            }
            Self::Packed(packed) => visitor.packed(packed, cpu),
            Self::Consume(values) => values.iter_mut().for_each(|it| visitor.visit(it, Role::Read(Place::Anywhere))),
            Self::Kernel { arguments, result, .. } => {
                for (value, location) in arguments {
                    visitor.visit(value, Role::Read(Place::Fixed(*location)));
                }
                if let Some(result) = result {
                    visitor.visit(result, Role::Write(result_place(*result)));
                }
            }
            Self::CompareExchange { result, address, expected, new, .. } => {
                visitor.visit(expected, Role::Read(fixed(RAX)));
                visitor.read(new);
                visitor.address(address);
                visitor.visit(result, Role::Write(fixed(RAX)));
            }
            Self::Exchange { result, address, input, .. } => {
                visitor.transform(input, result, false);
                visitor.address(address);
            }
            Self::LoadPair { result, address, scratch } => {
                visitor.address(address);
                visitor.write(result);
                visitor.visit(scratch, Role::WriteEarly);
            }
            Self::StorePair { address, words, scratch } => {
                visitor.address(address);
                words.iter_mut().for_each(|word| visitor.read(word));
                visitor.visit(scratch, Role::WriteEarly);
            }
            Self::WriteBarrier { object, slot } => {
                visitor.address(object);
                visitor.address(slot);
            }
            Self::Allocate(allocation) => {
                let length = allocation.elements.as_mut().map(|elements| &mut elements.length);
                for source in length.into_iter().chain([&mut allocation.hub]) {
                    if let Source::Register(value) = source {
                        visitor.visit(value, Role::ReadLate(Place::Register));
                    }
                }
                if let Room::Behind(address) = &mut allocation.room {
                    visitor.address(address);
                }
                visitor.write(&mut allocation.result);
                visitor.write(&mut allocation.scratch);
            }
            Self::Lock(lock) => {
                visitor.visit(&mut lock.object, Role::ReadLate(Place::Register));
                visitor.write(&mut lock.result);
                visitor.write(&mut lock.scratch);
            }
            Self::Call(call) => {
                if let Source::Register(cell) = &mut call.cell {
                    visitor.visit(cell, Role::Read(fixed(RAX)));
                }
                for (value, location) in &mut call.arguments {
                    visitor.visit(value, Role::Read(Place::Fixed(*location)));
                }
                if let Some(result) = &mut call.result {
                    visitor.visit(result, Role::Write(result_place(*result)));
                }
                for (value, location) in &mut call.result_fields {
                    visitor.visit(value, Role::Write(Place::Fixed(*location)));
                }
                if let OnException::Catch(exception) = &mut call.on_exception {
                    visitor.visit(exception, Role::Write(fixed(CAUGHT_EXCEPTION)));
                }
            }
            Self::Branch(test) => visitor.test(test),
            Self::Switch { key, scratch, .. } => {
                visitor.read(key);
                scratch.iter_mut().flatten().for_each(|value| visitor.visit(value, Role::WriteEarly));
            }
            Self::Return(Some(result), fields) => {
                visitor.visit(result, Role::Read(result_place(*result)));
                for (value, location) in fields {
                    visitor.visit(value, Role::Read(Place::Fixed(*location)));
                }
            }
            Self::Unwind(value) => visitor.visit(value, Role::Read(result_place(*value))),
            Self::Copy { .. }
            | Self::Fence(_)
            | Self::Poll { .. }
            | Self::RuntimeCall { .. }
            | Self::Jump { .. }
            | Self::ImplicitNullCheck
            | Self::Return(None, _)
            | Self::Unreachable => {}
        }
        for value in self.safepoint_mut().into_iter().flat_map(|safepoint| &mut safepoint.values) {
            visitor.visit(value, Role::ReadLate(Place::Anywhere));
        }
    }

    pub(super) fn destroyed_registers(&self) -> Clobbers {
        match self {
            Self::Call(_) => Clobbers::All,
            Self::Kernel { .. } => Clobbers::Scratch,
            Self::Packed(packed) if matches!(**packed, Packed::Call { .. }) => Clobbers::Scratch,
            Self::Lock(_) | Self::MultiplyHigh { .. } | Self::Divide { quotient: None, .. } => Clobbers::Register(RAX),
            Self::Divide { remainder: None, .. } => Clobbers::Register(RDX),
            _ => Clobbers::Nothing,
        }
    }
}
