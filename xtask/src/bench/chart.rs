//! Draws the speeds of a run: a bar for each group's geometric mean, and a dot for each benchmark.

use super::report::{Report, Row, geometric_mean};
use std::ops::RangeInclusive;
use svg::Document;
use svg::node::element::{Circle, Line, Rectangle, Text, Title};

const WIDTH: f64 = 720.0;
const LEFT_MARGIN: f64 = 150.0;
const RIGHT_MARGIN: f64 = 30.0;
const TOP_MARGIN: f64 = 46.0;
const ROW_HEIGHT: f64 = 28.0;
const FASTER: &str = "#7fb2dd";
const SLOWER: &str = "#f0a878";
const INK: &str = "#222222";
const GRID: &str = "#dddddd";

/// It is logarithmic, so that a loss looks as large as the gain that undoes it.
struct Axis {
    powers_of_two: RangeInclusive<i32>,
}

impl Axis {
    fn covering(rows: &[&Row]) -> Self {
        let powers = || rows.iter().map(|row| row.speed.log2());
        Self {
            powers_of_two: powers().fold(-1.0, f64::min).floor() as i32..=powers().fold(1.0, f64::max).ceil() as i32,
        }
    }

    fn place(&self, speed: f64) -> f64 {
        let least = f64::from(*self.powers_of_two.start());
        let most = f64::from(*self.powers_of_two.end());
        (LEFT_MARGIN + (speed.log2() - least) / (most - least) * (WIDTH - LEFT_MARGIN - RIGHT_MARGIN)).round()
    }
}

fn label(text: impl Into<String>, x: f64, y: f64) -> Text {
    Text::new(text).set("x", x).set("y", y)
}

fn group_of(row: &Row) -> &str {
    row.name.split_once('/').map_or("", |(group, _)| group)
}

fn caption(report: &Report) -> String {
    let mut caption =
        "Speed against HotSpot 25: a bar for each group's geometric mean, a dot for each benchmark".to_owned();
    if report.quick {
        caption += " (quick run)";
    }
    if report.failed > 0 {
        caption += &format!(" ({} failed)", report.failed);
    }
    caption
}

pub fn draw(report: &Report) -> Document {
    let rows: Vec<_> = report.passed().collect();
    let groups: Vec<_> = rows.chunk_by(|a, b| group_of(a) == group_of(b)).collect();
    let axis = Axis::covering(&rows);
    let bottom = TOP_MARGIN + ROW_HEIGHT * groups.len() as f64;

    let mut chart = Document::new().set("width", WIDTH).set("height", bottom + 30.0);
    chart = chart.set("font-family", "sans-serif").set("font-size", 13).set("fill", INK);
    chart = chart.add(Rectangle::new().set("width", "100%").set("height", "100%").set("fill", "white"));
    chart = chart.add(label(caption(report), 10.0, 24.0));
    for power in axis.powers_of_two.clone() {
        let speed = 2_f64.powi(power);
        let x = axis.place(speed);
        let line = Line::new().set("x1", x).set("x2", x).set("y1", TOP_MARGIN - 4.0).set("y2", bottom);
        chart = chart.add(line.set("stroke", if power == 0 { INK } else { GRID }));
        chart = chart.add(label(format!("{speed}x"), x, bottom + 18.0).set("text-anchor", "middle"));
    }
    for (index, rows) in groups.into_iter().enumerate() {
        chart = add_group(chart, &axis, rows, TOP_MARGIN + ROW_HEIGHT * (index as f64 + 0.5));
    }
    chart
}

fn add_group(mut chart: Document, axis: &Axis, rows: &[&Row], middle: f64) -> Document {
    let mean = geometric_mean(rows.iter().map(|row| row.speed));
    chart = chart.add(label(group_of(rows[0]), 10.0, middle + 4.0));
    let figure = label(format!("{mean:.2}x"), LEFT_MARGIN - 20.0, middle + 4.0);
    chart = chart.add(figure.set("text-anchor", "end").set("font-weight", "bold"));
    let start = axis.place(mean.min(1.0));
    let bar = Rectangle::new().set("x", start).set("width", axis.place(mean.max(1.0)) - start);
    chart =
        chart.add(bar.set("y", middle - 9.0).set("height", 18).set("fill", if mean >= 1.0 { FASTER } else { SLOWER }));
    for row in rows {
        let dot = Circle::new().set("cx", axis.place(row.speed)).set("cy", middle).set("r", 3).set("opacity", 0.7);
        chart = chart.add(dot.add(Title::new(format!("{}: {:.2}x", row.name, row.speed))));
    }
    chart
}
