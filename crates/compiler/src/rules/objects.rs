//! Reads whose answer does not depend on when they happen.

use crate::edit::Editor;
use crate::interface::{Assumption, ClassId, Constant, FieldInfo, ObjectId};
use crate::ir::{Access, Alias, Definition, InternalOp, NodeId, Op, Storage};
use crate::types::Type;

pub(super) fn load(editor: &mut Editor, access: Access, operands: &[NodeId]) -> Option<NodeId> {
    let base = editor.uncast(operands[0]);
    if let (Op::Internal(InternalOp::Box(class)), Alias::Field(number)) = (editor.op(base), access.alias) {
        return (editor.field(number).holder == class)
            .then(|| editor.as_stored(access.storage, editor.operands(base)[0]));
    }
    if matches!(access.storage, Storage::Payload(_)) && editor.op(base).is_vector_box() {
        return Some(editor.operands(base)[0]);
    }
    let object = editor.object_constant(operands[0])?;
    if let Storage::Payload(form) = access.storage {
        return editor.constant_payload(object, form);
    }
    let value = match access.alias {
        Alias::Field(number) => {
            let field = editor.field(number).clone();
            constant_field(editor, object, &field)?
        }
        Alias::Element(_) if access.is_element() && editor.stable_arrays.contains(&object) => {
            let index = editor.integer_constant(*operands.get(1)?)?;
            let value = editor.vm.read_element(object, index as i32).filter(|&value| !is_default(value))?;
            let component = editor.vm.class(editor.vm.object_class(object)).component;
            note_if_stable_array(editor, value, component.and_then(|component| component.class));
            value
        }
        _ => return None,
    };
    Some(editor.constant(value))
}

/// The value of a field of a constant object, if it will never change, or not without invalidating the code.
pub(crate) fn constant_field(editor: &mut Editor, object: ObjectId, field: &FieldInfo) -> Option<Constant> {
    if field.is_call_site_target {
        let target = editor.vm.call_site_target(object)?;
        editor.assume(Assumption::CallSiteTarget { site: object, target });
        return Some(Constant::Object(target));
    }
    if !field.is_constant && !field.is_stable {
        return None;
    }
    let value = editor.vm.read_field(object, field).filter(|&value| field.is_constant || !is_default(value))?;
    if field.is_stable {
        note_if_stable_array(editor, value, field.declared.class);
    }
    Some(value)
}

fn is_default(value: Constant) -> bool {
    matches!(value, Constant::Int(0) | Constant::Long(0) | Constant::Float(0) | Constant::Double(0) | Constant::Null)
}

/// `@Stable` reaches as many dimensions deep as the field is declared to have.
fn note_if_stable_array(editor: &mut Editor, value: Constant, declared: Option<ClassId>) {
    if let Constant::Object(array) = value
        && declared.is_some_and(|class| editor.vm.class(class).component.is_some())
    {
        editor.stable_arrays.insert(array);
    }
}

pub(super) fn array_length(editor: &mut Editor, definition: &Definition) -> Option<NodeId> {
    let array = definition.operands[0];
    let allocation = editor.uncast(array);
    if let Op::NewArray(_) = editor.op(allocation) {
        return Some(editor.cast_at(allocation, editor.operands(allocation)[1], Type::range(0, i32::MAX.into())));
    }
    // The control input stands in for whatever made the operand an array, until its type says so.
    let is_array = editor.ty(array).objects().is_some_and(|objects| objects.is_array(editor.vm));
    (is_array && definition.control.is_some()).then(|| editor.make(Definition { control: None, ..definition.clone() }))
}
