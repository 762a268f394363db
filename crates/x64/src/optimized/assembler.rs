//! Collects machine code and links it.
//!
//! Straight-line bytes go into an [`Encoder`]. Jumps and padding have no size until all code is known, so they are
//! kept aside as *gaps* and put in by [`Assembler::finish`], which makes every jump as short as it can be.

use crate::encoder::{Encoder, Flag, Label, Operand};
use longship_codegen::assembler::Test;
use longship_codegen::optimized::emit::LabelAssembler;
use longship_compiler::interface::{Relocation, Stub, Symbol};
use std::ops::{Deref, DerefMut};

/// A place, by the straight-line bytes and the gaps that come before it.
#[derive(Copy, Clone)]
struct Mark {
    bytes: u32,
    gaps: u32,
}

struct Gap {
    /// The straight-line bytes that come before it.
    bytes: u32,
    filler: Filler,
}

#[derive(Copy, Clone)]
enum Filler {
    Jump { flag: Option<Flag>, target: Label, is_short: bool },
    Padding { alignment: u32 },
}

impl Filler {
    fn size(self, offset: u32) -> u32 {
        match self {
            Self::Jump { is_short: true, .. } => 2,
            Self::Jump { flag: None, .. } => 5,
            Self::Jump { flag: Some(_), .. } => 6,
            Self::Padding { alignment } => offset.next_multiple_of(alignment) - offset,
        }
    }
}

/// What a field holds. It has 32 bits, unless it is for a symbol that needs more.
#[derive(Copy, Clone)]
enum Field {
    /// The distance from the field's end to a label.
    Relative(Label),
    Distance {
        from: Label,
        to: Label,
    },
    /// What only the code's installation can tell.
    External(Symbol),
}

/// Its other instructions are those of [`Encoder`].
#[derive(Default)]
pub struct Assembler {
    code: Encoder,
    labels: Vec<Option<Mark>>,
    gaps: Vec<Gap>,
    fields: Vec<(Mark, Field)>,
    /// The labels that stand for places outside the code, in ascending order.
    external_labels: Vec<(Label, Symbol)>,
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
        self.labels[label.0 as usize] = Some(self.mark());
    }

    fn is_bound(&self, label: Label) -> bool {
        self.labels[label.0 as usize].is_some()
    }

    fn jump(&mut self, target: Label) {
        self.gap(Filler::Jump { flag: None, target, is_short: true });
    }

    fn jump_on(&mut self, test: Test, target: Label) {
        let flag = self.code.set_flags(test);
        self.jump_if(flag, target);
    }

    fn align(&mut self, alignment: u32) {
        self.gap(Filler::Padding { alignment });
    }

    fn call_stub(&mut self, stub: Stub) {
        self.code.call_relative(0);
        self.fill_later(Field::External(Symbol::Stub(stub)));
    }

    fn jump_to_stub(&mut self, stub: Stub) {
        self.code.jmp_near(None, 0);
        self.fill_later(Field::External(Symbol::Stub(stub)));
    }
}

/// Finished code.
pub struct Linked {
    pub bytes: Vec<u8>,
    pub relocations: Vec<Relocation>,
    pub offsets: Offsets,
}

/// Where the labels ended up.
pub struct Offsets {
    labels: Vec<Option<Mark>>,
    /// The total size of the first `n` gaps.
    growth: Vec<u32>,
}

impl Offsets {
    pub fn of(&self, label: Label) -> u32 {
        self.of_mark(self.labels[label.0 as usize].expect("a label in use is bound"))
    }

    fn of_mark(&self, mark: Mark) -> u32 {
        mark.bytes + self.growth[mark.gaps as usize]
    }
}

impl Assembler {
    pub fn jump_if(&mut self, flag: Flag, target: Label) {
        self.gap(Filler::Jump { flag: Some(flag), target, is_short: true });
    }

    /// The word that a symbol names.
    pub fn word_at(&mut self, symbol: Symbol) -> Operand {
        let label = self.label();
        self.external_labels.push((label, symbol));
        Operand::At(label)
    }

    /// Says that the immediate which ends the last instruction stands for a symbol.
    pub fn relocate_immediate(&mut self, symbol: Symbol) {
        let size = if let Symbol::Header(_) = symbol { 8 } else { 4 };
        self.fields.push((Mark { bytes: self.code.offset() - size, ..self.mark() }, Field::External(symbol)));
    }

    /// An entry of a jump table.
    pub fn distance(&mut self, from: Label, to: Label) {
        self.code.data(&[0; 4]);
        self.fill_later(Field::Distance { from, to });
    }

    fn mark(&self) -> Mark {
        Mark { bytes: self.code.offset(), gaps: self.gaps.len() as u32 }
    }

    fn gap(&mut self, filler: Filler) {
        self.gaps.push(Gap { bytes: self.mark().bytes, filler });
    }

    /// For the last four bytes.
    fn fill_later(&mut self, field: Field) {
        self.fields.push((Mark { bytes: self.code.offset() - 4, ..self.mark() }, field));
    }

    pub fn finish(self) -> Linked {
        let Self { code: straight, labels, mut gaps, mut fields, external_labels } = self;
        let offsets = size_gaps(&mut gaps, labels);

        let mut code = Encoder::default();
        code.bytes.reserve(straight.bytes.len() + offsets.growth[gaps.len()] as usize);
        let mut copied = 0;
        for gap in &gaps {
            code.data(&straight.bytes[copied..gap.bytes as usize]);
            copied = gap.bytes as usize;
            fill(&mut code, gap.filler, &offsets);
        }
        code.data(&straight.bytes[copied..]);
        let mut bytes = code.bytes;

        for (at, label) in straight.label_fields {
            let mark = Mark { bytes: at, gaps: gaps.partition_point(|gap| gap.bytes <= at) as u32 };
            let external = external_labels.binary_search_by_key(&label.0, |(label, _)| label.0);
            fields.push((
                mark,
                external.map_or(Field::Relative(label), |index| Field::External(external_labels[index].1)),
            ));
        }
        let mut relocations = Vec::new();
        for (mark, field) in fields {
            let at = offsets.of_mark(mark);
            let (from, to) = match field {
                Field::Relative(label) => (at + 4, offsets.of(label)),
                Field::Distance { from, to } => (offsets.of(from), offsets.of(to)),
                Field::External(symbol) => {
                    relocations.push(Relocation { offset: at, symbol });
                    continue;
                }
            };
            bytes[at as usize..][..4].copy_from_slice(&to.wrapping_sub(from).to_le_bytes());
        }
        Linked { bytes, relocations, offsets }
    }
}

/// Lengthens the jumps that do not reach until all do. No jump shrinks again, so this ends.
fn size_gaps(gaps: &mut [Gap], labels: Vec<Option<Mark>>) -> Offsets {
    let mut offsets = Offsets { labels, growth: vec![0; gaps.len() + 1] };
    loop {
        for (index, gap) in gaps.iter().enumerate() {
            let before = offsets.growth[index];
            offsets.growth[index + 1] = before + gap.filler.size(gap.bytes + before);
        }
        let mut all_reach = true;
        for (gap, growth) in gaps.iter_mut().zip(&offsets.growth[1..]) {
            if let Filler::Jump { target, is_short: is_short @ true, .. } = &mut gap.filler {
                let distance = offsets.of(*target).wrapping_sub(gap.bytes + growth) as i32;
                *is_short = i8::try_from(distance).is_ok();
                all_reach &= *is_short;
            }
        }
        if all_reach {
            return offsets;
        }
    }
}

fn fill(code: &mut Encoder, filler: Filler, offsets: &Offsets) {
    let size = filler.size(code.offset());
    let end = code.offset() + size;
    let distance_to = |target| offsets.of(target).wrapping_sub(end) as i32;
    match filler {
        Filler::Jump { flag, target, is_short: true } => code.jmp_short(flag, distance_to(target) as i8),
        Filler::Jump { flag, target, is_short: false } => code.jmp_near(flag, distance_to(target)),
        Filler::Padding { .. } => code.nops(size as usize),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn jump_over(skipped: usize) -> Vec<u8> {
        let mut assembler = Assembler::default();
        let end = assembler.label();
        assembler.jump_if(Flag::Equal, end);
        assembler.nops(skipped);
        assembler.bind(end);
        assembler.finish().bytes
    }

    #[test]
    fn a_jump_is_short_exactly_while_it_reaches() {
        assert_eq!(jump_over(127)[..2], [0x74, 127]);
        assert_eq!(jump_over(128)[..6], [0x0f, 0x84, 128, 0, 0, 0]);
    }

    #[test]
    fn a_jump_that_grows_lengthens_the_jumps_across_it() {
        let mut assembler = Assembler::default();
        let (start, far) = (assembler.here(), assembler.label());
        assembler.jump(far);
        assembler.nops(124);
        assembler.jump(start);
        assembler.nops(100);
        assembler.align(32);
        assembler.bind(far);
        let linked = assembler.finish();
        assert_eq!(linked.offsets.of(far), 256);
        assert_eq!(linked.bytes[129..134], [0xe9, 0x7a, 0xff, 0xff, 0xff]);
    }
}
