//! The attributes of the class itself.

use std::collections::HashSet;

use super::attributes::{Attribute, Common, Owner, take_rest};
use super::{Parser, Result, Spelling, list};
use crate::error::require;
use crate::pool::tag;
use crate::reader::{Reader, optional};
use crate::{AccessFlags, BootstrapMethod, EnclosingMethod, Indices, InnerClass, Name, RecordComponent};

#[derive(Default)]
pub(super) struct ClassAttributes<'a> {
    pub is_marked: bool,
    pub loadable_descriptors: Indices<'a>,
    pub source_file: Option<Name<'a>>,
    pub source_debug_extension: Option<&'a [u8]>,
    pub nest_host: Option<u16>,
    pub nest_members: Option<Indices<'a>>,
    pub permitted_subclasses: Option<Indices<'a>>,
    pub inner_classes: Vec<InnerClass<'a>>,
    pub enclosing_method: Option<EnclosingMethod>,
    pub record_components: Option<Vec<RecordComponent<'a>>>,
    pub bootstrap_methods: Vec<BootstrapMethod<'a>>,
}

impl<'a> Parser<'_, 'a> {
    pub(super) fn class_attributes(&self, reader: &mut Reader<'a>) -> Result<(Common<'a>, ClassAttributes<'a>)> {
        let mut class = ClassAttributes::default();
        let common = self.attributes(reader, Owner::Class, |attribute, r| {
            match attribute {
                Attribute::SourceFile => class.source_file = Some(self.utf8(r.u16()?)?),
                Attribute::SourceDebugExtension => class.source_debug_extension = Some(take_rest(r)),
                Attribute::ValueClasses => class.is_marked = true,
                Attribute::LoadableDescriptors => {
                    class.loadable_descriptors = Indices(r.table(2)?);
                    for index in class.loadable_descriptors.iter() {
                        self.spelled(index, Spelling::FieldDescriptor)?;
                    }
                }
                Attribute::NestHost => class.nest_host = Some(self.tagged(r.u16()?, tag::CLASS)?),
                Attribute::NestMembers => class.nest_members = Some(self.class_list(r)?),
                Attribute::PermittedSubclasses => class.permitted_subclasses = Some(self.class_list(r)?),
                Attribute::InnerClasses => {
                    class.inner_classes = self.inner_classes(r)?;
                    if self.version.major < 49 {
                        // HotSpot does not hold class files of that time to the attribute's length.
                        take_rest(r);
                    }
                }
                Attribute::Record => class.record_components = Some(list(r, |r| self.record_component(r))?),
                Attribute::BootstrapMethods => class.bootstrap_methods = list(r, |r| self.bootstrap_method(r))?,
                Attribute::EnclosingMethod => {
                    class.enclosing_method = Some(EnclosingMethod {
                        class: self.tagged(r.u16()?, tag::CLASS)?,
                        method: self.tagged_or_zero(r.u16()?, tag::NAME_AND_TYPE)?,
                    });
                }
                _ => {}
            }
            Ok(())
        })?;
        require!(
            class.nest_host.is_none() || class.nest_members.is_none(),
            "Conflicting NestHost and NestMembers attributes"
        );
        require!(
            class.permitted_subclasses.is_none() || !self.access.contains(AccessFlags::FINAL),
            "PermittedSubclasses attribute in a final class"
        );
        Ok((common, class))
    }

    fn inner_classes(&self, reader: &mut Reader<'a>) -> Result<Vec<InnerClass<'a>>> {
        let major = self.version.major;
        let mut seen = HashSet::new();
        list(reader, |r| {
            let inner = self.tagged(r.u16()?, tag::CLASS)?;
            let outer = self.tagged_or_zero(r.u16()?, tag::CLASS)?;
            let name = optional(r.u16()?);
            let access = AccessFlags::of_inner_class(r.u16()?, major);
            if self.is_checked() {
                outer.map(|outer| self.non_array_class(outer)).transpose()?;
                require!(outer != Some(inner), "Class is both outer and inner class");
                require!(
                    access.is_legal_for_class(major, self.knows_values),
                    "Illegal inner class modifiers {:#X}",
                    access.bits()
                );
                require!(major < 49 || seen.insert((inner, outer, name, access)), "Duplicate entry in InnerClasses");
            }
            Ok(InnerClass { inner, outer, name: name.map(|name| self.utf8(name)).transpose()?, access })
        })
    }

    fn record_component(&self, reader: &mut Reader<'a>) -> Result<RecordComponent<'a>> {
        let name = self.spelled(reader.u16()?, Spelling::FieldName)?;
        let descriptor = self.spelled(reader.u16()?, Spelling::FieldDescriptor)?;
        let Common { signature, annotations, type_annotations } =
            self.attributes(reader, Owner::RecordComponent, |_, _| Ok(()))?;
        Ok(RecordComponent { name, descriptor, signature, annotations, type_annotations })
    }

    fn bootstrap_method(&self, reader: &mut Reader<'a>) -> Result<BootstrapMethod<'a>> {
        let method = self.tagged(reader.u16()?, tag::METHOD_HANDLE)?;
        let arguments = Indices(reader.table(2)?);
        for index in arguments.iter() {
            let is_loadable =
                matches!(self.pool.tag(index), Some(tag::INTEGER..=tag::STRING | tag::METHOD_HANDLE..=tag::DYNAMIC));
            require!(is_loadable, "Bootstrap argument {index} has bad constant type");
        }
        Ok(BootstrapMethod { method, arguments })
    }
}
