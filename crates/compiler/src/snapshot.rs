//! The graph in the terms of tools: dumps and IR tests.

use crate::Block;
use crate::interface::{BlockView, Category, Dispatch, MethodId, NodeView, RuntimeCall, Snapshot, VmView};
use crate::ir::{Alias, BinaryOp, Conversion, Graph, InternalOp, NodeId, Op, Repr, Storage, UnaryOp, VectorOp};
use crate::types::Type;

pub(crate) fn take(graph: &Graph, vm: &dyn VmView, phase: &'static str, blocks: &[Block]) -> Snapshot {
    // Nothing records the uses of constants, so those that count are found from their users.
    let mut is_live = vec![false; graph.node_count()];
    for node in graph.find_all(|op| !op.is_leaf() && op != InternalOp::Removed.into()) {
        graph.definition(node).inputs().chain([node]).for_each(|live| is_live[live.index()] = true);
    }
    let block = |block: &Block| BlockView {
        nodes: block.all_nodes().map(|node| node.index() as u32).collect(),
        successors: block.successors.iter().map(|successor| successor.0).collect(),
        frequency: block.frequency,
    };
    let nodes = graph.ids().filter(|node| is_live[node.index()]).map(|node| view(graph, vm, node)).collect();
    Snapshot { phase, nodes, blocks: blocks.iter().map(block).collect() }
}

fn view(graph: &Graph, vm: &dyn VmView, node: NodeId) -> NodeView {
    let (definition, op) = (graph.definition(node), graph.op(node));
    let operand_category = if op.is_region() { Category::Control } else { Category::Data };
    let others = [
        (Category::Control, definition.control),
        (Category::Memory, definition.memory),
        (Category::State, definition.state),
    ];
    let inputs = definition.operands.iter().map(|&operand| (operand_category, Some(operand))).chain(others);
    NodeView {
        id: node.index() as u32,
        kind: kind(op),
        value: value(graph, node),
        storage: storage(op),
        subject: subject(graph, vm, node),
        label: graph.describe(node),
        ty: if op.is_leaf() { String::new() } else { describe_type(graph.ty(node), graph.repr(node), vm) },
        category: match op {
            _ if op.is_state() => Category::State,
            Op::Load(_) | Op::Store(_) | Op::Atomic(..) | Op::WriteBarrier(_) | Op::Fence(_) => Category::Memory,
            Op::Parameter(_) | Op::OsrValue(_) => Category::Data,
            _ if op.is_fixed() => Category::Control,
            _ => Category::Data,
        },
        inputs: inputs.filter_map(|(category, input)| Some((category, input?.index() as u32))).collect(),
        origin: graph.origin(node).filter(|_| !op.is_leaf()),
    }
}

/// Matches a value against variants of `$type`, giving each one's name, and then against the arms that follow.
macro_rules! variant_name {
    ($value:expr, $type:ident: $($variant:ident)+ $(; $($pattern:pat => $name:expr),+)?) => {
        match $value { $($type::$variant { .. } => stringify!($variant),)+ $($($pattern => $name),+)? }
    };
}

fn kind(op: Op) -> &'static str {
    variant_name!(op, Op:
        Constant Thread Unused FrameState VirtualObject SameObject ElidedLocks Parameter OsrValue Phi CaughtException Select Load Store Atomic WriteBarrier Fence
        EntryPoll Poll NewInstance NewArray Runtime Kernel Consume FusedMultiplyAdd Call ResultField If Switch Return Unwind Trap Unreachable;
        Op::Unary(op) => variant_name!(op, UnaryOp:
            Negate Abs SquareRoot Floor Ceiling RoundToEven LeadingZeros TrailingZeros BitCount ReverseBytes),
        Op::Binary(op) => variant_name!(op, BinaryOp:
            Add Subtract Multiply Divide Min Max UnsignedDivide Remainder MultiplyHigh UnsignedMultiplyHigh And Or Xor ShiftLeft ShiftRight
            UnsignedShiftRight RotateLeft ExtractBits DepositBits),
        Op::Vector(..) => "Vector",
        Op::Convert(conversion) => variant_name!(conversion, Conversion:
            Numeric ZeroExtend ToByte ToShort Bits FromFloat16 ToFloat16 Address Compress Decompress),
        Op::Internal(op) => variant_name!(op, InternalOp:
            Start Merge Loop Successor IfSubtype Cast Expect HubOf HubOfMirror MirrorOf ComponentOf SuperclassOf TraitsOf
            Same ArrayLength Assert Compare MonitorEnter MonitorExit Removed;
            InternalOp::Box(_) | InternalOp::VectorBox { .. } => "NewInstance",
            InternalOp::Publish => "Fence",
            InternalOp::FixedLoad(_) => "Load",
            InternalOp::Invoke(_) => "Call")
    )
}

fn value(graph: &Graph, node: NodeId) -> &'static str {
    let repr = match graph.op(node) {
        Op::Store(access) => access.storage.repr(),
        Op::If(_) | Op::Internal(InternalOp::Compare(_)) => graph.repr(graph.operands(node)[0]),
        _ => graph.repr(node),
    };
    variant_name!(repr, Repr: Int Long Float Double Reference Vector; Repr::Compressed => "Reference", Repr::None => "")
}

fn storage(op: Op) -> &'static str {
    match op {
        Op::Load(access) | Op::Store(access) | Op::Atomic(_, access) | Op::Internal(InternalOp::FixedLoad(access))
            if !matches!(access.alias, Alias::Immutable | Alias::CurrentThread | Alias::Runtime) =>
        {
            variant_name!(access.storage, Storage: I8 U8 I16 U16 I32 U32 I64 F32 F64 Compressed Reference Payload Flat Pair)
        }
        _ => "",
    }
}

fn subject(graph: &Graph, vm: &dyn VmView, node: NodeId) -> String {
    let class = |class| vm.class(class).name.clone();
    let class_of_hub = || graph.hub_constant(graph.operands(node)[0]).map(class).unwrap_or_default();
    let call = |(method, dispatch): (MethodId, Dispatch)| {
        let (info, binding) = (vm.method(method), if dispatch == Dispatch::Direct { "static" } else { "dynamic" });
        format!("{binding} {}.{}", class(info.holder), info.name)
    };
    match graph.op(node) {
        Op::Load(access) | Op::Store(access) | Op::Atomic(_, access) | Op::Internal(InternalOp::FixedLoad(access)) => {
            match access.alias {
                Alias::Field(number) => format!("{}.{}", class(graph.field(number).holder), graph.field(number).name),
                Alias::Element(_) => "[]".into(),
                Alias::Immutable | Alias::CurrentThread | Alias::Runtime | Alias::OffHeap | Alias::Any => String::new(),
            }
        }
        Op::NewInstance { class: allocated, .. }
        | Op::Internal(InternalOp::Box(allocated) | InternalOp::VectorBox { class: allocated, .. }) => class(allocated),
        Op::NewArray(_) => class_of_hub(),
        Op::Internal(InternalOp::Invoke(invoke)) => call((invoke.method, invoke.dispatch)),
        Op::Call(..) => graph.callees.get(&node).copied().map(call).unwrap_or_default(),
        Op::Vector(op, lanes) => {
            let name = match op {
                VectorOp::Unary(op) => kind(Op::Unary(op)),
                VectorOp::Binary(op) | VectorOp::Shift(op) | VectorOp::Pick(op) => kind(Op::Binary(op)),
                _ => {
                    variant_name!(op, VectorOp: Load Store MaskedLoad MaskedStore First MaskBits Broadcast Insert Constant Row Call
                    Unsigned Pick Saturating Concatenate LookUpBytes Permute
                    AndNot MultiplyAddHalves FusedMultiplyAdd Compare Blend Extend Truncate Numeric FromFloat16 ToFloat16 Reverse UpperHalf Unary Binary Shift)
                }
            };
            format!("{name} {:?} {}", lanes.lane, lanes.count)
        }
        Op::Trap(trap) => format!("{:?}", trap.reason),
        Op::If(condition) | Op::Select(condition) => format!("{condition:?}"),
        Op::Runtime(call @ (RuntimeCall::NewInstance | RuntimeCall::NewMultiArray)) => {
            format!("{call:?} {}", class_of_hub())
        }
        Op::Runtime(call) => format!("{call:?}"),
        Op::Kernel(kernel, _) => format!("{kernel:?}"),
        Op::Fence(fence) => format!("{fence:?}"),
        _ => String::new(),
    }
}

/// What the type says beyond the representation.
fn describe_type(ty: Type, repr: Repr, vm: &dyn VmView) -> String {
    match ty {
        _ if ty == Type::full(repr) => String::new(),
        Type::Empty => "empty".into(),
        Type::Void | Type::Float(_) => String::new(),
        Type::Hub(class) => format!("the hub of {}", vm.class(class).name),
        Type::Integer(values) => format!("{}..={}", values.min(), values.max()),
        Type::Reference(references) => references.objects.map_or("null".into(), |objects| {
            let class = objects.class.map_or("java/lang/Object".into(), |class| vm.class(class).name.clone());
            let (exactly, or_null) =
                (if objects.is_exact { "exactly " } else { "" }, if references.may_be_null { " or null" } else { "" });
            format!("{exactly}{class}{or_null}")
        }),
    }
}
