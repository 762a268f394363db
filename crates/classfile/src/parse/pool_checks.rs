//! Checks of the constant pool's entries and the references among them (JVMS 4.4).

use super::{Parser, Result, Spelling, bad_index};
use crate::error::require;
use crate::pool::tag;
use crate::{AccessFlags, Constant, Name, ReferenceKind};

impl<'a> Parser<'_, 'a> {
    /// Returns how many bootstrap methods the class must have.
    pub(super) fn check_pool(&self) -> Result<usize> {
        let mut bootstrap_methods_needed = 0;
        for index in 1..self.pool.len() as u16 {
            let constant = self.pool.get(index).ok_or_else(|| bad_index(index))?;
            self.check_constant(index, constant)?;
            if let Constant::Dynamic { bootstrap, .. } | Constant::InvokeDynamic { bootstrap, .. } = constant {
                bootstrap_methods_needed = bootstrap_methods_needed.max(usize::from(bootstrap) + 1);
            }
        }
        Ok(bootstrap_methods_needed)
    }

    fn check_constant(&self, index: u16, constant: Constant<'a>) -> Result<()> {
        match constant {
            Constant::Integer(_) | Constant::Float(_) | Constant::Long(_) | Constant::Double(_) => {}
            Constant::Unusable => {}
            Constant::Utf8(text) => {
                require!(text.is_well_formed(self.version.major <= 47), "Illegal UTF8 string in constant pool");
            }
            Constant::Class(name) => _ = self.spelled(name, Spelling::ClassOrArrayName)?,
            Constant::String(text) => _ = self.utf8(text)?,
            Constant::MethodType(descriptor) => _ = self.spelled(descriptor, Spelling::MethodDescriptor)?,
            Constant::NameAndType { name, descriptor } => {
                if self.utf8(descriptor)?.0.starts_with(b"(") {
                    self.method_signature(name, descriptor)?;
                } else {
                    self.spelled(name, Spelling::FieldName)?;
                    self.spelled(descriptor, Spelling::FieldDescriptor)?;
                }
            }
            Constant::FieldRef { class, name_and_type } => {
                self.tagged(class, tag::CLASS)?;
                self.referenced_name(name_and_type, false)?;
            }
            Constant::MethodRef { class, name_and_type } | Constant::InterfaceMethodRef { class, name_and_type } => {
                self.tagged(class, tag::CLASS)?;
                let name = self.referenced_name(name_and_type, true)?;
                let is_class_method = matches!(constant, Constant::MethodRef { .. });
                require!(!is_class_method || name != "<clinit>", "Bad method name at constant pool index {index}");
            }
            Constant::Dynamic { name_and_type, .. } => _ = self.referenced_name(name_and_type, false)?,
            Constant::InvokeDynamic { name_and_type, .. } => _ = self.referenced_name(name_and_type, true)?,
            Constant::MethodHandle { kind, reference } => {
                require!(self.suits_handle(kind, reference), "Bad method handle at constant pool index {index}");
            }
            Constant::Module(name) | Constant::Package(name) => {
                require!(self.access.contains(AccessFlags::MODULE), "Module constant {index} outside a module");
                self.utf8(name)?;
            }
        }
        Ok(())
    }

    /// The name in a name-and-type entry that must describe a method, or must not. The entry's spelling is
    /// checked when its own turn comes.
    fn referenced_name(&self, index: u16, is_method: bool) -> Result<Name<'a>> {
        let (name, descriptor) = self.pool.name_and_type(index).ok_or_else(|| bad_index(index))?;
        require!(descriptor.0.starts_with(b"(") == is_method, "\"{name}\" has illegal signature \"{descriptor}\"");
        Ok(name)
    }

    fn suits_handle(&self, kind: ReferenceKind, reference: u16) -> bool {
        use ReferenceKind::*;
        let (Some(tag), Some(member)) = (self.pool.tag(reference), self.pool.member(reference)) else { return false };
        let has_right_tag = match kind {
            GetField | GetStatic | PutField | PutStatic => return tag == tag::FIELD_REF,
            InvokeInterface => member.is_interface,
            InvokeStatic | InvokeSpecial if member.is_interface => self.version.major >= 52,
            InvokeVirtual | InvokeStatic | InvokeSpecial | NewInvokeSpecial => tag == tag::METHOD_REF,
        };
        has_right_tag && (member.name == "<init>") == (kind == NewInvokeSpecial) && member.name != "<clinit>"
    }
}
