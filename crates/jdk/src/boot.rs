//! The JDK's boot sequence, and its end.

use crate::image::Image;
use crate::natives::builtin::builtin;
use crate::{boot_layer, threads};
use longship_flags::Launch;
use longship_vm::lang::{known, string};
use longship_vm::{ClassKey, FieldKey, MethodKey, NativeMethod, Result, Thread, Thrown, vm};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

pub(crate) static SYSTEM: ClassKey = ClassKey::new("java/lang/System");
static INIT_PHASE_1: MethodKey = MethodKey::new(&SYSTEM, "initPhase1", "()V");
static INIT_PHASE_2: MethodKey = MethodKey::new(&SYSTEM, "initPhase2", "(ZZ)I");
static INIT_PHASE_3: MethodKey = MethodKey::new(&SYSTEM, "initPhase3", "()V");

static SHUTDOWN: ClassKey = ClassKey::new("java/lang/Shutdown");
static RUN_SHUTDOWN_HOOKS: MethodKey = MethodKey::new(&SHUTDOWN, "shutdown", "()V");

static UNSAFE_CONSTANTS: ClassKey = ClassKey::new("jdk/internal/misc/UnsafeConstants");
static ADDRESS_SIZE: FieldKey<i32> = FieldKey::new(&UNSAFE_CONSTANTS, "ADDRESS_SIZE0");
static PAGE_SIZE: FieldKey<i32> = FieldKey::new(&UNSAFE_CONSTANTS, "PAGE_SIZE");
static BIG_ENDIAN: FieldKey<bool> = FieldKey::new(&UNSAFE_CONSTANTS, "BIG_ENDIAN");
static UNALIGNED_ACCESS: FieldKey<bool> = FieldKey::new(&UNSAFE_CONSTANTS, "UNALIGNED_ACCESS");

static STARTED_WITH: OnceLock<(Launch, Image)> = OnceLock::new();

static IS_BOOTED: AtomicBool = AtomicBool::new(false);

/// Whether the class library is ready for any call.
pub fn is_booted() -> bool {
    IS_BOOTED.load(SeqCst)
}

/// Keeps the command line and the JDK's image for the rest of the run.
pub(crate) fn record(launch: Launch, image: Image) -> &'static Launch {
    &STARTED_WITH.get_or_init(|| (launch, image)).0
}

fn started_with() -> &'static (Launch, Image) {
    STARTED_WITH.get().expect("the launch is recorded before the VM starts")
}

pub fn launch() -> &'static Launch {
    &started_with().0
}

pub fn image() -> &'static Image {
    &started_with().1
}

fn initialize(thread: &mut Thread, classes: &[&str]) -> Result<()> {
    classes.iter().try_for_each(|&name| vm().classes.boot_loader().load(thread, name.into())?.initialize(thread))
}

fn describe_machine(thread: &mut Thread) -> Result<()> {
    let constants = UNSAFE_CONSTANTS.initialized(thread)?.mirror(thread);
    ADDRESS_SIZE.set(constants, size_of::<usize>() as i32);
    PAGE_SIZE.set(constants, longship_vm::page_size() as i32);
    BIG_ENDIAN.set(constants, cfg!(target_endian = "big"));
    UNALIGNED_ACCESS.set(constants, true);
    Ok(())
}

/// Brings the library up on what becomes the main thread. Returns false if the library has refused, and said why.
pub(crate) fn start(thread: &mut Thread) -> Result<bool> {
    vm().classes.bootstrap(thread)?;
    describe_machine(thread)?;
    for class in [&known::STRING, &SYSTEM, &known::CLASS] {
        class.initialized(thread)?;
    }
    threads::adopt_main(thread)?;
    thread.prepare_errors()?;
    // The library takes for granted that these have published their internals to each other.
    initialize(thread, &["java/lang/Module", "java/lang/reflect/Method", "java/lang/ref/Reference"])?;
    crate::jvm::signals::start(thread)?;
    crate::services().note_boot_stage(thread, crate::BootStage::CoreClasses);
    INIT_PHASE_1.call(thread, &[])?;
    // These initialize each other, so two threads that started from different ones could deadlock.
    initialize(
        thread,
        &["java/lang/invoke/MethodHandle", "java/lang/invoke/MemberName", "java/lang/invoke/MethodHandleNatives"],
    )?;
    if !boot_layer::make(thread, |thread| Ok(INIT_PHASE_2.call(thread, &[false.into(), false.into()])?.int() == 0))? {
        return Ok(false);
    }
    // A layer that is restored takes fewer hashes than one that is made. No other thread has this id.
    thread.seed_hashes(1);
    crate::services().note_boot_stage(thread, crate::BootStage::Modules);
    INIT_PHASE_3.call(thread, &[])?;
    IS_BOOTED.store(true, SeqCst);
    Ok(true)
}

/// Takes the pending exception and words it with its causes, from their fields, as the library may not be able to yet.
pub fn describe_exception(thread: &Thread, thrown: Thrown) -> String {
    const MOST_CAUSES: usize = 8;
    let first = thread.catch(thrown).get(thread);
    let chain = std::iter::successors(Some(first), |&exception| {
        known::CAUSE.get(exception).filter(|&cause| cause != exception)
    });
    let lines = chain.take(MOST_CAUSES).map(|exception| match known::DETAIL_MESSAGE.get(exception) {
        Some(message) => format!("{}: {}", exception.class(), string::to_text(message)),
        None => exception.class().to_string(),
    });
    lines.collect::<Vec<_>>().join("\nCaused by: ")
}

/// Ends the main thread, waits for the other threads that are not daemons, and runs the shutdown hooks.
pub(crate) fn shut_down(thread: &mut Thread) -> Result<()> {
    threads::end_main_and_wait(thread);
    // Registering a hook loads the class, so without it there is nothing to run.
    if SHUTDOWN.if_loaded().is_some() || crate::services().awaits_exit() {
        threads::adopt_for_shutdown(thread)?;
        run_shutdown_hooks(thread)?;
    }
    Ok(())
}

pub(crate) fn run_shutdown_hooks(thread: &mut Thread) -> Result<()> {
    RUN_SHUTDOWN_HOOKS.call(thread, &[]).map(drop)
}

pub(crate) fn has_started() -> bool {
    STARTED_WITH.get().is_some()
}

/// Ends the VM. The thread is running, so the code that flags ask about stays as it is.
pub(crate) fn stop(thread: &mut Thread) {
    crate::services().before_exit(thread);
    vm().before_exit();
    // C's exit handlers take apart the libraries that daemon threads use. They may call JNI, as native code does.
    vm().threads.halt_others(thread);
    crate::jni::IS_EXITING.set(true);
}

pub(crate) fn halt(thread: &mut Thread, status: i32) -> ! {
    stop(thread);
    thread.blocking(|| longship_vm::exit(status))
}

pub(crate) fn find(class: &str, name: &str) -> Option<NativeMethod> {
    Some(match (class, name) {
        // Recordings have been written by their shutdown hook.
        ("java/lang/Shutdown", "beforeHalt") => builtin(|_: &mut Thread| Ok(())),
        ("java/lang/Shutdown", "halt0") => {
            builtin(|thread: &mut Thread, status: i32| -> Result<()> { halt(thread, status) })
        }
        _ => return None,
    })
}
