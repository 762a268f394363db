//! The lattice's laws, and integer arithmetic against every member of every set of a small width.

use super::*;
use crate::ir::{BinaryOp, Condition, UnaryOp};
use crate::testing::FakeVm;

const BITS: u32 = 4;

fn members(set: Integers) -> impl Iterator<Item = i64> {
    (set.min()..=set.max()).filter(move |&value| set.contains(value))
}

/// Every range with every choice of known bits, as the arguments of `Integers::new`.
fn descriptions() -> impl Iterator<Item = (i64, i64, u64, u64)> {
    let masks =
        (-8..8i64).flat_map(|zeros| (-8..8i64).filter(move |ones| zeros & ones == 0).map(move |ones| (zeros, ones)));
    masks.flat_map(|(zeros, ones)| {
        (-8..8).flat_map(move |min| (min..8).map(move |max| (min, max, zeros as u64, ones as u64)))
    })
}

fn all_sets() -> Vec<Integers> {
    let mut sets = Vec::new();
    for set in descriptions().filter_map(|(min, max, zeros, ones)| Integers::new(min, max, zeros, ones)) {
        if !sets.contains(&set) {
            sets.push(set);
        }
    }
    sets
}

fn for_all_pairs(mut check: impl FnMut(Integers, Integers, &[(i64, i64)])) {
    let sets = all_sets();
    for (&a, &b) in sets.iter().flat_map(|a| sets.iter().map(move |b| (a, b))) {
        check(a, b, &members(a).flat_map(|x| members(b).map(move |y| (x, y))).collect::<Vec<_>>());
    }
}

#[test]
fn a_set_has_exactly_the_described_members_and_tight_bounds() {
    for (min, max, zeros, ones) in descriptions() {
        let expected: Vec<_> = (min..=max).filter(|&it| it as u64 & zeros == 0 && it as u64 & ones == ones).collect();
        let set = Integers::new(min, max, zeros, ones);
        assert_eq!(set.into_iter().flat_map(members).collect::<Vec<_>>(), expected);
        assert_eq!(set.map(|set| (set.min(), set.max())), expected.first().copied().zip(expected.last().copied()));
    }
}

#[test]
fn binary_operations_cover_every_result() {
    use BinaryOp::*;
    let ops = [
        Add,
        Subtract,
        Multiply,
        Divide,
        Remainder,
        MultiplyHigh,
        And,
        Or,
        Xor,
        ShiftLeft,
        ShiftRight,
        UnsignedShiftRight,
    ];
    for_all_pairs(|a, b, pairs| {
        for op in ops {
            let results = a.binary(op, b, BITS);
            assert!(results.is_within(Integers::full(BITS)));
            for result in pairs.iter().filter_map(|&(x, y)| op.evaluate(x, y, BITS)) {
                assert!(results.contains(result), "{a:?} {op:?} {b:?} lacks {result}");
            }
        }
    });
}

#[test]
fn unary_operations_and_conversions_cover_every_result() {
    for set in all_sets() {
        for value in members(set) {
            let bits = value as u8 & 15;
            assert!(set.unary(UnaryOp::Negate, BITS).contains(integers::sign_extend(-value, BITS)));
            assert!(set.unary(UnaryOp::BitCount, BITS).contains(bits.count_ones().into()));
            assert!(set.unary(UnaryOp::LeadingZeros, BITS).contains((bits.leading_zeros() - 4).into()));
            assert!(set.unary(UnaryOp::TrailingZeros, BITS).contains(bits.trailing_zeros().min(4).into()));
            assert!(set.truncated(2).contains(integers::sign_extend(value, 2)));
            assert!(set.zero_extended(BITS).contains(bits.into()));
        }
    }
}

#[test]
fn comparisons_are_decided_and_narrow_soundly() {
    use Condition::*;
    type Relation = fn(i64, i64) -> bool;
    let conditions: [(Condition, Relation); 5] = [
        (Equal, |x, y| x == y),
        (Less, |x, y| x < y),
        (LessOrEqual, |x, y| x <= y),
        (Below, |x, y| (x as u64) < y as u64),
        (BelowOrEqual, |x, y| x as u64 <= y as u64),
    ];
    for_all_pairs(|a, b, pairs| {
        for (condition, holds) in conditions {
            let all_are = |answer| pairs.iter().all(|&(x, y)| holds(x, y) == answer).then_some(answer);
            let decided = Outcomes::between_integers(a, b).decide(condition);
            assert!(decided.is_none_or(|answer| all_are(answer).is_some()), "{a:?} {condition:?} {b:?}");
            assert!(condition != Less || decided == all_are(true).or(all_are(false)));
            let narrowed =
                [condition.negated(), condition].map(|it| (a.satisfying(it, b), b.satisfying(it.swapped(), a)));
            for &(x, y) in pairs {
                let (left, right) = narrowed[usize::from(holds(x, y))];
                assert!(left.is_some_and(|it| it.contains(x)) && right.is_some_and(|it| it.contains(y)));
            }
        }
    });
}

#[test]
fn integer_sets_form_a_lattice() {
    for_all_pairs(|a, b, _| {
        let (union, intersection) = (a.union(b), a.intersection(b));
        assert_eq!((union, intersection), (b.union(a), b.intersection(a)));
        assert!(a.is_within(union) && union.is_within(union.widened(a, Integers::full(BITS))));
        assert!(intersection.into_iter().flat_map(members).eq(members(a).filter(|&value| b.contains(value))));
        assert_eq!(a.intersection(union), Some(a));
    });
}

#[test]
fn the_widest_bounds_do_not_overflow() {
    let (full, extreme) = (Integers::full(64), Integers::range(i64::MIN, i64::MIN + 1).unwrap());
    assert_eq!(full.binary(BinaryOp::Multiply, full, 64), full);
    assert_eq!(full.binary(BinaryOp::ShiftLeft, Integers::full(32), 64), full);
    assert_eq!(extreme.binary(BinaryOp::Divide, Integers::constant(-1), 64), full);
    assert_eq!(
        extreme.binary(BinaryOp::Subtract, Integers::constant(2), 64),
        Integers::range(i64::MAX - 1, i64::MAX).unwrap()
    );
    assert_eq!(full.satisfying(Condition::Less, Integers::constant(i64::MIN)), None);
}

#[test]
fn reference_types_bound_the_objects_of_both_or_either() {
    let mut vm = FakeVm::new();
    vm.define_class("interface I", &[]);
    vm.define_class("interface J", &["I"]);
    vm.define_class("A", &[]);
    vm.define_class("B", &["A", "J"]);
    vm.define_class("final C", &["A"]);
    vm.define_class("D", &["I"]);
    let names =
        ["java/lang/Object", "I", "J", "A", "B", "C", "D", "[I", "[[I", "[LI;", "[LB;", "[LD;", "[Ljava/lang/Object;"];
    let classes = names.map(|name| vm.class_named(name).unwrap());
    let concrete = classes.into_iter().filter(|&class| !vm.class(class).is_interface);
    let mut values: Vec<_> = concrete.map(|class| Type::non_null(Objects::exactly(class))).collect();
    values.push(Type::Reference(References::NULL));
    let bounds = classes.map(|class| Objects::instances_of(&vm, class));
    let mut types = values.clone();
    types.extend(bounds.into_iter().flat_map(|it| [Type::non_null(it), Type::Reference(References::nullable(it))]));

    for (&a, &b) in types.iter().flat_map(|a| types.iter().map(move |b| (a, b))) {
        let (union, intersection) = (a.union(b, &vm), a.intersection(b, &vm));
        assert!(a.is_within(union, &vm) && b.is_within(union, &vm) && intersection.is_within(a, &vm), "{a:?} {b:?}");
        assert_eq!(intersection.intersection(b, &vm), intersection, "narrowing twice changes nothing");
        assert_eq!(intersection.is_empty(), b.intersection(a, &vm).is_empty());
        for &value in &values {
            let (in_a, in_b) = (value.is_within(a, &vm), value.is_within(b, &vm));
            assert!(!(in_a && in_b) || value.is_within(intersection, &vm), "{value:?} {a:?} {b:?}");
            assert!(!a.is_within(b, &vm) || !in_a || in_b);
        }
    }
}
