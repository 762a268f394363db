//! The forms in which an instruction can ask for a node.

use super::{Selector, class_of};
use crate::optimized::machine::{Class, Instruction, Read, Source, THREAD_POINTER, Value, Width};
use longship_compiler::interface::{Constant, ObjectId};
use longship_compiler::ir::{BinaryOp, Conversion, NodeId, OnException, Op, Repr, Storage};

impl Selector<'_> {
    /// The node in a virtual register. The high half of an `Int` is undefined.
    pub(super) fn value(&mut self, node: NodeId) -> Value {
        match self.graph.op(node) {
            Op::Constant(constant) => self.constant(constant, self.graph.repr(node)),
            Op::Thread => THREAD_POINTER,
            Op::Convert(Conversion::ZeroExtend) => self.zero_extended(self.graph.operands(node)[0]),
            Op::Convert(Conversion::Decompress) if self.facts.stays_compressed(node) => {
                let result = self.function.new_value(class_of(Repr::Reference));
                self.decompress(result, self.graph.operands(node)[0]);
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
    pub(super) fn zero_extended(&mut self, node: NodeId) -> Value {
        if self.graph.repr(node) != Repr::Int || matches!(self.graph.op(node), Op::Constant(_)) {
            return self.value(node);
        }
        if matches!(self.graph.op(node), Op::Call(_, OnException::Catch, _)) {
            let (result, source) = (self.function.new_value(Class::Integer), Source::Anywhere(self.result(node)));
            self.push(Instruction::Move { read: Read::Unsigned(Width::W32), result, source });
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
                Instruction::Move { read: Read::Unsigned(Width::W64), result, source: self.root_cell(object) }
            }
            Constant::Metadata(metadata) => Instruction::Metadata { result, metadata },
            _ => Instruction::Constant { result, bits: bits_of(constant).expect("the other constants have bits") },
        };
        self.push(instruction);
        result
    }

    fn root_cell(&mut self, object: ObjectId) -> Source {
        self.objects.push(object);
        Source::RootCell(object)
    }

    fn constant_in_memory(&mut self, constant: Constant) -> Option<Source> {
        match constant {
            Constant::Object(object) => Some(self.root_cell(object)),
            Constant::Long(_) | Constant::Float(_) | Constant::Double(_) => {
                bits_of(constant).map(|bits| Source::Pooled(bits as u64))
            }
            Constant::Int(_) | Constant::Null | Constant::Metadata(_) => None,
        }
    }

    /// The immediate that gives the node's bits in an instruction of the node's width.
    pub(super) fn immediate(&self, node: NodeId) -> Option<i32> {
        let Op::Constant(constant) = self.graph.op(node) else { return None };
        let bits = bits_of(constant)?;
        if self.width(node) == Width::W32 { Some(bits as i32) } else { bits.try_into().ok() }
    }

    pub(super) fn register_or_immediate(&mut self, node: NodeId) -> Source {
        self.immediate(node).map_or_else(|| Source::Register(self.value(node)), Source::Immediate)
    }

    pub(super) fn metadata(&self, node: NodeId) -> Option<Source> {
        let Op::Constant(Constant::Metadata(metadata)) = self.graph.op(node) else { return None };
        Some(Source::Metadata(metadata))
    }

    pub(super) fn register_or_metadata(&mut self, node: NodeId) -> Source {
        self.metadata(node).unwrap_or_else(|| Source::Register(self.value(node)))
    }

    pub(super) fn register_or_memory(&mut self, node: NodeId) -> Source {
        if self.is_foldable_load(node) {
            return Source::Memory(self.address(node));
        }
        if let Op::Constant(constant) = self.graph.op(node)
            && let Some(source) = self.constant_in_memory(constant)
        {
            return source;
        }
        Source::Anywhere(self.value(node))
    }

    /// The node as the right operand of an integer instruction.
    pub(super) fn source(&mut self, node: NodeId) -> Source {
        self.immediate(node).map_or_else(|| self.register_or_memory(node), Source::Immediate)
    }

    /// Whether computing the node as a part of its user neither repeats work nor moves it into a loop.
    pub(super) fn is_foldable(&self, node: NodeId) -> bool {
        self.graph.uses(node).len() == 1 && self.facts.block(node) == Some(self.block)
    }

    /// The operands of a foldable node with this operation.
    pub(super) fn foldable_binary(&self, node: NodeId, op: BinaryOp) -> Option<[NodeId; 2]> {
        (self.graph.op(node) == Op::Binary(op) && self.is_foldable(node)).then(|| self.operands(node))
    }

    /// The storage of a load that may happen at the current node instead.
    pub(super) fn movable_load(&self, node: NodeId) -> Option<Storage> {
        let Op::Load(access) = self.graph.op(node) else { return None };
        (self.is_foldable(node) && self.facts.epoch(node) == self.epoch).then_some(access.storage)
    }

    /// Whether the node is a movable load that does not extend what it reads.
    pub(super) fn is_foldable_load(&self, node: NodeId) -> bool {
        self.movable_load(node).is_some_and(|storage| storage.size() * 8 == u32::from(self.width(node).bits()))
    }

    /// Whether this looks like the node's last use, so that overwriting it costs no copy.
    pub(super) fn dies_here(&self, node: NodeId) -> bool {
        let depth = |block: usize| self.scheduled.blocks[block].loop_depth;
        self.values[node.index()].is_none()
            && self.facts.block(node).is_none_or(|block| depth(block) >= depth(self.block))
    }

    /// Orders the operands of a commutative operation: the left is overwritten, and the right may be in memory.
    pub(super) fn commuted(&self, [left, right]: [NodeId; 2]) -> [NodeId; 2] {
        let fitness_as_left = |node| match self.graph.op(node) {
            Op::Constant(_) => 0,
            _ if self.is_foldable_load(node) => 1,
            _ if !self.dies_here(node) => 2,
            // The result probably flows back into the phi, and then all three can share a register.
            Op::Phi => 4,
            _ => 3,
        };
        if fitness_as_left(right) > fitness_as_left(left) { [right, left] } else { [left, right] }
    }

    /// A new value with the same content, for an instruction that needs one value in two incompatible places.
    pub(super) fn copy(&mut self, value: Value) -> Value {
        let result = self.function.new_value(value.class);
        self.push(Instruction::Move { read: Read::Unsigned(Width::W64), result, source: Source::Anywhere(value) });
        result
    }

    /// The two nodes as different values.
    pub(super) fn distinct_values(&mut self, first: NodeId, second: NodeId) -> (Value, Value) {
        let (first, second) = (self.value(first), self.value(second));
        (first, if first == second { self.copy(second) } else { second })
    }
}

/// The content of a register that holds the constant.
fn bits_of(constant: Constant) -> Option<i64> {
    match constant {
        Constant::Int(value) => Some((value as u32).into()),
        Constant::Long(value) => Some(value),
        Constant::Float(bits) => Some(bits.into()),
        Constant::Double(bits) => Some(bits as i64),
        Constant::Null => Some(0),
        Constant::Object(_) | Constant::Metadata(_) => None,
    }
}
