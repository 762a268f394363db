//! Diagnostic commands, for `jcmd` and the `DiagnosticCommand` bean.

use super::{histogram, native_memory, options, remote, thread_dump};
use crate::heap_dump::{self, expand_path};
use crate::{agents, recording};
use longship_flags::{Agent, split_options};
use longship_jdk::boot;
use longship_jdk::natives::builtin::{NOTHING, builtin};
use longship_jdk::properties::{VM_NAME, command_of, vm_version};
use longship_vm::lang::known::STRING;
use longship_vm::lang::{names, string};
use longship_vm::{ClassKey, Handle, MethodKey, NativeMethod, Result, Thread, Value, vm};
use std::time::Duration;

pub(super) static VM_SUPPORT: ClassKey = ClassKey::new("jdk/internal/vm/VMSupport");
static SYSTEM_PROPERTIES: MethodKey = MethodKey::new(&VM_SUPPORT, "serializePropertiesToByteArray", "()[B");
static SYSTEM: ClassKey = ClassKey::new("java/lang/System");
static RUN_FINALIZATION: MethodKey = MethodKey::new(&SYSTEM, "runFinalization", "()V");

static DUMPER: ClassKey = ClassKey::new("jdk/internal/vm/ThreadDumper");
static DUMP_AS_TEXT: MethodKey = MethodKey::new(&DUMPER, "dumpThreads", "(Ljava/lang/String;Z)[B");
static DUMP_AS_JSON: MethodKey = MethodKey::new(&DUMPER, "dumpThreadsToJson", "(Ljava/lang/String;Z)[B");

static INFO: ClassKey = ClassKey::new("com/sun/management/internal/DiagnosticCommandInfo");
static NEW_INFO: MethodKey =
    MethodKey::new(&INFO, "<init>", "(Ljava/lang/String;Ljava/lang/String;Ljava/lang/String;ZLjava/util/List;)V");
static OPTION_INFO: ClassKey = ClassKey::new("com/sun/management/internal/DiagnosticCommandArgumentInfo");
static NEW_OPTION_INFO: MethodKey = MethodKey::new(
    &OPTION_INFO,
    "<init>",
    "(Ljava/lang/String;Ljava/lang/String;Ljava/lang/String;Ljava/lang/String;ZZZI)V",
);
static ARRAYS: ClassKey = ClassKey::new("java/util/Arrays");
static AS_LIST: MethodKey = MethodKey::new(&ARRAYS, "asList", "([Ljava/lang/Object;)Ljava/util/List;");

struct Command {
    name: &'static str,
    description: &'static str,
    /// With their descriptions. One that ends with `=` takes a value, and any other with a hyphen first is a switch. The rest stand
    /// for operands, which are optional if they are in brackets.
    options: &'static [(&'static str, &'static str)],
    run: fn(&mut Thread, &Given) -> Result<String>,
}

/// The words after a command's name.
#[derive(Default)]
struct Given {
    /// The switches that are on, and the options with values.
    options: Vec<String>,
    operands: Vec<String>,
}

impl Given {
    fn has(&self, switch: &str) -> bool {
        self.options.iter().any(|it| it == switch)
    }

    fn value(&self, option: &str) -> Option<&str> {
        self.options.iter().find_map(|it| it.strip_prefix(option))
    }
}

const COMMANDS: &[Command] = &[
    Command {
        name: "Compiler.perfmap",
        description: "Writes /tmp/perf-PID.map, from which Linux perf names generated code.",
        options: &[],
        run: |thread, _| match vm().write_perf_map(thread) {
            Ok(()) => Ok(String::new()),
            Err(error) => Err(thread.throw_new("java/io/IOException", error)),
        },
    },
    Command {
        name: "GC.class_histogram",
        description: "Counts the reachable objects of each class. All threads stop meanwhile.",
        options: &[],
        run: |thread, _| histogram::take(thread),
    },
    Command {
        name: "GC.heap_dump",
        description: "Writes the reachable objects to a file in the HPROF format. All threads stop meanwhile.",
        options: &[
            ("-all", "Does not collect the heap first."),
            ("-gz=", "Compresses with gzip, at a level from 1 to 9."),
            ("-overwrite", "Replaces the file if it exists."),
            ("-parallel=", "Changes nothing."),
            ("filename", "The file. %p stands for the process id."),
        ],
        run: |thread, given| {
            dump_heap(thread, &given.operands[0], !given.has("-all"), given.has("-overwrite"), given.value("-gz="))
        },
    },
    Command {
        name: "GC.heap_info",
        description: "Prints the size of the heap.",
        options: &[],
        run: |_, _| Ok(thread_dump::heap_summary()),
    },
    Command {
        name: "GC.run",
        description: "Collects the whole heap.",
        options: &[],
        run: |thread, _| {
            vm().heap.collect(thread, longship_vm::Cause::Explicit);
            Ok(String::new())
        },
    },
    Command {
        name: "GC.run_finalization",
        description: "Calls System.runFinalization().",
        options: &[],
        run: |thread, _| RUN_FINALIZATION.call(thread, &[]).map(|_| String::new()),
    },
    Command {
        name: "JVMTI.agent_load",
        description: "Loads a native agent, or a Java agent from a jar.",
        options: &[("path", "The library or the jar."), ("[options]", "For the agent.")],
        run: load_agent,
    },
    Command {
        name: "JVMTI.data_dump",
        description: "Asks the agents to dump their data.",
        options: &[],
        run: |thread, _| {
            agents::request_data_dump(thread);
            Ok(String::new())
        },
    },
    Command {
        name: "ManagementAgent.start_local",
        description: "Starts the JMX connector for tools on this machine.",
        options: &[],
        run: |thread, _| remote::start_local(thread).map(|()| String::new()),
    },
    Command {
        name: "Thread.dump_to_file",
        description: "Writes the stacks of all threads, virtual ones too, to a file.",
        options: &[
            ("-format=json", "Writes JSON."),
            ("-format=plain", "Writes text, as without."),
            ("-overwrite", "Replaces the file if it exists."),
            ("filepath", "The file. %p stands for the process id."),
        ],
        run: dump_to_file,
    },
    Command {
        name: "Thread.print",
        description: "Prints the stacks of all platform threads.",
        options: &[("-l", "Adds the locks of java.util.concurrent that each holds."), ("-e", "Adds nothing.")],
        run: |thread, options| Ok(thread_dump::thread_dump(thread, options.has("-l"))),
    },
    Command {
        name: "VM.command_line",
        description: "Prints how the VM was started.",
        options: &[],
        run: |_, _| {
            let (options, job) = (vm().flags.arguments.join(" "), &boot::launch().job);
            let (command, path) = (command_of(job), &job.class_path);
            Ok(format!(
                "VM Arguments:\njvm_args: {options}\njava_command: {command}\njava_class_path (initial): {path}\n"
            ))
        },
    },
    Command {
        name: "VM.flags",
        description: "Prints the flags that were given, and the sizes of the heap.",
        options: &[("-all", "Prints every flag.")],
        run: |_, options| {
            Ok(if options.has("-all") { options::all_options() } else { options::notable_options() } + "\n")
        },
    },
    Command {
        name: "VM.native_memory",
        description: "Prints where the memory of the process is.",
        options: &[("scale=", "KB, MB or GB."), ("[summary]", "The only report that there is.")],
        run: |thread, given| {
            let is_summary = given.operands.iter().all(|it| it == "summary");
            let report = native_memory::summary(thread, given.value("scale=").unwrap_or("KB")).filter(|_| is_summary);
            report.ok_or_else(|| refuse(thread, "VM.native_memory has only a summary, in KB, MB or GB"))
        },
    },
    Command {
        name: "VM.record_samples",
        description: "Samples the program for `longship explain --pid`.",
        options: &[("filename", "The file."), ("seconds", "For how long.")],
        run: |thread, given| {
            let duration = given.operands[1].parse().ok().and_then(|it| Duration::try_from_secs_f64(it).ok());
            let duration = duration.ok_or_else(|| refuse(thread, "The time must be a number of seconds"))?;
            let outcome = longship_vm::record_samples(thread, &given.operands[0], duration);
            outcome.map(|()| String::new()).map_err(|error| thread.throw_new("java/io/IOException", error))
        },
    },
    Command {
        name: "VM.set_flag",
        description: "Sets one of the flags for heap dumps.",
        options: &[("name", "Without -XX:."), ("[value]", "For a switch, true or false.")],
        run: |_, given| {
            let outcome = options::set_flag(&given.operands[0], given.operands.get(1).map_or("", |it| it));
            Ok(outcome.map_or_else(|reason| reason + "\n", |()| String::new()))
        },
    },
    Command {
        name: "VM.system_properties",
        description: "Prints the system properties.",
        options: &[],
        run: |thread, _| system_properties(thread),
    },
    Command {
        name: "VM.uptime",
        description: "Prints the time since the VM started.",
        options: &[],
        run: |_, _| Ok(format!("{:.3} s\n", vm().uptime().as_secs_f64())),
    },
    Command {
        name: "VM.version",
        description: "Prints the VM's name and version.",
        options: &[],
        run: |_, _| Ok(format!("{VM_NAME} version {}\n", vm_version())),
    },
];

fn refuse(thread: &mut Thread, reason: impl std::fmt::Display) -> longship_vm::Thrown {
    thread.throw_new(names::ILLEGAL_ARGUMENT, reason)
}

fn dump_to_file(thread: &mut Thread, given: &Given) -> Result<String> {
    let path = thread.new_string(&expand_path(&given.operands[0]))?;
    let dump = if given.has("-format=json") { &DUMP_AS_JSON } else { &DUMP_AS_TEXT };
    text_from(thread, dump, &[path.into(), given.has("-overwrite").into()])
}

pub(crate) fn dump_heap(
    thread: &mut Thread,
    path: &str,
    collects_first: bool,
    overwrites: bool,
    level: Option<&str>,
) -> Result<String> {
    let gzip_level = match level.map(str::parse) {
        None => 0,
        Some(Ok(level @ 1..=9)) => level,
        Some(_) => return Err(refuse(thread, "Compression level out of range (1-9)")),
    };
    let (path, mut report) = (&expand_path(path), String::new());
    heap_dump::Request { path, collects_first, overwrites, gzip_level }
        .perform(thread, |line| report += &(line + "\n"));
    Ok(report)
}

fn load_agent(thread: &mut Thread, given: &Given) -> Result<String> {
    let agent = match &given.operands[0] {
        jar if jar.ends_with(".jar") => {
            Agent { library: "instrument".into(), is_path: false, options: Some(given.operands.join("=")) }
        }
        path => Agent { library: path.clone(), is_path: true, options: given.operands.get(1).cloned() },
    };
    agents::load_into_running_vm(thread, &agent)
}

fn is_operand(option: &str) -> bool {
    !option.starts_with('-') && !option.ends_with('=')
}

fn is_mandatory(option: &str) -> bool {
    is_operand(option) && !option.starts_with('[')
}

fn find_command(thread: &mut Thread, name: &str) -> Result<&'static Command> {
    let command = COMMANDS.iter().find(|command| command.name == name);
    command.ok_or_else(|| refuse(thread, format_args!("Unknown diagnostic command: Longship has no {name}")))
}

impl Command {
    /// The error says what is wrong with the words.
    fn read(&self, words: &str) -> std::result::Result<Given, String> {
        let names = || self.options.iter().map(|&(name, _)| name);
        let is_known = |word: &str| {
            names().any(
                |name| if name.ends_with('=') { word.starts_with(name) } else { !is_operand(name) && name == word },
            )
        };
        let (mut given, mut awaited) = (Given::default(), names().filter(|name| is_operand(name)));
        for word in split_options(words, self.name).map_err(|error| error.to_string())? {
            match word.strip_suffix("=true").unwrap_or(&word) {
                option if is_known(option) => given.options.push(option.into()),
                _ if word.strip_suffix("=false").is_some_and(is_known) => {}
                _ if !word.starts_with('-') && awaited.next().is_some() => given.operands.push(word),
                _ => return Err(format!("Unknown argument '{word}' in diagnostic command {}", self.name)),
            }
        }
        awaited
            .find(|name| is_mandatory(name))
            .map_or(Ok(given), |name| Err(format!("The argument '{name}' is mandatory.")))
    }
}

/// Runs a command with its options, and returns what it prints. Throws `IllegalArgumentException` for unknown ones.
pub(crate) fn execute(thread: &mut Thread, line: &str) -> Result<String> {
    let (name, words) = line.trim().split_once(char::is_whitespace).unwrap_or((line.trim(), ""));
    if let "" | "help" = name {
        return help(thread, words.split_whitespace().next());
    }
    if let Some(outcome) = recording::commands::execute(thread, name, words) {
        return outcome;
    }
    let command = find_command(thread, name)?;
    let given = command.read(words).map_err(|reason| refuse(thread, reason))?;
    (command.run)(thread, &given)
}

fn help(thread: &mut Thread, topic: Option<&str>) -> Result<String> {
    let Some(name) = topic.filter(|&topic| topic != "help") else {
        let names: String = COMMANDS.iter().map(|command| format!("{}\n", command.name)).collect();
        let recorder: String = recording::commands::NAMES.iter().map(|name| format!("JFR.{}\n", name.0)).collect();
        return Ok(format!("The following commands are available:\n{names}{recorder}help\n"));
    };
    if let Some(help) = recording::commands::help(thread, name) {
        return help;
    }
    let command = find_command(thread, name)?;
    let options: String = command.options.iter().map(|(name, meaning)| format!("\t{name} : {meaning}\n")).collect();
    Ok(format!("{name}\n{}\n{options}", command.description))
}

/// Calls a method that returns UTF-8.
pub(super) fn text_from(thread: &mut Thread, method: &MethodKey, arguments: &[Value]) -> Result<String> {
    let bytes = method.call(thread, arguments)?.reference().expect("the library returns an array").get(thread);
    Ok(String::from_utf8_lossy(&bytes.bytes(0, bytes.length())).into_owned())
}

pub(crate) fn system_properties(thread: &mut Thread) -> Result<String> {
    text_from(thread, &SYSTEM_PROPERTIES, &[])
}

/// The native methods of `DiagnosticCommandImpl`.
pub(super) fn find(name: &str) -> Option<NativeMethod> {
    Some(match name {
        // It is about changes to the set of commands.
        "setNotificationEnabled" => NOTHING,
        "getDiagnosticCommands" => builtin(|thread: &mut Thread, _: Handle| {
            // A client of the bean may not open connectors, choose files or set flags.
            let is_offered = |it: &&Command| {
                !it.name.starts_with("ManagementAgent.") && it.options.iter().all(|it| !is_mandatory(it.0))
            };
            let offered: Vec<_> = COMMANDS.iter().filter(is_offered).collect();
            thread.new_reference_array(STRING.loaded(), offered, |thread, it| thread.new_string(it.name).map(Some))
        }),
        "getDiagnosticCommandInfo" => builtin(|thread: &mut Thread, _: Handle, names: Handle| {
            let class = INFO.load(thread)?;
            thread.new_reference_array(class, 0..names.get(thread).length(), |thread, index| {
                let name = names.get(thread).reference_element(index).map(string::to_text).unwrap_or_default();
                find_command(thread, &name).and_then(|command| describe(thread, command)).map(Some)
            })
        }),
        "executeDiagnosticCommand" => builtin(|thread: &mut Thread, _: Handle, line: Handle| {
            let line = string::to_text(line.get(thread));
            execute(thread, &line).and_then(|text| thread.new_string(&text))
        }),
        _ => return None,
    })
}

fn describe(thread: &mut Thread, command: &Command) -> Result<Handle> {
    let class = OPTION_INFO.load(thread)?;
    let switches: Vec<_> = command.options.iter().filter(|it| !is_operand(it.0) && !it.0.ends_with('=')).collect();
    let options = thread.new_reference_array(class, switches, |thread, &(name, description)| {
        let texts =
            [name, description, "BOOLEAN", "false"].into_iter().map(|text| thread.new_string(text).map(Into::into));
        let mut arguments = texts.collect::<Result<Vec<_>>>()?;
        let (is_mandatory, is_option, is_repeated, position) = (false, true, false, -1);
        arguments.extend_from_slice(&[is_mandatory.into(), is_option.into(), is_repeated.into(), position.into()]);
        NEW_OPTION_INFO.construct(thread, &arguments).map(Some)
    })?;
    let options = AS_LIST.call(thread, &[options.into()])?;
    let (name, description) = (thread.new_string(command.name)?, thread.new_string(command.description)?);
    let impact = thread.new_string("Unrated")?;
    NEW_INFO.construct(thread, &[name.into(), description.into(), impact.into(), true.into(), options])
}
