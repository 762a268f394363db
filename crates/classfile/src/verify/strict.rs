//! Strict instance fields (JEP 539): a constructor sets them before it calls its superclass's, and a final one never after.

use std::collections::BTreeSet;
use std::rc::Rc;

use super::method::Checker;
use super::{Checked, ill_typed};
use crate::reader::Reader;
use crate::{AccessFlags, FieldInfo, MemberRef, Name};

/// Strict fields, by their index in the class.
#[derive(Clone, Default)]
pub(super) struct Unset(Option<Rc<BTreeSet<usize>>>);

impl Unset {
    fn of(fields: BTreeSet<usize>) -> Self {
        Self((!fields.is_empty()).then(|| Rc::new(fields)))
    }

    pub fn count(&self) -> usize {
        self.0.as_ref().map_or(0, |fields| fields.len())
    }

    pub fn is_within(&self, other: &Self) -> bool {
        self.count() == 0 || self.0.as_ref().zip(other.0.as_ref()).is_some_and(|(own, other)| own.is_subset(other))
    }

    pub fn remove(&mut self, field: usize) {
        if let Some(fields) = &mut self.0 {
            Rc::make_mut(fields).remove(&field);
        }
    }
}

fn is_strict_instance_field(field: &FieldInfo<'_>) -> bool {
    field.is_strict() && !field.access.contains(AccessFlags::STATIC)
}

impl Checker<'_> {
    pub(super) fn strict_fields(&self) -> Unset {
        let fields = if self.class.knows_values { &self.class.fields[..] } else { &[] };
        Unset::of((0..fields.len()).filter(|&index| is_strict_instance_field(&fields[index])).collect())
    }

    /// The index of the class's own field with this name and descriptor.
    pub(super) fn own_field(&mut self, name: Name<'_>, descriptor: Name<'_>) -> Checked<Option<usize>> {
        self.charge(self.class.fields.len())?;
        Ok(self.class.fields.iter().position(|field| field.name == name && field.descriptor == descriptor))
    }

    /// The list at the start of an `early_larval` frame.
    pub(super) fn read_unset_fields(&mut self, reader: &mut Reader<'_>) -> Checked<Unset> {
        let mut unset = BTreeSet::new();
        for _ in 0..reader.u16()? {
            let Some((name, descriptor)) = self.class.pool.name_and_type(reader.u16()?) else {
                return ill_typed("Invalid constant pool index in early larval frame");
            };
            match self.own_field(name, descriptor)? {
                Some(index) if is_strict_instance_field(&self.class.fields[index]) => unset.insert(index),
                _ => return ill_typed("Strict fields not a subset of initial strict instance fields"),
            };
        }
        Ok(Unset::of(unset))
    }

    /// For a `putfield` on an object whose constructor has called another.
    pub(super) fn check_late_write(&mut self, member: MemberRef<'_>) -> Checked {
        if self.class.knows_values
            && self.class_constant(member.class) == self.own
            && let Some(index) = self.own_field(member.name, member.descriptor)?
            && self.class.fields[index].access.contains(AccessFlags::FINAL | AccessFlags::STRICT_INIT)
        {
            return ill_typed("Illegal use of putfield on a strict final field");
        }
        Ok(())
    }
}
