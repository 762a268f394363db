//! Running a program from start to exit status.

use crate::image::Image;
use crate::library::Jdk;
use crate::{boot, threads};
use longship_flags::{Action, Launch};
use longship_vm::lang::{known, names, string};
use longship_vm::{Class, ClassKey, FieldKey, Handle, MethodKey, Result, Thread, Thrown, Value, Vm};
use std::ffi::{OsStr, OsString};
use std::fmt::Display;
use std::os::unix::ffi::OsStrExt;

static HELPER: ClassKey = ClassKey::new("sun/launcher/LauncherHelper");
static LOAD_MAIN: MethodKey = MethodKey::new(&HELPER, "checkAndLoadMain", "(ZILjava/lang/String;)Ljava/lang/Class;");
static PLATFORM_STRING: MethodKey = MethodKey::new(&HELPER, "makePlatformString", "(Z[B)Ljava/lang/String;");
static IS_STATIC_MAIN: FieldKey<bool> = FieldKey::new(&HELPER, "isStaticMain");
static IS_NO_ARGUMENT_MAIN: FieldKey<bool> = FieldKey::new(&HELPER, "noArgMain");

static VERSION_PROPS: ClassKey = ClassKey::new("java/lang/VersionProps");
static PRINT_VERSION: MethodKey = MethodKey::new(&VERSION_PROPS, "print", "(Z)V");

/// `LauncherHelper`'s numbers for where the main class comes from.
#[derive(Copy, Clone)]
enum LaunchMode {
    Class = 1,
    Jar = 2,
}

fn refuse(reason: impl Display) -> ! {
    eprintln!("Error occurred during initialization of VM\n{reason}");
    std::process::exit(1)
}

/// Starts the VM, does what the command line asks, and ends the process.
pub fn run(launch: Launch) -> ! {
    let launch = boot::record(launch);
    let image = Image::open(&launch.java_home).unwrap_or_else(|reason| refuse(reason));
    Vm::create(launch.flags.clone(), Box::leak(Box::new(Jdk { image }))).unwrap_or_else(|reason| refuse(reason));
    abort_on_panics();
    // The process's first thread has a stack whose size cannot be chosen.
    let main = Thread::spawn("main", launch.flags.thread_stack_size as usize, |thread| {
        let status = run_to_end(thread, &launch.action);
        boot::halt(thread, status)
    });
    main.unwrap_or_else(|reason| refuse(format_args!("cannot start the main thread: {reason}")));
    loop {
        std::thread::park();
    }
}

/// A thread that died of a panic would leave the others waiting for ever. Only a compiler thread catches its own.
fn abort_on_panics() {
    let report = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        report(panic);
        if !longship_vm::is_compiling() {
            std::process::abort();
        }
    }));
}

fn run_to_end(thread: &mut Thread, action: &Action) -> i32 {
    match thread.scope(boot::start) {
        Ok(true) => {}
        Ok(false) => return 1,
        Err(thrown) => refuse(describe_early_exception(thread, thrown)),
    }
    let outcome = thread.scope(|thread| match action {
        Action::Version => PRINT_VERSION.call(thread, &[true.into()]),
        Action::VersionToStdout => PRINT_VERSION.call(thread, &[false.into()]),
        Action::RunClass { name, arguments } => run_main(thread, LaunchMode::Class, name, arguments),
        Action::RunJar { path, arguments } => run_main(thread, LaunchMode::Jar, path, arguments),
    });
    let status = outcome.map_err(|thrown| threads::report_uncaught(thread, thrown)).map_or(1, |_| 0);
    if let Err(thrown) = boot::shut_down(thread) {
        threads::report_uncaught(thread, thrown);
    }
    status
}

/// The library may not be able to print yet, so the exception and its causes are read from their fields.
fn describe_early_exception(thread: &Thread, thrown: Thrown) -> String {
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

/// A word of the command line, decoded as the library decodes file names.
fn platform_string(thread: &mut Thread, word: &OsStr) -> Result<Option<Handle>> {
    let bytes = thread.new_byte_array(word.as_bytes())?;
    PLATFORM_STRING.call(thread, &[true.into(), bytes.into()]).map(Value::reference)
}

/// If the class or its `main` is not as it must be, `LauncherHelper` says so and exits.
fn run_main(thread: &mut Thread, mode: LaunchMode, what: &str, arguments: &[OsString]) -> Result<Value> {
    let what = platform_string(thread, what.as_ref())?;
    let mirror = LOAD_MAIN.call(thread, &[true.into(), (mode as i32).into(), what.into()])?.reference();
    let class = Class::of_mirror(mirror.ok_or_else(|| thread.throw_plain(names::NULL_POINTER))?.get(thread));
    let helper = HELPER.loaded().mirror(thread);
    let (is_static, takes_arguments) = (IS_STATIC_MAIN.get(helper), !IS_NO_ARGUMENT_MAIN.get(helper));
    let find = |thread: &mut Thread, name: &str, descriptor: &str| {
        class.find_method(name.into(), descriptor.into()).map_err(|fault| fault.throw(thread))
    };
    let main = find(thread, "main", if takes_arguments { "([Ljava/lang/String;)V" } else { "()V" })?;
    class.initialize(thread)?;
    let mut values: Vec<Value> = Vec::new();
    if !is_static {
        let constructor = find(thread, "<init>", "()V")?;
        values.push(thread.construct(constructor, &[])?.into());
    }
    if takes_arguments {
        let array = thread
            .new_reference_array(known::STRING.loaded(), arguments, |thread, word| platform_string(thread, word))?;
        values.push(array.into());
    }
    if is_static { thread.call(main, &values) } else { thread.call_virtual(main, &values) }
}
