//! Masked accesses, which NEON lacks. Each lane is accessed by itself, and one outside the mask at a spare place in the thread. So there
//! is no branch to mispredict.

use super::Selector;
use crate::convention::THREAD;
use crate::encoder::integer::Arithmetic;
use crate::encoder::{Access, Flag, ZR, float, integer, vector, with_registers};
use crate::optimized::machine::{Comparison, Instruction, UNUSED};
use longship_abi::thread;
use longship_codegen::Width::{W32, W64};
use longship_codegen::machine::{Address, Class, Value};
use longship_compiler::ir::{Lane, Lanes, NodeId};

/// The optimizer takes vectors apart in the first of these places.
const SPARE: i32 = (thread::VECTORS + thread::VECTOR_SIZE) as i32;

/// What decides the address of each lane.
#[derive(Copy, Clone)]
struct Places {
    lane: Lane,
    /// The mask, with lanes of half the size.
    bits: Value,
    /// `SPARE` bytes below the first lane.
    base: Value,
}

impl Selector<'_> {
    pub(super) fn store_masked(&mut self, node: NodeId, lanes: Lanes) {
        let values = self.graph.accessed_values(node);
        let [stored, mask] = [values[0], values[1]].map(|operand| self.value(operand));
        let places = self.places(node, lanes.lane, mask);
        for index in 0..lanes.count {
            let address = self.lane_address(places, index);
            let value = if index == 0 { stored } else { self.step(vector::extract(lanes.lane, index), &[stored]) };
            self.push(Instruction::Access { access: Access { is_load: false, ..load_of(lanes.lane) }, value, address });
        }
    }

    pub(super) fn load_masked(&mut self, node: NodeId, lanes: Lanes) -> Value {
        let mask = self.graph.accessed_values(node)[0];
        let mask = self.value(mask);
        let places = self.places(node, lanes.lane, mask);
        let mut loaded = None;
        for index in 0..lanes.count {
            let address = self.lane_address(places, index);
            let value = self.push_vector(|value| Instruction::Access { access: load_of(lanes.lane), value, address });
            let insert = |into| self.step_over(vector::insert_lowest(lanes.lane, index), into, [value, UNUSED]);
            loaded = Some(loaded.map_or(value, insert));
        }
        self.step(vector::AND, &[loaded.expect("a vector has a lane"), mask])
    }

    fn places(&mut self, node: NodeId, lane: Lane, mask: Value) -> Places {
        let halves = if lane.size() == 4 { Lane::I16 } else { Lane::I32 };
        let narrow = self.step(vector::XTN | vector::size(halves), &[mask]);
        let bits = self.temporary(Class::Integer, float::to_general(W64), &[narrow]);
        let (base, mut address) = (self.function.new_value(Class::Integer), self.address(node));
        if address.displacement.checked_sub(SPARE).is_none() {
            let whole = self.function.new_value(Class::Integer);
            self.push(Instruction::AddressOf { result: whole, address });
            address = Address::based(whole, 0);
        }
        self.push(Instruction::AddressOf { result: base, address: address.displaced(-SPARE) });
        Places { lane, bits, base }
    }

    fn lane_address(&mut self, Places { lane, bits, base }: Places, index: u8) -> Address {
        let test = Arithmetic::Test.immediate(W64, 1 << (u32::from(index) * lane.bits() / 2));
        let template = with_registers(test.expect("one bit is a pattern"), &[ZR]);
        let result = self.function.new_value(Class::Integer);
        self.push(Instruction::Select {
            template: integer::CSEL | integer::wide(W64),
            result,
            comparison: Comparison { template, operands: [bits, UNUSED], flag: Flag::NOT_EQUAL },
            operands: [base, Value::reserved(THREAD)],
        });
        Address::based(result, SPARE + i32::from(index) * lane.size() as i32)
    }
}

fn load_of(lane: Lane) -> Access {
    Access::load(if lane.size() == 4 { W32 } else { W64 }).float()
}
