//! Breakpoints and watched fields. Each instruction has a word that has tier 0 call the VM, and a method in which one is set stays
//! in tier 0. All other methods are optimized as ever.

use super::Version;
use crate::events::Topics;
use crate::{Class, Engine, Execution, Field, Kept, Method, Thread, vm};
use longship_abi::watch;
use longship_classfile::{Instruction, Position};
use parking_lot::{RwLock, RwLockReadGuard};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

static IS_DEBUGGABLE: AtomicBool = AtomicBool::new(false);

/// Only running threads take the lock.
static ALL: RwLock<Breakpoints> = RwLock::new(Breakpoints { instructions: Vec::new(), fields: Vec::new() });

/// Whether all code has been made with probes, and keeps every variable.
#[inline]
pub fn is_debuggable() -> bool {
    IS_DEBUGGABLE.load(Relaxed)
}

/// To be called before any Java code has run.
pub fn make_debuggable() {
    IS_DEBUGGABLE.store(true, Relaxed);
}

#[derive(Copy, Clone, PartialEq, Eq)]
pub enum FieldUse {
    Read,
    Write,
}

pub struct Breakpoints {
    /// The method whose code it is, and a bytecode index.
    instructions: Vec<(Kept<Method>, u16)>,
    fields: Vec<(Kept<Field>, FieldUse)>,
}

/// Adds or removes an item, and tells whether that has changed the list.
fn toggle<T>(list: &mut Vec<T>, is_it: impl Fn(&T) -> bool, added: Option<T>) -> bool {
    match (list.iter().position(is_it), added) {
        (None, Some(item)) => list.push(item),
        (Some(index), None) => _ = list.swap_remove(index),
        _ => return false,
    }
    true
}

impl Breakpoints {
    pub(crate) fn current() -> RwLockReadGuard<'static, Self> {
        ALL.read()
    }

    /// Sets or clears one in the code that the method has now. False if it was so already.
    pub fn change(thread: &mut Thread, method: &Method, bci: u16, is_set: bool) -> bool {
        // Frames may still be running an earlier method that does the same.
        let is_current = |it: &&Method| it.declared() == method.declared() && !it.is_obsolete();
        let methods: Vec<_> = method.class().methods_and_substitutes().filter(is_current).map(Method::keep).collect();
        let mut is_change = false;
        for method in &methods {
            let is_it = |it: &(Kept<Method>, u16)| *it.0 == **method && it.1 == bci;
            is_change |= toggle(&mut ALL.write().instructions, is_it, is_set.then(|| (method.keep(), bci)));
        }
        Self::apply(thread, |_| methods);
        is_change
    }

    pub fn change_watch(thread: &mut Thread, field: &Field, usage: FieldUse, is_set: bool) -> bool {
        let is_it = |it: &(Kept<Field>, FieldUse)| std::ptr::eq(&*it.0, field) && it.1 == usage;
        let is_change = toggle(&mut ALL.write().fields, is_it, is_set.then(|| (field.keep(), usage)));
        Self::apply(thread, |thread| {
            let methods = vm().classes.all(thread).into_iter().flat_map(Class::methods_and_substitutes);
            methods.filter(|method| method.version.get().is_some()).map(Method::keep).collect()
        });
        is_change
    }

    /// Clears the breakpoints in the classes that `is_chosen` picks.
    pub fn clear(thread: &mut Thread, is_chosen: impl Fn(&Class) -> bool) {
        let cleared: Vec<_> = ALL.write().instructions.extract_if(.., |it| is_chosen(it.0.class())).collect();
        if !cleared.is_empty() {
            Self::apply(thread, |_| cleared.into_iter().map(|(method, _)| method).collect());
        }
    }

    pub fn clear_watches(thread: &mut Thread) {
        let watched: Vec<_> = ALL.read().fields.iter().map(|(field, usage)| (field.keep(), *usage)).collect();
        watched.iter().for_each(|(field, usage)| _ = Self::change_watch(thread, field, *usage, false));
    }

    /// Brings the probes of some methods up to date, and throws away the optimized code that would miss one.
    fn apply(thread: &mut Thread, methods: impl FnOnce(&Thread) -> Vec<Kept<Method>>) {
        Engine::without_compilations(thread, |thread| {
            let (methods, all) = (methods(thread), ALL.read());
            let is_new = |version: &Version| {
                let had_probes = version.has_probes();
                all.set_probes(version);
                if had_probes && !version.has_probes() {
                    version.tiering.forget_refusals(version);
                }
                !had_probes && version.has_probes()
            };
            let probed = methods.iter().filter(|method| method.version.get().is_some_and(is_new));
            let probed: Vec<_> = probed.map(|method| method.declared()).collect();
            drop(all);
            Engine::invalidate_code_of(thread, &probed);
        });
    }

    pub(crate) fn has(&self, method: &Method, bci: u16) -> bool {
        self.instructions.iter().any(|it| *it.0 == *method && it.1 == bci)
    }

    pub fn is_watched(field: &Field, usage: FieldUse) -> bool {
        is_debuggable() && ALL.read().fields.iter().any(|it| std::ptr::eq(&*it.0, field) && it.1 == usage)
    }

    /// Goes by names, as the instruction may not be resolved yet.
    fn may_be_watched(&self, version: &Version, at: Position) -> bool {
        let (index, usage) = match version.body[at] {
            Instruction::GetField { index, .. } | Instruction::GetStatic { index, .. } => (index, FieldUse::Read),
            Instruction::PutField { index, .. } | Instruction::PutStatic { index, .. } => (index, FieldUse::Write),
            _ => return false,
        };
        let is_named = |field: &Field| match version.peek(at) {
            Some(super::Operand::Field(resolved)) => std::ptr::eq(resolved, field),
            _ => version.method.constants().pool().member(index).is_some_and(|named| named.name == field.name()),
        };
        self.fields.iter().any(|it| it.1 == usage && is_named(&it.0))
    }

    pub(super) fn set_probes(&self, version: &Version) {
        let own: Vec<_> = self.instructions.iter().filter(|it| *it.0 == *version.method).map(|it| it.1).collect();
        for (at, word) in version.body.positions().zip(version.probes) {
            let is_set = own.contains(&version.body.bci(at)) || self.may_be_watched(version, at);
            word.store(if is_set { watch::STEPS } else { 0 }, Relaxed);
        }
    }
}

impl Version {
    pub fn has_probes(&self) -> bool {
        self.probes.iter().any(|word| word.load(Relaxed) != 0)
    }

    pub fn has_probe_at(&self, at: Position) -> bool {
        self.probes[at.index()].load(Relaxed) != 0
    }
}

impl Method {
    /// Whether a listener counts on calls running this very method, so that no intrinsic may stand in for it.
    pub(crate) fn is_observed(&self) -> bool {
        let tells_of_life = || matches!(self.name().0, b"notifyJvmtiStart" | b"notifyJvmtiEnd");
        self.version.get().is_some_and(Version::has_probes) || Topics::VIRTUAL_THREADS.are_wanted() && tells_of_life()
    }

    /// For when [`Method::is_observed`] may have become true.
    pub fn stop_inlining(&self, thread: &mut Thread) {
        Engine::without_compilations(thread, |thread| Engine::invalidate_code_of(thread, &[self]));
    }
}
