//! Plays the VM for generated code, as harshly as the contract allows: every poll is taken, every safepoint moves the
//! whole heap, Java calls destroy all registers, and the high halves of 32-bit values hold garbage.

use crate::native::{Exit, Memory};
use crate::semantics::{canonical, truncate};
use crate::world::*;
use longship_abi::{header, object as object_layout, thread};
use longship_classfile::Kind;
use longship_codegen::arguments::ArgumentPlace;
use longship_codegen::arguments::ArgumentPlaces;
use longship_compiler::Scheduled;
use longship_compiler::interface::{
    CompiledCode, ExceptionAction, Location, ReferenceLocation, RuntimeCall, Site, Value,
};
use longship_compiler::ir::{Op, Repr};
use longship_x64::convention::{self, Registers};
use longship_x64::cpu::Cpu;
use longship_x64::disassemble::disassemble;
use longship_x64::optimized::generate;

const RAX: u8 = 0;
const RSP: u8 = 4;
const GARBAGE: u64 = 0xdead_beef_dead_beef;

pub fn compile(scheduled: &Scheduled, cpu: Cpu) -> CompiledCode {
    generate(scheduled.clone(), Default::default(), cpu, true).unwrap()
}

/// A thread can run one sandbox at a time.
pub struct Sandbox {
    memory: Memory,
    code: CompiledCode,
    parameters: Vec<Repr>,
    /// Where the heap is now.
    heap: u64,
}

impl Sandbox {
    pub fn new(scheduled: &Scheduled, cpu: Cpu) -> Self {
        let (memory, mut code) = (Memory::current(), compile(scheduled, cpu));
        assert!(code.sites.is_sorted_by_key(|site| site.return_offset));
        longship_x64::relocation::link(&mut code.bytes, &code.relocations, memory.code() as u32, |it| {
            memory.value_of(it)
        });
        memory.write(memory.code(), &code.bytes);
        // The buffer of an on-stack replacement is an object, so that the interpreter can read it too.
        let is_osr = scheduled.blocks[0].nodes.iter().any(|&node| matches!(scheduled.graph.op(node), Op::OsrValue(_)));
        let parameters = if is_osr { vec![Repr::Reference] } else { scheduled.parameters.clone() };
        Self { memory, code, parameters, heap: memory.high }
    }

    pub fn listing(&self) -> String {
        disassemble(&self.code.bytes, self.memory.code())
    }

    /// `signatures` are those of the events that the interpreter saw.
    pub fn run(&mut self, arguments: &[u64], signatures: Vec<Signature>) -> Outcome {
        self.enter(arguments);
        let mut events = Vec::new();
        for signature in &signatures {
            let mut exit = self.memory.resume();
            while exit == Exit::Fault {
                self.continue_after_fault();
                exit = self.memory.resume();
            }
            let (event, goes_on) = match exit {
                Exit::Runtime(call) => self.runtime_call(call, signature),
                Exit::Return => {
                    (Event::Return(self.observe(signature.result, self.result_register(signature.result))), false)
                }
                Exit::Unwind => (Event::Throw(self.observe(Repr::Reference, self.memory.register(RAX))), false),
                _ => self.java_call(signature),
            };
            if matches!(exit, Exit::Return | Exit::Unwind) {
                assert_eq!(self.stack_pointer() + u64::from(exit == Exit::Unwind) * 8, self.memory.stack_top());
            }
            events.push(event);
            if !goes_on {
                break;
            }
        }
        Outcome { heap: self.heap_at(HEAP), events, signatures }
    }

    fn enter(&mut self, arguments: &[u64]) {
        let memory = self.memory;
        self.heap = memory.high;
        memory.write(self.heap, &rebased(initial_heap(), HEAP, self.heap));
        memory.set_word(memory.root_cell(), self.heap);
        memory.set_word(self.thread_field(thread::POLL_LIMIT), u64::MAX);
        memory.set_word(self.thread_field(thread::ALLOCATION_CURSOR), FREE_START - HEAP + self.heap);
        memory.set_word(self.thread_field(thread::ALLOCATION_LIMIT), ALLOCATION_LIMIT - HEAP + self.heap);
        self.destroy_registers();
        memory.set_word(memory.register(convention::THREAD), memory.thread());
        let places = self.argument_addresses(&self.parameters, memory.stack_top());
        for ((&repr, &argument), place) in self.parameters.iter().zip(arguments).zip(places) {
            self.supply(repr, place, argument);
        }
        memory.set_word(memory.register(RSP), memory.stack_top());
        self.push(memory.stub(Exit::Return));
        self.push(memory.code());
    }

    fn continue_after_fault(&self) {
        let offset = (self.memory.faulting_instruction() - self.memory.code()) as u32;
        let found = self.code.null_checks.binary_search_by_key(&offset, |check| check.access_offset);
        let index = found.unwrap_or_else(|_| panic!("a fault at offset {offset:#x}:\n{}", self.listing()));
        self.push(self.memory.code() + u64::from(self.code.null_checks[index].null_offset));
    }

    /// Returns what happened, and whether the code goes on.
    fn java_call(&mut self, signature: &Signature) -> (Event, bool) {
        assert_eq!(self.memory.word(self.memory.register(RAX)), self.memory.method_cell());
        let places = self.argument_addresses(&signature.arguments, self.frame());
        let arguments: Vec<_> =
            signature.arguments.iter().zip(places).map(|(&repr, at)| self.observe(repr, at)).collect();
        self.destroy_registers();
        let site = self.site();
        let state = self.collect_and_describe(&site, signature);
        if arguments.first() == Some(&THROWING_ARGUMENT) {
            self.supply(Repr::Reference, self.memory.register(RAX), object(1));
            let target = match site.on_exception {
                ExceptionAction::Jump(offset) => self.memory.code() + u64::from(offset),
                _ => {
                    self.memory.set_word(self.memory.register(RSP), self.frame() + u64::from(self.code.frame_size) - 8);
                    self.memory.stub(Exit::Unwind)
                }
            };
            self.memory.set_word(self.stack_pointer(), target);
        } else {
            self.supply(
                signature.result,
                self.result_register(signature.result),
                call_result(signature.result, &arguments),
            );
        }
        (Event::Call { arguments, state }, true)
    }

    fn runtime_call(&mut self, call: RuntimeCall, signature: &Signature) -> (Event, bool) {
        let places = (0..).map(|index| self.thread_field(thread::ARGUMENTS + index * 8));
        let arguments: Vec<_> =
            signature.arguments.iter().zip(places).map(|(&repr, at)| self.observe(repr, at)).collect();
        assert_eq!(self.frame() % 16, 0);
        let mut state = Vec::new();
        if !call.is_leaf() {
            let site = self.site();
            assert_eq!(site.trap.is_some(), call == RuntimeCall::Deoptimize);
            state = self.collect_and_describe(&site, signature);
        }
        let allocates = matches!(call, RuntimeCall::NewInstance | RuntimeCall::NewArray);
        let result = match signature.allocated_bytes {
            0 => call_result(signature.result, &arguments),
            size => self.allocate(size, &arguments),
        };
        self.supply(signature.result, self.thread_field(thread::RESULT), result);
        let stops = call == RuntimeCall::Deoptimize || allocates && signature.allocated_bytes == 0;
        (Event::Runtime { call, arguments, state }, !stops)
    }

    fn allocate(&self, size: u64, arguments: &[u64]) -> u64 {
        let cursor = self.thread_field(thread::ALLOCATION_CURSOR);
        let new = self.memory.word(cursor);
        self.memory.set_word(cursor, new + size);
        self.memory.set_word(new, header::initial(arguments[0] as u32));
        if let Some(&length) = arguments.get(1) {
            self.memory.write(new + u64::from(object_layout::ARRAY_LENGTH), &(length as u32).to_le_bytes());
        }
        new - self.heap + HEAP
    }

    /// Moves the heap, and then reads the frames.
    fn collect_and_describe(&mut self, site: &Site, signature: &Signature) -> Vec<u64> {
        let (memory, old) = (self.memory, self.heap);
        let new = old ^ (2 * HEAP_SIZE) as u64;
        memory.write(new, &self.heap_at(new));
        memory.write(old, &[0xdb; HEAP_SIZE]);
        self.heap = new;
        let roots = [
            memory.root_cell(),
            self.thread_field(thread::ALLOCATION_CURSOR),
            self.thread_field(thread::ALLOCATION_LIMIT),
        ];
        roots.into_iter().for_each(|root| memory.set_word(root, memory.word(root) - old + new));
        for &reference in &site.references {
            let (at, address) = (self.address_of(reference.location), self.reference(reference));
            if address != 0 {
                let is_object = (old..old + HEAP_SIZE as u64).contains(&address) && address % 8 == 0;
                assert!(
                    is_object,
                    "{reference:?} holds {address:#x} at {:#x}:\n{}",
                    site.return_offset,
                    self.listing()
                );
                let moved = address - old + new;
                memory.set_word(
                    at,
                    if reference.is_compressed { memory.word(at) & !0xffff_ffff | moved >> 3 } else { moved },
                );
            }
        }

        let slots = site.frames.iter().flat_map(|frame| frame.slots.iter().chain([&frame.method_lock]));
        let described =
            slots.filter(|&&slot| slot != Value::Dead).zip(&signature.state).map(|(&slot, &repr)| match slot {
                Value::Constant(constant) => canonical(repr, constant_bits(constant)),
                Value::Primitive(location) => canonical(repr, memory.word(self.address_of(location))),
                Value::Reference(reference) if site.references.contains(&reference) => {
                    rebase(self.reference(reference), new, HEAP)
                }
                _ => panic!("{slot:?} is not in the reference map"),
            });
        described.collect()
    }

    fn site(&self) -> Site {
        assert_eq!(self.frame() % 16, 0);
        assert_eq!(self.frame() + u64::from(self.code.frame_size) + 8, self.memory.stack_top());
        let offset = self.memory.word(self.stack_pointer()) - self.memory.code();
        self.code
            .sites
            .iter()
            .find(|site| u64::from(site.return_offset) == offset)
            .expect("the call has a site")
            .clone()
    }

    fn reference(&self, reference: ReferenceLocation) -> u64 {
        let bits = self.memory.word(self.address_of(reference.location));
        if reference.is_compressed { truncate(Repr::Compressed, bits) << 3 } else { bits }
    }

    /// The heap as it would be at another address.
    fn heap_at(&self, start: u64) -> Vec<u8> {
        rebased(self.memory.read(self.heap, HEAP_SIZE), self.heap, start)
    }

    fn observe(&self, repr: Repr, at: u64) -> u64 {
        let bits = self.memory.word(at);
        if repr == Repr::Reference { rebase(bits, self.heap, HEAP) } else { canonical(repr, bits) }
    }

    fn supply(&self, repr: Repr, at: u64, bits: u64) {
        let bits = match repr {
            Repr::Reference => rebase(bits, HEAP, self.heap),
            Repr::Int | Repr::Float => GARBAGE << 32 | truncate(repr, bits),
            _ => bits,
        };
        self.memory.set_word(at, bits);
    }

    fn destroy_registers(&self) {
        for number in 0..16 {
            self.memory.set_word(self.memory.float_register(number), GARBAGE);
            if number != RSP && number != convention::THREAD {
                self.memory.set_word(self.memory.register(number), GARBAGE);
            }
        }
    }

    fn argument_addresses(&self, reprs: &[Repr], stack: u64) -> Vec<u64> {
        let mut places = ArgumentPlaces::<Registers>::default();
        let address = |repr: &Repr| match places.next(if repr.is_float() { Kind::Double } else { Kind::Long }) {
            ArgumentPlace::Register(number) => self.memory.register(number),
            ArgumentPlace::FloatRegister(number) => self.memory.float_register(number),
            ArgumentPlace::Stack(slot) => stack + u64::from(slot) * 8,
        };
        reprs.iter().map(address).collect()
    }

    fn address_of(&self, location: Location) -> u64 {
        match location {
            Location::Register(number) => self.memory.register(number),
            Location::FloatRegister(number) => self.memory.float_register(number),
            Location::Stack(offset) => self.frame() + u64::from(offset),
        }
    }

    fn result_register(&self, repr: Repr) -> u64 {
        if repr.is_float() { self.memory.float_register(0) } else { self.memory.register(RAX) }
    }

    fn thread_field(&self, offset: u32) -> u64 {
        self.memory.thread() + u64::from(offset)
    }

    fn stack_pointer(&self) -> u64 {
        self.memory.word(self.memory.register(RSP))
    }

    /// The stack pointer of the code that has just called.
    fn frame(&self) -> u64 {
        self.stack_pointer() + 8
    }

    fn push(&self, word: u64) {
        self.memory.set_word(self.memory.register(RSP), self.stack_pointer() - 8);
        self.memory.set_word(self.stack_pointer(), word);
    }
}

fn rebase(address: u64, from: u64, to: u64) -> u64 {
    if address == 0 { 0 } else { address.wrapping_sub(from).wrapping_add(to) }
}

fn rebased(mut heap: Vec<u8>, from: u64, to: u64) -> Vec<u8> {
    for object in heap.chunks_mut(OBJECT_SIZE as usize).take(OBJECTS as usize) {
        let next = object[NEXT as usize..].first_chunk_mut::<4>().unwrap();
        *next = ((rebase(u64::from(u32::from_le_bytes(*next)) << 3, from, to) >> 3) as u32).to_le_bytes();
    }
    heap
}
