//! Where the arguments of a call travel: in registers while those last, and then on the stack.

use crate::convention::CallingConvention;
use longship_classfile::Kind;
use std::marker::PhantomData;

/// Where one argument travels.
#[derive(Copy, Clone, Debug, PartialEq, Eq, Hash)]
pub enum ArgumentPlace {
    Register(u8),
    FloatRegister(u8),
    /// The index of an 8-byte slot at the bottom of the caller's frame.
    Stack(u32),
}

/// Gives out the places of a call's arguments, in order.
#[derive(Clone, Debug)]
pub struct ArgumentPlaces<R> {
    integers: u8,
    floats: u8,
    stack_slots: u32,
    registers: PhantomData<R>,
}

impl<R> Default for ArgumentPlaces<R> {
    fn default() -> Self {
        Self { integers: 0, floats: 0, stack_slots: 0, registers: PhantomData }
    }
}

impl<R: CallingConvention> ArgumentPlaces<R> {
    /// The place of the next argument.
    pub fn next(&mut self, kind: Kind) -> ArgumentPlace {
        if kind.is_float() {
            if self.floats < R::FLOATS {
                self.floats += 1;
                return ArgumentPlace::FloatRegister(self.floats - 1);
            }
        } else if let Some(&register) = R::INTEGERS.get(usize::from(self.integers)) {
            self.integers += 1;
            return ArgumentPlace::Register(register);
        }
        self.stack_slots += 1;
        ArgumentPlace::Stack(self.stack_slots - 1)
    }

    /// The stack slots that the arguments so far take.
    pub fn stack_slots(&self) -> u32 {
        self.stack_slots
    }
}
