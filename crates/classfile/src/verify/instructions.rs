//! What each instruction needs of the frame, and does to it (JVMS 4.10.1.9). The decoder has checked its operands.

use super::frame::BAD_OPERAND;
use super::method::Checker;
use super::types::Type;
use super::{Checked, ill_typed};
use crate::{Constant, Instruction, Kind, Operands};

impl Checker<'_> {
    #[inline]
    pub(super) fn check_instruction(&mut self, instruction: Instruction) -> Checked {
        use Instruction::*;
        match instruction {
            Nop => Ok(()),
            Null => self.push(Type::Null),
            Int(_) | Float(_) | Wide(..) => self.operate(&[], instruction.result_kind()),
            Constant { index, .. } => {
                let value = self.loaded_type(index);
                self.push(value)
            }
            Load(kind, slot) => self.push(self.local(kind, slot)?),
            Store(kind, slot) => self.pop_kind(kind).map(|value| self.frame.set_local(slot, value)),
            Increment(slot, _) => self.local(Kind::Int, slot).map(drop),
            ArrayLoad(kind) => self.pop_element(kind).and_then(|element| self.push(element)),
            ArrayStore(kind) => self.pop(Type::of_kind(kind)).and_then(|_| self.pop_element(kind)).map(drop),
            Stack(op) => self.shuffle(op),
            Binary(op, kind) => self.operate(&[if op.is_shift() { Kind::Int } else { kind }, kind], kind),
            Negate(kind) => self.operate(&[kind], kind),
            Convert(from, to) => self.operate(&[from], to),
            CompareLong => self.operate(&[Kind::Long; 2], Kind::Int),
            CompareFloat { kind, .. } => self.operate(&[kind; 2], Kind::Int),
            If(_, operands, target) => {
                let compared: &[Kind] = match operands {
                    Operands::IntZero => &[Kind::Int],
                    Operands::IntInt => &[Kind::Int; 2],
                    Operands::RefNull => &[Kind::Reference],
                    Operands::RefRef => &[Kind::Reference; 2],
                };
                if self.class.knows_values && compared[0] == Kind::Reference {
                    for depth in 1..=compared.len() {
                        if matches!(self.peek(depth)?, Type::UninitializedThis | Type::Uninitialized(_)) {
                            return self.bad_operand(BAD_OPERAND, depth, "an initialized type");
                        }
                    }
                }
                self.operate(compared, Kind::Void).and_then(|()| self.check_branch(target))
            }
            Goto(target) => self.check_branch(target),
            Switch(index) => {
                self.pop(Type::Int)?;
                let targets: Vec<_> = self.switches[index as usize].targets().collect();
                targets.into_iter().try_for_each(|target| self.check_branch(target))
            }
            Return(kind) => self.check_return(kind),
            GetField { index, .. } => self.get_field(index),
            PutField { index, .. } => self.put_field(index),
            GetStatic { index, .. } => self.static_field(index).and_then(|value| self.push(value)),
            PutStatic { index, .. } => self.static_field(index).and_then(|value| self.pop(value)).map(drop),
            Invoke { kind, index, .. } => self.invoke(kind, index),
            New(_) => self.allocate(),
            NewArray(kind) => self.pop(Type::Int).and_then(|_| self.push(Type::PrimitiveArray(kind, 1))),
            NewReferenceArray(index) => {
                let array = self.class_constant(index).array();
                self.pop(Type::Int).and_then(|_| self.push(array))
            }
            NewMultiArray { index, dimensions } => {
                let array = self.class_constant(index);
                (0..dimensions).try_for_each(|_| self.pop(Type::Int).map(drop)).and_then(|()| self.push(array))
            }
            ArrayLength => {
                self.pop_if("an array type", |array| array == Type::Null || array.is_array())?;
                self.push(Type::Int)
            }
            Throw => self.pop(Type::THROWABLE).map(drop),
            CheckCast(index) => {
                let class = self.class_constant(index);
                self.pop(Type::OBJECT).and_then(|_| self.push(class))
            }
            InstanceOf(_) => self.pop(Type::OBJECT).and_then(|_| self.push(Type::Int)),
            MonitorEnter | MonitorExit => self.operate(&[Kind::Reference], Kind::Void),
        }
    }

    /// Pops the operands, which are listed from the top down, and pushes the result.
    #[inline]
    fn operate(&mut self, operands: &[Kind], result: Kind) -> Checked {
        operands.iter().try_for_each(|&kind| self.pop_kind(kind).map(drop))?;
        if result == Kind::Void { Ok(()) } else { self.push(Type::of_kind(result)) }
    }

    pub(super) fn class_constant(&mut self, index: u16) -> Type {
        self.types.of_constant(index).expect("the parser or the decoder has checked the constant")
    }

    fn loaded_type(&mut self, index: u16) -> Type {
        let name = match self.class.pool.get(index) {
            Some(Constant::String(_)) => "java/lang/String",
            Some(Constant::Class(_)) => "java/lang/Class",
            Some(Constant::MethodType(_)) => "java/lang/invoke/MethodType",
            Some(Constant::MethodHandle { .. }) => "java/lang/invoke/MethodHandle",
            _ => return self.value_type(index),
        };
        self.types.named(name.into())
    }

    /// Pops an index and an array with elements of this kind, and returns their type.
    fn pop_element(&mut self, kind: Kind) -> Checked<Type> {
        self.pop(Type::Int)?;
        let array = self.pop_if("an array of the instruction's element type", |array| match array {
            Type::Null => true,
            Type::PrimitiveArray(element, 1) => element == kind || (element, kind) == (Kind::Boolean, Kind::Byte),
            _ => kind == Kind::Reference && array.is_array(),
        })?;
        Ok(if kind == Kind::Reference {
            array.reference_component().unwrap_or(Type::Null)
        } else {
            Type::of_kind(kind)
        })
    }

    fn check_return(&mut self, kind: Kind) -> Checked {
        match (kind, self.result) {
            (Kind::Void, Type::Top) if self.frame.is_this_uninitialized => {
                ill_typed("Constructor must call super() or this() before return")
            }
            (Kind::Void, Type::Top) => Ok(()),
            (Kind::Void, _) => ill_typed("Method expects a return value"),
            (_, Type::Top) => ill_typed("Method does not expect a return value"),
            (_, result) => {
                let value = self.pop_kind(kind)?;
                if self.types.is_assignable(value, result)? {
                    return Ok(());
                }
                self.push(value)?;
                let wanted = format!("{} (from method signature)", self.types.describe(result));
                self.bad_operand("Bad return type", kind.slots().into(), &wanted)
            }
        }
    }

    /// An object from an earlier run of this `new` would be taken for initialized along with this one.
    fn allocate(&mut self) -> Checked {
        let object = Type::Uninitialized(self.bci);
        self.charge(self.frame.locals.len() + self.frame.stack.len())?;
        if self.frame.stack.contains(&object) {
            return ill_typed("Uninitialized object exists on backward branch");
        }
        self.frame.replace(object, Type::Top);
        self.push(object)
    }
}
