//! Internal to Longship: the [`Kernel`]s, which are written once over a [`Vector`] or over `Lanes`. This file builds those that every
//! processor has, and `optional.rs` the others. A processor's folder has its vectors, and the kernels that only it can run.
//!
//! They see an array as a slice, although another thread may be writing it. Every index is checked against the array's
//! length, which never changes, so a race can only give a result of mixed old and new elements.

#[cfg_attr(target_arch = "aarch64", path = "aarch64/mod.rs")]
#[cfg_attr(target_arch = "x86_64", path = "x86_64/mod.rs")]
#[macro_use]
mod arch;
mod array;
mod big_integers;
mod bytes;
mod checksums;
mod ciphers;
mod decimal;
mod digests;
mod hash;
mod hints;
mod lanes;
mod math;
mod optional;
mod public_key;
mod steps;
#[cfg(test)]
mod tests;
mod text;
mod vector;
mod wipe;

pub use arch::Level;
pub use steps::IS_STOP_WANTED;

use array::Array;
use longship_compiler::interface::{Kernel, KernelSet};
use vector::Vector;

/// What kernels may use of the processor. Whoever runs one vouches that the processor has all that it was chosen for.
#[derive(Copy, Clone)]
pub struct Features {
    pub level: Level,
    /// Whether vectors may be wider than 16 bytes.
    pub is_wide: bool,
    pub aes: bool,
    pub sha: bool,
}

/// `Kernel::CopyBytes`.
pub type CopyBytes = unsafe extern "C" fn(usize, usize, usize, usize, usize);

/// The kernels that need the VM.
#[derive(Copy, Clone)]
pub struct VmKernels {
    pub copy_array: unsafe extern "C" fn(usize, i32, usize, i32, i32) -> i64,
    pub clone_instance: unsafe extern "C" fn(usize) -> usize,
    pub allocate_instance: unsafe extern "C" fn(u32) -> usize,
    pub load_flat: unsafe extern "C" fn(usize, usize, u32) -> usize,
    pub store_flat: unsafe extern "C" fn(usize, usize, u32, usize) -> i32,
    pub exchange_flat: unsafe extern "C" fn(usize, usize, usize, usize) -> usize,
    pub nano_time: extern "C" fn() -> i64,
    pub current_time_millis: extern "C" fn() -> i64,
    pub nanos_since: extern "C" fn(i64) -> i64,
}

#[inline(always)]
fn status(result: Option<i32>) -> i64 {
    result.map_or(Kernel::DECLINED, i64::from)
}

/// Makes a module with the entry points for one set of processor features.
macro_rules! variant {
    ($name:ident, $vector:ty, $features:literal) => {
        variant!(@entries $name, $vector, $features,
            IndexOfByte => index_of_byte(array: Array, value: i32, from: i32, to: i32) over to.wrapping_sub(from);
            IndexOfChar => index_of_char(array: Array, value: i32, from: i32, to: i32) over to.wrapping_sub(from);
            SearchBytes => search_bytes(text: Array, count: i32, pattern: Array, length: i32, from: i32)
                over count.wrapping_sub(from);
            SearchChars => search_chars(text: Array, count: i32, pattern: Array, length: i32, from: i32)
                over count.wrapping_sub(from);
            SearchBytesInChars => search_mixed(text: Array, count: i32, pattern: Array, length: i32, from: i32)
                over count.wrapping_sub(from);
            MismatchBytesWithChars => mixed_mismatch(bytes: Array, chars: Array, count: i32) over count;
            Inflate => inflate(source: Array, from: i32, target: Array, to: i32, count: i32)
                over count;
            Compress => compress(source: Array, from: i32, target: Array, to: i32, count: i32, mask: i32)
                over count;
            CountPositives => count_positives(array: Array, from: i32, count: i32) over count;
            Hash => hash(array: Array, from: i32, count: i32, initial: i32, element: i32)
                over count;
        );
    };
    (@entries $name:ident, $vector:ty, $features:literal,
        $($kernel:ident => $function:ident($($argument:ident: $type:ty),+) over $count:expr;)+) => {
        mod $name {
            use super::*;

            $(#[target_feature(enable = $features)]
            extern "C" fn $function($($argument: $type),+) -> i64 {
                // Apart from the rest, the loop over the steps does not make a short call save its registers.
                #[target_feature(enable = $features)]
                #[cold]
                #[inline(never)]
                extern "C" fn in_several_steps($($argument: $type),+) -> i64 {
                    status(steps::$function::<$vector>($($argument),+))
                }
                if $count > steps::STEP {
                    return in_several_steps($($argument),+);
                }
                status(steps::$function::<$vector>($($argument),+))
            })+

            #[target_feature(enable = $features)]
            pub unsafe extern "C" fn copy(source: usize, from: usize, target: usize, to: usize, size: usize) {
                // SAFETY: the caller vouches for the places.
                unsafe { bytes::copy::<$vector>((source + from) as _, (target + to) as _, size) }
            }

            #[target_feature(enable = $features)]
            unsafe extern "C" fn fill(base: usize, offset: usize, size: usize, pattern: u64) {
                // SAFETY: the caller vouches for the place.
                unsafe { bytes::fill::<$vector>((base + offset) as _, size, pattern) }
            }

            #[target_feature(enable = $features)]
            unsafe extern "C" fn mismatch(a: usize, a_offset: usize, b: usize, b_offset: usize, size: usize) -> i64 {
                if size == 0 {
                    return -1;
                }
                // SAFETY: the caller vouches for the places.
                let slice = |address: usize| unsafe { std::slice::from_raw_parts(address as *const u8, size) };
                steps::mismatch::<$vector>(slice(a + a_offset), slice(b + b_offset))
            }

            pub fn address(kernel: Kernel, of_vm: VmKernels) -> *const () {
                match kernel {
                    $(Kernel::$kernel => $function as _,)+
                    Kernel::CopyBytes => copy as _,
                    Kernel::CopyArray => of_vm.copy_array as _,
                    Kernel::CloneInstance => of_vm.clone_instance as _,
                    Kernel::AllocateInstance => of_vm.allocate_instance as _,
Kernel::LoadFlat => of_vm.load_flat as _,
Kernel::StoreFlat => of_vm.store_flat as _,
Kernel::ExchangeFlat => of_vm.exchange_flat as _,
                    Kernel::NanoTime => of_vm.nano_time as _,
                    Kernel::CurrentTimeMillis => of_vm.current_time_millis as _,
                    Kernel::NanosSince => of_vm.nanos_since as _,
                    Kernel::Fill => fill as _,
                    Kernel::DecimalLength => decimal::length as _,
                    Kernel::WriteDecimal => decimal::write as _,
                    Kernel::Mismatch => mismatch as _,
                    Kernel::Sin => math::sin as _,
                    Kernel::Cos => math::cos as _,
                    Kernel::Tan => math::tan as _,
                    Kernel::Exp => math::exp as _,
                    Kernel::Log => math::log as _,
                    Kernel::Pow => math::pow as _,
                    Kernel::FmaFloat => math::fma_float as _,
                    Kernel::FmaDouble => math::fma_double as _,
                    Kernel::RemainderFloat => math::remainder_float as _,
                    Kernel::RemainderDouble => math::remainder_double as _,
                    _ => std::ptr::null(),
                }
            }
        }
    };
}

#[cfg(target_arch = "x86_64")]
variant!(narrow, arch::Narrow<16>, "sse2");
#[cfg(target_arch = "x86_64")]
variant!(wide, arch::Avx, "avx2,bmi1,bmi2");
#[cfg(target_arch = "aarch64")]
variant!(narrow, arch::Narrow<16>, "neon");
#[cfg(target_arch = "aarch64")]
use narrow as wide;

/// The optional kernels that this processor can run.
pub fn optional_kernels(features: Features) -> KernelSet {
    Kernel::ALL.iter().copied().filter(|&kernel| optional::address(kernel, features).is_some()).collect()
}

/// The address of a kernel for this processor, or 0 for an optional one that it cannot run.
pub fn address(kernel: Kernel, features: Features, of_vm: VmKernels) -> usize {
    let common = if features.is_wide { wide::address(kernel, of_vm) } else { narrow::address(kernel, of_vm) };
    optional::address(kernel, features).unwrap_or(common) as usize
}

/// The same for the one kernel that the VM calls itself.
pub fn copy_bytes(features: Features) -> CopyBytes {
    if features.is_wide { wide::copy } else { narrow::copy }
}
