//! Takes constants out of innermost loops. Few fit into an instruction, and there are registers to spare.

use super::loops::InnermostLoop;
use super::machine::{Function, Instruction};
use longship_codegen::machine::{Common, Form, Instruction as _, Value};
use longship_compiler::interface::Metadata;
use rustc_hash::{FxHashMap, FxHashSet};

/// For each loop, and for each of the two kinds of registers.
const MAX_HOISTED: usize = 10;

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

pub fn hoist(function: &mut Function, loops: &[InnermostLoop]) {
    if !loops.is_empty() {
        let shared = shared_values(function);
        loops.iter().for_each(|inner| hoist_from(function, inner, &shared));
    }
}

fn hoist_from(function: &mut Function, inner: &InnermostLoop, shared: &FxHashSet<u32>) {
    let hot = inner.hot_blocks(function);
    // A call would only turn the constants into loads.
    let destroys_registers =
        |instruction: &Instruction| instruction.may_call() && instruction.clobbers().nth(1).is_some();
    if hot.iter().any(|&id| function.blocks[id].instructions.iter().any(destroys_registers)) {
        return;
    }
    let mut hoisted = Vec::new();
    hot.into_iter().for_each(|id| take_constants(&mut function.blocks[id].instructions, shared, &mut hoisted));
    inner.put_before(function, hoisted);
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
