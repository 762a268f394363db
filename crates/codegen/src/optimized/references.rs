//! Reference maps, derived from the allocated code.
//!
//! The allocator may keep a value in several places and pick any of them later, so asking where a value is gives no
//! answer. This is a backward liveness analysis of *locations* instead: a location is in a map exactly if, on some path
//! from the safepoint, its content reaches an instruction that reads it as a reference, through any number of copies.
//! A correct allocation makes that content the right reference. So every copy that will be used is updated, and a
//! location that holds a dead reference, or something else by now, is never listed.

use crate::machine::{Block, Class, Form, Function, Instruction, MAX_REGISTERS, Role, Value};
use longship_compiler::interface::{Location, ReferenceLocation};
use smallvec::{SmallVec, smallvec};
use std::collections::BTreeSet;

/// Fills in `Safepoint::references` everywhere.
pub fn derive_maps<I: Instruction>(function: &mut Function<I>, cpu: I::Cpu) {
    let empty = LiveReferences::new(function.stack_slots);
    let mut live_in = vec![empty.clone(); function.blocks.len()];
    // What each block was last walked with. Its maps stand for as long as that stays the same.
    let mut live_out = vec![None; function.blocks.len()];
    let mut changed = true;
    while changed {
        changed = false;
        for (id, block) in function.blocks.iter_mut().enumerate().rev() {
            let mut live = empty.clone();
            block.successors.iter().for_each(|&successor| live.add_all(&live_in[successor]));
            if live_out[id].as_ref() != Some(&live) {
                live_out[id] = Some(live.clone());
                walk_backwards(block, cpu, &mut live);
                live_in[id] = live;
                changed = true;
            }
        }
    }
}

fn walk_backwards<I: Instruction>(block: &mut Block<I>, cpu: I::Cpu, live: &mut LiveReferences) {
    let mut reads: Vec<(Value, bool)> = Vec::new();
    for instruction in block.instructions.iter_mut().rev() {
        if let Form::Copy { to, from } = instruction.form() {
            let forms = live.take(to);
            live.add(from, forms);
            continue;
        }
        reads.clear();
        instruction.visit_operands(cpu, |value, role| match role {
            Role::Read(_) => reads.push((*value, false)),
            Role::ReadLate(_) => reads.push((*value, true)),
            Role::Write(_) | Role::WriteEarly | Role::Overwrite => _ = live.take(value.allocated()),
        });
        if let Some(safepoint) = instruction.safepoint_mut() {
            reads.iter().filter(|(_, is_late)| *is_late).for_each(|(value, _)| live.read(*value));
            safepoint.references = live.locations();
        }
        reads.iter().for_each(|(value, _)| live.read(*value));
    }
}

/// Checks the maps by the opposite analysis. Going forwards, a location holds a reference from an instruction that makes
/// one until a safepoint whose map leaves it out. Maps may list, and instructions may read, only such locations.
pub fn verify_maps<I: Instruction>(function: &mut Function<I>, cpu: I::Cpu) {
    let mut at_entry: Vec<Option<LiveReferences>> = vec![None; function.blocks.len()];
    at_entry[0] = Some(LiveReferences::new(function.stack_slots));
    // The sets only shrink, so what is missing on an early visit is missing in the end too.
    let mut pending = BTreeSet::from([0]);
    while let Some(id) = pending.pop_first() {
        let mut held = at_entry[id].clone().expect("a pending block has been reached");
        function.blocks[id].instructions.iter_mut().for_each(|instruction| step_forwards(instruction, cpu, &mut held));
        for &successor in &function.blocks[id].successors {
            let mut merged = at_entry[successor].clone().unwrap_or_else(|| held.clone());
            merged.0.iter_mut().zip(&held.0).for_each(|(word, other)| *word &= other);
            if at_entry[successor].replace(merged.clone()) != Some(merged) {
                pending.insert(successor);
            }
        }
    }
}

fn step_forwards<I: Instruction>(instruction: &mut I, cpu: I::Cpu, held: &mut LiveReferences) {
    if let Form::Copy { to, from } = instruction.form() {
        let forms = held.forms(from);
        held.take(to);
        return held.add(to, forms);
    }
    let mut operands: SmallVec<[(Value, Role); 8]> = SmallVec::new();
    instruction.visit_operands(cpu, |value, role| operands.push((*value, role)));
    let require = |held: &LiveReferences, location, forms| {
        assert!(
            held.forms(location) & forms == forms,
            "{location:?} is taken for a reference, and may hold none or a stale one"
        );
    };
    let require_reads = |held: &LiveReferences, is_read: fn(&Role) -> bool| {
        operands
            .iter()
            .filter(|(_, role)| is_read(role))
            .for_each(|(value, _)| require(held, value.allocated(), forms_of(*value)));
    };
    require_reads(held, |role| matches!(role, Role::Read(_)));
    let clobbers_registers = instruction.form() == Form::JavaCall;
    if let Some(safepoint) = instruction.safepoint_mut() {
        let before = held.clone();
        held.0.fill(0);
        for &ReferenceLocation { location, is_compressed } in &safepoint.references {
            assert!(
                !clobbers_registers || matches!(location, Location::Stack(_)),
                "a Java call's map lists {location:?}"
            );
            let forms = if is_compressed { COMPRESSED } else { FULL };
            require(&before, location, forms);
            held.add(location, forms);
        }
    }
    require_reads(held, |role| matches!(role, Role::ReadLate(_)));
    for (value, _) in operands.iter().filter(|(_, role)| role.is_write()) {
        held.take(value.allocated());
        held.read(*value);
    }
}

fn forms_of(value: Value) -> u64 {
    match value.class {
        Class::Reference => FULL,
        Class::Compressed => COMPRESSED,
        Class::Integer | Class::Float | Class::Vector => 0,
    }
}

const FULL: u64 = 1;
const COMPRESSED: u64 = 2;
const REGISTERS: u32 = MAX_REGISTERS as u32;
const LOCATIONS_PER_WORD: u32 = 32;

/// Two bits, [`FULL`] and [`COMPRESSED`], for each general register and then for each stack slot.
#[derive(Clone, PartialEq, Eq)]
struct LiveReferences(SmallVec<[u64; 2]>);

impl LiveReferences {
    fn new(stack_slots: u32) -> Self {
        Self(smallvec![0; (REGISTERS + stack_slots).div_ceil(LOCATIONS_PER_WORD) as usize])
    }

    /// The word and the shift of a location that can hold a reference.
    fn position(location: Location) -> Option<(usize, u32)> {
        let index = match location {
            Location::Register(register) => register.into(),
            Location::Stack(offset) => REGISTERS + offset / 8,
            Location::FloatRegister(_) => return None,
        };
        Some(((index / LOCATIONS_PER_WORD) as usize, index % LOCATIONS_PER_WORD * 2))
    }

    fn add(&mut self, location: Location, forms: u64) {
        if let Some((word, shift)) = Self::position(location) {
            self.0[word] |= forms << shift;
        }
    }

    fn take(&mut self, location: Location) -> u64 {
        let Some((word, shift)) = Self::position(location) else { return 0 };
        let forms = self.0[word] >> shift & (FULL | COMPRESSED);
        self.0[word] ^= forms << shift;
        forms
    }

    fn read(&mut self, value: Value) {
        self.add(value.allocated(), forms_of(value));
    }

    fn forms(&self, location: Location) -> u64 {
        Self::position(location).map_or(0, |(word, shift)| self.0[word] >> shift & (FULL | COMPRESSED))
    }

    fn add_all(&mut self, other: &Self) {
        self.0.iter_mut().zip(&other.0).for_each(|(word, other)| *word |= other);
    }

    fn locations(&self) -> Vec<ReferenceLocation> {
        let mut locations = Vec::new();
        for (mut word, first) in self.0.iter().copied().zip((0..).step_by(LOCATIONS_PER_WORD as usize)) {
            while word != 0 {
                let shift = word.trailing_zeros() & !1;
                let forms = word >> shift & (FULL | COMPRESSED);
                word ^= forms << shift;
                let location = match first + shift / 2 {
                    register @ ..REGISTERS => Location::Register(register as u8),
                    index => Location::Stack((index - REGISTERS) * 8),
                };
                assert!(
                    forms != FULL | COMPRESSED,
                    "{location:?} is read both as a full and as a compressed reference"
                );
                locations.push(ReferenceLocation { location, is_compressed: forms == COMPRESSED });
            }
        }
        locations
    }
}
