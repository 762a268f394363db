//! Bodies that were unrolled by hand: `a[i] = f(b[i]); a[i + 1] = f(b[i + 1]); i += 2`.
//!
//! If the statements differ only in their offsets, the first stands for all, and an iteration fills several lanes.

use super::program::{Source, Step, StepId, Write};
use super::translate::Translator;
use crate::ir::{BinaryOp, VectorOp};
use rustc_hash::FxHashSet;

impl Translator<'_, '_> {
    /// Tells whether the body is such a one.
    pub fn reroll(&mut self) -> bool {
        let streams = &self.program.streams;
        self.program.group = streams.first().map_or(1, |stream| stream.group);
        let is_uniform = streams.iter().all(|stream| stream.group == self.program.group && !stream.is_reversed);
        let is_rerolled = self.program.group > 1
            && is_uniform
            && self.program.exit.is_none()
            && self.keep_first_statements().is_some();
        if !is_rerolled {
            self.program.group = 1;
        }
        is_rerolled
    }

    fn keep_first_statements(&mut self) -> Option<()> {
        let (program, group) = (&self.program, self.program.group as usize);
        let mut reductions = program.reductions.clone();
        for reduction in &mut reductions {
            (reduction.factor == 1 && !reduction.is_ordered()).then_some(())?;
            let mut parts = self.parts(reduction.contribution, reduction.op, group);
            parts.sort_by_key(|&part| self.first_offset(part));
            self.are_shifted_copies(&parts, &mut FxHashSet::default()).then_some(())?;
            reduction.contribution = parts[0];
        }
        let mut writes = program.writes.clone();
        writes.sort_by_key(|write| program.streams[write.stream].index.constant);
        let is_shifted = |(lane, write): (usize, &Write)| {
            write.mask.is_none() && self.is_shifted_stream(writes[0].stream, write.stream, lane)
        };
        let values: Vec<_> = writes.iter().map(|write| write.value).collect();
        if reductions.is_empty()
            && writes.iter().enumerate().all(is_shifted)
            && let Some(bits) = self.pattern(&values)
        {
            let value = self.step(Source::Pattern(bits), self.program.streams[writes[0].stream].lane, &[]);
            self.program.writes = vec![Write { value, ..writes[0] }];
            return Some(());
        }
        let mut pairs = FxHashSet::default();
        (writes.is_empty()
            || reductions.is_empty()
                && writes.iter().enumerate().all(is_shifted)
                && self.are_shifted_copies(&values, &mut pairs))
        .then_some(())?;

        // Each statement reads before it writes, whatever order the statements are in.
        for &(_, step, lane) in &pairs {
            if let Source::Load(stream) = program.steps[step].source {
                (program.streams[stream].position < program.streams[writes[lane].stream].position).then_some(())?;
            }
        }
        writes.truncate(1);
        (self.program.writes, self.program.reductions) = (writes, reductions);
        Some(())
    }

    /// Eight bytes that repeat what an iteration stores, if those are integer constants. Memory is little-endian.
    fn pattern(&self, values: &[StepId]) -> Option<i64> {
        let steps = &self.program.steps;
        let size = steps[*values.first()?].lane.size() as usize;
        (values.len() == self.program.group as usize && size * values.len() <= 8).then_some(())?;
        let constant = |&value: &StepId| {
            let is_truncation = |step: &&Step| matches!(step.source, Source::Op(VectorOp::Truncate(_)));
            let mut chain = std::iter::successors(Some(&steps[value]), |step| Some(&steps[*step.inputs.first()?]));
            let Source::Uniform(node) = chain.find(|step| !is_truncation(step))?.source else { return None };
            Some(self.editor.integer_constant(node)?.to_le_bytes())
        };
        let constants: Vec<_> = values.iter().map(constant).collect::<Option<_>>()?;
        Some(i64::from_le_bytes(std::array::from_fn(|index| constants[index / size % constants.len()][index % size])))
    }

    /// The operands of a tree of one operation.
    fn parts(&self, step: StepId, op: BinaryOp, depth: usize) -> Vec<StepId> {
        let own = &self.program.steps[step];
        if own.source != Source::Op(VectorOp::Binary(op)) || depth == 0 {
            return vec![step];
        }
        own.inputs.iter().flat_map(|&input| self.parts(input, op, depth - 1)).collect()
    }

    fn first_offset(&self, mut step: StepId) -> Option<i64> {
        loop {
            let own = &self.program.steps[step];
            match own.source {
                Source::Load(stream) => return Some(self.program.streams[stream].index.constant),
                _ => {
                    step = *own
                        .inputs
                        .iter()
                        .find(|&&input| !matches!(self.program.steps[input].source, Source::Uniform(_)))?
                }
            }
        }
    }

    fn are_shifted_copies(&self, steps: &[StepId], pairs: &mut FxHashSet<(StepId, StepId, usize)>) -> bool {
        steps.len() == self.program.group as usize
            && steps.iter().enumerate().all(|(lane, &step)| self.is_shifted(steps[0], step, lane, pairs))
    }

    /// Whether `other` is what `first` is this many lanes further on. `pairs` has those for which that is known.
    fn is_shifted(
        &self,
        first: StepId,
        other: StepId,
        lane: usize,
        pairs: &mut FxHashSet<(StepId, StepId, usize)>,
    ) -> bool {
        let (a, b) = (&self.program.steps[first], &self.program.steps[other]);
        let mut match_inputs = |inputs: &[StepId]| {
            a.inputs
                .iter()
                .zip(inputs)
                .all(|(&a, &b)| pairs.contains(&(a, b, lane)) || self.is_shifted(a, b, lane, pairs))
        };
        let is_shifted = a.lane == b.lane
            && match (a.source, b.source) {
                (Source::Load(a), Source::Load(b)) => self.is_shifted_stream(a, b, lane),
                (Source::Counter(..), _) => false,
                (Source::Op(VectorOp::Binary(op)), _) if op.is_commutative() => {
                    a.source == b.source && (match_inputs(&b.inputs) || match_inputs(&[b.inputs[1], b.inputs[0]]))
                }
                _ => a.source == b.source && match_inputs(&b.inputs),
            };
        pairs.extend(is_shifted.then_some((first, other, lane)));
        is_shifted
    }

    fn is_shifted_stream(&self, first: usize, other: usize, lane: usize) -> bool {
        let (a, b) = (&self.program.streams[first], &self.program.streams[other]);
        let is_same_array = (a.access, self.editor.uncast(a.base)) == (b.access, self.editor.uncast(b.base));
        is_same_array
            && a.index.terms == b.index.terms
            && b.index.constant.wrapping_sub(a.index.constant) == lane as i64 * a.unit()
    }
}
