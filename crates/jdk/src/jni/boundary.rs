//! The values that native code passes to the VM.
//!
//! Only native code can make an [`Env`], a [`Text`] or an [`Out`], by calling a function that takes one, and a [`Ref`]
//! comes from it or from this module. JNI obliges it to pass valid ones, and their safe methods rest on that.

use super::checks;
use crate::natives::builtin::non_null;
use longship_abi::jobject;
use longship_classfile::{Kind, Name};
use longship_vm::Kept;
use longship_vm::lang::known::CLASS;
use longship_vm::{Class, Handle, Obj, Result, Root, Thread, Value, WeakRoot};
use std::ffi::{CStr, c_char, c_void};
use std::mem::ManuallyDrop;

/// A `JNIEnv *`. It shows that the current thread is attached, and in native code.
#[repr(transparent)]
pub struct Env(*const c_void);

impl Env {
    /// Runs `body` in the VM. The handles that it takes become local references, and it sees a pending exception.
    #[inline]
    pub fn enter_bare<R>(&self, body: impl FnOnce(&mut Thread) -> R) -> R {
        const WRONG_THREAD: &str = "Using JNIEnv in the wrong thread";
        if checks::are_on() && !Thread::is_attached() {
            longship_vm::fatal(format_args!("FATAL ERROR in native method: {WRONG_THREAD}"));
        }
        let checked = |thread: &mut Thread| {
            checks::refuse_if(thread, WRONG_THREAD, || self.0.addr() != super::env_address());
            body(thread)
        };
        // SAFETY: native code uses an environment only on a thread that is attached.
        unsafe { Thread::reenter(checked) }
    }

    /// As [`Env::try_enter`], for a function that may be called with an exception pending or inside a critical region.
    pub fn enter_any_time<R>(&self, body: impl FnOnce(&mut Thread) -> Result<R>) -> Option<R> {
        self.enter_bare(|thread| thread.scope(|thread| with_exception_aside(thread, body).ok()))
    }

    /// Runs `body` in the VM, in a handle scope. Gives `None` if it throws.
    pub fn try_enter<R>(&self, body: impl FnOnce(&mut Thread) -> Result<R>) -> Option<R> {
        self.enter_bare(|thread| {
            checks::before_work(thread);
            thread.scope(|thread| with_exception_aside(thread, body).ok())
        })
    }

    /// As [`Env::try_enter`], for a function that returns zero when it throws.
    pub fn enter<R: Default>(&self, body: impl FnOnce(&mut Thread) -> Result<R>) -> R {
        self.try_enter(body).unwrap_or_default()
    }

    /// As [`Env::try_enter`], for a function that returns a status.
    pub fn enter_for_status(&self, body: impl FnOnce(&mut Thread) -> Result<()>) -> i32 {
        self.try_enter(body).map_or(jni_sys::JNI_ERR, |()| jni_sys::JNI_OK)
    }

    /// As [`Env::enter`], for a function that returns a Java value. An object gets a local reference.
    pub fn enter_for_value<T: JavaType, V: Into<Value>>(&self, body: impl FnOnce(&mut Thread) -> Result<V>) -> T {
        self.enter_bare(|thread| {
            checks::before_work(thread);
            let mark = thread.handle_mark();
            let value = with_exception_aside(thread, body).map_or(Value::Void, V::into);
            let object = if let Value::Reference(Some(object)) = value { Some(object.get(thread)) } else { None };
            thread.release_handles(mark);
            T::from_bits(match object {
                // Native code that has called a method as if it were `void` could never delete the reference.
                Some(_) if size_of::<T>() == 0 => 0,
                Some(_) => Ref::local(thread, object).to_bits(),
                None => value.to_bits(thread),
            })
        })
    }
}

/// Native code may go on calling with an exception pending, if only to clean up. It stays unless `body` throws another.
#[inline]
pub fn with_exception_aside<R>(thread: &mut Thread, body: impl FnOnce(&mut Thread) -> Result<R>) -> Result<R> {
    let earlier = thread.check_exception().err().map(|thrown| thread.catch(thrown));
    let result = body(thread);
    if let Some(exception) = earlier.filter(|_| result.is_ok()) {
        _ = thread.throw(exception);
    }
    result
}

/// A `jobject`: 0, or the address of a word that the collector keeps current, with a tag for who owns that word.
#[derive(Copy, Clone, Default)]
#[repr(transparent)]
pub struct Ref(usize);

/// The values are those of `jobjectRefType`, and also the tags.
#[derive(Copy, Clone, PartialEq, Eq)]
#[repr(C)]
pub(super) enum RefType {
    Null,
    Local = jobject::LOCAL_TAG as isize,
    Global,
    Weak,
}

impl Ref {
    pub fn local(thread: &Thread, object: Option<Obj<'_>>) -> Self {
        object.map_or(Self(0), |object| Self(thread.local_reference(object).address() | RefType::Local as usize))
    }

    pub(super) fn global(object: Obj<'_>) -> Self {
        Self(ManuallyDrop::new(Root::new(object)).cell_address() | RefType::Global as usize)
    }

    pub(super) fn weak(object: Obj<'_>) -> Self {
        Self(ManuallyDrop::new(WeakRoot::new(object)).cell_address() | RefType::Weak as usize)
    }

    pub(super) fn ref_type(self) -> RefType {
        [RefType::Null, RefType::Local, RefType::Global, RefType::Weak][self.0 & jobject::TAG_MASK]
    }

    pub(super) fn cell_address(self) -> usize {
        self.0 & !jobject::TAG_MASK
    }

    #[inline]
    pub(super) fn check(self, thread: &Thread) {
        checks::refuse_if(thread, "Bad global or local ref passed to JNI", || match self.ref_type() {
            RefType::Null => self.0 != 0,
            RefType::Local => !thread.has_local_reference(self.cell_address()),
            RefType::Global | RefType::Weak => !Root::may_be_cell_address(self.cell_address()),
        });
    }

    #[inline]
    pub fn object(self, thread: &Thread) -> Option<Obj<'_>> {
        self.check(thread);
        // SAFETY: a reference that has not been deleted names a word with null or an object's address, and the object
        // stays in place while the thread is borrowed.
        unsafe { Obj::from_address(*(self.cell_address() as *const usize).as_ref()?) }
    }

    pub(super) fn nullable(self, thread: &Thread) -> Option<Handle> {
        thread.nullable_handle(self.object(thread))
    }

    /// Throws `NullPointerException` for null, as does [`Ref::class`].
    pub fn handle(self, thread: &mut Thread) -> Result<Handle> {
        let handle = self.nullable(thread);
        non_null(thread, handle)
    }

    pub(crate) fn class(self, thread: &mut Thread) -> Result<Kept<Class>> {
        let object = self.object(thread);
        checks::refuse_if(thread, "JNI received a class argument that is not a class", || {
            object.is_none_or(|object| !CLASS.has_instance(object))
        });
        let class = object.map(|mirror| Class::of_mirror(mirror).keep());
        non_null(thread, class)
    }
}

/// The C type of a Java value, or `()` for `void`. Its bits are those of a `jvalue` or a register.
pub trait JavaType: Copy {
    fn from_bits(bits: u64) -> Self;
    fn to_bits(self) -> u64;
}

macro_rules! java_types {
    ($($type:ty: |$bits:pat_param| $from:expr, |$value:pat_param| $to:expr;)*) => {$(
        impl JavaType for $type {
            fn from_bits($bits: u64) -> Self {
                $from
            }

            fn to_bits(self) -> u64 {
                let $value = self;
                $to
            }
        }
    )*};
}

java_types! {
    Ref: |bits| Ref(bits as usize), |value| value.0 as u64;
    u8: |bits| bits as u8, |value| value.into();
    i8: |bits| bits as i8, |value| value as u64;
    u16: |bits| bits as u16, |value| value.into();
    i16: |bits| bits as i16, |value| value as u64;
    i32: |bits| bits as i32, |value| value as u64;
    i64: |bits| bits as i64, |value| value as u64;
    f32: |bits| f32::from_bits(bits as u32), |value| value.to_bits().into();
    f64: |bits| f64::from_bits(bits), |value| value.to_bits();
    (): |_| {}, |()| 0;
}

/// The Java value of this kind that native code has given as `bits`.
pub(super) fn value_from_native(thread: &Thread, kind: Kind, bits: u64) -> Value {
    if kind == Kind::Reference { Ref::from_bits(bits).nullable(thread).into() } else { Value::primitive(kind, bits) }
}

/// Null or a C string.
#[repr(transparent)]
pub struct Text(*const c_char);

impl Text {
    pub fn as_c_str(&self) -> Option<&CStr> {
        // SAFETY: the string is terminated, and lasts until the function that took it returns.
        (!self.0.is_null()).then(|| unsafe { CStr::from_ptr(self.0) })
    }

    /// The text, which is modified UTF-8.
    pub fn as_name(&self) -> Option<Name<'_>> {
        self.as_c_str().map(|text| Name(text.to_bytes()))
    }
}

/// Null or a place for a result.
#[repr(transparent)]
pub struct Out<T>(*mut T);

impl<T> Out<T> {
    pub fn as_ptr(&self) -> *mut T {
        self.0
    }

    pub fn set(self, value: T) {
        if !self.0.is_null() {
            // SAFETY: the caller has passed room for one value.
            unsafe { self.0.write(value) };
        }
    }
}

/// Null or the start of an array.
#[repr(transparent)]
pub struct Items<T>(*const T);

impl<T> Items<T> {
    /// # Safety
    /// Unless it is null, the array must have `count` items.
    pub unsafe fn first(&self, count: i32) -> &[T] {
        // SAFETY: the caller's contract. The array lasts until the function that took it returns.
        if self.0.is_null() || count <= 0 { &[] } else { unsafe { std::slice::from_raw_parts(self.0, count as usize) } }
    }
}

/// Memory for native code to keep until it calls [`release_buffer`]. Throws `OutOfMemoryError`.
pub(super) fn allocate_buffer(thread: &mut Thread, size: usize) -> Result<*mut u8> {
    // SAFETY: any size may be asked for.
    let buffer = unsafe { libc::malloc(size.max(1)) };
    if buffer.is_null() { Err(thread.throw_out_of_memory("C heap space")) } else { Ok(buffer.cast()) }
}

/// # Safety
/// `buffer` must be null or come from [`allocate_buffer`], and not be used again.
pub(super) unsafe fn release_buffer(buffer: *mut u8) {
    // SAFETY: the caller's contract.
    unsafe { libc::free(buffer.cast()) }
}
