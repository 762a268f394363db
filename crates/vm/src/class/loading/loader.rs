//! Class loaders: which class a name means.

use crate::class::loading::constraints::Constraints;
use crate::class::unloading::Owners;
use crate::class::{Class, Definition, Held, Modules, Owner};
use crate::lang::names;
use crate::{ClassKey, FieldKey, Handle, MethodKey, Obj, Reference, Result, Thread, vm};
use longship_classfile::{FieldType, Kind, Name};
use parking_lot::{Mutex, RwLock};
use rustc_hash::FxHashMap;

pub(in crate::class) static CLASS_LOADER: ClassKey = ClassKey::new("java/lang/ClassLoader");
static LOAD_CLASS: MethodKey = MethodKey::new(&CLASS_LOADER, "loadClass", "(Ljava/lang/String;)Ljava/lang/Class;");
static PARALLEL_LOCKS: FieldKey<Reference> = FieldKey::new(&CLASS_LOADER, "parallelLockMap");
static LOADER_ADDRESS: FieldKey<i64> =
    FieldKey::new(&CLASS_LOADER, crate::class::loading::define::LOADER_ADDRESS_FIELD);

/// The VM's side of a class loader.
pub struct Loader {
    /// Absent for the boot loader.
    object: Option<Held>,
    is_builtin: bool,
    /// The classes that this loader has defined or initiated the loading of. Never held across a safepoint.
    pub(in crate::class) known: RwLock<FxHashMap<Name<'static>, &'static Class>>,
    pub modules: Modules,
    pub(in crate::class) constraints: Constraints,
    /// Has the loader itself, and all that it defines but weak hidden classes.
    pub(in crate::class) owner: &'static Owner,
}

impl Loader {
    pub(in crate::class) fn new(object: Option<Obj<'_>>, owners: &Owners) -> &'static Self {
        let is = |name: &str| {
            object.is_some_and(|object| object.class().loader().is_boot() && object.class().name() == name)
        };
        let is_builtin = object.is_none() || is("jdk/internal/loader/ClassLoaders$PlatformClassLoader");
        let owner = owners.add(!is_builtin && !is("jdk/internal/loader/ClassLoaders$AppClassLoader"));
        let loader = owner.metadata.put(Self {
            object: object.map(|object| owner.hold(object)),
            is_builtin,
            known: RwLock::default(),
            modules: Modules::default(),
            constraints: Constraints::default(),
            owner,
        });
        owner.loader.get_or_init(|| loader)
    }

    /// The owner of the classes that `object` has defined, if it is a `ClassLoader` that the VM has met.
    pub(in crate::class) fn owner_of(object: Obj<'_>) -> Option<&'static Owner> {
        (CLASS_LOADER.has_instance(object) && LOADER_ADDRESS.get(object) != 0).then(|| Self::of(Some(object)).owner)
    }

    /// The loader of a `ClassLoader` object; the boot loader for null.
    pub fn of(object: Option<Obj<'_>>) -> &Self {
        static CREATION: Mutex<()> = Mutex::new(());
        let Some(object) = object else { return vm().classes.boot_loader() };
        if LOADER_ADDRESS.get(object) == 0 {
            let _only_one = CREATION.lock();
            if LOADER_ADDRESS.get(object) == 0 {
                LOADER_ADDRESS.set(object, std::ptr::from_ref(Self::new(Some(object), &vm().classes.owners)) as i64);
            }
        }
        // SAFETY: Java code cannot see the field, and only the lines above write it. A reachable object keeps its loader.
        unsafe { &*(LOADER_ADDRESS.get(object) as *const Self) }
    }

    /// The `ClassLoader` object; absent for the boot loader.
    pub fn object<'t>(&self, thread: &'t Thread) -> Option<Obj<'t>> {
        self.object.as_ref().map(|object| object.get(thread))
    }

    pub fn is_boot(&self) -> bool {
        self.object.is_none()
    }

    /// Whether it is the boot or the platform loader, whose classes are the JDK's own.
    pub fn is_builtin(&self) -> bool {
        self.is_builtin
    }

    /// Whether it is one of those or the application's, which load the JDK's modules.
    pub fn is_permanent(&self) -> bool {
        !self.owner.is_unloadable
    }

    /// Every class that this loader has defined, array classes included, but for weak hidden classes.
    pub fn defined_classes(&self) -> Vec<&Class> {
        self.owner.classes.lock().clone()
    }

    /// The class that this name already means here. An array's name is its descriptor.
    pub fn find_loaded(&self, name: Name<'_>) -> Option<&Class> {
        if name.0.starts_with(b"[") {
            return self.find_loaded_type(FieldType::parse(name)?.component()?)?.existing_array_class();
        }
        let known = self.known.read();
        // The map is covariant in its keys, so it can be asked with a name that does not live as long as they do.
        let known: &FxHashMap<Name<'_>, &'static Class> = &known;
        known.get(&name).copied()
    }

    pub fn find_loaded_type(&self, field_type: FieldType<'_>) -> Option<&Class> {
        field_type
            .class_name()
            .map_or_else(|| Some(vm().classes.primitive(field_type.kind())), |name| self.find_loaded(name))
    }

    /// Loads a class, as `Class.forName` does without initializing. `None` if the loader has none and threw nothing.
    pub fn try_load(&self, thread: &mut Thread, name: Name<'_>) -> Result<Option<&Class>> {
        if let Some(class) = self.find_loaded(name) {
            return Ok(Some(class));
        }
        if name.0.starts_with(b"[") {
            let Some(component) = FieldType::parse(name).and_then(FieldType::component) else { return Ok(None) };
            let component = match component.class_name() {
                Some(name) => self.try_load(thread, name)?,
                None => Some(vm().classes.primitive(component.kind())),
            };
            return component.map(|component| component.array_class(thread)).transpose();
        }
        thread.scope(|thread| match &self.object {
            Some(object) => self.ask_java_in_turn(thread, object.handle(thread), name),
            None => {
                let Some(bytes) = vm().library.boot_class_bytes(name) else { return Ok(None) };
                self.define(thread, Some(name), bytes, &Definition { is_from_image: true, ..Definition::default() })
                    .map(|class| class.permanent())
            }
        })
    }

    pub(in crate::class) fn is_parallel_capable(&self, thread: &Thread) -> bool {
        self.object(thread).is_none_or(|object| PARALLEL_LOCKS.get(object).is_some())
    }

    /// A loader that has not registered as parallel capable may count on being asked for one class at a time.
    fn ask_java_in_turn(&self, thread: &mut Thread, loader: Handle, name: Name<'_>) -> Result<Option<&Class>> {
        if self.is_parallel_capable(thread) {
            return self.ask_java(thread, loader, name);
        }
        thread.lock(loader);
        let class = self.find_loaded(name).map_or_else(|| self.ask_java(thread, loader, name), |class| Ok(Some(class)));
        thread.unlock(loader.get(thread));
        class
    }

    fn ask_java(&self, thread: &mut Thread, loader: Handle, name: Name<'_>) -> Result<Option<&Class>> {
        let dotted = thread.new_string_utf16(&crate::class::dotted_utf16(name))?;
        let mirror = LOAD_CLASS.call_virtual(thread, &[loader.into(), dotted.into()])?.reference();
        let class =
            mirror.map(|mirror| Class::of_mirror(mirror.get(thread)).keep()).filter(|class| class.name() == name);
        class.map(|class| self.record(thread, &class)).transpose()
    }

    /// Loads a class that other code names, and throws `NoClassDefFoundError` if there is none.
    pub fn load(&self, thread: &mut Thread, name: Name<'_>) -> Result<&Class> {
        let cause = match self.try_load(thread, name) {
            Ok(Some(class)) => return Ok(class),
            Ok(None) => None,
            Err(thrown) => Some(thread.catch_only(thrown, names::CLASS_NOT_FOUND)?),
        };
        Err(thread.throw_with_cause(names::NO_CLASS_DEF_FOUND, Some(&name.to_string()), cause))
    }

    /// The class of a type in a descriptor, primitive types and `void` included.
    pub fn load_type(&self, thread: &mut Thread, field_type: FieldType<'_>) -> Result<&Class> {
        match field_type.kind() {
            Kind::Reference => self.load(thread, field_type.class_name().expect("a reference type has a class")),
            kind => Ok(vm().classes.primitive(kind)),
        }
    }
}
