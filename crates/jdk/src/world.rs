//! `longship ctw`: optimizes every method of some modules, jars or folders, without running them.

use crate::boot;
use longship_classfile::Name;
use longship_compiler::interface::Bailout;
use longship_vm::Kept;
use longship_vm::control::{self, Effort};
use longship_vm::lang::string;
use longship_vm::{ClassKey, Loader, Method, MethodKey, Result, Thread, Value, console, vm};
use std::io::{self, IsTerminal, Write};
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

static CLASS_LOADER: ClassKey = ClassKey::new("java/lang/ClassLoader");
static SYSTEM_LOADER: MethodKey = MethodKey::new(&CLASS_LOADER, "getSystemClassLoader", "()Ljava/lang/ClassLoader;");
static ZIP_FILE: ClassKey = ClassKey::new("java/util/zip/ZipFile");
static OPEN_ZIP: MethodKey = MethodKey::new(&ZIP_FILE, "<init>", "(Ljava/lang/String;)V");
static ZIP_ENTRIES: MethodKey = MethodKey::new(&ZIP_FILE, "entries", "()Ljava/util/Enumeration;");
static ZIP_ENTRY: ClassKey = ClassKey::new("java/util/zip/ZipEntry");
static ENTRY_NAME: MethodKey = MethodKey::new(&ZIP_ENTRY, "getName", "()Ljava/lang/String;");
static ENUMERATION: ClassKey = ClassKey::new("java/util/Enumeration");
static HAS_MORE: MethodKey = MethodKey::new(&ENUMERATION, "hasMoreElements", "()Z");
static NEXT: MethodKey = MethodKey::new(&ENUMERATION, "nextElement", "()Ljava/lang/Object;");

/// A line of standard error that is written over, if that is a terminal.
struct Progress {
    is_shown: bool,
    last: Instant,
}

impl Progress {
    const INTERVAL: Duration = Duration::from_millis(100);

    fn show(&mut self, doing: &str, done: usize, total: usize) {
        if self.is_shown && self.last.elapsed() >= Self::INTERVAL {
            self.last = Instant::now();
            _ = write!(io::stderr(), "\r\x1b[K{doing} {done}/{total}");
        }
    }

    fn say(&self, line: std::fmt::Arguments<'_>) {
        if self.is_shown {
            _ = write!(io::stderr(), "\r\x1b[K");
        }
        // The exit status tells the outcome even if no one reads this.
        _ = writeln!(io::stdout(), "{line}");
    }
}

fn files_in_jar(thread: &mut Thread, path: &str) -> Result<Vec<String>> {
    let path = thread.new_string(path)?;
    let jar = OPEN_ZIP.construct(thread, &[path.into()])?;
    let (entries, mut names) = (ZIP_ENTRIES.call(thread, &[jar.into()])?, Vec::new());
    while HAS_MORE.call_virtual(thread, &[entries])?.int() != 0 {
        names.extend(thread.scope(|thread| {
            let entry = NEXT.call_virtual(thread, &[entries])?;
            ENTRY_NAME.call(thread, &[entry]).map(|name| name.reference().map(|name| string::to_text(name.get(thread))))
        })?);
    }
    Ok(names)
}

fn files_in_folder(folder: &Path) -> io::Result<Vec<String>> {
    let relative =
        |entry: walkdir::DirEntry| entry.path().strip_prefix(folder).unwrap_or(entry.path()).display().to_string();
    walkdir::WalkDir::new(folder).into_iter().map(|entry| Ok(relative(entry?))).collect()
}

/// The names of the classes in a target, sorted, or why it cannot be read.
fn classes_in(thread: &mut Thread, target: &str) -> std::result::Result<Vec<String>, String> {
    let files = if let Some(modules) = target.strip_prefix("modules:") {
        let of_module = |module| {
            Some(boot::image().resources_of(module))
                .filter(|files| !files.is_empty())
                .ok_or(format!("the JDK has no module {module}"))
        };
        modules.split(',').map(of_module).collect::<std::result::Result<Vec<_>, _>>()?.concat()
    } else if std::fs::metadata(longship_flags::bytes_of_word(target)).map_err(|error| error.to_string())?.is_dir() {
        files_in_folder(longship_flags::bytes_of_word(target).as_ref()).map_err(|error| error.to_string())?
    } else {
        thread
            .scope(|thread| files_in_jar(thread, target).map_err(|thrown| boot::describe_exception(thread, thrown)))?
    };
    let is_class = |name: &&str| !name.starts_with("META-INF/") && *name != "module-info";
    let mut names: Vec<String> =
        files.iter().filter_map(|file| file.strip_suffix(".class")).filter(is_class).map(String::from).collect();
    names.sort_unstable();
    Ok(names)
}

/// The number that a system property gives.
fn limit(property: &str) -> std::result::Result<Option<usize>, String> {
    let given = vm().flags.properties.iter().rfind(|(name, _)| name == property);
    given.map(|(_, value)| value.parse().map_err(|_| format!("-D{property}={value} is not a whole number"))).transpose()
}

/// The classes of all targets, cut down to the slice that the properties ask for, counting from 1.
fn chosen_classes(thread: &mut Thread, targets: &[String]) -> std::result::Result<Vec<String>, String> {
    let (first, last) =
        (limit("CompileTheWorldStartAt")?.unwrap_or(1), limit("CompileTheWorldStopAt")?.unwrap_or(usize::MAX));
    let mut all = Vec::new();
    for target in targets {
        all.extend(classes_in(thread, target).map_err(|reason| format!("cannot compile {target}: {reason}"))?);
    }
    // One target without classes is no mistake: an application's jars often include one that holds only resources.
    if all.is_empty() {
        return Err(format!("there are no classes in {}", targets.join(" or ")));
    }
    Ok(all.into_iter().take(last).skip(first.saturating_sub(1)).collect())
}

/// Loads the classes with all that they name. Returns how many could be loaded, and their methods that have code.
fn load(thread: &mut Thread, names: &[String], progress: &mut Progress) -> Result<(usize, Vec<Kept<Method>>)> {
    let loader = SYSTEM_LOADER.call(thread, &[]).map(Value::reference)?;
    let loader = Loader::of(loader.map(|loader| loader.get(thread))).keep();
    let (mut loaded, mut methods) = (0, Vec::new());
    for (index, name) in names.iter().enumerate() {
        progress.show("Loading class", index + 1, names.len());
        let encoded = longship_classfile::encode_modified_utf8(name.encode_utf16());
        thread.scope(|thread| {
            match loader.load(thread, Name(&encoded)).and_then(|class| class.link(thread).map(|()| class)) {
                Ok(class) => {
                    control::resolve_everything(thread, class);
                    loaded += 1;
                    methods.extend(
                        class
                            .methods()
                            .iter()
                            .filter(|method| method.info().code.is_some() && control::is_selected(method))
                            .map(Method::keep),
                    );
                }
                // A jar often has classes for libraries that are optional.
                Err(thrown) => progress.say(format_args!(
                    "SKIPPED {name}: {}",
                    boot::describe_exception(thread, thrown).lines().next().unwrap_or_default()
                )),
            }
        });
    }
    Ok((loaded, methods))
}

/// Compiles on every core. Returns the number of failures and the sum of the efforts.
fn compile(thread: &mut Thread, methods: Vec<Kept<Method>>, progress: &mut Progress) -> io::Result<(usize, Effort)> {
    let (total, work, (sender, outcomes)) = (methods.len(), Arc::new((methods, AtomicUsize::new(0))), mpsc::channel());
    for _ in 0..std::thread::available_parallelism()?.get() {
        let (work, sender) = (Arc::clone(&work), sender.clone());
        control::spawn_compiler(move |thread| {
            while let Some(method) = work.0.get(work.1.fetch_add(1, Relaxed)) {
                _ = sender.send((method.keep(), control::compile_and_discard(thread, method)));
            }
        })?;
    }
    drop(sender);
    let (mut failures, mut sum) = (0, Effort { parsed_bytes: 0, time: Duration::ZERO });
    thread.blocking(|| {
        for (index, (method, outcome)) in outcomes.into_iter().enumerate() {
            progress.show("Compiling method", index + 1, total);
            match outcome {
                Ok(Some(effort)) => {
                    sum = Effort { parsed_bytes: sum.parsed_bytes + effort.parsed_bytes, time: sum.time + effort.time }
                }
                Ok(None) => {}
                Err(Bailout(reason)) => {
                    failures += 1;
                    progress.say(format_args!("FAILED {method:?}: {reason}"));
                }
            }
        }
    });
    Ok((failures, sum))
}

/// Returns whether every method compiled. Jars and folders among the targets are on the class path.
pub(crate) fn compile_the_world(thread: &mut Thread, targets: &[String]) -> Result<bool> {
    let refuse = |reason: &dyn std::fmt::Display| {
        console::complain(format_args!("Error: {reason}"));
        Ok(false)
    };
    let started = Instant::now();
    let mut progress = Progress { is_shown: io::stderr().is_terminal(), last: started };
    let names = match chosen_classes(thread, targets) {
        Ok(names) => names,
        Err(reason) => return refuse(&reason),
    };
    let (classes, methods) = load(thread, &names, &mut progress)?;
    if classes == 0 {
        return refuse(&"no class could be loaded");
    }
    let count = methods.len();
    let (failures, Effort { parsed_bytes, time }) = match compile(thread, methods, &mut progress) {
        Ok(outcome) => outcome,
        Err(error) => return refuse(&format_args!("cannot start the compiler threads: {error}")),
    };
    progress.say(format_args!("Done ({classes} classes, {count} methods, {} ms)", started.elapsed().as_millis()));
    let rate = parsed_bytes as f64 / time.as_secs_f64().max(f64::MIN_POSITIVE);
    progress.say(format_args!("{failures} failures, {rate:.0} bytes of bytecode parsed per second per core"));
    Ok(failures == 0)
}
