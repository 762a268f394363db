//! The compiler takes each part of a spread flat field for a field of its holder.

use super::View;
use super::facts::declared_type;
use crate::{Access, Class, Field, Obj, Thread, Value};
use longship_abi::header;
use longship_classfile::Kind;
use longship_compiler::interface::{DeclaredType, FieldInfo};

/// A primitive, a reference or a packed value in an instance.
pub(crate) struct Part<'m> {
    pub offset: u32,
    /// The holder's field that it is, or is in.
    pub field: &'m Field,
    /// The fields of the flat values that lead to it. `None` is a null marker.
    path: Vec<Option<&'m Field>>,
}

pub(crate) fn of(class: &Class) -> Vec<Part<'_>> {
    class.ancestry().flat_map(Class::fields).filter(|field| !field.is_static()).flat_map(of_field).collect()
}

fn of_field(field: &Field) -> Vec<Part<'_>> {
    let Some(flat) = field.flat.filter(|flat| flat.packed.is_none()) else {
        return vec![Part { offset: field.offset(), field, path: Vec::new() }];
    };
    let inside = of(flat.class).into_iter().map(|part| Part {
        offset: field.offset() + part.offset - header::SIZE,
        field,
        path: [Some(part.field)].into_iter().chain(part.path).collect(),
    });
    let marker = flat.has_marker.then(|| Part { offset: field.offset() + flat.form().marker, field, path: vec![None] });
    inside.chain(marker).collect()
}

impl Part<'_> {
    pub fn is_whole_field(&self) -> bool {
        self.path.is_empty()
    }

    pub fn kind(&self) -> Kind {
        self.path.last().copied().unwrap_or(Some(self.field)).map_or(Kind::Boolean, Field::kind)
    }

    /// The facts about one that is not a whole field.
    pub(super) fn facts(&self, view: &View) -> FieldInfo {
        let names = self.path.iter().map(|field| field.map_or("null marker".into(), |field| field.name().to_string()));
        let declared = |field: &Field| declared_type(view, field.class().loader(), field.field_type());
        FieldInfo {
            holder: view.class_id(self.field.class()),
            name: names.fold(self.field.name().to_string(), |path, name| format!("{path}.{name}")),
            offset: self.offset,
            declared: self
                .path
                .last()
                .copied()
                .flatten()
                .map_or(DeclaredType { kind: Kind::Boolean, class: None }, declared),
            is_static: false,
            is_volatile: false,
            is_constant: self.field.is_trusted_final(),
            is_stable: false,
            is_unchanging: false,
            is_call_site_target: false,
            flat: None,
            is_null_restricted: false,
        }
    }
}

/// What an instance holds in a part of this kind.
///
/// # Safety
/// The object must have such a part at `offset`.
pub(super) unsafe fn read(thread: &Thread, object: Obj<'_>, offset: usize, kind: Kind) -> Value {
    // SAFETY: the caller's contract, and a reference gets a handle at once.
    unsafe {
        match kind {
            Kind::Boolean => object.load::<bool>(offset, Access::Plain).into(),
            Kind::Byte => object.load::<i8>(offset, Access::Plain).into(),
            Kind::Char => object.load::<u16>(offset, Access::Plain).into(),
            Kind::Short => object.load::<i16>(offset, Access::Plain).into(),
            Kind::Int => object.load::<i32>(offset, Access::Plain).into(),
            Kind::Long => object.load::<i64>(offset, Access::Plain).into(),
            Kind::Float => object.load::<f32>(offset, Access::Plain).into(),
            Kind::Double => object.load::<f64>(offset, Access::Plain).into(),
            Kind::Reference | Kind::Void => thread.nullable_handle(object.load(offset, Access::Plain)).into(),
        }
    }
}
