//! `MethodHandle.invokeBasic` and the `linkTo…` methods, of which there is one for each shape of call.

use super::members::{DISPATCHER, FORM, FORM_ENTRY, LAMBDA_FORM, TARGET};
use longship_classfile::{FieldType, Kind, MethodDescriptor, Name};
use longship_vm::lang::names;
use longship_vm::{LinkerOffsets, Method, Result, Thread};
use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use std::sync::LazyLock;

/// By the declared method's offset and the erased descriptor.
type Linkers = FxHashMap<(u32, Vec<u8>), &'static Method>;

static LINKERS: LazyLock<Mutex<Linkers>> = LazyLock::new(Mutex::default);

/// Whether this signature-polymorphic method is the VM's to provide. The library links all others to an adapter.
pub(super) fn is_linker(method: &Method) -> bool {
    is_name_of_linker(method.name())
}

fn is_name_of_linker(name: Name<'_>) -> bool {
    name == "invokeBasic" || name.0.starts_with(b"linkTo")
}

/// A call that has no room for an appendix gets an adapter of its own.
pub(crate) fn passes_appendix(name: Name<'_>, descriptor: MethodDescriptor<'_>) -> bool {
    // Of a method's 255 slots, the handle takes one and the appendix another.
    const MAX_SLOTS: u16 = 253;
    !is_name_of_linker(name) && descriptor.parameters().map(|it| it.kind().slots()).sum::<u16>() <= MAX_SLOTS
}

/// The descriptor with every reference an `Object` and every narrow integer an `int`.
fn erase(descriptor: MethodDescriptor<'_>) -> Vec<u8> {
    let erased = |field_type: FieldType<'_>| match field_type.kind().stack_kind() {
        Kind::Reference => b"Ljava/lang/Object;".to_vec(),
        kind => vec![kind.descriptor_byte()],
    };
    let parameters = descriptor.parameters().flat_map(erased);
    std::iter::once(b'(').chain(parameters).chain([b')']).chain(erased(descriptor.result())).collect()
}

/// The linker `method` for calls with this descriptor.
pub(super) fn specialize<'m>(thread: &mut Thread, method: &'m Method, descriptor: Name<'_>) -> Result<&'m Method> {
    let descriptor = MethodDescriptor::new(descriptor);
    if method.is_static() && descriptor.parameters().last().is_none_or(|member| member.kind() != Kind::Reference) {
        return Err(thread.throw_new(names::LINKAGE_ERROR, format_args!("{method} takes a MemberName last")));
    }
    LAMBDA_FORM.load(thread)?;
    let [form, form_entry, target, dispatcher] =
        [FORM.offset(), FORM_ENTRY.offset(), TARGET.offset(), DISPATCHER.offset()].map(|offset| offset as u32);
    let offsets = LinkerOffsets { form, form_entry, target, dispatcher };
    let holder = method.class().permanent().expect("`MethodHandle` is a boot class");
    let method = &holder.methods()[holder.methods().element_offset(method).expect("it is a declared method")];
    let wrapper_offset =
        (method.name() == "linkToNative").then(|| crate::foreign::wrapper_offset(thread)).transpose()?;
    let mut linkers = LINKERS.lock();
    Ok(linkers.entry((method.offset(), erase(descriptor))).or_insert_with_key(|(_, erased)| match wrapper_offset {
        Some(offset) => method.new_native_linker(Name(erased), offset),
        None => method.new_linker(Name(erased), offsets),
    }))
}
