//! Replaces a load after a merge, or in a loop, by a phi of what each path has stored or loaded.
//!
//! A path that has neither gets a load of its own, if such paths are rare. So a field that a loop updates is loaded once,
//! before the loop.

use super::loads::Forwarder;
use super::locations::Location;
use crate::analysis::{Earliest, Point};
use crate::ir::{Definition, InternalOp, NodeId, Op};
use crate::types::Type;

const MAX_PHIS: usize = 8;
/// The new loads may run this often for each execution of the old one.
const MAX_RELOADS: f64 = 0.5;
/// A load that runs for less than this share of the passes through its region is not worth a register.
const MIN_SHARE: f64 = 0.4;

/// What one path into a region brings.
#[derive(Copy, Clone)]
enum Source {
    Value(NodeId),
    /// The phi of the region with this index in the plan.
    Phi(usize),
    LoadAfter(NodeId),
}

type Plan = Vec<(NodeId, Vec<Source>)>;

impl Forwarder<'_, '_> {
    pub(super) fn forward_through_regions(&mut self, loads: &[NodeId]) -> bool {
        let (earliest, mut frequencies, mut progress) = (Earliest::new(self.cfg), None, false);
        for &load in loads {
            let (Op::Load(access), Some(place)) = (self.editor.op(load), self.editor.definition(load).memory) else {
                continue;
            };
            let location = Location::of(self.editor, load, access);
            let region = self.writes.last(self.editor, location, place);
            if !self.editor.op(region).is_region()
                || self.editor.has_irreducible_loops
                || !self.editor.instruments.has_fuel()
            {
                continue;
            }
            self.editor.work_for(load);
            let frequencies = frequencies.get_or_insert_with(|| self.cfg.frequencies(self.editor));
            if let Some(plan) = self.plan(load, location, region, &earliest, frequencies) {
                self.editor.burn_fuel("forwarding a load through a merge");
                self.carry_out(load, &plan);
                progress = true;
            }
        }
        progress
    }

    fn plan(
        &mut self,
        load: NodeId,
        location: Location,
        region: NodeId,
        earliest: &Earliest,
        frequencies: &[f64],
    ) -> Option<Plan> {
        let (cfg, graph) = (self.cfg, &**self.editor);
        let after_all =
            |nodes: &mut dyn Iterator<Item = NodeId>| nodes.map(|it| earliest.of(graph, it)).max().unwrap_or_default();
        let address = after_all(&mut [location.base].into_iter().chain(location.index));
        let guards = after_all(&mut graph.operands(load).iter().copied().chain(graph.control(load)));
        // Only then is it the same location on all paths.
        let has_address = |region| address.block != cfg.block(region) && cfg.dominates(address, cfg.point(region));
        has_address(region).then_some(())?;
        let users = graph.uses(load).iter().filter(|&&user| !graph.op(user).is_state());
        let uses: Vec<Point> =
            users.map(|&user| cfg.try_point(user).unwrap_or_else(|| earliest.of(graph, user))).collect();
        let frequency =
            uses.iter().map(|point| frequencies[point.block]).fold(0.0, f64::max).min(frequencies[cfg.block(region)]);
        (frequency >= MIN_SHARE * frequencies[cfg.block(region)]).then_some(())?;

        let is_around = |header| cfg.flow.loops_around(cfg.block(region)).any(|it| it == cfg.block(header));
        let (mut plan, mut reloads, mut next): (Plan, _, _) = (vec![(region, Vec::new())], 0.0, 0);
        while let Some(&(region, _)) = plan.get(next) {
            for place in self.editor.operands(region).to_vec() {
                let write = self.writes.last(self.editor, location, place);
                let is_merge = self.editor.is(write, InternalOp::Merge)
                    || self.editor.is(write, InternalOp::Loop) && is_around(write);
                let source = if let Some(index) = plan.iter().position(|(planned, _)| *planned == write) {
                    Source::Phi(index)
                } else if let Some(value) = self
                    .writes
                    .value(self.editor, location, write)
                    .or_else(|| self.earlier_load(location, write, place))
                {
                    Source::Value(value)
                } else if is_merge && has_address(write) && plan.len() < MAX_PHIS {
                    plan.push((write, Vec::new()));
                    Source::Phi(plan.len() - 1)
                } else {
                    reloads += frequencies[cfg.block(place)];
                    (reloads <= MAX_RELOADS * frequency && cfg.dominates(guards, cfg.point(place)))
                        .then_some(Source::LoadAfter(place))?
                };
                plan[next].1.push(source);
            }
            next += 1;
        }
        Some(plan)
    }

    fn carry_out(&mut self, load: NodeId, plan: &Plan) {
        let (definition, ty, editor) = (self.editor.definition(load).clone(), self.editor.ty(load), &mut *self.editor);
        let add_phi = |&(region, _): &(NodeId, _)| {
            editor.add(Definition::new(Op::Phi, definition.repr, &[]).after(region), Type::full(definition.repr))
        };
        let phis: Vec<_> = plan.iter().map(add_phi).collect();
        for (&phi, (_, sources)) in phis.iter().zip(plan) {
            for &source in sources {
                let input = match source {
                    Source::Value(value) => value,
                    Source::Phi(index) => phis[index],
                    Source::LoadAfter(place) => {
                        editor.make_typed(Definition { memory: Some(place), ..definition.clone() }, ty)
                    }
                };
                editor.push_operand(phi, input);
            }
        }
        self.replace(load, phis[0]);
    }
}
