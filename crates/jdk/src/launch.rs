//! Running a program from start to exit status.

use crate::boot_path::BootPath;
use crate::image::Image;
use crate::launcher_library::check_jar;
use crate::library::Jdk;
use crate::{Services, boot, services, threads, world};
use longship_cache::Place;
use longship_flags::{Action, Job, Launch, Program, ProgramKind, Report, bytes_of_word};
use longship_vm::Kept;
use longship_vm::lang::{known, names};
use longship_vm::{Class, ClassKey, FieldKey, Handle, MethodKey, Result, Thread, Value, Vm, console};
use std::ffi::OsStr;
use std::fmt::Display;
use std::os::unix::ffi::OsStrExt;

static HELPER: ClassKey = ClassKey::new("sun/launcher/LauncherHelper");
static LOAD_MAIN: MethodKey = MethodKey::new(&HELPER, "checkAndLoadMain", "(ZILjava/lang/String;)Ljava/lang/Class;");
static PLATFORM_STRING: MethodKey = MethodKey::new(&HELPER, "makePlatformString", "(Z[B)Ljava/lang/String;");
static SHOW_SETTINGS: MethodKey = MethodKey::new(&HELPER, "showSettings", "(ZLjava/lang/String;JJJ)V");
static SHOW_RESOLVED_MODULES: MethodKey = MethodKey::new(&HELPER, "showResolvedModules", "()V");
static LIST_MODULES: MethodKey = MethodKey::new(&HELPER, "listModules", "()V");
static DESCRIBE_MODULE: MethodKey = MethodKey::new(&HELPER, "describeModule", "(Ljava/lang/String;)V");
static IS_STATIC_MAIN: FieldKey<bool> = FieldKey::new(&HELPER, "isStaticMain");
static IS_NO_ARGUMENT_MAIN: FieldKey<bool> = FieldKey::new(&HELPER, "noArgMain");

static VERSION_PROPS: ClassKey = ClassKey::new("java/lang/VersionProps");
static PRINT_VERSION: MethodKey = MethodKey::new(&VERSION_PROPS, "print", "(Z)V");

fn refuse(reason: impl Display) -> ! {
    complain(reason);
    std::process::exit(1)
}

pub(crate) fn complain(reason: impl Display) {
    console::complain(format_args!("Error occurred during initialization of VM\n{reason}"));
}

/// Makes the VM, with no class loaded. The error says why there is none.
pub(crate) fn create(
    launch: Launch,
    cache: Option<Place>,
    provided: &'static dyn Services,
) -> std::result::Result<(), String> {
    services::install(provided);
    let image = Image::open(&launch.java_home, BootPath::new(&launch))?;
    Vm::create(boot::record(launch, image).job.flags.clone(), cache, &Jdk).map_err(|error| error.to_string())?;
    services().after_vm_is_made();
    Ok(())
}

/// Boots the library and starts the services. False if the library has refused, and said why.
pub(crate) fn bring_up(thread: &mut Thread) -> std::result::Result<bool, String> {
    longship_vm::expect_many_allocations();
    services().before_boot(thread)?;
    let has_booted = thread.scope(boot::start).map_err(|thrown| boot::describe_exception(thread, thrown))?;
    if has_booted { services().after_boot(thread).map(|()| true) } else { Ok(false) }
}

/// Starts the VM, does what the command line asks, and ends the process.
pub fn run(launch: Launch, cache: Option<Place>, provided: &'static dyn Services) -> ! {
    if let Some(Action::Run(program) | Action::Load(program)) = &launch.job.action
        && program.kind == ProgramKind::Jar
        && let Err(reason) = check_jar(&launch.java_home, &program.name)
    {
        console::complain(format_args!("Error: {reason}"));
        std::process::exit(1);
    }
    create(launch, cache, provided).unwrap_or_else(|reason| refuse(reason));
    let job = &boot::launch().job;
    // The process's first thread has a stack whose size cannot be chosen.
    let main = Thread::spawn("main", job.flags.thread_stack_size as usize, |thread| {
        let status = run_to_end(thread, job);
        boot::halt(thread, status)
    });
    main.unwrap_or_else(|reason| refuse(format_args!("cannot start the main thread: {reason}")));
    loop {
        std::thread::park();
    }
}

fn run_to_end(thread: &mut Thread, job: &Job) -> i32 {
    if !bring_up(thread).unwrap_or_else(|reason| refuse(reason)) {
        return 1;
    }
    let outcome = thread.scope(|thread| perform(thread, job));
    let status =
        outcome.map_err(|thrown| threads::report_uncaught(thread, thrown)).map_or(1, |succeeded| i32::from(!succeeded));
    if let Err(thrown) = boot::shut_down(thread) {
        threads::report_uncaught(thread, thrown);
    }
    status
}

/// Returns whether all went well.
fn perform(thread: &mut Thread, job: &Job) -> Result<bool> {
    for report in &job.reports {
        print(thread, report, job)?;
    }
    match &job.action {
        None => Ok(true),
        Some(Action::Load(program)) => load_main_class(thread, program).map(|_| true),
        Some(Action::Run(program)) => run_main(thread, program).map(|_| true),
        Some(Action::CompileTheWorld { targets }) => world::compile_the_world(thread, targets),
    }
}

fn print(thread: &mut Thread, report: &Report, job: &Job) -> Result<Value> {
    match report {
        Report::Version { to_stderr } => PRINT_VERSION.call(thread, &[(*to_stderr).into()]),
        Report::ResolvedModules => SHOW_RESOLVED_MODULES.call(thread, &[]),
        Report::ObservableModules => LIST_MODULES.call(thread, &[]),
        Report::Module(name) => {
            let name = thread.new_string(name)?;
            DESCRIBE_MODULE.call(thread, &[name.into()])
        }
        Report::Settings(option) => {
            let (option, flags) = (thread.new_string(option)?, &job.flags);
            let [initial, max, stack] = [flags.initial_heap_size, flags.max_heap_size, Some(flags.thread_stack_size)]
                .map(|size| Value::from(size.unwrap_or(0) as i64));
            SHOW_SETTINGS.call(thread, &[true.into(), option.into(), initial, max, stack])
        }
    }
}

/// A word of the command line, decoded as the library decodes file names.
fn platform_string(thread: &mut Thread, word: &OsStr) -> Result<Option<Handle>> {
    let bytes = thread.new_byte_array(word.as_bytes())?;
    PLATFORM_STRING.call(thread, &[true.into(), bytes.into()]).map(Value::reference)
}

/// If the class or its `main` is not as it must be, `LauncherHelper` says so and exits.
fn load_main_class(thread: &mut Thread, program: &Program) -> Result<Kept<Class>> {
    let launch_mode: i32 = match program.kind {
        ProgramKind::Class => 1,
        ProgramKind::Jar => 2,
        ProgramKind::Module => 3,
    };
    let name = platform_string(thread, &bytes_of_word(&program.name))?;
    let mirror = LOAD_MAIN.call(thread, &[true.into(), launch_mode.into(), name.into()])?.reference();
    Ok(Class::of_mirror(mirror.ok_or_else(|| thread.throw_plain(names::NULL_POINTER))?.get(thread)).keep())
}

fn run_main(thread: &mut Thread, program: &Program) -> Result<Value> {
    let (class, arguments) = (load_main_class(thread, program)?, &program.arguments);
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
