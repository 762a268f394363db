//! The methods that are one call of an optional kernel, whose arguments may be in the fields of the library's objects.

use super::{Candidate, Expansion};
use crate::edit::{Builder, Join};
use crate::interface::{FieldInfo, Kernel, VmView};
use crate::ir::{Alias, Conversion, NodeId, Repr};
use crate::types::{Objects, Type};
use longship_classfile::Kind;
use std::rc::Rc;

/// A field of the library, by the name of its class and its own.
#[derive(Copy, Clone)]
pub(super) struct Field(pub &'static str, pub &'static str);

impl Field {
    fn find(self, vm: &dyn VmView) -> Option<Rc<FieldInfo>> {
        vm.library_field(self.0, self.1)
    }
}

/// Where an argument of the kernel comes from.
#[derive(Copy, Clone)]
pub(super) enum Input {
    /// The method's argument with this index. A receiver is the first.
    Argument(usize),
    /// What these fields lead to from that argument. The call applies only if each object on the way has the next field.
    Path(usize, &'static [Field]),
    Constant(i32),
}

/// What becomes of the kernel's result.
#[derive(Copy, Clone)]
pub(super) enum Output {
    /// It is the method's, if that has one.
    Result,
    /// It means nothing, and the method returns the argument with this index.
    Ignored(usize),
    /// It goes in a field of the receiver, and the method returns the argument with this index.
    Stored(Field, usize),
}

pub(super) struct KernelCall {
    pub kernel: Kernel,
    pub written: Alias,
    pub inputs: &'static [Input],
    pub output: Output,
}

impl KernelCall {
    /// Whether the processor has the kernel, and the classes of the fields are loaded.
    fn is_possible(&self, candidate: &Candidate) -> bool {
        let vm = candidate.editor.vm;
        let is_known = |input: &Input| match input {
            Input::Path(_, fields) => fields.iter().all(|field| field.find(vm).is_some()),
            Input::Argument(_) | Input::Constant(_) => true,
        };
        candidate.target().kernels.contains(self.kernel) && self.inputs.iter().all(is_known)
    }
}

/// The first of these calls that applies is made. If none does, the method's own code runs.
pub(super) struct Operation(Vec<&'static KernelCall>);

pub(super) fn plan(candidate: &Candidate, calls: &'static [KernelCall]) -> Option<super::Kind> {
    let possible: Vec<_> = calls.iter().filter(|call| call.is_possible(candidate)).collect();
    (!possible.is_empty()).then(|| Operation(possible).into())
}

impl Expansion<'_, '_, '_> {
    pub(super) fn optional_kernel(&mut self, Operation(calls): Operation) -> Option<()> {
        for call in calls {
            let mut other_classes = Join::default();
            self.make_kernel_call(call, &mut other_classes);
            self.builder.merge(other_classes)?;
        }
        self.decline()
    }

    /// Ends the current path. It goes to `other_classes`, before any effect, where the call does not apply.
    fn make_kernel_call(&mut self, call: &KernelCall, other_classes: &mut Join) -> Option<()> {
        let mut arguments = Vec::new();
        for &input in call.inputs {
            arguments.push(self.kernel_input(input, other_classes)?);
        }
        let status = self.call_kernel(call.kernel, call.written, &arguments)?;
        let value = self.builder.convert(Conversion::Numeric, status, Repr::Int);
        let result = match call.output {
            Output::Result => value,
            Output::Ignored(returned) => self.argument(returned),
            Output::Stored(field, returned) => {
                let field = field.find(self.builder.vm).expect("the field is an input too");
                let access = self.builder.field_access(&field);
                self.builder.store(access, &[self.argument(0), value]);
                self.argument(returned)
            }
        };
        let has_result = self.builder.vm.method(self.call.invoke.method).result.kind != Kind::Void;
        self.give(has_result.then_some(result))
    }

    fn kernel_input(&mut self, input: Input, other_classes: &mut Join) -> Option<NodeId> {
        let (index, fields) = match input {
            Input::Constant(value) => return Some(self.builder.int(value)),
            Input::Argument(index) => (index, &[][..]),
            Input::Path(index, fields) => (index, fields),
        };
        let mut value = self.not_null(self.argument(index))?;
        for field in fields {
            let field = field.find(self.builder.vm).expect("the plan has found the field");
            let loaded = read_field(self.builder, value, &field, other_classes)?;
            value = self.not_null(loaded)?;
        }
        Some(value)
    }
}

fn read_field(
    builder: &mut Builder,
    object: NodeId,
    field: &Rc<FieldInfo>,
    other_classes: &mut Join,
) -> Option<NodeId> {
    let has_field = builder.is_instance(object, field.holder);
    builder.require(has_field, 0.9, other_classes, None)?;
    let holder = builder.cast(object, Type::non_null(Objects::instances_of(builder.vm, field.holder)));
    let access = builder.field_access(field);
    Some(builder.load(access, &[holder], Type::declared(builder.vm, field.declared), false))
}
