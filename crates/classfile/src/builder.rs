//! Assembles small class files for tests. It checks nothing, so it can make malformed ones too.

use crate::pool::tag;
use crate::{AccessFlags, ReferenceKind, Version, encode_modified_utf8};

/// An attribute's name and contents.
pub type Attribute<'a> = (&'a str, &'a [u8]);

/// The contents of a `Code` attribute.
#[derive(Copy, Clone, Default)]
pub struct CodeSpec<'a> {
    pub max_stack: u16,
    pub max_locals: u16,
    pub bytes: &'a [u8],
    /// Start, end and target as bytecode indices, and the pool index of the class caught or 0.
    pub handlers: &'a [[u16; 4]],
    pub attributes: &'a [Attribute<'a>],
}

impl<'a> CodeSpec<'a> {
    pub fn new(max_stack: u16, max_locals: u16, bytes: &'a [u8]) -> Self {
        CodeSpec { max_stack, max_locals, bytes, ..CodeSpec::default() }
    }
}

/// A class under construction. The methods that add a constant return its pool index, and reuse an equal entry.
#[derive(Clone)]
pub struct ClassBuilder {
    pub version: Version,
    pub access: AccessFlags,
    pub this_class: u16,
    pub super_class: u16,
    pub interfaces: Vec<u16>,
    /// Unusable entries are empty.
    pool: Vec<Vec<u8>>,
    fields: Vec<Vec<u8>>,
    methods: Vec<Vec<u8>>,
    attributes: Vec<Vec<u8>>,
}

impl ClassBuilder {
    /// A public class of the latest version that extends `java/lang/Object`.
    pub fn new(name: &str) -> Self {
        let mut class = ClassBuilder {
            version: Version { major: Version::LATEST_MAJOR, minor: 0 },
            access: AccessFlags::PUBLIC | AccessFlags::SUPER,
            this_class: 0,
            super_class: 0,
            interfaces: Vec::new(),
            pool: vec![Vec::new()],
            fields: Vec::new(),
            methods: Vec::new(),
            attributes: Vec::new(),
        };
        class.this_class = class.class(name);
        class.super_class = class.class("java/lang/Object");
        class
    }

    /// Adds any entry, given its tag and the bytes after the tag.
    pub fn constant(&mut self, tag: u8, contents: &[u8]) -> u16 {
        let entry = [&[tag], contents].concat();
        if let Some(index) = self.pool.iter().position(|known| *known == entry) {
            return index as u16;
        }
        let index = self.pool.len() as u16;
        self.pool.push(entry);
        if matches!(tag, tag::LONG | tag::DOUBLE) {
            self.pool.push(Vec::new());
        }
        index
    }

    pub fn utf8(&mut self, text: &str) -> u16 {
        let bytes = encode_modified_utf8(text.encode_utf16());
        self.constant(tag::UTF8, &[words(&[bytes.len() as u16]), bytes].concat())
    }

    pub fn integer(&mut self, value: i32) -> u16 {
        self.constant(tag::INTEGER, &value.to_be_bytes())
    }

    pub fn float(&mut self, value: f32) -> u16 {
        self.constant(tag::FLOAT, &value.to_be_bytes())
    }

    pub fn long(&mut self, value: i64) -> u16 {
        self.constant(tag::LONG, &value.to_be_bytes())
    }

    pub fn double(&mut self, value: f64) -> u16 {
        self.constant(tag::DOUBLE, &value.to_be_bytes())
    }

    pub fn class(&mut self, name: &str) -> u16 {
        self.text_constant(tag::CLASS, name)
    }

    pub fn string(&mut self, text: &str) -> u16 {
        self.text_constant(tag::STRING, text)
    }

    pub fn method_type(&mut self, descriptor: &str) -> u16 {
        self.text_constant(tag::METHOD_TYPE, descriptor)
    }

    pub fn name_and_type(&mut self, name: &str, descriptor: &str) -> u16 {
        let contents = words(&[self.utf8(name), self.utf8(descriptor)]);
        self.constant(tag::NAME_AND_TYPE, &contents)
    }

    pub fn field_ref(&mut self, class: &str, name: &str, descriptor: &str) -> u16 {
        self.member_ref(tag::FIELD_REF, class, name, descriptor)
    }

    pub fn method_ref(&mut self, class: &str, name: &str, descriptor: &str) -> u16 {
        self.member_ref(tag::METHOD_REF, class, name, descriptor)
    }

    pub fn interface_method_ref(&mut self, class: &str, name: &str, descriptor: &str) -> u16 {
        self.member_ref(tag::INTERFACE_METHOD_REF, class, name, descriptor)
    }

    pub fn method_handle(&mut self, kind: ReferenceKind, reference: u16) -> u16 {
        self.constant(tag::METHOD_HANDLE, &[vec![kind as u8], words(&[reference])].concat())
    }

    /// A call site if the descriptor is a method's, and a dynamic constant otherwise.
    pub fn dynamic(&mut self, bootstrap: u16, name: &str, descriptor: &str) -> u16 {
        let contents = words(&[bootstrap, self.name_and_type(name, descriptor)]);
        self.constant(if descriptor.starts_with('(') { tag::INVOKE_DYNAMIC } else { tag::DYNAMIC }, &contents)
    }

    pub fn field(&mut self, access: AccessFlags, name: &str, descriptor: &str, attributes: &[Attribute<'_>]) {
        let field = self.member(access, name, descriptor, attributes);
        self.fields.push(field);
    }

    /// Adds a method that has code and no other attribute.
    pub fn method(&mut self, access: AccessFlags, name: &str, descriptor: &str, code: CodeSpec<'_>) {
        let contents = self.code(code);
        self.method_with_attributes(access, name, descriptor, &[("Code", &contents)]);
    }

    pub fn method_with_attributes(
        &mut self,
        access: AccessFlags,
        name: &str,
        descriptor: &str,
        attributes: &[Attribute<'_>],
    ) {
        let method = self.member(access, name, descriptor, attributes);
        self.methods.push(method);
    }

    /// Encodes the contents of a `Code` attribute.
    pub fn code(&mut self, code: CodeSpec<'_>) -> Vec<u8> {
        let handlers: Vec<_> = code.handlers.iter().map(|handler| words(handler)).collect();
        let limits = words(&[code.max_stack, code.max_locals]);
        [limits, with_length(code.bytes), counted(&handlers), self.attribute_table(code.attributes)].concat()
    }

    /// Adds an attribute to the class.
    pub fn attribute(&mut self, name: &str, contents: &[u8]) {
        let attribute = self.encode_attribute((name, contents));
        self.attributes.push(attribute);
    }

    /// The class file.
    pub fn finish(&self) -> Vec<u8> {
        [
            words(&[0xCAFE, 0xBABE, self.version.minor, self.version.major]),
            counted(&self.pool),
            words(&[self.access.bits(), self.this_class, self.super_class, self.interfaces.len() as u16]),
            words(&self.interfaces),
            counted(&self.fields),
            counted(&self.methods),
            counted(&self.attributes),
        ]
        .concat()
    }

    fn text_constant(&mut self, tag: u8, text: &str) -> u16 {
        let text = self.utf8(text);
        self.constant(tag, &text.to_be_bytes())
    }

    fn member_ref(&mut self, tag: u8, class: &str, name: &str, descriptor: &str) -> u16 {
        let contents = words(&[self.class(class), self.name_and_type(name, descriptor)]);
        self.constant(tag, &contents)
    }

    fn member(&mut self, access: AccessFlags, name: &str, descriptor: &str, attributes: &[Attribute<'_>]) -> Vec<u8> {
        [words(&[access.bits(), self.utf8(name), self.utf8(descriptor)]), self.attribute_table(attributes)].concat()
    }

    fn attribute_table(&mut self, attributes: &[Attribute<'_>]) -> Vec<u8> {
        counted(&attributes.iter().map(|&attribute| self.encode_attribute(attribute)).collect::<Vec<_>>())
    }

    fn encode_attribute(&mut self, (name, contents): Attribute<'_>) -> Vec<u8> {
        [words(&[self.utf8(name)]), with_length(contents)].concat()
    }
}

/// Two-byte values in class file order, of which most attributes consist.
pub fn words(values: &[u16]) -> Vec<u8> {
    values.iter().flat_map(|value| value.to_be_bytes()).collect()
}

fn counted(items: &[Vec<u8>]) -> Vec<u8> {
    [words(&[items.len() as u16]), items.concat()].concat()
}

fn with_length(bytes: &[u8]) -> Vec<u8> {
    [&(bytes.len() as u32).to_be_bytes(), bytes].concat()
}
