//! Puts moves that are to happen at once into an order.

use super::problem::{Problem, ValueFacts};
use super::registers::{Register, RegisterSet};
use longship_compiler::interface::Location;
use rustc_hash::FxHashMap;

#[derive(Copy, Clone)]
pub struct Transfer {
    pub to: Location,
    pub from: Location,
    pub is_vector: bool,
}

pub struct Sequencer {
    /// For the general and for the floating-point registers.
    classes: [Class; 2],
    end_of_slots: u32,
}

struct Class {
    registers: RegisterSet,
    slot_size: u32,
    /// Slots for when no register is free: one to break a cycle, and one for a register that is borrowed.
    spares: [Option<Location>; 2],
    pending: Vec<Transfer>,
}

impl Sequencer {
    pub fn new(problem: &Problem, end_of_slots: u32) -> Self {
        let class = |registers, slot_size| Class { registers, slot_size, spares: [None; 2], pending: Vec::new() };
        Self {
            classes: [class(problem.allocatable[0], 1), class(problem.allocatable[1], problem.slots_per_vector)],
            end_of_slots,
        }
    }

    pub fn end_of_slots(&self) -> u32 {
        self.end_of_slots
    }

    pub fn add(&mut self, to: Location, from: Location, value: &ValueFacts) {
        if to != from {
            self.classes[usize::from(value.is_float)].pending.push(Transfer { to, from, is_vector: value.is_vector });
        }
    }

    /// Shows `copy` each copy to make, of whose two ends one at least is a register.
    pub fn finish(&mut self, busy: RegisterSet, mut copy: impl FnMut(Transfer)) {
        for class in self.classes.iter_mut().filter(|class| !class.pending.is_empty()) {
            class.finish(busy, &mut self.end_of_slots, &mut copy);
        }
    }
}

impl Class {
    fn spare(&mut self, index: usize, end_of_slots: &mut u32) -> Location {
        *self.spares[index]
            .get_or_insert_with(|| Location::Stack(8 * std::mem::replace(end_of_slots, *end_of_slots + self.slot_size)))
    }

    fn finish(&mut self, busy: RegisterSet, end_of_slots: &mut u32, copy: &mut impl FnMut(Transfer)) {
        let mut free = (self.registers - busy).iter().map(Register::location);
        let (carrier, other_free) = (free.next(), free.next());
        let mut pending = std::mem::take(&mut self.pending);
        let is_slot = |location| matches!(location, Location::Stack(_));
        let has_slot_to_slot = pending.iter().any(|it| is_slot(it.to) && is_slot(it.from));
        let mut readers = FxHashMap::<Location, u32>::default();
        if pending.len() > 1 {
            pending.iter().for_each(|it| *readers.entry(it.from).or_default() += 1);
        }
        while !pending.is_empty() {
            let before = pending.len();
            pending.retain(|&transfer| {
                let is_ready = readers.get(&transfer.to).is_none_or(|&count| count == 0);
                if is_ready {
                    readers.get_mut(&transfer.from).into_iter().for_each(|count| *count -= 1);
                    self.make_move(transfer, carrier, end_of_slots, copy);
                }
                !is_ready
            });
            // Only cycles are left. This one is undone before the next is broken, so one temporary serves all.
            if pending.len() == before {
                let register = if has_slot_to_slot { other_free } else { carrier };
                let temporary = register.unwrap_or_else(|| self.spare(0, end_of_slots));
                self.make_move(Transfer { to: temporary, ..pending[0] }, carrier, end_of_slots, copy);
                readers.remove(&pending[0].from);
                pending[0].from = temporary;
            }
        }
        self.pending = pending;
    }

    fn make_move(
        &mut self,
        transfer: Transfer,
        carrier: Option<Location>,
        end_of_slots: &mut u32,
        copy: &mut impl FnMut(Transfer),
    ) {
        let (Location::Stack(_), Location::Stack(_)) = (transfer.to, transfer.from) else { return copy(transfer) };
        let register = carrier.or(self.registers.first().map(Register::location)).expect("a class has registers");
        let saved = carrier.is_none().then(|| self.spare(1, end_of_slots));
        // The borrowed register may hold a vector, whatever is being moved.
        let is_vector = self.slot_size > 1;
        saved.inspect(|&saved| copy(Transfer { to: saved, from: register, is_vector }));
        copy(Transfer { to: register, ..transfer });
        copy(Transfer { from: register, ..transfer });
        saved.inspect(|&saved| copy(Transfer { to: register, from: saved, is_vector }));
    }
}
