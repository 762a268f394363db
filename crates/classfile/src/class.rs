//! A parsed class file. Every `u16` that stands for a constant is an index into its pool.
//!
//! Annotation fields hold the raw contents of the runtime-visible attributes, which is what reflection wants.

use crate::annotations::{LOOSELY_CONSISTENT, NULL_RESTRICTED, is_annotated};
use crate::reader::rows;
use crate::{AccessFlags, Code, ConstantPool, Name};

#[derive(Copy, Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Version {
    pub major: u16,
    pub minor: u16,
}

impl Version {
    /// The major version of JDK 25.
    pub const LATEST_MAJOR: u16 = 69;
    pub const PREVIEW_MINOR: u16 = 0xFFFF;
    /// The preview class files of JDK 28, which has value classes.
    pub const WITH_VALUES: Self = Self { major: 72, minor: Self::PREVIEW_MINOR };

    /// Whether the class needs `--enable-preview`. The parser leaves that check to the VM.
    pub fn is_preview(self) -> bool {
        self.major >= 56 && self.minor == Self::PREVIEW_MINOR
    }
}

/// A class, an interface, or (with [`AccessFlags::MODULE`]) a module descriptor, which the VM must not define.
#[derive(Clone, Debug)]
pub struct ClassFile<'a> {
    /// All that was parsed.
    pub bytes: &'a [u8],
    pub version: Version,
    /// Whether JEP 401 and JEP 539 apply: the version is [`Version::WITH_VALUES`], or it is the preview version of JDK 25
    /// and the class has the attribute `org.longship.ValueClasses`.
    pub knows_values: bool,
    /// Field descriptors, whose classes may be loaded early.
    pub loadable_descriptors: Indices<'a>,
    pub pool: ConstantPool<'a>,
    pub access: AccessFlags,
    pub name: Name<'a>,
    pub this_class: u16,
    pub super_class: Option<Name<'a>>,
    pub interfaces: Vec<Name<'a>>,
    pub fields: Vec<FieldInfo<'a>>,
    pub methods: Vec<MethodInfo<'a>>,
    pub source_file: Option<Name<'a>>,
    /// Maps lines to those of another language, for a debugger.
    pub source_debug_extension: Option<&'a [u8]>,
    pub signature: Option<Name<'a>>,
    pub nest_host: Option<u16>,
    pub nest_members: Indices<'a>,
    /// `Some` for a sealed class.
    pub permitted_subclasses: Option<Indices<'a>>,
    pub inner_classes: Vec<InnerClass<'a>>,
    pub enclosing_method: Option<EnclosingMethod>,
    /// `Some` if the class has a `Record` attribute.
    pub record_components: Option<Vec<RecordComponent<'a>>>,
    pub bootstrap_methods: Vec<BootstrapMethod<'a>>,
    pub annotations: Option<&'a [u8]>,
    pub type_annotations: Option<&'a [u8]>,
}

#[derive(Clone, Debug, Default)]
pub struct FieldInfo<'a> {
    pub access: AccessFlags,
    pub name: Name<'a>,
    pub descriptor: Name<'a>,
    /// The initial value. Only a static field has one.
    pub constant_value: Option<u16>,
    pub signature: Option<Name<'a>>,
    pub annotations: Option<&'a [u8]>,
    pub type_annotations: Option<&'a [u8]>,
}

#[derive(Clone, Debug, Default)]
pub struct MethodInfo<'a> {
    pub access: AccessFlags,
    pub name: Name<'a>,
    pub descriptor: Name<'a>,
    /// `None` exactly if the method is abstract or native.
    pub code: Option<Code<'a>>,
    pub signature: Option<Name<'a>>,
    /// See [`MethodInfo::details`].
    pub details: Option<Box<MethodDetails<'a>>>,
}

/// The attributes that most methods lack.
#[derive(Clone, Debug, Default)]
pub struct MethodDetails<'a> {
    /// The classes in the `throws` clause.
    pub exceptions: Indices<'a>,
    pub annotations: Option<&'a [u8]>,
    pub type_annotations: Option<&'a [u8]>,
    pub parameter_annotations: Option<&'a [u8]>,
    pub annotation_default: Option<&'a [u8]>,
    pub parameters: Option<Vec<MethodParameter>>,
}

impl<'a> MethodInfo<'a> {
    pub fn details(&self) -> &MethodDetails<'a> {
        static NONE: MethodDetails<'static> = MethodDetails {
            exceptions: Indices(&[]),
            annotations: None,
            type_annotations: None,
            parameter_annotations: None,
            annotation_default: None,
            parameters: None,
        };
        self.details.as_deref().unwrap_or(&NONE)
    }

    pub(crate) fn details_mut(&mut self) -> &mut MethodDetails<'a> {
        self.details.get_or_insert_default()
    }
}

/// Left unchecked: reflection reports a bad one, as a `MalformedParametersException`.
#[derive(Copy, Clone, Debug, PartialEq, Eq)]
pub struct MethodParameter {
    pub name: Option<u16>,
    pub access: AccessFlags,
}

#[derive(Copy, Clone, Debug, PartialEq, Eq)]
pub struct InnerClass<'a> {
    pub inner: u16,
    pub outer: Option<u16>,
    /// The simple name, which an anonymous class lacks.
    pub name: Option<Name<'a>>,
    pub access: AccessFlags,
}

#[derive(Copy, Clone, Debug, PartialEq, Eq)]
pub struct EnclosingMethod {
    pub class: u16,
    /// A name-and-type entry, or `None` inside an initializer.
    pub method: Option<u16>,
}

#[derive(Clone, Debug, Default)]
pub struct RecordComponent<'a> {
    pub name: Name<'a>,
    pub descriptor: Name<'a>,
    pub signature: Option<Name<'a>>,
    pub annotations: Option<&'a [u8]>,
    pub type_annotations: Option<&'a [u8]>,
}

#[derive(Copy, Clone, Debug, PartialEq, Eq)]
pub struct BootstrapMethod<'a> {
    /// A method handle entry.
    pub method: u16,
    pub arguments: Indices<'a>,
}

/// A list of pool indices, read in place.
#[derive(Copy, Clone, Debug, Default, PartialEq, Eq)]
pub struct Indices<'a>(pub(crate) &'a [u8]);

impl FieldInfo<'_> {
    /// Whether it must be set before `super()` is called or, if it is static, before it is read.
    pub fn is_strict(&self) -> bool {
        self.access.contains(AccessFlags::STRICT_INIT)
    }
}

impl ClassFile<'_> {
    /// The entries of the constant pool, as the file has them.
    pub fn pool_bytes(&self) -> &[u8] {
        const COUNT: usize = 8;
        let mut reader = crate::reader::Reader::new(&self.bytes[COUNT..]);
        ConstantPool::read(self.bytes, &mut reader, self.version.major).expect("it has been read before");
        &self.bytes[COUNT + size_of::<u16>()..self.bytes.len() - reader.rest.len()]
    }

    /// Whether it is a concrete or an abstract value class.
    pub fn is_value(&self) -> bool {
        self.access.is_value(self.knows_values)
    }

    /// Whether it is a value class that lets a race mix the fields of two of its values.
    pub fn is_loosely_consistent(&self) -> bool {
        self.is_value() && is_annotated(self.annotations, &self.pool, LOOSELY_CONSISTENT)
    }

    /// Whether one of its fields asks to refuse null. That counts only if its type is a concrete value class.
    pub fn is_null_restricted(&self, field: &FieldInfo<'_>) -> bool {
        self.knows_values && is_annotated(field.annotations, &self.pool, NULL_RESTRICTED)
    }

    /// A line of the class's source, as a stack trace gives it: `File.java:12`.
    pub fn source_place(&self, line: Option<u16>) -> String {
        match (self.source_file, line) {
            (Some(file), Some(line)) => format!("{file}:{line}"),
            (Some(file), None) => file.to_string(),
            (None, _) => "Unknown Source".into(),
        }
    }
}

impl<'a> Indices<'a> {
    pub fn iter(self) -> impl ExactSizeIterator<Item = u16> + Clone + use<'a> {
        rows(self.0).map(|[index]| index)
    }

    pub fn len(self) -> usize {
        self.0.len() / 2
    }

    pub fn is_empty(self) -> bool {
        self.0.is_empty()
    }

    pub fn to_vec(self) -> Vec<u16> {
        self.iter().collect()
    }
}
