//! The places at which a tier-0 frame can be stopped.

use longship_classfile::Position;

/// What a frame holds while it is stopped at a call.
#[derive(Copy, Clone, Debug, PartialEq, Eq)]
pub enum SiteState {
    /// Only the parameters. The method's lock is not held and its handlers do not apply.
    Entry,
    /// The state before the instruction.
    Before,
    /// That, less the instruction's operands.
    During,
    /// Only the locals, because the instruction is throwing.
    Throwing,
}

/// A place where a frame is stopped.
#[derive(Copy, Clone, Debug, PartialEq, Eq)]
pub struct Site {
    pub position: Position,
    pub state: SiteState,
}
