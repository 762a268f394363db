//! The frames that a `StackMapTable` declares (JVMS 4.7.4).

use std::ops::Range;

use super::method::{Checker, TOO_COMPLEX};
use super::strict::Unset;
use super::types::{Type, push_slots};
use super::{Checked, Problem, ill_typed, malformed};
use crate::reader::{Reader, Truncated};
use crate::{Code, Instruction};

const EARLY_LARVAL: u8 = 246;
const MAX_TYPES: usize = 1 << 24;

#[derive(Clone)]
pub(super) struct DeclaredFrame {
    pub bci: u16,
    /// Both are ranges of [`StackMap::types`]. Frames share their locals where they can.
    pub locals: Range<usize>,
    pub stack: Range<usize>,
    pub is_this_uninitialized: bool,
    pub unset: Unset,
}

#[derive(Default)]
pub(super) struct StackMap {
    /// By ascending bytecode index.
    pub frames: Vec<DeclaredFrame>,
    pub types: Vec<Type>,
}

impl StackMap {
    /// The index of the frame at a bytecode index.
    pub fn find(&self, bci: u32) -> Option<usize> {
        self.frames.binary_search_by_key(&bci, |frame| frame.bci.into()).ok()
    }

    fn has_uninitialized_this(&self, slots: &Range<usize>) -> bool {
        self.types[slots.clone()].contains(&Type::UninitializedThis)
    }

    /// `locals` without its last `count` values.
    fn chop(&self, mut locals: Range<usize>, count: u8) -> Checked<Range<usize>> {
        for _ in 0..count {
            locals.end -= match self.types[locals.clone()] {
                [] => return bad_format("bad chop"),
                [.., wide, _] if wide.is_wide() => 2,
                _ => 1,
            };
        }
        Ok(locals)
    }
}

fn bad_format<T>(what: &str) -> Checked<T> {
    malformed(format!("StackMapTable format error: {what}"))
}

impl From<Truncated> for Box<Problem> {
    fn from(_: Truncated) -> Self {
        Box::new(Problem::Malformed("StackMapTable format error: access beyond the end of attribute".into()))
    }
}

impl Checker<'_> {
    /// The current frame must be the method's first.
    pub(super) fn read_stack_map(&mut self, code: &Code<'_>) -> Checked {
        self.map.frames.clear();
        let Some(table) = code.stack_map_table().filter(|table| !table.is_empty()) else { return Ok(()) };
        self.map.types.clone_from(&self.frame.locals);
        let (reader, mut locals, mut next_bci) = (&mut Reader::new(table), 0..self.map.types.len(), 0);
        let mut unset = self.frame.unset.clone();
        for _ in 0..reader.u16()? {
            let mut tag = reader.u8()?;
            let is_early_larval = tag == EARLY_LARVAL && self.class.knows_values;
            if is_early_larval {
                unset = self.read_unset_fields(reader)?;
                tag = reader.u8().unwrap_or(EARLY_LARVAL);
                if tag == EARLY_LARVAL {
                    return ill_typed("Early larval frame must be followed by a base frame");
                }
            }
            let delta = match tag {
                0..128 => u16::from(tag % 64),
                128..247 => return bad_format("reserved frame type"),
                247.. => reader.u16()?,
            };
            match tag {
                248..=250 => locals = self.map.chop(locals, 251 - tag)?,
                252..=254 => {
                    let start = if locals.end == self.map.types.len() { locals.start } else { self.map.types.len() };
                    if start != locals.start {
                        self.map.types.extend_from_within(locals);
                    }
                    locals = start..self.read_types(reader, (tag - 251).into())?.end;
                }
                255 => locals = reader.u16().map(|count| self.read_types(reader, count))??,
                _ => {}
            }
            let stack_count = if tag == 255 { reader.u16()? } else { matches!(tag, 64..128 | 247).into() };
            let stack = self.read_types(reader, stack_count)?;
            if locals.len() > code.max_locals.into() || stack.len() > self.max_stack {
                return bad_format("bad type array size");
            }
            self.charge(locals.len())?;
            if self.map.types.len() > MAX_TYPES {
                return ill_typed(TOO_COMPLEX);
            }
            let bci = next_bci + u32::from(delta);
            if self.instruction_at(bci).is_none() {
                return ill_typed("StackMapTable error: bad offset");
            }
            let is_this_uninitialized = [&locals, &stack].iter().any(|slots| self.map.has_uninitialized_this(slots));
            if is_early_larval && !is_this_uninitialized {
                return ill_typed("Cannot have uninitialized strict fields after class initialization");
            }
            self.map.frames.push(DeclaredFrame {
                bci: bci as u16,
                locals: locals.clone(),
                stack,
                is_this_uninitialized,
                unset: if is_this_uninitialized { unset.clone() } else { Unset::default() },
            });
            next_bci = bci + 1;
        }
        if reader.rest.is_empty() { Ok(()) } else { bad_format("wrong attribute size") }
    }

    fn read_types(&mut self, reader: &mut Reader<'_>, count: u16) -> Checked<Range<usize>> {
        let start = self.map.types.len();
        for _ in 0..count {
            let value = match reader.u8()? {
                0 => Type::Top,
                1 => Type::Int,
                2 => Type::Float,
                3 => Type::Double,
                4 => Type::Long,
                5 => Type::Null,
                6 => Type::UninitializedThis,
                7 => self.types.of_constant(reader.u16()?).map_or_else(|| bad_format("bad class index"), Ok)?,
                8 => match reader.u16()? {
                    bci if matches!(self.instruction_at(bci.into()), Some(Instruction::New(_))) => {
                        Type::Uninitialized(bci)
                    }
                    _ => return bad_format("bad offset for Uninitialized"),
                },
                _ => return bad_format("bad verification type"),
            };
            push_slots(&mut self.map.types, value);
        }
        Ok(start..self.map.types.len())
    }
}
