//! Classes with their fields and methods, and how long they last.

mod arrays;
mod field;
mod hub;
mod layout;
mod linking;
mod loading;
mod method;
mod owner;
mod redefinition;
mod registry;
mod tables;
mod unloading;

pub use field::Field;
pub use linking::calls::{Call, Linked};
pub use linking::constants::Constants;
pub use loading::define::Definition;
pub use loading::loader::Loader;
pub use loading::modules::{Audience, Module, ModuleDescription, Modules};
pub use loading::stored_modules::StoredModules;
pub use longship_gc::Strength;
pub use method::{Method, MethodHints, Signature};
pub use owner::{Held, Kept};
pub use redefinition::{Redefinition, Refusal, redefine};
pub use registry::Classes;
pub(crate) use unloading::keep_owners_of;

pub(crate) use hub::{Hub, Shape};
pub(crate) use layout::Room;
pub(crate) use linking::calls::DynamicSite;
pub(crate) use linking::constants::Loaded;
pub(crate) use owner::{Owner, Pin, unbound};

use crate::values::{Elements, FlatForm};
use crate::{Engine, Execution};
use crate::{Handle, Obj, Thread, Thrown};
use longship_abi::{object, storage_shift};
use longship_classfile::{AccessFlags, ClassFile, Kind, Name};
use std::fmt;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, AtomicU8};

/// A loaded class, interface, array class or primitive type.
pub struct Class {
    hub: &'static Hub,
    name: Name<'static>,
    loader: &'static Loader,
    owner: &'static Owner,
    access: AccessFlags,
    form: Form,
    superclass: Option<&'static Class>,
    interfaces: Box<[&'static Class]>,
    supertypes: tables::Supertypes,
    fields: &'static [Field],
    methods: &'static [Method],
    layout: layout::Layout,
    digest: OnceLock<u64>,
    is_linked: AtomicBool,
    /// How often another thread has wanted a reserved instance.
    pub(crate) revocations: AtomicU8,
    initialization: linking::initialize::Initialization,
    constants: linking::constants::Cache,
    history: redefinition::History,
    pub(crate) family: <Engine as Execution>::Family,
    array_class: OnceLock<&'static Class>,
    nest_host: OnceLock<&'static Class>,
}

enum Form {
    Defined { file: &'static ClassFile<'static>, is_hidden: bool },
    Array { component: &'static Class, elements: Elements, variants: arrays::Variants },
    Primitive(Kind),
}

/// A linkage error that has been found but not yet thrown. Finding one needs no thread, so compilers can ask too.
#[derive(Debug)]
pub struct Fault {
    pub class: &'static str,
    pub message: String,
}

impl Fault {
    fn new(class: &'static str, message: fmt::Arguments<'_>) -> Self {
        Self { class, message: message.to_string() }
    }

    pub fn throw(self, thread: &mut Thread) -> Thrown {
        thread.throw_new(self.class, self.message)
    }
}

/// A name with dots for its slashes, in UTF-16, which unlike Rust's text holds any name.
fn dotted_utf16(name: Name<'_>) -> Vec<u16> {
    name.utf16().map(|unit| if unit == u16::from(b'/') { b'.'.into() } else { unit }).collect()
}

impl Class {
    pub(crate) fn hub(&self) -> &'static Hub {
        self.hub
    }

    /// The name with slashes: `java/lang/String`, `[I`, `int`. A hidden class's ends in `+0x` and a number.
    pub fn name(&self) -> Name<'_> {
        self.name
    }

    /// `Class.getName()`, in UTF-16.
    pub fn external_name(&self) -> Vec<u16> {
        let mut units = dotted_utf16(self.name);
        if self.element_type().is_hidden() {
            let plus =
                units.iter().rposition(|&unit| unit == u16::from(b'+')).expect("a hidden class's name has a suffix");
            units[plus] = b'/'.into();
        }
        units
    }

    /// The package's name with slashes; an array's is its element type's.
    pub fn package(&self) -> Name<'_> {
        loading::origin::package_of(self.element_type().name)
    }

    /// Whether the two are in one run-time package.
    pub fn is_in_package_of(&self, other: &Class) -> bool {
        std::ptr::eq(self.loader, other.loader) && self.package() == other.package()
    }

    /// The defining loader.
    pub fn loader(&self) -> &Loader {
        self.loader
    }

    /// The flags of the class file itself, not those of an `InnerClasses` entry.
    pub fn access(&self) -> AccessFlags {
        self.access
    }

    /// The class file that it was defined from; absent for arrays and primitive types.
    pub fn file(&self) -> Option<&ClassFile<'_>> {
        if let Form::Defined { file, .. } = self.form { Some(file) } else { None }
    }

    /// Of that file, by which the start-up cache knows it.
    pub fn digest(&self) -> u64 {
        *self.digest.get_or_init(|| self.file().map_or(0, |file| longship_cache::digest(file.bytes)))
    }

    pub fn is_hidden(&self) -> bool {
        matches!(self.form, Form::Defined { is_hidden: true, .. })
    }

    pub fn is_interface(&self) -> bool {
        self.access.contains(AccessFlags::INTERFACE)
    }

    /// Whether `new` may not make an instance: an abstract class, an interface, an array class or a primitive type.
    pub fn is_abstract(&self) -> bool {
        self.access.intersects(AccessFlags::ABSTRACT | AccessFlags::INTERFACE)
    }

    /// The kind of a primitive type or `void`.
    pub fn primitive_kind(&self) -> Option<Kind> {
        if let Form::Primitive(kind) = self.form { Some(kind) } else { None }
    }

    /// The kind of a value of this type.
    pub fn kind(&self) -> Kind {
        self.primitive_kind().unwrap_or(Kind::Reference)
    }

    /// The component type, for an array class.
    pub fn component(&self) -> Option<&Class> {
        if let Form::Array { component, .. } = self.form { Some(component) } else { None }
    }

    /// What is left when all dimensions are taken off.
    pub fn element_type(&self) -> &Class {
        self.component().map_or(self, Class::element_type)
    }

    /// `Object` for interfaces and arrays; absent for `Object` and primitive types.
    pub fn superclass(&self) -> Option<&Class> {
        self.superclass
    }

    /// This class, its superclass, and so on up to `Object`.
    pub fn ancestry(&self) -> impl Iterator<Item = &Class> {
        std::iter::successors(Some(self), |class| class.superclass)
    }

    /// The direct superinterfaces.
    pub fn interfaces(&self) -> &[&Class] {
        &self.interfaces
    }

    /// Every superinterface, direct or not, and the class itself if it is an interface.
    pub fn all_interfaces(&self) -> impl Iterator<Item = &Class> {
        self.supertypes.secondary.iter().map(|hub| hub.class()).filter(|class| class.is_interface())
    }

    pub fn is_subtype_of(&self, other: &Class) -> bool {
        self.hub.is_subtype_of(other.hub)
    }

    /// The declared fields in the class file's order, and then the injected ones.
    pub fn fields(&self) -> &[Field] {
        self.fields
    }

    /// The declared methods in the class file's order.
    /// Without those that the VM has added.
    pub fn declared_fields(&self) -> impl Iterator<Item = &Field> {
        self.fields().iter().filter(|field| field.info().is_some())
    }

    pub fn methods(&self) -> &[Method] {
        self.methods
    }

    /// The offset of element 0 and the size of an element, for an array class. A flat one passes for one of references.
    pub fn array_layout(&self) -> Option<(usize, usize)> {
        let kind = self.hub.element;
        self.hub.is_array().then(|| (object::array_base(kind) as usize, 1 << storage_shift(kind)))
    }

    /// How it is stored without a header, if it is a concrete value class.
    pub(crate) fn flat_form(&self) -> Option<FlatForm> {
        self.layout.flat
    }

    pub(crate) fn may_tear(&self) -> bool {
        self.layout.may_tear
    }

    /// For an array class.
    pub(crate) fn elements(&self) -> Option<Elements> {
        if let Form::Array { elements, .. } = self.form { Some(elements) } else { None }
    }

    pub(crate) fn reference_offsets(&self) -> &[u32] {
        &self.layout.references
    }

    pub(crate) fn statics(&self) -> &layout::Statics {
        &self.layout.statics
    }

    /// The `Class` object, which also holds the static fields.
    pub fn mirror<'t>(&self, thread: &'t Thread) -> Obj<'t> {
        self.hub.mirror.get(thread).expect("a class has a mirror once the VM is bootstrapped")
    }

    pub fn mirror_handle(&self, thread: &Thread) -> Handle {
        thread.handle(self.mirror(thread))
    }

    /// The class that a `Class` object stands for. Panics for any other object.
    pub fn of_mirror(mirror: Obj<'_>) -> &Class {
        crate::lang::mirror::class_of(mirror)
    }
}

impl PartialEq for Class {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}

impl Eq for Class {}

/// As `Class.getName()`.
impl fmt::Display for Class {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&String::from_utf16_lossy(&self.external_name()))
    }
}

impl fmt::Debug for Class {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, out)
    }
}
