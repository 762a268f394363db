//! Threads that native code has started, and that come to run Java code.

use super::{CURRENT, NATIVE_STACK_RESERVE, SharedThread, Thread};
use crate::runtime::signals::HandlerStack;
use std::cell::Cell;
use std::io;
use std::mem::{ManuallyDrop, MaybeUninit};
use std::ops::Range;
use std::sync::Arc;

struct Attachment {
    shared: Arc<SharedThread>,
    _handler_stack: HandlerStack,
}

thread_local! {
    /// It has no destructor, because native code often detaches in one of its own, which runs after all of Rust's.
    static ATTACHMENT: ManuallyDrop<Cell<Option<Attachment>>> = const { ManuallyDrop::new(Cell::new(None)) };
}

fn current_stack() -> io::Result<Range<usize>> {
    let (mut attributes, mut start, mut size) = (MaybeUninit::uninit(), std::ptr::null_mut(), 0);
    // SAFETY: the attributes are read and destroyed only if the first call has initialized them.
    unsafe {
        match libc::pthread_getattr_np(libc::pthread_self(), attributes.as_mut_ptr()) {
            0 => libc::pthread_attr_getstack(attributes.as_ptr(), &mut start, &mut size),
            error => return Err(io::Error::from_raw_os_error(error)),
        };
        libc::pthread_attr_destroy(attributes.as_mut_ptr());
    }
    Ok(start.addr()..start.addr() + size)
}

impl Thread {
    /// Makes the current native thread one of the VM's, as if it were inside [`Thread::blocking`].
    pub fn attach() -> io::Result<()> {
        assert!(!Self::is_attached());
        let (stack, shared) = (current_stack()?, Arc::new(SharedThread::new()));
        let _handler_stack = HandlerStack::install()?;
        Self::register(&shared, stack.start + NATIVE_STACK_RESERVE.min(stack.len() / 4 * 3));
        ATTACHMENT.with(|attachment| attachment.set(Some(Attachment { shared, _handler_stack })));
        Ok(())
    }

    /// Undoes [`Thread::attach`], with `last_act` as the end of the thread's life in the VM. Returns false, and does
    /// nothing, if the VM started the thread or if it has Java frames.
    ///
    /// # Safety
    /// As for [`Thread::reenter`].
    pub unsafe fn detach(last_act: impl FnOnce(&mut Thread)) -> bool {
        let Some(attachment) = ATTACHMENT.with(|attachment| attachment.take()) else { return false };
        debug_assert_eq!(
            CURRENT.get().map(|shared| shared.as_ptr().cast_const()),
            Some(Arc::as_ptr(&attachment.shared))
        );
        attachment.shared.enter_running();
        // SAFETY: by the caller's contract any other token is borrowed by a call below this one.
        let mut thread = unsafe { Self::from_shared(Arc::as_ptr(&attachment.shared)) };
        if !thread.local().outer_anchors.borrow().is_empty() {
            attachment.shared.leave_running();
            ATTACHMENT.with(|place| place.set(Some(attachment)));
            return false;
        }
        thread.release_all_monitors();
        last_act(&mut thread);
        thread.unregister(&attachment.shared);
        true
    }
}
