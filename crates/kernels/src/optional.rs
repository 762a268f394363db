//! The entry points of the optional kernels. Each is built for a few levels of processor features, and the highest that fits is used.

#[cfg(target_arch = "x86_64")]
use super::arch::{
    self, base64, montgomery,
    sorting::{self, Avx2Keys, Avx512Keys},
};
use super::checksums::{self, Adler32, Buffer, Crc32, Crc32c};
use super::ciphers::aes::{self, DECRYPT, ENCRYPT};
use super::ciphers::{aes_modes, chacha20, ghash, poly1305};
use super::digests::{self, keccak};
use super::public_key::lattices::{self, MlDsa, MlKem};
use super::public_key::{curve25519, p256};
use super::wipe::wiping;
use super::{Array, Features, big_integers, status};
use longship_compiler::interface::Kernel;

/// Builds a function with some features of the processor, and gives its address. There `V` is their widest vector.
macro_rules! entry {
    ($vector:ty, $features:literal, $kernel:ident($($argument:ident: $type:ty),+) [$($stack:expr)?] $function:path) => {{
        #[allow(dead_code, reason = "not every kernel has vectors")]
        type V = $vector;
        #[allow(non_snake_case, reason = "a profile then shows the kernel's name")]
        #[target_feature(enable = $features)]
        extern "C" fn $kernel($($argument: $type),+) -> i64 {
            entry!(@run [$($stack)?] status($function($($argument),+)))
        }
        $kernel as *const ()
    }};
    (@run [] $work:expr) => { $work };
    (@run [$stack:expr] $work:expr) => { wiping::<V, { $stack }>(|| $work) };
}

/// A row has the kernel's parameters, any feature that it needs besides a level, and its function for each level from the highest. The
/// levels of other processors are passed over.
///
/// One that handles keys has `wipes` and the most bytes of the stack that an optimized build may spill them to.
macro_rules! entries {
    ($($kernel:ident $parameters:tt $(if $feature:ident)? $(, wipes $stack:literal)? { $($levels:tt)+ })+) => {
        /// The kernel for this processor, if it is an optional one that the processor can run.
        pub(crate) fn address(kernel: Kernel, features: Features) -> Option<*const ()> {
            let level = features.level;
            match kernel {
                $(Kernel::$kernel $(if features.$feature)? => entries!(@choose level, $kernel $parameters [$($stack)?] $($levels)+),)+
                _ => None,
            }
        }
    };
    (@choose $actual:ident, $kernel:ident $parameters:tt $wipes:tt $($($level:ident)|+ => $function:path),+) => {
        None$($(.or(at_level!($level, $actual, $kernel $parameters $wipes $function)))+)+
    };
}

entries! {
    AesEncryptBlock(keys: Array, input: Array, from: i32, output: Array, to: i32) if aes, wipes 0 {
        Avx2 | Sse4 | Crypto => aes::block::<ENCRYPT>
    }
    AesDecryptBlock(keys: Array, input: Array, from: i32, output: Array, to: i32) if aes, wipes 0 {
        Avx2 | Sse4 | Crypto => aes::block::<DECRYPT>
    }
    AesEcbEncrypt(keys: Array, input: Array, from: i32, count: i32, output: Array, to: i32) if aes, wipes 0 {
        Avx512 | Vaes | Sse4 | Crypto => aes_modes::ecb::<V, ENCRYPT>
    }
    AesEcbDecrypt(keys: Array, input: Array, from: i32, count: i32, output: Array, to: i32) if aes, wipes 0 {
        Avx512 | Vaes | Sse4 | Crypto => aes_modes::ecb::<V, DECRYPT>
    }
    AesCbcEncrypt(keys: Array, input: Array, from: i32, count: i32, output: Array, to: i32, chain: Array) if aes, wipes 0 {
        Avx2 | Sse4 | Crypto => aes_modes::cbc_encrypt
    }
    AesCbcDecrypt(keys: Array, input: Array, from: i32, count: i32, output: Array, to: i32, chain: Array) if aes, wipes 0 {
        Avx512 | Vaes | Sse4 | Crypto => aes_modes::cbc_decrypt::<V>
    }
    AesCtr(
        keys: Array, input: Array, from: i32, count: i32, output: Array, to: i32, counter: Array, last_block: Array, used: i32
    ) if aes, wipes 0 {
        Avx512 | Vaes | Sse4 | Crypto => aes_modes::ctr::<V>
    }
    AesGcm(
        keys: Array, input: Array, from: i32, count: i32, output: Array, to: i32, counter: Array,
        ciphertext: Array, ciphertext_from: i32, hash: Array, hash_key: Array
    ) if aes, wipes 1024 {
        Avx512 | Vaes | Sse4 | Crypto => aes_modes::gcm::<V>
    }
    Ghash(input: Array, from: i32, blocks: i32, state: Array, key: Array), wipes 512 {
        Avx512 | Vaes | Sse4 | Crypto => ghash::ghash::<V>
    }
    ChaCha20(state: Array, output: Array), wipes 1024 {
        Avx512 => chacha20::key_stream::<V, 4>,
        Avx2 | Sse4 | Neon => chacha20::key_stream::<V, 3>
    }
    Poly1305(input: Array, from: i32, count: i32, sum: Array, key: Array), wipes 2048 {
        Avx512 => arch::poly1305::with_ifma,
        Avx2 | Sse2 | Neon => poly1305::scalar
    }

    // The crates detect the instructions for SHA, and AVX2, for themselves. Without those they gain little on the library.
    Md5(state: Array, input: Array, from: i32, limit: i32) { Sse2 | Neon => digests::md5 }
    Sha1(state: Array, input: Array, from: i32, limit: i32) if sha { Sse4 | Neon => digests::sha1 }
    Sha256(state: Array, input: Array, from: i32, limit: i32) if sha { Sse4 | Neon => digests::sha256 }
    Sha512(state: Array, input: Array, from: i32, limit: i32) { Avx512 => arch::sha512::with_avx512, Avx2 | Neon => digests::sha512 }
    Sha3(state: Array, input: Array, from: i32, limit: i32, rate: i32) {
        Avx512 => keccak::absorb::<arch::keccak::Pair>,
        Avx2 | Neon => keccak::absorb::<u64>
    }
    Keccak(state: Array) { Avx512 => keccak::single::<arch::keccak::Pair>, Avx2 | Neon => keccak::single::<u64> }
    KeccakPair(first: Array, second: Array) { Avx512 => keccak::pair::<arch::keccak::Pair>, Avx2 | Neon => keccak::pair::<u64> }

    Crc32(value: i32, input: Array, from: i32, count: i32) { Avx512 | Vaes | Sse4 | Crypto => checksums::of_array::<V, Crc32> }
    Crc32c(value: i32, input: Array, from: i32, to: i32) { Avx512 | Vaes | Sse4 | Crypto => checksums::of_array::<V, Crc32c> }
    Adler32(value: i32, input: Array, from: i32, count: i32) { Avx512 | Avx2 | Sse4 | Neon => checksums::of_array::<V, Adler32> }
    Crc32OffHeap(value: i32, input: Buffer, from: i32, count: i32) {
        Avx512 | Vaes | Sse4 | Crypto => checksums::of_buffer::<V, Crc32>
    }
    Crc32cOffHeap(value: i32, input: Buffer, from: i32, to: i32) {
        Avx512 | Vaes | Sse4 | Crypto => checksums::of_buffer::<V, Crc32c>
    }
    Adler32OffHeap(value: i32, input: Buffer, from: i32, count: i32) {
        Avx512 | Avx2 | Sse4 | Neon => checksums::of_buffer::<V, Adler32>
    }
    Crc32Byte(value: i32, byte: i32) { Sse4 | Crypto => checksums::of_byte::<V, Crc32> }
    Adler32Byte(value: i32, byte: i32) { Sse4 | Neon => checksums::of_byte::<V, Adler32> }
    Base64Encode(input: Array, from: i32, to: i32, output: Array, at: i32, is_url: i32) {
        Avx512 => base64::encode_with_vbmi,
        Avx2 => base64::encode_with_avx2
    }
    Base64Decode(input: Array, from: i32, to: i32, output: Array, at: i32, is_url: i32) {
        Avx512 => base64::decode_with_vbmi,
        Avx2 => base64::decode_with_avx2
    }

    Multiply(x: Array, x_length: i32, y: Array, y_length: i32, product: Array) { Avx2 | Sse2 | Neon => big_integers::multiply }
    MontgomeryMultiply(a: Array, b: Array, modulus: Array, length: i32, inverse: u64, product: Array) {
        Avx512 => montgomery::multiply,
        Avx2 | Sse2 | Neon => big_integers::montgomery
    }
    Curve25519Multiply(a: Array, b: Array, product: Array) { Avx2 | Sse2 | Neon => curve25519::multiply }
    Curve25519Square(a: Array, square: Array) { Avx2 | Sse2 | Neon => curve25519::square }
    P256Multiply(a: Array, b: Array, product: Array) { Avx2 | Sse2 | Neon => p256::multiply }
    MlKemNtt(coefficients: Array) { Avx512 | Avx2 | Neon => lattices::transform::<MlKem> }
    MlKemInverseNtt(coefficients: Array) { Avx512 | Avx2 | Neon => lattices::inverse_transform::<MlKem> }
    MlKemMultiply(product: Array, a: Array, b: Array) { Avx512 | Avx2 | Neon => lattices::ml_kem_multiply }
    MlKemReduce(coefficients: Array) { Avx512 | Avx2 | Neon => lattices::ml_kem_reduce }
    MlKemUnpack(packed: Array, from: i32, coefficients: Array, count: i32) { Avx512 | Avx2 | Neon => lattices::ml_kem_unpack }
    MlDsaNtt(coefficients: Array) { Avx512 | Avx2 | Neon => lattices::transform::<MlDsa> }
    MlDsaInverseNtt(coefficients: Array) { Avx512 | Avx2 | Neon => lattices::inverse_transform::<MlDsa> }
    MlDsaMultiply(product: Array, a: Array, b: Array) { Avx512 | Avx2 | Neon => lattices::ml_dsa_multiply }
    MlDsaScale(coefficients: Array, factor: i32) { Avx512 | Avx2 | Neon => lattices::ml_dsa_scale }
    MlDsaDecompose(input: Array, low: Array, high: Array, step: i32) { Avx512 | Avx2 | Neon => lattices::ml_dsa_decompose }

    SortInts(array: Array, from: i32, to: i32) {
        Avx512 => sorting::sort::<Avx512Keys<i32>, false>,
        Avx2 => sorting::sort::<Avx2Keys<i32>, false>
    }
    SortLongs(array: Array, from: i32, to: i32) {
        Avx512 => sorting::sort::<Avx512Keys<i64>, false>,
        Avx2 => sorting::sort::<Avx2Keys<i64>, false>
    }
    SortFloats(array: Array, from: i32, to: i32) {
        Avx512 => sorting::sort::<Avx512Keys<i32>, true>,
        Avx2 => sorting::sort::<Avx2Keys<i32>, true>
    }
    SortDoubles(array: Array, from: i32, to: i32) {
        Avx512 => sorting::sort::<Avx512Keys<i64>, true>,
        Avx2 => sorting::sort::<Avx2Keys<i64>, true>
    }
}
