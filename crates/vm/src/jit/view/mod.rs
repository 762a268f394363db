//! The VM as the compiler sees it.
//!
//! The compiler thread is not running while it compiles, so it never holds up a safepoint. It runs only for the moment of
//! a question about the heap. The program goes on meanwhile, so every answer that could change is remembered.

mod facts;
pub(super) mod merging;
mod names;
pub(crate) mod parts;

pub(super) use names::Names;

use super::hierarchy;
use super::stored::{Recall, Slot, StoredProfile};
use super::symbols::{Profiled, Symbols};
use crate::class::Loaded;
use crate::code::{Counter, MethodProfile, Operand, Version};
use crate::lang::{boxing, known, mirror, reference, vectors};
use crate::{Class, Field, Held, Method, Obj, Thread, Value, vm};
use longship_abi::ImplicitException;
use longship_classfile::{Instruction, Kind, Position};
use longship_compiler::interface::Layouts;
use longship_compiler::interface::{
    CallTarget, ClassId, ClassInfo, Constant, Convention, Dispatch, FieldInfo, KnownClass, KnownField, MethodId,
    MethodInfo, ObjectId, Profile, ProfileContext, SoleClasses, TrapReason, VmView,
};
use rustc_hash::FxHashMap;
use std::cell::{Cell, Ref, RefCell};
use std::hash::Hash;
use std::rc::Rc;

/// It is the first to get an id.
pub(super) const ROOT: MethodId = MethodId(0);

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
    pub recall: Cell<Recall>,
    names: RefCell<Names>,
    classes: Memo<ClassId, Rc<ClassInfo>>,
    exception_classes: Memo<ImplicitException, Option<ClassId>>,
    array_classes: Memo<ClassId, Option<ClassId>>,
    methods: Memo<MethodId, Rc<MethodInfo>>,
    operands: Memo<(MethodId, Position), Option<Operand<'static>>>,
    fields: Memo<*const Field, Rc<FieldInfo>>,
    library_classes: Memo<String, Option<&'static Class>>,
    parts: Memo<(*const Field, u32), Rc<FieldInfo>>,
    conventions: Memo<MethodId, Option<Convention>>,
    catch_classes: Memo<(MethodId, u16), Option<ClassId>>,
    value_locals: Memo<(MethodId, Position), Vec<(u16, ClassId)>>,
    unique_targets: Memo<(ClassId, MethodId), Option<MethodId>>,
    sole_implementors: Memo<ClassId, Option<ClassId>>,
    mirrors: Memo<ClassId, ObjectId>,
    field_values: Memo<(ObjectId, ClassId, u32), Option<Constant>>,
    elements: Memo<(ObjectId, i32), Option<Constant>>,
    handle_targets: Memo<ObjectId, Option<(MethodId, Dispatch)>>,
    box_caches: Memo<ClassId, Option<(ObjectId, i32)>>,
    call_site_targets: Memo<ObjectId, Option<ObjectId>>,
    parameter_classes: Memo<ProfileContext, SoleClasses>,
    contexts: Memo<(MethodId, Option<(ProfileContext, Position)>), ProfileContext>,
    recalled: Memo<*const Version, Option<Rc<StoredProfile>>>,
    narrowed_calls: Memo<ProfileContext, f32>,
    invocations: Memo<ProfileContext, Option<u32>>,
    profiles: Memo<(ProfileContext, Position), Option<Profile>>,
    layouts: Memo<(ProfileContext, Position), Layouts>,
    traps: Memo<(ProfileContext, Position, TrapReason), bool>,
}

/// With fewer samples than this, a context's record gives way to the shared one.
const ENOUGH: u64 = 100;

/// Contexts have few samples. Once so many speculations on them have failed in a method's code, it is ready for all that the shared
/// profiles have seen, or it would be compiled again for each rarity in each context.
const TOLERATED_CONTEXT_TRAPS: u32 = 2;

/// Whether a context's record says more than the shared one. A call's count is of use only beside the context's own entries.
fn has_enough_samples(profile: &Profile) -> bool {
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
    /// Runs `compile` with a new view and the id of `root`. Returns its result, and all that it has seen.
    pub fn open<R>(
        thread: &mut Thread,
        root: &'static Method,
        profiles: Profiles,
        compile: impl FnOnce(&Self, MethodId) -> R,
    ) -> (R, Names) {
        let view = Self { shown: profiles, ..Self::default() };
        let root = view.method_id(root);
        let result = thread.blocking(|| compile(&view, root));
        (result, view.names.into_inner())
    }

    /// No question may be asked while the result lives.
    pub fn symbols(&self) -> Ref<'_, Symbols> {
        Ref::map(self.names.borrow(), |names| &names.symbols)
    }

    pub fn class_id(&self, class: &Class) -> ClassId {
        self.names.borrow_mut().class(class)
    }

    fn method_id(&self, method: &Method) -> MethodId {
        self.names.borrow_mut().method(method)
    }

    fn object_id(&self, thread: &Thread, object: Obj<'_>) -> ObjectId {
        self.names.borrow_mut().object(thread, object)
    }

    fn class_of(&self, class: ClassId) -> &'static Class {
        self.symbols().class(class)
    }

    fn method_of(&self, method: MethodId) -> &'static Method {
        self.symbols().method(method)
    }

    fn code_of(&self, method: MethodId) -> &'static Method {
        self.symbols().code(method)
    }

    fn profile_of(&self, context: ProfileContext) -> Profiled {
        self.symbols().profile(context)
    }

    pub fn running<R>(&self, question: impl FnOnce(&Thread) -> R) -> R {
        // SAFETY: a view is reachable only inside `open`'s `blocking`, and no question calls another while it runs.
        unsafe { Thread::reenter(|thread| thread.scope(|thread| question(thread))) }
    }

    fn with_object<R>(&self, id: ObjectId, question: impl FnOnce(&Thread, Obj<'_>) -> R) -> R {
        self.running(|thread| {
            let object = self.names.borrow().objects[id.0 as usize].get(thread);
            question(thread, object)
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
        let is_initialized = self.class(self.class_id(field.class())).is_initialized;
        self.fields.get(field, || Rc::new(facts::of_field(self, field, is_initialized)))
    }

    pub fn field_of_library(&self, class: &str, name: &str) -> Option<Rc<FieldInfo>> {
        let class = self.library_classes.get(class.into(), || vm().classes.boot_loader().find_loaded(class.into()))?;
        class.fields().iter().find(|field| field.name() == name).map(|field| self.field(field))
    }

    pub fn read_slot(&self, object: ObjectId, field: Slot) -> Option<Constant> {
        self.field_values.get((object, field.holder, field.offset), || {
            let mut declared = self.class_of(field.holder).fields().iter();
            let whole =
                declared.find(|it| !it.is_flat() && it.is_static() == field.is_static && it.offset() == field.offset);
            self.with_object(object, |thread, object| {
                let value = match whole {
                    Some(field) => field.belongs_to(object).then(|| field.read(thread, object)),
                    // SAFETY: the facts are those of a part of the holder's instances.
                    None => object
                        .is_instance_of(self.class_of(field.holder))
                        .then(|| unsafe { parts::read(thread, object, field.offset as usize, field.kind) }),
                };
                value.map(|value| self.constant(thread, value))
            })
        })
    }

    pub fn has_met_restless_sites(&self) -> bool {
        !self.names.borrow().restless_sites.is_empty()
    }

    /// What earlier runs add to the method's shared profile.
    fn recalled(&self, version: &'static Version) -> Option<Rc<StoredProfile>> {
        self.recalled.get(version, || vm().jit.stored.profiles.recall(version, self.recall.get()).map(Rc::new))
    }

    fn distrusts_contexts(&self) -> bool {
        let root = self.code_of(ROOT).decoded_version();
        root.tiering.context_traps() + self.recalled(root).map_or(0, |it| it.context_traps) >= TOLERATED_CONTEXT_TRAPS
    }

    fn operand(&self, method: MethodId, at: Position) -> Option<Operand<'static>> {
        self.operands.get((method, at), || self.code_of(method).decoded_version().peek(at))
    }
}

impl VmView for View {
    fn class(&self, class: ClassId) -> Rc<ClassInfo> {
        self.classes.get(class, || Rc::new(facts::of_class(self, self.class_of(class))))
    }

    fn known_class(&self, class: KnownClass) -> ClassId {
        self.class_id(match class {
            KnownClass::Object => known::OBJECT.loaded(),
            KnownClass::Class => known::CLASS.loaded(),
            KnownClass::Thread => known::THREAD.loaded(),
            KnownClass::Throwable => known::THROWABLE.loaded(),
            KnownClass::PrimitiveArray(kind) => vm().classes.primitive_array(kind),
        })
    }

    fn is_subtype(&self, sub: ClassId, sup: ClassId) -> bool {
        self.class_of(sub).is_subtype_of(self.class_of(sup))
    }

    fn exception_class(&self, exception: ImplicitException) -> Option<ClassId> {
        self.exception_classes.get(exception, || known::class_of(exception).if_loaded().map(|it| self.class_id(it)))
    }

    fn array_class(&self, component: ClassId) -> Option<ClassId> {
        self.array_classes
            .get(component, || self.class_of(component).existing_array_class().map(|it| self.class_id(it)))
    }

    fn method(&self, method: MethodId) -> Rc<MethodInfo> {
        self.methods.get(method, || Rc::new(facts::of_method(self, self.code_of(method))))
    }

    fn convention(&self, method: MethodId) -> Option<Convention> {
        self.conventions.get(method, || {
            let convention = self.method_of(method).convention()?;
            let parameters = convention.parameters.into_iter().map(|(index, class)| (index, self.class_id(class)));
            Some(Convention { parameters: parameters.collect(), result: convention.result.map(|it| self.class_id(it)) })
        })
    }

    fn class_at(&self, method: MethodId, at: Position) -> Option<ClassId> {
        if let Operand::Class(class) = self.operand(method, at)? { Some(self.class_id(class)) } else { None }
    }

    fn field_at(&self, method: MethodId, at: Position) -> Option<Rc<FieldInfo>> {
        let Operand::Field(field) = self.operand(method, at)? else { return None };
        // Tier 0 watches over a strict static field while its class is initialized.
        let is_watched =
            field.is_strict() && field.is_static() && !self.class(self.class_id(field.class())).is_initialized;
        (!is_watched).then(|| self.field(field))
    }

    fn known_field(&self, field: KnownField) -> Option<Rc<FieldInfo>> {
        let (class, name) = match field {
            KnownField::MirrorHub => (known::CLASS.loaded(), mirror::HUB_FIELD),
            KnownField::ComponentType => (known::CLASS.loaded(), "componentType"),
            KnownField::Referent => (reference::REFERENCE.loaded(), "referent"),
            KnownField::Payload => return vectors::payload_field().map(|field| self.field(field)),
        };
        class.fields().iter().find(|field| field.name() == name).map(|field| self.field(field))
    }

    fn library_field(&self, class: &'static str, name: &'static str) -> Option<Rc<FieldInfo>> {
        self.field_of_library(class, name)
    }

    fn field_at_offset(&self, class: ClassId, is_static: bool, offset: u32) -> Option<Rc<FieldInfo>> {
        let holders = self.class_of(class).ancestry().take(if is_static { 1 } else { usize::MAX });
        let mut fields = holders.flat_map(|holder| holder.fields());
        let whole = fields.find(|field| field.is_static() == is_static && field.marked_offset() == offset);
        whole.map(|field| self.field(field)).or_else(|| {
            let parts =
                if is_static || !vm().flags.enable_preview { Vec::new() } else { parts::of(self.class_of(class)) };
            let part = parts.into_iter().find(|part| part.offset == offset)?;
            let facts = || Rc::new(part.facts(self));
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
            method: self.method_id(call.method),
            dispatch: call.dispatch,
            appendix: call.appendix.map(|appendix| self.root_id(appendix)),
            receiver_check: call.receiver_check.map(|it| self.class_id(it)),
        })
    }

    fn constant_at(&self, method: MethodId, at: Position) -> Option<Constant> {
        let Instruction::Constant { kind, .. } = self.code_of(method).decoded_version().body[at] else { return None };
        Some(match self.operand(method, at)? {
            Operand::Mirror(class) => Constant::Object(self.mirror(self.class_id(class))),
            Operand::Loaded(Loaded::Object(object)) => Constant::Object(self.root_id(object)),
            Operand::Loaded(&Loaded::Primitive(bits)) => {
                self.running(|thread| self.constant(thread, Value::primitive(kind, bits)))
            }
            _ => Constant::Null,
        })
    }

    fn catch_class(&self, method: MethodId, index: u16) -> Option<ClassId> {
        self.catch_classes.get((method, index), || {
            self.code_of(method).constants().peek_catch_type(index).map(|it| self.class_id(it))
        })
    }

    fn value_locals(&self, method: MethodId, at: Position) -> Vec<(u16, ClassId)> {
        self.value_locals.get((method, at), || facts::value_locals(self, self.code_of(method), at))
    }

    fn select(&self, receiver: ClassId, method: MethodId) -> Option<MethodId> {
        self.class_of(receiver).select(self.method_of(method)).ok().map(|it| self.method_id(it))
    }

    fn unique_target(&self, receiver: ClassId, method: MethodId) -> Option<MethodId> {
        let search = |_: &Thread| {
            hierarchy::unique_target(self.class_of(receiver), self.method_of(method)).map(|it| self.method_id(it))
        };
        self.unique_targets.get((receiver, method), || self.running(search))
    }

    fn sole_implementor(&self, interface: ClassId) -> Option<ClassId> {
        let find = |_: &Thread| self.class_of(interface).family.sole_implementor().map(|it| self.class_id(it));
        self.sole_implementors.get(interface, || self.running(find))
    }

    fn mirror(&self, class: ClassId) -> ObjectId {
        self.mirrors.get(class, || self.running(|thread| self.object_id(thread, self.class_of(class).mirror(thread))))
    }

    fn mirrored_class(&self, object: ObjectId) -> Option<ClassId> {
        self.with_object(object, |_, object| {
            mirror::try_class_of(object).filter(|class| class.kind() == Kind::Reference).map(|it| self.class_id(it))
        })
    }

    fn array_class_for(&self, mirror: ObjectId) -> Option<ClassId> {
        self.array_class(
            self.with_object(mirror, |_, object| mirror::try_class_of(object).map(|it| self.class_id(it)))?,
        )
    }

    fn box_cache(&self, class: ClassId) -> Option<(ObjectId, i32)> {
        let find = |thread: &Thread| {
            boxing::cache(thread, self.class_of(class)).map(|(boxes, first)| (self.object_id(thread, boxes), first))
        };
        self.box_caches.get(class, || self.running(find))
    }

    fn object_class(&self, object: ObjectId) -> ClassId {
        self.with_object(object, |_, object| self.class_id(object.class()))
    }

    fn array_length(&self, array: ObjectId) -> i32 {
        self.with_object(array, |_, array| array.array_length().unwrap_or(0) as i32)
    }

    fn read_field(&self, object: ObjectId, field: &FieldInfo) -> Option<Constant> {
        self.read_slot(object, field.into())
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
            self.with_object(handle_or_member, |_, object| {
                vm().library.handle_target(object).map(|(method, dispatch)| (self.method_id(method), dispatch))
            })
        })
    }

    fn call_site_target(&self, site: ObjectId) -> Option<ObjectId> {
        self.call_site_targets.get(site, || {
            self.with_object(site, |thread, site| {
                let target =
                    vm().jit.call_sites.steady_target(thread, site, &mut self.names.borrow_mut().restless_sites);
                target.map(|target| self.object_id(thread, target))
            })
        })
    }

    fn context(&self, method: MethodId, caller: Option<(ProfileContext, Position)>) -> ProfileContext {
        self.contexts.get((method, caller), || {
            let version = self.code_of(method).decoded_version();
            let caller = caller.filter(|_| self.shown == Profiles::Trusted);
            let own = caller.and_then(|(caller, at)| self.profile_of(caller).profile.context_of(version.method, at));
            self.names
                .borrow_mut()
                .profile(Profiled { version, profile: own.map_or(&version.profile, |it| &it.profile) })
        })
    }

    fn narrowed_calls(&self, context: ProfileContext) -> f32 {
        let count = |_| self.narrowed_calls.get(context, || self.profile_of(context).profile.narrowed_calls());
        self.invocations(context).map_or(0.0, count)
    }

    fn invocations(&self, context: ProfileContext) -> Option<u32> {
        let Profiled { version, profile } = self.profile_of(context);
        self.invocations.get(context, || {
            let recalled = self.recalled(version);
            let is_mature = recalled.is_some() || vm().jit.policy.is_mature(version);
            let earlier = recalled.filter(|_| self.profile_of(context).is_shared()).map_or(0, |it| it.invocations);
            (self.shown == Profiles::Trusted && is_mature)
                .then(|| profile.count(Counter::Invocations).saturating_add(earlier))
        })
    }

    fn profile(&self, context: ProfileContext, at: Position) -> Option<Profile> {
        let (profiled, entries) = (self.profile_of(context), self.invocations(context)?);
        let (version, recalled) = (profiled.version, self.recalled(profiled.version));
        let read = |thread: &Thread| {
            let snapshot =
                |profile: &MethodProfile| profile.snapshot(thread, &version.body, at, &|it| self.class_id(it));
            let shared = || {
                let mut shared = snapshot(&version.profile)?;
                recalled.as_ref().inspect(|earlier| earlier.add_to(thread, self, at, &mut shared));
                Some(shared)
            };
            let own = (!profiled.is_shared()).then(|| snapshot(profiled.profile)).flatten().filter(has_enough_samples);
            let mut profile = match own {
                Some(mut own) if self.distrusts_contexts() => {
                    merging::Merger::AS_RARITIES.merge(&mut own, &shared()?);
                    own
                }
                own => own.or_else(shared)?,
            };
            self.code_of(ROOT).decoded_version().tiering.with_lessons(|lessons| {
                lessons.amend(&mut profile, (version.method, at), entries, |it| self.class_id(it))
            });
            Some(profile)
        };
        self.profiles.get((context, at), || self.running(read))
    }

    fn layouts(&self, context: ProfileContext, at: Position) -> Layouts {
        let Profiled { version, profile } = self.profile_of(context);
        let read = |thread: &Thread| {
            let of = |profile: &MethodProfile| profile.layouts(thread, &version.body, at, &|it| self.class_id(it));
            Some(of(profile)).filter(|own| own.total() >= ENOUGH).unwrap_or_else(|| of(&version.profile))
        };
        self.invocations(context).map(|_| self.layouts.get((context, at), || self.running(read))).unwrap_or_default()
    }

    fn parameter_classes(&self, context: ProfileContext) -> SoleClasses {
        let read =
            |thread: &Thread| self.profile_of(context).profile.sole_classes(thread, None, &|it| self.class_id(it));
        let classes = |_| self.parameter_classes.get(context, || self.running(read));
        self.invocations(context).map(classes).unwrap_or_default()
    }

    fn has_trapped(&self, context: ProfileContext, at: Position, reason: TrapReason) -> bool {
        self.traps.get((context, at, reason), || {
            let profiled @ Profiled { version, profile } = self.profile_of(context);
            let in_shared = || {
                version.profile.has_trapped(at, reason)
                    || self.recalled(version).is_some_and(|it| it.has_trapped(at, reason))
            };
            self.shown == Profiles::Trusted
                && (profile.has_trapped(at, reason)
                    || (profiled.is_shared() || !depends_on_caller(reason)) && in_shared())
        })
    }
}
