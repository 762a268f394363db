//! Removes `jsr` and `ret` by giving each call its own copy of the subroutine.
//!
//! The method's main code and each copy are *instances*, and they form a tree of calls. An instance owns the
//! instructions reachable from its entry, through handlers too, that none of its callers owns. So a subroutine
//! that leaves by a jump or an exception continues in its caller's code, and that code is not copied.

use super::{Body, Facts, Handler, Instruction, Position, TOO_COMPLEX, flow};
use crate::{BytecodeError, Kind};

const MAX_NESTING: usize = 64;
/// Of instructions, switch cases and handlers together.
const MAX_SIZE: usize = 1 << 18;
const MAX_STEPS: usize = 1 << 26;

#[derive(Copy, Clone)]
pub(super) enum SubroutineOp {
    Call,
    /// Returns to the address in this local.
    Return(u16),
}

struct Instance {
    /// The calling instance and the original position of its `jsr`.
    caller: Option<(usize, Position)>,
    entry: Position,
    /// Original positions, ascending, each with the position of its copy.
    owned: Vec<(Position, Position)>,
    /// The position after the last copy.
    end: Position,
}

struct Expander<'b> {
    original: &'b Body,
    /// The tables from here to `visited_by` are indexed by original position.
    ops: Vec<Option<SubroutineOp>>,
    is_entry: Vec<bool>,
    visited_by: Vec<Option<usize>>,
    /// The main code, then the copies in the order of the calls in the output.
    instances: Vec<Instance>,
    output: Body,
    /// Jumps that have nowhere to go, which is an error only if they prove reachable.
    dead_ends: Vec<Position>,
    size: usize,
    steps: usize,
}

/// `original` has a `Goto` at the bytecode index of each of `subroutine_ops`.
pub(super) fn expand_and_trace(original: &Body, subroutine_ops: &[(u16, SubroutineOp)]) -> Result<Body, BytecodeError> {
    let mut expander = Expander::new(original, subroutine_ops);
    expander.add_instance(None, Position(0))?;
    let mut instance = 0;
    while instance < expander.instances.len() {
        expander.emit_instructions(instance)?;
        expander.emit_handlers(instance)?;
        instance += 1;
    }
    let Expander { mut output, dead_ends, .. } = expander;
    flow::trace(&mut output)?;
    match dead_ends.into_iter().find(|&position| output.stack_depth(position).is_some()) {
        Some(position) => Err(output.error(position, "Illegal return from subroutine, or falling off the end")),
        None => Ok(output),
    }
}

impl<'b> Expander<'b> {
    fn new(original: &'b Body, subroutine_ops: &[(u16, SubroutineOp)]) -> Self {
        let count = original.instructions.len();
        let (mut ops, mut is_entry) = (vec![None; count], vec![false; count]);
        for &(bci, op) in subroutine_ops {
            let index = original.facts.partition_point(|facts| facts.bci < bci);
            ops[index] = Some(op);
            if let (SubroutineOp::Call, Instruction::Goto(entry)) = (op, original.instructions[index]) {
                is_entry[entry.index()] = true;
            }
        }
        let output = Body {
            instructions: Vec::new(),
            switches: Vec::new(),
            handlers: Vec::new(),
            facts: Vec::new(),
            entry_kinds: original.entry_kinds.clone(),
            wide_constants: original.wide_constants.clone(),
            ..*original
        };
        let (visited_by, instances, dead_ends) = (vec![None; count], Vec::new(), Vec::new());
        Expander { original, ops, is_entry, visited_by, instances, output, dead_ends, size: 0, steps: 0 }
    }

    fn charge(&mut self, size: usize, steps: usize) -> Result<(), BytecodeError> {
        self.size += size;
        self.steps += steps;
        if self.size > MAX_SIZE || self.steps > MAX_STEPS { Err(TOO_COMPLEX) } else { Ok(()) }
    }

    /// An instance and then its callers.
    fn chain(&self, innermost: Option<usize>) -> impl Iterator<Item = &Instance> {
        let innermost = innermost.map(|index| &self.instances[index]);
        std::iter::successors(innermost, |instance| instance.caller.map(|(index, _)| &self.instances[index]))
    }

    /// The copy of an original instruction that `instance` uses.
    fn copy_of(&self, instance: Option<usize>, position: Position) -> Option<Position> {
        self.chain(instance).find_map(|Instance { owned, .. }| {
            owned.binary_search_by_key(&position, |&(original, _)| original).ok().map(|found| owned[found].1)
        })
    }

    /// Finds what a new instance owns, reserves positions for it, and returns the position of its entry.
    fn add_instance(&mut self, caller: Option<(usize, Position)>, entry: Position) -> Result<Position, BytecodeError> {
        let id = self.instances.len();
        let parent = caller.map(|(parent, _)| parent);
        let nesting = self.chain(parent).count();
        if nesting > MAX_NESTING {
            return Err(TOO_COMPLEX);
        }
        let originals = self.find_owned(id, parent, entry, nesting)?;
        let mut end = self.instances.last().map_or(Position(0), |last| last.end);
        let mut owned = Vec::with_capacity(originals.len());
        for (index, &position) in originals.iter().enumerate() {
            owned.push((position, end));
            let is_call = matches!(self.ops[position.index()], Some(SubroutineOp::Call));
            let needs_jump = self.needs_jump(position, originals.get(index + 1).copied());
            end.0 += 1 + u32::from(is_call || needs_jump);
        }
        self.instances.push(Instance { caller, entry, owned, end });
        Ok(self.copy_of(Some(id), entry).expect("the entry is owned by the instance or a caller"))
    }

    fn find_owned(
        &mut self,
        id: usize,
        parent: Option<usize>,
        entry: Position,
        nesting: usize,
    ) -> Result<Vec<Position>, BytecodeError> {
        let (mut owned, mut pending) = (Vec::new(), Vec::new());
        let mut next = vec![entry];
        loop {
            for position in next.drain(..) {
                if self.visited_by[position.index()].replace(id) != Some(id) {
                    self.charge(0, nesting)?;
                    pending.extend(self.copy_of(parent, position).is_none().then_some(position));
                }
            }
            let Some(position) = pending.pop() else { break };
            owned.push(position);
            match self.ops[position.index()] {
                // A subroutine that never returns may be called from just before another's entry, or the end.
                Some(SubroutineOp::Call) => {
                    next.extend((self.is_entry.get(position.next().index()) == Some(&false)).then(|| position.next()));
                }
                Some(SubroutineOp::Return(_)) => {}
                None => next.extend(self.original.successors(position)),
            }
            self.charge(next.len().max(1), self.original.handlers.len())?;
            next.extend(self.original.handlers_at(position).map(|handler| handler.target));
        }
        owned.sort_unstable();
        Ok(owned)
    }

    /// Whether the instruction falls through to something other than the next one that its instance owns.
    fn needs_jump(&self, position: Position, next_owned: Option<Position>) -> bool {
        self.original[position].falls_through() && next_owned != Some(position.next())
    }

    fn emit_instructions(&mut self, id: usize) -> Result<(), BytecodeError> {
        for index in 0..self.instances[id].owned.len() {
            let owned = &self.instances[id].owned;
            let (position, next_owned) = (owned[index].0, owned.get(index + 1).map(|&(next, _)| next));
            match (self.ops[position.index()], self.original[position]) {
                (Some(SubroutineOp::Call), Instruction::Goto(entry)) => {
                    if self.chain(Some(id)).any(|instance| instance.caller.is_some() && instance.entry == entry) {
                        return Err(self.original.error(position, "Recursive call to a subroutine"));
                    }
                    let target = self.add_instance(Some((id, position)), entry)?;
                    self.emit(position, Instruction::Null);
                    self.emit(position, Instruction::Goto(target));
                }
                (Some(SubroutineOp::Return(slot)), _) => self.emit_jump(position, self.return_target(id, slot)),
                (_, instruction) => {
                    let copy = self.retarget(id, instruction);
                    self.emit(position, copy);
                    if self.needs_jump(position, next_owned) {
                        self.emit_jump(position, self.copy_of(Some(id), position.next()));
                    }
                }
            }
        }
        Ok(())
    }

    /// A `ret` may leave several subroutines at once, so the local tells which call it returns from. A subroutine
    /// that does not begin by storing its return address is taken to match any local.
    fn return_target(&self, id: usize, slot: u16) -> Option<Position> {
        let address_slot = |instance: &Instance| match self.original[instance.entry] {
            Instruction::Store(Kind::Reference, slot) => Some(slot),
            _ => None,
        };
        let with_slot = |wanted| self.chain(Some(id)).find(|instance| address_slot(instance) == wanted)?.caller;
        let (caller, call) = with_slot(Some(slot)).or_else(|| with_slot(None))?;
        self.copy_of(Some(caller), call.next())
    }

    fn retarget(&mut self, id: usize, mut instruction: Instruction) -> Instruction {
        if let Instruction::Switch(index) = instruction {
            let mut switch = self.original.switches[index as usize].clone();
            switch.targets_mut().for_each(|target| *target = self.copy_of_target(id, *target));
            self.output.switches.push(switch);
            return Instruction::Switch(self.output.switches.len() as u32 - 1);
        }
        if let Some(target) = instruction.branch_target_mut() {
            *target = self.copy_of_target(id, *target);
        }
        instruction
    }

    fn copy_of_target(&self, id: usize, target: Position) -> Position {
        self.copy_of(Some(id), target).expect("`find_owned` follows every branch and handler")
    }

    fn emit(&mut self, origin: Position, instruction: Instruction) {
        self.output.instructions.push(instruction);
        self.output.facts.push(Facts::at(self.original.bci(origin)));
    }

    fn emit_jump(&mut self, origin: Position, target: Option<Position>) {
        let here = Position(self.output.instructions.len() as u32);
        if target.is_none() {
            self.dead_ends.push(here);
        }
        self.emit(origin, Instruction::Goto(target.unwrap_or(here)));
    }

    /// An instance keeps the original order, so what a handler covers of it is one range.
    fn emit_handlers(&mut self, id: usize) -> Result<(), BytecodeError> {
        self.charge(0, self.original.handlers.len())?;
        for handler in &self.original.handlers {
            let Instance { owned, end, .. } = &self.instances[id];
            let first_copy_from = |bound| {
                owned.get(owned.partition_point(|&(original, _)| original < bound)).map_or(*end, |&(_, copy)| copy)
            };
            let (start, end) = (first_copy_from(handler.start), first_copy_from(handler.end));
            if start < end {
                self.charge(1, 0)?;
                let target = self.copy_of_target(id, handler.target);
                self.output.handlers.push(Handler { start, end, target, ..*handler });
            }
        }
        Ok(())
    }
}
