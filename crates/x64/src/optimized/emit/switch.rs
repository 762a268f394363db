//! Switches: a search tree balanced by frequency, with jump tables where the keys are dense.

use super::Emitter;
use crate::encoder::{Label, Operand};
use crate::optimized::machine::{Flag, KeyRange, Value, Width};

/// A key that takes more than this share of the executions is tested before a table is used.
const DOMINANT_SHARE: f64 = 0.6;

#[derive(Copy, Clone)]
struct Registers {
    key: u8,
    scratch: Option<[u8; 2]>,
}

impl Emitter {
    pub(super) fn switch(&mut self, key: Value, ranges: &[KeyRange], scratch: Option<[Value; 2]>) {
        let registers = Registers { key: key.register(), scratch: scratch.map(|scratch| scratch.map(Value::register)) };
        let total: f64 = ranges.iter().map(|range| range.frequency).sum();
        let is_dominant_key = |pair: &&[KeyRange]| is_one_key(pair) && pair[0].frequency > total * DOMINANT_SHARE;
        if let Some([dominant, _]) = ranges.windows(2).find(is_dominant_key).filter(|_| ranges.len() > 3) {
            self.jump_if_key(registers, Flag::Equal, dominant.low, self.target(dominant));
        }
        let last = self.search(registers, ranges);
        last.into_iter().for_each(|target| self.go_to(target));
    }

    /// Emits the search among `ranges`, one of which has the key. Returns the target of a last jump, if one is needed.
    fn search(&mut self, registers: Registers, ranges: &[KeyRange]) -> Option<Label> {
        match ranges {
            [only] => return Some(self.target(only)),
            [below, middle, above] if below.successor == above.successor && is_one_key(&ranges[1..]) => {
                self.jump_if_key(registers, Flag::Equal, middle.low, self.target(middle));
                return Some(self.target(below));
            }
            _ => {}
        }
        if let Some(scratch) = registers.scratch.filter(|_| KeyRange::suit_a_table(ranges)) {
            self.jump_table(registers, scratch, ranges);
            return None;
        }
        let (below, above) = ranges.split_at(pivot(ranges));
        if let [only] = below {
            self.jump_if_key(registers, Flag::Less, above[0].low, self.target(only));
        } else if let [only] = above {
            self.jump_if_key(registers, Flag::GreaterOrEqual, only.low, self.target(only));
            return self.search(registers, below);
        } else {
            let is_above = self.assembler.label();
            self.jump_if_key(registers, Flag::GreaterOrEqual, above[0].low, is_above);
            let last = self.search(registers, below);
            last.into_iter().for_each(|target| self.assembler.jump(target));
            self.assembler.bind(is_above);
        }
        self.search(registers, above)
    }

    /// The table covers all ranges but the outer two. Its entries are distances, as the code's address is not known.
    fn jump_table(&mut self, registers: Registers, [index, base]: [u8; 2], ranges: &[KeyRange]) {
        let (below, above) = (self.target(&ranges[0]), self.target(&ranges[ranges.len() - 1]));
        let low = ranges[1].low;
        let entries = ranges[1..].windows(2).flat_map(|pair| (pair[0].low..pair[1].low).map(|_| self.target(&pair[0])));
        let entries: Vec<Label> = entries.collect();
        if below != above {
            self.jump_if_key(registers, Flag::Less, low, below);
        }
        match low {
            0 => self.assembler.mov(Width::W32, index, Operand::Register(registers.key)),
            _ => self.assembler.lea(Width::W32, index, Operand::based(registers.key, low.wrapping_neg())),
        }
        self.jump_if_key(Registers { key: index, ..registers }, Flag::AboveOrEqual, entries.len() as i32, above);
        // The copies of one switch mostly follow each other.
        if self.tables.last().is_none_or(|last| last.1 != entries) {
            self.tables.push((self.assembler.label(), entries));
        }
        let table = self.tables[self.tables.len() - 1].0;
        self.assembler.lea(Width::W64, base, Operand::At(table));
        self.assembler.movsx(Width::W32, index, Operand::indexed(base, index, 2, 0));
        self.assembler.add(Width::W64, base, index);
        self.assembler.jmp_indirect(base);
    }

    fn jump_if_key(&mut self, registers: Registers, flag: Flag, value: i32, target: Label) {
        self.assembler.cmp(Width::W32, registers.key, value);
        self.assembler.jump_if(flag, target);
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
