//! Constants for the byte permutations of AVX-512.

/// The vector whose byte at each index is the value of a constant expression.
macro_rules! table {
    (|$index:ident| $value:expr) => {
        const {
            let mut bytes = [0u8; 64];
            let mut $index = 0u8;
            while $index < 64 {
                bytes[$index as usize] = $value;
                $index += 1;
            }
            // SAFETY: both are any 64 bytes.
            unsafe { std::mem::transmute::<[u8; 64], std::arch::x86_64::__m512i>(bytes) }
        }
    };
}
pub(crate) use table;
