//! Control flow that carries a list of values: paths that are to be merged, and loops that are being built.

use super::{Builder, Test};
use crate::ir::{Definition, InternalOp, NodeId, Op, Repr};
use crate::types::Type;

#[derive(Default)]
pub(crate) struct Paths {
    ways: Vec<(NodeId, Vec<NodeId>)>,
}

impl Paths {
    pub fn add(&mut self, place: NodeId, values: &[NodeId]) {
        self.ways.push((place, values.to_vec()));
    }

    /// Goes on where `test` holds, and takes the other path.
    pub fn require(&mut self, builder: &mut Builder, test: Test, probability: f64, values: &[NodeId]) {
        let [holds, fails] = builder.fork(test, probability);
        self.add(fails, values);
        builder.place = holds;
    }

    /// Goes on where the paths meet, of which there is at least one.
    pub fn merge(self, builder: &mut Builder) -> Vec<NodeId> {
        builder.merge_rows(&self.ways)
    }
}

/// A loop that lacks its back edge.
pub(crate) struct OpenLoop {
    header: NodeId,
    pub phis: Vec<NodeId>,
}

impl OpenLoop {
    /// Each phi gets the type of its `model`, which holds of all that it will have, or else no type.
    pub fn begin(builder: &mut Builder, values: &[NodeId], models: &[NodeId]) -> Self {
        let entry = builder.place;
        let header = builder.add(Definition::new(InternalOp::Loop, Repr::None, &[entry]), Type::Void);
        builder.place = header;
        let phi = |(index, &value): (usize, &NodeId)| {
            let repr = builder.repr(value);
            let ty = models.get(index).map_or(Type::full(repr), |&model| builder.ty(model));
            builder.add(Definition::new(Op::Phi, repr, &[value]).after(header), ty)
        };
        Self { header, phis: values.iter().enumerate().map(phi).collect() }
    }

    /// Ends the current path by going round.
    pub fn repeat(&self, builder: &mut Builder, values: &[NodeId]) {
        let place = builder.place;
        builder.push_operand(self.header, place);
        self.phis.iter().zip(values).for_each(|(&phi, &value)| builder.push_operand(phi, value));
    }

    /// Goes round where `test` holds, which it is expected to for this many trips, and goes on where it does not.
    pub fn repeat_while(&self, builder: &mut Builder, test: Test, trips: f64, values: &[NodeId]) {
        let [again, done] = builder.fork(test, 1.0 - trips.max(2.5).recip());
        builder.place = again;
        self.repeat(builder, values);
        builder.place = done;
    }
}
