//! The tests of branches and selects.

use crate::edit::{Editor, Test};
use crate::interface::{Metadata, VmView};
use crate::ir::{BinaryOp, Condition, Conversion, Graph, InternalOp, NodeId, Op, Repr};
use crate::types::{Integers, Objects, Outcomes, Type};
use longship_abi::hub;

/// What is left of a test.
pub(crate) enum Verdict {
    Known(bool),
    Open(Test),
}

pub(crate) fn simplify_test(editor: &mut Editor, mut test: Test) -> Verdict {
    loop {
        if let Some(holds) = decide_test(editor, editor.vm, test, &|node| editor.ty(node)) {
            return Verdict::Known(holds);
        }
        let simpler = match test {
            Test::Compare(condition, left, right) => simpler_comparison(editor, condition, left, right),
            Test::Subtype(sub, sup) => {
                let is_leaf = editor.hub_constant(sup).is_some_and(|class| editor.vm.class(class).is_leaf);
                is_leaf.then_some(Test::Compare(Condition::Equal, sub, sup))
            }
        };
        match simpler {
            Some(simpler) => test = simpler,
            None => return Verdict::Open(test),
        }
    }
}

/// Whether the test holds, if the types that `type_of` gives settle that.
pub(crate) fn decide_test(
    graph: &Graph,
    vm: &dyn VmView,
    test: Test,
    type_of: &dyn Fn(NodeId) -> Type,
) -> Option<bool> {
    let class = |hub| type_of(hub).hub_class();
    let owners = |hub| type_of(graph.operand_of(hub, InternalOp::HubOf)?).objects();
    match test {
        Test::Subtype(sub, sup) if sub == sup => Some(true),
        Test::Subtype(sub, sup) => {
            let objects = class(sub).map(Objects::exactly).or_else(|| owners(sub));
            objects.unwrap_or(Objects::ANY).decide_instance_of(class(sup)?, vm)
        }
        Test::Compare(condition, left, right) => {
            let repr = graph.repr(left);
            let mut outcomes = Outcomes::between(type_of(left), type_of(right), repr, vm);
            if graph.uncast(left) == graph.uncast(right) {
                outcomes = if repr.is_float() { Outcomes::EQUAL | Outcomes::UNORDERED } else { Outcomes::EQUAL };
            } else if let (Some(objects), Some(class)) = (owners(left), class(right)) {
                let exact = Objects::exactly(class);
                outcomes = match objects.intersection(exact, vm) {
                    None => Outcomes::UNORDERED,
                    Some(_) if objects.is_exact => Outcomes::EQUAL,
                    Some(_) => outcomes,
                };
            }
            outcomes.decide(condition)
        }
    }
}

fn simpler_comparison(editor: &mut Editor, condition: Condition, left: NodeId, right: NodeId) -> Option<Test> {
    if editor.op(left).is_leaf() && (!editor.op(right).is_leaf() || editor.is_null(left)) && !condition.is_float() {
        return Some(Test::Compare(condition.swapped(), right, left));
    }
    let constant = editor.integer_constant(right);
    match editor.op(left) {
        Op::Internal(InternalOp::Compare(unordered)) if constant == Some(0) && !condition.is_unsigned() => {
            let (a, b) = (editor.operands(left)[0], editor.operands(left)[1]);
            Some(Test::Compare(
                if editor.repr(a).is_float() { for_floats(condition, unordered) } else { condition },
                a,
                b,
            ))
        }
        Op::Select(inner) => {
            let &[a, b, yes, no] = editor.operands(left) else { return None };
            let decide =
                |result| decide_test(editor, editor.vm, Test::Compare(condition, result, right), &|it| editor.ty(it));
            let (if_yes, if_no) = (decide(yes)?, decide(no)?);
            (if_yes != if_no).then_some(Test::Compare(if if_yes { inner } else { inner.negated() }, a, b))
        }
        Op::Convert(Conversion::Numeric) if editor.repr(left) == Repr::Long => {
            let narrow = |node| editor.operand_of(node, editor.op(left)).filter(|&it| editor.repr(it) == Repr::Int);
            let (left, narrow_right) = (narrow(left)?, narrow(right));
            let right = narrow_right.or_else(|| Some(editor.int(constant?.try_into().ok()?)))?;
            Some(Test::Compare(condition, left, right))
        }
        _ if matches!(condition, Condition::Equal | Condition::NotEqual) => {
            let (left, right) = simpler_equality(editor, left, right)?;
            Some(Test::Compare(condition, left, right))
        }
        _ if editor.repr(left).is_integer() => unsigned_comparison(editor, condition, left, right),
        _ => None,
    }
}

/// The library compares unsigned numbers by adding the least value to both.
fn unsigned_comparison(editor: &mut Editor, condition: Condition, left: NodeId, right: NodeId) -> Option<Test> {
    let least = -1 << (editor.repr(left).bits() - 1);
    let unbiased =
        |node| editor.as_binary_by(node, BinaryOp::Add).filter(|&(_, bias)| bias == least).map(|(value, _)| value);
    let unsigned = match condition {
        Condition::Less => Condition::Below,
        Condition::LessOrEqual => Condition::BelowOrEqual,
        Condition::Greater => Condition::Above,
        Condition::GreaterOrEqual => Condition::AboveOrEqual,
        _ => return None,
    };
    let (left, other) = (unbiased(left)?, unbiased(right));
    let right = other
        .or_else(|| Some(editor.integer(editor.repr(left), editor.integer_constant(right)?.wrapping_sub(least))))?;
    Some(Test::Compare(unsigned, left, right))
}

/// The comparison of two floating-point numbers that holds when `condition` holds between their `Compare` and zero.
fn for_floats(condition: Condition, unordered: i8) -> Condition {
    let if_unordered = Outcomes::between_integers(Integers::constant(unordered.into()), Integers::constant(0));
    let ordered = |condition| match condition {
        Condition::Less => Condition::FloatLess,
        Condition::LessOrEqual => Condition::FloatLessOrEqual,
        Condition::Greater => Condition::FloatGreater,
        Condition::GreaterOrEqual => Condition::FloatGreaterOrEqual,
        _ => Condition::FloatEqual,
    };
    if if_unordered.decide(condition) == Some(true) {
        ordered(condition.negated()).negated()
    } else {
        ordered(condition)
    }
}

/// Two values that are equal exactly if these are.
fn simpler_equality(editor: &mut Editor, left: NodeId, right: NodeId) -> Option<(NodeId, NodeId)> {
    let [first, second] = [left, right].map(|it| editor.as_binary_by(it, BinaryOp::Add));
    if let Some(((left, _), (right, _))) = first.zip(second).filter(|(first, second)| first.1 == second.1) {
        return Some((left, right));
    }
    let constant = editor.integer_constant(right);
    match editor.op(left) {
        Op::Internal(InternalOp::MirrorOf) => {
            let class = editor.object_constant(right).and_then(|mirror| editor.vm.mirrored_class(mirror));
            let hub = class.map(|class| editor.hub(class)).or(editor.operand_of(right, InternalOp::MirrorOf))?;
            Some((editor.operands(left)[0], hub))
                .filter(|it| editor.owns_its_mirror(it.0) || editor.owns_its_mirror(it.1))
        }
        Op::Binary(op @ (BinaryOp::Xor | BinaryOp::Subtract)) if constant == Some(0) => editor.as_binary(left, op),
        Op::Binary(BinaryOp::Remainder) if constant == Some(0) => {
            let (dividend, divisor) = editor.as_binary_by(left, BinaryOp::Remainder)?;
            let is_power_of_two = divisor > 0 && divisor.count_ones() == 1;
            is_power_of_two.then(|| (editor.binary_by(BinaryOp::And, dividend, divisor - 1), right))
        }
        // This is how hubs are compared by their class index.
        Op::Binary(BinaryOp::ShiftLeft) => {
            let unshifted = |node| {
                let (value, count) = editor.as_binary_by(node, BinaryOp::ShiftLeft)?;
                let kept_bits = editor.repr(value).bits().checked_sub(count.try_into().ok()?).filter(|&it| it > 0)?;
                editor.integers(value).is_within(Integers::full(kept_bits)).then_some((value, count))
            };
            let (value, count) = unshifted(left)?;
            if let Some(class) = editor.hub_constant(right) {
                let is_index = count == i64::from(hub::ALIGN_SHIFT);
                return is_index.then(|| (value, editor.metadata(Metadata::ClassIndex(class))));
            }
            match constant {
                Some(constant) if i64::from(constant.trailing_zeros()) >= count => {
                    Some((value, editor.integer(editor.repr(value), constant >> count)))
                }
                _ => unshifted(right).filter(|other| other.1 == count).map(|(other, _)| (value, other)),
            }
        }
        _ => None,
    }
}

pub(super) fn select(editor: &mut Editor, condition: Condition, operands: &[NodeId]) -> Option<NodeId> {
    let &[left, right, yes, no] = operands else { return None };
    if yes == no {
        return Some(yes);
    }
    let test = Test::Compare(condition, left, right);
    match simplify_test(editor, test) {
        Verdict::Known(holds) => Some(if holds { yes } else { no }),
        Verdict::Open(simpler @ Test::Compare(condition, left, right)) if simpler != test => {
            Some(editor.select(condition, [left, right], [yes, no]))
        }
        Verdict::Open(_) => {
            // A boolean that is turned into a boolean.
            let constants = [right, yes, no].map(|node| editor.integer_constant(node));
            let is_identity = match condition {
                Condition::NotEqual => constants == [0, 1, 0].map(Some),
                Condition::Equal => constants == [0, 0, 1].map(Some),
                _ => false,
            };
            let is_boolean = editor.repr(left) == editor.repr(yes) && editor.ty(left) == Type::range(0, 1);
            (is_identity && is_boolean).then_some(left)
        }
    }
}
