//! Builds scheduled graphs by hand.

use longship_classfile::Position;
use longship_compiler::interface::{Constant, MethodId, ProfileContext, Resume, Trap, TrapReason};
use longship_compiler::ir::*;
use longship_compiler::{Block, BlockId, Scheduled};

/// Blocks must be created in reverse postorder.
pub struct Builder {
    pub scheduled: Scheduled,
    pub block: BlockId,
}

impl Builder {
    pub fn new<const N: usize>(parameters: [Repr; N]) -> (Self, [NodeId; N]) {
        let scheduled = Scheduled {
            graph: Graph::default(),
            blocks: vec![Block { frequency: 1.0, ..Block::default() }],
            parameters: parameters.to_vec(),
            one_sided_fences: Vec::new(),
            assumptions: Vec::new(),
            remarks: Vec::new(),
            diagnostics: Default::default(),
        };
        let mut builder = Self { scheduled, block: BlockId(0) };
        let parameters = std::array::from_fn(|index| builder.node(Op::Parameter(index as u32), parameters[index], &[]));
        (builder, parameters)
    }

    pub fn current(&mut self) -> &mut Block {
        &mut self.scheduled.blocks[self.block.index()]
    }

    pub fn repr(&self, node: NodeId) -> Repr {
        self.scheduled.graph.repr(node)
    }

    /// A node that is in no block.
    pub fn floating(&mut self, op: Op, repr: Repr, operands: &[NodeId], state: Option<NodeId>) -> NodeId {
        self.scheduled.graph.append(op, repr, operands, state)
    }

    pub fn node(&mut self, op: Op, repr: Repr, operands: &[NodeId]) -> NodeId {
        let node = self.floating(op, repr, operands, None);
        self.current().nodes.push(node);
        node
    }

    pub fn constant(&mut self, repr: Repr, bits: u64) -> NodeId {
        let constant = match repr {
            Repr::Int => Constant::Int(bits as i32),
            Repr::Long => Constant::Long(bits as i64),
            Repr::Float => Constant::Float(bits as u32),
            Repr::Double => Constant::Double(bits),
            _ => Constant::Null,
        };
        self.floating(Op::Constant(constant), repr, &[], None)
    }

    pub fn int(&mut self, value: i32) -> NodeId {
        self.constant(Repr::Int, value as u64)
    }

    pub fn binary(&mut self, op: BinaryOp, left: NodeId, right: NodeId) -> NodeId {
        self.node(Op::Binary(op), self.repr(left), &[left, right])
    }

    pub fn with_constant(&mut self, op: BinaryOp, left: NodeId, right: i64) -> NodeId {
        let right = self.constant(if op.is_shift() { Repr::Int } else { self.repr(left) }, right as u64);
        self.binary(op, left, right)
    }

    pub fn convert(&mut self, conversion: Conversion, to: Repr, input: NodeId) -> NodeId {
        self.node(Op::Convert(conversion), to, &[input])
    }

    pub fn load(&mut self, storage: Storage, base: NodeId, offset: i32, index: Option<NodeId>) -> NodeId {
        let operands: Vec<_> = [base].into_iter().chain(index).collect();
        self.node(Op::Load(access(storage, offset, index)), storage.repr(), &operands)
    }

    pub fn store(&mut self, storage: Storage, base: NodeId, offset: i32, index: Option<NodeId>, value: NodeId) {
        let operands: Vec<_> = [base, value].into_iter().chain(index).collect();
        self.node(Op::Store(access(storage, offset, index)), Repr::None, &operands);
    }

    pub fn load_reference(&mut self, base: NodeId, offset: i32) -> NodeId {
        let compressed = self.load(Storage::Compressed, base, offset, None);
        self.convert(Conversion::Decompress, Repr::Reference, compressed)
    }

    /// Two frames that share `live` between them. The last value is the inner frame's lock.
    pub fn state(&mut self, live: &[NodeId]) -> NodeId {
        let point =
            |resume| FramePoint { method: MethodId(8), context: ProfileContext(0), position: Position(0), resume };
        let unused = self.floating(Op::Unused, Repr::None, &[], None);
        let (outer, inner) = live.split_at(live.len() / 2);
        let outer =
            self.floating(Op::FrameState(point(Resume::AfterCall)), Repr::None, &[outer, &[unused]].concat(), None);
        self.floating(Op::FrameState(point(Resume::Reexecute)), Repr::None, &[&[unused], inner].concat(), Some(outer))
    }

    pub fn safepoint(&mut self, op: Op, repr: Repr, operands: &[NodeId], live: &[NodeId]) -> NodeId {
        let state = self.state(live);
        let node = self.floating(op, repr, operands, Some(state));
        match op {
            Op::Trap(_) | Op::Call(_, OnException::Catch, _) => self.current().terminator = Some(node),
            _ => self.current().nodes.push(node),
        }
        node
    }

    /// Ends the block, and returns it.
    pub fn terminate(&mut self, op: Op, operands: &[NodeId]) -> BlockId {
        self.current().terminator = Some(self.floating(op, Repr::None, operands, None));
        self.block
    }

    /// Goes on in a new block, which becomes the next successor of each predecessor.
    pub fn start(&mut self, predecessors: &[BlockId], frequency: f64) -> BlockId {
        self.block = BlockId(self.scheduled.blocks.len() as u32);
        self.scheduled.blocks.push(Block { frequency, is_cold: frequency < 1e-3, ..Block::default() });
        predecessors.iter().for_each(|&predecessor| self.link(predecessor, self.block));
        self.block
    }

    pub fn link(&mut self, from: BlockId, to: BlockId) {
        self.scheduled.blocks[from.index()].successors.push(to);
        self.scheduled.blocks[to.index()].predecessors.push(from);
    }

    pub fn phi(&mut self, operands: &[NodeId]) -> NodeId {
        let phi = self.floating(Op::Phi, self.repr(operands[0]), operands, None);
        self.current().phis.push(phi);
        phi
    }

    pub fn trap_if(&mut self, condition: Condition, left: NodeId, right: NodeId, live: &[NodeId]) {
        let frequency = self.current().frequency;
        let test = self.terminate(Op::If(condition), &[left, right]);
        self.start(&[test], 0.0);
        self.safepoint(Op::Trap(Trap { reason: TrapReason::Unreached, invalidates: true }), Repr::None, &[], live);
        self.start(&[test], frequency);
    }

    pub fn null_check(&mut self, reference: NodeId, live: &[NodeId]) {
        let null = self.constant(Repr::Reference, 0);
        self.trap_if(Condition::Equal, reference, null, live);
    }

    /// `for (i = 0; i < limit; i++)`. The body takes `i` and the variables and returns their new values.
    pub fn counted_loop(
        &mut self,
        limit: NodeId,
        variables: &[NodeId],
        body: impl FnOnce(&mut Self, NodeId, &[NodeId]) -> Vec<NodeId>,
    ) -> Vec<NodeId> {
        let (frequency, zero) = (self.current().frequency, self.int(0));
        let header = self.start(&[self.block], frequency * 10.0);
        self.current().is_loop_header = true;
        let counter = self.phi(&[zero]);
        let phis: Vec<_> = variables.iter().map(|&variable| self.phi(&[variable])).collect();
        self.terminate(Op::If(Condition::Less), &[counter, limit]);
        self.start(&[header], frequency * 9.0);
        let updated = body(self, counter, &phis);
        let next = self.with_constant(BinaryOp::Add, counter, 1);
        for (&phi, value) in phis.iter().zip(updated).chain([(&counter, next)]) {
            self.scheduled.graph.append_operand(phi, value);
        }
        self.link(self.block, header);
        self.scheduled.blocks[header.index()..].iter_mut().for_each(|block| block.loop_depth += 1);
        self.start(&[header], frequency);
        phis
    }

    pub fn finish(mut self, result: NodeId) -> Scheduled {
        self.terminate(Op::Return, &[result]);
        self.scheduled
    }
}

/// An index counts elements.
pub fn access(storage: Storage, offset: i32, index: Option<NodeId>) -> Access {
    Access { storage, alias: Alias::Any, offset, index_shift: index.map(|_| storage.size().ilog2() as u8) }
}
