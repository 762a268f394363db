//! The optimizations that work on the whole graph.

mod adjacent_stores;
mod allocations;
mod case_values;
mod conditions;
mod constants;
mod divisions;
mod facts;
mod invariant_guards;
mod loads;
mod locations;
mod locks;
mod merged_loads;
mod polls;
mod range_checks;
mod selects;
mod split_branches;
mod stores;
mod worklist;

pub(crate) use adjacent_stores::merge_adjacent_stores;
pub(crate) use allocations::{join_allocations, remove_unread_arrays};
pub(crate) use case_values::compute_case_values;
pub(crate) use conditions::eliminate_dominated_tests;
pub(crate) use constants::propagate_constants;
pub(crate) use divisions::share_divisions;
pub(crate) use invariant_guards::hoist_invariant_guards;
pub(crate) use loads::forward_loads;
pub(crate) use locks::merge_locks;
pub(crate) use polls::remove_needless_polls;
pub(crate) use range_checks::widen_range_checks;
pub(crate) use selects::convert_diamonds;
pub(crate) use split_branches::split_branches;
pub(crate) use stores::eliminate_stores;
pub(crate) use worklist::{apply_rules, simplify};
