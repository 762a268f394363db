//! Follows control flow once, to find reachable code, stack depths and branch targets.

use super::Flags;
use super::{Body, Instruction, Position, TOO_COMPLEX};
use crate::BytecodeError;
use crate::analysis::count_edges;

const MAX_HANDLERS_TIMES_INSTRUCTIONS: usize = 1 << 28;
const MAX_EDGES_TIMES_SLOTS: usize = 1 << 27;

pub(super) fn trace(body: &mut Body) -> Result<(), BytecodeError> {
    if body.handlers.len() * body.instructions.len() > MAX_HANDLERS_TIMES_INSTRUCTIONS {
        return Err(TOO_COMPLEX);
    }
    let mut tracer = Tracer { body, pending: Vec::new() };
    tracer.arrive(Position(0), 0)?;
    tracer.follow(Position(0))?;
    while let Some(start) = tracer.pending.pop() {
        tracer.follow(start)?;
    }
    check_cost_of_analyses(body)
}

fn check_cost_of_analyses(body: &Body) -> Result<(), BytecodeError> {
    let slots = (usize::from(body.max_locals) + usize::from(body.max_stack)).max(64);
    let max_edges = MAX_EDGES_TIMES_SLOTS / slots;
    // Nearly every method passes on this overestimate, which costs nothing to compute.
    let cases: usize = body.switches.iter().map(|switch| switch.cases.len()).sum();
    let at_most = body.instructions.len() * (2 + body.handlers.len()) + cases;
    if at_most <= max_edges || count_edges(body) <= max_edges { Ok(()) } else { Err(TOO_COMPLEX) }
}

struct Tracer<'b> {
    body: &'b mut Body,
    /// Targets that have a depth and have not been followed.
    pending: Vec<Position>,
}

impl Tracer<'_> {
    /// Follows straight-line code until it ends or meets code that has been reached before.
    fn follow(&mut self, start: Position) -> Result<(), BytecodeError> {
        let mut position = start;
        let mut depth = self.body.stack_depth(start).expect("a position is followed only after arriving at it");
        loop {
            let instruction = self.body[position];
            let (popped, pushed) = instruction.stack_effect();
            let fault = |message| self.body.error(position, message);
            depth = depth.checked_sub(popped).ok_or_else(|| fault("Operand stack underflow"))?;
            if pushed > self.body.max_stack - depth {
                return Err(fault("Operand stack overflow"));
            }
            depth += pushed;
            self.follow_branches(position, instruction, depth)?;
            if !instruction.falls_through() {
                break;
            }
            if position.next().index() == self.body.instructions.len() {
                return Err(self.body.error(position, "Falling off the end of the code"));
            }
            if !self.arrive(position.next(), depth)? {
                break;
            }
            position = position.next();
        }
        self.enter_handlers(start, position)
    }

    #[inline]
    fn follow_branches(&mut self, from: Position, instruction: Instruction, depth: u16) -> Result<(), BytecodeError> {
        if let Instruction::Switch(index) = instruction {
            let targets: Vec<_> = self.body.switches[index as usize].targets().collect();
            targets.into_iter().try_for_each(|target| self.branch(from, target, depth))
        } else {
            instruction.branch_target().map_or(Ok(()), |target| self.branch(from, target, depth))
        }
    }

    fn enter_handlers(&mut self, first: Position, last: Position) -> Result<(), BytecodeError> {
        for index in 0..self.body.handlers.len() {
            let handler = self.body.handlers[index];
            if handler.start <= last && first < handler.end {
                if self.body.max_stack == 0 {
                    return Err(self.body.error(handler.target, "Operand stack overflow"));
                }
                self.start_block(handler.target, 1)?;
            }
        }
        Ok(())
    }

    fn branch(&mut self, from: Position, target: Position, depth: u16) -> Result<(), BytecodeError> {
        if target <= from {
            self.body.facts[target.index()].flags |= Flags::BACKWARD_TARGET;
        }
        self.start_block(target, depth)
    }

    fn start_block(&mut self, target: Position, depth: u16) -> Result<(), BytecodeError> {
        self.body.facts[target.index()].flags |= Flags::BLOCK_START;
        if self.arrive(target, depth)? {
            self.pending.push(target);
        }
        Ok(())
    }

    /// Records the depth at a position, and returns whether this is the first arrival there.
    #[inline]
    fn arrive(&mut self, position: Position, depth: u16) -> Result<bool, BytecodeError> {
        match self.body.stack_depth(position) {
            None => {
                let facts = &mut self.body.facts[position.index()];
                facts.stack_depth = depth;
                facts.flags |= Flags::REACHABLE;
                Ok(true)
            }
            Some(known) if known == depth => Ok(false),
            Some(_) => Err(self.body.error(position, "Inconsistent stack height")),
        }
    }
}
