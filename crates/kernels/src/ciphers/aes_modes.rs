//! ECB, CBC, CTR and GCM over AES.

use super::aes::{DECRYPT, ENCRYPT, RoundKeys};
use super::ghash;
use super::stream::Stream;
use crate::Array;
use crate::lanes::{Instructions, LANE, Lanes, OneLane};

/// This many vectors in flight hide the latency of a round.
const BATCH: usize = 8;

/// A mode in which no block waits for the one before.
trait ParallelMode {
    /// Takes the next `N` vectors of the stream.
    fn step<V: Lanes, const N: usize>(&mut self, stream: &mut Stream);

    /// Takes all whole blocks.
    #[inline(always)]
    fn run<V: Lanes>(&mut self, stream: &mut Stream) {
        while stream.length() >= BATCH * V::BYTES {
            self.step::<V, BATCH>(stream);
        }
        while stream.length() >= 2 * V::BYTES {
            self.step::<V, 2>(stream);
        }
        if stream.length() >= V::BYTES {
            self.step::<V, 1>(stream);
        }
        while stream.length() >= LANE {
            self.step::<OneLane, 1>(stream);
        }
    }
}

#[inline(always)]
fn read_vectors<V: Lanes, const N: usize>(stream: &Stream, offset: usize) -> [V; N] {
    let mut vectors = [V::zero(); N];
    for (index, vector) in vectors.iter_mut().enumerate() {
        *vector = stream.read(offset + index * V::BYTES);
    }
    vectors
}

#[inline(always)]
fn whole_blocks(input: Array, from: i32, count: i32, output: Array, to: i32) -> Option<Stream> {
    Stream::new(input, from, count, output, to).filter(|stream| stream.length().is_multiple_of(LANE))
}

struct Ecb<'a, const ENCRYPTS: bool>(RoundKeys<'a, ENCRYPTS>);

impl<const ENCRYPTS: bool> ParallelMode for Ecb<'_, ENCRYPTS> {
    #[inline(always)]
    fn step<V: Lanes, const N: usize>(&mut self, stream: &mut Stream) {
        for &vector in &self.0.apply(read_vectors::<V, N>(stream, 0)) {
            stream.write(vector);
        }
    }
}

#[inline(always)]
pub(crate) fn ecb<V: Lanes, const ENCRYPTS: bool>(
    keys: Array,
    input: Array,
    from: i32,
    count: i32,
    output: Array,
    to: i32,
) -> Option<i32> {
    Ecb::<ENCRYPTS>(RoundKeys::new(&keys)?).run::<V>(&mut whole_blocks(input, from, count, output, to)?);
    Some(count)
}

#[inline(always)]
pub(crate) fn cbc_encrypt(
    keys: Array,
    input: Array,
    from: i32,
    count: i32,
    output: Array,
    to: i32,
    mut chain: Array,
) -> Option<i32> {
    let keys = RoundKeys::<ENCRYPT>::new(&keys)?;
    let mut stream = whole_blocks(input, from, count, output, to)?;
    let chain = chain.first_mut::<u8, LANE>(&[input, output])?;
    let mut previous = OneLane::load(chain);
    while stream.length() >= LANE {
        [previous] = keys.apply([stream.read::<OneLane>(0).xor(previous)]);
        stream.write(previous);
    }
    previous.store(chain);
    Some(count)
}

struct CbcDecryption<'a> {
    keys: RoundKeys<'a, DECRYPT>,
    /// The block of ciphertext before the next.
    previous: OneLane,
}

impl ParallelMode for CbcDecryption<'_> {
    #[inline(always)]
    fn step<V: Lanes, const N: usize>(&mut self, stream: &mut Stream) {
        let mut vectors = self.keys.apply(read_vectors::<V, N>(stream, 0));
        let mut before_first = [self.previous; 4];
        for (index, lane) in before_first[1..V::LANES].iter_mut().enumerate() {
            *lane = stream.read(index * LANE);
        }
        vectors[0] = vectors[0].xor(V::from_lanes(before_first));
        for (index, vector) in vectors.iter_mut().enumerate().skip(1) {
            *vector = vector.xor(stream.read(index * V::BYTES - LANE));
        }
        self.previous = stream.read(N * V::BYTES - LANE);
        for &vector in &vectors {
            stream.write(vector);
        }
    }
}

#[inline(always)]
pub(crate) fn cbc_decrypt<V: Lanes>(
    keys: Array,
    input: Array,
    from: i32,
    count: i32,
    output: Array,
    to: i32,
    mut chain: Array,
) -> Option<i32> {
    // The library's own code reads a block of ciphertext again after it has written the plaintext.
    let mut stream = whole_blocks(input, from, count, output, to).filter(|stream| !stream.overlaps())?;
    let chain = chain.first_mut::<u8, LANE>(&[input, output])?;
    let mut mode = CbcDecryption { keys: RoundKeys::new(&keys)?, previous: OneLane::load(chain) };
    mode.run::<V>(&mut stream);
    mode.previous.store(chain);
    Some(count)
}

struct Ctr<'a> {
    keys: RoundKeys<'a, ENCRYPT>,
    /// The next counter, little-endian.
    counter: OneLane,
}

impl<'a> Ctr<'a> {
    /// Absent if the low `bits` of the counter, at most 64, might wrap within the stream.
    #[inline(always)]
    fn new(keys: &'a Array, counter: &[u8; LANE], bits: u32, stream: &Stream) -> Option<Self> {
        let blocks_left = !(u128::from_be_bytes(*counter) as u64) & u64::MAX >> (64 - bits);
        if stream.length().div_ceil(LANE) as u64 > blocks_left {
            return None;
        }
        Some(Self { keys: RoundKeys::new(keys)?, counter: OneLane::load(counter).reverse_bytes() })
    }

    #[inline(always)]
    fn key_stream<V: Lanes, const N: usize>(&mut self, other_work: impl FnMut()) -> [V; N] {
        let mut next = V::broadcast(self.counter).add_64(V::indices());
        let mut counters = [V::zero(); N];
        for counter in &mut counters {
            *counter = next.reverse_bytes();
            next = next.add_64(V::repeat(V::LANES as u128));
        }
        self.counter = next.lane(0);
        self.keys.apply_around(counters, other_work)
    }

    #[inline(always)]
    fn step_around<V: Lanes, const N: usize>(&mut self, stream: &mut Stream, other_work: impl FnMut()) {
        for key in &self.key_stream::<V, N>(other_work) {
            stream.write(key.xor(stream.read(0)));
        }
    }

    #[inline(always)]
    fn store_counter(&self, counter: &mut [u8; LANE]) {
        self.counter.reverse_bytes().store(counter);
    }
}

impl ParallelMode for Ctr<'_> {
    #[inline(always)]
    fn step<V: Lanes, const N: usize>(&mut self, stream: &mut Stream) {
        self.step_around::<V, N>(stream, || {});
    }
}

#[inline(always)]
#[allow(clippy::too_many_arguments, reason = "a kernel's arguments come one by one")]
pub(crate) fn ctr<V: Lanes>(
    keys: Array,
    input: Array,
    from: i32,
    count: i32,
    output: Array,
    to: i32,
    mut counter: Array,
    mut last_block: Array,
    used: i32,
) -> Option<i32> {
    let mut stream = Stream::new(input, from, count, output, to)?;
    let last_block = last_block.first_mut::<u8, LANE>(&[input, output, counter])?;
    let counter = counter.first_mut::<u8, LANE>(&[input, output])?;
    let mut mode = Ctr::new(&keys, counter, 64, &stream)?;
    let mut used = usize::try_from(used).ok()?;
    used += stream.xor_bytes(last_block.get(used..)?);
    mode.run::<V>(&mut stream);
    if stream.length() > 0 {
        let [block] = mode.key_stream::<OneLane, 1>(|| {});
        block.store(last_block);
        used = stream.xor_bytes(last_block);
    }
    mode.store_counter(counter);
    Some(used as i32)
}

/// Hashing runs two batches behind encrypting, so that the processor's units for the two work at the same time.
#[inline(always)]
#[allow(clippy::too_many_arguments, reason = "a kernel's arguments come one by one")]
pub(crate) fn gcm<V: Lanes>(
    keys: Array,
    input: Array,
    from: i32,
    count: i32,
    output: Array,
    to: i32,
    mut counter: Array,
    ciphertext: Array,
    ciphertext_from: i32,
    mut hash: Array,
    hash_key: Array,
) -> Option<i32> {
    /// The library leaves what is less than this to its other methods.
    const RUN: i32 = 512;
    let count = count - count % RUN;
    let mut stream = Stream::new(input, from, count, output, to)?;
    // The library hashes after it has written all the output. That is the same unless the two partly overlap.
    let is_shifted = ciphertext == output && (1..count as u32).contains(&ciphertext_from.abs_diff(to));
    if count == 0 || is_shifted {
        return None;
    }
    ciphertext.range::<u8>(ciphertext_from, count)?;
    let counter = counter.first_mut::<u8, LANE>(&[input, output, ciphertext])?;
    let mut mode = Ctr::new(&keys, counter, 32, &stream)?;
    let key = ghash::Key::<V>::new(hash_key.first()?);
    let hash = hash.first_mut(&[])?;

    let batch = BATCH * V::BYTES;
    for _ in 0..2.min(stream.length() / batch) {
        mode.step::<V, BATCH>(&mut stream);
    }
    let mut hashed = V::BYTES as i32;
    let mut sums = ghash::begin(ghash::load(hash), ciphertext.read(ciphertext_from, hashed)?);
    while stream.length() >= batch {
        let mut unhashed = ciphertext.read::<u8>(ciphertext_from + hashed, batch as i32)?;
        mode.step_around::<V, BATCH>(
            &mut stream,
            #[inline(always)]
            || {
                let half;
                (half, unhashed) = unhashed.split_at(batch / 2);
                sums = key.absorb(sums, half);
            },
        );
        hashed += batch as i32;
    }
    sums = key.absorb(sums, ciphertext.read(ciphertext_from + hashed, count - hashed)?);
    *hash = ghash::words(key.finish(sums));
    mode.store_counter(counter);
    Some(count)
}
