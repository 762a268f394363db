//! Gives out a compilation's ids, and keeps alive what they name.

use crate::class::{Pin, unbound};
use crate::jit::call_sites::SiteKey;
use crate::jit::symbols::{Profiled, Symbols};
use crate::lang::mirror;
use crate::{Class, Method, Obj, Root, Thread};
use longship_compiler::interface::{ClassId, MethodId, ObjectId, ProfileContext};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

/// Whatever is found through an object, a profile or the hierarchy must be named before the thread stops running. All else lasts
/// as long as what it was found through.
#[derive(Default)]
pub(crate) struct Names {
    pub symbols: Symbols,
    /// By id.
    pub objects: Vec<Root>,
    /// By the owner's address.
    pub pins: FxHashMap<usize, Pin>,
    /// The call sites whose targets the compiler was not told.
    pub restless_sites: Vec<SiteKey>,
    /// By the address of the class, the method or the profile.
    indices: FxHashMap<usize, u32>,
    objects_by_hash: FxHashMap<i32, SmallVec<[ObjectId; 1]>>,
}

/// The index of `entry` in `table`, to which it is added if `key` is new.
fn intern<K, T>(indices: &mut FxHashMap<usize, u32>, key: &K, table: &mut Vec<T>, entry: T) -> u32 {
    *indices.entry(std::ptr::from_ref(key).addr()).or_insert_with(|| {
        table.push(entry);
        table.len() as u32 - 1
    })
}

impl Names {
    fn pin(&mut self, class: &Class) {
        if let Some(pin) = class.pin() {
            self.pins.insert(std::ptr::from_ref(pin.owner()).addr(), pin);
        }
    }

    pub fn class(&mut self, class: &Class) -> ClassId {
        self.pin(class);
        // SAFETY: it is pinned, and `Symbols` says what holds once the pins are gone.
        let class = unsafe { unbound(class) };
        ClassId(intern(&mut self.indices, class, &mut self.symbols.classes, class))
    }

    pub fn method(&mut self, method: &Method) -> MethodId {
        self.pin(method.class());
        // SAFETY: as for a class.
        let method = unsafe { unbound(method) };
        MethodId(intern(&mut self.indices, method, &mut self.symbols.methods, method))
    }

    /// With the ids of an earlier run. Each list pairs one of those with its id here, and an id that is in no pair is never used.
    pub fn renumbered(
        self,
        thread: &Thread,
        classes: &[(u32, u32)],
        methods: &[(u32, u32)],
        objects: &[(u32, u32)],
    ) -> Self {
        fn reorder<T>(pairs: &[(u32, u32)], entry: impl Fn(usize) -> T) -> Vec<T> {
            let mut numbers = vec![0; pairs.iter().map(|pair| pair.0 as usize + 1).max().unwrap_or(0)];
            pairs.iter().for_each(|&(old, new)| numbers[old as usize] = new as usize);
            numbers.into_iter().map(entry).collect()
        }
        let Self { symbols, objects: roots, pins, .. } = self;
        let key = |number: u32| std::ptr::from_ref(symbols.methods[number as usize]).addr();
        Self {
            indices: methods.iter().map(|&(old, new)| (key(new), old)).collect(),
            objects: reorder(objects, |number| Root::new(roots[number].get(thread))),
            symbols: Symbols {
                classes: reorder(classes, |number| symbols.classes[number]),
                methods: reorder(methods, |number| symbols.methods[number]),
                profiles: symbols.profiles,
            },
            pins,
            ..Self::default()
        }
    }

    /// The profile must be the method's shared one, or lie in the tree of a method that has been named.
    pub fn profile(&mut self, profiled: Profiled) -> ProfileContext {
        self.pin(profiled.version.method.class());
        ProfileContext(intern(&mut self.indices, profiled.profile, &mut self.symbols.profiles, profiled))
    }

    pub fn object(&mut self, thread: &Thread, object: Obj<'_>) -> ObjectId {
        self.pin(mirror::try_class_of(object).unwrap_or(object.class()));
        let same_hash = self.objects_by_hash.entry(object.identity_hash(thread)).or_default();
        let known = same_hash.iter().copied().find(|id| self.objects[id.0 as usize].get(thread) == object);
        known.unwrap_or_else(|| {
            let id = ObjectId(self.objects.len() as u32);
            self.objects.push(Root::new(object));
            same_hash.push(id);
            id
        })
    }
}
