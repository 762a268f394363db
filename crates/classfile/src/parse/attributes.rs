//! The framing of attributes: which are known where, their lengths, and which may repeat (JVMS 4.7).

use super::{Parser, Result};
use crate::Name;
use crate::error::require;
use crate::reader::Reader;

/// What a table of attributes belongs to.
#[derive(Copy, Clone, PartialEq, Eq)]
pub(super) enum Owner {
    Class,
    StaticField,
    InstanceField,
    Method,
    Code,
    RecordComponent,
}

#[derive(Copy, Clone, PartialEq, Eq)]
pub(super) enum Attribute {
    AnnotationDefault,
    Annotations,
    BootstrapMethods,
    Code,
    ConstantValue,
    EnclosingMethod,
    Exceptions,
    InnerClasses,
    /// The three kinds of annotations that reflection does not show.
    InvisibleAnnotations,
    InvisibleParameterAnnotations,
    InvisibleTypeAnnotations,
    LineNumberTable,
    LoadableDescriptors,
    LocalVariableTable,
    LocalVariableTypeTable,
    /// `Deprecated` or `Synthetic`, which have no contents.
    Marker,
    MethodParameters,
    NestHost,
    NestMembers,
    ParameterAnnotations,
    PermittedSubclasses,
    Record,
    Signature,
    SourceDebugExtension,
    SourceFile,
    StackMapTable,
    TypeAnnotations,
    ValueClasses,
}

impl Attribute {
    /// `None` for an attribute to ignore: one that is unknown, out of place, or newer than the class file.
    fn recognize(name: Name<'_>, owner: Owner, parser: &Parser<'_, '_>) -> Option<Attribute> {
        use Attribute::*;
        let (attribute, since) = match (owner, name.0) {
            (Owner::Code, b"LineNumberTable") => (LineNumberTable, 45),
            (Owner::Code, b"LocalVariableTable") => (LocalVariableTable, 45),
            (Owner::Code, b"LocalVariableTypeTable") => (LocalVariableTypeTable, 49),
            (Owner::Code, b"StackMapTable") => (StackMapTable, 50),
            (Owner::Code, _) => return None,
            (Owner::Method, b"Code") => (Code, 45),
            (Owner::Method, b"Exceptions") => (Exceptions, 45),
            (Owner::Method, b"MethodParameters") => (MethodParameters, 45),
            (Owner::Method, b"AnnotationDefault") => (AnnotationDefault, 49),
            (Owner::Method, b"RuntimeVisibleParameterAnnotations") => (ParameterAnnotations, 49),
            (Owner::Method, b"RuntimeInvisibleParameterAnnotations") => (InvisibleParameterAnnotations, 49),
            (Owner::Class, b"SourceDebugExtension") => (SourceDebugExtension, 45),
            (Owner::StaticField, b"ConstantValue") => (ConstantValue, 45),
            (Owner::Class, b"SourceFile") => (SourceFile, 45),
            (Owner::Class, b"InnerClasses") => (InnerClasses, 45),
            (Owner::Class, b"EnclosingMethod") => (EnclosingMethod, 49),
            (Owner::Class, b"BootstrapMethods") => (BootstrapMethods, 51),
            (Owner::Class, b"NestHost") => (NestHost, 55),
            (Owner::Class, b"NestMembers") => (NestMembers, 55),
            (Owner::Class, b"Record") => (Record, 60),
            (Owner::Class, b"PermittedSubclasses") => (PermittedSubclasses, 61),
            (Owner::Class, b"LoadableDescriptors") if parser.knows_values => (LoadableDescriptors, 69),
            (Owner::Class, b"org.longship.ValueClasses") if parser.version.is_preview() => (ValueClasses, 69),
            (_, b"Signature") => (Signature, 49),
            (_, b"RuntimeVisibleAnnotations") => (Annotations, 49),
            (_, b"RuntimeVisibleTypeAnnotations") => (TypeAnnotations, 49),
            (_, b"RuntimeInvisibleAnnotations") => (InvisibleAnnotations, 49),
            (_, b"RuntimeInvisibleTypeAnnotations") => (InvisibleTypeAnnotations, 49),
            (_, b"Deprecated" | b"Synthetic") if owner != Owner::RecordComponent => (Marker, 45),
            _ => return None,
        };
        (parser.version.major >= since).then_some(attribute)
    }

    fn may_repeat(self) -> bool {
        use Attribute::*;
        matches!(self, LineNumberTable | LocalVariableTable | LocalVariableTypeTable | Marker)
    }
}

/// The attributes that classes, fields, methods and record components share.
#[derive(Default)]
pub(super) struct Common<'a> {
    pub signature: Option<Name<'a>>,
    pub annotations: Option<&'a [u8]>,
    pub type_annotations: Option<&'a [u8]>,
}

impl<'a> Parser<'_, 'a> {
    /// Reads a table of attributes. `specific` gets those peculiar to the owner, and must consume their contents.
    pub(super) fn attributes(
        &self,
        reader: &mut Reader<'a>,
        owner: Owner,
        mut specific: impl FnMut(Attribute, &mut Reader<'a>) -> Result<()>,
    ) -> Result<Common<'a>> {
        let mut common = Common::default();
        let mut seen = 0u32;
        for _ in 0..reader.u16()? {
            let name = self.utf8(reader.u16()?)?;
            let length = reader.u32()?;
            let contents = &mut Reader::new(reader.bytes(length as usize)?);
            let Some(attribute) = Attribute::recognize(name, owner, self) else { continue };
            let bit = 1 << attribute as u32;
            require!(seen & bit == 0 || attribute.may_repeat(), "Multiple {name} attributes");
            seen |= bit;
            match attribute {
                Attribute::Marker => {}
                Attribute::InvisibleAnnotations
                | Attribute::InvisibleParameterAnnotations
                | Attribute::InvisibleTypeAnnotations => _ = take_rest(contents),
                Attribute::Signature => common.signature = Some(self.utf8(contents.u16()?)?),
                Attribute::Annotations => common.annotations = Some(take_rest(contents)),
                Attribute::TypeAnnotations => common.type_annotations = Some(take_rest(contents)),
                _ => specific(attribute, contents)?,
            }
            require!(contents.rest.is_empty(), "Wrong {name} attribute length {length}");
        }
        Ok(common)
    }
}

pub(super) fn take_rest<'a>(reader: &mut Reader<'a>) -> &'a [u8] {
    std::mem::take(&mut reader.rest)
}
