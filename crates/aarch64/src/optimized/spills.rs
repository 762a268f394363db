//! Joins the allocator's stores and loads of neighbouring slots. They come in runs around calls, which keep no register.

use super::machine::Instruction;
use crate::encoder::{Access, SP};
use longship_codegen::Width::W64;
use longship_codegen::machine::{Address, Common, Value};
use longship_compiler::interface::Location;

/// A copy between a register and a slot.
#[derive(Copy, Clone)]
struct Transfer {
    access: Access,
    register: u8,
    slot: i32,
}

impl Transfer {
    fn of(instruction: &Instruction) -> Option<Self> {
        let &Instruction::Common(Common::Copy { to, from, is_vector }) = instruction else { return None };
        let (access, other, slot) = match (to, from) {
            (Location::Stack(slot), register) => (Access::store(W64), register, slot),
            (register, Location::Stack(slot)) => (Access::load(W64), register, slot),
            _ => return None,
        };
        let (access, register) = match other {
            Location::Register(register) => (access, register),
            Location::FloatRegister(register) => (if is_vector { access.vector() } else { access.float() }, register),
            Location::Stack(_) => return None,
        };
        Some(Self { access, register, slot: slot as i32 })
    }

    /// Whether their order does not matter.
    fn commutes_with(self, other: Self) -> bool {
        let end = |it: Self| it.slot + (1 << it.access.scale);
        let shares_slot = self.slot < end(other) && other.slot < end(self);
        let shares_register = (self.register, self.access.is_float) == (other.register, other.access.is_float);
        let (loads, other_loads) = (self.access.is_load, other.access.is_load);
        !(shares_slot && !(loads && other_loads) || shares_register && (loads || other_loads))
    }

    fn joined(self, other: Self) -> Option<Instruction> {
        let [low, high] = if self.slot < other.slot { [self, other] } else { [other, self] };
        let are_neighbours = low.access == high.access && high.slot - low.slot == 1 << low.access.scale;
        (are_neighbours && low.access.paired(low.slot).is_some()).then(|| Instruction::AccessPair {
            access: low.access,
            values: [low, high].map(|it| Value::reserved(it.register)),
            address: Address::based(Value::reserved(SP), low.slot),
        })
    }
}

/// The first of two goes down to the second. A run is no longer than there are registers to fill or to save.
pub fn pair(instructions: Vec<Instruction>) -> Vec<Instruction> {
    let mut places: Vec<_> = instructions.into_iter().map(Some).collect();
    for first in 0..places.len() {
        let Some(transfer) = places[first].as_ref().and_then(Transfer::of) else { continue };
        for second in first + 1..places.len() {
            let Some(other) = places[second].as_ref().and_then(Transfer::of).filter(|&it| it.commutes_with(transfer))
            else {
                break;
            };
            if let Some(pair) = transfer.joined(other) {
                (places[first], places[second]) = (None, Some(pair));
                break;
            }
        }
    }
    places.into_iter().flatten().collect()
}
