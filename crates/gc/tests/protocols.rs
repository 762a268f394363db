//! The claim on an object, under every interleaving and every reordering that Rust's memory model allows.
//!
//! It takes its atomics and the header's states from its parent module, which here has `loom`'s.

#[path = "../src/evacuation/claim.rs"]
mod claim;

use claim::Claim;
use loom::cell::UnsafeCell;
use loom::sync::{Arc, atomic};
use loom::thread;

const STATE: u64 = 3;
const BEING_COPIED: u64 = 2;
const FORWARDED: u64 = 3;
const HEADER: u64 = 64;

struct Heap {
    header: atomic::AtomicU64,
    /// Each worker's place for a copy, at the address `8 * index`.
    copies: [UnsafeCell<u64>; 2],
}

/// Returns where the object is now, and what it finds there.
fn evacuate(heap: &Heap, worker: usize) -> (usize, u64) {
    let address = match claim::claim(&heap.header, |_| false, thread::yield_now) {
        Claim::Won(header) => {
            // SAFETY: `loom` fails the test before an access that races with another.
            heap.copies[worker].with_mut(|copy| unsafe { *copy = header });
            claim::forward(&heap.header, 8 * worker);
            8 * worker
        }
        Claim::Forwarded(address) => address,
        Claim::Stays => unreachable!(),
    };
    // SAFETY: as above.
    (address, heap.copies[address / 8].with(|copy| unsafe { *copy }))
}

#[test]
fn one_worker_copies_and_the_other_sees_the_whole_copy() {
    loom::model(|| {
        let heap = Arc::new(Heap { header: atomic::AtomicU64::new(HEADER), copies: [0, 0].map(UnsafeCell::new) });
        let other = thread::spawn({
            let heap = heap.clone();
            move || evacuate(&heap, 1)
        });
        let found = evacuate(&heap, 0);
        assert_eq!(found, other.join().unwrap());
        assert_eq!(found.1, HEADER);
    });
}
