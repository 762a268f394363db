//! The Java types that programs use.

use super::ValueName;
use std::fmt;

#[derive(Copy, Clone, Debug, PartialEq, Eq)]
pub enum Type {
    Boolean,
    Byte,
    Short,
    Char,
    Int,
    Long,
    Float,
    Double,
    Object,
    Instance(ClassName),
    Value(ValueName),
    Vector(Species),
    Mask(Species),
    Array(&'static Type),
    /// The type of a call that is made only for its effect.
    Void,
}

/// A species of the Vector API. It prints as the constant that holds it.
#[derive(Copy, Clone, Debug, PartialEq, Eq)]
pub struct Species {
    pub element: &'static Type,
    pub bits: u32,
}

impl Species {
    pub const ELEMENTS: [&Type; 6] = [&Type::Byte, &Type::Short, &Type::Int, &Type::Long, &Type::Float, &Type::Double];

    pub fn length(self) -> u32 {
        self.bits
            / match self.element {
                Type::Byte => 8,
                Type::Short => 16,
                Type::Int | Type::Float => 32,
                _ => 64,
            }
    }
}

impl fmt::Display for Species {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.SPECIES_{}", Type::Vector(*self), self.bits)
    }
}

/// Every program has this hierarchy, with members of its own.
#[derive(Copy, Clone, Debug, PartialEq, Eq)]
pub enum ClassName {
    /// An interface, with a default for every virtual method.
    Shape,
    Base,
    Left,
    Right,
    /// Only its own factory method makes one, as an `Object`, so that not even the verifier loads the class early.
    Late,
    /// A `Shape` that is no `Base`.
    Other,
}

/// Arrays have at least this many elements, unless they are meant to make an access fail.
pub const USUAL_LENGTH: u64 = 8;
/// No array is longer, which bounds the loops over them.
pub const MAX_LENGTH: u64 = 15;

impl ClassName {
    pub const ALL: [Self; 6] = [Self::Shape, Self::Base, Self::Left, Self::Right, Self::Late, Self::Other];

    pub fn parent(self) -> Option<Self> {
        match self {
            Self::Shape => None,
            Self::Base | Self::Other => Some(Self::Shape),
            Self::Left | Self::Right => Some(Self::Base),
            Self::Late => Some(Self::Left),
        }
    }

    pub fn is_subclass_of(self, other: Self) -> bool {
        self == other || self.parent().is_some_and(|parent| parent.is_subclass_of(other))
    }
}

impl Type {
    pub const BASE: Self = Self::Instance(ClassName::Base);
    pub const PRIMITIVES: &[Self] =
        &[Self::Boolean, Self::Byte, Self::Short, Self::Char, Self::Int, Self::Long, Self::Float, Self::Double];

    pub fn is_primitive(self) -> bool {
        Self::PRIMITIVES.contains(&self)
    }

    pub fn is_floating(self) -> bool {
        matches!(self, Self::Float | Self::Double)
    }

    pub fn is_integral(self) -> bool {
        matches!(self, Self::Byte | Self::Short | Self::Char | Self::Int | Self::Long)
    }

    /// Whether a value of this type can stand for one of `other` with no conversion.
    pub fn fits(self, other: Self) -> bool {
        match (self, other) {
            (Self::Instance(class), Self::Instance(other)) => class.is_subclass_of(other),
            (Self::Array(Self::Value(_)), Self::Object) => false,
            (Self::Instance(_) | Self::Array(_), Self::Object) => true,
            _ => self == other,
        }
    }

    /// The source of a plain value, which is not null.
    pub fn plain_value(self) -> String {
        match self {
            Self::Boolean => "false".into(),
            Self::Int => "0".into(),
            Self::Long => "0L".into(),
            Self::Float => "0.0f".into(),
            Self::Double => "0.0".into(),
            Self::Byte | Self::Short | Self::Char => format!("({self}) 0"),
            Self::Object => "new Object()".into(),
            Self::Instance(ClassName::Shape) => "new Base(0)".into(),
            Self::Instance(_) => format!("new {self}(0)"),
            Self::Value(_) => format!("{self}.of(0)"),
            Self::Vector(species) => format!("{self}.zero({species})"),
            Self::Mask(species) => format!("{species}.maskAll(true)"),
            Self::Array(Self::Array(element)) => format!("new {element}[{USUAL_LENGTH}][{USUAL_LENGTH}]"),
            Self::Array(element) => format!("new {element}[{USUAL_LENGTH}]"),
            Self::Void => unreachable!("void has no values"),
        }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Object => f.write_str("Object"),
            Self::Instance(class) => write!(f, "{class:?}"),
            Self::Value(name) => write!(f, "{name:?}"),
            Self::Vector(species) => write!(f, "{:?}Vector", species.element),
            Self::Mask(Species { element: Self::Int, .. }) => f.write_str("VectorMask<Integer>"),
            Self::Mask(species) => write!(f, "VectorMask<{:?}>", species.element),
            Self::Array(element) => write!(f, "{element}[]"),
            keyword => f.write_str(&format!("{keyword:?}").to_lowercase()),
        }
    }
}
