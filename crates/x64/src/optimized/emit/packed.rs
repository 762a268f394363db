//! Instructions on vectors, in AVX forms if the processor has them and in SSE otherwise.

use super::{Emitter, at, memory};
use crate::encoder::Operand;
use crate::encoder::vector::{FloatCode, LOAD, STORE};
use crate::optimized::machine::{Opcode, Packed, Width};
use longship_codegen::optimized::emit::LabelAssembler;
use longship_compiler::interface::Location;

fn plain(code: FloatCode, is_long: bool) -> Opcode {
    Opcode { code: code.packed(Width::W32), is_wide: false, is_long }
}

impl Emitter {
    pub(super) fn packed(&mut self, packed: Packed) {
        match packed {
            Packed::Operation { opcode, result, left, right, immediate } => {
                let right = self.operand(right);
                self.encode(opcode, result.register(), left.map_or(0, |left| left.register()), right);
                self.assembler.data(immediate.as_slice());
            }
            Packed::ShiftByImmediate { opcode, digit, result, input, count } => {
                self.encode(opcode, digit, result.register(), Operand::Register(input.register()));
                self.assembler.data(&[count]);
            }
            Packed::Narrow { opcode, result, input, immediate } => {
                self.encode(opcode, input.register(), 0, Operand::Register(result.register()));
                self.assembler.data(&[immediate]);
            }
            Packed::Blend { opcode, result, mask, if_set, if_clear } => {
                let if_set = self.operand(if_set);
                self.encode(opcode, result.register(), if_clear.register(), if_set);
                self.assembler.data(&[mask.register() << 4]);
            }
            Packed::FusedMultiplyAdd { opcode, result, left, right, .. } => {
                let right = self.operand(right);
                self.encode(opcode, result.register(), left.register(), right);
            }
            Packed::Store { opcode, address, value, mask } => {
                self.encode(opcode, value.register(), mask.map_or(0, |mask| mask.register()), memory(address))
            }
            Packed::Constant { result, bytes, .. } if bytes == [0; 32] => self.clear_float(result.register()),
            Packed::Constant { result, bytes, is_long } => {
                let known = self.vector_pool.iter().find(|entry| entry.0 == bytes).map(|entry| entry.1);
                let label = known.unwrap_or_else(|| self.assembler.label());
                self.vector_pool.extend(known.is_none().then_some((bytes, label)));
                self.encode(plain(LOAD, is_long), result.register(), 0, Operand::At(label));
            }
            Packed::Row { result, table, index, scratch } => {
                let known = self.row_tables.iter().find(|entry| entry.0 == table).map(|entry| entry.1);
                let label = known.unwrap_or_else(|| self.assembler.label());
                self.row_tables.extend(known.is_none().then_some((table, label)));
                self.assembler.lea(Width::W64, scratch.register(), Operand::At(label));
                self.load_float(
                    Width::W64,
                    result.register(),
                    Operand::indexed(scratch.register(), index.register(), 3, 0),
                );
            }
            Packed::Call { function, .. } => self.assembler.call_indirect(function.register()),
            Packed::ZeroUpperHalves => self.assembler.vzeroupper(),
            Packed::GuardStub(guard) => self.emission.context = guard,
        }
    }

    pub(super) fn copy_vector(&mut self, to: Location, from: Location) {
        let is_long = self.vector_bytes > 16;
        match (to, from) {
            (Location::FloatRegister(to), _) => self.encode(plain(LOAD, is_long), to, 0, at(from)),
            (_, Location::FloatRegister(from)) => self.encode(plain(STORE, is_long), from, 0, at(to)),
            _ => unreachable!("a vector is copied from or to a register"),
        }
    }

    fn encode(&mut self, Opcode { code, is_wide, is_long }: Opcode, register: u8, second: u8, operand: Operand) {
        if self.cpu.avx {
            self.assembler.vex_of_length(code, (is_wide, is_long), register, second, operand);
        } else {
            self.assembler.sse(code, is_wide, register, operand);
        }
    }
}
