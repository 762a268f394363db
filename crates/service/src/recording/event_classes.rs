//! Registering and instrumenting the classes of events.
//!
//! Registering the first one starts the library's recorder, which takes a good part of a second. So it waits until that asks for them.

use super::buffer::BUFFER;
use longship_vm::lang::event_classes::{self, CONFIGURATION_FIELD, PUBLIC};
use longship_vm::lang::known::CLASS;
use longship_vm::{Class, ClassKey, Field, Handle, MethodKey, Result, Thread, Value, WeakRoot, vm};
use parking_lot::Mutex;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;

static RECORDER: ClassKey = ClassKey::new("jdk/jfr/FlightRecorder");
static REGISTER: MethodKey = MethodKey::new(&RECORDER, "register", "(Ljava/lang/Class;)V");
static REGISTERED: ClassKey = ClassKey::new("jdk/jfr/Registered");
static IS_REGISTERED: MethodKey = MethodKey::new(&REGISTERED, "value", "()Z");
static GET_ANNOTATION: MethodKey =
    MethodKey::new(&CLASS, "getAnnotation", "(Ljava/lang/Class;)Ljava/lang/annotation/Annotation;");
static UPCALLS: ClassKey = ClassKey::new("jdk/jfr/internal/JVMUpcalls");
static INSTRUMENT: MethodKey = MethodKey::new(&UPCALLS, "onRetransform", "(JZZLjava/lang/Class;[B)[B");

static IS_ASKED: AtomicBool = AtomicBool::new(false);

/// The mirrors of the classes that were initialized before.
static WAITING: Mutex<Vec<WeakRoot>> = Mutex::new(Vec::new());

fn configuration_field(class: &Class) -> Option<&Field> {
    // The class may have one of the same name and another type, before it.
    class
        .fields()
        .iter()
        .rfind(|field| field.name() == CONFIGURATION_FIELD)
        .filter(|field| field.is_static() && class.is_event())
}

fn register(thread: &mut Thread, mirror: Handle) -> Result<()> {
    let annotation = REGISTERED.load(thread)?.mirror_handle(thread);
    let annotation = GET_ANNOTATION.call(thread, &[mirror.into(), annotation.into()])?.reference();
    if annotation.map(|it| IS_REGISTERED.call_virtual(thread, &[it.into()])).transpose()?.is_none_or(|it| it.int() != 0)
    {
        REGISTER.call(thread, &[mirror.into()])?;
    }
    Ok(())
}

/// See `Library::register_event_class`. The library registers the JDK's own events itself.
pub(crate) fn register_event_class(thread: &mut Thread, class: &Class) -> Result<()> {
    let is_own = class.module().description().is_some_and(|module| module.name == super::MODULE);
    if is_own || class.is_abstract() || !class.ancestry().any(|it| it.name() == PUBLIC) {
        return Ok(());
    }
    let mut waiting = WAITING.lock();
    if !IS_ASKED.load(SeqCst) {
        if waiting.len() == waiting.capacity() {
            waiting.retain(|it| it.get(thread).is_some());
        }
        waiting.push(WeakRoot::new(class.mirror(thread)));
        return Ok(());
    }
    drop(waiting);
    register(thread, class.mirror_handle(thread))
}

/// One that is still being initialized goes on waiting, as the caller holds a lock that its initializer may need.
fn register_waiting(thread: &mut Thread) {
    IS_ASKED.store(true, SeqCst);
    let is_ready = |it: &mut WeakRoot| it.get(thread).is_none_or(|mirror| Class::of_mirror(mirror).is_initialized());
    let ready: Vec<_> = WAITING.lock().extract_if(.., is_ready).collect();
    let ready: Vec<_> = ready.iter().filter_map(|it| thread.nullable_handle(it.get(thread))).collect();
    for mirror in ready {
        // The program has been using the class without harm, so a flaw in it only keeps its events out.
        _ = thread.scope(|thread| register(thread, mirror)).map_err(|thrown| thread.catch(thrown));
    }
}

pub(super) fn configuration(thread: &mut Thread, class: &Class) -> Result<Option<Handle>> {
    register_waiting(thread);
    // That registers it.
    class.initialize(thread)?;
    Ok(configuration_field(class).and_then(|field| field.read(thread, class.mirror(thread)).reference()))
}

pub(super) fn set_configuration(thread: &mut Thread, class: &Class, configuration: Option<Handle>) -> Result<bool> {
    Ok(configuration_field(class)
        .map(|field| field.write(thread, class.mirror(thread), configuration.into()))
        .is_some())
}

/// An `ArrayList` of the event classes that have been registered.
pub(super) fn all(thread: &mut Thread) -> Result<Handle> {
    static LIST: ClassKey = ClassKey::new("java/util/ArrayList");
    static NEW_LIST: MethodKey = MethodKey::new(&LIST, "<init>", "()V");
    static ADD: MethodKey = MethodKey::new(&LIST, "add", "(Ljava/lang/Object;)Z");
    register_waiting(thread);
    let is_configured = |it: &&Class| {
        configuration_field(it).is_some_and(|field| field.read(thread, it.mirror(thread)).reference().is_some())
    };
    let classes = vm().classes.all(thread).into_iter().filter(is_configured);
    let mirrors: Vec<_> = classes.map(|class| class.mirror_handle(thread)).collect();
    let list = NEW_LIST.construct(thread, &[])?;
    mirrors.into_iter().try_for_each(|mirror| ADD.call(thread, &[list.into(), mirror.into()]).map(drop)).map(|()| list)
}

/// For a class that is being revised: what to define, and what a later retransformation starts from if that is something else.
pub(crate) fn instrument(
    thread: &mut Thread,
    class: &Class,
    bytes: Vec<u8>,
    untransformed: Option<Arc<[u8]>>,
) -> (Vec<u8>, Option<Arc<[u8]>>) {
    let Some(field) = configuration_field(class) else { return (bytes, untransformed) };
    let bytes = event_classes::with_members(&bytes).unwrap_or(bytes);
    if field.read(thread, class.mirror(thread)).reference().is_none() {
        return (bytes, untransformed);
    }
    let instrumented = thread.scope(|thread| {
        let (id, original) = (BUFFER.lock().type_id(class) as i64, thread.new_byte_array(&bytes)?);
        let arguments =
            [Value::from(id), false.into(), false.into(), class.mirror_handle(thread).into(), original.into()];
        let result = INSTRUMENT.call(thread, &arguments)?.reference().expect("the library returns bytes").get(thread);
        Ok(result.bytes(0, result.length()))
    });
    match instrumented.map_err(|thrown| thread.catch(thrown)) {
        Ok(instrumented) => (instrumented, untransformed.or_else(|| Some(bytes.into()))),
        Err(_) => (bytes, untransformed),
    }
}
