//! What the VM needs from the code that knows the class library.

use crate::{
    Binding, Class, Constants, Definition, Dispatch, Fault, Handle, Linked, Loader, Method, Obj, Result, SharedThread,
    Thread,
};
use longship_classfile::{ClassFile, MethodDescriptor, Name};
use std::borrow::Cow;
use std::sync::Arc;

/// What a thread is doing, as `Thread.getState()` tells it.
#[derive(Copy, Clone, Debug, PartialEq, Eq)]
pub enum ThreadStatus {
    Runnable,
    Blocked,
    Waiting,
    TimedWaiting,
}

/// A class file that agents have changed.
pub struct Transformed {
    pub bytes: Vec<u8>,
    /// What a retransformation starts from, if not from `bytes`.
    pub untransformed: Option<Arc<[u8]>>,
}

/// The class library's side of the contract.
pub trait Library: Sync {
    /// Whether it is ready for any call, and has all its modules.
    fn is_booted(&self) -> bool;

    /// Whether [`Library::transform`] may run Java code.
    fn transforms_classes(&self) -> bool;

    /// The class file that the boot loader has for this name.
    fn boot_class_bytes(&self, name: Name<'_>) -> Option<Cow<'static, [u8]>>;

    /// Shows the agents a class file that is about to be defined. `None` if they leave it as it is.
    fn transform(
        &self,
        thread: &mut Thread,
        loader: &Loader,
        name: Option<Name<'_>>,
        bytes: &[u8],
        definition: &Definition,
    ) -> Option<Transformed>;

    /// For the start of the initialization of one of the flight recorder's event classes.
    fn register_event_class(&self, thread: &mut Thread, class: &Class) -> Result<()>;

    /// The names and descriptors of instance fields to add to a boot class. Reflection does not show them.
    fn injected_fields(&self, class: Name<'_>) -> &'static [(&'static str, &'static str)];

    /// Fills in the fields of a new `Class` object, before any Java code can see it.
    fn complete_mirror(&self, thread: &Thread, class: &Class, mirror: Obj<'_>, definition: &Definition);

    /// The implementation of a native method. Throws `UnsatisfiedLinkError` if there is none.
    fn link_native(&self, thread: &mut Thread, method: &Method) -> Result<Binding>;

    /// The `JNIEnv *` of the current native thread.
    fn jni_env(&self) -> usize;

    /// Runs the bootstrap method of the `invokedynamic` constant at `index`.
    fn link_call_site(&self, thread: &mut Thread, caller: Constants<'_>, index: u16) -> Result<Linked>;

    /// Links a call of the signature-polymorphic `method` with this descriptor.
    fn link_polymorphic_call(
        &self,
        thread: &mut Thread,
        caller: &Class,
        method: &Method,
        descriptor: Name<'_>,
    ) -> Result<Linked>;

    /// Whether [`Library::link_polymorphic_call`] will give an appendix for a call with this name and descriptor.
    fn passes_appendix(&self, name: Name<'_>, descriptor: MethodDescriptor<'_>) -> bool;

    /// The value of a method type, method handle or dynamic constant. A primitive is boxed.
    fn resolve_constant(&self, thread: &mut Thread, constants: Constants<'_>, index: u16) -> Result<Option<Handle>>;

    /// What a call through this `MethodHandle` or `MemberName` reaches.
    fn handle_target<'t>(&self, object: Obj<'t>) -> Option<(&'t Method, Dispatch)>;

    /// Verifies a file of the class that has no stack maps to go by (JVMS 4.10.2), and returns what is wrong with it.
    fn verify_by_inference(&self, thread: &mut Thread, class: &Class, file: &ClassFile<'_>) -> Result<Option<Fault>>;

    /// Records the current stack in a `Throwable`, without running Java code.
    fn fill_in_stack_trace(&self, thread: &mut Thread, throwable: Handle) -> Result<()>;

    /// Publishes the current thread's status, and returns the one that it had.
    fn set_thread_status(&self, thread: &Thread, target: &SharedThread, status: ThreadStatus) -> ThreadStatus;

    /// Tells a virtual thread that has left its carrier in `Object.wait` that it now waits only for the monitor.
    fn notify_virtual_thread(&self, thread: Obj<'_>);

    /// For when the stack or the heap has run out, so that the library's `finally` blocks may fail to unbind them.
    fn forget_scoped_values(&self, thread: &Thread);

    fn is_interrupted(&self, thread: &Thread) -> bool;

    /// Clears the current thread's interrupt status, and returns whether it was set.
    fn take_interrupt(&self, thread: &Thread) -> bool;
}
