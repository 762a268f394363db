//! Seeded random methods, run as bytecode and as schedules. A trap goes on in the bytecode interpreter from its frame
//! state, and an access outside the made-up heap panics, so states and guards are tested along with results.
//!
//! `LONGSHIP_RANDOM_METHODS` sets how many are tried.

mod bytecode;
mod generator;
mod schedule;

use super::compile_with;
use crate::interface::{Entry, Options};
use crate::testing::FakeVm;
use generator::Generator;
use longship_abi::object;
use std::collections::BTreeMap;

/// The address of the one array, which holds `int`s.
const ARRAY: i64 = 1 << 32;
const ARRAY_LENGTH: i64 = 8;

/// Any exception.
#[derive(Debug, PartialEq)]
struct Thrown;

type Completion = Result<i64, Thrown>;

/// A heap of 32-bit words by address. An object's address is its id.
struct Machine<'v> {
    vm: &'v FakeVm,
    heap: BTreeMap<i64, i64>,
}

fn element_address(array: i64, index: i64) -> i64 {
    array + i64::from(object::array_base(longship_classfile::Kind::Int)) + 4 * index
}

#[test]
fn schedules_do_what_their_bytecode_does() {
    let count = std::env::var("LONGSHIP_RANDOM_METHODS").map_or(1000, |count| count.parse().unwrap());
    for seed in 0..count {
        let (mut vm, mut generator) = (FakeVm::new(), Generator::new(seed));
        let (method, fields) = generator.define_methods(&mut vm);
        let scheduled = compile_with(&vm, method, Entry::Method, Options::default());
        for _ in 0..8 {
            let array = if generator.chance(10) { 0 } else { ARRAY };
            let arguments = [array, generator.number().into(), generator.number().into()];
            let words = (0..ARRAY_LENGTH).map(|index| element_address(ARRAY, index)).chain(fields.iter().copied());
            let mut heap: BTreeMap<_, _> = words.map(|address| (address, generator.number().into())).collect();
            heap.insert(ARRAY + i64::from(object::ARRAY_LENGTH), ARRAY_LENGTH);
            let [mut plain, mut optimized] = [(); 2].map(|()| Machine { vm: &vm, heap: heap.clone() });
            let (expected, actual) = (plain.call(method, &arguments), optimized.run(&scheduled, &arguments));
            assert_eq!((actual, optimized.heap), (expected, plain.heap), "seed {seed}, {arguments:?}\n{scheduled:#}");
        }
    }
}
