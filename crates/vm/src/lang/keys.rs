//! Names of the boot loader's classes and members, to be kept in statics and looked up at their first use.
//!
//! A key that names nothing means that the JDK is not the one that the VM was written for, which is fatal.

use crate::class::Hub;
use crate::{Access, Class, Field, Handle, Method, Obj, Primitive, Result, Storable, Thread, Value, fatal, vm};
use longship_classfile::Kind;
use std::marker::PhantomData;
use std::sync::OnceLock;

/// A class of the boot loader.
pub struct ClassKey {
    name: &'static str,
    class: OnceLock<&'static Class>,
}

impl ClassKey {
    pub const fn new(name: &'static str) -> Self {
        Self { name, class: OnceLock::new() }
    }

    pub fn name(&self) -> &'static str {
        self.name
    }

    /// The class, if it has been loaded.
    #[inline]
    pub fn if_loaded(&self) -> Option<&'static Class> {
        self.class.get().copied().or_else(|| {
            let class = vm().classes.boot_loader().find_loaded(self.name.into())?;
            Some(*self.class.get_or_init(|| class))
        })
    }

    /// The class, which is known to be loaded, for example because there is an instance.
    #[inline]
    pub fn loaded(&self) -> &'static Class {
        self.if_loaded().unwrap_or_else(|| panic!("{} is not loaded", self.name))
    }

    pub fn load(&self, thread: &mut Thread) -> Result<&'static Class> {
        self.if_loaded().map_or_else(|| vm().classes.boot_loader().load(thread, self.name.into()), Ok)
    }

    pub fn initialized(&self, thread: &mut Thread) -> Result<&'static Class> {
        let class = self.load(thread)?;
        class.initialize(thread).map(|()| class)
    }

    /// An instance on which no constructor has run.
    pub fn allocate(&self, thread: &mut Thread) -> Result<Handle> {
        let class = self.initialized(thread)?;
        thread.new_instance(class)
    }

    #[inline]
    pub fn has_instance(&self, object: Obj<'_>) -> bool {
        self.if_loaded().is_some_and(|class| object.is_instance_of(class))
    }
}

/// Stands for any reference type in a [`FieldKey`].
pub enum Reference {}

/// A field of type `T`, a [`Primitive`] or [`Reference`]. For a static field the object is its class's mirror. Accesses
/// panic on an object that lacks the field, and are volatile if the field is.
pub struct FieldKey<T> {
    class: &'static ClassKey,
    name: &'static str,
    field: OnceLock<ResolvedField>,
    value_type: PhantomData<fn() -> T>,
}

/// All that an access needs, in one place.
struct ResolvedField {
    field: &'static Field,
    /// Absent for a static field.
    holder: Option<&'static Hub>,
    kind: Kind,
    offset: usize,
    access: Access,
}

impl ResolvedField {
    fn new(field: &'static Field) -> Self {
        Self {
            field,
            holder: (!field.is_static()).then(|| field.class().hub()),
            kind: field.kind(),
            offset: field.offset() as usize,
            access: if field.is_volatile() { Access::Volatile } else { Access::Plain },
        }
    }
}

impl<T> FieldKey<T> {
    pub const fn new(class: &'static ClassKey, name: &'static str) -> Self {
        Self { class, name, field: OnceLock::new(), value_type: PhantomData }
    }

    #[inline]
    fn resolved(&self) -> &ResolvedField {
        self.field.get_or_init(|| match self.class.loaded().declared_field(self.name.into()) {
            Some(field) => ResolvedField::new(field),
            None => fatal(format_args!("the JDK has no field {}.{}", self.class.name, self.name)),
        })
    }

    /// The field's offset. Its class must be loaded.
    #[inline]
    pub fn offset(&self) -> usize {
        self.resolved().offset
    }

    #[inline(always)]
    fn place<V: Storable>(&self, object: Obj<'_>) -> (usize, Access) {
        let &ResolvedField { field, holder, kind, offset, access } = self.resolved();
        if kind != V::KIND
            || !holder.map_or_else(|| field.belongs_to(object), |holder| object.hub().is_subtype_of(holder))
        {
            refuse_access(object, self.name);
        }
        (offset, access)
    }
}

#[cold]
fn refuse_access(object: Obj<'_>, field: &str) -> ! {
    panic!("{} has no such field {field}", object.class())
}

impl<T: Primitive> FieldKey<T> {
    #[inline(always)]
    pub fn get(&self, object: Obj<'_>) -> T {
        let (offset, access) = self.place::<T>(object);
        // SAFETY: `place` has checked that the object has a `T` there.
        unsafe { object.load(offset, access) }
    }

    #[inline(always)]
    pub fn set(&self, object: Obj<'_>, value: T) {
        let (offset, access) = self.place::<T>(object);
        // SAFETY: `place` has checked that the object has a `T` there.
        unsafe { object.store(offset, value, access) }
    }
}

impl FieldKey<Reference> {
    #[inline(always)]
    pub fn get<'t>(&self, object: Obj<'t>) -> Option<Obj<'t>> {
        let (offset, access) = self.place::<Option<Obj<'t>>>(object);
        // SAFETY: `place` has checked that the object has a reference there, and the result has the object's lifetime.
        unsafe { object.load(offset, access) }
    }

    /// Stores an `Obj` or an `Option<Obj>` of the field's declared type.
    #[inline(always)]
    pub fn set<'t>(&self, object: Obj<'t>, value: impl Into<Option<Obj<'t>>>) {
        let (offset, access) = self.place::<Option<Obj<'t>>>(object);
        // SAFETY: `place` has checked that the object has a reference there.
        unsafe { object.store(offset, value.into(), access) }
    }
}

/// A method or a constructor. Calling it initializes its class.
pub struct MethodKey {
    class: &'static ClassKey,
    name: &'static str,
    descriptor: &'static str,
    method: OnceLock<&'static Method>,
}

impl MethodKey {
    pub const fn new(class: &'static ClassKey, name: &'static str, descriptor: &'static str) -> Self {
        Self { class, name, descriptor, method: OnceLock::new() }
    }

    fn resolve(&self, thread: &mut Thread) -> Result<&'static Method> {
        let class = self.class.initialized(thread)?;
        Ok(self.method.get_or_init(|| match class.declared_method(self.name.into(), self.descriptor.into()) {
            Some(method) => method,
            None => fatal(format_args!("the JDK has no method {}.{}{}", self.class.name, self.name, self.descriptor)),
        }))
    }

    /// Calls exactly this method. A receiver is the first argument.
    pub fn call(&self, thread: &mut Thread, arguments: &[Value]) -> Result<Value> {
        let method = self.resolve(thread)?;
        thread.call(method, arguments)
    }

    /// Calls what the class of the first argument selects.
    pub fn call_virtual(&self, thread: &mut Thread, arguments: &[Value]) -> Result<Value> {
        let method = self.resolve(thread)?;
        thread.call_virtual(method, arguments)
    }

    /// Makes an instance with this constructor.
    pub fn construct(&self, thread: &mut Thread, arguments: &[Value]) -> Result<Handle> {
        let constructor = self.resolve(thread)?;
        thread.construct(constructor, arguments)
    }
}
