//! What the emission that all processors share asks of this one.

use super::Emitter;
use crate::convention::{ADDRESS_SCRATCH, CALLEE, HANDLER_MARK, VALUE_SCRATCH};
use crate::encoder::integer::{Arithmetic, Shift};
use crate::encoder::{
    ADR, ADRP, Access, BLR, BR, Branch, Flag, Memory, PREFETCH_FOR_STORE, SP, UDF, ZR, float, integer, vector,
};
use crate::optimized::accesses::of_read;
use crate::optimized::assembler::Assembler;
use crate::optimized::machine::Instruction;
use longship_abi::{header, hub};
use longship_codegen::Width;
use longship_codegen::Width::{W32, W64};
use longship_codegen::assembler::Label;
use longship_codegen::assembler::Operations;
use longship_codegen::machine::{Class, Common, Read, Source, Value};
use longship_codegen::optimized::emit::LabelAssembler;
use longship_codegen::optimized::emit::{Emission, Emit};
use longship_compiler::interface::{ClassId, Kernel, Location, Metadata, MethodId, Stub, Symbol};

/// A constant that would take more instructions is loaded from the pool.
const MAX_CONSTANT_WORDS: usize = 2;

impl Emitter {
    /// Loads the word that a symbol names.
    fn load_word(&mut self, register: u8, symbol: Symbol) {
        self.assembler.relocate(symbol);
        self.assembler.emit(ADRP, [register]);
        self.assembler.access(Access::load(W64), register, Memory::based(register, 0));
    }

    /// Loads a number that has only these two quarters.
    fn load_halves(&mut self, register: u8, symbol: Symbol, width: Width, quarters: [u32; 2]) {
        self.assembler.relocate(symbol);
        for (template, index) in [integer::MOVZ, integer::MOVK].into_iter().zip(quarters) {
            self.assembler.emit(template | integer::wide(width) | integer::halfword(0, index), [register]);
        }
    }
}

impl Emit for Emitter {
    type Instruction = Instruction;
    type Assembler = Assembler;
    type Context = ();
    const LOOP_ALIGNMENT: u32 = 16;

    fn assembler(&mut self) -> &mut Assembler {
        &mut self.assembler
    }

    fn emission(&mut self) -> &mut Emission<Self> {
        &mut self.emission
    }

    fn instruction(&mut self, instruction: Instruction) {
        // Without a frame the return slot is not on the stack either.
        if let Instruction::Common(Common::StackParameter { result, slot }) = instruction
            && self.emission.frame_size == 0
        {
            return self.copy(result.allocated(), Location::Stack(8 * slot), false);
        }
        self.encode_instruction(instruction);
    }

    fn push_frame(&mut self) {
        if self.emission.frame_size != 0 {
            self.assembler.push_frame(self.emission.frame_size, self.cpu.frame_pointer);
        }
    }

    fn pop_frame(&mut self) {
        if self.emission.frame_size != 0 {
            self.assembler.pop_frame(self.emission.frame_size, self.cpu.frame_pointer);
        }
    }

    fn return_to_caller(&mut self) {
        self.assembler.ret();
    }

    fn trap(&mut self) {
        self.assembler.word(UDF);
    }

    fn copy(&mut self, to: Location, from: Location, is_vector: bool) {
        use Location::{FloatRegister, Register, Stack};
        let float = |access: Access| if is_vector { access.vector() } else { access.float() };
        let (code, slot) = (&mut self.assembler, |offset| Memory::based(SP, offset));
        match (to, from) {
            (Register(to), Register(from)) => code.mov(W64, to, from),
            (FloatRegister(to), FloatRegister(from)) => code.emit(vector::ORR, [to, from, from]),
            (Register(to), FloatRegister(from)) => code.emit(float::to_general(W64), [to, from]),
            (FloatRegister(to), Register(from)) => code.emit(float::from_general(W64), [to, from]),
            (Register(to), Stack(from)) => code.access(Access::load(W64), to, slot(from)),
            (FloatRegister(to), Stack(from)) => code.access(float(Access::load(W64)), to, slot(from)),
            (Stack(to), Register(from)) => code.access(Access::store(W64), from, slot(to)),
            (Stack(to), FloatRegister(from)) => code.access(float(Access::store(W64)), from, slot(to)),
            (Stack(_), Stack(_)) => unreachable!("a value is copied from or to a register"),
        }
    }

    fn constant(&mut self, result: Value, bits: i64) {
        let (register, bytes, start) = (result.register(), bits.to_le_bytes(), self.assembler.words.len());
        if result.class == Class::Float {
            return match if bits == 0 { Some(vector::ZERO) } else { float::immediate(bits as u64) } {
                Some(template) => self.assembler.emit(template, [register]),
                None => self.load_literal(Access::load(W64).float(), register, &bytes),
            };
        }
        self.assembler.mov_constant(register, bits as u64);
        if self.assembler.words.len() > start + MAX_CONSTANT_WORDS {
            self.assembler.words.truncate(start);
            self.load_literal(Access::load(W64), register, &bytes);
        }
    }

    fn load_metadata(&mut self, register: u8, metadata: Metadata) {
        self.load_halves(register, Symbol::Metadata(metadata), W32, [0, 1]);
    }

    fn load_header(&mut self, register: u8, class: ClassId) {
        self.load_halves(register, Symbol::Header(class), W64, [2, 3]);
    }

    fn move_value(&mut self, read: Read, result: Value, source: Source) {
        let from = match source {
            Source::RootCell(object) => return self.load_word(result.register(), Symbol::RootCell(object)),
            Source::Anywhere(value) => value.allocated(),
            _ => unreachable!("{source:?} is read by another instruction"),
        };
        match (read, from) {
            (Read::Unsigned(W64), _) => self.copy(result.allocated(), from, result.class == Class::Vector),
            (_, Location::Stack(offset)) => {
                self.assembler.access(of_read(read, result), result.register(), Memory::based(SP, offset))
            }
            (Read::Unsigned(W32), Location::Register(from)) => self.assembler.mov(W32, result.register(), from),
            (Read::Signed(width) | Read::Unsigned(width), Location::Register(from)) => {
                self.assembler.emit(integer::extend(matches!(read, Read::Signed(_)), width), [result.register(), from]);
            }
            (_, Location::FloatRegister(_)) => unreachable!("only an integer is extended"),
        }
    }

    fn store(&mut self, width: Width, to: longship_codegen::assembler::Address, source: Source) {
        match source {
            Source::Register(value) => {
                let access = Access { is_float: value.class.takes_float_register(), ..Access::store(width) };
                self.assembler.access(access, value.register(), to.into());
            }
            Source::Immediate(value) => self.assembler.store(width, to, value),
            Source::Metadata(metadata) => {
                self.load_metadata(VALUE_SCRATCH, metadata);
                self.assembler.access(Access::store(width), VALUE_SCRATCH, to.into());
            }
            _ => unreachable!("{source:?} is never stored"),
        }
    }

    fn prefetch(&mut self, base: u8, index: u8) {
        self.assembler.emit(PREFETCH_FOR_STORE, [0, base, index]);
    }

    fn call_kernel(&mut self, kernel: Kernel) {
        self.load_word(VALUE_SCRATCH, Symbol::Kernel(kernel));
        self.assembler.emit(BLR, [0, VALUE_SCRATCH]);
    }

    fn call_entry(&mut self, entry: u32) {
        self.assembler.access(Access::load(W64), VALUE_SCRATCH, Memory::based(CALLEE, entry));
        self.assembler.emit(BLR, [0, VALUE_SCRATCH]);
    }

    fn call_through_interface_cache(&mut self, method: MethodId, entry: u32, stub: Stub) {
        const CELL: u8 = ADDRESS_SCRATCH;
        /// Of the form `ldur`, with only the sign of its displacement.
        const BELOW_THE_HUB: Memory = Memory::based(VALUE_SCRATCH, -256i32 as u32);
        let (found, veneer) = (self.assembler.label(), self.assembler.veneer_of(stub));
        let missed = self.out_of_line(move |emitter| {
            emitter.assembler.mov(W64, CALLEE, CELL);
            emitter.assembler.refer(ADR | u32::from(VALUE_SCRATCH), veneer);
            emitter.assembler.jump(found);
        });
        self.load_metadata(CELL, Metadata::MethodCell(method));
        let code = &mut self.assembler;
        code.access(Access::load(W64), VALUE_SCRATCH, Memory::based(0, 0));
        code.emit(Shift::UnsignedRight.by(W64, header::CLASS_SHIFT), [VALUE_SCRATCH, VALUE_SCRATCH]);
        code.emit(Shift::Left.by(W32, hub::ALIGN_SHIFT), [VALUE_SCRATCH, VALUE_SCRATCH]);
        code.relocate(Symbol::InterfaceCacheEntry(method));
        code.access(Access::load(W64), CALLEE, BELOW_THE_HUB);
        code.with_register(Arithmetic::Compare, W32, ZR, CALLEE, CELL);
        code.refer(Branch::on(Flag::NOT_EQUAL).0, missed);
        code.emit(Shift::UnsignedRight.by(W64, 32), [CALLEE, CALLEE]);
        code.access(Access::load(W64), VALUE_SCRATCH, Memory::based(CALLEE, entry));
        code.bind(found);
        code.emit(BLR, [0, VALUE_SCRATCH]);
    }

    fn mark_handler(&mut self, handler: Label) {
        self.assembler.refer(HANDLER_MARK.1, handler);
    }

    fn jump_through_table(&mut self, table: Label, [index, base]: [u8; 2]) {
        self.assembler.refer(ADR | u32::from(base), table);
        self.assembler.access(Access { is_signed: true, ..Access::load(W32) }, index, Memory::indexed(base, index, 2));
        self.assembler.with_register(Arithmetic::Add, W64, base, base, index);
        self.assembler.emit(BR, [0, base]);
    }
}
