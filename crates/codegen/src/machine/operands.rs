//! The values that each instruction reads and writes, and where it needs them.

use super::{Address, Common, OnException, Place, Role, Room, Source, Value};
use crate::assembler::Register;
use crate::convention::CallingConvention;
use longship_compiler::interface::Location;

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
    pub fn locations<C: CallingConvention>(self) -> impl Iterator<Item = Location> {
        let is_destroyed = move |&location: &Location| match (self, location) {
            (Self::Register(number), _) => location == Location::Register(number),
            (_, Location::Register(number)) if C::RESERVED.contains(&number) => false,
            _ => self == Self::All || !C::is_preserved_by_c(location),
        };
        let numbers = if self == Self::Nothing { 0..0 } else { 0..C::REGISTERS };
        numbers.flat_map(|it| [Location::Register(it), Location::FloatRegister(it)]).filter(is_destroyed)
    }
}

impl Place {
    pub fn register(number: u8) -> Self {
        Self::Fixed(Location::Register(number))
    }

    /// Where a call has this value as its result.
    pub fn of_result<C: CallingConvention>(value: Value) -> Self {
        match value.class.takes_float_register() {
            true => Self::Fixed(Location::FloatRegister(0)),
            false => Self::register(C::number(Register::First)),
        }
    }
}

/// Shows a function each mention of a value that the allocator sees.
pub struct Visitor<F>(pub F);

impl<F: FnMut(&mut Value, Role)> Visitor<F> {
    pub fn visit(&mut self, value: &mut Value, role: Role) {
        if !value.is_reserved() {
            self.0(value, role);
        }
    }

    pub fn read(&mut self, value: &mut Value) {
        self.visit(value, Role::Read(Place::Register));
    }

    pub fn write(&mut self, value: &mut Value) {
        self.visit(value, Role::Write(Place::Register));
    }

    /// An input and a result that share a register, unless the instruction has a three-operand form.
    pub fn transform(&mut self, input: &mut Value, result: &mut Value, has_three_operands: bool) {
        self.read(input);
        self.visit(result, if has_three_operands { Role::Write(Place::Register) } else { Role::Overwrite });
    }

    pub fn address(&mut self, address: &mut Address) {
        address.base.iter_mut().chain(&mut address.index).for_each(|value| self.read(value));
    }

    pub fn source(&mut self, source: &mut Source) {
        match source {
            Source::Register(value) => self.read(value),
            Source::Anywhere(value) => self.visit(value, Role::Read(Place::Anywhere)),
            Source::Memory(address) => self.address(address),
            Source::Immediate(_) | Source::Pooled(_) | Source::Metadata(_) | Source::RootCell(_) => {}
        }
    }
}

impl Common {
    pub fn visit_operands<C: CallingConvention>(&mut self, visitor: &mut Visitor<impl FnMut(&mut Value, Role)>) {
        match self {
            Self::Parameters(parameters) => {
                for (value, location) in parameters {
                    visitor.visit(value, Role::Write(Place::Fixed(*location)));
                }
            }
            Self::StackParameter { result, .. } | Self::Constant { result, .. } | Self::Metadata { result, .. } => {
                visitor.write(result)
            }
            Self::Move { result, source, .. } => {
                visitor.source(source);
                visitor.write(result);
            }
            Self::Store { address, source, .. } => {
                visitor.address(address);
                visitor.source(source);
            }
            Self::Consume(values) => values.iter_mut().for_each(|it| visitor.visit(it, Role::Read(Place::Anywhere))),
            Self::Kernel { arguments, result, .. } => {
                for (value, location) in arguments {
                    visitor.visit(value, Role::Read(Place::Fixed(*location)));
                }
                if let Some(result) = result {
                    visitor.visit(result, Role::Write(Place::of_result::<C>(*result)));
                }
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
                    visitor.visit(cell, Role::Read(Place::register(C::number(Register::Callee))));
                }
                for (value, location) in &mut call.arguments {
                    visitor.visit(value, Role::Read(Place::Fixed(*location)));
                }
                if let Some(result) = &mut call.result {
                    visitor.visit(result, Role::Write(Place::of_result::<C>(*result)));
                }
                for (value, location) in &mut call.result_fields {
                    visitor.visit(value, Role::Write(Place::Fixed(*location)));
                }
                if let OnException::Catch(exception) = &mut call.on_exception {
                    visitor.visit(exception, Role::Write(Place::register(C::CAUGHT_EXCEPTION)));
                }
            }
            Self::Switch { key, scratch, .. } => {
                visitor.read(key);
                scratch.iter_mut().flatten().for_each(|value| visitor.visit(value, Role::WriteEarly));
            }
            Self::Return(Some(result), fields) => {
                visitor.visit(result, Role::Read(Place::of_result::<C>(*result)));
                for (value, location) in fields {
                    visitor.visit(value, Role::Read(Place::Fixed(*location)));
                }
            }
            Self::Unwind(value) => visitor.visit(value, Role::Read(Place::of_result::<C>(*value))),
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
}
