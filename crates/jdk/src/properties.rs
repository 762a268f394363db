//! The system properties that come from the VM and the command line.

use crate::boot;
use longship_flags::{Action, Flags, Job, Launch, Mode, word_from_bytes};
use longship_vm::console;
use parking_lot::Mutex;
use std::sync::LazyLock;

pub const VM_NAME: &str = "Longship 64-Bit VM with the OpenJDK class library";

pub fn mode_name(mode: Mode) -> &'static str {
    match mode {
        Mode::Mixed => "mixed mode",
        Mode::Interpreted => "interpreted mode",
        Mode::Compiled => "compiled mode",
    }
}

/// `java.vm.version`. Libraries parse it as the JDK's version, so Longship's own is in its optional part.
pub fn vm_version() -> String {
    format!("{}-longship-{}", boot::launch().jdk_version, env!("CARGO_PKG_VERSION"))
}

/// The program's name and arguments.
pub fn command_of(job: &Job) -> String {
    match &job.action {
        Some(Action::Run(program) | Action::Load(program)) => {
            program.arguments.iter().fold(program.name.clone(), |command, word| command + " " + &word_from_bytes(word))
        }
        // A launcher that embeds the VM says it so.
        Some(Action::CompileTheWorld { .. }) | None => {
            let given = job.flags.properties.iter().rfind(|(name, _)| name == "sun.java.command");
            given.map(|(_, command)| command.clone()).unwrap_or_default()
        }
    }
}

/// Whether only an option of its own may set the property, as the library trusts it to come from the VM.
fn is_reserved(name: &str) -> bool {
    const OF_MODULES: &str = "addexports addmods addopens addreads enable.native.access illegal.native.access limitmods patch path upgrade.path";
    let unnumbered = name.trim_end_matches(|it: char| it.is_ascii_digit() || it == '.');
    unnumbered.strip_prefix("jdk.module.").is_some_and(|rest| OF_MODULES.split(' ').any(|reserved| reserved == rest))
        || matches!(name, "jdk.boot.class.path.append" | "sun.nio.MaxDirectMemorySize")
}

/// A later property replaces an earlier one of its name.
pub fn properties() -> Vec<(String, String)> {
    static GIVEN: LazyLock<Vec<(String, String)>> = LazyLock::new(|| of_launch(boot::launch()));
    // Agents may still add to the boot path.
    GIVEN.iter().cloned().chain(of_options(&boot::launch().job.flags)).chain(REPLACED.lock().clone()).collect()
}

static REPLACED: Mutex<Vec<(String, String)>> = Mutex::new(Vec::new());

/// For an agent, before the library boots.
pub fn replace(name: String, value: String) {
    REPLACED.lock().push((name, value));
}

fn of_launch(launch: &Launch) -> Vec<(String, String)> {
    let Launch { java_home, job: job @ Job { flags, class_path, .. }, .. } = launch;
    let library_path = std::env::var_os("LD_LIBRARY_PATH").map(|path| word_from_bytes(path) + ":").unwrap_or_default();
    let defaults = [
        ("java.home", word_from_bytes(java_home)),
        ("sun.boot.library.path", word_from_bytes(java_home.join("lib"))),
        ("java.library.path", library_path + "/usr/java/packages/lib:/usr/lib64:/lib64:/lib:/usr/lib"),
        ("java.class.path", class_path.clone()),
        ("java.vm.info", mode_name(flags.mode).into()),
    ];
    let fixed = [
        ("sun.java.command", command_of(job)),
        ("sun.java.launcher", "SUN_STANDARD".into()),
        ("java.vm.specification.name", "Java Virtual Machine Specification".into()),
        ("java.vm.specification.vendor", "Oracle Corporation".into()),
        ("java.vm.specification.version", "25".into()),
        ("java.vm.name", VM_NAME.into()),
        ("java.vm.vendor", "The Longship contributors".into()),
        ("java.vm.version", vm_version()),
        ("jdk.debug", "release".into()),
    ];
    let (refused, given): (Vec<_>, Vec<_>) = flags.properties.iter().cloned().partition(|(name, _)| is_reserved(name));
    for (name, _) in refused {
        console::warn(format_args!("the property {name} is reserved for the VM, so -D{name} is ignored"));
    }
    let owned = |(name, value): (&str, String)| (name.to_owned(), value);
    defaults.into_iter().map(owned).chain(given).chain(fixed.map(owned)).collect()
}

/// Those that the module system reads as it starts.
pub(crate) fn of_module_system(flags: &Flags) -> Vec<(String, String)> {
    let is_read = |name: &str| name.starts_with("jdk.module.") || name.starts_with("jdk.system.module.");
    flags.properties.iter().cloned().chain(of_options(flags)).filter(|(name, _)| is_read(name)).collect()
}

/// The library learns of the options that it acts on through properties, most of which it then removes.
fn of_options(flags: &Flags) -> impl Iterator<Item = (String, String)> {
    let single = [
        ("jdk.module.path", flags.module_path.clone()),
        ("jdk.module.upgrade.path", flags.upgrade_module_path.clone()),
        ("jdk.module.limitmods", flags.limit_modules.clone()),
        ("jdk.module.illegal.native.access", flags.illegal_native_access.clone()),
        ("sun.misc.unsafe.memory.access", flags.unsafe_memory_access.clone()),
        (
            "jdk.boot.class.path.append",
            Some(boot::image().boot_path().appended_paths()).filter(|path| !path.is_empty()),
        ),
        ("sun.nio.MaxDirectMemorySize", flags.max_direct_memory_size.map(|bytes| bytes.to_string())),
        ("java.lang.Integer.IntegerCache.high", flags.auto_box_cache_max.map(|high| high.to_string())),
        ("sun.management.compiler", (flags.mode != Mode::Interpreted).then(|| "Longship Optimizing Compiler".into())),
    ];
    let mut added_modules = flags.add_modules.clone();
    added_modules.extend(flags.agents.iter().find(|agent| agent.is_java()).map(|_| "java.instrument".into()));
    added_modules.extend(crate::services().needed_modules().into_iter().map(Into::into));
    let repeated = [
        ("jdk.module.addmods", &added_modules),
        ("jdk.module.addreads", &flags.add_reads),
        ("jdk.module.addexports", &flags.add_exports),
        ("jdk.module.addopens", &flags.add_opens),
        ("jdk.module.patch", &flags.patch_modules),
        ("jdk.module.enable.native.access", &flags.enable_native_access),
    ];
    let numbered: Vec<_> = repeated
        .into_iter()
        .flat_map(|(name, values)| {
            values.iter().enumerate().map(move |(index, value)| (format!("{name}.{index}"), value.clone()))
        })
        .collect();
    single.into_iter().filter_map(|(name, value)| Some((name.to_owned(), value?))).chain(numbered)
}
