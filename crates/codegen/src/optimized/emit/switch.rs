//! Switches: a search tree balanced by frequency, with jump tables where the keys are dense.

use super::Emit;
use super::LabelAssembler;
use crate::Width::W32;
use crate::assembler::Operations;
use crate::assembler::Register::Numbered;
use crate::assembler::{Label, Relation, compare};
use crate::machine::{KeyRange, Value};

/// A key that takes more than this share of the executions is tested before a table is used.
const DOMINANT_SHARE: f64 = 0.6;

struct Switch<'e, E> {
    emitter: &'e mut E,
    successors: Vec<Label>,
    key: u8,
    scratch: Option<[u8; 2]>,
}

pub(super) fn emit(emitter: &mut impl Emit, key: Value, ranges: &[KeyRange], scratch: Option<[Value; 2]>) {
    let (successors, scratch) = (emitter.emission().successors.clone(), scratch.map(|it| it.map(Value::register)));
    let mut switch = Switch { emitter, successors, key: key.register(), scratch };
    let total: f64 = ranges.iter().map(|range| range.frequency).sum();
    let is_dominant_key = |pair: &&[KeyRange]| is_one_key(pair) && pair[0].frequency > total * DOMINANT_SHARE;
    if let Some([dominant, _]) = ranges.windows(2).find(is_dominant_key).filter(|_| ranges.len() > 3) {
        switch.jump_if_key(Relation::Equal, dominant.low, switch.target(dominant));
    }
    let last = switch.search(ranges);
    last.into_iter().for_each(|target| emitter.go_to(target));
}

impl<E: Emit> Switch<'_, E> {
    /// Emits the search among `ranges`, one of which has the key. Returns the target of a last jump, if one is needed.
    fn search(&mut self, ranges: &[KeyRange]) -> Option<Label> {
        match ranges {
            [only] => return Some(self.target(only)),
            [below, middle, above] if below.successor == above.successor && is_one_key(&ranges[1..]) => {
                self.jump_if_key(Relation::Equal, middle.low, self.target(middle));
                return Some(self.target(below));
            }
            _ => {}
        }
        if let Some(scratch) = self.scratch.filter(|_| KeyRange::suit_a_table(ranges)) {
            self.jump_table(scratch, ranges);
            return None;
        }
        let (below, above) = ranges.split_at(pivot(ranges));
        if let [only] = below {
            self.jump_if_key(Relation::Less, above[0].low, self.target(only));
        } else if let [only] = above {
            self.jump_if_key(Relation::GreaterOrEqual, only.low, self.target(only));
            return self.search(below);
        } else {
            let is_above = self.emitter.assembler().label();
            self.jump_if_key(Relation::GreaterOrEqual, above[0].low, is_above);
            let last = self.search(below);
            last.into_iter().for_each(|target| self.emitter.assembler().jump(target));
            self.emitter.assembler().bind(is_above);
        }
        self.search(above)
    }

    /// The table covers all ranges but the outer two. Its entries are distances, as the code's address is not known.
    fn jump_table(&mut self, [index, base]: [u8; 2], ranges: &[KeyRange]) {
        let (below, above) = (self.target(&ranges[0]), self.target(&ranges[ranges.len() - 1]));
        let low = ranges[1].low;
        let entries = ranges[1..].windows(2).flat_map(|pair| (pair[0].low..pair[1].low).map(|_| self.target(&pair[0])));
        let entries: Vec<Label> = entries.collect();
        if below != above {
            self.jump_if_key(Relation::Less, low, below);
        }
        let assembler = self.emitter.assembler();
        match low {
            0 => assembler.load(W32, Numbered(index), Numbered(self.key)),
            _ => assembler.load_sum(Numbered(index), Numbered(self.key), low.wrapping_neg()),
        }
        assembler.jump_on(compare(W32, Numbered(index), Relation::AboveOrEqual, entries.len() as i32), above);
        // The copies of one switch mostly follow each other.
        let table = match self.emitter.emission().tables.last() {
            Some((table, targets)) if *targets == entries => *table,
            _ => {
                let table = self.emitter.assembler().label();
                self.emitter.emission().tables.push((table, entries));
                table
            }
        };
        self.emitter.jump_through_table(table, [index, base]);
    }

    fn jump_if_key(&mut self, relation: Relation, value: i32, target: Label) {
        self.emitter.assembler().jump_on(compare(W32, Numbered(self.key), relation, value), target);
    }

    fn target(&self, range: &KeyRange) -> Label {
        self.successors[range.successor as usize]
    }
}

/// Whether the first of the ranges has a single key.
fn is_one_key(ranges: &[KeyRange]) -> bool {
    ranges[0].low + 1 == ranges[1].low
}

/// Where to split so that both sides run about equally often. Every range counts a little, which bounds the depth.
fn pivot(ranges: &[KeyRange]) -> usize {
    let total: f64 = ranges.iter().map(|range| range.frequency).sum();
    let floor = (total / 4.0 / ranges.len() as f64).max(f64::MIN_POSITIVE);
    let half = (total + floor * ranges.len() as f64) / 2.0;
    let mut below = 0.0;
    let count = ranges.iter().take_while(|range| {
        let weight = range.frequency + floor;
        below += weight;
        below - weight / 2.0 < half
    });
    count.count().clamp(1, ranges.len() - 1)
}
