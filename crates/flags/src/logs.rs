//! `-Xlog:what:output:decorators:options`, in HotSpot's syntax.

use crate::declaration::{Given, Outcome};
use crate::values::{MIB, bad_value, parse_size};

/// What can be logged.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Subject {
    /// Garbage collections.
    Gc,
    /// Compilations and deoptimizations.
    Jit,
    /// What becomes of each VM option.
    Flags,
    /// What the start-up cache is used for, and why something is not.
    Cache,
    /// Each class that is loaded.
    ClassLoad,
    /// Each class that is unloaded.
    ClassUnload,
}

impl Subject {
    /// Its name in `-Xlog`.
    pub fn tag(self) -> &'static str {
        match self {
            Self::Gc => "gc",
            Self::Jit => "jit",
            Self::Flags => "flags",
            Self::Cache => "cache",
            Self::ClassLoad => "class+load",
            Self::ClassUnload => "class+unload",
        }
    }
}

/// Where a log goes.
#[derive(Clone, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "the names say it")]
pub enum Output {
    Stdout,
    Stderr,
    /// `%p` in the name stands for the process id, and `%t` for the time of the start.
    File(String),
}

/// What a line can begin with, in the order in which they are printed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[allow(missing_docs, reason = "they are HotSpot's")]
pub enum Decorator {
    Time,
    UtcTime,
    Uptime,
    TimeMillis,
    UptimeMillis,
    TimeNanos,
    UptimeNanos,
    Hostname,
    Pid,
    Tid,
    Level,
    Tags,
}

const DECORATORS: [(&str, &str, Decorator); 12] = [
    ("time", "t", Decorator::Time),
    ("utctime", "utc", Decorator::UtcTime),
    ("uptime", "u", Decorator::Uptime),
    ("timemillis", "tm", Decorator::TimeMillis),
    ("uptimemillis", "um", Decorator::UptimeMillis),
    ("timenanos", "tn", Decorator::TimeNanos),
    ("uptimenanos", "un", Decorator::UptimeNanos),
    ("hostname", "hn", Decorator::Hostname),
    ("pid", "p", Decorator::Pid),
    ("tid", "ti", Decorator::Tid),
    ("level", "l", Decorator::Level),
    ("tags", "tg", Decorator::Tags),
];

/// All that goes to one output.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Log {
    /// Where it goes.
    pub output: Output,
    /// What goes there.
    pub subjects: Vec<Subject>,
    /// What each line begins with.
    pub decorators: Vec<Decorator>,
    /// How many earlier files are kept. With 0 the file grows without bound.
    pub file_count: u64,
    /// The size at which a file is set aside. 0 stands for none.
    pub file_size: u64,
}

impl Log {
    /// One without a subject, and with HotSpot's defaults.
    pub fn new(output: Output) -> Self {
        let decorators = vec![Decorator::Uptime, Decorator::Level, Decorator::Tags];
        Self { output, subjects: Vec::new(), decorators, file_count: 5, file_size: 20 * MIB }
    }

    /// Returns whether the selection, such as `gc*=debug`, asks for nothing that Longship lacks.
    fn select(&mut self, selection: &str) -> Result<bool, String> {
        let (tags, level) = selection.split_once('=').unwrap_or((selection, "info"));
        let is_on = match level.to_ascii_lowercase().as_str() {
            "trace" | "debug" | "info" => true,
            // All that Longship logs is at the level `info`.
            "warning" | "error" | "off" => false,
            _ => return Err(format!("There is no level '{level}'.")),
        };
        let (is_prefix, tags) = (tags.ends_with('*'), tags.trim_end_matches('*').to_ascii_lowercase());
        let is_named =
            |subject: &Subject| subject.tag() == tags || is_prefix && subject.tag().split('+').any(|it| it == tags);
        let all = [Subject::Gc, Subject::Jit, Subject::Flags, Subject::Cache, Subject::ClassLoad, Subject::ClassUnload];
        self.subjects.retain(|known| !is_named(known) && (is_on || tags != "all"));
        self.subjects.extend(all.into_iter().filter(|subject| is_on && is_named(subject)));
        Ok(all.iter().any(is_named) || !is_on)
    }

    fn decorate(&mut self, names: &str) -> Result<(), String> {
        let find = |name: &str| {
            let found = DECORATORS.iter().find(|(long, short, _)| [*long, *short].contains(&name));
            found.map(|&(.., decorator)| decorator).ok_or_else(|| format!("There is no decorator '{name}'."))
        };
        self.decorators = names.split(',').filter(|&name| name != "none").map(find).collect::<Result<_, _>>()?;
        self.decorators.sort();
        self.decorators.dedup();
        Ok(())
    }

    fn set_option(&mut self, option: &str) -> Result<(), String> {
        match option.split_once('=').map(|(name, value)| (name, parse_size(value))) {
            Some(("filecount", Some(count @ ..=1000))) => self.file_count = count,
            Some(("filesize", Some(size))) => self.file_size = size,
            // No message has more than one line.
            Some(("foldmultilines", _)) => {}
            _ => return Err(format!("Expected filecount=<0 to 1000> or filesize=<size>, not '{option}'.")),
        }
        Ok(())
    }
}

/// What all the `-Xlog` options say together.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Logs {
    /// One for each output.
    pub all: Vec<Log>,
    /// Whether the start of a flight recording goes unannounced.
    pub hides_recordings: bool,
    /// What the last option has selected that Longship has, and that it lacks.
    pub(crate) last_selections: (usize, Vec<String>),
}

impl Logs {
    /// Whether the subject goes to any output.
    pub fn has(&self, subject: Subject) -> bool {
        self.all.iter().any(|log| log.subjects.contains(&subject))
    }

    fn log_to(&mut self, output: Output) -> &mut Log {
        let place = self.all.iter().position(|log| log.output == output).unwrap_or_else(|| {
            self.all.push(Log::new(output));
            self.all.len() - 1
        });
        &mut self.all[place]
    }

    pub(crate) fn add(&mut self, given: Given<'_>) -> Outcome {
        match given.value {
            "disable" => (self.all, self.hides_recordings) = (Vec::new(), true),
            // Lines are written at once, which keeps the promise of `async` too.
            "async" | "async:drop" | "async:stall" => {}
            value => self.configure(value).map_err(|reason| bad_value(given, &reason))?,
        }
        Ok(())
    }

    pub(crate) fn add_gc_file(&mut self, given: Given<'_>) -> Outcome {
        let output = file_named(given.value).map_err(|reason| bad_value(given, &reason))?;
        self.log_to(output).subjects.push(Subject::Gc);
        Ok(())
    }

    fn configure(&mut self, value: &str) -> Result<(), String> {
        let mut is_quoted = false;
        let mut parts = value.split(|character| {
            is_quoted ^= character == '"';
            character == ':' && !is_quoted
        });
        let [selections, output, decorators, options, rest] = [(); 5].map(|()| parts.next().unwrap_or(""));
        if !rest.is_empty() {
            return Err("Expected -Xlog:<what>:<output>:<decorators>:<options>.".into());
        }
        let log = self.log_to(match output {
            "" | "stdout" | "#0" => Output::Stdout,
            "stderr" | "#1" => Output::Stderr,
            _ => file_named(output.strip_prefix("file=").unwrap_or(output).trim_matches('"'))?,
        });
        let (mut given, mut lacking) = (0, Vec::new());
        for selection in if selections.is_empty() { "all" } else { selections }.split(',') {
            if log.select(selection)? { given += 1 } else { lacking.push(selection.to_owned()) }
        }
        if !decorators.is_empty() {
            log.decorate(decorators)?;
        }
        options.split(',').filter(|option| !option.is_empty()).try_for_each(|option| log.set_option(option))?;
        self.last_selections = (given, lacking);
        let is_off = |level| ["off", "error", "warning"].contains(&level);
        self.hides_recordings |= selections.split(',').filter_map(|it| it.strip_prefix("jfr+startup=")).any(is_off);
        Ok(())
    }
}

fn file_named(name: &str) -> Result<Output, String> {
    if name.is_empty() { Err("Expected the name of a file.".into()) } else { Ok(Output::File(name.into())) }
}
