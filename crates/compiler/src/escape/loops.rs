//! Loops. The objects that are virtual on entry are taken to stay so, with a phi for each field. Where a back edge does not
//! bring such an object, the loop is walked again with a lower hope for it.

use super::merges::MAX_ESCAPED_SHARE;
use super::state::{Effect, Escaped, Made, State, Value};
use super::walk::Walk;
use crate::ir::{NodeId, Repr};
use std::collections::BTreeMap;
use std::rc::Rc;

/// What a loop needs of an object at its header.
#[derive(Copy, Clone, PartialEq, Eq)]
pub(super) enum Demand {
    MayHaveEscaped,
    Real,
}

/// The header's object that a back edge does not fit, and what would help.
type Misfit = (u32, Demand);

/// How the objects at the header correspond to those on one back edge.
struct Match<'m> {
    header: &'m State,
    back: &'m State,
    pairs: BTreeMap<u32, u32>,
    /// What the back edge gives each planned phi.
    inputs: Vec<(Value, Value)>,
    null: Value,
}

impl Match<'_> {
    fn object(&mut self, number: u32, arriving: Value) -> Result<(), Misfit> {
        let other = arriving.object().ok_or((number, Demand::Real))?;
        if self.pairs.get(&number) == Some(&other) {
            return Ok(());
        }
        let (expected, actual) = (&self.header.objects[&number], &self.back.objects[&other]);
        let is_alike = expected.shape == actual.shape && expected.is_constructed <= actual.is_constructed;
        if !is_alike || self.pairs.values().any(|&taken| taken == other) || self.pairs.insert(number, other).is_some() {
            return Err((number, Demand::Real));
        }
        match (expected.escaped, actual.escaped) {
            (None, Some(_)) => return Err((number, Demand::MayHaveEscaped)),
            (Some(phi), actual) => self.inputs.push((phi.existing, actual.map_or(self.null, |it| it.existing))),
            (None, None) => {}
        }
        for (&field, &arriving) in expected.fields.iter().zip(&actual.fields) {
            match field {
                Value::Object(inner) => self.object(inner, arriving)?,
                phi => self.inputs.push((phi, arriving)),
            }
        }
        Ok(())
    }

    fn locks(&self) -> Result<(), Misfit> {
        let is_same =
            self.header.locks.iter().map(|number| self.pairs.get(number)).eq(self.back.locks.iter().map(Some));
        self.header.locks.first().filter(|_| !is_same).map_or(Ok(()), |&number| Err((number, Demand::Real)))
    }
}

impl Walk<'_, '_> {
    /// `blocks` starts with the header.
    pub(super) fn walk_loop(&mut self, blocks: &[usize]) -> Option<()> {
        let (region, made, effects) = (self.cfg.head(blocks[0]), self.made.len(), self.effects.len());
        loop {
            let header = Rc::new(self.enter_loop(blocks[0]));
            self.walk_block(blocks[0], header.clone())?;
            self.walk_blocks(&blocks[1..])?;
            let mut back_edges = 1..self.editor.operands(region).len();
            let Err((number, demand)) = back_edges.try_for_each(|edge| self.close_loop(&header, region, edge)) else {
                return Some(());
            };
            self.demands.insert((region, header.objects[&number].origin), demand);
            self.made.truncate(made);
            self.effects.truncate(effects);
        }
    }

    fn enter_loop(&mut self, block: usize) -> State {
        let region = self.cfg.head(block);
        let place = self.editor.operands(region)[0];
        let mut state = State::clone(&self.exits[self.cfg.block(place)]);
        let phis: Vec<_> = self.editor.phis(region).into_iter().filter(|&phi| self.names.contains(phi)).collect();
        let initial: Vec<_> =
            phis.iter().map(|&phi| (phi, state.resolve(self.editor, self.editor.operands(phi)[0]))).collect();
        state.names.retain(|name, _| self.names.live_in[block].binary_search(name).is_ok());
        state.names.extend(initial);
        state.drop_unreachable();
        let demand = |walk: &Self, state: &State, number| {
            walk.demands.get(&(region, state.objects.get(&number)?.origin)).copied()
        };
        for number in Vec::from_iter(state.objects.keys().copied()) {
            if demand(self, &state, number) == Some(Demand::Real) {
                self.materialize(&mut state, number, place, region);
            }
        }
        for phi in phis {
            if state.names[&phi].object().is_none() {
                let initial = state.names.remove(&phi).filter(|value| matches!(value, Value::Made(_)));
                self.effects.extend(initial.map(|value| Effect::SetOperand { user: phi, index: 0, value }));
            }
        }
        let null = Escaped { existing: Value::Node(self.editor.null()), share: MAX_ESCAPED_SHARE / 4.0 };
        for object in state.objects.values_mut() {
            let demanded = self.demands.contains_key(&(region, object.origin)).then_some(null);
            object.escaped = (object.escaped.or(demanded))
                .map(|it| Escaped { existing: self.plan_phi(region, Repr::Reference, vec![it.existing]), ..it });
            for (slot, field) in object.fields.iter_mut().enumerate().filter(|(_, field)| field.object().is_none()) {
                *field = self.plan_phi(
                    region,
                    self.editor.shape(object.shape).slots[slot].storage.java_repr(),
                    vec![*field],
                );
            }
        }
        state
    }

    fn close_loop(&mut self, header: &State, region: NodeId, edge: usize) -> Result<(), Misfit> {
        let (place, null) = (self.editor.operands(region)[edge], Value::Node(self.editor.null()));
        let mut back = State::clone(&self.exits[self.cfg.block(place)]);
        let phis: Vec<_> = self.editor.phis(region).into_iter().filter(|&phi| self.names.contains(phi)).collect();
        loop {
            let arriving = |name| {
                back.resolve(self.editor, if phis.contains(&name) { self.editor.operands(name)[edge] } else { name })
            };
            let mut found = Match { header, back: &back, pairs: BTreeMap::new(), inputs: Vec::new(), null };
            for (&name, number) in header.names.iter().filter_map(|(name, value)| Some((name, value.object()?))) {
                found.object(number, arriving(name))?;
            }
            found.locks()?;
            // What goes to a phi of real values must be real, and so must an object that only the back edge has locked.
            let real_phis = phis.iter().filter(|phi| !header.names.contains_key(phi));
            let mut needed =
                found.inputs.iter().map(|input| input.1).chain(real_phis.clone().map(|&phi| arriving(phi)));
            let stray_lock = back.locks.first().copied().filter(|_| header.locks.is_empty());
            if let Some(number) = needed.find_map(Value::object).or(stray_lock) {
                self.materialize(&mut back, number, place, region);
                continue;
            }
            self.joined
                .extend(found.pairs.iter().map(|(old, new)| (header.objects[old].origin, back.objects[new].origin)));
            real_phis.for_each(|&phi| self.rewire(&back, phi, edge));
            for (phi, input) in found.inputs {
                if let Value::Made(index) = phi
                    && let Made::Phi { inputs, .. } = &mut self.made[index]
                {
                    inputs.push(input);
                }
            }
            return Ok(());
        }
    }
}
