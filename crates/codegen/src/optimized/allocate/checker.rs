//! Checks an allocation by following which values each location holds on every path.

use super::problem::{Problem, ValueId};
use crate::machine::{Form, Function, Instruction, Place, Role, Value};
use longship_compiler::interface::Location;
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::{SmallVec, smallvec};
use std::collections::BTreeSet;

/// A location may hold several values, as it does a phi and what was passed to it.
#[derive(Clone, Default, PartialEq)]
struct Contents(FxHashMap<Location, SmallVec<[ValueId; 2]>>);

/// Panics unless every operand is in a place that suits it and that holds its value.
pub fn check<I: Instruction>(function: &mut Function<I>, cpu: I::Cpu, problem: &Problem) {
    let mut at_entry: Vec<Option<Contents>> = vec![None; function.blocks.len()];
    at_entry[0] = Some(Contents::default());
    // The sets only shrink, so what is missing on an early visit is missing in the end too.
    let mut pending = BTreeSet::from([0]);
    while let Some(id) = pending.pop_first() {
        let mut contents = at_entry[id].clone().expect("a pending block has been reached");
        function.blocks[id].instructions.iter_mut().for_each(|instruction| contents.execute(instruction, cpu));
        for &successor in &problem.blocks[id].successors {
            let mut arriving = contents.across_edge(problem, id, successor);
            if let Some(known) = &at_entry[successor] {
                arriving.keep_common(known);
            }
            if at_entry[successor].as_ref() != Some(&arriving) {
                at_entry[successor] = Some(arriving);
                pending.insert(successor);
            }
        }
    }
}

impl Contents {
    /// Only live values pass, so no stale copy of a value meets its next definition.
    fn across_edge(&self, problem: &Problem, from: usize, to: usize) -> Self {
        let mut names = FxHashMap::<ValueId, SmallVec<[ValueId; 2]>>::default();
        for &(value, _) in &problem.blocks[to].live_in {
            names.entry(problem.before_edge(value, from, to)).or_default().push(value);
        }
        let renamed = self.0.iter().map(|(&location, values)| {
            let mut values: SmallVec<_> =
                values.iter().filter_map(|value| names.get(value)).flatten().copied().collect();
            values.sort_unstable();
            (location, values)
        });
        Self(renamed.filter(|(_, values)| !values.is_empty()).collect())
    }

    fn keep_common(&mut self, other: &Self) {
        self.0.retain(|&location, values| {
            values.retain(|value| other.holds(location, *value));
            !values.is_empty()
        });
    }

    fn holds(&self, location: Location, value: ValueId) -> bool {
        self.0.get(&location).is_some_and(|values| values.contains(&value))
    }

    fn execute<I: Instruction>(&mut self, instruction: &mut I, cpu: I::Cpu) {
        if let Form::Copy { to, from } = instruction.form() {
            let values = self.0.get(&from).cloned().unwrap_or_default();
            self.0.insert(to, values);
            return;
        }
        let mut operands: Vec<(Value, Role)> = Vec::new();
        instruction.visit_operands(cpu, |value, role| operands.push((*value, role)));
        let with_role =
            |wanted: fn(Role) -> bool| operands.iter().filter(move |(_, role)| wanted(*role)).map(|&(value, _)| value);
        let require = |contents: &Self, value: Value| {
            assert!(contents.holds(value.allocated(), value.id), "{value:?} is not where it is read");
        };
        let mut written = FxHashSet::default();
        let mut write = |contents: &mut Self, value: Value| {
            assert!(written.insert(value.allocated()), "{value:?} shares its register with another result");
            contents.0.insert(value.allocated(), smallvec![value.id]);
        };
        operands.iter().for_each(|&(value, role)| check_place(value, role, operands[0].0));
        with_role(|role| role == Role::WriteEarly).for_each(|value| write(self, value));
        with_role(|role| matches!(role, Role::Read(_))).for_each(|value| require(self, value));
        for clobber in instruction.clobbers() {
            let is_free_result = |role| matches!(role, Role::WriteEarly | Role::Write(Place::Register));
            assert!(with_role(is_free_result).all(|value| value.allocated() != clobber), "a result is in {clobber:?}");
            self.0.remove(&clobber);
        }
        with_role(|role| matches!(role, Role::Write(_) | Role::Overwrite)).for_each(|value| write(self, value));
        with_role(|role| matches!(role, Role::ReadLate(_))).for_each(|value| require(self, value));
    }
}

fn check_place(value: Value, role: Role, first_operand: Value) {
    let place = match role {
        Role::Read(place) | Role::ReadLate(place) | Role::Write(place) => place,
        Role::WriteEarly => Place::Register,
        Role::Overwrite => Place::Fixed(first_operand.allocated()),
    };
    let suits = match place {
        Place::Anywhere => true,
        Place::Register => !matches!(value.allocated(), Location::Stack(_)),
        Place::Fixed(location) => value.allocated() == location,
    };
    assert!(suits, "{value:?} is in no place for {role:?}");
}
