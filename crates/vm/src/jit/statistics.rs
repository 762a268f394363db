//! Totals over all compilations, for `-XX:+CITime`.

use super::Task;
use longship_compiler::interface::{CompiledCode, Entry};
use parking_lot::Mutex;
use std::fmt::{self, Display, Formatter};
use std::time::Duration;

#[derive(Default)]
pub(crate) struct Statistics(Mutex<Totals>);

#[derive(Default)]
struct Totals {
    methods: u64,
    loops: u64,
    bailouts: u64,
    parsed_bytes: u64,
    code_bytes: u64,
    time: Duration,
    /// In the order in which they first ran.
    phases: Vec<(&'static str, Duration)>,
}

impl Statistics {
    pub fn time(&self) -> Duration {
        self.0.lock().time
    }

    /// Counts a compilation, which has no code if it bailed out.
    pub(super) fn add(&self, task: Task, code: Option<&CompiledCode>, time: Duration) {
        let mut totals = self.0.lock();
        totals.time += time;
        let Some(code) = code else { return totals.bailouts += 1 };
        *if let Entry::OnStackReplacement(_) = task.entry { &mut totals.loops } else { &mut totals.methods } += 1;
        totals.parsed_bytes += code.diagnostics.parsed_bytes;
        totals.code_bytes += code.bytes.len() as u64;
        for &(name, time) in &code.diagnostics.phase_times {
            match totals.phases.iter_mut().find(|(known, _)| *known == name) {
                Some((_, total)) => *total += time,
                None => totals.phases.push((name, time)),
            }
        }
    }
}

impl Display for Statistics {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        let Totals { methods, loops, bailouts, parsed_bytes, code_bytes, time, phases } = &*self.0.lock();
        let seconds = time.as_secs_f64().max(f64::MIN_POSITIVE);
        writeln!(out, "Accumulated compiler times")?;
        writeln!(out, "  Total compilation time : {seconds:9.3} s")?;
        for (name, time) in phases {
            writeln!(
                out,
                "    {name:<21}: {:9.3} s {:5.1}%",
                time.as_secs_f64(),
                100.0 * time.as_secs_f64() / seconds
            )?;
        }
        writeln!(
            out,
            "  Compiled methods       : {methods}, and {loops} for on-stack replacement; {bailouts} bail-outs"
        )?;
        writeln!(out, "  Bytecode parsed        : {parsed_bytes} bytes, inlined methods included")?;
        writeln!(out, "  Code made              : {code_bytes} bytes")?;
        write!(out, "  Average speed          : {:.0} bytes/s", *parsed_bytes as f64 / seconds)
    }
}
