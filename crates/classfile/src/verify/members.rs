//! The instructions that use a field or call a method, and the protected check (JVMS 4.10.1.8).

use std::ops::Range;

use super::frame::BAD_OPERAND;
use super::method::Checker;
use super::types::Type;
use super::{Checked, ill_typed};
use crate::{FieldType, Instruction, InvokeKind, MemberRef, MethodDescriptor};

impl<'a> Checker<'a> {
    fn member(&self, index: u16) -> MemberRef<'a> {
        self.class.pool.member(index).expect("the decoder has checked the constant")
    }

    /// Where in `signature_types` the parameters of a member or a dynamic constant are. Its result or value follows.
    fn parameters(&mut self, index: u16) -> Range<usize> {
        if self.signatures[usize::from(index)].is_empty() {
            let pool = &self.class.pool;
            let descriptor = pool.dynamic(index).map_or_else(|| self.member(index).descriptor, |site| site.descriptor);
            let (start, mut result) = (self.signature_types.len() as u32, FieldType::new(descriptor));
            if descriptor.0.starts_with(b"(") {
                let method = MethodDescriptor::new(descriptor);
                self.signature_types.extend(method.parameters().map(|parameter| self.types.of_descriptor(parameter)));
                result = method.result();
            }
            self.signature_types.push(self.types.of_descriptor(result));
            self.signatures[usize::from(index)] = start..self.signature_types.len() as u32;
        }
        let signature = &self.signatures[usize::from(index)];
        signature.start as usize..signature.end as usize - 1
    }

    /// The type of a field or a dynamic constant.
    pub(super) fn value_type(&mut self, index: u16) -> Type {
        let position = self.parameters(index).end;
        self.signature_types[position]
    }

    pub(super) fn static_field(&mut self, index: u16) -> Checked<Type> {
        if self.class_constant(self.member(index).class).is_array() {
            return ill_typed("Expecting reference to class");
        }
        Ok(self.value_type(index))
    }

    pub(super) fn get_field(&mut self, index: u16) -> Checked {
        self.pop_receiver(self.member(index), "Bad access to protected data in getfield")?;
        let value = self.value_type(index);
        self.push(value)
    }

    pub(super) fn put_field(&mut self, index: u16) -> Checked {
        let (member, value) = (self.member(index), self.value_type(index));
        self.pop(value)?;
        // A constructor may set its own class's fields before it calls another.
        if self.peek(1)? == Type::UninitializedThis
            && self.class_constant(member.class) == self.own
            && let Some(field) = self.own_field(member.name, member.descriptor)?
        {
            self.frame.unset.remove(field);
            return self.pop(Type::UninitializedThis).map(drop);
        }
        self.check_late_write(member)?;
        self.pop_receiver(member, "Bad access to protected data in putfield")
    }

    fn pop_receiver(&mut self, member: MemberRef<'a>, if_protected: &'static str) -> Checked {
        let holder = self.class_constant(member.class);
        let receiver = self.pop(holder)?;
        // Arrays have a public `clone`, which old compilers name through `Object`.
        let is_array_clone = holder == Type::OBJECT && receiver.is_array() && member.name == "clone";
        if is_array_clone || self.passes_protected_check(member, holder, receiver)? {
            return Ok(());
        }
        self.push(receiver)?;
        self.bad_operand(if_protected, 1, &self.types.describe(self.own))
    }

    fn passes_protected_check(&mut self, member: MemberRef<'a>, holder: Type, receiver: Type) -> Checked<bool> {
        let Type::Class(class, 0) = holder else { return Ok(true) };
        if receiver == self.own
            || !self.types.hierarchy.is_protected_elsewhere(self.types.name(class), member.name, member.descriptor)
        {
            return Ok(true);
        }
        // Any object can stand for an interface, which must not open `Object`'s protected methods to one.
        Ok(receiver != Type::OBJECT && self.types.is_assignable(receiver, self.own)?)
    }

    pub(super) fn invoke(&mut self, kind: InvokeKind, index: u16) -> Checked {
        let parameters = self.parameters(index);
        let result = self.signature_types[parameters.end];
        for parameter in parameters.rev() {
            self.pop(self.signature_types[parameter])?;
        }
        match kind {
            InvokeKind::Static | InvokeKind::Dynamic => {}
            InvokeKind::Virtual => {
                self.pop_receiver(self.member(index), "Bad access to protected data in invokevirtual")?;
            }
            InvokeKind::Interface => {
                let holder = self.class_constant(self.member(index).class);
                self.pop(holder)?;
            }
            InvokeKind::Special => match self.member(index) {
                member if member.name == "<init>" => self.construct(member)?,
                member => self.call_special(member)?,
            },
        }
        if result == Type::Top { Ok(()) } else { self.push(result) }
    }

    fn call_special(&mut self, member: MemberRef<'a>) -> Checked {
        let (holder, name) = (self.class_constant(member.class), self.class.pool.class_name(member.class));
        let is_direct =
            name == self.class.super_class || name.is_some_and(|name| self.class.interfaces.contains(&name));
        if holder != self.own && !is_direct {
            if !self.types.is_assignable(self.own, holder)? {
                return ill_typed("Bad invokespecial instruction: current class isn't assignable to reference class.");
            }
            if member.is_interface || self.types.is_interface(holder)? {
                return ill_typed(
                    "Bad invokespecial instruction: interface method to invoke is not in a direct superinterface.",
                );
            }
        }
        self.pop(self.own).map(drop)
    }

    fn construct(&mut self, member: MemberRef<'a>) -> Checked {
        let (holder, object) = (self.class_constant(member.class), self.peek(1)?);
        let made_by = if let Type::Uninitialized(bci) = object { self.instruction_at(bci.into()) } else { None };
        let class = match (object, made_by) {
            (Type::UninitializedThis, _) => {
                if holder != self.own && self.class.pool.class_name(member.class) != self.class.super_class {
                    return ill_typed("Bad <init> method call");
                }
                if holder != self.own && self.frame.unset.count() != 0 {
                    return ill_typed("All strict final fields must be initialized before super()");
                }
                self.own
            }
            (_, Some(Instruction::New(index))) => {
                if self.class_constant(index) != holder {
                    return ill_typed("Call to wrong <init> method");
                }
                if !self.passes_protected_check(member, holder, holder)? {
                    return ill_typed("Bad access to protected <init> method");
                }
                holder
            }
            _ => return self.bad_operand(BAD_OPERAND, 1, "an uninitialized type"),
        };
        self.charge(self.frame.locals.len() + self.frame.stack.len())?;
        self.frame.stack.pop();
        self.frame.replace(object, class);
        // The constructor may throw after it has done part of its work, so a handler must accept both states.
        self.check_handlers()?;
        if object == Type::UninitializedThis {
            (self.frame.is_this_uninitialized, self.frame.unset) = Default::default();
        }
        Ok(())
    }
}
