//! The message of a `NullPointerException` that an instruction has raised (JEP 358), worded as HotSpot words it.

use crate::{
    AccessFlags, Body, Code, ConstantPool, FieldType, Instruction, InvokeKind, Kind, MethodDescriptor, MethodInfo,
    Position,
};

/// How many fields and array elements of a chain are named.
const MAX_DETAIL: u32 = 5;
/// How deep indices within indices are named. Shared operands could make the text grow exponentially.
const MAX_NESTING: u32 = 5;
const LDC: u8 = 0x12;
const LDC_W: u8 = 0x13;

/// What the instruction at `bci` could not do, and which expression was null. `None` if it dereferences nothing, as
/// when it is the constructor call of an exception that the program made itself.
pub fn describe_null_fault(method: &MethodInfo<'_>, pool: &ConstantPool<'_>, bci: u16) -> Option<String> {
    let body = Body::decode(method, pool).ok()?;
    let at = body.positions().find(|&position| body.bci(position) == bci)?;
    let describer = Describer { method, code: method.code.as_ref()?, pool, states: trace(&body, at), body: &body };
    let action = describer.action(body[at])?;
    // The reference is the deepest operand of every instruction that has one.
    let depth = usize::from(body[at].stack_effect().0) - 1;
    let is_result =
        describer.source(at, depth).is_some_and(|source| matches!(body[source], Instruction::Invoke { .. }));
    Some(match describer.expression(at, depth, MAX_DETAIL, MAX_NESTING) {
        Some(call) if is_result => format!("{action} because the return value of \"{call}\" is null"),
        Some(expression) => format!("{action} because \"{expression}\" is null"),
        None => action,
    })
}

#[derive(Clone, Default)]
struct State {
    /// The instruction that pushed each slot, unless that depends on the path.
    sources: Vec<Option<Position>>,
    /// A bit for each of the first 64 locals that may no longer hold its argument.
    written: u64,
}

impl State {
    fn apply(&mut self, at: Position, instruction: Instruction) {
        let (popped, pushed) = instruction.stack_effect();
        let base = self.sources.len() - usize::from(popped);
        match instruction {
            Instruction::CheckCast(_) => {}
            Instruction::Stack(op) => {
                let consumed = self.sources.split_off(base);
                self.sources.extend(op.shuffle().1.iter().map(|&slot| consumed[usize::from(slot)]));
            }
            _ => _ = self.sources.splice(base.., std::iter::repeat_n(Some(at), pushed.into())),
        }
        if let Instruction::Store(kind, first) = instruction {
            (first..first + kind.slots()).for_each(|slot| self.written |= 1u64.unbounded_shl(slot.into()));
        }
    }

    fn merge(&mut self, other: &Self) {
        self.written |= other.written;
        for (source, other) in self.sources.iter_mut().zip(&other.sources) {
            source.take_if(|source| Some(*source) != *other);
        }
    }
}

/// The state before each instruction, from passes in order of position that stop once they have come to `goal`.
fn trace(body: &Body, goal: Position) -> Vec<Option<State>> {
    let mut states = vec![None; body.instructions.len()];
    for handler in body.handlers.iter().filter(|handler| body.stack_depth(handler.target).is_some()) {
        states[handler.target.index()] = Some(State { sources: vec![None], written: 0 });
    }
    states[0].get_or_insert_default();
    let mut has_grown = true;
    while std::mem::take(&mut has_grown) {
        for at in body.positions() {
            let Some(mut state) = states[at.index()].clone() else { continue };
            if at == goal {
                return states;
            }
            state.apply(at, body[at]);
            for next in body.successors(at) {
                has_grown |= states[next.index()].is_none();
                states[next.index()].get_or_insert_with(|| state.clone()).merge(&state);
            }
        }
    }
    states
}

struct Describer<'d> {
    method: &'d MethodInfo<'d>,
    code: &'d Code<'d>,
    pool: &'d ConstantPool<'d>,
    body: &'d Body,
    states: Vec<Option<State>>,
}

impl Describer<'_> {
    fn action(&self, instruction: Instruction) -> Option<String> {
        let element = |kind: Kind| if kind == Kind::Byte { "byte/boolean" } else { kind.java_name() };
        Some(match instruction {
            Instruction::ArrayLoad(kind) => format!("Cannot load from {} array", element(kind)),
            Instruction::ArrayStore(kind) => format!("Cannot store to {} array", element(kind)),
            Instruction::ArrayLength => "Cannot read the array length".into(),
            Instruction::Throw => "Cannot throw exception".into(),
            Instruction::MonitorEnter => "Cannot enter synchronized block".into(),
            Instruction::MonitorExit => "Cannot exit synchronized block".into(),
            Instruction::GetField { index, .. } => format!("Cannot read field \"{}\"", self.pool.member(index)?.name),
            Instruction::PutField { index, .. } => format!("Cannot assign field \"{}\"", self.pool.member(index)?.name),
            Instruction::Invoke { kind, index, .. }
                if kind.has_receiver() && self.pool.member(index)?.name != "<init>" =>
            {
                format!("Cannot invoke \"{}\"", self.call(index)?)
            }
            _ => return None,
        })
    }

    /// The instruction that pushed the slot which is `depth` below the top of the stack before `at`.
    fn source(&self, at: Position, depth: usize) -> Option<Position> {
        *self.states[at.index()].as_ref()?.sources.iter().nth_back(depth)?
    }

    fn expression(&self, at: Position, depth: usize, detail: u32, nesting: u32) -> Option<String> {
        let source = self.source(at, depth).filter(|_| detail > 0 && nesting > 0)?;
        Some(match self.body[source] {
            Instruction::Null => "null".into(),
            Instruction::Int(_) if matches!(self.code.bytes[usize::from(self.body.bci(source))], LDC | LDC_W) => {
                return None;
            }
            Instruction::Int(value) => value.to_string(),
            Instruction::Load(Kind::Int | Kind::Reference, slot) => self.local(at, source, slot),
            Instruction::ArrayLoad(Kind::Int | Kind::Reference) => {
                let array = self.expression(source, 1, detail - 1, nesting).unwrap_or_else(|| "<array>".into());
                let index = self.expression(source, 0, detail, nesting - 1).unwrap_or_else(|| "...".into());
                format!("{array}[{index}]")
            }
            Instruction::GetStatic { index, .. } => self.qualified(index)?,
            Instruction::GetField { index, .. } => {
                let name = self.pool.member(index)?.name;
                self.expression(source, 0, detail - 1, nesting)
                    .map_or_else(|| name.to_string(), |object| format!("{object}.{name}"))
            }
            Instruction::Invoke { kind, index, .. } if kind != InvokeKind::Dynamic => self.call(index)?,
            _ => return None,
        })
    }

    fn local(&self, used_at: Position, loaded_at: Position, slot: u16) -> String {
        let bci = self.body.bci(loaded_at);
        let mut named = self.code.local_variables().filter(|local| local.slot == slot);
        let named = named.find(|local| bci.checked_sub(local.start).is_some_and(|offset| offset <= local.length));
        if let Some(name) = named.and_then(|local| self.pool.utf8(local.name)) {
            return name.to_string();
        }
        let is_argument =
            slot < 64 && self.states[used_at.index()].as_ref().is_some_and(|state| state.written >> slot & 1 == 0);
        let mut end = u16::from(!self.method.access.contains(AccessFlags::STATIC));
        if is_argument && slot < end {
            return "this".into();
        }
        let parameter = MethodDescriptor::new(self.method.descriptor).parameters().position(|parameter| {
            end += parameter.kind().slots();
            slot < end
        });
        parameter
            .filter(|_| is_argument)
            .map_or_else(|| format!("<local{slot}>"), |index| format!("<parameter{}>", index + 1))
    }

    /// A member's name after its class's.
    fn qualified(&self, index: u16) -> Option<String> {
        let member = self.pool.member(index)?;
        let class = self.pool.class_name(member.class)?.dotted();
        let short = class.strip_prefix("java.lang.").filter(|short| matches!(*short, "Object" | "String"));
        Some(format!("{}.{}", short.unwrap_or(&class), member.name))
    }

    fn call(&self, index: u16) -> Option<String> {
        let parameter = |parameter: FieldType<'_>| {
            let name = parameter.java_name();
            let short = name
                .strip_prefix("java.lang.")
                .filter(|short| short.starts_with("Object") || short.starts_with("String"));
            short.unwrap_or(&name).to_owned()
        };
        let parameters: Vec<_> =
            MethodDescriptor::new(self.pool.member(index)?.descriptor).parameters().map(parameter).collect();
        Some(format!("{}({})", self.qualified(index)?, parameters.join(", ")))
    }
}
