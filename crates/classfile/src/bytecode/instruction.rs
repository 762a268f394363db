//! The normalized instruction set. Each `index` is a constant pool index.

use serde::{Deserialize, Serialize};
use std::fmt;

use crate::Kind;

/// The index of an instruction in a [`Body`](crate::Body).
#[derive(Copy, Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Position(pub u32);

impl Position {
    #[inline]
    pub const fn index(self) -> usize {
        self.0 as usize
    }

    #[inline]
    pub const fn next(self) -> Position {
        Position(self.0 + 1)
    }
}

impl fmt::Display for Position {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// One instruction.
///
/// The kinds of fields, results of calls, dynamic constants and array elements are as declared, so they may be
/// narrower than `Int`, as may the target of a conversion. All other kinds are stack kinds.
#[derive(Copy, Clone, Debug, PartialEq)]
pub enum Instruction {
    Nop,
    Null,
    Int(i32),
    Float(f32),
    /// A `long` or a `double`, whose bits have this index in [`Body::wide_constants`](super::Body::wide_constants).
    Wide(Kind, u32),
    /// A string, class, method handle, method type or dynamic constant.
    Constant {
        index: u16,
        kind: Kind,
    },
    Load(Kind, u16),
    Store(Kind, u16),
    /// Adds the amount to an int local.
    Increment(u16, i16),
    /// `Byte` stands for both byte and boolean arrays.
    ArrayLoad(Kind),
    /// `Byte` stands for both byte and boolean arrays.
    ArrayStore(Kind),
    Stack(StackOp),
    /// The right operand of a shift is an int whatever the kind.
    Binary(BinaryOp, Kind),
    Negate(Kind),
    /// From the first kind to the second.
    Convert(Kind, Kind),
    /// Pushes -1, 0 or 1.
    CompareLong,
    /// Compares floats or doubles and pushes -1, 0 or 1; `unordered` (-1 or 1) if either is NaN.
    CompareFloat {
        kind: Kind,
        unordered: i8,
    },
    If(Condition, Operands, Position),
    Goto(Position),
    /// An index into [`Body::switches`](crate::Body::switches).
    Switch(u32),
    Return(Kind),
    GetField {
        index: u16,
        kind: Kind,
    },
    PutField {
        index: u16,
        kind: Kind,
    },
    GetStatic {
        index: u16,
        kind: Kind,
    },
    PutStatic {
        index: u16,
        kind: Kind,
    },
    /// `argument_slots` includes the receiver, if there is one.
    Invoke {
        kind: InvokeKind,
        index: u16,
        argument_slots: u16,
        result: Kind,
    },
    New(u16),
    NewArray(Kind),
    /// The index is that of the component class.
    NewReferenceArray(u16),
    /// The index is that of the array class.
    NewMultiArray {
        index: u16,
        dimensions: u8,
    },
    ArrayLength,
    Throw,
    CheckCast(u16),
    InstanceOf(u16),
    MonitorEnter,
    MonitorExit,
}

#[derive(Copy, Clone, Debug, PartialEq, Eq, Hash)]
pub enum StackOp {
    Pop,
    Pop2,
    Dup,
    DupX1,
    DupX2,
    Dup2,
    Dup2X1,
    Dup2X2,
    Swap,
}

impl StackOp {
    /// How many slots are consumed, and which of them are then pushed, in order. 0 is the deepest consumed slot.
    #[inline]
    pub const fn shuffle(self) -> (u16, &'static [u8]) {
        match self {
            StackOp::Pop => (1, &[]),
            StackOp::Pop2 => (2, &[]),
            StackOp::Dup => (1, &[0, 0]),
            StackOp::DupX1 => (2, &[1, 0, 1]),
            StackOp::DupX2 => (3, &[2, 0, 1, 2]),
            StackOp::Dup2 => (2, &[0, 1, 0, 1]),
            StackOp::Dup2X1 => (3, &[1, 2, 0, 1, 2]),
            StackOp::Dup2X2 => (4, &[2, 3, 0, 1, 2, 3]),
            StackOp::Swap => (2, &[1, 0]),
        }
    }
}

#[derive(Copy, Clone, Debug, PartialEq, Eq, Hash)]
pub enum BinaryOp {
    Add,
    Sub,
    Mul,
    Div,
    Rem,
    Shl,
    Shr,
    Ushr,
    And,
    Or,
    Xor,
}

impl BinaryOp {
    #[inline]
    pub const fn is_shift(self) -> bool {
        matches!(self, BinaryOp::Shl | BinaryOp::Shr | BinaryOp::Ushr)
    }
}

/// A signed comparison. References are compared only with `Eq` and `Ne`.
#[derive(Copy, Clone, Debug, PartialEq, Eq, Hash)]
pub enum Condition {
    Eq,
    Ne,
    Lt,
    Ge,
    Gt,
    Le,
}

impl Condition {
    pub const fn negated(self) -> Condition {
        match self {
            Condition::Eq => Condition::Ne,
            Condition::Ne => Condition::Eq,
            Condition::Lt => Condition::Ge,
            Condition::Ge => Condition::Lt,
            Condition::Gt => Condition::Le,
            Condition::Le => Condition::Gt,
        }
    }
}

/// What a conditional branch compares.
#[derive(Copy, Clone, Debug, PartialEq, Eq, Hash)]
pub enum Operands {
    IntZero,
    IntInt,
    RefRef,
    RefNull,
}

#[derive(Copy, Clone, Debug, PartialEq, Eq, Hash)]
pub enum InvokeKind {
    Virtual,
    Special,
    Static,
    Interface,
    Dynamic,
}

impl InvokeKind {
    #[inline]
    pub const fn has_receiver(self) -> bool {
        !matches!(self, InvokeKind::Static | InvokeKind::Dynamic)
    }
}

impl Instruction {
    /// How many slots are popped, and how many are then pushed.
    #[inline]
    pub fn stack_effect(self) -> (u16, u16) {
        if let Instruction::Stack(op) = self {
            let (popped, pushed) = op.shuffle();
            return (popped, pushed.len() as u16);
        }
        let (popped, pushed) = self.popped_and_result();
        (popped, pushed.slots())
    }

    /// The stack kind of the value pushed. It is `Void` if there is none, and for `Stack`.
    #[inline]
    pub fn result_kind(self) -> Kind {
        self.popped_and_result().1.stack_kind()
    }

    #[inline]
    fn popped_and_result(self) -> (u16, Kind) {
        use Instruction::*;
        match self {
            Nop | Increment(..) | Goto(_) => (0, Kind::Void),
            Null | New(_) => (0, Kind::Reference),
            Int(_) => (0, Kind::Int),
            Wide(kind, _) => (0, kind),
            Float(_) => (0, Kind::Float),
            Constant { kind, .. } | Load(kind, _) | GetStatic { kind, .. } => (0, kind),
            Store(kind, _) | Return(kind) | PutStatic { kind, .. } => (kind.slots(), Kind::Void),
            ArrayLoad(kind) => (2, kind),
            ArrayStore(kind) => (2 + kind.slots(), Kind::Void),
            Stack(op) => (op.shuffle().0, Kind::Void),
            Binary(op, kind) if op.is_shift() => (kind.slots() + 1, kind),
            Binary(_, kind) => (2 * kind.slots(), kind),
            Negate(kind) => (kind.slots(), kind),
            Convert(from, to) => (from.slots(), to),
            CompareLong => (4, Kind::Int),
            CompareFloat { kind, .. } => (2 * kind.slots(), Kind::Int),
            If(_, Operands::IntInt | Operands::RefRef, _) => (2, Kind::Void),
            If(..) | Switch(_) | Throw | MonitorEnter | MonitorExit => (1, Kind::Void),
            GetField { kind, .. } => (1, kind),
            PutField { kind, .. } => (1 + kind.slots(), Kind::Void),
            Invoke { argument_slots, result, .. } => (argument_slots, result),
            NewArray(_) | NewReferenceArray(_) | CheckCast(_) => (1, Kind::Reference),
            NewMultiArray { dimensions, .. } => (dimensions.into(), Kind::Reference),
            ArrayLength | InstanceOf(_) => (1, Kind::Int),
        }
    }

    /// Whether it can throw, linkage errors included. `Return` does not count, although a VM that enforces
    /// balanced locking may throw there.
    #[inline]
    pub fn can_throw(self) -> bool {
        use Instruction::*;
        match self {
            Binary(op, kind) => matches!(op, BinaryOp::Div | BinaryOp::Rem) && !kind.is_float(),
            Nop | Null | Int(_) | Float(_) | Wide(..) | Load(..) | Store(..) | Increment(..) => false,
            Stack(_) | Negate(_) | Convert(..) | CompareLong | CompareFloat { .. } => false,
            If(..) | Goto(_) | Switch(_) | Return(_) => false,
            Constant { .. } | ArrayLoad(_) | ArrayStore(_) | ArrayLength | Invoke { .. } | Throw => true,
            GetField { .. } | PutField { .. } | GetStatic { .. } | PutStatic { .. } => true,
            New(_) | NewArray(_) | NewReferenceArray(_) | NewMultiArray { .. } => true,
            CheckCast(_) | InstanceOf(_) | MonitorEnter | MonitorExit => true,
        }
    }

    /// Whether the next instruction can follow this one.
    #[inline]
    pub fn falls_through(self) -> bool {
        !matches!(self, Instruction::Goto(_) | Instruction::Switch(_) | Instruction::Return(_) | Instruction::Throw)
    }

    /// The target of an `If` or a `Goto`.
    #[inline]
    pub fn branch_target(mut self) -> Option<Position> {
        self.branch_target_mut().copied()
    }

    #[inline]
    pub(super) fn branch_target_mut(&mut self) -> Option<&mut Position> {
        match self {
            Instruction::If(_, _, target) | Instruction::Goto(target) => Some(target),
            _ => None,
        }
    }
}

// Every method that has run keeps its instructions.
const _: () = assert!(size_of::<Instruction>() == 8);
