//! How large eden is. A larger one gives objects more time to die. A smaller one stays in the cache, and makes shorter pauses.
//!
//! Which matters more depends on how long the program's objects live, and only trying tells. So while collecting is costly, eden
//! doubles, and then goes back to the size at which a byte has cost least. It tries again when that cost changes, and now and then.
//!
//! Doubling does not find the gain where all objects outlive the small sizes and yet are steadily replaced, as in a cache. Markings
//! show that, and eden then *leaps* to a multiple of the live set, which is the most that can survive it.

use super::YoungCollection;
use crate::{MIB, Options};
use std::time::Duration;

const FIRST_SIZE: usize = 8 * MIB;
/// Trying goes down to the first size, and only a pause that is too long to the second.
const SMALLEST_SIZES: (usize, usize) = (4 * MIB, MIB);
/// Eden is at most this large, and a quarter of the heap, unless collecting it takes more than `PRESSING_SHARE` of the time.
const USUAL_LIMIT: usize = 512 * MIB;
const PRESSING_SHARE: f64 = 0.15;
/// Collecting is costly if it takes more than this share of the time.
const TOLERATED_SHARE: f64 = 0.02;
/// Eden halves once this many collections in a row have taken less than a quarter of that.
const CHEAP_COLLECTIONS: u32 = 4;
/// Each doubling is charged this share of the program's own time, for the memory.
const MEMORY_CHARGE: f64 = 0.01;
/// Up to this size it also makes less of eden stay in the cache. That is charged the seconds for each byte, or the share if less.
const UNCACHED_SIZE: usize = 64 * MIB;
const CACHE_CHARGE: (f64, f64) = (1e-11, 0.02);
/// Each size is tried for this many collections. The first of them still has the survivors of the size before.
const TRIES: u32 = 2;
/// The program has changed when this many times more or less of eden has survived `TRIES` collections in a row. Times are noisier
/// than bytes, so the cost must have risen by the second figure for the third's collections.
const TELLING: (f64, f64, u32) = (2.0, 3.0, 12);
/// Below this share, what survives does not count.
const LEAST_SURVIVAL: f64 = 0.005;
/// A doubling has let more objects die if it has brought the share that survives down to this.
const PAYING_FACTOR: f64 = 0.85;
/// Other sizes are tried again after this much time, which doubles up to the second figure while nothing changes. Trying takes no
/// more than this share of the time.
const TRYING_SHARE: u32 = 10;
const WAITS: (Duration, Duration) = (Duration::from_secs(2), Duration::from_secs(120));
/// Once pauses are longer than this, eden grows further only under pressure, or while that lets more objects die.
const SHORT_PAUSE: Duration = Duration::from_millis(5);
/// Eden holds no more than is allocated in this time, so that a program that has gone quiet does not keep a large one resident.
const LONGEST_FILLING: Duration = Duration::from_secs(4);
/// A leap is to this many times the live set, or at least the second figure. It waits for room for this many collections.
const LEAP_FACTORS: (usize, usize) = (3, 2);
const LEAP_PATIENCE: u32 = 8;
/// It is made only if more than this share of eden survives.
const LEAP_SURVIVAL: f64 = 0.5;

/// Collections with short pauses are judged as one, by their mean, over this time or this number.
const AVERAGED_TIME: Duration = Duration::from_millis(120);
const MAX_AVERAGED: usize = 8;

/// One collection of a full eden.
#[derive(Copy, Clone)]
struct Sample {
    filled: usize,
    survived: usize,
    /// The time that the program has run for, and the pause after that.
    run: Duration,
    pause: Duration,
}

impl Sample {
    fn mean(samples: &[Self]) -> Self {
        let (all, count) = (samples.iter(), samples.len());
        Self {
            filled: all.clone().map(|it| it.filled).sum::<usize>() / count,
            survived: all.clone().map(|it| it.survived).sum::<usize>() / count,
            run: all.clone().map(|it| it.run).sum::<Duration>() / count as u32,
            pause: all.map(|it| it.pause).sum::<Duration>() / count as u32,
        }
    }

    fn share(self) -> f64 {
        self.pause.div_duration_f64(self.run + self.pause)
    }

    fn survival(self) -> f64 {
        (self.survived as f64 / self.filled.max(1) as f64).max(LEAST_SURVIVAL)
    }

    /// Seconds of pause for each byte.
    fn cost(self) -> f64 {
        self.pause.as_secs_f64() / self.filled.max(1) as f64
    }

    /// What an eden of this size costs the program for each byte beside the pauses, plus a constant.
    fn charge(self, size: usize) -> f64 {
        let own_cost = self.run.as_secs_f64() / self.filled.max(1) as f64;
        let for_cache = CACHE_CHARGE.0.min(own_cost * CACHE_CHARGE.1);
        own_cost * MEMORY_CHARGE * (size as f64).log2() + for_cache * (size.min(UNCACHED_SIZE) as f64).log2()
    }
}

enum Search {
    /// With the sizes so far and the cheapest collection of each, and the number of collections at the last of them.
    Trying { tried: Vec<(usize, Sample)>, tries: u32 },
    /// The program may have changed during a search. So a size with long pauses, here with the collection that it was chosen for,
    /// must let more objects die than the least size does now.
    Checking { size: usize, expected: Sample, tries: u32 },
    /// With the collection that the size was chosen for, how many in a row have been unlike it, and the time since.
    Settled { expected: Sample, surprises: u32, age: Duration },
}

pub(super) struct Eden {
    size: usize,
    /// The smallest size to try.
    least: usize,
    usual_limit: usize,
    limit: usize,
    max_pause: Duration,
    search: Search,
    unjudged: Vec<Sample>,
    has_searched: bool,
    /// Whether this search follows a failed check, and so gets none itself.
    is_repeated: bool,
    wait: Duration,
    cheap_collections: u32,
    /// The live set, if the last marking has found that it is small and is being replaced.
    turnover: Option<usize>,
    /// How many more collections a leap may wait for room. Each search allows one leap.
    patience: u32,
}

impl Eden {
    pub fn new(options: &Options) -> Self {
        let most = if options.stresses_cycles { SMALLEST_SIZES.1 } else { usize::MAX };
        let usual_limit = USUAL_LIMIT.min(options.soft_max_size / 4).min(most);
        Self {
            size: FIRST_SIZE.max(options.initial_size / 4).min(usual_limit),
            least: SMALLEST_SIZES.0.min(usual_limit),
            usual_limit,
            limit: (options.soft_max_size / 2).min(4 * USUAL_LIMIT).min(most),
            max_pause: options.max_pause,
            search: Search::Trying { tried: Vec::new(), tries: 0 },
            unjudged: Vec::new(),
            has_searched: false,
            is_repeated: false,
            wait: WAITS.0,
            cheap_collections: 0,
            turnover: None,
            patience: LEAP_PATIENCE,
        }
    }

    pub fn size(&self) -> usize {
        self.size
    }

    /// The size, but no more than the usual limit or what is `spare`, whichever is larger.
    pub fn size_with(&self, spare: usize) -> usize {
        self.size().min(self.usual_limit.max(spare))
    }

    pub fn note_turnover(&mut self, live: Option<usize>) {
        self.turnover = live.filter(|live| live * LEAP_FACTORS.1 <= self.limit);
    }

    /// The live set, if eden is so much larger that most objects die in it.
    pub fn outgrown(&self) -> Option<usize> {
        self.turnover.filter(|live| self.size >= live * LEAP_FACTORS.1)
    }

    /// `None` unless it is the time for a leap.
    fn leap_size(&self, sample: Sample) -> Option<usize> {
        let is_stuck = sample.share() > PRESSING_SHARE && sample.survival() > LEAP_SURVIVAL;
        let may_leap = self.patience == LEAP_PATIENCE && self.outgrown().is_none();
        self.turnover.filter(|_| is_stuck && may_leap).map(|live| (live * LEAP_FACTORS.0).min(self.limit))
    }

    /// For a collection that has come after the program had `run` for so long.
    pub fn note(&mut self, collection: &YoungCollection, run: Duration) {
        if collection.is_typical {
            self.add(Sample {
                filled: collection.eden,
                survived: collection.survival.reached[0],
                run,
                pause: collection.work,
            });
        }
        if run > LONGEST_FILLING {
            let enough = collection.eden as f64 * LONGEST_FILLING.div_duration_f64(run);
            self.size = self.size.min(self.least.max(enough as usize));
        }
    }

    /// What survives a short collection depends on where in its work the program happens to be, so only their mean tells.
    fn add(&mut self, sample: Sample) {
        if sample.pause > SHORT_PAUSE.min(self.max_pause) {
            self.unjudged.clear();
        }
        self.unjudged.push(sample);
        let total: Duration = self.unjudged.iter().map(|it| it.run + it.pause).sum();
        if total >= AVERAGED_TIME
            || self.unjudged.len() == MAX_AVERAGED
            || sample.pause > SHORT_PAUSE.min(self.max_pause)
        {
            let mean = Sample::mean(&std::mem::take(&mut self.unjudged));
            self.adapt(mean);
        }
    }

    fn adapt(&mut self, sample: Sample) {
        let is_cheap = sample.share() < TOLERATED_SHARE / 4.0;
        self.cheap_collections = if is_cheap { self.cheap_collections + 1 } else { 0 };
        if sample.pause > self.max_pause {
            self.settle((self.size.min(sample.filled) / 2).max(SMALLEST_SIZES.1.min(self.least)), sample);
        } else if self.cheap_collections >= CHEAP_COLLECTIONS && self.size > FIRST_SIZE {
            self.cheap_collections = 0;
            self.settle(self.size / 2, sample);
        } else if let Some(size) = self.leap_size(sample) {
            self.search = Search::Trying { tried: vec![(self.size, sample)], tries: 0 };
            (self.size, self.patience) = (size, LEAP_PATIENCE - 1);
        } else if let Search::Settled { expected, surprises, age } = &mut self.search {
            let more_alive = sample.survival() / expected.survival();
            let is_unlike = !(1.0 / TELLING.0..TELLING.0).contains(&more_alive);
            let is_costlier = sample.cost() > expected.cost() * TELLING.1;
            *surprises = if is_unlike || is_costlier { *surprises + 1 } else { 0 };
            *age += sample.run + sample.pause;
            let has_changed = *surprises >= if is_unlike { TRIES } else { TELLING.2 };
            if (has_changed || *age > self.wait) && sample.share() > TOLERATED_SHARE {
                self.wait = if has_changed { WAITS.0 } else { (self.wait * 2).min(WAITS.1) };
                // Small sizes are quickly tried, but they promote what a large one lets die.
                let first =
                    if expected.share() > PRESSING_SHARE / 2.0 { self.least } else { self.least.max(self.size / 2) };
                self.size = if has_changed && is_costlier { self.size } else { self.size.min(first) };
                (self.search, self.patience) = (Search::Trying { tried: Vec::new(), tries: 0 }, LEAP_PATIENCE);
            }
        } else if let Search::Checking { size, expected, tries } = self.search {
            if expected.survival() < sample.survival() * PAYING_FACTOR {
                self.settle(size, expected);
            } else if tries + 1 < TRIES {
                self.search = Search::Checking { size, expected, tries: tries + 1 };
            } else {
                (self.search, self.is_repeated) = (Search::Trying { tried: Vec::new(), tries: 0 }, true);
            }
        } else if self.patience > 0 && self.outgrown().is_some_and(|live| sample.filled < live + live / 2) {
            self.patience -= 1;
        } else {
            self.go_on_trying(sample);
        }
    }

    fn go_on_trying(&mut self, sample: Sample) {
        let Search::Trying { tried, tries } = &mut self.search else { return };
        let earlier = tried.pop_if(|_| *tries > 0).map(|(_, earlier)| earlier);
        let sample = earlier.filter(|earlier| earlier.cost() < sample.cost()).unwrap_or(sample);
        tried.push((self.size, sample));
        *tries = (*tries + 1) % TRIES;
        if *tries > 0 {
            return;
        }
        let total = |&(size, at_size): &(usize, Sample)| at_size.cost() + sample.charge(size);
        let (best_size, best) = *tried.iter().min_by(|a, b| total(a).total_cmp(&total(b))).expect("one was added");
        // The program may have been slower at the earlier sizes, so they are judged at its present speed.
        let at_present = |earlier: &Sample| Sample {
            pause: Duration::from_secs_f64(earlier.cost() * sample.filled as f64),
            ..sample
        };
        let is_pressed = tried.iter().all(|(_, earlier)| at_present(earlier).share() > PRESSING_SHARE);
        let larger = (self.size * 2).min(if is_pressed { self.limit } else { self.usual_limit });
        let has_room = larger > self.size && sample.filled > self.size / 4 * 3 && sample.pause < self.max_pause / 2;
        let may_pay =
            sample.share() > TOLERATED_SHARE && sample.cost() / 2.0 > sample.charge(larger) - sample.charge(self.size);
        let has_paid =
            tried.iter().nth_back(1).is_none_or(|(_, before)| sample.survival() < before.survival() * PAYING_FACTOR);
        if has_room && may_pay && (sample.pause < SHORT_PAUSE || is_pressed || has_paid) {
            self.size = larger;
        } else {
            let spent: Duration = tried.iter().map(|(_, sample)| (sample.run + sample.pause) * TRIES).sum();
            // The first search sees a program that is still slow, for which collecting seems cheap, and so it may end too soon.
            if std::mem::replace(&mut self.has_searched, true) || best_size >= self.usual_limit {
                self.wait = self.wait.max(spent * TRYING_SHARE).min(WAITS.1);
            }
            let is_repeated = std::mem::take(&mut self.is_repeated);
            if best.pause > SHORT_PAUSE && best_size > self.least && !is_pressed && !is_repeated {
                (self.size, self.search) = (self.least, Search::Checking { size: best_size, expected: best, tries: 0 });
            } else {
                self.settle(best_size, best);
            }
        }
    }

    fn settle(&mut self, size: usize, expected: Sample) {
        (self.size, self.search) = (size, Search::Settled { expected, surprises: 0, age: Duration::ZERO });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The size in megabytes that eden has most often, for a program that allocates one in each millisecond. `pause` gives the
    /// milliseconds that collecting so many takes, in each of which one survives.
    fn usual_size(eden: &mut Eden, pause: impl Fn(f64) -> f64) -> usize {
        let collect = |_| {
            let (filled, megabytes) = (eden.size, (eden.size / MIB) as f64);
            let [run, pause] = [megabytes, pause(megabytes)].map(|time| Duration::from_secs_f64(time / 1e3));
            eden.add(Sample { filled, survived: (pause.as_secs_f64() * 1e3 * MIB as f64) as usize, run, pause });
            filled / MIB
        };
        let mut sizes: Vec<_> = (0..200).map(collect).collect();
        sizes.sort_unstable();
        sizes[100]
    }

    #[test]
    fn it_is_large_only_where_that_lets_more_objects_die() {
        let mut eden = Eden::new(&Options::new(4096 * MIB));
        assert!(usual_size(&mut eden, |size| size / 4.0) <= 8, "all survive");
        assert!(usual_size(&mut eden, |size| size.min(30.0)) >= 256, "each lives for 30 MB");
        assert!(usual_size(&mut eden, |_| 0.02) <= 8, "all die at once");
    }

    #[test]
    fn a_lucky_collection_does_not_speak_for_a_small_size() {
        let count = std::cell::Cell::new(0);
        let pause = |_| [0.05, 0.9, 1.8, 1.4][count.replace(count.get() + 1) % 4];
        assert!(usual_size(&mut Eden::new(&Options::new(4096 * MIB)), pause) >= 32);
    }

    #[test]
    fn it_does_not_stay_large_for_nothing() {
        let mut eden = Eden::new(&Options { initial_size: 2048 * MIB, ..Options::new(4096 * MIB) });
        assert!(usual_size(&mut eden, |size| 0.1 + size / 10.0) <= 64);
    }

    #[test]
    fn a_change_of_the_program_is_not_credited_to_the_size() {
        let mut eden = Eden::new(&Options { max_pause: Duration::from_secs(1), ..Options::new(8192 * MIB) });
        let is_starting = std::cell::Cell::new(true);
        let pause = |size: f64| {
            is_starting.set(is_starting.get() && size < 512.0);
            if is_starting.get() { size / 2.0 } else { size / 16.0 }
        };
        assert!(usual_size(&mut eden, pause) <= 64);
    }

    #[test]
    fn only_pressure_takes_more_than_a_quarter_of_the_heap() {
        assert_eq!(usual_size(&mut Eden::new(&Options::new(256 * MIB)), |_| 4.0), 64);
        assert_eq!(usual_size(&mut Eden::new(&Options::new(256 * MIB)), |_| 20.0), 128);
    }

    #[test]
    fn it_leaps_past_a_small_live_set_that_is_being_replaced() {
        let pause = |size: f64| size.min(100.0);
        let mut eden = Eden::new(&Options { max_pause: Duration::from_secs(1), ..Options::new(4096 * MIB) });
        eden.size = 4 * MIB;
        eden.note_turnover(Some(100 * MIB));
        assert!(usual_size(&mut eden, pause) >= 300);
        assert_eq!(eden.outgrown(), Some(100 * MIB));
    }

    #[test]
    fn pauses_stay_below_the_goal() {
        let options =
            Options { max_pause: Duration::from_millis(10), initial_size: 1024 * MIB, ..Options::new(4096 * MIB) };
        assert!(usual_size(&mut Eden::new(&options), |size| 2.0 + size / 2.0) <= 16);
    }
}
