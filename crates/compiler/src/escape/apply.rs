//! Makes the changes that a walk has planned.

use super::describe::Describer;
use super::state::{Effect, Made, Read, Value, Virtual};
use crate::edit::{Builder, Editor, Join};
use crate::interface::{ObjectForm, RuntimeCall};
use crate::ir::{Access, Condition, Definition, Edge, InternalOp, NodeId, Op, Repr, ShapeId};
use crate::types::{Objects, References, Type};
use rustc_hash::FxHashMap;
use std::ops::Range;

/// How likely an object that may have escaped is to exist.
const ESCAPED_PROBABILITY: f64 = 0.01;

/// The nodes for [`Value::Made`] so far.
pub(super) struct Nodes(Vec<Option<NodeId>>);

impl Nodes {
    pub fn of(&self, value: Value) -> NodeId {
        match value {
            Value::Node(node) => node,
            Value::Made(index) => self.0[index].expect("an object is materialized before it is used"),
            Value::Object(_) => unreachable!("a virtual object has no node"),
        }
    }
}

pub(super) fn apply(editor: &mut Editor, effects: Vec<Effect>, made: &[Made], object_count: u32) {
    let phi = |made: &Made| {
        let &Made::Phi { region, repr, .. } = made else { return None };
        editor.work_for(region);
        Some(editor.add(Definition::new(Op::Phi, repr, &[]).after(region), Type::full(repr)))
    };
    let nodes = Nodes(made.iter().map(phi).collect());
    let describer = Describer::new(editor.reserve_identities(object_count));
    let (ends, replaced, removed) = Default::default();
    let mut applier = Applier { editor, made, nodes, describer, ends, replaced, removed };
    effects.into_iter().for_each(|effect| applier.apply(effect));
    applier.finish();
}

struct Applier<'p, 'a> {
    editor: &'p mut Editor<'a>,
    made: &'p [Made],
    nodes: Nodes,
    describer: Describer,
    /// The last node that has been added after each place.
    ends: FxHashMap<NodeId, NodeId>,
    /// Nodes stay until the end, since later effects name them.
    replaced: Vec<(NodeId, NodeId)>,
    removed: Vec<NodeId>,
}

impl Applier<'_, '_> {
    fn apply(&mut self, effect: Effect) {
        match effect {
            Effect::Remove(node) => self.removed.push(node),
            Effect::ElideLock { node, .. } => {
                if self.editor.is(node, InternalOp::MonitorExit) {
                    self.replaced.push((node, self.editor.int(1)));
                }
                self.removed.push(node);
            }
            Effect::Pin { load, place } => self.editor.set_input(load, Edge::Memory, Some(self.end_of(place))),
            Effect::SetOperand { user, index, value } => {
                let value = self.as_non_null_as(self.editor.operands(user)[index], self.nodes.of(value));
                self.editor.set_operand(user, index, value);
            }
            Effect::Unpack { place, value, shape, first } => self.insert(place, |builder, nodes| {
                builder.work_for(place);
                let parts = unpack(builder, nodes.of(value), shape);
                parts.into_iter().zip(&mut nodes.0[first..]).for_each(|(part, node)| *node = Some(part));
            }),
            Effect::Replace { node, place, read } => {
                self.editor.work_for(node);
                let value = self.read(node, place, read);
                let value = self.editor.cast_at(self.end_of(place), value, self.editor.ty(node));
                self.replaced.push((node, value));
            }
            Effect::GuardStore { store, existing } => {
                let mut definition = self.editor.definition(store).clone();
                self.editor.work_for(store);
                self.insert(store, |builder, nodes| {
                    let store = |builder: &mut Builder, object| {
                        definition.operands[0] = object;
                        builder.append_typed(definition, Type::Void);
                        None
                    };
                    by_existence(builder, Some(nodes.of(existing)), store, |_| None)
                });
                self.removed.push(store);
            }
            Effect::Materialize { place, objects, locks, .. } => {
                let made = self.made;
                self.insert(place, |builder, nodes| materialize(builder, nodes, made, objects, &locks));
            }
            Effect::Send { user, index, place, object, destination } => self.insert(place, |builder, nodes| {
                builder.work_for(user);
                let (reference, fields) = as_sent(builder, nodes, &object);
                builder.set_operand(user, index, reference);
                builder.send_fields(user, destination, &fields);
            }),
            Effect::Describe { safepoint, state } => {
                self.describer.describe(self.editor, &self.nodes, safepoint, &state)
            }
        }
    }

    /// A value that may be null needs the casts of the name that it replaces, to keep its users below their null checks.
    fn as_non_null_as(&mut self, old: NodeId, new: NodeId) -> NodeId {
        let editor = &mut *self.editor;
        if editor.repr(new) != Repr::Reference || !editor.ty(new).may_be_null() || editor.ty(old).may_be_null() {
            return new;
        }
        let chain: Vec<_> = editor.casts(old).chain([editor.uncast(old)]).collect();
        chain.into_iter().rev().fold(new, |value, node| match editor.control(node) {
            Some(place) => editor.cast_at(place, value, editor.ty(node)),
            None => value,
        })
    }

    fn end_of(&self, place: NodeId) -> NodeId {
        self.ends.get(&place).copied().unwrap_or(place)
    }

    fn insert<T>(&mut self, place: NodeId, build: impl FnOnce(&mut Builder, &mut Nodes) -> T) -> T {
        let (result, end) = self.editor.insert_after(self.end_of(place), |builder| build(builder, &mut self.nodes));
        self.ends.insert(place, end);
        result
    }

    fn read(&mut self, node: NodeId, place: NodeId, read: Read) -> NodeId {
        let (op, ty, operands) = (self.editor.op(node), self.editor.ty(node), self.editor.operands(node).to_vec());
        let loaded = |editor: &mut Editor, value| match op {
            Op::Load(access) | Op::Internal(InternalOp::FixedLoad(access)) => editor.as_stored(access.storage, value),
            _ => value,
        };
        match (read, op) {
            (Read::FieldUnlessEscaped(value, existing), Op::Load(access)) => self.insert(place, |builder, nodes| {
                let load = |builder: &mut Builder, object| {
                    Some(builder.load(access, &[&[object], &operands[1..]].concat(), ty, true))
                };
                by_existence(builder, Some(nodes.of(existing)), load, |builder| Some(loaded(builder, nodes.of(value))))
                    .expect("both ways have a value")
            }),
            (Read::Field(value) | Read::FieldUnlessEscaped(value, _), _) => loaded(self.editor, self.nodes.of(value)),
            (Read::Element(values), _) => {
                let chosen = (1..).zip(&values[1..]).fold(self.nodes.of(values[0]), |others, (index, &value)| {
                    let index = self.editor.int(index);
                    self.editor.select(Condition::Equal, [operands[1], index], [self.nodes.of(value), others])
                });
                loaded(self.editor, chosen)
            }
        }
    }

    fn finish(self) {
        let Self { editor, made, nodes, replaced, removed, .. } = self;
        for (index, made) in made.iter().enumerate() {
            if let Made::Phi { inputs, .. } = made {
                inputs.iter().for_each(|&input| editor.push_operand(nodes.of(Value::Made(index)), nodes.of(input)));
            }
        }
        // A replacement may be a node that has been replaced itself, so the users of the later ones move first.
        for (node, value) in replaced.into_iter().rev() {
            editor.replace_value(node, value);
        }
        removed.iter().for_each(|&node| editor.drop_inputs(node));
        editor.remove_unused_values();
        removed.into_iter().for_each(|node| editor.bypass(node));
    }
}

/// Builds one way for an object that exists and one for where it does not, and merges their values.
fn by_existence(
    builder: &mut Builder,
    existing: Option<NodeId>,
    if_real: impl FnOnce(&mut Builder, NodeId) -> Option<NodeId>,
    if_virtual: impl FnOnce(&mut Builder) -> Option<NodeId>,
) -> Option<NodeId> {
    let Some(existing) = existing else { return if_virtual(builder) };
    let (exists, mut join) = (builder.is_not_null(existing), Join::default());
    let [real, not_real] = builder.branch(exists, ESCAPED_PROBABILITY);
    if builder.enter(real).is_some() {
        let object = builder.cast(existing, Type::non_null(Objects::ANY));
        let value = if_real(builder, object);
        join.add(builder.place, value);
    }
    if builder.enter(not_real).is_some() {
        let value = if_virtual(builder);
        join.add(builder.place, value);
    }
    builder.merge(join).flatten()
}

/// Builds the way for a value that is not null, and merges what it gives with `if_null`.
fn if_present(
    builder: &mut Builder,
    presence: Option<NodeId>,
    if_null: Option<NodeId>,
    build: impl FnOnce(&mut Builder) -> Option<NodeId>,
) -> Option<NodeId> {
    let Some(presence) = presence else { return build(builder) };
    let (is_present, mut join) = (builder.compare_with(Condition::NotEqual, presence, 0), Join::default());
    if builder.require(is_present, 0.9, &mut join, if_null).is_some() {
        let value = build(builder);
        join.add(builder.place, value);
    }
    builder.merge(join).flatten()
}

/// The fields of a value object, and then its presence.
fn unpack(builder: &mut Builder, value: NodeId, shape: ShapeId) -> Vec<NodeId> {
    let shape = builder.shape(shape).clone();
    builder.parts_or_zero(value, shape.class, &shape.slots)
}

/// What takes the place of the reference to a value that is sent as its fields, and those in their order.
fn as_sent(builder: &mut Builder, nodes: &Nodes, object: &Virtual) -> (NodeId, Vec<NodeId>) {
    let shape = builder.shape(object.shape).clone();
    let (mut reference, null, zero) = (builder.fields_mark(shape.class), builder.null(), builder.int(0));
    if let Some(presence) = object.presence {
        reference = builder.select(Condition::NotEqual, [nodes.of(presence), zero], [reference, null]);
    }
    if let Some(existing) = object.escaped.map(|it| nodes.of(it.existing)) {
        reference = builder.select(Condition::NotEqual, [existing, null], [existing, reference]);
    }
    let position = |slot| shape.slots.iter().position(|&it| it == slot).expect("a value's shape has all its fields");
    let slots = builder.value_slots(shape.class);
    let read = |slot: Access| builder.as_stored(slot.storage, nodes.of(object.fields[position(slot)]));
    (reference, slots.into_iter().map(read).collect())
}

/// All are allocated before any is filled in, as they may form a cycle. No safepoint comes in between.
fn materialize(builder: &mut Builder, nodes: &mut Nodes, made: &[Made], objects: Range<usize>, locks: &[usize]) {
    let objects = || objects.clone().filter_map(|index| Some((index, made[index].as_allocation()?)));
    for (index, object) in objects() {
        builder.work_for(object.origin);
        let (existing, class) = (object.escaped.map(|it| nodes.of(it.existing)), builder.shape(object.shape).class);
        let (presence, null) = (object.presence.map(|it| nodes.of(it)), builder.null());
        let make = |builder: &mut Builder| {
            if_present(builder, presence, Some(null), |builder| Some(allocate(builder, nodes, object)))
        };
        let real = by_existence(builder, existing, |_, real| Some(real), make);
        let mut objects = Objects::exactly(class);
        if let ObjectForm::Array(length) = builder.shape(object.shape).form {
            objects.length = (length, length);
        }
        let ty = Type::Reference(References { may_be_null: presence.is_some(), objects: Some(objects) });
        nodes.0[index] = real.map(|real| builder.cast(real, ty));
    }
    // A store to a flat field copies the value, which must be complete by then. A value's own fields are never stored so.
    let (values, others): (Vec<_>, _) =
        objects().partition(|(_, object)| builder.is_value_class(builder.shape(object.shape).class));
    for (index, object) in values.into_iter().chain(others) {
        builder.work_for(object.origin);
        let (existing, real) = (object.escaped.map(|it| nodes.of(it.existing)), nodes.of(Value::Made(index)));
        let presence = object.presence.map(|it| nodes.of(it));
        let fill = |builder: &mut Builder| {
            if_present(builder, presence, None, |builder| fill_in(builder, nodes, object, real))
        };
        by_existence(builder, existing, |_, _| None, fill);
    }
    for &index in locks {
        builder.call_leaf(RuntimeCall::LockNew, Repr::None, &[nodes.of(Value::Made(index))]);
    }
}

fn allocate(builder: &mut Builder, nodes: &Nodes, object: &Virtual) -> NodeId {
    let (class, form) = (builder.shape(object.shape).class, builder.shape(object.shape).form);
    match form {
        ObjectForm::Instance => builder.allocate(class, None),
        ObjectForm::Box => builder.append(InternalOp::Box(class), Repr::Reference, &[nodes.of(object.fields[0])], None),
        ObjectForm::Vector => builder.box_vector(class, nodes.of(object.fields[0]), None),
        ObjectForm::Array(length) => {
            let length = builder.int(length);
            builder.new_array(class, length, None)
        }
    }
}

fn fill_in(builder: &mut Builder, nodes: &Nodes, object: &Virtual, real: NodeId) -> Option<NodeId> {
    let shape = Some(builder.shape(object.shape).clone()).filter(|shape| !shape.form.is_box())?;
    let real = builder.cast(real, Type::non_null(Objects::ANY));
    for (index, (&slot, &value)) in (0..).zip(shape.slots.iter().zip(&object.fields)) {
        match (nodes.of(value), slot.index_shift) {
            (value, _) if value == builder.zero(slot.storage.java_repr()) => {}
            (value, None) => builder.store(slot, &[real, value]),
            (value, Some(_)) => {
                let index = builder.int(index);
                builder.store(Access { offset: shape.slots[0].offset, ..slot }, &[real, value, index]);
            }
        }
    }
    if object.is_constructed {
        builder.append(InternalOp::Publish, Repr::None, &[real], None);
    }
    None
}
