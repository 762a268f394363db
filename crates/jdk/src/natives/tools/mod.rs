//! The places where the VM has a part in one of the JDK's tools. Build tools run those inside their own VM, so no launcher could.

mod javac;
mod jlink;

use longship_classfile::{Editor, Name};
use longship_vm::lang::names;
use longship_vm::{Class, Handle, Loader, NativeMethod, Result, Thread, Value};

/// What to define for a class that a loader has read.
pub(crate) fn with_hooks(
    thread: &mut Thread,
    loader: &Loader,
    name: Option<Name<'_>>,
    bytes: Vec<u8>,
) -> Result<Vec<u8>> {
    let edit: fn(Editor<'_>) -> Option<Editor<'_>> = match name.filter(|_| loader.is_permanent()) {
        Some(name) if name == javac::ARGUMENTS => javac::with_hook,
        Some(name) if name == jlink::BUILDER => jlink::with_hook,
        Some(name) if name == jlink::ARCHIVE => jlink::name_stock_home(thread).map(|()| jlink::with_stock_home)?,
        _ => return Ok(bytes),
    };
    Ok(Editor::new(&bytes).and_then(edit).and_then(Editor::finish).unwrap_or(bytes))
}

pub(super) fn find(class: &str, name: &str) -> Option<NativeMethod> {
    javac::find(class, name).or_else(|| jlink::find(class, name))
}

fn call(thread: &mut Thread, class: &Class, (name, descriptor): (&str, &str), arguments: &[Value]) -> Result<Value> {
    let method = class.find_method(name.into(), descriptor.into()).map_err(|fault| fault.throw(thread))?;
    thread.call(method, arguments)
}

fn field(thread: &mut Thread, object: Handle, name: &str) -> Result<Handle> {
    let value =
        object.get(thread).class().declared_field(name.into()).map(|field| field.read(thread, object.get(thread)));
    value.and_then(Value::reference).ok_or_else(|| thread.throw_new(names::NO_SUCH_FIELD, name))
}
