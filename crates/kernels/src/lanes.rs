//! Vectors as rows of 128-bit lanes, which is how the AES, carry-less and byte-shuffling instructions see them.
//!
//! An operation needs the processor features of its instruction at the vector's width. `optional.rs` builds a kernel only for
//! the levels that have all which it uses, and chooses it only on a processor of that level. Every `unsafe` block here relies on that.

pub(crate) use crate::arch::OneLane;

/// The bytes of a lane.
pub(crate) const LANE: usize = 16;
const MOST_LANES: usize = 4;

/// The operations that take about one instruction. They are x86's, which have the most to say.
pub(crate) trait Instructions: Copy {
    fn xor(self, other: Self) -> Self;
    fn add_32(self, other: Self) -> Self;
    fn add_64(self, other: Self) -> Self;
    fn shuffle_bytes(self, indices: Self) -> Self;
    /// Two bits of `ORDER` choose each 32-bit word of a lane.
    fn shuffle_words<const ORDER: i32>(self) -> Self;
    /// The sum of the bytes' distances, for each 64 bits.
    fn sum_distances(self, other: Self) -> Self;
    /// Multiplies unsigned bytes by signed ones, and adds the products in pairs.
    fn multiply_add_8(self, signed: Self) -> Self;
    fn multiply_add_16(self, other: Self) -> Self;
    /// Multiplies polynomials of 64 bits. Bit 0 of `HALVES` chooses the half of this lane, and bit 4 that of the other.
    fn carryless_multiply<const HALVES: i32>(self, other: Self) -> Self;
    fn aes_encrypt(self, key: Self) -> Self;
    fn aes_encrypt_last(self, key: Self) -> Self;
    fn aes_decrypt(self, key: Self) -> Self;
    fn aes_decrypt_last(self, key: Self) -> Self;
}

/// Every bit pattern is a value of such a type.
pub(crate) trait Lanes: Instructions {
    const BYTES: usize = size_of::<Self>();
    const LANES: usize = Self::BYTES / LANE;

    fn broadcast(lane: OneLane) -> Self;
    /// Rotates each 32-bit word to the left.
    fn rotate_32(self, count: i32) -> Self;
    /// Zeroes all the vector registers that code for this width can have used.
    fn clear_registers();

    #[inline(always)]
    fn zero() -> Self {
        Self::repeat(0)
    }

    #[inline(always)]
    fn repeat(lane: u128) -> Self {
        Self::broadcast(lane.into())
    }

    /// Reads the start of the bytes.
    #[inline(always)]
    fn load(bytes: &[u8]) -> Self {
        // SAFETY: the slice is checked to be that long.
        unsafe { bytes[..Self::BYTES].as_ptr().cast::<Self>().read_unaligned() }
    }

    #[inline(always)]
    fn store(self, bytes: &mut [u8]) {
        // SAFETY: the slice is checked to be that long.
        unsafe { bytes[..Self::BYTES].as_mut_ptr().cast::<Self>().write_unaligned(self) }
    }

    /// Takes as many of the lanes as fit.
    #[inline(always)]
    fn from_lanes(lanes: [OneLane; MOST_LANES]) -> Self {
        // SAFETY: no vector is larger than the array.
        unsafe { std::mem::transmute_copy(&lanes) }
    }

    /// Zero but for the first lane.
    #[inline(always)]
    fn from_first(lane: OneLane) -> Self {
        Self::from_lanes([lane, OneLane::zero(), OneLane::zero(), OneLane::zero()])
    }

    /// Each lane holds its index.
    #[inline(always)]
    fn indices() -> Self {
        Self::from_lanes([0.into(), 1.into(), 2.into(), 3.into()])
    }

    #[inline(always)]
    fn lane(self, index: usize) -> OneLane {
        assert!(index < Self::LANES);
        // SAFETY: the vector has that lane.
        unsafe { (&raw const self).cast::<OneLane>().add(index).read() }
    }

    /// Turns each lane from big-endian to little-endian, or back.
    #[inline(always)]
    fn reverse_bytes(self) -> Self {
        self.shuffle_bytes(Self::repeat(0x00010203_04050607_08090a0b_0c0d0e0f))
    }
}

impl From<u128> for OneLane {
    #[inline(always)]
    fn from(bits: u128) -> Self {
        // SAFETY: both are any 128 bits.
        unsafe { std::mem::transmute::<u128, Self>(bits) }
    }
}

impl From<OneLane> for u128 {
    #[inline(always)]
    fn from(lane: OneLane) -> Self {
        // SAFETY: both are any 128 bits.
        unsafe { std::mem::transmute::<OneLane, Self>(lane) }
    }
}
