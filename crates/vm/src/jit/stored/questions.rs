//! The questions whose answers are facts, and a view that notes which of them a compilation asks.
//!
//! The others are about profiles. Any answer to those gives code that is right.

use super::privacy::Privacy;
use crate::jit::view::View;
use longship_abi::{Dispatch, ImplicitException};
use longship_classfile::{Kind, Position};
use longship_compiler::interface::*;
use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};
use std::cell::{Cell, RefCell};
use std::rc::Rc;

/// What [`View::read_slot`] needs of a field.
#[derive(Copy, Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(in crate::jit) struct Slot {
    pub holder: ClassId,
    pub is_static: bool,
    pub offset: u32,
    pub kind: Kind,
    /// Whether a zero in it only means that it has not been set yet.
    pub is_lazy: bool,
}

impl From<&FieldInfo> for Slot {
    fn from(field: &FieldInfo) -> Self {
        let FieldInfo { holder, is_static, offset, .. } = *field;
        Self { holder, is_static, offset, kind: field.declared.kind, is_lazy: field.is_stable && !field.is_constant }
    }
}

/// Each stands for the method of [`VmView`] with its name.
#[derive(Copy, Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(super) enum Question<'n> {
    Class(ClassId),
    KnownClass(KnownClass),
    IsSubtype(ClassId, ClassId),
    ExceptionClass(ImplicitException),
    ArrayClass(ClassId),
    Method(MethodId),
    Convention(MethodId),
    KnownField(KnownField),
    LibraryField(&'n str, &'n str),
    FieldAtOffset(ClassId, bool, u32),
    ClassAt(MethodId, Position),
    FieldAt(MethodId, Position),
    CallAt(MethodId, Position),
    ConstantAt(MethodId, Position),
    CatchClass(MethodId, u16),
    ValueLocals(MethodId, Position),
    Select(ClassId, MethodId),
    UniqueTarget(ClassId, MethodId),
    Mirror(ClassId),
    MirroredClass(ObjectId),
    ArrayClassFor(ObjectId),
    BoxCache(ClassId),
    ObjectClass(ObjectId),
    ArrayLength(ObjectId),
    ReadField(ObjectId, Slot),
    ReadElement(ObjectId, i32),
    HandleTarget(ObjectId),
    CallSiteTarget(ObjectId),
}

#[derive(Copy, Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(super) enum Id {
    Class(ClassId),
    Method(MethodId),
    Object(ObjectId),
}

impl Question<'_> {
    /// The same about other ids, unless `rename` has none for one of them.
    pub fn renamed(mut self, mut rename: impl FnMut(Id) -> Option<u32>) -> Option<Self> {
        use Question::*;
        let (classes, method, object) = match &mut self {
            KnownClass(_) | ExceptionClass(_) | KnownField(_) | LibraryField(..) => ([None, None], None, None),
            Class(class) | ArrayClass(class) | FieldAtOffset(class, ..) | Mirror(class) | BoxCache(class) => {
                ([Some(class), None], None, None)
            }
            IsSubtype(sub, sup) => ([Some(sub), Some(sup)], None, None),
            Select(class, method) | UniqueTarget(class, method) => ([Some(class), None], Some(method), None),
            Method(method)
            | Convention(method)
            | ClassAt(method, _)
            | FieldAt(method, _)
            | CallAt(method, _)
            | ConstantAt(method, _)
            | CatchClass(method, _)
            | ValueLocals(method, _) => ([None, None], Some(method), None),
            MirroredClass(object)
            | ArrayClassFor(object)
            | ObjectClass(object)
            | ArrayLength(object)
            | ReadElement(object, _)
            | HandleTarget(object)
            | CallSiteTarget(object) => ([None, None], None, Some(object)),
            ReadField(object, slot) => ([Some(&mut slot.holder), None], None, Some(object)),
        };
        for class in classes.into_iter().flatten() {
            class.0 = rename(Id::Class(*class))?;
        }
        if let Some(method) = method {
            method.0 = rename(Id::Method(*method))?;
        }
        if let Some(object) = object {
            object.0 = rename(Id::Object(*object))?;
        }
        Some(self)
    }
}

pub(in crate::jit) struct Listener<'v> {
    view: &'v View,
    asked: RefCell<Asked>,
    /// Present if the compiler is not told the numbers that would keep its code from being stored.
    discretion: Option<RefCell<Privacy>>,
    has_withheld: Cell<bool>,
}

#[derive(Default)]
struct Asked {
    in_order: Vec<Question<'static>>,
    all: FxHashSet<Question<'static>>,
}

impl<'v> Listener<'v> {
    pub fn new(view: &'v View, is_discreet: bool) -> Self {
        let discretion = is_discreet.then(RefCell::default);
        Self { view, asked: RefCell::default(), discretion, has_withheld: Cell::new(false) }
    }

    pub fn has_withheld(&self) -> bool {
        self.has_withheld.get()
    }

    fn admits(&self, question: Question<'_>) -> bool {
        self.discretion.as_ref().is_none_or(|privacy| privacy.borrow_mut().admits(self.view, question))
    }

    /// For a question about a value, which the compiler can also have the code load.
    fn note_unless_private(&self, question: Question<'static>) -> Option<&'v View> {
        let is_admitted = self.admits(question);
        self.has_withheld.set(self.has_withheld.get() || !is_admitted);
        is_admitted.then(|| self.note(question))
    }

    #[inline]
    fn note(&self, question: Question<'static>) -> &'v View {
        let mut asked = self.asked.borrow_mut();
        if asked.all.insert(question) {
            asked.in_order.push(question);
            // It learns from each question which objects are literals.
            self.admits(question);
        }
        self.view
    }

    /// Each once, in the order in which they were first asked.
    pub(super) fn into_questions(self) -> Vec<Question<'static>> {
        self.asked.into_inner().in_order
    }
}

macro_rules! listen {
    ($($name:ident($($argument:ident: $type:ty),+) -> $answer:ty $(= $question:ident)?;)+) => {
        $(listen!(@one $name($($argument: $type),+) -> $answer $(= $question)?);)+
    };
    (@one $name:ident($($argument:ident: $type:ty),+) -> $answer:ty = $question:ident) => {
        fn $name(&self, $($argument: $type),+) -> $answer {
            self.note(Question::$question($($argument.into()),+)).$name($($argument),+)
        }
    };
    (@one $name:ident($($argument:ident: $type:ty),+) -> $answer:ty) => {
        fn $name(&self, $($argument: $type),+) -> $answer {
            self.view.$name($($argument),+)
        }
    };
}

impl VmView for Listener<'_> {
    fn read_field(&self, object: ObjectId, field: &FieldInfo) -> Option<Constant> {
        self.note_unless_private(Question::ReadField(object, field.into()))?.read_field(object, field)
    }

    fn read_element(&self, array: ObjectId, index: i32) -> Option<Constant> {
        self.note_unless_private(Question::ReadElement(array, index))?.read_element(array, index)
    }

    listen! {
        class(class: ClassId) -> Rc<ClassInfo> = Class;
        known_class(class: KnownClass) -> ClassId = KnownClass;
        is_subtype(sub: ClassId, sup: ClassId) -> bool = IsSubtype;
        exception_class(exception: ImplicitException) -> Option<ClassId> = ExceptionClass;
        array_class(component: ClassId) -> Option<ClassId> = ArrayClass;
        method(method: MethodId) -> Rc<MethodInfo> = Method;
        convention(method: MethodId) -> Option<Convention> = Convention;
        known_field(field: KnownField) -> Option<Rc<FieldInfo>> = KnownField;
        library_field(class: &'static str, name: &'static str) -> Option<Rc<FieldInfo>> = LibraryField;
        field_at_offset(class: ClassId, is_static: bool, offset: u32) -> Option<Rc<FieldInfo>> = FieldAtOffset;
        class_at(method: MethodId, at: Position) -> Option<ClassId> = ClassAt;
        field_at(method: MethodId, at: Position) -> Option<Rc<FieldInfo>> = FieldAt;
        call_at(method: MethodId, at: Position) -> Option<CallTarget> = CallAt;
        constant_at(method: MethodId, at: Position) -> Option<Constant> = ConstantAt;
        catch_class(method: MethodId, index: u16) -> Option<ClassId> = CatchClass;
        value_locals(method: MethodId, at: Position) -> Vec<(u16, ClassId)> = ValueLocals;
        select(receiver: ClassId, method: MethodId) -> Option<MethodId> = Select;
        unique_target(receiver: ClassId, method: MethodId) -> Option<MethodId> = UniqueTarget;
        mirror(class: ClassId) -> ObjectId = Mirror;
        mirrored_class(object: ObjectId) -> Option<ClassId> = MirroredClass;
        array_class_for(mirror: ObjectId) -> Option<ClassId> = ArrayClassFor;
        box_cache(class: ClassId) -> Option<(ObjectId, i32)> = BoxCache;
        object_class(object: ObjectId) -> ClassId = ObjectClass;
        array_length(array: ObjectId) -> i32 = ArrayLength;
        handle_target(handle_or_member: ObjectId) -> Option<(MethodId, Dispatch)> = HandleTarget;
        call_site_target(site: ObjectId) -> Option<ObjectId> = CallSiteTarget;

        read_counter(counters: ObjectId, index: i32) -> Option<Constant>;
        sole_implementor(interface: ClassId) -> Option<ClassId>;
        context(method: MethodId, caller: Option<(ProfileContext, Position)>) -> ProfileContext;
        narrowed_calls(context: ProfileContext) -> f32;
        invocations(context: ProfileContext) -> Option<u32>;
        profile(context: ProfileContext, at: Position) -> Option<Profile>;
        layouts(context: ProfileContext, at: Position) -> Layouts;
        parameter_classes(context: ProfileContext) -> SoleClasses;
        has_trapped(context: ProfileContext, at: Position, reason: TrapReason) -> bool;
    }
}
