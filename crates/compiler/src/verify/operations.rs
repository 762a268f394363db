//! What each operation requires of its inputs.

use super::{Outcome, require};
use crate::ir::{Access, AtomicOp, Condition, Conversion, Graph, InternalOp, NodeId, Op, Repr, UnaryOp, VectorOp};
use crate::types::{Integers, Type};

pub(super) fn check(graph: &Graph, node: NodeId) -> Outcome {
    let (op, repr) = (graph.op(node), graph.repr(node));
    let type_fits = match graph.ty(node) {
        Type::Empty => true,
        Type::Void => matches!(repr, Repr::None | Repr::Vector),
        Type::Hub(_) => repr == Repr::Long,
        Type::Integer(values) => repr.is_integer() && values.is_within(Integers::full(repr.bits())),
        Type::Float(_) => repr.is_float(),
        Type::Reference(_) => repr.is_reference(),
    };
    require(type_fits, node, "has a type of another representation")?;
    let has_state = graph.state(node).is_some_and(|state| matches!(graph.op(state), Op::FrameState(_)));
    require(
        has_state == op.is_safepoint() || matches!(op, Op::FrameState(_)) || op.makes_object(),
        node,
        "has the wrong frame state",
    )?;
    require(operands_fit(graph, node), node, "has the wrong operands")
}

fn operands_fit(graph: &Graph, node: NodeId) -> bool {
    use Repr::{Compressed, Double, Float, Int, Long, Reference};
    let repr = graph.repr(node);
    let operands: Vec<_> = graph.operands(node).iter().map(|&operand| graph.repr(operand)).collect();
    let compares = |condition: Condition, left: Repr, right| {
        left == right && left != Repr::None && left.is_float() == condition.is_float()
    };
    match (graph.op(node), &operands[..]) {
        (Op::Phi, _) => {
            let region = graph.control(node).filter(|&region| graph.op(region).is_region());
            region.is_some_and(|region| graph.operands(region).len() == operands.len())
                && operands.iter().all(|&it| it == repr)
        }
        (Op::Unary(UnaryOp::LeadingZeros | UnaryOp::TrailingZeros | UnaryOp::BitCount), [Int | Long]) => repr == Int,
        (Op::Unary(_) | Op::Internal(InternalOp::Cast | InternalOp::Expect(_)), &[operand]) => operand == repr,
        (Op::FusedMultiplyAdd, &[a, b, c]) => [a, b, c] == [repr; 3] && repr.is_float(),
        (Op::Binary(op), &[left, right]) => left == repr && right == if op.is_shift() { Int } else { repr },
        (Op::Convert(conversion), &[from]) => match conversion {
            Conversion::Numeric => from != repr && [from, repr].iter().all(|it| it.is_integer() || it.is_float()),
            Conversion::ZeroExtend => (from, repr) == (Int, Long),
            Conversion::ToByte | Conversion::ToShort => (from, repr) == (Int, Int),
            Conversion::Bits => matches!((from, repr), (Int, Float) | (Float, Int) | (Long, Double) | (Double, Long)),
            Conversion::FromFloat16 => (from, repr) == (Int, Float),
            Conversion::ToFloat16 => (from, repr) == (Float, Int),
            Conversion::Address => (from, repr) == (Reference, Long),
            Conversion::Compress => (from, repr) == (Reference, Compressed),
            Conversion::Decompress => (from, repr) == (Compressed, Reference),
        },
        (Op::Select(condition), &[left, right, yes, no]) => {
            compares(condition, left, right) && [yes, no] == [repr; 2] && !repr.is_float()
        }
        (Op::Vector(VectorOp::Binary(_) | VectorOp::Shift(_), lanes), [Double, Double]) => {
            repr == Double && lanes.bytes() == 8
        }
        (Op::Vector(op, _), _) => vector_operands_fit(op, &operands),
        (Op::ResultField(_), [Reference]) => {
            graph.op(graph.operands(node)[0]).is_java_call() && matches!(repr, Long | Float | Double | Repr::Vector)
        }
        (Op::Return, [Reference, fields @ ..]) => fields.iter().all(|it| !it.is_reference() && *it != Repr::None),
        (Op::If(condition) | Op::Internal(InternalOp::Assert(condition)), &[left, right]) => {
            compares(condition, left, right)
        }
        (Op::Load(access) | Op::WriteBarrier(access) | Op::Internal(InternalOp::FixedLoad(access)), _) => {
            access_fits(access, &operands, 0)
        }
        (Op::Atomic(AtomicOp::CompareExchange, access), _) => access_fits(access, &operands, 2),
        (Op::Store(access) | Op::Atomic(_, access), _) => access_fits(access, &operands, 1),
        (Op::Runtime(_) | Op::Kernel(..) | Op::Consume | Op::Internal(InternalOp::Invoke(_)), arguments)
        | (Op::Call(..), [Long, arguments @ ..]) => {
            arguments.iter().all(|argument| !matches!(argument, Repr::None | Compressed))
        }
        (Op::FrameState(_), [.., Repr::None | Reference]) | (Op::VirtualObject { .. } | Op::ElidedLocks, [_, ..]) => {
            graph
                .operands(node)
                .iter()
                .all(|&it| graph.repr(it) != Repr::None || graph.op(it) == Op::Unused || graph.op(it).is_state())
        }
        (Op::SameObject(_), []) | (Op::Internal(InternalOp::Box(_)), [Int | Long]) => true,
        (Op::Internal(InternalOp::VectorBox { .. }), [Repr::Vector]) => true,
        (Op::Internal(InternalOp::Compare(_)), &[left, right]) => left == right,
        (Op::NewArray(_), [Long, Int]) | (Op::Switch(_), [Int]) | (Op::Return, [] | [Int | Long | Float | Double]) => {
            true
        }
        (Op::Unwind, [Reference]) | (Op::Internal(InternalOp::IfSubtype), [Long, Long]) => true,
        (
            Op::Internal(
                InternalOp::HubOf
                | InternalOp::HubOfMirror(_)
                | InternalOp::ArrayLength
                | InternalOp::Publish
                | InternalOp::MonitorEnter
                | InternalOp::MonitorExit,
            ),
            [Reference],
        ) => true,
        (Op::Internal(InternalOp::MirrorOf | InternalOp::ComponentOf), [Long]) => true,
        (Op::Internal(InternalOp::SuperclassOf | InternalOp::TraitsOf), [Long]) => true,
        (Op::Internal(InternalOp::Same(_)), [Reference, Reference]) => true,
        (Op::Internal(InternalOp::Merge | InternalOp::Loop), [_, ..]) => true,
        (Op::Parameter(_) | Op::OsrValue(_) | Op::CaughtException | Op::Fence(_) | Op::EntryPoll | Op::Poll, []) => {
            true
        }
        (
            Op::NewInstance { .. }
            | Op::Trap(_)
            | Op::Unreachable
            | Op::Internal(InternalOp::Start | InternalOp::Successor(..)),
            [],
        ) => true,
        (op, operands) => op.is_leaf() && operands.is_empty(),
    }
}

fn vector_operands_fit(op: VectorOp, operands: &[Repr]) -> bool {
    use VectorOp::*;
    let vector_count = match op {
        Broadcast => return matches!(operands, [scalar] if scalar.is_integer() || scalar.is_float()),
        Insert(_) => return matches!(operands, [Repr::Vector, Repr::Int | Repr::Long]),
        Row(_) => return operands == [Repr::Int],
        Call => return matches!(operands, [Repr::Long, Repr::Vector] | [Repr::Long, Repr::Vector, Repr::Vector]),
        Load(_) | Constant(_) => 0,
        Store(_) | First | MaskBits | Unary(_) | Extend { .. } | Truncate(_) | Numeric(_) | Reverse | UpperHalf => 1,
        MaskedLoad(_) | FromFloat16 | ToFloat16 => 1,
        MaskedStore(_) | Binary(_) | Shift(_) | AndNot | MultiplyAddHalves | Compare(_) => 2,
        Unsigned(_) | Pick(_) | Saturating { .. } | Concatenate | LookUpBytes | Permute => 2,
        FusedMultiplyAdd | Blend => 3,
    };
    let address_count = op.access().map_or(0, |access| 1 + usize::from(access.index_shift.is_some()));
    operands.len() == address_count + vector_count
        && operands[address_count.min(1)..][..vector_count].iter().all(|&it| it == Repr::Vector)
}

fn access_fits(access: Access, operands: &[Repr], value_count: usize) -> bool {
    let is_value = |value: &Repr| [access.storage.repr(), access.storage.java_repr()].contains(value);
    operands.len() == 1 + value_count + usize::from(access.index_shift.is_some())
        && matches!(operands[0], Repr::Reference | Repr::Long)
        && operands[1..=value_count].iter().all(is_value)
        && operands[1 + value_count..].iter().all(|index| index.is_integer())
}
