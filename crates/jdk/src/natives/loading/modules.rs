//! The library's `Module` objects, and what it tells the VM about them.

use crate::boot;
use crate::natives::builtin::{builtin, non_null};
use crate::natives::loading::class_loader::internal_name;
use crate::natives::reflection::mirror;
use longship_classfile::Name;
use longship_vm::Kept;
use longship_vm::lang::known::STRING;
use longship_vm::lang::{names, string};
use longship_vm::{
    Audience, Class, ClassKey, FieldKey, Handle, Loader, Module, ModuleDescription, NativeMethod, Obj, Reference,
    Result, Root, StoredModules, Thread, vm,
};
use parking_lot::Mutex;
use std::collections::BTreeMap;
use std::ffi::CString;
use std::sync::{Arc, OnceLock};

const ILLEGAL_STATE: &str = "java/lang/IllegalStateException";

static MODULE: ClassKey = ClassKey::new("java/lang/Module");
static MODULE_NAME: FieldKey<Reference> = FieldKey::new(&MODULE, "name");
static MODULE_DESCRIPTOR: FieldKey<Reference> = FieldKey::new(&MODULE, "descriptor");
static DESCRIPTOR: ClassKey = ClassKey::new("java/lang/module/ModuleDescriptor");
static DESCRIPTOR_VERSION: FieldKey<Reference> = FieldKey::new(&DESCRIPTOR, "version");
static VERSION: ClassKey = ClassKey::new("java/lang/module/ModuleDescriptor$Version");
static VERSION_TEXT: FieldKey<Reference> = FieldKey::new(&VERSION, "version");
static MODULE_LOADER: FieldKey<Reference> = FieldKey::new(&MODULE, "loader");

static BOOT_UNNAMED: OnceLock<Root> = OnceLock::new();
/// The classes that were made before `java.base` was defined. All of them are in it.
static EARLY_CLASSES: Mutex<Option<Vec<Kept<Class>>>> = Mutex::new(Some(Vec::new()));

/// Sets the module of a new mirror, now or as soon as `java.base` is defined.
pub(crate) fn assign_module(thread: &Thread, class: &Class, mirror: Obj<'_>) {
    if let Some(early) = EARLY_CLASSES.lock().as_mut().filter(|_| class.loader().is_boot()) {
        return early.push(class.keep());
    }
    let unnamed = || match class.loader() {
        loader if loader.is_boot() => BOOT_UNNAMED.get().map(|module| module.get(thread)),
        loader => loader.unnamed_module(thread),
    };
    mirror::MODULE.set(mirror, class.module().object(thread).or_else(unnamed));
}

/// The name of the boot loader's module that has this package, which is named with slashes.
pub(crate) fn boot_module_of(package: Name<'_>) -> Option<String> {
    vm().classes.boot_loader().modules.with_package(package).description().map(|module| module.name.clone())
}

pub(crate) fn find(class: &str, name: &str) -> Option<NativeMethod> {
    Some(match (class, name) {
        ("java/lang/Module", "defineModule0") => builtin(define_module),
        ("java/lang/Module", "addReads0") => builtin(add_reads),
        ("java/lang/Module", "addExports0") => builtin(export_to_one),
        ("java/lang/Module", "addExportsToAll0") => builtin(|thread: &mut Thread, from: Handle, package: Handle| {
            export(thread, from, package, Audience::add_all)
        }),
        ("java/lang/Module", "addExportsToAllUnnamed0") => {
            builtin(|thread: &mut Thread, from: Handle, package: Handle| {
                export(thread, from, package, Audience::add_all_unnamed)
            })
        }
        ("jdk/internal/loader/BootLoader", "setBootLoaderUnnamedModule0") => builtin(set_boot_unnamed_module),
        ("jdk/internal/loader/BootLoader", "getSystemPackageNames") => builtin(boot_package_names),
        ("jdk/internal/loader/BootLoader", "getSystemPackageLocation") => builtin(boot_package_location),
        _ => return None,
    })
}

fn loader_and_name(module: Obj<'_>) -> (Kept<Loader>, Option<String>) {
    (Loader::of(MODULE_LOADER.get(module)).keep(), MODULE_NAME.get(module).map(string::to_text))
}

fn define_module(
    thread: &mut Thread,
    module: Handle,
    is_open: bool,
    version: Option<Handle>,
    location: Option<Handle>,
    packages: Option<Handle>,
) -> Result<()> {
    let (loader, name) = loader_and_name(module.get(thread));
    let name = non_null(thread, name)?;
    let Some(packages) = packages.map_or(Some(Vec::new()), |packages| package_names(packages.get(thread))) else {
        return Err(thread.throw_new(names::ILLEGAL_ARGUMENT, "Bad package name"));
    };
    let is_reserved = |package: &&Vec<u8>| *package == b"java" || package.starts_with(b"java/");
    if let Some(package) = packages.iter().find(is_reserved).filter(|_| !loader.is_builtin()) {
        let message = format!("Module {name} has the prohibited package name {}", Name(package).dotted());
        return Err(thread.throw_new(names::ILLEGAL_ARGUMENT, message));
    }
    let is_java_base = loader.is_boot() && name == "java.base";
    let [version, location] = [version, location].map(|text| text.map(|text| string::to_text(text.get(thread))));
    let defined =
        loader.define_module(ModuleDescription { name, version, location, is_open }, module.get(thread), packages);
    defined.map_err(|conflict| thread.throw_new(ILLEGAL_STATE, conflict))?;
    if is_java_base {
        assign_java_base(thread);
    }
    Ok(())
}

fn assign_java_base(thread: &Thread) {
    let base = STRING.loaded().module().object(thread);
    for class in EARLY_CLASSES.lock().take().into_iter().flatten() {
        mirror::MODULE.set(class.mirror(thread), base);
    }
}

/// Defines the modules of the boot layer that an earlier run has stored.
pub(crate) fn define_stored(thread: &Thread, stored: StoredModules, objects: &[Handle]) {
    let objects = objects.iter().map(|module| module.get(thread));
    stored.define(&objects.map(|module| (module, Loader::of(MODULE_LOADER.get(module)))).collect::<Vec<_>>());
    assign_java_base(thread);
}

/// The names, with slashes, unless an element is no string.
fn package_names(array: Obj<'_>) -> Option<Vec<Vec<u8>>> {
    let name_at = |index| array.reference_element(index).filter(|&name| STRING.has_instance(name)).map(internal_name);
    (0..array.length()).map(name_at).collect()
}

fn module_of(thread: &mut Thread, module: Handle) -> Result<(Kept<Loader>, Arc<Module>)> {
    let (loader, name) = loader_and_name(module.get(thread));
    let module = loader.modules.find(name.as_deref());
    Ok((loader, module.ok_or_else(|| thread.throw_new(names::ILLEGAL_ARGUMENT, "The module has not been defined"))?))
}

/// Null stands for all unnamed modules.
fn add_reads(thread: &mut Thread, from: Handle, to: Option<Handle>) -> Result<()> {
    let (_, from) = module_of(thread, from)?;
    match to {
        Some(to) => from.reads().add(&module_of(thread, to)?.1),
        None => from.reads().add_all_unnamed(),
    }
    Ok(())
}

fn export_to_one(thread: &mut Thread, from: Handle, package: Handle, to: Handle) -> Result<()> {
    let (_, to) = module_of(thread, to)?;
    export(thread, from, package, |exports| exports.add(&to))
}

fn export(thread: &mut Thread, from: Handle, package: Handle, widen: impl FnOnce(&Audience)) -> Result<()> {
    let ((loader, from), package) = (module_of(thread, from)?, internal_name(package.get(thread)));
    match from.description() {
        Some(module) if !loader.modules.export(&from, Name(&package), widen) && !module.is_open => {
            let message = format!("Package {} not found in from_module {}", Name(&package), module.name);
            Err(thread.throw_new(names::ILLEGAL_ARGUMENT, message))
        }
        _ => Ok(()),
    }
}

fn set_boot_unnamed_module(thread: &mut Thread, module: Handle) -> Result<()> {
    BOOT_UNNAMED.get_or_init(|| Root::new(module.get(thread)));
    Ok(())
}

/// Where the boot loader has found a class. Absent for one that the program has made, such as a proxy.
fn location_of(class: &Class) -> Option<String> {
    class.file().filter(|_| !class.is_hidden() && !class.package().0.is_empty())?;
    match class.module().description() {
        Some(module) => module.location.clone(),
        None => boot::image().boot_path().source_of(&CString::new([class.name().0, b".class"].concat()).ok()?),
    }
}

/// Only packages with a location, as the library can make no `Package` for the others.
fn boot_package_names(thread: &mut Thread) -> Result<Handle> {
    let mut has_location = BTreeMap::<_, bool>::new();
    for class in vm().classes.boot_loader().defined_classes() {
        let is_known = has_location.entry(class.package().0).or_default();
        *is_known = *is_known || location_of(class).is_some();
    }
    has_location.retain(|_, is_known| *is_known);
    thread.new_reference_array(STRING.loaded(), has_location.into_keys(), |thread, name| {
        thread.new_string_from_name(Name(name)).map(Some)
    })
}

fn boot_package_location(thread: &mut Thread, package: Handle) -> Result<Option<Handle>> {
    let (package, classes) =
        (string::to_modified_utf8(package.get(thread)), vm().classes.boot_loader().defined_classes());
    let location = classes.into_iter().filter(|class| class.package().0 == package).find_map(location_of);
    location.map(|location| thread.new_string(&location)).transpose()
}

/// The string that names a `Module` object, unless that is unnamed.
pub(crate) fn name_of(module: Obj<'_>) -> Option<Obj<'_>> {
    MODULE_NAME.get(module)
}

pub(crate) fn version_of(module: Obj<'_>) -> Option<Obj<'_>> {
    VERSION_TEXT.get(DESCRIPTOR_VERSION.get(MODULE_DESCRIPTOR.get(module)?)?)
}
