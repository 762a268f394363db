//! What a VM under `longship explain` writes, one line of JSON for each [`Record`]. Only the same build reads it.

use serde::{Deserialize, Serialize};

/// An instruction of a method.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Place {
    /// `p.C::m`.
    pub method: String,
    /// The source file under its package's folders: `p/C.java`.
    pub path: Option<String>,
    pub line: Option<u16>,
    pub bci: u16,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Topic {
    Call {
        callee: String,
        depth: u32,
    },
    Allocation {
        class: String,
        escape: Option<Place>,
    },
    /// Its body runs from the remark's place to `last_bci`.
    Loop {
        optimization: String,
        last_bci: u16,
        obstacle: Option<Place>,
    },
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Remark {
    pub place: Place,
    pub topic: Topic,
    pub done: bool,
    pub reason: String,
}

/// Optimized code that a sample has met.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Code {
    pub id: u32,
    pub method: String,
    pub size: u32,
    /// Each instruction with its offset.
    pub instructions: Vec<(u32, String)>,
    /// The offsets at which the place changes.
    pub places: Vec<(u32, Place)>,
    pub remarks: Vec<Remark>,
}

/// One frame of generated code.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Frame {
    /// The id of optimized code, and the offset in it. Absent in tier 0.
    pub code: Option<(u32, u32)>,
    /// The inlined methods, innermost first. Never empty.
    pub places: Vec<Place>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Stack {
    pub count: u64,
    /// Whether the innermost frame had called into the VM, a stub or native code.
    pub is_outside: bool,
    /// Innermost first. A thread of the VM's own has none.
    pub frames: Vec<Frame>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Happening {
    Compilation { method: String },
    Deoptimization { place: Place, reason: String },
    Collection { is_full: bool },
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Record {
    /// It comes before the first stack that names it.
    Code(Code),
    Stack(Stack),
    /// Samples that were taken during collections.
    Collecting(u64),
    /// Samples for which there was no room.
    Lost(u64),
    Event {
        end_ms: f64,
        duration_ms: f64,
        happening: Happening,
    },
}
