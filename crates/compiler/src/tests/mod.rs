//! Whole compilations of assembled methods, with the verifiers on. `UPDATE_EXPECT=1` refreshes the snapshots.

mod arithmetic;
mod calls;
mod control;
mod exceptions;
mod memory;
mod random;

use crate::interface::{Entry, MethodId, Options, Request};
use crate::testing::FakeVm;
use crate::{Scheduled, Target, optimize};
use expect_test::Expect;

fn compile_at(vm: &FakeVm, method: MethodId, entry: Entry) -> Scheduled {
    // Several tests look at the stores to a new object, which escape analysis would remove with it.
    // Others list a loop, which would be lost among its copies.
    let disabled_phases =
        ["loop nesting", "loop shaping", "loop predication", "loop splitting"].map(String::from).into();
    compile_with(vm, method, entry, Options { eliminate_allocations: false, disabled_phases, ..Options::default() })
}

fn compile_with(vm: &FakeVm, method: MethodId, entry: Entry, options: Options) -> Scheduled {
    let options = Options { verify: true, collect_remarks: true, ..options };
    optimize(
        vm,
        &Request { method, entry, options },
        &Target { has_bit_counts: true, has_rounding: true, ..Target::default() },
    )
    .unwrap()
}

fn compile(vm: &FakeVm, method: MethodId) -> Scheduled {
    compile_at(vm, method, Entry::Method)
}

/// Compiles a static method with this descriptor and code, and compares its schedule.
#[track_caller]
fn check_in(vm: &mut FakeVm, descriptor: &str, code: &str, expected: Expect) {
    let method = vm.define_method(&format!("static T.test{descriptor}"), code);
    expected.assert_eq(&compile(vm, method).to_string());
}

#[track_caller]
fn check(descriptor: &str, code: &str, expected: Expect) {
    check_in(&mut FakeVm::new(), descriptor, code, expected);
}

/// How many nodes of the schedule have a text form that starts like this.
fn count(scheduled: &Scheduled, prefix: &str) -> usize {
    let nodes = scheduled.blocks.iter().flat_map(|block| block.all_nodes());
    nodes.filter(|&node| scheduled.graph.describe(node).starts_with(prefix)).count()
}
