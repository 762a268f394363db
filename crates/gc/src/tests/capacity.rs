//! How much of the maximum can be used, whatever came before.

use super::host::{BASE, Class, slot_of};
use super::program::{Program, World};
use crate::{Cause, KIB, MIB, Options};
use fastrand::Rng;

const MAX: usize = 32 * MIB;

fn program() -> Program {
    Program::new(World::new(Options { parallel_workers: 2, ..Options::new(MAX) }))
}

/// Adds objects to a list in root 0 until one does not fit. Returns the bytes that were added.
fn fill(program: &mut Program, mut length: impl FnMut() -> usize) -> usize {
    let mut bytes = 0;
    loop {
        let length = length();
        let Some(node) = program.try_allocate(Class::Array, length) else { return bytes };
        program.store(node, 0, program.root(0));
        program.set_root(0, Some(node));
        bytes += BASE + 4 * length;
    }
}

/// Unlinks every other object of that list, and returns the bytes of the others.
fn thin(program: &mut Program) -> usize {
    let (mut node, mut bytes) = (program.root(0), 0);
    while let Some(kept) = node {
        node = program.load(slot_of(kept, 0)).and_then(|dropped| program.load(slot_of(dropped, 0)));
        program.store(kept, 0, node);
        bytes += program.world.heap.extent(kept).len();
    }
    bytes
}

#[test]
fn ordinary_objects_fill_nearly_all() {
    let mut program = program();
    assert!(fill(&mut program, || 60) > MAX / 100 * 98);
    assert!(thin(&mut program) + fill(&mut program, || 28) > MAX / 100 * 98);
    program.check(|_| true);
}

#[test]
fn any_mix_of_sizes_fills_most() {
    let (mut program, mut random) = (program(), Rng::with_seed(1));
    for round in 0..12 {
        let words = [50, 7 * KIB, 9 * KIB, 40 * KIB, 300 * KIB, 100][round % 6];
        let live = thin(&mut program) + fill(&mut program, || random.usize(words / 2..words) & !1);
        assert!(live > MAX / 100 * 85, "{live} bytes with up to {words} words");
    }
    program.check(|_| true);
}

#[test]
fn one_object_can_have_all_that_is_free_between_others() {
    let (mut program, mut random) = (program(), Rng::with_seed(2));
    fill(&mut program, || if random.usize(..50) == 0 { 30 * KIB } else { 500 });
    let live = [(); 2].map(|()| thin(&mut program))[1];
    program.allocate(Class::Bytes, (MAX - live - MIB) / 4);
    program.check(|_| true);
}

#[test]
fn an_explicit_collection_gives_memory_back() {
    let mut program = program();
    fill(&mut program, || 1000);
    program.set_root(0, None);
    let heap = &program.world.heap;
    assert_eq!(heap.occupancy().committed, MAX);
    heap.collect_fully(&mut program.running, Cause::Explicit);
    assert!(heap.occupancy().used() == 0 && heap.occupancy().committed <= MAX / 2, "{:?}", heap.occupancy());
}
