//! What the library asks about objects, classes and threads.

use super::super::replacement::Call;
use super::Expansion;
use crate::edit::{Editor, Join};
use crate::interface::layout::{header, thread};
use crate::interface::{ClassId, KnownClass, MethodInfo};
use crate::ir::{Access, Alias, BinaryOp, Condition, Conversion, Definition, InternalOp, NodeId, Repr, Storage};
use crate::types::{Objects, Type};

#[derive(Copy, Clone)]
pub(super) enum Operation {
    GetClass,
    IdentityHash,
    /// Reads the thread's root cell at this offset.
    CurrentThread(u32),
    IsInstance(ClassId),
    Cast(ClassId),
    Allocate(ClassId),
    Answer(bool),
}

pub(super) fn recognize(
    editor: &Editor,
    class: &str,
    method: &MethodInfo,
    call: &Call,
    may_trap: bool,
) -> Option<Operation> {
    use Operation::*;
    let vm = editor.vm;
    let mirrored = |index: usize| vm.mirrored_class(editor.object_constant(call.arguments[index])?);
    Some(match (class.strip_prefix("java/lang/").unwrap_or(class), method.name.as_str()) {
        ("Object", "getClass") => GetClass,
        ("Object", "hashCode") | ("System", "identityHashCode") => IdentityHash,
        ("Thread", "currentThread") => CurrentThread(thread::CURRENT_THREAD),
        ("Thread", "currentCarrierThread") => CurrentThread(thread::CARRIER_THREAD),
        ("Class", "isInstance") => IsInstance(mirrored(0)?),
        ("Class", "cast") if may_trap => Cast(mirrored(0)?),
        ("Class", "isAssignableFrom") => Answer(vm.is_subtype(mirrored(1)?, mirrored(0)?)),
        ("invoke/MethodHandleImpl", "isCompileConstant") => Answer(editor.op(call.arguments[0]).is_leaf()),
        ("jdk/internal/misc/Unsafe", "allocateInstance") if may_trap => Allocate(mirrored(1).filter(|&class| {
            let info = vm.class(class);
            let is_concrete = !info.is_abstract && !info.is_interface && info.component.is_none();
            is_concrete && info.is_initialized && class != vm.known_class(KnownClass::Class)
        })?),
        _ => return None,
    })
}

impl Expansion<'_, '_, '_> {
    pub(super) fn object(&mut self, operation: Operation) -> Option<()> {
        let (builder, arguments) = (&mut *self.builder, &self.call.arguments);
        let vm = builder.vm;
        let result = match operation {
            Operation::GetClass => {
                let hub = builder.hub_of(arguments[0]);
                builder.make(Definition::new(InternalOp::MirrorOf, Repr::Reference, &[hub]))
            }
            Operation::IdentityHash => return self.identity_hash(),
            Operation::CurrentThread(offset) => {
                let threads = Type::non_null(Objects::instances_of(vm, vm.known_class(KnownClass::Thread)));
                let base = builder.thread();
                builder.fixed_load(Access::at(Storage::Reference, Alias::Runtime, offset), &[base], threads)
            }
            Operation::IsInstance(class) => {
                let hub = builder.hub(class);
                builder.instance_of(arguments[1], hub, 0.5)?
            }
            Operation::Cast(class) => self.cast(self.argument(1), class)?,
            Operation::Allocate(class) => {
                let state = self.call.state_before(builder);
                builder.new_instance(class, state)
            }
            Operation::Answer(answer) => builder.int(answer.into()),
        };
        self.give(Some(result))
    }

    fn cast(&mut self, value: NodeId, class: ClassId) -> Option<NodeId> {
        let (mut join, is_not_null) = (Join::default(), self.builder.is_not_null(value));
        if self.builder.require(is_not_null, 0.9, &mut join, None).is_some() {
            let object = self.builder.cast(value, Type::non_null(Objects::ANY));
            let is_instance = self.builder.is_instance(object, class);
            self.expect(is_instance).inspect(|()| join.add(self.builder.place, None));
        }
        self.builder.merge(join)?;
        let objects = Objects::instances_of(self.builder.vm, class);
        Some(self.builder.cast_nullable(value, objects))
    }

    /// The method itself is called only to assign a hash.
    fn identity_hash(&mut self) -> Option<()> {
        let (builder, value) = (&mut *self.builder, self.call.arguments[0]);
        let (is_not_null, zero) = (builder.is_not_null(value), builder.int(0));
        builder.require(is_not_null, 0.99, &mut self.exits.returns, Some(zero))?;
        let word = builder.fixed_load(Access::at(Storage::I64, Alias::Runtime, 0), &[value], Type::full(Repr::Long));
        let shifted = builder.binary_by(BinaryOp::UnsignedShiftRight, word, header::HASH_SHIFT.into());
        let low_half = builder.convert(Conversion::Numeric, shifted, Repr::Int);
        let hash = builder.binary_by(BinaryOp::And, low_half, header::HASH_MASK as i64);
        let is_assigned = builder.compare_with(Condition::NotEqual, hash, 0);
        builder.divert(is_assigned, 0.99, &mut self.exits.returns, Some(hash))?;
        self.call.emit(builder, self.exits, self.call.invoke, &self.call.arguments);
        None
    }
}
