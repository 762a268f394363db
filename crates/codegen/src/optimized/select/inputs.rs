//! The forms in which an instruction can ask for a node.

use super::{Selectable, Selection, class_of};
use crate::Width;
use crate::assembler::Register;
use crate::machine::{Class, Common, Read, Source, Value};
use longship_compiler::interface::{Constant, ObjectId};
use longship_compiler::ir::OnException;
use longship_compiler::ir::{BinaryOp, Conversion, NodeId, Op, Repr, Storage};

impl<I: Selectable> Selection<'_, I> {
    /// The node in a virtual register. The high half of an `Int` is undefined.
    pub fn value(&mut self, node: NodeId) -> Value {
        match self.graph.op(node) {
            Op::Constant(constant) => self.constant(constant, self.graph.repr(node)),
            Op::Thread => Self::reserved(Register::Thread),
            Op::Convert(Conversion::ZeroExtend) => self.zero_extended(self.graph.operands(node)[0]),
            Op::Convert(Conversion::Decompress) if self.facts.stays_compressed(node) => {
                let result = self.function.new_value(class_of(Repr::Reference));
                self.recode(false, result, self.graph.operands(node)[0]);
                result
            }
            Op::Convert(Conversion::Numeric) if self.is_truncation(node) && self.is_foldable(node) => {
                self.value(self.graph.operands(node)[0])
            }
            _ => self.result(node),
        }
    }

    /// The node in a virtual register whose high half is zero if the node is an `Int`.
    ///
    /// Every 32-bit instruction leaves it so. That leaves arguments, the results of calls and truncated `long`s, which
    /// are extended where they are defined, and phis, whose operands are asked for in this way.
    pub fn zero_extended(&mut self, node: NodeId) -> Value {
        if self.graph.repr(node) != Repr::Int || matches!(self.graph.op(node), Op::Constant(_)) {
            return self.value(node);
        }
        if matches!(self.graph.op(node), Op::Call(_, OnException::Catch, _)) {
            let (result, source) = (self.function.new_value(Class::Integer), Source::Anywhere(self.result(node)));
            self.push(Common::Move { read: Read::Unsigned(Width::W32), result, source });
            return result;
        }
        self.needs_zero_extension[node.index()] = true;
        self.result(node)
    }

    fn is_truncation(&self, conversion: NodeId) -> bool {
        self.graph.repr(conversion) == Repr::Int && self.graph.repr(self.graph.operands(conversion)[0]) == Repr::Long
    }

    fn constant(&mut self, constant: Constant, repr: Repr) -> Value {
        let result = self.function.new_value(class_of(repr));
        let instruction = match constant {
            Constant::Object(object) => {
                Common::Move { read: Read::Unsigned(Width::W64), result, source: self.root_cell(object) }
            }
            Constant::Metadata(metadata) => Common::Metadata { result, metadata },
            _ => Common::Constant { result, bits: bits_of(constant).expect("the other constants have bits") },
        };
        self.push(instruction);
        result
    }

    pub fn root_cell(&mut self, object: ObjectId) -> Source {
        self.objects.push(object);
        Source::RootCell(object)
    }

    /// The immediate that gives the node's bits in an instruction of the node's width.
    pub fn immediate(&self, node: NodeId) -> Option<i32> {
        let Op::Constant(constant) = self.graph.op(node) else { return None };
        let bits = bits_of(constant)?;
        if self.width(node) == Width::W32 { Some(bits as i32) } else { bits.try_into().ok() }
    }

    pub fn register_or_immediate(&mut self, node: NodeId) -> Source {
        self.immediate(node).map_or_else(|| Source::Register(self.value(node)), Source::Immediate)
    }

    pub fn metadata(&self, node: NodeId) -> Option<Source> {
        let Op::Constant(Constant::Metadata(metadata)) = self.graph.op(node) else { return None };
        Some(Source::Metadata(metadata))
    }

    pub fn register_or_metadata(&mut self, node: NodeId) -> Source {
        self.metadata(node).unwrap_or_else(|| Source::Register(self.value(node)))
    }

    /// Whether computing the node as a part of its user neither repeats work nor moves it into a loop.
    pub fn is_foldable(&self, node: NodeId) -> bool {
        self.graph.uses(node).len() == 1 && self.facts.block(node) == Some(self.block)
    }

    /// The operands of a foldable node with this operation.
    pub fn foldable_binary(&self, node: NodeId, op: BinaryOp) -> Option<[NodeId; 2]> {
        (self.graph.op(node) == Op::Binary(op) && self.is_foldable(node)).then(|| self.operands(node))
    }

    /// The storage of a load that may happen at the current node instead.
    pub fn movable_load(&self, node: NodeId) -> Option<Storage> {
        let Op::Load(access) = self.graph.op(node) else { return None };
        // A load whose value has been asked for makes its own instruction.
        let is_only_here = self.is_foldable(node) && self.values[node.index()].is_none();
        (is_only_here && self.facts.epoch(node) == self.epoch).then_some(access.storage)
    }

    /// A new value with the same content, for an instruction that needs one value in two incompatible places.
    pub fn copy(&mut self, value: Value) -> Value {
        let result = self.function.new_value(value.class);
        self.push(Common::Move { read: Read::Unsigned(Width::W64), result, source: Source::Anywhere(value) });
        result
    }

    /// The count of a vector's shift, if it is constant.
    pub fn constant_count(&self, node: NodeId) -> Option<u8> {
        match self.graph.op(node) {
            Op::Constant(Constant::Double(bits)) => Some(bits as u8),
            _ => self.graph.vector_constant(node).map(|bytes| bytes[0]),
        }
    }

    /// The two nodes as different values.
    pub fn distinct_values(&mut self, first: NodeId, second: NodeId) -> (Value, Value) {
        let (first, second) = (self.value(first), self.value(second));
        (first, if first == second { self.copy(second) } else { second })
    }
}

/// The content of a register that holds the constant.
pub fn bits_of(constant: Constant) -> Option<i64> {
    match constant {
        Constant::Int(value) => Some((value as u32).into()),
        Constant::Long(value) => Some(value),
        Constant::Float(bits) => Some(bits.into()),
        Constant::Double(bits) => Some(bits as i64),
        Constant::Null => Some(0),
        Constant::Object(_) | Constant::Metadata(_) => None,
    }
}
