//! What flags ask the VM to print, on standard output as HotSpot does.

use crate::vm;
use std::fmt::Arguments;
use std::io::Write;

/// Writes a line in one piece. A closed output must not stop the program, so errors are dropped.
pub(crate) fn line(text: Arguments<'_>) {
    _ = std::io::stdout().write_all(format!("{text}\n").as_bytes());
}

pub(crate) fn gc(text: Arguments<'_>) {
    line(format_args!("[{:.3}s][info][gc] {text}", vm().started.elapsed().as_secs_f64()));
}
