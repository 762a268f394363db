//! The small world in which test code runs, and what can be observed of a run.
//!
//! The interpreter's heap lies at [`HEAP`]. The sandbox has its own somewhere else and moves it at every safepoint, so
//! it reports references as if its heap lay there too.

use longship_abi::header;
use longship_compiler::interface::{Constant, RuntimeCall};
use longship_compiler::ir::Repr;

pub const HEAP: u64 = 4 << 30;
pub const HEAP_SIZE: usize = 4096;
/// The heap starts with this many objects, and what follows them is free.
pub const OBJECTS: u64 = 8;
pub const OBJECT_SIZE: u64 = 128;
/// Each of them has a compressed reference to the next one here, and numbers from `DATA` on.
pub const NEXT: i32 = 8;
pub const DATA: i32 = 16;
pub const FREE_START: u64 = HEAP + OBJECTS * OBJECT_SIZE;

/// Inline allocation stops here, and the runtime goes on from the same cursor.
pub const ALLOCATION_LIMIT: u64 = FREE_START + 256;

pub fn object(index: u64) -> u64 {
    HEAP + index * OBJECT_SIZE
}

/// Odd objects need the write barrier.
pub fn initial_heap() -> Vec<u8> {
    let mut heap = vec![0; HEAP_SIZE];
    for (bytes, index) in heap.chunks_mut(OBJECT_SIZE as usize).zip(0..OBJECTS) {
        bytes[..8].copy_from_slice(&(index % 2 * header::NEEDS_BARRIER).to_le_bytes());
        bytes[NEXT as usize..][..4].copy_from_slice(&((object((index + 1) % OBJECTS) >> 3) as u32).to_le_bytes());
        for (byte, offset) in bytes[DATA as usize..].iter_mut().zip(0..) {
            *byte = (index * 91 + offset * 37 + 200) as u8;
        }
    }
    heap
}

#[derive(Default)]
pub struct Outcome {
    pub heap: Vec<u8>,
    pub events: Vec<Event>,
    /// One for each event.
    pub signatures: Vec<Signature>,
}

/// Values are canonical bits, with references decompressed. A state lists the slots that are not dead.
#[derive(Debug, PartialEq, Eq)]
pub enum Event {
    Call { arguments: Vec<u64>, state: Vec<u64> },
    Runtime { call: RuntimeCall, arguments: Vec<u64>, state: Vec<u64> },
    Return(u64),
    Throw(u64),
}

/// The forms of the values at a call, which machine code does not record.
#[derive(Clone, Debug)]
pub struct Signature {
    pub arguments: Vec<Repr>,
    pub state: Vec<Repr>,
    pub result: Repr,
    /// The size of the object, if the call allocates one.
    pub allocated_bytes: u64,
}

/// A Java call whose first argument is this throws [`object`]`(1)`.
pub const THROWING_ARGUMENT: u64 = 0xbad;

/// What any call returns.
pub fn call_result(repr: Repr, arguments: &[u64]) -> u64 {
    let hash = arguments.iter().fold(7, |hash: u64, &argument| hash.wrapping_mul(31).wrapping_add(argument) % 1009);
    match repr {
        Repr::Reference => object(hash % OBJECTS),
        Repr::Float => (hash as f32).to_bits().into(),
        Repr::Double => (hash as f64).to_bits(),
        _ => hash,
    }
}

/// The only object constant is object 0.
pub fn constant_bits(constant: Constant) -> u64 {
    match constant {
        Constant::Int(value) => (value as u32).into(),
        Constant::Long(value) => value as u64,
        Constant::Float(bits) => bits.into(),
        Constant::Double(bits) => bits,
        Constant::Null => 0,
        Constant::Object(_) => object(0),
        Constant::Metadata(metadata) => {
            crate::native::Memory::current().value_of(longship_compiler::interface::Symbol::Metadata(metadata))
        }
    }
}
