//! Memory accesses. An address is always base, index and offset at the access, so no interior pointer is ever a value.

use super::{NodeId, Repr, VectorForm};
use longship_abi::{object, storage_shift};
use longship_classfile::Kind;
use serde::{Deserialize, Serialize};

/// The form of a value in memory.
#[derive(Copy, Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Storage {
    /// These four are `Int` values: extended by a load, truncated by a store.
    I8,
    U8,
    I16,
    U16,
    I32,
    /// Four bytes that a load zero-extends to a `Long`: the address of metadata.
    U32,
    I64,
    F32,
    F64,
    /// A reference in the heap.
    Compressed,
    /// A full reference outside the heap: a root cell or an entry of the lock stack.
    Reference,
    /// The field that refers to a payload of the Vector API, read as the vector in it. Macro expansion makes two loads of that.
    Payload(VectorForm),
    /// A flat field, as if it held a reference to its value. Only a `FixedLoad` and a `Store` have it, up to `Phase::FlatFields`, and
    /// virtual objects.
    Flat,
    /// Only for a vector of 16 bytes at a multiple of 16, which is accessed at once.
    Pair,
}

impl Storage {
    /// How a field or an array element of this kind is stored.
    pub fn of(kind: Kind) -> Self {
        match kind {
            Kind::Boolean | Kind::Void => Self::U8,
            Kind::Byte => Self::I8,
            Kind::Char => Self::U16,
            Kind::Short => Self::I16,
            Kind::Int => Self::I32,
            Kind::Long => Self::I64,
            Kind::Float => Self::F32,
            Kind::Double => Self::F64,
            Kind::Reference => Self::Compressed,
        }
    }

    /// An integer of 1, 2, 4 or 8 bytes.
    pub(crate) fn of_size(size: u32) -> Self {
        [Self::I8, Self::I16, Self::I32, Self::I64][size.ilog2() as usize]
    }

    /// The representation of a value that is loaded or stored.
    pub fn repr(self) -> Repr {
        match self {
            Self::I8 | Self::U8 | Self::I16 | Self::U16 | Self::I32 => Repr::Int,
            Self::U32 | Self::I64 => Repr::Long,
            Self::F32 => Repr::Float,
            Self::F64 => Repr::Double,
            Self::Compressed => Repr::Compressed,
            Self::Reference | Self::Flat => Repr::Reference,
            Self::Payload(_) | Self::Pair => Repr::Vector,
        }
    }

    /// The same before macro expansion, when references are not compressed yet.
    pub(crate) fn java_repr(self) -> Repr {
        if self == Self::Compressed { Repr::Reference } else { self.repr() }
    }

    /// The bytes that it takes.
    pub fn size(self) -> u32 {
        match self {
            Self::I8 | Self::U8 => 1,
            Self::I16 | Self::U16 => 2,
            Self::I32 | Self::U32 | Self::F32 | Self::Compressed | Self::Payload(_) | Self::Flat => 4,
            Self::I64 | Self::F64 | Self::Reference => 8,
            Self::Pair => 16,
        }
    }
}

/// A class of memory locations. Two accesses of different classes never overlap, unless one is `Any`.
#[derive(Copy, Clone, Debug, PartialEq, Eq, Hash)]
pub enum Alias {
    /// Nothing changes it while the code can see it: an array's length, most of a hub.
    Immutable,
    /// One field, by its number in the graph's table of fields.
    Field(u32),
    /// The elements of all arrays with this storage; `boolean[]` counts as `I8`.
    ///
    /// An access may cover several of them, and so have a wider storage.
    Element(Storage),
    /// Which `Thread` object is running. A call may change that.
    CurrentThread,
    /// The VM's own mutable words: headers and thread fields. Such loads stay where they are.
    Runtime,
    /// Memory outside the heap. Such loads stay where they are.
    OffHeap,
    /// It may be anywhere.
    Any,
}

/// What an access does with its operands, which are the base, then any values, then the index if there is one.
///
/// The base is a `Reference`, or a `Long` that holds a raw address. [`Graph::address`](super::Graph::address) and
/// [`Graph::accessed_values`](super::Graph::accessed_values) take the operands apart.
#[derive(Copy, Clone, Debug, PartialEq, Eq, Hash)]
pub struct Access {
    pub storage: Storage,
    pub alias: Alias,
    pub offset: i32,
    /// Present if there is an index, which is shifted left by this much: 0 to 3.
    pub index_shift: Option<u8>,
}

impl Access {
    /// An access without an index.
    pub(crate) fn at(storage: Storage, alias: Alias, offset: u32) -> Self {
        Self { storage, alias, offset: offset as i32, index_shift: None }
    }

    /// The access to an element of an array of this kind.
    pub(crate) fn element(kind: Kind) -> Self {
        let storage = Storage::of(if kind == Kind::Boolean { Kind::Byte } else { kind });
        Self::at(storage, Alias::Element(storage), object::array_base(kind)).indexed(storage_shift(kind))
    }

    /// Whether it is the access to one element by its index.
    pub(crate) fn is_element(self) -> bool {
        self.alias == Alias::Element(self.storage)
            && self.offset != 0
            && self.index_shift == Some(self.storage.size().ilog2() as u8)
    }

    /// The same with an index that is shifted by `shift`.
    pub(crate) fn indexed(self, shift: u32) -> Self {
        Self { index_shift: Some(shift as u8), ..self }
    }
}

/// `base + (index << shift) + offset`.
///
/// An index is a `Long`, or an `Int` that is not negative. `Unsafe` may pair a null base with an index that is a whole
/// address, so an access with an index cannot serve as a null check.
#[derive(Copy, Clone, Debug, PartialEq, Eq)]
pub struct Address {
    pub base: NodeId,
    pub index: Option<(NodeId, u8)>,
    pub offset: i32,
}

/// An atomic update, which is also a full fence. Its result is what memory held before, extended as by a load.
#[derive(Copy, Clone, Debug, PartialEq, Eq, Hash)]
pub enum AtomicOp {
    /// Values: the expected and the new one. `I32`, `I64` or `Compressed`.
    CompareExchange,
    /// Value: the new one. `I32`, `I64` or `Compressed`.
    Exchange,
    /// Value: the addend. `I32` or `I64`.
    Add,
}

/// The reorderings that a fence forbids.
#[derive(Copy, Clone, Debug, PartialEq, Eq, Hash)]
pub enum Fence {
    /// Earlier loads stay before later loads and stores.
    Loads,
    /// Earlier loads and stores stay before later stores.
    Stores,
    /// As `Loads`. Right after a fixed load or after locking, it is needed for that alone.
    Acquire,
    /// As `Stores`. Right before a store or before unlocking, it is needed for that alone.
    Release,
    /// Earlier stores stay before later stores.
    StoreStore,
    /// Everything stays in order, even an earlier store and a later load.
    Full,
    /// As `Full`, but needed only to keep the volatile store before it from later volatile loads.
    StoreLoad,
    /// As `Loads`, and tells the processor that the thread is spinning.
    SpinWait,
}
