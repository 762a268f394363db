//! The classes that the VM starts from.

use super::linking::lookup::POLYMORPHIC_CLASSES;
use super::unloading::Owners;
use super::{Class, Definition, Loader};
use crate::lang::{mirror, names};
use crate::memory::metadata::Space;
use crate::startup_cache::Ledger;
use crate::{Result, Sharing, Thread, vm};
use longship_classfile::Kind;
use longship_flags::Verification;
use parking_lot::Mutex;
use std::sync::OnceLock;
use std::sync::atomic::{
    AtomicBool, AtomicUsize,
    Ordering::{Acquire, Relaxed, Release},
};

const KINDS: [Kind; 9] =
    [Kind::Boolean, Kind::Byte, Kind::Char, Kind::Short, Kind::Int, Kind::Long, Kind::Float, Kind::Double, Kind::Void];

/// The boot loader, and the classes that the VM itself needs.
pub struct Classes {
    pub(crate) owners: Owners,
    checked: OnceLock<Option<Ledger>>,
    boot: &'static Loader,
    /// By `Kind`.
    primitives: [OnceLock<&'static Class>; Kind::Void as usize + 1],
    /// The classes that wait for their mirrors, until the bootstrap has made them.
    without_mirrors: Mutex<Option<Vec<&'static Class>>>,
    is_bootstrapped: AtomicBool,
    loaded_count: AtomicUsize,
}

impl Classes {
    pub(crate) fn new(hubs: &'static Space, metadata: &'static Space) -> Self {
        let owners = Owners::new(hubs, metadata);
        Self {
            boot: Loader::new(None, &owners),
            owners,
            checked: OnceLock::new(),
            is_bootstrapped: false.into(),
            primitives: Default::default(),
            without_mirrors: Mutex::new(Some(Vec::new())),
            loaded_count: AtomicUsize::new(0),
        }
    }

    /// Loads the classes that objects cannot exist without, and then makes their mirrors.
    pub fn bootstrap(&self, thread: &mut Thread) -> Result<()> {
        let essential =
            [names::OBJECT, names::CLONEABLE, names::SERIALIZABLE, names::CLASS, names::STRING, names::REFERENCE];
        // Tier 0 must be able to tell a signature-polymorphic call without loading anything.
        for name in essential.iter().chain(&POLYMORPHIC_CLASSES) {
            if self.boot.try_load(thread, (*name).into())?.is_none() {
                crate::fatal(format_args!("the JDK has no class {name}"));
            }
        }
        for kind in KINDS {
            let class = self.primitives[kind as usize].get_or_init(|| Class::new_primitive(self.boot, kind));
            self.give_mirror(thread, class, &Definition::default())?;
            if kind != Kind::Void {
                class.array_class(thread)?;
            }
        }
        let waiting = self.without_mirrors.lock().take().expect("the VM is bootstrapped once");
        waiting.into_iter().try_for_each(|class| mirror::create(thread, class, &Definition::default()))?;
        self.is_bootstrapped.store(true, Release);
        Ok(())
    }

    /// The class files that have passed the format checks in earlier runs, by their digests. The entry of one that has been verified
    /// too has the verdict; see `linking::verdict`.
    pub(crate) fn checked(&self) -> Option<&Ledger> {
        let read = || {
            let is_wanted = vm().flags.verification != Verification::All;
            is_wanted.then(|| vm().cache.document("checked classes", Sharing::OneProgram, ()))?.map(Ledger::read)
        };
        self.checked.get_or_init(read).as_ref()
    }

    pub(crate) fn is_bootstrapped(&self) -> bool {
        self.is_bootstrapped.load(Acquire)
    }

    pub(super) fn give_mirror(
        &self,
        thread: &mut Thread,
        class: &'static Class,
        definition: &Definition,
    ) -> Result<()> {
        self.loaded_count.fetch_add(class.file().is_some().into(), Relaxed);
        if let Some(waiting) = &mut *self.without_mirrors.lock() {
            waiting.push(class);
            return Ok(());
        }
        mirror::create(thread, class, definition)
    }

    /// How many classes have ever been made from class files, and how many of them have been unloaded.
    pub fn counts(&self) -> (usize, usize) {
        (self.loaded_count.load(Relaxed), self.owners.unloaded_classes())
    }

    /// Every class that has not been unloaded, array classes included.
    pub fn all<'t>(&self, _running: &'t Thread) -> Vec<&'t Class> {
        let mut all = self.owners.classes();
        // A class that has lost the race to be defined is not the one that its name means.
        all.retain(|&class| {
            class.is_hidden() || class.file().is_none() || class.loader.find_loaded(class.name) == Some(class)
        });
        all
    }

    /// Every loader that has not been unloaded.
    pub fn loaders<'t>(&self, _running: &'t Thread) -> Vec<&'t Loader> {
        self.owners.loaders()
    }

    /// Zeroed memory that is never freed, for a class file of the boot loader's.
    pub fn room_for_boot_class(&self, size: usize) -> &'static mut [u8] {
        self.boot.owner.metadata.bytes(size)
    }

    pub fn boot_loader(&self) -> &'static Loader {
        self.boot
    }

    /// A primitive type or `void`. Panics for `Kind::Reference`.
    pub fn primitive(&self, kind: Kind) -> &'static Class {
        self.primitives[kind as usize].get().expect("the kind is primitive")
    }

    pub fn primitive_array(&self, kind: Kind) -> &'static Class {
        self.primitive(kind).existing_array_class().expect("the bootstrap has made the primitive array classes")
    }

    /// The primitive types and `void`.
    pub fn primitives(&self) -> impl Iterator<Item = &'static Class> {
        KINDS.into_iter().map(|kind| self.primitive(kind))
    }
}
