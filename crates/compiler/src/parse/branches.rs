//! Conditional branches and switches. A way that the profile has never seen taken becomes a trap.

use super::Parser;
use crate::edit::{Join, Test};
use crate::interface::{Profile, Resume, Trap, TrapReason};
use crate::ir::{Access, Alias, BinaryOp, Condition, NodeId, Op, Probability, Repr, Storage, SwitchTable};
use crate::types::{Objects, Type};
use longship_abi::thread;
use longship_classfile::{Condition as Opcode, Operands, Position, Switch};
use rustc_hash::FxHashMap;

/// A switch with no more cases than this, after pruning, is a row of tests.
const MAX_CASES_AS_TESTS: usize = 4;

impl Parser<'_, '_, '_> {
    pub(super) fn branch(&mut self, opcode: Opcode, operands: Operands, target: Position) -> Option<()> {
        let condition = match opcode {
            Opcode::Eq => Condition::Equal,
            Opcode::Ne => Condition::NotEqual,
            Opcode::Lt => Condition::Less,
            Opcode::Le => Condition::LessOrEqual,
            Opcode::Gt => Condition::Greater,
            Opcode::Ge => Condition::GreaterOrEqual,
        };
        let left = self.operand(0);
        let right = match operands {
            Operands::IntInt | Operands::RefRef => self.operand(1),
            Operands::IntZero => self.builder.int(0),
            Operands::RefNull => self.builder.null(),
        };
        let witness = (operands == Operands::RefRef).then(|| self.identity_witness(left, right)).flatten();
        let (condition, left, right) =
            match (operands == Operands::RefRef && witness.is_none()).then(|| self.builder.are_same(left, right, 0)) {
                Some(Test::Compare(same, left, right)) => {
                    (if opcode == Opcode::Eq { same } else { same.negated() }, left, right)
                }
                _ => (condition, left, right),
            };
        let counts = match self.profile() {
            Some(Profile::Branch { taken, not_taken }) => Some([taken, not_taken]),
            _ => None,
        };
        let may_prune = !self.has_trapped(TrapReason::Unreached);
        let is_pruned = [0, 1].map(|side| may_prune && counts.is_some_and(|counts| counts[side] == 0));
        if is_pruned.contains(&true) && self.builder.instruments.stress.unstable_if_traps {
            self.trap_now_and_then()?;
        }
        let targets = [target, self.position.next()];
        let probability = match (is_pruned, counts) {
            ([true, false], _) => Probability::NEVER,
            ([false, true], _) => 1.0 - Probability::NEVER,
            (_, Some([taken, not_taken])) if taken != 0 || not_taken != 0 => {
                share(taken.into(), f64::from(taken) + f64::from(not_taken))
            }
            _ => self.guess_probability(targets),
        };
        let places = self.builder.branch(Test::Compare(condition, left, right), probability);
        let is_open = places.iter().all(Option::is_some);
        let before = self.slots.clone();
        for (side, condition) in [condition, condition.negated()].into_iter().enumerate() {
            if self.builder.enter(places[side]).is_none() {
                continue;
            }
            self.slots.clone_from(&before);
            if is_open && is_pruned[side] {
                self.trap_at_branch(condition, left, right);
            } else {
                if let Some(witness) = witness.filter(|_| condition == Condition::NotEqual)
                    && self.speculate_on_identity(witness).is_none()
                {
                    continue;
                }
                self.finish(None);
                if self.builder.is_null(right) && condition == Condition::NotEqual {
                    let object = self.builder.cast(left, Type::non_null(Objects::ANY));
                    self.refine(left, object);
                }
                self.jump(targets[side]);
            }
        }
        None
    }

    /// The operand of `==` to speculate on as no value object, so that addresses can be compared. Absent if their types show that
    /// already, or if values are likely.
    fn identity_witness(&self, left: NodeId, right: NodeId) -> Option<NodeId> {
        let builder = &self.builder;
        let is_open = |operand| {
            let class = builder.ty(operand).objects().and_then(|objects| objects.class);
            builder.may_be_value(operand)
                && !class.or(builder.expected_class(operand)).is_some_and(|class| builder.is_value_class(class))
        };
        (is_open(left) && is_open(right) && !self.has_trapped(TrapReason::ValueOperand)).then_some(())?;
        // The older one is more likely to stay the same in a loop.
        [left, right].into_iter().min_by_key(|&it| (builder.ty(it).may_be_null(), builder.uncast(it)))
    }

    fn speculate_on_identity(&mut self, witness: NodeId) -> Option<()> {
        self.state = Some(self.capture(Resume::Reexecute));
        let (mut join, is_not_null) = (Join::default(), self.builder.is_not_null(witness));
        // Only guards in a row can all leave a loop.
        if self.speculate(is_not_null, TrapReason::UnexpectedNull)?
            || self.builder.require(is_not_null, 0.9, &mut join, None).is_some()
        {
            let object = self.builder.cast(witness, Type::non_null(Objects::ANY));
            let has_identity = self.builder.has_identity(object);
            self.speculate(has_identity, TrapReason::ValueOperand).inspect(|_| join.add(self.builder.place, None));
        }
        self.builder.merge(join).map(drop)
    }

    /// Takes the trap of a pruned branch on every so many passes of the thread through such a branch.
    fn trap_now_and_then(&mut self) -> Option<()> {
        let (base, counter) = (self.builder.thread(), Access::at(Storage::I32, Alias::Runtime, thread::STRESS_COUNTER));
        let passes = self.builder.fixed_load(counter, &[base], Type::full(Repr::Int));
        let passes = self.builder.binary_by(BinaryOp::Add, passes, 1);
        self.builder.store(counter, &[base, passes]);
        let period = 64 << self.builder.instruments.below(8);
        let phase = self.builder.binary_by(BinaryOp::And, passes, period - 1);
        let test = self.builder.compare_with(Condition::NotEqual, phase, 0);
        let [goes_on, traps] = self.builder.branch(test, 1.0 - Probability::NEVER);
        if self.builder.enter(traps).is_some() {
            let state = self.capture(Resume::Reexecute);
            self.builder.trap(Trap { reason: TrapReason::Unreached, invalidates: false }, state);
        }
        self.builder.enter(goes_on)
    }

    /// A boolean is known on each side of its test. Saying so in the state leaves the test as its only use.
    fn trap_at_branch(&mut self, condition: Condition, left: NodeId, right: NodeId) {
        if let (Type::Integer(values), Type::Integer(others)) = (self.builder.ty(left), self.builder.ty(right))
            && let Some(known) = Type::from(values.satisfying(condition, others)).as_constant(Repr::Int)
        {
            let known = self.builder.constant(known);
            self.refine(left, known);
        }
        self.state = Some(self.capture(Resume::Reexecute));
        self.trap(TrapReason::Unreached);
    }

    /// Without a profile, loops are expected to go on.
    fn guess_probability(&self, targets: [Position; 2]) -> f64 {
        match targets.map(|target| self.blocks.leaves_loop(self.block, self.blocks.successor(self.block, target))) {
            [true, false] => 0.1,
            [false, true] => 0.9,
            _ => 0.5,
        }
    }

    pub(super) fn switch(&mut self, switch: &Switch) -> Option<()> {
        let key = self.operand(0);
        if let Some(key) = self.builder.integer_constant(key) {
            self.finish(None);
            return self.jump(switch.target_of(key as i32));
        }
        let (counts, default_count) = match self.profile() {
            Some(Profile::Switch { cases, default }) => (cases, default),
            _ => (vec![1; switch.cases.len()], 1),
        };
        // Each successor's target, absent for the trap, with its count.
        let may_prune = !self.has_trapped(TrapReason::Unreached);
        let mut ways: Vec<(Option<Position>, f64)> = Vec::new();
        let mut numbers = FxHashMap::default();
        let mut way_to = |target, count: u32| {
            let target = Some(target).filter(|_| count != 0 || !may_prune);
            let number = *numbers.entry(target).or_insert_with(|| {
                ways.push((target, 0.0));
                ways.len() - 1
            });
            ways[number].1 += f64::from(count);
            number as u32
        };
        way_to(switch.default, default_count);
        let cases = switch.cases.iter().zip(counts).map(|(&(key, target), count)| (key, way_to(target, count)));
        let cases: Vec<_> = cases.filter(|&(_, way)| way != 0).collect();

        let total: f64 = ways.iter().map(|way| way.1).sum();
        let places = if cases.len() <= MAX_CASES_AS_TESTS {
            self.test_each_case(key, cases, &ways)
        } else {
            let probability =
                |&(target, count): &(Option<_>, _)| target.map_or(Probability::NEVER, |_| share(count, total));
            let probabilities: Vec<_> = ways.iter().map(probability).collect();
            let table = self.builder.add_switch(SwitchTable { cases });
            self.builder.append(Op::Switch(table), Repr::None, &[key], None);
            self.builder.add_successors(&probabilities).into_iter().map(Some).collect()
        };
        if let Some(&trap) = numbers.get(&None)
            && self.builder.enter(places[trap]).is_some()
        {
            self.trap(TrapReason::Unreached);
        }
        self.finish(None);
        for (place, (target, _)) in places.into_iter().zip(ways) {
            self.builder.enter(place).and(target).and_then(|target| self.jump(target));
        }
        None
    }

    /// Tests for the cases one by one, the commonest first, and returns the place of each way if it can be reached.
    fn test_each_case(
        &mut self,
        key: NodeId,
        mut cases: Vec<(i32, u32)>,
        ways: &[(Option<Position>, f64)],
    ) -> Vec<Option<NodeId>> {
        let shares: Vec<_> =
            (0..ways.len() as u32).map(|way| cases.iter().filter(|case| case.1 == way).count()).collect();
        let count = |way: u32| ways[way as usize].1 / shares[way as usize] as f64;
        cases.sort_by(|a, b| count(b.1).total_cmp(&count(a.1)));
        let mut remaining: f64 = ways.iter().map(|way| way.1).sum();
        let mut joins: Vec<_> = ways.iter().map(|_| Join::default()).collect();
        let defaults = cases.iter().enumerate().try_for_each(|(index, &(value, way))| {
            let probability = match (ways[way as usize].0, ways[0].0) {
                (None, _) => Probability::NEVER,
                (_, None) if index + 1 == cases.len() => 1.0 - Probability::NEVER,
                _ => share(count(way), remaining),
            };
            remaining -= count(way);
            let matches = self.builder.compare_with(Condition::Equal, key, value.into());
            self.builder.divert(matches, probability, &mut joins[way as usize], None)
        });
        defaults.inspect(|()| joins[0].add(self.builder.place, None));
        joins.into_iter().map(|join| self.builder.merge(join).map(|_| self.builder.place)).collect()
    }
}

/// The probability of an edge that a profile has counted.
pub(crate) fn share(count: f64, total: f64) -> f64 {
    (count / total.max(1.0)).clamp(Probability::RARE, 1.0 - Probability::RARE)
}
