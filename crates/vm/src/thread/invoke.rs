//! Calls from the VM into Java code and into C.

use crate::arch::float_mode;
use crate::arch::stubs::OutgoingCall;
use crate::class::Signature;
use crate::{Handle, Kept, Method, Result, Thread, vm};
use longship_classfile::Kind;
use smallvec::SmallVec;
use std::sync::atomic::Ordering::Relaxed;

/// A Java value. A `boolean`, `byte`, `char` or `short` is an `Int`.
#[derive(Copy, Clone, Debug)]
pub enum Value {
    Void,
    Int(i32),
    Long(i64),
    Float(f32),
    Double(f64),
    Reference(Option<Handle>),
}

macro_rules! conversions {
    ($($type:ty => $variant:ident),*) => {$(
        impl From<$type> for Value {
            fn from(value: $type) -> Self {
                Self::$variant(value.into())
            }
        }
    )*};
}

conversions!(bool => Int, i8 => Int, u16 => Int, i16 => Int, i32 => Int, i64 => Long, f32 => Float, f64 => Double);
conversions!(Handle => Reference, Option<Handle> => Reference);

impl Value {
    /// The value of a primitive kind, or `void`, in the low bits of a register.
    #[inline]
    pub fn primitive(kind: Kind, bits: u64) -> Self {
        match kind {
            Kind::Boolean => (bits as u8 != 0).into(),
            Kind::Byte => (bits as i8).into(),
            Kind::Char => (bits as u16).into(),
            Kind::Short => (bits as i16).into(),
            Kind::Int => (bits as i32).into(),
            Kind::Long => (bits as i64).into(),
            Kind::Float => f32::from_bits(bits as u32).into(),
            Kind::Double => f64::from_bits(bits).into(),
            Kind::Void => Self::Void,
            Kind::Reference => panic!("a reference is not a primitive"),
        }
    }

    /// # Safety
    /// For a reference, `bits` must be 0 or the address of an object, with no safepoint since it was read.
    #[inline]
    pub unsafe fn from_bits(thread: &Thread, kind: Kind, bits: u64) -> Self {
        if kind == Kind::Reference {
            // SAFETY: the caller's contract.
            unsafe { thread.handle_to_address(bits as usize) }.into()
        } else {
            Self::primitive(kind, bits)
        }
    }

    /// The value as a register holds it. For a reference that is an address, which is good until the next safepoint.
    #[inline]
    pub fn to_bits(self, thread: &Thread) -> u64 {
        match self {
            Self::Void | Self::Reference(None) => 0,
            Self::Int(value) => i64::from(value) as u64,
            Self::Long(value) => value as u64,
            Self::Float(value) => value.to_bits().into(),
            Self::Double(value) => value.to_bits(),
            Self::Reference(Some(object)) => object.get(thread).address() as u64,
        }
    }

    #[inline]
    pub fn kind(self) -> Kind {
        match self {
            Self::Void => Kind::Void,
            Self::Int(_) => Kind::Int,
            Self::Long(_) => Kind::Long,
            Self::Float(_) => Kind::Float,
            Self::Double(_) => Kind::Double,
            Self::Reference(_) => Kind::Reference,
        }
    }

    /// The reference inside. Panics for any other kind, as do the other accessors.
    pub fn reference(self) -> Option<Handle> {
        let Self::Reference(value) = self else { panic!("{self:?} is not a reference") };
        value
    }

    pub fn int(self) -> i32 {
        let Self::Int(value) = self else { panic!("{self:?} is not an int") };
        value
    }

    pub fn long(self) -> i64 {
        let Self::Long(value) = self else { panic!("{self:?} is not a long") };
        value
    }
}

impl Thread {
    /// Calls exactly `method`, with a non-null receiver first if it has one. The caller has initialized its class, and
    /// vouches for the classes of the references.
    pub fn call(&mut self, method: &Method, arguments: &[Value]) -> Result<Value> {
        let Signature { arguments: kinds, result } = method.signature();
        let fits = kinds.len() == arguments.len()
            && kinds.iter().zip(arguments).all(|(kind, it)| kind.stack_kind() == it.kind());
        assert!(fits, "{arguments:?} do not fit {method:?}");
        // SAFETY: the values are of the method's kinds, and the caller vouches for their classes.
        let bits = unsafe { self.call_with_bits(method, |thread, index| arguments[index].to_bits(thread)) }?;
        // SAFETY: the method has returned a value of its result's kind, and no safepoint has passed since.
        Ok(unsafe { Value::from_bits(self, *result, bits) })
    }

    /// The same with values as registers hold them. A reference is an address, which is good until the next safepoint.
    ///
    /// # Safety
    /// `argument` must give a value of the right type for each index, extended as the calling convention asks.
    #[inline]
    pub unsafe fn call_with_bits(
        &mut self,
        method: &Method,
        mut argument: impl FnMut(&Self, usize) -> u64,
    ) -> Result<u64> {
        debug_assert!(self.pending_exception().is_none(), "{method} is called with an exception pending");
        let (signature, mut call) = (method.signature(), OutgoingCall::new(method.entry(), method.cell()));
        // From here to the callee's own frame there is no safepoint, so the raw references stay good.
        for (index, &kind) in signature.arguments.iter().enumerate() {
            call.add(kind, argument(self, index));
        }
        // The caller may be native code with a mode of its own.
        // SAFETY: the entry takes these arguments by the Java convention.
        float_mode::with_standard(|| unsafe { self.run_java(&mut call) });
        self.check_exception().map(|()| call.result(signature.result))
    }

    /// Starts a new segment of Java frames.
    ///
    /// # Safety
    /// The call must be one of generated code, with the arguments that it takes.
    #[inline(always)]
    pub(crate) unsafe fn run_java(&mut self, call: &mut OutgoingCall) {
        let shared = self.shared;
        self.local().outer_anchors.borrow_mut().push(shared.anchor.load(Relaxed));
        // SAFETY: the caller's contract, and this is the running thread's own state.
        unsafe { call.run(vm().stubs(), std::ptr::from_ref(shared).addr()) };
        shared.anchor.store(self.local().outer_anchors.borrow_mut().pop().expect("pushed above"), Relaxed);
    }

    /// Calls what the class of the first argument selects for `method`.
    pub fn call_virtual(&mut self, method: &Method, arguments: &[Value]) -> Result<Value> {
        let Some(receiver) = arguments[0].reference() else {
            return Err(self.throw_plain(crate::lang::names::NULL_POINTER));
        };
        let selected = self.select(receiver, method)?;
        self.call(&selected, arguments)
    }

    /// What a virtual or interface call of `method` runs on this receiver.
    #[inline]
    pub fn select(&mut self, receiver: Handle, method: &Method) -> Result<Kept<Method>> {
        receiver.get(self).class().select(method).map(Method::keep).map_err(|fault| fault.throw(self))
    }

    /// Makes an instance of the constructor's class, which is concrete and initialized, and runs the constructor on it.
    pub fn construct(&mut self, constructor: &Method, arguments: &[Value]) -> Result<Handle> {
        let object = self.new_instance(constructor.class())?;
        let arguments: SmallVec<[Value; 8]> = std::iter::once(object.into()).chain(arguments.iter().copied()).collect();
        self.call(constructor, &arguments).map(|_| object)
    }

    /// Calls a C function without holding up safepoints, and returns the raw bits of its result. A pointer is a `Long`.
    ///
    /// # Safety
    /// `function` must take arguments of these kinds, and be sound to call with these values.
    pub unsafe fn call_c(
        &mut self,
        function: usize,
        arguments: impl Iterator<Item = (Kind, u64)>,
        result: Kind,
    ) -> u64 {
        let mut call = OutgoingCall::new(function, 0);
        arguments.for_each(|(kind, bits)| call.add(kind, bits));
        // SAFETY: the Java convention passes arguments as C does, and the caller vouches for the rest.
        self.blocking(|| unsafe { call.run(vm().stubs(), 0) });
        call.result(result)
    }
}
