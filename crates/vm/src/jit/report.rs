//! `-XX:+PrintCompilation`, `-XX:+PrintInlining` and `-XX:+PrintAssembly`, in HotSpot's formats.

use super::broker::Task;
use super::{has_command, method_of};
use crate::{log, vm};
use longship_compiler::interface::{Entry, Remark, RemarkSubject};
use longship_flags::Command;

fn compilation_line(task: Task, is_blocking: bool, suffix: &str) {
    if !vm().flags.print_compilation {
        return;
    }
    let Task { id, version, entry } = task;
    let loop_bci =
        if let Entry::OnStackReplacement(position) = entry { Some(version.body.bci(position)) } else { None };
    let marks = [
        (loop_bci.is_some(), '%'),
        (version.method.is_synchronized(), 's'),
        (!version.body.handlers.is_empty(), '!'),
        (is_blocking, 'b'),
    ];
    let marks: String = marks.into_iter().map(|(applies, mark)| if applies { mark } else { ' ' }).collect();
    let place = loop_bci.map(|bci| format!(" @ {bci}")).unwrap_or_default();
    let (milliseconds, method, size) = (vm().started.elapsed().as_millis(), version.method, version.body.code_size);
    log::line(format_args!("{milliseconds} {id:4} {marks}  4       {method}{place} ({size} bytes){suffix}"));
}

pub(super) fn started(task: Task) {
    compilation_line(task, !vm().flags.background_compilation, "");
}

pub(super) fn skipped(task: Task, reason: &str) {
    compilation_line(task, false, &format!("   COMPILE SKIPPED: {reason}"));
}

pub(super) fn not_entrant(task: Task, reason: &str) {
    compilation_line(task, false, &format!("   made not entrant: {reason}"));
}

pub(super) fn remarks(remarks: &[Remark]) {
    for remark in remarks {
        let (callee, verdict) = match remark.subject {
            RemarkSubject::Inline(callee) if remark.done => (callee, remark.reason.into()),
            RemarkSubject::Inline(callee) => (callee, format!("failed to inline: {}", remark.reason)),
            RemarkSubject::Intrinsic(callee) if remark.done => (callee, "(intrinsic)".into()),
            RemarkSubject::Intrinsic(_) | RemarkSubject::Speculation(_) => continue,
        };
        let (callee, bci) = (method_of(callee), method_of(remark.method).decoded_version().body.bci(remark.position));
        let (indent, size) =
            (30 + 2 * remark.depth as usize, callee.info().code.as_ref().map_or(0, |code| code.bytes.len()));
        log::line(format_args!("{:indent$}@ {bci:<4} {callee} ({size} bytes)   {verdict}", ""));
    }
}

pub(super) fn assembly(task: Task, bytes: &[u8], address: usize) {
    let method = task.version.method;
    if vm().flags.print_assembly || has_command(Command::Print, method) {
        let text = longship_x64::disassemble::disassemble(bytes, address as u64);
        log::line(format_args!("Compiled method {} {method:?} ({} bytes of code)\n{text}", task.id, bytes.len()));
    }
}
