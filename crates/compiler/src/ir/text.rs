//! The text form of operations and graphs.

use super::{Access, Graph, InternalOp, NodeId, Op, Repr, VectorOp};
use crate::interface::Constant;
use crate::interface::Metadata;
use std::fmt::{self, Display, Formatter};

impl Graph {
    /// The operation of `node` with its attributes and representation, without its inputs.
    pub(crate) fn describe(&self, node: NodeId) -> String {
        let access = |name: &str, access: Access| {
            let scale = access.index_shift.map_or(String::new(), |shift| format!("*{}", 1 << shift));
            format!("{name} {:?}{:+}{scale}", access.storage, access.offset)
        };
        let name = match self.op(node) {
            Op::Constant(Constant::Int(value)) => return value.to_string(),
            Op::Constant(Constant::Long(value)) => return format!("{value}L"),
            Op::Constant(Constant::Float(bits)) => return format!("{:?}F", f32::from_bits(bits)),
            Op::Constant(Constant::Double(bits)) => return format!("{:?}D", f64::from_bits(bits)),
            Op::Constant(Constant::Null) => return "null".into(),
            Op::Constant(Constant::Object(object)) => return format!("object@{}", object.0),
            Op::Constant(Constant::Metadata(Metadata::Hub(class))) => return format!("hub@{}", class.0),
            Op::Constant(Constant::Metadata(Metadata::ClassIndex(class))) => return format!("index@{}", class.0),
            Op::Constant(Constant::Metadata(Metadata::MethodCell(method))) => return format!("cell@{}", method.0),
            Op::Unused => return "_".into(),
            Op::Thread => return "thread".into(),
            Op::Load(it) => return access("Load", it),
            Op::Store(it) => return access("Store", it),
            Op::WriteBarrier(it) => return access("WriteBarrier", it),
            Op::Atomic(op, it) => return access(&format!("Atomic{op:?}"), it),
            Op::Vector(VectorOp::Constant(table), lanes) => {
                return format!("VectorConstant{:02x?}", &self.table(table)[..lanes.bytes() as usize]);
            }
            Op::Vector(op, lanes) => {
                let name = format!("{op:?}");
                let name =
                    op.access().map_or(name.clone(), |it| access(name.split('(').next().unwrap_or_default(), it));
                return format!("Vector{name}.{:?}x{}", lanes.lane, lanes.count);
            }
            Op::FrameState(point) => format!("{:?}@{}", point.resume, point.position.0),
            Op::Unary(op) => format!("{op:?}"),
            Op::Binary(op) => format!("{op:?}"),
            Op::Convert(conversion) => format!("{conversion:?}"),
            Op::NewInstance { size, .. } => format!("NewInstance({size})"),
            Op::Kernel(kernel, _) => format!("Kernel({kernel:?})"),
            Op::Call(linkage, on_exception, _) => format!("Call({linkage:?}, {on_exception:?})"),
            Op::Switch(switch) => format!("Switch{:?}", self.switch_table(switch).cases),
            Op::Trap(trap) => format!("Trap({:?})", trap.reason),
            Op::Internal(op) => format!("{op:?}"),
            op => format!("{op:?}"),
        };
        match self.repr(node) {
            Repr::None => name,
            repr => format!("{name}.{repr:?}"),
        }
    }
}

/// Every node with its edges, for a graph in any phase.
impl Display for Graph {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        for node in self.find_all(|op| !op.is_leaf() && op != InternalOp::Removed.into()) {
            let definition = self.definition(node);
            write!(f, "{node:?} = {}", self.describe(node))?;
            for &operand in &definition.operands {
                if self.op(operand).is_leaf() {
                    write!(f, " {}", self.describe(operand))?;
                } else {
                    write!(f, " {operand:?}")?;
                }
            }
            let edges = [("after", definition.control), ("memory", definition.memory), ("state", definition.state)];
            for (name, input) in edges {
                input.map_or(Ok(()), |input| write!(f, ", {name} {input:?}"))?;
            }
            writeln!(f)?;
        }
        Ok(())
    }
}
