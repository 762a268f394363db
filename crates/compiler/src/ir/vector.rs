//! Operations on vectors, which the loop vectorizer and the Vector API share.
//!
//! `Binary` and `Shift` also work on eight bytes that are held as a `Double`.

use super::{Access, Alias, BinaryOp, Condition, Repr, Storage, UnaryOp};
use longship_classfile::Kind;
use serde::{Deserialize, Serialize};

/// No vector is larger.
pub const MAX_VECTOR_BYTES: usize = 32;

/// The index of a table of bytes in its graph.
#[derive(Copy, Clone, Debug, PartialEq, Eq, Hash)]
pub struct TableId(pub(crate) u32);

/// One element of a vector.
#[derive(Copy, Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Lane {
    I8,
    I16,
    I32,
    I64,
    F32,
    F64,
}

impl Lane {
    /// The lane that holds a whole value of this representation.
    pub(crate) fn of(repr: Repr) -> Option<Self> {
        match repr {
            Repr::Int => Some(Self::I32),
            Repr::Long => Some(Self::I64),
            Repr::Float => Some(Self::F32),
            Repr::Double => Some(Self::F64),
            _ => None,
        }
    }

    pub(crate) fn storing(storage: Storage) -> Option<Self> {
        match storage {
            Storage::I8 | Storage::U8 => Some(Self::I8),
            Storage::I16 | Storage::U16 => Some(Self::I16),
            Storage::U32 | Storage::Payload(_) => None,
            _ => Self::of(storage.repr()),
        }
    }

    pub fn size(self) -> u32 {
        match self {
            Self::I8 => 1,
            Self::I16 => 2,
            Self::I32 | Self::F32 => 4,
            Self::I64 | Self::F64 => 8,
        }
    }

    pub fn bits(self) -> u32 {
        u8::BITS * self.size()
    }

    pub fn kind(self) -> Kind {
        match self {
            Self::I8 => Kind::Byte,
            Self::I16 => Kind::Short,
            Self::I32 => Kind::Int,
            Self::I64 => Kind::Long,
            Self::F32 => Kind::Float,
            Self::F64 => Kind::Double,
        }
    }

    pub fn is_float(self) -> bool {
        matches!(self, Self::F32 | Self::F64)
    }

    /// The integer lane of the same size.
    pub fn as_integer(self) -> Self {
        match self {
            Self::F32 => Self::I32,
            Self::F64 => Self::I64,
            _ => self,
        }
    }
}

/// How an operation reads the low bytes of its vectors. The rest of a register is undefined, so a vector's lower half is
/// that vector itself, and any lanes can be read as others.
#[derive(Copy, Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Lanes {
    pub lane: Lane,
    pub count: u8,
}

impl Lanes {
    pub fn bytes(self) -> u32 {
        self.lane.size() * u32::from(self.count)
    }

    /// The same bytes as other lanes.
    pub(crate) fn viewed_as(self, lane: Lane) -> Self {
        Self { lane, count: (self.bytes() / lane.size()) as u8 }
    }

    /// As many of other lanes.
    pub(crate) fn of(self, lane: Lane) -> Self {
        Self { lane, ..self }
    }

    pub(crate) fn halved(self) -> Self {
        Self { count: self.count / 2, ..self }
    }
}

/// What the instances of a class of the Vector API hold: a vector, a shuffle's indices or a mask. They have it in an array, their
/// *payload*. A mask has a `boolean` for each lane there, and whole lanes in a register.
#[derive(Copy, Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct VectorForm {
    pub lanes: Lanes,
    pub is_mask: bool,
}

impl VectorForm {
    pub fn payload_kind(self) -> Kind {
        if self.is_mask { Kind::Boolean } else { self.lanes.lane.kind() }
    }
}

/// What a vector node does. Operands and the result have the node's [`Lanes`] unless noted. A *mask* has all bits of each
/// lane set or all clear.
#[derive(Copy, Clone, Debug, PartialEq, Eq, Hash)]
pub enum VectorOp {
    /// Adjacent elements from the address up, of at least four bytes in all. An access is fixed, unless it is `Alias::Immutable`.
    Load(Access),
    Store(Access),
    /// Value: a mask, outside which the result is zero. Only with `Vectors::has_masked_accesses`, for lanes of four or eight bytes.
    MaskedLoad(Access),
    /// The same. Values: a vector and a mask.
    MaskedStore(Access),

    /// The lowest lane, of four or eight bytes, as a scalar.
    First,
    /// `[mask]`: an `Int` with a bit for each lane, which is not of two bytes.
    MaskBits,
    /// `[scalar]`: its low bits in each lane.
    Broadcast,
    /// `[vector of up to 16 bytes, integer]`: with that in the lane with this index.
    Insert(u8),
    /// The table has `MAX_VECTOR_BYTES`.
    Constant(TableId),
    /// `[index: Int]`: that one of the table's rows of eight bytes.
    Row(TableId),
    /// `[address: Long, one or two vectors]`: what a C function without effects gives.
    Call,

    /// `Abs` is for integers of up to four bytes too.
    Unary(UnaryOp),
    /// `Min` and `Max` are for signed integers too. A shift has a count below the lane's width for each lane, and needs
    /// `Vectors::has_lane_shifts`.
    Binary(BinaryOp),
    /// `[vector, count]`: shifts all lanes by the lowest `I64` of the count, which is not reduced modulo the width.
    Shift(BinaryOp),
    /// `Min` or `Max` of unsigned integers of up to four bytes.
    Unsigned(BinaryOp),
    /// `Min` or `Max` of floating-point numbers, but the right one if they are equal or unordered.
    Pick(BinaryOp),
    /// `Add` or `Subtract` of integers of up to two bytes, which stops at the ends of their range.
    Saturating {
        op: BinaryOp,
        is_signed: bool,
    },
    /// `!left & right`.
    AndNot,
    /// In each lane of 32 bits, the sum of the products of the operands' signed halves.
    MultiplyAddHalves,
    FusedMultiplyAdd,
    /// A mask. The condition is `Equal`, `Greater`, `FloatEqual`, `FloatLess` or `FloatLessOrEqual`.
    Compare(Condition),
    /// `[mask, if set, if clear]`.
    Blend,
    /// From narrower integers.
    Extend {
        from: Lane,
        is_signed: bool,
    },
    /// From wider integers; from `I64` only to `I32`.
    Truncate(Lane),
    /// Java's cast, between two of `I32`, `F32` and `F64`.
    Numeric(Lane),
    /// From binary16 numbers in `I16` to `F32`, and back.
    FromFloat16,
    ToFloat16,
    /// The lanes in the opposite order.
    Reverse,
    /// Of a vector with twice as many lanes.
    UpperHalf,
    /// `[lower half, upper half]`, of 16 bytes each.
    Concatenate,
    /// `[table, indices]`: each byte from the same 16 of the table, by the low four bits of its index, or 0 for a negative index.
    LookUpBytes,
    /// `[table, indices]`, of eight lanes of four bytes: each lane from the table, by the low three bits of its index.
    Permute,
}

impl VectorOp {
    pub(crate) fn is_fixed(self) -> bool {
        self.access().is_some_and(|access| access.alias != Alias::Immutable)
    }

    pub fn access(self) -> Option<Access> {
        match self {
            Self::Load(access) | Self::Store(access) | Self::MaskedLoad(access) | Self::MaskedStore(access) => {
                Some(access)
            }
            _ => None,
        }
    }

    /// Whether it must be executed even if nothing uses its value.
    pub fn has_effect(self) -> bool {
        matches!(self, Self::Store(_) | Self::MaskedStore(_))
    }
}
