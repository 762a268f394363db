//! Direct buffers.

use super::boundary::{Env, Ref};
use longship_vm::{ClassKey, FieldKey, Handle, MethodKey, Obj, Result, Thread};
use std::ops::Range;

static BUFFER: ClassKey = ClassKey::new("java/nio/Buffer");
static ADDRESS: FieldKey<i64> = FieldKey::new(&BUFFER, "address");
static CAPACITY: FieldKey<i32> = FieldKey::new(&BUFFER, "capacity");
static DIRECT_BUFFER: ClassKey = ClassKey::new("sun/nio/ch/DirectBuffer");
static DIRECT_BYTE_BUFFER: ClassKey = ClassKey::new("java/nio/DirectByteBuffer");
static WRAP_MEMORY: MethodKey = MethodKey::new(&DIRECT_BYTE_BUFFER, "<init>", "(JJ)V");

/// A `ByteBuffer` over memory that stays someone else's.
pub fn new_direct_buffer(thread: &mut Thread, address: usize, capacity: i64) -> Result<Handle> {
    WRAP_MEMORY.construct(thread, &[(address as i64).into(), capacity.into()])
}

/// For a direct buffer, a range that starts at its address and is as long as its capacity.
pub(crate) fn direct_buffer_range(buffer: Obj<'_>) -> Option<Range<usize>> {
    (DIRECT_BUFFER.has_instance(buffer) && BUFFER.has_instance(buffer)).then(|| {
        let address = ADDRESS.get(buffer) as usize;
        address..address.saturating_add(CAPACITY.get(buffer) as usize)
    })
}

pub(super) extern "C" fn new(env: Env, address: usize, capacity: i64) -> Ref {
    env.enter_for_value(|thread| new_direct_buffer(thread, address, capacity))
}

pub(super) extern "C" fn address(env: Env, buffer: Ref) -> usize {
    env.enter_bare(|thread| buffer.object(thread).and_then(direct_buffer_range).map_or(0, |range| range.start))
}

pub(super) extern "C" fn capacity(env: Env, buffer: Ref) -> i64 {
    env.enter_bare(|thread| buffer.object(thread).and_then(direct_buffer_range).map_or(-1, |range| range.len() as i64))
}
