//! Lays out the plots of throughput by size. Both axes are logarithmic.

use serde::Serialize;

use super::{family, group_by};
use crate::report::{TestResult, short};

/// The edges of the plotting area, within the template's view box of 420 by 270.
const LEFT: f64 = 50.0;
const RIGHT: f64 = 404.0;
const TOP: f64 = 10.0;
const BOTTOM: f64 = 228.0;

/// The style sheet tells this many lines apart.
const MAX_LINES: usize = 6;
const MAX_TICKS: usize = 9;

#[derive(Serialize)]
pub(super) struct Plot<'a> {
    title: &'a str,
    area: [f64; 4],
    /// Labelled with the power of two.
    x_ticks: Vec<Tick>,
    y_ticks: Vec<Tick>,
    lines: Vec<Line<'a>>,
}

#[derive(Serialize)]
struct Tick {
    at: f64,
    label: String,
}

#[derive(Serialize)]
struct Line<'a> {
    name: &'a str,
    points: Vec<Point>,
}

#[derive(Serialize)]
struct Point {
    x: f64,
    y: f64,
    label: String,
}

struct Sample<'a> {
    line: &'a str,
    power: u8,
    per_second: f64,
}

impl Sample<'_> {
    fn of(result: &TestResult) -> Option<Sample<'_>> {
        let (line, power) = result.name.rsplit_once("/2^")?;
        let per_second = result.timing.as_ref()?.items_per_second;
        let is_drawable = (1.0..1e18).contains(&per_second);
        is_drawable.then_some(Sample { line, power: power.parse().ok()?, per_second })
    }
}

/// A plot for each family of the results that are timed and named `…/2^N`.
pub(super) fn plots(results: &[TestResult]) -> Vec<Plot<'_>> {
    let mut plots = Vec::new();
    let samples = results.iter().filter_map(Sample::of);
    for (title, samples) in group_by(samples, |sample| family(sample.line)) {
        let mut lines = group_by(samples, |sample| sample.line);
        lines.iter_mut().for_each(|(_, samples)| samples.sort_by_key(|sample| sample.power));
        let per_plot = lines.len().div_ceil(lines.len().div_ceil(MAX_LINES));
        plots.extend(lines.chunks(per_plot).map(|lines| plot(title, lines)));
    }
    plots
}

fn plot<'a>(title: &'a str, lines: &[(&'a str, Vec<Sample<'a>>)]) -> Plot<'a> {
    let samples = || lines.iter().flat_map(|(_, samples)| samples);
    let (first, last) = extremes(samples().map(|sample| sample.power.into()));
    let (least, most) = extremes(samples().map(|sample| sample.per_second.log10()));
    let (lowest, highest) = (least.floor(), most.floor() + 1.0);
    let x = |power: u8| place(power.into(), (first - 0.5, last + 0.5), (LEFT, RIGHT));
    let y = |per_second: f64| place(per_second.log10(), (lowest, highest), (BOTTOM, TOP));

    let powers = (first as u8..=last as u8).step_by((last - first) as usize / MAX_TICKS + 1);
    let steps: &[u64] = if highest - lowest <= 2.0 { &[1, 2, 5] } else { &[1] };
    let (lowest_rate, highest_rate) = (10u64.pow(lowest as u32), 10u64.pow(highest as u32));
    let decades = std::iter::successors(Some(lowest_rate), |rate| rate.checked_mul(10));
    let rates =
        decades.flat_map(|decade| steps.iter().map(move |step| decade.saturating_mul(*step)));
    let y_tick = |rate: u64| Tick { at: y(rate as f64), label: short(rate).replace(".0", "") };

    let point = |sample: &Sample<'_>| Point {
        x: x(sample.power),
        y: y(sample.per_second),
        label: format!("2^{}: {} items a second", sample.power, short(sample.per_second as u64)),
    };
    Plot {
        title,
        area: [LEFT, RIGHT, TOP, BOTTOM],
        x_ticks: powers.map(|power| Tick { at: x(power), label: power.to_string() }).collect(),
        y_ticks: rates.take_while(|&rate| rate <= highest_rate).map(y_tick).collect(),
        lines: (lines.iter())
            .map(|(name, samples)| Line { name, points: samples.iter().map(point).collect() })
            .collect(),
    }
}

fn extremes(values: impl Iterator<Item = f64>) -> (f64, f64) {
    values.fold((f64::MAX, f64::MIN), |(least, most), value| (least.min(value), most.max(value)))
}

/// Maps `value` from one span onto another, to a tenth of a unit.
fn place(value: f64, from: (f64, f64), to: (f64, f64)) -> f64 {
    let share = (value - from.0) / (from.1 - from.0);
    ((to.0 + share * (to.1 - to.0)) * 10.0).round() / 10.0
}
