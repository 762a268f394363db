//! The type lattice. A type is the set of values that a node may have wherever it is computed.

mod integer_arithmetic;
mod integers;
mod outcomes;
mod references;
#[cfg(test)]
mod tests;

pub(crate) use integers::Integers;
pub(crate) use outcomes::Outcomes;
pub(crate) use references::{Objects, References};

use crate::interface::{ClassId, Constant, DeclaredType, Metadata, VmView};
use crate::ir::{BinaryOp, Repr};
use longship_abi::{header, hub};
use longship_classfile::Kind;

#[derive(Copy, Clone, Debug, PartialEq, Eq)]
pub(crate) enum Type {
    /// No value at all: the node never runs.
    Empty,
    /// The type of a node that runs and has no value, or a vector.
    Void,
    Integer(Integers),
    /// The bits of a floating-point constant, or any number.
    Float(Option<u64>),
    Reference(References),
    /// The offset of one class's hub, which is among [`Type::any_hub`] but is no known number.
    Hub(ClassId),
}

impl Type {
    /// Every value of this representation.
    pub fn full(repr: Repr) -> Self {
        match repr {
            Repr::None | Repr::Vector => Self::Void,
            Repr::Int | Repr::Long => Self::Integer(Integers::full(repr.bits())),
            Repr::Float | Repr::Double => Self::Float(None),
            Repr::Reference | Repr::Compressed => Self::Reference(References::ANY),
        }
    }

    pub fn range(min: i64, max: i64) -> Self {
        Integers::range(min, max).into()
    }

    pub fn of_kind(kind: Kind) -> Self {
        match kind {
            Kind::Boolean => Self::range(0, 1),
            Kind::Byte => Self::range(i8::MIN.into(), i8::MAX.into()),
            Kind::Char => Self::range(0, u16::MAX.into()),
            Kind::Short => Self::range(i16::MIN.into(), i16::MAX.into()),
            _ => Self::full(Repr::of(kind)),
        }
    }

    /// What the bytecode verifier guarantees for a declaration, which is nothing about interfaces.
    pub fn declared(vm: &dyn VmView, declared: DeclaredType) -> Self {
        match declared.class {
            Some(class) => Self::Reference(References::nullable(Objects::declared(vm, class))),
            None => Self::of_kind(declared.kind),
        }
    }

    pub fn constant(vm: &dyn VmView, constant: Constant) -> Self {
        match constant {
            Constant::Int(value) => Self::Integer(Integers::constant(value.into())),
            Constant::Long(value) => Self::Integer(Integers::constant(value)),
            Constant::Float(bits) => Self::Float(Some(bits.into())),
            Constant::Double(bits) => Self::Float(Some(bits)),
            Constant::Null => Self::Reference(References::NULL),
            Constant::Object(object) => Self::non_null(Objects::constant(vm, object)),
            Constant::Metadata(Metadata::Hub(class)) => Self::Hub(class),
            Constant::Metadata(_) => Self::range(1, i32::MAX.into()),
        }
    }

    /// Every offset that a header can name.
    fn any_hub() -> Integers {
        let indices = Integers::range(1, (1 << (u64::BITS - header::CLASS_SHIFT)) - 1).expect("the range is not empty");
        indices.binary(BinaryOp::ShiftLeft, Integers::constant(hub::ALIGN_SHIFT.into()), Repr::Long.bits())
    }

    pub fn non_null(objects: Objects) -> Self {
        Self::Reference(References { may_be_null: false, objects: Some(objects) })
    }

    pub fn is_empty(&self) -> bool {
        matches!(self, Self::Empty)
    }

    pub fn integers(&self) -> Option<Integers> {
        match self {
            Self::Integer(integers) => Some(*integers),
            Self::Hub(_) => Some(Self::any_hub()),
            _ => None,
        }
    }

    /// The class, if the value is known to be its hub.
    pub fn hub_class(&self) -> Option<ClassId> {
        if let Self::Hub(class) = self { Some(*class) } else { None }
    }

    /// What is known of the value if it is an object.
    pub fn objects(&self) -> Option<Objects> {
        if let Self::Reference(references) = self { references.objects } else { None }
    }

    pub fn may_be_null(&self) -> bool {
        matches!(self, Self::Reference(References { may_be_null: true, .. }))
    }

    /// The only value, if there is just one.
    pub fn as_constant(&self, repr: Repr) -> Option<Constant> {
        match (*self, repr) {
            (Self::Integer(set), Repr::Int) => set.as_constant().map(|value| Constant::Int(value as i32)),
            (Self::Integer(set), Repr::Long) => set.as_constant().map(Constant::Long),
            (Self::Hub(class), _) => Some(Constant::Metadata(Metadata::Hub(class))),
            (Self::Float(bits), Repr::Float) => bits.map(|bits| Constant::Float(bits as u32)),
            (Self::Float(bits), Repr::Double) => bits.map(Constant::Double),
            (Self::Reference(References::NULL), _) => Some(Constant::Null),
            (Self::Reference(References { may_be_null: false, objects }), Repr::Reference) => {
                objects?.constant.map(Constant::Object)
            }
            _ => None,
        }
    }

    /// A type with the values of both.
    pub fn union(self, other: Self, vm: &dyn VmView) -> Self {
        match (self, other) {
            _ if self == other => self,
            (Self::Empty, only) | (only, Self::Empty) => only,
            (Self::Integer(a), Self::Integer(b)) => Self::Integer(a.union(b)),
            (Self::Hub(_), other) | (other, Self::Hub(_)) => Self::Integer(Self::any_hub()).union(other, vm),
            (Self::Float(_), Self::Float(_)) => Self::Float(None),
            (Self::Reference(a), Self::Reference(b)) => Self::Reference(a.union(b, vm)),
            _ => panic!("{self:?} and {other:?} have different representations"),
        }
    }

    /// A type with the values that both have. Where the lattice cannot say both things it keeps what `self` says, so
    /// narrowing a type again and again ends.
    pub fn intersection(self, other: Self, vm: &dyn VmView) -> Self {
        match (self, other) {
            _ if self == other => self,
            (Self::Empty, _) | (_, Self::Empty) | (Self::Float(Some(_)), Self::Float(Some(_))) => Self::Empty,
            (Self::Integer(a), Self::Integer(b)) => a.intersection(b).into(),
            (Self::Hub(_), Self::Hub(_)) => Self::Empty,
            (hub @ Self::Hub(_), Self::Integer(numbers)) | (Self::Integer(numbers), hub @ Self::Hub(_)) => {
                if numbers.intersection(Self::any_hub()).is_some() { hub } else { Self::Empty }
            }
            (Self::Float(a), Self::Float(b)) => Self::Float(a.or(b)),
            (Self::Reference(a), Self::Reference(b)) => a.intersection(b, vm).map_or(Self::Empty, Self::Reference),
            _ => panic!("{self:?} and {other:?} have different representations"),
        }
    }

    /// Whether `other` provably has every value of this type.
    pub fn is_within(self, other: Self, vm: &dyn VmView) -> bool {
        match (self, other) {
            (Self::Empty, _) | (Self::Float(_), Self::Float(None)) => true,
            (Self::Integer(a), Self::Integer(b)) => a.is_within(b),
            (Self::Hub(_), Self::Integer(b)) => Self::any_hub().is_within(b),
            (Self::Reference(a), Self::Reference(b)) => a.is_within(b, vm),
            _ => self == other,
        }
    }
}

impl From<Option<Integers>> for Type {
    fn from(integers: Option<Integers>) -> Self {
        integers.map_or(Self::Empty, Self::Integer)
    }
}
