//! Vectors of signed keys of 32 or 64 bits.
//!
//! Only the kernels that are chosen for a processor with AVX2, or with AVX-512, name the type for it. Every `unsafe` block here relies
//! on that, and one that touches memory says what else it needs.

use crate::array::Element;
use std::arch::x86_64::*;
use std::marker::PhantomData;

pub(crate) const MOST_KEYS: usize = 16;

pub(crate) trait Key: Element + Ord + Into<i64> {
    const MAX: Self;
    const IS_LONG: bool = size_of::<Self>() == 8;
    /// The 32-bit words of a key.
    const WORDS: usize = size_of::<Self>() / 4;

    /// Turns the bits of a floating-point number into an integer with the same order, or back.
    fn ordered<const IS_FLOAT: bool>(self) -> Self;
    fn successor(self) -> Option<Self>;
}

macro_rules! keys {
    ($($type:ident),+) => {$(
        impl Key for $type {
            const MAX: Self = $type::MAX;

            #[inline(always)]
            fn ordered<const IS_FLOAT: bool>(self) -> Self {
                if IS_FLOAT { self ^ (self >> ($type::BITS - 1) & $type::MAX) } else { self }
            }

            #[inline(always)]
            fn successor(self) -> Option<Self> {
                self.checked_add(1)
            }
        }
    )+};
}

keys!(i32, i64);

pub(crate) trait Keys: Copy {
    type Key: Key;
    const COUNT: usize = size_of::<Self>() / size_of::<Self::Key>();

    fn repeat(key: Self::Key) -> Self;
    /// The greatest key stands for those that the slice lacks.
    fn load_padded(keys: &[Self::Key]) -> Self;
    fn store_what_fits(self, keys: &mut [Self::Key]);
    /// As [`Key::ordered`].
    fn ordered<const IS_FLOAT: bool>(self) -> Self;
    /// Chooses the keys that are greater than the other's, for [`Keys::split`].
    fn greater(self, other: Self) -> u32;
    /// The lesser and the greater at each index.
    fn order(self, other: Self) -> (Self, Self);
    /// The key at each index with these bits flipped.
    fn partners(self, flipped: usize) -> Self;
    /// The other's keys at the indices that have this bit.
    fn blend(self, other: Self, bit: usize) -> Self;
    /// Writes the chosen keys at the start of `room` and the others at its end, and counts the first. The rest of a vector's length
    /// at each end is overwritten. The room is exactly one vector, or at least two.
    fn split(self, chosen: u32, room: &mut [Self::Key]) -> usize;

    #[inline(always)]
    fn load(keys: &[Self::Key]) -> Self {
        // SAFETY: the slice is checked to be that long, and any bits make a vector.
        unsafe { keys[..Self::COUNT].as_ptr().cast::<Self>().read_unaligned() }
    }

    #[inline(always)]
    fn store(self, keys: &mut [Self::Key]) {
        // SAFETY: the slice is checked to be that long.
        unsafe { keys[..Self::COUNT].as_mut_ptr().cast::<Self>().write_unaligned(self) }
    }
}

#[derive(Copy, Clone)]
pub(crate) struct Avx512Keys<K>(__m512i, PhantomData<K>);

impl<K: Key> Avx512Keys<K> {
    #[inline(always)]
    fn new(bits: __m512i) -> Self {
        Self(bits, PhantomData)
    }

    /// A bit for each word of so many keys, or of all.
    #[inline(always)]
    fn first_words(keys: usize) -> __mmask16 {
        ((1u32 << (keys.min(Self::COUNT) * K::WORDS)) - 1) as u16
    }

    #[inline(always)]
    fn word_indices() -> __m512i {
        // SAFETY: the module's contract.
        unsafe { _mm512_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15) }
    }

    /// The chosen keys, at the lowest indices.
    #[inline(always)]
    fn compress(self, chosen: u32) -> Self {
        // SAFETY: the module's contract.
        Self::new(unsafe {
            match K::IS_LONG {
                true => _mm512_maskz_compress_epi64(chosen as u8, self.0),
                false => _mm512_maskz_compress_epi32(chosen as u16, self.0),
            }
        })
    }
}

impl<K: Key> Keys for Avx512Keys<K> {
    type Key = K;

    #[inline(always)]
    fn repeat(key: K) -> Self {
        // SAFETY: the module's contract.
        Self::new(unsafe {
            if K::IS_LONG { _mm512_set1_epi64(key.into()) } else { _mm512_set1_epi32(key.into() as i32) }
        })
    }

    #[inline(always)]
    fn load_padded(keys: &[K]) -> Self {
        let mask = Self::first_words(keys.len());
        // SAFETY: the mask leaves out all that is beyond the slice.
        Self::new(unsafe { _mm512_mask_loadu_epi32(Self::repeat(K::MAX).0, mask, keys.as_ptr().cast()) })
    }

    #[inline(always)]
    fn store_what_fits(self, keys: &mut [K]) {
        // SAFETY: the mask leaves out all that is beyond the slice.
        unsafe { _mm512_mask_storeu_epi32(keys.as_mut_ptr().cast(), Self::first_words(keys.len()), self.0) }
    }

    #[inline(always)]
    fn ordered<const IS_FLOAT: bool>(self) -> Self {
        if !IS_FLOAT {
            return self;
        }
        // SAFETY: the module's contract.
        Self::new(unsafe {
            let signs = if K::IS_LONG { _mm512_srai_epi64::<63>(self.0) } else { _mm512_srai_epi32::<31>(self.0) };
            _mm512_xor_si512(self.0, _mm512_and_si512(signs, Self::repeat(K::MAX).0))
        })
    }

    #[inline(always)]
    fn greater(self, other: Self) -> u32 {
        // SAFETY: the module's contract.
        unsafe {
            match K::IS_LONG {
                true => _mm512_cmpgt_epi64_mask(self.0, other.0).into(),
                false => _mm512_cmpgt_epi32_mask(self.0, other.0).into(),
            }
        }
    }

    #[inline(always)]
    fn order(self, other: Self) -> (Self, Self) {
        // SAFETY: the module's contract.
        let (least, greatest) = unsafe {
            match K::IS_LONG {
                true => (_mm512_min_epi64(self.0, other.0), _mm512_max_epi64(self.0, other.0)),
                false => (_mm512_min_epi32(self.0, other.0), _mm512_max_epi32(self.0, other.0)),
            }
        };
        (Self::new(least), Self::new(greatest))
    }

    #[inline(always)]
    fn partners(self, flipped: usize) -> Self {
        // SAFETY: the module's contract.
        Self::new(unsafe {
            let indices = _mm512_xor_si512(Self::word_indices(), _mm512_set1_epi32((flipped * K::WORDS) as i32));
            _mm512_permutexvar_epi32(indices, self.0)
        })
    }

    #[inline(always)]
    fn blend(self, other: Self, bit: usize) -> Self {
        // Runs of `bit` zeros and `bit` ones.
        let mask = (0xffff / ((1 << bit) + 1)) << bit;
        // SAFETY: the module's contract.
        Self::new(unsafe {
            match K::IS_LONG {
                true => _mm512_mask_blend_epi64(mask as u8, self.0, other.0),
                false => _mm512_mask_blend_epi32(mask as u16, self.0, other.0),
            }
        })
    }

    #[inline(always)]
    fn split(self, chosen: u32, room: &mut [K]) -> usize {
        let count = chosen.count_ones() as usize;
        self.compress(chosen).store(room);
        let start = room.len() - (Self::COUNT - count);
        self.compress(!chosen).store_what_fits(&mut room[start..]);
        count
    }
}

#[derive(Copy, Clone)]
pub(crate) struct Avx2Keys<K>(__m256i, PhantomData<K>);

/// For each choice among eight words, their indices with the chosen ones first.
static CHOSEN_FIRST: [[u8; 8]; 256] = {
    let mut orders = [[0; 8]; 256];
    let mut chosen = 0usize;
    while chosen < 256 {
        let mut next = [chosen.count_ones() as usize, 0];
        let mut word = 0;
        while word < 8 {
            let side = chosen >> word & 1;
            orders[chosen][next[side]] = word as u8;
            next[side] += 1;
            word += 1;
        }
        chosen += 1;
    }
    orders
};

impl<K: Key> Avx2Keys<K> {
    #[inline(always)]
    fn new(bits: __m256i) -> Self {
        Self(bits, PhantomData)
    }

    /// All ones in so many keys, or in all.
    #[inline(always)]
    fn first_words(keys: usize) -> __m256i {
        // SAFETY: the module's contract.
        unsafe {
            _mm256_cmpgt_epi32(_mm256_set1_epi32((keys.min(Self::COUNT) * K::WORDS) as i32), Self::word_indices())
        }
    }

    #[inline(always)]
    fn word_indices() -> __m256i {
        // SAFETY: the module's contract.
        unsafe { _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7) }
    }

    /// All ones in each key that is greater than the other's.
    #[inline(always)]
    fn greater_keys(self, other: Self) -> __m256i {
        // SAFETY: the module's contract.
        unsafe { if K::IS_LONG { _mm256_cmpgt_epi64(self.0, other.0) } else { _mm256_cmpgt_epi32(self.0, other.0) } }
    }
}

impl<K: Key> Keys for Avx2Keys<K> {
    type Key = K;

    #[inline(always)]
    fn repeat(key: K) -> Self {
        // SAFETY: the module's contract.
        Self::new(unsafe {
            if K::IS_LONG { _mm256_set1_epi64x(key.into()) } else { _mm256_set1_epi32(key.into() as i32) }
        })
    }

    #[inline(always)]
    fn load_padded(keys: &[K]) -> Self {
        let mask = Self::first_words(keys.len());
        // SAFETY: the mask leaves out all that is beyond the slice.
        Self::new(unsafe {
            _mm256_or_si256(
                _mm256_maskload_epi32(keys.as_ptr().cast(), mask),
                _mm256_andnot_si256(mask, Self::repeat(K::MAX).0),
            )
        })
    }

    #[inline(always)]
    fn store_what_fits(self, keys: &mut [K]) {
        // SAFETY: the mask leaves out all that is beyond the slice.
        unsafe { _mm256_maskstore_epi32(keys.as_mut_ptr().cast(), Self::first_words(keys.len()), self.0) }
    }

    #[inline(always)]
    fn ordered<const IS_FLOAT: bool>(self) -> Self {
        if !IS_FLOAT {
            return self;
        }
        // SAFETY: the module's contract.
        Self::new(unsafe {
            let signs = Self::new(_mm256_setzero_si256()).greater_keys(self);
            _mm256_xor_si256(self.0, _mm256_and_si256(signs, Self::repeat(K::MAX).0))
        })
    }

    /// A long key has two bits, one for each of its words.
    #[inline(always)]
    fn greater(self, other: Self) -> u32 {
        // SAFETY: the module's contract.
        unsafe { _mm256_movemask_ps(_mm256_castsi256_ps(self.greater_keys(other))) as u32 }
    }

    #[inline(always)]
    fn order(self, other: Self) -> (Self, Self) {
        // SAFETY: the module's contract.
        let (least, greatest) = unsafe {
            if K::IS_LONG {
                let swap = _mm256_and_si256(_mm256_xor_si256(self.0, other.0), self.greater_keys(other));
                (_mm256_xor_si256(self.0, swap), _mm256_xor_si256(other.0, swap))
            } else {
                (_mm256_min_epi32(self.0, other.0), _mm256_max_epi32(self.0, other.0))
            }
        };
        (Self::new(least), Self::new(greatest))
    }

    #[inline(always)]
    fn partners(self, flipped: usize) -> Self {
        // SAFETY: the module's contract.
        Self::new(unsafe {
            let indices = _mm256_xor_si256(Self::word_indices(), _mm256_set1_epi32((flipped * K::WORDS) as i32));
            _mm256_permutevar8x32_epi32(self.0, indices)
        })
    }

    #[inline(always)]
    fn blend(self, other: Self, bit: usize) -> Self {
        // SAFETY: the module's contract.
        Self::new(unsafe {
            match bit * K::WORDS {
                1 => _mm256_blend_epi32::<0b1010_1010>(self.0, other.0),
                2 => _mm256_blend_epi32::<0b1100_1100>(self.0, other.0),
                _ => _mm256_blend_epi32::<0b1111_0000>(self.0, other.0),
            }
        })
    }

    #[inline(always)]
    fn split(self, chosen: u32, room: &mut [K]) -> usize {
        let order = i64::from_le_bytes(CHOSEN_FIRST[chosen as usize & 0xff]);
        // SAFETY: the module's contract.
        let both =
            Self::new(unsafe { _mm256_permutevar8x32_epi32(self.0, _mm256_cvtepu8_epi32(_mm_cvtsi64_si128(order))) });
        both.store(room);
        let start = room.len() - Self::COUNT;
        both.store(&mut room[start..]);
        chosen.count_ones() as usize / K::WORDS
    }
}
