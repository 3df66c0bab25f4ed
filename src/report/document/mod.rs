//! Any number of runs, as the command reads, merges, compares and renders them.
//!
//! This module is there for the `xesync` command, and is no part of the stable interface.

mod blank;
mod compare;
mod html;
mod junit;
mod plot;
mod read;
mod shards;

use std::collections::{HashMap, HashSet};

use serde::{Serialize, Serializer};

pub use blank::{blank_run, fill_in, run_without_device};
pub use compare::Comparison;
pub use shards::Shard;

use super::litmus::MutationScore;
use super::{FORMAT_VERSION, Report, Status, TestResult};
use crate::DeviceInfo;

/// Runs that differ in their device, driver or seed.
#[derive(Clone, Debug, Default)]
pub struct Document {
    runs: Vec<Report>,
    warnings: Vec<String>,
}

impl Document {
    /// In the order in which they were first added.
    pub fn runs(&self) -> &[Report] {
        &self.runs
    }

    /// What reading found amiss that loses no result, such as a shard that was given twice.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// Each run's table, after its histograms if those are wanted.
    pub fn to_table(&self, with_histograms: bool) -> String {
        let table = |run: &Report| match with_histograms {
            true => run.to_histograms() + &run.to_table(),
            false => run.to_table(),
        };
        printable(&self.runs.iter().map(table).collect::<Vec<_>>().join("\n"))
    }
}

impl FromIterator<Report> for Document {
    fn from_iter<I: IntoIterator<Item = Report>>(reports: I) -> Document {
        let is_same = |a: &Report, b: &Report| a.seed == b.seed && a.has_device_of(b);
        Document { runs: merge(reports, is_same), warnings: Vec::new() }
    }
}

/// One run is written as a [`Report`] is. Several are a list of those, under `runs`.
impl Serialize for Document {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        #[derive(Serialize)]
        struct Scored<'a> {
            #[serde(flatten)]
            report: &'a Report,
            #[serde(skip_serializing_if = "Option::is_none")]
            mutation_score: Option<MutationScore>,
        }
        #[derive(Serialize)]
        struct Several<'a> {
            format_version: u32,
            runs: Vec<Scored<'a>>,
        }

        let runs = self.runs.iter();
        let runs = runs.map(|report| Scored { report, mutation_score: report.mutation_score() });
        let runs: Vec<Scored<'_>> = runs.collect();
        match &runs[..] {
            [only] => only.serialize(serializer),
            _ => Several { format_version: FORMAT_VERSION, runs }.serialize(serializer),
        }
    }
}

fn merge(
    reports: impl IntoIterator<Item = Report>,
    belong_together: impl Fn(&Report, &Report) -> bool,
) -> Vec<Report> {
    let mut runs: Vec<Report> = Vec::new();
    for report in reports {
        match runs.iter_mut().find(|run| belong_together(run, &report)) {
            Some(run) => run.absorb(report),
            None => runs.push(report),
        }
    }
    runs.iter_mut().for_each(Report::drop_repeats);
    runs
}

impl Report {
    fn has_device_of(&self, other: &Report) -> bool {
        fn identity(device: &DeviceInfo) -> impl PartialEq {
            (&device.name, device.selector(), &device.driver_version, device.kernel_format)
        }
        identity(&self.device) == identity(&other.device)
    }

    /// Of two results with one name, the more telling stays, or else the later. So no merge can
    /// hide a failure.
    fn drop_repeats(&mut self) {
        let weight = |result: &TestResult| match result.status {
            Status::Skipped => 0,
            Status::Unproven => 1,
            Status::Pass | Status::Finding => 2,
            Status::Fail => 3,
        };
        let mut places: HashMap<String, usize> = HashMap::new();
        for result in std::mem::take(&mut self.results) {
            let place = *places.entry(result.name.clone()).or_insert(self.results.len());
            match self.results.get_mut(place) {
                Some(earlier) if weight(earlier) > weight(&result) => {}
                Some(earlier) => *earlier = result,
                None => self.results.push(result),
            }
        }
        let mut refused: HashSet<(String, String)> = HashSet::new();
        self.errors.retain(|it| refused.insert((it.file.clone(), it.error.clone())));
    }

    fn absorb(&mut self, later: Report) {
        self.results.extend(later.results);
        for note in later.notes {
            if !self.notes.contains(&note) {
                self.notes.push(note);
            }
        }
        self.errors.extend(later.errors);
        self.shards.extend(later.shards);
        self.incomplete.extend(later.incomplete);
        self.error = self.error.take().or(later.error);
        self.interrupted |= later.interrupted;
        self.cpu_stood_in |= later.cpu_stood_in;
    }
}

/// The device of `run`, such as `Arc A770 (level_zero:0)`.
pub fn place(run: &Report) -> String {
    format!("{} ({})", run.device.name, run.selector())
}

/// Whether `run` has no results but those that were skipped.
pub fn is_idle(run: &Report) -> bool {
    run.count(Status::Skipped) == run.results.len()
}

/// `text` with pictures in place of control characters, which XML cannot hold and which a
/// terminal would obey.
pub fn printable(text: &str) -> String {
    let picture = |c: char| match c {
        '\n' | '\t' => c,
        '\0'..' ' => char::from_u32(0x2400 + u32::from(c)).unwrap_or(char::REPLACEMENT_CHARACTER),
        '\x7f'..='\u{9f}' | '\u{fffe}' | '\u{ffff}' => char::REPLACEMENT_CHARACTER,
        _ => c,
    };
    text.replace("\r\n", "\n").chars().map(picture).collect()
}

/// The part of a result's name before its first slash.
fn family(name: &str) -> &str {
    name.split('/').next().unwrap_or(name)
}

/// `items` by their keys, with both in their first order.
fn group_by<'a, T>(
    items: impl IntoIterator<Item = T>,
    key: impl Fn(&T) -> &'a str,
) -> Vec<(&'a str, Vec<T>)> {
    let mut groups: Vec<(&str, Vec<T>)> = Vec::new();
    for item in items {
        let key = key(&item);
        match groups.iter_mut().find(|(known, _)| *known == key) {
            Some((_, group)) => group.push(item),
            None => groups.push((key, vec![item])),
        }
    }
    groups
}
