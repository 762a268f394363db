//! What the library asks about objects, references and threads.

use super::{Candidate, Expansion, Kind};
use crate::edit::Join;
use crate::interface::{Assumption, ClassId, Constant, FieldInfo, Kernel, KnownClass, KnownField};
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
    /// With the field that has a thread's id.
    SetCurrentThread(Rc<FieldInfo>),
    Allocate(ClassId),
    AllocateAnyInstance,
    Clone(ClassId),
    CloneAnyInstance,
    Box(ClassId),
    Referent(Rc<FieldInfo>),
    RefersTo(Rc<FieldInfo>),
    ClearReferent(Rc<FieldInfo>),
    /// Reads this field of the current thread.
    ThreadField(Rc<FieldInfo>),
    SetThreadField(Rc<FieldInfo>),
    Mirror(ClassId),
}

pub(super) fn scoped_value_cache(candidate: &Candidate) -> Option<Kind> {
    let operation =
        if candidate.call.arguments.is_empty() { Operation::ThreadField } else { Operation::SetThreadField };
    Some(operation(candidate.editor.vm.library_field("java/lang/Thread", "vm$scopedValueCache")?).into())
}

pub(super) fn set_current_thread(candidate: &Candidate) -> Option<Kind> {
    Some(Operation::SetCurrentThread(candidate.editor.vm.library_field("java/lang/Thread", "tid")?).into())
}

/// The class of the method into which the one that asks is inlined. The VM passes over the frames of reflection and of method
/// handles, so a caller in their packages is left to it.
pub(super) fn caller_class(candidate: &Candidate) -> Option<Kind> {
    const INTERMEDIARIES: [&str; 3] = ["java/lang/invoke/", "java/lang/reflect/", "jdk/internal/reflect/"];
    let Candidate { editor, call, .. } = candidate;
    let caller = editor.vm.method(editor.frames(call.state).nth(1)?.point.method);
    let class = editor.vm.class(caller.holder);
    let may_be_passed_over = caller.is_trusted && INTERMEDIARIES.iter().any(|package| class.name.starts_with(package));
    (!may_be_passed_over).then(|| Operation::Mirror(caller.holder).into())
}

pub(super) fn identity_hash(candidate: &Candidate) -> Option<Kind> {
    // Inlining may yet show that the object is a value of one class.
    let is_open = candidate.editor.may_be_value(candidate.call.arguments[0]) && candidate.awaits_inlining(0);
    (!is_open).then(|| Operation::IdentityHash.into())
}

pub(super) fn clone(candidate: &Candidate) -> Option<Kind> {
    match candidate.objects(0)?.exact_class() {
        Some(class) if candidate.can_reexecute => {
            candidate.editor.vm.class(class).is_plainly_cloneable.then(|| Operation::Clone(class).into())
        }
        _ => candidate.is_last_chance.then(|| Operation::CloneAnyInstance.into()),
    }
}

pub(super) fn make_box(candidate: &Candidate) -> Option<Kind> {
    if !candidate.can_reexecute {
        return None;
    }
    let vm = candidate.editor.vm;
    let class = candidate.method.holder;
    let field = vm.field_at_offset(class, false, header::SIZE);
    let takes_value = field.is_some_and(|field| field.declared.kind == candidate.method.parameters[0].kind);
    (vm.box_cache(class).is_some() && takes_value).then(|| Operation::Box(class).into())
}

pub(super) fn referent(candidate: &Candidate) -> Option<Rc<FieldInfo>> {
    candidate.editor.vm.known_field(KnownField::Referent)
}

pub(super) fn allocate(candidate: &Candidate) -> Option<Kind> {
    if !candidate.may_trap {
        return None;
    }
    let vm = candidate.editor.vm;
    let class = candidate.mirrored(1)?;
    let info = vm.class(class);
    let is_concrete = !info.is_abstract && !info.is_interface && info.component.is_none();
    (is_concrete && info.is_initialized && class != vm.known_class(KnownClass::Class))
        .then(|| Operation::Allocate(class).into())
}

pub(super) fn allocate_any(candidate: &Candidate) -> Option<Kind> {
    (candidate.is_last_chance && super::classes::can_read_hubs(candidate))
        .then(|| Operation::AllocateAnyInstance.into())
}

pub(super) fn construct(candidate: &Candidate) -> Option<Kind> {
    let vm = candidate.editor.vm;
    let method = candidate.method.finalizer?;
    let objects = candidate.objects(0)?;
    let receiver = objects.class?;
    let target = if objects.is_exact { vm.select(receiver, method) } else { vm.unique_target(receiver, method) }?;
    let is_empty =
        vm.method(target).body.as_ref().is_some_and(|body| matches!(body.instructions[..], [Instruction::Return(_)]));
    let assumption = (!objects.is_exact).then_some(Assumption::UniqueTarget { receiver, method, target });
    is_empty.then(|| Operation::Construct(assumption).into())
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
            Operation::CurrentThread(offset) => self.thread_object(offset),
            Operation::ThreadField(field) => {
                let access = builder.field_access(&field);
                let thread = self.thread_object(thread::CURRENT_THREAD);
                self.builder.load(access, &[thread], Type::declared(vm, field.declared), false)
            }
            Operation::SetThreadField(field) => {
                let access = builder.field_access(&field);
                let thread = self.thread_object(thread::CURRENT_THREAD);
                self.builder.store(access, &[thread, self.call.arguments[0]]);
                return self.give(None);
            }
            Operation::Mirror(class) => builder.constant(Constant::Object(vm.mirror(class))),
            Operation::ClearReferent(field) => {
                let (access, null) = (builder.field_access(&field), builder.null());
                builder.store(access, &[arguments[0], null]);
                return self.give(None);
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
            Operation::CloneAnyInstance => return self.make_with_kernel(Kernel::CloneInstance, arguments[0]),
            Operation::AllocateAnyInstance => {
                let mirror = self.object_argument(1)?;
                let hub = self.builder.hub_of_mirror(mirror).expect("the table has made sure of it");
                return self.make_with_kernel(Kernel::AllocateInstance, hub);
            }
            Operation::SetCurrentThread(id) => return self.set_current_thread(&id),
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

    fn thread_object(&mut self, offset: u32) -> NodeId {
        let vm = self.builder.vm;
        let threads = Type::non_null(Objects::instances_of(vm, vm.known_class(KnownClass::Thread)));
        let base = self.builder.thread();
        self.builder.load(Access::at(Storage::Reference, Alias::CurrentThread, offset), &[base], threads, false)
    }

    /// The VM must give the locks that are held to the thread that was current.
    fn set_current_thread(&mut self, id: &Rc<FieldInfo>) -> Option<()> {
        let (object, base) = (self.object_argument(1)?, self.builder.thread());
        let in_thread = |offset| Access::at(Storage::I64, Alias::Runtime, offset);
        let locks = self.builder.fixed_load(in_thread(thread::LOCK_COUNT), &[base], Type::full(Repr::Long));
        let has_no_locks = self.builder.compare_with(Condition::Equal, locks, 0);
        self.expect(has_no_locks)?;
        let builder = &mut *self.builder;
        let access = builder.field_access(id);
        let id = builder.load(access, &[object], Type::full(Repr::Long), false);
        builder.store(in_thread(thread::CURRENT_ID), &[base, id]);
        builder.store(Access::at(Storage::Reference, Alias::CurrentThread, thread::CURRENT_THREAD), &[base, object]);
        self.give(None)
    }

    /// The collector may clear it at any safepoint, so the load stays where it is.
    fn referent(&mut self, field: &Rc<FieldInfo>) -> NodeId {
        let access = Access::at(Storage::Compressed, self.builder.field_alias(field), field.offset);
        self.builder.fixed_load(access, &self.call.arguments[..1], Type::full(Repr::Reference))
    }

    /// The kernel gives up whenever the thread's buffer is full, which is too often for a trap.
    fn make_with_kernel(&mut self, kernel: Kernel, argument: NodeId) -> Option<()> {
        let builder = &mut *self.builder;
        let object = builder.append(Op::Kernel(kernel, Alias::Any), Repr::Reference, &[argument], None);
        let is_done = builder.is_not_null(object);
        builder.divert(is_done, 0.99, &mut self.exits.returns, Some(object))?;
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
