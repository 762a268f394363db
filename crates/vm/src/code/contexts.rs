//! Profiles by calling context.
//!
//! Before it is optimized, a hot method that leads to calls with several targets is *traced*: for a short while its calls
//! enter the tier-0 code of their callees with a profile of their own, a *context*, and so on down to those calls. The
//! contexts form a tree, whose root is the method's shared profile and whose memory is that of the method's class.

use super::{Baseline, Counter, MethodProfile, Version};
use crate::arch::ENTRY_WITH_PROFILE;
use crate::memory::window;
use crate::{Method, Thread, vm};
use longship_abi::{edge, method_cell, profile};
use longship_classfile::Position;
use parking_lot::Mutex;
use std::mem::offset_of;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

/// The most contexts in one tree, and the most above any of them.
const MAX_CONTEXTS: usize = 128;
const MAX_DEPTH: u32 = 24;
/// A context closes after this many calls or loop iterations in one trace, and its callers go back to optimized code.
const SAMPLES: u32 = 4000;
/// A callee gets a context if it leads to this many mixed calls each time.
const WORTHWHILE_MIXED_CALLS: f32 = 0.25;

/// Held to change the edges of any profile, by a running thread that reaches no safepoint meanwhile.
static EDGES: Mutex<()> = Mutex::new(());

/// The profile of a method for one chain of calls.
pub(crate) struct Context {
    pub version: &'static Version,
    pub profile: MethodProfile,
    root: &'static Version,
    depth: u32,
}

/// See `abi::edge`.
#[derive(Copy, Clone)]
#[repr(C)]
struct Edge {
    next: u32,
    return_address: u32,
    cell: u32,
    base: u32,
    entry: u32,
    position: Position,
    context: Option<&'static Context>,
}

const _: () = {
    assert!(offset_of!(Edge, next) == edge::NEXT as usize);
    assert!(offset_of!(Edge, return_address) == edge::RETURN_ADDRESS as usize);
    assert!(offset_of!(Edge, cell) == edge::CELL as usize);
    assert!(offset_of!(Edge, base) == edge::BASE as usize);
    assert!(offset_of!(Edge, entry) == edge::ENTRY as usize);
};

impl Context {
    /// The context whose profile has this base, unless that is a shared one.
    ///
    /// # Safety
    /// `base` must come from [`MethodProfile::base`].
    pub unsafe fn at(base: u32) -> Option<&'static Self> {
        // SAFETY: the word is 0, or `Context::new` has stored the context's offset there before publishing the base.
        unsafe {
            let offset = (window::address(base + profile::CONTEXT) as *const u32).read();
            (offset != 0).then(|| &*(window::address(offset) as *const Self))
        }
    }

    /// A context for a callee of the context at `depth` in the tree of `root`, if it is worth one and may have one.
    fn new(thread: &Thread, callee: &'static Method, root: &'static Version, depth: u32) -> Option<&'static Self> {
        let (version, arena) = (callee.traceable_version()?, root.method.class().metadata());
        let outlives_tree = !callee.class().is_unloadable() || std::ptr::eq(callee.class().metadata(), arena);
        let has_room = depth < MAX_DEPTH && root.contexts().len() < MAX_CONTEXTS;
        (outlives_tree && has_room && version.leads_to_mixed_calls(thread, WORTHWHILE_MIXED_CALLS, true)).then(|| {
            let context = arena.put(Self { version, profile: version.profile.another(arena), root, depth: depth + 1 });
            context.profile.word(profile::CONTEXT).store(window::offset_of(context), Relaxed);
            context.open();
            context
        })
    }

    fn open(&self) {
        let samples = vm().jit.policy.scaled_samples(SAMPLES);
        self.profile.notify_after(Counter::Invocations, samples);
        self.profile.notify_after(Counter::LoopIterations, samples);
        self.profile.set_traced(true);
    }

    /// No more calls get here. A frame that still fills the profile asks the VM at its next loop iteration.
    pub fn close(&self) {
        self.profile.set_traced(false);
        self.profile.notify_after(Counter::LoopIterations, 0);
    }
}

impl MethodProfile {
    fn is_traced(&self) -> bool {
        self.word(profile::CALLEE_ENTRY).load(Relaxed) == method_cell::TRACED_ENTRY
    }

    fn set_traced(&self, is_traced: bool) {
        let entry = if is_traced { method_cell::TRACED_ENTRY } else { method_cell::ENTRY };
        self.word(profile::CALLEE_ENTRY).store(entry, Relaxed);
    }

    fn edges(&self) -> impl Iterator<Item = &'static Edge> + use<> {
        // SAFETY: the offset is 0, or that of an edge which `push_edge` has published and which lasts as long as the tree.
        let at = |offset: u32| (offset != 0).then(|| unsafe { &*(window::address(offset) as *const Edge) });
        std::iter::successors(at(self.word(profile::FIRST_EDGE).load(Acquire)), move |edge| at(edge.next))
    }

    fn push_edge(&self, root: &Version, edge: Edge) {
        let first = self.word(profile::FIRST_EDGE);
        let edge = root.method.class().metadata().put(Edge { next: first.load(Relaxed), ..edge });
        first.store(window::offset_of(edge), Release);
    }

    /// Has each callee that got no context considered again.
    fn forget_refusals(&self, root: &Version) {
        if self.edges().any(|edge| edge.context.is_none()) {
            let kept = self.edges().filter(|edge| edge.context.is_some());
            self.word(profile::FIRST_EDGE).store(0, Relaxed);
            kept.for_each(|&edge| self.push_edge(root, edge));
        }
    }

    fn callees_at(&self, at: Position) -> impl Iterator<Item = &'static Context> + use<> {
        self.edges().filter(move |edge| edge.position == at).filter_map(|edge| edge.context)
    }

    /// The context of `callee` at a call, if it tells more than the callee's shared profile.
    pub fn context_of(&self, callee: &Method, at: Position) -> Option<&'static Context> {
        self.callees_at(at).find(|it| it.version.method == callee && it.profile.narrowed_calls() > 0.0)
    }
}

impl Version {
    /// Those in this method's tree, each after its caller.
    pub fn contexts(&self) -> Vec<&'static Context> {
        let callees = |profile: &MethodProfile| profile.edges().filter_map(|edge| edge.context);
        let (mut all, mut visited): (Vec<_>, _) = (callees(&self.profile).collect(), 0);
        while let Some(&context) = all.get(visited) {
            all.extend(callees(&context.profile));
            visited += 1;
        }
        all
    }

    /// The contexts of an earlier trace go on counting, and keep their failed speculations.
    pub fn start_trace(&self) {
        let _edges = EDGES.lock();
        self.profile.forget_refusals(self);
        for context in self.contexts() {
            context.profile.forget_refusals(self);
            context.open();
        }
        self.profile.set_traced(true);
    }

    pub fn end_trace(&'static self, thread: &Thread) {
        let _edges = EDGES.lock();
        self.profile.set_traced(false);
        for context in self.contexts().into_iter().rev() {
            context.close();
            context.version.count_narrowed_calls(thread, &context.profile);
        }
        self.count_narrowed_calls(thread, &self.profile);
    }

    /// The contexts below `profile` have been counted already.
    fn count_narrowed_calls(&'static self, thread: &Thread, profile: &MethodProfile) {
        let narrowed = self.calls(profile, 0.0).map(|(at, call, frequency)| {
            let is_narrowed =
                self.targets(thread, profile, at, call).count() < self.targets(thread, &self.profile, at, call).count();
            let entries = |callee: &Context| callee.profile.count(Counter::Invocations) as f32;
            let below: f32 = profile.callees_at(at).map(|it| entries(it) * it.profile.narrowed_calls()).sum();
            frequency * (f32::from(is_narrowed) + below / profile.callees_at(at).map(entries).sum::<f32>().max(1.0))
        });
        profile.set_narrowed_calls(narrowed.sum());
    }
}

impl Baseline {
    /// Serves `StubCall::AddEdge` for a frame of this code, which fills `context` or else the shared profile.
    pub fn add_edge(
        &self,
        thread: &Thread,
        context: Option<&Context>,
        return_address: u32,
        at: Position,
        callee: &'static Method,
    ) {
        let (profile, root, depth) =
            context.map_or((&self.version.profile, self.version, 0), |it| (&it.profile, it.root, it.depth));
        let (_edges, cell) = (EDGES.lock(), callee.offset());
        if profile.edges().any(|edge| (edge.return_address, edge.cell) == (return_address, cell)) {
            return;
        }
        let context = profile.is_traced().then(|| Context::new(thread, callee, root, depth)).flatten();
        let (base, entry) =
            context.map_or((0, 0), |it| (it.profile.base(), it.version.baseline().start() as u32 + ENTRY_WITH_PROFILE));
        profile.push_edge(root, Edge { next: 0, return_address, cell, base, entry, position: at, context });
    }
}
