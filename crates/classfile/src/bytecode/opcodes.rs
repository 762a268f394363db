//! Reads single instructions and checks their operands (JVMS 4.9.1 and 6.5).

use super::subroutines::SubroutineOp;
use super::{BinaryOp, Condition, Instruction, InvokeKind, Operands, Position, StackOp, Switch};
use crate::descriptor::MAX_DIMENSIONS;
use crate::pool::tag;
use crate::reader::{Reader, Truncated};
use crate::{Code, Constant, ConstantPool, FieldType, Kind};

/// What is wrong with the current instruction.
pub(crate) struct Fault(pub &'static str);

impl From<Truncated> for Fault {
    fn from(_: Truncated) -> Self {
        Fault("Code ends inside an instruction")
    }
}

type Result<T> = std::result::Result<T, Fault>;

const BAD_OPCODE: Fault = Fault("Bad instruction");
const BAD_CONSTANT: Fault = Fault("Illegal type at constant pool entry");

// Opcodes come in families whose members are in the order of these tables.
const KINDS: [Kind; 8] = {
    use Kind::*;
    [Int, Long, Float, Double, Reference, Byte, Char, Short]
};
const NEW_ARRAY_KINDS: [Kind; 8] = {
    use Kind::*;
    [Boolean, Char, Float, Double, Byte, Short, Int, Long]
};
const STACK_OPS: [StackOp; 9] = {
    use StackOp::*;
    [Pop, Pop2, Dup, DupX1, DupX2, Dup2, Dup2X1, Dup2X2, Swap]
};
const ARITHMETIC: [BinaryOp; 5] = [BinaryOp::Add, BinaryOp::Sub, BinaryOp::Mul, BinaryOp::Div, BinaryOp::Rem];
const BITWISE: [BinaryOp; 6] = {
    use BinaryOp::*;
    [Shl, Shr, Ushr, And, Or, Xor]
};
const CONDITIONS: [Condition; 6] = {
    use Condition::*;
    [Eq, Ne, Lt, Ge, Gt, Le]
};

/// The targets that it produces hold bytecode indices, to be resolved once all instructions are known.
pub(crate) struct Decoder<'c> {
    code: &'c Code<'c>,
    pool: &'c ConstantPool<'c>,
    reader: Reader<'c>,
    pub switches: Vec<Switch>,
    pub(super) wide_constants: Vec<u64>,
    /// The `jsr` and `ret` instructions by ascending bytecode index. They are decoded as `Goto`.
    pub(super) subroutine_ops: Vec<(u16, SubroutineOp)>,
}

impl<'c> Decoder<'c> {
    pub fn new(code: &'c Code<'c>, pool: &'c ConstantPool<'c>) -> Self {
        Decoder {
            code,
            pool,
            reader: Reader::new(code.bytes),
            switches: Vec::new(),
            wide_constants: Vec::new(),
            subroutine_ops: Vec::new(),
        }
    }

    fn wide(&mut self, kind: Kind, bits: u64) -> Instruction {
        self.wide_constants.push(bits);
        Instruction::Wide(kind, self.wide_constants.len() as u32 - 1)
    }

    pub fn has_met_subroutine(&self) -> bool {
        !self.subroutine_ops.is_empty()
    }

    #[inline]
    pub fn next_bci(&self) -> Option<u16> {
        (!self.reader.rest.is_empty()).then(|| (self.code.bytes.len() - self.reader.rest.len()) as u16)
    }

    #[inline]
    pub fn instruction(&mut self, bci: u16) -> Result<Instruction> {
        use Instruction::*;
        let opcode = self.reader.u8()?;
        let from = |first: u8| usize::from(opcode - first);
        Ok(match opcode {
            0x00 => Nop,
            0x01 => Null,
            0x02..=0x08 => Int(i32::from(opcode) - 0x03),
            0x09..=0x0A => self.wide(Kind::Long, (opcode - 0x09).into()),
            0x0B..=0x0D => Float((opcode - 0x0B).into()),
            0x0E..=0x0F => self.wide(Kind::Double, f64::from(opcode - 0x0E).to_bits()),
            0x10 => Int((self.reader.u8()? as i8).into()),
            0x11 => Int((self.reader.u16()? as i16).into()),
            0x12 => self.constant(false, 1)?,
            0x13 => self.constant(true, 1)?,
            0x14 => self.constant(true, 2)?,
            0x15..=0x19 | 0x36..=0x3A | 0x84 | 0xA9 => self.local_access(opcode, false, bci)?,
            0x1A..=0x2D => self.local(Load, KINDS[from(0x1A) / 4], from(0x1A) as u16 % 4)?,
            0x2E..=0x35 => ArrayLoad(KINDS[from(0x2E)]),
            0x3B..=0x4E => self.local(Store, KINDS[from(0x3B) / 4], from(0x3B) as u16 % 4)?,
            0x4F..=0x56 => ArrayStore(KINDS[from(0x4F)]),
            0x57..=0x5F => Stack(STACK_OPS[from(0x57)]),
            0x60..=0x73 => Binary(ARITHMETIC[from(0x60) / 4], KINDS[from(0x60) % 4]),
            0x74..=0x77 => Negate(KINDS[from(0x74)]),
            0x78..=0x83 => Binary(BITWISE[from(0x78) / 2], KINDS[from(0x78) % 2]),
            0x85..=0x90 => {
                // Each of the four numeric kinds converts to the three others.
                let (source, other) = (from(0x85) / 3, from(0x85) % 3);
                Convert(KINDS[source], KINDS[other + usize::from(other >= source)])
            }
            0x91..=0x93 => Convert(Kind::Int, [Kind::Byte, Kind::Char, Kind::Short][from(0x91)]),
            0x94 => CompareLong,
            0x95..=0x96 => CompareFloat { kind: Kind::Float, unordered: [-1, 1][from(0x95)] },
            0x97..=0x98 => CompareFloat { kind: Kind::Double, unordered: [-1, 1][from(0x97)] },
            0x99..=0x9E => If(CONDITIONS[from(0x99)], Operands::IntZero, self.near_target(bci)?),
            0x9F..=0xA4 => If(CONDITIONS[from(0x9F)], Operands::IntInt, self.near_target(bci)?),
            0xA5..=0xA6 => If(CONDITIONS[from(0xA5)], Operands::RefRef, self.near_target(bci)?),
            0xA7 => Goto(self.near_target(bci)?),
            0xA8 | 0xC9 => {
                self.note_subroutine_op(bci, SubroutineOp::Call)?;
                Goto(if opcode == 0xA8 { self.near_target(bci)? } else { self.far_target(bci)? })
            }
            0xAA..=0xAB => self.switch(bci, opcode == 0xAA)?,
            0xAC..=0xB0 => Return(KINDS[from(0xAC)]),
            0xB1 => Return(Kind::Void),
            0xB2 => self.field().map(|(index, kind)| GetStatic { index, kind })?,
            0xB3 => self.field().map(|(index, kind)| PutStatic { index, kind })?,
            0xB4 => self.field().map(|(index, kind)| GetField { index, kind })?,
            0xB5 => self.field().map(|(index, kind)| PutField { index, kind })?,
            0xB6 => self.invoke(InvokeKind::Virtual)?,
            0xB7 => self.invoke(InvokeKind::Special)?,
            0xB8 => self.invoke(InvokeKind::Static)?,
            0xB9 => self.invoke(InvokeKind::Interface)?,
            0xBA => self.invoke(InvokeKind::Dynamic)?,
            0xBB => match self.class()? {
                (index, 0) => New(index),
                _ => return Err(Fault("Illegal use of new on an array class")),
            },
            0xBC => {
                let element = usize::from(self.reader.u8()?.wrapping_sub(4));
                NewArray(*NEW_ARRAY_KINDS.get(element).ok_or(Fault("Illegal primitive array type"))?)
            }
            0xBD => match self.class()? {
                (index, ..MAX_DIMENSIONS) => NewReferenceArray(index),
                _ => return Err(Fault("Array with too many dimensions")),
            },
            0xBE => ArrayLength,
            0xBF => Throw,
            0xC0 => CheckCast(self.class()?.0),
            0xC1 => InstanceOf(self.class()?.0),
            0xC2 => MonitorEnter,
            0xC3 => MonitorExit,
            0xC4 => {
                let widened = self.reader.u8()?;
                self.local_access(widened, true, bci)?
            }
            0xC5 => match (self.class()?, self.reader.u8()?) {
                ((index, most), dimensions @ 1..) if most >= dimensions.into() => NewMultiArray { index, dimensions },
                _ => return Err(Fault("Illegal dimension in multianewarray")),
            },
            0xC6..=0xC7 => If(CONDITIONS[from(0xC6)], Operands::RefNull, self.near_target(bci)?),
            0xC8 => Goto(self.far_target(bci)?),
            _ => return Err(BAD_OPCODE),
        })
    }

    fn operand(&mut self, is_wide: bool) -> Result<u16> {
        Ok(if is_wide { self.reader.u16()? } else { self.reader.u8()?.into() })
    }

    /// The instructions that `wide` can modify.
    fn local_access(&mut self, opcode: u8, is_wide: bool, bci: u16) -> Result<Instruction> {
        let slot = self.operand(is_wide)?;
        match opcode {
            0x15..=0x19 => self.local(Instruction::Load, KINDS[usize::from(opcode - 0x15)], slot),
            0x36..=0x3A => self.local(Instruction::Store, KINDS[usize::from(opcode - 0x36)], slot),
            0x84 => {
                let amount = if is_wide { self.reader.u16()? as i16 } else { (self.reader.u8()? as i8).into() };
                self.local(|_, slot| Instruction::Increment(slot, amount), Kind::Int, slot)
            }
            0xA9 => {
                self.note_subroutine_op(bci, SubroutineOp::Return(slot))?;
                self.local(|_, _| Instruction::Goto(target(bci, 0)), Kind::Reference, slot)
            }
            _ => Err(BAD_OPCODE),
        }
    }

    #[inline]
    fn local(&self, make: impl Fn(Kind, u16) -> Instruction, kind: Kind, slot: u16) -> Result<Instruction> {
        if kind.slots() > self.code.max_locals.saturating_sub(slot) {
            return Err(Fault("Illegal local variable number"));
        }
        Ok(make(kind, slot))
    }

    fn note_subroutine_op(&mut self, bci: u16, op: SubroutineOp) -> Result<()> {
        if self.pool.major_version >= 51 {
            return Err(Fault("jsr and ret are not allowed from class file version 51 on"));
        }
        self.subroutine_ops.push((bci, op));
        Ok(())
    }

    fn near_target(&mut self, bci: u16) -> Result<Position> {
        Ok(target(bci, (self.reader.u16()? as i16).into()))
    }

    fn far_target(&mut self, bci: u16) -> Result<Position> {
        Ok(target(bci, self.reader.i32()?))
    }

    fn switch(&mut self, bci: u16, is_table: bool) -> Result<Instruction> {
        let _padding = self.reader.bytes(3 - usize::from(bci) % 4)?;
        let default = self.far_target(bci)?;
        // Counts are not trusted: the cases grow only as they are read.
        let cases: Vec<_> = if is_table {
            let keys = self.reader.i32()?..=self.reader.i32()?;
            if keys.is_empty() {
                return Err(Fault("Low key above high key in tableswitch"));
            }
            keys.map(|key| Ok((key, self.far_target(bci)?))).collect::<Result<_>>()?
        } else {
            (0..self.reader.u32()?).map(|_| Ok((self.reader.i32()?, self.far_target(bci)?))).collect::<Result<_>>()?
        };
        if !cases.is_sorted_by(|a, b| a.0 < b.0) {
            return Err(Fault("Keys of lookupswitch are not sorted"));
        }
        self.switches.push(Switch { cases, default });
        Ok(Instruction::Switch(self.switches.len() as u32 - 1))
    }

    fn constant(&mut self, is_wide: bool, slots: u16) -> Result<Instruction> {
        let index = self.operand(is_wide)?;
        let reference = Instruction::Constant { index, kind: Kind::Reference };
        let instruction = match self.pool.get(index).ok_or(BAD_CONSTANT)? {
            Constant::Integer(value) => Instruction::Int(value),
            Constant::Float(value) => Instruction::Float(value),
            Constant::Long(value) => self.wide(Kind::Long, value as u64),
            Constant::Double(value) => self.wide(Kind::Double, value.to_bits()),
            Constant::Class(_) if self.pool.major_version >= 49 => reference,
            Constant::String(_) | Constant::MethodHandle { .. } | Constant::MethodType(_) => reference,
            Constant::Dynamic { name_and_type, .. } => {
                Instruction::Constant { index, kind: self.value_kind(name_and_type)? }
            }
            _ => return Err(BAD_CONSTANT),
        };
        if instruction.result_kind().slots() == slots { Ok(instruction) } else { Err(BAD_CONSTANT) }
    }

    /// Reads the index of a class, and returns it with the number of the class's dimensions.
    fn class(&mut self) -> Result<(u16, usize)> {
        let index = self.reader.u16()?;
        let name = self.pool.class_name(index).ok_or(BAD_CONSTANT)?;
        Ok((index, FieldType::new(name).dimensions()))
    }

    fn field(&mut self) -> Result<(u16, Kind)> {
        let index = self.reader.u16()?;
        let Some((tag::FIELD_REF, _, name_and_type)) = self.pool.pair(index) else { return Err(BAD_CONSTANT) };
        Ok((index, self.value_kind(name_and_type)?))
    }

    fn value_kind(&self, name_and_type: u16) -> Result<Kind> {
        let (_, descriptor) = self.pool.name_and_type(name_and_type).ok_or(BAD_CONSTANT)?;
        Some(FieldType::new(descriptor).kind()).filter(|&kind| kind != Kind::Void).ok_or(BAD_CONSTANT)
    }

    fn invoke(&mut self, kind: InvokeKind) -> Result<Instruction> {
        use InvokeKind::*;
        let index = self.reader.u16()?;
        let (tag, _, name_and_type) = self.pool.pair(index).ok_or(BAD_CONSTANT)?;
        match (kind, tag) {
            (Virtual | Special | Static, tag::METHOD_REF) => {}
            (Interface, tag::INTERFACE_METHOD_REF) | (Dynamic, tag::INVOKE_DYNAMIC) => {}
            (Special | Static, tag::INTERFACE_METHOD_REF) if self.pool.major_version >= 52 => {}
            _ => return Err(BAD_CONSTANT),
        }
        let Some((tag::NAME_AND_TYPE, name, descriptor)) = self.pool.pair(name_and_type) else {
            return Err(BAD_CONSTANT);
        };
        let name = self.pool.utf8(name).ok_or(BAD_CONSTANT)?;
        if name.0.starts_with(b"<") && !(kind == Special && name == "<init>") {
            return Err(Fault("Illegal call to an initializer"));
        }
        let (slots, result) = self.pool.call_shape(descriptor).ok_or(Fault("Too many arguments in call"))?;
        let argument_slots = slots + u16::from(kind.has_receiver());
        let is_consistent = match kind {
            Interface => self.reader.u16()?.swap_bytes() == argument_slots,
            Dynamic => self.reader.u16()? == 0,
            Virtual | Special | Static => true,
        };
        // A receiver may come on top of the 255 slots: no method matches then, which is an error of linkage.
        if !is_consistent || slots > 255 {
            return Err(Fault("Bad argument count or padding in call"));
        }
        Ok(Instruction::Invoke { kind, index, argument_slots, result })
    }
}

/// A target before the start wraps to a huge index, at which no instruction is found.
fn target(bci: u16, offset: i32) -> Position {
    Position(u32::from(bci).wrapping_add_signed(offset))
}
