//! Telling of compilations and deoptimizations: in HotSpot's formats, as JSON lines, and to the crash report's lists.

use super::{Symbols, Task, has_command};
use crate::events::{Compilation, Location, Notice};
use crate::{JavaFrame, Method, log, vm};
use longship_classfile::Position;
use longship_compiler::interface::{Bailout, CompiledCode, Diagnostics, Entry, Origin, Remark, RemarkSubject};
use longship_flags::Command;
use longship_inspect::Subject;
use serde_json::{Value, json};
use std::fmt::{self, Display, Formatter};
use std::io;
use std::time::Duration;

/// An instruction of a method's own code.
pub(crate) type Place = (&'static Method, Position);

pub(crate) fn bci_and_line((method, position): Place) -> (u16, Option<u16>) {
    let bci = method.decoded_version().body.bci(position);
    (bci, method.info().code.as_ref().and_then(|code| code.line_at(bci)))
}

/// An instruction's place in the source: `File.java:12`.
pub(super) fn source_place(place: Place) -> String {
    place.0.constants().file.source_place(bci_and_line(place).1)
}

impl Task {
    fn loop_bci(self) -> Option<u16> {
        if let Entry::OnStackReplacement(position) = self.entry { Some(self.version.body.bci(position)) } else { None }
    }

    fn print(self, symbols: &Symbols, print: impl FnOnce(&Subject<'_>) -> io::Result<()>) {
        let describe =
            |origin: Origin| format!("{} {}", source_place(symbols.locate(origin)), symbols.method(origin.method));
        warn_if_failed(print(&Subject {
            id: self.id,
            name: format!("{:?}", self.version.method),
            describe: &describe,
        }));
    }
}

/// As `-XX:+PrintCompilation` has it, after the time. The alternate form marks a compilation that a thread waits for.
impl Display for Task {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        let (method, body) = (self.version.method, &self.version.body);
        let marks = [
            (self.loop_bci().is_some(), '%'),
            (method.is_synchronized(), 's'),
            (!body.handlers.is_empty(), '!'),
            (out.alternate(), 'b'),
        ];
        let marks: String = marks.into_iter().map(|(applies, mark)| if applies { mark } else { ' ' }).collect();
        let place = self.loop_bci().map(|bci| format!(" @ {bci}")).unwrap_or_default();
        write!(out, "{:4} {marks}  4       {method}{place} ({} bytes)", self.id, body.code_size)
    }
}

fn compilation_event(event: fmt::Arguments<'_>) {
    vm().jit.events.compilations.add(event);
    if vm().flags.print_compilation {
        crate::console::print(format_args!("{} {event}", vm().started.elapsed().as_millis()));
    }
}

fn location((method, position): Place) -> Location<'static> {
    JavaFrame { method, position: Some(position) }.location()
}

fn with_place(members: Value, place: Place) -> Value {
    location(place).describe_in(members)
}

fn warn_if_failed(result: io::Result<()>) {
    if let Err(error) =
        result.or_else(|error| if error.kind() == io::ErrorKind::BrokenPipe { Ok(()) } else { Err(error) })
    {
        crate::console::warn(format_args!("cannot write a graph or a listing: {error}"));
    }
}

pub(super) fn started(task: Task) {
    if vm().flags.background_compilation {
        compilation_event(format_args!("{task}"))
    } else {
        compilation_event(format_args!("{task:#}"))
    }
}

fn skipped(task: Task, Bailout(reason): &Bailout) {
    compilation_event(format_args!("{task}   COMPILE SKIPPED: {reason}"));
}

pub(super) fn ended(task: Task, symbols: &Symbols, outcome: Result<&CompiledCode, &Bailout>, time: Duration) {
    let sizes = outcome.map(|code| (code.bytes.len(), code.diagnostics.fuel_used)).map_err(|it| it.0.as_str());
    let (method, loop_bci) = (task.version.method, task.loop_bci());
    Notice::Compilation(Compilation { id: task.id, method, loop_bci, time, outcome: sizes }).send();
    let code = match outcome {
        Ok(code) => code,
        Err(bailout) => return skipped(task, bailout),
    };
    code.remarks.iter().for_each(|it| remark(task, symbols, it));
    if let Some(rewrite) = code.diagnostics.last_rewrite.as_ref().filter(|_| vm().flags.print_compilation) {
        crate::console::print(format_args!("{:30}the fuel ran out after {rewrite}", ""));
    }
    if !code.diagnostics.snapshots.is_empty() {
        task.print(symbols, |subject| vm().jit.printer.graphs(subject, &code.diagnostics.snapshots));
    }
}

fn remark(task: Task, symbols: &Symbols, remark: &Remark) {
    let origin = Origin { method: remark.method, position: remark.position };
    log::jit("remark", task.id, || {
        let (kind, target) = match remark.subject {
            RemarkSubject::Inline(callee) => ("inline", format!("{:?}", symbols.method(callee))),
            RemarkSubject::Intrinsic(callee) => ("intrinsic", format!("{:?}", symbols.method(callee))),
            RemarkSubject::Speculation(reason) => ("speculation", format!("{reason:?}")),
            RemarkSubject::Allocation { class, .. } => {
                ("allocation", class.map_or("an array".into(), |class| symbols.class(class).name().dotted()))
            }
            RemarkSubject::Loop { optimization, .. } => ("loop", format!("{optimization:?}")),
        };
        let mut event = json!({ "kind": kind, "target": target, "done": remark.done, "reason": remark.reason, "depth": remark.depth });
        if let RemarkSubject::Allocation { escapes_at: Some(place), .. } = remark.subject {
            event["escape"] = with_place(json!({}), symbols.locate(place));
        }
        if let RemarkSubject::Loop { prevented_at: Some(place), .. } = remark.subject {
            event["obstacle"] = with_place(json!({}), symbols.locate(place));
        }
        with_place(event, symbols.locate(origin))
    });
    let (callee, verdict) = match remark.subject {
        _ if !vm().flags.print_inlining => return,
        RemarkSubject::Inline(callee) if remark.done => (callee, remark.reason.into()),
        RemarkSubject::Inline(callee) => (callee, format!("failed to inline: {}", remark.reason)),
        RemarkSubject::Intrinsic(callee) if remark.done => (callee, "(intrinsic)".into()),
        _ => return,
    };
    let (callee, bci, indent) =
        (symbols.code(callee), bci_and_line(symbols.locate(origin)).0, 30 + 2 * remark.depth as usize);
    let size = callee.info().code.as_ref().map_or(0, |code| code.bytes.len());
    crate::console::print(format_args!("{:indent$}@ {bci:<4} {callee} ({size} bytes)   {verdict}", ""));
}

pub(super) fn not_entrant(task: Task, reason: &str) {
    compilation_event(format_args!("{task}   made not entrant: {reason}"));
    log::jit("invalidation", task.id, || json!({ "method": format!("{:?}", task.version.method), "reason": reason }));
}

/// A frame of the task's code has gone back to tier 0 at `origin`.
pub(crate) fn deoptimized(task: Task, place: Place, reason: impl Display) {
    vm().jit.events.deoptimizations.add(format_args!("{task}   {reason} in {} {}", source_place(place), place.0));
    Notice::Deoptimization { id: task.id, root: task.version.method, at: location(place), reason: &reason }.send();
}

pub(super) fn assembly(task: Task, symbols: &Symbols, bytes: &[u8], address: usize, diagnostics: &Diagnostics) {
    if vm().flags.print_assembly || has_command(Command::Print, task.version.method) {
        task.print(symbols, |subject| vm().jit.printer.assembly(subject, bytes, address, diagnostics));
    }
}
