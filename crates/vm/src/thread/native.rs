//! Calls from Java code to native methods.

use crate::arch::convention::ArgumentPlaces;
use crate::arch::stubs::StubFrame;
use crate::events::Event;
use crate::{Engine, Execution, Watches};
use crate::{Method, Result, Thread, Value, vm};
use longship_classfile::Kind;

/// The implementation of a native method. It runs in a handle scope of its own, with the method's lock held if it is
/// synchronized, and returns a value of the method's result kind.
pub type NativeMethod = &'static (dyn Fn(&mut Thread, &mut Arguments<'_>) -> Result<Value> + Sync);

/// What a native method is linked to.
#[derive(Copy, Clone)]
#[repr(C)]
pub struct Binding {
    /// See `method_cell::BINDING`.
    jni_function: usize,
    native: NativeMethod,
}

impl From<NativeMethod> for Binding {
    fn from(native: NativeMethod) -> Self {
        Self { jni_function: 0, native }
    }
}

impl Binding {
    /// Lets a wrapper call the function in place of `native`.
    ///
    /// # Safety
    /// It must be a JNI function for the method that is to be bound.
    pub unsafe fn with_jni_function(jni_function: usize, native: NativeMethod) -> Self {
        Self { jni_function, native }
    }

    pub(crate) fn has_jni_function(&self) -> bool {
        self.jni_function != 0
    }
}

/// The arguments of a native method, the receiver first. The collector does not see them, so an implementation takes all
/// of them before it does anything else.
pub struct Arguments<'a> {
    method: &'a Method,
    source: Source<'a>,
}

enum Source<'a> {
    Frame(&'a StubFrame, ArgumentPlaces),
    /// Taken already, because something had to be done first.
    Saved(std::slice::Iter<'a, Value>),
}

impl<'a> Arguments<'a> {
    pub fn method(&self) -> &'a Method {
        self.method
    }

    /// The next argument.
    ///
    /// # Safety
    /// `kind` must be that argument's, and no safepoint may have passed since the implementation was entered.
    #[inline]
    pub unsafe fn take(&mut self, thread: &Thread, kind: Kind) -> Value {
        match &mut self.source {
            // SAFETY: by the caller's contract the place holds a current value of this kind.
            Source::Frame(frame, places) => unsafe {
                Value::from_bits(thread, kind, frame.argument(places.next(kind)))
            },
            Source::Saved(values) => *values.next().expect("the method has this many arguments"),
        }
    }
}

/// Runs the native method whose caller is above `frame`.
#[inline]
pub(crate) fn call(thread: &mut Thread, method: &'static Method, frame: &StubFrame) -> Result<Value> {
    let mut arguments = Arguments { method, source: Source::Frame(frame, ArgumentPlaces::default()) };
    match method.binding() {
        Some(binding) if !method.is_synchronized() && !thread.is_watched(Watches::CALLS) => {
            (binding.native)(thread, &mut arguments)
        }
        _ => link_and_lock(thread, arguments),
    }
}

#[cold]
fn link_and_lock(thread: &mut Thread, mut arguments: Arguments<'_>) -> Result<Value> {
    let method = arguments.method;
    // SAFETY: these are the method's own kinds, and nothing has happened since the call.
    let values: Vec<Value> = method.argument_kinds().map(|kind| unsafe { arguments.take(thread, kind) }).collect();
    let Binding { native, .. } = match method.binding() {
        Some(binding) => binding,
        None => vm().library.link_native(thread, method).inspect(|&binding| method.bind_native(Some(binding)))?,
    };
    let lock = method.is_synchronized().then(|| match method.is_static() {
        true => method.class().mirror_handle(thread),
        false => values[0].reference().expect("a receiver is not null"),
    });
    lock.inspect(|&object| thread.lock(object));
    let is_reported = |thread: &Thread| thread.is_watched(Watches::CALLS) && !method.moves_continuations();
    let receiver = (!method.is_static()).then(|| values[0].reference()).flatten();
    let report = |thread: &mut Thread, event| {
        let outer = thread.local().native_receiver.replace(receiver.map(|object| object.slot(thread)));
        thread.post(event);
        thread.local().native_receiver.set(outer);
    };
    if is_reported(thread) {
        report(thread, Event::MethodEntry(method));
    }
    let result = native(thread, &mut Arguments { method, source: Source::Saved(values.iter()) });
    if is_reported(thread) && !Engine::is_departing(thread) {
        report(thread, Event::MethodExit { method, result: result.as_ref().ok().copied() });
    }
    lock.inspect(|object| _ = thread.unlock(object.get(thread)));
    result
}
