//! Field and method descriptors (JVMS 4.3), read in place.
//!
//! `new` takes a descriptor on trust. If it is malformed, the answers are meaningless, but nothing panics.

use crate::{Kind, Name};

pub(crate) const MAX_DIMENSIONS: usize = 255;

/// The type of a field, parameter or result.
#[derive(Copy, Clone, Debug, PartialEq, Eq, Hash)]
pub struct FieldType<'a>(Name<'a>);

impl<'a> FieldType<'a> {
    /// Wraps a descriptor that is known to be valid, or `V`.
    #[inline]
    pub const fn new(descriptor: Name<'a>) -> Self {
        FieldType(descriptor)
    }

    /// Checks a field descriptor. `V` is not one.
    pub fn parse(descriptor: Name<'a>) -> Option<Self> {
        let dimensions = FieldType(descriptor).dimensions();
        let is_valid = match &descriptor.0[dimensions..] {
            [b'L', class @ .., b';'] => Name(class).is_class_name(),
            [letter] => b"ZBCSIJFD".contains(letter),
            _ => false,
        };
        (is_valid && dimensions <= MAX_DIMENSIONS).then_some(FieldType(descriptor))
    }

    #[inline]
    pub const fn descriptor(self) -> Name<'a> {
        self.0
    }

    #[inline]
    pub fn kind(self) -> Kind {
        self.0.0.first().and_then(|&byte| Kind::from_descriptor_byte(byte)).unwrap_or(Kind::Void)
    }

    /// The name that a class constant would have: `java/lang/String`, or an array's whole descriptor.
    pub fn class_name(self) -> Option<Name<'a>> {
        match self.0.0 {
            [b'L', class @ .., b';'] => Some(Name(class)),
            [b'[', ..] => Some(self.0),
            _ => None,
        }
    }

    /// The type of an array's components.
    pub fn component(self) -> Option<FieldType<'a>> {
        self.0.0.strip_prefix(b"[").map(|rest| FieldType(Name(rest)))
    }

    /// The type as Java source spells it: `java.lang.String[]`.
    pub fn java_name(self) -> String {
        let element = FieldType(Name(&self.0.0[self.dimensions()..]));
        element.class_name().map_or_else(|| element.kind().java_name().into(), Name::dotted)
            + &"[]".repeat(self.dimensions())
    }

    /// The number of array dimensions, 0 for other types.
    pub fn dimensions(self) -> usize {
        self.0.0.iter().take_while(|&&byte| byte == b'[').count()
    }
}

/// The parameter and result types of a method.
#[derive(Copy, Clone, Debug, PartialEq, Eq, Hash)]
pub struct MethodDescriptor<'a>(Name<'a>);

impl<'a> MethodDescriptor<'a> {
    /// Wraps a descriptor that is known to be valid.
    #[inline]
    pub const fn new(descriptor: Name<'a>) -> Self {
        MethodDescriptor(descriptor)
    }

    /// Checks the grammar. The limit of 255 slots depends on the receiver, so it is left to the caller.
    pub fn parse(descriptor: Name<'a>) -> Option<Self> {
        let mut rest = descriptor.0.strip_prefix(b"(")?;
        while let Some(parameter) = take_parameter(&mut rest) {
            FieldType::parse(parameter.0)?;
        }
        let result = Name(rest.strip_prefix(b")")?);
        (result == "V" || FieldType::parse(result).is_some()).then_some(MethodDescriptor(descriptor))
    }

    #[inline]
    pub const fn descriptor(self) -> Name<'a> {
        self.0
    }

    pub fn parameters(self) -> impl Iterator<Item = FieldType<'a>> + Clone + use<'a> {
        let mut rest = after_first(self.0.0);
        std::iter::from_fn(move || take_parameter(&mut rest))
    }

    /// The result type. That of `V` has [`Kind::Void`].
    pub fn result(self) -> FieldType<'a> {
        self.slots_and_result().1
    }

    /// The slots that the parameters take, without a receiver.
    pub fn parameter_slots(self) -> u16 {
        self.slots_and_result().0
    }

    pub(crate) fn slots_and_result(self) -> (u16, FieldType<'a>) {
        // A class name may contain `)`, so searching for that byte would not find the result.
        let mut rest = after_first(self.0.0);
        let mut slots = 0u16;
        while let Some(parameter) = take_parameter(&mut rest) {
            slots = slots.saturating_add(parameter.kind().slots());
        }
        (slots, FieldType(Name(after_first(rest))))
    }
}

fn after_first(bytes: &[u8]) -> &[u8] {
    bytes.get(1..).unwrap_or_default()
}

#[inline]
fn take_parameter<'a>(rest: &mut &'a [u8]) -> Option<FieldType<'a>> {
    let element = rest.iter().position(|&byte| byte != b'[')?;
    let last = match rest[element] {
        b')' => return None,
        b'L' => element + rest[element..].iter().position(|&byte| byte == b';')?,
        _ => element,
    };
    rest.split_off(..=last).map(|descriptor| FieldType(Name(descriptor)))
}
