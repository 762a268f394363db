//! One run of the optimizing compiler, with all that flags ask to know of it.

use super::restorer::Fallback;
use super::stored::{Listener, Recall};
use super::view::{Names, Profiles, View};
use super::{Compiled, Symbols, has_command, report};
use crate::code::{Version, is_debuggable};
use crate::{Thread, console, crash, vm};
use longship_compiler::interface::{Bailout, CompiledCode, Entry, MethodId, Request, Snapshot, VmView};
use longship_flags::{Command, bytes_of_word};
use longship_inspect::replay::Recorder;
use serde::{Deserialize, Serialize};
use std::hash::BuildHasher;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::time::Instant;

/// A compiler fault that many methods meet must not fill the disk. Files that `DumpReplay` asks for do not count.
const MAX_UNASKED_REPLAY_FILES: u32 = 16;

/// What to compile.
#[derive(Copy, Clone)]
pub(crate) struct Task {
    pub id: u32,
    pub version: &'static Version,
    pub entry: Entry,
    pub(super) effort: Effort,
    /// Whether the entry has code, which stays if this fails.
    pub is_replacement: bool,
}

/// How much a compilation inlines; see `Options`.
#[derive(Copy, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum Effort {
    Sparing,
    Usual,
    Generous,
}

/// Code, with all that its compilation has seen.
pub(super) struct Product {
    pub code: CompiledCode,
    pub names: Names,
}

impl Task {
    pub(super) fn new(version: &'static Version, entry: Entry) -> Self {
        static LAST_ID: AtomicU32 = AtomicU32::new(0);
        Self { id: LAST_ID.fetch_add(1, Relaxed) + 1, version, entry, effort: Effort::Usual, is_replacement: false }
    }

    pub(super) fn again(self, effort: Effort) -> Self {
        Self { effort, is_replacement: true, ..Self::new(self.version, self.entry) }
    }

    /// Has the code restored or compiled, and waits for it unless compilation is in the background.
    pub(super) fn submit(self, thread: &mut Thread) {
        // Stored code knows nothing of what this run's samples have shown.
        if vm().jit.stored.has(self.version, self.entry) && self.version.tiering.with_lessons(|it| it.is_empty()) {
            vm().jit.restorer.submit(thread, self, Fallback::Compiler);
        } else {
            vm().jit.broker.submit(thread, self);
        }
    }

    /// For a task that cannot be queued now. Its method asks again later.
    pub(super) fn give_up(self) {
        if !self.is_replacement {
            self.version.tiering.start_over(self.version, self.entry)
        }
    }

    fn recall(self) -> Recall {
        match (self.version.tiering.was_restored(), self.effort) {
            (false, _) => Recall::Nothing,
            (true, Effort::Generous) => Recall::WhereThin,
            (true, Effort::Sparing | Effort::Usual) => Recall::All,
        }
    }

    /// Whether the code is to load this run's numbers in place of holding them, so that it can be stored. That pays for a program that
    /// is run again and again, and costs little where samples will have the code replaced if it is hot. They cannot replace a running
    /// loop, and the Vector API's code is hopeless without its constants.
    fn is_discreet(self, request: &Request) -> bool {
        let is_called_often = self.entry == Entry::Method && vm().jit.policy.is_called_often(self.version);
        let is_replaceable = vm().jit.hot_code.due().is_some() && !self.is_replacement && is_called_often;
        is_replaceable && !request.options.has_vector_api && vm().jit.stored.has_run_before()
    }

    fn request(self, root: MethodId, wants_snapshots: bool) -> Request {
        let (method, mut options) = (self.version.method, vm().jit.options.clone());
        // By name, so that a method's random choices depend neither on addresses nor on what was compiled before it.
        let names = (method.class().file().map(|file| file.name), method.name(), method.info().descriptor);
        options.stress.seed = rustc_hash::FxBuildHasher.hash_one((options.stress.seed, names, self.entry));
        options.collect_snapshots |= wants_snapshots || has_command(Command::Print, method);
        options.may_defer_allocations = !vm().heap.is_nearly_full();
        options.has_vector_api = crate::lang::vectors::PAYLOAD_HOLDER.if_loaded().is_some();
        options.inlines_sparingly = self.effort == Effort::Sparing;
        options.inlines_generously = self.effort == Effort::Generous;
        options.keeps_entry_poll = vm().jit.hot_code.due().is_some() || is_debuggable();
        options.is_debuggable = is_debuggable();
        options.collect_remarks |= crate::sampling::is_on();
        options.panics = vm().flags.ci_crash_at == Some(self.id as usize);
        Request { method: root, entry: self.entry, options }
    }

    /// Runs the compiler. A panic becomes a bail-out, and leaves a replay file.
    pub(super) fn compile(
        self,
        thread: &mut Thread,
        profiles: Profiles,
        wants_snapshots: bool,
    ) -> Result<Product, Bailout> {
        let (outcome, names) = View::open(thread, self.version.method.declared(), profiles, |view, root| {
            let request = self.request(root, wants_snapshots);
            view.recall.set(self.recall());
            let _current = vm().jit.events.begin(self);
            report::started(self);
            let started = Instant::now();
            let listener = (vm().jit.stored.is_on()
                && profiles == Profiles::Trusted
                && !wants_snapshots
                && !request.options.collect_remarks)
                .then(|| Listener::new(view, self.is_discreet(&request)));
            let attempt = run_compiler(listener.as_ref().map_or(view, |it| it as &dyn VmView), &request);
            let elapsed = started.elapsed();
            let mut outcome = attempt.unwrap_or_else(|panic| Err(self.after_panic(view, &request, &panic)));
            if let Ok(code) = &mut outcome {
                // If such code turns out to be hot, it is compiled once more, for this run alone.
                code.diagnostics.could_inline_more |=
                    view.recall.get() == Recall::All || listener.as_ref().is_some_and(Listener::has_withheld);
            }
            if has_command(Command::DumpReplay, self.version.method) {
                let ending = outcome
                    .as_ref()
                    .map_or_else(|bailout| bailout.0.clone(), |code| format!("{} bytes of code", code.bytes.len()));
                console::complain(format_args!("Longship: {}", self.write_replay_file(view, &request, &ending)));
            }
            vm().jit.statistics.add(self, outcome.as_ref().ok(), elapsed);
            report::ended(self, &view.symbols(), outcome.as_ref(), elapsed);
            if let (Some(listener), Ok(code)) = (listener, &outcome) {
                vm().jit.stored.store(self, view, listener, code);
            }
            outcome
        });
        match outcome {
            Err(Bailout(reason)) if vm().flags.abort_vm_on_compilation_failure && reason != Bailout::FORCED => {
                crate::fatal(format_args!("the compilation of {:?} failed: {reason}", self.version.method))
            }
            outcome => outcome.map(|code| Product { code, names }),
        }
    }

    /// Compiles and installs. If that fails, the entry stays for good with the code that it has, or in tier 0.
    pub(super) fn run(self, thread: &mut Thread, wants_snapshots: bool) -> Result<(Vec<Snapshot>, Symbols), Bailout> {
        let _pin = self.version.method.class().pin();
        let _unchanging = thread.blocking(|| vm().jit.unchanging_code.read());
        if !self.version.may_leave_tier_0() {
            self.version.tiering.finish(self.entry, None);
            return Err(Bailout("the method has been redefined, or has a breakpoint".into()));
        }
        let installed = self.compile(thread, Profiles::Trusted, wants_snapshots).map(|mut product| {
            let snapshots = std::mem::take(&mut product.code.diagnostics.snapshots);
            let symbols = if wants_snapshots { product.names.symbols.clone() } else { Symbols::default() };
            Compiled::install(thread, self, product);
            (snapshots, symbols)
        });
        installed.inspect_err(|_| {
            if !self.is_replacement {
                self.version.tiering.finish(self.entry, None)
            }
        })
    }

    fn after_panic(self, view: &View, request: &Request, panic: &str) -> Bailout {
        static WRITTEN: AtomicU32 = AtomicU32::new(0);
        let reason = format!("the compiler panicked: {}", panic.lines().next().unwrap_or_default());
        let replay = match WRITTEN.fetch_add(1, Relaxed) {
            ..MAX_UNASKED_REPLAY_FILES => self.write_replay_file(view, request, &reason),
            _ => "no more replay files are written".into(),
        };
        let method = format!("{:?}", self.version.method);
        console::warn(format_args!("{} stays in tier 0, as {reason}; {replay}", method.escape_debug()));
        Bailout(reason)
    }

    /// Recording costs an ordinary compilation nothing: the view remembers its answers, so compiling once more asks the same
    /// questions and gets the same answers. Returns a phrase that says where the file is.
    fn write_replay_file(self, view: &View, request: &Request, outcome: &str) -> String {
        let recorder = Recorder::new(view);
        _ = run_compiler(&recorder, request);
        let text = recorder.finish(request.clone(), vm().cpu, outcome, |id| {
            let method = view.symbols().code(id);
            let file = method.constants().file;
            (file.bytes, file.methods.element_offset(method.info()).expect("a method with code is in its file"))
        });
        let pattern = vm().flags.replay_data_file.as_deref().unwrap_or("replay_pid%p_compid%c.log");
        let path = pattern.replace("%p", &std::process::id().to_string()).replace("%c", &self.id.to_string());
        match std::fs::write(bytes_of_word(&path), text) {
            Ok(()) => format!("the replay file is {path}"),
            Err(error) => format!("the replay file {path} cannot be written: {error}"),
        }
    }
}

/// The outer error is the message of a panic.
fn run_compiler(view: &dyn VmView, request: &Request) -> Result<Result<CompiledCode, Bailout>, String> {
    crash::catch_panic(|| crate::arch::optimized::compile(view, request, crate::heap::encoding(), vm().cpu))
}
