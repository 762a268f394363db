//! What the VM asks the compiler to do.

use super::MethodId;
use longship_classfile::Position;

/// One compilation.
#[derive(Clone, Debug)]
pub struct Request {
    pub method: MethodId,
    pub entry: Entry,
    pub options: Options,
}

/// How the code is entered.
#[derive(Copy, Clone, Debug, PartialEq, Eq, Hash)]
pub enum Entry {
    /// By a call, with the method's parameters.
    Method,
    /// In place of a tier-0 frame that was about to execute this position, the target of a backward branch.
    ///
    /// The only argument is the address of 64-bit slots: `max_locals` locals, the expression stack, and then the
    /// object that a synchronized method has locked. The collector does not see them, so all are read before the
    /// first safepoint. Only slots that are live at the position mean anything.
    OnStackReplacement(Position),
}

/// The flags that steer a compilation.
#[derive(Clone, Debug)]
pub struct Options {
    /// Runs the verifiers, which never change the generated code.
    pub verify: bool,
    pub inline: bool,
    /// Fills `CompiledCode::remarks`.
    pub collect_remarks: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self { verify: cfg!(debug_assertions), inline: true, collect_remarks: false }
    }
}

/// Why a compilation was abandoned. The method stays in tier 0.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Bailout(pub String);
