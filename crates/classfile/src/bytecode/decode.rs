//! The steps from a `Code` attribute to a [`Body`].

use super::opcodes::Decoder;
use super::{Body, Facts, Handler, Instruction, Position, flow, subroutines};
use crate::{AccessFlags, BytecodeError, Code, ConstantPool, Kind, MethodDescriptor, MethodInfo, RawHandler};

impl Body {
    /// Decodes a method and checks the structure of its code.
    ///
    /// To bound the time and memory of this and of the analyses, it refuses a method that has:
    /// - more than 2^28 handlers times instructions;
    /// - more than 2^27 control-flow edges times frame slots (taken as at least 64);
    /// - subroutines that nest more than 64 deep, or that expand to more than 2^18 instructions, switch cases
    ///   and handlers, or take more than 2^26 steps to expand.
    pub fn decode(method: &MethodInfo<'_>, pool: &ConstantPool<'_>) -> Result<Body, BytecodeError> {
        let whole_method = |message| BytecodeError { bci: 0, message };
        let code = method.code.as_ref().filter(|code| (1..=0xFFFF).contains(&code.bytes.len()));
        let code = code.ok_or(whole_method("Method has no code"))?;
        let entry_kinds = entry_kinds(method);
        if entry_kinds.iter().map(|kind| usize::from(kind.slots())).sum::<usize>() > code.max_locals.into() {
            return Err(whole_method("Arguments can't fit into locals"));
        }

        // Instructions average about two bytes, so this seldom has to grow.
        let capacity = code.bytes.len() * 5 / 8 + 2;
        let (mut instructions, mut facts) = (Vec::with_capacity(capacity), Vec::with_capacity(capacity));
        let mut decoder = Decoder::new(code, pool);
        while let Some(bci) = decoder.next_bci() {
            instructions.push(decoder.instruction(bci).map_err(|fault| BytecodeError { bci, message: fault.0 })?);
            facts.push(Facts::at(bci));
        }
        // A body lasts as long as its class.
        instructions.shrink_to_fit();
        facts.shrink_to_fit();
        let mut body = Body {
            instructions,
            switches: decoder.switches,
            wide_constants: decoder.wide_constants.into(),
            handlers: Vec::new(),
            entry_kinds,
            max_locals: code.max_locals,
            max_stack: code.max_stack,
            code_size: code.bytes.len() as u32,
            facts,
        };
        resolve_targets(&mut body)?;
        body.handlers = resolve_handlers(&body, code, pool)?;
        if decoder.subroutine_ops.is_empty() {
            flow::trace(&mut body)?;
            Ok(body)
        } else {
            subroutines::expand_and_trace(&body, &decoder.subroutine_ops)
        }
    }
}

fn entry_kinds(method: &MethodInfo<'_>) -> Box<[Kind]> {
    let receiver = (!method.access.contains(AccessFlags::STATIC)).then_some(Kind::Reference);
    let parameters = MethodDescriptor::new(method.descriptor).parameters();
    receiver.into_iter().chain(parameters.map(|parameter| parameter.kind().stack_kind())).collect()
}

fn position_of(facts: &[Facts], bci: u32) -> Option<Position> {
    facts.binary_search_by_key(&bci, |facts| facts.bci.into()).ok().map(|index| Position(index as u32))
}

/// Turns the bytecode indices that the decoder left in targets into positions.
fn resolve_targets(body: &mut Body) -> Result<(), BytecodeError> {
    for (instruction, facts) in body.instructions.iter_mut().zip(&body.facts) {
        let resolve = |target: &mut Position| {
            let error = BytecodeError { bci: facts.bci, message: "Illegal target of jump or branch" };
            position_of(&body.facts, target.0).map(|position| *target = position).ok_or(error)
        };
        if let Instruction::Switch(index) = *instruction {
            body.switches[index as usize].targets_mut().try_for_each(resolve)?;
        } else if let Some(target) = instruction.branch_target_mut() {
            resolve(target)?;
        }
    }
    Ok(())
}

fn resolve_handlers(body: &Body, code: &Code<'_>, pool: &ConstantPool<'_>) -> Result<Vec<Handler>, BytecodeError> {
    let position = |bci: u16| position_of(&body.facts, bci.into());
    let end_of_code = Position(body.instructions.len() as u32);
    let resolve = |raw: RawHandler| {
        let end = if u32::from(raw.end) == body.code_size { end_of_code } else { position(raw.end)? };
        let (start, target) = (position(raw.start)?, position(raw.target)?);
        let is_legal = start < end && raw.catch_type.is_none_or(|class| pool.class_name(class).is_some());
        is_legal.then_some(Handler { start, end, target, catch_type: raw.catch_type })
    };
    let error = |bci| BytecodeError { bci, message: "Illegal exception table entry" };
    code.handlers().map(|raw| resolve(raw).ok_or(error(raw.start))).collect()
}
