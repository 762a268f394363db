//! The report for a terminal.

use super::report::{Report, Samples};

const METHODS: usize = 10;
const MISSED: usize = 12;
const DONE: usize = 5;
/// With fewer samples the order of the findings is chance.
const FEW_SAMPLES: u64 = 100;

pub fn summary(report: &Report) -> String {
    let Samples { total, optimized, tier_0, runtime, collector, other, lost } = report.samples;
    let parts = [
        (optimized, "optimized code"),
        (tier_0, "tier 0"),
        (runtime, "the runtime"),
        (collector, "the collector"),
        (other, "the compiler and start-up"),
    ];
    let parts = parts.map(|(samples, name)| format!("{:.0}% in {name}", report.percent(samples))).join(", ");
    let mut text = format!("{total} samples: {parts}.");
    if lost > 0 {
        text += &format!(" {lost} more were lost.");
    }
    if total < FEW_SAMPLES {
        text += " That is too few to go by: let the program run for a second or more.";
    }
    text
}

pub fn render(report: &Report) -> String {
    let mut lines =
        vec![String::new(), summary(report), String::new(), "Hottest methods (by itself, with callees)".into()];
    let methods = report.methods.iter().take(METHODS);
    lines
        .extend(methods.map(|it| {
            format!("{:5.1}% {:5.1}%  {}", report.percent(it.own), report.percent(it.with_callees), it.name)
        }));
    for (done, title, most) in [
        (false, "Missed (the share of the time that is at stake)", MISSED),
        (true, "Done (the share of the time that is spent there)", DONE),
    ] {
        let findings: Vec<_> = report.findings.iter().filter(|finding| finding.done == done).take(most).collect();
        lines.extend([String::new(), title.into()]);
        lines.extend(findings.iter().map(|it| format!("{}: {} ({:.1}%)", it.place, it.message, 100.0 * it.share)));
        lines.extend(findings.is_empty().then(|| "Nothing that takes measurable time.".into()));
    }
    // Names come from class files, and must not steer the terminal.
    lines.iter().map(|line| line.replace(char::is_control, "\u{fffd}") + "\n").collect()
}
