//! The types in the current frame, and the checked ways to read and change them.

use super::method::Checker;
use super::strict::Unset;
use super::types::{Type, push_slots};
use super::{Checked, ill_typed, ill_typed_because};
use crate::{Kind, StackOp};

pub(super) const BAD_OPERAND: &str = "Bad type on operand stack";

#[derive(Default)]
pub(super) struct Frame {
    /// Those past the end are `Top`.
    pub locals: Vec<Type>,
    pub stack: Vec<Type>,
    /// A constructor has yet to call another.
    pub is_this_uninitialized: bool,
    /// The strict fields that it has yet to set.
    pub unset: Unset,
    /// Changes whenever the locals do, so that a handler is checked once for each state of them.
    pub revision: u32,
}

impl Frame {
    pub fn local(&self, slot: usize) -> Type {
        self.locals.get(slot).copied().unwrap_or(Type::Top)
    }

    pub fn set_local(&mut self, slot: u16, value: Type) {
        let slot = usize::from(slot);
        if self.local(slot) == value {
            return;
        }
        let end = slot + 1 + usize::from(value.is_wide());
        self.locals.resize(self.locals.len().max(end), Type::Top);
        self.locals[slot..end].fill(Type::Top);
        self.locals[slot] = value;
        if let Some(below) = self.locals[..slot].last_mut().filter(|below| below.is_wide()) {
            *below = Type::Top;
        }
        self.revision += 1;
    }

    pub fn replace(&mut self, old: Type, new: Type) {
        self.stack.iter_mut().filter(|slot| **slot == old).for_each(|slot| *slot = new);
        for slot in self.locals.iter_mut().filter(|slot| **slot == old) {
            *slot = new;
            self.revision += 1;
        }
    }
}

impl Checker<'_> {
    #[inline]
    pub(super) fn push(&mut self, value: Type) -> Checked {
        push_slots(&mut self.frame.stack, value);
        self.check_depth()
    }

    #[inline]
    fn check_depth(&self) -> Checked {
        if self.frame.stack.len() > self.max_stack { ill_typed("Operand stack overflow") } else { Ok(()) }
    }

    /// The first of the top `slots` slots.
    #[inline]
    pub(super) fn peek(&self, slots: usize) -> Checked<Type> {
        match self.frame.stack.len().checked_sub(slots) {
            Some(index) => Ok(self.frame.stack[index]),
            None => ill_typed("Operand stack underflow"),
        }
    }

    /// Pops a value that can stand for `expected`, and returns its own type.
    #[inline]
    pub(super) fn pop(&mut self, expected: Type) -> Checked<Type> {
        let slots = 1 + usize::from(expected.is_wide());
        let found = self.peek(slots)?;
        if !self.types.is_assignable(found, expected)? {
            return self.bad_operand(BAD_OPERAND, slots, &self.types.describe(expected));
        }
        self.frame.stack.truncate(self.frame.stack.len() - slots);
        Ok(found)
    }

    /// Pops a value of one slot that `fits`, which `wanted` puts in words.
    #[inline]
    pub(super) fn pop_if(&mut self, wanted: &str, fits: impl Fn(Type) -> bool) -> Checked<Type> {
        let found = self.peek(1)?;
        if !fits(found) {
            return self.bad_operand(BAD_OPERAND, 1, wanted);
        }
        self.frame.stack.pop();
        Ok(found)
    }

    /// A reference of any type passes, even an uninitialized one.
    #[inline]
    pub(super) fn pop_kind(&mut self, kind: Kind) -> Checked<Type> {
        if kind == Kind::Reference {
            self.pop_if("reference type", Type::is_reference)
        } else {
            self.pop(Type::of_kind(kind))
        }
    }

    #[cold]
    pub(super) fn bad_operand<T>(&self, headline: &'static str, slots: usize, wanted: &str) -> Checked<T> {
        let index = self.frame.stack.len() - slots;
        let found = self.types.describe(self.frame.stack[index]);
        ill_typed_because(
            headline,
            format!("Type {found} (current frame, stack[{index}]) is not assignable to {wanted}"),
        )
    }

    #[inline]
    pub(super) fn local(&self, kind: Kind, slot: u16) -> Checked<Type> {
        let (found, is_reference) = (self.frame.local(slot.into()), kind == Kind::Reference);
        if if is_reference { found.is_reference() } else { found == Type::of_kind(kind) } {
            return Ok(found);
        }
        let wanted = if is_reference { "reference type".into() } else { self.types.describe(Type::of_kind(kind)) };
        let found = self.types.describe(found);
        let reason = format!("Type {found} (current frame, locals[{slot}]) is not assignable to {wanted}");
        ill_typed_because("Bad local variable type", reason)
    }

    /// The slots that move, and those that they move past, must each be whole values.
    pub(super) fn shuffle(&mut self, op: StackOp) -> Checked {
        let (consumed, order) = op.shuffle();
        let consumed = usize::from(consumed);
        self.peek(consumed)?;
        let moved = if matches!(op, StackOp::Pop2 | StackOp::Dup2 | StackOp::Dup2X1 | StackOp::Dup2X2) { 2 } else { 1 };
        let (base, top) = (self.frame.stack.len() - consumed, self.frame.stack.len());
        let is_whole = |slots: &[Type]| matches!(slots, [wide, _] if wide.is_wide()) || !slots.contains(&Type::Top);
        for (group, depth) in [(top - moved..top, 1), (base..top - moved, moved + 1)] {
            if !is_whole(&self.frame.stack[group]) {
                return self.bad_operand(BAD_OPERAND, depth, "category1 type");
            }
        }
        for &source in order {
            self.frame.stack.push(self.frame.stack[base + usize::from(source)]);
        }
        self.frame.stack.drain(base..top);
        self.check_depth()
    }
}
