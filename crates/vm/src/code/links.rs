//! What each instruction's constant means, for both tiers.

use super::Version;
use crate::class::Loaded;
use crate::lang::names;
use crate::memory::window;
use crate::{Call, Class, Dispatch, Field, Result, Thread, vm};
use longship_abi::{LinkValue, VOLATILE_FIELD};
use longship_classfile::{Instruction, InvokeKind, Position};

/// An instruction's resolved constant.
#[derive(Copy, Clone)]
pub(crate) enum Operand<'m> {
    /// For an array allocation, the array's class.
    Class(&'m Class),
    Field(&'m Field),
    Call(Call<'m>),
    Mirror(&'m Class),
    Loaded(&'m Loaded),
}

impl Version {
    /// Whether the instruction names something that must be resolved.
    pub fn has_constant(&self, at: Position) -> bool {
        use Instruction::*;
        let is_access =
            matches!(self.body[at], GetField { .. } | PutField { .. } | GetStatic { .. } | PutStatic { .. });
        let is_allocation = matches!(self.body[at], New(_) | NewReferenceArray(_) | NewMultiArray { .. });
        is_access
            || is_allocation
            || matches!(self.body[at], Invoke { .. } | CheckCast(_) | InstanceOf(_) | Constant { .. })
    }

    /// The instruction's constant, if that is known without loading a class or throwing.
    pub fn peek(&self, at: Position) -> Option<Operand<'_>> {
        let constants = self.method.constants();
        Some(match self.body[at] {
            Instruction::GetField { index, .. } => Operand::Field(constants.peek_field(index, false)?),
            Instruction::GetStatic { index, .. } => Operand::Field(constants.peek_field(index, true)?),
            Instruction::PutField { index, .. } | Instruction::PutStatic { index, .. } => {
                let field = constants.peek_field(index, matches!(self.body[at], Instruction::PutStatic { .. }))?;
                self.method.check_write(field, index).ok().map(|()| Operand::Field(field))?
            }
            Instruction::Invoke { kind: InvokeKind::Dynamic, .. } => Operand::Call(self.dynamic_site(at).peek()?),
            Instruction::Invoke { kind, index, .. } => Operand::Call(constants.peek_call(kind, index)?),
            Instruction::New(index) => {
                Operand::Class(constants.peek_class(index).filter(|class| !class.is_abstract())?)
            }
            Instruction::NewArray(kind) => Operand::Class(vm().classes.primitive_array(kind)),
            Instruction::NewReferenceArray(index) => {
                Operand::Class(constants.peek_class(index)?.existing_array_class()?)
            }
            Instruction::NewMultiArray { index, .. }
            | Instruction::CheckCast(index)
            | Instruction::InstanceOf(index) => Operand::Class(constants.peek_class(index)?),
            Instruction::Constant { index, .. } if constants.pool().class_name(index).is_some() => {
                Operand::Mirror(constants.peek_class(index)?)
            }
            Instruction::Constant { index, .. } => Operand::Loaded(constants.peek_loaded(index)?),
            _ => return None,
        })
    }

    /// Resolves the instruction's constant.
    pub fn resolve(&self, thread: &mut Thread, at: Position) -> Result<Operand<'_>> {
        let constants = self.method.constants();
        match self.body[at] {
            Instruction::GetField { index, .. } => _ = constants.resolve_field(thread, index, false)?,
            Instruction::GetStatic { index, .. } => _ = constants.resolve_field(thread, index, true)?,
            Instruction::PutField { index, .. } | Instruction::PutStatic { index, .. } => {
                let field =
                    constants.resolve_field(thread, index, matches!(self.body[at], Instruction::PutStatic { .. }))?;
                self.method.check_write(field, index).map_err(|fault| fault.throw(thread))?;
            }
            Instruction::Invoke { kind: InvokeKind::Dynamic, index, .. } => {
                _ = self.dynamic_site(at).resolve(thread, constants, index)?
            }
            Instruction::Invoke { kind, index, .. } => {
                return constants.resolve_call(thread, kind, index).map(Operand::Call);
            }
            Instruction::New(index) => {
                let wanted = constants.resolve_class(thread, index)?;
                if wanted.is_abstract() {
                    return Err(thread.throw_new(names::INSTANTIATION, wanted));
                }
            }
            Instruction::NewReferenceArray(index) => _ = constants.resolve_class(thread, index)?.array_class(thread)?,
            Instruction::NewMultiArray { index, .. }
            | Instruction::CheckCast(index)
            | Instruction::InstanceOf(index) => {
                constants.resolve_class(thread, index)?;
            }
            Instruction::Constant { index, .. } => _ = constants.resolve_constant(thread, index)?,
            _ => {}
        }
        Ok(self.peek(at).expect("the constant has been resolved"))
    }

    /// The class that must be initialized before the instruction runs, if it is not known to be.
    pub(super) fn awaited_class<'m>(&self, at: Position, operand: Operand<'m>) -> Option<&'m Class> {
        let class = match operand {
            Operand::Class(class) if matches!(self.body[at], Instruction::New(_)) => class,
            Operand::Field(field) if field.is_watched() => return Some(field.class()),
            Operand::Field(field) if field.is_static() => field.class(),
            Operand::Call(call) if call.method.is_static() => call.method.class(),
            _ => return None,
        };
        // A thread gets into a static method only once its class is initialized, or by being the one to initialize it.
        let is_implied = self.method.is_static() && class == self.method.class();
        (!is_implied && !class.is_initialized()).then_some(class)
    }

    /// The constant in the form that tier 0 uses.
    pub(super) fn link_value(&self, operand: Operand<'_>) -> LinkValue {
        let plain = |value| LinkValue { value, extra: 0, dispatch: Dispatch::Direct };
        let word_with = |bits: u64| plain(window::offset_of(self.method.class().metadata().put(bits)));
        match operand {
            Operand::Class(class) => plain(class.hub().offset()),
            Operand::Mirror(class) => plain(window::offset_of(&class.hub().mirror)),
            Operand::Loaded(Loaded::Object(object)) => plain(object.cell_offset()),
            Operand::Loaded(Loaded::Null) => word_with(0),
            Operand::Loaded(&Loaded::Primitive(bits)) => word_with(bits),
            Operand::Field(field) => LinkValue {
                extra: if field.is_static() {
                    window::offset_of(&field.class().hub().mirror)
                } else {
                    window::offset_of(field)
                },
                ..plain(field.marked_offset() | if field.is_volatile() { VOLATILE_FIELD } else { 0 })
            },
            Operand::Call(call) => {
                let check = call.receiver_check.map_or(0, |class| class.hub().offset());
                let extra = call.appendix.map_or(check, |appendix| appendix.cell_offset());
                LinkValue { value: call.method.offset(), extra, dispatch: call.dispatch }
            }
        }
    }
}
