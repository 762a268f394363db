//! What comparing two values can reveal.

use super::{Integers, Type};
use crate::interface::VmView;
use crate::ir::{Condition, Repr};

bitflags::bitflags! {
    /// A set of the ways in which two values may be related. A condition is the set in which it holds, so one test
    /// decides another exactly if its set lies inside or outside the other's.
    #[derive(Copy, Clone, Debug, PartialEq, Eq)]
    pub(crate) struct Outcomes: u8 {
        const EQUAL = 1;
        /// Integers with the same sign, or floating-point numbers.
        const LESS = 2;
        const GREATER = 4;
        /// Integers with different signs, whose unsigned order is the opposite.
        const LESS_BY_SIGN = 8;
        const GREATER_BY_SIGN = 16;
        /// A NaN, or two different references.
        const UNORDERED = 32;
    }
}

impl Outcomes {
    pub fn of_condition(condition: Condition) -> Self {
        use Condition::*;
        match condition {
            Equal | FloatEqual => Self::EQUAL,
            Less | FloatLess => Self::LESS | Self::LESS_BY_SIGN,
            Greater | FloatGreater => Self::GREATER | Self::GREATER_BY_SIGN,
            Below => Self::LESS | Self::GREATER_BY_SIGN,
            Above => Self::GREATER | Self::LESS_BY_SIGN,
            FloatLessOrEqual => Self::of_condition(FloatLess) | Self::EQUAL,
            FloatGreaterOrEqual => Self::of_condition(FloatGreater) | Self::EQUAL,
            _ => !Self::of_condition(condition.negated()),
        }
    }

    /// How members of two types of this representation may be related.
    pub fn between(left: Type, right: Type, repr: Repr, vm: &dyn VmView) -> Self {
        match (left, right) {
            (Type::Integer(left), Type::Integer(right)) => Self::between_integers(left, right),
            (Type::Hub(left), Type::Hub(right)) if left == right => Self::EQUAL,
            (Type::Hub(_), Type::Hub(_)) => Self::LESS | Self::GREATER,
            (Type::Hub(_), _) | (_, Type::Hub(_)) => {
                left.integers().zip(right.integers()).map_or(Self::all(), |(a, b)| Self::between_integers(a, b))
            }
            (Type::Float(Some(left)), Type::Float(Some(right))) => {
                let number =
                    |bits| if repr == Repr::Float { f32::from_bits(bits as u32).into() } else { f64::from_bits(bits) };
                match number(left).partial_cmp(&number(right)) {
                    Some(std::cmp::Ordering::Less) => Self::LESS,
                    Some(std::cmp::Ordering::Equal) => Self::EQUAL,
                    Some(std::cmp::Ordering::Greater) => Self::GREATER,
                    None => Self::UNORDERED,
                }
            }
            (Type::Reference(_), Type::Reference(_)) => {
                if left == right && left.as_constant(Repr::Reference).is_some() {
                    Self::EQUAL
                } else if left.intersection(right, vm).is_empty() {
                    Self::UNORDERED
                } else {
                    Self::EQUAL | Self::UNORDERED
                }
            }
            _ => Self::all(),
        }
    }

    pub fn between_integers(left: Integers, right: Integers) -> Self {
        let may_be_less = |a: Integers, b: Integers| {
            let among_negative = a.min() < b.max().min(-1) && b.min() < 0;
            among_negative || (a.min().max(0) < b.max() && a.max() >= 0)
        };
        let mut outcomes = Self::empty();
        outcomes.set(Self::EQUAL, left.intersection(right).is_some());
        outcomes.set(Self::LESS, may_be_less(left, right));
        outcomes.set(Self::GREATER, may_be_less(right, left));
        outcomes.set(Self::LESS_BY_SIGN, left.min() < 0 && right.max() >= 0);
        outcomes.set(Self::GREATER_BY_SIGN, right.min() < 0 && left.max() >= 0);
        outcomes
    }

    /// Whether `condition` holds, if these outcomes all agree on it.
    pub fn decide(self, condition: Condition) -> Option<bool> {
        let holds = Self::of_condition(condition);
        if holds.contains(self) { Some(true) } else { (!holds.intersects(self)).then_some(false) }
    }
}

impl Integers {
    /// The members that stand in the relation `condition` to some member of `other`, or a superset of them.
    pub fn satisfying(self, condition: Condition, other: Self) -> Option<Self> {
        match condition {
            Condition::Equal => self.intersection(other),
            Condition::NotEqual => match other.as_constant() {
                Some(value) if value == self.min() => self.clamped(value.checked_add(1)?, i64::MAX),
                Some(value) if value == self.max() => self.clamped(i64::MIN, value.checked_sub(1)?),
                _ => Some(self),
            },
            Condition::Less => self.clamped(i64::MIN, other.max().checked_sub(1)?),
            Condition::LessOrEqual => self.clamped(i64::MIN, other.max()),
            Condition::Greater => self.clamped(other.min().checked_add(1)?, i64::MAX),
            Condition::GreaterOrEqual => self.clamped(other.min(), i64::MAX),
            Condition::Below if other.min() >= 0 => self.clamped(0, other.max() - 1),
            Condition::BelowOrEqual if other.min() >= 0 => self.clamped(0, other.max()),
            Condition::Above if self.min() >= 0 => self.clamped(other.min().max(0).checked_add(1)?, i64::MAX),
            Condition::AboveOrEqual if self.min() >= 0 => self.clamped(other.min(), i64::MAX),
            _ => Some(self),
        }
    }
}
