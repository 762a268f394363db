//! Loader constraints (JVMS 5.3.4): where code of two loaders meets, each name in the descriptor must mean one class.
//!
//! The loaders that must agree on a name share a [`Group`]. No group refers to a loader, so unloading has nothing to undo.

use crate::class::{Class, Loader};
use crate::lang::names;
use crate::{Result, Thread};
use longship_classfile::{FieldType, MethodDescriptor, Name};
use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use std::sync::{Arc, OnceLock, Weak};

/// Held while a constraint is added or a loader learns a class, so that neither misses the other.
static LOCK: Mutex<()> = Mutex::new(());

#[derive(Default)]
struct Group {
    merged_into: OnceLock<Arc<Group>>,
    /// The class that one of the loaders has for the name: its address, and its loader's `lifetime`.
    class: Mutex<(usize, Weak<()>)>,
}

impl Group {
    fn admits(&self, class: usize) -> bool {
        self.settled().is_none_or(|(settled, _)| settled == class)
    }

    fn settled(&self) -> Option<(usize, Weak<()>)> {
        Some(self.class.lock().clone()).filter(|(_, lifetime)| lifetime.strong_count() > 0)
    }
}

/// The constraints on one loader.
#[derive(Default)]
pub(in crate::class) struct Constraints {
    groups: Mutex<FxHashMap<Box<[u8]>, Arc<Group>>>,
    /// Ends with the loader, and frees the other loaders from having to agree with its classes.
    lifetime: Arc<()>,
}

impl Constraints {
    fn group(&self, name: Name<'_>) -> Option<Arc<Group>> {
        let mut groups = self.groups.lock();
        let group = groups.get_mut(name.0)?;
        while let Some(merged) = group.merged_into.get() {
            *group = Arc::clone(merged);
        }
        Some(Arc::clone(group))
    }
}

fn identity(class: &Class) -> (usize, Weak<()>) {
    (std::ptr::from_ref(class).addr(), Arc::downgrade(&class.loader.constraints.lifetime))
}

/// The classes in a descriptor that two loaders could disagree on. Only the JDK can define one in `java`.
fn disputable(descriptor: Name<'_>) -> impl Iterator<Item = Name<'_>> {
    let method = descriptor.0.starts_with(b"(").then(|| MethodDescriptor::new(descriptor));
    let last = method.map_or(FieldType::new(descriptor), MethodDescriptor::result);
    let types = method.into_iter().flat_map(MethodDescriptor::parameters).chain([last]);
    let elements = types.map(|named| FieldType::new(Name(&named.descriptor().0[named.dimensions()..])));
    elements.filter_map(FieldType::class_name).filter(|name| !name.0.starts_with(b"java/"))
}

pub(in crate::class) fn is_disputable(descriptor: Name<'_>) -> bool {
    disputable(descriptor).next().is_some()
}

/// Whether the loaders already have the same class for each name.
pub(in crate::class) fn are_met(descriptor: Name<'_>, [first, second]: [&Loader; 2]) -> bool {
    std::ptr::eq(first, second)
        || disputable(descriptor)
            .all(|name| first.find_loaded(name).is_some_and(|class| second.find_loaded(name) == Some(class)))
}

/// Binds the loaders of two classes to agree on a descriptor, or throws `LinkageError` if it is too late.
pub(in crate::class) fn impose(
    thread: &mut Thread,
    descriptor: Name<'_>,
    [first, second]: [&Class; 2],
    occasion: impl FnOnce() -> String,
) -> Result<()> {
    let loaders = [first.loader, second.loader];
    if are_met(descriptor, loaders) {
        return Ok(());
    }
    let Some(name) = disputable(descriptor).find(|&name| !bind(name, loaders)) else { return Ok(()) };
    let [first_loader, second_loader] = loaders.map(|loader| loader.describe(thread));
    let message = format!(
        "loader constraint violation: {} the class loader {first_loader} of {first} and the class loader {second_loader} \
         of {second} have different Class objects for the type {} used in the signature ({})",
        occasion(),
        name.dotted(),
        first.describe_origins(thread, second)
    );
    Err(thread.throw_new(names::LINKAGE_ERROR, message))
}

fn bind(name: Name<'_>, loaders: [&Loader; 2]) -> bool {
    let _lock = LOCK.lock();
    let groups = loaders.map(|loader| loader.constraints.group(name));
    let loaded = loaders.iter().filter_map(|loader| loader.find_loaded(name)).map(identity);
    let mut classes = loaded.chain(groups.iter().flatten().filter_map(|group| group.settled()));
    let class = classes.next().unwrap_or_default();
    if classes.any(|(other, _)| other != class.0) {
        return false;
    }
    let shared = groups.iter().flatten().next().cloned().unwrap_or_default();
    *shared.class.lock() = class;
    for (loader, group) in loaders.iter().zip(groups) {
        match group {
            Some(group) if Arc::ptr_eq(&group, &shared) => {}
            Some(group) => _ = group.merged_into.set(Arc::clone(&shared)),
            None => _ = loader.constraints.groups.lock().insert(name.0.into(), Arc::clone(&shared)),
        }
    }
    true
}

impl Loader {
    /// Makes `class` what its name means here, and returns it or the class that was recorded first (JVMS 5.3.2).
    pub(in crate::class) fn record(&self, thread: &mut Thread, class: &Class) -> Result<&Class> {
        let lock = LOCK.lock();
        if let Some(first) = self.find_loaded(class.name) {
            return Ok(first);
        }
        if let Some(group) = self.constraints.group(class.name) {
            if !group.admits(identity(class).0) {
                drop(lock);
                let message = format!(
                    "loader constraint violation: loader {} wants to load class {class}. A different class with the same \
                     name was previously loaded by a loader that it must agree with.",
                    self.describe(thread)
                );
                return Err(thread.throw_new(names::LINKAGE_ERROR, message));
            }
            *group.class.lock() = identity(class);
        }
        self.owner.need(class.owner);
        self.known.write().insert(class.name, class.stored());
        Ok(class.stored())
    }
}
