//! Copying, filling and comparing. A size is a multiple of the elements' size, so every access covers whole elements.

use super::vector::{Probe, Vector, with_fitting_vector};

/// Two ranges that the maker has vouched for.
struct Move {
    source: *const u8,
    target: *mut u8,
}

impl Move {
    /// Both ends are read first and written last, so the loop needs no care at either.
    #[inline(always)]
    fn run<V: Vector>(&self, size: usize) {
        let (source, target, last) = (self.source, self.target, size - V::BYTES);
        // SAFETY: no offset is above `last`.
        unsafe {
            let (head, tail) = (V::read(source), V::read(source.add(last)));
            if last > V::BYTES {
                // An Arm processor finds out by itself when to write past the cache.
                #[cfg(target_arch = "x86_64")]
                if size >= crate::arch::MIN_STREAMED_SIZE && source.addr().abs_diff(target.addr()) >= size {
                    return crate::arch::stream(source, target, size);
                }
                // The stores in between are aligned.
                let first = V::BYTES - target as usize % V::BYTES;
                let steps = (last - first).div_ceil(V::BYTES);
                let is_forward = (target as usize).wrapping_sub(source as usize) >= size;
                let (mut offset, stride) = match is_forward {
                    true => (first, V::BYTES),
                    false => (first + (steps - 1) * V::BYTES, V::BYTES.wrapping_neg()),
                };
                for _ in 0..steps {
                    V::read(source.add(offset)).write(target.add(offset));
                    offset = offset.wrapping_add(stride);
                }
            }
            head.write(target);
            tail.write(target.add(last));
        }
    }

    /// For 16 to 32 bytes. A few elements have often just been stored one by one, and a load that spans two of those stores
    /// waits until they have reached the cache.
    #[inline(always)]
    fn run_in_words(&self, size: usize) {
        let offsets = [0, 8, size - 16, size - 8];
        // SAFETY: each word ends at or before `size`.
        let words = offsets.map(|offset| unsafe { self.source.add(offset).cast::<u64>().read_unaligned() });
        for (offset, word) in offsets.into_iter().zip(words) {
            // SAFETY: as above.
            unsafe { self.target.add(offset).cast::<u64>().write_unaligned(opaque(word)) };
        }
    }
}

/// Keeps Rust's compiler from joining the accesses of this word and its neighbour.
#[inline(always)]
fn opaque(mut word: u64) -> u64 {
    // SAFETY: it has no instruction.
    unsafe { std::arch::asm!("/* {0} */", inout(reg) word, options(pure, nomem, nostack, preserves_flags)) };
    word
}

/// # Safety
/// Both ranges must be accessible.
#[inline(always)]
pub(crate) unsafe fn copy<V: Vector>(source: *const u8, target: *mut u8, size: usize) {
    let job = Move { source, target };
    if (16..32).contains(&size) {
        return job.run_in_words(size);
    }
    with_fitting_vector!(V, size, (), job.run)
}

/// A range that the maker has vouched for.
struct Fill {
    target: *mut u8,
    pattern: u64,
}

impl Fill {
    #[inline(always)]
    fn run<V: Vector>(&self, size: usize) {
        let (value, last) = (V::repeat(self.pattern), size - V::BYTES);
        // SAFETY: no offset is above `last`.
        unsafe {
            value.write(self.target);
            let mut offset = V::BYTES - self.target as usize % V::BYTES;
            while offset < last {
                value.write(self.target.add(offset));
                offset += V::BYTES;
            }
            value.write(self.target.add(last));
        }
    }
}

/// # Safety
/// The range must be writable.
#[inline(always)]
pub(crate) unsafe fn fill<V: Vector>(target: *mut u8, size: usize, pattern: u64) {
    let job = Fill { target, pattern };
    with_fitting_vector!(V, size, (), job.run)
}

struct Differs<'a>(&'a [u8], &'a [u8]);

impl Probe for Differs<'_> {
    #[inline(always)]
    fn hits<V: Vector>(&self, offset: usize) -> u32 {
        V::at(self.0, offset).equal::<1>(V::at(self.1, offset)).clear_signs()
    }
}

#[inline(always)]
pub(crate) fn mismatch<V: Vector>(a: &[u8], b: &[u8]) -> Option<usize> {
    Differs(a, &b[..a.len()]).first_hit::<V>(a.len())
}
