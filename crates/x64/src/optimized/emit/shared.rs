//! What the emission that all processors share asks of this one.

use super::{Emitter, at};
use crate::convention::HANDLER_MARK;
use crate::encoder::{Label, Operand, R11, RAX, RDI, field};
use crate::optimized::assembler::Assembler;
use crate::optimized::machine::{
    ArithmeticOp, Class, Flag, Instruction, Read, ShiftOp, Source, StubGuard, Value, Width,
};
use crate::relocation::{PLACEHOLDER_32, PLACEHOLDER_64};
use longship_abi::{header, hub};
use longship_codegen::optimized::emit::{Emission, Emit, LabelAssembler};
use longship_compiler::interface::{ClassId, Kernel, Location, Metadata, MethodId, Stub, Symbol};

impl Emit for Emitter {
    type Instruction = Instruction;
    type Assembler = Assembler;
    type Context = StubGuard;
    const LOOP_ALIGNMENT: u32 = 32;

    fn assembler(&mut self) -> &mut Assembler {
        &mut self.assembler
    }

    fn emission(&mut self) -> &mut Emission<Self> {
        &mut self.emission
    }

    fn instruction(&mut self, instruction: Instruction) {
        self.encode_instruction(instruction);
    }

    fn push_frame(&mut self) {
        self.move_stack_pointer(ArithmeticOp::Subtract);
        if self.cpu.frame_pointer {
            self.assembler.link_frame(self.emission.frame_size);
        }
    }

    fn pop_frame(&mut self) {
        if self.cpu.frame_pointer {
            self.assembler.unlink_frame(self.emission.frame_size);
        }
        self.move_stack_pointer(ArithmeticOp::Add);
    }

    fn return_to_caller(&mut self) {
        self.assembler.ret();
    }

    fn trap(&mut self) {
        self.assembler.ud2();
    }

    fn copy(&mut self, to: Location, from: Location, is_vector: bool) {
        match (to, from) {
            _ if is_vector => self.copy_vector(to, from),
            (Location::FloatRegister(to), _) => self.load_float(Width::W64, to, at(from)),
            (_, Location::FloatRegister(from)) => self.store_float(Width::W64, at(to), from),
            _ => self.assembler.mov(Width::W64, at(to), at(from)),
        }
    }

    fn constant(&mut self, result: Value, bits: i64) {
        match (result.class, bits) {
            (Class::Float, 0) => self.clear_float(result.register()),
            (Class::Float, _) => {
                let source = self.operand(Source::Pooled(bits as u64));
                self.load_float(Width::W64, result.register(), source);
            }
            _ => self.load_immediate(result.register(), bits),
        }
    }

    fn load_metadata(&mut self, register: u8, metadata: Metadata) {
        self.assembler.mov_constant(register, PLACEHOLDER_32.into());
        self.assembler.relocate_immediate(Symbol::Metadata(metadata));
    }

    fn move_value(&mut self, read: Read, result: Value, source: Source) {
        if let (Class::Vector, Source::Anywhere(vector)) = (result.class, source) {
            return self.copy_vector(result.allocated(), vector.allocated());
        }
        let source = self.operand(source);
        match read {
            Read::Unsigned(width) if result.class == Class::Float => self.load_float(width, result.register(), source),
            Read::Unsigned(width) => self.assembler.movzx(width, result.register(), source),
            Read::Signed(width) => self.assembler.movsx(width, result.register(), source),
        }
    }

    fn load_header(&mut self, register: u8, class: ClassId) {
        self.assembler.mov_constant(register, PLACEHOLDER_64);
        self.assembler.relocate_immediate(Symbol::Header(class));
    }

    fn store(&mut self, width: Width, to: longship_codegen::assembler::Address, source: Source) {
        let to = crate::operations::memory(to);
        match source {
            Source::Register(value) if value.class == Class::Float => self.store_float(width, to, value.register()),
            _ => self.with_input(source, |assembler, source| assembler.mov(width, to, source)),
        }
    }

    fn prefetch(&mut self, base: u8, index: u8) {
        self.assembler.prefetcht0(Operand::indexed(base, index, 0, 0));
    }

    fn call_kernel(&mut self, kernel: Kernel) {
        let address = self.assembler.word_at(Symbol::Kernel(kernel));
        self.assembler.call_indirect(address);
    }

    fn call_entry(&mut self, entry: u32) {
        self.assembler.call_indirect(field(RAX, entry));
    }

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

    fn mark_handler(&mut self, handler: Label) {
        self.assembler.data(&HANDLER_MARK);
        self.assembler.distance_to(handler);
    }

    fn before_stub(&mut self) {
        let guard = self.emission.context;
        guard.places(self.vector_bytes).for_each(|(register, slot)| self.copy_vector(slot, register));
        if guard.is_dirty {
            self.assembler.vzeroupper();
        }
    }

    fn after_stub(&mut self) {
        let guard = self.emission.context;
        guard.places(self.vector_bytes).for_each(|(register, slot)| self.copy_vector(register, slot));
    }

    fn jump_through_table(&mut self, table: Label, [index, base]: [u8; 2]) {
        self.assembler.lea(Width::W64, base, Operand::At(table));
        self.assembler.movsx(Width::W32, index, Operand::indexed(base, index, 2, 0));
        self.assembler.add(Width::W64, base, index);
        self.assembler.jmp_indirect(base);
    }
}
