//! The report as one page, with no script and nothing to fetch.

use super::report::{Compilation, Flame, Report};
use super::sources::Source;
use html_escape::encode_quoted_attribute as escaped;

const STYLE: &str = include_str!("page.css");
/// A frame with a smaller share of the samples is not drawn.
const MIN_FLAME_SHARE: f64 = 0.002;
/// The lines that are shown round each that has a sample or a finding.
const CONTEXT: usize = 4;

pub fn render(report: &Report) -> String {
    let sources = report.sources.iter().enumerate().map(|(index, source)| annotated(report, index, source));
    let sections = [
        ("Findings", findings(report)),
        ("Flame graph", format!("<div class=flames>{}</div>", flames(&report.flame, report.flame.samples))),
        ("Timeline", timeline(report)),
        ("Hottest methods", methods(report)),
        ("Source", sources.collect()),
        ("Inlining and machine code", report.compilations.iter().map(|it| compilation(report, it)).collect()),
    ];
    let body: String = sections.iter().map(|(title, content)| format!("<h2>{title}</h2>{content}")).collect();
    let head = format!(
        "<meta charset=utf-8><meta name=viewport content='width=device-width'><title>longship explain</title><style>{STYLE}</style>"
    );
    format!(
        "<!doctype html><html lang=en>{head}<h1>longship explain</h1><p>{}</p>{body}</html>\n",
        super::text::summary(report)
    )
}

fn findings(report: &Report) -> String {
    let rows = report.findings.iter().map(|finding| {
        let source = report.sources.iter().position(|it| it.text.is_some() && Some(&it.path) == finding.path.as_ref());
        let place = match source.zip(finding.line) {
            Some((file, line)) => format!("<a href=#s{file}-{line}>{}</a>", escaped(&finding.place)),
            None => escaped(&finding.place).into(),
        };
        let verdict = if finding.done { "done" } else { "missed" };
        format!(
            "<tr><td>{place}<td class={verdict}>{verdict}<td class=number>{:.1}%<td>{}",
            100.0 * finding.share,
            escaped(&finding.message)
        )
    });
    format!("<table><tr><th>Place<th><th class=number>Time<th>What{}</table>", rows.collect::<String>())
}

fn methods(report: &Report) -> String {
    let rows = report.methods.iter().take(15).map(|it| {
        format!(
            "<tr><td class=number>{:.1}%<td class=number>{:.1}%<td>{}",
            report.percent(it.own),
            report.percent(it.with_callees),
            escaped(&it.name)
        )
    });
    format!(
        "<table><tr><th class=number>By itself<th class=number>With callees<th>Method{}</table>",
        rows.collect::<String>()
    )
}

fn flames(caller: &Flame, total: u64) -> String {
    let drawn = caller.callees.iter().filter(|(_, callee)| callee.samples as f64 >= MIN_FLAME_SHARE * total as f64);
    let frame = |(name, callee): (&String, &Flame)| {
        let [width, share] = [caller.samples, total].map(|whole| 100.0 * callee.samples as f64 / whole as f64);
        let class = if ["java.", "jdk.", "sun.", "com.sun."].iter().any(|prefix| name.starts_with(prefix)) {
            "library"
        } else {
            "own"
        };
        let (title, label) = (escaped(name), escaped(name.rsplit('.').next().unwrap_or(name)));
        format!(
            "<div style='width:{width:.2}%'><span class={class} title='{title}: {share:.1}%'>{label}</span><div class=flames>{}</div></div>",
            flames(callee, total)
        )
    };
    drawn.map(frame).collect()
}

fn timeline(report: &Report) -> String {
    let end = report.timeline.iter().map(|event| event.start_ms + event.duration_ms).fold(1.0, f64::max);
    let lanes = ["compilation", "deoptimization", "collection"].map(|kind| {
        let events: Vec<_> = report.timeline.iter().filter(|event| event.kind == kind).collect();
        let marks = events.iter().map(|event| {
            let (left, width, subject) =
                (100.0 * event.start_ms / end, 100.0 * event.duration_ms / end, escaped(&event.subject));
            format!(
                "<i style='left:{left:.2}%;width:{width:.2}%' title='{subject}: {:.1} ms at {:.0} ms'></i>",
                event.duration_ms, event.start_ms
            )
        });
        format!("<span>{kind}s: {}</span><div class='lane {kind}'>{}</div>", events.len(), marks.collect::<String>())
    });
    format!(
        "<div class=timeline>{}<span></span><div class=axis><span>0</span><span>{end:.0} ms</span></div></div>",
        lanes.concat()
    )
}

fn heat(report: &Report, samples: u64) -> String {
    let percent = report.percent(samples);
    let label = if samples == 0 { String::new() } else { format!("{percent:.1}%") };
    format!("<td class=number style='background:rgba(234,88,12,{:.2})'>{label}", (percent / 100.0).sqrt() * 0.7)
}

fn annotated(report: &Report, index: usize, source: &Source) -> String {
    let Some(text) = &source.text else { return String::new() };
    let findings: Vec<_> =
        report.findings.iter().filter(|finding| finding.path.as_ref() == Some(&source.path)).collect();
    let marked: Vec<usize> =
        source.samples.keys().copied().chain(findings.iter().filter_map(|it| it.line)).map(usize::from).collect();
    let shown =
        (1..).zip(text.lines()).filter(|(number, _)| marked.iter().any(|line| line.abs_diff(*number) <= CONTEXT));
    let rows = shown.map(|(number, line)| {
        let here = findings.iter().filter(|finding| finding.line == Some(number as u16));
        let notes: String = here
            .map(|it| {
                format!("<div class='note {}'>{}</div>", if it.done { "done" } else { "missed" }, escaped(&it.message))
            })
            .collect();
        let samples = source.samples.get(&(number as u16)).copied().unwrap_or(0);
        format!(
            "<tr id=s{index}-{number}>{}<td class='number faint'>{number}<td><code>{}</code>{notes}",
            heat(report, samples),
            escaped(line)
        )
    });
    format!(
        "<details open><summary>{}</summary><table class=listing>{}</table></details>",
        escaped(&source.path),
        rows.collect::<String>()
    )
}

fn compilation(report: &Report, compilation: &Compilation) -> String {
    let calls = compilation.calls.iter().map(|call| {
        let (class, indent) = (if call.inlined { "done" } else { "missed" }, "  ".repeat(call.depth as usize));
        format!(
            "<tr><td><code class={class}>{indent}{}</code><td>{}<td class=faint>{}",
            escaped(&call.callee),
            escaped(&call.place),
            escaped(&call.reason)
        )
    });
    let instructions = compilation.instructions.iter().map(|it| {
        let place = escaped(it.place.as_deref().unwrap_or_default());
        format!(
            "<tr>{}<td class='number faint'>{:#x}<td><code>{}</code><td class=faint>{place}",
            heat(report, it.samples),
            it.offset,
            escaped(&it.text)
        )
    });
    let (calls, instructions): (String, String) = (calls.collect(), instructions.collect());
    let summary = format!("{:.1}% {}", report.percent(compilation.samples), escaped(&compilation.method));
    format!(
        "<details><summary>{summary}</summary><table class=listing>{calls}</table><table class=listing>{instructions}</table></details>"
    )
}
