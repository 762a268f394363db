//! The names by which flags and tools know the phases.

/// Each phase in order, and whether `Options::disabled_phases` may name it.
pub const PHASES: &[(&str, bool)] = &[
    ("parsing", false),
    ("inlining", false),
    ("control expansion", false),
    ("value expansion", false),
    ("scheduling", false),
];
