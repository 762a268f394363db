//! Adds members to a class file and changes their flags, for the few classes that the VM has a part in.

use crate::pool::tag;
use crate::reader::{Reader, Truncated};
use crate::{AccessFlags, Constant, ConstantPool};

#[derive(Copy, Clone)]
struct Head {
    access: u16,
    name: u16,
    descriptor: u16,
}

#[derive(Clone)]
struct Member {
    head: Head,
    /// With their count.
    attributes: Vec<u8>,
}

/// A class file taken apart as far as its members.
pub struct Editor<'a> {
    versions: &'a [u8],
    pool: ConstantPool<'a>,
    pool_entries: Vec<u8>,
    /// Texts after the pool's own entries. They are ASCII.
    added_texts: Vec<String>,
    supertypes: &'a [u8],
    fields: Vec<Member>,
    methods: Vec<Member>,
    attributes: &'a [u8],
}

fn words(words: &[u16]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_be_bytes()).collect()
}

/// What `read` makes of the next bytes, and those bytes.
fn spanning<'a, T>(reader: &mut Reader<'a>, read: impl FnOnce(&mut Reader<'a>) -> T) -> (T, &'a [u8]) {
    let start = reader.rest;
    (read(reader), &start[..start.len() - reader.rest.len()])
}

fn read_members(reader: &mut Reader<'_>) -> Result<Vec<Member>, Truncated> {
    let skip_attribute = |reader: &mut Reader<'_>| {
        let (_name, length) = (reader.u16()?, reader.u32()?);
        reader.bytes(length as usize).map(drop)
    };
    let count = reader.u16()?;
    let read = |_| {
        let head = Head { access: reader.u16()?, name: reader.u16()?, descriptor: reader.u16()? };
        let (skipped, bytes) = spanning(reader, |reader| (0..reader.u16()?).try_for_each(|_| skip_attribute(reader)));
        skipped.map(|()| Member { head, attributes: bytes.to_vec() })
    };
    (0..count).map(read).collect()
}

impl<'a> Editor<'a> {
    /// `None` if the file is malformed.
    pub fn new(bytes: &'a [u8]) -> Option<Self> {
        let mut reader = Reader::new(bytes);
        let versions = reader.bytes(8).ok()?;
        let major = u16::from_be_bytes([versions[6], versions[7]]);
        let (pool, pool_bytes) = spanning(&mut reader, |reader| ConstantPool::read(bytes, reader, major));
        let (skipped, supertypes) = spanning(&mut reader, |reader| reader.bytes(6).and_then(|_| reader.table(2)));
        let (pool, _) = (pool.ok()?, skipped.ok()?);
        let (fields, methods) = (read_members(&mut reader).ok()?, read_members(&mut reader).ok()?);
        let (pool_entries, attributes) = (pool_bytes[2..].to_vec(), reader.rest);
        Some(Self { versions, pool, pool_entries, added_texts: Vec::new(), supertypes, fields, methods, attributes })
    }

    /// `finish` refuses a pool that has grown too large.
    fn add_text(&mut self, text: &str) -> u16 {
        self.added_texts.push(text.into());
        (self.pool.len() + self.added_texts.len() - 1) as u16
    }

    fn is_text(&self, index: u16, wanted: &str) -> bool {
        matches!(self.pool.get(index), Some(Constant::Utf8(text)) if text == wanted)
    }

    fn has(&self, members: &[Member], name: &str, descriptor: &str) -> bool {
        members.iter().any(|it| self.is_text(it.head.name, name) && self.is_text(it.head.descriptor, descriptor))
    }

    fn head(&mut self, access: AccessFlags, name: &str, descriptor: &str) -> Head {
        Head { access: access.bits(), name: self.add_text(name), descriptor: self.add_text(descriptor) }
    }

    /// Unless the class has that field.
    pub fn add_field(&mut self, access: AccessFlags, name: &str, descriptor: &str) {
        if !self.has(&self.fields, name, descriptor) {
            let head = self.head(access, name, descriptor);
            self.fields.push(Member { head, attributes: words(&[0]) });
        }
    }

    /// Adds an instance method without parameters or branches, unless the class has it. It may use one slot of the stack.
    pub fn add_method(&mut self, access: AccessFlags, name: &str, descriptor: &str, code: &[u8]) {
        if !self.has(&self.methods, name, descriptor) {
            let (head, attribute) = (self.head(access, name, descriptor), self.add_text("Code"));
            let body = [&words(&[1, 1, 0, code.len() as u16]), code, &words(&[0, 0])].concat();
            let attributes = [words(&[1, attribute, 0, body.len() as u16]), body].concat();
            self.methods.push(Member { head, attributes });
        }
    }

    /// Changes a string constant, or a name, for another of the same length. `None` if the class has none like it.
    pub fn replace_text<const N: usize>(mut self, old: &[u8; N], new: &[u8; N]) -> Option<Self> {
        let entry = [&[tag::UTF8][..], &words(&[N as u16]), old].concat();
        let end = self.pool_entries.windows(entry.len()).position(|bytes| bytes == entry)? + entry.len();
        self.pool_entries[end - N..end].copy_from_slice(new);
        Some(self)
    }

    pub fn let_methods_be_overridden(&mut self) {
        self.methods.iter_mut().for_each(|method| method.head.access &= !AccessFlags::FINAL.bits());
    }

    /// Puts a native method in place of the first one called `name`, which goes by `moved` instead. `None` if there is none.
    pub fn interpose_native(mut self, name: &str, moved: &str) -> Option<Self> {
        let index = self.methods.iter().position(|method| self.is_text(method.head.name, name))?;
        let (head, name) = (self.methods[index].head, self.add_text(moved));
        self.methods[index].head = Head { access: head.access | AccessFlags::SYNTHETIC.bits(), name, ..head };
        let head = Head { access: head.access | AccessFlags::NATIVE.bits(), ..head };
        self.methods.insert(index, Member { head, attributes: words(&[0]) });
        Some(self)
    }

    /// `None` if a table has outgrown the format.
    pub fn finish(self) -> Option<Vec<u8>> {
        let count = |count: usize| u16::try_from(count).ok().map(u16::to_be_bytes);
        let mut bytes = [self.versions, &count(self.pool.len() + self.added_texts.len())?, &self.pool_entries].concat();
        for text in &self.added_texts {
            bytes.extend([&[tag::UTF8][..], &count(text.len())?, text.as_bytes()].concat());
        }
        bytes.extend(self.supertypes);
        for members in [self.fields, self.methods] {
            bytes.extend(count(members.len())?);
            for Member { head, attributes } in members {
                bytes.extend([words(&[head.access, head.name, head.descriptor]), attributes].concat());
            }
        }
        bytes.extend(self.attributes);
        Some(bytes)
    }
}
