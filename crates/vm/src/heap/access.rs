//! Reading and writing fields.

use super::{Obj, barrier, encoding};
use longship_abi::{REFERENCE_SIZE, header, storage_shift};
use longship_classfile::Kind;
use std::sync::atomic::{AtomicU8, AtomicU16, AtomicU32, AtomicU64, Ordering};

/// The memory order of an access.
#[derive(Copy, Clone, Debug, PartialEq, Eq)]
pub enum Access {
    Plain,
    Volatile,
}

impl Access {
    fn ordering(self) -> Ordering {
        match self {
            Self::Plain => Ordering::Relaxed,
            Self::Volatile => Ordering::SeqCst,
        }
    }
}

/// A Rust type that stands for a Java type in a field or an array: a primitive, or `Option<Obj>`.
pub trait Storable: Copy {
    const KIND: Kind;

    /// The bits as they lie in the heap, zero-extended.
    fn to_stored(self) -> u64;

    /// # Safety
    /// For a reference, `bits` must be null or a compressed reference that is valid while the result lives.
    unsafe fn from_stored(bits: u64) -> Self;
}

/// A Java primitive type. `boolean` is `bool`, `char` is `u16`, and the others are the signed and floating types.
pub trait Primitive: Storable + 'static {
    /// The value in the low bits of `bits`.
    fn from_bits(bits: u64) -> Self;
}

macro_rules! primitives {
    ($($type:ty: $kind:ident, |$value:ident| $to:expr, |$bits:ident| $from:expr;)*) => {$(
        impl Storable for $type {
            const KIND: Kind = Kind::$kind;

            fn to_stored(self) -> u64 {
                let $value = self;
                $to
            }

            unsafe fn from_stored(bits: u64) -> Self {
                <Self as Primitive>::from_bits(bits)
            }
        }

        impl Primitive for $type {
            fn from_bits($bits: u64) -> Self {
                $from
            }
        }
    )*};
}

primitives! {
    bool: Boolean, |value| value.into(), |bits| bits as u8 != 0;
    i8: Byte, |value| (value as u8).into(), |bits| bits as i8;
    u16: Char, |value| value.into(), |bits| bits as u16;
    i16: Short, |value| (value as u16).into(), |bits| bits as i16;
    i32: Int, |value| (value as u32).into(), |bits| bits as i32;
    i64: Long, |value| value as u64, |bits| bits as i64;
    f32: Float, |value| value.to_bits().into(), |bits| f32::from_bits(bits as u32);
    f64: Double, |value| value.to_bits(), |bits| f64::from_bits(bits);
}

impl Storable for Option<Obj<'_>> {
    const KIND: Kind = Kind::Reference;

    fn to_stored(self) -> u64 {
        encoding().compress(Obj::address_or_null(self)).into()
    }

    unsafe fn from_stored(bits: u64) -> Self {
        // SAFETY: the caller's contract.
        unsafe { Obj::from_address(encoding().decompress(bits as u32)) }
    }
}

/// Runs `$body` with `$cell` bound to the atomic of `$kind`'s width at `$address`.
macro_rules! with_cell {
    ($kind:expr, $address:expr, |$cell:ident| $body:expr) => {
        match storage_shift($kind) {
            0 => with_cell!(@ AtomicU8, $address, $cell, $body),
            1 => with_cell!(@ AtomicU16, $address, $cell, $body),
            2 => with_cell!(@ AtomicU32, $address, $cell, $body),
            _ => with_cell!(@ AtomicU64, $address, $cell, $body),
        }
    };
    (@ $atomic:ty, $address:expr, $cell:ident, $body:expr) => {{
        // SAFETY: the enclosing function's caller vouches for an aligned value of this width at the address.
        let $cell = unsafe { &*($address as *const $atomic) };
        $body
    }};
}

#[allow(clippy::useless_conversion, reason = "one body serves every width")]
impl Obj<'_> {
    fn place<T: Storable>(self, offset: usize) -> usize {
        debug_assert!(offset >= header::SIZE as usize && offset.is_multiple_of(1 << storage_shift(T::KIND)));
        self.address() + offset
    }

    fn after_store<T: Storable>(self, place: usize) {
        if T::KIND == Kind::Reference {
            barrier::after_store(self, place..place + REFERENCE_SIZE);
        }
    }

    /// # Safety
    /// The object must have an aligned `T` at `offset`, and a reference that is read must not outlive `self`.
    pub unsafe fn load<T: Storable>(self, offset: usize, access: Access) -> T {
        let bits = with_cell!(T::KIND, self.place::<T>(offset), |cell| cell.load(access.ordering()).into());
        // SAFETY: a reference in the heap is valid as long as its holder is.
        unsafe { T::from_stored(bits) }
    }

    /// Stores, with the write barrier for a reference.
    ///
    /// # Safety
    /// The object must have an aligned `T` at `offset`, whose declared type admits `value`.
    pub unsafe fn store<T: Storable>(self, offset: usize, value: T, access: Access) {
        let place = self.place::<T>(offset);
        // A reference may publish a new object, whose header and fields must come first.
        let order = if T::KIND == Kind::Reference && matches!(access, Access::Plain) {
            Ordering::Release
        } else {
            access.ordering()
        };
        with_cell!(T::KIND, place, |cell| cell.store(value.to_stored() as _, order));
        self.after_store::<T>(place);
    }

    /// Stores `value` if the place holds the bits of `expected`, and returns what it held. A volatile access.
    ///
    /// # Safety
    /// As for [`Obj::load`] and [`Obj::store`].
    pub unsafe fn compare_exchange<T: Storable>(self, offset: usize, expected: T, value: T) -> T {
        let place = self.place::<T>(offset);
        let (expected, value, order) = (expected.to_stored(), value.to_stored(), Ordering::SeqCst);
        let bits = with_cell!(T::KIND, place, |cell| {
            cell.compare_exchange(expected as _, value as _, order, order).unwrap_or_else(|seen| seen).into()
        });
        self.after_store::<T>(place);
        // SAFETY: a reference in the heap is valid as long as its holder is.
        unsafe { T::from_stored(bits) }
    }
}
