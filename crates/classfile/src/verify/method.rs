//! The pass over one method: its declared frames, its branches and its handlers.

use std::ops::Range;

use super::frame::Frame;
use super::stack_map::StackMap;
use super::types::{Type, Types, push_slots};
use super::{Checked, Hierarchy, ill_typed, ill_typed_because, malformed};
use crate::bytecode::Decoder;
use crate::{AccessFlags, ClassFile, Code, Instruction, MethodDescriptor, MethodInfo, Position, Switch};

pub(super) const TOO_COMPLEX: &str = "Method is too complex";
const MAX_STEPS: usize = 1 << 28;
const NO_INSTRUCTION: u16 = u16::MAX;

struct Catcher {
    covered: Range<u16>,
    target: u16,
    exception: Type,
    /// The revision of the locals that the handler is known to accept.
    accepted: Option<u32>,
}

/// The state of the verification of one class. Its buffers serve one method after another.
pub(super) struct Checker<'a> {
    pub class: &'a ClassFile<'a>,
    pub types: Types<'a>,
    pub own: Type,
    /// By the pool index of a member or a call site: where in `signature_types` its parameters and result are.
    pub signatures: Vec<Range<u32>>,
    pub signature_types: Vec<Type>,

    /// Branch targets are bytecode indices here.
    instructions: Vec<(u16, Instruction)>,
    /// For each byte of code, the index of the instruction that starts there.
    starts: Vec<u16>,
    pub switches: Vec<Switch>,
    catchers: Vec<Catcher>,
    pub map: StackMap,
    pub frame: Frame,
    /// `Top` for `void`.
    pub result: Type,
    pub max_stack: usize,
    /// The instruction that is being checked.
    pub bci: u16,
    steps: usize,
}

impl<'a> Checker<'a> {
    pub fn new(class: &'a ClassFile<'a>, hierarchy: &'a mut dyn Hierarchy) -> Self {
        let types = Types::new(class, hierarchy);
        Self {
            class,
            own: types.own(),
            types,
            signatures: vec![0..0; class.pool.len()],
            signature_types: Vec::new(),
            instructions: Vec::new(),
            starts: Vec::new(),
            switches: Vec::new(),
            catchers: Vec::new(),
            map: StackMap::default(),
            frame: Frame::default(),
            result: Type::Top,
            max_stack: 0,
            bci: 0,
            steps: 0,
        }
    }

    pub fn check_method(&mut self, method: &MethodInfo<'a>, code: &Code<'_>) -> Checked {
        (self.max_stack, self.steps) = (code.max_stack.into(), 0);
        self.enter(method);
        self.decode(code)?;
        self.read_tables(code)?;
        self.read_stack_map(code)?;
        let (mut next_frame, mut is_reached) = (0, true);
        for index in 0..self.instructions.len() {
            let (bci, instruction) = self.instructions[index];
            self.bci = bci;
            if self.map.frames.get(next_frame).is_some_and(|frame| frame.bci == bci) {
                if let Some(reason) = if is_reached { self.mismatch(next_frame, None)? } else { None } {
                    return ill_typed_because("Instruction type does not match stack map", reason);
                }
                self.adopt(next_frame)?;
                next_frame += 1;
            } else if !is_reached {
                return ill_typed("Expecting a stack map frame");
            }
            self.check_handlers()?;
            self.check_instruction(instruction)?;
            is_reached = instruction.falls_through();
        }
        if is_reached { ill_typed("Control flow falls through code end") } else { Ok(()) }
    }

    #[inline]
    pub fn charge(&mut self, steps: usize) -> Checked {
        self.steps += steps;
        if self.steps > MAX_STEPS { ill_typed(TOO_COMPLEX) } else { Ok(()) }
    }

    pub fn instruction_at(&self, bci: u32) -> Option<Instruction> {
        let index = self.starts.get(bci as usize).filter(|&&index| index != NO_INSTRUCTION)?;
        Some(self.instructions[usize::from(*index)].1)
    }

    /// Sets up the frame that the method starts with.
    fn enter(&mut self, method: &MethodInfo<'a>) {
        self.frame.unset = if method.name == "<init>" { self.strict_fields() } else { Default::default() };
        let frame = &mut self.frame;
        frame.locals.clear();
        frame.stack.clear();
        frame.revision = 0;
        frame.is_this_uninitialized = method.name == "<init>" && self.class.super_class.is_some();
        if !method.access.contains(AccessFlags::STATIC) {
            frame.locals.push(if frame.is_this_uninitialized { Type::UninitializedThis } else { self.own });
        }
        let descriptor = MethodDescriptor::new(method.descriptor);
        descriptor
            .parameters()
            .for_each(|parameter| push_slots(&mut frame.locals, self.types.of_descriptor(parameter)));
        self.result = self.types.of_descriptor(descriptor.result());
    }

    fn decode(&mut self, code: &Code<'_>) -> Checked {
        self.instructions.clear();
        self.starts.clear();
        self.starts.resize(code.bytes.len(), NO_INSTRUCTION);
        let mut decoder = Decoder::new(code, &self.class.pool);
        while let Some(bci) = decoder.next_bci() {
            self.bci = bci;
            self.starts[usize::from(bci)] = self.instructions.len() as u16;
            self.instructions.push((bci, decoder.instruction(bci).or_else(|fault| ill_typed(fault.0))?));
            if decoder.has_met_subroutine() {
                return ill_typed("Bad instruction");
            }
        }
        (self.switches, self.bci) = (decoder.switches, 0);
        Ok(())
    }

    /// The parser has checked that the tables' ranges are inside the code.
    fn read_tables(&mut self, code: &Code<'_>) -> Checked {
        self.catchers.clear();
        for handler in code.handlers() {
            if let Some(bci) = self.inside_instruction([handler.start, handler.end, handler.target]) {
                return malformed(format!("Illegal exception table pc {bci}"));
            }
            let exception =
                handler.catch_type.and_then(|index| self.types.of_constant(index)).unwrap_or(Type::THROWABLE);
            if !self.types.is_assignable(exception, Type::THROWABLE)? {
                return ill_typed(format!(
                    "Catch type is not a subclass of Throwable in exception handler {}",
                    handler.target
                ));
            }
            let covered = handler.start..handler.end;
            self.catchers.push(Catcher { covered, target: handler.target, exception, accepted: None });
        }
        match code
            .local_variables()
            .find_map(|local| self.inside_instruction([local.start, local.start + local.length]))
        {
            Some(bci) => malformed(format!("Illegal local variable table pc {bci}")),
            None => self.charge(self.catchers.len() * self.instructions.len()),
        }
    }

    /// The first of these that is neither the start of an instruction nor the end of the code.
    fn inside_instruction<const N: usize>(&self, bcis: [u16; N]) -> Option<u16> {
        bcis.into_iter().find(|&bci| self.starts.get(usize::from(bci)) == Some(&NO_INSTRUCTION))
    }

    fn adopt(&mut self, frame: usize) -> Checked {
        let (declared, types) = (&self.map.frames[frame], &self.map.types);
        types[declared.locals.clone()].clone_into(&mut self.frame.locals);
        types[declared.stack.clone()].clone_into(&mut self.frame.stack);
        self.frame.is_this_uninitialized = declared.is_this_uninitialized;
        self.frame.unset = declared.unset.clone();
        self.frame.revision += 1;
        self.charge(self.frame.locals.len())
    }

    /// Why the current frame cannot stand for a declared one, if it cannot. An exception replaces the whole stack.
    fn mismatch(&mut self, frame: usize, exception: Option<Type>) -> Checked<Option<String>> {
        let declared = self.map.frames[frame].clone();
        self.charge(declared.locals.len() + declared.stack.len() + self.frame.unset.count())?;
        let stack = if exception.is_some() { exception.as_slice() } else { &self.frame.stack };
        if stack.len() != declared.stack.len() {
            return Ok(Some("Current frame's stack size doesn't match stackmap.".into()));
        }
        for (part, current, wanted) in
            [("locals", &self.frame.locals[..], declared.locals), ("stack", stack, declared.stack)]
        {
            for (slot, &to) in self.map.types[wanted].iter().enumerate() {
                let from = current.get(slot).copied().unwrap_or(Type::Top);
                if !self.types.is_assignable(from, to)? {
                    let [from, to] = [from, to].map(|slot| self.types.describe(slot));
                    return Ok(Some(format!(
                        "Type {from} (current frame, {part}[{slot}]) is not assignable to {to} (stack map, {part}[{slot}])"
                    )));
                }
            }
        }
        if declared.is_this_uninitialized && !self.frame.unset.is_within(&declared.unset) {
            return Ok(Some("The current frame has a strict field unset that the stack map takes as set.".into()));
        }
        let forgets_constructor = self.frame.is_this_uninitialized && !declared.is_this_uninitialized;
        Ok(forgets_constructor.then(|| "Current frame's flags are not assignable to stack map frame's.".into()))
    }

    pub fn check_branch(&mut self, Position(target): Position) -> Checked {
        let Some(frame) = self.map.find(target) else {
            return ill_typed(format!("Expecting a stackmap frame at branch target {}", target as i32));
        };
        self.mismatch(frame, None)?.map_or(Ok(()), |reason| {
            ill_typed_because(format!("Inconsistent stackmap frames at branch target {target}"), reason)
        })
    }

    /// Checks that the current locals suit every handler that covers the instruction.
    #[inline]
    pub fn check_handlers(&mut self) -> Checked {
        for index in 0..self.catchers.len() {
            let (catcher, revision) = (&mut self.catchers[index], self.frame.revision);
            if !catcher.covered.contains(&self.bci) || catcher.accepted.replace(revision) == Some(revision) {
                continue;
            }
            let (target, exception) = (catcher.target, catcher.exception);
            let Some(frame) = self.map.find(target.into()) else {
                return ill_typed(format!("Expecting a stackmap frame at branch target {target}"));
            };
            if let Some(reason) = self.mismatch(frame, Some(exception))? {
                return ill_typed_because(
                    format!("Stack map does not match the one at exception handler {target}"),
                    reason,
                );
            }
        }
        Ok(())
    }
}
