//! The [`Kernel`]s. Each is written once over a [`Vector`], and built for SSE2 and for AVX2 with BMI2.
//!
//! They see an array as a slice, although another thread may be writing it. Every index is checked against the array's
//! length, which never changes, so a race can only give a result of mixed old and new elements.

mod big_integers;
mod bytes;
mod hash;
mod math;
mod steps;
#[cfg(test)]
mod tests;
mod text;
mod vector;

pub use steps::IS_STOP_WANTED;

use crate::cpu::Cpu;
use longship_abi::{header, hub, object};
use longship_compiler::interface::Kernel;
use vector::Vector;

/// `Kernel::CopyBytes`.
pub type CopyBytes = unsafe extern "C" fn(usize, usize, usize, usize, usize);

/// The kernels that need the VM.
#[derive(Copy, Clone)]
pub struct VmKernels {
    pub copy_array: unsafe extern "C" fn(usize, i32, usize, i32, i32) -> i64,
    pub clone_instance: unsafe extern "C" fn(usize) -> usize,
}

/// An array of elements of up to four bytes, which stays in place during the call. Only generated code makes one.
#[derive(Copy, Clone)]
#[repr(transparent)]
struct Array(*mut u8);

/// The types of which every bit pattern is a value, and which are aligned as those elements are.
trait Element: Copy {}
impl Element for u8 {}
impl Element for i8 {}
impl Element for u16 {}
impl Element for i16 {}
impl Element for u32 {}

impl Array {
    /// These elements, counted in units of `T`, if they all exist.
    #[inline(always)]
    fn range<T: Element>(self, start: i32, count: i32) -> Option<*mut [T]> {
        // SAFETY: an array has a header that names its hub, and a length.
        let size = unsafe {
            let hub = (self.0.cast::<u64>().read() >> header::CLASS_SHIFT << hub::ALIGN_SHIFT) as u32;
            let hub = longship_abi::window::address(hub) as *const u8;
            let length = self.0.add(object::ARRAY_LENGTH as usize).cast::<u32>().read();
            (length as usize) << hub.add(hub::ELEMENT_SHIFT as usize).read()
        };
        let (start, count) = (usize::try_from(start).ok()?, usize::try_from(count).ok()?);
        let first = self.0.wrapping_add(object::array_base(longship_classfile::Kind::Int) as usize).cast::<T>();
        ((start + count) * size_of::<T>() <= size)
            .then(|| std::ptr::slice_from_raw_parts_mut(first.wrapping_add(start), count))
    }

    #[inline(always)]
    fn read<T: Element>(&self, start: i32, count: i32) -> Option<&[T]> {
        // SAFETY: the range is inside the array.
        self.range(start, count).map(|range| unsafe { &*range.cast_const() })
    }

    /// The same to write, unless the array is one of those that are being read.
    #[inline(always)]
    fn write<T: Element>(&mut self, start: i32, count: i32, read: &[Self]) -> Option<&mut [T]> {
        let range = self.range(start, count).filter(|_| read.iter().all(|other| other.0 != self.0))?;
        // SAFETY: the range is inside the array, of which the kernel has no other slice.
        Some(unsafe { &mut *range })
    }
}

#[inline(always)]
fn status(result: Option<i32>) -> i64 {
    result.map_or(Kernel::DECLINED, i64::from)
}

/// Makes a module with the entry points for one set of processor features.
macro_rules! variant {
    ($name:ident, $vector:ty, $features:literal) => {
        variant!(@entries $name, $vector, $features,
            IndexOfByte => index_of_byte(array: Array, value: i32, from: i32, to: i32) in steps;
            IndexOfChar => index_of_char(array: Array, value: i32, from: i32, to: i32) in steps;
            SearchBytes => search_bytes(text: Array, count: i32, pattern: Array, length: i32, from: i32) in steps;
            SearchChars => search_chars(text: Array, count: i32, pattern: Array, length: i32, from: i32) in steps;
            SearchBytesInChars => search_mixed(text: Array, count: i32, pattern: Array, length: i32, from: i32) in steps;
            Inflate => inflate(source: Array, from: i32, target: Array, to: i32, count: i32) in steps;
            Compress => compress(source: Array, from: i32, target: Array, to: i32, count: i32, mask: i32) in steps;
            CountPositives => count_positives(array: Array, from: i32, count: i32) in steps;
            Hash => hash(array: Array, from: i32, count: i32, initial: i32, element: i32) in steps;
            Multiply => multiply(x: Array, x_length: i32, y: Array, y_length: i32, product: Array) in big_integers;
            MontgomeryMultiply =>
                montgomery(a: Array, b: Array, modulus: Array, length: i32, inverse: u64, product: Array) in big_integers;
        );
    };
    (@entries $name:ident, $vector:ty, $features:literal,
        $($kernel:ident => $function:ident($($argument:ident: $type:ty),+) in $module:ident;)+) => {
        mod $name {
            use super::*;

            $(#[target_feature(enable = $features)]
            extern "C" fn $function($($argument: $type),+) -> i64 {
                status($module::$function::<$vector>($($argument),+))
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
                    Kernel::Fill => fill as _,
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
                }
            }
        }
    };
}

variant!(narrow, vector::Sse<16>, "sse2");
variant!(wide, vector::Avx, "avx2,bmi1,bmi2");

fn is_wide(cpu: Cpu) -> bool {
    cpu.vector_bytes >= 32 && cpu.avx2 && cpu.bmi1 && cpu.bmi2
}

/// The address of a kernel for this processor.
pub fn address(kernel: Kernel, cpu: Cpu, of_vm: VmKernels) -> usize {
    (if is_wide(cpu) { wide::address(kernel, of_vm) } else { narrow::address(kernel, of_vm) }) as usize
}

/// The same for the one kernel that the VM calls itself.
pub fn copy_bytes(cpu: Cpu) -> CopyBytes {
    if is_wide(cpu) { wide::copy } else { narrow::copy }
}
