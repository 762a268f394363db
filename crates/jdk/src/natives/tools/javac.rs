//! Extends the JDK's compiler for value classes, in each compilation that enables preview features.
//!
//! Build tools run javac inside their own VM, which has no flag to tell. So the VM stands in front of a method that javac, javadoc and
//! jshell all call once they have read their options. Any other compilation goes on as it would.

use super::{call, field};
use crate::boot;
use crate::natives::builtin::builtin;
use longship_classfile::Editor;
use longship_flags::JavacExtension;
use longship_vm::lang::names;
use longship_vm::{Definition, Handle, Loader, NativeMethod, Result, Thread};
use std::sync::LazyLock;

pub(super) const ARGUMENTS: &str = "com/sun/tools/javac/main/Arguments";
const HOOK: &str = "handleReleaseOptions";
const STOCK: &str = "handleReleaseOptions$stock";
const EXTENSION: &str = "com/sun/tools/javac/code/ValueExtension";

static MADE: LazyLock<std::result::Result<JavacExtension, String>> =
    LazyLock::new(|| (boot::launch().make_javac_extension)(&boot::launch().jdk));

pub(super) fn with_hook(class: Editor<'_>) -> Option<Editor<'_>> {
    class.interpose_native(HOOK, STOCK)
}

pub(super) fn find(class: &str, name: &str) -> Option<NativeMethod> {
    ((class, name) == (ARGUMENTS, HOOK)).then(|| builtin(after_options))
}

fn after_options(thread: &mut Thread, arguments: Handle, handler: Option<Handle>) -> Result<bool> {
    let (options, context) = (field(thread, arguments, "options")?, field(thread, arguments, "context")?);
    // Its own methods answer nothing yet.
    let options = field(thread, options, "values")?;
    let [own_class, options_class] = [arguments, options].map(|it| it.get(thread).class().keep());
    let option = thread.new_string("--enable-preview")?;
    let is_enabled =
        call(thread, &options_class, ("containsKey", "(Ljava/lang/Object;)Z"), &[options.into(), option.into()])?;
    if is_enabled.int() != 0 || boot::launch().always_extends_javac {
        install(thread, own_class.loader(), context)?;
    }
    let stock = (STOCK, "(Ljava/util/function/Predicate;)Z");
    Ok(call(thread, &own_class, stock, &[arguments.into(), handler.into()])?.int() != 0)
}

fn install(thread: &mut Thread, loader: &Loader, context: Handle) -> Result<()> {
    let made = thread.blocking(|| MADE.as_ref()).map_err(|reason| thread.throw_new(names::ILLEGAL_STATE, reason))?;
    if loader.find_loaded(EXTENSION.into()).is_none() {
        // The entry comes last, so a thread that finds it finds them all.
        let (entry, others): (Vec<_>, Vec<_>) = made.classes.iter().partition(|(name, _)| name == EXTENSION);
        for (name, bytes) in others.into_iter().chain(entry) {
            let definition = Definition { is_from_image: true, ..Definition::default() };
            loader.define(thread, Some(name.as_str().into()), bytes.into(), &definition)?;
        }
    }
    let (extension, library) = (loader.load(thread, EXTENSION.into())?, thread.new_string(&made.library)?);
    extension.initialize(thread)?;
    let method = ("install", "(Lcom/sun/tools/javac/util/Context;Ljava/lang/String;)V");
    call(thread, extension, method, &[context.into(), library.into()]).map(drop)
}
