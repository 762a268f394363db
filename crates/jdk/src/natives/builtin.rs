//! Builtins: native methods that are plain, typed Rust functions.

use longship_classfile::Kind;
use longship_vm::lang::names;
use longship_vm::{Arguments, Class, Handle, Kept, Method, NativeMethod, Result, Storable, Thread, Value, fatal};
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

/// A type that a builtin can take.
pub(crate) trait Parameter: Sized {
    const KIND: Kind;
    /// The type as one call has it. A class is borrowed for the call, during which a handle keeps its mirror.
    type Lent<'call>;

    /// Converts a value of that kind. It reaches a safepoint only if it throws.
    ///
    /// # Safety
    /// A handle in `value` must stay as it is during `'call`.
    unsafe fn from_value<'call>(thread: &mut Thread, value: Value) -> Result<Self::Lent<'call>>;
}

/// A type that a builtin can return.
pub(crate) trait Returned {
    const KIND: Kind;

    fn into_value(self, thread: &Thread) -> Value;
}

macro_rules! primitives {
    ($($type:ty),*) => {$(
        impl Parameter for $type {
            const KIND: Kind = <$type as Storable>::KIND;
            type Lent<'call> = Self;

            #[inline]
            unsafe fn from_value<'call>(thread: &mut Thread, value: Value) -> Result<Self::Lent<'call>> {
                Ok(longship_vm::Primitive::from_bits(value.to_bits(thread)))
            }
        }

        impl Returned for $type {
            const KIND: Kind = <$type as Storable>::KIND;

            #[inline]
            fn into_value(self, _: &Thread) -> Value {
                self.into()
            }
        }
    )*};
}

primitives!(bool, i8, u16, i16, i32, i64, f32, f64);

/// What a reference is, or else a `NullPointerException`.
#[inline]
pub(crate) fn non_null<T>(thread: &mut Thread, reference: Option<T>) -> Result<T> {
    reference.ok_or_else(|| thread.throw_plain(names::NULL_POINTER))
}

impl Parameter for Option<Handle> {
    const KIND: Kind = Kind::Reference;
    type Lent<'call> = Self;

    #[inline]
    unsafe fn from_value<'call>(_: &mut Thread, value: Value) -> Result<Self::Lent<'call>> {
        Ok(value.reference())
    }
}

impl Parameter for Handle {
    const KIND: Kind = Kind::Reference;
    type Lent<'call> = Self;

    #[inline]
    unsafe fn from_value<'call>(thread: &mut Thread, value: Value) -> Result<Self::Lent<'call>> {
        non_null(thread, value.reference())
    }
}

impl Parameter for Option<&Class> {
    const KIND: Kind = Kind::Reference;
    type Lent<'call> = Option<&'call Class>;

    #[inline]
    unsafe fn from_value<'call>(thread: &mut Thread, value: Value) -> Result<Self::Lent<'call>> {
        // SAFETY: by the caller's contract the mirror is reachable, and so its class loaded, during `'call`.
        Ok(value.reference().map(|mirror| unsafe { &*std::ptr::from_ref(Class::of_mirror(mirror.get(thread))) }))
    }
}

impl Parameter for &Class {
    const KIND: Kind = Kind::Reference;
    type Lent<'call> = &'call Class;

    #[inline]
    unsafe fn from_value<'call>(thread: &mut Thread, value: Value) -> Result<Self::Lent<'call>> {
        // SAFETY: the caller's contract.
        let class = unsafe { <Option<&Class>>::from_value(thread, value) }?;
        non_null(thread, class)
    }
}

impl Returned for () {
    const KIND: Kind = Kind::Void;

    #[inline]
    fn into_value(self, _: &Thread) -> Value {
        Value::Void
    }
}

impl Returned for Handle {
    const KIND: Kind = Kind::Reference;

    #[inline]
    fn into_value(self, _: &Thread) -> Value {
        self.into()
    }
}

impl Returned for Kept<Class> {
    const KIND: Kind = Kind::Reference;

    #[inline]
    fn into_value(self, thread: &Thread) -> Value {
        self.mirror_handle(thread).into()
    }
}

impl Returned for Option<Handle> {
    const KIND: Kind = Kind::Reference;

    #[inline]
    fn into_value(self, _: &Thread) -> Value {
        self.into()
    }
}

impl Returned for Option<Kept<Class>> {
    const KIND: Kind = Kind::Reference;

    #[inline]
    fn into_value(self, thread: &Thread) -> Value {
        self.map(|class| class.mirror_handle(thread)).into()
    }
}

/// A function of a thread and the [`Parameter`]s `A`, the receiver first, that gives a [`Returned`] or throws.
pub trait Builtin<A>: Sync + 'static {
    const ARGUMENTS: &'static [Kind];
    const RESULT: Kind;

    /// # Safety
    /// The arguments must be of the kinds `ARGUMENTS`, and untouched since the native method was entered.
    unsafe fn call(&self, thread: &mut Thread, arguments: &mut Arguments<'_>) -> Result<Value>;
}

macro_rules! builtins {
    () => {
        builtins!(@);
    };
    ($first:ident $first_name:ident $($type:ident $name:ident)*) => {
        builtins!(@ $first $first_name $($type $name)*);
        builtins!($($type $name)*);
    };
    (@ $($type:ident $name:ident)*) => {
        impl<Function, R: Returned, $($type: Parameter),*> Builtin<($($type,)*)> for Function
        where
            // The first bound lets the compiler infer the parameters, and the second lends them for one call only.
            Function: Fn(&mut Thread, $($type),*) -> Result<R> + Sync + 'static,
            Function: for<'call> Fn(&mut Thread, $($type::Lent<'call>),*) -> Result<R>,
        {
            const ARGUMENTS: &'static [Kind] = &[$($type::KIND),*];
            const RESULT: Kind = R::KIND;

            #[inline]
            unsafe fn call(&self, thread: &mut Thread, _arguments: &mut Arguments<'_>) -> Result<Value> {
                $(
                    // SAFETY: the caller vouches for the kind, and a conversion that reaches a safepoint ends the call. The
                    // handle is in the scope of this call.
                    let $name = unsafe {
                        let value = _arguments.take(thread, $type::KIND);
                        $type::from_value(thread, value)?
                    };
                )*
                // Calling through one bound alone tells the compiler which of the two is meant.
                #[allow(clippy::too_many_arguments)]
                #[inline(always)]
                fn apply<R, $($type),*>(
                    function: impl Fn(&mut Thread, $($type),*) -> R,
                    thread: &mut Thread,
                    $($name: $type),*
                ) -> R {
                    function(thread, $($name),*)
                }
                apply(self, thread, $($name),*).map(|result| result.into_value(thread))
            }
        }
    };
}

builtins!(A a B b C c D d E e F f G g H h I i J j K k);

#[cold]
fn check_signature(method: &Method, arguments: &[Kind], result: Kind) {
    if !method.argument_kinds().eq(arguments.iter().copied()) || method.descriptor().result().kind() != result {
        fatal(format_args!("the builtin for {method:?} takes {arguments:?} and returns {result:?}"));
    }
}

/// Makes a native method of a function. The result is never freed, so this is for linking, once for each method.
pub fn builtin<A, B: Builtin<A>>(function: B) -> NativeMethod {
    let checked_method = AtomicU32::new(0);
    Box::leak(Box::new(move |thread: &mut Thread, arguments: &mut Arguments<'_>| {
        let method = arguments.method();
        if checked_method.load(Relaxed) != method.offset() {
            check_signature(method, B::ARGUMENTS, B::RESULT);
            checked_method.store(method.offset(), Relaxed);
        }
        // SAFETY: the kinds are the method's, as checked now or at an earlier call, and nothing has been taken yet.
        unsafe { function.call(thread, arguments) }
    }))
}

/// A `void` method that has nothing to do, whatever its parameters.
pub const NOTHING: NativeMethod = &|_, _| Ok(Value::Void);

/// A `boolean` method that always answers no, whatever its parameters.
pub const FALSE: NativeMethod = &|_, _| Ok(false.into());
