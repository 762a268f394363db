//! Run-time modules: which one a package is in, which others it reads, and to which it exports (JVMS 5.3.6).

use crate::class::{Class, Held, Loader};
use crate::{Obj, Thread, vm};
use longship_classfile::Name;
use parking_lot::RwLock;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Weak};

const JAVA_BASE: &str = "java.base";

/// What the library says of a named module when it defines it.
#[derive(Clone, Serialize, Deserialize)]
pub struct ModuleDescription {
    pub name: String,
    pub version: Option<String>,
    pub location: Option<String>,
    /// Every package is exported to every module.
    pub is_open: bool,
}

/// A named module, or the unnamed one of a loader.
#[derive(Default)]
pub struct Module {
    named: Option<(ModuleDescription, Held)>,
    reads: Audience,
}

/// A set of modules that can only grow. It keeps none of them from being unloaded.
#[derive(Default)]
pub struct Audience {
    pub(super) has_all: AtomicBool,
    pub(super) has_all_unnamed: AtomicBool,
    /// By address, which the weak reference keeps from being used again.
    pub(super) listed: RwLock<FxHashMap<usize, Weak<Module>>>,
}

impl Audience {
    pub fn add(&self, module: &Arc<Module>) {
        let mut listed = self.listed.write();
        if listed.len() == listed.capacity() {
            listed.retain(|_, module| module.strong_count() > 0);
        }
        listed.insert(Arc::as_ptr(module).addr(), Arc::downgrade(module));
    }

    pub fn add_all(&self) {
        self.has_all.store(true, Relaxed);
    }

    pub fn add_all_unnamed(&self) {
        self.has_all_unnamed.store(true, Relaxed);
    }

    pub fn has(&self, module: &Module) -> bool {
        self.has_all.load(Relaxed)
            || module.named.is_none() && self.has_all_unnamed.load(Relaxed)
            || self.listed.read().contains_key(&std::ptr::from_ref(module).addr())
    }
}

impl Module {
    /// Absent for an unnamed module.
    pub fn description(&self) -> Option<&ModuleDescription> {
        self.named.as_ref().map(|(description, _)| description)
    }

    /// The `Module` object of a named module.
    pub fn object<'t>(&self, thread: &'t Thread) -> Option<Obj<'t>> {
        self.named.as_ref().map(|(_, object)| object.get(thread))
    }

    /// The modules that this one reads, if it is named. An unnamed one reads all.
    pub fn reads(&self) -> &Audience {
        &self.reads
    }

    pub(in crate::class) fn can_read(&self, other: &Module) -> bool {
        self.named.is_none()
            || other.description().is_some_and(|other| other.name == JAVA_BASE)
            || self.reads.has(other)
    }
}

pub(super) struct Package {
    pub module: Arc<Module>,
    pub exports: Audience,
}

/// The modules of one loader. The locks are never held across a safepoint.
#[derive(Default)]
pub struct Modules {
    unnamed: Arc<Module>,
    pub(super) named: RwLock<FxHashMap<String, Arc<Module>>>,
    /// Those of the named modules, with slashes.
    pub(super) packages: RwLock<FxHashMap<Vec<u8>, Package>>,
}

impl Modules {
    /// The module with this name, or the unnamed one.
    pub fn find(&self, name: Option<&str>) -> Option<Arc<Module>> {
        name.map_or_else(|| Some(Arc::clone(&self.unnamed)), |name| self.named.read().get(name).cloned())
    }

    pub fn all_named(&self) -> Vec<Arc<Module>> {
        self.named.read().values().cloned().collect()
    }

    pub fn with_package(&self, package: Name<'_>) -> Arc<Module> {
        Arc::clone(self.packages.read().get(package.0).map_or(&self.unnamed, |package| &package.module))
    }

    /// Lets `widen` add to those that a package is exported to. Returns false if `module` does not have the package.
    pub fn export(&self, module: &Arc<Module>, package: Name<'_>, widen: impl FnOnce(&Audience)) -> bool {
        let packages = self.packages.read();
        let package = packages.get(package.0).filter(|package| Arc::ptr_eq(&package.module, module));
        package.map(|package| widen(&package.exports)).is_some()
    }

    /// Whether every module may use the package.
    pub fn is_exported_to_all(&self, package: Name<'_>) -> bool {
        self.is_exported(package, &Module::default())
    }

    pub(in crate::class) fn is_exported(&self, package: Name<'_>, to: &Module) -> bool {
        self.packages.read().get(package.0).is_none_or(|package| {
            package.module.description().is_some_and(|module| module.is_open) || package.exports.has(to)
        })
    }
}

impl Loader {
    /// Adds a named module, or says what it conflicts with.
    pub fn define_module(
        &self,
        description: ModuleDescription,
        object: Obj<'_>,
        packages: Vec<Vec<u8>>,
    ) -> Result<(), String> {
        // The boot loader has classes before it has modules.
        let classes = if self.is_boot() { Vec::new() } else { self.defined_classes() };
        let used: FxHashSet<_> = classes.iter().map(|class| class.package().0).collect();
        let (mut named, mut known) = (self.modules.named.write(), self.modules.packages.write());
        let name = description.name.clone();
        if named.contains_key(&name) {
            return Err(format!("Module {name} is already defined"));
        }
        if let Some((package, other)) = packages.iter().find_map(|package| known.get_key_value(package)) {
            let (package, other) = (Name(package).dotted(), other.module.description().map_or("", |other| &other.name));
            return Err(format!(
                "Package {package} for module {name} is already in another module, {other}, defined to the class loader"
            ));
        }
        if let Some(package) = packages.iter().find(|package| used.contains(&package[..])) {
            let package = Name(package).dotted();
            return Err(format!(
                "Package {package} for module {name} is already in the unnamed module defined to the class loader"
            ));
        }
        let module =
            Arc::new(Module { named: Some((description, self.owner.hold(object))), reads: Audience::default() });
        let package = |name| (name, Package { module: Arc::clone(&module), exports: Audience::default() });
        known.extend(packages.into_iter().map(package));
        named.insert(name, module);
        Ok(())
    }
}

impl Class {
    /// Until `java.base` is defined, its classes seem to be in the boot loader's unnamed module.
    pub fn module(&self) -> Arc<Module> {
        match self.element_type().primitive_kind() {
            Some(_) => vm().classes.boot_loader().modules.with_package("java/lang".into()),
            None => self.loader.modules.with_package(self.package()),
        }
    }
}
