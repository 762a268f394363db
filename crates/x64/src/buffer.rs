//! A code buffer for tier 0 and the stubs, which are written in one pass and need only the simplest labels.

pub(crate) use crate::flag::Flag;
use dynasmrt::{AssemblyOffset, DynasmApi};
use longship_abi::{Encoding, header, hub, thread};

/// Assembles x86-64 instructions into a [`Buffer`].
macro_rules! asm {
    ($buffer:expr; $($instructions:tt)*) => {
        dynasmrt::dynasm!($buffer; .arch x64; $($instructions)*)
    };
}
pub(crate) use asm;

pub(crate) const RAX: u8 = 0;
pub(crate) const RCX: u8 = 1;
pub(crate) const RDX: u8 = 2;
pub(crate) const RBX: u8 = 3;
pub(crate) const RSP: u8 = 4;
pub(crate) const RDI: u8 = 7;
pub(crate) const R10: u8 = 10;
pub(crate) const R11: u8 = 11;

/// A short forward jump whose target is yet to come.
#[must_use]
pub(crate) struct Skip(usize);

/// Code that is assembled for address 0.
#[derive(Default)]
pub(crate) struct Buffer {
    pub bytes: Vec<u8>,
    /// See [`crate::convention::relocate`].
    pub relocations: Vec<u32>,
}

impl Buffer {
    pub fn here(&self) -> u32 {
        self.bytes.len() as u32
    }

    /// Turns a compressed reference, which is zero-extended, into an address.
    pub fn decompress(&mut self, register: u8, encoding: Encoding) {
        asm!(self; shl Rq(register), encoding.shift as i8);
        if encoding.base != 0 {
            let is_null = self.skip_if(Flag::Equal);
            asm!(self; or Rq(register), [r15 + thread::HEAP_BASE as i32]);
            self.land(is_null);
        }
    }

    pub fn skip_if(&mut self, flag: Flag) -> Skip {
        self.bytes.extend([0x70 + flag as u8, 0]);
        Skip(self.bytes.len())
    }

    pub fn skip(&mut self) -> Skip {
        self.bytes.extend([0xEB, 0]);
        Skip(self.bytes.len())
    }

    pub fn land(&mut self, Skip(from): Skip) {
        let distance = i8::try_from(self.bytes.len() - from).expect("a skip is short");
        self.bytes[from - 1] = distance as u8;
    }

    fn displacement_to(&mut self, target: u32) {
        let next = self.here() + 4;
        self.bytes.extend(target.wrapping_sub(next).to_le_bytes());
    }

    /// Jumps to an offset in this buffer. Returns the place of the displacement, for [`Buffer::retarget`].
    pub fn jump(&mut self, target: u32) -> u32 {
        self.bytes.push(0xE9);
        self.displacement_to(target);
        self.here() - 4
    }

    /// Calls an offset in this buffer.
    pub fn call(&mut self, target: u32) {
        self.bytes.push(0xE8);
        self.displacement_to(target);
    }

    pub fn jump_if(&mut self, flag: Flag, target: u32) -> u32 {
        self.bytes.extend([0x0F, 0x80 + flag as u8]);
        self.displacement_to(target);
        self.here() - 4
    }

    pub fn retarget(&mut self, displacement: u32, target: u32) {
        let field = &mut self.bytes[displacement as usize..][..4];
        field.copy_from_slice(&target.wrapping_sub(displacement + 4).to_le_bytes());
    }

    pub fn call_outside(&mut self, address: u32) {
        self.bytes.push(0xE8);
        self.relocations.push(self.here());
        self.displacement_to(address);
    }

    pub fn jump_outside_if(&mut self, flag: Flag, address: u32) {
        let displacement = self.jump_if(flag, address);
        self.relocations.push(displacement);
    }

    /// `mov` of 64 bits between a register and `[rsp + offset]`, the commonest instruction, in its shortest form.
    fn move_with_stack(&mut self, opcode: u8, register: u8, offset: u32) {
        let (prefix, operand) = (0x48 | (register >> 3) << 2, (register & 7) << 3 | RSP);
        match i8::try_from(offset) {
            Ok(short) => self.bytes.extend([prefix, opcode, 0x40 | operand, 0x24, short as u8]),
            Err(_) => {
                self.bytes.extend([prefix, opcode, 0x80 | operand, 0x24]);
                self.bytes.extend(offset.to_le_bytes());
            }
        }
    }

    pub fn load(&mut self, register: u8, offset: u32) {
        self.move_with_stack(0x8B, register, offset);
    }

    pub fn store(&mut self, offset: u32, register: u8) {
        self.move_with_stack(0x89, register, offset);
    }

    /// Puts the address of `object`'s hub in `target`. Faults if the object is null.
    pub fn load_hub(&mut self, target: u8, object: u8) {
        asm!(self
            ; mov Rd(target), [BYTE Rq(object) + 4]
            ; shr Rd(target), (header::CLASS_SHIFT - 32) as i8
            ; shl Rd(target), hub::ALIGN_SHIFT as i8
        );
    }
}

impl Extend<u8> for Buffer {
    fn extend<T: IntoIterator<Item = u8>>(&mut self, bytes: T) {
        self.bytes.extend(bytes);
    }
}

impl<'a> Extend<&'a u8> for Buffer {
    fn extend<T: IntoIterator<Item = &'a u8>>(&mut self, bytes: T) {
        self.bytes.extend(bytes);
    }
}

impl DynasmApi for Buffer {
    fn offset(&self) -> AssemblyOffset {
        AssemblyOffset(self.bytes.len())
    }

    fn push(&mut self, byte: u8) {
        self.bytes.push(byte);
    }

    fn align(&mut self, alignment: usize, with: u8) {
        self.bytes.resize(self.bytes.len().next_multiple_of(alignment), with);
    }
}
