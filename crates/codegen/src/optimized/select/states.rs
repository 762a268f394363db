//! Frame states, as descriptions for the VM.

use super::{Selectable, Selection};
use crate::machine::{self, Safepoint, hole};
use longship_compiler::interface::{Constant, ExceptionAction, FrameDescription, Site, Value, VirtualObject};
use longship_compiler::ir::{NodeId, Op};
use rustc_hash::FxHashMap;

#[derive(Default)]
struct Description {
    values: Vec<machine::Value>,
    holes: FxHashMap<NodeId, Value>,
    /// By identity, in the order of their first mentions.
    objects: Vec<(u32, Option<VirtualObject>)>,
    elided_locks: Vec<Value>,
}

impl Description {
    fn index_of(&mut self, identity: u32) -> usize {
        self.objects.iter().position(|object| object.0 == identity).unwrap_or_else(|| {
            self.objects.push((identity, None));
            self.objects.len() - 1
        })
    }
}

impl<I: Selectable> Selection<'_, I> {
    pub fn safepoint(&mut self, node: NodeId) -> Box<Safepoint> {
        let state = self.graph.state(node).expect("a safepoint has a state");
        let (frames, mut description) = (Vec::from_iter(self.graph.frames(state)), Description::default());
        let frames = frames.into_iter().rev().map(|frame| FrameDescription {
            method: frame.point.method,
            context: frame.point.context,
            position: frame.point.position,
            slots: frame.slots.iter().map(|&slot| self.describe(&mut description, slot)).collect(),
            method_lock: self.describe(&mut description, frame.method_lock),
        });
        let site = Site {
            frames: frames.collect(),
            objects: description
                .objects
                .into_iter()
                .map(|(_, object)| object.expect("one mention spells it out"))
                .collect(),
            elided_locks: description.elided_locks.into(),
            resume: self.graph.frame(state).point.resume,
            return_offset: 0,
            references: Box::default(),
            on_exception: ExceptionAction::Unwind,
            trap: None,
            call: None,
            scalarized: None,
        };
        Box::new(Safepoint { site, values: description.values, references: Vec::new() })
    }

    fn describe(&mut self, description: &mut Description, node: NodeId) -> Value {
        let (graph, operands) = (self.graph, self.graph.operands(node));
        match graph.op(node) {
            Op::Unused => Value::Dead,
            Op::Constant(constant) => {
                if let Constant::Object(object) = constant {
                    self.objects.push(object);
                }
                Value::Constant(constant)
            }
            Op::SameObject(identity) => Value::Virtual(description.index_of(identity) as u32),
            Op::VirtualObject { shape, identity } => {
                let (index, shape, existing) =
                    (description.index_of(identity), graph.shape(shape), self.describe(description, operands[0]));
                let slots = shape.slots.iter().zip(&operands[1..]);
                let fields = slots
                    .map(|(slot, &value)| (slot.offset as u32, slot.storage, self.describe(description, value)))
                    .collect();
                let presence = operands.get(1 + shape.slots.len());
                let presence = presence.map_or(Value::Constant(Constant::Int(1)), |&it| self.describe(description, it));
                description.objects[index].1 =
                    Some(VirtualObject { class: shape.class, form: shape.form, existing, presence, fields });
                Value::Virtual(index as u32)
            }
            Op::ElidedLocks => {
                let method_lock = self.describe(description, operands[0]);
                for &object in &operands[1..] {
                    let object = self.describe(description, object);
                    description.elided_locks.push(object);
                }
                method_lock
            }
            _ => *description.holes.entry(node).or_insert_with(|| {
                description.values.push(self.value(if self.facts.stays_compressed(node) { operands[0] } else { node }));
                hole(description.values.len() - 1)
            }),
        }
    }
}
