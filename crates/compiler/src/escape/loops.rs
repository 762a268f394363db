//! Loops. The objects that are virtual on entry are taken to stay so, with a phi for each field. Where a back edge does not
//! bring such an object, the loop is walked again with a lower hope for it.
//!
//! A value belongs to the phi or the field that holds it: each gets a copy of its own, and one that is real on entry is
//! taken apart once a back edge has brought a virtual one.

use super::merges::MAX_ESCAPED_SHARE;
use super::state::{Effect, Escaped, Made, State, Value, Virtual};
use super::walk::Walk;
use crate::interface::ClassId;
use crate::ir::{NodeId, Repr, ShapeId};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;
use std::collections::BTreeMap;
use std::rc::Rc;

/// How deeply virtual values may nest at a header.
const MAX_DEPTH: usize = 4;
/// How often an object is taken to be real, if that is only known to happen.
const ESCAPED_SHARE: f64 = MAX_ESCAPED_SHARE / 4.0;

/// What a loop needs of an object at its header.
#[derive(Copy, Clone, PartialEq, Eq, Hash)]
enum Demand {
    MayHaveEscaped,
    MayBeNull,
    Real,
    Virtual(ShapeId),
}

/// Names an object at a header in every walk: an allocation or a phi, and the slots that lead from there to a value.
type Key = (NodeId, SmallVec<[u8; MAX_DEPTH]>);

/// What a back edge does not fit, and what would help.
type Misfit = (Key, Demand);

#[derive(Default)]
pub(super) struct Demands {
    all: FxHashSet<Misfit>,
    shapes: FxHashMap<Key, ShapeId>,
}

/// The state at the start of a loop.
#[derive(Default)]
struct Header {
    state: State,
    keys: FxHashMap<u32, Key>,
    /// The planned phis and the loop's own that hold a real reference where a virtual value could be.
    packed: FxHashMap<Value, Packed>,
}

struct Packed {
    key: Key,
    initial: Value,
    declared: Option<ClassId>,
}

/// How the objects at the header correspond to those on one back edge.
struct Match<'m, 'w, 'a> {
    walk: &'m Walk<'w, 'a>,
    header: &'m Header,
    back: &'m State,
    pairs: BTreeMap<u32, u32>,
    /// What the back edge gives each planned phi.
    inputs: Vec<(Value, Value)>,
    null: Value,
    present: Value,
}

impl Match<'_, '_, '_> {
    fn object(&mut self, number: u32, arriving: Value) -> Result<(), Misfit> {
        let header = self.header;
        let misfit = |demand| (header.keys[&number].clone(), demand);
        let other = arriving.object().ok_or_else(|| misfit(Demand::Real))?;
        let (expected, actual) = (&header.state.objects[&number], &self.back.objects[&other]);
        // Only a value that the loop does not change has two names.
        let is_value = self.walk.is_value(expected);
        if self.pairs.get(&number).is_some_and(|&paired| paired == other || is_value) {
            return Ok(());
        }
        let is_alike = expected.shape == actual.shape && expected.is_constructed <= actual.is_constructed;
        let is_taken = !is_value && self.pairs.values().any(|&taken| taken == other);
        if !is_alike || is_taken || self.pairs.insert(number, other).is_some() {
            return Err(misfit(Demand::Real));
        }
        match (expected.escaped, actual.escaped) {
            (None, Some(_)) => return Err(misfit(Demand::MayHaveEscaped)),
            (Some(phi), actual) => self.inputs.push((phi.existing, actual.map_or(self.null, |it| it.existing))),
            (None, None) => {}
        }
        match (expected.presence, actual.presence) {
            (None, Some(_)) => return Err(misfit(if is_value { Demand::MayBeNull } else { Demand::Real })),
            (Some(phi), actual) => self.inputs.push((phi, actual.unwrap_or(self.present))),
            (None, None) => {}
        }
        for (&field, &arriving) in expected.fields.iter().zip(&actual.fields) {
            match field {
                Value::Object(inner) => self.object(inner, arriving)?,
                phi => {
                    self.real(phi, arriving)?;
                    self.inputs.push((phi, arriving));
                }
            }
        }
        Ok(())
    }

    /// Asks for a virtual value in the place of a real one, if that spares the back edge an allocation.
    fn real(&self, phi: Value, arriving: Value) -> Result<(), Misfit> {
        let object = arriving.object().map(|number| &self.back.objects[&number]).filter(|it| self.walk.is_value(it));
        match object.zip(self.header.packed.get(&phi)) {
            Some((object, packed)) if self.walk.can_unpack(packed.initial, object.shape, packed.declared) => {
                Err((packed.key.clone(), Demand::Virtual(object.shape)))
            }
            _ => Ok(()),
        }
    }

    fn locks(&self) -> Result<(), Misfit> {
        let locks = &self.header.state.locks;
        let is_same = locks.iter().map(|number| self.pairs.get(number)).eq(self.back.locks.iter().map(Some));
        locks
            .first()
            .filter(|_| !is_same)
            .map_or(Ok(()), |number| Err((self.header.keys[number].clone(), Demand::Real)))
    }
}

fn key_in(holder: &Key, slot: usize) -> Key {
    (holder.0, holder.1.iter().copied().chain([slot as u8]).collect())
}

impl Walk<'_, '_> {
    /// `blocks` starts with the header.
    pub(super) fn walk_loop(&mut self, blocks: &[usize]) -> Option<()> {
        let (region, made, effects) = (self.cfg.head(blocks[0]), self.made.len(), self.effects.len());
        loop {
            let header = self.enter_loop(blocks[0]);
            self.walk_block(blocks[0], Rc::new(header.state.clone()))?;
            self.walk_blocks(&blocks[1..])?;
            let mut back_edges = 1..self.editor.operands(region).len();
            let Err((key, demand)) = back_edges.try_for_each(|edge| self.close_loop(&header, region, edge)) else {
                return Some(());
            };
            let demands = self.demands.entry(region).or_default();
            if let Demand::Virtual(shape) = demand {
                demands.shapes.insert(key.clone(), shape);
            }
            demands.all.insert((key, demand));
            self.made.truncate(made);
            self.effects.truncate(effects);
        }
    }

    fn is_demanded(&self, region: NodeId, key: &Key, demand: Demand) -> bool {
        self.demands.get(&region).is_some_and(|demands| demands.all.contains(&(key.clone(), demand)))
    }

    /// What a phi or a field with this key starts with: `initial`, or a virtual value that nothing else holds.
    fn own_value(
        &mut self,
        header: &mut Header,
        region: NodeId,
        key: Key,
        initial: Value,
        declared: Option<ClassId>,
    ) -> Value {
        let place = self.editor.operands(region)[0];
        let shape = self.demands.get(&region).and_then(|demands| demands.shapes.get(&key)).copied();
        let copy = match (initial.object().map(|number| &header.state.objects[&number]), shape) {
            (Some(object), _) if self.is_value(object) => object.clone(),
            (None, Some(shape))
                if self.can_unpack(initial, shape, declared) && !self.is_demanded(region, &key, Demand::Real) =>
            {
                let escaped = Some(Escaped { existing: initial, share: ESCAPED_SHARE });
                Virtual { escaped, ..self.unpack(initial, shape, key.0, place) }
            }
            _ => return initial,
        };
        let number = self.new_object();
        header.state.objects.insert(number, copy);
        header.keys.insert(number, key.clone());
        if key.1.len() < MAX_DEPTH {
            self.own_fields(header, region, number);
        }
        Value::Object(number)
    }

    fn own_fields(&mut self, header: &mut Header, region: NodeId, number: u32) {
        let (object, key) = (header.state.objects[&number].clone(), header.keys[&number].clone());
        for (slot, &initial) in object.fields.iter().enumerate() {
            let declared = self.class_in(self.editor.shape(object.shape).slots[slot]);
            let value = self.own_value(header, region, key_in(&key, slot), initial, declared);
            header.state.objects.get_mut(&number).expect("nothing is materialized yet").fields[slot] = value;
        }
    }

    fn enter_loop(&mut self, block: usize) -> Header {
        let region = self.cfg.head(block);
        let place = self.editor.operands(region)[0];
        let mut header = Header { state: State::clone(&self.exits[self.cfg.block(place)]), ..Header::default() };
        let phis: Vec<_> = self.editor.phis(region).into_iter().filter(|&phi| self.names.contains(phi)).collect();
        let initial: Vec<_> =
            phis.iter().map(|&phi| (phi, header.state.resolve(self.editor, self.editor.operands(phi)[0]))).collect();
        header.state.names.retain(|name, _| self.names.live_in[block].binary_search(name).is_ok());
        header.state.names.extend(initial);
        header.state.drop_unreachable();
        header
            .keys
            .extend(header.state.objects.iter().map(|(&number, object)| (number, (object.origin, SmallVec::new()))));
        if self.editor.has_identityless() {
            self.own_values(&mut header, region, &phis);
        }
        for number in Vec::from_iter(header.state.objects.keys().copied()) {
            let key = &header.keys[&number];
            if header.state.objects.contains_key(&number)
                && (key.1.len() >= MAX_DEPTH || self.is_demanded(region, key, Demand::Real))
            {
                self.materialize(&mut header.state, number, place, region);
            }
        }
        for phi in phis {
            let initial = header.state.names[&phi];
            if initial.object().is_none() {
                header.state.names.remove(&phi);
                self.note_packed(
                    &mut header.packed,
                    region,
                    Value::Node(phi),
                    Packed { key: (phi, SmallVec::new()), initial, declared: self.editor.identityless_class(phi) },
                );
                self.effects.extend(matches!(initial, Value::Made(_)).then_some(Effect::SetOperand {
                    user: phi,
                    index: 0,
                    value: initial,
                }));
            }
        }
        self.plan_phis(&mut header, region);
        header
    }

    fn own_values(&mut self, header: &mut Header, region: NodeId, phis: &[NodeId]) {
        let holders = Vec::from_iter(header.state.objects.keys().copied());
        for &phi in phis {
            let value = self.own_value(
                header,
                region,
                (phi, SmallVec::new()),
                header.state.names[&phi],
                self.editor.identityless_class(phi),
            );
            header.state.names.insert(phi, value);
        }
        holders.into_iter().for_each(|number| self.own_fields(header, region, number));
        header.state.drop_unreachable();
    }

    fn note_packed(&self, all: &mut FxHashMap<Value, Packed>, region: NodeId, phi: Value, packed: Packed) {
        // A shape that was asked for and has not come about will not on asking again.
        let is_settled = || {
            self.is_demanded(region, &packed.key, Demand::Real)
                || self.demands.get(&region).is_some_and(|demands| demands.shapes.contains_key(&packed.key))
        };
        if self.editor.has_identityless() && packed.key.1.len() < MAX_DEPTH && !is_settled() {
            all.insert(phi, packed);
        }
    }

    fn plan_phis(&mut self, Header { state, keys, packed }: &mut Header, region: NodeId) {
        let null = Escaped { existing: Value::Node(self.editor.null()), share: ESCAPED_SHARE };
        let present = Value::Node(self.editor.int(1));
        for (number, object) in &mut state.objects {
            let key = &keys[number];
            let escaped = object.escaped.or(self.is_demanded(region, key, Demand::MayHaveEscaped).then_some(null));
            object.escaped =
                escaped.map(|it| Escaped { existing: self.plan_phi(region, Repr::Reference, vec![it.existing]), ..it });
            let presence = object.presence.or(self.is_demanded(region, key, Demand::MayBeNull).then_some(present));
            object.presence = presence.map(|it| self.plan_phi(region, Repr::Int, vec![it]));
            let holder = self.editor.shape(object.shape).class;
            for (slot, field) in object.fields.iter_mut().enumerate().filter(|(_, field)| field.object().is_none()) {
                let (access, initial) = (self.editor.shape(object.shape).slots[slot], *field);
                *field = self.plan_phi(region, access.storage.java_repr(), vec![initial]);
                // A list of values that grows on each trip cannot stay virtual.
                if access.storage.java_repr() == Repr::Reference && self.class_in(access) != Some(holder) {
                    self.note_packed(
                        packed,
                        region,
                        *field,
                        Packed { key: key_in(key, slot), initial, declared: self.class_in(access) },
                    );
                }
            }
        }
    }

    /// Takes apart the real values that this back edge brings to phis of virtual ones, if there is another that may bring
    /// virtual ones.
    fn unpack_arrivals(
        &mut self,
        header: &State,
        back: &mut State,
        region: NodeId,
        edge: usize,
    ) -> Vec<(NodeId, Value)> {
        let (mut unpacked, places) = (Vec::new(), self.editor.operands(region).to_vec());
        let may_differ = self.editor.has_identityless() && places.len() > 2;
        for phi in self.editor.phis(region).into_iter().filter(|_| may_differ) {
            let Some(expected) = header.names.get(&phi).and_then(|it| it.object()).map(|it| &header.objects[&it])
            else {
                continue;
            };
            let arriving = back.resolve(self.editor, self.editor.operands(phi)[edge]);
            if self.is_value(expected)
                && arriving.object().is_none()
                && self.can_unpack(arriving, expected.shape, self.editor.identityless_class(phi))
            {
                let (number, object) =
                    (self.new_object(), self.unpack(arriving, expected.shape, expected.origin, places[edge]));
                back.objects.insert(number, object);
                unpacked.push((phi, Value::Object(number)));
            }
        }
        unpacked
    }

    fn close_loop(&mut self, header: &Header, region: NodeId, edge: usize) -> Result<(), Misfit> {
        let place = self.editor.operands(region)[edge];
        let (null, present) = (Value::Node(self.editor.null()), Value::Node(self.editor.int(1)));
        let (start, mut back) = (&header.state, State::clone(&self.exits[self.cfg.block(place)]));
        let phis: Vec<_> = self.editor.phis(region).into_iter().filter(|&phi| self.names.contains(phi)).collect();
        let unpacked = self.unpack_arrivals(start, &mut back, region, edge);
        loop {
            let arriving = |name| {
                let node = if phis.contains(&name) { self.editor.operands(name)[edge] } else { name };
                unpacked.iter().find(|it| it.0 == name).map_or_else(|| back.resolve(self.editor, node), |it| it.1)
            };
            let mut found =
                Match { walk: self, header, back: &back, pairs: BTreeMap::new(), inputs: Vec::new(), null, present };
            for (&name, number) in start.names.iter().filter_map(|(name, value)| Some((name, value.object()?))) {
                found.object(number, arriving(name))?;
            }
            found.locks()?;
            // What goes to a phi of real values must be real, and so must an object that only the back edge has locked.
            let real_phis = phis.iter().filter(|phi| !start.names.contains_key(phi));
            real_phis.clone().try_for_each(|&phi| found.real(Value::Node(phi), arriving(phi)))?;
            let Match { pairs, inputs, .. } = found;
            let mut needed = inputs.iter().map(|input| input.1).chain(real_phis.clone().map(|&phi| arriving(phi)));
            let stray_lock = back.locks.first().copied().filter(|_| start.locks.is_empty());
            if let Some(number) = needed.find_map(Value::object).or(stray_lock) {
                self.materialize(&mut back, number, place, region);
                continue;
            }
            self.joined.extend(pairs.iter().map(|(old, new)| (start.objects[old].origin, back.objects[new].origin)));
            real_phis.for_each(|&phi| self.rewire(&back, phi, edge));
            for (phi, input) in inputs {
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
