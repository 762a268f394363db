//! The JDK's `libverify`, which verifies old class files by type inference, and the functions through which it reads them.

use super::libraries::jdk_symbol;
use crate::jni::boundary::{Env, JavaType, Out, Ref, Text};
use crate::jni::env_address;
use longship_classfile::{AccessFlags, ClassFile, Code, Constant, MemberRef, MethodDescriptor, MethodInfo, Name};
use longship_vm::Kept;
use longship_vm::lang::names;
use longship_vm::{Class, Fault, Result, Thread};
use std::cell::{Cell, RefCell};
use std::ffi::{CStr, CString, c_char, c_void};
use std::sync::LazyLock;

type Verify = unsafe extern "C" fn(env: usize, class: u64, message: *mut u8, size: i32, major_version: i32) -> u8;

/// What `libverify` answers. Anything else stands for a `VerifyError`.
const PASSED: u8 = 1;
const OUT_OF_MEMORY: u8 = 2;
const MALFORMED: u8 = 3;
/// The modifiers of a member that does not exist.
const ABSENT: i32 = -1;

thread_local! {
    /// The file of the innermost verification. For a redefinition it is not yet the class's.
    static FILE: Cell<Option<&'static ClassFile<'static>>> = const { Cell::new(None) };
    /// The names that have been lent to the library. They last until the verification that asked for them ends.
    static LENT: RefCell<Vec<CString>> = const { RefCell::new(Vec::new()) };
}

pub(crate) fn verify(thread: &mut Thread, class: &Class, file: &ClassFile<'_>) -> Result<Option<Fault>> {
    static VERIFY: LazyLock<Verify> = LazyLock::new(|| {
        // SAFETY: this is the type that the library declares.
        unsafe {
            std::mem::transmute::<*const c_void, Verify>(jdk_symbol("libverify.so", c"VerifyClassForMajorVersion"))
        }
    });
    // SAFETY: `FILE` lets go of it below, and only the library's calls in between read it.
    let outer_file = FILE.replace(Some(unsafe { &*std::ptr::from_ref(file).cast() }));
    let lent_before = LENT.with_borrow(Vec::len);
    let mut message = vec![0; class.name().0.len() + 1024];
    let outcome = thread.with_local_frame(|thread| {
        let (mirror, size) = (Ref::local(thread, Some(class.mirror(thread))).to_bits(), message.len() as i32 - 1);
        // SAFETY: the library is called as a native method is, with a class and a buffer of this size.
        thread.blocking(|| unsafe {
            VERIFY(env_address(), mirror, message.as_mut_ptr(), size, file.version.major.into())
        })
    });
    FILE.set(outer_file);
    LENT.with_borrow_mut(|lent| lent.truncate(lent_before));
    thread.check_exception()?;
    let message = Name(CStr::from_bytes_until_nul(&message).expect("the last byte is untouched").to_bytes());
    let class = match outcome {
        PASSED => return Ok(None),
        OUT_OF_MEMORY => return Err(thread.throw_new(names::OUT_OF_MEMORY, message)),
        MALFORMED => names::CLASS_FORMAT,
        _ => names::VERIFY,
    };
    Ok(Some(Fault { class, message: message.to_string() }))
}

fn lend(name: Name<'_>) -> *const c_char {
    let text = CString::new(name.0).expect("modified UTF-8 has no zero byte");
    let address = text.as_ptr();
    LENT.with_borrow_mut(|lent| lent.push(text));
    address
}

// The library passes only classes and indices that it has been given or has checked, so a wrong one is a panic.

fn class_of(env: &Env, class: Ref) -> Kept<Class> {
    env.enter_bare(|thread| class.class(thread)).expect("the library passes no null")
}

/// The library reads no file but that of the class that it verifies.
fn file() -> &'static ClassFile<'static> {
    FILE.get().expect("a class is being verified")
}

fn method_at(index: i32) -> &'static MethodInfo<'static> {
    &file().methods[index as usize]
}

fn code_at(index: i32) -> Option<&'static Code<'static>> {
    method_at(index).code.as_ref()
}

fn member_at(index: i32) -> MemberRef<'static> {
    file().pool.member(index as u16).expect("the constant is a member")
}

fn class_name_at(index: u16) -> *const c_char {
    lend(file().pool.class_name(index).expect("the constant is a class"))
}

/// Exports functions that take the class that is being verified, and perhaps an index.
macro_rules! queries {
    ($($function:ident($($index:ident)?) -> $result:ty = $answer:expr;)*) => {$(
        #[unsafe(no_mangle)]
        extern "C" fn $function(_: Env, _class: Ref $(, $index: i32)?) -> $result {
            $answer
        }
    )*};
}

queries! {
    JVM_GetClassCPEntriesCount() -> i32 = file().pool.len() as i32;
    JVM_GetClassFieldsCount() -> i32 = file().fields.len() as i32;
    JVM_GetClassMethodsCount() -> i32 = file().methods.len() as i32;
    JVM_GetFieldIxModifiers(index) -> i32 = file().fields[index as usize].access.bits().into();

    JVM_GetMethodIxModifiers(index) -> i32 = method_at(index).access.bits().into();
    JVM_GetMethodIxNameUTF(index) -> *const c_char = lend(method_at(index).name);
    JVM_GetMethodIxSignatureUTF(index) -> *const c_char = lend(method_at(index).descriptor);
    JVM_IsConstructorIx(index) -> bool = method_at(index).name == "<init>";
    JVM_IsVMGeneratedMethodIx(_index) -> bool = false;
    JVM_GetMethodIxArgsSize(index) -> i32 = {
        let method = method_at(index);
        i32::from(MethodDescriptor::new(method.descriptor).parameter_slots()) + i32::from(!method.access.contains(AccessFlags::STATIC))
    };
    JVM_GetMethodIxExceptionsCount(index) -> i32 = method_at(index).details().exceptions.len() as i32;
    JVM_GetMethodIxMaxStack(index) -> i32 = code_at(index).map_or(0, |code| code.max_stack.into());
    JVM_GetMethodIxLocalsCount(index) -> i32 = code_at(index).map_or(0, |code| code.max_locals.into());
    JVM_GetMethodIxByteCodeLength(index) -> i32 = code_at(index).map_or(0, |code| code.bytes.len() as i32);
    JVM_GetMethodIxExceptionTableLength(index) -> i32 =
        code_at(index).map_or(0, |code| code.handlers().len() as i32);

    JVM_GetCPClassNameUTF(index) -> *const c_char = class_name_at(index as u16);
    JVM_GetCPFieldClassNameUTF(index) -> *const c_char = class_name_at(member_at(index).class);
    JVM_GetCPMethodClassNameUTF(index) -> *const c_char = class_name_at(member_at(index).class);
    JVM_GetCPFieldSignatureUTF(index) -> *const c_char = lend(member_at(index).descriptor);
    JVM_GetCPMethodSignatureUTF(index) -> *const c_char = lend(member_at(index).descriptor);
    JVM_GetCPMethodNameUTF(index) -> *const c_char = lend(member_at(index).name);
}

#[unsafe(no_mangle)]
extern "C" fn JVM_IsInterface(env: Env, class: Ref) -> bool {
    class_of(&env, class).is_interface()
}

/// A hidden class's constants call it by the name in its file.
#[unsafe(no_mangle)]
extern "C" fn JVM_GetClassNameUTF(env: Env, class: Ref) -> *const c_char {
    let class = class_of(&env, class);
    lend(class.file().map_or(class.name(), |file| file.name))
}

#[unsafe(no_mangle)]
extern "C" fn JVM_ReleaseUTF(_lent: Text) {}

#[unsafe(no_mangle)]
extern "C" fn JVM_IsSameClassPackage(env: Env, first: Ref, second: Ref) -> bool {
    class_of(&env, first).is_in_package_of(&class_of(&env, second))
}

#[unsafe(no_mangle)]
extern "C" fn JVM_FindClassFromClass(env: Env, name: Text, initialize: u8, from: Ref) -> Ref {
    env.enter_for_value(|thread| {
        let from = from.class(thread)?;
        let class = from.loader().load(thread, name.as_name().unwrap_or_default())?;
        if initialize != 0 {
            class.initialize(thread)?;
        }
        Ok(class.mirror_handle(thread))
    })
}

#[unsafe(no_mangle)]
extern "C" fn JVM_GetCPFieldModifiers(env: Env, _class: Ref, index: i32, holder: Ref) -> i32 {
    let MemberRef { name, descriptor, .. } = member_at(index);
    let holder = class_of(&env, holder);
    let field =
        holder.fields().iter().find(|field| field.name() == name && field.field_type().descriptor() == descriptor);
    field.map_or(ABSENT, |field| field.access().bits().into())
}

#[unsafe(no_mangle)]
extern "C" fn JVM_GetCPMethodModifiers(env: Env, _class: Ref, index: i32, holder: Ref) -> i32 {
    let MemberRef { name, descriptor, .. } = member_at(index);
    class_of(&env, holder).declared_method(name, descriptor).map_or(ABSENT, |method| method.access().bits().into())
}

/// A row of an exception table: its start, end, target and catch type.
#[unsafe(no_mangle)]
extern "C" fn JVM_GetMethodIxExceptionTableEntry(_: Env, _class: Ref, index: i32, row: i32, entry: Out<[i32; 4]>) {
    let handler = code_at(index).and_then(|code| code.handlers().nth(row as usize)).expect("the row exists");
    entry.set([handler.start, handler.end, handler.target, handler.catch_type.unwrap_or(0)].map(i32::from));
}

/// # Safety
/// `buffer` must have room for `values`.
unsafe fn fill<T>(buffer: *mut T, values: impl Iterator<Item = T>) {
    // SAFETY: the caller's contract.
    values.enumerate().for_each(|(index, value)| unsafe { buffer.add(index).write(value) });
}

/// # Safety
/// `tags` must have room for as many as `JVM_GetClassCPEntriesCount` gives.
#[unsafe(no_mangle)]
unsafe extern "C" fn JVM_GetClassCPTypes(_: Env, _class: Ref, tags: *mut u8) {
    let pool = &file().pool;
    let tag = |index| pool.tag(index).filter(|_| pool.get(index) != Some(Constant::Unusable)).unwrap_or(0);
    // SAFETY: the caller's contract.
    unsafe { fill(tags, (0..pool.len() as u16).map(tag)) }
}

/// # Safety
/// `indices` must have room for as many as `JVM_GetMethodIxExceptionsCount` gives.
#[unsafe(no_mangle)]
unsafe extern "C" fn JVM_GetMethodIxExceptionIndexes(_: Env, _class: Ref, index: i32, indices: *mut u16) {
    // SAFETY: the caller's contract.
    unsafe { fill(indices, method_at(index).details().exceptions.iter()) }
}

/// # Safety
/// `bytes` must have room for as many as `JVM_GetMethodIxByteCodeLength` gives.
#[unsafe(no_mangle)]
unsafe extern "C" fn JVM_GetMethodIxByteCode(_: Env, _class: Ref, index: i32, bytes: *mut u8) {
    // SAFETY: the caller's contract.
    unsafe { fill(bytes, code_at(index).into_iter().flat_map(|code| code.bytes).copied()) }
}
