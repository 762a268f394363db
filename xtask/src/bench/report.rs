//! The figures of a run, as a table and as JSON.

use super::measure::Figures;
use serde::Serialize;
use std::fmt;

#[derive(Serialize)]
pub struct Row {
    /// `group/Name`.
    pub name: String,
    /// The base's time divided by the VM's, or 0 if the row has failed.
    pub speed: f64,
    pub error: Option<String>,
    #[serde(flatten)]
    figures: Option<Figures>,
}

#[derive(Serialize)]
pub struct Report {
    /// Of the rows that have not failed.
    pub geomean: f64,
    pub failed: usize,
    pub quick: bool,
    pub benchmarks: Vec<Row>,
}

/// 0 if there are no speeds.
pub fn geometric_mean(speeds: impl Iterator<Item = f64>) -> f64 {
    let logarithms: Vec<_> = speeds.map(f64::ln).collect();
    if logarithms.is_empty() { 0.0 } else { (logarithms.iter().sum::<f64>() / logarithms.len() as f64).exp() }
}

fn columns(name: &str, cells: impl IntoIterator<Item = impl fmt::Display>) -> String {
    cells.into_iter().fold(format!("{name:<26}"), |line, cell| format!("{line}{cell:>11}"))
}

pub fn heading(base: &str, has_limits: bool) -> String {
    let always = [&format!("{base} ms"), "VM ms", "speed", &format!("{base} MB"), "VM MB", "warm-up"];
    columns("benchmark", always.into_iter().chain(has_limits.then_some("of limit")))
}

impl Row {
    pub fn new(name: String, measured: anyhow::Result<Figures>) -> Self {
        match measured {
            Ok(figures) => {
                let speed = figures.hotspot.median_ms / figures.vm.median_ms;
                Self { name, speed, error: None, figures: Some(figures) }
            }
            Err(error) => Self { name, speed: 0.0, error: Some(format!("{error:#}")), figures: None },
        }
    }
}

impl fmt::Display for Row {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Some(Figures { hotspot, vm, limit }) = &self.figures else {
            let error = self.error.as_deref().unwrap_or_default();
            return write!(f, "{}  FAILED: {error}", columns(&self.name, ["-", "-", "0.00x"]));
        };
        let always = [
            format!("{:.2}", hotspot.median_ms),
            format!("{:.2}", vm.median_ms),
            format!("{:.2}x", self.speed),
            format!("{:.0}", hotspot.rss_mb),
            format!("{:.0}", vm.rss_mb),
            format!("{:.2}x", hotspot.first_ms / vm.first_ms),
        ];
        let of_limit = limit.as_ref().map(|limit| format!("{:.2}x", limit.median_ms / vm.median_ms));
        f.write_str(&columns(&self.name, always.into_iter().chain(of_limit)))
    }
}

impl Report {
    pub fn new(benchmarks: Vec<Row>, quick: bool) -> Self {
        let mut report = Self { geomean: 0.0, failed: 0, quick, benchmarks };
        report.geomean = geometric_mean(report.passed().map(|row| row.speed));
        report.failed = report.benchmarks.len() - report.passed().count();
        report
    }

    pub fn passed(&self) -> impl Iterator<Item = &Row> {
        self.benchmarks.iter().filter(|row| row.error.is_none())
    }

    pub fn summary(&self, base: &str) -> String {
        let worst = self.benchmarks.iter().min_by(|a, b| a.speed.total_cmp(&b.speed)).expect("a run has a row");
        format!(
            "geomean {:.2}x of {base} over {} benchmarks, worst {:.2}x ({}), {} failed",
            self.geomean,
            self.passed().count(),
            worst.speed,
            worst.name,
            self.failed
        )
    }
}
