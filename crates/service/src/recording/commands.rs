//! `jcmd JFR.*` and the flags that start recordings. The library reads the options of all but `JFR.configure`.

use crate::agents::load_module;
use longship_classfile::Kind;
use longship_flags::{Flags, parse_size, split_options};
use longship_vm::lang::{boxing, names, string};
use longship_vm::{ClassKey, Handle, Kept, MethodKey, Result, Thread, Value, vm};

/// After `JFR.`, with the ends of the names of their classes.
pub(crate) const NAMES: [(&str, &str); 6] = [
    ("check", "Check"),
    ("configure", "Configure"),
    ("dump", "Dump"),
    ("start", "Start"),
    ("stop", "Stop"),
    ("view", "View"),
];

static COMMAND: ClassKey = ClassKey::new("jdk/jfr/internal/dcmd/AbstractDCmd");
static HELP: MethodKey = MethodKey::new(&COMMAND, "getHelp", "()[Ljava/lang/String;");
static EXECUTE: MethodKey =
    MethodKey::new(&COMMAND, "execute", "(Ljava/lang/String;Ljava/lang/String;C)[Ljava/lang/String;");
static CONFIGURE: ClassKey = ClassKey::new("jdk/jfr/internal/dcmd/DCmdConfigure");
static EXECUTE_CONFIGURE: MethodKey = MethodKey::new(
    &CONFIGURE,
    "execute",
    "(ZLjava/lang/String;Ljava/lang/String;Ljava/lang/Integer;Ljava/lang/Long;Ljava/lang/Long;Ljava/lang/Long;\
     Ljava/lang/Long;Ljava/lang/Long;Ljava/lang/Boolean;)[Ljava/lang/String;",
);

/// The parameters of that method, by the names that `jcmd` and `-XX:FlightRecorderOptions` have for them.
const SETTINGS: [(&[&str], Kind); 9] = [
    (&["repositorypath", "repository"], Kind::Reference),
    (&["dumppath"], Kind::Reference),
    (&["stackdepth"], Kind::Int),
    (&["globalbuffercount", "numglobalbuffers"], Kind::Long),
    (&["globalbuffersize"], Kind::Long),
    (&["thread_buffer_size", "threadbuffersize"], Kind::Long),
    (&["memorysize"], Kind::Long),
    (&["maxchunksize"], Kind::Long),
    (&["preserve-repository"], Kind::Boolean),
];

/// They tune parts of HotSpot's recorder that this one does not have.
const IGNORED: [&str; 4] = ["samplethreads", "retransform", "old-object-queue-size", "sampleprotection"];

fn instantiate(thread: &mut Thread, suffix: &str) -> Result<Handle> {
    load_module(thread, super::MODULE)?;
    let name = format!("jdk/jfr/internal/dcmd/DCmd{suffix}");
    let class: Kept<_> = vm().classes.boot_loader().load(thread, name.as_str().into())?.keep();
    class.initialize(thread)?;
    let constructor = class.find_method("<init>".into(), "()V".into()).map_err(|fault| fault.throw(thread))?;
    thread.construct(constructor, &[])
}

fn lines(thread: &Thread, array: Value) -> String {
    let Some(array) = array.reference().map(|it| it.get(thread)) else { return String::new() };
    (0..array.length())
        .filter_map(|index| array.reference_element(index))
        .map(|line| string::to_text(line) + "\n")
        .collect()
}

fn configure(thread: &mut Thread, options: &[String], is_verbose: bool) -> Result<String> {
    let mut values = [None; SETTINGS.len()];
    for option in options {
        let (name, text) = option.split_once('=').unwrap_or((option, "true"));
        let refuse = |thread: &mut Thread| {
            thread.throw_new(names::ILLEGAL_ARGUMENT, format_args!("Bad flight recorder option '{option}'"))
        };
        let Some(index) = SETTINGS.iter().position(|(names, _)| names.contains(&name)) else {
            IGNORED.contains(&name).then_some(()).ok_or_else(|| refuse(thread))?;
            continue;
        };
        let value: Option<Value> = match SETTINGS[index].1 {
            Kind::Int => text.parse::<u16>().ok().map(|depth| i32::from(depth).into()),
            Kind::Long => parse_size(text).map(|size| (size as i64).into()),
            Kind::Boolean => text.parse::<bool>().ok().map(Into::into),
            _ => Some(thread.new_string(text)?.into()),
        };
        let value = value.ok_or_else(|| refuse(thread))?;
        values[index] = boxing::to_object(thread, SETTINGS[index].1, value)?;
    }
    let head = [Value::from(instantiate(thread, "Configure")?), is_verbose.into()];
    let arguments: Vec<_> = head.into_iter().chain(values.map(Value::from)).collect();
    EXECUTE_CONFIGURE.call(thread, &arguments).map(|result| lines(thread, result))
}

fn run(thread: &mut Thread, suffix: &str, source: &str, options: &str, delimiter: char) -> Result<String> {
    let (command, source, options) =
        (instantiate(thread, suffix)?, thread.new_string(source)?, thread.new_string(options)?);
    let result = EXECUTE.call(thread, &[command.into(), source.into(), options.into(), (delimiter as i32).into()])?;
    Ok(lines(thread, result))
}

fn suffix_of(command: &str) -> Option<&'static str> {
    NAMES.iter().find(|it| command.strip_prefix("JFR.") == Some(it.0)).map(|it| it.1)
}

/// `None` unless the command is the recorder's, as below.
pub(crate) fn execute(thread: &mut Thread, command: &str, options: &str) -> Option<Result<String>> {
    Some(match suffix_of(command)? {
        "Configure" => match split_options(options, command) {
            Ok(options) => configure(thread, &options, true),
            Err(error) => Err(thread.throw_new(names::ILLEGAL_ARGUMENT, error)),
        },
        suffix => run(thread, suffix, "attach", options, ' '),
    })
}

pub(crate) fn help(thread: &mut Thread, command: &str) -> Option<Result<String>> {
    let text = instantiate(thread, suffix_of(command)?).and_then(|it| HELP.call_virtual(thread, &[it.into()]));
    Some(text.map(|text| format!("{command}\n{}", lines(thread, text))))
}

pub(crate) fn is_asked_for(flags: &Flags) -> bool {
    !flags.flight_recordings.is_empty() || !flags.flight_recorder_options.is_empty()
}

/// Does what the flags ask for.
pub(crate) fn start(thread: &mut Thread) -> Result<()> {
    let flags = &vm().flags;
    let options: Vec<String> =
        flags.flight_recorder_options.iter().flat_map(|it| it.split(',')).map(Into::into).collect();
    if !options.is_empty() {
        configure(thread, &options, false)?;
    }
    flags.flight_recordings.iter().try_for_each(|options| run(thread, "Start", "internal", options, ',').map(drop))
}
