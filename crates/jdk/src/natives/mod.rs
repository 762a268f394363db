//! Native methods: finding their implementations, and the builtins that stand in for libjava's forwarding functions.

pub mod builtin;
mod features;
mod ir_tests;
pub(crate) mod loading;
mod references;
pub mod reflection;
pub mod stack;
pub mod system;
pub(crate) mod tools;
pub(crate) mod unsafe_access;
mod values;

use longship_vm::{Binding, Method, NativeMethod, Result, Thread};

/// Gives the builtin for the names of a boot class, with slashes, and of one of its native methods.
type Finder = fn(&str, &str) -> Option<NativeMethod>;

const FINDERS: &[Finder] = &[
    crate::threads::find,
    crate::invoke::find,
    crate::boot::find,
    crate::foreign::find,
    reflection::arrays::find,
    reflection::class::find,
    loading::class_loader::find,
    reflection::constant_pool::find,
    features::find,
    unsafe_access::memory::find,
    loading::modules::find,
    reflection::nesting::find,
    references::find,
    reflection::members::find,
    reflection::reflective_calls::find,
    stack::callers::find,
    stack::stack_walker::find,
    system::find,
    stack::throwable::find,
    unsafe_access::unsafe_layout::find,
    values::find,
];

/// The implementation of a native method. Throws `UnsatisfiedLinkError` if there is none.
pub(crate) fn link(thread: &mut Thread, method: &Method) -> Result<Binding> {
    find_builtin(method).map_or_else(|| crate::jni::link(thread, method), |builtin| Ok(builtin.into()))
}

fn find_builtin(method: &Method) -> Option<NativeMethod> {
    let (class, name) = (str::from_utf8(method.class().name().0).ok()?, str::from_utf8(method.name().0).ok()?);
    let descriptor = str::from_utf8(method.info().descriptor.0).ok()?;
    if !method.class().loader().is_boot() {
        return ir_tests::find(class, name, descriptor)
            .or_else(|| tools::find(class, name).filter(|_| method.class().loader().is_permanent()));
    }
    find_in_library(class, name).or_else(|| crate::services().find_builtin(class, name, descriptor))
}

/// One of this crate's own builtins.
pub fn find_in_library(class: &str, name: &str) -> Option<NativeMethod> {
    FINDERS.iter().find_map(|find| find(class, name))
}
