//! Seeded random input: nothing may panic, and the analyses must agree with their plain definitions.

use super::{decode, sample_class};
use crate::builder::CodeSpec;
use crate::*;

struct Random(u64);

impl Random {
    fn below(&mut self, bound: usize) -> usize {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (self.0 >> 33) as usize % bound
    }
}

#[test]
fn damaged_classes_are_parsed_or_refused() {
    let original = sample_class().finish();
    let mut random = Random(1);
    let mut decoded = 0;
    for _ in 0..20_000 {
        let mut bytes = original.clone();
        for _ in 0..=random.below(3) {
            let bound = [8, 64, 256][random.below(3)];
            bytes[random.below(original.len())] = random.below(bound) as u8;
        }
        let (checked, trusted) = (ClassFile::parse(&bytes), ClassFile::parse_trusted(&bytes));
        assert!(checked.is_err() || trusted.is_ok());
        let Ok(class) = trusted else { continue };
        for method in &class.methods {
            annotation_types(method.details().annotations.unwrap_or_default(), &class.pool).for_each(drop);
            if let Ok(body) = Body::decode(method, &class.pool) {
                check_analyses(&body);
                decoded += 1;
            }
        }
    }
    assert!(decoded > 1000, "{decoded}");
}

#[test]
fn random_control_flow_is_analysed_exactly() {
    // Every piece is four bytes long and, but for subroutines, leaves the stack as it was.
    const PIECES: usize = 10;
    let mut random = Random(2);
    let mut decoded = 0;
    for _ in 0..20_000 {
        let mut bytes = Vec::new();
        for piece in 0..PIECES {
            let [high, low] = ((random.below(PIECES) as i16 - piece as i16) * 4 - 1).to_be_bytes();
            let slot = random.below(3) as u8;
            bytes.extend(match random.below(20) {
                0..3 => [0x03, 0x36, slot, 0],
                3..6 => [0x01, 0x3A, slot, 0],
                6..8 => [0x09, 0x37, slot, 0],
                8..11 => [0x15, slot, 0x57, 0],
                11..16 => [0x03, 0x99, high, low],
                16 => [0, 0xA7, high, low],
                17 => [0, 0xA8, high, low],
                18 => [0x3A, slot, 0xA9, slot],
                _ => [0, 0, 0, 0xB1],
            });
        }
        // A return, then a handler that resumes at one of the pieces.
        bytes.extend([0xB1, 0x57, 0xA7]);
        bytes.extend((-2 - 4 * random.below(PIECES) as i16).to_be_bytes());
        let start = 4 * random.below(PIECES) as u16;
        let handlers = &[[start, (start + 4 + 4 * random.below(3) as u16).min(41), 41, 0]];
        if let Ok(body) = decode("(I[I)V", CodeSpec { handlers, ..CodeSpec::new(4, 4, &bytes) }) {
            check_analyses(&body);
            decoded += 1;
        }
    }
    assert!(decoded > 1000, "{decoded}");
}

fn check_analyses(body: &Body) {
    let (liveness, kinds) = (Liveness::new(body), SlotKinds::new(body));
    let reachable: Vec<_> = body.positions().filter(|&position| body.stack_depth(position).is_some()).collect();
    let (live, frames) = (plain_liveness(body, &reachable), plain_frames(body, kinds.at(Position(0))));
    for position in reachable {
        let frame = kinds.at(position);
        assert_eq!(liveness.live_at(position), live[position.index()], "{position} in {body:?}");
        assert_eq!(frame.locals, frames[position.index()].as_ref().unwrap().locals, "{position} in {body:?}");
        assert_eq!(Some(frame.stack.len() as u16), body.stack_depth(position));
    }
}

fn plain_liveness(body: &Body, reachable: &[Position]) -> Vec<BitSet> {
    let mut live = vec![BitSet::new(body.max_locals.into()); body.instructions.len()];
    loop {
        let before = live.clone();
        for &position in reachable.iter().rev() {
            let mut set = BitSet::new(body.max_locals.into());
            body.successors(position).for_each(|next| set.union_with(&live[next.index()]));
            match body[position] {
                Instruction::Load(_, slot) | Instruction::Increment(slot, _) => set.insert(slot.into()),
                Instruction::Store(kind, slot) => (slot..slot + kind.slots()).for_each(|s| set.remove(s.into())),
                _ => {}
            }
            body.handlers_at(position).for_each(|handler| set.union_with(&live[handler.target.index()]));
            live[position.index()] = set;
        }
        if live == before {
            return live;
        }
    }
}

fn plain_frames(body: &Body, entry: Frame) -> Vec<Option<Frame>> {
    let mut frames: Vec<Option<Frame>> = vec![None; body.instructions.len()];
    let mut pending = vec![(Position(0), entry)];
    while let Some((position, mut frame)) = pending.pop() {
        if let Some(known) = &frames[position.index()] {
            frame.locals = frame.locals.iter().zip(&known.locals).map(|(a, b)| a.filter(|_| a == b)).collect();
            if frame.locals == known.locals {
                continue;
            }
        }
        frames[position.index()] = Some(frame.clone());
        let caught = Frame { locals: frame.locals.clone(), stack: vec![Some(Kind::Reference)] };
        pending.extend(body.handlers_at(position).map(|handler| (handler.target, caught.clone())));
        frame.apply(body[position]);
        pending.extend(body.successors(position).map(|next| (next, frame.clone())));
    }
    frames
}
