//! The JVM's types, with all references taken as one.

use serde::{Deserialize, Serialize};

/// A primitive type, any reference, or `void`.
#[derive(Copy, Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[repr(u8)]
pub enum Kind {
    Boolean,
    Byte,
    Char,
    Short,
    Int,
    Long,
    Float,
    Double,
    Reference,
    Void,
}

impl Kind {
    /// Every kind, indexed by `kind as usize`.
    pub const ALL: [Kind; 10] = {
        use Kind::*;
        [Boolean, Byte, Char, Short, Int, Long, Float, Double, Reference, Void]
    };

    /// How many local or stack slots a value takes.
    #[inline]
    pub const fn slots(self) -> u16 {
        match self {
            Kind::Void => 0,
            Kind::Long | Kind::Double => 2,
            _ => 1,
        }
    }

    /// The kind that a value has on the operand stack, where narrow integers are ints.
    #[inline]
    pub const fn stack_kind(self) -> Kind {
        match self {
            Kind::Boolean | Kind::Byte | Kind::Char | Kind::Short => Kind::Int,
            other => other,
        }
    }

    /// The kind of the descriptor that starts with `byte`.
    #[inline]
    pub const fn from_descriptor_byte(byte: u8) -> Option<Kind> {
        Some(match byte {
            b'Z' => Kind::Boolean,
            b'B' => Kind::Byte,
            b'C' => Kind::Char,
            b'S' => Kind::Short,
            b'I' => Kind::Int,
            b'J' => Kind::Long,
            b'F' => Kind::Float,
            b'D' => Kind::Double,
            b'L' | b'[' => Kind::Reference,
            b'V' => Kind::Void,
            _ => return None,
        })
    }

    /// The descriptor's letter, `L` for references.
    pub const fn descriptor_byte(self) -> u8 {
        b"ZBCSIJFDLV"[self as usize]
    }

    /// Whether this is `float` or `double`.
    #[inline]
    pub const fn is_float(self) -> bool {
        matches!(self, Kind::Float | Kind::Double)
    }

    /// The Java keyword, or `object` for references.
    pub const fn java_name(self) -> &'static str {
        ["boolean", "byte", "char", "short", "int", "long", "float", "double", "object", "void"][self as usize]
    }
}
