//! The classes that a `StackMapTable` gives to locals.

use crate::reader::{Reader, Truncated};
use crate::{AccessFlags, ClassFile, Kind, MethodDescriptor, MethodInfo, Name};

/// A local's slots, and its class if it holds null or a constructed object.
type Local<'a> = (u16, Option<Name<'a>>);

impl<'a> ClassFile<'a> {
    /// The locals with a class in the frame that is declared at `bci`, by slot. They mean something only in a method that has
    /// passed the type checker.
    pub fn declared_locals(&self, method: &MethodInfo<'a>, bci: u16) -> Vec<(u16, Name<'a>)> {
        let locals = self.frame_at(method, bci).unwrap_or_default();
        let slots = locals.iter().scan(0u16, |next, local| Some(std::mem::replace(next, next.saturating_add(local.0))));
        slots.zip(&locals).filter_map(|(slot, local)| Some((slot, local.1?))).collect()
    }

    fn frame_at(&self, method: &MethodInfo<'a>, wanted: u16) -> Result<Vec<Local<'a>>, Truncated> {
        let receiver = (!method.access.contains(AccessFlags::STATIC))
            .then(|| (1, Some(self.name).filter(|_| method.name != "<init>")));
        let parameters = MethodDescriptor::new(method.descriptor).parameters();
        let parameters =
            parameters.map(|it| (it.kind().slots(), it.class_name().filter(|_| it.kind() == Kind::Reference)));
        let mut locals: Vec<_> = receiver.into_iter().chain(parameters).collect();
        let reader = &mut Reader::new(method.code.as_ref().and_then(|code| code.stack_map_table()).unwrap_or_default());
        let mut next_bci = 0;
        for _ in 0..reader.u16()? {
            let mut tag = reader.u8()?;
            if tag == 246 {
                reader.table(2)?;
                tag = reader.u8()?;
            }
            let bci = next_bci + u32::from(if tag < 128 { u16::from(tag % 64) } else { reader.u16()? });
            match tag {
                248..=250 => locals.truncate(locals.len().saturating_sub(usize::from(251 - tag))),
                252..=254 => locals.extend(self.read_locals((tag - 251).into(), reader)?),
                255 => locals = self.read_locals(reader.u16()?, reader)?,
                _ => {}
            }
            if bci == wanted.into() {
                return Ok(locals);
            }
            self.read_locals(if tag == 255 { reader.u16()? } else { matches!(tag, 64..128 | 247).into() }, reader)?;
            next_bci = bci + 1;
        }
        Ok(Vec::new())
    }

    fn read_locals(&self, count: u16, reader: &mut Reader<'_>) -> Result<Vec<Local<'a>>, Truncated> {
        let local = |_| {
            Ok(match reader.u8()? {
                3 | 4 => (2, None),
                7 => (1, self.pool.class_name(reader.u16()?)),
                8 => reader.u16().map(|_| (1, None))?,
                _ => (1, None),
            })
        };
        (0..count).map(local).collect()
    }
}
