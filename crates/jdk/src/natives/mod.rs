//! Native methods: finding their implementations, and the builtins that stand in for libjava's forwarding functions.

pub(crate) mod arrays;
pub(crate) mod builtin;
pub(crate) mod class;
pub(crate) mod class_loader;
mod constant_pool;
#[cfg(test)]
mod coverage;
mod features;
mod ir_tests;
mod memory;
pub(crate) mod mirror;
pub(crate) mod modules;
mod nesting;
mod references;
pub(crate) mod reflection;
mod reflective_calls;
mod stack;
pub(crate) mod stack_walker;
pub(crate) mod system;
pub(crate) mod throwable;
pub(crate) mod unsafe_layout;
mod values;

use longship_vm::{Method, NativeMethod, Result, Thread};

/// Gives the builtin for the names of a boot class, with slashes, and of one of its native methods.
type Finder = fn(&str, &str) -> Option<NativeMethod>;

const FINDERS: &[Finder] = &[
    crate::threads::find,
    crate::invoke::find,
    crate::boot::find,
    crate::management::find,
    crate::foreign::find,
    arrays::find,
    class::find,
    class_loader::find,
    constant_pool::find,
    features::find,
    memory::find,
    modules::find,
    nesting::find,
    references::find,
    reflection::find,
    reflective_calls::find,
    stack::find,
    stack_walker::find,
    system::find,
    throwable::find,
    unsafe_layout::find,
    values::find,
];

/// The implementation of a native method. Throws `UnsatisfiedLinkError` if there is none.
pub(crate) fn link(thread: &mut Thread, method: &Method) -> Result<NativeMethod> {
    find_builtin(method).map_or_else(|| crate::jni::link(thread, method), Ok)
}

fn find_builtin(method: &Method) -> Option<NativeMethod> {
    let (class, name) = (str::from_utf8(method.class().name().0).ok()?, str::from_utf8(method.name().0).ok()?);
    if !method.class().loader().is_boot() {
        return ir_tests::find(class, name, str::from_utf8(method.info().descriptor.0).ok()?);
    }
    FINDERS.iter().find_map(|find| find(class, name))
}
