//! Which of a method's parameters and its result may travel as fields.

use super::parts;
use crate::{Class, Method, vm};
use longship_classfile::FieldType;
use longship_compiler::interface;

/// For all the parameters together.
const MAX_PASSED_FIELDS: usize = 24;

/// The compiler's `Convention`, with classes for its ids.
pub(crate) struct Convention<'m> {
    pub parameters: Vec<(usize, &'m Class)>,
    pub result: Option<&'m Class>,
}

/// The number of fields that a value travels as, if it is of a concrete value class and small enough.
fn field_count(class: &Class) -> Option<usize> {
    class.flat_form().map(|_| parts::of(class).len()).filter(|&count| count <= interface::Convention::MAX_FIELDS)
}

impl Method {
    /// It follows from the classes in the descriptor, so loader constraints make a method agree with those that it overrides.
    /// Once there is one it never changes.
    pub(crate) fn convention<'m>(&'m self) -> Option<Convention<'m>> {
        let (flags, holder, descriptor) = (&vm().flags, self.class(), self.descriptor());
        if !flags.enable_preview {
            return None;
        }
        // The outer `None` is a class that is not loaded.
        let find = |named: FieldType<'_>| match named.class_name().filter(|name| !name.0.starts_with(b"[")) {
            Some(name) => {
                let in_base = || vm().classes.boot_loader().find_loaded(name).filter(|_| name.0.starts_with(b"java/"));
                holder.loader().find_loaded(name).or_else(in_base).map(Some)
            }
            None => Some(None),
        };
        let (classes, result) =
            (descriptor.parameters().map(find).collect::<Option<Vec<_>>>()?, find(descriptor.result())?);
        let is_finished = !self.is_static() && !self.is_constructor();
        let receiver = Some(holder).filter(|_| is_finished && holder.reference_offsets().is_empty());
        let mut room = MAX_PASSED_FIELDS;
        let scalarize = |(index, class): (usize, Option<&'m Class>)| {
            room = room.checked_sub(field_count(class.filter(|_| flags.inline_type_pass_fields_as_args)?)?)?;
            Some((index, class?))
        };
        let parameters = (usize::from(!self.is_static())..).zip(classes).chain([(0, receiver)]);
        let parameters: Vec<_> = parameters.filter_map(scalarize).collect();
        let result = result.filter(|&class| flags.inline_type_returned_as_fields && field_count(class).is_some());
        (!parameters.is_empty() || result.is_some()).then_some(Convention { parameters, result })
    }
}
