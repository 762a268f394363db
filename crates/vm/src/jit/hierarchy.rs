//! Class-hierarchy analysis, and the compiled code that relies on it.

use super::{Compiled, invalidate_with_frames};
use crate::{Class, Dispatch, Method, Thread, vm};
use parking_lot::Mutex;
use std::sync::{Arc, Weak};

/// A hierarchy larger than this is not searched: its calls are hardly ever monomorphic.
const MAX_SEARCHED_CLASSES: usize = 256;

/// Compiled code that takes `target` to be all that `method` selects below some class.
struct Dependent {
    method: &'static Method,
    target: &'static Method,
    code: Weak<Compiled>,
}

/// Both lists change only under `Jit::hierarchy_lock` or in a collection. They keep no class alive, so only a
/// running thread may read them.
#[derive(Default)]
pub(crate) struct Family {
    /// For an interface, the classes that implement it and whose superclasses do not.
    subclasses: Mutex<Vec<&'static Class>>,
    dependents: Mutex<Vec<Dependent>>,
}

impl Family {
    /// For an interface.
    pub fn sole_implementor(&self) -> Option<&'static Class> {
        if let [only] = self.subclasses.lock()[..] { Some(only) } else { None }
    }

    pub fn forget_dead_classes(&self) {
        self.subclasses.lock().retain(|class| !class.is_dead());
        self.dependents.lock().retain(|it| !it.method.class().is_dead() && !it.target.class().is_dead());
    }
}

/// Makes a new class known to the analysis, and invalidates the code that it contradicts, running frames included.
/// This comes before any other thread can find the class.
pub(crate) fn add(thread: &mut Thread, class: &'static Class) {
    vm().jit.stored.add_class(class);
    let Some(superclass) = class.superclass().filter(|_| !class.is_interface()) else { return };
    let mut contradicted: Vec<Arc<Compiled>> = Vec::new();
    {
        let _hierarchy = vm().jit.hierarchy_lock.lock();
        let interfaces = class.all_interfaces().filter(|interface| !superclass.is_subtype_of(interface));
        for supertype in interfaces.chain([superclass]) {
            supertype.family.subclasses.lock().push(class);
        }
        for ancestor in superclass.ancestry().filter(|_| !class.is_abstract()) {
            // An entry stays as long as its code does, so a thread that adds a second such class also waits for the frames.
            let mut dependents = ancestor.family.dependents.lock();
            dependents.retain(|dependent| dependent.code.strong_count() > 0);
            let is_wrong = |dependent: &&Dependent| class.select(dependent.method).ok() != Some(dependent.target);
            contradicted.extend(dependents.iter().filter(is_wrong).filter_map(|dependent| dependent.code.upgrade()));
        }
    }
    invalidate_with_frames(thread, &contradicted);
}

/// The one method that `method` selects in every concrete class at or below `receiver`.
pub(crate) fn unique_target(receiver: &'static Class, method: &'static Method) -> Option<&'static Method> {
    if receiver.is_interface() || receiver.superclass().is_none() || receiver.component().is_some() {
        return None;
    }
    if matches!(method.dispatch(), Dispatch::Virtual(_)) && !receiver.is_subtype_of(method.class()) {
        return unique_target(method.class(), method);
    }
    let (mut pending, mut target, mut searched) = (vec![receiver], None, 0);
    while let Some(class) = pending.pop() {
        if !class.is_abstract() {
            let selected = class.select(method).ok()?;
            if *target.get_or_insert(selected) != selected {
                return None;
            }
        }
        let subclasses = class.family.subclasses.lock();
        searched += subclasses.len();
        if searched > MAX_SEARCHED_CLASSES {
            return None;
        }
        pending.extend(subclasses.iter());
    }
    target
}

/// Records that `code` relies on [`unique_target`] being `target`, or returns false if it no longer is. The caller holds
/// `Jit::hierarchy_lock`.
pub(crate) fn depend(
    receiver: &'static Class,
    method: &'static Method,
    target: &'static Method,
    code: &Arc<Compiled>,
) -> bool {
    let holds = unique_target(receiver, method) == Some(target);
    if holds {
        let is_below_holder = method.class().is_interface() || receiver.is_subtype_of(method.class());
        let root = if is_below_holder { receiver } else { method.class() };
        root.family.dependents.lock().push(Dependent { method, target, code: Arc::downgrade(code) });
    }
    holds
}
