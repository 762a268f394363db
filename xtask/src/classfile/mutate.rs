//! Damages a class file. Most mutations keep its framing, so that the damage reaches the code behind the first checks.

use super::layout::{Layout, MethodLayout, UTF8_TAG, word_at};
use fastrand::Rng;

const GOTO: u8 = 0xA7;
const JSR: u8 = 0xA8;
const RET: u8 = 0xA9;
const ASTORE: u8 = 0x3A;
const MAJOR_VERSION: usize = 6;
const POOL_COUNT: usize = 8;
/// The last class-file version that may have subroutines.
const SUBROUTINE_VERSION: u16 = 49;

struct Mutant<'a> {
    layout: &'a Layout,
    bytes: Vec<u8>,
    random: &'a mut Rng,
    /// All mutations of code go to one method, so that they meet.
    method: Option<&'a MethodLayout>,
}

/// These keep every offset valid. One that finds nothing to change returns `None`.
const IN_PLACE: &[fn(&mut Mutant) -> Option<()>] = &[
    |m| m.change_any_byte(),
    |m| m.change_member_word(),
    |m| m.change_version(),
    |m| m.change_constant(),
    |m| m.change_frame_size(),
    |m| m.change_opcode(),
    |m| m.change_operand(),
    |m| m.copy_instruction(),
    |m| m.redirect_branch(),
    |m| m.add_subroutine(),
    |m| m.change_handler(),
];

pub fn mutate(layout: &Layout, random: &mut Rng) -> Vec<u8> {
    let method = random.choice(&layout.methods);
    let mut mutant = Mutant { layout, bytes: layout.bytes.clone(), random, method };
    for _ in 0..mutant.random.u8(1..=3) {
        while IN_PLACE[mutant.random.usize(..IN_PLACE.len())](&mut mutant).is_none() {}
    }
    match mutant.random.u8(..20) {
        0 => mutant.bytes.truncate(mutant.random.usize(..layout.bytes.len())),
        1..5 => _ = mutant.respell_text(),
        _ => {}
    }
    mutant.bytes
}

impl Mutant<'_> {
    fn write(&mut self, offset: usize, bytes: &[u8]) -> Option<()> {
        self.bytes.get_mut(offset..offset + bytes.len()).map(|place| place.copy_from_slice(bytes))
    }

    /// Makes a count, a length, a set of flags or a pool index slightly or wildly wrong.
    fn change_word(&mut self, offset: usize) -> Option<()> {
        let (old, pool_count) = (word_at(&self.bytes, offset), word_at(&self.layout.bytes, POOL_COUNT));
        let new = match self.random.u8(..5) {
            0 => self.random.choice([0, 1, 0xFF, 0x7FFF, 0x8000, 0xFFFF, pool_count])?,
            1 => old.wrapping_add_signed(self.random.i16(-2..=2)),
            2 => old ^ (1 << self.random.u8(..16)),
            _ => self.random.u16(..pool_count),
        };
        self.write(offset, &new.to_be_bytes())
    }

    fn instruction(&mut self) -> Option<usize> {
        self.random.choice(&self.method?.instructions).copied()
    }

    fn change_any_byte(&mut self) -> Option<()> {
        let (offset, byte) = (self.random.usize(..self.bytes.len()), self.random.u8(..));
        self.write(offset, &[byte])
    }

    fn change_member_word(&mut self) -> Option<()> {
        let offset = self.random.usize(self.layout.pool_end()..self.bytes.len() - 1);
        self.change_word(offset)
    }

    fn change_version(&mut self) -> Option<()> {
        let version = self.random.u16(44..=70);
        self.write(MAJOR_VERSION, &version.to_be_bytes())
    }

    /// Gives an entry the tag of another of its size, or has it refer to another entry.
    fn change_constant(&mut self) -> Option<()> {
        let entry = self.random.choice(&self.layout.constants).filter(|it| self.layout.bytes[it.start] != UTF8_TAG)?;
        let tags: &[u8] = match entry.len() {
            3 => &[7, 8, 16, 19, 20],
            5 => &[3, 4, 9, 10, 11, 12, 17, 18],
            _ => &[],
        };
        match self.random.choice(tags).filter(|_| self.random.bool()) {
            Some(&tag) => self.write(entry.start, &[tag]),
            None => {
                let offset = self.random.choice([entry.start + 1, entry.end - 2])?;
                self.change_word(offset)
            }
        }
    }

    fn change_frame_size(&mut self) -> Option<()> {
        let offset = self.method?.code.start - self.random.choice([6, 8])?;
        self.change_word(offset)
    }

    fn change_opcode(&mut self) -> Option<()> {
        let offset = self.instruction()?;
        // Neighbouring opcodes mostly have the same operands.
        let neighbour = self.bytes[offset].wrapping_add_signed(self.random.i8(-4..=4));
        let opcode = if self.random.bool() { neighbour } else { self.random.u8(..=0xCA) };
        self.write(offset, &[opcode])
    }

    fn change_operand(&mut self) -> Option<()> {
        // A switch has operands far from its opcode.
        let is_switch = |offset: &&usize| matches!(self.layout.bytes[**offset], 0xAA | 0xAB);
        let offset = match self.method?.instructions.iter().find(is_switch) {
            Some(switch) if self.random.bool() => switch + self.random.usize(1..24),
            _ => self.instruction()? + 1,
        };
        (offset + 1 < self.method?.code.end).then_some(())?;
        self.change_word(offset)
    }

    fn copy_instruction(&mut self) -> Option<()> {
        let (from, to) = (self.instruction()?, self.instruction()?);
        self.replace_instructions(to, &self.layout.bytes[from..self.next_boundary(from + 1)?])
    }

    fn next_boundary(&self, offset: usize) -> Option<usize> {
        let method = self.method?;
        method.instructions.iter().copied().chain([method.code.end]).filter(|&start| start >= offset).min()
    }

    /// Overwrites whole instructions, with `nop` for what is left of the last.
    fn replace_instructions(&mut self, offset: usize, code: &[u8]) -> Option<()> {
        let end = self.next_boundary(offset + code.len())?;
        self.bytes[offset..end].fill(0);
        self.write(offset, code)
    }

    fn write_branch(&mut self, opcode: u8, from: usize, to: usize) -> Option<()> {
        let [high, low] = (to.wrapping_sub(from) as u16).to_be_bytes();
        self.replace_instructions(from, &[opcode, high, low])
    }

    fn redirect_branch(&mut self) -> Option<()> {
        let (from, to) = (self.instruction()?, self.instruction()?);
        let opcode = Some(self.bytes[from]).filter(|opcode| matches!(opcode, 0x99..=GOTO | 0xC6 | 0xC7));
        self.write_branch(opcode.unwrap_or(GOTO), from, to)
    }

    fn add_subroutine(&mut self) -> Option<()> {
        let (call, entry, exit, slot) =
            (self.instruction()?, self.instruction()?, self.instruction()?, self.random.u8(..3));
        self.write(MAJOR_VERSION, &SUBROUTINE_VERSION.to_be_bytes())?;
        self.replace_instructions(entry.min(exit), &[ASTORE, slot])?;
        self.replace_instructions(entry.max(exit), &[RET, slot])?;
        self.write_branch(JSR, call, entry.min(exit))
    }

    /// Moves the start, the end or the target of a handler to another instruction.
    fn change_handler(&mut self) -> Option<()> {
        let method = self.method?;
        let row = method.code.end + 2 + 8 * self.random.choice(0..method.handler_count)?;
        let (offset, bci) = (row + 2 * self.random.usize(..3), self.instruction()? - method.code.start);
        self.write(offset, &(bci as u16).to_be_bytes())
    }

    /// Edits a name or a descriptor, or swaps it for another, which renames attributes too. This moves what follows.
    fn respell_text(&mut self) -> Option<()> {
        let original = &self.layout.bytes;
        let texts: Vec<_> = self.layout.constants.iter().filter(|entry| original[entry.start] == UTF8_TAG).collect();
        let entry = *self.random.choice(&texts)?;
        let source = if self.random.u8(..3) == 0 { *self.random.choice(&texts)? } else { entry };
        let mut text = original[source.start + 3..source.end].to_vec();
        if source == entry {
            let start = self.random.usize(..=text.len());
            let end = text.len().min(start + self.random.usize(..3));
            let byte = *self.random.choice(b"[();/.<>LVJDI\0\x80\xC0\xE0\xED\xF0")?;
            text.splice(start..end, std::iter::repeat_n(byte, self.random.choice([0, 1, 1, 1, 2, 128, 255, 256])?));
        }
        let length = u16::try_from(text.len()).ok()?.to_be_bytes();
        self.bytes.splice(entry.start + 1..entry.end, length.into_iter().chain(text));
        Some(())
    }
}
