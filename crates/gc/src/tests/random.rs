//! Threads that change one random graph while it is collected in every way.

use super::host::{Class, ROOTS, class_of, id_of, length_of, reference_indices, slot_of};
use super::program::{Program, World};
use crate::{Cause, KIB, MIB, Object, Options, PauseKind};
use fastrand::Rng;
use rustc_hash::FxHashSet;
use std::sync::Barrier;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// Root 0 of every thread is one table, whose entries are long-lived.
const TABLE_LENGTH: usize = 9000;

struct Racer {
    program: Program,
    random: Rng,
    own_frames: FxHashSet<u32>,
    pinned: Option<(Object, u32)>,
}

impl Racer {
    fn is_usable(&self, object: Object) -> bool {
        class_of(object) != Class::Frames || self.own_frames.contains(&id_of(object))
    }

    /// An object at the end of a short random walk, which may lead through weak references.
    fn pick(&mut self) -> Option<Object> {
        let mut object = self.program.root(if self.random.bool() { 0 } else { self.random.usize(..ROOTS) })?;
        for _ in 0..self.random.usize(..4) {
            let index = match class_of(object) {
                _ if !self.is_usable(object) => None,
                Class::Weak if self.random.bool() => Some(0),
                _ => self.random.choice(reference_indices(object)),
            };
            object = index.and_then(|index| self.program.load(slot_of(object, index))).unwrap_or(object);
        }
        Some(object)
    }

    fn make(&mut self) {
        let (class, length) = match self.random.usize(..1000) {
            0 => (Class::Bytes, self.random.usize(8 * KIB..40 * KIB)),
            1 => (Class::Array, self.random.usize(..12 * KIB)),
            2..50 => (Class::Frames, self.random.usize(1..12)),
            50..150 => (Class::Weak, 2),
            150..250 => (Class::Pairs, self.random.usize(..9)),
            250..450 => (Class::Bytes, self.random.usize(..200)),
            _ => (Class::Node, self.random.usize(..5)),
        };
        let object = self.program.allocate(class, length);
        if class == Class::Frames {
            self.own_frames.insert(id_of(object));
        } else if class == Class::Weak {
            let referent = self.pick();
            self.program.store(object, 0, referent);
        }
        self.program.set_root(self.random.usize(1..ROOTS), Some(object));
        if self.random.usize(..4) == 0 {
            self.program.store(self.program.root(0).unwrap(), self.random.usize(..TABLE_LENGTH), Some(object));
        }
    }

    fn change(&mut self) {
        let Some(holder) = self.pick().filter(|&holder| self.is_usable(holder)) else { return };
        if class_of(holder) == Class::Frames {
            let mut values: Vec<_> = (0..length_of(holder)).map(|_| self.pick()).collect();
            self.program.refreeze(holder, || values.pop().flatten());
        } else if let Some(index) = self.random.choice(reference_indices(holder)) {
            // Moving a reference, and leaving no trace of it, is what could hide an object from the marker.
            let moved = self.program.load(slot_of(holder, index));
            self.program.set_root(self.random.usize(1..ROOTS), moved);
            let value = self.pick().filter(|_| self.random.bool());
            self.program.store(holder, index, value);
        }
    }

    fn pin_another(&mut self) {
        let heap = &self.program.world.heap;
        if let Some((object, id)) = self.pinned.take() {
            assert_eq!(id_of(object), id, "a pinned object stays");
            heap.unpin(object);
        } else if let Some(object) = self.pick().filter(|&object| class_of(object) == Class::Bytes) {
            heap.pin(object);
            self.pinned = Some((object, id_of(object)));
        }
    }

    fn step(&mut self) {
        match self.random.usize(..20_000) {
            0 => self.program.world.heap.collect_fully(&mut self.program.running, Cause::Explicit),
            1..4 => _ = self.program.check(|frames| self.own_frames.contains(&id_of(frames))),
            4..100 => self.pin_another(),
            100..600 => self.program.blocking(|| ()),
            600..10_000 => self.make(),
            _ => self.change(),
        }
    }
}

/// Runs until there has been a pause of each kind in `wanted` a few times.
fn race(seed: u64, threads: u64, options: Options, wanted: &[PauseKind]) {
    let world = World::new(Options { verifies: true, parallel_workers: 2, concurrent_workers: 2, ..options });
    let (table, ready) = (AtomicUsize::new(0), Barrier::new(threads as usize));
    let run = |number| {
        let mut program = Program::new(world);
        if number == 0 {
            table.store(program.allocate(Class::Array, TABLE_LENGTH).address(), Relaxed);
        }
        ready.wait();
        // SAFETY: no collection can come before every thread has run.
        program.set_root(0, unsafe { Object::at(table.load(Relaxed)) });
        let mut racer = Racer {
            program,
            random: Rng::with_seed(seed * 100 + number),
            own_frames: FxHashSet::default(),
            pinned: None,
        };
        loop {
            (0..100_000).for_each(|_| racer.step());
            if wanted.iter().all(|&kind| world.pauses_of(kind) >= 3) {
                break racer.program.check(|frames| racer.own_frames.contains(&id_of(frames)));
            }
        }
    };
    std::thread::scope(|scope| (0..threads).for_each(|number| _ = scope.spawn(move || run(number))));
}

fn seeds() -> std::ops::Range<u64> {
    0..std::env::var("LONGSHIP_GC_SEEDS").map_or(2, |count| count.parse().unwrap())
}

#[test]
fn racing_threads_lose_nothing_to_continuous_cycles() {
    for seed in seeds() {
        let options = Options { stresses_cycles: true, ..Options::new(64 * MIB) };
        race(seed, 3, options, &[PauseKind::Remark, PauseKind::Mixed]);
    }
}

#[test]
fn every_encoding_works() {
    for (min_shift, forces_base) in [(3, true), (4, false), (5, true)] {
        let options = Options { stresses_cycles: true, min_shift, forces_base, ..Options::new(64 * MIB) };
        race(min_shift.into(), 2, options, &[PauseKind::Mixed]);
    }
}

#[test]
fn a_heap_with_too_little_room_to_copy_loses_nothing() {
    for seed in seeds() {
        race(seed, 2, Options { stress_interval: Some(16 * MIB), ..Options::new(16 * MIB) }, &[PauseKind::Full]);
    }
}
