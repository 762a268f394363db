//! Frames as a stack trace records them. Optimized code has an entry ready for each place, so a walk only copies.

use super::{Activation, JavaFrame, StackSpan};
use crate::code::CodeKind;
use crate::{Method, MethodHints, Thread, vm};
use std::ops::ControlFlow;

/// One Java frame. It does not keep its method's class loaded.
#[derive(Copy, Clone, Debug)]
pub struct TraceEntry {
    /// The method's offset in the window.
    pub method: u32,
    /// 0 for a native method.
    pub bci: u16,
    pub is_visible: bool,
    pub is_unloadable: bool,
}

impl TraceEntry {
    /// # Safety
    /// The method's class must stay loaded while the result is in use, as it does while the frame is on a stack.
    #[inline]
    pub unsafe fn method<'m>(self) -> &'m Method {
        // SAFETY: the caller's contract.
        unsafe { Method::at(self.method) }
    }
}

impl From<JavaFrame<'_>> for TraceEntry {
    fn from(frame: JavaFrame<'_>) -> Self {
        Self {
            method: frame.method.offset(),
            bci: frame.bci().unwrap_or(0),
            is_visible: frame.is_visible(),
            is_unloadable: frame.method.class().is_unloadable(),
        }
    }
}

impl JavaFrame<'_> {
    /// Whether stack traces show it.
    pub fn is_visible(&self) -> bool {
        let method = self.method;
        let is_hidden = method.hints().contains(MethodHints::HIDDEN) && !vm().flags.show_hidden_frames;
        // On HotSpot these two have no frame, and the library expects none.
        let is_glue =
            || method.class().loader().is_boot() && matches!(method.name().0, b"enterSpecial" | b"linkToNative");
        !(is_hidden || self.position.is_none() && is_glue())
    }
}

impl Thread {
    /// Shows `visit` the frames in a part of the stack, innermost first and hidden ones included, until it breaks.
    #[inline]
    pub fn visit_trace(
        &self,
        span: StackSpan,
        mut visit: impl FnMut(TraceEntry) -> ControlFlow<()>,
    ) -> ControlFlow<()> {
        for activation in self.frames().within(span) {
            if let Activation::Generated(frame) = activation
                && let CodeKind::Optimized(code) = &frame.code.kind
            {
                for entry in code.site(frame.offset()).trace_entries() {
                    visit(entry)?;
                }
            } else if let Some(frame) = activation.java_frames().next() {
                visit(frame.into())?;
            }
        }
        ControlFlow::Continue(())
    }
}
