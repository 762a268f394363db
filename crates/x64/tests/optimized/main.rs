//! Runs the back end's code without a VM.
//!
//! A test builds a scheduled graph by hand, and [`check`] compares what its machine code does with what a small
//! interpreter makes of the same graph, both with and without the processor's optional features.

#![cfg(target_arch = "x86_64")]

mod arithmetic;
mod builder;
mod calls;
mod control;
mod interpreter;
mod memory;
mod methods;
mod native;
mod random;
mod sandbox;
mod semantics;
mod shapes;
mod world;

use longship_compiler::Scheduled;
use longship_x64::cpu::Cpu;
use sandbox::Sandbox;

/// Checks the result, the heap and the frame state of each call, for each list of arguments.
fn check_on(cpu: Cpu, scheduled: &Scheduled, cases: &[Vec<u64>]) {
    let mut sandbox = Sandbox::new(scheduled, cpu);
    for arguments in cases {
        let expected = interpreter::run(scheduled, arguments);
        let actual = sandbox.run(arguments, expected.signatures);
        assert!(actual.heap == expected.heap, "the heaps differ for {arguments:x?}:\n{}", sandbox.listing());
        assert_eq!(actual.events, expected.events, "for {arguments:x?}:\n{}", sandbox.listing());
    }
}

fn check(scheduled: &Scheduled, cases: &[Vec<u64>]) {
    for cpu in [Cpu::default(), Cpu::detect()] {
        check_on(cpu, scheduled, cases);
    }
}
