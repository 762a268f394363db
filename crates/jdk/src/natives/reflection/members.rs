//! The objects of core reflection. The `slot` of each is its member's index in the class.

use crate::natives::builtin::builtin;
use longship_classfile::{AccessFlags, FieldType, Name, RecordComponent};
use longship_vm::Kept;
use longship_vm::lang::known::CLASS;
use longship_vm::lang::names;
use longship_vm::{
    Class, ClassKey, Field, FieldKey, Handle, Method, MethodKey, NativeMethod, Obj, Reference, Result, Thread,
};

/// The flags that mean something for a method and for a field (JVMS 4.6 and 4.5).
const METHOD_MODIFIERS: u16 = 0x1DFF;
const FIELD_MODIFIERS: u16 = 0x50DF;

/// The fields that `Method`, `Constructor` and `Field` each declare for themselves.
struct MemberKeys {
    class: &'static ClassKey,
    holder: FieldKey<Reference>,
    slot: FieldKey<i32>,
    modifiers: FieldKey<i32>,
    signature: FieldKey<Reference>,
    annotations: FieldKey<Reference>,
}

/// The fields that `Method` and `Constructor` each declare for themselves.
struct ExecutableKeys {
    member: MemberKeys,
    parameter_types: FieldKey<Reference>,
    exception_types: FieldKey<Reference>,
    parameter_annotations: FieldKey<Reference>,
}

impl MemberKeys {
    const fn new(class: &'static ClassKey) -> Self {
        Self {
            class,
            holder: FieldKey::new(class, "clazz"),
            slot: FieldKey::new(class, "slot"),
            modifiers: FieldKey::new(class, "modifiers"),
            signature: FieldKey::new(class, "signature"),
            annotations: FieldKey::new(class, "annotations"),
        }
    }

    fn allocate(&self, thread: &mut Thread, holder: &Class, slot: usize, modifiers: u16) -> Result<Handle> {
        let handle = self.class.allocate(thread)?;
        let object = handle.get(thread);
        self.holder.set(object, holder.mirror(thread));
        self.slot.set(object, slot as i32);
        self.modifiers.set(object, modifiers.into());
        Ok(handle)
    }

    fn holder_and_slot<'t>(&self, member: Obj<'t>) -> (&'t Class, usize) {
        (Class::of_mirror(self.holder.get(member).expect("a member has a class")), self.slot.get(member) as usize)
    }
}

impl ExecutableKeys {
    const fn new(class: &'static ClassKey) -> Self {
        Self {
            member: MemberKeys::new(class),
            parameter_types: FieldKey::new(class, "parameterTypes"),
            exception_types: FieldKey::new(class, "exceptionTypes"),
            parameter_annotations: FieldKey::new(class, "parameterAnnotations"),
        }
    }

    fn of(executable: Obj<'_>) -> &'static Self {
        if CONSTRUCTOR.has_instance(executable) { &CONSTRUCTOR_KEYS } else { &METHOD_KEYS }
    }
}

static METHOD: ClassKey = ClassKey::new("java/lang/reflect/Method");
static METHOD_KEYS: ExecutableKeys = ExecutableKeys::new(&METHOD);
static METHOD_NAME: FieldKey<Reference> = FieldKey::new(&METHOD, "name");
static RETURN_TYPE: FieldKey<Reference> = FieldKey::new(&METHOD, "returnType");
static ANNOTATION_DEFAULT: FieldKey<Reference> = FieldKey::new(&METHOD, "annotationDefault");

static CONSTRUCTOR: ClassKey = ClassKey::new("java/lang/reflect/Constructor");
static CONSTRUCTOR_KEYS: ExecutableKeys = ExecutableKeys::new(&CONSTRUCTOR);

static FIELD: ClassKey = ClassKey::new("java/lang/reflect/Field");
static FIELD_KEYS: MemberKeys = MemberKeys::new(&FIELD);
static FIELD_NAME: FieldKey<Reference> = FieldKey::new(&FIELD, "name");
static FIELD_TYPE: FieldKey<Reference> = FieldKey::new(&FIELD, "type");
static TRUSTED_FINAL: FieldKey<bool> = FieldKey::new(&FIELD, "trustedFinal");

static PARAMETER: ClassKey = ClassKey::new("java/lang/reflect/Parameter");
static NEW_PARAMETER: MethodKey =
    MethodKey::new(&PARAMETER, "<init>", "(Ljava/lang/String;ILjava/lang/reflect/Executable;I)V");

static COMPONENT: ClassKey = ClassKey::new("java/lang/reflect/RecordComponent");
static COMPONENT_HOLDER: FieldKey<Reference> = FieldKey::new(&COMPONENT, "clazz");
static COMPONENT_NAME: FieldKey<Reference> = FieldKey::new(&COMPONENT, "name");
static COMPONENT_TYPE: FieldKey<Reference> = FieldKey::new(&COMPONENT, "type");
static COMPONENT_ACCESSOR: FieldKey<Reference> = FieldKey::new(&COMPONENT, "accessor");
static COMPONENT_SIGNATURE: FieldKey<Reference> = FieldKey::new(&COMPONENT, "signature");
static COMPONENT_ANNOTATIONS: FieldKey<Reference> = FieldKey::new(&COMPONENT, "annotations");
static COMPONENT_TYPE_ANNOTATIONS: FieldKey<Reference> = FieldKey::new(&COMPONENT, "typeAnnotations");

pub(crate) fn find(class: &str, name: &str) -> Option<NativeMethod> {
    Some(match (class, name) {
        ("java/lang/Class", "getDeclaredFields0") => builtin(declared_fields),
        ("java/lang/Class", "getDeclaredMethods0") => builtin(declared_methods),
        ("java/lang/Class", "getDeclaredConstructors0") => builtin(declared_constructors),
        ("java/lang/Class", "getRecordComponents0") => builtin(record_components),
        ("java/lang/reflect/Executable", "getParameters0") => builtin(parameters),
        ("java/lang/reflect/Executable", "getTypeAnnotationBytes0") => builtin(method_type_annotations),
        ("java/lang/reflect/Field", "getTypeAnnotationBytes0") => builtin(field_type_annotations),
        _ => return None,
    })
}

/// The method that a `Method` or a `Constructor` stands for.
pub(crate) fn method_of(executable: Obj<'_>) -> &Method {
    let (class, slot) = ExecutableKeys::of(executable).member.holder_and_slot(executable);
    &class.methods()[slot]
}

/// The field that a `Field` stands for.
pub(crate) fn field_of(field: Obj<'_>) -> &Field {
    let (class, slot) = FIELD_KEYS.holder_and_slot(field);
    &class.fields()[slot]
}

pub(crate) fn parameter_types(executable: Obj<'_>) -> Vec<Kept<Class>> {
    let types =
        ExecutableKeys::of(executable).parameter_types.get(executable).expect("an executable has parameter types");
    (0..types.length())
        .filter_map(|index| types.reference_element(index))
        .map(|mirror| Class::of_mirror(mirror).keep())
        .collect()
}

pub(crate) fn class_array(thread: &mut Thread, classes: &[&Class]) -> Result<Handle> {
    thread.new_reference_array(CLASS.loaded(), classes, |thread, class| Ok(Some(class.mirror_handle(thread))))
}

pub(crate) fn optional_string(thread: &mut Thread, text: Option<Name<'_>>) -> Result<Option<Handle>> {
    text.map(|text| thread.new_string_from_name(text)).transpose()
}

pub(crate) fn optional_bytes(thread: &mut Thread, bytes: Option<&[u8]>) -> Result<Option<Handle>> {
    bytes.map(|bytes| thread.new_byte_array(bytes)).transpose()
}

/// Sets the reference fields of a new object, each to a value that may take an allocation.
struct Filler<'a> {
    thread: &'a mut Thread,
    object: Handle,
}

impl Filler<'_> {
    fn set(&mut self, key: &FieldKey<Reference>, make: impl FnOnce(&mut Thread) -> Result<Handle>) -> Result<()> {
        let value = make(self.thread)?;
        key.set(self.object.get(self.thread), value.get(self.thread));
        Ok(())
    }

    fn set_text(&mut self, key: &FieldKey<Reference>, text: Option<Name<'_>>) -> Result<()> {
        text.map_or(Ok(()), |text| self.set(key, |thread| thread.new_string_from_name(text)))
    }

    fn set_bytes(&mut self, key: &FieldKey<Reference>, bytes: Option<&[u8]>) -> Result<()> {
        bytes.map_or(Ok(()), |bytes| self.set(key, |thread| thread.new_byte_array(bytes)))
    }

    fn set_type(&mut self, key: &FieldKey<Reference>, user: &Class, field_type: FieldType<'_>) -> Result<()> {
        self.set(key, |thread| Ok(user.loader().load_type(thread, field_type)?.mirror_handle(thread)))
    }
}

/// A new `Constructor` for a constructor, and a new `Method` for any other method.
pub(crate) fn new_executable(thread: &mut Thread, method: &Method) -> Result<Handle> {
    let (class, (info, constants)) = (method.class(), method.latest_info());
    let keys = if method.is_constructor() { &CONSTRUCTOR_KEYS } else { &METHOD_KEYS };
    let slot = class.methods().element_offset(method.declared()).expect("the method is a declared one");
    let object = keys.member.allocate(thread, class, slot, info.access.bits() & METHOD_MODIFIERS)?;
    let parameters = method.descriptor().parameters().map(|parameter| class.loader().load_type(thread, parameter));
    let parameters = parameters.collect::<Result<Vec<_>>>()?;
    let exceptions = info
        .details()
        .exceptions
        .iter()
        .map(|index| constants.resolve_class(thread, index))
        .collect::<Result<Vec<_>>>()?;
    let mut filler = Filler { thread, object };
    filler.set(&keys.parameter_types, |thread| class_array(thread, &parameters))?;
    filler.set(&keys.exception_types, |thread| class_array(thread, &exceptions))?;
    filler.set_text(&keys.member.signature, info.signature)?;
    filler.set_bytes(&keys.member.annotations, info.details().annotations)?;
    filler.set_bytes(&keys.parameter_annotations, info.details().parameter_annotations)?;
    if !method.is_constructor() {
        // The library compares members' names by identity.
        filler.set(&METHOD_NAME, |thread| thread.intern_name(info.name))?;
        filler.set_type(&RETURN_TYPE, class, method.descriptor().result())?;
        filler.set_bytes(&ANNOTATION_DEFAULT, info.details().annotation_default)?;
    }
    Ok(object)
}

/// A new `Field`.
pub(crate) fn new_field(thread: &mut Thread, field: &Field) -> Result<Handle> {
    let class = field.class();
    let slot = class.fields().element_offset(field).expect("a field is one of its class's");
    let strict = if field.is_strict() { AccessFlags::STRICT_INIT.bits() } else { 0 };
    let object = FIELD_KEYS.allocate(thread, class, slot, field.access().bits() & FIELD_MODIFIERS | strict)?;
    TRUSTED_FINAL.set(object.get(thread), field.is_trusted_final());
    let mut filler = Filler { thread, object };
    filler.set(&FIELD_NAME, |thread| thread.intern_name(field.name()))?;
    filler.set_type(&FIELD_TYPE, class, field.field_type())?;
    filler.set_text(&FIELD_KEYS.signature, field.latest_info().and_then(|info| info.signature))?;
    filler.set_bytes(&FIELD_KEYS.annotations, field.latest_info().and_then(|info| info.annotations))?;
    Ok(object)
}

fn is_shown(access: AccessFlags, public_only: bool) -> bool {
    !public_only || access.contains(AccessFlags::PUBLIC)
}

fn declared_fields(thread: &mut Thread, class: &Class, public_only: bool) -> Result<Handle> {
    class.link(thread)?;
    let shown = class.fields().iter().filter(|field| field.info().is_some() && is_shown(field.access(), public_only));
    let component = FIELD.load(thread)?;
    thread.new_reference_array(component, shown.collect::<Vec<_>>(), |thread, field| new_field(thread, field).map(Some))
}

fn executables<'m>(
    thread: &mut Thread,
    component: &ClassKey,
    methods: impl Iterator<Item = &'m Method>,
) -> Result<Handle> {
    let (component, methods) = (component.load(thread)?, methods.collect::<Vec<_>>());
    thread.new_reference_array(component, methods, |thread, method| new_executable(thread, method).map(Some))
}

fn declared_methods(thread: &mut Thread, class: &Class, public_only: bool) -> Result<Handle> {
    class.link(thread)?;
    let is_wanted = |method: &&Method| !method.name().0.starts_with(b"<") && is_shown(method.access(), public_only);
    executables(thread, &METHOD, class.methods().iter().filter(is_wanted))
}

fn declared_constructors(thread: &mut Thread, class: &Class, public_only: bool) -> Result<Handle> {
    class.link(thread)?;
    let is_wanted = |method: &&Method| method.is_constructor() && is_shown(method.access(), public_only);
    executables(thread, &CONSTRUCTOR, class.methods().iter().filter(is_wanted))
}

fn record_components(thread: &mut Thread, class: &Class) -> Result<Option<Handle>> {
    let Some(components) = class.latest_file().and_then(|file| file.record_components.as_ref()) else {
        return Ok(None);
    };
    let element = COMPONENT.load(thread)?;
    let make = |thread: &mut Thread, component| new_record_component(thread, class, component).map(Some);
    thread.new_reference_array(element, components, make).map(Some)
}

fn new_record_component(thread: &mut Thread, class: &Class, component: &RecordComponent<'_>) -> Result<Handle> {
    let object = COMPONENT.allocate(thread)?;
    COMPONENT_HOLDER.set(object.get(thread), class.mirror(thread));
    let mut filler = Filler { thread, object };
    filler.set(&COMPONENT_NAME, |thread| thread.intern_name(component.name))?;
    filler.set_type(&COMPONENT_TYPE, class, FieldType::new(component.descriptor))?;
    if let Some(signature) = component.signature {
        filler.set(&COMPONENT_SIGNATURE, |thread| thread.intern_name(signature))?;
    }
    filler.set_bytes(&COMPONENT_ANNOTATIONS, component.annotations)?;
    filler.set_bytes(&COMPONENT_TYPE_ANNOTATIONS, component.type_annotations)?;
    let accessor = class.declared_method(component.name, Name(&[b"()", component.descriptor.0].concat()));
    if let Some(accessor) = accessor.filter(|accessor| !accessor.is_constructor()) {
        filler.set(&COMPONENT_ACCESSOR, |thread| new_executable(thread, accessor))?;
    }
    Ok(object)
}

fn parameters(thread: &mut Thread, executable: Handle) -> Result<Option<Handle>> {
    let method = method_of(executable.get(thread)).keep();
    let (info, constants) = method.latest_info();
    let Some(parameters) = &info.details().parameters else { return Ok(None) };
    let element = PARAMETER.load(thread)?;
    let array = thread.new_reference_array(element, parameters.iter().enumerate(), |thread, (index, parameter)| {
        let name = parameter.name.map(|name| constants.pool().utf8(name));
        if name == Some(None) {
            // The library turns this into a `MalformedParametersException`.
            return Err(thread.throw_new(names::ILLEGAL_ARGUMENT, "Wrong type at constant pool index"));
        }
        let (name, modifiers) = (optional_string(thread, name.flatten())?, i32::from(parameter.access.bits()));
        NEW_PARAMETER
            .construct(thread, &[name.into(), modifiers.into(), executable.into(), (index as i32).into()])
            .map(Some)
    });
    array.map(Some)
}

fn method_type_annotations(thread: &mut Thread, executable: Handle) -> Result<Option<Handle>> {
    let method = &*method_of(executable.get(thread)).keep();
    optional_bytes(thread, method.latest_info().0.details().type_annotations)
}

fn field_type_annotations(thread: &mut Thread, field: Handle) -> Result<Option<Handle>> {
    let field = &*field_of(field.get(thread)).keep();
    optional_bytes(thread, field.latest_info().and_then(|info| info.type_annotations))
}
