//! `==` and the identity hash of value objects. Values nest to any depth and may share their parts, so neither recurses, and
//! neither goes through a shared part once for each path to it.

use crate::{Access, Obj, Thread};
use longship_abi::{header, value_hash};
use rustc_hash::FxHashSet;
use smallvec::SmallVec;
use std::sync::atomic::Ordering::Relaxed;

/// After this many pairs of values a comparison starts to remember them.
const UNREMEMBERED_PAIRS: usize = 64;

/// Four bytes of a value object. Its padding is zero.
enum Word<'t> {
    Bits(i32),
    Reference(Option<Obj<'t>>),
}

impl<'t> Obj<'t> {
    fn words(self) -> impl Iterator<Item = Word<'t>> {
        let references = self.class().reference_offsets();
        (header::SIZE..self.hub().size).step_by(size_of::<i32>()).map(move |offset| {
            // SAFETY: the offset is inside the instance, and its class says whether a reference lies there.
            unsafe {
                match references.contains(&offset) {
                    true => Word::Reference(self.load(offset as usize, Access::Plain)),
                    false => Word::Bits(self.load(offset as usize, Access::Plain)),
                }
            }
        })
    }

    /// Java's `==`.
    #[inline]
    pub fn are_same(left: Option<Self>, right: Option<Self>) -> bool {
        left == right || left.zip(right).is_some_and(|(left, right)| left.is_value() && left.has_fields_of(right))
    }

    /// Stores `value` if the reference at `offset` is `==` to `expected`, and returns what was there. A volatile access.
    ///
    /// # Safety
    /// The object must have a reference at `offset`, whose declared type admits `value`.
    pub unsafe fn exchange_if_same(
        self,
        offset: usize,
        mut expected: Option<Self>,
        value: Option<Self>,
    ) -> Option<Self> {
        loop {
            // SAFETY: the caller's contract.
            let seen = unsafe { self.compare_exchange(offset, expected, value) };
            // Another copy of the expected value object is as good.
            if seen == expected || !Self::are_same(seen, expected) {
                return seen;
            }
            expected = seen;
        }
    }

    fn has_fields_of(self, other: Self) -> bool {
        let mut pending = SmallVec::<[(Self, Self); 8]>::from_slice(&[(self, other)]);
        let (mut count, mut seen) = (0, FxHashSet::default());
        while let Some((left, right)) = pending.pop() {
            if !left.is_value() || left.class() != right.class() {
                return false;
            }
            count += 1;
            if count > UNREMEMBERED_PAIRS && !seen.insert((left.address(), right.address())) {
                continue;
            }
            for words in left.words().zip(right.words()) {
                match words {
                    (Word::Bits(left), Word::Bits(right)) if left == right => {}
                    (Word::Reference(left), Word::Reference(right)) if left == right => {}
                    (Word::Reference(Some(left)), Word::Reference(Some(right))) => pending.push((left, right)),
                    _ => return false,
                }
            }
        }
        true
    }

    fn has_hash(self) -> bool {
        (self.header().load(Relaxed) >> header::HASH_SHIFT) & header::HASH_MASK != 0
    }

    /// Works out the hash of a value object, and keeps it in its header.
    pub(crate) fn assign_value_hash(self, thread: &Thread) {
        let mut pending = SmallVec::<[Self; 8]>::from_slice(&[self]);
        while let Some(&value) = pending.last() {
            let waiting = pending.len();
            pending.extend(value.words().filter_map(|word| match word {
                Word::Reference(part) => part.filter(|part| part.is_value() && !part.has_hash()),
                Word::Bits(_) => None,
            }));
            if pending.len() == waiting {
                let hash = value.words().fold(value_hash::seed(value.hub().name_hash), |hash, word| {
                    let bits = match word {
                        Word::Bits(bits) => bits,
                        Word::Reference(part) => part.map_or(0, |part| part.identity_hash(thread)),
                    };
                    (hash ^ bits).wrapping_mul(value_hash::FACTOR).rotate_left(value_hash::ROTATION)
                });
                // Racing threads set the same bits.
                value.header().fetch_or(
                    (hash as u64 & header::HASH_MASK | value_hash::ALWAYS_SET) << header::HASH_SHIFT,
                    Relaxed,
                );
                pending.pop();
            }
        }
    }
}
