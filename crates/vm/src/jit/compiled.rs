//! Optimized code, from its installation to its end.

use super::compilation::{Effort, Product};
use super::dependents::Dependencies;
use super::hierarchy;
use super::sites::{PackedSite, Sites};
use super::{Task, report};
use crate::arch::relocation;
use crate::code::{CodeKind, Counter};
use crate::frames::Activation;
use crate::sampling::{self, Notes};
use crate::thread::safepoint::StoppedThread;
use crate::{Method, Thread, vm};
use longship_abi::{StubCall, header, hub};
use longship_codegen::stubs::Stubs;
use longship_compiler::interface::{Assumption, Entry, ImplicitNullCheck, Metadata, ObjectId, Symbol};
use parking_lot::Mutex;
use rustc_hash::FxHashSet;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

pub(crate) struct Compiled {
    pub method: &'static Method,
    pub task: Task,
    start: OnceLock<usize>,
    pub defers_allocations: bool,
    frame_size: u32,
    pub sites: Sites,
    null_checks: Vec<ImplicitNullCheck>,
    pub dependencies: Dependencies,
    /// Empty unless the program is being sampled.
    pub notes: Notes,
    /// Held while the code is made reachable or unreachable, so that the two never cross.
    is_entrant: Mutex<bool>,
    /// Set, under that lock, once it has been invalidated. Each thaw of one of its frames may ask.
    is_invalidated: AtomicBool,
    /// Whether a larger budget would have inlined more.
    could_inline_more: bool,
    /// Until a compilation has been started that is to replace it.
    may_be_replaced: AtomicBool,
    /// See `eviction.rs`. It changes only under that lock.
    is_on_probation: AtomicBool,
    /// Whether a collection has met a frame since this was last asked.
    is_active: AtomicBool,
    /// How many markings must have ended before no frame can be in a continuation's chunk, where a young collection need not
    /// meet it.
    frozen_until: AtomicU64,
}

impl Compiled {
    /// Puts the code in the cache and, if its assumptions still hold, lets calls reach it. The thread is running, so that no
    /// collection frees code meanwhile.
    pub(super) fn install(thread: &Thread, task: Task, Product { mut code, mut names }: Product) {
        task.version.tiering.installed(task.entry).inspect(|older| older.invalidate("not used"));
        // A frame must go on in the code that it was compiled from, even after a redefinition.
        for frame in code.sites.iter_mut().flat_map(|site| &mut site.frames) {
            frame.method = names.method(names.symbols.code(frame.method));
        }
        let objects: Vec<_> = names.objects.iter().map(|root| root.get(thread)).collect();
        let notes = if sampling::is_on() { Notes::of(&code, &names.symbols) } else { Notes::default() };
        let used: FxHashSet<ObjectId> = code.objects.into_iter().collect();
        let version = task.version;
        let length = code.bytes.len();
        let compiled = Arc::new(Self {
            method: version.method,
            task,
            start: OnceLock::new(),
            defers_allocations: code.defers_allocations,
            frame_size: code.frame_size,
            sites: Sites::new(code.sites, names.symbols),
            null_checks: code.null_checks,
            dependencies: Dependencies::new(thread, names.objects, &used, &names.pins),
            notes,
            is_entrant: Mutex::new(false),
            is_invalidated: AtomicBool::new(false),
            could_inline_more: code.diagnostics.could_inline_more,
            may_be_replaced: AtomicBool::new(task.entry != Entry::Scalarized),
            is_on_probation: AtomicBool::new(false),
            is_active: AtomicBool::new(false),
            frozen_until: AtomicU64::new(0),
        });
        let link =
            |bytes: &mut [u8], start| relocation::link(bytes, &code.relocations, start, |it| compiled.value_of(it));
        let installed = vm().code.install(code.bytes, CodeKind::Optimized(Arc::clone(&compiled)), link);
        let Some(installed) = installed else {
            report::not_entrant(task, "the code cache is full");
            version.tiering.start_over(version, task.entry);
            return;
        };
        compiled.start.get_or_init(|| installed.start());
        vm().jit.dependents.add(&compiled);
        let symbols = &compiled.sites.symbols;
        report::assembly(task, symbols, vm().code.bytes(installed, length), installed.start(), &code.diagnostics);

        let _hierarchy = vm().jit.hierarchy_lock.lock();
        let mut is_entrant = compiled.is_entrant.lock();
        *is_entrant = code.assumptions.iter().all(|&assumption| match assumption {
            Assumption::UniqueTarget { receiver, method, target } => {
                hierarchy::depend(symbols.class(receiver), symbols.method(method), symbols.method(target), &compiled)
            }
            Assumption::CallSiteTarget { site, target } => {
                vm().jit.call_sites.depend(thread, objects[site.0 as usize], objects[target.0 as usize], &compiled)
            }
        });
        if !*is_entrant {
            report::not_entrant(task, "an assumption failed during the compilation");
            vm().code.retire(installed);
            version.tiering.start_over(version, task.entry);
            return;
        }
        version.tiering.finish(task.entry, Some(Arc::clone(&compiled)));
        compiled.open_entry();
        drop(is_entrant);
        vm().jit.call_sites.add_provisional(&names.restless_sites, &compiled);
    }

    /// What a relocation puts in the code: a number, or an offset in the window.
    fn value_of(&self, symbol: Symbol) -> u64 {
        let hub_of = |class| self.sites.symbols.class(class).hub().offset();
        match symbol {
            Symbol::Metadata(Metadata::Hub(class)) => hub_of(class).into(),
            Symbol::Metadata(Metadata::ClassIndex(class)) => (hub_of(class) >> hub::ALIGN_SHIFT).into(),
            Symbol::Metadata(Metadata::MethodCell(method)) => self.sites.symbols.method(method).offset().into(),
            Symbol::InterfaceCacheEntry(method) => {
                hub::interface_cache_entry(self.sites.symbols.method(method).offset()) as u64
            }
            Symbol::Header(class) => header::initial(hub_of(class)),
            Symbol::RootCell(object) => self.dependencies.cell(object).cell_offset().into(),
            Symbol::Kernel(kernel) => (vm().stubs().kernel(kernel) + Stubs::KERNEL_ADDRESS).into(),
            Symbol::Stub(stub) => vm().stubs().named(stub).into(),
        }
    }

    /// Lets calls reach the code. A loop finds its code by itself.
    fn open_entry(&self) {
        match self.task.entry {
            Entry::Method => self.method.set_entry(self.start()),
            Entry::Scalarized => self.method.set_scalarized_entry(None, self.start()),
            Entry::OnStackReplacement(_) => {}
        }
    }

    /// Sends them to tier 0.
    fn close_entry(&self) {
        match self.task.entry {
            Entry::Method => self.method.set_entry(self.task.version.baseline().start()),
            Entry::Scalarized => {
                self.method.set_scalarized_entry(Some(self.start()), vm().stub(StubCall::BufferArguments))
            }
            Entry::OnStackReplacement(_) => {}
        }
    }

    pub(super) fn begin_probation(&self) {
        let is_entrant = self.is_entrant.lock();
        if *is_entrant {
            self.is_on_probation.store(true, Relaxed);
            self.close_entry();
            self.task.version.profile.notify_after(Counter::Invocations, 1);
        }
    }

    /// For when the code is wanted.
    pub(super) fn end_probation(&self) {
        let is_entrant = self.is_entrant.lock();
        if self.is_on_probation.swap(false, Relaxed) && *is_entrant {
            self.open_entry();
        }
    }

    pub(super) fn is_on_probation(&self) -> bool {
        self.is_on_probation.load(Relaxed) && !self.is_invalidated()
    }

    pub fn start(&self) -> usize {
        *self.start.get().expect("the code is installed")
    }

    pub fn frame_size(&self) -> usize {
        self.frame_size as usize
    }

    #[inline]
    pub fn site(&self, return_offset: u32) -> PackedSite<'_> {
        self.sites
            .find(return_offset)
            .unwrap_or_else(|| panic!("{} has no site at offset {return_offset}", self.method))
    }

    /// Where to go on if the access at this offset faults on null.
    pub fn null_continuation(&self, access_offset: u32) -> Option<u32> {
        let index = self.null_checks.binary_search_by_key(&access_offset, |check| check.access_offset).ok()?;
        Some(self.null_checks[index].null_offset)
    }

    pub fn note_active_frame(&self) {
        self.is_active.store(true, Relaxed);
    }

    pub fn note_frozen_frame(&self) {
        self.frozen_until.store(vm().code.markings_begun() + 1, Relaxed);
    }

    pub fn forget_frozen_frames(&self) {
        self.frozen_until.store(0, Relaxed);
    }

    pub fn is_invalidated(&self) -> bool {
        self.is_invalidated.load(Relaxed)
    }

    pub(super) fn may_be_replaced(&self) -> bool {
        self.may_be_replaced.load(Relaxed) && !self.is_invalidated()
    }

    pub(super) fn can_be_improved(&self) -> bool {
        self.could_inline_more && self.may_be_replaced()
    }

    /// Has the entry compiled once more, while this code goes on running. Only the first call does anything.
    pub(super) fn replace(&self, thread: &mut Thread) {
        if self.may_be_replaced.swap(false, Relaxed) && !self.is_invalidated() {
            let is_generous = self.could_inline_more || self.task.effort == Effort::Generous;
            self.task.again(if is_generous { Effort::Generous } else { Effort::Usual }).submit(thread);
        }
    }

    /// The same with the budget that it had, for the sake of its remarks.
    pub fn compile_again(&self, thread: &mut Thread) {
        if !self.is_invalidated() {
            self.task.again(self.task.effort).submit(thread);
        }
    }

    pub fn take_active_mark(&self) -> bool {
        self.is_active.swap(false, Relaxed) || self.frozen_until.load(Relaxed) > vm().code.markings_ended()
    }

    /// Sends new calls back to tier 0. Frames that are in the code go on. The caller is running.
    pub fn invalidate(&self, reason: &str) {
        let mut is_entrant = self.is_entrant.lock();
        if std::mem::replace(&mut is_entrant, false) {
            self.is_invalidated.store(true, Relaxed);
            self.close_entry();
            self.task.version.tiering.start_over(self.task.version, self.task.entry);
            vm().code.retire(vm().code.find(self.start()).expect("entrant code is in the cache"));
            report::not_entrant(self.task, reason);
        }
    }
}

/// Invalidates code that has become wrong, and has each of its frames deoptimize before it runs another instruction.
pub(crate) fn invalidate_with_frames(thread: &mut Thread, wrong: &[Arc<Compiled>]) {
    if wrong.is_empty() {
        return;
    }
    wrong.iter().for_each(|code| code.invalidate("marked for deoptimization"));
    let wrong: FxHashSet<*const Compiled> = wrong.iter().map(Arc::as_ptr).collect();
    vm().threads.at_safepoint(thread, |stopped| mark_frames(stopped, &wrong));
}

pub(super) fn mark_frames(stopped: &StoppedThread<'_>, wrong: &FxHashSet<*const Compiled>) {
    for activation in stopped.frames() {
        if let Activation::Generated(frame) = activation
            && matches!(&frame.code.kind, CodeKind::Optimized(code) if wrong.contains(&Arc::as_ptr(code)))
        {
            frame.mark(stopped.local());
        }
    }
}
