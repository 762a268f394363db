//! What the VM asks the compiler to do.

use super::{MethodId, Stress};
use longship_classfile::Position;
use serde::{Deserialize, Serialize};

/// One compilation.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Request {
    pub method: MethodId,
    pub entry: Entry,
    pub options: Options,
}

/// How the code is entered.
#[derive(Copy, Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Entry {
    /// By a call, with the method's parameters.
    Method,
    /// By a call that follows the method's [`Convention`](super::Convention).
    Scalarized,
    /// In place of a tier-0 frame that was about to execute this position, the target of a backward branch.
    ///
    /// The only argument is the address of 64-bit slots: `max_locals` locals, the expression stack, and then the
    /// object that a synchronized method has locked. The collector does not see them, so all are read before the
    /// first safepoint. Only slots that are live at the position mean anything.
    OnStackReplacement(Position),
}

/// The flags that steer a compilation.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default)]
pub struct Options {
    /// Runs the verifiers, which never change the generated code.
    pub verify: bool,
    /// Whether an object may be a value object.
    pub has_values: bool,
    /// Whether the Vector API is loaded.
    pub has_vector_api: bool,
    /// Whether the window with the metadata starts elsewhere than at address 0.
    pub has_window_base: bool,
    pub inline: bool,
    /// Whether the method runs so seldom, while others wait, that inlining is to stop early.
    pub inlines_sparingly: bool,
    /// Whether much of the program's time is spent in it, so that inlining is to go on for longer.
    #[serde(default)]
    pub inlines_generously: bool,
    /// Whether even the smallest methods wait for their turn to be inlined.
    pub always_incremental_inline: bool,
    /// Methods, as `name` or `Class.name`, that are not to be intrinsics.
    pub disabled_intrinsics: Vec<String>,
    pub eliminate_allocations: bool,
    pub eliminate_locks: bool,
    pub fuses_concatenations: bool,
    /// Whether code that calls nothing still polls at its entry, so that samples find the calls of it.
    pub keeps_entry_poll: bool,
    /// Whether a debugger may read any variable, and ask to hear of exceptions.
    #[serde(default)]
    pub is_debuggable: bool,
    /// Whether an object may be allocated later than its `new`, where no `OutOfMemoryError` can be thrown.
    pub may_defer_allocations: bool,
    pub loops: LoopOptions,
    /// Fills `CompiledCode::remarks` and `Diagnostics::origins`.
    pub collect_remarks: bool,
    /// Fills `Diagnostics::snapshots` and `origins`.
    pub collect_snapshots: bool,
    pub stress: Stress,
    /// How many optional rewrites may be made. The code is right with any amount, so a wrong one can be found by bisection.
    pub fuel: Option<u64>,
    /// The names of optional phases to leave out.
    pub disabled_phases: Vec<String>,
    /// The compilation bails out once it has made this many nodes, or its graph takes this many bytes.
    pub node_limit: usize,
    pub memory_limit: usize,
    /// Panics after parsing, to test what follows a panic.
    pub panics: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            verify: cfg!(debug_assertions),
            has_values: false,
            has_vector_api: false,
            has_window_base: false,
            inline: true,
            inlines_sparingly: false,
            inlines_generously: false,
            always_incremental_inline: false,
            disabled_intrinsics: Vec::new(),
            eliminate_allocations: true,
            eliminate_locks: true,
            fuses_concatenations: true,
            keeps_entry_poll: false,
            is_debuggable: false,
            may_defer_allocations: true,
            loops: LoopOptions::default(),
            collect_remarks: false,
            collect_snapshots: false,
            stress: Stress::default(),
            fuel: None,
            disabled_phases: Vec::new(),
            node_limit: 1_000_000,
            memory_limit: 1 << 30,
            panics: false,
        }
    }
}

/// The flags that steer the optimization of loops.
#[derive(Copy, Clone, Debug, Serialize, Deserialize)]
#[serde(default)]
pub struct LoopOptions {
    pub predicates: bool,
    /// Whether a main loop leaves out other checks than the test that ends the loop.
    pub eliminates_range_checks: bool,
    pub unswitches: bool,
    pub vectorizes: bool,
    /// The most operations in an unrolled body.
    pub unroll_limit: usize,
    pub max_unroll: usize,
    /// How often a main loop goes round between two polls. 0 is as often as possible.
    pub strip_length: usize,
    pub checks_assertions: bool,
}

impl Default for LoopOptions {
    fn default() -> Self {
        Self {
            predicates: true,
            eliminates_range_checks: true,
            unswitches: true,
            vectorizes: true,
            unroll_limit: 60,
            max_unroll: 16,
            strip_length: 1000,
            checks_assertions: false,
        }
    }
}

/// Why a compilation was abandoned. The method stays in tier 0.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Bailout(pub String);

impl Bailout {
    /// The reason of a bail-out that `Stress::bailout` has asked for.
    pub const FORCED: &str = "StressBailout";
}
