//! One more copy of an innermost loop's body.

use super::body::{Decisions, Loop, Values};
use super::exits::Exits;
use crate::edit::{Builder, Editor};
use crate::ir::{BinaryOp, Conversion, Definition, Graph, InternalOp, NodeId, Op, Repr};
use crate::types::Type;
use rustc_hash::FxHashMap;

/// How a body is to be copied.
pub(super) struct Copying<'c> {
    pub body: &'c Loop<'c>,
    pub exits: &'c Exits,
    /// These stay in the loop.
    pub decided: &'c Decisions,
    /// Fixed nodes without a value that a copy does not have.
    pub omitted: &'c [NodeId],
}

/// The index of each array access in the first of several copies, if it moves by a constant. A later copy adds to that in 64
/// bits, which its address does for nothing.
#[derive(Default)]
pub(super) struct Indices {
    pub steps: FxHashMap<NodeId, i64>,
    pub first: FxHashMap<NodeId, NodeId>,
    /// How many copies have come before this one.
    pub copies: i64,
    /// Loads, each with the store whose value of the iteration before it reads.
    pub carried: Vec<(NodeId, NodeId)>,
    /// What those loads give in the next copy.
    pub carried_values: Vec<(NodeId, NodeId)>,
}

impl Copying<'_> {
    /// Adds an iteration that starts with `values`, and returns what the next one starts with.
    pub fn iteration(&self, builder: &mut Builder, values: &[NodeId], indices: &mut Indices) -> Values {
        let body = self.body;
        let copies = indices.carried_values.drain(..).chain([(body.header, builder.place)]).collect();
        let mut copier = Copier { copying: self, indices, copies };
        for ((&phi, &value), step) in body.phis.iter().zip(values).zip(&body.steps) {
            // What floats freely may rest on a phi's type. Of a counter's, only divisions do, and a cast would hide its steps.
            let ty = builder.ty(phi);
            copier.copies.insert(phi, if step.is_some() { value } else { builder.cast(value, ty) });
        }
        body.blocks.iter().for_each(|&block| copier.block(builder, block));
        builder.place = copier.copies[&builder.operands(body.header)[1]];
        builder.work_for(body.header);
        for (load, store) in copier.indices.carried.clone() {
            let (access, value) =
                (builder.op(store).access().expect("a store is an access"), builder.operands(store)[1]);
            let value = copier.value(builder, value);
            copier.indices.carried_values.push((load, builder.as_stored(access.storage, value)));
        }
        let next = |&phi: &NodeId| {
            let value = builder.operands(phi)[1];
            copier.value(builder, value)
        };
        body.phis.iter().map(next).collect()
    }
}

pub(super) fn may_divide_by_zero(graph: &Graph, node: NodeId) -> bool {
    matches!(graph.op(node), Op::Binary(BinaryOp::Divide | BinaryOp::UnsignedDivide | BinaryOp::Remainder))
        && graph.repr(node).is_integer()
        && graph.integer_constant(graph.operands(node)[1]).is_none_or(|divisor| divisor == 0)
}

struct Copier<'c> {
    copying: &'c Copying<'c>,
    indices: &'c mut Indices,
    /// A fixed node that is left out stands for the place before it. One that is not reached has no entry.
    copies: FxHashMap<NodeId, NodeId>,
}

impl Copier<'_> {
    fn block(&mut self, builder: &mut Builder, block: usize) {
        let Copying { body, decided, omitted, .. } = *self.copying;
        let head = body.cfg.head(block);
        if builder.is(head, InternalOp::Merge) {
            self.merge(builder, head);
        }
        let Some(()) = builder.enter(self.copies.get(&head).copied()) else { return };
        for &node in &body.cfg.nodes[block][1..] {
            if let Some(&side) = decided.get(&node) {
                self.copies.insert(side, builder.place);
            } else if omitted.contains(&node) {
                self.copies.insert(node, builder.place);
            } else {
                self.fixed(builder, node);
            }
        }
    }

    fn merge(&mut self, builder: &mut Builder, merge: NodeId) {
        let paths = builder.operands(merge).iter().enumerate();
        let (indices, places): (Vec<_>, Vec<_>) =
            paths.filter_map(|(index, place)| Some((index, *self.copies.get(place)?))).unzip();
        let Some(()) = builder.merge_places(&places) else { return };
        self.copies.insert(merge, builder.place);
        for phi in builder.phis(merge) {
            let (operands, ty) = (builder.operands(phi).to_vec(), builder.ty(phi));
            let values: Vec<_> = indices.iter().map(|&index| self.value(builder, operands[index])).collect();
            let value = builder.merge_values(&values);
            self.copies.insert(phi, builder.cast(value, ty));
        }
    }

    fn fixed(&mut self, builder: &mut Builder, node: NodeId) {
        let (definition, ty) = (self.with_inputs_copied(builder, node), builder.ty(node));
        builder.work_for(node);
        let copy = builder.append_typed(definition, ty);
        self.copies.insert(node, copy);
        if !builder.op(node).is_branch() {
            return;
        }
        for side in builder.successors(node) {
            let definition = builder.definition(side).clone().after(copy);
            builder.place = builder.add(definition, Type::Void);
            self.copies.insert(side, builder.place);
            if !self.copying.body.contains(self.copying.body.cfg.block(side)) {
                self.leave(builder, side);
            }
        }
    }

    fn leave(&mut self, builder: &mut Builder, exit: NodeId) {
        let Some((merge, phis)) = self.copying.exits.0.get(&exit) else {
            let trap = builder.next(exit);
            return self.fixed(builder, trap);
        };
        let place = builder.place;
        builder.push_operand(*merge, place);
        for &phi in phis {
            let original = builder.operands(phi)[0];
            let value = self.value(builder, original);
            builder.push_operand(phi, value);
        }
    }

    fn with_inputs_copied(&mut self, editor: &mut Editor, node: NodeId) -> Definition {
        let mut definition = editor.definition(node).clone();
        let Definition { op, control, memory, state, operands, .. } = &mut definition;
        for place in control.iter_mut().chain(memory).filter(|_| !op.is_fixed()) {
            *place = self.copies.get(place).copied().unwrap_or(*place);
        }
        state.iter_mut().chain(operands.iter_mut()).for_each(|input| *input = self.value(editor, *input));
        if let (Some(&step), Some(index)) = (self.indices.steps.get(&node), operands.last_mut()) {
            let first = *self.indices.first.entry(node).or_insert(*index);
            if self.indices.copies > 0 && editor.integer_constant(*index).is_none() {
                let first = editor.convert(Conversion::ZeroExtend, first, Repr::Long);
                *index = editor.binary_by(BinaryOp::Add, first, step * self.indices.copies);
            }
        }
        definition
    }

    fn value(&mut self, editor: &mut Editor, node: NodeId) -> NodeId {
        let body = self.copying.body;
        if let Some(&copy) = self.copies.get(&node) {
            return copy;
        }
        if body.is_invariant(editor, node) {
            return node;
        }
        let (mut definition, ty) = (self.with_inputs_copied(editor, node), editor.ty(node));
        if may_divide_by_zero(editor, node) {
            let point = body.earliest(editor, node);
            definition.control = Some(self.copies[&body.cfg.nodes[point.block][point.index]]);
        }
        editor.work_for(node);
        let copy = match definition.op {
            op if op.is_state() => editor.add(definition, Type::Void),
            Op::Load(_) | Op::Internal(InternalOp::Cast) => editor.make_typed(definition, ty),
            _ => editor.make(definition),
        };
        self.copies.insert(node, copy);
        copy
    }
}
