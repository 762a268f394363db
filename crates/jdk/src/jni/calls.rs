//! Calls of Java methods. A `jmethodID` is the address of the VM's method. `variadic.c` has the other forms of each call.

use super::boundary::{Env, JavaType, Ref, Text};
use super::checks;
use crate::natives::builtin::non_null;
use crate::natives::reflection::members::{method_of, new_executable};
use crate::natives::unsafe_access::unsafe_layout::allocate_instance;
use longship_classfile::{Kind, MethodDescriptor};
use longship_vm::lang::names;
use longship_vm::{Handle, Method, Result, Thread, Value};
use std::mem::MaybeUninit;

const MAX_PARAMETERS: usize = 255;

/// JNI obliges native code to keep the method's class loaded while it uses the id.
pub(super) type MethodId<'call> = Option<&'call Method>;
pub(super) type ParameterKinds = [MaybeUninit<u8>; MAX_PARAMETERS];

/// A `jvalue *` from native code, which JNI obliges to pass a value for each parameter of the method that it calls.
#[repr(transparent)]
pub(super) struct Values(*const jni_sys::jvalue);

impl Values {
    /// Calls exactly `method` with these values, after the receiver unless it is static.
    #[inline]
    fn pass_to(self, thread: &mut Thread, method: &Method, receiver: Option<Handle>) -> Result<Value> {
        let (signature, first) = (method.signature(), usize::from(!method.is_static()));
        let argument = |thread: &Thread, index: usize| {
            let Some(parameter) = index.checked_sub(first) else { return Value::from(receiver).to_bits(thread) };
            // SAFETY: there is a value at this index. Its own bits are the low ones, and the others are ignored.
            let bits = unsafe { (*self.0.add(parameter)).j } as u64;
            match signature.arguments[index] {
                Kind::Reference => Ref::from_bits(bits).object(thread).map_or(0, |object| object.address() as u64),
                kind => Value::primitive(kind, bits).to_bits(thread),
            }
        };
        // SAFETY: JNI obliges native code to pass values of the right types, and no safepoint follows the call.
        unsafe {
            let bits = thread.call_with_bits(method, argument)?;
            Ok(Value::from_bits(thread, signature.result, bits))
        }
    }
}

#[inline]
fn check_receiver(thread: &Thread, method: &Method, receiver: Option<Handle>) {
    checks::refuse_if(thread, "Wrong object class or methodID passed to JNI call", || match receiver {
        Some(receiver) => method.is_static() || !receiver.get(thread).is_instance_of(method.class()),
        None => !method.is_static(),
    });
}

/// For `variadic.c`, which has to know what to take from a `va_list`.
pub(super) extern "C" fn parameter_kinds(method: MethodId<'_>, kinds: &mut ParameterKinds) -> usize {
    let parameters = method.map_or(&[][..], |method| &method.signature().arguments[usize::from(!method.is_static())..]);
    kinds.iter_mut().zip(parameters).for_each(|(kind, parameter)| _ = kind.write(parameter.descriptor_byte()));
    parameters.len()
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
    check_receiver(thread, method, receiver);
    if !method.is_static() {
        non_null(thread, receiver)?;
    }
    values.pass_to(thread, method, receiver)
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
        check_receiver(thread, method, Some(receiver));
        let selected = if method.is_static() { method.keep() } else { thread.select(receiver, method)? };
        values.pass_to(thread, &selected, Some(receiver))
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
        thread.report_native_allocation(object);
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
