//! Diagnostic commands, for `jcmd` and the `DiagnosticCommand` bean.

use super::{histogram, options, remote, thread_dump};
use longship_jdk::boot;
use longship_jdk::natives::builtin::{NOTHING, builtin};
use longship_jdk::properties::{VM_NAME, command_of, vm_version};
use longship_vm::lang::known::STRING;
use longship_vm::lang::{names, string};
use longship_vm::{ClassKey, Handle, MethodKey, NativeMethod, Result, Thread, Value, vm};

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
    /// With their descriptions. One that starts with a hyphen is a switch, and any other stands for a word that must be given.
    options: &'static [(&'static str, &'static str)],
    /// It is given the switches that are on, and that word.
    run: fn(&mut Thread, &[&str]) -> Result<String>,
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
        run: |thread, options| Ok(thread_dump::thread_dump(thread, options.contains(&"-l"))),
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
            Ok(if options.contains(&"-all") { options::all_options() } else { options::notable_options() } + "\n")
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

fn dump_to_file(thread: &mut Thread, words: &[&str]) -> Result<String> {
    let path = words.iter().find(|word| !is_switch(word)).expect("`execute` has checked for it");
    let path = thread.new_string(&path.replace("%p", &std::process::id().to_string()))?;
    let dump = if words.contains(&"-format=json") { &DUMP_AS_JSON } else { &DUMP_AS_TEXT };
    text_from(thread, dump, &[path.into(), words.contains(&"-overwrite").into()])
}

fn is_switch(word: &str) -> bool {
    word.starts_with('-')
}

fn find_command(thread: &mut Thread, name: &str) -> Result<&'static Command> {
    let command = COMMANDS.iter().find(|command| command.name == name);
    command.ok_or_else(|| {
        thread.throw_new(names::ILLEGAL_ARGUMENT, format_args!("Unknown diagnostic command: Longship has no {name}"))
    })
}

/// Runs a command with its options, and returns what it prints. Throws `IllegalArgumentException` for unknown ones.
pub(crate) fn execute(thread: &mut Thread, line: &str) -> Result<String> {
    let mut words = line.split_whitespace();
    let command = match words.next() {
        None | Some("help") => return help(thread, words.next()),
        Some(name) => find_command(thread, name)?,
    };
    let is_known = |word: &str| command.options.iter().any(|&(known, _)| known == word);
    let (mut chosen, mut awaited) = (Vec::new(), command.options.iter().find(|(name, _)| !is_switch(name)));
    for word in words {
        match word.strip_suffix("=true").unwrap_or(word) {
            _ if !is_switch(word) && awaited.take().is_some() => chosen.push(word),
            switch if is_switch(switch) && is_known(switch) => chosen.push(switch),
            _ if word.strip_suffix("=false").is_some_and(is_known) => {}
            _ => {
                let message = format_args!("Unknown argument '{word}' in diagnostic command {}", command.name);
                return Err(thread.throw_new(names::ILLEGAL_ARGUMENT, message));
            }
        }
    }
    if let Some((name, _)) = awaited {
        return Err(thread.throw_new(names::ILLEGAL_ARGUMENT, format_args!("The argument '{name}' is mandatory.")));
    }
    (command.run)(thread, &chosen)
}

fn help(thread: &mut Thread, topic: Option<&str>) -> Result<String> {
    let Some(name) = topic.filter(|&topic| topic != "help") else {
        let names: String = COMMANDS.iter().map(|command| format!("{}\n", command.name)).collect();
        return Ok(format!("The following commands are available:\n{names}help\n"));
    };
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
            // A client of the bean may not open connectors or choose files to write.
            let is_offered =
                |it: &&Command| !it.name.starts_with("ManagementAgent.") && it.name != "Thread.dump_to_file";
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
    let options = thread.new_reference_array(class, command.options, |thread, &(name, description)| {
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
