//! The phases of the optimizer, by the names that flags, listings and IR tests use.

macro_rules! phases {
    ($($phase:ident $name:literal $is_optional:ident,)+) => {
        #[derive(Copy, Clone, Debug, PartialEq, Eq)]
        pub enum Phase { $($phase,)+ }

        impl Phase {
            /// In the order of their first runs.
            pub const ALL: &[Self] = &[$(Self::$phase),+];

            pub fn name(self) -> &'static str {
                match self { $(Self::$phase => $name,)+ }
            }

            /// Whether `-XX:DisablePhases` may leave it out.
            pub fn is_optional(self) -> bool {
                match self { $(Self::$phase => $is_optional,)+ }
            }
        }
    };
}

const OPTIONAL: bool = true;
const REQUIRED: bool = false;

phases! {
    Parsing "parsing" REQUIRED,
    Inlining "inlining" REQUIRED,
    ValueCalls "value calls" OPTIONAL,
    CallEffects "call effects" OPTIONAL,
    LoopNesting "loop nesting" OPTIONAL,
    LoopSpecies "loop species" OPTIONAL,
    ConstantPropagation "constant propagation" OPTIONAL,
    ValueComparisons "value comparisons" OPTIONAL,
    LockMerging "lock merging" OPTIONAL,
    LoadForwarding "load forwarding" OPTIONAL,
    InvariantGuards "invariant guards" OPTIONAL,
    DominatedTests "dominated tests" OPTIONAL,
    SplitBranches "split branches" OPTIONAL,
    EscapeAnalysis "escape analysis" OPTIONAL,
    FlatFields "flat fields" REQUIRED,
    UnreadTraces "unread traces" OPTIONAL,
    UnreadArrays "unread arrays" OPTIONAL,
    CaseValues "case values" OPTIONAL,
    LoopShaping "loop shaping" OPTIONAL,
    LoopPredication "loop predication" OPTIONAL,
    LoopSplitting "loop splitting" OPTIONAL,
    AssertionExpansion "assertion expansion" REQUIRED,
    RangeCheckWidening "range check widening" OPTIONAL,
    SharedDivisions "shared divisions" OPTIONAL,
    StoreElimination "store elimination" OPTIONAL,
    StatementGroups "statement groups" OPTIONAL,
    StoreMerging "store merging" OPTIONAL,
    Fences "fences" OPTIONAL,
    Selects "selects" OPTIONAL,
    ValueLanes "value lanes" OPTIONAL,
    PollRemoval "poll removal" OPTIONAL,
    AllocationJoining "allocation joining" OPTIONAL,
    ControlExpansion "control expansion" REQUIRED,
    ValueExpansion "value expansion" REQUIRED,
    Scheduling "scheduling" REQUIRED,
}
