//! What a compilation can tell of itself, and the ways to make it harder on purpose. All of it works in release builds.

use super::MethodId;
use longship_classfile::Position;
use serde::{Deserialize, Serialize};
use std::time::Duration;

/// Choices that are made at random among the legal ones. The same seed makes the same choices.
#[derive(Copy, Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Stress {
    pub seed: u64,
    /// The order of value numbering's worklist.
    pub igvn: bool,
    /// The order of constant propagation's worklist.
    pub ccp: bool,
    /// The block of each floating node.
    pub gcm: bool,
    /// The order within a block.
    pub lcm: bool,
    /// The order in which macros are expanded.
    pub macro_expansion: bool,
    /// The order in which calls are bound and inlined.
    pub incremental_inlining: bool,
    /// Traps at branches that are now and then taken although the speculation holds. They keep the code.
    pub unstable_if_traps: bool,
    /// Some calls that could follow a `Convention` do not.
    #[serde(default)]
    pub calling_convention: bool,
    /// Some compilations give up between two phases, with [`Bailout::FORCED`](super::Bailout::FORCED).
    pub bailout: bool,
}

/// The instruction that a node or a piece of code was made for, in the innermost inlined method.
#[derive(Copy, Clone, Debug, PartialEq, Eq, Hash)]
pub struct Origin {
    pub method: MethodId,
    pub position: Position,
}

/// What an edge carries, or what a node mainly is.
#[derive(Copy, Clone, Debug, PartialEq, Eq)]
pub enum Category {
    Data,
    Control,
    Memory,
    State,
}

/// A node as tools see it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct NodeView {
    /// The same in every phase of a compilation.
    pub id: u32,
    /// The operation without its attributes, by the name of its variant: `Add`, `Load`, `If`, `Loop`, `NewInstance`.
    /// A Java call is `Call` before and after macro expansion.
    pub kind: &'static str,
    /// `Int`, `Long`, `Float`, `Double`, `Reference` or empty: of the value that is made, stored or compared.
    pub value: &'static str,
    /// Of an access to the program's data, the name of its `Storage`. Empty for the VM's own data and for other nodes.
    pub storage: &'static str,
    /// What it is about, or empty: an allocation's class and a field's holder with slashes (`p/C`, `[I`, `p/C.f`), `[]` for
    /// an array element, `static p/C.m` or `dynamic p/C.m` for a call, a trap's reason, a condition, a runtime call
    /// and any class that it allocates, a vector's operation, lane and count (`Add I32 8`).
    pub subject: String,
    /// The operation with all its attributes.
    pub label: String,
    /// What is known of its value.
    pub ty: String,
    pub category: Category,
    pub inputs: Vec<(Category, u32)>,
    pub origin: Option<Origin>,
}

/// A block of a scheduled graph.
#[derive(Clone, Debug, PartialEq)]
pub struct BlockView {
    pub nodes: Vec<u32>,
    /// Indices into [`Snapshot::blocks`].
    pub successors: Vec<u32>,
    pub frequency: f64,
}

/// The live nodes after a phase.
#[derive(Clone, Debug, PartialEq)]
pub struct Snapshot {
    pub phase: &'static str,
    pub nodes: Vec<NodeView>,
    /// Empty before scheduling.
    pub blocks: Vec<BlockView>,
}

/// What a compilation reports of itself.
#[derive(Clone, Debug, Default)]
pub struct Diagnostics {
    /// With `Options::collect_snapshots`, one for each phase that ran, in order. The last is of `scheduling`.
    pub snapshots: Vec<Snapshot>,
    /// Whether a back end is to fill `origins`, as it is with snapshots or remarks.
    pub wants_origins: bool,
    /// The code offsets at which the origin changes, in order.
    pub origins: Vec<(u32, Origin)>,
    /// The time of each phase that ran, the back end's included. A name may repeat.
    pub phase_times: Vec<(&'static str, Duration)>,
    /// The bytecode that was parsed, inlined methods included.
    pub parsed_bytes: u64,
    /// Whether `Options::inlines_generously` would have inlined a call that is made often.
    pub could_inline_more: bool,
    /// The optional rewrites that were made; see `Options::fuel`.
    pub fuel_used: u64,
    /// The last of them, if the fuel ran out.
    pub last_rewrite: Option<String>,
}
