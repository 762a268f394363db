//! Which module each class is in. The library keeps what modules read and export; the VM does not enforce it.

use super::builtin::{NOTHING, builtin, non_null};
use super::class_loader::{CLASS_LOADER, internal_name};
use super::mirror;
use longship_classfile::Name;
use longship_vm::lang::known::STRING;
use longship_vm::lang::{names, string};
use longship_vm::{Class, ClassKey, FieldKey, Handle, Loader, NativeMethod, Obj, Reference, Result, Root, Thread, vm};
use parking_lot::RwLock;
use rustc_hash::FxHashMap;
use std::collections::BTreeSet;
use std::sync::{Arc, LazyLock};

const JAVA_BASE: &str = "java.base";
const ILLEGAL_STATE: &str = "java/lang/IllegalStateException";

static MODULE: ClassKey = ClassKey::new("java/lang/Module");
static MODULE_NAME: FieldKey<Reference> = FieldKey::new(&MODULE, "name");
static MODULE_LOADER: FieldKey<Reference> = FieldKey::new(&MODULE, "loader");
static UNNAMED_MODULE: FieldKey<Reference> = FieldKey::new(&CLASS_LOADER, "unnamedModule");

/// Never held across a safepoint.
static TABLE: LazyLock<RwLock<Table>> = LazyLock::new(RwLock::default);

pub(super) struct NamedModule {
    object: Root,
    pub name: String,
    pub version: Option<String>,
    location: Option<String>,
}

/// The named modules of one loader.
#[derive(Default)]
struct LoaderModules {
    all: Vec<Arc<NamedModule>>,
    /// By package name, with slashes.
    by_package: FxHashMap<Vec<u8>, Arc<NamedModule>>,
}

#[derive(Default)]
struct Table {
    /// By the address of the loader.
    loaders: FxHashMap<usize, LoaderModules>,
    java_base: Option<Arc<NamedModule>>,
    boot_unnamed: Option<Root>,
    /// The classes that were made before `java.base` was defined. All of them are in it.
    early_classes: Vec<&'static Class>,
}

fn key_of(loader: &Loader) -> usize {
    std::ptr::from_ref(loader).addr()
}

impl Table {
    fn with_package(&self, loader: &Loader, package: Name<'_>) -> Option<&Arc<NamedModule>> {
        self.loaders.get(&key_of(loader))?.by_package.get(package.0)
    }

    fn named_module_of(&self, class: &Class) -> Option<&Arc<NamedModule>> {
        match class.element_type().primitive_kind() {
            Some(_) => self.java_base.as_ref(),
            None => self.with_package(class.loader(), class.package()),
        }
    }

    fn module_of<'t>(&self, thread: &'t Thread, class: &Class) -> Option<Obj<'t>> {
        match (self.named_module_of(class), class.loader().object(thread)) {
            (Some(module), _) => Some(module.object.get(thread)),
            (None, Some(loader)) => UNNAMED_MODULE.get(loader),
            (None, None) => self.boot_unnamed.as_ref().map(|module| module.get(thread)),
        }
    }

    /// Adds a module, or says what it conflicts with.
    fn add(
        &mut self,
        thread: &Thread,
        loader: &Loader,
        module: NamedModule,
        packages: Vec<Vec<u8>>,
    ) -> std::result::Result<(), String> {
        let (modules, name) = (self.loaders.entry(key_of(loader)).or_default(), &module.name);
        if modules.all.iter().any(|other| other.name == *name) {
            return Err(format!("Module {name} is already defined"));
        }
        if let Some((package, other)) = packages.iter().find_map(|package| modules.by_package.get_key_value(package)) {
            let (package, other) = (Name(package).dotted(), &other.name);
            return Err(format!(
                "Package {package} of module {name} is already in module {other} of the same class loader"
            ));
        }
        let module = Arc::new(module);
        modules.by_package.extend(packages.into_iter().map(|package| (package, Arc::clone(&module))));
        modules.all.push(Arc::clone(&module));
        if loader.is_boot() && module.name == JAVA_BASE {
            for class in std::mem::take(&mut self.early_classes) {
                mirror::MODULE.set(class.mirror(thread), module.object.get(thread));
            }
            self.java_base = Some(module);
        }
        Ok(())
    }
}

/// Sets the module of a new mirror, now or as soon as `java.base` is defined.
pub(super) fn assign_module(thread: &Thread, class: &'static Class, mirror: Obj<'_>) {
    let mut table = TABLE.write();
    if table.java_base.is_none() && class.loader().is_boot() {
        table.early_classes.push(class);
    } else {
        mirror::MODULE.set(mirror, table.module_of(thread, class));
    }
}

pub(super) fn named_module_of(class: &Class) -> Option<Arc<NamedModule>> {
    TABLE.read().named_module_of(class).cloned()
}

/// The name of the boot loader's module that has this package, which is named with slashes.
pub(crate) fn boot_module_of(package: Name<'_>) -> Option<String> {
    TABLE.read().with_package(vm().classes.boot_loader(), package).map(|module| module.name.clone())
}

pub(crate) fn find(class: &str, name: &str) -> Option<NativeMethod> {
    Some(match (class, name) {
        ("java/lang/Module", "defineModule0") => builtin(define_module),
        ("java/lang/Module", "addReads0" | "addExports0" | "addExportsToAll0" | "addExportsToAllUnnamed0") => NOTHING,
        ("jdk/internal/loader/BootLoader", "setBootLoaderUnnamedModule0") => builtin(set_boot_unnamed_module),
        ("jdk/internal/loader/BootLoader", "getSystemPackageNames") => builtin(boot_package_names),
        ("jdk/internal/loader/BootLoader", "getSystemPackageLocation") => builtin(boot_package_location),
        _ => return None,
    })
}

fn define_module(
    thread: &mut Thread,
    module: Handle,
    _is_open: bool,
    version: Option<Handle>,
    location: Option<Handle>,
    packages: Option<Handle>,
) -> Result<()> {
    let name = MODULE_NAME.get(module.get(thread)).map(string::to_text);
    let name = non_null(thread, name)?;
    let loader = Loader::of(MODULE_LOADER.get(module.get(thread)));
    let Some(packages) = packages.map_or(Some(Vec::new()), |packages| package_names(packages.get(thread))) else {
        return Err(thread.throw_new(names::ILLEGAL_ARGUMENT, "Bad package name"));
    };
    let is_reserved = |package: &&Vec<u8>| *package == b"java" || package.starts_with(b"java/");
    if let Some(package) = packages.iter().find(is_reserved).filter(|_| !loader.is_builtin()) {
        let message = format!("Module {name} has the prohibited package name {}", Name(package).dotted());
        return Err(thread.throw_new(names::ILLEGAL_ARGUMENT, message));
    }
    let [version, location] = [version, location].map(|text| text.map(|text| string::to_text(text.get(thread))));
    let module = NamedModule { object: Root::new(module.get(thread)), name, version, location };
    let added = TABLE.write().add(thread, loader, module, packages);
    added.map_err(|conflict| thread.throw_new(ILLEGAL_STATE, conflict))
}

/// The names, with slashes, unless an element is no string.
fn package_names(array: Obj<'_>) -> Option<Vec<Vec<u8>>> {
    let name_at = |index| array.reference_element(index).filter(|&name| STRING.has_instance(name)).map(internal_name);
    (0..array.length()).map(name_at).collect()
}

fn set_boot_unnamed_module(thread: &mut Thread, module: Handle) -> Result<()> {
    TABLE.write().boot_unnamed = Some(Root::new(module.get(thread)));
    Ok(())
}

/// The packages from which the boot loader has loaded a class.
fn boot_packages() -> BTreeSet<&'static [u8]> {
    let classes = vm().classes.boot_loader().defined_classes();
    classes.iter().map(|class| class.package().0).filter(|package| !package.is_empty()).collect()
}

fn boot_package_names(thread: &mut Thread) -> Result<Handle> {
    thread.new_reference_array(STRING.loaded(), boot_packages(), |thread, name| {
        thread.new_string_from_name(Name(name)).map(Some)
    })
}

fn boot_package_location(thread: &mut Thread, package: Handle) -> Result<Option<Handle>> {
    let (package, loader) = (string::to_modified_utf8(package.get(thread)), vm().classes.boot_loader());
    let is_in_use = loader.defined_classes().iter().any(|class| class.package().0 == package);
    let location = TABLE.read().with_package(loader, Name(&package)).and_then(|module| module.location.clone());
    location.filter(|_| is_in_use).map(|location| thread.new_string(&location)).transpose()
}
