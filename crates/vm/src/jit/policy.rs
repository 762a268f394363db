//! When a method or a loop is hot enough to optimize.

use super::control::Directive;
use super::restorer::Fallback;
use super::surprises::Lessons;
use super::{Compiled, is_selected};
use crate::code::{Counter, Version};
use crate::{Method, Thread, vm};
use longship_classfile::Position;
use longship_compiler::interface::Entry;
use longship_flags::{Flags, Mode};
use once_cell::race::OnceBox;
use parking_lot::{Mutex, MutexGuard};
use rustc_hash::FxHashMap;
use std::sync::Arc;

/// A method is optimized after this many calls,
const INVOCATIONS: f64 = 2500.0;
/// or after this many, if its calls and loop iterations together
const INVOCATIONS_WITH_LOOPS: f64 = 200.0;
/// come to this many.
const EVENTS_WITH_LOOPS: f64 = 12_000.0;
/// A running loop is replaced after this many iterations in its method, and so is the method at its next call.
const ITERATIONS: f64 = 30_000.0;
/// A profile with fewer events than this says nothing about what does not happen.
const MATURITY: f64 = 20.0;
/// Once a method's loops are hot, tier 0 looks for code this often. It is prime, so that nested loops all get turns.
const LOOK_EVERY: u32 = 127;
/// How often tier 0 must look in vain at a loop, while another loop of the method has code, before it gets its own.
const MISSES_FOR_ANOTHER_LOOP: u32 = 16;

/// A method is traced before it is optimized if each call of it leads to this many calls with several targets,
const MIXED_CALLS: f32 = 8.0;
/// for as many more calls as `INVOCATIONS_WITH_LOOPS`, or else this many loop iterations.
const TRACED_ITERATIONS: u32 = 2000;

/// A method version's way through the tiers.
#[derive(Default)]
pub(crate) struct Tiering(OnceBox<Mutex<State>>);

#[derive(Default)]
struct State {
    /// The counts when code was last thrown away. Only what came after counts towards the next compilation.
    floor: (u32, u32),
    was_compiled: bool,
    was_restored: bool,
    /// How many of its code's speculations have failed that rested on the profile of a calling context.
    context_traps: u32,
    trace: Trace,
    /// How many calls have had their values put on the heap since `Entry::Scalarized` was last asked for.
    buffered_calls: u32,
    directives: Vec<Directive>,
    entries: FxHashMap<Entry, Progress>,
    lessons: Lessons,
}

/// Since code was last thrown away.
#[derive(Copy, Clone, Default, PartialEq, Eq)]
enum Trace {
    #[default]
    Unconsidered,
    /// With the counts at its start.
    Running(u32, u32),
    Over,
}

enum Progress {
    /// Tier 0 has looked for code this often.
    Missed(u32),
    Queued,
    Installed(Arc<Compiled>),
    /// The compiler has given up, or may not try.
    Refused,
}

impl Tiering {
    /// Most methods never get warm, and so have none.
    fn state(&self) -> MutexGuard<'_, State> {
        self.0.get_or_init(Box::default).lock()
    }

    pub(super) fn direct(&self, directive: Directive) {
        self.state().directives.push(directive);
    }

    /// The thread must be running.
    pub(super) fn with_lessons<R>(&self, access: impl FnOnce(&mut Lessons) -> R) -> R {
        access(&mut self.state().lessons)
    }

    pub(super) fn note_restoration(&self) {
        self.state().was_restored = true;
    }

    /// Whether the method has had code from the start-up cache.
    pub(super) fn was_restored(&self) -> bool {
        self.state().was_restored
    }

    pub fn note_context_trap(&self) {
        self.state().context_traps += 1;
    }

    pub(super) fn context_traps(&self) -> u32 {
        self.0.get().map_or(0, |state| state.lock().context_traps)
    }

    pub fn forget_dead_classes(&self) {
        self.0.get().inspect(|state| state.lock().lessons.forget_dead_classes());
    }

    pub(super) fn has_directive(&self, directive: Directive) -> bool {
        self.0.get().is_some_and(|state| state.lock().directives.contains(&directive))
    }

    /// The code that the entry has now.
    pub(super) fn installed(&self, entry: Entry) -> Option<Arc<Compiled>> {
        if let Progress::Installed(code) = self.0.get()?.lock().entries.get(&entry)? {
            Some(Arc::clone(code))
        } else {
            None
        }
    }

    /// The same, for a call or a loop that has come to tier 0 and would go on in it.
    fn wanted_code(&self, entry: Entry) -> Option<Arc<Compiled>> {
        self.installed(entry).inspect(|code| code.end_probation())
    }

    /// Records the end of a compilation: its code, or `None` if there will never be any.
    pub(super) fn finish(&self, entry: Entry, code: Option<Arc<Compiled>>) {
        self.state().entries.insert(entry, code.map_or(Progress::Refused, Progress::Installed));
    }

    /// For a method whose stored code does not fit yet. It may have become hot while that was tried.
    pub(super) fn go_on_counting(&self, version: &Version) {
        let mut state = self.state();
        state.entries.remove(&Entry::Method);
        version.profile.notify_after(Counter::Invocations, vm().jit.policy.invocations_with_loops);
    }

    /// For when the last breakpoint in the method has been cleared.
    pub fn forget_refusals(&self, version: &Version) {
        self.state().entries.retain(|_, progress| !matches!(progress, Progress::Refused));
        vm().jit.policy.check_soon(version);
    }

    /// Has the entry compiled anew, once it has been hot for a while again.
    pub(super) fn start_over(&self, version: &Version, entry: Entry) {
        let mut state = self.state();
        state.entries.remove(&entry);
        state.trace = if state.trace == Trace::Over { Trace::Unconsidered } else { state.trace };
        state.floor = (version.profile.count(Counter::Invocations), version.profile.count(Counter::LoopIterations));
        vm().jit.policy.check_soon(version);
    }
}

impl State {
    /// The invocations and the loop iterations since the floor.
    fn counts(&self, version: &Version) -> (u32, u32) {
        let since = |counter, floor| version.profile.count(counter).wrapping_sub(floor);
        (since(Counter::Invocations, self.floor.0), since(Counter::LoopIterations, self.floor.1))
    }

    fn is_wanted(&self, entry: Entry) -> bool {
        matches!(self.entries.get(&entry), None | Some(Progress::Missed(_)))
    }
}

/// Whether optimized code for the method is one call of a kernel. That needs no profile and is many times faster than the method's
/// own code, so it is wanted from the first call on.
pub(crate) fn is_kernel_call(method: &Method) -> bool {
    let names = [method.class().name(), method.name(), method.info().descriptor].map(|name| name.0);
    let is_available = |kernel| longship_kernels::optional_kernels(vm().cpu.for_kernels()).contains(kernel);
    method.class().loader().is_boot() && longship_compiler::optional_kernels_of(names).any(is_available)
}

/// The thresholds, scaled by `-XX:CompileThresholdScaling`.
pub(crate) struct Policy {
    mode: Mode,
    invocations: u32,
    invocations_with_loops: u32,
    events_with_loops: u32,
    iterations: u32,
    maturity: u32,
}

impl Policy {
    pub(super) fn new(flags: &Flags) -> Self {
        let scaled = |threshold: f64| (threshold * flags.compile_threshold_scaling).ceil() as u32;
        Self {
            mode: flags.mode,
            invocations: scaled(INVOCATIONS * if flags.tiered_compilation { 1.0 } else { 4.0 }),
            invocations_with_loops: scaled(INVOCATIONS_WITH_LOOPS),
            events_with_loops: scaled(EVENTS_WITH_LOOPS),
            iterations: scaled(ITERATIONS),
            maturity: scaled(MATURITY).clamp(2, MATURITY as u32),
        }
    }

    pub fn start_counting(&self, version: &Version) {
        self.check_soon(version);
        if self.mode == Mode::Compiled {
            version.profile.notify_after(Counter::Invocations, 1);
        }
    }

    fn check_soon(&self, version: &Version) {
        let unless_interpreted = |events| if self.mode == Mode::Interpreted { u32::MAX } else { events };
        let invocations = if version.is_kernel_call { 1 } else { self.invocations_with_loops };
        version.profile.notify_after(Counter::Invocations, unless_interpreted(invocations));
        version.profile.notify_after(Counter::LoopIterations, unless_interpreted(self.iterations));
    }

    /// Whether the method has run enough for its profile to be relied on.
    pub fn is_mature(&self, version: &Version) -> bool {
        version.profile.events() >= self.maturity
    }

    pub(super) fn is_called_often(&self, version: &Version) -> bool {
        version.profile.count(Counter::Invocations) >= self.invocations_with_loops
    }

    pub fn scaled_samples(&self, samples: u32) -> u32 {
        ((f64::from(samples) * vm().flags.compile_threshold_scaling.min(1.0)) as u32).max(self.maturity)
    }

    /// Whether a hot method is to stay in tier 0 for now, to be traced.
    fn is_tracing(&self, thread: &Thread, version: &'static Version, state: &mut State) -> bool {
        let counts = (version.profile.count(Counter::Invocations), version.profile.count(Counter::LoopIterations));
        match state.trace {
            Trace::Unconsidered => {
                let is_wanted = vm().flags.use_context_profiles && vm().flags.inline && self.mode == Mode::Mixed;
                state.trace = Trace::Over;
                if is_wanted && version.leads_to_mixed_calls(thread, MIXED_CALLS, false) {
                    state.trace = Trace::Running(counts.0, counts.1);
                    version.start_trace();
                }
            }
            Trace::Running(invocations, iterations)
                if counts.0.wrapping_sub(invocations) >= self.invocations_with_loops
                    || counts.1.wrapping_sub(iterations) >= self.scaled_samples(TRACED_ITERATIONS) =>
            {
                state.trace = Trace::Over;
                version.end_trace(thread);
            }
            Trace::Running(..) | Trace::Over => {}
        }
        state.trace != Trace::Over
    }

    fn may_compile(&self, version: &Version) -> bool {
        self.mode != Mode::Interpreted
            && version.pairs_its_locks
            && !version.has_probes()
            && is_selected(version.method)
            && !version.tiering.has_directive(Directive::DontCompile)
    }

    /// Queues the entry unless that has been done, and under `-Xbatch` waits for its code.
    fn request(&self, thread: &mut Thread, version: &'static Version, entry: Entry) {
        let may_compile = self.may_compile(version);
        let mut state = version.tiering.state();
        if state.is_wanted(entry) {
            state.entries.insert(entry, if may_compile { Progress::Queued } else { Progress::Refused });
            state.was_compiled = true;
            drop(state);
            if may_compile {
                super::Task::new(version, entry).submit(thread);
            }
        }
    }

    /// Called when tier 0 has counted invocations up to their limit.
    pub fn count_invocations(&self, thread: &mut Thread, version: &'static Version) {
        let mut state = version.tiering.state();
        let (invocations, iterations) = state.counts(version);
        let is_hot = self.mode == Mode::Compiled && !state.was_compiled
            || version.is_kernel_call
            || invocations >= self.invocations
            || iterations >= self.iterations
            || invocations >= self.invocations_with_loops
                && invocations.saturating_add(iterations) >= self.events_with_loops;
        let is_hot = is_hot && !self.is_tracing(thread, version, &mut state);
        let next_check = if is_hot { u32::MAX } else { self.invocations_with_loops };
        version.profile.notify_after(Counter::Invocations, next_check);
        // Stored code needs the classes and constants that its run had by then, so it is tried again as the count doubles.
        let is_due = !is_hot
            && state.trace == Trace::Unconsidered
            && (invocations / self.invocations_with_loops.max(1)).is_power_of_two();
        drop(state);
        if version.tiering.wanted_code(Entry::Method).is_some() {
            return;
        }
        if is_hot {
            self.request(thread, version, Entry::Method);
        } else if is_due && vm().jit.stored.has(version, Entry::Method) && self.may_compile(version) {
            self.request_stored(thread, version);
        }
    }

    fn request_stored(&self, thread: &mut Thread, version: &'static Version) {
        let mut state = version.tiering.state();
        if state.is_wanted(Entry::Method) {
            state.entries.insert(Entry::Method, Progress::Queued);
            drop(state);
            vm().jit.restorer.submit(thread, super::Task::new(version, Entry::Method), Fallback::TierZero);
        }
    }

    /// Called when optimized code has found no scalarized entry. That is compiled once the ordinary one is hot too. Tells
    /// whether there may ever be one.
    pub fn count_buffered_call(&self, thread: &mut Thread, version: &'static Version) -> bool {
        if version.tiering.wanted_code(Entry::Scalarized).is_some() {
            return true;
        }
        let mut state = version.tiering.state();
        if !state.is_wanted(Entry::Scalarized) {
            return !matches!(state.entries[&Entry::Scalarized], Progress::Refused);
        }
        state.buffered_calls = state.buffered_calls.saturating_add(1);
        if state.buffered_calls >= self.invocations_with_loops && !state.is_wanted(Entry::Method) {
            state.buffered_calls = 0;
            drop(state);
            let is_left_out = vm().flags.stress_calling_convention && thread.next_random().is_multiple_of(3);
            if is_left_out || version.method.convention().is_none() {
                return false;
            }
            self.request(thread, version, Entry::Scalarized);
        }
        true
    }

    /// Called when tier 0 has counted loop iterations up to their limit. Returns the address of code that can replace the
    /// frame at `position`, which is good until the next safepoint.
    pub fn count_iterations(
        &self,
        thread: &mut Thread,
        version: &'static Version,
        position: Position,
    ) -> Option<usize> {
        let entry = Entry::OnStackReplacement(position);
        if self.wants_loop_code(thread, version, entry) {
            self.request(thread, version, entry);
        }
        version.tiering.wanted_code(entry).map(|code| code.start())
    }

    fn wants_loop_code(&self, thread: &Thread, version: &'static Version, entry: Entry) -> bool {
        let mut state = version.tiering.state();
        if state.is_wanted(Entry::Method) {
            version.profile.notify_after(Counter::Invocations, 1);
        }
        let is_refused = !vm().flags.use_on_stack_replacement || self.mode == Mode::Interpreted;
        let is_refused = is_refused || matches!(state.entries.get(&entry), Some(Progress::Refused));
        version.profile.notify_after(
            Counter::LoopIterations,
            if is_refused { self.iterations } else { LOOK_EVERY.min(self.iterations) },
        );
        if !is_refused && self.is_tracing(thread, version, &mut state) {
            return false;
        }
        let loops = || state.entries.iter().filter(|(other, _)| matches!(other, Entry::OnStackReplacement(_)));
        let others = || loops().map(|(_, progress)| progress);
        if is_refused || others().any(|progress| matches!(progress, Progress::Queued)) {
            return false;
        }
        let other_loop_has_code = others().any(|progress| matches!(progress, Progress::Installed(_)));
        let Progress::Missed(misses) = state.entries.entry(entry).or_insert(Progress::Missed(0)) else { return false };
        *misses += 1;
        !other_loop_has_code || *misses >= MISSES_FOR_ANOTHER_LOOP
    }
}
