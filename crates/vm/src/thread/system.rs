//! The system's threads. Those of Rust's library would each map a second stack, for signals.

use std::ffi::{CString, c_int, c_void};
use std::io;
use std::mem::MaybeUninit;
use std::ops::Range;
use std::ptr::null_mut;

fn check(status: c_int) -> io::Result<()> {
    if status == 0 { Ok(()) } else { Err(io::Error::from_raw_os_error(status)) }
}

/// Starts a thread that nobody joins.
pub(super) fn spawn<F: FnOnce() + Send + 'static>(stack_size: usize, body: F) -> io::Result<()> {
    extern "C" fn start<F: FnOnce()>(body: *mut c_void) -> *mut c_void {
        // SAFETY: `spawn` has given up this box.
        let body = unsafe { Box::from_raw(body.cast::<F>()) };
        body();
        null_mut()
    }
    let (mut attributes, body) = (MaybeUninit::uninit(), Box::into_raw(Box::new(body)));
    // SAFETY: the attributes are initialized first, and the box is taken back only if there is no thread to take it.
    unsafe {
        libc::pthread_attr_init(attributes.as_mut_ptr());
        libc::pthread_attr_setdetachstate(attributes.as_mut_ptr(), libc::PTHREAD_CREATE_DETACHED);
        let outcome = check(libc::pthread_attr_setstacksize(attributes.as_mut_ptr(), stack_size))
            .and_then(|()| check(libc::pthread_create(&mut 0, attributes.as_ptr(), start::<F>, body.cast())));
        libc::pthread_attr_destroy(attributes.as_mut_ptr());
        outcome.inspect_err(|_| drop(Box::from_raw(body)))
    }
}

pub(crate) fn current_stack() -> io::Result<Range<usize>> {
    let (mut attributes, mut start, mut size) = (MaybeUninit::uninit(), null_mut(), 0);
    // SAFETY: the attributes are read and destroyed only if the first call has initialized them.
    unsafe {
        check(libc::pthread_getattr_np(libc::pthread_self(), attributes.as_mut_ptr()))?;
        libc::pthread_attr_getstack(attributes.as_ptr(), &mut start, &mut size);
        libc::pthread_attr_destroy(attributes.as_mut_ptr());
    }
    Ok(start.addr()..start.addr() + size)
}

/// # Safety
/// The memory must be there, and of no other use, until the current thread ends.
pub(super) unsafe fn handle_signals_on(stack: Range<usize>) {
    let stack = libc::stack_t { ss_sp: stack.start as *mut c_void, ss_flags: 0, ss_size: stack.len() };
    // SAFETY: the caller's contract.
    unsafe { libc::sigaltstack(&stack, null_mut()) };
}

/// Names the current thread for `top` and debuggers, which see the first 15 bytes.
pub fn set_native_thread_name(name: &str) {
    let name = CString::new(name[..name.floor_char_boundary(15)].replace('\0', " ")).expect("it has no zero left");
    // SAFETY: the call reads a C string.
    unsafe { libc::prctl(libc::PR_SET_NAME, name.as_ptr()) };
}
