//! The intrinsics that are one call of an optional kernel: the method, and how the kernel is called for it.

use super::kernels::{BYTES, DOUBLES, FLOATS, INTS, LONGS, READS, SHORTS};
use super::optional_kernels::Input::{self, Argument, Constant, Path};
use super::optional_kernels::{Field, KernelCall, Output};
use crate::interface::Kernel::{self, *};
use crate::ir::Alias;

/// A method's name as in `table.rs`, and the calls of which the first that applies is made.
pub(super) type Row = (&'static str, &'static [KernelCall]);

const fn call(kernel: Kernel, written: Alias, inputs: &'static [Input]) -> KernelCall {
    KernelCall { kernel, written, inputs, output: Output::Result }
}

/// For a method that returns the array that it has filled, the argument `product`.
const fn big_product(kernel: Kernel, inputs: &'static [Input], product: usize) -> KernelCall {
    KernelCall { output: Output::Ignored(product), ..call(kernel, INTS, inputs) }
}

/// The method's arguments with these indices.
macro_rules! arguments {
    ($($index:literal),+) => { &[$(Argument($index)),+] };
}

const AES: &str = "com/sun/crypto/provider/AESCrypt";
const CBC: &str = "com/sun/crypto/provider/CipherBlockChaining";
const CTR: &str = "com/sun/crypto/provider/CounterMode";
const GHASH: &str = "com/sun/crypto/provider/GHASH";
const DIGEST: &str = "sun/security/provider/DigestBase";
const MD5: &str = "sun/security/provider/MD5";
const SHA1: &str = "sun/security/provider/SHA";
const SHA2: &str = "sun/security/provider/SHA2";
const SHA5: &str = "sun/security/provider/SHA5";
const SHA3: &str = "sun/security/provider/SHA3";

const ROUND_KEYS: Field = Field(AES, "K");
/// From a mode of operation, whose cipher need not be AES.
const MODE_KEYS: &[Field] = &[Field("com/sun/crypto/provider/FeedbackCipher", "embeddedCipher"), ROUND_KEYS];
const COUNTER: Field = Field(CTR, "counter");
const USED: Field = Field(CTR, "used");

const AES_BLOCK: &[Input] = &[Path(0, &[ROUND_KEYS]), Argument(1), Argument(2), Argument(3), Argument(4)];

/// The inputs for a mode's method that takes `(input, index, count, output, index)`, and then these fields of the mode.
macro_rules! mode {
    ($($field:expr),*) => {
        &[Path(0, MODE_KEYS), Argument(1), Argument(2), Argument(3), Argument(4), Argument(5), $(Path(0, &[$field])),*]
    };
}

#[rustfmt::skip]
const GCM: &[Input] = &[
    Path(7, MODE_KEYS), Argument(0), Argument(1), Argument(2), Argument(5), Argument(6), Path(7, &[COUNTER]),
    Argument(3), Argument(4), Path(8, &[Field(GHASH, "state")]), Path(8, &[Field(GHASH, "subkeyHtbl")]),
];

/// The call for a digest's method that takes `(bytes, index)`. The argument `$limit` is the index of the last block.
macro_rules! digest {
    ($kernel:ident, $class:ident, $written:ident, $limit:literal $(, $more:expr)?) => {
        call($kernel, $written, &[Path(0, &[Field($class, "state")]), Argument(1), Argument(2), Argument($limit), $($more)?])
    };
}

const BLOCK_SIZE: Input = Path(0, &[Field(DIGEST, "blockSize")]);

#[rustfmt::skip]
pub(super) const TABLE: &[(&str, &[Row])] = &[
    (AES, &[
        ("implEncryptBlock", &[call(AesEncryptBlock, BYTES, AES_BLOCK)]),
        ("implDecryptBlock", &[call(AesDecryptBlock, BYTES, AES_BLOCK)]),
    ]),
    ("com/sun/crypto/provider/ElectronicCodeBook", &[
        ("implECBEncrypt", &[call(AesEcbEncrypt, BYTES, mode!())]),
        ("implECBDecrypt", &[call(AesEcbDecrypt, BYTES, mode!())]),
    ]),
    (CBC, &[
        ("implEncrypt", &[call(AesCbcEncrypt, BYTES, mode!(Field(CBC, "r")))]),
        ("implDecrypt", &[call(AesCbcDecrypt, BYTES, mode!(Field(CBC, "r")))]),
    ]),
    (CTR, &[
        ("implCrypt", &[KernelCall {
            output: Output::Stored(USED, 3),
            ..call(AesCtr, BYTES, mode!(COUNTER, Field(CTR, "encryptedCounter"), USED))
        }]),
    ]),
    ("com/sun/crypto/provider/GaloisCounterMode", &[
        ("implGCMCrypt0", &[call(AesGcm, Alias::Any, GCM)]),
    ]),
    (GHASH, &[
        ("processBlocks", &[call(Ghash, LONGS, arguments![0, 1, 2, 3, 4])]),
        // The method above comes here when its kernel has made way for a safepoint.
        ("processBlock", &[call(Ghash, LONGS, &[Argument(0), Argument(1), Constant(1), Argument(2), Argument(3)])]),
    ]),
    ("com/sun/crypto/provider/ChaCha20Cipher", &[
        ("implChaCha20Block", &[call(ChaCha20, BYTES, arguments![0, 1])]),
    ]),
    ("com/sun/crypto/provider/Poly1305", &[
        ("processMultipleBlocks([BII[J[J)V", &[call(Poly1305, LONGS, arguments![1, 2, 3, 4, 5])]),
    ]),

    (DIGEST, &[
        ("implCompressMultiBlock0", &[
            digest!(Sha256, SHA2, INTS, 3),
            digest!(Sha1, SHA1, INTS, 3),
            digest!(Md5, MD5, INTS, 3),
            digest!(Sha512, SHA5, LONGS, 3),
            digest!(Sha3, SHA3, LONGS, 3, BLOCK_SIZE),
        ]),
    ]),
    (MD5, &[("implCompress0", &[digest!(Md5, MD5, INTS, 2)])]),
    (SHA1, &[("implCompress0", &[digest!(Sha1, SHA1, INTS, 2)])]),
    (SHA2, &[("implCompress0", &[digest!(Sha256, SHA2, INTS, 2)])]),
    (SHA5, &[("implCompress0", &[digest!(Sha512, SHA5, LONGS, 2)])]),
    (SHA3, &[
        ("implCompress0", &[digest!(Sha3, SHA3, LONGS, 2, BLOCK_SIZE)]),
        ("keccak([J)V", &[call(Keccak, LONGS, arguments![0])]),
    ]),
    ("sun/security/provider/SHA3Parallel", &[
        ("doubleKeccak", &[call(KeccakPair, LONGS, arguments![0, 1])]),
    ]),

    // The first two wrap native methods. Unlike those they have code of their own, which callers in tier 0 reach too.
    ("java/util/zip/CRC32", &[
        ("updateBytes", &[call(Crc32, READS, arguments![0, 1, 2, 3])]),
        ("updateByteBuffer", &[call(Crc32OffHeap, READS, arguments![0, 1, 2, 3])]),
        ("update(II)I", &[call(Crc32Byte, READS, arguments![0, 1])]),
    ]),
    ("java/util/zip/CRC32C", &[
        ("updateBytes", &[call(Crc32c, READS, arguments![0, 1, 2, 3])]),
        ("updateDirectByteBuffer", &[call(Crc32cOffHeap, READS, arguments![0, 1, 2, 3])]),
    ]),
    ("java/util/zip/Adler32", &[
        ("updateBytes", &[call(Adler32, READS, arguments![0, 1, 2, 3])]),
        ("updateByteBuffer", &[call(Adler32OffHeap, READS, arguments![0, 1, 2, 3])]),
        ("update(II)I", &[call(Adler32Byte, READS, arguments![0, 1])]),
    ]),
    ("java/util/Base64$Encoder", &[("encodeBlock", &[call(Base64Encode, BYTES, arguments![1, 2, 3, 4, 5, 6])])]),
    ("java/util/Base64$Decoder", &[("decodeBlock", &[call(Base64Decode, BYTES, arguments![1, 2, 3, 4, 5, 6])])]),

    ("java/math/BigInteger", &[
        ("implMultiplyToLen", &[big_product(Multiply, arguments![0, 1, 2, 3, 4], 4)]),
        ("implSquareToLen", &[big_product(Multiply, arguments![0, 1, 0, 1, 2], 2)]),
        ("implMontgomeryMultiply", &[big_product(MontgomeryMultiply, arguments![0, 1, 2, 3, 4, 5], 5)]),
        ("implMontgomerySquare", &[big_product(MontgomeryMultiply, arguments![0, 0, 1, 2, 3, 4], 4)]),
    ]),
    ("sun/security/util/math/intpoly/MontgomeryIntegerPolynomialP256", &[
        ("mult", &[call(P256Multiply, LONGS, arguments![1, 2, 3])]),
    ]),
    ("sun/security/util/math/intpoly/IntegerPolynomial25519", &[
        ("mult", &[call(Curve25519Multiply, LONGS, arguments![1, 2, 3])]),
        ("square", &[call(Curve25519Square, LONGS, arguments![1, 2])]),
    ]),
    ("com/sun/crypto/provider/ML_KEM", &[
        ("implKyberNtt", &[call(MlKemNtt, SHORTS, arguments![0])]),
        ("implKyberInverseNtt", &[call(MlKemInverseNtt, SHORTS, arguments![0])]),
        ("implKyberNttMult", &[call(MlKemMultiply, SHORTS, arguments![0, 1, 2])]),
        ("implKyberBarrettReduce", &[call(MlKemReduce, SHORTS, arguments![0])]),
        ("implKyber12To16", &[call(MlKemUnpack, SHORTS, arguments![0, 1, 2, 3])]),
    ]),
    ("sun/security/provider/ML_DSA", &[
        ("implDilithiumAlmostNtt", &[call(MlDsaNtt, INTS, arguments![0])]),
        ("implDilithiumAlmostInverseNtt", &[call(MlDsaInverseNtt, INTS, arguments![0])]),
        ("implDilithiumNttMult", &[call(MlDsaMultiply, INTS, arguments![0, 1, 2])]),
        ("implDilithiumMontMulByConstant", &[call(MlDsaScale, INTS, arguments![0, 1])]),
        ("implDilithiumDecomposePoly", &[call(MlDsaDecompose, INTS, arguments![0, 1, 2, 3])]),
    ]),

    // These call themselves for the parts of a range, so a kernel that has declined gets the parts.
    ("java/util/DualPivotQuicksort", &[
        ("sort(Ljava/util/DualPivotQuicksort$Sorter;[IIII)V", &[call(SortInts, INTS, arguments![1, 3, 4])]),
        ("sort(Ljava/util/DualPivotQuicksort$Sorter;[JIII)V", &[call(SortLongs, LONGS, arguments![1, 3, 4])]),
        ("sort(Ljava/util/DualPivotQuicksort$Sorter;[FIII)V", &[call(SortFloats, FLOATS, arguments![1, 3, 4])]),
        ("sort(Ljava/util/DualPivotQuicksort$Sorter;[DIII)V", &[call(SortDoubles, DOUBLES, arguments![1, 3, 4])]),
    ]),
];
