//! Loads, stores and atomic updates. An address that no instruction can hold goes through `ADDRESS_SCRATCH`.

use super::integer::{Arithmetic, INVERTED, Shift};
use super::{Branch, DMB_ISH, Encoder, Flag, SP, ZR, with_registers};
use crate::convention::number;
use crate::convention::{ADDRESS_SCRATCH, CONSTANT_SCRATCH, THREAD, VALUE_SCRATCH};
use longship_codegen::Width;
use longship_codegen::Width::{W32, W64};
use longship_codegen::assembler::Address;

/// `base + (index << shift) + displacement`.
#[derive(Copy, Clone, Debug)]
pub struct Memory {
    pub base: Option<u8>,
    pub index: Option<u8>,
    pub shift: u8,
    pub displacement: i32,
}

impl Memory {
    #[inline(always)]
    pub const fn based(base: u8, offset: u32) -> Self {
        Self { base: Some(base), index: None, shift: 0, displacement: offset as i32 }
    }

    pub const fn indexed(base: u8, index: u8, shift: u8) -> Self {
        Self { index: Some(index), shift, ..Self::based(base, 0) }
    }

    /// A field of the thread.
    pub const fn thread(offset: u32) -> Self {
        Self::based(THREAD, offset)
    }
}

impl From<Address> for Memory {
    #[inline(always)]
    fn from(Address { base, index, shift, offset }: Address) -> Self {
        Self { base: base.map(number), index: index.map(number), shift, displacement: offset }
    }
}

/// A load or a store, apart from its address.
#[derive(Copy, Clone, Debug, PartialEq, Eq)]
pub struct Access {
    /// The logarithm of the bytes.
    pub scale: u8,
    /// Whether the register is a floating-point one.
    pub is_float: bool,
    pub is_load: bool,
    /// As in `Read::Signed`.
    pub is_signed: bool,
}

impl Access {
    pub const VECTOR_SCALE: u8 = 4;

    #[inline(always)]
    pub const fn load(width: Width) -> Self {
        Self { scale: width as u8, is_float: false, is_load: true, is_signed: false }
    }

    #[inline(always)]
    pub const fn store(width: Width) -> Self {
        Self { is_load: false, ..Self::load(width) }
    }

    pub const fn float(self) -> Self {
        Self { is_float: true, ..self }
    }

    /// The same of a whole floating-point register.
    pub const fn vector(self) -> Self {
        Self { scale: Self::VECTOR_SCALE, ..self.float() }
    }

    #[inline(always)]
    fn code(self) -> u32 {
        let operation = match self {
            Self { scale: Self::VECTOR_SCALE, .. } => 2 + self.is_load as u32,
            Self { is_signed: true, scale: 2, .. } => 2,
            Self { is_signed: true, .. } => 3,
            _ => self.is_load as u32,
        };
        u32::from(self.scale & 3) << 30 | u32::from(self.is_float) << 26 | operation << 22
    }

    /// The template for a base and this displacement, if there is one.
    #[inline(always)]
    pub fn displaced(self, displacement: i32) -> Option<u32> {
        let scaled = (displacement as u32).rotate_right(self.scale.into());
        match displacement {
            _ if scaled < 0x1000 => Some(self.code() | 0x3900_0000 | scaled << 10),
            -256..256 => Some(self.code() | 0x3800_0000 | (displacement as u32 & 0x1ff) << 12),
            _ => None,
        }
    }

    /// The template for a base and an index with this shift, if there is one.
    #[inline(always)]
    pub fn indexed(self, shift: u8) -> Option<u32> {
        (shift == 0 || shift == self.scale).then(|| self.code() | 0x3820_6800 | u32::from(shift != 0) << 12)
    }

    /// The template for two registers at a base and this displacement, if there is one. The second register goes in `Ra`.
    pub fn paired(self, displacement: i32) -> Option<u32> {
        let size = match (self.is_float, self.scale) {
            _ if self.is_signed || self.scale < 2 => return None,
            (true, scale) => u32::from(scale) - 2,
            (false, scale) => 2 * (u32::from(scale) - 2),
        };
        let scaled = displacement >> self.scale;
        let code = size << 30 | 0x2900_0000 | u32::from(self.is_float) << 26 | u32::from(self.is_load) << 22;
        (scaled << self.scale == displacement && (-64..64).contains(&scaled))
            .then_some(code | (scaled as u32 & 0x7f) << 15)
    }

    /// The template of a load from a label.
    pub fn literal(self) -> u32 {
        (u32::from(self.scale) - 2) << 30 | 0x1800_0000 | u32::from(self.is_float) << 26
    }
}

/// An update that is also a full fence.
#[derive(Copy, Clone, Debug)]
pub enum Update {
    Exchange,
    Add,
    ClearBits,
}

// These take a size. The register of an exclusive store's status, and an update's operand, go in `Rm`.
const LDAR: u32 = 0x08df_fc00;
const STLR: u32 = 0x089f_fc00;
const LDAXR: u32 = 0x085f_fc00;
const STLXR: u32 = 0x0800_fc00;
const CASAL: u32 = 0x08e0_fc00;
const LDADDAL: u32 = 0x38e0_0000;
const LDCLRAL: u32 = 0x38e0_1000;
const SWPAL: u32 = 0x38e0_8000;
/// `prfm pstl1keep`, of a base and an index.
pub const PREFETCH_FOR_STORE: u32 = 0xf8a0_6810;

fn sized(template: u32, width: Width) -> u32 {
    template | (width as u32) << 30
}

impl Encoder {
    #[inline(always)]
    pub fn access(&mut self, access: Access, register: u8, memory: Memory) {
        match memory {
            Memory { base: Some(base), index: None, displacement, .. }
                if let Some(template) = access.displaced(displacement) =>
            {
                self.emit(template, [register, base])
            }
            Memory { base: Some(base), index: Some(index), shift, displacement: 0 }
                if let Some(template) = access.indexed(shift) =>
            {
                self.emit(template, [register, base, index])
            }
            _ => self.access_by_scratch(access, register, memory),
        }
    }

    fn access_by_scratch(&mut self, access: Access, register: u8, memory: Memory) {
        let candidates = [memory.displacement, memory.displacement & 0xfff, 0];
        let near = candidates.into_iter().find_map(|it| Some((it, access.displaced(it)?)));
        let (displacement, template) = near.expect("every access takes a bare base");
        let base = self.in_register(Memory { displacement: memory.displacement - displacement, ..memory });
        self.emit(template, [register, base]);
    }

    pub fn compute_address(&mut self, to: u8, Memory { base, index, shift, displacement }: Memory) {
        let sum = match (base, index) {
            (None, None) => return self.mov_constant(to, i64::from(displacement) as u64),
            (Some(only), None) => return self.add_constant(W64, to, only, displacement.into()),
            (None, Some(index)) => with_registers(Shift::Left.by(W64, shift.into()), &[to, index]),
            (Some(SP), Some(index)) => with_registers(Arithmetic::Add.on_stack_pointer(shift), &[to, SP, index]),
            (Some(base), Some(index)) => {
                with_registers(Arithmetic::Add.shifted(W64, Shift::Left, shift.into()), &[to, base, index])
            }
        };
        self.word(sum);
        if displacement != 0 {
            self.add_constant(W64, to, to, displacement.into());
        }
    }

    /// A register that has the address.
    fn in_register(&mut self, memory: Memory) -> u8 {
        if let Memory { base: Some(base), index: None, displacement: 0, .. } = memory {
            return base;
        }
        self.compute_address(ADDRESS_SCRATCH, memory);
        ADDRESS_SCRATCH
    }

    pub fn access_pair(&mut self, access: Access, registers: [u8; 2], base: u8, displacement: i32) {
        self.access_pair_at(access, registers, Memory::based(base, displacement as u32));
    }

    pub fn access_pair_at(&mut self, access: Access, [first, second]: [u8; 2], memory: Memory) {
        let displacement = if access.paired(memory.displacement).is_some() { memory.displacement } else { 0 };
        let base = self.in_register(Memory { displacement: memory.displacement - displacement, ..memory });
        self.emit(
            access.paired(displacement).expect("the registers are of a size that pairs"),
            [first, base, 0, second],
        );
    }

    pub fn push_pair(&mut self, [first, second]: [u8; 2]) {
        self.emit(0xa9bf_0000, [first, SP, 0, second]);
    }

    pub fn pop_pair(&mut self, [first, second]: [u8; 2]) {
        self.emit(0xa8c1_0000, [first, SP, 0, second]);
    }

    pub fn load_acquire(&mut self, width: Width, to: u8, memory: Memory) {
        let base = self.in_register(memory);
        self.emit(sized(LDAR, width), [to, base]);
    }

    pub fn store_release(&mut self, width: Width, from: u8, memory: Memory) {
        let base = self.in_register(memory);
        self.emit(sized(STLR, width), [from, base]);
    }

    /// Leaves what memory held in `VALUE_SCRATCH`.
    pub fn compare_and_swap(&mut self, width: Width, memory: Memory, expected: u8, new: u8) {
        let base = self.in_register(memory);
        if self.has_lse {
            self.mov(width, VALUE_SCRATCH, expected);
            return self.emit(sized(CASAL, width), [new, base, VALUE_SCRATCH]);
        }
        let again = self.offset();
        self.emit(sized(LDAXR, width), [VALUE_SCRATCH, base]);
        self.with_register(Arithmetic::Compare, width, ZR, VALUE_SCRATCH, expected);
        self.unless(Branch::on(Flag::NOT_EQUAL), |code| code.store_exclusive(width, new, base, again));
        self.word(DMB_ISH);
    }

    /// Leaves what memory held in `old`, which is none of the other registers. Destroys `CONSTANT_SCRATCH` and `VALUE_SCRATCH`.
    pub fn update(&mut self, update: Update, width: Width, memory: Memory, operand: u8, old: u8) {
        let base = self.in_register(memory);
        let (instruction, operation) = match update {
            Update::Exchange => (SWPAL, None),
            Update::Add => (LDADDAL, Some(Arithmetic::Add.registers(width))),
            Update::ClearBits => (LDCLRAL, Some(Arithmetic::And.registers(width) | INVERTED)),
        };
        if self.has_lse {
            return self.emit(sized(instruction, width), [old, base, operand]);
        }
        let again = self.offset();
        self.emit(sized(LDAXR, width), [old, base]);
        operation.inspect(|&template| self.emit(template, [VALUE_SCRATCH, old, operand]));
        self.store_exclusive(width, operation.map_or(operand, |_| VALUE_SCRATCH), base, again);
        // A later access could pass the store.
        self.word(DMB_ISH);
    }

    fn store_exclusive(&mut self, width: Width, from: u8, base: u8, again: u32) {
        self.emit(sized(STLXR, width), [from, base, CONSTANT_SCRATCH]);
        self.branch_back(Branch::if_zero(W32, CONSTANT_SCRATCH).negated(), again);
    }
}
