//! The heap walks of JVMTI 1.0. It obliges an agent to pass functions of these types.

use super::calls::Call;
use super::classes::class_of;
use super::members::MethodId;
use super::object_graph::{Detail, Edge, Graph, Relation};
use super::status::{Outcome, Status, require};
use longship_jdk::jni::boundary::Ref;
use longship_vm::{Class, Kept, Thread};
use std::ops::ControlFlow;

type ObjectCallback = Option<extern "C" fn(class_tag: i64, size: i64, tag: *mut i64, word: usize) -> i32>;
type RootCallback = Option<extern "C" fn(kind: i32, class_tag: i64, size: i64, tag: *mut i64, word: usize) -> i32>;
type StackCallback = Option<
    extern "C" fn(
        kind: i32,
        class_tag: i64,
        size: i64,
        tag: *mut i64,
        thread_tag: i64,
        depth: i32,
        MethodId,
        slot: i32,
        word: usize,
    ) -> i32,
>;
type ReferenceCallback = Option<
    extern "C" fn(
        kind: i32,
        class_tag: i64,
        size: i64,
        tag: *mut i64,
        referrer_tag: i64,
        index: i32,
        word: usize,
    ) -> i32,
>;

const ABORT: i32 = 0;
const CONTINUE: i32 = 1;
const TAGGED: i32 = 1;
const UNTAGGED: i32 = 2;

fn iterate(
    thread: &mut Thread,
    call: &Call,
    class: Option<Kept<Class>>,
    filter: i32,
    callback: ObjectCallback,
    word: usize,
) -> Outcome {
    require((TAGGED..=TAGGED | UNTAGGED).contains(&filter), Status::IllegalArgument)?;
    let callback = callback.ok_or(Status::NullPointer)?;
    Graph::walk(thread, call, |graph| {
        graph.for_each_object(|graph, object| {
            let is_wanted = class.as_ref().is_none_or(|class| object.is_instance_of(class))
                && filter & if graph.tag(object) == 0 { UNTAGGED } else { TAGGED } != 0;
            let report =
                |graph: &mut Graph<'_>, tag| callback(graph.class_tag(object), object.size() as i64, tag, word);
            if is_wanted && graph.with_tag(object, report) == ABORT {
                ControlFlow::Break(())
            } else {
                ControlFlow::Continue(())
            }
        })
    })
}

pub(super) fn over_heap(
    thread: &mut Thread,
    call: &Call,
    filter: i32,
    callback: ObjectCallback,
    word: usize,
) -> Outcome {
    iterate(thread, call, None, filter, callback, word)
}

pub(super) fn over_instances(
    thread: &mut Thread,
    call: &Call,
    class: Ref,
    filter: i32,
    callback: ObjectCallback,
    word: usize,
) -> Outcome {
    iterate(thread, call, Some(class_of(thread, class)?.keep()), filter, callback, word)
}

struct Callbacks {
    root: RootCallback,
    stack: StackCallback,
    reference: ReferenceCallback,
    word: usize,
}

impl Callbacks {
    fn report<'w>(
        &self,
        graph: &mut Graph<'w>,
        Edge { relation, detail, referrer, target }: Edge<'w>,
    ) -> ControlFlow<(), bool> {
        let (class_tag, size, word) = (graph.class_tag(target), target.size() as i64, self.word);
        let root_kind = relation as i32 - (Relation::JniGlobal as i32 - 1);
        let answer = graph.with_tag(target, |graph, tag| match (referrer, detail) {
            (None, Detail::Frame { thread, depth, frame, slot }) => self.stack.map(|callback| {
                let method = frame.map_or(MethodId(0), |frame| frame.method);
                callback(root_kind, class_tag, size, tag, graph.tag(thread), depth, method, slot, word)
            }),
            (None, _) => self.root.map(|callback| callback(root_kind, class_tag, size, tag, word)),
            (Some(referrer), _) => self.reference.map(|callback| {
                let kind = if relation == Relation::Superclass { Relation::Class } else { relation };
                let index = if let Detail::Index(index) = detail { index } else { -1 };
                callback(kind as i32, class_tag, size, tag, graph.tag(referrer), index, word)
            }),
        });
        match answer.unwrap_or(CONTINUE) {
            ABORT => ControlFlow::Break(()),
            answer => ControlFlow::Continue(answer == CONTINUE && self.reference.is_some()),
        }
    }

    fn follow(&self, thread: &mut Thread, call: &Call, start: Ref) -> Outcome {
        Graph::walk(thread, call, |graph| {
            _ = graph.follow(
                start.object(graph.thread),
                |graph, edge| self.report(graph, edge),
                |_, _| ControlFlow::Continue(()),
            );
        });
        Ok(())
    }
}

pub(super) fn from_object(
    thread: &mut Thread,
    call: &Call,
    start: Ref,
    reference: ReferenceCallback,
    word: usize,
) -> Outcome {
    start.object(thread).ok_or(Status::InvalidObject)?;
    reference.ok_or(Status::NullPointer)?;
    Callbacks { root: None, stack: None, reference, word }.follow(thread, call, start)
}

pub(super) fn from_roots(
    thread: &mut Thread,
    call: &Call,
    root: RootCallback,
    stack: StackCallback,
    reference: ReferenceCallback,
    word: usize,
) -> Outcome {
    Callbacks { root, stack, reference, word }.follow(thread, call, Ref::default())
}
