//! Optimized code that one run leaves for the next. `docs/cache.md` says why that is safe.

mod answers;
mod classes;
mod privacy;
mod profiles;
mod questions;
mod transcript;

pub(super) use classes::Description;
pub(super) use profiles::{Recall, StoredProfile};
pub(super) use questions::{Listener, Slot};

use super::compilation::{Effort, Product};
use super::view::{Profiles, ROOT, View};
use super::{Compiled, Task};
use crate::code::Version;
use crate::{Class, Sharing, StartupCache, Thread, vm};
use classes::Directory;
use longship_cache::{Journal, Record};
use longship_compiler::interface::{CompiledCode, Entry, Metadata, Symbol, VmView};
use longship_flags::{Command, Flags, Mode};
use parking_lot::Mutex;
use questions::Id;
use serde::{Deserialize, Serialize};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use transcript::{Objection, Transcript};

/// Newer code for an entry may need classes that a run does not have yet, so older code is kept too.
const VERSIONS: usize = 3;

pub(crate) struct StoredCode {
    is_on: bool,
    journal: OnceLock<Mutex<Journal>>,
    has_failed_to_write: AtomicBool,
    pub(super) classes: Directory,
    pub profiles: profiles::StoredProfiles,
}

/// A record has this, and then the code.
#[derive(Serialize, Deserialize)]
struct Preamble<'n> {
    effort: Effort,
    could_inline_more: bool,
    #[serde(borrow)]
    transcript: Transcript<'n>,
}

/// Someone who asks what the compiler does, or times it, expects it to run.
fn watches_the_compiler(flags: &Flags) -> bool {
    let options = longship_inspect::options_from(flags);
    options.collect_remarks
        || options.collect_snapshots
        || options.fuel.is_some()
        || flags.print_compilation
        || flags.ci_time
        || flags.ci_crash_at.is_some()
        || [Command::Print, Command::DumpReplay, Command::Blackhole]
            .into_iter()
            .any(|it| flags.compile_commands.has(it))
}

fn key(version: &Version, entry: Entry) -> u64 {
    let (method, class) = (version.method, version.method.class());
    let names = (class.digest(), method.name().0, method.info().descriptor.0, entry, crate::code::is_debuggable());
    longship_cache::digest(&postcard::to_stdvec(&names).expect("they are plain data"))
}

impl StoredCode {
    pub fn new(flags: &Flags, has_cache: bool) -> Self {
        let is_on = has_cache && flags.mode == Mode::Mixed && !watches_the_compiler(flags);
        Self {
            is_on,
            journal: OnceLock::new(),
            has_failed_to_write: false.into(),
            classes: Directory::default(),
            profiles: Default::default(),
        }
    }

    pub fn is_on(&self) -> bool {
        self.is_on
    }

    /// A program that gets nothing warm never reads it.
    fn journal(&self) -> Option<&Mutex<Journal>> {
        let open = || {
            // All else that code depends on is in its transcript. The last few only make it better or worse.
            let flags = &vm().flags;
            let setting = (
                (vm().cpu, crate::heap::encoding(), &vm().jit.options, &flags.compile_commands),
                (vm().jit.hot_code.due().is_some(), flags.compile_threshold_scaling, flags.use_context_profiles),
            );
            vm().cache
                .journal("optimized code", Sharing::OneProgram, setting, VERSIONS)
                .expect("the cache is on")
                .into()
        };
        self.is_on.then(|| self.journal.get_or_init(open))
    }

    pub fn has_run_before(&self) -> bool {
        self.journal().is_some_and(|journal| journal.lock().had_records())
    }

    pub fn add_class(&self, class: &'static Class) {
        if self.is_on() {
            self.classes.add(class);
        }
    }

    pub fn forget_dead_classes(&self) {
        self.classes.forget_dead_classes();
    }

    /// Whether there is code for the entry that this run has not used yet. It may not fit.
    pub fn has(&self, version: &Version, entry: Entry) -> bool {
        // Stored code has no remarks.
        self.journal()
            .filter(|_| !crate::sampling::is_on())
            .is_some_and(|journal| journal.lock().records(key(version, entry)).next().is_some())
    }

    /// Stores the code that has been compiled through `listener`.
    pub(super) fn store(&self, task: Task, view: &View, listener: Listener<'_>, code: &CompiledCode) {
        let Some(journal) = self.journal().filter(|_| !self.has_failed_to_write.load(Relaxed)) else { return };
        listener.method(ROOT);
        // A class from a profile gets into the transcript only by a question about it.
        for relocation in &code.relocations {
            if let Symbol::Header(class) | Symbol::Metadata(Metadata::Hub(class) | Metadata::ClassIndex(class)) =
                relocation.symbol
            {
                listener.class(class);
            }
        }
        let transcript = match view.has_met_restless_sites() {
            true => Err(Objection("a call site keeps changing".into())),
            false => Transcript::record(view, &self.classes, listener.into_questions()),
        };
        let preamble = match transcript {
            Ok(transcript) => {
                Preamble { effort: task.effort, could_inline_more: code.diagnostics.could_inline_more, transcript }
            }
            Err(objection) => {
                return StartupCache::say(format_args!("{:?} is not stored: {objection}", task.version.method));
            }
        };
        let contents = postcard::to_stdvec(&(preamble, code)).expect("they are plain data");
        self.profiles.note(view, &self.classes);
        let mut journal = journal.lock();
        match journal.append(key(task.version, task.entry), &contents) {
            Ok(()) => StartupCache::say(format_args!("{:?} is stored", task.version.method)),
            Err(error) => {
                self.has_failed_to_write.store(true, Relaxed);
                StartupCache::say(format_args!("{} is not written: {error}", journal.path().display()));
            }
        }
    }

    /// Installs the newest stored code whose facts hold, and tells whether there was any.
    pub(super) fn restore(&self, thread: &mut Thread, task: Task) -> bool {
        let (Some(journal), method) = (self.journal(), task.version.method) else { return false };
        let _pin = method.class().pin();
        let _unchanging = thread.blocking(|| vm().jit.unchanging_code.read());
        let key = key(task.version, task.entry);
        let records: Vec<_> = thread.blocking(|| journal.lock().records(key).collect());
        for record in records.into_iter().filter(|_| task.version.may_leave_tier_0()) {
            match self.check(thread, task, key, record) {
                Ok((effort, product)) => {
                    // If it is thrown away in this run, it would be again.
                    thread.blocking(|| journal.lock().forget(record));
                    StartupCache::say(format_args!("{method:?} is restored"));
                    task.version.tiering.note_restoration();
                    Compiled::install(thread, Task { effort, ..task }, product);
                    return true;
                }
                Err(objection) => StartupCache::say(format_args!("{method:?} is not restored: {objection}")),
            }
        }
        false
    }

    fn check(&self, thread: &mut Thread, task: Task, key: u64, record: Record) -> Result<(Effort, Product), Objection> {
        let (checked, names) = View::open(thread, task.version.method.declared(), Profiles::Trusted, |view, _| {
            let damaged = |error: &dyn std::error::Error| Objection(error.to_string());
            let contents =
                self.journal().expect("it has records").lock().read(key, record).map_err(|it| damaged(&it))?;
            let (preamble, rest) = postcard::take_from_bytes::<Preamble<'_>>(&contents).map_err(|it| damaged(&it))?;
            if task.is_replacement && preamble.effort != Effort::Generous {
                return Err(Objection("it is no better than the code that runs".into()));
            }
            let pairing = preamble.transcript.check(view, &self.classes)?;
            let mut code: CompiledCode = postcard::from_bytes(rest).map_err(|it| damaged(&it))?;
            if code.defers_allocations && vm().heap.is_nearly_full() {
                return Err(Objection("the heap is nearly full".into()));
            }
            code.diagnostics.could_inline_more = preamble.could_inline_more;
            // A frame that deoptimizes goes on with its method's shared profile.
            for frame in code.sites.iter_mut().flat_map(|site| &mut site.frames) {
                let method = longship_compiler::interface::MethodId(pairing.numbers[&Id::Method(frame.method)]);
                frame.context = view.context(method, None);
            }
            Ok((preamble.effort, code, pairing))
        });
        let (effort, code, pairing) = checked?;
        let old_numbers = |select: fn(Id) -> Option<u32>| {
            pairing.numbers.iter().filter_map(move |(&id, &number)| Some((select(id)?, number))).collect::<Vec<_>>()
        };
        let classes = old_numbers(|id| if let Id::Class(id) = id { Some(id.0) } else { None });
        let methods = old_numbers(|id| if let Id::Method(id) = id { Some(id.0) } else { None });
        let objects = old_numbers(|id| if let Id::Object(id) = id { Some(id.0) } else { None });
        Ok((effort, Product { code, names: names.renumbered(thread, &classes, &methods, &objects) }))
    }
}
