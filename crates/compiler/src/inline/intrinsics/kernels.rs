//! The methods that are one call of a kernel.

use super::{Candidate, Expansion};
use crate::interface::Kernel;
use crate::ir::{Alias, Condition, Conversion, NodeId, Op, Repr, Storage};
use crate::types::Type;
use longship_classfile::Kind;
use smallvec::SmallVec;

/// The narrowest vectors that a kernel can work with.
pub(super) const MIN_VECTOR_BYTES: u32 = 16;

pub(super) const READS: Alias = Alias::Immutable;
pub(super) const BYTES: Alias = Alias::Element(Storage::I8);
pub(super) const CHARS: Alias = Alias::Element(Storage::U16);
pub(super) const SHORTS: Alias = Alias::Element(Storage::I16);
pub(super) const INTS: Alias = Alias::Element(Storage::I32);
pub(super) const LONGS: Alias = Alias::Element(Storage::I64);
pub(super) const FLOATS: Alias = Alias::Element(Storage::F32);
pub(super) const DOUBLES: Alias = Alias::Element(Storage::F64);

#[derive(Copy, Clone)]
pub(super) enum Operation {
    /// Takes the method's arguments and gives its result, whatever they are.
    Total(Kernel),
    /// Takes the method's arguments, and then the constant if there is one.
    Arrays(Kernel, Alias, Option<i32>),
}

pub(super) fn elementary_function(candidate: &Candidate) -> Option<super::Kind> {
    Some(Operation::Total(Kernel::for_math(&candidate.method.name, &candidate.method.descriptor)?).into())
}

impl Expansion<'_, '_, '_> {
    pub(super) fn kernel(&mut self, operation: Operation) -> Option<()> {
        let result = self.builder.vm.method(self.call.invoke.method).result.kind;
        let value = match operation {
            Operation::Total(kernel) => {
                self.builder.append(Op::Kernel(kernel, READS), Repr::of(result), &self.call.arguments, None)
            }
            Operation::Arrays(kernel, written, constant) => {
                let mut arguments = self.checked_arguments()?;
                if kernel == Kernel::Inflate {
                    // A concatenation copies an empty constant between any two operands.
                    let has_chars = self.builder.compare_with(Condition::NotEqual, arguments[4], 0);
                    self.builder.require(has_chars, 0.9, &mut self.exits.returns, None)?;
                }
                arguments.extend(constant.map(|constant| self.builder.int(constant)));
                let status = self.call_kernel(kernel, written, &arguments)?;
                let value = self.builder.convert(Conversion::Numeric, status, Repr::Int);
                if kernel == Kernel::Hash { value } else { self.builder.cast(value, Type::range(-1, i32::MAX.into())) }
            }
        };
        self.give((result != Kind::Void).then_some(value))
    }

    /// The arguments, of which none is expected to be null.
    pub(super) fn checked_arguments(&mut self) -> Option<SmallVec<[NodeId; 6]>> {
        self.call.arguments.iter().map(|&value| self.not_null(value)).collect()
    }

    /// Calls a kernel that may decline.
    pub(super) fn call_kernel(&mut self, kernel: Kernel, written: Alias, arguments: &[NodeId]) -> Option<NodeId> {
        let status = self.builder.append(Op::Kernel(kernel, written), Repr::Long, arguments, None);
        let is_done = self.builder.compare_with(Condition::NotEqual, status, Kernel::DECLINED);
        self.expect(is_done).map(|()| status)
    }
}
