//! Takes constants out of innermost loops. Few fit into an instruction, and there are registers to spare.

use super::machine::{Function, Instruction};
use longship_codegen::machine::{Common, Form, Instruction as _, Value};
use longship_compiler::interface::Metadata;
use rustc_hash::{FxHashMap, FxHashSet};
use std::ops::RangeInclusive;

/// For each loop, and for each of the two kinds of registers.
const MAX_HOISTED: usize = 10;
/// A block that runs less often than this, for each time that the loop's header does, keeps its constants.
const MIN_SHARE: f64 = 0.1;

#[derive(Copy, Clone, PartialEq)]
enum Content {
    Bits(i64),
    Metadata(Metadata),
    Vector([u8; 16]),
}

fn as_constant(instruction: &Instruction) -> Option<(Value, Content)> {
    match *instruction {
        Instruction::Common(Common::Constant { result, bits }) if !result.class.is_reference() => {
            Some((result, Content::Bits(bits)))
        }
        Instruction::Common(Common::Metadata { result, metadata }) => Some((result, Content::Metadata(metadata))),
        Instruction::VectorConstant { result, bytes } => Some((result, Content::Vector(bytes))),
        _ => None,
    }
}

pub fn hoist(function: &mut Function) {
    // Loops are contiguous, so each reaches from its header to the last block that jumps there.
    let mut ends = vec![None; function.blocks.len()];
    let mut entries = vec![Vec::new(); function.blocks.len()];
    for (id, block) in function.blocks.iter().enumerate() {
        for &successor in &block.successors {
            if successor <= id { ends[successor] = Some(id) } else { entries[successor].push(id) }
        }
    }
    if ends.iter().all(Option::is_none) {
        return;
    }
    let shared = shared_values(function);
    for (header, end) in ends.iter().enumerate() {
        if let (&Some(end), &[entry]) = (end, &entries[header][..])
            && (header + 1..=end).all(|id| ends[id].is_none() && entries[id].iter().all(|&from| from >= header))
        {
            hoist_from(function, header..=end, entry, &shared);
        }
    }
}

fn hoist_from(function: &mut Function, body: RangeInclusive<usize>, entry: usize, shared: &FxHashSet<u32>) {
    let least = MIN_SHARE * function.blocks[*body.start()].frequency;
    let mut hot: Vec<_> = body.filter(|&id| function.blocks[id].frequency >= least).collect();
    // A call would only turn the constants into loads.
    let destroys_registers =
        |instruction: &Instruction| instruction.may_call() && instruction.clobbers().nth(1).is_some();
    if hot.iter().any(|&id| function.blocks[id].instructions.iter().any(destroys_registers)) {
        return;
    }
    hot.sort_by(|&a, &b| function.blocks[b].frequency.total_cmp(&function.blocks[a].frequency));
    let mut hoisted = Vec::new();
    hot.into_iter().for_each(|id| take_constants(&mut function.blocks[id].instructions, shared, &mut hoisted));
    let instructions = &mut function.blocks[entry].instructions;
    let terminator = instructions.len() - 1;
    instructions.splice(terminator..terminator, hoisted);
}

/// The values that cannot be replaced within their blocks: those that another block uses, and those that a `Common` instruction does,
/// which may need a value of its own.
fn shared_values(function: &mut Function) -> FxHashSet<u32> {
    let mut shared = FxHashSet::default();
    for block in &mut function.blocks {
        let mut defined = FxHashSet::default();
        for instruction in &mut block.instructions {
            if let Form::Jump { arguments } = instruction.form() {
                shared.extend(arguments.iter().map(|argument| argument.id));
            }
            let is_common = instruction.common_mut().is_some();
            instruction.visit_operands(Default::default(), |value, role| {
                if role.is_write() {
                    defined.insert(value.id);
                } else if is_common || !defined.contains(&value.id) {
                    shared.insert(value.id);
                }
            });
        }
    }
    shared
}

fn take_constants(instructions: &mut Vec<Instruction>, shared: &FxHashSet<u32>, hoisted: &mut Vec<Instruction>) {
    let mut replacements = FxHashMap::default();
    instructions.retain_mut(|instruction| {
        instruction
            .visit_operands(Default::default(), |value, _| *value = *replacements.get(&value.id).unwrap_or(value));
        let Some((value, content)) = as_constant(instruction).filter(|(value, _)| !shared.contains(&value.id)) else {
            return true;
        };
        let earlier = || hoisted.iter().filter_map(as_constant);
        if let Some((same, _)) = earlier().find(|&(other, its)| (other.class, its) == (value.class, content)) {
            replacements.insert(value.id, same);
            return false;
        }
        let is_of_its_kind =
            |(other, _): &(Value, _)| other.class.takes_float_register() == value.class.takes_float_register();
        let has_room = earlier().filter(is_of_its_kind).count() < MAX_HOISTED;
        hoisted.extend(has_room.then(|| instruction.clone()));
        !has_room
    });
}
