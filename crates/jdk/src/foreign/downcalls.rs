//! Calls from Java to C functions. `MethodHandle.linkToNative` goes to the wrapper that its last argument names.

use super::{result_registers, roles};
use crate::invoke::members::descriptor_of;
use longship_classfile::{FieldType, MethodDescriptor, Name};
use longship_vm::{ClassKey, FieldKey, Handle, NativeCall, Result, Source, Thread, wrapper_for};

static ENTRY_POINT: ClassKey = ClassKey::new("jdk/internal/foreign/abi/NativeEntryPoint");
static WRAPPER: FieldKey<i64> = FieldKey::new(&ENTRY_POINT, "downcallStubAddress");

/// The offset of the wrapper's address in an entry point.
pub(crate) fn wrapper_offset(thread: &mut Thread) -> Result<u32> {
    ENTRY_POINT.load(thread).map(|_| WRAPPER.offset() as u32)
}

/// Gives 0 if the code cache is full, and the library throws.
#[expect(clippy::too_many_arguments, reason = "the Java method has them")]
pub(super) fn make(
    thread: &mut Thread,
    method_type: Handle,
    _abi: Handle,
    arguments: Handle,
    results: Handle,
    needs_result_buffer: bool,
    _captured_state: i32,
    needs_transition: bool,
) -> Result<i64> {
    let descriptor = descriptor_of(method_type.get(thread)).expect("a method type has a descriptor");
    let descriptor = MethodDescriptor::new(Name(&descriptor));
    let roles: Vec<_> = roles(arguments.get(thread)).collect();
    // An argument with no role is an offset in the array before it.
    let source =
        |index| if roles.get(index + 1) == Some(&None) { Source::Interior(index) } else { Source::Argument(index) };
    let call = NativeCall {
        arguments: descriptor.parameters().map(FieldType::kind).collect(),
        result: descriptor.result().kind(),
        moves: roles.iter().enumerate().filter_map(|(index, &role)| Some((source(index), role?))).collect(),
        buffered_results: if needs_result_buffer { result_registers(results.get(thread)) } else { Box::default() },
        is_critical: !needs_transition,
        is_synchronized: false,
    };
    Ok(wrapper_for(thread, call).unwrap_or(0) as i64)
}

/// Calls of one shape share their wrapper, which stays.
pub(super) fn free(_: &mut Thread, _wrapper: i64) -> Result<bool> {
    Ok(true)
}
