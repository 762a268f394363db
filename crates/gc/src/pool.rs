//! Sharing the work of a trace. Each worker has private stacks, and gives some away when another has none.

use crate::workers::{Backoff, Crew};
use parking_lot::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// A worker takes this many steps before it looks whether another is idle, so a small collection wakes nobody. A long list has
/// little to give away, so the interval doubles with each gift, up to the second number.
const SHARING_INTERVALS: (usize, usize) = (1 << 10, 1 << 13);
/// An array is scanned in slices of at most this many bytes, which bounds the stacks and lets workers share the array.
pub(crate) const SLICE: usize = 2048;
/// What scanning a slice, or the like, counts for beside the references that it leads to.
pub(crate) const STEPS_PER_PART: usize = 8;

pub(crate) trait Work: Default + Send {
    fn is_empty(&self) -> bool;

    /// Takes a part for another worker.
    fn split(&mut self) -> Self;
}

/// One worker's part in a trace.
pub(crate) trait Tracer {
    type Work: Work;

    fn work(&mut self) -> &mut Self::Work;

    /// Works until nothing is left, or for about this many steps.
    fn run(&mut self, steps: usize);
}

pub(crate) struct Pool<W> {
    packets: Mutex<Vec<W>>,
    /// The packets that wait here or are being worked on.
    unfinished: AtomicUsize,
}

impl<W: Work> Pool<W> {
    pub fn new(mut packets: Vec<W>) -> Self {
        packets.retain(|packet| !packet.is_empty());
        Self { unfinished: AtomicUsize::new(packets.len()), packets: Mutex::new(packets) }
    }

    /// Takes part in the work until all of it is done, or until `is_interrupted`.
    pub fn drain(&self, tracer: &mut impl Tracer<Work = W>, crew: &Crew<'_>, is_interrupted: impl Fn() -> bool) {
        let mut interval = SHARING_INTERVALS.0;
        while let Some(packet) = self.take(&is_interrupted) {
            *tracer.work() = packet;
            loop {
                tracer.run(interval);
                if tracer.work().is_empty() {
                    break;
                } else if is_interrupted() {
                    return self.packets.lock().push(std::mem::take(tracer.work()));
                }
                if self.unfinished.load(Relaxed) < crew.size() {
                    self.give(tracer.work().split());
                    interval = (interval * 2).min(SHARING_INTERVALS.1);
                }
                if self.unfinished.load(Relaxed) > 1 {
                    crew.invite();
                }
            }
            self.unfinished.fetch_sub(1, Relaxed);
        }
    }

    fn give(&self, packet: W) {
        if !packet.is_empty() {
            self.unfinished.fetch_add(1, Relaxed);
            self.packets.lock().push(packet);
        }
    }

    fn take(&self, is_interrupted: impl Fn() -> bool) -> Option<W> {
        let mut backoff = Backoff::default();
        while self.unfinished.load(Relaxed) > 0 && !is_interrupted() {
            if let Some(packet) = self.packets.lock().pop() {
                return Some(packet);
            }
            backoff.wait();
        }
        None
    }

    /// What an interruption has left undone.
    pub fn into_rest(self) -> Vec<W> {
        self.packets.into_inner()
    }
}

/// Most of the work hangs off the bottom of a short stack, so the two take turns. From a long one a stretch is taken, as
/// neighbours on it are often neighbours in memory.
pub(crate) fn split_stack<T>(stack: &mut Vec<T>) -> Vec<T> {
    const SHORT: usize = 64;
    const LONGEST_STRETCH: usize = 1 << 14;
    if stack.len() > SHORT {
        return stack.split_off(stack.len() - (stack.len() / 2).min(LONGEST_STRETCH));
    }
    let mut turns = [true, false].into_iter().cycle();
    stack.extract_if(.., |_| turns.next() == Some(true)).collect()
}

/// An object is made either before its parts or after them. Starting with the part that lies next to it keeps the walk going
/// in one direction.
#[inline(always)]
pub(crate) fn put_nearer_end_on_top<T>(parts: &mut [T], holder: usize, address_of: impl Fn(&T) -> usize) {
    if let [bottom, .., top] = parts
        && address_of(bottom).abs_diff(holder) < address_of(top).abs_diff(holder)
    {
        parts.reverse();
    }
}

/// Cuts a range of an array down to one slice, and shows `put_off` the rest in pieces that halve.
pub(crate) fn first_slice(
    mut within: std::ops::Range<usize>,
    mut put_off: impl FnMut(std::ops::Range<usize>),
) -> std::ops::Range<usize> {
    while within.len() > SLICE {
        let middle = (within.start + within.len() / 2).next_multiple_of(SLICE / 4);
        put_off(middle..within.end);
        within.end = middle;
    }
    within
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_split_deals_out_every_entry_once() {
        let mut short = vec![0, 1, 2, 3, 4];
        assert_eq!((split_stack(&mut short), short), (vec![0, 2, 4], vec![1, 3]));
        let mut long: Vec<usize> = (0..3200).collect();
        assert_eq!((split_stack(&mut long), long), ((1600..3200).collect(), (0..1600).collect()));
    }

    #[test]
    fn slices_cover_their_range() {
        let mut pieces = Vec::new();
        let first = first_slice(8..100_000, |piece| pieces.push(piece));
        pieces.push(first.clone());
        assert!(first.start == 8 && first.len() <= SLICE && pieces[0].end == 100_000);
        assert!(pieces.windows(2).all(|pair| pair[0].start == pair[1].end));
    }
}
