//! `FollowReferences` and `IterateThroughHeap`.

use super::calls::Call;
use super::classes::class_of;
use super::members::MethodId;
use super::object_graph::{Detail, Edge, Graph, Relation};
use super::status::{Outcome, Status};
use longship_jdk::jni::boundary::Ref;
use longship_jdk::threads::ThreadFacts;
use longship_vm::lang::known::STRING;
use longship_vm::lang::string;
use longship_vm::{Class, Kept, Obj, Thread};
use std::ops::ControlFlow;

const VISIT_OBJECTS: i32 = 0x100;
const VISIT_ABORT: i32 = 0x8000;

/// A `jvmtiHeapReferenceInfo`.
#[repr(C)]
union Info {
    index: i32,
    frame: FrameDetail,
    size: [i64; 8],
}

/// The same as a `jvmtiHeapReferenceInfoStackLocal`, and as the start of that for a reference of JNI's.
#[derive(Copy, Clone)]
#[repr(C)]
struct FrameDetail {
    thread_tag: i64,
    thread_id: i64,
    depth: i32,
    method: MethodId,
    location: i64,
    slot: i32,
}

/// The start of a `jvmtiHeapCallbacks`. JVMTI obliges an agent to pass functions of these types.
#[repr(C)]
pub(super) struct Callbacks {
    object: Option<extern "C" fn(class_tag: i64, size: i64, tag: *mut i64, length: i32, word: usize) -> i32>,
    reference: Option<ReferenceCallback>,
    field: Option<
        extern "C" fn(Relation, *const Info, class_tag: i64, tag: *mut i64, bits: u64, letter: i32, word: usize) -> i32,
    >,
    array: Option<
        extern "C" fn(
            class_tag: i64,
            size: i64,
            tag: *mut i64,
            length: i32,
            letter: i32,
            *const u8,
            word: usize,
        ) -> i32,
    >,
    string:
        Option<extern "C" fn(class_tag: i64, size: i64, tag: *mut i64, *const u16, length: i32, word: usize) -> i32>,
}

type ReferenceCallback = extern "C" fn(
    Relation,
    *const Info,
    class_tag: i64,
    referrer_class_tag: i64,
    size: i64,
    tag: *mut i64,
    referrer_tag: *mut i64,
    length: i32,
    word: usize,
) -> i32;

struct Walk<'a> {
    filter: i32,
    class: Option<Kept<Class>>,
    callbacks: &'a Callbacks,
    word: usize,
}

fn flow(answer: i32) -> ControlFlow<()> {
    if answer & VISIT_ABORT == 0 { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
}

fn length_of(object: Obj<'_>) -> i32 {
    object.array_length().map_or(-1, |length| length as i32)
}

impl<'a> Walk<'a> {
    fn new(thread: &Thread, filter: i32, class: Ref, callbacks: Option<&'a Callbacks>, word: usize) -> Outcome<Self> {
        let class = class.object(thread).map(|_| class_of(thread, class).map(Class::keep)).transpose()?;
        Ok(Self { filter, class, callbacks: callbacks.ok_or(Status::NullPointer)?, word })
    }

    fn admits(&self, graph: &Graph<'_>, object: Obj<'_>) -> bool {
        let traits = || {
            [0x4, 0x8][usize::from(graph.tag(object) == 0)] | [0x10, 0x20][usize::from(graph.class_tag(object) == 0)]
        };
        self.class.as_deref().is_none_or(|class| object.class() == class) && self.filter & traits() == 0
    }

    fn report_primitives<'w>(&self, graph: &mut Graph<'w>, object: Obj<'w>) -> ControlFlow<()> {
        let (class_tag, size, word) = (graph.class_tag(object), object.size() as i64, self.word);
        let report = |graph: &mut Graph<'w>, callback: &dyn Fn(*mut i64) -> i32| {
            if self.admits(graph, object) {
                flow(graph.with_tag(object, |_, tag| callback(tag)))
            } else {
                ControlFlow::Continue(())
            }
        };
        if let Some(callback) = self.callbacks.field {
            for (is_static, index, kind, bits) in graph.primitive_fields(object) {
                let (relation, info) =
                    (if is_static { Relation::StaticField } else { Relation::Field }, Info { index });
                report(graph, &|tag| {
                    callback(relation, &info, class_tag, tag, bits, kind.descriptor_byte().into(), word)
                })?;
            }
        }
        if let Some((callback, kind)) =
            self.callbacks.array.zip(object.class().component().and_then(Class::primitive_kind))
        {
            let elements = graph.world.primitive_bytes(object).as_ptr();
            report(graph, &|tag| {
                callback(class_tag, size, tag, length_of(object), kind.descriptor_byte().into(), elements, word)
            })?;
        }
        if let Some(callback) =
            self.callbacks.string.filter(|_| STRING.has_instance(object) && string::is_constructed(object))
        {
            let units = string::to_utf16(object);
            report(graph, &|tag| callback(class_tag, size, tag, units.as_ptr(), units.len() as i32, word))?;
        }
        ControlFlow::Continue(())
    }

    /// Tells whether to go on through the target.
    fn report_edge<'w>(&self, graph: &mut Graph<'w>, edge: Edge<'w>) -> ControlFlow<(), bool> {
        let Edge { relation, detail, referrer, target } = edge;
        let Some(callback) = self.callbacks.reference.filter(|_| self.admits(graph, target)) else {
            return ControlFlow::Continue(true);
        };
        let info = match detail {
            Detail::None => None,
            Detail::Index(index) => Some(Info { index }),
            Detail::Frame { thread, depth, frame, slot } => {
                let (method, location) = frame.map_or((MethodId(0), -1), |frame| (frame.method, frame.location));
                let (thread_tag, thread_id) = (graph.tag(thread), ThreadFacts(thread).id());
                Some(Info { frame: FrameDetail { thread_tag, thread_id, depth, method, location, slot } })
            }
        };
        let (class_tag, referrer_class_tag) = (graph.class_tag(target), referrer.map_or(0, |it| graph.class_tag(it)));
        let call = |tag, referrer_tag| {
            let info = info.as_ref().map_or(std::ptr::null(), std::ptr::from_ref);
            let (size, length) = (target.size() as i64, length_of(target));
            callback(relation, info, class_tag, referrer_class_tag, size, tag, referrer_tag, length, self.word)
        };
        let answer = graph.with_tag(target, |graph, tag| match referrer {
            None => call(tag, std::ptr::null_mut()),
            Some(referrer) if referrer == target => call(tag, tag),
            Some(referrer) => graph.with_tag(referrer, |_, referrer_tag| call(tag, referrer_tag)),
        });
        flow(answer).map_continue(|()| answer & VISIT_OBJECTS != 0)
    }
}

pub(super) fn follow_references(
    thread: &mut Thread,
    call: &Call,
    filter: i32,
    class: Ref,
    start: Ref,
    callbacks: Option<&Callbacks>,
    word: usize,
) -> Outcome {
    let walk = Walk::new(thread, filter, class, callbacks, word)?;
    Graph::walk(thread, call, |graph| {
        let start = start.object(graph.thread);
        _ = graph.follow(
            start,
            |graph, edge| walk.report_edge(graph, edge),
            |graph, it| walk.report_primitives(graph, it),
        );
    });
    Ok(())
}

pub(super) fn iterate(
    thread: &mut Thread,
    call: &Call,
    filter: i32,
    class: Ref,
    callbacks: Option<&Callbacks>,
    word: usize,
) -> Outcome {
    let walk = Walk::new(thread, filter, class, callbacks, word)?;
    Graph::walk(thread, call, |graph| {
        graph.for_each_object(|graph, object| {
            if !walk.admits(graph, object) {
                return ControlFlow::Continue(());
            }
            if let Some(callback) = walk.callbacks.object {
                let class_tag = graph.class_tag(object);
                flow(graph.with_tag(object, |_, tag| {
                    callback(class_tag, object.size() as i64, tag, length_of(object), word)
                }))?;
            }
            walk.report_primitives(graph, object)
        })
    })
}
