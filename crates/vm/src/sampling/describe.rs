//! From addresses to methods, lines and the compiler's remarks.

use super::{Output, causes};
use crate::code::{Code, CodeKind};
use crate::jit::report::Place as Located;
use crate::jit::{Compiled, Symbols};
use crate::vm;
use longship_classfile::Position;
use longship_compiler::interface::{CompiledCode, Remark, RemarkSubject};
use longship_inspect::recording::{self, Frame, Made, Place, PlaceId, Record, Stack, Topic};

/// What a compilation has said of its code. Little of it is ever asked for, so it stays in this form until then.
#[derive(Default)]
pub(crate) struct Notes {
    size: usize,
    origins: Vec<(u32, Located)>,
    /// Each with its place, and the other place that it names.
    remarks: Vec<(Remark, Located, Option<Located>)>,
}

impl Notes {
    pub fn is_empty(&self) -> bool {
        self.size == 0
    }

    /// The compilation still holds off redefinitions.
    pub fn of(code: &CompiledCode, symbols: &Symbols) -> Self {
        let note = |remark: &Remark| {
            let other = match remark.subject {
                RemarkSubject::Allocation { escapes_at: other, .. }
                | RemarkSubject::Loop { prevented_at: other, .. } => other,
                _ => None,
            };
            (remark.clone(), (symbols.code(remark.method), remark.position), other.map(|it| symbols.locate(it)))
        };
        Self {
            size: code.bytes.len(),
            origins: code
                .diagnostics
                .origins
                .iter()
                .map(|&(offset, origin)| (offset, symbols.locate(origin)))
                .collect(),
            remarks: code.remarks.iter().map(note).collect(),
        }
    }
}

fn place((method, position): Located) -> Place {
    place_of(crate::JavaFrame { method, position: Some(position) }.location())
}

pub(super) fn place_of(at: crate::events::Location<'_>) -> Place {
    let class = at.method.class().name().dotted();
    let folders = class.rsplit_once('.').map_or(String::new(), |(package, _)| package.replace('.', "/") + "/");
    let path = at.method.constants().file.source_file.map(|file| format!("{folders}{file}"));
    Place { method: at.method.to_string(), path, line: at.line(), bci: at.bci.unwrap_or(0) }
}

fn place_id(output: &mut Output, located @ (method, position): Located) -> PlaceId {
    let key = (std::ptr::from_ref(method).addr(), position);
    if let Some(&id) = output.places.get(&key) {
        return id;
    }
    let id = PlaceId(output.places_written);
    output.write(&Record::Place(place(located)));
    output.places_written += 1;
    output.places.insert(key, id);
    id
}

pub(super) fn stack(output: &mut Output, sample: &[u32], count: u64) -> Stack<PlaceId> {
    // A return address belongs to the instruction before it.
    let addresses =
        sample.iter().enumerate().map(|(index, &address)| (crate::memory::window::address(address), index > 0));
    let (mut frames, mut innermost) = (Vec::new(), None);
    for (address, is_return) in addresses {
        if let Some((code, places)) = vm().code.find(address).and_then(|code| frame(output, code, address, is_return)) {
            innermost = innermost.or(places.first().copied());
            frames.push(Frame { code, places: places.into_iter().map(|located| place_id(output, located)).collect() });
        }
    }
    Stack { count, outside: causes::of(sample[0], innermost), frames }
}

/// The parts of a [`Frame`].
type Found = (Option<(u32, u32)>, Vec<Located>);

fn frame(output: &mut Output, code: &Code, address: usize, is_return: bool) -> Option<Found> {
    let end = (address - code.start()) as u32 + u32::from(!is_return);
    match &code.kind {
        CodeKind::Stub(_) => None,
        CodeKind::Optimized(compiled) if compiled.has_lost_classes() => None,
        CodeKind::Baseline(baseline) => {
            let located = (baseline.method(), baseline.tables.position_before(end));
            Some((None, vec![located]))
        }
        CodeKind::Optimized(compiled) => {
            if output.described.insert(compiled.task.id) {
                let record = Record::Code(described(output, code, compiled));
                output.write(&record);
            }
            Some((Some((compiled.task.id, end.saturating_sub(1))), inlined_at(compiled, end)))
        }
    }
}

/// Only a site knows its callers. Other code borrows those of a site in the same method, if there is one.
fn inlined_at(compiled: &Compiled, end: u32) -> Vec<Located> {
    let (origins, root) = (&compiled.notes.origins, (compiled.method, Position(0)));
    if let Some(exact) = compiled.sites.find(end) {
        return exact.places().collect();
    }
    let own =
        origins[..origins.partition_point(|&(offset, _)| offset < end)].last().map_or(root, |&(_, located)| located);
    if own.0 == root.0 {
        return vec![own];
    }
    let mut chains = compiled.sites.iter().map(|site| site.places().collect::<Vec<_>>());
    let through_site =
        chains.find_map(|chain| Some(chain[chain.iter().position(|frame| frame.0 == own.0)? + 1..].to_vec()));
    let through_remark = || {
        let mut remarks = compiled.notes.remarks.iter();
        let call = remarks.find(|(remark, ..)| {
            remark.done && matches!(remark.subject, RemarkSubject::Inline(callee) if compiled.sites.symbols.method(callee) == own.0)
        });
        call.map(|&(_, caller, _)| caller)
            .into_iter()
            .chain(call.is_none_or(|call| call.1.0 != root.0).then_some(root))
            .collect()
    };
    [vec![own], through_site.unwrap_or_else(through_remark)].concat()
}

fn described(output: &mut Output, code: &Code, compiled: &Compiled) -> recording::Code<PlaceId> {
    let notes = &compiled.notes;
    let places = notes.origins.iter().map(|&(offset, located)| (offset, place_id(output, located))).collect();
    let remark = |(remark, located, other): &(Remark, Located, Option<Located>)| {
        let topic = match remark.subject {
            RemarkSubject::Inline(callee) | RemarkSubject::Intrinsic(callee) => {
                Topic::Call { callee: compiled.sites.symbols.method(callee).to_string(), depth: remark.depth }
            }
            RemarkSubject::Allocation { class, .. } => {
                let class = class.map(|class| compiled.sites.symbols.class(class));
                let made = match class {
                    Some(class) if class.is_value() => Made::Value,
                    Some(class) if crate::lang::vectors::form_of(class).is_some() => Made::Vector,
                    _ => Made::Object,
                };
                let class = class.map_or("[".into(), |class| class.name().dotted());
                Topic::Allocation { class, made, escape: other.map(place) }
            }
            RemarkSubject::Loop { optimization, .. } => Topic::Loop {
                optimization: format!("{optimization:?}"),
                last_bci: last_bci_of_loop(*located),
                obstacle: other.map(place),
            },
            RemarkSubject::Speculation(_) => return None,
        };
        Some(recording::Remark {
            place: place_id(output, *located),
            topic,
            done: remark.done,
            reason: remark.reason.into(),
        })
    };
    recording::Code {
        id: compiled.task.id,
        method: compiled.method.to_string(),
        bytes: vm().code.bytes(code, notes.size).to_vec(),
        places,
        remarks: notes.remarks.iter().filter_map(remark).collect(),
    }
}

fn last_bci_of_loop((method, header): Located) -> u16 {
    let body = &method.decoded_version().body;
    let last = body.instructions.iter().rposition(|instruction| instruction.branch_target() == Some(header));
    body.bci(last.map_or(header, |index| Position(index as u32)))
}
