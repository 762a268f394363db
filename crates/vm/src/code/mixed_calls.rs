//! Finds the virtual calls that have had several targets, which may be only because several callers share their profile.

use super::{MethodProfile, Operand, Version};
use crate::class::Call;
use crate::{Dispatch, Method, Thread, vm};
use longship_abi::profile::TYPE_ROW_COUNT;
use longship_classfile::{Instruction, InvokeKind, Position};
use rustc_hash::FxHashSet;
use smallvec::SmallVec;
use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// A search looks at no more methods than this,
const MAX_SEARCHED: usize = 200;
/// and at no call that is made less often than this for each entry of the first.
const MIN_FREQUENCY: f32 = 0.1;

/// What one profile has seen a call go to.
#[derive(Default)]
pub(super) struct Targets {
    /// Each with its share of the calls.
    known: SmallVec<[(&'static Method, f32); TYPE_ROW_COUNT as usize]>,
    has_others: bool,
}

impl Targets {
    /// Classes that the record had no room for are taken to be like the rest, if those all have one target.
    pub fn count(&self) -> usize {
        if self.has_others && self.known.len() > 1 { usize::MAX } else { self.known.len() }
    }
}

impl Version {
    /// The calls that `profile` has seen made, each with its frequency. Method handles hide their targets, and are left out.
    pub(super) fn calls<'p>(
        &'static self,
        profile: &'p MethodProfile,
        least_frequency: f32,
    ) -> impl Iterator<Item = (Position, Call<'static>, f32)> + 'p {
        let is_call = |&at: &Position| matches!(self.body[at], Instruction::Invoke { .. });
        self.body.positions().filter(is_call).filter_map(move |at| {
            let frequency = Some(profile.call_frequency(at)).filter(|&it| it > least_frequency)?;
            let Operand::Call(call) = self.peek(at)? else { return None };
            call.appendix.is_none().then_some((at, call, frequency))
        })
    }

    pub(super) fn targets(
        &self,
        thread: &Thread,
        profile: &MethodProfile,
        at: Position,
        call: Call<'static>,
    ) -> Targets {
        let has_receivers =
            matches!(self.body[at], Instruction::Invoke { kind: InvokeKind::Virtual | InvokeKind::Interface, .. });
        if call.dispatch == Dispatch::Direct || !has_receivers {
            return Targets { known: SmallVec::from_slice(&[(call.method, 1.0)]), has_others: false };
        }
        let (classes, others) = profile.receivers(thread, at);
        let total = classes.iter().map(|row| row.1 as f32).sum::<f32>() + others as f32;
        let mut targets = Targets { has_others: others != 0, ..Targets::default() };
        for (class, count) in classes {
            let Ok(target) = class.select(call.method) else { continue };
            let share = count as f32 / total.max(1.0);
            match targets.known.iter_mut().find(|known| known.0 == target) {
                Some(known) => known.1 += share,
                None => targets.known.push((target, share)),
            }
        }
        targets
    }

    /// Whether the methods that this one leads to make `wanted` calls with several targets for each of its entries. Its own
    /// calls count if `counts_own`.
    pub fn leads_to_mixed_calls(&'static self, thread: &Thread, wanted: f32, counts_own: bool) -> bool {
        // The bits of a positive number are ordered as it is.
        let (mut found, mut hottest) = (vec![self], BinaryHeap::from([(1f32.to_bits(), Reverse(0))]));
        let (mut seen, mut mixed) = (FxHashSet::from_iter([self.method.offset()]), 0.0);
        for _ in 0..MAX_SEARCHED {
            let Some((entries, Reverse(index))) = hottest.pop() else { break };
            let (version, entries) = (found[index], f32::from_bits(entries));
            for (at, call, frequency) in version.calls(&version.profile, MIN_FREQUENCY / entries) {
                let (targets, frequency) = (version.targets(thread, &version.profile, at, call), entries * frequency);
                if targets.count() > 1 && (counts_own || index != 0) {
                    mixed += frequency;
                }
                if mixed >= wanted {
                    return true;
                }
                for (target, share) in targets.known {
                    if let Some(callee) = target.traceable_version().filter(|_| seen.insert(target.offset())) {
                        hottest.push(((frequency * share).to_bits(), Reverse(found.len())));
                        found.push(callee);
                    }
                }
            }
        }
        false
    }
}

impl Method {
    /// The method's code, if that has run enough in tier 0 for its profile to count, and has never been replaced.
    pub(super) fn traceable_version(&'static self) -> Option<&'static Version> {
        let version = self.version.get().filter(|_| self.latest() == self)?;
        (version.existing_baseline().is_some() && vm().jit.policy.is_mature(version)).then_some(version)
    }
}
