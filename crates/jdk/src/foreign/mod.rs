//! The VM's half of `java.lang.foreign`.
//!
//! The library knows the C calling convention. It breaks each call down to primitives, and tells the VM where each goes.

mod downcalls;
mod upcalls;

pub(crate) use downcalls::wrapper_offset;

use crate::natives::builtin::{NOTHING, builtin};
use longship_vm::{CPlace, ClassKey, FieldKey, Handle, NativeMethod, Obj, Result, Role, STACK_STORAGE, Thread, vm};

static SCOPED_ACCESS: ClassKey = ClassKey::new("jdk/internal/misc/ScopedMemoryAccess");

static STORAGE: ClassKey = ClassKey::new("jdk/internal/foreign/abi/VMStorage");
static STORAGE_TYPE: FieldKey<i8> = FieldKey::new(&STORAGE, "type");
static STORAGE_INDEX: FieldKey<i32> = FieldKey::new(&STORAGE, "indexOrOffset");

pub(crate) fn find(class: &str, name: &str) -> Option<NativeMethod> {
    Some(match (class.strip_prefix("jdk/internal/")?, name) {
        ("vm/ForeignLinkerSupport", "isSupported0") => builtin(|_: &mut Thread| Ok(true)),
        (
            "foreign/abi/NativeEntryPoint" | "foreign/abi/UpcallLinker" | "foreign/abi/UpcallStubs",
            "registerNatives",
        ) => NOTHING,
        ("foreign/abi/NativeEntryPoint", "makeDowncallStub") => builtin(downcalls::make),
        ("foreign/abi/NativeEntryPoint", "freeDowncallStub0") => builtin(downcalls::free),
        ("foreign/abi/UpcallLinker", "makeUpcallStub") => builtin(upcalls::make),
        ("foreign/abi/UpcallStubs", "freeUpcallStub0") => builtin(upcalls::free),
        ("misc/ScopedMemoryAccess", "closeScope0") => builtin(close_scope),
        _ => return None,
    })
}

/// The library has marked a shared arena's session closed, and frees its memory when this returns.
fn close_scope(thread: &mut Thread, _this: Handle, session: Handle, _error: Handle) -> Result<()> {
    vm().threads.wait_for_guarded_accesses(thread, SCOPED_ACCESS.loaded(), session);
    Ok(())
}

/// What each of an array of `VMStorage`s is for.
fn roles(storages: Obj<'_>) -> impl Iterator<Item = Option<Role>> {
    const PLACEHOLDER: i8 = STACK_STORAGE + 1;
    let role = |storage| match (STORAGE_TYPE.get(storage), STORAGE_INDEX.get(storage)) {
        (0, number) => Role::Argument(CPlace::Register(number as u8)),
        (1, number) => Role::Argument(CPlace::FloatRegister(number as u8)),
        (STACK_STORAGE, offset) => Role::Argument(CPlace::Stack(offset as u32 / 8)),
        (PLACEHOLDER, 0) => Role::Function,
        (PLACEHOLDER, 1) => Role::ResultBuffer,
        (PLACEHOLDER, 2) => Role::ErrnoCopy,
        other => panic!("the library's linker uses no storage {other:?}"),
    };
    (0..storages.length()).map(move |index| storages.reference_element(index).map(role))
}

/// The registers of a result, each with its offset in the buffer that is used when there are several.
fn result_registers(storages: Obj<'_>) -> Box<[(CPlace, usize)]> {
    let place = |end: &mut usize, storage| {
        let Some(Role::Argument(register)) = storage else { panic!("a result is in registers") };
        let size = if let CPlace::FloatRegister(_) = register { 16 } else { 8 };
        Some((register, std::mem::replace(end, *end + size)))
    };
    roles(storages).scan(0, place).collect()
}
