//! The constant pool. Entries are decoded when asked for: most never are.

use std::fmt;
use std::sync::atomic::{AtomicU16, Ordering::Relaxed};

use crate::error::require;
use crate::reader::{Reader, Truncated};
use crate::{FormatError, Kind, MethodDescriptor, Name};

pub(crate) mod tag {
    pub const UTF8: u8 = 1;
    pub const INTEGER: u8 = 3;
    pub const FLOAT: u8 = 4;
    pub const LONG: u8 = 5;
    pub const DOUBLE: u8 = 6;
    pub const CLASS: u8 = 7;
    pub const STRING: u8 = 8;
    pub const FIELD_REF: u8 = 9;
    pub const METHOD_REF: u8 = 10;
    pub const INTERFACE_METHOD_REF: u8 = 11;
    pub const NAME_AND_TYPE: u8 = 12;
    pub const METHOD_HANDLE: u8 = 15;
    pub const METHOD_TYPE: u8 = 16;
    pub const DYNAMIC: u8 = 17;
    pub const INVOKE_DYNAMIC: u8 = 18;
    pub const MODULE: u8 = 19;
    pub const PACKAGE: u8 = 20;
}

/// A pool entry. Each `u16` is a pool index, except `bootstrap`, which indexes the bootstrap methods.
#[derive(Copy, Clone, Debug, PartialEq)]
pub enum Constant<'a> {
    Utf8(Name<'a>),
    Integer(i32),
    Float(f32),
    Long(i64),
    Double(f64),
    Class(u16),
    String(u16),
    FieldRef {
        class: u16,
        name_and_type: u16,
    },
    MethodRef {
        class: u16,
        name_and_type: u16,
    },
    InterfaceMethodRef {
        class: u16,
        name_and_type: u16,
    },
    NameAndType {
        name: u16,
        descriptor: u16,
    },
    MethodHandle {
        kind: ReferenceKind,
        reference: u16,
    },
    MethodType(u16),
    Dynamic {
        bootstrap: u16,
        name_and_type: u16,
    },
    InvokeDynamic {
        bootstrap: u16,
        name_and_type: u16,
    },
    Module(u16),
    Package(u16),
    /// Entry 0, and the entry after a long or a double.
    Unusable,
}

/// What a method handle does. The discriminants are those of the class file.
#[derive(Copy, Clone, Debug, PartialEq, Eq, Hash)]
#[repr(u8)]
pub enum ReferenceKind {
    GetField = 1,
    GetStatic,
    PutField,
    PutStatic,
    InvokeVirtual,
    InvokeStatic,
    InvokeSpecial,
    NewInvokeSpecial,
    InvokeInterface,
}

impl ReferenceKind {
    pub fn from_byte(byte: u8) -> Option<Self> {
        use ReferenceKind::*;
        let all = [
            GetField,
            GetStatic,
            PutField,
            PutStatic,
            InvokeVirtual,
            InvokeStatic,
            InvokeSpecial,
            NewInvokeSpecial,
            InvokeInterface,
        ];
        all.get(usize::from(byte).checked_sub(1)?).copied()
    }
}

/// A reference to a field or method.
#[derive(Copy, Clone, Debug, PartialEq, Eq)]
pub struct MemberRef<'a> {
    /// The pool index of the class.
    pub class: u16,
    pub name: Name<'a>,
    pub descriptor: Name<'a>,
    pub is_interface: bool,
}

/// A dynamic constant or call site.
#[derive(Copy, Clone, Debug, PartialEq, Eq)]
pub struct DynamicRef<'a> {
    /// An index into the class's bootstrap methods.
    pub bootstrap: u16,
    pub name: Name<'a>,
    pub descriptor: Name<'a>,
}

/// A class's constants. Accessors give `None` for an index out of range or an entry of another sort.
pub struct ConstantPool<'a> {
    /// The whole class file.
    bytes: &'a [u8],
    /// Where each entry's tag is. Unusable entries have 0: the first byte of the magic number is no tag.
    offsets: Box<[u32]>,
    /// For an entry that can be resolved, its `resolution_index`. For a text it remembers `call_shape`, so that a long descriptor is
    /// scanned once however often it is used.
    notes: Box<[AtomicU16]>,
    resolvable_count: u16,
    pub(crate) major_version: u16,
}

impl<'a> ConstantPool<'a> {
    /// Finds the entries. `reader` is a cursor in `bytes`, which is shorter than 4 GiB.
    pub(crate) fn read(bytes: &'a [u8], reader: &mut Reader<'a>, major_version: u16) -> Result<Self, FormatError> {
        let count = usize::from(reader.u16()?);
        require!(count > 0, "Illegal constant pool size 0");
        let mut offsets = vec![0; count].into_boxed_slice();
        let mut notes: Box<[_]> = (0..count).map(|_| AtomicU16::new(0)).collect();
        let (mut index, mut resolvable_count) = (1, 0);
        while index < count {
            offsets[index] = (bytes.len() - reader.rest.len()) as u32;
            let entry_tag = reader.u8()?;
            if is_resolvable(entry_tag) {
                *notes[index].get_mut() = resolvable_count;
                resolvable_count += 1;
            }
            let size = match entry_tag {
                tag::UTF8 => reader.u16()?.into(),
                tag::CLASS | tag::STRING => 2,
                tag::INTEGER | tag::FLOAT | tag::FIELD_REF..=tag::NAME_AND_TYPE => 4,
                tag::LONG | tag::DOUBLE => {
                    require!(index + 1 < count, "Invalid constant pool entry {index}");
                    index += 1;
                    8
                }
                tag::METHOD_HANDLE if major_version >= 51 => {
                    require!(ReferenceKind::from_byte(reader.u8()?).is_some(), "Bad method handle kind at {index}");
                    2
                }
                tag::METHOD_TYPE if major_version >= 51 => 2,
                tag::INVOKE_DYNAMIC if major_version >= 51 => 4,
                tag::MODULE | tag::PACKAGE if major_version >= 53 => 2,
                tag::DYNAMIC if major_version >= 55 => 4,
                other => return Err(FormatError::new(format_args!("Unknown constant tag {other}"))),
            };
            reader.bytes(size)?;
            index += 1;
        }
        Ok(ConstantPool { bytes, offsets, notes, resolvable_count, major_version })
    }

    /// One more than the highest index.
    #[expect(clippy::len_without_is_empty, reason = "entry 0 always exists")]
    pub fn len(&self) -> usize {
        self.offsets.len()
    }

    /// How many entries name something that a VM resolves: about one in three.
    pub fn resolvable_count(&self) -> usize {
        self.resolvable_count.into()
    }

    /// The place of such an entry among them.
    #[inline]
    pub fn resolution_index(&self, index: u16) -> Option<usize> {
        self.tag(index).filter(|&tag| is_resolvable(tag)).map(|_| self.notes[usize::from(index)].load(Relaxed).into())
    }

    #[inline]
    pub fn get(&self, index: u16) -> Option<Constant<'a>> {
        let (tag, reader) = self.entry(index)?;
        decode(tag, reader).ok()
    }

    #[inline]
    pub fn utf8(&self, index: u16) -> Option<Name<'a>> {
        let (tag::UTF8, mut reader) = self.entry(index)? else { return None };
        reader.table(1).ok().map(Name)
    }

    /// The internal name of a class, or the descriptor of an array class.
    #[inline]
    pub fn class_name(&self, index: u16) -> Option<Name<'a>> {
        let (tag::CLASS, mut reader) = self.entry(index)? else { return None };
        self.utf8(reader.u16().ok()?)
    }

    /// The text of a string constant.
    pub fn string(&self, index: u16) -> Option<Name<'a>> {
        let (tag::STRING, mut reader) = self.entry(index)? else { return None };
        self.utf8(reader.u16().ok()?)
    }

    /// A name and a descriptor.
    #[inline]
    pub fn name_and_type(&self, index: u16) -> Option<(Name<'a>, Name<'a>)> {
        let (tag::NAME_AND_TYPE, name, descriptor) = self.pair(index)? else { return None };
        Some((self.utf8(name)?, self.utf8(descriptor)?))
    }

    /// A field, method or interface method reference.
    pub fn member(&self, index: u16) -> Option<MemberRef<'a>> {
        let (tag @ tag::FIELD_REF..=tag::INTERFACE_METHOD_REF, class, name_and_type) = self.pair(index)? else {
            return None;
        };
        let (name, descriptor) = self.name_and_type(name_and_type)?;
        Some(MemberRef { class, name, descriptor, is_interface: tag == tag::INTERFACE_METHOD_REF })
    }

    /// A dynamic constant or call site.
    pub fn dynamic(&self, index: u16) -> Option<DynamicRef<'a>> {
        let (tag::DYNAMIC | tag::INVOKE_DYNAMIC, bootstrap, name_and_type) = self.pair(index)? else { return None };
        let (name, descriptor) = self.name_and_type(name_and_type)?;
        Some(DynamicRef { bootstrap, name, descriptor })
    }

    /// The parameter slots and result kind of the method descriptor at `index`, if it has at most 255 slots.
    pub(crate) fn call_shape(&self, index: u16) -> Option<(u16, Kind)> {
        let cache = self.notes.get(usize::from(index)).filter(|_| self.tag(index) == Some(tag::UTF8))?;
        if let [result @ 1..=u8::MAX, slots] = cache.load(Relaxed).to_be_bytes() {
            return Some((slots.into(), Kind::ALL[usize::from(result - 1)]));
        }
        let (slots, result) = MethodDescriptor::new(self.utf8(index)?).slots_and_result();
        cache.store(u16::from_be_bytes([result.kind() as u8 + 1, slots.try_into().ok()?]), Relaxed);
        Some((slots, result.kind()))
    }

    /// The entry's tag, which for an unusable entry is none of those in the specification.
    #[inline]
    pub fn tag(&self, index: u16) -> Option<u8> {
        self.entry(index).map(|(tag, _)| tag)
    }

    /// An entry's tag and the two indices after it, which mean something only if the tag says so.
    #[inline]
    pub(crate) fn pair(&self, index: u16) -> Option<(u8, u16, u16)> {
        let (tag, mut reader) = self.entry(index)?;
        Some((tag, reader.u16().ok()?, reader.u16().ok()?))
    }

    #[inline]
    fn entry(&self, index: u16) -> Option<(u8, Reader<'a>)> {
        let offset = *self.offsets.get(usize::from(index))?;
        let (&tag, rest) = self.bytes.get(offset as usize..)?.split_first()?;
        Some((tag, Reader::new(rest)))
    }
}

fn is_resolvable(tag: u8) -> bool {
    matches!(tag, tag::CLASS..=tag::INTERFACE_METHOD_REF | tag::METHOD_HANDLE..=tag::DYNAMIC)
}

fn decode(tag: u8, mut r: Reader<'_>) -> Result<Constant<'_>, Truncated> {
    Ok(match tag {
        tag::UTF8 => Constant::Utf8(Name(r.table(1)?)),
        tag::INTEGER => Constant::Integer(r.i32()?),
        tag::FLOAT => Constant::Float(f32::from_be_bytes(r.array()?)),
        tag::LONG => Constant::Long(i64::from_be_bytes(r.array()?)),
        tag::DOUBLE => Constant::Double(f64::from_be_bytes(r.array()?)),
        tag::CLASS => Constant::Class(r.u16()?),
        tag::STRING => Constant::String(r.u16()?),
        tag::FIELD_REF => Constant::FieldRef { class: r.u16()?, name_and_type: r.u16()? },
        tag::METHOD_REF => Constant::MethodRef { class: r.u16()?, name_and_type: r.u16()? },
        tag::INTERFACE_METHOD_REF => Constant::InterfaceMethodRef { class: r.u16()?, name_and_type: r.u16()? },
        tag::NAME_AND_TYPE => Constant::NameAndType { name: r.u16()?, descriptor: r.u16()? },
        tag::METHOD_HANDLE => match ReferenceKind::from_byte(r.u8()?) {
            Some(kind) => Constant::MethodHandle { kind, reference: r.u16()? },
            None => Constant::Unusable,
        },
        tag::METHOD_TYPE => Constant::MethodType(r.u16()?),
        tag::DYNAMIC => Constant::Dynamic { bootstrap: r.u16()?, name_and_type: r.u16()? },
        tag::INVOKE_DYNAMIC => Constant::InvokeDynamic { bootstrap: r.u16()?, name_and_type: r.u16()? },
        tag::MODULE => Constant::Module(r.u16()?),
        tag::PACKAGE => Constant::Package(r.u16()?),
        _ => Constant::Unusable,
    })
}

impl Clone for ConstantPool<'_> {
    fn clone(&self) -> Self {
        let notes = self.notes.iter().map(|note| AtomicU16::new(note.load(Relaxed))).collect();
        ConstantPool { offsets: self.offsets.clone(), notes, ..*self }
    }
}

impl fmt::Debug for ConstantPool<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_map().entries((1..self.len() as u16).filter_map(|index| Some((index, self.get(index)?)))).finish()
    }
}
