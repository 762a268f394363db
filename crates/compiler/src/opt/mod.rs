//! The optimizations that work on the whole graph.

mod conditions;
mod constants;
mod invariant_guards;
mod loads;
mod polls;
mod selects;
mod worklist;

pub(crate) use conditions::eliminate_dominated_tests;
pub(crate) use constants::propagate_constants;
pub(crate) use invariant_guards::hoist_invariant_guards;
pub(crate) use loads::forward_loads;
pub(crate) use polls::remove_needless_polls;
pub(crate) use selects::convert_diamonds;
pub(crate) use worklist::{apply_rules, simplify};
