//! Which lanes get to a block, and which pass a test.
//!
//! No lane leaves the loop in a vector that takes effect, so the branch of an exit masks nothing.

use super::program::{Source, StepId};
use super::translate::{Outcome, Translator};
use crate::ir::{BinaryOp, Condition, Lane, NodeId, Op, VectorOp};

#[derive(Copy, Clone, Debug, PartialEq, Eq)]
pub(super) enum Mask {
    None,
    All,
    Some { step: StepId, is_inverted: bool },
}

impl Mask {
    fn inverted(self) -> Self {
        match self {
            Self::None => Self::All,
            Self::All => Self::None,
            Self::Some { step, is_inverted } => Self::Some { step, is_inverted: !is_inverted },
        }
    }
}

impl Translator<'_, '_> {
    /// Whether the decided branches keep all control from the block.
    pub fn is_dead(&self, mut block: usize) -> bool {
        while !self.body.always_passes(block) {
            let head = self.body.cfg.head(block);
            if self.editor.control(head).and_then(|branch| self.decided.get(&branch)).is_some_and(|&side| side != head)
            {
                return true;
            }
            block = self.body.cfg.flow.dominator[block];
        }
        false
    }

    /// Of the lanes that get to `root`, which dominates it, those that get to the block.
    pub fn mask(&mut self, block: usize, root: usize) -> Outcome<Mask> {
        let (body, head) = (self.body, self.body.cfg.head(block));
        if block == root || body.always_passes(block) {
            return Ok(Mask::All);
        }
        if let Some(&mask) = self.masks.get(&(block, root)) {
            return Ok(mask);
        }
        let mut mask = Mask::None;
        for &source in &body.cfg.flow.predecessors[block] {
            let own = self.mask(source, root)?;
            mask = self.or(mask, own);
        }
        if self.editor.successor_edge(head).is_some()
            && mask != Mask::None
            && body.staying_side(self.editor, self.editor.previous(head)).is_none()
        {
            let side = self.side_mask(head)?;
            mask = self.and(mask, side);
        }
        self.masks.insert((block, root), mask);
        Ok(mask)
    }

    /// The lanes that take this side, if they get to its branch.
    pub fn side_mask(&mut self, side: NodeId) -> Outcome<Mask> {
        let branch = self.editor.previous(side);
        if let Some(&taken) = self.decided.get(&branch) {
            return Ok(if taken == side { Mask::All } else { Mask::None });
        }
        let (Op::If(condition), &[left, right]) = (self.editor.op(branch), self.editor.operands(branch)) else {
            return Err(self.obstacle(branch, "it tests a class"));
        };
        let mask = self.compare(branch, condition, [left, right])?;
        Ok(if self.editor.successors(branch)[0] == side { mask } else { mask.inverted() })
    }

    /// `user` is what makes the comparison.
    pub fn compare(&mut self, user: NodeId, condition: Condition, [left, right]: [NodeId; 2]) -> Outcome<Mask> {
        use Condition::*;
        if [left, right].iter().all(|&operand| self.body.is_invariant(self.editor, operand)) {
            let results = [self.editor.int(-1), self.editor.int(0)];
            let all_or_none = self.editor.select(condition, [left, right], results);
            return Ok(Mask::Some {
                step: self.step(Source::Uniform(all_or_none), self.floor, &[]),
                is_inverted: false,
            });
        }
        match condition {
            NotEqual
            | LessOrEqual
            | GreaterOrEqual
            | BelowOrEqual
            | AboveOrEqual
            | FloatNotEqual
            | FloatNotLess
            | FloatNotLessOrEqual
            | FloatNotGreater
            | FloatNotGreaterOrEqual => {
                return Ok(self.compare(user, condition.negated(), [left, right])?.inverted());
            }
            Less | Below | FloatGreater | FloatGreaterOrEqual => {
                return self.compare(user, condition.swapped(), [right, left]);
            }
            _ => {}
        }
        let whole = Lane::of(self.editor.repr(left)).ok_or_else(|| self.obstacle(user, "it compares references"))?;
        let (signed, unsigned) = (self.exact_lane(&[left, right], true), self.exact_lane(&[left, right], false));
        let lane = if whole.is_float() { whole } else { signed.min(unsigned) };
        let mut operands = [self.value(left, lane)?, self.value(right, lane)?];
        if condition == Above || condition == Greater && lane != signed {
            let sign = self.constant(1 << (8 * lane.size() - 1), lane);
            operands = operands.map(|operand| self.apply(VectorOp::Binary(BinaryOp::Xor), lane, &[operand, sign]));
        }
        let op = VectorOp::Compare(if condition == Above { Greater } else { condition });
        if !self.supports(op, lane) {
            return Err(self.obstacle(user, "the processor has no vector instruction for this comparison"));
        }
        Ok(Mask::Some { step: self.apply(op, lane, &operands), is_inverted: false })
    }

    pub fn and(&mut self, a: Mask, b: Mask) -> Mask {
        let (Mask::Some { step: left, is_inverted: not_left }, Mask::Some { step: right, is_inverted: not_right }) =
            (a, b)
        else {
            return if a == Mask::None || b == Mask::All { a } else { b };
        };
        if left == right {
            return if a == b { a } else { Mask::None };
        }
        let lane = self.program.steps[left].lane.as_integer();
        let right = self.resize(right, lane, true);
        let step = match (not_left, not_right) {
            (false, false) => self.apply(VectorOp::Binary(BinaryOp::And), lane, &[left, right]),
            (true, false) => self.apply(VectorOp::AndNot, lane, &[left, right]),
            (false, true) => self.apply(VectorOp::AndNot, lane, &[right, left]),
            (true, true) => self.apply(VectorOp::Binary(BinaryOp::Or), lane, &[left, right]),
        };
        Mask::Some { step, is_inverted: not_left && not_right }
    }

    pub fn or(&mut self, a: Mask, b: Mask) -> Mask {
        self.and(a.inverted(), b.inverted()).inverted()
    }

    pub fn materialize(&mut self, mask: Mask, lane: Lane) -> StepId {
        let lane = lane.as_integer();
        let Mask::Some { step, is_inverted } = mask else { return self.constant(-i64::from(mask == Mask::All), lane) };
        let (step, ones) = (self.resize(step, lane, true), self.constant(-1, lane));
        if is_inverted { self.apply(VectorOp::Binary(BinaryOp::Xor), lane, &[step, ones]) } else { step }
    }

    pub fn blend(&mut self, mask: Mask, yes: StepId, no: StepId) -> StepId {
        match mask {
            Mask::Some { step, is_inverted } if yes != no => {
                let lane = self.program.steps[yes].lane;
                let (mask, (yes, no)) =
                    (self.resize(step, lane, true), if is_inverted { (no, yes) } else { (yes, no) });
                self.apply(VectorOp::Blend, lane, &[mask, yes, no])
            }
            Mask::None => no,
            _ => yes,
        }
    }

    /// The value of a merge's phi, given that of each of its operands.
    pub fn blend_paths(
        &mut self,
        phi: NodeId,
        mut value: impl FnMut(&mut Self, NodeId) -> Outcome<StepId>,
    ) -> Outcome<StepId> {
        let (cfg, merge) = (self.body.cfg, self.editor.previous(phi));
        let paths = self
            .editor
            .operands(merge)
            .iter()
            .map(|&place| cfg.block(place))
            .zip(self.editor.operands(phi).iter().copied());
        let mut paths: Vec<_> = paths.filter(|&(block, _)| !self.is_dead(block)).collect();
        // The commonest value needs no mask.
        let count = |operand| paths.iter().filter(|path| path.1 == operand).count();
        let default = paths
            .iter()
            .map(|path| path.1)
            .max_by_key(|&operand| count(operand))
            .unwrap_or(self.editor.operands(phi)[0]);
        paths.retain(|path| path.1 != default);
        let mut result = value(self, default)?;
        for (block, operand) in paths {
            let (mask, own) = (self.mask(block, cfg.flow.dominator[cfg.block(merge)])?, value(self, operand)?);
            result = self.blend(mask, own, result);
        }
        Ok(result)
    }
}
