//! Frame states: what tier 0 needs in order to take over.

use super::{Access, Graph, NodeId, Op};
use crate::interface::{ClassId, MethodId, ObjectForm, ProfileContext, Resume};
use longship_classfile::Position;

/// The place that an [`Op::FrameState`] describes.
#[derive(Copy, Clone, Debug, PartialEq, Eq, Hash)]
pub struct FramePoint {
    pub method: MethodId,
    pub context: ProfileContext,
    pub position: Position,
    /// `AfterCall` in every frame but the innermost.
    pub resume: Resume,
}

/// The index of a [`Shape`] in its graph.
#[derive(Copy, Clone, Debug, PartialEq, Eq, Hash)]
pub struct ShapeId(pub(crate) u32);

/// The class of a virtual object, and the parts of it that may not be zero.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Shape {
    pub class: ClassId,
    pub form: ObjectForm,
    /// The offset of an element's access is that of the element.
    pub slots: Vec<Access>,
}

/// One Java frame of a frame state.
///
/// A value is [`Op::Unused`] for a dead slot, an [`Op::Constant`], a virtual object, or any other node with a value, `Compressed` ones
/// included.
#[derive(Copy, Clone, Debug)]
pub struct Frame<'g> {
    pub point: FramePoint,
    /// As in `FrameDescription::slots`.
    pub slots: &'g [NodeId],
    pub method_lock: NodeId,
}

impl Graph {
    /// The frame that the node `state` itself describes.
    pub fn frame(&self, state: NodeId) -> Frame<'_> {
        let (Op::FrameState(point), [slots @ .., method_lock]) = (self.op(state), self.operands(state)) else {
            panic!("{state:?} is no frame state");
        };
        Frame { point, slots, method_lock: *method_lock }
    }

    /// The frames of `state`, innermost first.
    pub fn frames(&self, state: NodeId) -> impl Iterator<Item = Frame<'_>> {
        std::iter::successors(Some(state), |&state| self.state(state)).map(|state| self.frame(state))
    }
}
