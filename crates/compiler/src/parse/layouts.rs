//! Finds out how an array holds its elements, where its type leaves that open.
//!
//! Generic code meets arrays of several layouts. An access with a way for each would have to allocate where those ways merge. So such a
//! method is parsed once for each flat class of the array that it works on, and once for all other arrays.

use super::{Parser, Scope};
use crate::edit::{Join, Test};
use crate::interface::{ClassId, Layouts, TrapReason};
use crate::ir::{Condition, NodeId, Probability};
use crate::types::{Objects, Type};
use longship_abi::hub;
use longship_classfile::{AccessFlags, Instruction, Kind, Position};
use std::cmp::Reverse;

/// The most classes that get a copy of a method, and the most instructions in all those copies.
const MAX_SPECIALIZATIONS: usize = 4;
const MAX_COPIED_INSTRUCTIONS: usize = 2400;

/// What is known of an array on one way through an access.
#[derive(Copy, Clone, PartialEq, Eq)]
pub(super) enum Layout {
    /// It holds plain references, unless its exact class says otherwise.
    Known,
    /// It is flat or null-restricted, and only its hub can tell more.
    Unknown,
}

/// A place, and the array as it is known there.
type Way = (NodeId, NodeId, Layout);

/// Which arrays a copy of a method is for.
#[derive(Clone)]
pub(super) enum Specialization {
    Only(ClassId),
    Except(Vec<ClassId>),
}

impl Parser<'_, '_, '_> {
    /// `V[]`, if the array is known to be that for a concrete value class, in some layout.
    pub(super) fn value_array_class(&self, array: NodeId) -> Option<ClassId> {
        self.builder.ty(array).objects()?.class.filter(|&class| self.builder.value_component(class).is_some())
    }

    fn layouts_at(&self, at: Position) -> Layouts {
        self.invocations.map(|_| self.builder.vm.layouts(self.scope.context, at)).unwrap_or_default()
    }

    /// Those of the accesses that have met several, together.
    fn layouts_of_method(&self) -> Layouts {
        let is_access = |&at: &Position| {
            matches!(self.body[at], Instruction::ArrayLoad(Kind::Reference) | Instruction::ArrayStore(Kind::Reference))
        };
        let mut all = Layouts::default();
        let profiles = self.body.positions().filter(is_access).map(|at| self.layouts_at(at));
        for Layouts { plain, classes, others } in profiles.filter(|profile| profile.kinds() > 1) {
            (all.plain, all.others) = (all.plain.saturating_add(plain), all.others.saturating_add(others));
            for (class, count) in classes {
                match all.classes.iter_mut().find(|row| row.0 == class) {
                    Some(row) => row.1 = row.1.saturating_add(count),
                    None => all.classes.push((class, count)),
                }
            }
        }
        all.classes.sort_by_key(|row| Reverse(row.1));
        all
    }

    /// A guess at the array that the method works on: an argument, or else a field of the receiver.
    fn main_array(&mut self, class: ClassId) -> Option<NodeId> {
        let vm = self.builder.vm;
        let may_hold = |ty: Type| {
            ty.objects().filter(|it| it.is_array(vm)).and_then(|it| it.class).is_some_and(|it| vm.is_subtype(class, it))
        };
        if let Some(&argument) = self.slots.iter().find(|&&slot| may_hold(self.builder.ty(slot))) {
            return Some(argument);
        }
        let receiver = *self.slots.first().filter(|_| !self.info.access.contains(AccessFlags::STATIC))?;
        let own_class =
            self.builder.ty(receiver).objects().filter(|_| !self.builder.ty(receiver).may_be_null())?.class?;
        let reads = self.body.positions().filter(|&at| matches!(self.body[at], Instruction::GetField { .. }));
        let field = reads
            .filter_map(|at| vm.field_at(self.scope.method, at))
            .find(|field| vm.is_subtype(own_class, field.holder) && may_hold(Type::declared(vm, field.declared)))?;
        Some(self.builder.load_field(receiver, &field))
    }

    /// Parses the copies for single classes, if the method needs any. Goes on where the array has none of those.
    pub(super) fn parse_specializations(&mut self) -> Option<()> {
        let all = self.builder.has_values.then(|| self.layouts_of_method())?;
        let array = self.main_array(all.classes.first()?.0)?;
        let most = MAX_SPECIALIZATIONS.min(MAX_COPIED_INSTRUCTIONS / self.body.instructions.len());
        let rows: Vec<_> =
            all.classes.iter().copied().filter(|row| self.builder.may_expect(array, row.0)).take(most).collect();
        rows.first()?;
        let (mut rest, is_not_null, mut left) = (Join::default(), self.builder.is_not_null(array), all.total());
        let [is_object, is_null] = self.builder.fork(is_not_null, 1.0 - Probability::RARE);
        rest.add(is_null, None);
        self.builder.place = is_object;
        let object = self.builder.cast(array, Type::non_null(Objects::ANY));
        for &(class, count) in &rows {
            let has_class = self.builder.has_class(object, class);
            let [matches, differs] = self.builder.fork(has_class, super::share(count.into(), left as f64));
            left -= u64::from(count);
            self.builder.place = matches;
            let exact = self.builder.cast(object, Type::non_null(Objects::exactly(class)));
            let scope = Scope { frequency: self.frequency * f64::from(count) / all.total() as f64, ..*self.scope };
            let mut copy = Parser::new(self.builder, self.findings, self.exits, &scope, self.info, self.entry);
            (copy.slots, copy.method_lock, copy.receiver) = (self.slots.clone(), self.method_lock, self.receiver);
            copy.specialization = Specialization::Only(class);
            copy.refine(array, exact);
            copy.parse_blocks();
            self.builder.place = differs;
        }
        rest.add(self.builder.place, None);
        self.frequency *= left as f64 / all.total() as f64;
        self.specialization = Specialization::Except(rows.iter().map(|row| row.0).collect());
        self.builder.merge(rest).map(drop)
    }

    /// The class that the array has unless a speculation with this reason fails.
    fn likely_layouts(&self, array: NodeId, profile: &Layouts) -> impl Iterator<Item = (ClassId, TrapReason)> + use<> {
        let (vm, declared) = (self.builder.vm, self.value_array_class(array));
        let own = match self.specialization {
            Specialization::Only(class) if profile.kinds() != 1 || profile.classes.iter().any(|row| row.0 == class) => {
                Some(class)
            }
            _ => None,
        };
        let expected = self.builder.expected_class(array).filter(|&it| self.builder.value_component(it).is_some());
        let expected = expected.filter(|&it| declared.is_some() || vm.class(it).traits() & hub::VALUE_PLACES != 0);
        let guesses = [
            (own.filter(|&class| self.builder.may_expect(array, class)), TrapReason::MixedLayouts),
            (expected, TrapReason::SpeculatedClass),
            (declared.filter(|_| profile.classes.is_empty()), TrapReason::FlatArray),
        ];
        guesses.into_iter().filter_map(|(class, reason)| Some((class?, reason)))
    }

    /// The ways that an access to the array needs. The layouts that have none are left to tier 0.
    pub(super) fn split_by_layout(&mut self, array: NodeId) -> Vec<Way> {
        let mut ways = Vec::new();
        self.add_ways(array, &mut ways);
        ways
    }

    fn exact_way(&mut self, array: NodeId, class: ClassId) -> Way {
        let exact = self.builder.cast(array, Type::non_null(Objects::exactly(class)));
        (self.builder.place, exact, Layout::Known)
    }

    fn add_ways(&mut self, array: NodeId, ways: &mut Vec<Way>) -> Option<()> {
        if self.builder.ty(array).objects()?.is_exact {
            ways.push((self.builder.place, array, Layout::Known));
            return None;
        }
        let mut profile = self.layouts_at(self.position);
        for (class, reason) in self.likely_layouts(array, &profile) {
            let has_class = self.builder.has_class(array, class);
            if self.speculate(has_class, reason)? {
                ways.push(self.exact_way(array, class));
                return None;
            }
        }
        let (surprise, mut elsewhere) = (TrapReason::NewLayout(profile.kinds() as u8), Vec::new());
        if let Specialization::Except(classes) = &self.specialization
            && !self.has_trapped(TrapReason::MixedLayouts)
        {
            elsewhere.extend(profile.classes.iter().map(|row| row.0).filter(|class| classes.contains(class)));
        }
        if profile.kinds() == 0 {
            profile.plain = 1;
        }
        profile.classes.retain(|row| !elsewhere.contains(&row.0) && self.builder.may_expect(array, row.0));
        let is_complete = profile.others == 0 && !self.has_trapped(surprise);

        let hub = self.builder.hub_of(array);
        let is_plain = self.builder.has_no_value_places(hub);
        let mut cases: Vec<_> = profile.classes.iter().map(|&(class, count)| (Some(class), count)).collect();
        cases.extend((profile.plain > 0 || !is_complete).then_some((None, profile.plain)));
        cases.sort_by_key(|case| Reverse(case.1));
        let mut left = profile.total();
        for (class, count) in cases {
            let test = class.map_or(is_plain, |class| self.builder.has_class(array, class));
            let is_last = is_complete && left == u64::from(count);
            let probability = if is_last { 1.0 - Probability::NEVER } else { super::share(count.into(), left as f64) };
            let [matches, differs] = self.builder.branch(test, probability);
            left -= u64::from(count);
            if self.builder.enter(matches).is_some() {
                ways.push(
                    class.map_or((self.builder.place, array, Layout::Known), |class| self.exact_way(array, class)),
                );
            }
            self.builder.enter(differs)?;
        }
        for class in elsewhere {
            let is_another = Test::Compare(Condition::NotEqual, hub, self.builder.hub(class));
            self.trap_unless(is_another, TrapReason::MixedLayouts)?;
        }
        if is_complete {
            return self.trap(surprise);
        }
        ways.push((self.builder.place, array, Layout::Unknown));
        None
    }
}
