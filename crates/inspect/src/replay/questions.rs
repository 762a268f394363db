//! The two views that write and read answers.

use super::{BodyPlace, FORMAT, Heading, ReplayFile, VERSION};
use crate::arch::cpu::Cpu;
use base64::prelude::{BASE64_STANDARD, Engine};
use longship_classfile::{Body, Position};
use longship_compiler::interface::ImplicitException;
use longship_compiler::interface::Layouts;
use longship_compiler::interface::*;
use serde::Serialize;
use serde::de::DeserializeOwned;
use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;
use std::sync::Arc;

fn key(question: &str, arguments: impl Serialize) -> String {
    question.to_owned() + &serde_json::to_string(&arguments).expect("ids and positions serialize")
}

/// Passes questions on to another view, and keeps the answers.
pub struct Recorder<'a> {
    view: &'a dyn VmView,
    answers: RefCell<BTreeMap<String, serde_json::Value>>,
    methods_with_code: RefCell<BTreeSet<MethodId>>,
}

impl<'a> Recorder<'a> {
    pub fn new(view: &'a dyn VmView) -> Self {
        Self { view, answers: RefCell::default(), methods_with_code: RefCell::default() }
    }

    fn keep<T: Serialize>(&self, question: &str, arguments: impl Serialize, answer: T) -> T {
        let mut answers = self.answers.borrow_mut();
        answers
            .entry(key(question, arguments))
            .or_insert_with(|| serde_json::to_value(&answer).expect("answers serialize"));
        answer
    }

    /// The text of the replay file. `locate` gives a method's class file and its index there.
    pub fn finish<'b>(
        self,
        request: Request,
        cpu: Cpu,
        outcome: &str,
        locate: impl Fn(MethodId) -> (&'b [u8], usize),
    ) -> String {
        let mut class_files: Vec<&[u8]> = Vec::new();
        let place = |id| {
            let (bytes, method) = locate(id);
            let class_file = class_files.iter().position(|&known| std::ptr::eq(known, bytes)).unwrap_or_else(|| {
                class_files.push(bytes);
                class_files.len() - 1
            });
            (id, BodyPlace { class_file, method })
        };
        let bodies = self.methods_with_code.into_inner().into_iter().map(place).collect();
        let file = ReplayFile {
            heading: Heading { format: FORMAT.into(), version: VERSION },
            outcome: outcome.into(),
            request,
            cpu,
            answers: self.answers.into_inner(),
            bodies,
            class_files: class_files.into_iter().map(|bytes| BASE64_STANDARD.encode(bytes)).collect(),
        };
        serde_json::to_string_pretty(&file).expect("a replay file serializes") + "\n"
    }
}

/// What ends a replay that needs an answer for which there is no such thing as "unknown".
pub(super) struct Unanswerable;

/// Answers from a file.
pub(super) struct Replayer {
    pub answers: BTreeMap<String, serde_json::Value>,
    pub bodies: BTreeMap<MethodId, Arc<Body>>,
    /// The questions that the file had no usable answer to, each with what was wrong.
    pub unknown: RefCell<BTreeMap<String, &'static str>>,
}

impl Replayer {
    fn find<T: DeserializeOwned>(&self, question: &str, arguments: impl Serialize) -> Option<T> {
        let key = key(question, arguments);
        let recorded = self.answers.get(&key).ok_or("Not recorded");
        let answer = recorded.and_then(|answer| T::deserialize(answer).map_err(|_| "Recorded but unreadable"));
        answer.map_err(|problem| self.unknown.borrow_mut().insert(key, problem)).ok()
    }
}

/// Unwinds without the report of a panic, which this is not.
fn unanswerable<T>() -> T {
    std::panic::resume_unwind(Box::new(Unanswerable))
}

/// Implements both views from one list of questions, each with its answer when the file has none.
macro_rules! questions {
    ($($name:ident($($argument:ident: $type:ty),+) -> $answer:ty = $unknown:expr;)+) => {
        impl VmView for Recorder<'_> {
            $(fn $name(&self, $($argument: $type),+) -> $answer {
                self.keep(stringify!($name), ($($argument,)+), self.view.$name($($argument),+))
            })+

            fn method(&self, method: MethodId) -> Rc<MethodInfo> {
                let info = self.keep("method", (method,), self.view.method(method));
                self.methods_with_code.borrow_mut().extend(info.body.is_some().then_some(method));
                info
            }

            fn read_field(&self, object: ObjectId, field: &FieldInfo) -> Option<Constant> {
                self.keep("read_field", (object, field.holder, field.offset), self.view.read_field(object, field))
            }
        }

        impl VmView for Replayer {
            $(fn $name(&self, $($argument: $type),+) -> $answer {
                self.find(stringify!($name), ($($argument,)+)).unwrap_or_else(|| $unknown)
            })+

            fn method(&self, method: MethodId) -> Rc<MethodInfo> {
                let info = self.find("method", (method,)).unwrap_or_else(unanswerable);
                Rc::new(MethodInfo { body: self.bodies.get(&method).cloned(), ..info })
            }

            fn read_field(&self, object: ObjectId, field: &FieldInfo) -> Option<Constant> {
                self.find("read_field", (object, field.holder, field.offset)).flatten()
            }
        }
    };
}

questions! {
    class(class: ClassId) -> Rc<ClassInfo> = unanswerable();
    known_class(class: KnownClass) -> ClassId = unanswerable();
    is_subtype(sub: ClassId, sup: ClassId) -> bool = sub == sup;
    exception_class(exception: ImplicitException) -> Option<ClassId> = None;
    array_class(component: ClassId) -> Option<ClassId> = None;
    known_field(field: KnownField) -> Option<Rc<FieldInfo>> = None;
    library_field(class: &'static str, name: &'static str) -> Option<Rc<FieldInfo>> = None;
    field_at_offset(class: ClassId, is_static: bool, offset: u32) -> Option<Rc<FieldInfo>> = None;
    array_class_for(mirror: ObjectId) -> Option<ClassId> = None;
    box_cache(class: ClassId) -> Option<(ObjectId, i32)> = None;
    call_site_target(site: ObjectId) -> Option<ObjectId> = None;
    parameter_classes(context: ProfileContext) -> SoleClasses = SoleClasses::new();
    layouts(context: ProfileContext, at: Position) -> Layouts = Layouts::default();
    class_at(method: MethodId, at: Position) -> Option<ClassId> = None;
    field_at(method: MethodId, at: Position) -> Option<Rc<FieldInfo>> = None;
    call_at(method: MethodId, at: Position) -> Option<CallTarget> = None;
    constant_at(method: MethodId, at: Position) -> Option<Constant> = None;
    catch_class(method: MethodId, index: u16) -> Option<ClassId> = None;
    convention(method: MethodId) -> Option<Convention> = None;
    value_locals(method: MethodId, at: Position) -> Vec<(u16, ClassId)> = Vec::new();
    select(receiver: ClassId, method: MethodId) -> Option<MethodId> = None;
    unique_target(receiver: ClassId, method: MethodId) -> Option<MethodId> = None;
    sole_implementor(interface: ClassId) -> Option<ClassId> = None;
    mirror(class: ClassId) -> ObjectId = unanswerable();
    mirrored_class(object: ObjectId) -> Option<ClassId> = None;
    object_class(object: ObjectId) -> ClassId = unanswerable();
    array_length(array: ObjectId) -> i32 = unanswerable();
    read_element(array: ObjectId, index: i32) -> Option<Constant> = None;
    handle_target(handle_or_member: ObjectId) -> Option<(MethodId, Dispatch)> = None;
    // No record lies at address 0, so every question about this context is unknown too.
    context(method: MethodId, caller: Option<(ProfileContext, Position)>) -> ProfileContext = ProfileContext(0);
    narrowed_calls(context: ProfileContext) -> f32 = 0.0;
    invocations(context: ProfileContext) -> Option<u32> = None;
    profile(context: ProfileContext, at: Position) -> Option<Profile> = None;
    has_trapped(context: ProfileContext, at: Position, reason: TrapReason) -> bool = false;
}
