//! Answers in a form that two runs can compare.
//!
//! A VM comes to know more as it runs: classes load and are initialized, and constants are resolved. Code stays right through all that,
//! so an old answer holds if the new one says the same or more.

use super::questions::{Id, Question};
use crate::jit::view::View;
use longship_compiler::interface::*;
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Answer {
    /// Of all that has to be the same.
    pub digest: u64,
    /// A bit for each thing that stays true once it is.
    pub progress: u8,
    /// The ids in it. One is absent where a class is not loaded yet.
    pub ids: SmallVec<[Option<Id>; 4]>,
}

impl Answer {
    fn of(plain: impl Serialize, ids: impl IntoIterator<Item = Option<Id>>) -> Self {
        let bytes: SmallVec<[u8; 256]> = postcard::to_extend(&plain, SmallVec::new()).expect("it is plain data");
        Self { digest: longship_cache::digest(&bytes), progress: 0, ids: ids.into_iter().collect() }
    }

    fn with_progress(self, bits: &[bool]) -> Self {
        Self { progress: bits.iter().fold(0, |all, &bit| all << 1 | u8::from(bit)), ..self }
    }

    fn of_id(id: Option<Id>) -> Self {
        Self::of(id.is_some(), [id])
    }
}

/// An id is numbered by the compilation, so it takes no part in a digest.
const SOME_CLASS: ClassId = ClassId(0);

fn class(id: ClassId) -> Option<Id> {
    Some(Id::Class(id))
}

fn declared(declared: &DeclaredType) -> Option<Id> {
    declared.class.map(Id::Class)
}

fn kind_only(declared: DeclaredType) -> DeclaredType {
    DeclaredType { class: None, ..declared }
}

fn of_class(info: &ClassInfo) -> Answer {
    // A hidden class's name ends in its address, and so does that of its arrays.
    let name = info.name.rsplit_once("+0x").map_or(&*info.name, |(base, _)| base).to_owned();
    let plain = ClassInfo {
        name,
        superclass: info.superclass.map(|_| SOME_CLASS),
        is_initialized: false,
        component: info.component.map(kind_only),
        value_fields: info.value_fields.clone(),
        variants: Vec::new(),
        ..*info
    };
    let ids = [info.superclass.map(Id::Class), info.component.as_ref().and_then(declared)];
    Answer::of(plain, ids.into_iter().chain(info.variants.iter().copied().map(class)))
        .with_progress(&[info.is_initialized])
}

fn of_method(view: &View, id: MethodId) -> Answer {
    let info = view.method(id);
    let plain = MethodInfo {
        holder: SOME_CLASS,
        parameters: Vec::new(),
        result: kind_only(info.result),
        body: None,
        finalizer: info.finalizer.map(|_| MethodId(0)),
        name: info.name.clone(),
        descriptor: info.descriptor.clone(),
        ..*info
    };
    let ids = [class(info.holder), declared(&info.result), info.finalizer.map(Id::Method)];
    let file = view.symbols().method(id).class().digest();
    Answer::of((plain, file), ids.into_iter().chain(info.parameters.iter().map(declared)))
        .with_progress(&[info.body.is_some()])
}

fn of_field(info: &FieldInfo) -> Answer {
    let flat = info.flat.map(|flat| match flat {
        Flat::Packed(_) => Flat::Packed(SOME_CLASS),
        Flat::Pair(_) => Flat::Pair(SOME_CLASS),
        Flat::Spread(_) => Flat::Spread(SOME_CLASS),
    });
    let (holder, name) = (SOME_CLASS, info.name.clone());
    let plain = FieldInfo {
        holder,
        name,
        declared: kind_only(info.declared),
        flat,
        is_constant: false,
        is_stable: false,
        ..*info
    };
    let ids = [class(info.holder), declared(&info.declared), info.flat.map(Flat::class).map(Id::Class)];
    Answer::of(plain, ids).with_progress(&[info.is_constant, info.is_stable])
}

fn of_constant(constant: Option<Constant>) -> Answer {
    match constant {
        Some(Constant::Object(object)) => Answer::of(Some(Constant::Object(ObjectId(0))), [Some(Id::Object(object))]),
        _ => Answer::of(constant, []),
    }
}

fn of_convention(Convention { parameters, result }: Convention) -> Answer {
    let indices: Vec<_> = parameters.iter().map(|parameter| parameter.0).collect();
    let ids = parameters.iter().map(|parameter| class(parameter.1)).chain([result.map(Id::Class)]);
    Answer::of((indices, result.is_some()), ids)
}

fn of_call(CallTarget { method, dispatch, appendix, receiver_check }: CallTarget) -> Answer {
    let ids = [Some(Id::Method(method)), appendix.map(Id::Object), receiver_check.map(Id::Class)];
    Answer::of((dispatch, ids.map(|id| id.is_some())), ids)
}

/// Returns nothing where the VM does not know yet.
pub(super) fn ask(view: &View, question: Question<'_>) -> Option<Answer> {
    use Question::*;
    let a_class = |id| Answer::of_id(class(id));
    Some(match question {
        Class(id) => of_class(&view.class(id)),
        KnownClass(known) => a_class(view.known_class(known)),
        IsSubtype(sub, sup) => Answer::of(view.is_subtype(sub, sup), []),
        ExceptionClass(exception) => a_class(view.exception_class(exception)?),
        ArrayClass(component) => a_class(view.array_class(component)?),
        Method(id) => of_method(view, id),
        Convention(method) => of_convention(view.convention(method)?),
        KnownField(known) => of_field(&*view.known_field(known)?),
        LibraryField(holder, name) => of_field(&*view.field_of_library(holder, name)?),
        FieldAtOffset(holder, is_static, offset) => {
            view.field_at_offset(holder, is_static, offset).map_or_else(Answer::default, |field| of_field(&field))
        }
        ClassAt(method, at) => a_class(view.class_at(method, at)?),
        FieldAt(method, at) => of_field(&*view.field_at(method, at)?),
        CallAt(method, at) => of_call(view.call_at(method, at)?),
        ConstantAt(method, at) => of_constant(Some(view.constant_at(method, at)?)),
        CatchClass(method, index) => a_class(view.catch_class(method, index)?),
        ValueLocals(method, at) => {
            let (slots, classes): (Vec<_>, Vec<_>) = view.value_locals(method, at).into_iter().unzip();
            Some(Answer::of(&slots, classes.into_iter().map(class))).filter(|_| !slots.is_empty())?
        }
        Select(receiver, method) => Answer::of_id(view.select(receiver, method).map(Id::Method)),
        UniqueTarget(receiver, method) => Answer::of_id(Some(Id::Method(view.unique_target(receiver, method)?))),
        Mirror(id) => Answer::of_id(Some(Id::Object(view.mirror(id)))),
        MirroredClass(object) => Answer::of_id(view.mirrored_class(object).map(Id::Class)),
        ArrayClassFor(mirror) => a_class(view.array_class_for(mirror)?),
        BoxCache(id) => view.box_cache(id).map(|(boxes, first)| Answer::of(first, [Some(Id::Object(boxes))]))?,
        ObjectClass(object) => a_class(view.object_class(object)),
        ArrayLength(array) => Answer::of(view.array_length(array), []),
        ReadField(object, slot) => {
            let value = view.read_slot(object, slot);
            let is_zero = matches!(value, Some(Constant::Null | Constant::Int(0) | Constant::Long(0)));
            (!(slot.is_lazy && is_zero)).then(|| of_constant(value))?
        }
        ReadElement(array, index) => of_constant(view.read_element(array, index)),
        HandleTarget(handle) => {
            let target = view.handle_target(handle);
            Answer::of(target.map(|it| it.1), [target.map(|it| Id::Method(it.0))])
        }
        CallSiteTarget(site) => Answer::of_id(Some(Id::Object(view.call_site_target(site)?))),
    })
}
