//! Throwing and catching from native code.

use super::boundary::{Env, Ref, Text};
use super::checks;
use jni_sys::{JNI_ERR, JNI_OK};
use longship_vm::lang::known::{THREAD, THROWABLE};
use longship_vm::lang::string;
use longship_vm::{FieldKey, Handle, MethodKey, Reference, Result, Thread, Value, fatal};
use std::io::Write;

static PRINT_STACK_TRACE: MethodKey = MethodKey::new(&THROWABLE, "printStackTrace", "()V");
static THREAD_NAME: FieldKey<Reference> = FieldKey::new(&THREAD, "name");

/// Makes pending what `make` gives or, with a failing status, what it throws.
fn throw_made(env: &Env, make: impl FnOnce(&mut Thread) -> Result<Handle>) -> i32 {
    let mut status = JNI_ERR;
    env.enter(|thread| {
        let exception = make(thread)?;
        status = JNI_OK;
        Err::<(), _>(thread.throw(exception))
    });
    status
}

pub(super) extern "C" fn throw(env: Env, exception: Ref) -> i32 {
    throw_made(&env, |thread| exception.handle(thread))
}

pub(super) extern "C" fn throw_new(env: Env, class: Ref, message: Text) -> i32 {
    throw_made(&env, |thread| {
        let class = class.class(thread)?;
        let exception = crate::natives::unsafe_access::unsafe_layout::allocate_instance(thread, &class)?;
        let message = message.as_name().map(|message| thread.new_string_from_name(message)).transpose()?;
        let descriptor = if message.is_some() { "(Ljava/lang/String;)V" } else { "()V" };
        let constructor = class.find_method("<init>".into(), descriptor.into()).map_err(|fault| fault.throw(thread))?;
        let arguments: Vec<Value> = std::iter::once(exception).chain(message).map(Value::from).collect();
        thread.call(constructor, &arguments).map(|_| exception)
    })
}

pub(super) extern "C" fn occurred(env: Env) -> Ref {
    checks::set_owes_exception_check(false);
    env.enter_bare(|thread| Ref::local(thread, thread.pending_exception()))
}

pub(super) extern "C" fn check(env: Env) -> bool {
    checks::set_owes_exception_check(false);
    env.enter_bare(|thread| thread.pending_exception().is_some())
}

fn take_pending(thread: &Thread) -> Option<Handle> {
    checks::set_owes_exception_check(false);
    thread.check_exception().err().map(|thrown| thread.catch(thrown))
}

pub(super) extern "C" fn clear(env: Env) {
    env.enter_bare(|thread| thread.scope(|thread| _ = take_pending(thread)));
}

pub(super) extern "C" fn describe(env: Env) {
    env.enter_bare(|thread| {
        thread.scope(|thread| {
            let Some(exception) = take_pending(thread) else { return };
            let name = thread.object().and_then(|object| THREAD_NAME.get(object)).map(string::to_text);
            _ = write!(std::io::stderr(), "Exception in thread \"{}\" ", name.unwrap_or_default());
            if let Err(thrown) = PRINT_STACK_TRACE.call_virtual(thread, &[exception.into()]) {
                thread.catch(thrown);
            }
        });
    });
}

pub(super) extern "C" fn fatal_error(_: Env, message: Text) -> ! {
    fatal(format_args!("FATAL ERROR in native method: {}", message.as_name().unwrap_or_default()))
}
