//! The stubs that are written for this processor. [`longship_codegen::stubs`] has the others.

mod assembler;
mod outgoing;
mod transition;

use crate::Buffer;
use crate::convention::{CONSTANT_SCRATCH, HANDLER_MARK, LINK, Registers, number};
use crate::cpu::Cpu;
use crate::encoder::integer::Arithmetic;
use crate::encoder::{Access, Branch, Memory, float, integer};
use longship_abi::{Encoding, StubCall};
use longship_codegen::Width::{W32, W64};
use longship_codegen::assembler::Register::{Class, Record};
use longship_codegen::assembler::{Relation, compare};
use longship_codegen::baseline::MacroAssembler;
use longship_codegen::stubs;
use longship_codegen::stubs::StubAssembler;
use longship_codegen::stubs::{Handlers, Stubs, Transitions};
use longship_compiler::interface::Kernel;

/// More than the stubs take.
pub const SIZE: usize = 16 << 10;

/// Makes the stubs for an address in the window.
pub fn generate<T>(
    address: usize,
    handlers: &Handlers<T, Registers>,
    encoding: Encoding,
    cpu: Cpu,
    card_table: usize,
    kernel_address: impl Fn(Kernel) -> usize,
) -> (Stubs, Vec<u8>) {
    let base = address as u32;
    let mut code = Buffer::for_stubs(address - base as usize);
    code.has_lse = cpu.lse;
    let outgoing_call = outgoing::emit(&mut code);
    let (entries, endings) = transition::emit(&mut code, handlers, cpu);
    let transitions = Transitions {
        outgoing_call,
        entries,
        unwind: unwind(&mut code, entries[StubCall::Unwind.number()]),
        kernels: outgoing::kernel_slots(&mut code, kernel_address),
        endings,
        square_root: square_root(&mut code),
    };
    stubs::complete(code, base, transitions, encoding, card_table)
}

fn square_root(code: &mut Buffer) -> u32 {
    let start = code.offset();
    code.emit(float::FSQRT | float::precision(W64), [0, 0]);
    code.ret();
    start
}

/// Returns to the handler if the call has a `HANDLER_MARK`. A diverted return address has none. Going there by `ret` keeps
/// the processor's stack of return addresses in step.
fn unwind(code: &mut Buffer, slow: u32) -> u32 {
    let (word, (mask, mark)) = (number(Record), HANDLER_MARK);
    let start = code.begin_stub();
    code.access(Access::load(W32), word, Memory::based(LINK, 0));
    code.with_constant(Arithmetic::And, W32, number(Class), word, mask.into());
    code.jump_if(compare(W32, Class, Relation::NotEqual, mark as i32), slow);
    code.emit(integer::extract(true, W64, 5, 19), [word, word]);
    code.compute_address(LINK, Memory::indexed(LINK, word, 2));
    code.ret();
    start
}

impl Buffer {
    /// Copies `count` words from the address in `source` to that in `target`. Destroys `count`.
    fn copy_words(&mut self, source: u8, target: u8, count: u8) {
        self.unless(Branch::if_zero(W64, count), |code| {
            let next = code.offset();
            code.add_constant(W64, count, count, -1);
            code.access(Access::load(W64), CONSTANT_SCRATCH, Memory::indexed(source, count, 3));
            code.access(Access::store(W64), CONSTANT_SCRATCH, Memory::indexed(target, count, 3));
            code.branch_back(Branch::if_zero(W64, count).negated(), next);
        });
    }

    /// Loads or stores registers at their offsets from `base`, two at a time where they are neighbours.
    fn access_all(
        &mut self,
        access: Access,
        registers: impl IntoIterator<Item = u8>,
        base: u8,
        offset: impl Fn(u8) -> u32,
    ) {
        let mut registers = registers.into_iter().peekable();
        while let Some(first) = registers.next() {
            match registers.next_if(|&second| offset(second) == offset(first) + (1 << access.scale)) {
                Some(second) => self.access_pair(access, [first, second], base, offset(first) as i32),
                None => self.access(access, first, Memory::based(base, offset(first))),
            }
        }
    }
}
