//! The routines that do the bulk work of intrinsics.

macro_rules! kernels {
    ($($(#[$doc:meta])* $name:ident,)+) => {
        /// A leaf routine in the platform's C convention. It reaches no safepoint and throws nothing.
        ///
        /// An array is never null. A *place* is two arguments: an object, or null, and a `long` offset from it. The caller
        /// vouches for places and `long` sizes. A kernel checks `int` indices and counts itself, and gives a `long`: its
        /// `int` result, or [`Kernel::DECLINED`] if the method's own code must deal with the case.
        ///
        /// A *char* is two bytes of a `char[]` or a `byte[]`.
        #[derive(Copy, Clone, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
        pub enum Kernel { $($(#[$doc])* $name,)+ }

        impl Kernel {
            /// Every kernel, in the order of the discriminants.
            pub const ALL: &[Self] = &[$(Self::$name),+];
        }
    };
}

kernels! {
    /// `(source place, target place, size)`. They may overlap. No element is torn, and there is no write barrier.
    CopyBytes,
    /// `System.arraycopy` for any two objects, with its barrier. Repeating a declined copy does no harm.
    CopyArray,
    /// `(object) -> reference`: `Object.clone` into the thread's buffer, or null if the method itself is needed.
    CloneInstance,
    /// `(hub) -> reference`: the same for `Unsafe.allocateInstance`.
    AllocateInstance,
    /// `(holder, offset, field) -> reference`: reads a field or an element that is flat or null-restricted. When the heap is nearly full
    /// it declines, by giving the holder. The offset is as `Unsafe` has it: with `object::VALUE_FIELD`, or where the element would be in an
    /// array of references. The field is the `LinkValue::extra` of an instance field, which spares a search, or else 0.
    LoadFlat,
    /// `(holder, offset, field, object of the right class or null) -> int`: the other way. 0 if the place has refused null.
    StoreFlat,
    /// `(holder, offset, expected, new) -> reference`: compare-and-exchange. It gives `expected` itself if it has stored, and the holder
    /// if the place has refused null.
    ExchangeFlat,
    /// `(place, size, long that repeats the element)`.
    Fill,
    /// `(place, place, size) -> long`: the offset of the first byte that differs, or -1. It may decline.
    Mismatch,
    /// `(array, value, from, to)`: the first index of the value in that range, or -1.
    IndexOfByte,
    IndexOfChar,
    /// `(text, its count, pattern, its count, from)`: the first index of the pattern, or -1.
    SearchBytes,
    SearchChars,
    SearchBytesInChars,
    /// `(bytes, chars, count)`: the first index at which they differ, or -1.
    MismatchBytesWithChars,
    /// `(bytes, index, chars, index, count)`: zero-extends.
    Inflate,
    /// `(chars, index, bytes, index, count, mask)`: copies up to the first char with a bit outside the mask, and counts.
    Compress,
    /// `(bytes, index, count)`: how many come before the first negative one.
    CountPositives,
    /// `(array, index, count, initial value, the JDK's code for the element type)`: continues `31 * hash + element`.
    Hash,
    /// `(long) -> int`: the characters of its decimal form.
    DecimalLength,
    /// `(place, long)`: writes those as bytes that end at the place.
    WriteDecimal,
    /// As in `Math`. Both tiers use these, so that a result does not depend on the tier.
    Sin,
    Cos,
    Tan,
    Exp,
    Log,
    Pow,
    FmaFloat,
    FmaDouble,
    /// Java's `%`.
    RemainderFloat,
    RemainderDouble,
    /// As in `System`.
    NanoTime,
    CurrentTimeMillis,
    /// `VM.getNanoTimeAdjustment`.
    NanosSince,

    // The kernels from here on are optional: `Target::kernels` says which a processor has. One that declines has changed nothing
    // that the method's own code would not overwrite.

    /// `(round keys, input, index, output, index)`: one block. The keys are laid out as in `AESCrypt.K`.
    AesEncryptBlock,
    AesDecryptBlock,
    /// `(round keys, input, index, count, output, index)`: gives the count.
    AesEcbEncrypt,
    AesEcbDecrypt,
    /// The same, and then the last block of ciphertext.
    AesCbcEncrypt,
    AesCbcDecrypt,
    /// As for ECB, and then `(counter, last block of the key stream, how much of that is used)`: gives the new value of the last.
    AesCtr,
    /// As for ECB, and then `(counter, ciphertext, index, GHASH's state, its key)`: takes whole runs of 512 bytes, and gives their size.
    AesGcm,
    /// `(bytes, index, count of blocks, state, key)`.
    Ghash,
    /// `(state, key stream)`: makes one or more blocks, and gives their size.
    ChaCha20,
    /// `(bytes, index, count, accumulator, key)`, the last two in limbs of 26 bits.
    Poly1305,

    /// `(state, bytes, index, limit)`: takes the blocks that start up to the limit, and gives the index after them.
    Md5,
    Sha1,
    Sha256,
    Sha512,
    /// The same, and then the size of a block.
    Sha3,
    /// `(state)`: the permutation.
    Keccak,
    /// `(state, state)`: gives 1.
    KeccakPair,

    /// `(checksum, bytes, index, count)`: continues the checksum.
    Crc32,
    Adler32,
    /// `(register, bytes, from, to)`. Unlike a checksum, the register is not inverted.
    Crc32c,
    /// The same three, with a `long` address that the caller vouches for in place of the array.
    Crc32OffHeap,
    Adler32OffHeap,
    Crc32cOffHeap,
    /// `(checksum, byte)`.
    Crc32Byte,
    Adler32Byte,
    /// `(bytes, from, to, text, index, whether the alphabet is that of URLs)`, for whole groups of three bytes.
    Base64Encode,
    /// The reverse. It stops at the latest before a group of four with a letter outside the alphabet, and counts the bytes made.
    Base64Decode,

    /// `(x, its length, y, its length, product)`, for `BigInteger`'s magnitudes.
    Multiply,
    /// `(a, b, modulus, even length, long inverse, product)`.
    MontgomeryMultiply,
    /// `(a, b, product)`: Montgomery's product in the field of P-256, in limbs of 52 bits.
    P256Multiply,
    /// `(a, b, product)` and `(a, square)`, modulo 2^255 - 19 in signed limbs of 26 bits.
    Curve25519Multiply,
    Curve25519Square,
    /// `(coefficients)`: the number-theoretic transforms of ML-KEM and ML-DSA. These and their kin below give 1.
    MlKemNtt,
    MlKemInverseNtt,
    MlDsaNtt,
    MlDsaInverseNtt,
    /// `(product, a, b)`, of transformed polynomials.
    MlKemMultiply,
    MlDsaMultiply,
    /// `(coefficients, factor)`: Montgomery's product of each.
    MlDsaScale,
    /// `(coefficients, low parts, high parts, twice gamma 2)`.
    MlDsaDecompose,
    /// `(coefficients)`: Barrett's reduction.
    MlKemReduce,
    /// `(bytes, index, coefficients, their count)`: reads 12 bits for each.
    MlKemUnpack,

    /// `(array, from, to)`, with no NaN and no -0.0 in that range. If it declines, the elements may be in another order.
    SortInts,
    SortLongs,
    SortFloats,
    SortDoubles,
}

/// Some of the kernels.
#[derive(Copy, Clone, Debug, Default, PartialEq, Eq)]
pub struct KernelSet(u128);

const _: () = assert!(Kernel::ALL.len() <= u128::BITS as usize);

impl KernelSet {
    pub fn contains(self, kernel: Kernel) -> bool {
        self.0 & 1 << kernel as u32 != 0
    }
}

impl FromIterator<Kernel> for KernelSet {
    fn from_iter<I: IntoIterator<Item = Kernel>>(kernels: I) -> Self {
        Self(kernels.into_iter().fold(0, |set, kernel| set | 1 << kernel as u32))
    }
}

impl Kernel {
    pub const DECLINED: i64 = i64::MIN;

    /// A copy or a fill of more bytes than this could hold up a safepoint for over a millisecond, and is left to code that polls.
    pub const MOST_BYTES: usize = 8 << 20;

    /// The kernel that is the whole of this method of `java.lang.Math`, in every tier.
    pub fn for_math(name: &str, descriptor: &str) -> Option<Self> {
        Some(match (name, descriptor) {
            ("sin", "(D)D") => Self::Sin,
            ("cos", "(D)D") => Self::Cos,
            ("tan", "(D)D") => Self::Tan,
            ("exp", "(D)D") => Self::Exp,
            ("log", "(D)D") => Self::Log,
            ("pow", "(DD)D") => Self::Pow,
            ("fma", "(FFF)F") => Self::FmaFloat,
            ("fma", "(DDD)D") => Self::FmaDouble,
            _ => return None,
        })
    }
}
