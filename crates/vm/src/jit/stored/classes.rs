//! Finds a class that an earlier run has met in a profile, where no constant leads to it.
//!
//! It is only a guess. The facts about the class are checked like any other, and code tests an object before it takes it for one.

use crate::{Class, Thread, vm};
use longship_classfile::Kind;
use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

#[derive(Copy, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
enum Element {
    Primitive(Kind),
    /// Two lambdas, or two loaders, may have the same class file. `rank` counts those that were defined before.
    Defined {
        name_hash: u32,
        digest: u64,
        rank: usize,
    },
}

#[derive(Copy, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(in crate::jit) struct Description {
    element: Element,
    dimensions: usize,
}

/// By the hash of their names. It keeps no class alive, so only a running thread may read it.
#[derive(Default)]
pub(in crate::jit) struct Directory(Mutex<FxHashMap<u32, SmallVec<[&'static Class; 1]>>>);

impl Directory {
    pub fn add(&self, class: &'static Class) {
        self.0.lock().entry(class.hub().name_hash).or_default().push(class);
    }

    pub fn forget_dead_classes(&self) {
        self.0.lock().retain(|_, classes| {
            classes.retain(|class| class.owner().is_reached());
            !classes.is_empty()
        });
    }

    fn alike(&self, _running: &Thread, name_hash: u32, digest: u64) -> impl Iterator<Item = &'static Class> {
        let namesakes = self.0.lock().get(&name_hash).cloned().unwrap_or_default();
        namesakes.into_iter().filter(move |class| class.digest() == digest)
    }

    pub fn describe(&self, thread: &Thread, class: &Class) -> Option<Description> {
        let (base, dimensions) =
            (class.element_type(), std::iter::successors(class.component(), |it| it.component()).count());
        let element = if base.file().is_some() {
            let (name_hash, digest) = (base.hub().name_hash, base.digest());
            Element::Defined {
                name_hash,
                digest,
                rank: self.alike(thread, name_hash, digest).position(|it| it == base)?,
            }
        } else {
            Element::Primitive(base.kind())
        };
        // Another layout of an array has the same description.
        Some(Description { element, dimensions }).filter(|&it| self.find(thread, it) == Some(class))
    }

    pub fn find<'t>(&self, thread: &'t Thread, Description { element, dimensions }: Description) -> Option<&'t Class> {
        let base = match element {
            Element::Primitive(kind) => vm().classes.primitive(kind),
            Element::Defined { name_hash, digest, rank } => self.alike(thread, name_hash, digest).nth(rank)?,
        };
        (0..dimensions).try_fold(base, |component, _| component.existing_array_class())
    }
}
