//! The JDK 25 class library, as the VM asks for it.

use crate::{boot, invoke, jvm, natives, services, threads};
use longship_classfile::{ClassFile, MethodDescriptor, Name};
use longship_vm::{
    Binding, Class, Constants, Definition, Dispatch, Fault, Handle, Library, Linked, Loader, Method, Obj, Result,
    SharedThread, Thread, ThreadStatus, Transformed,
};
use std::borrow::Cow;

pub(crate) struct Jdk;

impl Library for Jdk {
    fn is_booted(&self) -> bool {
        boot::is_booted()
    }

    fn transforms_classes(&self) -> bool {
        services().transforms_classes()
    }

    fn boot_class_bytes(&self, name: Name<'_>) -> Option<Cow<'static, [u8]>> {
        boot::image().class_bytes(name)
    }

    fn transform(
        &self,
        thread: &mut Thread,
        loader: &Loader,
        name: Option<Name<'_>>,
        bytes: &[u8],
        definition: &Definition,
    ) -> Option<Transformed> {
        services().transform(thread, loader, name, bytes, definition)
    }

    fn register_event_class(&self, thread: &mut Thread, class: &Class) -> Result<()> {
        services().register_event_class(thread, class)
    }

    fn injected_fields(&self, class: Name<'_>) -> &'static [(&'static str, &'static str)] {
        match class.0 {
            b"java/lang/invoke/MemberName" => invoke::MEMBER_NAME_FIELDS,
            b"java/lang/Thread" => threads::THREAD_FIELDS,
            b"java/lang/StackFrameInfo" => natives::stack::stack_walker::FRAME_FIELDS,
            _ => &[],
        }
    }

    fn complete_mirror(&self, thread: &Thread, class: &Class, mirror: Obj<'_>, definition: &Definition) {
        natives::reflection::mirror::complete(thread, class, mirror, definition);
    }

    fn link_native(&self, thread: &mut Thread, method: &Method) -> Result<Binding> {
        natives::link(thread, method)
    }

    fn jni_env(&self) -> usize {
        crate::jni::env_address()
    }

    fn link_call_site(&self, thread: &mut Thread, caller: Constants<'_>, index: u16) -> Result<Linked> {
        invoke::link_call_site(thread, caller, index)
    }

    fn link_polymorphic_call(
        &self,
        thread: &mut Thread,
        caller: &Class,
        method: &Method,
        descriptor: Name<'_>,
    ) -> Result<Linked> {
        invoke::link_polymorphic_call(thread, caller, method, descriptor)
    }

    fn passes_appendix(&self, name: Name<'_>, descriptor: MethodDescriptor<'_>) -> bool {
        invoke::passes_appendix(name, descriptor)
    }

    fn resolve_constant(&self, thread: &mut Thread, constants: Constants<'_>, index: u16) -> Result<Option<Handle>> {
        invoke::resolve_constant(thread, constants, index)
    }

    fn handle_target<'t>(&self, object: Obj<'t>) -> Option<(&'t Method, Dispatch)> {
        invoke::target_of(object).map(|call| (call.method, call.dispatch))
    }

    fn verify_by_inference(&self, thread: &mut Thread, class: &Class, file: &ClassFile<'_>) -> Result<Option<Fault>> {
        jvm::old_verifier::verify(thread, class, file)
    }

    fn fill_in_stack_trace(&self, thread: &mut Thread, throwable: Handle) -> Result<()> {
        natives::stack::throwable::fill_in_stack_trace(thread, throwable)
    }

    fn set_thread_status(&self, thread: &Thread, target: &SharedThread, status: ThreadStatus) -> ThreadStatus {
        threads::set_status_of(thread, target, status)
    }

    fn notify_virtual_thread(&self, thread: Obj<'_>) {
        threads::notify_virtual_thread(thread);
    }

    fn forget_scoped_values(&self, thread: &Thread) {
        threads::forget_scoped_values(thread);
    }

    fn is_interrupted(&self, thread: &Thread) -> bool {
        threads::is_interrupted(thread)
    }

    fn take_interrupt(&self, thread: &Thread) -> bool {
        threads::take_interrupt(thread)
    }
}
