//! The code of the functions that the VM makes for C to call.

use super::{CallRegisters, IncomingHandler, StubAssembler, into_bytes};
use crate::Width::W64;
use crate::assembler::Address;
use crate::assembler::Operations;
use crate::assembler::Register::{Callee, Class, Numbered, Record};
use crate::convention::CallingConvention;

/// No processor returns a structure in more floating-point registers.
const MAX_FLOAT_RESULTS: u8 = 4;

/// The code that all functions made by [`incoming_function`] go on in. It is never freed, and they may be while it runs.
pub fn incoming_stub<M: StubAssembler>(handler: IncomingHandler) -> Vec<u8> {
    // With the return address, a multiple of 16.
    const SIZE: u32 = size_of::<CallRegisters>().next_multiple_of(16) as u32 + 8;
    let arguments = M::Convention::INTEGERS;
    // Besides the arguments, C has a result or its address in this register.
    let integers = || arguments.iter().copied().chain([M::Convention::number(Callee)]);
    let integer = |number| Address::stack(CallRegisters::integer_offset(number));
    let float = |number| Address::stack(CallRegisters::float_offset(number));

    let mut code = M::for_stubs(0);
    code.push_frame(SIZE, false);
    integers().for_each(|number| code.store(W64, integer(number), Numbered(number)));
    (0..M::Convention::FLOATS).for_each(|number| code.store_float(float(number), number));
    code.load_address(Class, Address::stack(SIZE + 8));
    code.store(W64, Address::stack(CallRegisters::STACK), Class);
    code.load(W64, Numbered(arguments[0]), Record);
    code.load_address(Numbered(arguments[1]), Address::stack(0));
    code.load_constant(Class, handler as usize as u64);
    code.call_function(Class);
    integers().for_each(|number| code.load(W64, Numbered(number), integer(number)));
    (0..MAX_FLOAT_RESULTS).for_each(|number| code.load_float(number, float(number)));
    code.pop_frame_and_return(SIZE, false);
    into_bytes(code)
}

/// A C function that has the [`incoming_stub`] at `stub` serve its calls with `word`.
pub fn incoming_function<M: StubAssembler>(stub: usize, word: usize) -> Vec<u8> {
    let mut code = M::for_stubs(0);
    code.load_constant(Record, word as u64);
    code.load_constant(Class, stub as u64);
    code.jump_through(Class);
    into_bytes(code)
}
