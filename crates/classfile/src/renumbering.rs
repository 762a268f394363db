//! Changing the pool indices in annotations (JVMS 4.7.16 to 4.7.22).

use crate::{ClassFile, Constant};

const MAX_NESTING: u32 = 64;

/// The attributes that hold annotations.
#[derive(Copy, Clone)]
enum Form {
    Annotations,
    TypeAnnotations,
    ParameterAnnotations,
    Default,
}

impl<'a> ClassFile<'a> {
    /// Replaces each index in the file's annotations by what `renumber` makes of it and its constant, so that they no longer
    /// refer to this file's pool. `keep` stores the new bytes. What follows a fault in an attribute stays as it is.
    pub fn renumber_annotations(
        &mut self,
        mut renumber: impl FnMut(u16, Option<Constant<'a>>) -> u16,
        mut keep: impl FnMut(Vec<u8>) -> &'a [u8],
    ) {
        let Self { pool, fields, methods, record_components, annotations, type_annotations, .. } = self;
        let mut rewrite = |raw: &mut Option<&'a [u8]>, form| {
            if let Some(raw) = raw {
                let mut bytes = raw.to_vec();
                Walk { rest: &mut bytes, renumber: &mut |index| renumber(index, pool.get(index)) }.attribute(form);
                *raw = keep(bytes);
            }
        };
        for method in methods.iter_mut().filter_map(|it| it.details.as_deref_mut()) {
            rewrite(&mut method.parameter_annotations, Form::ParameterAnnotations);
            rewrite(&mut method.annotation_default, Form::Default);
            rewrite(&mut method.annotations, Form::Annotations);
            rewrite(&mut method.type_annotations, Form::TypeAnnotations);
        }
        let holders = std::iter::once((annotations, type_annotations))
            .chain(fields.iter_mut().map(|it| (&mut it.annotations, &mut it.type_annotations)))
            .chain(record_components.iter_mut().flatten().map(|it| (&mut it.annotations, &mut it.type_annotations)));
        for (annotations, type_annotations) in holders {
            rewrite(annotations, Form::Annotations);
            rewrite(type_annotations, Form::TypeAnnotations);
        }
    }
}

struct Walk<'w> {
    rest: &'w mut [u8],
    renumber: &'w mut dyn FnMut(u16) -> u16,
}

impl Walk<'_> {
    fn skip(&mut self, count: usize) -> Option<()> {
        self.rest.split_off_mut(..count).map(drop)
    }

    fn u8(&mut self) -> Option<u8> {
        self.rest.split_off_first_mut().copied()
    }

    fn u16(&mut self) -> Option<u16> {
        Some(u16::from_be_bytes([self.u8()?, self.u8()?]))
    }

    fn index(&mut self) -> Option<()> {
        let bytes = self.rest.split_off_mut(..2)?;
        let index = (self.renumber)(u16::from_be_bytes([bytes[0], bytes[1]]));
        bytes.copy_from_slice(&index.to_be_bytes());
        Some(())
    }

    fn attribute(&mut self, form: Form) -> Option<()> {
        match form {
            Form::Annotations => (0..self.u16()?).try_for_each(|_| self.annotation(MAX_NESTING)),
            Form::TypeAnnotations => {
                (0..self.u16()?).try_for_each(|_| self.target().and_then(|()| self.annotation(MAX_NESTING)))
            }
            Form::ParameterAnnotations => (0..self.u8()?).try_for_each(|_| self.attribute(Form::Annotations)),
            Form::Default => self.value(MAX_NESTING),
        }
    }

    /// What a type annotation outside code is on, and the path to it.
    fn target(&mut self) -> Option<()> {
        let size = match self.u8()? {
            0x13..=0x15 => 0,
            0x00 | 0x01 | 0x16 => 1,
            0x10..=0x12 | 0x17 => 2,
            _ => return None,
        };
        self.skip(size)?;
        let steps = self.u8()?;
        self.skip(2 * usize::from(steps))
    }

    fn annotation(&mut self, nesting_left: u32) -> Option<()> {
        self.index()?;
        (0..self.u16()?).try_for_each(|_| self.index().and_then(|()| self.value(nesting_left)))
    }

    fn value(&mut self, nesting_left: u32) -> Option<()> {
        let nesting_left = nesting_left.checked_sub(1)?;
        match self.u8()? {
            b'e' => self.index().and_then(|()| self.index()),
            b'@' => self.annotation(nesting_left),
            b'[' => (0..self.u16()?).try_for_each(|_| self.value(nesting_left)),
            _ => self.index(),
        }
    }
}
