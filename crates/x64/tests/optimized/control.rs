//! Branches, conditional moves, switches and loops.

use crate::arithmetic::{pairs, singles};
use crate::builder::Builder;
use crate::check;
use crate::semantics::{NUMBERS, conditions, edge_values};
use longship_compiler::Scheduled;
use longship_compiler::ir::{BinaryOp, Condition, NodeId, Op, Repr, SwitchTable};

/// Returns 1 or 2. The likelihood decides which way the branch is emitted.
pub fn branch(mut builder: Builder, condition: Condition, left: NodeId, right: NodeId, likelihood: f64) -> Scheduled {
    let test = builder.terminate(Op::If(condition), &[left, right]);
    let arms = [builder.start(&[test], likelihood), builder.start(&[test], 1.0 - likelihood)];
    builder.start(&arms, 1.0);
    let results = [builder.int(1), builder.int(2)];
    let result = builder.phi(&results);
    builder.finish(result)
}

#[test]
fn branches() {
    for repr in NUMBERS {
        for condition in conditions(repr) {
            for likelihood in [0.1, 0.9] {
                let (builder, [left, right]) = Builder::new([repr, repr]);
                check(&branch(builder, condition, left, right, likelihood), &pairs(repr, repr));
            }
            let (builder, [value]) = Builder::new([repr]);
            check(&branch(builder, condition, value, value, 0.5), &singles(repr));
        }
    }
}

#[test]
fn branches_on_constants_and_masks() {
    for repr in [Repr::Int, Repr::Long] {
        for condition in conditions(repr) {
            for constant in edge_values(repr) {
                for is_mask in [false, true] {
                    let (mut builder, [mut left]) = Builder::new([repr]);
                    if is_mask {
                        left = builder.with_constant(BinaryOp::And, left, constant as i64);
                    }
                    let right = builder.constant(repr, if is_mask { 0 } else { constant });
                    check(&branch(builder, condition, left, right, 0.5), &singles(repr));
                }
            }
        }
    }
}

#[test]
fn selects() {
    for repr in NUMBERS {
        for condition in conditions(repr) {
            for arms in [[1, 0], [0, 1], [u64::MAX, 1 << 40]] {
                let (mut builder, [left, right]) = Builder::new([repr, repr]);
                let [if_true, if_false] = arms.map(|arm| builder.constant(Repr::Long, arm));
                let result = builder.node(Op::Select(condition), Repr::Long, &[left, right, if_true, if_false]);
                check(&builder.finish(result), &pairs(repr, repr));
            }
        }
    }
}

/// Returns the index of the successor.
pub fn switch(keys: &[i32], hot_successor: u32) -> Scheduled {
    const TARGETS: u32 = 5;
    let (mut builder, [key]) = Builder::new([Repr::Int]);
    let cases = keys.iter().copied().zip((1..=TARGETS).cycle()).collect();
    let table = builder.scheduled.graph.append_switch(SwitchTable { cases });
    let switch = builder.terminate(Op::Switch(table), &[key]);
    for successor in 0..=TARGETS.min(keys.len() as u32) {
        builder.start(&[switch], if successor == hot_successor { 0.9 } else { 0.02 });
        let result = builder.int(successor as i32);
        builder.terminate(Op::Return, &[result]);
    }
    builder.scheduled
}

#[test]
fn switches() {
    let tables: [Vec<i32>; 8] = [
        vec![7],
        vec![i32::MIN, -1, 0, i32::MAX],
        (0..5).collect(),
        (-20..40).step_by(3).collect(),
        (i32::MIN..i32::MIN + 9).collect(),
        (i32::MAX - 9..=i32::MAX).collect(),
        (-9..9).map(|key| key * 100_003).collect(),
        (0..12).chain(1000..1012).chain([50_000]).collect(),
    ];
    for keys in tables {
        let near = keys.iter().flat_map(|key| [key.wrapping_sub(1), *key, key.wrapping_add(1)]);
        let cases: Vec<_> = near.map(|key| vec![u64::from(key as u32)]).chain(singles(Repr::Int)).collect();
        for hot_successor in [0, 3, u32::MAX] {
            check(&switch(&keys, hot_successor), &cases);
        }
    }
}

#[test]
fn a_loop_may_permute_its_variables() {
    let (mut builder, [count, a, b, c]) = Builder::new([Repr::Int, Repr::Long, Repr::Long, Repr::Long]);
    let rotated = builder.counted_loop(count, &[a, b, c], |_, _, values| vec![values[1], values[2], values[0]]);
    let result = builder.binary(BinaryOp::Subtract, rotated[0], rotated[1]);
    check(&builder.finish(result), &(0..5).map(|count| vec![count, 1, 20, 300]).collect::<Vec<_>>());
}

#[test]
fn a_loop_may_have_two_entries() {
    let (mut builder, [start]) = Builder::new([Repr::Int]);
    let (five, limit) = (builder.int(5), builder.int(100));
    let entry = builder.terminate(Op::If(Condition::Less), &[start, five]);
    let entries = [builder.start(&[entry], 0.5), builder.start(&[entry], 0.5)];
    let first = builder.start(&[entries[0]], 5.0);
    let at_first = builder.phi(&[start]);
    let tripled = builder.with_constant(BinaryOp::Multiply, at_first, 3);
    builder.start(&[first, entries[1]], 5.0);
    let at_second = builder.phi(&[tripled, start]);
    let next = builder.with_constant(BinaryOp::Add, at_second, 1);
    let test = builder.terminate(Op::If(Condition::Less), &[next, limit]);
    let back = builder.start(&[test], 4.0);
    builder.link(back, first);
    builder.scheduled.graph.append_operand(at_first, next);
    builder.start(&[test], 1.0);
    check(&builder.finish(next), &[vec![0], vec![7], vec![200]]);
}

#[test]
fn an_empty_endless_loop_keeps_its_jump() {
    let (mut builder, [stays]) = Builder::new([Repr::Int]);
    let zero = builder.int(0);
    let test = builder.terminate(Op::If(Condition::NotEqual), &[stays, zero]);
    let before = builder.start(&[test], 0.5);
    let header = builder.start(&[before], 100.0);
    let latch = builder.start(&[header], 100.0);
    builder.link(latch, header);
    builder.start(&[test], 0.5);
    check(&builder.finish(stays), &[vec![0]]);
}
