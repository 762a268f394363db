//! Binding native methods to C functions, and calling those.

use super::boundary::{Env, JavaType, Ref, Text, value_from_native};
use super::{checks, mangling, table};
use crate::jvm::libraries::libjava_symbol;
use crate::natives::loading::class_loader::CLASS_LOADER;
use longship_classfile::{FieldType, Kind, Name};
use longship_vm::events::Event;
use longship_vm::lang::names;
use longship_vm::{Arguments, Binding, Method, MethodKey, NativeMethod, Result, Thread, Value, float_mode, vm};
use smallvec::SmallVec;
use std::cell::Cell;

static FIND_NATIVE: MethodKey = MethodKey::new(
    &CLASS_LOADER,
    "findNative",
    "(Ljava/lang/ClassLoader;Ljava/lang/Class;Ljava/lang/String;Ljava/lang/String;)J",
);

/// Finds the method's function in libjava, for a boot class, or else in the libraries that its loader has loaded, or in agents.
pub(crate) fn link(thread: &mut Thread, method: &Method) -> Result<Binding> {
    let mut function = find_function(thread, method, method.name())?;
    if let Some(name) = unwrapped_name(method).filter(|_| function.is_none()) {
        function = find_function(thread, method, name)?;
    }
    match function {
        // SAFETY: a library that exports this name has written it for this method.
        Some(function) => Ok(unsafe { bind(thread, method, function) }),
        None => Err(thread.throw_new(names::UNSATISFIED_LINK, format_args!("'{}'", method.java_signature()))),
    }
}

/// The name that a native method had before agents renamed it and gave that name to a wrapper.
fn unwrapped_name<'m>(method: &'m Method) -> Option<Name<'m>> {
    let strip = |name: Name<'m>, prefix: &Vec<u8>| name.0.strip_prefix(&prefix[..]).map_or(name, Name);
    let name = crate::services().native_method_prefixes().iter().rev().fold(method.name(), strip);
    let wrapper = method.class().declared_method(name, method.info().descriptor);
    wrapper.is_some_and(|wrapper| !wrapper.is_native()).then_some(name)
}

fn find_function(thread: &mut Thread, method: &Method, name: Name<'_>) -> Result<Option<usize>> {
    let (class, parameters) = (method.class(), method.descriptor().parameters().map(FieldType::descriptor));
    let symbols = mangling::symbols(class.name(), name, parameters);
    let mut function = None;
    if class.loader().is_boot() {
        function = thread.blocking(|| symbols.iter().find_map(|symbol| libjava_symbol(symbol)));
    }
    for symbol in &symbols {
        if function.is_none() {
            function = thread.scope(|thread| find_in_loaded_libraries(thread, method, symbol))?;
        }
    }
    Ok(function.or_else(|| symbols.iter().find_map(|symbol| crate::services().agent_function(symbol))))
}

fn find_in_loaded_libraries(thread: &mut Thread, method: &Method, symbol: &str) -> Result<Option<usize>> {
    let (symbol, name) = (thread.new_string(symbol)?, thread.new_string_from_name(method.name())?);
    let (loader, class) =
        (thread.nullable_handle(method.class().loader().object(thread)), method.class().mirror_handle(thread));
    let address = FIND_NATIVE.call(thread, &[loader.into(), class.into(), symbol.into(), name.into()])?.long();
    Ok((address != 0).then_some(address as usize))
}

/// # Safety
/// `function` must be a JNI function for `method`, and the result must be bound to no other method.
unsafe fn bind(thread: &mut Thread, method: &Method, function: usize) -> Binding {
    let function = Cell::new(function);
    thread.post(Event::NativeBinding { method, function: &function });
    let function = function.get();
    let (kinds, result): (Box<[Kind]>, _) = (method.argument_kinds().collect(), method.descriptor().result().kind());
    // These call `JNI_OnLoad`.
    let loads_libraries = method.class().name().0.starts_with(b"jdk/internal/loader/");
    let restores_float_mode = loads_libraries || vm().flags.restore_mxcsr_on_jni_calls || checks::are_on();
    let call = move |thread: &mut Thread, arguments: &mut Arguments<'_>| {
        // SAFETY: these are the method's own kinds, and taking arguments reaches no safepoint.
        let values: SmallVec<[Value; 12]> = kinds.iter().map(|&kind| unsafe { arguments.take(thread, kind) }).collect();
        let method = arguments.method();
        let class = method.is_static().then(|| Value::from(method.class().mirror_handle(thread)));
        let bits = thread.with_local_frame(|thread| {
            let mut outgoing: SmallVec<[(Kind, u64); 14]> = SmallVec::new();
            outgoing.push((Kind::Long, table::env_address() as u64));
            outgoing.extend(class.into_iter().chain(values).map(|value| match value {
                // A reference of its own, since native code may delete it while the VM still needs the handle.
                Value::Reference(object) => {
                    (Kind::Long, Ref::local(thread, object.map(|object| object.get(thread))).to_bits())
                }
                value => (value.kind(), value.to_bits(thread)),
            }));
            // SAFETY: the caller of `bind` vouches that the function takes these arguments.
            unsafe {
                thread.call_c(
                    function,
                    outgoing.into_iter(),
                    if result == Kind::Reference { Kind::Long } else { result },
                )
            }
        });
        checks::set_owes_exception_check(false);
        if restores_float_mode && float_mode::restore() {
            checks::warn_if(thread, "MXCSR changed by native JNI code, use -XX:+RestoreMXCSROnJNICalls", || {
                !loads_libraries && !vm().flags.restore_mxcsr_on_jni_calls
            });
        }
        thread.check_exception().map(|()| value_from_native(thread, result, bits))
    };
    let call: NativeMethod = Box::leak(Box::new(call));
    // A wrapper checks nothing.
    if restores_float_mode {
        return call.into();
    }
    // SAFETY: the caller's contract.
    unsafe { Binding::with_jni_function(function, call) }
}

/// A `JNINativeMethod`.
#[repr(C)]
pub(super) struct Registration {
    name: Text,
    descriptor: Text,
    function: usize,
}

/// # Safety
/// `entries` must point to `count` entries, each with null or a JNI function for the method that it names.
pub(super) unsafe extern "C" fn register(env: Env, class: Ref, entries: *const Registration, count: i32) -> i32 {
    // SAFETY: the caller's contract.
    let entries = if count > 0 { unsafe { std::slice::from_raw_parts(entries, count as usize) } } else { &[] };
    env.enter_for_status(|thread| {
        let class = class.class(thread)?;
        for entry in entries {
            let [name, descriptor] = [&entry.name, &entry.descriptor].map(|text| text.as_name().unwrap_or_default());
            let method = class.ancestry().find_map(|class| class.declared_method(name, descriptor));
            let native = method.and_then(|named| {
                let is_wrapped = |other: &&Method| {
                    other.is_native() && other.info().descriptor == descriptor && unwrapped_name(other) == Some(name)
                };
                if named.is_native() { Some(named) } else { named.class().methods().iter().find(is_wrapped) }
            });
            let Some(method) = native else {
                let message = format!("Method {class}.{name}{descriptor} is not declared as native");
                return Err(thread.throw_new(names::NO_SUCH_METHOD, message));
            };
            // SAFETY: the caller's contract.
            method.bind_native((entry.function != 0).then(|| unsafe { bind(thread, method, entry.function) }));
        }
        Ok(())
    })
}

pub(super) extern "C" fn unregister(env: Env, class: Ref) -> i32 {
    env.enter_for_status(|thread| {
        class
            .class(thread)?
            .methods()
            .iter()
            .filter(|method| method.is_native())
            .for_each(|method| method.bind_native(None));
        Ok(())
    })
}
