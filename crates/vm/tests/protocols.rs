//! The lock-free protocols, under every interleaving and every reordering that Rust's memory model allows.
//!
//! They take their atomics from their parent module, which here has `loom`'s.

#[path = "../src/thread/handshake.rs"]
mod handshake;
#[path = "../src/sampling/ring.rs"]
mod ring;

use atomic::{AtomicU8, AtomicUsize};
use handshake::Handshake;
use longship_abi::thread::State;
use loom::cell::UnsafeCell;
use loom::sync::{Arc, atomic};
use loom::thread;
use ring::Ring;

/// `membarrier` acts as if the runner had this fence too.
mod fence {
    use super::atomic::{Ordering::SeqCst, fence};

    pub fn for_runner() {
        fence(SeqCst);
    }

    pub fn for_stopper() {
        fence(SeqCst);
    }
}

struct World {
    state: AtomicU8,
    poll_limit: AtomicUsize,
    heap: UnsafeCell<u32>,
}

impl World {
    fn handshake(&self) -> Handshake<'_> {
        Handshake { state: &self.state, poll_limit: &self.poll_limit }
    }

    fn touch_heap(&self) -> u32 {
        // SAFETY: `loom` fails the test before an access that races with another.
        self.heap.with_mut(|count| unsafe { count.replace(*count + 1) })
    }
}

#[test]
fn a_thread_and_its_stopper_never_have_the_heap_at_once() {
    loom::model(|| {
        let world = Arc::new(World {
            state: AtomicU8::new(State::Safe as u8),
            poll_limit: AtomicUsize::new(0),
            heap: UnsafeCell::new(0),
        });
        let runner = thread::spawn({
            let world = world.clone();
            move || {
                let try_to_run = |_: &u32| {
                    let may_run = world.handshake().try_enter_running();
                    may_run.then(|| world.touch_heap());
                    world.handshake().leave_running();
                    may_run
                };
                (0..2).filter(try_to_run).count() as u32
            }
        });
        world.handshake().ask_to_stop();
        fence::for_stopper();
        let has_stopped = world.handshake().is_safe();
        has_stopped.then(|| world.touch_heap());
        world.handshake().let_go(0);
        let runs = runner.join().unwrap();
        assert_eq!(world.touch_heap(), runs + u32::from(has_stopped));
    });
}

#[test]
fn the_ring_gives_each_entry_that_it_took_whole_and_once() {
    loom::model(|| {
        // It has room for one entry at a time, and the second wraps around.
        let ring = Arc::new(Ring::<4>::new());
        let writers = [[1, 2], [3, 4]].map(|entry| {
            let ring = ring.clone();
            thread::spawn(move || ring.push(&entry).then(|| entry.to_vec()))
        });
        let mut taken = Vec::new();
        ring.drain(|entry| taken.push(entry));
        let pushed: Vec<_> = writers.into_iter().filter_map(|writer| writer.join().unwrap()).collect();
        ring.drain(|entry| taken.push(entry));
        taken.sort();
        assert!(!pushed.is_empty());
        assert_eq!(taken, pushed);
    });
}
