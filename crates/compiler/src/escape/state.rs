//! What the walk knows at one place, and what it plans to do.

use crate::ir::{Graph, NodeId, Repr, ShapeId};
use std::collections::BTreeMap;
use std::ops::Range;
use std::rc::Rc;

#[derive(Copy, Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Value {
    Node(NodeId),
    /// A node that is yet to be made, by its index in the list of [`Made`].
    Made(usize),
    /// A virtual object, by its key in [`State::objects`].
    Object(u32),
}

impl Value {
    pub fn object(self) -> Option<u32> {
        if let Self::Object(number) = self { Some(number) } else { None }
    }
}

#[derive(Clone)]
pub(super) struct Virtual {
    pub shape: ShapeId,
    /// Its allocation, or one of those that have merged.
    pub origin: NodeId,
    /// As stored: a narrow integer is not truncated yet.
    pub fields: Vec<Value>,
    /// Whether a constructor has set its final fields.
    pub is_constructed: bool,
    /// Present if it has escaped on some rare path to here. So has, then, every object in its fields.
    pub escaped: Option<Escaped>,
    /// Present for a value that may be null: 0 where it is, else 1.
    pub presence: Option<Value>,
}

#[derive(Copy, Clone)]
pub(super) struct Escaped {
    /// The real object, or null on the paths where there is none. Only then do `fields` hold what may change.
    pub existing: Value,
    /// How often there is one.
    pub share: f64,
}

impl Virtual {
    pub fn escaped_share(&self) -> f64 {
        self.escaped.map_or(0.0, |escaped| escaped.share)
    }
}

#[derive(Clone, Default)]
pub(super) struct State {
    /// The names that stand for a virtual object, or for one that has been materialized.
    pub names: BTreeMap<NodeId, Value>,
    pub objects: BTreeMap<u32, Virtual>,
    /// The locks on those, oldest first.
    pub locks: Vec<u32>,
}

impl State {
    pub fn resolve(&self, graph: &Graph, node: NodeId) -> Value {
        self.names.get(&graph.uncast(node)).copied().unwrap_or(Value::Node(node))
    }

    /// The virtual objects among `roots` and in their fields, to any depth.
    pub fn reachable(&self, roots: impl IntoIterator<Item = Value>) -> Vec<u32> {
        let (mut found, mut pending) = (Vec::new(), Vec::from_iter(roots));
        while let Some(value) = pending.pop() {
            if let Some(number) = value.object().filter(|number| !found.contains(number)) {
                found.push(number);
                pending.extend(&self.objects[&number].fields);
            }
        }
        found
    }

    /// Forgets the objects that no name leads to.
    pub fn drop_unreachable(&mut self) {
        let kept = self.reachable(self.names.values().copied().chain(self.locks.iter().copied().map(Value::Object)));
        self.objects.retain(|number, _| kept.contains(number));
    }
}

pub(super) enum Made {
    Phi {
        region: NodeId,
        repr: Repr,
        inputs: Vec<Value>,
    },
    /// An object as it was when it was materialized. No field is virtual.
    Allocation {
        object: Virtual,
        /// Whether a final field may have been written since.
        is_stale: bool,
    },
    /// A field of a value object that was there before, or its presence.
    Part,
}

impl Made {
    pub fn as_allocation(&self) -> Option<&Virtual> {
        if let Self::Allocation { object, .. } = self { Some(object) } else { None }
    }
}

/// What a load from a virtual object gives.
pub(super) enum Read {
    Field(Value),
    /// The first if the object, which is the second, is null.
    FieldUnlessEscaped(Value, Value),
    /// The one at the load's index.
    Element(Vec<Value>),
}

/// A change to the graph. Those after one place happen in the order in which they are listed.
pub(super) enum Effect {
    /// Takes out a fixed node whose value, if it has one, only names a virtual object.
    Remove(NodeId),
    /// The same for a `MonitorEnter` or a `MonitorExit`.
    ElideLock {
        node: NodeId,
        origin: NodeId,
    },
    /// Has a load read memory as it is after `place` and all that has been added there.
    Pin {
        load: NodeId,
        place: NodeId,
    },
    SetOperand {
        user: NodeId,
        index: usize,
        value: Value,
    },
    Replace {
        node: NodeId,
        place: NodeId,
        read: Read,
    },
    /// Makes a store only if the object exists.
    GuardStore {
        store: NodeId,
        existing: Value,
    },
    /// Makes these allocations, and takes these locks on them.
    Materialize {
        place: NodeId,
        objects: Range<usize>,
        locks: Vec<usize>,
        cause: NodeId,
    },
    /// Reads the fields of a value object into the made nodes from `first` on. Its presence follows them.
    Unpack {
        place: NodeId,
        value: Value,
        shape: ShapeId,
        first: usize,
    },
    /// Has a call or a return send an operand as its fields, none of which is virtual.
    Send {
        user: NodeId,
        index: usize,
        place: NodeId,
        object: Virtual,
        destination: crate::values::Destination,
    },
    /// Puts the objects in the frame state of a safepoint.
    Describe {
        safepoint: NodeId,
        state: Rc<State>,
    },
}
