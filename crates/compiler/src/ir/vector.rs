//! Operations on vectors.
//!
//! A vector lives only between a [`VectorOp::Begin`] and its [`VectorOp::End`], where there is no safepoint and no call, so
//! nothing else in the VM has to save one. But `Binary` and `Shift` also work on eight bytes that are held as a `Double`, anywhere.

use super::{Access, BinaryOp, Condition, Repr, Storage, UnaryOp};

/// One element of a vector.
#[derive(Copy, Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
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
            Storage::U32 => None,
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
#[derive(Copy, Clone, Debug, PartialEq, Eq, Hash)]
pub struct Lanes {
    pub lane: Lane,
    pub count: u8,
}

impl Lanes {
    pub fn bytes(self) -> u32 {
        self.lane.size() * u32::from(self.count)
    }
}

/// What a vector node does. Operands and the result have the node's [`Lanes`] unless noted. A *mask* has all bits of each
/// lane set or all clear.
#[derive(Copy, Clone, Debug, PartialEq, Eq, Hash)]
pub enum VectorOp {
    // Fixed.
    Begin,
    /// Its lanes are those of the widest vector since the `Begin`.
    End,
    /// Adjacent elements from the address up, of at least four bytes in all.
    Load(Access),
    Store(Access),
    /// Values: a vector and a mask. Only with `Vectors::has_masked_stores`, for lanes of four or eight bytes.
    MaskedStore(Access),
    /// The lowest lane, of four or eight bytes, as a scalar.
    First,
    /// `[mask]`: an `Int` with a bit for each of the mask's bytes.
    MaskBits,

    // Pinned at the `Begin`.
    /// `[scalar]`: its low bits in each lane.
    Broadcast,
    /// Lane `i` is `i` times this number.
    Multiples(i32),
    /// The last lane is 1, and each other is the next times this number.
    Powers(i32),

    // Pure.
    /// `Abs` is for integers of up to four bytes too.
    Unary(UnaryOp),
    /// `Min` and `Max` are for signed integers too. A shift has a count below the lane's width for each lane, and needs
    /// `Vectors::has_lane_shifts`.
    Binary(BinaryOp),
    /// `[vector, count]`: shifts all lanes by the lowest `I64` of the count, which is not reduced modulo the width.
    Shift(BinaryOp),
    /// `!left & right`.
    AndNot,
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
}

impl VectorOp {
    pub(crate) fn is_fixed(self) -> bool {
        self.access().is_some() || matches!(self, Self::Begin | Self::End | Self::First | Self::MaskBits)
    }

    pub fn access(self) -> Option<Access> {
        match self {
            Self::Load(access) | Self::Store(access) | Self::MaskedStore(access) => Some(access),
            _ => None,
        }
    }

    /// Whether it must be executed even if nothing uses its value.
    pub fn has_effect(self) -> bool {
        matches!(self, Self::Begin | Self::End | Self::Store(_) | Self::MaskedStore(_))
    }
}
