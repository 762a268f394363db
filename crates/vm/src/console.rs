//! What the VM itself prints. A stream that is full or closed must not stop the program, so errors are dropped.

use crate::machine::try_vm;
use std::fmt::Display;
use std::io::{self, Write};

/// Writes the text in one piece, on the stream that HotSpot uses for it unless flags choose the other.
fn write(prefers_stderr: bool, text: &str) {
    let to_stderr = match try_vm().map(|vm| &vm.flags) {
        Some(flags) if !flags.display_vm_output => return,
        Some(flags) if prefers_stderr => !flags.display_vm_output_to_stdout,
        Some(flags) => flags.display_vm_output_to_stderr,
        None => prefers_stderr,
    };
    if let Some(print) = &crate::process::HostHooks::current().print {
        return print(to_stderr, text);
    }
    _ = if to_stderr { io::stderr().write_all(text.as_bytes()) } else { io::stdout().write_all(text.as_bytes()) };
}

/// Lines that have been asked for.
pub fn print(lines: impl Display) {
    write(false, &format!("{lines}\n"));
}

/// Lines about a failure.
pub fn complain(lines: impl Display) {
    write(true, &format!("{lines}\n"));
}

pub fn warn(sentence: impl Display) {
    if try_vm().is_none_or(|vm| vm.flags.print_warnings) {
        complain(format_args!("Longship warning: {sentence}"));
    }
}
