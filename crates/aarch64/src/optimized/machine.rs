//! The AArch64 instructions of the machine IR. Most are one instruction; the others are sequences that must not be broken up.

use crate::convention::{CALLEE, Registers};
use crate::cpu::Cpu;
use crate::encoder::{Access, Flag, Update, ZR};
use longship_codegen::Width;
use longship_codegen::machine;
use longship_codegen::machine::{Address, Clobbers, Common, Effect, Form, Place, Role, Value, Visitor};
use longship_compiler::interface::Location;
use std::rc::Rc;

pub type Function = longship_codegen::machine::Function<Instruction>;

pub const ZERO: Value = Value::reserved(ZR);
/// Stands for a field of a template that has no register.
pub const UNUSED: Value = Value::reserved(0);

#[derive(Clone, Debug)]
pub enum Instruction {
    Common(Common),
    /// Any instruction that only computes. The operands go in `Rn`, `Rm` and `Ra`, and an `overwritten` one shares `Rd`.
    Compute {
        template: u32,
        result: Value,
        operands: [Value; 3],
        overwritten: Option<Value>,
    },
    /// Where the heap has a base.
    Decompress {
        result: Value,
        input: Value,
    },
    AddressOf {
        result: Value,
        address: Address,
    },
    /// `csel` or one of its kin, whose template takes the test's flag.
    Select {
        template: u32,
        result: Value,
        comparison: Comparison,
        operands: [Value; 2],
    },
    Access {
        access: Access,
        value: Value,
        address: Address,
    },
    /// With LSE2 it is atomic at a multiple of 16.
    AccessPair {
        access: Access,
        values: [Value; 2],
        address: Address,
    },
    /// A load that acquires, or a store that releases.
    Ordered {
        is_load: bool,
        width: Width,
        value: Value,
        address: Address,
    },
    CompareExchange {
        width: Width,
        result: Value,
        address: Address,
        expected: Value,
        new: Value,
    },
    Update {
        update: Update,
        width: Width,
        result: Value,
        address: Address,
        operand: Value,
    },
    VectorConstant {
        result: Value,
        bytes: [u8; 16],
    },
    /// Loads one of a table's rows of eight bytes.
    Row {
        result: Value,
        table: Rc<[u8]>,
        index: Value,
    },
    /// Of a C function. No value is passed twice.
    VectorCall {
        result: Value,
        function: Value,
        arguments: Vec<Value>,
    },
    /// To successor 0 if the test holds, else to successor 1.
    Branch(Test),
}

/// An instruction that sets the flags, and the question that is put to them.
#[derive(Copy, Clone, Debug)]
pub struct Comparison {
    /// With its `Rd`.
    pub template: u32,
    pub operands: [Value; 2],
    pub flag: Flag,
}

#[derive(Copy, Clone, Debug)]
pub enum Test {
    Flags(Comparison),
    Zero { width: Width, value: Value, is_negated: bool },
    BitClear { bit: u32, value: Value, is_negated: bool },
}

impl From<Common> for Instruction {
    fn from(common: Common) -> Self {
        Self::Common(common)
    }
}

impl Instruction {
    pub fn compute(template: u32, result: Value, given: &[Value]) -> Self {
        let operands = std::array::from_fn(|index| given.get(index).copied().unwrap_or(UNUSED));
        Self::Compute { template, result, operands, overwritten: None }
    }

    /// Whether some path through it makes a call, which needs a frame.
    pub fn may_call(&self) -> bool {
        match self {
            Self::Common(common) => common.may_call(),
            other => matches!(other, Self::VectorCall { .. }),
        }
    }

    /// Whether an address within an object may be wrong after it.
    pub fn may_move_objects(&self) -> bool {
        self.may_call() && !matches!(self, Self::Common(Common::WriteBarrier { .. }))
    }
}

impl machine::Instruction for Instruction {
    type Cpu = Cpu;
    type Convention = Registers;

    fn common_mut(&mut self) -> Option<&mut Common> {
        if let Self::Common(common) = self { Some(common) } else { None }
    }

    #[inline]
    fn form(&self) -> Form<'_> {
        match *self {
            Self::Common(ref common) => common.form(),
            Self::Branch(Test::Zero { value, is_negated, .. }) if value.class.is_reference() => {
                Form::NullTest { reference: value, null_successor: usize::from(is_negated) }
            }
            _ => Form::Other,
        }
    }

    fn visit_operands(&mut self, _: Cpu, visit: impl FnMut(&mut Value, Role)) {
        let mut visitor = Visitor(visit);
        let loaded_or_stored =
            |is_load| if is_load { Role::Write(Place::Register) } else { Role::Read(Place::Register) };
        match self {
            Self::Common(common) => common.visit_operands::<Registers>(&mut visitor),
            Self::Compute { result, operands, overwritten, .. } => {
                match overwritten {
                    Some(input) => visitor.transform(input, result, false),
                    None => visitor.write(result),
                }
                operands.iter_mut().for_each(|operand| visitor.read(operand));
            }
            Self::Decompress { result, input } | Self::Row { result, index: input, .. } => {
                visitor.transform(input, result, true)
            }
            Self::AddressOf { result, address } => {
                visitor.address(address);
                visitor.write(result);
            }
            Self::Select { result, comparison, operands, .. } => {
                operands.iter_mut().chain(&mut comparison.operands).for_each(|operand| visitor.read(operand));
                visitor.write(result);
            }
            Self::Access { access: Access { is_load, .. }, value, address }
            | Self::Ordered { is_load, value, address, .. } => {
                visitor.address(address);
                visitor.visit(value, loaded_or_stored(*is_load));
            }
            Self::AccessPair { access, values, address } => {
                visitor.address(address);
                values.iter_mut().for_each(|value| visitor.visit(value, loaded_or_stored(access.is_load)));
            }
            Self::CompareExchange { result, address, expected, new, .. } => {
                visitor.address(address);
                visitor.read(expected);
                visitor.transform(new, result, true);
            }
            Self::Update { result, address, operand, .. } => {
                visitor.address(address);
                visitor.read(operand);
                visitor.visit(result, Role::WriteEarly);
            }
            Self::VectorConstant { result, .. } => visitor.write(result),
            Self::VectorCall { result, function, arguments } => {
                visitor.visit(function, Role::Read(Place::register(CALLEE)));
                for (register, argument) in (0..).zip(arguments) {
                    visitor.visit(argument, Role::Read(Place::Fixed(Location::FloatRegister(register))));
                }
                visitor.visit(result, Role::Write(Place::of_result::<Registers>(*result)));
            }
            Self::Branch(Test::Flags(comparison)) => {
                comparison.operands.iter_mut().for_each(|operand| visitor.read(operand))
            }
            Self::Branch(Test::Zero { value, .. } | Test::BitClear { value, .. }) => visitor.read(value),
        }
    }

    fn clobbers(&self) -> impl Iterator<Item = Location> {
        let clobbers = match self {
            Self::Common(common) => common.clobbers::<Registers>(),
            Self::VectorCall { .. } => Clobbers::Scratch,
            _ => Clobbers::Nothing,
        };
        clobbers.locations::<Registers>()
    }

    fn effect(&self) -> Effect {
        match self {
            Self::Common(common) => common.effect(),
            Self::Compute { .. }
            | Self::AddressOf { .. }
            | Self::Decompress { .. }
            | Self::Select { .. }
            | Self::VectorConstant { .. } => Effect::Nothing,
            Self::Access { access, .. } | Self::AccessPair { access, .. } if access.is_load => Effect::Loads,
            Self::Row { .. } => Effect::Loads,
            _ => Effect::Other,
        }
    }

    fn faults_on_null(&self, reference: Value) -> bool {
        let (address, template) = match *self {
            Self::Access { access, address, .. } => (address, access.displaced(address.displacement)),
            Self::AccessPair { access, address, .. } => (address, access.paired(address.displacement)),
            _ => return false,
        };
        template.is_some() && address.index.is_none() && address.faults_on_null(reference)
    }
}
