//! How a branch or a select compares its two operands.

/// A comparison of two values of one representation. References, full or compressed, are only `Equal` or `NotEqual`.
/// If one operand is an integer or null constant, it is the second.
#[derive(Copy, Clone, Debug, PartialEq, Eq, Hash)]
pub enum Condition {
    Equal,
    NotEqual,
    /// Signed.
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    /// Unsigned.
    Below,
    BelowOrEqual,
    Above,
    AboveOrEqual,
    /// Floating point; these five are false if an operand is NaN.
    FloatEqual,
    FloatLess,
    FloatLessOrEqual,
    FloatGreater,
    FloatGreaterOrEqual,
    /// Their negations, which are true if an operand is NaN.
    FloatNotEqual,
    FloatNotLess,
    FloatNotLessOrEqual,
    FloatNotGreater,
    FloatNotGreaterOrEqual,
}

impl Condition {
    /// The condition that holds exactly when this one does not.
    pub fn negated(self) -> Self {
        use Condition::*;
        self.partner(&[
            (Equal, NotEqual),
            (Less, GreaterOrEqual),
            (LessOrEqual, Greater),
            (Below, AboveOrEqual),
            (BelowOrEqual, Above),
            (FloatEqual, FloatNotEqual),
            (FloatLess, FloatNotLess),
            (FloatLessOrEqual, FloatNotLessOrEqual),
            (FloatGreater, FloatNotGreater),
            (FloatGreaterOrEqual, FloatNotGreaterOrEqual),
        ])
    }

    /// The condition that gives the same answer for exchanged operands.
    pub fn swapped(self) -> Self {
        use Condition::*;
        self.partner(&[
            (Less, Greater),
            (LessOrEqual, GreaterOrEqual),
            (Below, Above),
            (BelowOrEqual, AboveOrEqual),
            (FloatLess, FloatGreater),
            (FloatLessOrEqual, FloatGreaterOrEqual),
            (FloatNotLess, FloatNotGreater),
            (FloatNotLessOrEqual, FloatNotGreaterOrEqual),
        ])
    }

    fn partner(self, pairs: &[(Self, Self)]) -> Self {
        let other = |&(a, b): &(Self, Self)| (self == a).then_some(b).or((self == b).then_some(a));
        pairs.iter().find_map(other).unwrap_or(self)
    }

    pub fn is_unsigned(self) -> bool {
        matches!(self, Self::Below | Self::BelowOrEqual | Self::Above | Self::AboveOrEqual)
    }

    pub fn is_float(self) -> bool {
        self as u8 >= Self::FloatEqual as u8
    }
}
