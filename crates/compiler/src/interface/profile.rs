//! What tier 0 saw, and the speculations that have failed.

use super::ClassId;
use longship_abi::ImplicitException;
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

/// One set of records for one method: the address that a tier-0 frame takes as its profile base.
#[derive(Copy, Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct ProfileContext(pub u32);

/// The record of one instruction. Counts are racy, so they need not add up.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Profile {
    Branch {
        taken: u32,
        not_taken: u32,
    },
    /// A count for each case of the body's switch, in its order.
    Switch {
        cases: Vec<u32>,
        default: u32,
    },
    /// `receivers` is absent at a static, special or dynamic call.
    Call {
        count: u32,
        receivers: Option<TypeProfile>,
        #[serde(default)]
        arguments: SoleClasses,
        /// The class of every object that was returned.
        #[serde(default)]
        result: Option<ClassId>,
    },
    /// The operand of `checkcast` and `instanceof`, or the value of `aastore`.
    TypeCheck(TypeProfile),
}

/// The arguments, by their index from the receiver on, whose objects have all been of one class.
pub type SoleClasses = SmallVec<[(u8, ClassId); 2]>;

/// The classes of the references that reached an instruction.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct TypeProfile {
    pub null_seen: bool,
    /// Exact classes with their counts, most frequent first.
    pub classes: SmallVec<[(ClassId, u32); 4]>,
    /// How often the class was one that the record had no room for.
    pub others: u32,
}

impl TypeProfile {
    /// The class of every object so far.
    pub fn sole_class(&self) -> Option<ClassId> {
        if let ([(class, _)], 0) = (&self.classes[..], self.others) { Some(*class) } else { None }
    }

    /// Whether the record proves that no object was of this class.
    pub fn rules_out(&self, class: ClassId) -> bool {
        self.others == 0 && !self.classes.is_empty() && self.classes.iter().all(|&(seen, _)| seen != class)
    }
}

/// The arrays that an `aaload` or an `aastore` has met.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Layouts {
    /// How often one held plain references.
    pub plain: u32,
    /// The classes of the flat and null-restricted ones with their counts, most frequent first.
    pub classes: SmallVec<[(ClassId, u32); 4]>,
    /// How often such a class was one that the record had no room for.
    pub others: u32,
}

impl Layouts {
    pub fn total(&self) -> u64 {
        self.classes.iter().map(|row| row.1).chain([self.plain, self.others]).map(u64::from).sum()
    }

    /// How many ways an access needs for them.
    pub fn kinds(&self) -> usize {
        self.classes.len() + usize::from(self.plain > 0) + usize::from(self.others > 0)
    }
}

/// A speculation that optimized code makes at an instruction.
///
/// A failure is recorded for the instruction of the trap's innermost frame. The compiler never makes a recorded speculation
/// again, so recompilation always ends. Tier 0 records the exceptions that it meets in the same way.
#[derive(Copy, Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum TrapReason {
    /// The instruction's constant was not resolved. If it still is not, the new trap must keep the code.
    Unresolved,
    /// A branch or a case that was never taken.
    Unreached,
    NullCheck,
    RangeCheck,
    DivisionByZero,
    /// A failed `checkcast`.
    ClassCast,
    ArrayStore,
    IllegalMonitorState,
    /// A null where the profile had none, and where null is no error.
    UnexpectedNull,
    /// A class that the profile did not have.
    UnexpectedClass,
    /// An exception came out of a call.
    UnexpectedException,
    /// An intrinsic met a case that it leaves to the method's own code.
    Intrinsic,
    /// A class other than the one that the value had as an argument, a parameter or a result.
    SpeculatedClass,
    /// A range check that also stood for later ones.
    WidenedRangeCheck,
    /// A test before a loop that stood for the checks of all its iterations.
    LoopPredicate,
    /// An array of another layout than the usual one for its type, where there is no profile.
    FlatArray,
    /// A callee that will never have code to take values as their fields.
    Convention,
    /// A value object as an operand of `==`.
    ValueOperand,
    /// A vector of another species than a loop or a `Convention` works with.
    Species,
    /// An array of another layout than the so many that the profile had.
    NewLayout(u8),
    /// An array of another layout than the one that its copy of the method is for.
    MixedLayouts,
}

/// Tier 0 records an exception under the reason that the parser asks about.
impl From<ImplicitException> for TrapReason {
    fn from(exception: ImplicitException) -> Self {
        match exception {
            ImplicitException::NullPointer | ImplicitException::NullRestricted => Self::NullCheck,
            ImplicitException::IndexOutOfBounds => Self::RangeCheck,
            ImplicitException::DivisionByZero => Self::DivisionByZero,
            ImplicitException::ClassCast => Self::ClassCast,
            ImplicitException::ArrayStore => Self::ArrayStore,
            ImplicitException::IllegalMonitorState | ImplicitException::Identity => Self::IllegalMonitorState,
        }
    }
}
