//! The function table behind a `JNIEnv`. All threads share one.

use super::boundary::Ref;
use super::calls::{MethodId, ParameterKinds};
use super::{arrays, buffers, calls, classes, exceptions, fields, invocation, linking, objects, references, strings};
use std::ffi::c_void;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicPtr, Ordering::Relaxed};

const SLOTS: usize = size_of::<jni_sys::JNINativeInterface_>() / size_of::<Function>();

/// The address of a function of any type, for C to call.
#[derive(Copy, Clone, PartialEq, Eq)]
#[repr(transparent)]
pub struct Function(pub *const c_void);

// SAFETY: code never changes, and nothing here reads through the address.
unsafe impl Sync for Function {}
// SAFETY: as for `Sync`.
unsafe impl Send for Function {}

impl Function {
    pub const RESERVED: Self = Self(std::ptr::null());
}

unsafe extern "C" {
    #[allow(improper_ctypes, reason = "C only hands the method back")]
    fn longship_install_variadic_functions(
        table: &mut [Function; SLOTS],
        parameter_kinds: extern "C" fn(MethodId, &mut ParameterKinds) -> usize,
    );
}

/// The current thread's `JNIEnv *`. Libraries keep data for each thread under it.
#[inline]
pub fn env_address() -> usize {
    thread_local! {
        static ENV: &'static [AtomicPtr<c_void>; SLOTS] = &TABLE;
    }
    ENV.with(|env| std::ptr::from_ref(env).expose_provenance())
}

/// A `JNINativeInterface_`.
pub type Functions = [Function; SLOTS];

/// An agent may replace functions while threads call them.
static TABLE: LazyLock<[AtomicPtr<c_void>; SLOTS]> =
    LazyLock::new(|| build().map(|it| AtomicPtr::new(it.0.cast_mut())));

pub fn functions() -> Functions {
    TABLE.each_ref().map(|slot| Function(slot.load(Relaxed)))
}

/// # Safety
/// Each must do what JNI says of its slot.
pub unsafe fn replace_functions(functions: &Functions) {
    TABLE.iter().zip(functions).for_each(|(slot, function)| slot.store(function.0.cast_mut(), Relaxed));
}

/// The functions in the order of `JNINativeInterface_`.
fn build() -> [Function; SLOTS] {
    let mut table = vec![Function::RESERVED; 4];
    macro_rules! add {
        ($($function:expr),* $(,)?) => { table.extend([$(Function($function as _)),*]) };
    }
    // `variadic.c` fills in the first two forms of a call.
    macro_rules! add_call {
        ($($function:expr),*) => { table.extend([$(Function::RESERVED, Function::RESERVED, Function($function as _)),*]) };
    }
    macro_rules! for_each_type {
        ($add:ident, $module:ident::$function:ident $(, $last:ty)?) => {
            for_each_type!(@ $add, $module::$function, Ref, u8, i8, u16, i16, i32, i64, f32, f64 $(, $last)?)
        };
        (@ $add:ident, $module:ident::$function:ident, $($type:ty),*) => { $add!($($module::$function::<$type>),*) };
    }

    add!(invocation::version, classes::define, classes::find);
    add!(calls::from_reflected, fields::from_reflected, calls::to_reflected);
    add!(classes::superclass, classes::is_assignable_from, fields::to_reflected);
    add!(exceptions::throw, exceptions::throw_new, exceptions::occurred);
    add!(exceptions::describe, exceptions::clear, exceptions::fatal_error);
    add!(references::push_local_frame, references::pop_local_frame);
    add!(references::new_global, references::delete_global, references::delete_local);
    add!(references::is_same_object, references::new_local, references::ensure_local_capacity);
    add!(objects::allocate);
    add_call!(calls::new_object);
    add!(objects::class_of, objects::is_instance_of);

    add!(calls::find::<false>);
    for_each_type!(add_call, calls::call, ());
    for_each_type!(add_call, calls::call_nonvirtual, ());
    add!(fields::find::<false>);
    for_each_type!(add, fields::get);
    for_each_type!(add, fields::set);

    add!(calls::find::<true>);
    for_each_type!(add_call, calls::call_static, ());
    add!(fields::find::<true>);
    for_each_type!(add, fields::get);
    for_each_type!(add, fields::set);

    add!(strings::new, strings::length, strings::chars, strings::release_chars);
    add!(strings::new_from_utf8, strings::utf8_length, strings::utf8_chars, strings::release_chars);

    add!(arrays::length, arrays::new_of_objects, arrays::get_object, arrays::set_object);
    for_each_type!(@ add, arrays::new_primitive, bool, i8, u16, i16, i32, i64, f32, f64);
    for function in
        [arrays::get_elements as _, arrays::release_elements as _, arrays::get_region as _, arrays::set_region as _]
    {
        table.extend([Function(function); 8]);
    }

    add!(linking::register, linking::unregister, objects::monitor_enter, objects::monitor_exit, invocation::java_vm);
    add!(strings::region, strings::utf8_region);
    add!(arrays::get_critical, arrays::release_critical, strings::chars, strings::release_chars);
    add!(references::new_weak, references::delete_global, exceptions::check);
    add!(buffers::new, buffers::address, buffers::capacity);
    add!(references::ref_type, classes::module, objects::is_virtual_thread, strings::utf8_length_as_long);

    let mut table = table.try_into().unwrap_or_else(|_| panic!("JNI has {SLOTS} functions"));
    // SAFETY: the function writes only slots of a table of this size, and the lock of `TABLE` publishes what it keeps.
    unsafe { longship_install_variadic_functions(&mut table, calls::parameter_kinds) };
    table
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_variadic_functions_fill_exactly_the_gaps() {
        let table = build();
        let empty: Vec<_> = (0..SLOTS).filter(|&slot| table[slot] == Function::RESERVED).collect();
        assert_eq!(empty, [0, 1, 2, 3]);
    }
}
