//! An interpreter of the bytecode that the generator makes. It shares no arithmetic with the compiler.

use super::{ARRAY_LENGTH, Completion, Machine, Thrown, element_address};
use crate::interface::{MethodId, VmView};
use longship_classfile::{BinaryOp, Condition, Instruction, Kind, Operands, Position};

pub(super) struct Activation {
    pub method: MethodId,
    pub position: Position,
    pub slots: Vec<i64>,
}

impl Activation {
    fn pop(&mut self, kind: Kind) -> i64 {
        self.slots.drain(self.slots.len() - usize::from(kind.slots())..).next().unwrap()
    }

    fn push(&mut self, kind: Kind, value: i64) {
        let value = match kind {
            Kind::Byte => (value as i8).into(),
            Kind::Char => (value as u16).into(),
            Kind::Short => (value as i16).into(),
            Kind::Int => (value as i32).into(),
            _ => value,
        };
        self.slots.extend(std::iter::repeat_n(value, kind.slots().into()));
    }

    fn pop_element(&mut self) -> Completion {
        let (index, array) = (self.pop(Kind::Int), self.pop(Kind::Reference));
        (array != 0 && (0..ARRAY_LENGTH).contains(&index)).then(|| element_address(array, index)).ok_or(Thrown)
    }
}

fn binary(op: BinaryOp, kind: Kind, a: i64, b: i64) -> Completion {
    let count = b & if kind == Kind::Int { 31 } else { 63 };
    Ok(match op {
        BinaryOp::Add => a.wrapping_add(b),
        BinaryOp::Sub => a.wrapping_sub(b),
        BinaryOp::Mul => a.wrapping_mul(b),
        BinaryOp::Div => a.checked_div(b).ok_or(Thrown)?,
        BinaryOp::Rem => a.checked_rem(b).ok_or(Thrown)?,
        BinaryOp::Shl => a << count,
        BinaryOp::Shr => a >> count,
        BinaryOp::Ushr => (a as u32 >> count).into(),
        BinaryOp::And => a & b,
        BinaryOp::Or => a | b,
        BinaryOp::Xor => a ^ b,
    })
}

impl Machine<'_> {
    pub fn call(&mut self, method: MethodId, arguments: &[i64]) -> Completion {
        let mut slots = arguments.to_vec();
        slots.resize(self.vm.method(method).body.as_ref().unwrap().max_locals.into(), 0);
        self.resume(Activation { method, position: Position(0), slots }, None)
    }

    /// Runs to the end of the method, from its current instruction or from that instruction's `completion`.
    pub fn resume(&mut self, mut frame: Activation, completion: Option<Completion>) -> Completion {
        let body = self.vm.method(frame.method).body.clone().unwrap();
        let mut next = completion.map_or(Ok(frame.position), |result| {
            frame.slots.push(result?);
            Ok(frame.position.next())
        });
        loop {
            frame.position = match next {
                Ok(position) => position,
                Err(Thrown) => {
                    frame.slots.resize(usize::from(body.max_locals) + 1, 0);
                    body.handlers_at(frame.position).next().ok_or(Thrown)?.target
                }
            };
            next = match body[frame.position] {
                Instruction::Return(kind) => return Ok(frame.pop(kind)),
                Instruction::Switch(index) => Ok(body.switches[index as usize].target_of(frame.pop(Kind::Int) as i32)),
                instruction => self.step(&mut frame, instruction),
            };
        }
    }

    fn field_address(&self, frame: &Activation) -> i64 {
        let field = self.vm.field_at(frame.method, frame.position).unwrap();
        (self.vm.mirror(field.holder).0 + field.offset).into()
    }

    fn step(&mut self, frame: &mut Activation, instruction: Instruction) -> Result<Position, Thrown> {
        use Instruction::*;
        let (kind, result) = match instruction {
            Nop => (Kind::Void, 0),
            Goto(target) => return Ok(target),
            Int(value) => (Kind::Int, value.into()),
            Wide(kind, index) => {
                (kind, self.vm.method(frame.method).body.as_ref().unwrap().wide_constants[index as usize] as i64)
            }
            Load(kind, slot) => (kind, frame.slots[usize::from(slot)]),
            Stack(_) => (Kind::Void, frame.pop(Kind::Int)),
            Negate(kind) => (kind, -frame.pop(kind)),
            Convert(from, to) => (to, frame.pop(from)),
            CompareLong => (Kind::Int, frame.pop(Kind::Long).cmp(&frame.pop(Kind::Long)).reverse() as i64),
            GetStatic { kind, .. } => (kind, self.heap[&self.field_address(frame)]),
            ArrayLoad(kind) => (kind, self.heap[&frame.pop_element()?]),
            ArrayLength => (Kind::Int, (frame.pop(Kind::Reference) != 0).then_some(ARRAY_LENGTH).ok_or(Thrown)?),
            Binary(op, kind) => {
                let right = frame.pop(if op.is_shift() { Kind::Int } else { kind });
                (kind, binary(op, kind, frame.pop(kind), right)?)
            }
            Invoke { argument_slots, result, .. } => {
                let arguments = frame.slots.split_off(frame.slots.len() - usize::from(argument_slots));
                (result, self.call(self.vm.call_at(frame.method, frame.position).unwrap().method, &arguments)?)
            }
            Store(kind, slot) => {
                frame.slots[usize::from(slot)] = frame.pop(kind);
                (Kind::Void, 0)
            }
            Increment(slot, amount) => {
                let local = &mut frame.slots[usize::from(slot)];
                *local = (*local as i32).wrapping_add(amount.into()).into();
                (Kind::Void, 0)
            }
            PutStatic { kind, .. } | ArrayStore(kind) => {
                let value = frame.pop(kind);
                let address =
                    if let ArrayStore(_) = instruction { frame.pop_element()? } else { self.field_address(frame) };
                self.heap.insert(address, value);
                (Kind::Void, 0)
            }
            If(condition, operands, target) => {
                let right = if operands == Operands::IntInt { frame.pop(Kind::Int) } else { 0 };
                let order = frame.pop(Kind::Int).cmp(&right);
                let holds = match condition {
                    Condition::Eq => order.is_eq(),
                    Condition::Ne => order.is_ne(),
                    Condition::Lt => order.is_lt(),
                    Condition::Le => order.is_le(),
                    Condition::Gt => order.is_gt(),
                    Condition::Ge => order.is_ge(),
                };
                return Ok(if holds { target } else { frame.position.next() });
            }
            _ => panic!("the generator makes no {instruction:?}"),
        };
        frame.push(kind, result);
        Ok(frame.position.next())
    }
}
