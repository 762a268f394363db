//! Local, global and weak references.

use super::boundary::{Env, Ref, RefType};
use jni_sys::{JNI_ERR, JNI_OK};
use longship_vm::{HandleMark, Root, Thread, WeakRoot};
use std::cell::RefCell;

/// The most local references that native code may ask to be sure of, as on HotSpot.
const MAX_LOCAL_CAPACITY: i32 = 1 << 16;

/// Where a frame of local references starts in the thread's handles.
struct LocalFrame {
    floor: HandleMark,
    /// Whether `PushLocalFrame` made it, and not the call of a native method.
    is_pushed: bool,
}

thread_local! {
    static FRAMES: RefCell<Vec<LocalFrame>> = const { RefCell::new(Vec::new()) };
}

/// Runs the call of a native method in a new frame. Its references last until the enclosing handle scope ends.
pub(super) fn with_local_frame<R>(thread: &mut Thread, call: impl FnOnce(&mut Thread) -> R) -> R {
    let depth = FRAMES.with_borrow_mut(|frames| {
        frames.push(LocalFrame { floor: thread.handle_mark(), is_pushed: false });
        frames.len() - 1
    });
    let result = call(thread);
    FRAMES.with_borrow_mut(|frames| frames.truncate(depth));
    result
}

pub(super) extern "C" fn ensure_local_capacity(_: Env, capacity: i32) -> i32 {
    if (0..=MAX_LOCAL_CAPACITY).contains(&capacity) { JNI_OK } else { JNI_ERR }
}

pub(super) extern "C" fn push_local_frame(env: Env, capacity: i32) -> i32 {
    let floor = env.enter_bare(|thread| thread.handle_mark());
    let status = ensure_local_capacity(env, capacity);
    if status == JNI_OK {
        FRAMES.with_borrow_mut(|frames| frames.push(LocalFrame { floor, is_pushed: true }));
    }
    status
}

pub(super) extern "C" fn pop_local_frame(env: Env, result: Ref) -> Ref {
    env.enter_bare(|thread| {
        let object = result.object(thread);
        if let Some(frame) = FRAMES.with_borrow_mut(|frames| frames.pop_if(|frame| frame.is_pushed)) {
            thread.release_handles(frame.floor);
        }
        Ref::local(thread, object)
    })
}

pub(super) extern "C" fn new_local(env: Env, reference: Ref) -> Ref {
    env.enter_bare(|thread| Ref::local(thread, reference.object(thread)))
}

pub(super) extern "C" fn delete_local(env: Env, reference: Ref) {
    if let Some(floor) = FRAMES.with_borrow(|frames| frames.last().map(|frame| frame.floor)) {
        env.enter_bare(|thread| thread.release_handle(reference.cell_address(), floor));
    }
}

pub(super) extern "C" fn new_global(env: Env, reference: Ref) -> Ref {
    env.enter_bare(|thread| reference.object(thread).map(Ref::global).unwrap_or_default())
}

pub(super) extern "C" fn new_weak(env: Env, reference: Ref) -> Ref {
    env.enter_bare(|thread| reference.object(thread).map(Ref::weak).unwrap_or_default())
}

/// Both `DeleteGlobalRef` and `DeleteWeakGlobalRef`: the tag tells which it is.
pub(super) extern "C" fn delete_global(env: Env, reference: Ref) {
    let address = reference.cell_address() as u32;
    env.enter_bare(|_| match reference.ref_type() {
        // SAFETY: `Ref::global` forgot this root, and native code deletes a reference once.
        RefType::Global => drop(unsafe { Root::from_cell_address(address) }),
        // SAFETY: likewise for `Ref::weak`.
        RefType::Weak => drop(unsafe { WeakRoot::from_cell_address(address) }),
        RefType::Null | RefType::Local => {}
    });
}

pub(super) extern "C" fn ref_type(_: Env, reference: Ref) -> RefType {
    reference.ref_type()
}

pub(super) extern "C" fn is_same_object(env: Env, first: Ref, second: Ref) -> bool {
    env.enter_bare(|thread| first.object(thread) == second.object(thread))
}
