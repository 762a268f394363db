//! What the library asks about objects, references and threads.

use super::{Candidate, Expansion};
use crate::edit::Join;
use crate::interface::{Assumption, ClassId, FieldInfo, Kernel, KnownClass, KnownField};
use crate::ir::{Access, Alias, Condition, Definition, InternalOp, NodeId, Op, Repr, Storage};
use crate::types::{Objects, Type};
use longship_abi::{header, thread};
use longship_classfile::Instruction;
use std::rc::Rc;

pub(super) enum Operation {
    /// `Object`'s constructor, for an object that has no finalizer as long as the assumption holds.
    Construct(Option<Assumption>),
    GetClass,
    IdentityHash,
    /// Reads the thread's root cell at this offset.
    CurrentThread(u32),
    Allocate(ClassId),
    Clone(ClassId),
    CloneAnyInstance,
    Box(ClassId),
    Referent(Rc<FieldInfo>),
    RefersTo(Rc<FieldInfo>),
}

pub(super) fn recognize(candidate: &Candidate) -> Option<Operation> {
    use Operation::*;
    let vm = candidate.editor.vm;
    Some(match (candidate.class, candidate.name) {
        ("Object", "<init>") => construct(candidate)?,
        ("Object", "getClass") => GetClass,
        ("Object", "hashCode") | ("System", "identityHashCode") => {
            // Inlining may yet show that the object is a value of one class.
            let (editor, object) = (candidate.editor, candidate.call.arguments[0]);
            let is_open = editor.may_be_value(object) && editor.op(editor.uncast(object)).is_java_call();
            (!is_open || candidate.is_last_chance).then_some(IdentityHash)?
        }
        ("Object", "clone") => match candidate.objects(0)?.exact_class() {
            Some(class) if candidate.can_reexecute => vm.class(class).is_plainly_cloneable.then_some(Clone(class))?,
            _ => candidate.is_last_chance.then_some(CloneAnyInstance)?,
        },
        ("Byte" | "Character" | "Short" | "Integer" | "Long", "valueOf") if candidate.can_reexecute => {
            let (class, kind) = (candidate.method.holder, candidate.method.parameters[0].kind);
            let has_field =
                vm.field_at_offset(class, false, header::SIZE).is_some_and(|field| field.declared.kind == kind);
            vm.box_cache(class).filter(|_| has_field).map(|_| Box(class))?
        }
        ("Thread", "currentThread") => CurrentThread(thread::CURRENT_THREAD),
        ("Thread", "currentCarrierThread") => CurrentThread(thread::CARRIER_THREAD),
        ("ref/Reference", "get" | "get0") => Referent(vm.known_field(KnownField::Referent)?),
        ("ref/Reference" | "ref/PhantomReference", "refersTo0") => RefersTo(vm.known_field(KnownField::Referent)?),
        ("jdk/internal/misc/Unsafe", "allocateInstance") if candidate.may_trap => {
            Allocate(candidate.mirrored(1).filter(|&class| {
                let info = vm.class(class);
                let is_concrete = !info.is_abstract && !info.is_interface && info.component.is_none();
                is_concrete && info.is_initialized && class != vm.known_class(KnownClass::Class)
            })?)
        }
        _ => return None,
    })
}

fn construct(candidate: &Candidate) -> Option<Operation> {
    let (vm, method, objects) = (candidate.editor.vm, candidate.method.finalizer?, candidate.objects(0)?);
    let receiver = objects.class?;
    let target = if objects.is_exact { vm.select(receiver, method) } else { vm.unique_target(receiver, method) }?;
    let is_empty =
        vm.method(target).body.as_ref().is_some_and(|body| matches!(body.instructions[..], [Instruction::Return(_)]));
    let assumption = (!objects.is_exact).then_some(Assumption::UniqueTarget { receiver, method, target });
    is_empty.then_some(Operation::Construct(assumption))
}

impl Expansion<'_, '_, '_> {
    pub(super) fn object(&mut self, operation: Operation) -> Option<()> {
        let (builder, arguments) = (&mut *self.builder, &self.call.arguments);
        let vm = builder.vm;
        let result = match operation {
            Operation::Construct(assumption) => {
                assumption.inspect(|&assumption| builder.assume(assumption));
                return self.give(None);
            }
            Operation::GetClass => {
                let hub = builder.hub_of(arguments[0]);
                builder.make(Definition::new(InternalOp::MirrorOf, Repr::Reference, &[hub]))
            }
            Operation::IdentityHash => return self.identity_hash(),
            Operation::CurrentThread(offset) => {
                let threads = Type::non_null(Objects::instances_of(vm, vm.known_class(KnownClass::Thread)));
                let base = builder.thread();
                builder.load(Access::at(Storage::Reference, Alias::CurrentThread, offset), &[base], threads, false)
            }
            Operation::Allocate(class) => {
                let state = self.call.state_before(builder);
                builder.new_instance(class, state)
            }
            Operation::Clone(class) => {
                let state = self.call.state_before(builder);
                let (copy, start) = (builder.new_instance(class, state), builder.long(header::SIZE.into()));
                let size = builder.long((vm.class(class).size - header::SIZE).into());
                builder.append(
                    Op::Kernel(Kernel::CopyBytes, Alias::Any),
                    Repr::None,
                    &[arguments[0], start, copy, start, size],
                    None,
                );
                copy
            }
            Operation::CloneAnyInstance => return self.clone_any_instance(),
            Operation::Box(class) => {
                let state = self.call.state_before(builder);
                let value = builder.narrowed_to(vm.method(self.call.invoke.method).parameters[0].kind, arguments[0]);
                builder.append(InternalOp::Box(class), Repr::Reference, &[value], Some(state))
            }
            Operation::Referent(field) => self.referent(&field),
            Operation::RefersTo(field) => {
                let (referent, results) = (self.referent(&field), [1, 0].map(|answer| self.builder.int(answer)));
                self.builder.select(Condition::Equal, [referent, arguments[1]], results)
            }
        };
        self.give(Some(result))
    }

    /// The collector may clear it at any safepoint, so the load stays where it is.
    fn referent(&mut self, field: &Rc<FieldInfo>) -> NodeId {
        let access = Access::at(Storage::Compressed, self.builder.field_alias(field), field.offset);
        self.builder.fixed_load(access, &self.call.arguments[..1], Type::full(Repr::Reference))
    }

    /// The kernel gives up whenever the thread's buffer is full, which is too often for a trap.
    fn clone_any_instance(&mut self) -> Option<()> {
        let builder = &mut *self.builder;
        let kernel = Op::Kernel(Kernel::CloneInstance, Alias::Any);
        let copy = builder.append(kernel, Repr::Reference, &self.call.arguments, None);
        let is_done = builder.is_not_null(copy);
        builder.divert(is_done, 0.99, &mut self.exits.returns, Some(copy))?;
        self.call.emit(builder, self.exits, self.call.invoke, &self.call.arguments);
        None
    }

    /// The method itself is called only to assign a hash.
    fn identity_hash(&mut self) -> Option<()> {
        let mut unassigned = Join::default();
        if let Some(hash) = self.builder.identity_hash(self.argument(0), 0, &mut unassigned) {
            self.give(Some(hash));
        }
        self.builder.merge(unassigned)?;
        self.call.emit(self.builder, self.exits, self.call.invoke, &self.call.arguments);
        None
    }
}
