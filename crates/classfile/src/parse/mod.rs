//! The class file parser, with the format checks of JVMS 4.8.

mod attributes;
mod class_attributes;
mod members;
mod pool_checks;
mod spelling;

use std::collections::HashSet;

use self::spelling::{Spelling, SpellingChecker};
use crate::error::require;
use crate::pool::tag;
use crate::reader::{Reader, optional};
use crate::{AccessFlags, ClassFile, ConstantPool, FormatError, FormatErrorKind, Indices, Name, Version};

type Result<T> = std::result::Result<T, FormatError>;

impl<'a> ClassFile<'a> {
    /// Parses and checks a class file of less than 4 GiB.
    pub fn parse(bytes: &'a [u8]) -> Result<Self> {
        parse(bytes, true, false)
    }

    /// Parses one of the JDK's own classes. It checks structure, but not the spelling of names and descriptors,
    /// duplicate members, debug tables or references within the pool.
    pub fn parse_trusted(bytes: &'a [u8]) -> Result<Self> {
        parse(bytes, false, false)
    }
}

/// The mark is among the last bytes and bears on the first, so a file that turns out to have it is parsed again.
fn parse(bytes: &[u8], checked: bool, is_marked: bool) -> Result<ClassFile<'_>> {
    require!(u32::try_from(bytes.len()).is_ok(), "Size of 4 GiB or more");
    let reader = &mut Reader::new(bytes);
    let magic = reader.u32()?;
    require!(magic == 0xCAFE_BABE, "Incompatible magic value {magic}");
    let version = Version { minor: reader.u16()?, major: reader.u16()? };
    check_version(version)?;
    let knows_values = is_marked || version == Version::WITH_VALUES;
    let pool = ConstantPool::read(bytes, reader, version.major)?;
    let access = AccessFlags::of_class(reader.u16()?, version.major);
    require!(access.is_legal_for_class(version.major, knows_values), "Illegal class modifiers {:#X}", access.bits());

    let spelling = checked.then(|| SpellingChecker::new(&pool));
    let parser = Parser { pool: &pool, version, knows_values, access, spelling };
    let bootstrap_methods_needed = if checked { parser.check_pool()? } else { 0 };
    let this_class = reader.u16()?;
    let name = parser.non_array_class(this_class)?;
    let super_class = parser.super_class(reader.u16()?, name)?;
    let interfaces = parser.interfaces(reader)?;
    let fields = parser.fields(reader)?;
    let methods = parser.methods(reader)?;
    let (common, attributes) = parser.class_attributes(reader)?;
    require!(reader.rest.is_empty(), "Extra bytes at the end");
    require!(attributes.bootstrap_methods.len() >= bootstrap_methods_needed, "Missing bootstrap method");
    if attributes.is_marked && !knows_values {
        return parse(bytes, checked, true);
    }

    Ok(ClassFile {
        bytes,
        version,
        knows_values,
        loadable_descriptors: attributes.loadable_descriptors,
        pool,
        access,
        name,
        this_class,
        super_class,
        interfaces,
        fields,
        methods,
        source_file: attributes.source_file,
        source_debug_extension: attributes.source_debug_extension,
        signature: common.signature,
        nest_host: attributes.nest_host,
        nest_members: attributes.nest_members.unwrap_or_default(),
        permitted_subclasses: attributes.permitted_subclasses,
        inner_classes: attributes.inner_classes,
        enclosing_method: attributes.enclosing_method,
        record_components: attributes.record_components,
        bootstrap_methods: attributes.bootstrap_methods,
        annotations: common.annotations,
        type_annotations: common.type_annotations,
    })
}

fn check_version(version: Version) -> Result<()> {
    let Version { major, minor } = version;
    let latest = Version::LATEST_MAJOR;
    let message = if version == Version::WITH_VALUES {
        return Ok(());
    } else if major > latest {
        format!(
            "has been compiled by a more recent version of the Java Runtime (class file version {major}.{minor}); \
             the latest supported version is {latest}.0"
        )
    } else if major < 45 {
        format!("(class file version {major}.{minor}) has an invalid major version")
    } else if version.is_preview() && major != latest {
        format!("(class file version {major}.{minor}) needs the preview features of an earlier release")
    } else if major >= 56 && minor != 0 && !version.is_preview() {
        format!("(class file version {major}.{minor}) has an invalid non-zero minor version")
    } else {
        return Ok(());
    };
    Err(FormatError { kind: FormatErrorKind::UnsupportedClassVersion, message })
}

/// What is needed to read everything after the constant pool.
struct Parser<'p, 'a> {
    pool: &'p ConstantPool<'a>,
    version: Version,
    knows_values: bool,
    access: AccessFlags,
    /// `None` for a trusted class.
    spelling: Option<SpellingChecker<'a>>,
}

impl<'a> Parser<'_, 'a> {
    fn is_checked(&self) -> bool {
        self.spelling.is_some()
    }

    fn is_interface(&self) -> bool {
        self.access.contains(AccessFlags::INTERFACE)
    }

    fn is_value(&self) -> bool {
        self.access.is_value(self.knows_values)
    }

    fn super_class(&self, index: u16, name: Name<'a>) -> Result<Option<Name<'a>>> {
        let super_class = optional(index).map(|index| self.non_array_class(index)).transpose()?;
        let is_root = name == "java/lang/Object" || self.access.contains(AccessFlags::MODULE);
        require!(super_class.is_some() || is_root, "Invalid superclass index 0");
        require!(
            !self.is_interface() || super_class == Some("java/lang/Object".into()),
            "An interface's superclass must be java.lang.Object"
        );
        Ok(super_class)
    }

    fn interfaces(&self, reader: &mut Reader<'a>) -> Result<Vec<Name<'a>>> {
        let mut seen = HashSet::new();
        list(reader, |reader| {
            let name = self.non_array_class(reader.u16()?)?;
            require!(!self.is_checked() || seen.insert(name), "Duplicate interface name \"{name}\"");
            Ok(name)
        })
    }

    #[inline]
    fn utf8(&self, index: u16) -> Result<Name<'a>> {
        self.pool.utf8(index).ok_or_else(|| bad_index(index))
    }

    /// The text at `index`, which must be spelled as `spelling` says unless the class is trusted.
    #[inline]
    fn spelled(&self, index: u16, spelling: Spelling) -> Result<Name<'a>> {
        let text = self.utf8(index)?;
        if let Some(checker) = &self.spelling {
            checker.check(index, text, spelling)?;
        }
        Ok(text)
    }

    fn non_array_class(&self, index: u16) -> Result<Name<'a>> {
        let name = self.pool.class_name(index).ok_or_else(|| bad_index(index))?;
        require!(!name.0.starts_with(b"["), "Array class \"{name}\" where a class or interface is required");
        Ok(name)
    }

    /// Returns `index` if the entry there has the tag.
    fn tagged(&self, index: u16, tag: u8) -> Result<u16> {
        if self.pool.tag(index) == Some(tag) { Ok(index) } else { Err(bad_index(index)) }
    }

    fn tagged_or_zero(&self, index: u16, tag: u8) -> Result<Option<u16>> {
        optional(index).map(|index| self.tagged(index, tag)).transpose()
    }

    fn class_list(&self, reader: &mut Reader<'a>) -> Result<Indices<'a>> {
        let classes = Indices(reader.table(2)?);
        for index in classes.iter() {
            self.tagged(index, tag::CLASS)?;
        }
        Ok(classes)
    }
}

/// Reads a two-byte count and that many items.
fn list<'a, T>(reader: &mut Reader<'a>, mut item: impl FnMut(&mut Reader<'a>) -> Result<T>) -> Result<Vec<T>> {
    let count = usize::from(reader.u16()?);
    // No item is shorter than two bytes, so a false count cannot reserve memory out of proportion.
    let mut items = Vec::with_capacity(count.min(reader.rest.len() / 2));
    for _ in 0..count {
        items.push(item(reader)?);
    }
    Ok(items)
}

#[cold]
fn bad_index(index: u16) -> FormatError {
    FormatError::new(format_args!("Invalid constant pool index {index}"))
}
