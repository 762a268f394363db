//! Checks of names and descriptors.
//!
//! A 64 kB string can be referred to many thousand times at a few bytes each. Results are remembered by pool
//! index, so that parsing stays linear.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;

use super::Result;
use crate::error::require;
use crate::{ConstantPool, FieldType, MethodDescriptor, Name};

#[derive(Copy, Clone)]
pub(super) enum Spelling {
    ClassOrArrayName,
    FieldName,
    MethodName,
    FieldDescriptor,
    MethodDescriptor,
}

#[derive(Copy, Clone, Default)]
struct Known {
    /// A bit for each `Spelling` that the entry has passed.
    spellings: u8,
    /// The result of `identity`, or 0.
    identity: u16,
}

pub(super) struct SpellingChecker<'a> {
    known: Vec<Cell<Known>>,
    identities: RefCell<HashMap<Name<'a>, u16>>,
}

impl<'a> SpellingChecker<'a> {
    pub fn new(pool: &ConstantPool<'a>) -> Self {
        SpellingChecker { known: vec![Cell::default(); pool.len()], identities: RefCell::default() }
    }

    /// Checks `text`, the entry at `index`.
    pub fn check(&self, index: u16, text: Name<'a>, spelling: Spelling) -> Result<()> {
        let known = &self.known[usize::from(index)];
        let bit = 1 << spelling as u8;
        if known.get().spellings & bit != 0 {
            return Ok(());
        }
        let (is_legal, what) = match spelling {
            Spelling::ClassOrArrayName if text.0.starts_with(b"[") => (FieldType::parse(text).is_some(), "class name"),
            Spelling::ClassOrArrayName => (text.is_class_name(), "class name"),
            Spelling::FieldName => (text.is_field_name(), "field name"),
            Spelling::MethodName => (text.is_method_name(), "method name"),
            Spelling::FieldDescriptor => (FieldType::parse(text).is_some(), "field signature"),
            Spelling::MethodDescriptor => (MethodDescriptor::parse(text).is_some(), "method signature"),
        };
        require!(is_legal, "Illegal {what} \"{text}\"");
        known.update(|known| Known { spellings: known.spellings | bit, ..known });
        Ok(())
    }

    /// A number that is the same for all entries with the same text as `text`, the entry at `index`.
    pub fn identity(&self, index: u16, text: Name<'a>) -> u16 {
        let known = &self.known[usize::from(index)];
        if known.get().identity == 0 {
            let identity = *self.identities.borrow_mut().entry(text).or_insert(index);
            known.update(|known| Known { identity, ..known });
        }
        known.get().identity
    }
}
