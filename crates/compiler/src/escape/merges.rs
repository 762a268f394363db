//! Where paths meet. Each live name and each phi has a *tuple* of values, one for each path.
//!
//! A tuple of virtual objects of one shape becomes one virtual object, whose fields are tuples again. That is exact as long
//! as no object is in two tuples; one that is, or that meets another kind of value, is materialized on its path. An object
//! that has escaped only on rare paths stays virtual, with a phi that is the real object on those.

use super::state::{Escaped, Made, State, Value, Virtual};
use super::walk::Walk;
use crate::interface::ClassId;
use crate::ir::{NodeId, Repr};
use rustc_hash::FxHashMap;
use std::rc::Rc;

/// An object that is real on more than this share of the passes is made real on the others.
pub(super) const MAX_ESCAPED_SHARE: f64 = 0.3;

/// The objects to materialize before another attempt, each with its path.
pub(super) type Conflict = Vec<(usize, u32)>;

pub(super) struct Attempt<'s> {
    pub region: NodeId,
    pub sources: &'s [Rc<State>],
    pub merged: State,
    pub tuples: FxHashMap<Vec<Value>, Value>,
    /// What each path's objects have become.
    successors: FxHashMap<(usize, u32), u32>,
}

impl Walk<'_, '_> {
    pub(super) fn merge(&mut self, block: usize) -> State {
        let region = self.cfg.head(block);
        let places = self.editor.operands(region).to_vec();
        let mut sources: Vec<_> = places.iter().map(|&place| self.exits[self.cfg.block(place)].clone()).collect();
        loop {
            let (made, effects) = (self.made.len(), self.effects.len());
            let mut attempt = Attempt {
                region,
                sources: &sources,
                merged: State::default(),
                tuples: Default::default(),
                successors: Default::default(),
            };
            let Err(conflict) = self.merge_states(&mut attempt, block) else { return attempt.merged };
            self.made.truncate(made);
            self.effects.truncate(effects);
            for (path, number) in conflict {
                if sources[path].objects.contains_key(&number) {
                    self.materialize(Rc::make_mut(&mut sources[path]), number, places[path], region);
                }
            }
        }
    }

    fn merge_states(&mut self, attempt: &mut Attempt, block: usize) -> Result<(), Conflict> {
        let sources = attempt.sources;
        for &name in &self.names.live_in[block] {
            // Its definition comes before all the paths, so they agree on whether it is a new object.
            if let Some(tuple) = sources.iter().map(|source| source.names.get(&name).copied()).collect() {
                let value = self.merge_tuple(attempt, tuple, Repr::Reference, self.editor.identityless_class(name))?;
                attempt.merged.names.insert(name, value);
            }
        }
        for phi in self.editor.phis(attempt.region).into_iter().filter(|&phi| self.names.contains(phi)) {
            let inputs = sources.iter().zip(self.editor.operands(phi));
            let tuple: Vec<_> = inputs.map(|(source, &input)| source.resolve(self.editor, input)).collect();
            if tuple.iter().any(|value| value.object().is_some()) {
                let value = self.merge_tuple(attempt, tuple, Repr::Reference, self.editor.identityless_class(phi))?;
                attempt.merged.names.insert(phi, value);
            } else {
                sources.iter().enumerate().for_each(|(index, source)| self.rewire(source, phi, index));
            }
        }
        let locks_of = |path: usize| -> Option<Vec<u32>> {
            sources[path].locks.iter().map(|&number| attempt.successors.get(&(path, number)).copied()).collect()
        };
        let agreed = locks_of(0).filter(|first| (1..sources.len()).all(|path| locks_of(path).as_ref() == Some(first)));
        let all_locked = || {
            (0..)
                .zip(sources)
                .flat_map(|(path, source)| source.locks.iter().map(move |&it| (path, it)))
                .collect::<Conflict>()
        };
        attempt.merged.locks = agreed.ok_or_else(all_locked)?;
        Ok(())
    }

    /// `declared` is the value class that all are known to have, unless they are null.
    pub(super) fn merge_tuple(
        &mut self,
        attempt: &mut Attempt,
        tuple: Vec<Value>,
        repr: Repr,
        declared: Option<ClassId>,
    ) -> Result<Value, Conflict> {
        let objects: Conflict =
            tuple.iter().enumerate().filter_map(|(path, value)| Some((path, value.object()?))).collect();
        let is_uniform = tuple.iter().all(|&value| value == tuple[0]);
        if let Some(&value) = attempt.tuples.get(&tuple).or((objects.is_empty() && is_uniform).then_some(&tuple[0])) {
            return Ok(value);
        }
        if objects.is_empty() {
            let phi = self.plan_phi(attempt.region, repr, tuple.clone());
            attempt.tuples.insert(tuple, phi);
            return Ok(phi);
        }
        if let Some(value) = self.merge_values(attempt, &tuple, declared)? {
            return Ok(value);
        }
        let Some(parts) = self.parts(attempt, &tuple) else { return Err(objects) };
        let number = if is_uniform { objects[0].1 } else { self.new_object() };
        if let Some(&shared) = objects.iter().find(|&&object| attempt.successors.insert(object, number).is_some()) {
            return Err(vec![shared]);
        }
        attempt.tuples.insert(tuple, Value::Object(number));
        let merged = self.merge_parts(attempt, &parts)?;
        attempt.merged.objects.insert(number, merged);
        Ok(Value::Object(number))
    }

    pub(super) fn merge_parts(&mut self, attempt: &mut Attempt, parts: &[Virtual]) -> Result<Virtual, Conflict> {
        let Virtual { shape, origin, .. } = parts[0];
        self.joined.extend(parts.iter().filter(|part| part.origin != origin).map(|part| (part.origin, origin)));
        let mut fields = Vec::new();
        for slot in 0..parts[0].fields.len() {
            let (access, tuple) = (self.editor.shape(shape).slots[slot], parts.iter().map(|part| part.fields[slot]));
            fields.push(self.merge_tuple(
                attempt,
                tuple.collect(),
                access.storage.java_repr(),
                self.class_in(access),
            )?);
        }
        let mut escaped = None;
        if parts.iter().any(|part| part.escaped.is_some()) {
            let null = Value::Node(self.editor.null());
            let tuple = parts.iter().map(|part| part.escaped.map_or(null, |escaped| escaped.existing)).collect();
            let share = self.escaped_share(attempt, parts);
            escaped = Some(Escaped { existing: self.merge_tuple(attempt, tuple, Repr::Reference, None)?, share });
        }
        let is_constructed = parts.iter().all(|part| part.is_constructed);
        Ok(Virtual { shape, origin, fields, is_constructed, escaped, presence: None })
    }

    /// The tuple's objects if they can become one.
    fn parts(&self, attempt: &Attempt, tuple: &[Value]) -> Option<Vec<Virtual>> {
        let part = |(&value, source): (&Value, &Rc<State>)| match value {
            Value::Object(number) => Some(source.objects[&number].clone()),
            Value::Made(index) => {
                let Made::Allocation { object, is_stale: false } = &self.made[index] else { return None };
                Some(Virtual { escaped: Some(Escaped { existing: value, share: 1.0 }), ..object.clone() })
            }
            Value::Node(_) => None,
        };
        let parts: Vec<_> = tuple.iter().zip(attempt.sources).map(part).collect::<Option<_>>()?;
        let are_alike = parts.iter().all(|part| part.shape == parts[0].shape && part.presence.is_none());
        (are_alike && self.escaped_share(attempt, &parts) <= MAX_ESCAPED_SHARE).then_some(parts)
    }

    /// How often the object that these merge into is real.
    fn escaped_share(&self, attempt: &Attempt, parts: &[Virtual]) -> f64 {
        let frequencies = self.editor.operands(attempt.region).iter().map(|&place| self.frequency_at(place));
        let escapes: f64 =
            frequencies.clone().zip(parts).map(|(frequency, part)| frequency * part.escaped_share()).sum();
        escapes / frequencies.sum::<f64>().max(f64::MIN_POSITIVE)
    }

    pub(super) fn plan_phi(&mut self, region: NodeId, repr: Repr, inputs: Vec<Value>) -> Value {
        self.made.push(Made::Phi { region, repr, inputs });
        Value::Made(self.made.len() - 1)
    }
}
