//! `AsyncGetCallTrace`, which profilers call from a signal handler. It is HotSpot's, and no part of JVMTI.

use super::members::MethodId;
use longship_vm::{Thread, walk_interrupted_stack};

const NO_JAVA_FRAME: i32 = 0;
const COLLECTING: i32 = -2;
const NOT_A_JAVA_THREAD: i32 = -8;

#[repr(C)]
struct CallFrame {
    bci: i32,
    method: MethodId,
}

#[repr(C)]
struct CallTrace {
    jni: usize,
    /// Or, if it is negative, why there are none.
    count: i32,
    frames: *mut CallFrame,
}

/// # Safety
/// `trace.frames` must have room for `depth` frames.
#[unsafe(no_mangle)]
unsafe extern "C" fn AsyncGetCallTrace(trace: &mut CallTrace, depth: i32, context: Option<&libc::ucontext_t>) {
    let Some(context) = context.filter(|_| Thread::is_attached()) else { return trace.count = NOT_A_JAVA_THREAD };
    trace.count = NO_JAVA_FRAME;
    let is_whole = walk_interrupted_stack(context, |at| {
        if trace.count < depth {
            let frame = CallFrame { bci: at.bci.map_or(-3, i32::from), method: MethodId::of_declared(at.method) };
            // SAFETY: the caller's contract.
            unsafe { trace.frames.add(trace.count as usize).write(frame) };
            trace.count += 1;
        }
    });
    if !is_whole {
        trace.count = COLLECTING;
    }
}
