//! Fields.

use super::{Class, Hub};
use crate::values::Flat;
use crate::{Access, Obj, Storable, Thread, Value};
use longship_abi::{object, storage_shift};
use longship_classfile::{AccessFlags, FieldInfo, FieldType, Kind, Name, annotation_types};

/// A declared or injected field.
pub struct Field {
    pub(super) holder: &'static Hub,
    /// Absent for an injected field.
    pub(super) info: Option<&'static FieldInfo<'static>>,
    pub(super) name: Name<'static>,
    pub(super) descriptor: Name<'static>,
    pub(super) access: AccessFlags,
    /// For a static field, from the end of an ordinary `Class` object, whose size the first classes cannot know yet.
    pub(super) offset: u32,
    pub(crate) flat: Option<Flat>,
    pub(super) is_null_restricted: bool,
}

impl Field {
    pub fn class(&self) -> &Class {
        self.holder.class()
    }

    /// The class file's entry; absent for a field that the VM added.
    pub fn info(&self) -> Option<&FieldInfo<'_>> {
        self.info
    }

    pub fn name(&self) -> Name<'_> {
        self.name
    }

    pub fn field_type(&self) -> FieldType<'_> {
        FieldType::new(self.descriptor)
    }

    pub fn kind(&self) -> Kind {
        self.field_type().kind()
    }

    pub fn access(&self) -> AccessFlags {
        self.access
    }

    pub fn is_static(&self) -> bool {
        self.access.contains(AccessFlags::STATIC)
    }

    pub fn is_strict(&self) -> bool {
        self.access.contains(AccessFlags::STRICT_INIT)
    }

    pub fn is_volatile(&self) -> bool {
        self.access.contains(AccessFlags::VOLATILE)
    }

    pub fn is_flat(&self) -> bool {
        self.flat.is_some()
    }

    pub fn is_null_restricted(&self) -> bool {
        self.is_null_restricted
    }

    pub(crate) fn is_value_place(&self) -> bool {
        self.is_flat() || self.is_null_restricted
    }

    /// The offset in an instance or, for a static field, in its class's mirror.
    pub fn offset(&self) -> u32 {
        if self.is_static() { crate::lang::mirror::statics_base() + self.offset } else { self.offset }
    }

    /// The offset with the mark of a flat or null-restricted field, as `Unsafe` and generated code have it.
    pub fn marked_offset(&self) -> u32 {
        self.offset() | if self.is_value_place() { object::VALUE_FIELD } else { 0 }
    }

    /// Whether it is a final field that not even reflection may write.
    pub fn is_trusted_final(&self) -> bool {
        let class = self.class();
        let is_record = class.file().is_some_and(|file| file.record_components.is_some());
        self.access.contains(AccessFlags::FINAL)
            && (self.is_static() || class.is_hidden() || is_record || self.is_strict())
    }

    /// Whether the library has marked it `@Stable`.
    pub(crate) fn is_stable(&self) -> bool {
        let (class, annotations) = (self.class(), self.info.and_then(|info| info.annotations));
        class.loader().is_boot()
            && annotations.zip(class.file()).is_some_and(|(raw, file)| {
                annotation_types(raw, &file.pool).any(|name| name == "Ljdk/internal/vm/annotation/Stable;")
            })
    }

    /// Whether `object` has this field: an instance of its class or, for a static field, that class's mirror.
    pub fn belongs_to(&self, object: Obj<'_>) -> bool {
        if self.is_static() {
            crate::lang::mirror::try_class_of(object) == Some(self.class())
        } else {
            object.hub().is_subtype_of(self.holder)
        }
    }

    fn checked_place<T: Storable>(&self, object: Obj<'_>) -> (usize, Access) {
        let fits = storage_shift(T::KIND) == storage_shift(self.kind())
            && (T::KIND == Kind::Reference) == (self.kind() == Kind::Reference);
        assert!(fits && self.belongs_to(object), "{} has no field {} of that type", object.class(), self.name);
        (self.offset() as usize, if self.is_volatile() { Access::Volatile } else { Access::Plain })
    }

    fn load<T: Storable>(&self, object: Obj<'_>) -> T {
        let (offset, access) = self.checked_place::<T>(object);
        // SAFETY: the object has this field, and `read` turns a reference into a handle at once.
        unsafe { object.load(offset, access) }
    }

    fn store<T: Storable>(&self, object: Obj<'_>, value: T) {
        let (offset, access) = self.checked_place::<T>(object);
        // SAFETY: the object has this field.
        unsafe { object.store(offset, value, access) }
    }

    /// The value in `object`, for which [`Field::belongs_to`] must hold.
    pub fn read(&self, thread: &Thread, object: Obj<'_>) -> Value {
        if let Some(place) = self.value_place(object) {
            return thread.nullable_handle(place.load_at_once(thread, object)).into();
        }
        match self.kind() {
            Kind::Boolean => self.load::<bool>(object).into(),
            Kind::Byte => self.load::<i8>(object).into(),
            Kind::Char => self.load::<u16>(object).into(),
            Kind::Short => self.load::<i16>(object).into(),
            Kind::Int => self.load::<i32>(object).into(),
            Kind::Long => self.load::<i64>(object).into(),
            Kind::Float => self.load::<f32>(object).into(),
            Kind::Double => self.load::<f64>(object).into(),
            Kind::Reference | Kind::Void => thread.nullable_handle(self.load(object)).into(),
        }
    }

    /// Stores a value of the field's kind in `object`. An `Int` is narrowed as `putfield` does it. Panics for null if
    /// the field is null-restricted.
    pub fn write(&self, thread: &Thread, object: Obj<'_>, value: Value) {
        if let Some(place) = self.value_place(object) {
            return place.store(object, value.reference().map(|value| value.get(thread)));
        }
        match (self.kind(), value) {
            (Kind::Boolean, Value::Int(value)) => self.store(object, value & 1 != 0),
            (Kind::Byte, Value::Int(value)) => self.store(object, value as i8),
            (Kind::Char | Kind::Short, Value::Int(value)) => self.store(object, value as i16),
            (Kind::Int, Value::Int(value)) => self.store(object, value),
            (Kind::Long, Value::Long(value)) => self.store(object, value),
            (Kind::Float, Value::Float(value)) => self.store(object, value),
            (Kind::Double, Value::Double(value)) => self.store(object, value),
            (Kind::Reference, Value::Reference(value)) => self.store(object, value.map(|value| value.get(thread))),
            (kind, _) => panic!("{value:?} does not fit the {kind:?} field {}", self.name),
        }
    }
}
