//! What agents ask about fields and methods, and their breakpoints.

use super::calls::{Call, c_string, give, give_list, need, offer_text};
use super::classes::class_of;
use super::status::{Outcome, Status, require};
use longship_classfile::{AccessFlags, Code, ConstantPool, MethodInfo};
use longship_jdk::jni::boundary::{Out, Ref};
use longship_vm::{Breakpoints, Field, FieldUse, Method, Thread};
use std::ffi::c_char;

/// A `jmethodID`: the address of a declared method, as in JNI, which stands for whatever code that has now. For code that a redefinition
/// has replaced it is the address of the method with that code, plus 1.
#[derive(Copy, Clone)]
#[repr(transparent)]
pub(super) struct MethodId(pub usize);

const OBSOLETE: usize = 1;

/// A method as an id shows it.
struct Resolved<'t> {
    method: &'t Method,
    info: &'t MethodInfo<'t>,
    pool: &'t ConstantPool<'t>,
}

impl MethodId {
    /// For the code of this very method.
    pub fn of(method: &Method) -> Self {
        if method.is_obsolete() {
            Self(std::ptr::from_ref(method).expose_provenance() | OBSOLETE)
        } else {
            Self::of_declared(method)
        }
    }

    /// It allocates nothing, so a signal handler can ask.
    pub fn of_declared(method: &Method) -> Self {
        Self(std::ptr::from_ref(method.declared()).expose_provenance())
    }

    fn resolve(self, thread: &Thread) -> Outcome<Resolved<'_>> {
        let method = Method::with_id(thread, self.0 & !OBSOLETE).ok_or(Status::InvalidMethod)?;
        let (info, constants) =
            if self.0 & OBSOLETE != 0 { (method.info(), method.constants()) } else { method.latest_info() };
        Ok(Resolved { method, info, pool: constants.pool() })
    }

    fn code(self, thread: &Thread) -> Outcome<&Code<'_>> {
        let Resolved { method, info, .. } = self.resolve(thread)?;
        info.code.as_ref().ok_or(if method.is_native() { Status::NativeMethod } else { Status::AbsentInformation })
    }

    /// An abstract method has none, which is no error.
    fn optional_code(self, thread: &Thread) -> Outcome<Option<&Code<'_>>> {
        self.code(thread)
            .map(Some)
            .or_else(|status| require(status == Status::AbsentInformation, status).map(|()| None))
    }
}

type Name = Out<*mut c_char>;

pub(super) fn method_name(
    thread: &mut Thread,
    _: &Call,
    id: MethodId,
    name: Name,
    descriptor: Name,
    generic: Name,
) -> Outcome {
    let info = id.resolve(thread)?.info;
    offer_text(name, Some(info.name.0))?;
    offer_text(descriptor, Some(info.descriptor.0))?;
    offer_text(generic, info.signature.map(|it| it.0))
}

pub(super) fn method_class(thread: &mut Thread, call: &Call, id: MethodId, result: Out<Ref>) -> Outcome {
    call.give_object(thread, result, Some(id.resolve(thread)?.method.class().mirror(thread)))
}

pub(super) fn method_modifiers(thread: &mut Thread, _: &Call, id: MethodId, result: Out<i32>) -> Outcome {
    give(result, id.resolve(thread)?.info.access.bits().into())
}

pub(super) fn is_native(thread: &mut Thread, _: &Call, id: MethodId, result: Out<bool>) -> Outcome {
    give(result, id.resolve(thread)?.method.is_native())
}

pub(super) fn is_method_synthetic(thread: &mut Thread, _: &Call, id: MethodId, result: Out<bool>) -> Outcome {
    give(result, id.resolve(thread)?.info.access.contains(AccessFlags::SYNTHETIC))
}

pub(super) fn is_obsolete(thread: &mut Thread, _: &Call, id: MethodId, result: Out<bool>) -> Outcome {
    id.resolve(thread).and_then(|_| give(result, id.0 & OBSOLETE != 0))
}

pub(super) fn max_locals(thread: &mut Thread, _: &Call, id: MethodId, result: Out<i32>) -> Outcome {
    give(result, id.optional_code(thread)?.map_or(0, |code| code.max_locals.into()))
}

pub(super) fn arguments_size(thread: &mut Thread, _: &Call, id: MethodId, result: Out<i32>) -> Outcome {
    id.optional_code(thread)?;
    give(result, id.resolve(thread)?.method.argument_kinds().map(|kind| i32::from(kind.slots())).sum())
}

pub(super) fn extent(thread: &mut Thread, _: &Call, id: MethodId, first: Out<i64>, last: Out<i64>) -> Outcome {
    let size = id.optional_code(thread)?.map(|code| code.bytes.len() as i64);
    give(first, size.map_or(-1, |_| 0)).and(give(last, size.unwrap_or(0) - 1))
}

pub(super) fn bytecodes(thread: &mut Thread, _: &Call, id: MethodId, count: Out<i32>, result: Out<*mut u8>) -> Outcome {
    give_list(id.optional_code(thread)?.map_or(&[], |code| code.bytes), count, result)
}

#[derive(Copy, Clone)]
#[repr(C)]
pub(super) struct LineEntry {
    start: i64,
    line: i32,
}

pub(super) fn lines(
    thread: &mut Thread,
    _: &Call,
    id: MethodId,
    count: Out<i32>,
    result: Out<*mut LineEntry>,
) -> Outcome {
    let entries: Vec<_> =
        id.code(thread)?.lines().map(|(start, line)| LineEntry { start: start.into(), line: line.into() }).collect();
    require(!entries.is_empty(), Status::AbsentInformation).and_then(|()| give_list(&entries, count, result))
}

#[derive(Copy, Clone)]
#[repr(C)]
pub(super) struct VariableEntry {
    start: i64,
    length: i32,
    name: *mut c_char,
    descriptor: *mut c_char,
    generic: *mut c_char,
    slot: i32,
}

pub(super) fn variables(
    thread: &mut Thread,
    _: &Call,
    id: MethodId,
    count: Out<i32>,
    result: Out<*mut VariableEntry>,
) -> Outcome {
    let (code, Resolved { method, pool, .. }) = (id.code(thread)?, id.resolve(thread)?);
    // A method without variables has no table even where its class has them.
    let has_table =
        |method: &Method| method.latest_info().0.code.as_ref().is_some_and(|it| it.local_variables().len() > 0);
    require(method.class().methods().iter().any(has_table), Status::AbsentInformation)?;
    need(&count).and(need(&result))?;
    let text = |index: u16| c_string(pool.utf8(index).unwrap_or_default().0);
    let entry = |variable: longship_classfile::LocalVariable| {
        Ok(VariableEntry {
            start: variable.start.into(),
            length: variable.length.into(),
            name: text(variable.name)?,
            descriptor: text(variable.descriptor)?,
            generic: code.signature_of(variable).map_or(Ok(std::ptr::null_mut()), text)?,
            slot: variable.slot.into(),
        })
    };
    give_list(&code.local_variables().map(entry).collect::<Outcome<Vec<_>>>()?, count, result)
}

pub(super) fn breakpoint<const SETS: bool>(thread: &mut Thread, _: &Call, id: MethodId, location: i64) -> Outcome {
    let Resolved { method, info, .. } = id.resolve(thread)?;
    let size = info.code.as_ref().map_or(0, |code| code.bytes.len() as i64);
    require((0..size).contains(&location), Status::InvalidLocation)?;
    require(id.0 & OBSOLETE == 0, Status::InvalidMethod)?;
    let method = method.keep();
    require(
        Breakpoints::change(thread, &method, location as u16, SETS),
        if SETS { Status::Duplicate } else { Status::NotFound },
    )
}

/// A `jfieldID` is the field's address.
fn field_of(thread: &Thread, class: Ref, id: usize) -> Outcome<&Field> {
    let class = class_of(thread, class)?;
    let mut fields = class.ancestry().chain(class.all_interfaces()).flat_map(|class| class.fields());
    fields.find(|&field| std::ptr::from_ref(field).addr() == id).ok_or(Status::InvalidField)
}

pub(super) fn field_name(
    thread: &mut Thread,
    _: &Call,
    class: Ref,
    id: usize,
    name: Name,
    descriptor: Name,
    generic: Name,
) -> Outcome {
    let field = field_of(thread, class, id)?;
    offer_text(name, Some(field.name().0))?;
    offer_text(descriptor, Some(field.field_type().descriptor().0))?;
    offer_text(generic, field.latest_info().and_then(|info| info.signature).map(|it| it.0))
}

pub(super) fn field_class(thread: &mut Thread, call: &Call, class: Ref, id: usize, result: Out<Ref>) -> Outcome {
    call.give_object(thread, result, Some(field_of(thread, class, id)?.class().mirror(thread)))
}

pub(super) fn field_modifiers(thread: &mut Thread, _: &Call, class: Ref, id: usize, result: Out<i32>) -> Outcome {
    give(result, field_of(thread, class, id)?.access().bits().into())
}

pub(super) fn is_field_synthetic(thread: &mut Thread, _: &Call, class: Ref, id: usize, result: Out<bool>) -> Outcome {
    give(result, field_of(thread, class, id)?.access().contains(AccessFlags::SYNTHETIC))
}

pub(super) fn watch<const WRITES: bool, const SETS: bool>(
    thread: &mut Thread,
    _: &Call,
    class: Ref,
    id: usize,
) -> Outcome {
    let (field, usage) = (field_of(thread, class, id)?.keep(), if WRITES { FieldUse::Write } else { FieldUse::Read });
    require(
        Breakpoints::change_watch(thread, &field, usage, SETS),
        if SETS { Status::Duplicate } else { Status::NotFound },
    )
}
