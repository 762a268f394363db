//! ChaCha20's key stream. A lane holds one row of a block's state, so four vectors hold as many blocks as each has lanes.

use crate::Array;
use crate::lanes::{LANE, Lanes, OneLane};

const BLOCK: usize = 4 * LANE;
/// The size of the library's buffer.
const BUFFER: usize = 1024;
const FIRST_ROW: u128 = u128::from_le_bytes(*b"expand 32-byte k");
const DOUBLE_ROUNDS: usize = 10;

/// The quarter round on all four columns.
#[inline(always)]
fn round<V: Lanes>([mut a, mut b, mut c, mut d]: [V; 4]) -> [V; 4] {
    for [first, second] in [[16, 12], [8, 7]] {
        a = a.add_32(b);
        d = d.xor(a).rotate_32(first);
        c = c.add_32(d);
        b = b.xor(c).rotate_32(second);
    }
    [a, b, c, d]
}

/// The second row stays in place, because it is the last that a round finishes and the first that the next one needs.
#[inline(always)]
fn double_round<V: Lanes>(rows: [V; 4]) -> [V; 4] {
    const LEFT: i32 = 0b00_11_10_01;
    const ACROSS: i32 = 0b01_00_11_10;
    const RIGHT: i32 = 0b10_01_00_11;
    let [a, b, c, d] = round(rows);
    let [a, b, c, d] = round([a.shuffle_words::<RIGHT>(), b, c.shuffle_words::<LEFT>(), d.shuffle_words::<ACROSS>()]);
    [a.shuffle_words::<LEFT>(), b, c.shuffle_words::<RIGHT>(), d.shuffle_words::<ACROSS>()]
}

/// The rows of the `group`th run of blocks from the state's counter on.
#[inline(always)]
fn initial_rows<V: Lanes>(state: &[u8; BLOCK], group: usize) -> [V; 4] {
    let distances = V::indices().add_32(V::repeat((group * V::LANES) as u128));
    [
        V::repeat(FIRST_ROW),
        V::broadcast(OneLane::load(&state[LANE..])),
        V::broadcast(OneLane::load(&state[2 * LANE..])),
        V::broadcast(OneLane::load(&state[3 * LANE..])).add_32(distances),
    ]
}

/// Makes `GROUPS` blocks for each lane, and gives their size.
#[inline(always)]
fn blocks<V: Lanes, const GROUPS: usize>(state: &[u8; BLOCK], output: &mut [u8; BUFFER]) -> usize {
    let mut groups = [[V::zero(); 4]; GROUPS];
    for (group, rows) in groups.iter_mut().enumerate() {
        *rows = initial_rows(state, group);
    }
    for _ in 0..DOUBLE_ROUNDS {
        for rows in &mut groups {
            *rows = double_round(*rows);
        }
    }
    for (group, rows) in groups.iter().enumerate() {
        for (index, (row, initial)) in rows.iter().zip(&initial_rows::<V>(state, group)).enumerate() {
            let sum = row.add_32(*initial);
            for lane in 0..V::LANES {
                sum.lane(lane).store(&mut output[(group * V::LANES + lane) * BLOCK + index * LANE..]);
            }
        }
    }
    GROUPS * V::LANES * BLOCK
}

/// `GROUPS` is as many as the registers hold.
#[inline(always)]
pub(crate) fn key_stream<V: Lanes, const GROUPS: usize>(state: Array, mut output: Array) -> Option<i32> {
    const COUNTER: usize = 12;
    let output = output.first_mut(&[state])?;
    // Block 0 is wanted only for Poly1305's key, and many messages end soon after it.
    let is_start = state.first::<u32, 16>()?[COUNTER] <= 1;
    let state = state.first()?;
    Some(if is_start { blocks::<V, 1>(state, output) } else { blocks::<V, GROUPS>(state, output) } as i32)
}
