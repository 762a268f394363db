//! The `Code` attribute. Its tables stay raw, since few are ever read.

use crate::reader::{Reader, optional, rows};

/// A method's undecoded code. Offsets here are bytecode indices.
#[derive(Clone, Debug, Default)]
pub struct Code<'a> {
    pub max_stack: u16,
    pub max_locals: u16,
    pub bytes: &'a [u8],
    /// The rest of the attribute, from the exception table's count on.
    tables: &'a [u8],
    /// Where the contents of each [`Table`]'s attribute start in `tables`, or 0. Their length is in the four bytes before that.
    starts: [u32; 4],
    /// A method may have several attributes with line numbers or with local variables. Only then are their rows copied, to join them.
    joined: Option<Box<[Vec<u8>; 4]>>,
}

/// An attribute of the code that is kept.
#[derive(Copy, Clone)]
pub(crate) enum Table {
    StackMap,
    LineNumbers,
    LocalVariables,
    LocalVariableTypes,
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

impl<'a> Code<'a> {
    /// `tables` starts with a whole exception table.
    pub(crate) fn new(max_stack: u16, max_locals: u16, bytes: &'a [u8], tables: &'a [u8]) -> Self {
        Self { max_stack, max_locals, bytes, tables, ..Self::default() }
    }

    /// `contents` are those of an attribute in `tables`.
    pub(crate) fn add_table(&mut self, table: Table, contents: &'a [u8]) {
        if self.starts[table as usize] == 0 {
            self.starts[table as usize] = (contents.as_ptr().addr() - self.tables.as_ptr().addr()) as u32;
            return;
        }
        let first = self.rows_of_first(table);
        let joined = &mut self.joined.get_or_insert_default()[table as usize];
        if joined.is_empty() {
            joined.extend_from_slice(first);
        }
        joined.extend_from_slice(&contents[size_of::<u16>()..]);
    }

    fn contents(&self, table: Table) -> Option<&'a [u8]> {
        let (before, from) = self.tables.split_at(self.starts[table as usize] as usize);
        from.get(..u32::from_be_bytes(*before.last_chunk()?) as usize)
    }

    fn rows_of_first(&self, table: Table) -> &'a [u8] {
        self.contents(table).map_or(&[], |contents| &contents[size_of::<u16>()..])
    }

    /// The rows of all attributes of that kind, without a count.
    pub(crate) fn table(&self, table: Table) -> &[u8] {
        let joined = self.joined.as_ref().map(|joined| joined[table as usize].as_slice());
        joined.filter(|rows| !rows.is_empty()).unwrap_or_else(|| self.rows_of_first(table))
    }

    /// The contents of the `StackMapTable` attribute, starting with its count.
    pub fn stack_map_table(&self) -> Option<&'a [u8]> {
        self.contents(Table::StackMap)
    }

    pub fn handlers(&self) -> impl ExactSizeIterator<Item = RawHandler> + Clone {
        rows(Reader::new(self.tables).table(8).unwrap_or_default()).map(|[start, end, target, class]| RawHandler {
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
        let mut earlier = rows(self.table(Table::LineNumbers)).filter(|&[start, _]| start <= bci);
        let nearest = earlier.clone().max_by_key(|&[start, _]| start);
        earlier.find(|&[start, _]| start == bci).or(nearest).map(|[_, line]| line)
    }

    /// Where each line starts, and its number.
    pub fn lines(&self) -> impl ExactSizeIterator<Item = (u16, u16)> {
        rows(self.table(Table::LineNumbers)).map(|[start, line]| (start, line))
    }

    /// The pool index of the variable's generic signature.
    pub fn signature_of(&self, variable: LocalVariable) -> Option<u16> {
        let key = [variable.start, variable.length, variable.name, variable.slot];
        let mut rows = rows(self.table(Table::LocalVariableTypes));
        rows.find_map(|[start, length, name, signature, slot]| {
            ([start, length, name, slot] == key).then_some(signature)
        })
    }

    pub fn local_variables(&self) -> impl ExactSizeIterator<Item = LocalVariable> + Clone {
        rows(self.table(Table::LocalVariables)).map(|[start, length, name, descriptor, slot]| LocalVariable {
            start,
            length,
            name,
            descriptor,
            slot,
        })
    }
}
