//! The boot layer and the three built-in class loaders, which the start-up cache keeps for all programs.
//!
//! Making them is almost half of a boot. The library takes them ready-made from two static fields, and gives the loaders this run's
//! class paths.

use crate::natives::loading::modules;
use crate::{boot, properties};
use longship_vm::{
    Archive, Class, ClassKey, Document, Field, FieldKey, Loader, MethodKey, Packing, Reference, Result, Sharing,
    StartupCache, StoredModules, Thread, vm,
};
use serde::{Deserialize, Serialize};
use std::ffi::CString;
use std::os::unix::fs::MetadataExt;

static BOOT_LAYER: FieldKey<Reference> = FieldKey::new(&boot::SYSTEM, "bootLayer");
static LAYER: ClassKey = ClassKey::new("java/lang/ModuleLayer");
static CONFIGURATION: FieldKey<Reference> = FieldKey::new(&LAYER, "cf");

static LOADERS: ClassKey = ClassKey::new("jdk/internal/loader/ArchivedClassLoaders");
static READY_LOADERS: FieldKey<Reference> = FieldKey::new(&LOADERS, "archivedClassLoaders");
static PLATFORM_LOADER: FieldKey<Reference> = FieldKey::new(&LOADERS, "platformLoader");
static APPLICATION_LOADER: FieldKey<Reference> = FieldKey::new(&LOADERS, "appLoader");
static READY_LAYER: ClassKey = ClassKey::new("jdk/internal/module/ArchivedBootLayer");
static OFFER_LAYER: MethodKey = MethodKey::new(&READY_LAYER, "archive", "(Ljava/lang/ModuleLayer;)V");

static BOOTSTRAP: ClassKey = ClassKey::new("jdk/internal/module/ModuleBootstrap");
static TAKE_ADDED_MODULES: MethodKey = MethodKey::new(&BOOTSTRAP, "addModules", "()Ljava/util/Set;");
static WARN_OF_INCUBATORS: MethodKey =
    MethodKey::new(&BOOTSTRAP, "checkIncubatingStatus", "(Ljava/lang/module/Configuration;)V");
static ADJUSTMENTS: [MethodKey; 3] = [
    MethodKey::new(&BOOTSTRAP, "addExtraReads", "(Ljava/lang/ModuleLayer;)V"),
    MethodKey::new(&BOOTSTRAP, "addExtraExportsAndOpens", "(Ljava/lang/ModuleLayer;)V"),
    MethodKey::new(&BOOTSTRAP, "addEnableNativeAccess", "(Ljava/lang/ModuleLayer;)V"),
];

/// It parses `module-info.class`, so with it the layer follows from more than the classes that have been loaded.
static DESCRIPTOR_PARSER: ClassKey = ClassKey::new("jdk/internal/module/ModuleInfo");

/// What may follow `jdk.module.` in the name of a property. With others the library reads modules from elsewhere, or reports on its work.
const ORDINARY_OPTIONS: [&str; 7] =
    ["main", "addmods", "addreads", "addexports", "addopens", "enable.native.access", "illegal.native.access"];

/// How the names begin of the classes whose objects are kept.
const KEPT_CLASSES: [&str; 10] = [
    "java/lang/Integer",
    "java/lang/Object",
    "java/lang/String",
    "java/lang/Module",
    "java/lang/module/",
    "java/net/URI",
    "java/security/",
    "java/util/",
    "jdk/internal/loader/",
    "jdk/internal/module/",
];

/// A loader's class path is this run's, the library fills its map of values again, and the VM has its own address in it.
const FIELDS_OF_THE_RUN: [&str; 3] = ["ucp", "classLoaderValueMap", "vm$loader"];

const ADOPTING_CLASSES: [&str; 3] = [
    "jdk/internal/loader/ClassLoaders",
    "jdk/internal/loader/BuiltinClassLoader",
    "jdk/internal/module/ModuleLoaderMap$Mapper",
];

/// Tells that a file has not changed, as nobody can set its `ctime` back.
type Stamp = (u64, u64, u64, [i64; 4]);

#[derive(Serialize, Deserialize)]
struct Stored<'a> {
    /// Of the JDK's image.
    stamp: Stamp,
    /// The name and the digest of each class that has had a part in it.
    #[serde(borrow)]
    makers: Vec<(&'a [u8], u64)>,
    /// Its roots are the loaders, the layer, and then the modules.
    objects: Archive<'a>,
    modules: StoredModules,
}

struct Rules;

impl Packing for Rules {
    fn admits(&self, class: &Class) -> bool {
        let element = class.element_type();
        element.primitive_kind().is_some() || KEPT_CLASSES.iter().any(|it| element.name().0.starts_with(it.as_bytes()))
    }

    fn leaves_out(&self, field: &Field) -> bool {
        FIELDS_OF_THE_RUN.iter().any(|&name| field.name() == name)
    }

    fn adopts_copies(&self, class: &Class) -> bool {
        ADOPTING_CLASSES.iter().any(|&name| class.name() == name)
    }
}

/// Runs `start_modules`, which tells whether the library has made its boot layer, or has taken the stored one.
pub(crate) fn make(thread: &mut Thread, start_modules: impl FnOnce(&mut Thread) -> Result<bool>) -> Result<bool> {
    let options = properties::of_module_system(&vm().flags);
    let Some((mut document, stamp)) = open(&options) else { return start_modules(thread) };
    let is_restored =
        document.read().map_or(Ok(false), |bytes| thread.scope(|thread| restore(thread, &bytes, stamp)))?;
    if !start_modules(thread)? {
        return Ok(false);
    }
    if is_restored && !options.is_empty() {
        heed_options(thread)?;
    }
    if !is_restored && document.is_writable() {
        let stored = thread.scope(|thread| store(thread, &mut document, stamp));
        stored.unwrap_or_else(|reason| StartupCache::say(format_args!("The boot layer is not stored: {reason}")));
    }
    Ok(true)
}

fn open(options: &[(String, String)]) -> Option<(Document, Stamp)> {
    let flags = &vm().flags;
    let is_ordinary = |name: &str| {
        let option =
            name.strip_prefix("jdk.module.").map(|it| it.trim_end_matches(|it: char| it.is_ascii_digit() || it == '.'));
        option.is_some_and(|option| ORDINARY_OPTIONS.contains(&option))
    };
    if let Some((name, _)) = options.iter().find(|(name, _)| !is_ordinary(name)) {
        StartupCache::say(format_args!("The boot layer is made anew, because of {name}"));
        return None;
    }
    let layout = (flags.enable_preview, flags.enable_contended, flags.contended_padding_width, vm().heap.alignment());
    let document =
        vm().cache.document("the boot layer", Sharing::AllPrograms, (&boot::launch().jdk_version, options, layout))?;
    let file = std::fs::metadata(crate::image::home().join("lib/modules")).ok()?;
    Some((
        document,
        (file.dev(), file.ino(), file.len(), [file.mtime(), file.mtime_nsec(), file.ctime(), file.ctime_nsec()]),
    ))
}

fn store(thread: &Thread, document: &mut Document, stamp: Stamp) -> std::result::Result<(), String> {
    if DESCRIPTOR_PARSER.if_loaded().is_some_and(Class::is_initialized) {
        return Err("the JDK's image has no ready-made descriptors".into());
    }
    let layer = BOOT_LAYER.get(boot::SYSTEM.loaded().mirror(thread));
    let (loaders, layer) =
        READY_LOADERS.get(LOADERS.loaded().mirror(thread)).zip(layer).ok_or("the library has none")?;
    let built_in = [None, PLATFORM_LOADER.get(loaders), APPLICATION_LOADER.get(loaders)].map(Loader::of);
    let (modules, module_objects) = StoredModules::of(thread, &built_in).ok_or("it knows of other modules")?;
    let objects = Archive::pack(thread, &[&[loaders, layer], &module_objects[..]].concat(), &Rules)?;
    let classes = vm().classes.boot_loader().defined_classes();
    let makers = classes.iter().filter(|class| {
        class.file().is_some()
            && !class.is_hidden()
            && class.module().description().is_some_and(|it| it.name == "java.base")
    });
    let makers = makers.map(|class| (class.name().0, class.digest())).collect();
    document.write(&Stored { stamp, makers, objects, modules });
    Ok(())
}

fn restore(thread: &mut Thread, bytes: &[u8], stamp: Stamp) -> Result<bool> {
    let refuse = |reason| {
        StartupCache::say(format_args!("The boot layer is not restored: {reason}"));
        Ok(false)
    };
    let Ok(stored) = postcard::from_bytes::<Stored<'_>>(bytes) else { return refuse("it is damaged") };
    // A copy of the JDK, as in a container, has another stamp.
    let is_same = |&(name, digest): &(&[u8], u64)| {
        let file = CString::new([name, b".class"].concat()).ok();
        let bytes = file.and_then(|file| boot::image().resource("java.base", &file, |size| vec![0; size]));
        bytes.is_some_and(|bytes| longship_cache::digest(&bytes) == digest)
    };
    if stored.stamp != stamp && !stored.makers.iter().all(is_same) {
        return refuse("the JDK differs");
    }
    if LOADERS.if_loaded().is_some_and(Class::is_initialized) {
        return refuse("the library has made its loaders");
    }
    // SAFETY: the classes are among the makers, and the flags that bear on layouts have chosen the document.
    let Some(roots) = (unsafe { stored.objects.unpack(thread)? }) else { return refuse("an identity hash differs") };
    let holder = LOADERS.initialized(thread)?;
    READY_LOADERS.set(holder.mirror(thread), roots[0].get(thread));
    OFFER_LAYER.call(thread, &[roots[1].into()])?;
    modules::define_stored(thread, stored.modules, &roots[2..]);
    stored.objects.initialize_classes(thread)?;
    StartupCache::say(format_args!("The boot layer is restored"));
    Ok(true)
}

/// The layer has been made with the same options. But the library also warns of them, removes their properties, and keeps some of their
/// effects outside the layer.
fn heed_options(thread: &mut Thread) -> Result<()> {
    let layer = thread.nullable_handle(BOOT_LAYER.get(boot::SYSTEM.loaded().mirror(thread)));
    let configuration = thread.nullable_handle(layer.and_then(|layer| CONFIGURATION.get(layer.get(thread))));
    TAKE_ADDED_MODULES.call(thread, &[])?;
    WARN_OF_INCUBATORS.call(thread, &[configuration.into()])?;
    ADJUSTMENTS.iter().try_for_each(|adjustment| adjustment.call(thread, &[layer.into()]).map(drop))
}
