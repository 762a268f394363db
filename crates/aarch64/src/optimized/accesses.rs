//! Fits a block's loads and stores to Arm's addressing, which has an index or a displacement but not both, and can move two registers.

use crate::encoder::Access;
use crate::encoder::integer::{Arithmetic, Shift};
use crate::optimized::machine::{Function, Instruction};
use longship_codegen::Width::W64;
use longship_codegen::machine::Instruction as _;
use longship_codegen::machine::{Address, Class, Common, Effect, Read, Source, Value};
use rustc_hash::FxHashMap;

/// How many instructions are searched for the other half of a pair.
const SEARCH_LIMIT: usize = 16;
/// So many accesses from one sum gain by pairs what making them possible costs.
const MIN_FOR_PAIRS: u32 = 4;
/// More sums would crowd out other values.
const MAX_SUMS: usize = 10;

/// Turns the loads that shared selection has made into [`Instruction::Access`]es, the only form that the other passes know.
pub fn adopt(mut instructions: Vec<Instruction>) -> Vec<Instruction> {
    for instruction in &mut instructions {
        if let Instruction::Common(Common::Move { read, result, source: Source::Memory(address) }) = *instruction {
            *instruction = Instruction::Access { access: of_read(read, result), value: result, address };
        }
    }
    instructions
}

pub fn of_read(read: Read, result: Value) -> Access {
    let (Read::Signed(width) | Read::Unsigned(width)) = read;
    Access {
        is_signed: matches!(read, Read::Signed(_)),
        is_float: result.class.takes_float_register(),
        ..Access::load(width)
    }
}

/// Adds two of an address's three parts once, for all the accesses that have them in common.
///
/// The collector does not know such a sum, so none lives across a safepoint. It serves its own block, and those that only that leads to.
pub fn share_addresses(function: &mut Function) {
    let mut users = FxHashMap::<Sum, u32>::default();
    let mut predecessors = vec![0; function.blocks.len()];
    for block in &function.blocks {
        block.instructions.iter().flat_map(Sum::candidates).for_each(|sum| *users.entry(sum).or_default() += 1);
        block.successors.iter().for_each(|&successor| predecessors[successor] += 1);
    }
    let mut inherited = vec![Vec::new(); function.blocks.len()];
    for id in 0..function.blocks.len() {
        let mut sums: Vec<(Sum, Value)> = std::mem::take(&mut inherited[id]);
        let mut result = Vec::new();
        for mut instruction in std::mem::take(&mut function.blocks[id].instructions) {
            match (Sum::best(&instruction, &users), &mut instruction) {
                (Some(sum), Instruction::Access { address, .. }) => {
                    let known = sums.iter().find(|known| known.0 == sum).map(|known| known.1);
                    let value = known.unwrap_or_else(|| sum.compute(*address, function, &mut result));
                    sums.extend(known.is_none().then_some((sum, value)));
                    sums.drain(..sums.len().saturating_sub(MAX_SUMS));
                    let index = address.index.filter(|_| sum.index.is_none());
                    let shift = index.map_or(0, |_| address.shift);
                    *address =
                        Address { base: Some(value), index, shift, displacement: address.displacement - sum.constant };
                }
                (_, other) if other.may_move_objects() => sums.clear(),
                _ => {}
            }
            result.push(instruction);
        }
        function.blocks[id].instructions = result;
        for &successor in function.blocks[id].successors.iter().filter(|&&successor| predecessors[successor] == 1) {
            inherited[successor].clone_from(&sums);
        }
    }
}

/// `base + (index << shift) + constant`, by the ids of the values.
#[derive(Copy, Clone, PartialEq, Eq, Hash)]
pub struct Sum {
    pub base: u32,
    pub index: Option<(u32, u8)>,
    pub constant: i32,
}

impl Sum {
    /// What would leave an indexed access with only a displacement, and what would leave it with only its index.
    ///
    /// The first has a constant that makes the displacement a multiple of the access's size, as that of a pair must be.
    fn candidates(instruction: &Instruction) -> impl Iterator<Item = Self> {
        let sums = match *instruction {
            Instruction::Access {
                access,
                address: Address { base: Some(base), index: Some(index), shift, displacement },
                ..
            } => {
                let with_index = Self {
                    base: base.id,
                    index: Some((index.id, shift)),
                    constant: displacement.rem_euclid(1 << access.scale),
                };
                let keeps_index = access.indexed(shift).and(Arithmetic::Add.immediate(W64, displacement.into()));
                [Some(with_index), keeps_index.map(|_| Self { base: base.id, index: None, constant: displacement })]
            }
            _ => [None; 2],
        };
        sums.into_iter().flatten()
    }

    /// `None` if the access needs none.
    fn best(instruction: &Instruction, users: &FxHashMap<Self, u32>) -> Option<Self> {
        let mut candidates = Self::candidates(instruction);
        match (candidates.next()?, candidates.next()) {
            (with_index, _) if users[&with_index] >= MIN_FOR_PAIRS => Some(with_index),
            (_, Some(Self { constant: 0, .. })) => None,
            (with_index, Some(without)) if users[&without] > users[&with_index] => Some(without),
            (with_index, _) => Some(Self { constant: 0, ..with_index }),
        }
    }

    /// The address has its base and its index.
    pub fn compute(self, address: Address, function: &mut Function, instructions: &mut Vec<Instruction>) -> Value {
        let mut add = |template, operands: &[Value]| {
            let result = function.new_value(Class::Integer);
            instructions.push(Instruction::compute(template, result, operands));
            result
        };
        let mut sum = address.base.expect("a sum has a base");
        if let Some(index) = address.index.filter(|_| self.index.is_some()) {
            sum = add(Arithmetic::Add.shifted(W64, Shift::Left, address.shift.into()), &[sum, index]);
        }
        match self.constant {
            0 => sum,
            constant => {
                add(Arithmetic::Add.immediate(W64, constant.into()).expect("a candidate's constant fits"), &[sum])
            }
        }
    }
}

/// Joins accesses of neighbours. The second load goes up to the first, and the first store down to the second.
pub fn pair(instructions: Vec<Instruction>) -> Vec<Instruction> {
    let mut places: Vec<_> = instructions.into_iter().map(Some).collect();
    for first in 0..places.len() {
        let Some(Instruction::Access { access, value, address }) = places[first] else { continue };
        for second in (first + 1..places.len()).take(SEARCH_LIMIT) {
            let Some(other) = &places[second] else { continue };
            if let Some(pair) = joined(access, value, address, other) {
                (places[first], places[second]) = if access.is_load { (Some(pair), None) } else { (None, Some(pair)) };
                break;
            }
            match other.effect() {
                Effect::Nothing => {}
                Effect::Loads if access.is_load => {}
                _ => break,
            }
        }
    }
    places.into_iter().flatten().collect()
}

fn joined(access: Access, value: Value, address: Address, other: &Instruction) -> Option<Instruction> {
    let &Instruction::Access { access: other_access, value: other_value, address: other_address } = other else {
        return None;
    };
    let size = 1 << access.scale;
    let is_at = |other: Address, distance: i32| {
        other.displacement.checked_sub(address.displacement) == Some(distance)
            && other == Address { displacement: other.displacement, ..address }
    };
    let (values, address) = match other_address {
        _ if access != other_access || address.index.is_some() || address.base.is_none() => return None,
        next if is_at(next, size) => ([value, other_value], address),
        previous if is_at(previous, -size) => ([other_value, value], previous),
        _ => return None,
    };
    access.paired(address.displacement).map(|_| Instruction::AccessPair { access, values, address })
}
