//! Which frame has locked which object. Locks belong to the thread, so this is worked out from the code.

use super::described;
use super::{Activation, Frame};
use crate::code::CodeKind;
use crate::{JavaFrame, Method};
use longship_classfile::{Body, Instruction, Kind, Position};
use longship_compiler::interface::{Constant, Location, Site, Value};

/// The locals with the objects of the `synchronized` blocks around a position, innermost first. Compilers give each block a
/// handler for all exceptions that starts by unlocking its object, perhaps after storing the exception.
fn lock_locals(body: &Body, position: Position) -> Vec<u16> {
    let handlers = body.handlers.iter().filter(|handler| handler.catch_type.is_none() && handler.covers(position));
    let mut locals: Vec<u16> = handlers
        .filter_map(|handler| {
            body.instructions[handler.target.index()..].windows(2).take(2).find_map(|pair| match *pair {
                [Instruction::Load(Kind::Reference, local), Instruction::MonitorExit] => Some(local),
                _ => None,
            })
        })
        .collect();
    locals.dedup();
    locals
}

fn may_hold_locks((method, position): (&Method, Position)) -> bool {
    method.is_synchronized() || !lock_locals(&method.decoded_version().body, position).is_empty()
}

impl Frame {
    /// The addresses of the objects that each of the frame's methods has locked, innermost method first. None if no
    /// method has any. `make` may give one for an object that escape analysis has removed.
    pub(crate) fn locks(&self, make: impl Fn(&Site, Value) -> Option<u64>) -> Vec<Vec<usize>> {
        match &self.code.kind {
            CodeKind::Baseline(code) if !may_hold_locks((code.method(), code.site(self.offset()).position)) => {
                Vec::new()
            }
            CodeKind::Baseline(code) => {
                let (layout, mut references) = (&code.tables.frame, Vec::new());
                code.visit_references(self.offset(), |offset| references.push(offset));
                let locals = lock_locals(&code.version.body, code.site(self.offset()).position).into_iter();
                let offsets = locals.map(|local| layout.slot(local.into()));
                let offsets = offsets.chain(code.method().is_synchronized().then(|| layout.lock()));
                let known = offsets.filter(|offset| references.contains(offset));
                vec![known.map(|offset| self.read(Location::Stack(offset)) as usize).collect()]
            }
            // Most frames can be seen to hold nothing without unpacking their site.
            CodeKind::Optimized(code) if !code.site(self.offset()).places().any(may_hold_locks) => Vec::new(),
            CodeKind::Optimized(code) => {
                let site = code.site(self.offset()).unpack();
                let frames = site.frames.iter().rev().map(|frame| {
                    let locals = lock_locals(&described::version_of(self, frame).body, frame.position);
                    let values = locals.into_iter().map(|local| frame.slots[usize::from(local)]);
                    let address = |value| match value {
                        Value::Reference(_) | Value::Constant(Constant::Object(_)) => {
                            Some(described::read(self, value))
                        }
                        Value::Virtual(_) => make(&site, value),
                        _ => None,
                    };
                    values.chain([frame.method_lock]).filter_map(address).map(|it| it as usize).collect()
                });
                frames.collect()
            }
            CodeKind::Stub(_) => Vec::new(),
        }
    }
}

impl Activation {
    /// Each Java frame, with the addresses of the objects that its code has locked.
    pub fn frames_with_locks(self) -> impl Iterator<Item = (JavaFrame<'static>, Vec<usize>)> {
        let locks = if let Self::Generated(frame) = self { frame.locks(|_, _| None) } else { Vec::new() };
        self.java_frames().zip(locks.into_iter().chain(std::iter::repeat(Vec::new())))
    }
}
