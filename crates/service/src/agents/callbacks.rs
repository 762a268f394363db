//! Passing the VM's events on to agents.

use super::calls::{Env, Phase, restricted};
use super::capabilities::can;
use super::deferred;
use super::environment::{Environment, ThreadState};
use super::events::Kind;
use super::members::MethodId;
use longship_jdk::jni::boundary::{JavaType, Ref};
use longship_jdk::jni::env_address;
use longship_jdk::threads::ThreadFacts;
use longship_vm::events::{Event, Listener, Location, Notice, Resource, Subscription, Topics};
use longship_vm::{Class, Handle, Method, Thread, Value};
use std::ffi::CString;

struct Agents;

pub(super) static SUBSCRIPTION: Subscription = Subscription::new(&Agents);

thread_local! {
    static IS_REPORTING_ALLOCATION: std::cell::Cell<bool> = const { std::cell::Cell::new(false) };
}

/// An argument of a callback. Each travels as an integer does, a `jvalue` too.
#[derive(Copy, Clone)]
pub(super) enum Argument {
    Word(usize),
    Object(Option<Handle>),
    Jni,
    CurrentThread,
}

use Argument::{CurrentThread, Jni, Object, Word};

/// # Safety
/// The function must take the environment and then these arguments, and whatever they point to must outlast the call.
pub(super) unsafe fn call(function: usize, env: Env, arguments: &[usize]) {
    type Callback = extern "C" fn(usize, usize, usize, usize, usize, usize, usize, usize, usize, usize);
    let [a, b, c, d, e, f, g, h, i] = std::array::from_fn(|index| arguments.get(index).copied().unwrap_or(0));
    // SAFETY: the caller's contract, and a C function ignores arguments beyond its own.
    let function = unsafe { std::mem::transmute::<usize, Callback>(function) };
    function(env.address(), a, b, c, d, e, f, g, h, i);
}

fn callback(env: Env, kind: Kind, thread: Option<u64>) -> Option<usize> {
    env.callback(kind, thread).filter(|_| Phase::of(env).is_among(kind.phases()))
}

/// Calls one agent, if it wants the event. The arguments must be those that JVMTI gives it.
pub(super) fn send_to(thread: &mut Thread, env: Env, kind: Kind, arguments: &[Argument]) {
    let Some(function) = callback(env, kind, Some(thread.id())) else { return };
    let is_primordial = Phase::of(env) < Phase::Start;
    let pass = |thread: &mut Thread| {
        let word = |argument: &Argument| match *argument {
            Word(word) => word,
            Jni | CurrentThread if is_primordial => 0,
            Jni => env_address(),
            CurrentThread => Ref::local(thread, thread.object()).to_bits() as usize,
            Object(object) => Ref::local(thread, object.map(|it| it.get(thread))).to_bits() as usize,
        };
        let words: Vec<_> = arguments.iter().map(word).collect();
        // SAFETY: the agent has registered the function for this event.
        thread.blocking(|| unsafe { call(function, env, &words) });
    };
    thread.scope(|thread| thread.with_local_frame(pass));
    _ = thread.check_exception().map_err(|thrown| thread.catch(thrown));
    thread.heed_suspension();
}

pub(super) fn send(thread: &mut Thread, kind: Kind, arguments: &[Argument]) {
    Environment::all().into_iter().for_each(|env| send_to(thread, env, kind, arguments));
}

fn send_in_pause(kind: Kind) {
    for env in Environment::all() {
        // SAFETY: these events have no other argument.
        callback(env, kind, None).inspect(|&function| restricted(|| unsafe { call(function, env, &[]) }));
    }
}

fn method(method: &Method) -> Argument {
    Word(MethodId::of(method).0)
}

fn place(at: Location<'_>) -> [Argument; 2] {
    [method(at.method), Word(at.bci.map_or(usize::MAX, usize::from))]
}

fn mirror(thread: &Thread, class: &Class) -> Argument {
    Object(Some(class.mirror_handle(thread)))
}

fn jvalue(thread: &Thread, value: Value) -> Argument {
    if let Value::Reference(object) = value { Object(object) } else { Word(value.to_bits(thread) as usize) }
}

fn allocation(thread: &Thread, object: Handle) -> Vec<Argument> {
    vec![Object(Some(object)), mirror(thread, object.get(thread).class()), Word(object.get(thread).size())]
}

fn report_exhaustion(thread: &mut Thread, resource: Resource, message: &str) {
    const THROWS_ERROR: usize = 1;
    let flags = THROWS_ERROR
        | [(Resource::Heap, 2), (Resource::Threads, 4)].iter().find(|it| it.0 == resource).map_or(0, |it| it.1);
    let message = CString::new(message).unwrap_or_default();
    send(thread, Kind::Exhaustion, &[Jni, Word(flags), Word(0), Word(message.as_ptr().expose_provenance())]);
}

impl Listener for Agents {
    fn hear(&self, thread: &mut Thread, event: Event<'_>) {
        // The VM's own threads have no part in the program.
        if thread.object().is_none() && Phase::current() > Phase::Primordial {
            return;
        }
        // A thread that is attaching runs the constructor of its own object, and is not alive before that returns.
        if event.topic() == Topics::DEBUGGING && thread.carrier_object().is_none_or(|it| ThreadFacts(it).state() == 0) {
            return;
        }
        // What a callback allocates would have it called again.
        let is_allocation = matches!(event, Event::NativeAllocation(_));
        if is_allocation && IS_REPORTING_ALLOCATION.replace(true) {
            return;
        }
        let mut only = None;
        let (kind, arguments): (_, Vec<_>) = match event {
            Event::ThreadStart => (Kind::ThreadStart, Vec::new()),
            Event::ThreadEnd => (Kind::ThreadEnd, Vec::new()),
            Event::VirtualThreadStart => (Kind::VirtualThreadStart, Vec::new()),
            Event::VirtualThreadEnd => (Kind::VirtualThreadEnd, Vec::new()),
            Event::ClassLoad { .. } | Event::ClassPrepare(_) if Phase::current() < Phase::EarlyStart => return,
            Event::ClassLoad { class, .. } => (Kind::ClassLoad, vec![mirror(thread, class)]),
            Event::ClassPrepare(class) => (Kind::ClassPrepare, vec![mirror(thread, class)]),
            Event::Contention(object) => (Kind::Contention, vec![Object(Some(object))]),
            Event::ContentionEnd { object, .. } => (Kind::ContentionEnd, vec![Object(Some(object))]),
            Event::Wait { object, timeout } => {
                (Kind::Wait, vec![Object(Some(object)), Word(timeout.unwrap_or_default().as_millis() as usize)])
            }
            Event::WaitEnd { object, has_timed_out, .. } => {
                (Kind::WaitEnd, vec![Object(Some(object)), Word(has_timed_out.into())])
            }
            Event::ParkEnd { .. } => return,
            Event::SampledObject(object) => (Kind::SampledObject, allocation(thread, object)),
            Event::NativeAllocation(object) => (Kind::NativeAllocation, allocation(thread, object)),
            Event::Exhaustion { resource, message } => return report_exhaustion(thread, resource, message),
            Event::NativeBinding { method: bound, function } => (
                Kind::NativeBinding,
                vec![method(bound), Word(function.get()), Word(function.as_ptr().expose_provenance())],
            ),
            Event::Step(at) => (Kind::Step, place(at).into()),
            Event::Breakpoint(at) => (Kind::Breakpoint, place(at).into()),
            Event::FieldAccess { at, field, object, value } => {
                let id = Word(std::ptr::from_ref(field).expose_provenance());
                let read = [&place(at)[..], &[mirror(thread, field.class()), Object(object), id]].concat();
                let letter = field.field_type().descriptor().0[0];
                let written = |value| [Word(if letter == b'[' { b'L' } else { letter }.into()), jvalue(thread, value)];
                match value {
                    Some(value) => (Kind::FieldWrite, [&read[..], &written(value)].concat()),
                    None => (Kind::FieldRead, read),
                }
            }
            Event::MethodEntry(entered) => (Kind::MethodEntry, vec![method(entered)]),
            Event::MethodExit { method: left, result } => {
                let value = jvalue(thread, result.unwrap_or(Value::Void));
                (Kind::MethodExit, vec![method(left), Word(result.is_none().into()), value])
            }
            Event::FramePop { method: left, is_by_exception, requester } => {
                only = Some(requester);
                (Kind::FramePop, vec![method(left), Word(is_by_exception.into())])
            }
            Event::Throw { exception, at, handler } => {
                let handler = handler.map_or([Word(0), Word(usize::MAX)], place);
                (Kind::Exception, [&place(at)[..], &[Object(Some(exception))], &handler].concat())
            }
            Event::Catch { exception, at } => (Kind::Catch, [&place(at)[..], &[Object(Some(exception))]].concat()),
        };
        let arguments = [&[Jni, CurrentThread], &arguments[..]].concat();
        for env in Environment::all().into_iter().filter(|env| only.is_none_or(|it| it == env.address())) {
            send_to(thread, env, kind, &arguments);
            if let Kind::ThreadEnd | Kind::VirtualThreadEnd = kind {
                env.state.lock().change_thread(thread.id(), |state| *state = ThreadState::default());
            }
        }
        if is_allocation {
            IS_REPORTING_ALLOCATION.set(false);
        }
    }

    fn note(&self, notice: Notice<'_>) {
        match notice {
            Notice::PauseStart => send_in_pause(Kind::PauseStart),
            Notice::PauseEnd => send_in_pause(Kind::PauseEnd),
            Notice::Collection(collection) if Environment::all().iter().any(|env| env.can(can::TAG_OBJECTS)) => {
                deferred::after_collection(collection.has_collected_old)
            }
            Notice::CodeInstalled(code) => deferred::after_installation(code),
            Notice::CodeFreed(start) => deferred::after_freeing(start),
            _ => {}
        }
    }
}
