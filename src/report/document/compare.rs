//! What changed from one set of results to another.

use std::collections::{HashMap, HashSet};
use std::fmt::Write;

use serde::Serialize;

use super::merge::{Purpose, merge};
use super::pairing::{is_same_model, pair_up};
use super::{Document, place, printable};
use crate::DeviceInfo;
use crate::report::origin::Origin;
use crate::report::table::columns;
use crate::report::{FORMAT_VERSION, NO_DEVICE, Report, Status, TestResult};

/// A timing has changed if its medians differ by this factor, and its ranges do not meet.
const TIMING_FACTOR: f64 = 1.05;

/// The differences between two documents.
#[derive(Debug, Serialize)]
pub struct Comparison {
    format_version: u32,
    new_failures: Vec<String>,
    lost_evidence: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    no_baseline: Option<&'static str>,
    devices: Vec<Pair>,
}

/// One device, before and after. At least one side is there.
#[derive(Debug, Serialize)]
struct Pair {
    old: Option<Side>,
    new: Option<Side>,
    changes: Vec<Change>,
    unchanged: usize,
}

#[derive(Debug, Serialize)]
struct Side {
    device: DeviceInfo,
    #[serde(skip_serializing_if = "Origin::is_unknown")]
    origin: Origin,
    early_end: Option<String>,
    mutants: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    incomplete: Vec<String>,
}

#[derive(Debug, Serialize)]
struct Change {
    name: String,
    change: Kind,
    /// Whether it passed, and now shows nothing.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    lost: bool,
    old: Option<Status>,
    new: Option<Status>,
    /// The new median time over the old.
    #[serde(skip_serializing_if = "Option::is_none")]
    time_ratio: Option<f64>,
    detail: String,
}

/// The most pressing comes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
enum Kind {
    NewFailure,
    Fixed,
    Status,
    Finding,
    Slower,
    Faster,
    Missing,
    Added,
}

impl Comparison {
    /// Seeds do not matter here. If `is_partial`, the new run was meant to leave tests out, and
    /// those are no loss.
    pub fn new(old: Document, new: Document, is_partial: bool) -> Comparison {
        let [old, new] = [old, new].map(|document| merge(document.runs, Purpose::Comparing));
        let no_baseline = if old.iter().any(|run| run.interrupted) {
            Some("the old run was interrupted")
        } else {
            old.iter().all(Report::is_idle).then_some("no test ran in the old run")
        };
        let mut comparison = Comparison {
            format_version: FORMAT_VERSION,
            new_failures: Vec::new(),
            lost_evidence: Vec::new(),
            no_baseline,
            devices: Vec::new(),
        };
        for (old, new) in pair_up(&old, &new) {
            let pair = Pair::new(old, new, is_partial);
            let failed = pair.names(|change| change.change == Kind::NewFailure);
            let faults = new.map(|new| faults(old, new)).unwrap_or_default();
            comparison.new_failures.extend(failed.chain(faults).map(|it| printable(&it)));
            // If a device is gone, say that, and do not list all its tests.
            let lost = match gone(old, new) {
                Some(device) => vec![device],
                None => pair.names(|change| change.lost).collect(),
            };
            comparison.lost_evidence.extend(lost.iter().map(|it| printable(it)));
            comparison.devices.push(pair);
        }
        comparison
    }

    /// The tests that fail or are refused now and were not before, and what keeps a new run from
    /// being whole.
    pub fn new_failures(&self) -> &[String] {
        &self.new_failures
    }

    /// The tests that passed and now show nothing, and the devices that are gone.
    pub fn lost_evidence(&self) -> &[String] {
        &self.lost_evidence
    }

    /// Why the old results cannot show what was lost, if they cannot.
    pub fn no_baseline(&self) -> Option<&str> {
        self.no_baseline
    }

    /// For a terminal.
    pub fn to_table(&self) -> String {
        let mut text = self.devices.iter().map(Pair::to_table).collect::<Vec<_>>().join("\n");
        text.extend(self.no_baseline.map(|why| format!("This shows nothing, since {why}.\n")));
        printable(&text)
    }
}

/// What is wrong with the new run, apart from its tests. An incomplete run counts even if the old
/// one was incomplete too.
fn faults(old: Option<&Report>, new: &Report) -> Vec<String> {
    let known: HashSet<&String> = old.iter().flat_map(|it| &it.errors).map(|it| &it.file).collect();
    let refused = new.errors.iter().filter(|refusal| !known.contains(&refusal.file));
    let flaws = [
        (new.early_end().is_some(), "the run ended early"),
        (new.ran_nothing(), "no test ran"),
        (!new.incomplete.is_empty(), "a shard is missing"),
    ];
    let flaws = flaws.into_iter().filter(|(holds, _)| *holds).map(|(_, flaw)| flaw.to_owned());
    refused.map(|refusal| format!("{} was refused", refusal.file)).chain(flaws).collect()
}

/// A clause that says so, if the old run's device has no new run.
fn gone(old: Option<&Report>, new: Option<&Report>) -> Option<String> {
    let old = old.filter(|run| run.device.name != NO_DEVICE)?;
    let is_there = new.is_some_and(|new| is_same_model(&old.device, &new.device));
    (!is_there).then(|| format!("{} is gone", place(old)))
}

impl Pair {
    fn new(old: Option<&Report>, new: Option<&Report>, is_partial: bool) -> Pair {
        let [before, after] = [old, new].map(|run| run.map_or(&[][..], |run| &run.results));
        let [was, is] = [before, after].map(|results| {
            results.iter().map(|result| (result.name.as_str(), result)).collect::<HashMap<_, _>>()
        });
        let mut changes: Vec<Change> = after
            .iter()
            .filter_map(|now| Change::to(now, was.get(now.name.as_str()).copied()))
            .collect();
        let unchanged = after.len() - changes.len();
        // A refused file has no result either, but nobody meant to leave its test out.
        let may_be_missing = is_partial && new.is_some_and(|run| run.errors.is_empty());
        changes.extend(before.iter().filter(|then| !is.contains_key(then.name.as_str())).map(
            |then| Change {
                name: then.name.clone(),
                change: Kind::Missing,
                lost: then.status == Status::Pass && !may_be_missing,
                old: Some(then.status),
                new: None,
                time_ratio: None,
                detail: String::new(),
            },
        ));
        changes
            .sort_by_key(|change| (change.change != Kind::NewFailure, !change.lost, change.change));
        let side = |run: &Report| Side {
            device: run.device.clone(),
            origin: run.origin.clone(),
            early_end: run.shortfall(),
            mutants: run.mutation_score().map(|score| score.to_string()),
            incomplete: run.incomplete.clone(),
        };
        Pair { old: old.map(side), new: new.map(side), changes, unchanged }
    }

    fn names(&self, is_wanted: fn(&Change) -> bool) -> impl Iterator<Item = String> {
        self.changes
            .iter()
            .filter(move |change| is_wanted(change))
            .map(|change| change.name.clone())
    }

    fn to_table(&self) -> String {
        let mut text = String::new();
        for (label, side) in [("Old", &self.old), ("New", &self.new)] {
            let Some(Side { device, origin, early_end, mutants, incomplete }) = side else {
                let _ = writeln!(text, "{label}: no run on this device");
                continue;
            };
            let (name, driver) = (&device.name, &device.driver_version);
            let _ = writeln!(text, "{label}: {name} ({}), driver {driver}", device.selector());
            if !origin.is_unknown() {
                let _ = writeln!(text, "     {origin}");
            }
            text.extend(mutants.iter().map(|score| format!("     Mutants: {score}\n")));
            text.extend(early_end.iter().chain(incomplete).map(|why| format!("     {why}\n")));
        }
        if let (Some(Side { device: old, .. }), Some(Side { device: new, .. })) =
            (&self.old, &self.new)
        {
            if !is_same_model(old, new) {
                text += "The device or its back end changed.\n";
            } else if old.driver_version != new.driver_version {
                text += "The driver changed.\n";
            }
        }
        if !self.changes.is_empty() {
            let status =
                |status: Option<Status>| status.map_or("-".to_owned(), |it| it.to_string());
            let rows = self.changes.iter().map(|it| {
                [
                    it.name.clone(),
                    if it.lost { "LOST" } else { it.change.label() }.to_owned(),
                    status(it.old),
                    status(it.new),
                    it.detail.clone(),
                ]
            });
            text += "\n";
            text += &columns(["TEST", "CHANGE", "OLD", "NEW", "DETAIL"], rows);
        }
        text + &format!("\n{} changed, {} unchanged\n", self.changes.len(), self.unchanged)
    }
}

impl Change {
    fn to(now: &TestResult, then: Option<&TestResult>) -> Option<Change> {
        let old = then.map(|then| then.status);
        let is_weaker = match now.status {
            Status::Unproven | Status::Skipped => true,
            Status::Pass => then.is_some_and(|then| now.evidence() < then.evidence()),
            Status::Fail | Status::Finding => false,
        };
        let change = |change: Kind, detail: String, time_ratio: Option<f64>| {
            Some(Change {
                name: now.name.clone(),
                change,
                lost: old == Some(Status::Pass) && is_weaker,
                old,
                new: Some(now.status),
                time_ratio,
                detail,
            })
        };
        let kind = match (old, now.status) {
            (Some(old), new) if old == new => None,
            (_, Status::Fail) => Some(Kind::NewFailure),
            (Some(Status::Fail), Status::Pass | Status::Finding) => Some(Kind::Fixed),
            (Some(_), _) => Some(Kind::Status),
            (None, _) => Some(Kind::Added),
        };
        if let Some(kind) = kind {
            return change(kind, now.reason.clone().unwrap_or_default(), None);
        }
        let then = then?;
        if let (Some(before), Some(after)) = (&then.timing, &now.timing) {
            let ratio = after.median_seconds / before.median_seconds;
            let kind = match () {
                () if ratio > TIMING_FACTOR && after.min_seconds > before.max_seconds => {
                    Kind::Slower
                }
                () if ratio < 1.0 / TIMING_FACTOR && after.max_seconds < before.min_seconds => {
                    Kind::Faster
                }
                () => return None,
            };
            let [before, after] = [before, after].map(|timing| timing.median_seconds * 1e3);
            let detail =
                format!("{before:.4} ms to {after:.4} ms ({:+.0}%)", 100.0 * (ratio - 1.0));
            return change(kind, detail, Some(ratio));
        }
        let [before, after] = [then, now].map(|result| {
            let outcome = result.details.as_ref().and_then(|details| details["outcome"].as_str());
            result.evidence().map(|it| it.to_string()).or(outcome.map(String::from))
        });
        let (before, after) = before.zip(after).filter(|(before, after)| before != after)?;
        change(Kind::Finding, format!("{before} to {after}"), None)
    }
}

impl Kind {
    fn label(self) -> &'static str {
        match self {
            Kind::NewFailure => "NEW FAILURE",
            Kind::Fixed => "fixed",
            Kind::Status => "status",
            Kind::Finding => "finding",
            Kind::Slower => "slower",
            Kind::Faster => "faster",
            Kind::Missing => "missing",
            Kind::Added => "added",
        }
    }
}
