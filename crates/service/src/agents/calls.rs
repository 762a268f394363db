//! What all JVMTI functions share: the checks of the phase and the capability, entering the VM, and handing results over.
//!
//! As with JNI, the types of a function's parameters carry the caller's duties.

use super::capabilities::can;
use super::environment::Environment;
use super::status::{Outcome, Status, require};
use longship_jdk::jni::Function;
use longship_jdk::jni::boundary::{Items, Out, Ref, with_exception_aside};
use longship_vm::{Handle, Obj, Thread};
use std::cell::{Cell, RefCell};
use std::ffi::c_char;
use std::sync::atomic::{AtomicU8, Ordering::SeqCst};

pub(super) type Env = &'static Environment;

#[derive(Copy, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Phase {
    OnLoad,
    Primordial,
    /// The start phase for those who have asked to have it before the module system, and the primordial one for the others.
    EarlyStart,
    Start,
    Live,
    Dead,
}

static PHASE: AtomicU8 = AtomicU8::new(Phase::OnLoad as u8);

/// Sets of phases.
pub(super) const ON_LOAD: u8 = 1 << Phase::OnLoad as u8;
pub(super) const LIVE: u8 = 1 << Phase::Live as u8;
pub(super) const STARTED: u8 = 1 << Phase::Start as u8 | LIVE;
pub(super) const ANY: u8 = u8::MAX;

impl Phase {
    pub fn current() -> Self {
        [Self::OnLoad, Self::Primordial, Self::EarlyStart, Self::Start, Self::Live, Self::Dead]
            [PHASE.load(SeqCst) as usize]
    }

    /// False if it has begun before.
    pub fn begin(self) -> bool {
        PHASE.fetch_max(self as u8, SeqCst) < self as u8
    }

    pub fn of(env: Env) -> Self {
        match Self::current() {
            Self::EarlyStart if env.can(can::START_EARLY) => Self::Start,
            Self::EarlyStart => Self::Primordial,
            phase => phase,
        }
    }

    pub fn is_among(self, phases: u8) -> bool {
        phases & 1 << self as u8 != 0
    }
}

thread_local! {
    static IS_RESTRICTED: Cell<bool> = const { Cell::new(false) };
}

/// Runs callbacks during which the world is stopped, or may be, so that the thread must not enter the VM.
pub(super) fn restricted<R>(callbacks: impl FnOnce() -> R) -> R {
    let was_restricted = IS_RESTRICTED.replace(true);
    let result = callbacks();
    IS_RESTRICTED.set(was_restricted);
    result
}

pub(super) fn may_enter() -> bool {
    Thread::is_attached() && !IS_RESTRICTED.get()
}

/// Runs `body` in the VM, for a function that any thread may call at any time. `None` if this one cannot enter now.
pub(super) fn try_enter<R>(body: impl FnOnce(&mut Thread) -> R) -> Option<R> {
    // SAFETY: only native code calls JVMTI, and outside restricted callbacks an attached thread runs that inside `blocking`.
    may_enter().then(|| unsafe { Thread::reenter(body) })
}

/// A call of a function that runs in the VM.
pub(super) struct Call {
    pub env: Env,
    /// The places that are to get local references, once the function's own handles have been released.
    results: RefCell<Vec<(*mut Ref, Handle)>>,
}

impl Call {
    /// # Safety
    /// `place` must be writable until the function returns.
    pub unsafe fn refer(&self, thread: &Thread, place: *mut Ref, object: Option<Obj<'_>>) {
        // SAFETY: the caller's contract.
        unsafe { place.write(Ref::default()) };
        self.results.borrow_mut().extend(object.map(|object| (place, thread.handle(object))));
    }

    pub fn give_object(&self, thread: &Thread, result: Out<Ref>, object: Option<Obj<'_>>) -> Outcome {
        // SAFETY: a result that is not null is room for one value.
        need(&result).map(|()| unsafe { self.refer(thread, result.as_ptr(), object) })
    }

    /// An array of local references, for the agent to deallocate.
    pub fn objects(&self, thread: &Thread, objects: &[Obj<'_>]) -> Outcome<*mut Ref> {
        let array = hand_over(&vec![Ref::default(); objects.len()])?;
        // SAFETY: the array has a place for each.
        objects.iter().enumerate().for_each(|(index, &it)| unsafe { self.refer(thread, array.add(index), Some(it)) });
        Ok(array)
    }

    pub fn give_objects(
        &self,
        thread: &Thread,
        objects: &[Obj<'_>],
        count: Out<i32>,
        result: Out<*mut Ref>,
    ) -> Outcome {
        need(&count).and(need(&result))?;
        result.set(self.objects(thread, objects)?);
        give(count, objects.len() as i32)
    }

    fn run(env: Env, body: impl FnOnce(&mut Thread, &Self) -> Outcome) -> Outcome {
        let in_scope = |thread: &mut Thread| {
            let (call, mark) = (Self { env, results: RefCell::default() }, thread.handle_mark());
            let outcome = with_exception_aside(thread, |thread| Ok(body(thread, &call))).expect("none is passed on");
            thread.heed_suspension();
            let results: Vec<_> = call.results.take().into_iter().map(|(place, it)| (place, it.get(thread))).collect();
            thread.release_handles(mark);
            // SAFETY: the contract of `refer`.
            results.into_iter().for_each(|(place, object)| unsafe { place.write(Ref::local(thread, Some(object))) });
            outcome
        };
        try_enter(in_scope).unwrap_or(Err(Status::UnattachedThread))
    }
}

pub(super) fn need<T>(result: &Out<T>) -> Outcome {
    require(!result.as_ptr().is_null(), Status::NullPointer)
}

pub(super) fn give<T>(result: Out<T>, value: T) -> Outcome {
    need(&result).map(|()| result.set(value))
}

/// A copy, for the agent to deallocate. Null if there are no items.
pub(super) fn hand_over<T: Copy>(items: &[T]) -> Outcome<*mut T> {
    if items.is_empty() {
        return Ok(std::ptr::null_mut());
    }
    // SAFETY: any size may be asked for.
    let memory = unsafe { libc::malloc(size_of_val(items)) }.cast::<T>();
    require(!memory.is_null(), Status::OutOfMemory)?;
    // SAFETY: there is room for them all.
    unsafe { memory.copy_from_nonoverlapping(items.as_ptr(), items.len()) };
    Ok(memory)
}

pub(super) fn c_string(text: &[u8]) -> Outcome<*mut c_char> {
    hand_over(&[text, &[0]].concat()).map(<*mut u8>::cast)
}

pub(super) fn give_list<T: Copy>(items: &[T], count: Out<i32>, result: Out<*mut T>) -> Outcome {
    need(&count).and(need(&result))?;
    result.set(hand_over(items)?);
    give(count, items.len() as i32)
}

pub(super) fn give_text(result: Out<*mut c_char>, text: &[u8]) -> Outcome {
    need(&result).and_then(|()| offer_text(result, Some(text)))
}

/// For a result that the agent need not ask for.
pub(super) fn offer_text(result: Out<*mut c_char>, text: Option<&[u8]>) -> Outcome {
    if need(&result).is_ok() {
        result.set(text.map_or(Ok(std::ptr::null_mut()), c_string)?);
    }
    Ok(())
}

/// # Safety
/// Unless it is null, the array must have `count` items, as JVMTI obliges the caller to see to.
pub(super) unsafe fn items<T>(items: &Items<T>, count: i32) -> Outcome<&[T]> {
    require(count >= 0, Status::IllegalArgument)?;
    // SAFETY: the caller's contract.
    let items = unsafe { items.first(count) };
    require(items.len() == count as usize, Status::NullPointer).map(|()| items)
}

fn admit(address: usize, phases: u8, capability: u64) -> Outcome<Env> {
    let env = Environment::at(address).ok_or(Status::InvalidEnvironment)?;
    require(Phase::of(env).is_among(phases), Status::WrongPhase)?;
    require(capability == 0 || env.can(capability), Status::MustPossessCapability).map(|()| env)
}

/// The one value of a function's type.
fn item<F: Copy>() -> F {
    const { assert!(size_of::<F>() == 0) };
    // SAFETY: a type without bytes that has a value, as `entry` has been shown, has only that one.
    unsafe { std::mem::zeroed() }
}

/// A Rust function that serves a function of JVMTI whose parameters, after the environment, are `A`.
pub(super) trait Entry<A>: Copy {
    /// A C function that first checks the phase and, unless it is 0, the capability.
    fn entry<const PHASES: u8, const CAPABILITY: u64>(self) -> Function;
}

macro_rules! entries {
    () => {
        entries!(@);
    };
    ($first:ident $first_name:ident $($type:ident $name:ident)*) => {
        entries!(@ $first $first_name $($type $name)*);
        entries!($($type $name)*);
    };
    (@ $($type:ident $name:ident)*) => {
        /// It runs outside the VM, on any thread.
        impl<F: Fn(Env, $($type),*) -> Outcome + Copy, $($type),*> Entry<(Env, ($($type,)*))> for F {
            fn entry<const PHASES: u8, const CAPABILITY: u64>(self) -> Function {
                extern "C" fn serve<F, const PHASES: u8, const CAPABILITY: u64, $($type),*>(env: usize, $($name: $type),*) -> Status
                where
                    F: Fn(Env, $($type),*) -> Outcome + Copy,
                {
                    Status::of(admit(env, PHASES, CAPABILITY).and_then(|env| item::<F>()(env, $($name),*)))
                }
                Function(serve::<F, PHASES, CAPABILITY, $($type),*> as _)
            }
        }

        impl<F: Fn(&mut Thread, &Call, $($type),*) -> Outcome + Copy, $($type),*> Entry<(Call, ($($type,)*))> for F {
            fn entry<const PHASES: u8, const CAPABILITY: u64>(self) -> Function {
                extern "C" fn serve<F, const PHASES: u8, const CAPABILITY: u64, $($type),*>(env: usize, $($name: $type),*) -> Status
                where
                    F: Fn(&mut Thread, &Call, $($type),*) -> Outcome + Copy,
                {
                    let run = |env| Call::run(env, |thread, call| item::<F>()(thread, call, $($name),*));
                    Status::of(admit(env, PHASES, CAPABILITY).and_then(run))
                }
                Function(serve::<F, PHASES, CAPABILITY, $($type),*> as _)
            }
        }
    };
}

entries!(A a B b C c D d E e);
