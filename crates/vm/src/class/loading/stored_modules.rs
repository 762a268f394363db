//! The VM's tables of some loaders' modules, in a form from which a later run fills its own.

use super::modules::{Audience, Module, ModuleDescription};
use crate::{Loader, Obj, Thread};
use longship_classfile::Name;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

#[derive(Serialize, Deserialize)]
pub struct StoredModules(Vec<StoredModule>);

#[derive(Serialize, Deserialize)]
struct StoredModule {
    description: ModuleDescription,
    reads: StoredAudience,
    packages: Vec<(String, StoredAudience)>,
}

#[derive(Serialize, Deserialize)]
struct StoredAudience {
    has_all: bool,
    has_all_unnamed: bool,
    /// Indices among the stored modules.
    listed: Vec<usize>,
}

impl StoredAudience {
    fn of(audience: &Audience, indices: &FxHashMap<usize, usize>) -> Option<Self> {
        Some(Self {
            has_all: audience.has_all.load(Relaxed),
            has_all_unnamed: audience.has_all_unnamed.load(Relaxed),
            listed: audience
                .listed
                .read()
                .keys()
                .map(|address| indices.get(address).copied())
                .collect::<Option<_>>()?,
        })
    }

    fn fill(&self, audience: &Audience, modules: &[Arc<Module>]) {
        audience.has_all.store(self.has_all, Relaxed);
        audience.has_all_unnamed.store(self.has_all_unnamed, Relaxed);
        self.listed.iter().for_each(|&index| audience.add(&modules[index]));
    }
}

impl StoredModules {
    /// The named modules of the loaders, with their `Module` objects. Absent if they read or export to any other.
    pub fn of<'t>(thread: &'t Thread, loaders: &[&'t Loader]) -> Option<(Self, Vec<Obj<'t>>)> {
        let named = |loader: &&Loader| loader.modules.named.read().values().cloned().collect::<Vec<_>>();
        let modules: Vec<_> = loaders.iter().flat_map(named).collect();
        let indices: FxHashMap<_, _> = modules.iter().map(|module| Arc::as_ptr(module).addr()).zip(0..).collect();
        let store = |module: &Arc<Module>| {
            let (description, reads) = (module.description()?.clone(), StoredAudience::of(module.reads(), &indices)?);
            Some(StoredModule { description, reads, packages: Vec::new() })
        };
        let mut stored: Vec<_> = modules.iter().map(store).collect::<Option<_>>()?;
        for loader in loaders {
            for (name, package) in loader.modules.packages.read().iter() {
                let entry = (String::from_utf8(name.clone()).ok()?, StoredAudience::of(&package.exports, &indices)?);
                stored[indices[&Arc::as_ptr(&package.module).addr()]].packages.push(entry);
            }
        }
        Some((Self(stored), modules.iter().map(|module| module.object(thread)).collect::<Option<_>>()?))
    }

    /// `homes` has the object and the loader of each module, in the order of [`StoredModules::of`]. Those loaders have no module yet.
    pub fn define(self, homes: &[(Obj<'_>, &Loader)]) {
        let define = |(stored, &(object, loader)): (&StoredModule, &(Obj<'_>, &Loader))| {
            let packages = stored.packages.iter().map(|(name, _)| name.as_bytes().into()).collect();
            loader.define_module(stored.description.clone(), object, packages).expect("they did not conflict before");
            loader.modules.find(Some(&stored.description.name)).expect("it has been defined")
        };
        let modules: Vec<_> = self.0.iter().zip(homes).map(define).collect();
        for ((stored, module), (_, loader)) in self.0.iter().zip(&modules).zip(homes) {
            stored.reads.fill(module.reads(), &modules);
            for (name, exports) in &stored.packages {
                loader.modules.export(module, Name(name.as_bytes()), |audience| exports.fill(audience, &modules));
            }
        }
    }
}
