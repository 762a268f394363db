//! The `Code` attribute. Its tables stay raw, since few are ever read.

use std::borrow::Cow;

use crate::reader::{optional, rows};

/// A method's undecoded code. Offsets here are bytecode indices.
#[derive(Clone, Debug, Default)]
pub struct Code<'a> {
    pub max_stack: u16,
    pub max_locals: u16,
    pub bytes: &'a [u8],
    /// The contents of the `StackMapTable` attribute, starting with its count.
    pub stack_map_table: Option<&'a [u8]>,
    pub(crate) exception_table: &'a [u8],
    // A method may have several of each of these attributes. Only then are their rows copied, to join them.
    pub(crate) line_number_table: Cow<'a, [u8]>,
    pub(crate) local_variable_table: Cow<'a, [u8]>,
}

/// A row of the exception table. `end` is exclusive.
#[derive(Copy, Clone, Debug, PartialEq, Eq)]
pub struct RawHandler {
    pub start: u16,
    pub end: u16,
    pub target: u16,
    pub catch_type: Option<u16>,
}

/// A row of the `LocalVariableTable`. `name` and `descriptor` are pool indices.
#[derive(Copy, Clone, Debug, PartialEq, Eq)]
pub struct LocalVariable {
    pub start: u16,
    pub length: u16,
    pub name: u16,
    pub descriptor: u16,
    pub slot: u16,
}

impl Code<'_> {
    pub fn handlers(&self) -> impl ExactSizeIterator<Item = RawHandler> + Clone {
        rows(self.exception_table).map(|[start, end, target, class]| RawHandler {
            start,
            end,
            target,
            catch_type: optional(class),
        })
    }

    /// The source line of the instruction at `bci`.
    pub fn line_at(&self, bci: u16) -> Option<u16> {
        // Rows are in no particular order. As in the JDK's stack traces, ties go to the first row that starts
        // at `bci`, or else to the last of the nearest.
        let mut earlier = rows(&self.line_number_table).filter(|&[start, _]| start <= bci);
        let nearest = earlier.clone().max_by_key(|&[start, _]| start);
        earlier.find(|&[start, _]| start == bci).or(nearest).map(|[_, line]| line)
    }

    pub fn local_variables(&self) -> impl ExactSizeIterator<Item = LocalVariable> + Clone {
        rows(&self.local_variable_table).map(|[start, length, name, descriptor, slot]| LocalVariable {
            start,
            length,
            name,
            descriptor,
            slot,
        })
    }

    /// The rows of every `LocalVariableTable`, ten bytes each, without a count.
    pub fn local_variable_table(&self) -> &[u8] {
        &self.local_variable_table
    }
}
