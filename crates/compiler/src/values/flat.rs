//! Fields and elements that hold a value object itself. A load makes a new object, which escape analysis mostly removes.

use crate::edit::{Builder, Editor, Join, Test};
use crate::interface::layout::{header, hub, object, thread};
use crate::interface::{ClassId, FieldInfo, Flat, Packing, RuntimeCall};
use crate::ir::{Access, Alias, BinaryOp, Condition, Conversion, Definition, InternalOp, NodeId, Op, Repr, Storage};
use crate::types::{Objects, Type};
use longship_classfile::Kind;
use std::rc::Rc;

/// A flat value that has been read, or that cannot change.
#[derive(Clone)]
pub(crate) enum FlatValue {
    Packed { class: ClassId, words: Vec<NodeId> },
    Spread { class: ClassId, holder: NodeId, field: Rc<FieldInfo> },
}

/// Which word of a packed value has the byte that is at this offset in an instance, and how far up.
fn place_of(offset: u32) -> (usize, i64) {
    let bit = u8::BITS * (offset - header::SIZE);
    ((bit / u64::BITS) as usize, (bit % u64::BITS).into())
}

impl Editor<'_> {
    /// Whether an array of this class, or of one below it, may be flat.
    fn has_flat_arrays(&self, class: ClassId, is_exact: bool) -> bool {
        let info = self.vm.class(class);
        let component = info.component.and_then(|component| component.class).map(|class| self.vm.class(class));
        let has_values_below =
            component.is_some_and(|it| it.is_interface || it.superclass.is_none() || it.is_value && it.is_abstract);
        info.packed_element.is_some() || has_values_below && !is_exact
    }

    pub(crate) fn may_be_flat_array(&self, reference: NodeId) -> bool {
        let objects = self.ty(reference).objects().filter(|_| self.has_values);
        objects.is_some_and(|objects| objects.class.is_none_or(|class| self.has_flat_arrays(class, objects.is_exact)))
    }

    /// The class of the elements and what they are packed into, if `array` is known to be flat.
    pub(crate) fn flat_elements(&self, array: NodeId) -> Option<(ClassId, Packing)> {
        let info = self.vm.class(self.ty(array).objects().filter(|_| self.has_values)?.class?);
        info.component?.class.zip(info.packed_element)
    }

    /// What the elements of an array of this class are stored as, if an `Op::NewArray` can make one.
    pub(crate) fn stored_kind(&self, array: ClassId) -> Option<Kind> {
        let info = self.vm.class(array);
        match info.packed_element {
            Some(packing) => (packing != Packing::Pair).then(|| packing.kind()),
            None => Some(info.component?.kind),
        }
    }

    /// The field of a holder that has the part of `flat` which is at `offset` in an instance.
    fn spread_part(&self, flat: &FieldInfo, offset: u32) -> Rc<FieldInfo> {
        self.vm.field_at_offset(flat.holder, false, flat.offset + offset - header::SIZE).expect("the VM has spread it")
    }

    pub(crate) fn field_access(&mut self, field: &Rc<FieldInfo>) -> Access {
        Access::at(Storage::of(field.declared.kind), self.field_alias(field), field.offset)
    }

    fn element_offset(&mut self, index: NodeId, first: u32, size: u32) -> NodeId {
        let index = self.convert(Conversion::ZeroExtend, index, Repr::Long);
        let distance = self.binary_by(BinaryOp::Multiply, index, size.into());
        self.binary_by(BinaryOp::Add, distance, first.into())
    }

    /// The offset that the element would have in an array of references.
    pub(crate) fn reference_offset(&mut self, index: NodeId) -> NodeId {
        self.element_offset(index, object::array_base(Kind::Reference), Storage::Compressed.size())
    }

    fn pair_offset(&mut self, index: NodeId) -> NodeId {
        self.element_offset(index, object::array_base(Kind::Long), Packing::Pair.size())
    }

    fn unpack_field(&mut self, words: &[NodeId], field: &FieldInfo) -> NodeId {
        let ((word, shift), kind) = (place_of(field.offset), field.declared.kind);
        let mut bits = self.binary_by(BinaryOp::ShiftRight, words[word], shift);
        if self.repr(bits) == Repr::Long && kind.slots() == 1 {
            bits = self.convert(Conversion::Numeric, bits, Repr::Int);
        }
        if kind.is_float() {
            self.convert(Conversion::Bits, bits, Repr::of(kind))
        } else {
            self.narrowed_to(kind, bits)
        }
    }

    /// A part at the low end of a word of zeros.
    fn as_bits(&mut self, part: NodeId, storage: Storage, repr: Repr) -> NodeId {
        let bits = match storage {
            Storage::F32 => self.convert(Conversion::Bits, part, Repr::Int),
            Storage::F64 => self.convert(Conversion::Bits, part, Repr::Long),
            Storage::I8 => self.as_stored(Storage::U8, part),
            Storage::I16 => self.as_stored(Storage::U16, part),
            _ => part,
        };
        if self.repr(bits) == repr { bits } else { self.convert(Conversion::ZeroExtend, bits, repr) }
    }
}

impl Builder<'_, '_> {
    pub(crate) fn is_not_flat(&mut self, hub: NodeId) -> Test {
        let traits = self.make(Definition::new(InternalOp::TraitsOf, Repr::Int, &[hub]));
        let is_flat = self.binary_by(BinaryOp::And, traits, hub::FLAT.into());
        self.compare_with(Condition::Equal, is_flat, 0)
    }

    pub(crate) fn read_flat_field(&mut self, holder: NodeId, field: &Rc<FieldInfo>, flat: Flat) -> FlatValue {
        match flat {
            Flat::Packed(class) => FlatValue::Packed { class, words: vec![self.load_field(holder, field)] },
            Flat::Spread(class) => FlatValue::Spread { class, holder, field: field.clone() },
        }
    }

    pub(crate) fn is_present(&mut self, value: &FlatValue) -> Test {
        let marker = match value {
            FlatValue::Packed { class, words } => words[place_of(self.vm.class(*class).null_marker).0],
            FlatValue::Spread { class, holder, field } => {
                let marker = self.spread_part(field, self.vm.class(*class).null_marker);
                self.load_field(*holder, &marker)
            }
        };
        self.compare_with(Condition::NotEqual, marker, 0)
    }

    /// An object for a flat value that is not null. `state` makes tier 0 read it again.
    pub(crate) fn buffer(&mut self, value: &FlatValue, state: NodeId) -> NodeId {
        let (FlatValue::Packed { class, .. } | FlatValue::Spread { class, .. }) = *value;
        let fields = self.value_fields(class);
        let read = |part: Rc<FieldInfo>| match value {
            FlatValue::Packed { words, .. } => self.unpack_field(words, &part),
            FlatValue::Spread { holder, field, .. } => {
                let part = self.spread_part(field, part.offset);
                self.load_field(*holder, &part)
            }
        };
        let parts: Vec<_> = fields.into_iter().map(read).collect();
        self.new_value(class, &parts, Some(state))
    }

    pub(crate) fn buffer_unless_null(&mut self, value: &FlatValue, state: NodeId) -> Option<NodeId> {
        let (mut join, is_present, null) = (Join::default(), self.is_present(value), self.null());
        if self.require(is_present, 0.9, &mut join, Some(null)).is_some() {
            let object = self.buffer(value, state);
            join.add(self.place, Some(object));
        }
        self.merge(join)?
    }

    /// A finished value object with these contents of its [`Editor::value_fields`].
    pub(crate) fn new_value(&mut self, class: ClassId, parts: &[NodeId], state: Option<NodeId>) -> NodeId {
        if self.vm.box_cache(class).is_some() {
            return self.append(InternalOp::Box(class), Repr::Reference, parts, state);
        }
        let allocation = Op::NewInstance { class, size: self.vm.class(class).size };
        let object = self.append(allocation, Repr::Reference, &[], state);
        for (slot, &part) in self.value_slots(class).into_iter().zip(parts) {
            self.store(slot, &[object, part]);
        }
        self.append(InternalOp::Publish, Repr::None, &[object], None);
        object
    }

    pub(crate) fn value_slots(&mut self, class: ClassId) -> Vec<Access> {
        self.value_fields(class).iter().map(|field| self.field_access(field)).collect()
    }

    /// Each place in an instance of `class`, the null marker's last, with what a flat copy of `value` has there.
    fn flatten(&mut self, value: NodeId, class: ClassId) -> Vec<(Access, NodeId)> {
        let mut slots = self.value_slots(class);
        let parts = self.parts_or_zero(value, class, &slots);
        slots.push(Access::at(Storage::U8, Alias::Immutable, self.vm.class(class).null_marker));
        slots.into_iter().zip(parts).collect()
    }

    /// The words that hold `value`, which is null or of `class`. The second is zero unless it takes a pair.
    fn pack(&mut self, value: NodeId, class: ClassId, kind: Kind) -> [NodeId; 2] {
        let mut words = [self.zero(Repr::of(kind)); 2];
        for (slot, part) in self.flatten(value, class) {
            let ((word, shift), bits) =
                (place_of(slot.offset as u32), self.as_bits(part, slot.storage, Repr::of(kind)));
            let placed = self.binary_by(BinaryOp::ShiftLeft, bits, shift);
            words[word] = self.binary(BinaryOp::Or, words[word], placed);
        }
        words
    }

    pub(crate) fn write_flat_field(&mut self, holder: NodeId, field: &Rc<FieldInfo>, flat: Flat, value: NodeId) {
        match flat {
            Flat::Packed(class) => {
                let ([bits, _], access) = (self.pack(value, class, field.declared.kind), self.field_access(field));
                self.store(access, &[holder, bits]);
            }
            Flat::Spread(class) => {
                for (slot, part) in self.flatten(value, class) {
                    let place = self.spread_part(field, slot.offset as u32);
                    let access = self.field_access(&place);
                    self.store(access, &[holder, part]);
                }
            }
        }
    }

    pub(crate) fn read_flat_element(
        &mut self,
        array: NodeId,
        index: NodeId,
        (class, packing): (ClassId, Packing),
    ) -> FlatValue {
        let words = match packing {
            Packing::Integer(kind) => {
                vec![self.load(Access::element(kind), &[array, index], Type::of_kind(kind), true)]
            }
            Packing::Pair => {
                let (offset, thread) = (self.pair_offset(index), self.thread());
                let first = self.call_leaf(RuntimeCall::LoadPair, Repr::Long, &[array, offset]);
                let second = Access::at(Storage::I64, Alias::Runtime, thread::RESULT);
                vec![first, self.fixed_load(second, &[thread], Type::full(Repr::Long))]
            }
        };
        FlatValue::Packed { class, words }
    }

    pub(crate) fn write_flat_element(
        &mut self,
        array: NodeId,
        index: NodeId,
        (class, packing): (ClassId, Packing),
        value: NodeId,
    ) {
        let value = self.cast_nullable(value, Objects::exactly(class));
        let [first, second] = self.pack(value, class, packing.kind());
        if let Packing::Integer(kind) = packing {
            return self.store(Access::element(kind), &[array, first, index]);
        }
        let offset = self.pair_offset(index);
        self.call_leaf(RuntimeCall::StorePair, Repr::None, &[array, offset, first, second]);
    }

    pub(crate) fn new_array(&mut self, class: ClassId, length: NodeId, state: Option<NodeId>) -> NodeId {
        let op = self.stored_kind(class).map_or(Op::Runtime(RuntimeCall::NewArray), Op::NewArray);
        let allocation = Definition { state, ..Definition::new(op, Repr::Reference, &[self.hub(class), length]) };
        self.append_typed(allocation, Type::non_null(Objects::exactly(class)))
    }
}
