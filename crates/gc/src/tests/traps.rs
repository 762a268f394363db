//! The ways in which a program could hide an object from a concurrent marking. Each test takes the cycle through its steps itself.

use super::host::{Class, id_of, slot_of};
use super::program::{Program, World};
use crate::collector::Stop;
use crate::control::CollectorGuard;
use crate::cycle::Phase;
use crate::tests::host::Model;
use crate::{Cause, MIB, Object, Options, PauseKind};

const BLACK: usize = 0;
const SOURCE: usize = 1;
const REGISTER: usize = 2;

struct Stage {
    program: Program,
    /// It keeps the control thread out.
    collector: CollectorGuard<'static>,
}

impl Stage {
    /// Two old objects: `BLACK`, and `SOURCE`, whose word `index` is the only way to an old victim. Returns the victim's id too.
    fn new(black: (Class, usize), source: Class, index: usize) -> (Self, u32) {
        let world = World::new(Options { verifies: true, stresses_cycles: true, ..Options::new(16 * MIB) });
        let mut stage = Self { collector: world.heap.lock_collector(), program: Program::new(world) };
        for (root, (class, length)) in [(BLACK, black), (SOURCE, (source, 4)), (REGISTER, (Class::Bytes, 10))] {
            let object = stage.program.allocate(class, length);
            stage.program.set_root(root, Some(object));
        }
        stage.program.store(stage.root(SOURCE), index, Some(stage.root(REGISTER)));
        stage.program.blocking(|| stage.collector.collect_fully(&world.heap, Cause::Explicit));
        let victim = id_of(stage.root(REGISTER));
        stage.program.set_root(REGISTER, None);
        (stage, victim)
    }

    fn root(&self, index: usize) -> Object {
        self.program.root(index).unwrap()
    }

    fn pause(&mut self, body: impl FnOnce(&mut Stop<'_, Model>)) {
        let heap = &self.program.world.heap;
        self.program.blocking(|| self.collector.stop(heap, Cause::Cycle, body));
    }

    fn work(&mut self) {
        assert!(self.collector.work(&self.program.world.heap, 1, || false));
    }

    /// Begins a marking and lets it scan all but `SOURCE`, as if it had yet to come to that.
    fn mark_all_but_the_source(&mut self) {
        let source = self.root(SOURCE);
        self.program.set_root(SOURCE, None);
        self.pause(|stop| stop.begin_cycle());
        self.work();
        self.program.set_root(SOURCE, Some(source));
        assert!(self.program.world.heap.bitmap.is_marked(self.root(BLACK)));
        assert!(!self.program.world.heap.bitmap.is_marked(source));
    }

    fn take_from_source(&mut self, index: usize) -> Option<Object> {
        let victim = self.program.load(slot_of(self.root(SOURCE), index));
        self.program.store(self.root(SOURCE), index, None);
        victim
    }

    /// The heap is verified at each step, and every old object moves.
    fn finish_and_find(mut self, victim: u32) {
        while !self.collector.phase.is_idle() {
            self.pause(|stop| stop.advance_cycle());
            self.work();
        }
        assert!(self.program.world.pauses_of(PauseKind::Mixed) > 0);
        assert!(self.program.check(|_| true).contains(&victim));
    }
}

#[test]
fn a_store_into_a_scanned_object_is_seen_although_the_object_is_logged_already() {
    for (black, index) in [((Class::Node, 4), 3), ((Class::Array, 6000), 5999), ((Class::Array, 100_000), 70_000)] {
        let (mut stage, victim) = Stage::new(black, Class::Node, 0);
        stage.mark_all_but_the_source();
        stage.program.store(stage.root(BLACK), 0, Some(stage.root(BLACK)));
        let moved = stage.take_from_source(0);
        stage.program.store(stage.root(BLACK), index, moved);
        stage.finish_and_find(victim);
    }
}

#[test]
fn a_store_of_null_with_no_barrier_hides_nothing() {
    for is_in_new_object in [false, true] {
        let (mut stage, victim) = Stage::new((Class::Node, 4), Class::Node, 0);
        stage.mark_all_but_the_source();
        let new = stage.program.allocate(Class::Node, 1);
        let moved = stage.take_from_source(0);
        stage.program.store(new, 0, moved);
        stage.program.set_root(REGISTER, if is_in_new_object { Some(new) } else { moved });
        stage.finish_and_find(victim);
    }
}

#[test]
fn what_comes_to_point_into_a_candidate_is_remembered() {
    for (black, index) in [((Class::Array, 100_000), 70_000), ((Class::Frames, 10_000), 1)] {
        let (mut stage, victim) = Stage::new(black, Class::Node, 0);
        stage.pause(|stop| stop.begin_cycle());
        while !matches!(stage.collector.phase, Phase::Evacuating(_)) {
            stage.pause(|stop| stop.advance_cycle());
            stage.work();
        }
        let moved = stage.take_from_source(0);
        if black.0 == Class::Frames {
            stage.program.refreeze(stage.root(BLACK), || moved);
        } else {
            stage.program.store(stage.root(BLACK), index, moved);
        }
        stage.finish_and_find(victim);
    }
}

#[test]
fn a_stack_may_be_thawed_before_the_marker_comes_and_frozen_after() {
    let (mut stage, victim) = Stage::new((Class::Frames, 8), Class::Frames, 1);
    stage.mark_all_but_the_source();
    let thawed = stage.program.load(slot_of(stage.root(SOURCE), 1));
    stage.program.refreeze(stage.root(SOURCE), || None);
    stage.program.refreeze(stage.root(BLACK), || thawed);
    stage.finish_and_find(victim);
}

#[test]
fn a_weak_read_after_the_reference_was_discovered_keeps_the_referent() {
    let (mut stage, victim) = Stage::new((Class::Node, 4), Class::Weak, 0);
    let referent = stage.program.load(slot_of(stage.root(SOURCE), 0));
    stage.program.running.thread.weak_root().store(referent, stage.program.world.heap.encoding());
    stage.pause(|stop| stop.begin_cycle());
    stage.work();
    assert!(!stage.program.world.heap.bitmap.is_marked(referent.unwrap()));
    stage.program.store(stage.root(BLACK), 0, referent);
    stage.pause(|stop| stop.advance_cycle());
    assert_eq!(stage.program.load(stage.program.running.thread.weak_root()), referent);
    stage.finish_and_find(victim);
}

#[test]
fn a_referent_that_nobody_reads_is_cleared_although_its_reference_is_logged() {
    let (mut stage, _) = Stage::new((Class::Node, 4), Class::Weak, 0);
    stage.pause(|stop| stop.begin_cycle());
    stage.work();
    stage.program.store(stage.root(SOURCE), 1, Some(stage.root(BLACK)));
    stage.pause(|stop| stop.advance_cycle());
    assert_eq!(stage.program.load(slot_of(stage.root(SOURCE), 0)), None);
}
