//! Supertype lists and vtables.

use super::hub::{DISPLAY_DEPTH, Hub};
use super::method::signature_hash;
use super::{Class, Method};
use longship_classfile::{AccessFlags, ClassFile, MethodInfo, Name};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

/// What a class hands down to its subtypes.
#[derive(Default)]
pub(super) struct Supertypes {
    /// The supertype whose display this one's extends. For `String[]` it is `Object[]`, not the superclass.
    pub parent: Option<&'static Class>,
    /// The supertypes that are not in the display, the class itself included if it is such a one.
    pub secondary: Box<[&'static Hub]>,
    pub vtable: &'static [AtomicU32],
}

/// The supertypes of a class that is being made, without the class itself.
pub(super) struct Inherited {
    pub primary: SmallVec<[u32; DISPLAY_DEPTH]>,
    pub secondary: Vec<(&'static Hub, usize)>,
}

impl Inherited {
    pub fn new(parent: Option<&'static Class>, others: impl Iterator<Item = &'static Class>) -> Self {
        let primary = parent.iter().flat_map(|parent| parent.hub.display).take_while(|&hub| hub != 0).collect();
        let mut seen = FxHashSet::default();
        let hubs = parent.into_iter().chain(others).flat_map(|class| class.supertypes.secondary.iter().copied());
        let method_count = |class: &Class| if class.is_interface() { class.methods.len() } else { 0 };
        let secondary = hubs.filter(|hub| seen.insert(hub.offset())).map(|hub| (hub, method_count(hub.class())));
        Self { primary, secondary: secondary.collect() }
    }

    pub fn is_display_full(&self) -> bool {
        self.primary.len() == DISPLAY_DEPTH
    }

    pub fn into_secondary(self, own: &'static Hub) -> Box<[&'static Hub]> {
        self.secondary.into_iter().map(|(hub, _)| hub).chain(own.is_secondary().then_some(own)).collect()
    }
}

/// In older class files a method overrides only if it can reach the one that it replaces, as on HotSpot.
const TRANSITIVE_OVERRIDING_VERSION: u16 = 51;

/// The dispatch index of a method that is always called directly.
pub(super) const NOT_DISPATCHED: u32 = u32::MAX;

/// Which of a new class's methods go where in its vtable. Interface methods never get an entry: a call that resolves to
/// one goes through the interface's table, whatever the instruction.
pub(super) struct VtablePlan {
    pub length: usize,
    /// For each declared method.
    pub indices: Vec<u32>,
    /// Pairs of a vtable index and the declared method that goes there.
    entries: Vec<(u32, usize)>,
}

fn is_virtual(method: &MethodInfo<'_>) -> bool {
    !method.access.intersects(AccessFlags::STATIC | AccessFlags::PRIVATE) && !method.name.0.starts_with(b"<")
}

fn is_package_private(access: AccessFlags) -> bool {
    !access.intersects(AccessFlags::PUBLIC | AccessFlags::PROTECTED | AccessFlags::PRIVATE)
}

impl VtablePlan {
    pub fn for_interface(methods: &[MethodInfo<'_>]) -> Self {
        let index = |(index, method): (usize, _)| if is_virtual(method) { index as u32 } else { NOT_DISPATCHED };
        Self { length: 0, indices: methods.iter().enumerate().map(index).collect(), entries: Vec::new() }
    }

    /// Fails with the final method that one of the file's would override.
    pub fn for_class<'m>(
        superclass: Option<&'m Class>,
        file: &ClassFile<'_>,
        is_in_own_package: impl Fn(&Class) -> bool,
    ) -> Result<Self, &'m Method> {
        let methods = &file.methods;
        let reach = if file.version.major >= TRANSITIVE_OVERRIDING_VERSION { usize::MAX } else { 1 };
        let inherited = superclass.map_or(&[][..], |class| class.supertypes.vtable);
        let mut plan =
            Self { length: inherited.len(), indices: vec![NOT_DISPATCHED; methods.len()], entries: Vec::new() };
        let candidates = || methods.iter().enumerate().filter(|(_, method)| is_virtual(method));
        let mut by_hash = FxHashMap::<u32, SmallVec<[usize; 1]>>::default();
        for (index, method) in candidates() {
            by_hash.entry(signature_hash(method.name, method.descriptor)).or_default().push(index);
        }
        for slot in 0..inherited.len() {
            let current = superclass.and_then(|class| class.vtable_entry(slot)).expect("the slot is inherited");
            let is_same = |&&index: &&usize| current.has_signature(methods[index].name, methods[index].descriptor);
            let Some(&index) = by_hash.get(&current.hash()).and_then(|same_hash| same_hash.iter().find(is_same)) else {
                continue;
            };
            // Overriding is transitive (JVMS 5.4.5), so any method that ever had the slot may be the one within reach.
            let mut holders = superclass
                .into_iter()
                .flat_map(Class::ancestry)
                .map_while(|class| class.vtable_entry(slot))
                .take(reach);
            if holders.any(|held| !is_package_private(held.access()) || is_in_own_package(held.class())) {
                if current.access().contains(AccessFlags::FINAL) {
                    return Err(current);
                }
                plan.entries.push((slot as u32, index));
                // A method that fewer classes can override than the slot's first holder needs a slot of its own.
                if !is_package_private(methods[index].access) || is_package_private(current.access()) {
                    plan.indices[index] = slot as u32;
                }
            }
        }
        for (index, _) in candidates() {
            if plan.indices[index] == NOT_DISPATCHED {
                plan.indices[index] = plan.length as u32;
                plan.entries.push((plan.length as u32, index));
                plan.length += 1;
            }
        }
        Ok(plan)
    }

    pub fn fill(&self, vtable: &[AtomicU32], superclass: Option<&Class>, methods: &[Method]) {
        let inherited = superclass.map_or(&[][..], |class| class.supertypes.vtable);
        vtable.iter().zip(inherited).for_each(|(entry, inherited)| entry.store(inherited.load(Relaxed), Relaxed));
        for &(slot, index) in &self.entries {
            vtable[slot as usize].store(methods[index].offset(), Relaxed);
        }
    }
}

impl Class {
    pub(super) fn vtable_entry(&self, index: usize) -> Option<&'static Method> {
        // SAFETY: `VtablePlan::fill` has put a method's address in every entry.
        self.supertypes.vtable.get(index).map(|entry| unsafe { Method::at(entry.load(Relaxed)) })
    }

    /// The method with this name and descriptor that the class itself declares.
    pub fn declared_method(&self, name: Name<'_>, descriptor: Name<'_>) -> Option<&Method> {
        let hash = signature_hash(name, descriptor);
        self.methods.iter().find(|method| method.hash() == hash && method.has_signature(name, descriptor))
    }
}
