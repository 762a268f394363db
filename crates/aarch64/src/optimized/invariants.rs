//! Adds up before a loop the parts of an address that do not change in it, as in `array + 12 + (start << 2)` for `array[start + i]`.
//!
//! The collector does not know such a sum, so only loops without a safepoint get them.

use super::accesses::Sum;
use super::loops::InnermostLoop;
use super::machine::{Function, Instruction};
use crate::encoder::Access;
use crate::encoder::integer::{Arithmetic, Shift};
use longship_codegen::Width::W64;
use longship_codegen::machine::{Address, BlockId, Class, Form, Instruction as _, Value};
use rustc_hash::{FxHashMap, FxHashSet};

/// For each loop. More would crowd out other values.
const MAX_HOISTED: usize = 10;
/// With more displacements than this, the accesses from one base and index share one addition in the loop, and may make pairs.
const MAX_APART: usize = 2;

pub fn hoist(function: &mut Function, loops: &[InnermostLoop]) {
    let mut bypassed = FxHashSet::default();
    for inner in loops {
        let mut instructions = function.blocks[inner.body.clone()].iter().flat_map(|block| &block.instructions);
        if !instructions.any(Instruction::may_move_objects) {
            let mut hoisting = Hoisting::new(function, inner);
            inner.hot_blocks(function).into_iter().for_each(|id| hoisting.rewrite(function, id));
            inner.put_before(function, hoisting.instructions);
            bypassed.extend(hoisting.additions.into_keys());
        }
    }
    if !bypassed.is_empty() {
        remove_unread(function, bypassed);
    }
}

/// The ids of a base and an index, and the shift.
type Stream = (u32, u32, u8);

#[derive(Default)]
struct Hoisting {
    /// The ids of the values that the loop defines.
    changing: FxHashSet<u32>,
    /// The sums of a value that changes and one that does not, in that order.
    additions: FxHashMap<u32, [Value; 2]>,
    displacements: FxHashMap<Stream, FxHashSet<i32>>,
    sums: FxHashMap<Sum, Value>,
    instructions: Vec<Instruction>,
}

fn stream_of(address: Address) -> Option<Stream> {
    Some((address.base?.id, address.index?.id, address.shift))
}

impl Hoisting {
    fn new(function: &mut Function, inner: &InnermostLoop) -> Self {
        let mut found = Self::default();
        for block in &mut function.blocks[inner.body.clone()] {
            found.changing.extend(block.parameters.iter().map(|parameter| parameter.id));
            block.instructions.iter_mut().for_each(|instruction| found.note(instruction));
        }
        found
    }

    /// Definitions come before their uses.
    fn note(&mut self, instruction: &mut Instruction) {
        instruction.visit_operands(Default::default(), |value, role| {
            self.changing.extend(role.is_write().then_some(value.id));
        });
        match *instruction {
            Instruction::Compute { template, result, operands: [left, right, _], .. }
                if template == Arithmetic::Add.registers(W64) && !left.is_reserved() && !right.is_reserved() =>
            {
                match [left, right].map(|operand| self.changing.contains(&operand.id)) {
                    [true, false] => _ = self.additions.insert(result.id, [left, right]),
                    [false, true] => _ = self.additions.insert(result.id, [right, left]),
                    _ => {}
                }
            }
            Instruction::Access { address, .. } if let Some(stream) = stream_of(address) => {
                self.displacements.entry(stream).or_default().insert(address.displacement);
            }
            _ => {}
        }
    }

    fn rewrite(&mut self, function: &mut Function, block: BlockId) {
        let mut scaled = FxHashMap::default();
        let mut result = Vec::new();
        for mut instruction in std::mem::take(&mut function.blocks[block].instructions) {
            if let Instruction::Access { access, address, .. } = &mut instruction
                && let Some(shorter) = self.shortened(function, *access, *address)
            {
                let is_apart = self.is_apart(*access, std::mem::replace(address, shorter));
                // An access scales its index only by its own size, so a vector's is scaled once for all arrays.
                if let Some(index) = address.index
                    && access.indexed(address.shift).is_none()
                    && address.displacement == 0
                    && is_apart
                {
                    let index = *scaled.entry((index.id, address.shift)).or_insert_with(|| {
                        let bytes = function.new_value(Class::Integer);
                        result.push(Instruction::compute(Shift::Left.by(W64, address.shift.into()), bytes, &[index]));
                        bytes
                    });
                    *address = Address { index: Some(index), shift: 0, ..*address };
                }
            }
            result.push(instruction);
        }
        function.blocks[block].instructions = result;
    }

    /// Whether the access is to have a base of its own, with its displacement in it.
    fn is_apart(&self, access: Access, address: Address) -> bool {
        let most = if access.indexed(address.shift).is_some() { MAX_APART } else { 1 };
        stream_of(address).and_then(|stream| self.displacements.get(&stream)).is_some_and(|all| all.len() <= most)
    }

    /// The same address from a hoisted base.
    fn shortened(&mut self, function: &mut Function, access: Access, address: Address) -> Option<Address> {
        let (base, index) = address.base.zip(address.index).filter(|(base, _)| !self.changing.contains(&base.id))?;
        let (moving, fixed) = match self.additions.get(&index.id) {
            Some(&[moving, fixed]) => (Some(moving), Some(fixed)),
            None if self.changing.contains(&index.id) => (Some(index), None),
            None => (None, Some(index)),
        };
        let takes_all =
            self.is_apart(access, address) && Arithmetic::Add.immediate(W64, address.displacement.into()).is_some();
        let constant =
            if takes_all { address.displacement } else { address.displacement.rem_euclid(1 << access.scale) };
        let sum = Sum { base: base.id, index: fixed.map(|fixed| (fixed.id, address.shift)), constant };
        if (fixed, constant) == (None, 0) || self.sums.len() >= MAX_HOISTED && !self.sums.contains_key(&sum) {
            return None;
        }
        let compute = || sum.compute(Address { index: fixed, ..address }, function, &mut self.instructions);
        let base = Some(*self.sums.entry(sum).or_insert_with(compute));
        let shift = moving.map_or(0, |_| address.shift);
        Some(Address { base, index: moving, shift, displacement: address.displacement - constant })
    }
}

/// Removes the definitions of those of the values that nothing reads any more.
fn remove_unread(function: &mut Function, mut unread: FxHashSet<u32>) {
    for instruction in function.blocks.iter_mut().flat_map(|block| &mut block.instructions) {
        if let Form::Jump { arguments } = instruction.form() {
            arguments.iter().for_each(|argument| _ = unread.remove(&argument.id));
        }
        instruction.visit_operands(Default::default(), |value, role| {
            if !role.is_write() {
                unread.remove(&value.id);
            }
        });
    }
    let is_needed =
        |it: &Instruction| !matches!(it, Instruction::Compute { result, .. } if unread.contains(&result.id));
    function.blocks.iter_mut().for_each(|block| block.instructions.retain(is_needed));
}
