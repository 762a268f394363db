//! `hs_err_pid<pid>.log`, laid out as HotSpot's.

use crate::code::CodeKind;
use crate::crash::{CrashReport, Interruption, write_unlocked};
use crate::frames::{Activation, Frame};
use crate::machine::try_vm;
use crate::{Engine, JavaFrame, Thread, Vm};
use longship_flags::{Flags, bytes_of_word};
use std::backtrace::Backtrace;
use std::ffi::CStr;
use std::fs::File;
use std::io::{self, Write};
use std::os::fd::AsFd;

/// How many Java frames are listed.
const MAX_FRAMES: usize = 200;

/// Where the report goes, and its name if that is a file.
fn open(flags: &Flags, pid: u32) -> io::Result<(File, Option<String>)> {
    if flags.error_file_to_stdout {
        return Ok((io::stdout().as_fd().try_clone_to_owned()?.into(), None));
    } else if flags.error_file_to_stderr {
        return Ok((io::stderr().as_fd().try_clone_to_owned()?.into(), None));
    }
    let path = flags.error_file.as_deref().unwrap_or("hs_err_pid%p.log").replace("%p", &pid.to_string());
    // The temporary folder is shared, so nothing there is overwritten.
    let fallback = std::env::temp_dir().join(format!("hs_err_pid{pid}.log"));
    File::create(bytes_of_word(&path))
        .map(|file| (file, Some(path)))
        .or_else(|_| File::create_new(&fallback).map(|file| (file, Some(fallback.display().to_string()))))
}

fn write(flags: &Flags, kind: &str, detail: &str, interruption: Option<Interruption>) {
    let pid = std::process::id();
    // SAFETY: it has no preconditions.
    let tid = unsafe { libc::gettid() };
    let mut header = format!(
        "#\n# A fatal error has been detected by the Java Runtime Environment:\n#\n#  {kind}, pid={pid}, tid={tid}\n"
    );
    header.extend(detail.lines().map(|line| format!("#  {line}\n")));
    header += &format!("#\n# Java VM: Longship {}\n", env!("CARGO_PKG_VERSION"));
    header.extend(interruption.map(|at| format!("# Problematic frame:\n# {}\n", describe_pc(at.pc))));
    let file = open(flags, pid);
    let whereabouts = match &file {
        Ok((_, Some(path))) => format!("#\n# An error report file with more information is saved as:\n# {path}\n#\n"),
        Ok((_, None)) => "#\n".to_owned(),
        Err(error) => format!("#\n# No error report file can be written: {error}\n#\n"),
    };
    if !flags.error_file_to_stdout {
        let stream = if flags.display_vm_output_to_stderr { libc::STDERR_FILENO } else { libc::STDOUT_FILENO };
        write_unlocked(stream, &(header.clone() + &whereabouts));
    }
    if let Ok((mut file, _)) = file {
        _ = writeln!(file, "{header}#").and_then(|()| sections(&mut file, interruption));
    }
}

/// Names the code at `pc`, tagged as in the list of frames.
fn describe_pc(pc: usize) -> String {
    if let Some(code) = try_vm().and_then(|vm| vm.code.find(pc)) {
        return format!("{} {code}+{:#x}", tag(&code.kind), pc - code.start());
    }
    // SAFETY: all zeroes is a valid `Dl_info`, and what `dladdr` puts in it is null or a string that the loader keeps.
    unsafe {
        let mut info: libc::Dl_info = std::mem::zeroed();
        libc::dladdr(pc as *const _, &mut info);
        let text =
            |name: *const libc::c_char| if name.is_null() { "".into() } else { CStr::from_ptr(name).to_string_lossy() };
        format!("C  [{}+{:#x}]  {}", text(info.dli_fname), pc - info.dli_fbase.addr(), text(info.dli_sname))
    }
}

fn tag(kind: &CodeKind) -> &'static str {
    match kind {
        CodeKind::Stub(_) => "v ",
        CodeKind::Baseline(_) => "j ",
        CodeKind::Optimized(_) => "J ",
    }
}

fn heading(out: &mut File, name: &str) -> io::Result<()> {
    writeln!(
        out,
        "\n---------------  {}  ---------------\n",
        name.chars().map(String::from).collect::<Vec<_>>().join(" ")
    )
}

fn sections(out: &mut File, interruption: Option<Interruption>) -> io::Result<()> {
    heading(out, "SUMMARY")?;
    let words: Vec<String> = std::env::args_os().skip(1).map(|word| word.display().to_string()).collect();
    writeln!(out, "Command Line: {}", words.join(" "))?;
    try_vm()
        .map_or(Ok(()), |vm| writeln!(out, "Time: elapsed time: {:.6} seconds", vm.started.elapsed().as_secs_f64()))?;

    heading(out, "THREAD")?;
    writeln!(
        out,
        "Current thread: {:?}",
        std::fs::read_to_string("/proc/thread-self/comm").unwrap_or_default().trim_end()
    )?;
    for task in try_vm().map(|vm| vm.jit.events.tasks_under_way()).unwrap_or_default() {
        writeln!(out, "\nCurrent CompileTask:\n{task}")?;
    }
    writeln!(out, "\nNative frames: (J=optimized Java code, j=tier-0 Java code, v=stub, V=the VM or native code)")?;
    native_frames(out, interruption)?;
    // SAFETY: the process ends after the report, so no other token of this thread is used again.
    unsafe { Thread::peek_current(|thread| java_frames(out, thread, interruption)) }.transpose()?;

    heading(out, "PROCESS")?;
    try_vm().map_or(Ok(()), |vm| process(out, vm))?;
    writeln!(out, "\nDynamic libraries:")?;
    let maps = std::fs::read_to_string("/proc/self/maps").unwrap_or_default();
    maps.lines().filter(|line| line.contains(" r-xp ")).try_for_each(|line| writeln!(out, "{line}"))?;

    heading(out, "SYSTEM")?;
    writeln!(out, "OS: {}", std::fs::read_to_string("/proc/version").unwrap_or_default().trim())?;
    try_vm().map_or(Ok(()), |vm| writeln!(out, "CPU: {:?}", vm.cpu))?;
    writeln!(out, "\nEND.")
}

/// The frames down to the nearest generated code, which has no tables for the system's unwinder.
fn native_frames(out: &mut File, interruption: Option<Interruption>) -> io::Result<()> {
    if let Some(at) = interruption {
        writeln!(out, "{}", describe_pc(at.pc))?;
        if try_vm().is_some_and(|vm| vm.code.find(at.pc).is_some()) {
            return Ok(());
        }
    }
    // Each frame is a numbered line, perhaps followed by an indented one with its source line.
    let trace = Backtrace::force_capture().to_string().replace("\n             at ", "  at ");
    let names: Vec<&str> = trace.lines().filter_map(|line| Some(line.split_once(": ")?.1)).collect();
    let is_reporter = |name: &&str| name.contains("/crash/") || name.contains("/signals.rs");
    let first = names.iter().rposition(is_reporter).map_or(0, |last| last + 1);
    names[first..].iter().filter(|name| !name.starts_with("<unknown>")).try_for_each(|name| writeln!(out, "V  {name}"))
}

fn java_frames(out: &mut File, thread: &Thread, interruption: Option<Interruption>) -> io::Result<()> {
    let mut frames = thread.frames();
    // In generated code the anchor is stale. The walk starts from the caller instead, which it finds unless the frame is
    // only half made.
    if let Some((at, code)) = interruption.and_then(|at| Some((at, try_vm()?.code.find(at.pc)?))) {
        frames.restart_at(Frame::returning_through(thread.local(), at.sp + code.frame_size(), None));
    }
    for activation in frames.take(MAX_FRAMES) {
        let tag = if let Activation::Generated(frame) = activation { tag(&frame.code.kind) } else { "j " };
        for frame @ JavaFrame { method, .. } in activation.java_frames() {
            let line = frame.bci().and_then(|bci| method.info().code.as_ref()?.line_at(bci));
            let place =
                if method.is_native() { "Native Method".into() } else { method.constants().file.source_place(line) };
            writeln!(out, "{tag} {method:?} ({place})")?;
        }
    }
    Ok(())
}

fn process(out: &mut File, vm: &Vm) -> io::Result<()> {
    writeln!(out, "Heap: at most {} MB", vm.heap.max_bytes() >> 20)?;
    for (name, ring) in
        [("Compilation", &vm.jit.events.compilations), ("Deoptimization", &vm.jit.events.deoptimizations)]
    {
        let lines = ring.lines();
        writeln!(out, "\n{name} events ({} events):", lines.len())?;
        lines.iter().try_for_each(|line| writeln!(out, "{line}"))?;
    }
    Ok(())
}

impl CrashReport for Engine {
    fn write_report(flags: &Flags, kind: &str, detail: &str, interruption: Option<Interruption>) {
        write(flags, kind, detail, interruption);
    }
}
