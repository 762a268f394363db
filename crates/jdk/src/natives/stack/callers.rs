//! Finding callers on the current stack.

use crate::natives::builtin::builtin;
use longship_vm::{ClassKey, Handle, Method, MethodHints, NativeMethod, Result, Thread};

static METHOD: ClassKey = ClassKey::new("java/lang/reflect/Method");
static METHOD_ACCESSOR: ClassKey = ClassKey::new("jdk/internal/reflect/MethodAccessorImpl");

pub(crate) fn find(class: &str, name: &str) -> Option<NativeMethod> {
    Some(match (class, name) {
        ("jdk/internal/reflect/Reflection", "getCallerClass") => builtin(caller_class),
        ("jdk/internal/misc/VM", "latestUserDefinedLoader0") => builtin(latest_user_defined_loader),
        _ => return None,
    })
}

/// Whether the method only passes on a call that reflection or a method handle makes for someone else.
fn is_intermediary(method: &Method) -> bool {
    let class = method.class();
    class.loader().is_boot()
        && (method.hints().contains(MethodHints::LAMBDA_FORM)
            || method.is_signature_polymorphic()
            || method.name() == "invoke" && METHOD.if_loaded() == Some(class)
            || METHOD_ACCESSOR.if_loaded().is_some_and(|accessor| class.is_subtype_of(accessor)))
}

fn caller_class(thread: &mut Thread) -> Result<Option<Handle>> {
    // The first two frames are `getCallerClass` and the method that asks.
    Ok(thread
        .java_frames()
        .skip(2)
        .find(|frame| !is_intermediary(frame.method))
        .map(|frame| frame.method.class().mirror_handle(thread)))
}

fn latest_user_defined_loader(thread: &mut Thread) -> Result<Option<Handle>> {
    let loader = thread.java_frames().map(|frame| frame.method.class().loader()).find(|loader| !loader.is_builtin());
    Ok(thread.nullable_handle(loader.and_then(|loader| loader.object(thread))))
}
