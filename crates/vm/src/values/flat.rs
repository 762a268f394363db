//! Which fields and arrays hold value objects themselves, and in what form.
//!
//! A flat value is a copy of what follows an instance's header. Where it may be null it has a marker byte that is 1, and null
//! is all zeros. In an instance the marker's place is padding, and so zero.

use crate::class::Room;
use crate::{Class, vm};
use longship_abi::header;
use longship_classfile::Kind;
use longship_compiler::interface::Packing;

/// A larger value is cheaper to share than to copy.
const MAX_SPREAD_SIZE: u32 = 64;

/// The measures of a value class's flat values, in bytes from their start.
#[derive(Copy, Clone, Debug)]
pub(crate) struct FlatForm {
    /// The end of the last field.
    pub data: u32,
    pub marker: u32,
    /// The end of both.
    pub size: u32,
    pub alignment: u32,
}

/// How a field or an element holds values of a class.
#[derive(Copy, Clone, PartialEq, Eq)]
pub(crate) struct Flat {
    pub class: &'static Class,
    /// Absent if it is *spread*: read and written part by part, as no race can see it written or its class may tear.
    pub packed: Option<Packing>,
    pub has_marker: bool,
}

/// What decides whether a field is flat, besides its type.
#[derive(Copy, Clone)]
pub(crate) struct FieldTraits {
    pub is_strict_final: bool,
    pub is_null_restricted: bool,
    pub is_in_loose_value: bool,
}

/// What an array of values is asked to be. It is flat if the value fits, unless it is to hold references.
#[derive(Copy, Clone, Debug, PartialEq, Eq)]
pub enum ArrayLayout {
    /// That of `new V[n]`.
    NullableAtomic,
    NullRestrictedAtomic,
    /// Atomic all the same, unless the class is loosely consistent.
    NullRestrictedNonAtomic,
    References,
}

/// How an array holds its elements.
#[derive(Copy, Clone, PartialEq, Eq)]
pub(crate) struct Elements {
    pub flat: Option<Flat>,
    pub is_null_restricted: bool,
}

impl Elements {
    pub fn of(component: &'static Class, layout: ArrayLayout) -> Self {
        let atomic = |has_marker| Flat::packed(component, has_marker);
        let (flat, is_null_restricted) = match layout {
            ArrayLayout::NullableAtomic => (atomic(true), false),
            ArrayLayout::NullRestrictedNonAtomic if component.may_tear() => (Flat::spread(component, false), true),
            ArrayLayout::NullRestrictedAtomic | ArrayLayout::NullRestrictedNonAtomic => (atomic(false), true),
            ArrayLayout::References => (None, false),
        };
        Self { flat: flat.filter(|_| vm().flags.use_array_flattening), is_null_restricted }
    }
}

impl Flat {
    fn spread(class: &'static Class, has_marker: bool) -> Option<Self> {
        class.flat_form()?;
        Some(Self { class, packed: None, has_marker }).filter(|flat| flat.size() <= MAX_SPREAD_SIZE)
    }

    fn packed(class: &'static Class, has_marker: bool) -> Option<Self> {
        let spread = Self::spread(class, has_marker)?;
        let packings = [Kind::Byte, Kind::Short, Kind::Int, Kind::Long].map(Packing::Integer);
        let packing = packings
            .into_iter()
            .chain(vm().cpu.has_atomic_pairs().then_some(Packing::Pair))
            .find(|packing| spread.size() <= packing.size())?;
        Some(Self { packed: Some(packing), ..spread })
    }

    /// For an instance field that is not volatile.
    pub fn for_field(class: &'static Class, traits: FieldTraits) -> Option<Self> {
        let has_marker = !traits.is_null_restricted;
        let may_tear = traits.is_null_restricted && class.may_tear();
        match traits {
            _ if may_tear => Self::spread(class, has_marker),
            // A race that tears the holder would tear the field too.
            FieldTraits { is_in_loose_value: true, .. } => None,
            FieldTraits { is_strict_final: true, .. } => Self::spread(class, has_marker),
            _ => Self::packed(class, has_marker),
        }
    }

    pub fn is_pair(self) -> bool {
        self.packed == Some(Packing::Pair)
    }

    #[inline]
    pub fn form(self) -> FlatForm {
        self.class.flat_form().expect("only a concrete value class is flat")
    }

    /// The bytes that mean something. An empty value takes one, so that no two fields have one offset.
    pub fn size(self) -> u32 {
        if self.has_marker { self.form().size } else { self.form().data.max(1) }
    }

    #[inline]
    pub fn room(self) -> Room {
        let spread = || (self.size(), self.form().alignment);
        let (size, alignment) = self.packed.map_or_else(spread, |packing| (packing.size(), packing.size()));
        Room { size, alignment, is_reference: false }
    }

    /// From one element of an array to the next.
    pub fn stride(self) -> u32 {
        self.room().size.next_power_of_two()
    }

    /// Where the references of a value at `start` are.
    pub fn reference_offsets(self, start: u32) -> impl Iterator<Item = u32> {
        self.class.reference_offsets().iter().map(move |offset| start + offset - header::SIZE)
    }

    pub fn has_references(self) -> bool {
        !self.class.reference_offsets().is_empty()
    }

    fn qualities(self) -> &'static str {
        match (self.has_marker, self.packed.is_none() && self.class.may_tear()) {
            (true, _) => "",
            (false, false) => ", null-restricted",
            (false, true) => ", null-restricted, loosely consistent",
        }
    }
}

impl Class {
    pub fn is_concrete_value(&self) -> bool {
        self.flat_form().is_some()
    }

    pub fn has_reference_fields(&self) -> bool {
        !self.reference_offsets().is_empty()
    }

    pub(crate) fn flat_elements(&self) -> Option<Flat> {
        self.elements()?.flat
    }

    pub fn is_flat_array(&self) -> bool {
        self.flat_elements().is_some()
    }

    pub fn is_null_restricted_array(&self) -> bool {
        self.elements().is_some_and(|elements| elements.is_null_restricted)
    }

    /// Whether a race on an element of this array class may mix two values.
    pub fn is_tearing_array(&self) -> bool {
        self.flat_elements().is_some_and(|flat| flat.packed.is_none())
    }

    /// Serves `-XX:+PrintInlineLayout`.
    pub(crate) fn print_flat_layout(&self) {
        if !vm().flags.print_inline_layout {
            return;
        }
        if let Some(flat) = self.flat_elements() {
            let (class, size, qualities) = (flat.class, flat.stride(), flat.qualities());
            crate::console::print(format_args!("flat array {class}[]: {size} bytes each{qualities}"));
        }
        for (field, flat) in self.fields().iter().filter_map(|field| Some((field, field.flat?))) {
            let (name, class, size, offset) = (field.name(), flat.class, flat.room().size, field.offset());
            let qualities = flat.qualities();
            crate::console::print(format_args!(
                "flat field {self}.{name}: {class}, {size} bytes at {offset}{qualities}"
            ));
        }
    }
}
