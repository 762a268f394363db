//! Sets of integers: a signed range together with known bits.

/// The 64-bit integers in `min..=max` that have no bit of `zeros` and every bit of `ones`. A narrower integer is
/// sign-extended, so only arithmetic needs to know a width.
///
/// The set is never empty, both bounds belong to it, and the bits that the bounds imply are known.
#[derive(Copy, Clone, Debug, PartialEq, Eq)]
pub(crate) struct Integers {
    min: i64,
    max: i64,
    zeros: u64,
    ones: u64,
}

const SIGN: u64 = 1 << 63;

/// The smallest unsigned number from `start` on with these known bits.
fn first_match(start: u64, zeros: u64, ones: u64) -> Option<u64> {
    let wrong = (start & zeros) | (!start & ones);
    if wrong == 0 {
        return Some(start);
    }
    // Some bit at or above the highest wrong one has to go from 0 to 1, and all below it may then be minimal.
    let raisable = !start & !zeros & (u64::MAX << wrong.ilog2());
    let raised = raisable & raisable.wrapping_neg();
    (raised != 0).then(|| (start & !(raised - 1)) | raised | (ones & (raised - 1)))
}

/// The low `bits` of `value` as a signed number.
pub(super) fn sign_extend(value: i64, bits: u32) -> i64 {
    value << (64 - bits) >> (64 - bits)
}

impl Integers {
    pub fn new(min: i64, max: i64, zeros: u64, ones: u64) -> Option<Self> {
        if zeros & ones != 0 {
            return None;
        }
        // Flipping the sign bit turns the signed order into the unsigned one.
        let (flipped_zeros, flipped_ones) = ((zeros & !SIGN) | (ones & SIGN), (ones & !SIGN) | (zeros & SIGN));
        let min = (first_match(min as u64 ^ SIGN, flipped_zeros, flipped_ones)? ^ SIGN) as i64;
        let max = (!first_match(!(max as u64 ^ SIGN), flipped_ones, flipped_zeros)? ^ SIGN) as i64;
        let shared = !u64::MAX.checked_shr((min ^ max).leading_zeros()).unwrap_or(0);
        (min <= max).then_some(Self {
            min,
            max,
            zeros: zeros | (shared & !min as u64),
            ones: ones | (shared & min as u64),
        })
    }

    pub fn range(min: i64, max: i64) -> Option<Self> {
        Self::new(min, max, 0, 0)
    }

    pub const fn constant(value: i64) -> Self {
        Self { min: value, max: value, zeros: !value as u64, ones: value as u64 }
    }

    pub const fn full(bits: u32) -> Self {
        Self { min: i64::MIN >> (64 - bits), max: i64::MAX >> (64 - bits), zeros: 0, ones: 0 }
    }

    pub fn min(self) -> i64 {
        self.min
    }

    pub fn max(self) -> i64 {
        self.max
    }

    pub fn zeros(self) -> u64 {
        self.zeros
    }

    pub fn ones(self) -> u64 {
        self.ones
    }

    pub fn as_constant(self) -> Option<i64> {
        (self.min == self.max).then_some(self.min)
    }

    pub fn contains(self, value: i64) -> bool {
        Self::constant(value).is_within(self)
    }

    pub fn is_within(self, other: Self) -> bool {
        other.min <= self.min && self.max <= other.max && other.zeros & !self.zeros == 0 && other.ones & !self.ones == 0
    }

    pub fn union(self, other: Self) -> Self {
        let (min, max) = (self.min.min(other.min), self.max.max(other.max));
        Self { min, max, zeros: self.zeros & other.zeros, ones: self.ones & other.ones }
    }

    pub fn intersection(self, other: Self) -> Option<Self> {
        Self::new(self.min.max(other.min), self.max.min(other.max), self.zeros | other.zeros, self.ones | other.ones)
    }

    /// The members in `min..=max`.
    pub fn clamped(self, min: i64, max: i64) -> Option<Self> {
        Self::new(self.min.max(min), self.max.min(max), self.zeros, self.ones)
    }

    /// A superset of `self`, which has grown from `previous`, whose moving bounds have jumped ahead to those of `limit`.
    pub fn widened(self, previous: Self, limit: Self) -> Self {
        let min = if self.min < previous.min { limit.min.min(self.min) } else { self.min };
        let max = if self.max > previous.max { limit.max.max(self.max) } else { self.max };
        // The high bits are known only because of the old bounds.
        let low = !u64::MAX.checked_shl((self.zeros | self.ones).trailing_ones()).unwrap_or(0);
        Self::new(min, max, self.zeros & low, self.ones & low).expect("a superset is not empty")
    }
}
