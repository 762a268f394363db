//! Lets the VM stand in front of one method of a class.

use crate::pool::tag;
use crate::reader::{Reader, Truncated};
use crate::{AccessFlags, Constant, ConstantPool};

/// Skips a field or a method, and returns its flags, name and descriptor.
fn member(reader: &mut Reader<'_>) -> Result<[u16; 3], Truncated> {
    let head = [reader.u16()?, reader.u16()?, reader.u16()?];
    for _ in 0..reader.u16()? {
        let (_name, length) = (reader.u16()?, reader.u32()?);
        reader.bytes(length as usize)?;
    }
    Ok(head)
}

/// The class file with a native method in place of the first one called `name`, which goes by the ASCII name `moved` instead. `None`
/// if there is no such method, or the file is malformed.
pub fn interpose_native(bytes: &[u8], name: &str, moved: &str) -> Option<Vec<u8>> {
    const POOL_COUNT: usize = 8;
    let mut reader = Reader::new(bytes);
    let (_magic, _minor, major) = (reader.u32().ok()?, reader.u16().ok()?, reader.u16().ok()?);
    let place = |reader: &Reader<'_>| bytes.len() - reader.rest.len();
    let (pool, pool_end) = (ConstantPool::read(bytes, &mut reader, major).ok()?, place(&reader));
    let (_flags_and_classes, _interfaces) = (reader.bytes(6).ok()?, reader.table(2).ok()?);
    for _ in 0..reader.u16().ok()? {
        member(&mut reader).ok()?;
    }
    let (methods, count) = (place(&reader), reader.u16().ok()?);
    let is_wanted = |index| matches!(pool.get(index), Some(Constant::Utf8(text)) if text == name);
    let mut heads = (0..count).map_while(|_| Some((place(&reader), member(&mut reader).ok()?)));
    let (start, [flags, name, descriptor]) = heads.find(|(_, head)| is_wanted(head[1]))?;

    let new_name = pool.len() as u16;
    let words = |words: &[u16]| words.iter().flat_map(|word| word.to_be_bytes()).collect::<Vec<_>>();
    let parts = [
        &bytes[..POOL_COUNT],
        &words(&[new_name.checked_add(1)?]),
        &bytes[POOL_COUNT + 2..pool_end],
        &[tag::UTF8],
        &words(&[moved.len() as u16]),
        moved.as_bytes(),
        &bytes[pool_end..methods],
        &words(&[count.checked_add(1)?]),
        &bytes[methods + 2..start],
        &words(&[flags | AccessFlags::NATIVE.bits(), name, descriptor, 0]),
        &words(&[flags | AccessFlags::SYNTHETIC.bits(), new_name]),
        &bytes[start + 4..],
    ];
    Some(parts.concat())
}
