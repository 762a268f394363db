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
        #[derive(Copy, Clone, Debug, PartialEq, Eq, Hash)]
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
    /// `(bytes, index, chars, index, count)`: zero-extends.
    Inflate,
    /// `(chars, index, bytes, index, count, mask)`: copies up to the first char with a bit outside the mask, and counts.
    Compress,
    /// `(bytes, index, count)`: how many come before the first negative one.
    CountPositives,
    /// `(array, index, count, initial value, the JDK's code for the element type)`: continues `31 * hash + element`.
    Hash,
    /// `(x, its length, y, its length, product)`, for `BigInteger`'s magnitudes.
    Multiply,
    /// `(a, b, modulus, even length, long inverse, product)`.
    MontgomeryMultiply,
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
