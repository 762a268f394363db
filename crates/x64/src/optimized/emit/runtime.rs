//! Calls, and the fast paths that fall back on the runtime: polls, locks, allocation and the write barrier.

use super::{Catcher, Emitter, PendingSite, memory};
use crate::convention::HANDLER_MARK;
use crate::encoder::{Operand, R11, RDI, field, runtime_argument, thread_field};
use crate::optimized::machine::{
    Address, Allocation, CAUGHT_EXCEPTION, Call, Elements, Flag, Lock, OnException, RAX, RSP, Room, Safepoint, ShiftOp,
    Source, Value, Width,
};
use crate::relocation::{PLACEHOLDER_32, PLACEHOLDER_64};
use longship_abi::{header, hub, method_cell, thread};
use longship_codegen::assembler::{self, Register};
use longship_codegen::fast_paths::Padding;
use longship_codegen::fast_paths::{self, Locking, Size};
use longship_compiler::interface::{Kernel, Metadata, MethodId, RuntimeCall, Stub, Symbol};

/// A rarer interface call takes the stub, for its size.
const MIN_CACHED_FREQUENCY: f32 = 0.01;

fn register(value: Value) -> Register {
    Register::Numbered(value.register())
}

impl Emitter {
    pub(super) fn call(&mut self, call: Call) {
        let (entry, stub) = match call.safepoint.site.scalarized {
            None => (method_cell::ENTRY, Stub::InvokeInterface),
            Some(_) => (method_cell::SCALARIZED_ENTRY, Stub::InvokeInterfaceScalarized),
        };
        let is_frequent = call.safepoint.site.call.is_some_and(|it| it.frequency >= MIN_CACHED_FREQUENCY);
        match call.cell {
            Source::Metadata(Metadata::MethodCell(method)) if call.is_interface && is_frequent => {
                self.call_through_interface_cache(method, entry, stub)
            }
            cell => {
                if let Source::Metadata(cell) = cell {
                    self.load_metadata(RAX, cell);
                }
                if call.is_interface {
                    self.assembler.call_stub(stub)
                } else {
                    self.assembler.call_indirect(field(RAX, entry))
                }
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

    /// Unlike the stub's, this indirect call has a history of its own for the processor to predict it by. A cell is a constant only
    /// where the window starts at 0, so offsets are addresses here.
    fn call_through_interface_cache(&mut self, method: MethodId, entry: u32, stub: Stub) {
        let (cell, found) = (Metadata::MethodCell(method), self.assembler.label());
        let missed = self.out_of_line(move |emitter| {
            emitter.load_metadata(RAX, cell);
            let stub = emitter.assembler.word_at(Symbol::Stub(stub));
            emitter.assembler.lea(Width::W64, R11, stub);
            emitter.assembler.jump(found);
        });
        self.assembler.mov(Width::W64, R11, field(RDI, 0));
        self.assembler.shift(ShiftOp::UnsignedRight, Width::W64, R11, header::CLASS_SHIFT as u8);
        self.assembler.shift(ShiftOp::Left, Width::W32, R11, hub::ALIGN_SHIFT as u8);
        self.assembler.mov(Width::W64, RAX, Operand::based(R11, PLACEHOLDER_32));
        self.assembler.relocate_immediate(Symbol::InterfaceCacheEntry(method));
        self.with_input(Source::Metadata(cell), |assembler, cell| assembler.cmp(Width::W32, RAX, cell));
        self.assembler.jump_if(Flag::NotEqual, missed);
        self.assembler.shift(ShiftOp::UnsignedRight, Width::W64, RAX, 32);
        self.assembler.mov(Width::W64, R11, field(RAX, entry));
        self.assembler.bind(found);
        self.assembler.call_indirect(R11);
    }

    pub(super) fn kernel(&mut self, kernel: Kernel) {
        let address = self.assembler.word_at(Symbol::Kernel(kernel));
        self.assembler.call_indirect(address);
    }

    pub(super) fn runtime_call(&mut self, call: RuntimeCall, safepoint: Option<Box<Safepoint>>) {
        let saved = self.stub_guard.places(self.vector_bytes).collect::<Vec<_>>();
        saved.iter().for_each(|&(register, slot)| self.copy_vector(slot, register));
        if self.stub_guard.is_dirty {
            self.assembler.vzeroupper();
        }
        self.assembler.call_stub(Stub::Runtime(call));
        if let Some(safepoint) = safepoint {
            self.site(safepoint, if call == RuntimeCall::EntryPoll { Catcher::Caller } else { Catcher::TierZero });
        }
        if call != RuntimeCall::Deoptimize {
            saved.iter().for_each(|&(register, slot)| self.copy_vector(register, slot));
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
        let Allocation { result, scratch, hub, fixed_size, elements, room, safepoint } = allocation;
        let (size, length) = match elements {
            None => (Size::Fixed(fixed_size), None),
            Some(Elements { length: Source::Immediate(length), shift }) => {
                (Size::Fixed(fixed_size + ((length as u32) << shift)), Some(length.into()))
            }
            Some(Elements { length: Source::Register(length), shift }) => {
                let length = register(length);
                (Size::Array { base: fixed_size, length, shift }, Some(length.into()))
            }
            Some(_) => unreachable!("a length is in a register or constant"),
        };
        let size = if let Room::ForGroup(size) = room { Size::Fixed(size) } else { size };
        let (alignment, done) = (self.encoding.alignment(), self.assembler.label());
        let padding = if let Room::ForPairs = room { Padding::ForPairs } else { Padding::None };
        let fast_path =
            fast_paths::Allocation { object: register(result), scratch: register(scratch), size, alignment, padding };
        if let Room::Behind(address) = room {
            self.assembler.lea(Width::W64, result.register(), memory(address));
        } else {
            let call = match (&safepoint, room, elements) {
                (None, ..) => RuntimeCall::NewDeferred,
                (_, Room::ForGroup(_), _) => RuntimeCall::NewGroup,
                (.., None) => RuntimeCall::NewInstance,
                _ => RuntimeCall::NewArray,
            };
            let slow = self.out_of_line(move |emitter| {
                emitter.store(Width::W64, runtime_argument(0), hub);
                if let Some(elements) = elements {
                    emitter.store(Width::W64, runtime_argument(1), elements.length);
                }
                if let RuntimeCall::NewDeferred | RuntimeCall::NewGroup = call {
                    let Size::Fixed(size) = size else { unreachable!("only constant sizes are deferred or grouped") };
                    emitter.store(Width::W64, runtime_argument(2), Source::Immediate(size as i32));
                }
                emitter.runtime_call(call, safepoint);
                emitter.assembler.mov(Width::W64, result.register(), thread_field(thread::RESULT));
                emitter.assembler.jump(done);
            });
            fast_path.reserve(&mut self.assembler, |assembler, test| assembler.jump_on(test, slow));
            self.assembler.mov(Width::W64, scratch.register(), thread_field(thread::PREFETCH_DISTANCE));
            self.assembler.prefetcht0(Operand::indexed(result.register(), scratch.register(), 0, 0));
        }
        match hub {
            Source::Register(hub) => fast_path.make_header(&mut self.assembler, register(hub)),
            Source::Metadata(Metadata::Hub(class)) => {
                self.assembler.mov_constant(scratch.register(), PLACEHOLDER_64);
                self.assembler.relocate_immediate(Symbol::Header(class));
            }
            _ => unreachable!("a hub is in a register or constant"),
        }
        fast_path.initialize(&mut self.assembler, length);
        self.assembler.bind(done);
    }

    pub(super) fn lock(&mut self, Lock { object, result, scratch, safepoint }: Lock) {
        let is_entering = safepoint.is_some();
        let done = self.assembler.label();
        let slow = self.out_of_line(move |emitter| {
            emitter.assembler.mov(Width::W64, runtime_argument(0), object.register());
            if is_entering {
                emitter.runtime_call(RuntimeCall::MonitorEnter, safepoint);
            } else {
                emitter.runtime_call(RuntimeCall::MonitorExit, None);
                emitter.assembler.mov(Width::W32, result.register(), thread_field(thread::RESULT));
            }
            emitter.assembler.jump(done);
        });
        let fast_path = Locking { object: register(object), count: register(scratch), new_header: register(result) };
        if is_entering {
            fast_path.lock(&mut self.assembler, |assembler, test| assembler.jump_on(test, slow));
        } else {
            fast_path.unlock(&mut self.assembler, |assembler, test| assembler.jump_on(test, slow));
            self.load_immediate(result.register(), 1);
        }
        self.assembler.bind(done);
    }

    /// The base is a multiple of all that a compressed reference can reach, so it need not be subtracted.
    pub(super) fn compress_with_base(&mut self, register: u8) {
        self.assembler.shift(ShiftOp::UnsignedRight, Width::W64, register, self.encoding.shift as u8);
        self.assembler.mov(Width::W32, register, register);
    }

    pub(super) fn decompress_with_base(&mut self, register: u8) {
        let is_null = self.assembler.label();
        self.assembler.shift(ShiftOp::Left, Width::W64, register, self.encoding.shift as u8);
        self.assembler.jump_if(Flag::Equal, is_null);
        self.assembler.or(Width::W64, register, thread_field(thread::HEAP_BASE));
        self.assembler.bind(is_null);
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
        let Address { base, index, shift, displacement } = object;
        let object =
            assembler::Address { base: base.map(register), index: index.map(register), shift, offset: displacement };
        self.assembler.jump_on(fast_paths::needs_write_barrier(object), slow);
        self.assembler.bind(done);
    }
}
