//! Just enough of the annotation format (JVMS 4.7.16) to tell which annotations are present.

use crate::reader::Reader;
use crate::{ConstantPool, Name};

const MAX_NESTING: u32 = 64;

pub(crate) const LOOSELY_CONSISTENT: &str = "Ljdk/internal/vm/annotation/LooselyConsistentValue;";
pub(crate) const NULL_RESTRICTED: &str = "Ljdk/internal/vm/annotation/NullRestricted;";

pub(crate) fn is_annotated(raw: Option<&[u8]>, pool: &ConstantPool<'_>, descriptor: &str) -> bool {
    raw.is_some_and(|raw| annotation_types(raw, pool).any(|name| name == descriptor))
}

/// The type descriptors of the annotations in a `RuntimeVisibleAnnotations` attribute.
///
/// The list ends at the first annotation that is malformed or nests values more than 64 deep.
pub fn annotation_types<'a>(raw: &[u8], pool: &ConstantPool<'a>) -> impl Iterator<Item = Name<'a>> {
    let mut reader = Reader::new(raw);
    let count = reader.u16().unwrap_or(0);
    (0..count).map_while(move |_| pool.utf8(read_annotation(&mut reader, MAX_NESTING)?)).fuse()
}

/// The string that is the first element of the annotation with this type. It is empty if there is no such element.
pub fn annotation_text<'a>(raw: &[u8], pool: &ConstantPool<'a>, descriptor: &str) -> Option<Name<'a>> {
    let mut reader = Reader::new(raw);
    for _ in 0..reader.u16().ok()? {
        let annotation = reader.rest;
        if pool.utf8(read_annotation(&mut reader, MAX_NESTING)?)? == descriptor {
            return match annotation[..annotation.len() - reader.rest.len()] {
                [_, _, _, _, _, _, b's', high, low, ..] => pool.utf8(u16::from_be_bytes([high, low])),
                _ => Some(Name::default()),
            };
        }
    }
    None
}

/// Steps over one annotation and returns the pool index of its type.
fn read_annotation(reader: &mut Reader<'_>, nesting_left: u32) -> Option<u16> {
    let type_index = reader.u16().ok()?;
    for _ in 0..reader.u16().ok()? {
        let _element_name = reader.u16().ok()?;
        skip_value(reader, nesting_left)?;
    }
    Some(type_index)
}

fn skip_value(reader: &mut Reader<'_>, nesting_left: u32) -> Option<()> {
    let nesting_left = nesting_left.checked_sub(1)?;
    match reader.u8().ok()? {
        b'B' | b'C' | b'D' | b'F' | b'I' | b'J' | b'S' | b'Z' | b's' | b'c' => reader.bytes(2).ok().map(drop),
        b'e' => reader.bytes(4).ok().map(drop),
        b'@' => read_annotation(reader, nesting_left).map(drop),
        b'[' => (0..reader.u16().ok()?).try_for_each(|_| skip_value(reader, nesting_left)),
        _ => None,
    }
}
