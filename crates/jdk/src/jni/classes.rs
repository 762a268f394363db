//! Finding classes, and asking about them.

use super::boundary::{Env, Ref, Text};
use super::checks;
use crate::natives::loading::class_loader::{CLASS_LOADER, is_loadable_name};
use crate::natives::reflection::mirror::MODULE;
use longship_classfile::Name;
use longship_vm::Kept;
use longship_vm::lang::names;
use longship_vm::{Class, ClassKey, Definition, Loader, MethodKey, Result, Thread};

static NATIVE_LIBRARIES: ClassKey = ClassKey::new("jdk/internal/loader/NativeLibraries");
static LOADING_CLASS: MethodKey = MethodKey::new(&NATIVE_LIBRARIES, "getFromClass", "()Ljava/lang/Class;");
static SYSTEM_LOADER: MethodKey = MethodKey::new(&CLASS_LOADER, "getSystemClassLoader", "()Ljava/lang/ClassLoader;");

/// The loader of the native method that is running or, in `JNI_OnLoad`, of the class that asked for the library.
fn context_loader(thread: &mut Thread) -> Result<Kept<Loader>> {
    let mut class = thread.java_frames().next().map(|frame| frame.method.class().keep());
    if class.is_some() && class.as_deref() == NATIVE_LIBRARIES.if_loaded() {
        class = LOADING_CLASS.call(thread, &[])?.reference().map(|mirror| Class::of_mirror(mirror.get(thread)).keep());
    }
    match class {
        Some(class) => Ok(class.loader().keep()),
        None => Ok(Loader::of(SYSTEM_LOADER.call(thread, &[])?.reference().map(|loader| loader.get(thread))).keep()),
    }
}

pub(super) extern "C" fn find(env: Env, name: Text) -> Ref {
    env.enter_for_value(|thread| {
        let name = name.as_name().unwrap_or_default();
        checks::refuse_if(thread, "JNI class name is not a valid UTF8 string", || !name.is_well_formed(true));
        let in_descriptor = name.0.strip_prefix(b"L").and_then(|rest| rest.strip_suffix(b";")).map(Name);
        checks::warn_if(thread, format_args!("FindClass received the descriptor \"{name}\" for a name"), || {
            in_descriptor.is_some()
        });
        let name = in_descriptor.unwrap_or(name);
        if !is_loadable_name(name) {
            return Err(thread.throw_new(names::NO_CLASS_DEF_FOUND, name));
        }
        let loader = context_loader(thread)?;
        let class = loader.load(thread, name)?;
        class.initialize(thread).map(|()| class.mirror_handle(thread))
    })
}

/// # Safety
/// `bytes` must point to `length` bytes.
pub(super) unsafe extern "C" fn define(env: Env, name: Text, loader: Ref, bytes: *const u8, length: i32) -> Ref {
    // SAFETY: the caller's contract.
    let bytes = if length > 0 { unsafe { std::slice::from_raw_parts(bytes, length as usize) } } else { &[] };
    env.enter_for_value(|thread| {
        let class = Loader::of(loader.object(thread)).keep().define(
            thread,
            name.as_name(),
            bytes.to_vec().into(),
            &Definition::default(),
        )?;
        Ok(class.mirror_handle(thread))
    })
}

pub(super) extern "C" fn superclass(env: Env, class: Ref) -> Ref {
    env.enter_for_value(|thread| {
        let class = class.class(thread)?;
        Ok(class.superclass().filter(|_| !class.is_interface()).map(|superclass| superclass.mirror_handle(thread)))
    })
}

pub(super) extern "C" fn is_assignable_from(env: Env, subtype: Ref, supertype: Ref) -> bool {
    env.enter(|thread| {
        let (subtype, supertype) = (subtype.class(thread)?, supertype.class(thread)?);
        crate::natives::reflection::class::is_assignable_from(thread, &supertype, &subtype)
    })
}

pub(super) extern "C" fn module(env: Env, class: Ref) -> Ref {
    env.enter_for_value(|thread| {
        let class = class.class(thread)?;
        Ok(thread.nullable_handle(MODULE.get(class.mirror(thread))))
    })
}

/// For the JDK's own launcher. It gives null, with no exception, for a class that is not there.
#[unsafe(no_mangle)]
extern "C" fn JVM_FindClassFromBootLoader(env: Env, name: Text) -> Ref {
    env.enter_for_value(|thread| {
        let class = longship_vm::vm().classes.boot_loader().try_load(thread, name.as_name().unwrap_or_default())?;
        Ok(class.map(|class| class.mirror_handle(thread)))
    })
}
