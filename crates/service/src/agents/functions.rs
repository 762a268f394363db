//! The functions of JVMTI that `libinstrument` calls. As with JNI, the types of their parameters carry the caller's duties.

use super::environment::{
    CAN_REDEFINE, CAN_RETRANSFORM, CAN_SET_NATIVE_PREFIX, Callbacks, Environment, POTENTIAL_CAPABILITIES,
};
use super::status::{Outcome, Status};
use super::transformation::revise;
use longship_jdk::boot;
use longship_jdk::jni::Function;
use longship_jdk::jni::boundary::{Items, Out, Ref, Text, with_exception_aside};
use longship_vm::Kept;
use longship_vm::lang::known::CLASS;
use longship_vm::{Class, ClassKey, Loader, MethodKey, Thread, console, vm};
use std::cell::RefCell;
use std::ffi::c_void;
use std::sync::LazyLock;

static CLASS_LOADER: ClassKey = ClassKey::new("java/lang/ClassLoader");
static SYSTEM_LOADER: MethodKey = MethodKey::new(&CLASS_LOADER, "getSystemClassLoader", "()Ljava/lang/ClassLoader;");

const EVENT_VM_INIT: i32 = 50;
const EVENT_CLASS_FILE_LOAD_HOOK: i32 = 54;
const PHASE_ONLOAD: i32 = 1;
const PHASE_LIVE: i32 = 4;

/// A `jvmtiInterface_1_`.
pub(super) type Table = [Function; 156];
type Capabilities = [u32; 4];
type Env = &'static Environment;

pub(super) fn table() -> &'static Table {
    static TABLE: LazyLock<Table> = LazyLock::new(|| {
        // By the numbers that the specification gives them, which start at 1.
        let present: [(usize, *const c_void); _] = [
            (2, set_event_notification_mode as _),
            (40, named_module as _),
            (45, is_modifiable_class as _),
            (46, allocate as _),
            (47, deallocate as _),
            (74, set_native_method_prefixes as _),
            (78, loaded_classes as _),
            (79, class_loader_classes as _),
            (87, redefine_classes as _),
            (89, capabilities as _),
            (102, thread_local_storage as _),
            (103, set_thread_local_storage as _),
            (122, set_event_callbacks as _),
            (127, dispose as _),
            (133, phase as _),
            (140, potential_capabilities as _),
            (142, add_capabilities as _),
            (147, environment_local_storage as _),
            (148, set_environment_local_storage as _),
            (149, add_to_boot_search as _),
            (151, add_to_system_search as _),
            (152, retransform_classes as _),
            (154, object_size as _),
        ];
        let mut table = [Function(absent as _); _];
        present.into_iter().for_each(|(number, function)| table[number - 1] = Function(function));
        table
    });
    &TABLE
}

/// A C function may ignore its arguments, so this one stands in for all the others.
extern "C" fn absent() -> Status {
    console::warn("native code has called a JVMTI function that java.lang.instrument does not need");
    Status::NotAvailable
}

/// Runs `body` in the VM. The handles that it takes become local references.
fn enter(body: impl FnOnce(&mut Thread) -> Outcome) -> Status {
    if !boot::is_booted() || !Thread::is_attached() {
        return Status::WrongPhase;
    }
    // SAFETY: only native code has an environment, and this thread is attached.
    let outcome = unsafe { Thread::reenter(|thread| with_exception_aside(thread, |thread| Ok(body(thread)))) };
    Status::of(outcome.expect("no exception is passed on"))
}

fn require(environment: Env, capability: u64) -> Outcome {
    if environment.can(capability) { Ok(()) } else { Err(Status::MustPossessCapability) }
}

fn class_of(thread: &Thread, mirror: Ref) -> Outcome<Kept<Class>> {
    mirror
        .object(thread)
        .filter(|&object| CLASS.has_instance(object))
        .map(|mirror| Class::of_mirror(mirror).keep())
        .ok_or(Status::InvalidClass)
}

fn answer<T>(place: Out<T>, value: T) -> Status {
    place.set(value);
    Status::Done
}

extern "C" fn phase(_: Env, result: Out<i32>) -> Status {
    answer(result, if boot::is_booted() { PHASE_LIVE } else { PHASE_ONLOAD })
}

extern "C" fn dispose(environment: Env) -> Status {
    environment.dispose();
    Status::Done
}

extern "C" fn allocate(_: Env, size: i64, result: Out<*mut c_void>) -> Status {
    let Ok(size) = usize::try_from(size) else { return Status::IllegalArgument };
    // SAFETY: any size may be asked for.
    let memory = unsafe { libc::malloc(size.max(1)) };
    if memory.is_null() { Status::OutOfMemory } else { answer(result, memory) }
}

/// # Safety
/// `memory` must be null or come from JVMTI, and not be used again.
unsafe extern "C" fn deallocate(_: Env, memory: *mut c_void) -> Status {
    // SAFETY: the caller's contract.
    unsafe { libc::free(memory) };
    Status::Done
}

fn spell(capabilities: u64) -> Capabilities {
    [capabilities as u32, (capabilities >> 32) as u32, 0, 0]
}

extern "C" fn potential_capabilities(_: Env, result: Out<Capabilities>) -> Status {
    answer(result, spell(POTENTIAL_CAPABILITIES))
}

extern "C" fn capabilities(environment: Env, result: Out<Capabilities>) -> Status {
    answer(result, spell(environment.state.lock().capabilities))
}

extern "C" fn add_capabilities(environment: Env, wanted: &Capabilities) -> Status {
    let wanted = u64::from(wanted[0]) | u64::from(wanted[1]) << 32;
    if wanted & !POTENTIAL_CAPABILITIES != 0 {
        return Status::NotAvailable;
    }
    environment.state.lock().capabilities |= wanted;
    Status::Done
}

extern "C" fn set_event_callbacks(environment: Env, callbacks: Option<&Callbacks>, size: i32) -> Status {
    if callbacks.is_some() && size < size_of::<Callbacks>() as i32 {
        return Status::IllegalArgument;
    }
    environment.state.lock().callbacks = callbacks.copied().unwrap_or_default();
    Status::Done
}

extern "C" fn set_event_notification_mode(environment: Env, mode: i32, event: i32, only_thread: usize) -> Status {
    let mut state = environment.state.lock();
    match (event, only_thread) {
        (EVENT_VM_INIT, 0) => state.wants_start = mode != 0,
        (EVENT_CLASS_FILE_LOAD_HOOK, 0) => state.wants_class_files = mode != 0,
        _ => return Status::NotAvailable,
    }
    Status::Done
}

extern "C" fn environment_local_storage(environment: Env, result: Out<usize>) -> Status {
    answer(result, environment.state.lock().storage)
}

extern "C" fn set_environment_local_storage(environment: Env, word: usize) -> Status {
    environment.state.lock().storage = word;
    Status::Done
}

thread_local! {
    /// The words that are not 0, with their environments. `libinstrument` keeps one only for the length of a callback, during
    /// which a virtual thread stays on its carrier.
    static THREAD_STORAGE: RefCell<Vec<(Env, usize)>> = const { RefCell::new(Vec::new()) };
}

extern "C" fn thread_local_storage(environment: Env, other_thread: usize, result: Out<usize>) -> Status {
    let find = |all: &RefCell<Vec<(Env, usize)>>| {
        all.borrow().iter().find_map(|&(owner, word)| std::ptr::eq(owner, environment).then_some(word))
    };
    let word = THREAD_STORAGE.try_with(find).ok().flatten();
    if other_thread == 0 { answer(result, word.unwrap_or(0)) } else { Status::NotAvailable }
}

extern "C" fn set_thread_local_storage(environment: Env, other_thread: usize, word: usize) -> Status {
    let set = |all: &RefCell<Vec<(Env, usize)>>| {
        all.borrow_mut().retain(|&(owner, _)| !std::ptr::eq(owner, environment));
        all.borrow_mut().extend((word != 0).then_some((environment, word)));
    };
    if other_thread == 0 && THREAD_STORAGE.try_with(set).is_ok() { Status::Done } else { Status::NotAvailable }
}

extern "C" fn set_native_method_prefixes(environment: Env, count: i32, prefixes: Items<Text>) -> Status {
    Status::of(require(environment, CAN_SET_NATIVE_PREFIX).map(|()| {
        // SAFETY: JVMTI obliges the caller to pass that many.
        let prefixes = unsafe { prefixes.first(count) }.iter().filter_map(Text::as_name);
        environment.state.lock().native_prefixes = prefixes.map(|prefix| prefix.0.to_vec()).collect();
    }))
}

extern "C" fn add_to_boot_search(_: Env, path: Text) -> Status {
    let Some(path) = path.as_c_str() else { return Status::NullPointer };
    let is_added = boot::image().boot_path().append(&path.to_string_lossy(), boot::is_booted());
    if is_added { Status::Done } else { Status::IllegalArgument }
}

extern "C" fn add_to_system_search(_: Env, path: Text) -> Status {
    let Some(path) = path.as_c_str() else { return Status::NullPointer };
    let append = |thread: &mut Thread| {
        let loader = SYSTEM_LOADER.call(thread, &[])?.reference().expect("there is a system class loader");
        let class = loader.get(thread).class().keep();
        let method = class.find_method("appendToClassPathForInstrumentation".into(), "(Ljava/lang/String;)V".into());
        let method = method.map_err(|fault| fault.throw(thread))?;
        let path = thread.new_string(&path.to_string_lossy())?;
        thread.call_virtual(method, &[loader.into(), path.into()]).map(drop)
    };
    enter(|thread| {
        thread.scope(|thread| {
            append(thread).map_err(|thrown| Status::of_exception(thread, thrown, Status::ClassLoaderUnsupported))
        })
    })
}

extern "C" fn named_module(_: Env, loader: Ref, package: Text, result: Out<Ref>) -> Status {
    enter(|thread| {
        let module =
            Loader::of(loader.object(thread)).modules.with_package(package.as_name().ok_or(Status::NullPointer)?);
        result.set(Ref::local(thread, module.object(thread)));
        Ok(())
    })
}

extern "C" fn object_size(_: Env, object: Ref, result: Out<i64>) -> Status {
    enter(|thread| object.object(thread).map(|object| result.set(object.size() as i64)).ok_or(Status::NullPointer))
}

extern "C" fn is_modifiable_class(_: Env, class: Ref, result: Out<bool>) -> Status {
    enter(|thread| class_of(thread, class).map(|class| result.set(class.is_modifiable())))
}

/// Hands the classes over as local references, in memory that the caller deallocates.
fn list(thread: &Thread, classes: &[&Class], count: Out<i32>, result: Out<*mut Ref>) -> Outcome {
    // SAFETY: any size may be asked for.
    let memory = unsafe { libc::calloc(classes.len().max(1), size_of::<Ref>()) }.cast::<Ref>();
    if memory.is_null() {
        return Err(Status::OutOfMemory);
    }
    for (index, class) in classes.iter().enumerate() {
        // SAFETY: there is room for a reference to each class.
        unsafe { memory.add(index).write(Ref::local(thread, Some(class.mirror(thread)))) };
    }
    count.set(classes.len() as i32);
    result.set(memory);
    Ok(())
}

extern "C" fn loaded_classes(_: Env, count: Out<i32>, result: Out<*mut Ref>) -> Status {
    enter(|thread| list(thread, &vm().classes.all(thread), count, result))
}

extern "C" fn class_loader_classes(_: Env, loader: Ref, count: Out<i32>, result: Out<*mut Ref>) -> Status {
    enter(|thread| {
        let (loader, mut classes) = (Loader::of(loader.object(thread)), vm().classes.all(thread));
        classes.retain(|&class| loader.find_loaded(class.name()) == Some(class));
        list(thread, &classes, count, result)
    })
}

/// A `jvmtiClassDefinition`.
#[repr(C)]
struct NewDefinition {
    class: Ref,
    length: i32,
    bytes: Items<u8>,
}

extern "C" fn redefine_classes(environment: Env, count: i32, definitions: Items<NewDefinition>) -> Status {
    enter(|thread| {
        require(environment, CAN_REDEFINE)?;
        // SAFETY: JVMTI obliges the caller to pass that many definitions, and that many bytes in each.
        let requests = unsafe {
            let read = |it: &NewDefinition| Ok((class_of(thread, it.class)?, Some(it.bytes.first(it.length).to_vec())));
            definitions.first(count).iter().map(read).collect::<Outcome<_>>()?
        };
        thread.scope(|thread| revise(thread, requests))
    })
}

extern "C" fn retransform_classes(environment: Env, count: i32, classes: Items<Ref>) -> Status {
    enter(|thread| {
        require(environment, CAN_RETRANSFORM)?;
        // SAFETY: JVMTI obliges the caller to pass that many.
        let classes = unsafe { classes.first(count) };
        let requests = classes.iter().map(|&class| Ok((class_of(thread, class)?, None))).collect::<Outcome<_>>()?;
        thread.scope(|thread| revise(thread, requests))
    })
}
