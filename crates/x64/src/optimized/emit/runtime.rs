//! Calls, and the fast paths that fall back on the runtime: polls, allocation and the write barrier.

use super::{Catcher, Emitter, PendingSite, memory};
use crate::convention::HANDLER_MARK;
use crate::encoder::{Operand, R11, field, runtime_argument, thread_field};
use crate::optimized::machine::{
    Address, Allocation, CAUGHT_EXCEPTION, Call, Elements, Flag, OnException, RAX, RSP, Safepoint, ShiftOp, Source,
    Width,
};
use longship_abi::{header, hub, method_cell, object, thread};
use longship_codegen::stubs::SharedStubs;
use longship_compiler::interface::{Kernel, RuntimeCall};

impl Emitter<'_> {
    pub(super) fn call(&mut self, call: Call) {
        if let Source::Immediate(cell) = call.cell {
            self.load_immediate(RAX, cell.into());
        }
        match (call.is_interface, call.safepoint.site.scalarized) {
            (true, None) => self.assembler.call_address(self.stubs.invoke_interface),
            (true, Some(_)) => self.assembler.call_address(self.stubs.invoke_interface_scalarized),
            (false, None) => self.assembler.call_indirect(field(RAX, method_cell::ENTRY)),
            (false, Some(_)) => {
                self.assembler.mov(Width::W32, R11, field(RAX, method_cell::SCALARIZED_ENTRY));
                self.assembler.call_indirect(R11);
            }
        }
        match call.on_exception {
            OnException::Unwind => self.site(call.safepoint, Catcher::Caller),
            OnException::Deoptimize => self.site(call.safepoint, Catcher::TierZero),
            OnException::Catch(_) => {
                let handler = self.successors[1];
                let landing = self.out_of_line(move |emitter| {
                    emitter.assembler.mov(Width::W64, CAUGHT_EXCEPTION, Operand::Register(RAX));
                    emitter.assembler.jump(handler);
                });
                self.site(call.safepoint, Catcher::Handler(landing));
                self.assembler.data(&HANDLER_MARK);
                self.assembler.distance_to(landing);
                self.go_to(self.successors[0]);
            }
        }
    }

    pub(super) fn kernel(&mut self, kernel: Kernel) {
        let address = Address::absolute((self.stubs.kernel(kernel) + SharedStubs::KERNEL_ADDRESS) as i32);
        self.assembler.call_indirect(memory(address));
    }

    pub(super) fn runtime_call(&mut self, call: RuntimeCall, safepoint: Option<Box<Safepoint>>) {
        self.assembler.call_address(self.stubs.runtime_calls[call as usize]);
        if let Some(safepoint) = safepoint {
            self.site(safepoint, if call == RuntimeCall::EntryPoll { Catcher::Caller } else { Catcher::TierZero });
        }
    }

    /// Describes the call that was just emitted.
    fn site(&mut self, safepoint: Box<Safepoint>, on_exception: Catcher) {
        self.sites.push(PendingSite { return_address: self.assembler.here(), safepoint, on_exception });
    }

    pub(super) fn poll(&mut self, call: RuntimeCall, safepoint: Box<Safepoint>) {
        let done = self.assembler.label();
        let slow = self.out_of_line(move |emitter| {
            emitter.runtime_call(call, Some(safepoint));
            emitter.assembler.jump(done);
        });
        self.assembler.cmp(Width::W64, RSP, thread_field(thread::POLL_LIMIT));
        self.assembler.jump_if(Flag::Below, slow);
        self.assembler.bind(done);
    }

    pub(super) fn allocate(&mut self, allocation: Allocation) {
        let Allocation { result, scratch, hub, fixed_size, elements, safepoint } = allocation;
        let (result, scratch) = (result.register(), scratch.register());
        let done = self.assembler.label();
        let slow = self.out_of_line(move |emitter| {
            emitter.store(Width::W64, runtime_argument(0), hub);
            if let Some(elements) = elements {
                emitter.store(Width::W64, runtime_argument(1), elements.length);
            }
            let call = match (&safepoint, elements) {
                (None, _) => RuntimeCall::NewDeferred,
                (_, None) => RuntimeCall::NewInstance,
                _ => RuntimeCall::NewArray,
            };
            emitter.runtime_call(call, safepoint);
            emitter.assembler.mov(Width::W64, result, thread_field(thread::RESULT));
            emitter.assembler.jump(done);
        });

        self.assembler.mov(Width::W64, result, thread_field(thread::ALLOCATION_CURSOR));
        let alignment = self.stubs.encoding.alignment();
        if let Some(Elements { length: Source::Register(length), shift }) = elements {
            let length = length.register();
            self.assembler.cmp(Width::W32, length, Allocation::max_inline_length(fixed_size, shift));
            self.assembler.jump_if(Flag::Above, slow);
            let unaligned = Operand::indexed(result, length, shift, (fixed_size + alignment - 1) as i32);
            self.assembler.lea(Width::W64, scratch, unaligned);
            self.assembler.and(Width::W64, scratch, -(alignment as i32));
        } else {
            let size = match elements {
                Some(Elements { length: Source::Immediate(length), shift }) => fixed_size + ((length as u32) << shift),
                _ => fixed_size,
            };
            self.assembler.lea(Width::W64, scratch, Operand::based(result, size.next_multiple_of(alignment) as i32));
        }
        self.assembler.cmp(Width::W64, scratch, thread_field(thread::ALLOCATION_LIMIT));
        self.assembler.jump_if(Flag::Above, slow);
        self.assembler.mov(Width::W64, thread_field(thread::ALLOCATION_CURSOR), scratch);
        self.assembler.mov(Width::W64, scratch, thread_field(thread::PREFETCH_DISTANCE));
        self.assembler.prefetcht0(Operand::indexed(result, scratch, 0, 0));

        self.initial_header(scratch, hub);
        self.assembler.mov(Width::W64, Operand::based(result, 0), scratch);
        if let Some(elements) = elements {
            self.store(Width::W32, Operand::based(result, object::ARRAY_LENGTH as i32), elements.length);
        }
        self.assembler.bind(done);
    }

    /// The base is a multiple of all that a compressed reference can reach, so it need not be subtracted.
    pub(super) fn compress_with_base(&mut self, register: u8) {
        self.assembler.shift(ShiftOp::UnsignedRight, Width::W64, register, self.stubs.encoding.shift as u8);
        self.assembler.mov(Width::W32, register, register);
    }

    pub(super) fn decompress_with_base(&mut self, register: u8) {
        let is_null = self.assembler.label();
        self.assembler.shift(ShiftOp::Left, Width::W64, register, self.stubs.encoding.shift as u8);
        self.assembler.jump_if(Flag::Equal, is_null);
        self.assembler.or(Width::W64, register, thread_field(thread::HEAP_BASE));
        self.assembler.bind(is_null);
    }

    fn initial_header(&mut self, register: u8, hub: Source) {
        if let Source::Immediate(hub) = hub {
            return self.load_immediate(register, header::initial(hub as u32) as i64);
        }
        let hub = self.operand(hub);
        self.assembler.mov(Width::W64, register, hub);
        let count = (header::CLASS_SHIFT - hub::ALIGN_SHIFT) as u8;
        self.assembler.shift(ShiftOp::Left, Width::W64, register, count);
    }

    pub(super) fn write_barrier(&mut self, object: Address, slot: Address) {
        let done = self.assembler.label();
        let slow = self.out_of_line(move |emitter| {
            // `rax` is borrowed here so that the fast path need not keep a register free.
            let saved = thread_field(thread::RESULT);
            emitter.assembler.mov(Width::W64, saved, RAX);
            for (index, address) in [(0, object), (1, slot)] {
                emitter.assembler.lea(Width::W64, RAX, memory(address));
                emitter.assembler.mov(Width::W64, runtime_argument(index), RAX);
                emitter.assembler.mov(Width::W64, RAX, saved);
            }
            emitter.runtime_call(RuntimeCall::WriteBarrier, None);
            emitter.assembler.jump(done);
        });
        let bit = header::NEEDS_BARRIER.ilog2() as i32;
        self.assembler.test(Width::W8, memory(object.displaced(bit / 8)), 1 << (bit % 8));
        self.assembler.jump_if(Flag::NotEqual, slow);
        self.assembler.bind(done);
    }
}
