//! The VM as the compiler sees it.
//!
//! The compiler thread is not running while it compiles, so it never holds up a safepoint. It runs only for the moment of
//! a question about the heap. The program goes on meanwhile, so every answer that could change is remembered.

mod facts;
pub(crate) mod parts;

use super::dependents::{Pins, Seen};
use super::{class_of, code_of, method_of, method_of_context, profile_of};
use crate::class::{Loaded, hierarchy};
use crate::code::{Counter, MethodProfile, Operand};
use crate::lang::{boxing, known, mirror, reference};
use crate::{Class, Field, Held, Method, Obj, Thread, Value, vm};
use longship_classfile::{Instruction, Kind, Position};
use longship_compiler::interface::{
    CallTarget, ClassId, ClassInfo, Constant, Convention, Dispatch, FieldInfo, KnownClass, KnownField, MethodId,
    MethodInfo, ObjectId, Profile, ProfileContext, SoleClasses, TrapReason, TypeProfile, VmView,
};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use std::cell::RefCell;
use std::hash::Hash;
use std::rc::Rc;

/// The answers to one kind of question.
struct Memo<K, V>(RefCell<FxHashMap<K, V>>);

impl<K, V> Default for Memo<K, V> {
    fn default() -> Self {
        Self(RefCell::default())
    }
}

impl<K: Eq + Hash, V: Clone> Memo<K, V> {
    fn get(&self, question: K, answer: impl FnOnce() -> V) -> V {
        if let Some(known) = self.0.borrow().get(&question) {
            return known.clone();
        }
        let answer = answer();
        self.0.borrow_mut().insert(question, answer.clone());
        answer
    }
}

/// Whether the compiler is shown what tier 0 has seen.
#[derive(Copy, Clone, Default, PartialEq, Eq)]
pub(super) enum Profiles {
    #[default]
    Trusted,
    Ignored,
}

#[derive(Default)]
pub(super) struct View {
    shown: Profiles,
    objects: RefCell<FxHashMap<ObjectId, Seen>>,
    pins: RefCell<Pins>,
    objects_by_hash: RefCell<FxHashMap<i32, SmallVec<[ObjectId; 1]>>>,
    classes: Memo<ClassId, Rc<ClassInfo>>,
    array_classes: Memo<ClassId, Option<ClassId>>,
    methods: Memo<MethodId, Rc<MethodInfo>>,
    operands: Memo<(MethodId, Position), Option<Operand>>,
    fields: Memo<*const Field, Rc<FieldInfo>>,
    parts: Memo<(*const Field, u32), Rc<FieldInfo>>,
    conventions: Memo<MethodId, Option<Convention>>,
    catch_classes: Memo<(MethodId, u16), Option<ClassId>>,
    value_locals: Memo<(MethodId, Position), Vec<(u16, ClassId)>>,
    unique_targets: Memo<(ClassId, MethodId), Option<MethodId>>,
    mirrors: Memo<ClassId, ObjectId>,
    field_values: Memo<(ObjectId, ClassId, u32), Option<Constant>>,
    elements: Memo<(ObjectId, i32), Option<Constant>>,
    handle_targets: Memo<ObjectId, Option<(MethodId, Dispatch)>>,
    box_caches: Memo<ClassId, Option<(ObjectId, i32)>>,
    call_site_targets: Memo<ObjectId, Option<ObjectId>>,
    parameter_classes: Memo<ProfileContext, SoleClasses>,
    contexts: Memo<(MethodId, Option<(ProfileContext, Position)>), ProfileContext>,
    narrowed_calls: Memo<ProfileContext, f32>,
    invocations: Memo<ProfileContext, Option<u32>>,
    profiles: Memo<(ProfileContext, Position), Option<Profile>>,
    traps: Memo<(ProfileContext, Position, TrapReason), bool>,
}

pub(super) fn class_id(class: &Class) -> ClassId {
    ClassId(class.hub().address())
}

fn method_id(method: &Method) -> MethodId {
    MethodId(method.address())
}

fn profiled_classes(profile: &Option<Profile>) -> Vec<ClassId> {
    let rows = |types: &TypeProfile| types.classes.iter().map(|row| row.0).collect::<Vec<_>>();
    match profile {
        Some(Profile::TypeCheck(types)) => rows(types),
        Some(Profile::Call { receivers, arguments, result, count: _ }) => {
            receivers.iter().flat_map(rows).chain(arguments.iter().map(|argument| argument.1)).chain(*result).collect()
        }
        Some(Profile::Branch { .. } | Profile::Switch { .. }) | None => Vec::new(),
    }
}

/// Whether a context's record says more than the shared one. A call's count is of use only beside the context's own entries.
fn has_enough_samples(profile: &Profile) -> bool {
    const ENOUGH: u64 = 100;
    let total = |counts: &mut dyn Iterator<Item = u32>| counts.map(u64::from).sum::<u64>();
    ENOUGH
        <= match profile {
            Profile::Branch { taken, not_taken } => u64::from(*taken) + u64::from(*not_taken),
            Profile::Switch { cases, default } => total(&mut cases.iter().copied().chain([*default])),
            Profile::TypeCheck(types) => total(&mut types.classes.iter().map(|row| row.1).chain([types.others])),
            Profile::Call { .. } => ENOUGH,
        }
}

/// Whether a speculation that has failed on the shared profile may still hold in a context. The others are on exceptions and on the
/// state of the VM, which tier 0 records in the shared profile alone.
fn depends_on_caller(reason: TrapReason) -> bool {
    use TrapReason::*;
    matches!(reason, Unreached | UnexpectedNull | UnexpectedClass | SpeculatedClass | LoopPredicate)
}

impl View {
    /// Runs `compile` with a new view. Returns its result, and what keeps the objects and classes that it has seen alive.
    pub fn open<R>(
        thread: &mut Thread,
        root: &Method,
        profiles: Profiles,
        compile: impl FnOnce(&Self) -> R,
    ) -> (R, Vec<Seen>, Pins) {
        let view = Self { shown: profiles, ..Self::default() };
        view.pin(root.class());
        let result = thread.blocking(|| compile(&view));
        let mut pins = view.pins.into_inner();
        pins.methods = view.methods.0.into_inner().into_keys().collect();
        (result, view.objects.into_inner().into_values().collect(), pins)
    }

    /// Whatever is found through an object, a profile or the hierarchy must be pinned before the thread stops running.
    fn pin(&self, class: &Class) {
        self.pins.borrow_mut().add(class);
    }

    /// Reads from a profile, and pins the classes in the answer.
    fn with_classes<R>(&self, read: impl FnOnce() -> R, classes: impl FnOnce(&R) -> Vec<ClassId>) -> R {
        self.running(|_| {
            let answer = read();
            classes(&answer).into_iter().for_each(|class| self.pin(class_of(class)));
            answer
        })
    }

    fn running<R>(&self, question: impl FnOnce(&Thread) -> R) -> R {
        // SAFETY: a view is reachable only inside `open`'s `blocking`, and no question calls another while it runs.
        unsafe { Thread::reenter(|thread| thread.scope(|thread| question(thread))) }
    }

    fn with_object<R>(&self, id: ObjectId, question: impl FnOnce(&Thread, Obj<'_>) -> R) -> R {
        self.running(|thread| {
            let object = self.objects.borrow()[&id].get(thread);
            question(thread, object)
        })
    }

    fn object_id(&self, thread: &Thread, object: Obj<'_>) -> ObjectId {
        let (mut objects, mut by_hash) = (self.objects.borrow_mut(), self.objects_by_hash.borrow_mut());
        let same_hash = by_hash.entry(object.identity_hash(thread)).or_default();
        same_hash.iter().copied().find(|id| objects[id].get(thread) == object).unwrap_or_else(|| {
            self.pin(mirror::try_class_of(object).unwrap_or(object.class()));
            let root = Seen::new(object);
            let id = ObjectId(root.cell_address());
            objects.insert(id, root);
            same_hash.push(id);
            id
        })
    }

    fn root_id(&self, root: &Held) -> ObjectId {
        self.running(|thread| self.object_id(thread, root.get(thread)))
    }

    fn constant(&self, thread: &Thread, value: Value) -> Constant {
        match value {
            Value::Int(value) => Constant::Int(value),
            Value::Long(value) => Constant::Long(value),
            Value::Float(value) => Constant::Float(value.to_bits()),
            Value::Double(value) => Constant::Double(value.to_bits()),
            Value::Reference(Some(object)) => Constant::Object(self.object_id(thread, object.get(thread))),
            Value::Reference(None) | Value::Void => Constant::Null,
        }
    }

    fn field(&self, field: &'static Field) -> Rc<FieldInfo> {
        let is_initialized = self.class(class_id(field.class())).is_initialized;
        self.fields.get(field, || Rc::new(facts::of_field(field, is_initialized)))
    }

    fn operand(&self, method: MethodId, at: Position) -> Option<Operand> {
        self.operands.get((method, at), || code_of(method).decoded_version().peek(at))
    }
}

impl VmView for View {
    fn class(&self, class: ClassId) -> Rc<ClassInfo> {
        self.classes.get(class, || Rc::new(facts::of_class(class_of(class))))
    }

    fn known_class(&self, class: KnownClass) -> ClassId {
        class_id(match class {
            KnownClass::Object => known::OBJECT.loaded(),
            KnownClass::Class => known::CLASS.loaded(),
            KnownClass::Thread => known::THREAD.loaded(),
            KnownClass::Throwable => known::THROWABLE.loaded(),
            KnownClass::PrimitiveArray(kind) => vm().classes.primitive_array(kind),
        })
    }

    fn is_subtype(&self, sub: ClassId, sup: ClassId) -> bool {
        class_of(sub).is_subtype_of(class_of(sup))
    }

    fn array_class(&self, component: ClassId) -> Option<ClassId> {
        self.array_classes.get(component, || class_of(component).existing_array_class().map(class_id))
    }

    fn method(&self, method: MethodId) -> Rc<MethodInfo> {
        self.methods.get(method, || Rc::new(facts::of_method(code_of(method))))
    }

    fn convention(&self, method: MethodId) -> Option<Convention> {
        self.conventions.get(method, || method_of(method).convention())
    }

    fn class_at(&self, method: MethodId, at: Position) -> Option<ClassId> {
        if let Operand::Class(class) = self.operand(method, at)? { Some(class_id(class)) } else { None }
    }

    fn field_at(&self, method: MethodId, at: Position) -> Option<Rc<FieldInfo>> {
        let Operand::Field(field) = self.operand(method, at)? else { return None };
        // Tier 0 watches over a strict static field while its class is initialized.
        let is_watched = field.is_strict() && field.is_static() && !self.class(class_id(field.class())).is_initialized;
        (!is_watched).then(|| self.field(field))
    }

    fn known_field(&self, field: KnownField) -> Option<Rc<FieldInfo>> {
        let (class, name) = match field {
            KnownField::MirrorHub => (known::CLASS.loaded(), mirror::HUB_FIELD),
            KnownField::ComponentType => (known::CLASS.loaded(), "componentType"),
            KnownField::Referent => (reference::REFERENCE.loaded(), "referent"),
        };
        class.fields().iter().find(|field| field.name() == name).map(|field| self.field(field))
    }

    fn field_at_offset(&self, class: ClassId, is_static: bool, offset: u32) -> Option<Rc<FieldInfo>> {
        let holders = class_of(class).ancestry().take(if is_static { 1 } else { usize::MAX });
        let mut fields = holders.flat_map(|holder| holder.fields());
        let whole = fields.find(|field| field.is_static() == is_static && field.marked_offset() == offset);
        whole.map(|field| self.field(field)).or_else(|| {
            let parts = if is_static || !vm().flags.enable_preview { Vec::new() } else { parts::of(class_of(class)) };
            let part = parts.into_iter().find(|part| part.offset == offset)?;
            let facts = || Rc::new(part.facts());
            Some(if part.is_whole_field() {
                self.field(part.field)
            } else {
                self.parts.get((part.field, offset), facts)
            })
        })
    }

    fn call_at(&self, method: MethodId, at: Position) -> Option<CallTarget> {
        let Operand::Call(call) = self.operand(method, at)? else { return None };
        Some(CallTarget {
            method: method_id(call.method),
            dispatch: call.dispatch,
            appendix: call.appendix.map(|appendix| self.root_id(appendix)),
            receiver_check: call.receiver_check.map(class_id),
        })
    }

    fn constant_at(&self, method: MethodId, at: Position) -> Option<Constant> {
        let Instruction::Constant { kind, .. } = code_of(method).decoded_version().body[at] else { return None };
        Some(match self.operand(method, at)? {
            Operand::Mirror(class) => Constant::Object(self.mirror(class_id(class))),
            Operand::Loaded(Loaded::Object(object)) => Constant::Object(self.root_id(object)),
            Operand::Loaded(&Loaded::Primitive(bits)) => {
                self.running(|thread| self.constant(thread, Value::primitive(kind, bits)))
            }
            _ => Constant::Null,
        })
    }

    fn catch_class(&self, method: MethodId, index: u16) -> Option<ClassId> {
        self.catch_classes.get((method, index), || code_of(method).constants().peek_catch_type(index).map(class_id))
    }

    fn value_locals(&self, method: MethodId, at: Position) -> Vec<(u16, ClassId)> {
        self.value_locals.get((method, at), || facts::value_locals(code_of(method), at))
    }

    fn select(&self, receiver: ClassId, method: MethodId) -> Option<MethodId> {
        class_of(receiver).select(method_of(method)).ok().map(method_id)
    }

    fn unique_target(&self, receiver: ClassId, method: MethodId) -> Option<MethodId> {
        let search = |_: &Thread| {
            hierarchy::unique_target(class_of(receiver), method_of(method)).inspect(|it| self.pin(it.class()))
        };
        self.unique_targets.get((receiver, method), || self.running(search).map(method_id))
    }

    fn mirror(&self, class: ClassId) -> ObjectId {
        self.mirrors.get(class, || self.running(|thread| self.object_id(thread, class_of(class).mirror(thread))))
    }

    fn mirrored_class(&self, object: ObjectId) -> Option<ClassId> {
        self.with_object(object, |_, object| mirror::try_class_of(object))
            .filter(|class| class.kind() == Kind::Reference)
            .map(class_id)
    }

    fn array_class_for(&self, mirror: ObjectId) -> Option<ClassId> {
        self.array_class(self.with_object(mirror, |_, object| mirror::try_class_of(object)).map(class_id)?)
    }

    fn box_cache(&self, class: ClassId) -> Option<(ObjectId, i32)> {
        let find = |thread: &Thread| {
            boxing::cache(thread, class_of(class)).map(|(boxes, first)| (self.object_id(thread, boxes), first))
        };
        self.box_caches.get(class, || self.running(find))
    }

    fn object_class(&self, object: ObjectId) -> ClassId {
        self.with_object(object, |_, object| class_id(object.class()))
    }

    fn array_length(&self, array: ObjectId) -> i32 {
        self.with_object(array, |_, array| array.array_length().unwrap_or(0) as i32)
    }

    fn read_field(&self, object: ObjectId, field: &FieldInfo) -> Option<Constant> {
        self.field_values.get((object, field.holder, field.offset), || {
            let mut declared = class_of(field.holder).fields().iter();
            let whole =
                declared.find(|it| !it.is_flat() && it.is_static() == field.is_static && it.offset() == field.offset);
            self.with_object(object, |thread, object| {
                let value = match whole {
                    Some(field) => field.belongs_to(object).then(|| field.read(thread, object)),
                    // SAFETY: the facts are those of a part of the holder's instances.
                    None => object
                        .is_instance_of(class_of(field.holder))
                        .then(|| unsafe { parts::read(thread, object, field.offset as usize, field.declared.kind) }),
                };
                value.map(|value| self.constant(thread, value))
            })
        })
    }

    fn read_element(&self, array: ObjectId, index: i32) -> Option<Constant> {
        self.elements.get((array, index), || {
            self.with_object(array, |thread, array| {
                let index = usize::try_from(index).ok().filter(|&index| index < array.array_length().unwrap_or(0))?;
                (!array.has_value_places()).then(|| self.constant(thread, array.read_element(thread, index)))
            })
        })
    }

    fn handle_target(&self, handle_or_member: ObjectId) -> Option<(MethodId, Dispatch)> {
        self.handle_targets.get(handle_or_member, || {
            let (method, dispatch) = self.with_object(handle_or_member, |_, object| {
                vm().library.handle_target(object).inspect(|(method, _)| self.pin(method.class()))
            })?;
            Some((method_id(method), dispatch))
        })
    }

    fn call_site_target(&self, site: ObjectId) -> Option<ObjectId> {
        self.call_site_targets.get(site, || {
            self.with_object(site, |thread, site| {
                vm().jit.call_sites.steady_target(thread, site).map(|target| self.object_id(thread, target))
            })
        })
    }

    fn context(&self, method: MethodId, caller: Option<(ProfileContext, Position)>) -> ProfileContext {
        self.contexts.get((method, caller), || {
            let (method, caller) = (code_of(method), caller.filter(|_| self.shown == Profiles::Trusted));
            let own = caller.and_then(|(caller, at)| profile_of(caller).context_of(method, at));
            ProfileContext(own.map_or_else(|| method.decoded_version().profile.base(), |it| it.profile.base()))
        })
    }

    fn narrowed_calls(&self, context: ProfileContext) -> f32 {
        let count = |_| self.narrowed_calls.get(context, || profile_of(context).narrowed_calls());
        self.invocations(context).map_or(0.0, count)
    }

    fn invocations(&self, context: ProfileContext) -> Option<u32> {
        let version = method_of_context(context).decoded_version();
        self.invocations.get(context, || {
            (self.shown == Profiles::Trusted && vm().jit.policy.is_mature(version))
                .then(|| profile_of(context).count(Counter::Invocations))
        })
    }

    fn profile(&self, context: ProfileContext, at: Position) -> Option<Profile> {
        let version = method_of_context(context).decoded_version();
        self.invocations(context)?;
        let snapshot = |profile: &MethodProfile| profile.snapshot(&version.body, at);
        let read = || snapshot(profile_of(context)).filter(has_enough_samples).or_else(|| snapshot(&version.profile));
        self.profiles.get((context, at), || self.with_classes(read, profiled_classes))
    }

    fn parameter_classes(&self, context: ProfileContext) -> SoleClasses {
        let classes = |_| {
            self.parameter_classes.get(context, || {
                self.with_classes(
                    || profile_of(context).sole_classes(None),
                    |sole| sole.iter().map(|it| it.1).collect(),
                )
            })
        };
        self.invocations(context).map(classes).unwrap_or_default()
    }

    fn has_trapped(&self, context: ProfileContext, at: Position, reason: TrapReason) -> bool {
        self.traps.get((context, at, reason), || {
            let shared = &method_of_context(context).decoded_version().profile;
            self.shown == Profiles::Trusted
                && (profile_of(context).has_trapped(at, reason)
                    || !depends_on_caller(reason) && shared.has_trapped(at, reason))
        })
    }
}
