//! What a finished value object allows, as it has no identity: it can be copied, taken apart where it is real already, and
//! merged with null.

use super::merges::{Attempt, Conflict};
use super::state::{Effect, Escaped, Made, State, Value, Virtual};
use super::walk::Walk;
use crate::interface::{ClassId, Flat};
use crate::ir::{Access, Alias, Condition, NodeId, Op, Repr, ShapeId, Storage};
use std::rc::Rc;

impl Walk<'_, '_> {
    /// A vector that the library's own code makes holds an array, not lanes, and is an object like any other.
    pub(super) fn is_value(&self, object: &Virtual) -> bool {
        let shape = self.editor.shape(object.shape);
        let holds_lanes = shape.slots.first().is_some_and(|slot| matches!(slot.storage, Storage::Payload(_)));
        object.is_constructed && (holds_lanes || self.editor.is_value_class(shape.class))
    }

    /// The value class that a slot is declared to hold.
    pub(super) fn class_in(&self, slot: Access) -> Option<ClassId> {
        let Alias::Field(number) = slot.alias else { return None };
        let field = self.editor.field(number);
        field.flat.map(Flat::class).or(field.declared.class).filter(|&class| self.editor.is_identityless(class))
    }

    /// Whether a reference that is not virtual is null or has this shape. It is known to be null or of `declared`.
    pub(super) fn can_unpack(&self, value: Value, shape: ShapeId, declared: Option<ClassId>) -> bool {
        let class = Some(self.editor.shape(shape).class);
        declared == class
            || match value {
                Value::Node(node) => self.editor.is_null(node) || self.editor.identityless_class(node) == class,
                Value::Made(index) => self.made[index].as_allocation().is_some_and(|object| object.shape == shape),
                Value::Object(_) => false,
            }
    }

    /// Such a reference as a virtual object, from `place` on.
    pub(super) fn unpack(&mut self, value: Value, shape: ShapeId, origin: NodeId, place: NodeId) -> Virtual {
        let escaped = Some(Escaped { existing: value, share: 1.0 });
        let slots = self.editor.shape(shape).slots.clone();
        let may_be_null = match value {
            Value::Node(node) if self.editor.is_null(node) => {
                let fields = slots.iter().map(|slot| Value::Node(self.editor.zero(slot.storage.java_repr()))).collect();
                let presence = Some(Value::Node(self.editor.int(0)));
                return Virtual { shape, origin, fields, is_constructed: true, escaped, presence };
            }
            Value::Node(node) => self.editor.ty(node).may_be_null(),
            Value::Made(index) => match &self.made[index] {
                Made::Allocation { object, is_stale: false } if object.shape == shape && object.is_constructed => {
                    return Virtual { escaped, ..object.clone() };
                }
                _ => true,
            },
            Value::Object(_) => unreachable!("it is virtual already"),
        };
        let first = self.made.len();
        self.made.extend((0..=slots.len()).map(|_| Made::Part));
        self.effects.push(Effect::Unpack { place, value, shape, first });
        let (fields, presence) =
            ((first..first + slots.len()).map(Value::Made).collect(), Value::Made(first + slots.len()));
        Virtual { shape, origin, fields, is_constructed: true, escaped, presence: may_be_null.then_some(presence) }
    }

    /// Merges a tuple into a virtual value, if some path has one and the others can be made to.
    pub(super) fn merge_values(
        &mut self,
        attempt: &mut Attempt,
        tuple: &[Value],
        declared: Option<ClassId>,
    ) -> Result<Option<Value>, Conflict> {
        let virtuals: Vec<_> =
            tuple.iter().zip(attempt.sources).map(|(value, source)| Some(&source.objects[&value.object()?])).collect();
        let Some(&&Virtual { shape, origin, .. }) = virtuals.iter().flatten().next().filter(|it| self.is_value(it))
        else {
            return Ok(None);
        };
        let fits = |(&value, object): (&Value, &Option<&Virtual>)| {
            object.map_or_else(|| self.can_unpack(value, shape, declared), |it| it.shape == shape && it.is_constructed)
        };
        if !tuple.iter().zip(&virtuals).all(fits) {
            return Ok(None);
        }
        let places = self.editor.operands(attempt.region).to_vec();
        let parts: Vec<_> = (0..tuple.len())
            .map(|path| {
                virtuals[path].cloned().unwrap_or_else(|| self.unpack(tuple[path], shape, origin, places[path]))
            })
            .collect();
        let is_uniform = tuple.iter().all(|&value| value == tuple[0]);
        let number = tuple[0].object().filter(|_| is_uniform).unwrap_or_else(|| self.new_object());
        attempt.tuples.insert(tuple.to_vec(), Value::Object(number));
        let mut merged = self.merge_parts(attempt, &parts)?;
        if parts.iter().any(|part| part.presence.is_some()) {
            let present = Value::Node(self.editor.int(1));
            let tuple = parts.iter().map(|part| part.presence.unwrap_or(present)).collect();
            merged.presence = Some(self.merge_tuple(attempt, tuple, Repr::Int, None)?);
        }
        attempt.merged.objects.insert(number, merged);
        Ok(Some(Value::Object(number)))
    }

    /// Lets the operands of a call or a return escape, but for the values that it can send as their fields.
    pub(super) fn send_values(&mut self, state: &mut Rc<State>, node: NodeId, place: NodeId) -> Option<()> {
        let scalarizable = Some(self.editor.scalarizable_operands(node)).filter(|operands| !operands.is_empty())?;
        let destination = |this: &Self, index, object: &Virtual| {
            let class = this.editor.shape(object.shape).class;
            scalarizable.iter().find(|it| (it.0, it.1) == (index, class) && this.is_value(object)).map(|it| it.2)
        };
        let indices = 0..self.editor.operands(node).len();
        for index in indices.clone() {
            let Some((number, object)) = self.operand(state, node, index) else { continue };
            let escaping = match destination(self, index, object) {
                Some(_) => object.fields.iter().filter_map(|field| field.object()).collect(),
                None => vec![number],
            };
            for number in escaping {
                if state.objects.contains_key(&number) {
                    self.materialize(Rc::make_mut(state), number, place, node);
                }
            }
        }
        for index in indices {
            match self.operand(state, node, index) {
                Some((_, object)) => {
                    let destination = destination(self, index, object).expect("any other has escaped");
                    self.effects.push(Effect::Send { user: node, index, place, object: object.clone(), destination });
                }
                None => self.rewire(state, node, index),
            }
        }
        Some(())
    }

    /// Notes that a value is not null on the side of a test that starts with `head`.
    pub(super) fn learn_presence(&self, state: &mut Rc<State>, head: NodeId) -> Option<()> {
        let (side, branch) = (self.editor.successor_edge(head)?.0, self.editor.previous(head));
        let (Op::If(condition), &[left, right]) = (self.editor.op(branch), self.editor.operands(branch)) else {
            return None;
        };
        (self.editor.is_null(right) && (side == 0) == (condition == Condition::NotEqual)).then_some(())?;
        let number =
            state.resolve(self.editor, left).object().filter(|number| state.objects[number].presence.is_some())?;
        Rc::make_mut(state).objects.get_mut(&number)?.presence = None;
        Some(())
    }
}
