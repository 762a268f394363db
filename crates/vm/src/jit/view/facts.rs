//! Classes, methods and fields in the compiler's terms.

use super::{View, parts};
use crate::class::Shape;
use crate::jit::control::Directive;
use crate::jit::has_command;
use crate::lang::{known, vectors};
use crate::{Class, Field, Loader, Method, MethodHints};
use longship_abi::header;
use longship_classfile::{AccessFlags, FieldType, Kind, Position};
use longship_compiler::interface::{
    ClassId, ClassInfo, DeclaredType, FieldInfo, Flat, InlineHint, MethodInfo, Packing,
};
use longship_flags::Command;
use std::sync::Arc;

/// From this class file version on, only initializers may write a final field.
const STRICT_FINALS_VERSION: u16 = 53;

/// From this class file version on, the verifier has no other way than by the declared frames.
const DECLARED_FRAMES_VERSION: u16 = 51;

const RETURN: u8 = 0xB1;

fn type_of(view: &View, class: &Class) -> DeclaredType {
    DeclaredType { kind: class.kind(), class: (class.kind() == Kind::Reference).then(|| view.class_id(class)) }
}

pub(super) fn declared_type(view: &View, loader: &Loader, field_type: FieldType<'_>) -> DeclaredType {
    loader
        .find_loaded_type(field_type)
        .map_or(DeclaredType { kind: Kind::Reference, class: None }, |it| type_of(view, it))
}

pub(super) fn of_class(view: &View, class: &Class) -> ClassInfo {
    ClassInfo {
        name: class.name().to_string(),
        superclass: class.superclass().map(|it| view.class_id(it)),
        is_interface: class.is_interface(),
        is_abstract: class.is_abstract() && class.component().is_none(),
        is_hidden: class.is_hidden(),
        is_leaf: class.element_type().access().contains(AccessFlags::FINAL) && !class.may_have_variants(),
        is_initialized: class.is_initialized(),
        component: class.component().map(|it| type_of(view, it)),
        size: class.hub().size,
        check_offset: class.hub().check_offset,
        name_hash: class.hub().name_hash,
        is_plainly_cloneable: is_plainly_cloneable(class),
        is_value: class.is_value(),
        value_fields: class.flat_form().iter().flat_map(|_| parts::of(class)).map(|part| part.offset).collect(),
        null_marker: class.flat_form().map_or(0, |form| header::SIZE + form.marker),
        packed_element: class.flat_elements().and_then(|flat| flat.packed),
        spread_stride: class.flat_elements().filter(|flat| flat.packed.is_none()).map(|flat| flat.stride()),
        is_null_restricted: class.is_null_restricted_array(),
        variants: class.variants().into_iter().map(|it| view.class_id(it)).collect(),
        vector_form: vectors::form_of(class),
        holds_pairs: class.hub().holds_pairs(),
    }
}

/// The collector must be told of a copy that has a finalizer, and a copy of bytes could tear a pair.
fn is_plainly_cloneable(class: &Class) -> bool {
    class.hub().shape == Shape::Instance
        && known::CLONEABLE.if_loaded().is_some_and(|cloneable| class.is_subtype_of(cloneable))
        && !class.has_finalizer()
        && !class.hub().holds_pairs()
}

fn inline_hint(method: &Method) -> InlineHint {
    let is_directed = |directive| method.version.get().is_some_and(|version| version.tiering.has_directive(directive));
    let is_forbidden = has_command(Command::DontInline, method)
        || has_command(Command::Exclude, method)
        || method.version.get().is_some_and(|version| !version.pairs_its_locks || version.has_probes());
    if is_forbidden || is_directed(Directive::DontInline) || is_directed(Directive::DontCompile) {
        InlineHint::ForbiddenByCommand
    } else if has_command(Command::Inline, method) || is_directed(Directive::ForceInline) {
        InlineHint::ForcedByCommand
    } else if method.hints().contains(MethodHints::DONT_INLINE) {
        InlineHint::ForbiddenByAnnotation
    } else if method.hints().contains(MethodHints::FORCE_INLINE) {
        InlineHint::ForcedByAnnotation
    } else {
        InlineHint::None
    }
}

pub(super) fn of_method(view: &View, method: &Method) -> MethodInfo {
    let (class, descriptor) = (method.class(), method.descriptor());
    let receiver = (!method.is_static()).then(|| type_of(view, class));
    let parameters = descriptor.parameters().map(|parameter| declared_type(view, class.loader(), parameter));
    let is_final_field = |field: &Field| !field.is_static() && field.access().contains(AccessFlags::FINAL);
    let mut access = method.access();
    access.set(AccessFlags::SYNCHRONIZED, method.is_synchronized());
    // A method that does not decode is called, and throws when it is. Decoding sets its probes.
    let body = method.info().code.as_ref().and_then(|_| method.version().ok()).map(|version| Arc::clone(&version.body));
    MethodInfo {
        holder: view.class_id(class),
        name: method.name().to_string(),
        descriptor: descriptor.descriptor().to_string(),
        access,
        parameters: receiver.into_iter().chain(parameters).collect(),
        result: declared_type(view, class.loader(), descriptor.result()),
        body,
        inline_hint: inline_hint(method),
        is_trusted: class.loader().is_boot(),
        is_redefined: method.declared() != method || method.is_observed(),
        needs_constructor_fence: method.is_constructor() && class.fields().iter().any(is_final_field),
        finalizer: method.finalizer_to_check().map(|finalize| view.method_id(finalize)),
        is_blackhole: has_command(Command::Blackhole, method)
            && method.is_static()
            && !method.is_synchronized()
            && method.info().code.as_ref().is_some_and(|code| code.bytes == [RETURN]),
    }
}

pub(super) fn value_locals(view: &View, method: &Method, at: Position) -> Vec<(u16, ClassId)> {
    let (file, holder) = (method.constants().file, method.class());
    let locals = file.declared_locals(method.info(), method.decoded_version().body.bci(at));
    let locals = locals.into_iter().filter(|_| file.version.major >= DECLARED_FRAMES_VERSION);
    let find = |name| if name == file.name { Some(holder) } else { holder.loader().find_loaded(name) };
    let is_wanted = |class: &&Class| class.is_concrete_value() || class.may_have_variants();
    let value_class = |name| find(name).filter(is_wanted).map(|it| view.class_id(it));
    locals.filter_map(|(slot, name)| Some((slot, value_class(name)?))).collect()
}

/// Whether a method other than `<clinit>` may write this static final field. Looking at raw bytes errs on the safe side.
fn may_be_reassigned(field: &Field) -> bool {
    const PUTSTATIC: u8 = 0xB3;
    field.class().methods().iter().map(Method::latest).filter(|method| method.name() != "<clinit>").any(|method| {
        let file = method.constants().file;
        let is_store = |&[opcode, high, low]: &[u8; 3]| {
            opcode == PUTSTATIC
                && file.pool.member(u16::from_be_bytes([high, low])).is_some_and(|member| member.name == field.name())
        };
        file.version.major < STRICT_FINALS_VERSION
            && method.info().code.as_ref().is_some_and(|code| code.bytes.array_windows().any(is_store))
    })
}

/// Whether a final field of the library is one that reflection cannot open and the library never writes again.
fn is_sealed_off(field: &Field) -> bool {
    const PACKAGES: [&str; 6] = [
        "java/lang/invoke",
        "jdk/internal/reflect",
        "jdk/internal/foreign",
        "jdk/internal/foreign/layout",
        "jdk/incubator/vector",
        "jdk/internal/vm/vector",
    ];
    const VALUES: [&str; 10] =
        ["String", "Enum", "Boolean", "Character", "Byte", "Short", "Integer", "Long", "Float", "Double"];
    let name = field.class().name().to_string();
    match name.rsplit_once('/').unwrap_or_default() {
        // A call site's target is final only in name.
        ("java/lang/invoke", "CallSite") => false,
        ("java/lang", "Class") => ["componentType", "modifiers", "primitive"].iter().any(|&it| field.name() == it),
        ("java/lang", class) => VALUES.contains(&class),
        ("java/util/concurrent/atomic", class) => class.contains("FieldUpdater"),
        (package, _) => PACKAGES.contains(&package),
    }
}

/// javac's table from the ordinals of an enum to the cases of a switch, which only its class's initializer writes.
fn is_switch_map(field: &Field) -> bool {
    let access = AccessFlags::STATIC | AccessFlags::FINAL | AccessFlags::SYNTHETIC;
    field.access().contains(access) && field.name().0.starts_with(b"$SwitchMap$") && field.class().is_initialized()
}

fn is_constant(field: &Field, is_holder_initialized: bool) -> bool {
    let (class, is_boot) = (field.class(), field.class().loader().is_boot());
    if !field.access().contains(AccessFlags::FINAL) {
        // Only the flight recorder sets it. Its test would keep every exception's trace.
        let is_switch = is_boot && field.name() == "jfrTracing" && class.name() == "java/lang/Throwable";
        is_switch && is_holder_initialized && !crate::jit::control::may_trace_throwables()
    } else if field.is_static() {
        // `System.setOut` and its kin write final fields.
        let is_standard_stream = is_boot && class.name() == "java/lang/System";
        is_holder_initialized && !is_standard_stream && !may_be_reassigned(field)
    } else {
        field.is_trusted_final() || is_boot && is_sealed_off(field)
    }
}

pub(super) fn of_field(view: &View, field: &Field, is_holder_initialized: bool) -> FieldInfo {
    FieldInfo {
        holder: view.class_id(field.class()),
        name: field.name().to_string(),
        offset: field.offset(),
        declared: match field.flat.and_then(|flat| flat.packed) {
            Some(packing) => DeclaredType { kind: packing.kind(), class: None },
            None => declared_type(view, field.class().loader(), field.field_type()),
        },
        flat: field.flat.map(|flat| {
            let form = match flat.packed {
                Some(Packing::Integer(_)) => Flat::Packed,
                Some(Packing::Pair) => Flat::Pair,
                None => Flat::Spread,
            };
            form(view.class_id(flat.class))
        }),
        is_null_restricted: field.is_null_restricted(),
        is_static: field.is_static(),
        is_volatile: field.is_volatile(),
        is_constant: is_constant(field, is_holder_initialized),
        is_stable: field.is_stable() || is_switch_map(field),
        is_unchanging: (field.is_trusted_final() || vectors::payload_field().is_some_and(|it| std::ptr::eq(it, field)))
            && !field.is_static()
            && !field.is_flat()
            && field.class().file().is_some_and(|file| file.version.major >= STRICT_FINALS_VERSION),
        is_call_site_target: field.name() == "target" && field.class().name() == "java/lang/invoke/CallSite",
    }
}
