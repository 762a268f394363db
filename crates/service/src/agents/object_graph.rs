//! The heap as JVMTI describes it: roots and references by kind, and fields by index. Both generations of its walks go by this.

use super::calls::{Call, restricted};
use super::stacks::FrameInfo;
use super::status::{Outcome, Status};
use super::tags::Tags;
use super::threads::platform_objects;
use longship_classfile::Kind;
use longship_jdk::natives::reflection::mirror::PROTECTION_DOMAIN;
use longship_jdk::threads::ThreadFacts;
use longship_vm::lang::known::{CLASS, THREAD};
use longship_vm::{Class, Datum, Field, FieldKey, FieldReader, GlobalRoot, Obj, Reference, StoppedWorld, Thread, vm};
use rustc_hash::{FxHashMap, FxHashSet};
use std::ops::ControlFlow;
use std::rc::Rc;

static SIGNERS: FieldKey<Reference> = FieldKey::new(&CLASS, "signers");

/// A `jvmtiHeapReferenceKind`. The first generation has the same numbers for references, and 20 less for roots.
#[derive(Copy, Clone, PartialEq, Eq, PartialOrd)]
#[repr(C)]
pub(super) enum Relation {
    Class = 1,
    Field,
    Element,
    Loader,
    Signers,
    ProtectionDomain,
    Interface,
    StaticField,
    Constant,
    Superclass,
    JniGlobal = 21,
    SystemClass,
    Monitor,
    StackLocal,
    JniLocal,
    Thread,
    Other,
}

#[derive(Copy, Clone)]
pub(super) enum Detail<'w> {
    None,
    Index(i32),
    Frame { thread: Obj<'w>, depth: i32, frame: Option<FrameInfo>, slot: i32 },
}

#[derive(Copy, Clone)]
pub(super) struct Edge<'w> {
    pub relation: Relation,
    pub detail: Detail<'w>,
    /// Absent for a root.
    pub referrer: Option<Obj<'w>>,
    pub target: Obj<'w>,
}

/// A field that is no reference: whether it is static, its index, its kind and its bits.
pub(super) type PrimitiveField = (bool, i32, Kind, u64);

/// The fields that a class has and inherits, with their indices.
struct Numbering<'w> {
    instance: (Vec<i32>, FieldReader<'w>),
    own_statics: Vec<(i32, &'w Field)>,
}

impl<'w> Numbering<'w> {
    fn of(class: &'w Class) -> Self {
        let first: usize =
            class.all_interfaces().filter(|&it| it != class).map(|it| it.declared_fields().count()).sum();
        let lineage: Vec<_> = class.ancestry().collect();
        let numbered = (first as i32..).zip(lineage.into_iter().rev().flat_map(Class::declared_fields));
        let (mut own_statics, instance): (Vec<_>, Vec<_>) = numbered.partition(|(_, field)| field.is_static());
        own_statics.retain(|(_, field)| field.class() == class);
        let reader = FieldReader::new(class, instance.iter().map(|it| it.1));
        Self { instance: (instance.iter().map(|it| it.0).collect(), reader), own_statics }
    }
}

/// The heap while the world is stopped, with one agent's tags.
pub(super) struct Graph<'w> {
    pub thread: &'w Thread,
    pub world: &'w StoppedWorld,
    tags: Tags,
    numberings: FxHashMap<*const Class, Rc<Numbering<'w>>>,
}

impl<'w> Graph<'w> {
    pub fn walk<R>(thread: &mut Thread, call: &Call, walk: impl FnOnce(&mut Graph<'_>) -> R) -> R {
        vm().threads.hold_world(thread, |thread, world| {
            let tags = std::mem::take(&mut *call.env.tags.lock());
            let mut graph = Graph { thread, world, tags, numberings: FxHashMap::default() };
            let result = restricted(|| walk(&mut graph));
            *call.env.tags.lock() = graph.tags;
            result
        })
    }

    pub fn tag(&self, object: Obj<'_>) -> i64 {
        self.tags.get(self.thread, object)
    }

    pub fn class_tag(&self, object: Obj<'_>) -> i64 {
        self.tag(object.class().mirror(self.thread))
    }

    /// Lets a callback change the tag.
    pub fn with_tag<R>(&mut self, object: Obj<'_>, callback: impl FnOnce(&mut Self, *mut i64) -> R) -> R {
        let before = self.tag(object);
        let mut tag = before;
        let result = callback(self, &raw mut tag);
        if tag != before {
            self.tags.set(self.thread, object, tag);
        }
        result
    }

    /// Visits what is reachable until `visit` breaks.
    pub fn for_each_object(&mut self, mut visit: impl FnMut(&mut Self, Obj<'w>) -> ControlFlow<()>) -> Outcome {
        let (world, mut flow) = (self.world, ControlFlow::Continue(()));
        let walk = world.for_each_object(|object| {
            if flow.is_continue() {
                flow = visit(self, object);
            }
        });
        walk.map_err(|_| Status::OutOfMemory)
    }

    fn numbering(&mut self, class: &'w Class) -> Rc<Numbering<'w>> {
        Rc::clone(self.numberings.entry(class).or_insert_with(|| Numbering::of(class).into()))
    }

    /// The static fields of a mirror's class, and any other object's own.
    fn fields(&mut self, object: Obj<'w>) -> Vec<(bool, i32, Datum<'w>)> {
        if CLASS.has_instance(object) {
            let statics = &self.numbering(Class::of_mirror(object)).own_statics;
            return statics.iter().map(|&(index, field)| (true, index, object.datum_of(field))).collect();
        }
        let (indices, reader) = &self.numbering(object.class()).instance;
        indices.iter().zip(reader.read(object.into())).map(|(&index, datum)| (false, index, datum)).collect()
    }

    pub fn primitive_fields(&mut self, object: Obj<'w>) -> Vec<PrimitiveField> {
        let primitive = |(is_static, index, datum)| match datum {
            Datum::Primitive(kind, bits) => Some((is_static, index, kind, bits)),
            Datum::Reference(_) | Datum::Flat(_) => None,
        };
        self.fields(object).into_iter().filter_map(primitive).collect()
    }

    /// What a flat value refers to counts as its holder's.
    fn targets(&mut self, datum: Datum<'w>, found: &mut impl FnMut(Obj<'w>)) {
        match datum {
            Datum::Reference(object) => object.into_iter().for_each(found),
            Datum::Flat(value) => {
                self.numbering(value.class).instance.1.read(value).for_each(|it| self.targets(it, found))
            }
            Datum::Primitive(..) => {}
        }
    }

    fn add_stack(&self, object: Obj<'w>, edges: &mut Vec<Edge<'w>>) {
        let Some(debuggee) = ThreadFacts(object).debuggee(self.thread) else { return };
        let stack = self.world.stack_of(self.thread, &debuggee);
        let frames: Vec<_> = stack.frames().map(FrameInfo::from).collect();
        let mut add = |relation, target, depth: usize, slot: Option<usize>| {
            let (frame, slot) = (frames.get(depth).copied(), slot.map_or(-1, |slot| slot as i32));
            let detail = Detail::Frame { thread: object, depth: depth as i32, frame, slot };
            edges.push(Edge { relation, detail, referrer: None, target });
        };
        stack.references().into_iter().for_each(|(target, depth, slot)| add(Relation::StackLocal, target, depth, slot));
        stack.handles().into_iter().for_each(|target| add(Relation::JniLocal, target, 0, None));
    }

    fn roots(&self) -> Vec<Edge<'w>> {
        let root = |relation, target| Edge { relation, detail: Detail::None, referrer: None, target };
        let global = |(target, kind)| match kind {
            GlobalRoot::Class => root(Relation::SystemClass, target),
            GlobalRoot::Reference => root(Relation::JniGlobal, target),
            GlobalRoot::Constant => root(Relation::Other, target),
            GlobalRoot::Monitor => root(Relation::Monitor, target),
        };
        let mut edges: Vec<_> = self.world.global_roots().into_iter().map(global).collect();
        for object in platform_objects(self.thread) {
            edges.push(root(Relation::Thread, object));
            edges.extend(ThreadFacts(object).mounted(self.thread).map(|it| root(Relation::Thread, it)));
            self.add_stack(object, &mut edges);
        }
        edges
    }

    fn edges(&mut self, object: Obj<'w>) -> Vec<Edge<'w>> {
        let (thread, mut edges) = (self.thread, Vec::new());
        let mut add = |relation, detail, target| edges.push(Edge { relation, detail, referrer: Some(object), target });
        if CLASS.has_instance(object) {
            let class = Some(Class::of_mirror(object)).filter(|class| class.file().is_some());
            let superclass = class.and_then(Class::superclass).filter(|it| it.superclass().is_some());
            let interfaces = class
                .iter()
                .flat_map(|class| class.interfaces())
                .map(|it| (Relation::Interface, Some(it.mirror(thread))));
            let links = [
                (Relation::Superclass, superclass.map(|it| it.mirror(thread))),
                (Relation::Loader, class.and_then(|class| class.loader().object(thread))),
                (Relation::ProtectionDomain, class.and(PROTECTION_DOMAIN.get(object))),
                (Relation::Signers, SIGNERS.get(object)),
            ];
            for (relation, target) in links.into_iter().chain(interfaces) {
                target.inspect(|&target| add(relation, Detail::None, target));
            }
            let constants = class.into_iter().flat_map(|class| class.resolved_constants(thread));
            constants.for_each(|(index, target)| add(Relation::Constant, Detail::Index(index.into()), target));
        } else {
            add(Relation::Class, Detail::None, object.class().mirror(thread));
        }
        for (is_static, index, datum) in self.fields(object) {
            let relation = if is_static { Relation::StaticField } else { Relation::Field };
            self.targets(datum, &mut |target| add(relation, Detail::Index(index), target));
        }
        if object.class().component().is_some_and(|it| it.kind() == Kind::Reference) {
            for (index, datum) in (0..).zip(object.element_data()) {
                self.targets(datum, &mut |target| add(Relation::Element, Detail::Index(index), target));
            }
        }
        if THREAD.has_instance(object) && ThreadFacts(object).is_virtual() {
            self.add_stack(object, &mut edges);
        }
        edges
    }

    /// Shows `cross` each reference from `start`, or from the roots, and goes on through those for which it gives true. `visit` is then
    /// shown each object once.
    pub fn follow(
        &mut self,
        start: Option<Obj<'w>>,
        mut cross: impl FnMut(&mut Self, Edge<'w>) -> ControlFlow<(), bool>,
        mut visit: impl FnMut(&mut Self, Obj<'w>) -> ControlFlow<()>,
    ) -> ControlFlow<()> {
        let (mut pending, mut seen) = (Vec::from_iter(start), FxHashSet::from_iter(start.map(Obj::address)));
        let (mut edges, mut current) = (if start.is_none() { self.roots() } else { Vec::new() }, None);
        loop {
            for edge in edges {
                if cross(self, edge)? && seen.insert(edge.target.address()) {
                    pending.push(edge.target);
                }
            }
            current.map_or(ControlFlow::Continue(()), |object| visit(self, object))?;
            current = pending.pop();
            let Some(object) = current else { return ControlFlow::Continue(()) };
            edges = self.edges(object);
        }
    }
}
