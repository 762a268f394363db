//! The condition codes, for both tiers and the stubs.

use longship_compiler::ir::Condition;

/// A condition code, by its number in the instruction set.
#[derive(Copy, Clone, Debug, PartialEq, Eq)]
pub enum Flag {
    Overflow = 0,
    NoOverflow = 1,
    Below = 2,
    AboveOrEqual = 3,
    Equal = 4,
    NotEqual = 5,
    BelowOrEqual = 6,
    Above = 7,
    Parity = 10,
    NoParity = 11,
    Less = 12,
    GreaterOrEqual = 13,
    LessOrEqual = 14,
    Greater = 15,
}

impl Flag {
    /// The flag that tells the condition after `cmp`.
    #[inline(always)]
    pub fn for_integers(condition: Condition) -> Self {
        match condition {
            Condition::Equal => Self::Equal,
            Condition::NotEqual => Self::NotEqual,
            Condition::Less => Self::Less,
            Condition::LessOrEqual => Self::LessOrEqual,
            Condition::Greater => Self::Greater,
            Condition::GreaterOrEqual => Self::GreaterOrEqual,
            Condition::Below => Self::Below,
            Condition::BelowOrEqual => Self::BelowOrEqual,
            Condition::Above => Self::Above,
            Condition::AboveOrEqual => Self::AboveOrEqual,
            _ => unreachable!("{condition:?} compares floating point"),
        }
    }

    pub fn negated(self) -> Self {
        match self {
            Self::Overflow => Self::NoOverflow,
            Self::NoOverflow => Self::Overflow,
            Self::Below => Self::AboveOrEqual,
            Self::AboveOrEqual => Self::Below,
            Self::Equal => Self::NotEqual,
            Self::NotEqual => Self::Equal,
            Self::BelowOrEqual => Self::Above,
            Self::Above => Self::BelowOrEqual,
            Self::Parity => Self::NoParity,
            Self::NoParity => Self::Parity,
            Self::Less => Self::GreaterOrEqual,
            Self::GreaterOrEqual => Self::Less,
            Self::LessOrEqual => Self::Greater,
            Self::Greater => Self::LessOrEqual,
        }
    }
}
