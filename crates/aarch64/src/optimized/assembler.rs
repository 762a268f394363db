//! Collects machine code and links it.
//!
//! Each branch and each padding first takes one word. [`Assembler::finish`] gives the paddings their sizes, and makes two instructions
//! of each test of a bit whose target is too far.

use crate::encoder::{B, BL, Branch, Encoder, NOP, reaches, with_distance};
use longship_codegen::assembler::Label;
use longship_codegen::assembler::Test;
use longship_codegen::optimized::emit::LabelAssembler;
use longship_compiler::interface::{Relocation, Stub, Symbol};
use std::ops::{Deref, DerefMut};

/// What becomes of a word.
#[derive(Copy, Clone)]
enum Fixup {
    /// An instruction with the distance to a label.
    Reference {
        target: Label,
        is_far: bool,
    },
    Distance {
        from: Label,
        to: Label,
    },
    Padding {
        alignment: u32,
    },
}

/// Its other instructions are those of [`Encoder`]. A place is the index of a word.
#[derive(Default)]
pub struct Assembler {
    code: Encoder,
    labels: Vec<Option<usize>>,
    fixups: Vec<(usize, Fixup)>,
    symbols: Vec<(usize, Symbol)>,
    veneers: Vec<(Stub, Label)>,
}

impl Deref for Assembler {
    type Target = Encoder;

    fn deref(&self) -> &Encoder {
        &self.code
    }
}

impl DerefMut for Assembler {
    fn deref_mut(&mut self) -> &mut Encoder {
        &mut self.code
    }
}

impl LabelAssembler for Assembler {
    fn label(&mut self) -> Label {
        self.labels.push(None);
        Label(self.labels.len() as u32 - 1)
    }

    fn bind(&mut self, label: Label) {
        self.labels[label.0 as usize] = Some(self.words.len());
    }

    fn is_bound(&self, label: Label) -> bool {
        self.labels[label.0 as usize].is_some()
    }

    fn jump(&mut self, target: Label) {
        self.refer(B, target);
    }

    fn jump_on(&mut self, test: Test, target: Label) {
        let branch = self.prepare(test);
        self.refer(branch.0, target);
    }

    fn align(&mut self, alignment: u32) {
        self.fix_later(NOP, Fixup::Padding { alignment });
    }

    fn call_stub(&mut self, stub: Stub) {
        self.branch_to_stub(BL, stub);
    }

    fn jump_to_stub(&mut self, stub: Stub) {
        self.branch_to_stub(B, stub);
    }
}

/// Finished code.
pub struct Linked {
    pub bytes: Vec<u8>,
    pub relocations: Vec<Relocation>,
    /// By label, for those that are bound.
    pub offsets: Vec<Option<u32>>,
}

impl Assembler {
    fn fix_later(&mut self, word: u32, fixup: Fixup) {
        self.fixups.push((self.code.words.len(), fixup));
        self.word(word);
    }

    /// Emits a branch, an `adr` or the load of a literal.
    pub fn refer(&mut self, word: u32, target: Label) {
        self.fix_later(word, Fixup::Reference { target, is_far: false });
    }

    /// An entry of a jump table.
    pub fn distance(&mut self, from: Label, to: Label) {
        self.fix_later(0, Fixup::Distance { from, to });
    }

    /// Says that the next instructions stand for a symbol, in the form that [`crate::relocation::link`] expects.
    pub fn relocate(&mut self, symbol: Symbol) {
        self.symbols.push((self.code.words.len(), symbol));
    }

    /// Code that goes to the stub, however far that is.
    pub fn veneer_of(&mut self, stub: Stub) -> Label {
        if let Some(&(_, label)) = self.veneers.iter().find(|veneer| veneer.0 == stub) {
            return label;
        }
        let label = self.label();
        self.veneers.push((stub, label));
        label
    }

    fn branch_to_stub(&mut self, word: u32, stub: Stub) {
        let veneer = self.veneer_of(stub);
        self.relocate(Symbol::Stub(stub));
        self.refer(word, veneer);
    }

    pub fn emit_veneers(&mut self) {
        for (stub, label) in std::mem::take(&mut self.veneers) {
            self.bind(label);
            self.relocate(Symbol::Stub(stub));
            self.veneer();
        }
    }

    /// The offset of each word, and of the end.
    fn offsets(&self) -> Vec<u32> {
        let (mut offsets, mut fixups, mut offset) = (vec![0], self.fixups.iter().peekable(), 0u32);
        for index in 0..self.words.len() {
            offset = match fixups.next_if(|fixup| fixup.0 == index) {
                Some(&(_, Fixup::Padding { alignment })) => offset.next_multiple_of(alignment),
                Some((_, Fixup::Reference { is_far: true, .. })) => offset + 8,
                _ => offset + 4,
            };
            offsets.push(offset);
        }
        offsets
    }

    /// Lengthens the tests of bits that do not reach until all do. None shrinks again, so this ends.
    fn settle(&mut self) -> Vec<u32> {
        loop {
            let (offsets, mut all_reach) = (self.offsets(), true);
            for (index, fixup) in &mut self.fixups {
                if let Fixup::Reference { target, is_far: is_far @ false } = fixup {
                    let (word, target) =
                        (self.code.words[*index], self.labels[target.0 as usize].expect("a label in use is bound"));
                    *is_far = Branch(word).tests_bit()
                        && !reaches(word, offsets[target].wrapping_sub(offsets[*index]) as i32);
                    all_reach &= !*is_far;
                }
            }
            if all_reach {
                return offsets;
            }
        }
    }

    /// The code is wrong if it is longer than `Backend::MAX_CODE_SIZE`.
    pub fn finish(mut self) -> Linked {
        let offsets = self.settle();
        let labels: Vec<_> = self.labels.iter().map(|place| place.map(|index| offsets[index])).collect();
        let offset_of = |label: Label| labels[label.0 as usize].expect("a label in use is bound");
        let (mut code, mut fixups) = (Encoder::default(), self.fixups.iter().peekable());
        for (index, &word) in self.code.words.iter().enumerate() {
            let refer = |code: &mut Encoder, word, target| {
                code.word(with_distance(word, offset_of(target).wrapping_sub(code.offset()) as i32))
            };
            match fixups.next_if(|fixup| fixup.0 == index).map(|fixup| fixup.1) {
                None => code.word(word),
                Some(Fixup::Reference { target, is_far: false }) => refer(&mut code, word, target),
                Some(Fixup::Reference { target, is_far: true }) => {
                    code.word(with_distance(Branch(word).negated().0, 8));
                    refer(&mut code, B, target);
                }
                Some(Fixup::Distance { from, to }) => code.word(offset_of(to).wrapping_sub(offset_of(from))),
                Some(Fixup::Padding { .. }) => code.words.resize(offsets[index + 1] as usize / 4, NOP),
            }
        }
        let relocations =
            self.symbols.iter().map(|&(index, symbol)| Relocation { offset: offsets[index], symbol }).collect();
        Linked { bytes: code.into_bytes(), relocations, offsets: labels }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn test_of_a_bit_over(words: usize) -> String {
        let mut assembler = Assembler::default();
        let end = assembler.label();
        assembler.refer(Branch::if_clear(3, 5).0, end);
        assembler.words.resize(1 + words, NOP);
        assembler.bind(end);
        crate::disassemble::disassemble(&assembler.finish().bytes[..8], 0)
    }

    #[test]
    fn a_test_of_a_bit_is_one_instruction_exactly_while_it_reaches() {
        assert_eq!(test_of_a_bit_over(8190), "0x0000  tbz w5, #0x3, 0x7ffc\n0x0004  nop\n");
        assert_eq!(test_of_a_bit_over(8191), "0x0000  tbnz w5, #0x3, 0x8\n0x0004  b 0x8004\n");
    }
}
