//! What a VM under `longship explain` writes, one line of JSON for each [`Record`]. Only the same build reads it.

use crate::arch::disassemble;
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

/// Counts the [`Record::Place`]s before the one that it stands for. The program waits while records are written, and the same
/// few places make up most of them.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct PlaceId(pub usize);

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Topic {
    Call {
        callee: String,
        depth: u32,
    },
    Allocation {
        class: String,
        made: Made,
        escape: Option<Place>,
    },
    /// Its body runs from the remark's place to `last_bci`.
    Loop {
        optimization: String,
        last_bci: u16,
        obstacle: Option<Place>,
    },
}

/// What an allocation is for.
#[derive(Copy, Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Made {
    Object,
    Value,
    Vector,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Remark<P = Place> {
    pub place: P,
    pub topic: Topic,
    pub done: bool,
    pub reason: String,
}

/// Optimized code that a sample has met.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Code<P = Place> {
    pub id: u32,
    pub method: String,
    pub bytes: Vec<u8>,
    /// The offsets at which the place changes.
    pub places: Vec<(u32, PlaceId)>,
    pub remarks: Vec<Remark<P>>,
}

impl Code {
    /// Each instruction with its offset.
    pub fn instructions(&self) -> Vec<(u32, String)> {
        disassemble::instructions(&self.bytes, 0).map(|(offset, text)| (offset as u32, text)).collect()
    }
}

impl Code<PlaceId> {
    pub fn resolve(self, known: &[Place]) -> Code {
        let remark = |Remark::<PlaceId> { place, topic, done, reason }| Remark {
            place: known[place.0].clone(),
            topic,
            done,
            reason,
        };
        let Self { id, method, bytes, places, remarks } = self;
        Code { id, method, bytes, places, remarks: remarks.into_iter().map(remark).collect() }
    }
}

/// One frame of generated code.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Frame<P = Place> {
    /// The id of optimized code, and the offset in it. Absent in tier 0.
    pub code: Option<(u32, u32)>,
    /// The inlined methods, innermost first. Never empty.
    pub places: Vec<P>,
}

/// What Java code has left itself for.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Cause {
    Allocation,
    /// Making objects of the values that a call passes as their fields.
    Buffering,
    /// A copy between arrays of different layouts.
    Conversion,
    Exception,
    FlatAccess,
    Lock,
    /// The method, which is native or has a kernel.
    Native(String),
    /// One that is flat, needs a barrier, or has an unusual type check.
    Store,
    ValueComparison,
    Other,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Stack<P = Place> {
    pub count: u64,
    /// Present if the innermost frame had called into the VM, a stub or native code.
    pub outside: Option<Cause>,
    /// Innermost first. A thread of the VM's own has none.
    pub frames: Vec<Frame<P>>,
}

impl Stack<PlaceId> {
    pub fn resolve(self, known: &[Place]) -> Stack {
        let frame = |Frame::<PlaceId> { code, places }| Frame {
            code,
            places: places.iter().map(|id| known[id.0].clone()).collect(),
        };
        Stack { count: self.count, outside: self.outside, frames: self.frames.into_iter().map(frame).collect() }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Happening {
    Compilation { method: String },
    Deoptimization { place: Place, reason: String },
    Collection { is_full: bool },
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Record {
    /// Places and code come before the first record that names them.
    Place(Place),
    Code(Code<PlaceId>),
    Stack(Stack<PlaceId>),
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
