//! Which of a method's parameters and its result may travel as fields.

use super::parts;
use crate::arch::convention::ArgumentPlaces;
use crate::lang::vectors;
use crate::{Class, Method, vm};
use longship_classfile::{FieldType, Kind, Name};
use longship_codegen::arguments::ArgumentPlace;
use longship_compiler::interface;

/// For all the parameters together.
const MAX_PASSED_FIELDS: usize = 24;

/// The compiler's `Convention`, with classes for its ids.
pub(crate) struct Convention<'m> {
    pub parameters: Vec<(usize, &'m Class)>,
    pub result: Option<&'m Class>,
}

/// The kinds of the fields that a value travels as, if it is of a concrete value class and small enough.
fn field_kinds(class: &Class) -> Option<Vec<Kind>> {
    let kinds: Vec<_> = class.flat_form().map(|_| parts::of(class).iter().map(parts::Part::kind).collect())?;
    (kinds.len() <= interface::Convention::MAX_FIELDS).then_some(kinds)
}

/// What is left for the fields of further parameters.
struct Room {
    fields: usize,
    places: ArgumentPlaces,
}

impl Room {
    /// Tells whether an object of this class can travel as its fields. A vector can only if it gets a register.
    fn take(&mut self, class: &Class) -> bool {
        if vectors::form_of(class).is_some() {
            let has_register = matches!(self.places.clone().next(Kind::Double), ArgumentPlace::FloatRegister(_));
            return has_register.then(|| self.places.next(Kind::Double)).is_some();
        }
        let Some(kinds) = field_kinds(class).filter(|kinds| kinds.len() <= self.fields) else { return false };
        self.fields -= kinds.len();
        kinds.into_iter().for_each(|kind| _ = self.places.next(kind));
        true
    }
}

impl Method {
    /// It follows from the classes in the descriptor, so loader constraints make a method agree with those that it overrides.
    /// Once there is one it never changes.
    pub(crate) fn convention<'m>(&'m self) -> Option<Convention<'m>> {
        let (flags, holder, descriptor) = (&vm().flags, self.class(), self.descriptor());
        // Where the API's own methods are not inlined, they work on its objects.
        let has_vectors = vectors::PAYLOAD_HOLDER.if_loaded().is_some()
            && vm().cpu.vector_bytes >= 8
            && crate::arch::optimized::target(vm().cpu).vectors.is_some()
            && !holder.name().0.starts_with(vectors::PACKAGE.as_bytes());
        if !flags.enable_preview && !has_vectors {
            return None;
        }
        let is_of_jdk = |name: Name<'_>| ["java/", vectors::PACKAGE].iter().any(|it| name.0.starts_with(it.as_bytes()));
        // The outer `None` is a class that is not loaded.
        let find = |named: FieldType<'_>| match named.class_name().filter(|name| !name.0.starts_with(b"[")) {
            Some(name) => {
                let in_base = || vm().classes.boot_loader().find_loaded(name).filter(|_| is_of_jdk(name));
                let declared = holder.loader().find_loaded(name).or_else(in_base)?;
                match vectors::preferred_class(declared) {
                    Some(preferred) if has_vectors => preferred.map(Some),
                    _ => Some(declared.is_concrete_value().then_some(declared)),
                }
            }
            None => Some(None),
        };
        let (classes, result) =
            (descriptor.parameters().map(find).collect::<Option<Vec<_>>>()?, find(descriptor.result())?);
        let is_finished = !self.is_static() && !self.is_constructor();
        let receiver =
            Some(holder).filter(|_| is_finished && holder.is_concrete_value() && holder.reference_offsets().is_empty());
        let mut room = Room { fields: MAX_PASSED_FIELDS, places: ArgumentPlaces::default() };
        self.argument_kinds().for_each(|kind| _ = room.places.next(kind));
        let scalarize = |(index, class): (usize, Option<&'m Class>)| {
            Some((index, class.filter(|class| flags.inline_type_pass_fields_as_args && room.take(class))?))
        };
        let parameters = (usize::from(!self.is_static())..).zip(classes).chain([(0, receiver)]);
        let parameters: Vec<_> = parameters.filter_map(scalarize).collect();
        let result = result.filter(|&class| {
            flags.inline_type_returned_as_fields && (vectors::form_of(class).is_some() || field_kinds(class).is_some())
        });
        (!parameters.is_empty() || result.is_some()).then_some(Convention { parameters, result })
    }
}
