//! The parts of `String` that are more than one call of a kernel.

use super::Expansion;
use super::arrays::Elements;
use super::kernels::{BYTES, READS};
use crate::edit::Test;
use crate::interface::{Kernel, KnownClass};
use crate::ir::{Access, Alias, BinaryOp, Condition, Conversion, NodeId, Op, Repr, Storage};
use crate::types::Type;
use longship_abi::{object, storage_shift};
use longship_classfile::Kind;

#[derive(Copy, Clone)]
pub(super) enum Operation {
    GetChar,
    PutChar,
    GetChars,
    /// Of two arrays of bytes or of chars.
    Equals(Kind),
    /// Characters of this kind, which are in a `byte[]`, with chars in another.
    Compare(Kind),
    /// Copies chars into a new `byte[]`.
    ToBytes,
}

fn char_in_bytes() -> Access {
    Access { alias: BYTES, ..Access::element(Kind::Char) }
}

impl Expansion<'_, '_, '_> {
    pub(super) fn string(&mut self, operation: Operation) -> Option<()> {
        let arguments = self.checked_arguments()?;
        let builder = &mut *self.builder;
        match (operation, &arguments[..]) {
            // The library checks the index before it calls these two.
            (Operation::GetChar, &[bytes, index]) => {
                let char = self.char_at(bytes, index);
                self.give(Some(char))
            }
            (Operation::PutChar, &[bytes, index, char]) => {
                builder.store(char_in_bytes(), &[bytes, char, index]);
                self.give(None)
            }
            (Operation::GetChars, &[bytes, from, end, chars, to]) => {
                let (count, size) = (builder.binary(BinaryOp::Subtract, end, from), builder.array_length(bytes));
                let lengths = [builder.binary_by(BinaryOp::ShiftRight, size, 1), builder.array_length(chars)];
                self.expect_not_negative(&[from, end, to])?;
                self.expect_brief(Kind::Char, count)?;
                self.expect_within(from, count, lengths[0])?;
                self.expect_within(to, count, lengths[1])?;
                self.builder.copy_elements(
                    Kind::Char,
                    [Elements { array: bytes, index: from }, Elements { array: chars, index: to }],
                    count,
                );
                self.give(None)
            }
            (Operation::Equals(kind), &[first, second]) => self.equals(kind, [first, second]),
            (Operation::Compare(kind), &[text, chars, text_count, char_count]) => {
                self.compare(kind, [text, chars], [text_count, char_count])
            }
            (Operation::ToBytes, &[chars, from, count]) => self.chars_to_bytes(chars, from, count),
            _ => unreachable!("the table gives the descriptor"),
        }
    }

    fn char_at(&mut self, bytes: NodeId, index: NodeId) -> NodeId {
        self.builder.load(char_in_bytes(), &[bytes, index], Type::of_kind(Kind::Char), true)
    }

    fn chars_to_bytes(&mut self, chars: NodeId, from: NodeId, count: NodeId) -> Option<()> {
        self.expect_not_negative(&[from])?;
        self.expect_brief(Kind::Char, count)?;
        let length = self.builder.array_length(chars);
        self.expect_within(from, count, length)?;
        let state = self.call.state_before(self.builder);
        let class = self.builder.vm.known_class(KnownClass::PrimitiveArray(Kind::Byte));
        let length = self.builder.binary_by(BinaryOp::ShiftLeft, count, 1);
        let bytes = self.builder.new_array(class, length, Some(state));
        let start = self.builder.long(object::array_base(Kind::Byte).into());
        let arguments =
            [chars, self.builder.offset_of(Kind::Char, from), bytes, start, self.builder.size_of(Kind::Char, count)];
        self.builder.append(Op::Kernel(Kernel::CopyBytes, BYTES), Repr::None, &arguments, None);
        self.give(Some(bytes))
    }

    /// The first characters settle most comparisons without a call. The library has checked the counts against the arrays.
    fn compare(&mut self, kind: Kind, arrays: [NodeId; 2], counts: [NodeId; 2]) -> Option<()> {
        const INLINE_CHARACTERS: i32 = 4;
        let longer_by = self.builder.binary(BinaryOp::Subtract, counts[0], counts[1]);
        let count = self.builder.select(Condition::Less, counts, counts);
        for index in 0..INLINE_CHARACTERS {
            let has_more = self.builder.compare_with(Condition::Greater, count, index.into());
            self.builder.require(has_more, 0.9, &mut self.exits.returns, Some(longer_by))?;
            let index = self.builder.int(index);
            let difference = self.difference_at(kind, arrays, index);
            let is_equal = self.builder.compare_with(Condition::Equal, difference, 0);
            self.builder.require(is_equal, 0.6, &mut self.exits.returns, Some(difference))?;
        }

        let index = if kind == Kind::Byte {
            self.call_kernel(Kernel::MismatchBytesWithChars, READS, &[arrays[0], arrays[1], count])?
        } else {
            let offset = self.builder.long(object::array_base(kind).into());
            let size = self.builder.size_of(kind, count);
            let found = self.call_kernel(Kernel::Mismatch, READS, &[arrays[0], offset, arrays[1], offset, size])?;
            self.builder.binary_by(BinaryOp::ShiftRight, found, 1)
        };
        let index = self.builder.convert(Conversion::Numeric, index, Repr::Int);
        let differs = self.builder.compare_with(Condition::GreaterOrEqual, index, 0);
        self.builder.require(differs, 0.8, &mut self.exits.returns, Some(longer_by))?;
        let difference = self.difference_at(kind, arrays, index);
        self.give(Some(difference))
    }

    /// A character of this kind in the first array, less the char in the second.
    fn difference_at(&mut self, kind: Kind, [text, chars]: [NodeId; 2], index: NodeId) -> NodeId {
        let first = if kind == Kind::Byte {
            let byte = self.builder.load(Access::element(kind), &[text, index], Type::of_kind(kind), true);
            self.builder.binary_by(BinaryOp::And, byte, 0xff)
        } else {
            self.char_at(text, index)
        };
        let second = self.char_at(chars, index);
        self.builder.binary(BinaryOp::Subtract, first, second)
    }

    /// One word holds the length and the first bytes, or padding. With the next it settles most comparisons without a call.
    fn equals(&mut self, kind: Kind, arrays: [NodeId; 2]) -> Option<()> {
        const REST: u32 = object::ARRAY_LENGTH + 8;
        let (builder, returns) = (&mut *self.builder, &mut self.exits.returns);
        let (no, yes) = (builder.int(0), builder.int(1));
        builder.require(Test::Compare(Condition::NotEqual, arrays[0], arrays[1]), 0.9, returns, Some(yes))?;
        let word = Access::at(Storage::I64, Access::element(kind).alias, object::ARRAY_LENGTH);
        let [first, second] = arrays.map(|array| builder.fixed_load(word, &[array], Type::full(Repr::Long)));
        builder.require(Test::Compare(Condition::Equal, first, second), 0.5, returns, Some(no))?;
        let length = builder.convert(Conversion::Numeric, first, Repr::Int);
        let in_word = (REST - object::array_base(kind)) >> storage_shift(kind);
        let rest = builder.binary_by(BinaryOp::Subtract, length, in_word.into());
        let has_more = builder.compare_with(Condition::Greater, rest, 0);
        builder.require(has_more, 0.7, returns, Some(yes))?;
        let fits_next_word = builder.compare_with(Condition::LessOrEqual, rest, 8 >> storage_shift(kind));
        let [short, long] = builder.branch(fits_next_word, 0.7);
        if builder.enter(short).is_some() {
            let next = Access { offset: REST as i32, ..word };
            let words = arrays.map(|array| builder.fixed_load(next, &[array], Type::full(Repr::Long)));
            if builder.require(Test::Compare(Condition::Equal, words[0], words[1]), 0.8, returns, Some(no)).is_some() {
                returns.add(builder.place, Some(yes));
            }
        }
        builder.enter(long)?;
        let offset = builder.long(REST.into());
        let size = self.builder.size_of(kind, rest);
        let (builder, returns) = (&mut *self.builder, &mut self.exits.returns);
        let arguments = [arrays[0], offset, arrays[1], offset, size];
        let mismatch = builder.append(Op::Kernel(Kernel::Mismatch, Alias::Immutable), Repr::Long, &arguments, None);
        let is_equal = builder.compare_with(Condition::Less, mismatch, 0);
        builder.require(is_equal, 0.9, returns, Some(no))?;
        let has_not_declined = builder.compare_with(Condition::Equal, mismatch, -1);
        self.expect(has_not_declined)?;
        self.give(Some(yes))
    }
}
