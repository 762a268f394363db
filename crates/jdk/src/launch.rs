//! Running a program from start to exit status.

use crate::image::Image;
use crate::library::Jdk;
use crate::{boot, threads, world};
use longship_flags::{Action, Launch};
use longship_vm::lang::{known, names};
use longship_vm::{Class, ClassKey, FieldKey, Handle, MethodKey, Result, Thread, Value, Vm};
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
    let image = Image::open(&launch.java_home).unwrap_or_else(|reason| refuse(reason));
    let launch = boot::record(launch, image);
    Vm::create(launch.flags.clone(), &Jdk).unwrap_or_else(|reason| refuse(reason));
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

fn run_to_end(thread: &mut Thread, action: &Action) -> i32 {
    match thread.scope(boot::start) {
        Ok(true) => {}
        Ok(false) => return 1,
        Err(thrown) => refuse(boot::describe_exception(thread, thrown)),
    }
    let outcome = thread.scope(|thread| match action {
        Action::Version => PRINT_VERSION.call(thread, &[true.into()]).map(|_| true),
        Action::VersionToStdout => PRINT_VERSION.call(thread, &[false.into()]).map(|_| true),
        Action::RunClass { name, arguments } => run_main(thread, LaunchMode::Class, name, arguments).map(|_| true),
        Action::RunJar { path, arguments } => run_main(thread, LaunchMode::Jar, path, arguments).map(|_| true),
        Action::CompileTheWorld { targets } => world::compile_the_world(thread, targets),
    });
    let status =
        outcome.map_err(|thrown| threads::report_uncaught(thread, thrown)).map_or(1, |succeeded| i32::from(!succeeded));
    if let Err(thrown) = boot::shut_down(thread) {
        threads::report_uncaught(thread, thrown);
    }
    status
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
