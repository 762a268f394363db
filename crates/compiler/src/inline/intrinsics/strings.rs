//! The parts of `String` that are more than one call of a kernel.

use super::Expansion;
use super::arrays::Elements;
use crate::edit::Test;
use crate::interface::Kernel;
use crate::ir::{Access, Alias, BinaryOp, Condition, Conversion, NodeId, Op, Repr, Storage};
use crate::types::Type;
use longship_abi::object;
use longship_classfile::Kind;

#[derive(Copy, Clone)]
pub(super) enum Operation {
    GetChar,
    PutChar,
    GetChars,
    Equals,
}

impl Expansion<'_, '_, '_> {
    pub(super) fn string(&mut self, operation: Operation) -> Option<()> {
        let arguments = self.checked_arguments()?;
        // The library checks the index before it calls these.
        let char_in_bytes = Access { alias: Alias::Element(Storage::I8), ..Access::element(Kind::Char) };
        let builder = &mut *self.builder;
        match (operation, &arguments[..]) {
            (Operation::GetChar, operands) => {
                let char = builder.load(char_in_bytes, operands, Type::of_kind(Kind::Char), true);
                self.give(Some(char))
            }
            (Operation::PutChar, &[bytes, index, char]) => {
                builder.store(char_in_bytes, &[bytes, char, index]);
                self.give(None)
            }
            (Operation::GetChars, &[bytes, from, end, chars, to]) => {
                let (count, size) = (builder.binary(BinaryOp::Subtract, end, from), builder.array_length(bytes));
                let lengths = [builder.binary_by(BinaryOp::ShiftRight, size, 1), builder.array_length(chars)];
                self.expect_not_negative(&[from, end, to])?;
                self.expect_brief(Kind::Char, count)?;
                self.expect_within(from, count, lengths[0])?;
                self.expect_within(to, count, lengths[1])?;
                self.copy_elements(
                    Kind::Char,
                    [Elements { array: bytes, index: from }, Elements { array: chars, index: to }],
                    count,
                );
                self.give(None)
            }
            (_, arrays) => self.equals([arrays[0], arrays[1]]),
        }
    }

    /// One word holds the length and the first bytes, or padding, and settles most comparisons without a call.
    fn equals(&mut self, arrays: [NodeId; 2]) -> Option<()> {
        const REST: u32 = object::ARRAY_LENGTH + 8;
        let (builder, returns) = (&mut *self.builder, &mut self.exits.returns);
        let (no, yes) = (builder.int(0), builder.int(1));
        let word = Access::at(Storage::I64, Alias::Element(Storage::I8), object::ARRAY_LENGTH);
        let [first, second] = arrays.map(|array| builder.fixed_load(word, &[array], Type::full(Repr::Long)));
        builder.require(Test::Compare(Condition::Equal, first, second), 0.5, returns, Some(no))?;
        let length = builder.convert(Conversion::Numeric, first, Repr::Int);
        let rest = builder.binary_by(BinaryOp::Subtract, length, (REST - object::array_base(Kind::Byte)).into());
        let has_more = builder.compare_with(Condition::Greater, rest, 0);
        builder.require(has_more, 0.7, returns, Some(yes))?;
        let (offset, size) = (builder.long(REST.into()), builder.convert(Conversion::ZeroExtend, rest, Repr::Long));
        let arguments = [arrays[0], offset, arrays[1], offset, size];
        let mismatch = builder.append(Op::Kernel(Kernel::Mismatch, Alias::Immutable), Repr::Long, &arguments, None);
        let is_equal = builder.compare_with(Condition::Less, mismatch, 0);
        builder.require(is_equal, 0.9, returns, Some(no))?;
        let has_not_declined = builder.compare_with(Condition::Equal, mismatch, -1);
        self.expect(has_not_declined)?;
        self.give(Some(yes))
    }
}
