//! The type of each operation's result, from the types of its operands.

use crate::interface::{Constant, KnownClass, VmView};
use crate::ir::{
    Access, Alias, BinaryOp, Condition, Conversion, Definition, Graph, InternalOp, NodeId, Op, Repr, Storage, UnaryOp,
    VectorOp,
};
use crate::types::{Integers, Objects, Outcomes, References, Type};

pub(crate) fn infer(graph: &Graph, vm: &dyn VmView, definition: &Definition) -> Type {
    infer_with(graph, vm, definition, &|node| graph.ty(node))
}

/// The same, taking the operands' types from `type_of`. A larger type there never gives a smaller result.
pub(crate) fn infer_with(
    graph: &Graph,
    vm: &dyn VmView,
    definition: &Definition,
    type_of: &dyn Fn(NodeId) -> Type,
) -> Type {
    let Definition { op, repr, operands, .. } = definition;
    let operand = |index: usize| type_of(operands[index]);
    if *op == Op::Phi {
        return operands.iter().fold(Type::Empty, |union, &operand| union.union(type_of(operand), vm));
    }
    if *repr != Repr::None && operands.iter().any(|&operand| type_of(operand).is_empty()) {
        return Type::Empty;
    }
    let hub_class = |index| operand(index).hub_class();
    let known = match *op {
        Op::Unary(op) => unary(op, operand(0), graph.repr(operands[0])),
        Op::Binary(op) => binary(op, operand(0), operand(1), *repr),
        Op::Convert(conversion) => convert(conversion, operand(0), graph.repr(operands[0]), *repr),
        Op::Select(condition) => Some(select(graph, vm, condition, operands, type_of)),
        Op::Load(access) => load(vm, access, operand(0)),
        Op::Vector(VectorOp::MaskBits, lanes) if lanes.count < 32 => Some(Type::range(0, (1 << lanes.count) - 1)),
        Op::NewInstance { class, .. } | Op::Internal(InternalOp::Box(class) | InternalOp::VectorBox { class, .. }) => {
            Some(Type::non_null(Objects::exactly(class)))
        }
        Op::NewArray(_) => {
            let length = operand(1).integers().and_then(|length| length.clamped(0, i64::MAX));
            let length = length.map_or(Objects::ANY.length, |length| (length.min() as i32, length.max() as i32));
            Some(Type::non_null(Objects { length, ..hub_class(0).map_or(Objects::ANY, Objects::exactly) }))
        }
        Op::Internal(InternalOp::Cast | InternalOp::Expect(_)) => Some(operand(0)),
        Op::Internal(InternalOp::HubOfMirror(_)) => {
            operand(0).objects().and_then(|mirrors| vm.mirrored_class(mirrors.constant?)).map(Type::Hub)
        }
        Op::Internal(InternalOp::HubOf) => operand(0).objects().and_then(Objects::exact_class).map(Type::Hub),
        Op::Internal(InternalOp::ComponentOf) => {
            hub_class(0).and_then(|class| vm.class(class).component?.class).map(Type::Hub)
        }
        Op::Internal(InternalOp::SuperclassOf) => hub_class(0).map(|class| {
            let info = vm.class(class);
            Type::Hub(info.superclass.filter(|_| !info.is_interface).unwrap_or(class))
        }),
        Op::Internal(InternalOp::TraitsOf) => Some(match hub_class(0) {
            Some(class) => Type::Integer(Integers::constant(vm.class(class).traits().into())),
            None => Type::range(0, u8::MAX.into()),
        }),
        Op::Internal(InternalOp::MirrorOf) => Some(match hub_class(0) {
            Some(class) => Type::constant(vm, Constant::Object(vm.mirror(class))),
            None => Type::non_null(Objects::exactly(vm.known_class(KnownClass::Class))),
        }),
        Op::Internal(InternalOp::ArrayLength) => {
            let (min, max) = operand(0).objects().unwrap_or(Objects::ANY).length;
            Some(Type::range(min.into(), max.into()))
        }
        Op::Internal(InternalOp::Compare(unordered)) => {
            Some(compare(Outcomes::between(operand(0), operand(1), graph.repr(operands[0]), vm), unordered))
        }
        _ => None,
    };
    known.unwrap_or(Type::full(*repr))
}

/// The value of a floating-point constant. Every `float` is exactly a `double`.
fn number(ty: Type, repr: Repr) -> Option<f64> {
    match ty.as_constant(repr)? {
        Constant::Float(bits) => Some(f32::from_bits(bits).into()),
        Constant::Double(bits) => Some(f64::from_bits(bits)),
        _ => None,
    }
}

/// The constant nearest to `value`. For the basic operations on floats, going through a double rounds no differently.
/// Which NaN an operation gives is left to the processor.
fn rounded(value: f64, repr: Repr) -> Option<Type> {
    let bits = if repr == Repr::Float { (value as f32).to_bits().into() } else { value.to_bits() };
    (!value.is_nan()).then_some(Type::Float(Some(bits)))
}

fn unary(op: UnaryOp, operand: Type, repr: Repr) -> Option<Type> {
    if let Type::Integer(integers) = operand {
        return Some(Type::Integer(integers.unary(op, repr.bits())));
    }
    let value = number(operand, repr)?;
    let result = match op {
        UnaryOp::Negate => -value,
        UnaryOp::Abs => value.abs(),
        UnaryOp::SquareRoot => value.sqrt(),
        UnaryOp::Floor => value.floor(),
        UnaryOp::Ceiling => value.ceil(),
        UnaryOp::RoundToEven => value.round_ties_even(),
        _ => return None,
    };
    rounded(result, repr)
}

fn binary(op: BinaryOp, left: Type, right: Type, repr: Repr) -> Option<Type> {
    if let (Type::Integer(left), Type::Integer(right)) = (left, right) {
        return Some(Type::Integer(left.binary(op, right, repr.bits())));
    }
    let (left, right) = (number(left, repr)?, number(right, repr)?);
    let result = match op {
        BinaryOp::Add => left + right,
        BinaryOp::Subtract => left - right,
        BinaryOp::Multiply => left * right,
        BinaryOp::Divide => left / right,
        _ => return None,
    };
    rounded(result, repr)
}

fn convert(conversion: Conversion, operand: Type, from: Repr, to: Repr) -> Option<Type> {
    let integer = |value: i64| Type::Integer(Integers::constant(value).truncated(to.bits()));
    Some(match (conversion, operand) {
        (Conversion::Compress | Conversion::Decompress, _) => operand,
        (Conversion::ToByte, Type::Integer(set)) => Type::Integer(set.truncated(8)),
        (Conversion::ToShort, Type::Integer(set)) => Type::Integer(set.truncated(16)),
        (Conversion::ZeroExtend, Type::Integer(set)) => Type::Integer(set.zero_extended(32)),
        (Conversion::Numeric, Type::Integer(set)) => match to {
            Repr::Float => rounded((set.as_constant()? as f32).into(), to)?,
            Repr::Double => rounded(set.as_constant()? as f64, to)?,
            _ => Type::Integer(set.truncated(to.bits())),
        },
        (Conversion::Numeric, _) => match to {
            Repr::Int => integer((number(operand, from)? as i32).into()),
            Repr::Long => integer(number(operand, from)? as i64),
            _ => rounded(number(operand, from)?, to)?,
        },
        (Conversion::Bits, Type::Integer(set)) => {
            Type::Float(Some(set.as_constant()? as u64 & (u64::MAX >> (64 - from.bits()))))
        }
        (Conversion::Bits, Type::Float(bits)) => integer(bits? as i64),
        _ => return None,
    })
}

/// A result that is one of the compared values is narrowed by the comparison, which gives `min` and `max` their ranges.
fn select(
    graph: &Graph,
    vm: &dyn VmView,
    condition: Condition,
    operands: &[NodeId],
    type_of: &dyn Fn(NodeId) -> Type,
) -> Type {
    let (left, right) = (operands[0], operands[1]);
    let result_if = |condition: Condition, result: NodeId| match (type_of(left), type_of(right)) {
        (Type::Integer(a), Type::Integer(b)) if result == left => a.satisfying(condition, b).into(),
        (Type::Integer(a), Type::Integer(b)) if result == right => b.satisfying(condition.swapped(), a).into(),
        _ => type_of(result),
    };
    match Outcomes::between(type_of(left), type_of(right), graph.repr(left), vm).decide(condition) {
        Some(holds) => type_of(operands[if holds { 2 } else { 3 }]),
        None => result_if(condition, operands[2]).union(result_if(condition.negated(), operands[3]), vm),
    }
}

fn load(vm: &dyn VmView, access: Access, base: Type) -> Option<Type> {
    use longship_classfile::Kind;
    Some(match access.storage {
        Storage::I8 => Type::of_kind(Kind::Byte),
        Storage::U8 => Type::range(0, u8::MAX.into()),
        Storage::I16 => Type::of_kind(Kind::Short),
        Storage::U16 => Type::of_kind(Kind::Char),
        Storage::U32 => Type::range(0, u32::MAX.into()),
        Storage::Compressed if matches!(access.alias, Alias::Element(_)) => {
            Type::Reference(References::nullable(base.objects()?.elements(vm)))
        }
        _ => return None,
    })
}

fn compare(outcomes: Outcomes, unordered: i8) -> Type {
    let results = [
        (Outcomes::of_condition(Condition::Less), -1),
        (Outcomes::EQUAL, 0),
        (Outcomes::of_condition(Condition::Greater), 1),
        (Outcomes::UNORDERED, unordered.into()),
    ];
    let possible = results.into_iter().filter(|(cause, _)| outcomes.intersects(*cause));
    possible.map(|(_, result)| Integers::constant(result)).reduce(Integers::union).into()
}
