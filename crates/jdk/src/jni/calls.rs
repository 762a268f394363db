//! Calls of Java methods. A `jmethodID` is the address of the VM's method. `variadic.c` has the other forms of each call.

use super::boundary::{Env, JavaType, Ref, Text, value_from_native};
use super::checks;
use crate::natives::builtin::non_null;
use crate::natives::reflection::members::{method_of, new_executable};
use crate::natives::unsafe_access::unsafe_layout::allocate_instance;
use longship_classfile::MethodDescriptor;
use longship_vm::lang::names;
use longship_vm::{Handle, Method, Result, Thread, Value};
use smallvec::SmallVec;
use std::mem::MaybeUninit;

const MAX_PARAMETERS: usize = 255;

/// JNI obliges native code to keep the method's class loaded while it uses the id.
pub(super) type MethodId<'call> = Option<&'call Method>;
pub(super) type ParameterKinds = [MaybeUninit<u8>; MAX_PARAMETERS];

/// A `jvalue *` from native code, which JNI obliges to pass a value for each parameter of the method that it calls.
#[repr(transparent)]
pub(super) struct Values(*const jni_sys::jvalue);

impl Values {
    fn after(self, thread: &Thread, receiver: Option<Handle>, method: &Method) -> SmallVec<[Value; 8]> {
        let parameters = method.descriptor().parameters().enumerate().map(|(index, parameter)| {
            // SAFETY: there is a value at this index. Its own bits are the low ones, and the others are ignored.
            let bits = unsafe { (*self.0.add(index)).j };
            value_from_native(thread, parameter.kind(), bits as u64)
        });
        checks::refuse_if(thread, "Wrong object class or methodID passed to JNI call", || match receiver {
            Some(receiver) => method.is_static() || !receiver.get(thread).is_instance_of(method.class()),
            None => !method.is_static(),
        });
        receiver.filter(|_| !method.is_static()).map(Value::from).into_iter().chain(parameters).collect()
    }
}

/// For `variadic.c`, which has to know what to take from a `va_list`.
pub(super) extern "C" fn parameter_kinds(method: MethodId<'_>, kinds: &mut ParameterKinds) -> usize {
    let parameters = method.into_iter().flat_map(|method| method.descriptor().parameters());
    kinds.iter_mut().zip(parameters).fold(0, |count, (kind, parameter)| {
        kind.write(parameter.kind().descriptor_byte());
        count + 1
    })
}

pub(super) extern "C" fn find<const IS_STATIC: bool>(
    env: Env,
    class: Ref,
    name: Text,
    descriptor: Text,
) -> *const Method {
    env.try_enter(|thread| {
        let class = class.class(thread)?;
        class.initialize(thread)?;
        let (name, descriptor) = (name.as_name().unwrap_or("<init>".into()), descriptor.as_name().unwrap_or_default());
        let method = MethodDescriptor::parse(descriptor).and_then(|_| class.find_method(name, descriptor).ok());
        method.filter(|method| method.is_static() == IS_STATIC).map(std::ptr::from_ref).ok_or_else(|| {
            let modifier = if IS_STATIC { "static " } else { "" };
            thread.throw_new(names::NO_SUCH_METHOD, format_args!("{modifier}L{};.{name}{descriptor}", class.name()))
        })
    })
    .unwrap_or_default()
}

fn call_exactly(thread: &mut Thread, method: MethodId<'_>, receiver: Option<Handle>, values: Values) -> Result<Value> {
    let method = non_null(thread, method)?;
    if method.is_abstract() {
        return Err(thread.throw_new(names::ABSTRACT_METHOD, method.java_signature()));
    }
    let arguments = values.after(thread, receiver, method);
    if !method.is_static() {
        non_null(thread, receiver)?;
    }
    thread.call(method, &arguments)
}

/// No result tells that a method has thrown, so native code has to ask.
fn enter_for_call<T: JavaType>(env: &Env, call: impl FnOnce(&mut Thread) -> Result<Value>) -> T {
    let result = env.enter_for_value(call);
    checks::set_owes_exception_check(true);
    result
}

pub(super) extern "C" fn call<T: JavaType>(env: Env, receiver: Ref, method: MethodId<'_>, values: Values) -> T {
    enter_for_call(&env, |thread| {
        let (receiver, method) = (receiver.handle(thread)?, non_null(thread, method)?);
        let arguments = values.after(thread, Some(receiver), method);
        if method.is_static() { thread.call(method, &arguments) } else { thread.call_virtual(method, &arguments) }
    })
}

pub(super) extern "C" fn call_nonvirtual<T: JavaType>(
    env: Env,
    receiver: Ref,
    _class: Ref,
    method: MethodId<'_>,
    values: Values,
) -> T {
    enter_for_call(&env, |thread| {
        receiver.handle(thread).and_then(|receiver| call_exactly(thread, method, Some(receiver), values))
    })
}

pub(super) extern "C" fn call_static<T: JavaType>(env: Env, _class: Ref, method: MethodId<'_>, values: Values) -> T {
    enter_for_call(&env, |thread| call_exactly(thread, method, None, values))
}

pub(super) extern "C" fn new_object(env: Env, class: Ref, constructor: MethodId<'_>, values: Values) -> Ref {
    env.enter_for_value(|thread| {
        let object = class.class(thread).and_then(|class| allocate_instance(thread, &class))?;
        call_exactly(thread, constructor, Some(object), values).map(|_| object)
    })
}

pub(super) extern "C" fn from_reflected(env: Env, reflected: Ref) -> *const Method {
    env.try_enter(|thread| {
        let method = method_of(reflected.handle(thread)?.get(thread)).keep();
        method.class().initialize(thread).map(|()| std::ptr::from_ref(&*method))
    })
    .unwrap_or_default()
}

pub(super) extern "C" fn to_reflected(env: Env, _class: Ref, method: MethodId<'_>, _is_static: u8) -> Ref {
    env.enter_for_value(|thread| non_null(thread, method).and_then(|method| new_executable(thread, method)))
}
