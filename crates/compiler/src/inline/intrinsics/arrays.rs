//! Making, copying, filling and comparing arrays.

use super::{Candidate, Expansion};
use crate::edit::{Builder, Join, Test};
use crate::interface::{ClassId, Kernel, KnownClass, KnownField, Packing, RuntimeCall};
use crate::ir::{Access, Alias, BinaryOp, Condition, Conversion, Definition, InternalOp, NodeId, Op, Repr, Storage};
use crate::types::{Objects, Type};
use longship_abi::{object, storage_shift};
use longship_classfile::Kind;

/// A copy of a constant size up to this is two loads and two stores.
const MAX_INLINE_COPY: i64 = 16;

/// Beyond this the native method of `Unsafe` is as fast, and gives up at the first fault in a mapped file. A kernel takes a signal
/// for each access.
const MAX_UNSAFE_BYTES: i64 = 16 << 10;

#[derive(Copy, Clone)]
pub(super) enum Operation {
    /// With the kind of both arrays' elements, if that is known.
    Copy(Option<Kind>),
    Clone(Kind),
    Fill(Kind),
    Length,
    New(ClassId),
    /// An array of the class that this `Class` object stands for, whose component type is the argument.
    NewLike(NodeId),
    Mismatch,
    /// Of `Unsafe`, for places in arrays or outside the heap.
    CopyMemory,
    SetMemory,
}

/// Elements from an index on.
#[derive(Copy, Clone)]
pub(in crate::inline) struct Elements {
    pub array: NodeId,
    pub index: NodeId,
}

impl Candidate<'_, '_> {
    pub(super) fn element_kind(&self, argument: usize) -> Option<Kind> {
        Some(self.editor.vm.class(self.objects(argument)?.class?).component?.kind)
    }

    /// The `Class` object whose `getComponentType()` an argument is.
    fn array_mirror(&self, argument: usize) -> Option<NodeId> {
        let load = self.editor.uncast(self.call.arguments[argument]);
        let Op::Load(Access { alias: Alias::Field(number), .. }) = self.editor.op(load) else { return None };
        let is_component = *self.editor.field(number) == *self.editor.vm.known_field(KnownField::ComponentType)?;
        is_component.then(|| self.editor.operands(load)[0])
    }
}

pub(super) fn copy(candidate: &Candidate) -> Option<super::Kind> {
    let kind = candidate.element_kind(0).filter(|&kind| candidate.element_kind(2) == Some(kind));
    (kind.is_some() || candidate.is_last_chance).then(|| Operation::Copy(kind).into())
}

pub(super) fn clone(candidate: &Candidate) -> Option<super::Kind> {
    let kind = candidate.element_kind(0).filter(|_| candidate.can_reexecute)?;
    Some(Operation::Clone(kind).into())
}

pub(super) fn fill(candidate: &Candidate) -> Option<super::Kind> {
    let kind = candidate.method.parameters.last()?.kind;
    // Null needs neither a store check nor a barrier.
    let is_plain = kind != Kind::Reference || candidate.editor.is_null(*candidate.call.arguments.last()?);
    (is_plain && candidate.has_vectors()).then(|| Operation::Fill(kind).into())
}

pub(super) fn new(candidate: &Candidate) -> Option<super::Kind> {
    if !candidate.can_reexecute {
        return None;
    }
    let operation = match candidate.editor.object_constant(candidate.call.arguments[0]) {
        Some(mirror) => Operation::New(candidate.editor.vm.array_class_for(mirror)?),
        None => Operation::NewLike(candidate.array_mirror(0)?),
    };
    Some(operation.into())
}

impl Expansion<'_, '_, '_> {
    pub(super) fn array(&mut self, operation: Operation) -> Option<()> {
        let result = match operation {
            Operation::Copy(kind) => self.array_copy(kind).map(|()| None)?,
            Operation::Clone(kind) => Some(self.clone_array(kind)?),
            Operation::Fill(kind) => self.fill(kind).map(|()| None)?,
            Operation::Length => self.object_argument(0).map(|array| Some(self.builder.array_length(array)))?,
            Operation::New(class) => {
                self.expect_not_negative(&[self.argument(1)])?;
                let (length, state) = (self.argument(1), self.call.state_before(self.builder));
                Some(self.builder.new_array(class, length, Some(state)))
            }
            Operation::NewLike(mirror) => Some(self.new_array_like(mirror)?),
            Operation::Mismatch => Some(self.mismatch()?),
            Operation::CopyMemory => {
                self.write_memory(Kernel::CopyBytes, &self.call.arguments[1..], 4).map(|()| None)?
            }
            Operation::SetMemory => {
                let pattern = self.repeated(Kind::Byte, self.argument(4));
                let arguments = [self.argument(1), self.argument(2), self.argument(3), pattern];
                self.write_memory(Kernel::Fill, &arguments, 2).map(|()| None)?
            }
        };
        self.give(result)
    }

    /// Calls a kernel that may write anywhere, if its argument with this index is a small size.
    fn write_memory(&mut self, kernel: Kernel, arguments: &[NodeId], size: usize) -> Option<()> {
        let is_small = self.builder.compare_with(Condition::BelowOrEqual, arguments[size], MAX_UNSAFE_BYTES);
        self.expect(is_small)?;
        self.builder.append(Op::Kernel(kernel, Alias::Any), Repr::None, arguments, None);
        Some(())
    }

    pub(super) fn expect_not_negative(&mut self, values: &[NodeId]) -> Option<()> {
        let builder = &mut *self.builder;
        let doubtful: Vec<_> = values.iter().copied().filter(|&value| builder.integers(value).min() < 0).collect();
        let Some(signs) = doubtful.into_iter().reduce(|a, b| builder.binary(BinaryOp::Or, a, b)) else {
            return Some(());
        };
        let test = builder.compare_with(Condition::GreaterOrEqual, signs, 0);
        self.expect(test)
    }

    /// None of the three is negative, so the sum cannot wrap as an unsigned number.
    pub(super) fn expect_within(&mut self, index: NodeId, count: NodeId, length: NodeId) -> Option<()> {
        let end = self.builder.binary(BinaryOp::Add, index, count);
        self.expect(Test::Compare(Condition::BelowOrEqual, end, length))
    }

    /// Expects a number of elements that is not negative, and that a kernel may take at once.
    pub(super) fn expect_brief(&mut self, kind: Kind, count: NodeId) -> Option<()> {
        let test = self.builder.compare_with(
            Condition::BelowOrEqual,
            count,
            (Kernel::MOST_BYTES >> storage_shift(kind)) as i64,
        );
        self.expect(test)
    }

    fn array_copy(&mut self, kind: Option<Kind>) -> Option<()> {
        let arguments = self.checked_arguments()?;
        let [source, target] = [0, 2].map(|at| self.builder.ty(arguments[at]).objects().and_then(Objects::exact_class));
        let words = source.filter(|_| source == target).and_then(|class| self.builder.word_elements(class));
        let Some(kind) = words.or(kind.filter(|&kind| kind != Kind::Reference)) else {
            let kind = kind.filter(|_| !self.builder.may_have_value_places(arguments[2]));
            let written = kind.map_or(Alias::Any, |kind| Access::element(kind).alias);
            return self.call_kernel(Kernel::CopyArray, written, &arguments).map(drop);
        };
        let (ends, count) =
            ([0, 2].map(|at| Elements { array: arguments[at], index: arguments[at + 1] }), arguments[4]);
        self.expect_not_negative(&[ends[0].index, ends[1].index])?;
        self.expect_brief(kind, count)?;
        for Elements { array, index } in ends {
            let length = self.builder.array_length(array);
            self.expect_within(index, count, length)?;
        }
        self.builder.copy_elements(kind, ends, count);
        Some(())
    }

    fn new_array(&mut self, kind: Kind, hub: NodeId, length: NodeId) -> NodeId {
        let state = self.call.state_before(self.builder);
        self.builder.append(Op::NewArray(kind), Repr::Reference, &[hub, length], Some(state))
    }

    /// A new object needs no barrier.
    fn clone_array(&mut self, kind: Kind) -> Option<NodeId> {
        let mut original = self.argument(0);
        let class = self.builder.ty(original).objects().and_then(|objects| objects.class);
        if let Some(class) = class.filter(|&class| self.builder.value_component(class).is_some()) {
            let has_class = self.builder.has_class(original, class);
            self.expect(has_class)?;
            original = self.builder.cast(original, Type::non_null(Objects::exactly(class)));
        }
        let kind = match self.builder.flat_elements(original).and_then(|elements| elements.packing) {
            Some(Packing::Integer(packed)) => packed,
            _ => self.expect_no_value_places(original).map(|()| kind)?,
        };
        let (hub, length, index) =
            (self.builder.hub_of(original), self.builder.array_length(original), self.builder.int(0));
        self.expect_brief(kind, length)?;
        let copy = self.new_array(kind, hub, length);
        self.builder.copy_elements(kind, [original, copy].map(|array| Elements { array, index }), length);
        let alike = self.builder.ty(original).objects().map_or(Objects::ANY, |it| Objects { constant: None, ..it });
        Some(self.builder.cast(copy, Type::non_null(alike)))
    }

    pub(super) fn expect_no_value_places(&mut self, object: NodeId) -> Option<()> {
        if !self.builder.may_have_value_places(object) {
            return Some(());
        }
        let hub = self.builder.hub_of(object);
        let is_plain = self.builder.has_no_value_places(hub);
        self.expect(is_plain)
    }

    fn new_array_like(&mut self, mirror: NodeId) -> Option<NodeId> {
        let (vm, builder) = (self.builder.vm, &mut *self.builder);
        let hub = builder.hub_of_mirror(mirror).expect("a VM that knows one field of `Class` knows the other");
        let component = builder.make(Definition::new(InternalOp::ComponentOf, Repr::Long, &[hub]));
        let holds_references = builder.compare_with(Condition::NotEqual, component, 0);
        self.expect(holds_references)?;
        let (length, mut join) = (self.argument(1), Join::default());
        self.expect_not_negative(&[length])?;
        if self.builder.has_values {
            let is_plain = self.builder.has_no_value_places(hub);
            let [plain, flat] = self.builder.fork(is_plain, 0.9);
            self.builder.place = flat;
            let state = self.call.state_before(self.builder);
            let array =
                self.builder.append(Op::Runtime(RuntimeCall::NewArray), Repr::Reference, &[hub, length], Some(state));
            join.add(self.builder.place, Some(self.builder.cast(array, Type::non_null(Objects::ANY))));
            self.builder.place = plain;
        }
        let array = self.new_array(Kind::Reference, hub, length);
        join.add(self.builder.place, Some(array));
        let array = self.builder.merge(join)??;
        let arrays = vm.array_class(vm.known_class(KnownClass::Object)).map(|class| Objects::instances_of(vm, class));
        Some(self.builder.cast_nullable(array, arrays.unwrap_or(Objects::ANY)))
    }

    fn fill(&mut self, kind: Kind) -> Option<()> {
        let array = self.object_argument(0)?;
        if kind == Kind::Reference {
            self.expect_no_value_places(array)?;
        }
        let length = self.builder.array_length(array);
        let (start, count, value) = match self.call.arguments[1..] {
            [start, end, value] => {
                self.expect(Test::Compare(Condition::BelowOrEqual, end, length))?;
                self.expect(Test::Compare(Condition::BelowOrEqual, start, end))?;
                (start, self.builder.binary(BinaryOp::Subtract, end, start), value)
            }
            _ => (self.builder.int(0), length, self.argument(1)),
        };
        self.expect_brief(kind, count)?;
        let arguments =
            [array, self.builder.offset_of(kind, start), self.builder.size_of(kind, count), self.repeated(kind, value)];
        self.builder.append(Op::Kernel(Kernel::Fill, Access::element(kind).alias), Repr::None, &arguments, None);
        Some(())
    }

    /// A `long` that is all copies of an element.
    fn repeated(&mut self, kind: Kind, value: NodeId) -> NodeId {
        let builder = &mut *self.builder;
        let bits = match kind {
            Kind::Reference => return builder.long(0),
            Kind::Long => return value,
            Kind::Double => return builder.convert(Conversion::Bits, value, Repr::Long),
            Kind::Float => builder.convert(Conversion::Bits, value, Repr::Int),
            _ => builder.narrowed_to(kind, value),
        };
        let (wide, mask) =
            (builder.convert(Conversion::ZeroExtend, bits, Repr::Long), (1 << (8 << storage_shift(kind))) - 1);
        let element = builder.binary_by(BinaryOp::And, wide, mask);
        builder.binary_by(BinaryOp::Multiply, element, (u64::MAX / mask as u64) as i64)
    }

    /// The method may leave a tail for its caller to compare, and says so with the complement of its length: here -1.
    fn mismatch(&mut self) -> Option<NodeId> {
        let shift = self.argument(5);
        self.expect_not_negative(&[self.argument(4)])?;
        let (builder, mut arguments) = (&mut *self.builder, self.call.arguments[..5].to_vec());
        let count = builder.convert(Conversion::ZeroExtend, arguments[4], Repr::Long);
        arguments[4] = builder.binary(BinaryOp::ShiftLeft, count, shift);
        let offset = self.call_kernel(Kernel::Mismatch, Alias::Immutable, &arguments)?;
        let builder = &mut *self.builder;
        let index = builder.binary(BinaryOp::ShiftRight, offset, shift);
        let index = builder.convert(Conversion::Numeric, index, Repr::Int);
        Some(builder.cast(index, Type::range(-1, i32::MAX.into())))
    }
}

impl Builder<'_, '_> {
    /// The bytes of a number of elements, which is not negative.
    pub(in crate::inline) fn size_of(&mut self, kind: Kind, count: NodeId) -> NodeId {
        let count = self.convert(Conversion::ZeroExtend, count, Repr::Long);
        self.binary_by(BinaryOp::ShiftLeft, count, storage_shift(kind).into())
    }

    pub(in crate::inline) fn offset_of(&mut self, kind: Kind, index: NodeId) -> NodeId {
        let size = self.size_of(kind, index);
        self.binary_by(BinaryOp::Add, size, object::array_base(kind).into())
    }

    /// Copies from the first elements to the second, which are of the kind, with no check and no barrier.
    pub(in crate::inline) fn copy_elements(&mut self, kind: Kind, [source, target]: [Elements; 2], count: NodeId) {
        let (size, alias) = (self.size_of(kind, count), Access::element(kind).alias);
        let [from, to] = [source, target].map(|it| self.offset_of(kind, it.index));
        match self.integer_constant(size) {
            Some(0) => {}
            Some(size @ 1..=MAX_INLINE_COPY) if kind != Kind::Reference => {
                // Two parts, which may overlap, cover it. Both are read before either is written.
                let storage = Storage::of_size(size.min(8) as u32);
                let mut parts = vec![0, size as u32 - storage.size()];
                parts.dedup();
                let access = |offset| Access::at(storage, alias, offset).indexed(0);
                let load = |&offset| self.fixed_load(access(offset), &[source.array, from], Type::full(storage.repr()));
                let values: Vec<_> = parts.iter().map(load).collect();
                for (offset, value) in parts.into_iter().zip(values) {
                    self.store(access(offset), &[target.array, value, to]);
                }
            }
            _ => {
                let arguments = [source.array, from, target.array, to, size];
                self.append(Op::Kernel(Kernel::CopyBytes, alias), Repr::None, &arguments, None);
            }
        }
    }
}
