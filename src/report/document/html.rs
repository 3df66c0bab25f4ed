//! Results as one HTML page, which needs no script and no network.

use std::io;

use minijinja::value::Serde;
use minijinja::{Environment, Value, context};
use serde::Serialize;

use super::plot::{self, Plot};
use super::{Document, family, group_by, printable};
use crate::report::litmus::MutationScore;
use crate::report::{Report, Status, TestResult};

#[derive(Serialize)]
struct Run<'a> {
    report: &'a Report,
    selector: String,
    shards: Option<String>,
    kernel_format: String,
    totals: [(Status, usize); 4],
    origin: String,
    shortfall: Option<String>,
    score: Option<MutationScore>,
    plots: Vec<Plot<'a>>,
    /// Each result with its place in the report, which makes its anchor.
    families: Vec<(&'a str, Vec<(usize, &'a TestResult)>)>,
}

impl Run<'_> {
    fn new(report: &Report) -> Run<'_> {
        let statuses = [Status::Pass, Status::Unproven, Status::Fail, Status::Skipped];
        Run {
            report,
            selector: report.selector(),
            shards: report.shard_list(),
            kernel_format: report.device.kernel_format.to_string(),
            totals: statuses.map(|status| (status, report.count(status))),
            origin: report.origin.to_string(),
            shortfall: report.shortfall(),
            score: report.mutation_score(),
            plots: plot::plots(&report.results),
            families: group_by(report.results.iter().enumerate(), |(_, result)| {
                family(&result.name)
            }),
        }
    }
}

impl Document {
    /// The whole page.
    pub fn to_html(&self) -> io::Result<String> {
        let mut environment = Environment::new();
        environment.add_filter("digits", digits);
        environment.add_filter("log_share", log_share);
        let runs: Vec<Run<'_>> = self.runs.iter().map(Run::new).collect();
        let page = context! {
            runs => Value::from(Serde(&runs)),
            style => Value::from_safe_string(include_str!("page.css").to_owned()),
            version => env!("CARGO_PKG_VERSION"),
        };
        // The name's ending turns escaping on.
        let html = environment.render_named_str("page.html", include_str!("page.html"), page);
        Ok(printable(&html.map_err(io::Error::other)?) + "\n")
    }
}

/// Such as `1,234,567`.
fn digits(count: u64) -> String {
    let text = count.to_string();
    let groups = text.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy);
    groups.collect::<Vec<_>>().join(",")
}

/// The length of a bar in percent, on a scale that keeps one in a billion visible.
fn log_share(count: u64, total: u64) -> String {
    let length = |count: u64| (count as f64).ln_1p();
    format!("{:.1}", 100.0 * length(count) / length(total.max(count).max(1)))
}
