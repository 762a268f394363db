//! Finding and widening modules.

use super::MODULES;
use super::calls::{Call, give};
use super::classes::class_of;
use super::status::{Outcome, Status};
use longship_jdk::jni::boundary::{Out, Ref, Text};
use longship_vm::{ClassKey, FieldKey, Loader, MethodKey, Reference, Thread, Value, vm};

static MODULE: ClassKey = ClassKey::new("java/lang/Module");
static NAME: FieldKey<Reference> = FieldKey::new(&MODULE, "name");
static CLASS_LOADER: ClassKey = ClassKey::new("java/lang/ClassLoader");
static BOOT_LOADER: ClassKey = ClassKey::new("jdk/internal/loader/BootLoader");
static BOOT_UNNAMED: FieldKey<Reference> = FieldKey::new(&BOOT_LOADER, "UNNAMED_MODULE");
static ADD_READS: MethodKey = MethodKey::new(&MODULES, "addReads", "(Ljava/lang/Module;Ljava/lang/Module;)V");
static ADD_EXPORTS: MethodKey =
    MethodKey::new(&MODULES, "addExports", "(Ljava/lang/Module;Ljava/lang/String;Ljava/lang/Module;)V");
static ADD_OPENS: MethodKey =
    MethodKey::new(&MODULES, "addOpens", "(Ljava/lang/Module;Ljava/lang/String;Ljava/lang/Module;)V");
static ADD_USES: MethodKey = MethodKey::new(&MODULES, "addUses", "(Ljava/lang/Module;Ljava/lang/Class;)V");
static ADD_PROVIDES: MethodKey =
    MethodKey::new(&MODULES, "addProvides", "(Ljava/lang/Module;Ljava/lang/Class;Ljava/lang/Class;)V");

pub(super) fn all(thread: &mut Thread, call: &Call, count: Out<i32>, result: Out<*mut Ref>) -> Outcome {
    let mut modules = Vec::from_iter(BOOT_UNNAMED.get(BOOT_LOADER.loaded().mirror(thread)));
    for loader in vm().classes.loaders(thread) {
        modules.extend(loader.modules.all_named().iter().filter_map(|module| module.object(thread)));
        modules.extend(loader.unnamed_module(thread));
    }
    call.give_objects(thread, &modules, count, result)
}

pub(super) fn named(thread: &mut Thread, call: &Call, loader: Ref, package: Text, result: Out<Ref>) -> Outcome {
    let (loader, package) = (loader.object(thread), package.as_name().ok_or(Status::NullPointer)?);
    if loader.is_some_and(|loader| !CLASS_LOADER.has_instance(loader)) {
        return Err(Status::IllegalArgument);
    }
    call.give_object(thread, result, Loader::of(loader).modules.with_package(package).object(thread))
}

fn module_of(thread: &Thread, module: Ref) -> Outcome<Value> {
    let module = module.object(thread).ok_or(Status::NullPointer)?;
    MODULE.has_instance(module).then(|| thread.handle(module).into()).ok_or(Status::InvalidModule)
}

fn mirror_of(thread: &Thread, class: Ref) -> Outcome<Value> {
    class.object(thread).ok_or(Status::NullPointer)?;
    Ok(class_of(thread, class)?.mirror_handle(thread).into())
}

/// An unnamed module has all that can be added.
fn change(thread: &mut Thread, method: &MethodKey, arguments: &[Value]) -> Outcome {
    if arguments[0].reference().and_then(|module| NAME.get(module.get(thread))).is_none() {
        return Ok(());
    }
    method
        .call(thread, arguments)
        .map(drop)
        .map_err(|thrown| Status::of_exception(thread, thrown, Status::IllegalArgument))
}

pub(super) fn add_reads(thread: &mut Thread, _: &Call, module: Ref, other: Ref) -> Outcome {
    change(thread, &ADD_READS, &[module_of(thread, module)?, module_of(thread, other)?])
}

pub(super) fn add_access<const OPENS: bool>(
    thread: &mut Thread,
    _: &Call,
    module: Ref,
    package: Text,
    other: Ref,
) -> Outcome {
    let (module, other) = (module_of(thread, module)?, module_of(thread, other)?);
    let package = thread.new_string_from_name(package.as_name().ok_or(Status::NullPointer)?);
    let package = package.map_err(|thrown| Status::of_exception(thread, thrown, Status::Internal))?;
    change(thread, if OPENS { &ADD_OPENS } else { &ADD_EXPORTS }, &[module, package.into(), other])
}

pub(super) fn add_uses(thread: &mut Thread, _: &Call, module: Ref, service: Ref) -> Outcome {
    change(thread, &ADD_USES, &[module_of(thread, module)?, mirror_of(thread, service)?])
}

pub(super) fn add_provides(thread: &mut Thread, _: &Call, module: Ref, service: Ref, provider: Ref) -> Outcome {
    change(
        thread,
        &ADD_PROVIDES,
        &[module_of(thread, module)?, mirror_of(thread, service)?, mirror_of(thread, provider)?],
    )
}

pub(super) fn is_modifiable(thread: &mut Thread, _: &Call, module: Ref, result: Out<bool>) -> Outcome {
    module_of(thread, module).and_then(|_| give(result, true))
}
