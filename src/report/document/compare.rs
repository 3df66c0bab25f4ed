//! What changed from one set of results to another.

use std::collections::HashMap;
use std::fmt::Write;

use serde::Serialize;

use super::{Document, merge, printable};
use crate::DeviceInfo;
use crate::report::table::columns;
use crate::report::{FORMAT_VERSION, Report, Status, TestResult};

/// A timing has changed if its medians differ by this factor, and its ranges do not meet.
const TIMING_FACTOR: f64 = 1.05;

/// The differences between two documents.
#[derive(Debug, Serialize)]
pub struct Comparison {
    format_version: u32,
    new_failures: Vec<String>,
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
    early_end: Option<String>,
    mutants: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    incomplete: Vec<String>,
}

#[derive(Debug, Serialize)]
struct Change {
    name: String,
    change: Kind,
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
    /// Seeds do not matter here. One device on each side makes a pair, whatever the two are;
    /// otherwise devices pair up by name and back end.
    pub fn new(old: &Document, new: &Document) -> Comparison {
        let [old, new] = [old, new].map(|it| merge(it.runs.iter().cloned(), Report::has_device_of));
        let partner = |run: &Report| {
            let (wanted, is_alone) = (&run.device, old.len() == 1 && new.len() == 1);
            let likeness = |index: &usize| {
                let device = &old[*index].device;
                (device.index == wanted.index, device.driver_version == wanted.driver_version)
            };
            let is_kin = |device: &DeviceInfo| {
                (&device.name, device.backend) == (&wanted.name, wanted.backend)
            };
            (0..old.len())
                .filter(|&index| is_alone || is_kin(&old[index].device))
                .max_by_key(likeness)
        };
        let partners: Vec<Option<usize>> = new.iter().map(partner).collect();
        let paired = (new.iter().zip(&partners))
            .map(|(run, partner)| Pair::new(partner.map(|index| &old[index]), Some(run)));
        let gone = (0..old.len()).filter(|&index| !partners.contains(&Some(index)));
        let devices: Vec<Pair> =
            paired.chain(gone.map(|index| Pair::new(Some(&old[index]), None))).collect();
        let new_failures = devices.iter().flat_map(Pair::new_failures).collect();
        Comparison { format_version: FORMAT_VERSION, new_failures, devices }
    }

    /// The tests that fail now and did not before, and any run that only now ends early or lacks
    /// a shard.
    pub fn new_failures(&self) -> &[String] {
        &self.new_failures
    }

    /// For a terminal.
    pub fn to_table(&self) -> String {
        printable(&self.devices.iter().map(Pair::to_table).collect::<Vec<_>>().join("\n"))
    }
}

impl Pair {
    fn new(old: Option<&Report>, new: Option<&Report>) -> Pair {
        let [before, after] = [old, new].map(|run| run.map_or(&[][..], |run| &run.results));
        let [was, is] = [before, after].map(|results| {
            results.iter().map(|result| (result.name.as_str(), result)).collect::<HashMap<_, _>>()
        });
        let mut changes: Vec<Change> = after
            .iter()
            .filter_map(|now| Change::to(now, was.get(now.name.as_str()).copied()))
            .collect();
        let unchanged = after.len() - changes.len();
        changes.extend(before.iter().filter(|then| !is.contains_key(then.name.as_str())).map(
            |then| Change {
                name: then.name.clone(),
                change: Kind::Missing,
                old: Some(then.status),
                new: None,
                time_ratio: None,
                detail: String::new(),
            },
        ));
        changes.sort_by_key(|change| change.change);
        let side = |run: &Report| Side {
            device: run.device.clone(),
            early_end: run.early_end(),
            mutants: run.mutation_score().map(|score| score.to_string()),
            incomplete: run.incomplete.clone(),
        };
        Pair { old: old.map(side), new: new.map(side), changes, unchanged }
    }

    fn new_failures(&self) -> Vec<String> {
        let only_now = |holds: fn(&Side) -> bool| {
            self.new.as_ref().is_some_and(holds) && !self.old.as_ref().is_some_and(holds)
        };
        let early_end = only_now(|side| side.early_end.is_some()).then_some("the run ended early");
        let gap = only_now(|side| !side.incomplete.is_empty()).then_some("a shard is missing");
        let failures = self.changes.iter().filter(|change| change.change == Kind::NewFailure);
        failures
            .map(|change| change.name.as_str())
            .chain(early_end)
            .chain(gap)
            .map(printable)
            .collect()
    }

    fn to_table(&self) -> String {
        let mut text = String::new();
        for (label, side) in [("Old", &self.old), ("New", &self.new)] {
            let Some(Side { device, early_end, mutants, incomplete }) = side else {
                let _ = writeln!(text, "{label}: no run on this device");
                continue;
            };
            let (name, driver) = (&device.name, &device.driver_version);
            let _ = writeln!(text, "{label}: {name} ({}), driver {driver}", device.selector());
            text.extend(mutants.iter().map(|score| format!("     Mutants: {score}\n")));
            text.extend(early_end.iter().chain(incomplete).map(|why| format!("     {why}\n")));
        }
        if let (Some(Side { device: old, .. }), Some(Side { device: new, .. })) =
            (&self.old, &self.new)
        {
            if (&old.name, old.backend) != (&new.name, new.backend) {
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
                    it.change.label().to_owned(),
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
        let change = |change: Kind, detail: String, time_ratio: Option<f64>| {
            Some(Change {
                name: now.name.clone(),
                change,
                old,
                new: Some(now.status),
                time_ratio,
                detail,
            })
        };
        let kind = match (old, now.status) {
            (Some(old), new) if old == new => None,
            // Version 0.1.0 stored a probe's finding as a pass.
            (Some(Status::Pass), Status::Finding) => None,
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
            let evidence = result.litmus.as_ref().and_then(|counts| counts.evidence);
            let outcome = result.details.as_ref().and_then(|details| details["outcome"].as_str());
            evidence.map(|it| it.to_string()).or(outcome.map(String::from))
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
