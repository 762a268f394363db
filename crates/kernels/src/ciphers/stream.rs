//! The input and the output of a cipher, which may be in one array and so cannot be slices.

use crate::Array;
use crate::lanes::Lanes;
use longship_compiler::interface::Kernel;

/// Two ranges of one length. A cipher cannot be interrupted once it has overwritten its input, so they are never long.
pub(super) struct Stream {
    input: *const u8,
    output: *mut u8,
    length: usize,
}

impl Stream {
    /// Absent too if the output would overwrite input that is yet to be read, as the result then depends on the size of the steps.
    #[inline(always)]
    pub fn new(input: Array, from: i32, count: i32, output: Array, to: i32) -> Option<Self> {
        let stream = Self {
            input: input.range::<u8>(from, count)?.cast_const().cast(),
            output: output.range::<u8>(to, count)?.cast(),
            length: count as usize,
        };
        let overtakes = stream.input < stream.output.cast_const() && stream.overlaps();
        (!overtakes && stream.length <= Kernel::MOST_BYTES).then_some(stream)
    }

    #[inline(always)]
    pub fn overlaps(&self) -> bool {
        self.input.addr().abs_diff(self.output.addr()) < self.length
    }

    /// How many bytes are left.
    #[inline(always)]
    pub fn length(&self) -> usize {
        self.length
    }

    /// The input from this offset on.
    #[inline(always)]
    pub fn read<V: Lanes>(&self, offset: usize) -> V {
        assert!(offset + V::BYTES <= self.length);
        // SAFETY: that is inside the input.
        unsafe { self.input.add(offset).cast::<V>().read_unaligned() }
    }

    /// Writes the next output, and moves past as much input.
    #[inline(always)]
    pub fn write<V: Lanes>(&mut self, vector: V) {
        assert!(V::BYTES <= self.length);
        // SAFETY: that is inside the output.
        unsafe { self.output.cast::<V>().write_unaligned(vector) };
        self.advance(V::BYTES);
    }

    /// Encrypts with these bytes of a key stream until they or the input end, and counts them.
    #[inline(always)]
    pub fn xor_bytes(&mut self, key_stream: &[u8]) -> usize {
        let count = key_stream.len().min(self.length);
        for (offset, key) in key_stream[..count].iter().enumerate() {
            // SAFETY: the offset is inside both ranges.
            unsafe { self.output.add(offset).write(self.input.add(offset).read() ^ key) };
        }
        self.advance(count);
        count
    }

    #[inline(always)]
    fn advance(&mut self, count: usize) {
        self.input = self.input.wrapping_add(count);
        self.output = self.output.wrapping_add(count);
        self.length -= count;
    }
}
