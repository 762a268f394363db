//! How long survivors stay young. Copying an object again pays only if it may well be dead by the next collection.

use super::YoungCollection;
use crate::KIB;
use crate::evacuation::Tenuring;
use crate::object::AGES;
use crate::regions::REGION_SIZE;

const HIGHEST_THRESHOLD: usize = 4;
/// Keeping an age young is useless if this share of it survives again. That is ignored below this many bytes.
const USELESS_SHARE: f64 = 0.8;
const LEAST_TELLING: usize = 256 * KIB;
/// While all survivors are promoted nothing is learnt, so after this many collections they are kept again. The wait doubles each
/// time that is in vain, up to the second number.
const WAITS: (u32, u32) = (4, 64);
/// Eden is promoted in place while this share of it survives.
const IN_PLACE_SHARE: f64 = 0.7;

pub(super) struct Ages {
    threshold: usize,
    /// The bytes that the last collection has kept young, by the age that they had.
    kept_young: [usize; AGES],
    /// The share of eden that the last collection has found alive, and a maximum of those that fades.
    last_rate: f64,
    high_rate: f64,
    promoted: usize,
    wait: u32,
    waited: u32,
}

impl Default for Ages {
    fn default() -> Self {
        Self {
            threshold: 2,
            kept_young: [0; AGES],
            last_rate: 0.0,
            high_rate: 0.5,
            promoted: 0,

            wait: WAITS.0,
            waited: 0,
        }
    }
}

impl Ages {
    /// An eden that `outgrows_live_set` is meant to let objects die young, whatever smaller ones have shown.
    pub fn tenuring(&self, eden: usize, outgrows_live_set: bool) -> Tenuring {
        let threshold = self.threshold.max(outgrows_live_set.into());
        if threshold == 0 && self.last_rate > IN_PLACE_SHARE {
            Tenuring::InPlace
        } else {
            Tenuring::ByAge { threshold, survivor_limit: (eden / 2).max(REGION_SIZE) }
        }
    }

    /// A cautious guess at the share of eden that the next collection must copy.
    pub fn survival_rate(&self) -> f64 {
        self.high_rate
    }

    /// The bytes that the last collection has promoted.
    pub fn promoted(&self) -> usize {
        self.promoted
    }

    /// About how many bytes the next collection will copy, if eden has this size.
    pub fn copies_of(&self, eden: usize) -> usize {
        (eden as f64 * self.last_rate) as usize + self.kept_young.iter().sum::<usize>()
    }

    pub fn forget_survivors(&mut self) {
        self.kept_young = [0; AGES];
    }

    pub fn note(&mut self, collection: &YoungCollection) {
        let YoungCollection { survival, allocated, is_typical, tenuring, .. } = *collection;
        let before = std::mem::replace(&mut self.kept_young, survival.kept_young);
        if allocated >= LEAST_TELLING {
            self.last_rate = (survival.reached[0] as f64 / allocated as f64).min(1.0);
            self.high_rate = self.last_rate.max(self.high_rate * 0.8);
        }
        let reached: usize = survival.reached[..AGES - 1].iter().sum();
        self.promoted = reached - survival.kept_young.iter().sum::<usize>();
        if !is_typical {
            return;
        }
        let is_useless = |&age: &usize| {
            before[age] >= LEAST_TELLING && survival.reached[age + 1] as f64 > before[age] as f64 * USELESS_SHARE
        };
        if let Some(age) = (0..self.threshold).find(is_useless) {
            self.threshold = age;
            self.waited = 0;
            self.wait = (self.wait * 2).min(WAITS.1);
        } else if self.threshold > 0 && before[self.threshold - 1] < LEAST_TELLING && self.promoted < LEAST_TELLING {
            self.threshold = (self.threshold + 1).min(HIGHEST_THRESHOLD);
            self.wait = WAITS.0;
        } else if tenuring != Tenuring::InPlace {
            self.waited += 1;
            if self.waited >= self.wait {
                (self.threshold, self.waited) = ((self.threshold + 1).min(HIGHEST_THRESHOLD), 0);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::MIB;
    use crate::evacuation::Survival;
    use std::time::{Duration, Instant};

    /// Collects 8 MB, of which `rates[age]` survives each collection.
    fn collect(ages: &mut Ages, rates: [f64; 2]) -> Tenuring {
        let tenuring = ages.tenuring(16 * MIB, false);
        let mut survival = Survival::default();
        for age in 0..AGES - 1 {
            let present = if age == 0 { 8 * MIB } else { ages.kept_young[age - 1] };
            survival.reached[age] = (present as f64 * rates[age.min(1)]) as usize;
            survival.kept_young[age] = if age < ages.threshold { survival.reached[age] } else { 0 };
        }
        let (time, work) = (Instant::now()..Instant::now(), Duration::ZERO);
        ages.note(&YoungCollection {
            eden: 8 * MIB,
            allocated: 8 * MIB,
            survival,
            tenuring,
            time,
            work,
            is_typical: true,
        });
        tenuring
    }

    #[test]
    fn what_lives_on_is_promoted_in_place_until_the_program_changes() {
        let mut ages = Ages::default();
        let building: Vec<_> = (0..20).map(|_| collect(&mut ages, [1.0, 1.0])).collect();
        assert!(building[2..].iter().all(|&tenuring| tenuring == Tenuring::InPlace));
        (0..30).for_each(|_| _ = collect(&mut ages, [0.2, 0.1]));
        assert!(ages.threshold >= 2 && ages.promoted() < LEAST_TELLING);
    }
}
