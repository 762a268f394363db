//! Fields, methods and their code.

use std::collections::HashSet;

use super::attributes::{Attribute, Common, Owner, take_rest};
use super::{Parser, Result, Spelling, list};
use crate::annotations::{NULL_RESTRICTED, is_annotated};
use crate::code::Table;
use crate::error::require;
use crate::pool::tag;
use crate::reader::{Reader, optional, rows};
use crate::{AccessFlags, Code, FieldInfo, FieldType, Kind, MethodInfo, MethodParameter, Name};

/// The identities of the names and descriptors of the members so far.
type Declared = HashSet<(u16, u16)>;

impl<'a> Parser<'_, 'a> {
    pub(super) fn fields(&self, reader: &mut Reader<'a>) -> Result<Vec<FieldInfo<'a>>> {
        let mut declared = Declared::new();
        list(reader, |reader| self.field(reader, &mut declared))
    }

    pub(super) fn methods(&self, reader: &mut Reader<'a>) -> Result<Vec<MethodInfo<'a>>> {
        let mut declared = Declared::new();
        list(reader, |reader| self.method(reader, &mut declared))
    }

    fn declare(&self, declared: &mut Declared, what: &str, name_index: u16, descriptor_index: u16) -> Result<()> {
        let Some(checker) = &self.spelling else { return Ok(()) };
        let (name, descriptor) = (self.utf8(name_index)?, self.utf8(descriptor_index)?);
        let identity = (checker.identity(name_index, name), checker.identity(descriptor_index, descriptor));
        require!(declared.insert(identity), "Duplicate {what} name \"{name}\" with signature \"{descriptor}\"");
        Ok(())
    }

    fn field(&self, reader: &mut Reader<'a>, declared: &mut Declared) -> Result<FieldInfo<'a>> {
        let access = AccessFlags::of_field(reader.u16()?, self.knows_values);
        let (name_index, descriptor_index) = (reader.u16()?, reader.u16()?);
        let name = self.spelled(name_index, Spelling::FieldName)?;
        let descriptor = self.spelled(descriptor_index, Spelling::FieldDescriptor)?;
        self.declare(declared, "field", name_index, descriptor_index)?;
        require!(
            !self.is_checked() || access.is_legal_for_field(self.is_interface(), self.version.major),
            "Field {name} has illegal modifiers {:#X}",
            access.bits()
        );
        require!(
            !self.is_value()
                || access.contains(AccessFlags::STATIC)
                || access.contains(AccessFlags::FINAL | AccessFlags::STRICT_INIT),
            "Illegal field modifiers (value class fields must be either non-static final and strict, or static) {:#X}",
            access.bits()
        );
        let owner = if access.contains(AccessFlags::STATIC) { Owner::StaticField } else { Owner::InstanceField };
        let mut constant_value = None;
        let Common { signature, annotations, type_annotations } = self.attributes(reader, owner, |_, contents| {
            constant_value = Some(self.constant_value(contents.u16()?, descriptor)?);
            Ok(())
        })?;
        require!(
            !self.knows_values
                || access.contains(AccessFlags::STRICT_INIT)
                || !is_annotated(annotations, self.pool, NULL_RESTRICTED),
            "Null-restricted field {name} is not strict"
        );
        Ok(FieldInfo { access, name, descriptor, constant_value, signature, annotations, type_annotations })
    }

    fn constant_value(&self, index: u16, descriptor: Name<'a>) -> Result<u16> {
        let is_consistent = match (FieldType::new(descriptor).kind().stack_kind(), self.pool.tag(index)) {
            (Kind::Int, Some(tag::INTEGER)) | (Kind::Long, Some(tag::LONG)) => true,
            (Kind::Float, Some(tag::FLOAT)) | (Kind::Double, Some(tag::DOUBLE)) => true,
            (Kind::Reference, Some(tag::STRING)) => descriptor == "Ljava/lang/String;",
            _ => false,
        };
        require!(is_consistent, "Inconsistent constant value type");
        Ok(index)
    }

    /// The name and descriptor of a method that is declared or referred to.
    pub(super) fn method_signature(&self, name: u16, descriptor: u16) -> Result<(Name<'a>, Name<'a>)> {
        let name = self.spelled(name, Spelling::MethodName)?;
        let descriptor = self.spelled(descriptor, Spelling::MethodDescriptor)?;
        let is_legal = match name.0 {
            b"<clinit>" if self.version.major >= 51 => descriptor == "()V",
            b"<clinit>" | b"<init>" => descriptor.0.ends_with(b")V"),
            _ => true,
        };
        require!(is_legal, "Method \"{name}\" has illegal signature \"{descriptor}\"");
        Ok((name, descriptor))
    }

    fn method_access(&self, bits: u16, name: Name<'a>) -> Result<AccessFlags> {
        let access = AccessFlags::of_method(bits);
        let major = self.version.major;
        if name == "<clinit>" {
            require!(major < 51 || access.contains(AccessFlags::STATIC), "Method <clinit> is not static");
            // A class initializer's other flags are to be ignored.
            return Ok(AccessFlags::STATIC);
        }
        require!(
            !self.is_value() || access & (AccessFlags::SYNCHRONIZED | AccessFlags::STATIC) != AccessFlags::SYNCHRONIZED,
            "Method {name} (not an identity class) has illegal modifiers {bits:#X}"
        );
        if self.is_checked() {
            let is_constructor = name == "<init>";
            require!(!(is_constructor && self.is_interface()), "Interface cannot have a method named <init>");
            require!(
                access.is_legal_for_method(self.is_interface(), is_constructor, major),
                "Method {name} has illegal modifiers {bits:#X}"
            );
        }
        Ok(access)
    }

    fn method(&self, reader: &mut Reader<'a>, declared: &mut Declared) -> Result<MethodInfo<'a>> {
        let (bits, name_index, descriptor_index) = (reader.u16()?, reader.u16()?, reader.u16()?);
        let (name, descriptor) = self.method_signature(name_index, descriptor_index)?;
        let access = self.method_access(bits, name)?;
        self.declare(declared, "method", name_index, descriptor_index)?;

        let mut method = MethodInfo { access, name, descriptor, code: None, signature: None, details: None };
        let common = self.attributes(reader, Owner::Method, |attribute, contents| {
            match attribute {
                Attribute::Code => method.code = Some(self.code(contents)?),
                Attribute::Exceptions => method.details_mut().exceptions = self.class_list(contents)?,
                Attribute::ParameterAnnotations => {
                    method.details_mut().parameter_annotations = Some(take_rest(contents))
                }
                Attribute::AnnotationDefault => method.details_mut().annotation_default = Some(take_rest(contents)),
                Attribute::MethodParameters => method.details_mut().parameters = Some(method_parameters(contents)?),
                _ => {}
            }
            Ok(())
        })?;
        method.signature = common.signature;
        if common.annotations.or(common.type_annotations).is_some() {
            let details = method.details_mut();
            (details.annotations, details.type_annotations) = (common.annotations, common.type_annotations);
        }

        if access.intersects(AccessFlags::ABSTRACT | AccessFlags::NATIVE) {
            require!(method.code.is_none(), "Code attribute in native or abstract method {name}");
        } else {
            require!(method.code.is_some(), "Absent Code attribute in method {name}");
        }
        if self.is_checked() {
            let receiver = u16::from(!access.contains(AccessFlags::STATIC));
            let slots = self.pool.call_shape(descriptor_index).map_or(u16::MAX, |(slots, _)| slots + receiver);
            require!(slots <= 255, "Too many arguments in signature of method {name}");
            require!(
                method.code.as_ref().is_none_or(|code| slots <= code.max_locals),
                "Arguments can't fit into locals of method {name}"
            );
        }
        Ok(method)
    }

    fn code(&self, reader: &mut Reader<'a>) -> Result<Code<'a>> {
        let (max_stack, max_locals, length) = (reader.u16()?, reader.u16()?, reader.u32()?);
        require!((1..=0xFFFF).contains(&length), "Invalid method Code length {length}");
        let bytes = reader.bytes(length as usize)?;
        let mut code = Code::new(max_stack, max_locals, bytes, reader.rest);
        reader.table(8)?;
        self.attributes(reader, Owner::Code, |attribute, contents| {
            let all = contents.rest;
            match attribute {
                Attribute::StackMapTable => code.add_table(Table::StackMap, take_rest(contents)),
                Attribute::LineNumberTable => contents.table(4).map(|_| code.add_table(Table::LineNumbers, all))?,
                Attribute::LocalVariableTable => {
                    contents.table(10).map(|_| code.add_table(Table::LocalVariables, all))?
                }
                Attribute::LocalVariableTypeTable => {
                    contents.table(10).map(|_| code.add_table(Table::LocalVariableTypes, all))?
                }
                _ => {}
            }
            Ok(())
        })?;
        if self.is_checked() {
            self.check_code_tables(&code)?;
            let declared = self.check_local_variables(&code)?;
            self.check_generic_locals(&declared, code.table(Table::LocalVariableTypes))?;
        }
        Ok(code)
    }

    /// Each row of a `LocalVariableTypeTable` gives the signature of a row of the `LocalVariableTable`. Without
    /// that table it means nothing, and HotSpot does not read it.
    fn check_generic_locals(&self, declared: &HashSet<[u16; 4]>, table: &[u8]) -> Result<()> {
        if table.is_empty() || declared.is_empty() {
            return Ok(());
        }
        let mut seen = HashSet::new();
        for [start, length, name, signature, slot] in rows(table) {
            let key = [start, length, name, slot];
            let (name, _) = (self.spelled(name, Spelling::FieldName)?, self.utf8(signature)?);
            require!(declared.contains(&key), "LVTT entry for '{name}' does not match any LVT entry");
            require!(seen.insert(key), "Duplicated LocalVariableTypeTable attribute entry for '{name}'");
        }
        Ok(())
    }

    fn check_code_tables(&self, code: &Code<'a>) -> Result<()> {
        let size = code.bytes.len() as u16;
        for handler in code.handlers() {
            require!(handler.start < handler.end && handler.end <= size, "Illegal exception table range");
            require!(handler.target < size, "Illegal exception table handler");
            handler.catch_type.map(|class| self.tagged(class, tag::CLASS)).transpose()?;
        }
        require!(rows(code.table(Table::LineNumbers)).all(|[start, _]| start < size), "Invalid pc in LineNumberTable");
        Ok(())
    }

    /// Returns the start, the length, the name and the slot of each.
    fn check_local_variables(&self, code: &Code<'a>) -> Result<HashSet<[u16; 4]>> {
        let size = code.bytes.len() as u16;
        let mut seen = HashSet::new();
        for local in code.local_variables() {
            require!(local.start < size && local.length <= size - local.start, "Invalid range in LocalVariableTable");
            let name = self.spelled(local.name, Spelling::FieldName)?;
            require!(
                seen.insert([local.start, local.length, local.name, local.slot]) || self.version.major < 49,
                "Duplicated LocalVariableTable attribute entry for '{name}'"
            );
            let slots = FieldType::new(self.spelled(local.descriptor, Spelling::FieldDescriptor)?).kind().slots();
            require!(
                slots <= code.max_locals.saturating_sub(local.slot),
                "Invalid index {} in LocalVariableTable",
                local.slot
            );
        }
        Ok(seen)
    }
}

fn method_parameters(reader: &mut Reader<'_>) -> Result<Vec<MethodParameter>> {
    let count = usize::from(reader.u8()?);
    let parameter =
        |[name, bits]: [u16; 2]| MethodParameter { name: optional(name), access: AccessFlags::from_bits_retain(bits) };
    Ok(rows(reader.bytes(count * 4)?).map(parameter).collect())
}
