//! Keccak-f[1600], the permutation of SHA-3 (FIPS 202). The word at column x and row y has the index x + 5y.

use super::compress_blocks;
use crate::Array;

const WORDS: usize = 25;
const ROUNDS: usize = 24;

/// The bits of each come from a shift register (algorithm 5 of the standard).
const ROUND_CONSTANTS: [u64; ROUNDS] = {
    let mut constants = [0; ROUNDS];
    let mut register = 1u8;
    let mut step = 0;
    while step < 7 * ROUNDS {
        constants[step / 7] |= (register as u64 & 1) << ((1 << (step % 7)) - 1);
        register = (register << 1) ^ ((register >> 7) * 0x71);
        step += 1;
    }
    constants
};

/// How far the step rho rotates each word (algorithm 2).
const ROTATIONS: [u32; WORDS] = {
    let mut rotations = [0; WORDS];
    let (mut x, mut y) = (1, 0);
    let mut step = 0;
    while step < 24 {
        rotations[x + 5 * y] = (step + 1) * (step + 2) / 2 % 64;
        (x, y) = (y, (2 * x + 3 * y) % 5);
        step += 1;
    }
    rotations
};

/// One word of each of the states that are permuted together.
pub(crate) trait Word: Copy {
    const STATES: usize;

    /// A single word takes the first.
    fn new(first: u64, second: u64) -> Self;
    fn of_state(self, index: usize) -> u64;
    fn xor(self, other: Self) -> Self;
    fn xor_both(self, second: Self, third: Self) -> Self;
    /// `self ^ (!second & third)`.
    fn chi(self, second: Self, third: Self) -> Self;
    fn rotate(self, count: u32) -> Self;
}

impl Word for u64 {
    const STATES: usize = 1;

    #[inline(always)]
    fn new(first: u64, _: u64) -> Self {
        first
    }

    #[inline(always)]
    fn of_state(self, _: usize) -> u64 {
        self
    }

    #[inline(always)]
    fn xor(self, other: Self) -> Self {
        self ^ other
    }

    #[inline(always)]
    fn xor_both(self, second: Self, third: Self) -> Self {
        self ^ second ^ third
    }

    #[inline(always)]
    fn chi(self, second: Self, third: Self) -> Self {
        self ^ (!second & third)
    }

    #[inline(always)]
    fn rotate(self, count: u32) -> Self {
        self.rotate_left(count)
    }
}

/// The five results of an expression of a constant. Unlike a loop, this is sure to leave the words in registers.
macro_rules! five {
    (|$index:ident| $value:expr) => {
        five!(@ $index, $value, 0 1 2 3 4)
    };
    (@ $index:ident, $value:expr, $($number:literal)+) => {
        [$({
            let $index: usize = $number;
            $value
        }),+]
    };
}

#[inline(always)]
fn permute<W: Word>(mut rows: [[W; 5]; 5]) -> [[W; 5]; 5] {
    for &constant in &ROUND_CONSTANTS {
        let parities = five!(|x| rows[0][x].xor_both(rows[1][x], rows[2][x]).xor_both(rows[3][x], rows[4][x]));
        let rotated = five!(|x| parities[x].rotate(1));
        rows = five!(|y| {
            // The steps theta, rho and pi, for the words that end in this row.
            let row = five!(|x| {
                let column = (x + 3 * y) % 5;
                let mixed = rows[x][column].xor_both(parities[(column + 4) % 5], rotated[(column + 1) % 5]);
                mixed.rotate(ROTATIONS[column + 5 * x])
            });
            five!(|x| row[x].chi(row[(x + 1) % 5], row[(x + 2) % 5]))
        });
        rows[0][0] = rows[0][0].xor(W::new(constant, constant));
    }
    rows
}

#[inline(always)]
fn load<W: Word>(first: &[u64; WORDS], second: &[u64; WORDS]) -> [[W; 5]; 5] {
    five!(|y| five!(|x| W::new(first[x + 5 * y], second[x + 5 * y])))
}

#[inline(always)]
fn store<W: Word>(rows: &[[W; 5]; 5], index: usize, state: &mut [u64; WORDS]) {
    state.copy_from_slice(five!(|y| five!(|x| rows[y][x].of_state(index))).as_flattened());
}

#[inline(always)]
fn permute_state<W: Word>(state: &mut [u64; WORDS]) {
    store(&permute(load::<W>(state, &[0; WORDS])), 0, state);
}

#[inline(always)]
pub(crate) fn single<W: Word>(mut state: Array) -> Option<i32> {
    permute_state::<W>(state.first_mut(&[])?);
    Some(0)
}

#[inline(always)]
pub(crate) fn pair<W: Word>(mut first: Array, mut second: Array) -> Option<i32> {
    let first = first.first_mut(&[second])?;
    let second = second.first_mut(&[])?;
    if W::STATES == 2 {
        let rows = permute(load::<W>(first, second));
        store(&rows, 0, first);
        store(&rows, 1, second);
    } else {
        for state in [first, second] {
            permute_state::<W>(state);
        }
    }
    Some(1)
}

#[inline(always)]
pub(crate) fn absorb<W: Word>(state: Array, input: Array, from: i32, limit: i32, rate: i32) -> Option<i32> {
    if !(8..=8 * WORDS as i32).contains(&rate) {
        return None;
    }
    compress_blocks(
        state,
        input,
        from,
        limit,
        rate,
        #[inline(always)]
        |state: &mut [u64; WORDS], bytes| {
            for block in bytes.chunks_exact(rate as usize) {
                for (word, &bytes) in state.iter_mut().zip(block.as_chunks().0) {
                    *word ^= u64::from_le_bytes(bytes);
                }
                permute_state::<W>(state);
            }
        },
    )
}
