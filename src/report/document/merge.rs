//! Which runs become one, and which of their results stay.
//!
//! A merge never makes a run look better than its parts: a pass replaces an unproven result only
//! if both are from the same card of the same machine, in one job.

use std::collections::hash_map::Entry;
use std::collections::{HashMap, HashSet};
use std::mem::take;

use super::{group_by, jobs};
use crate::report::origin::Origin;
use crate::report::{Evidence, Part, Report, Status, TestResult};
use crate::{Backend, KernelFormat};

/// What the merged runs are for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Purpose {
    /// Each seed keeps a run of its own, and so does each job and each index of a device.
    Reporting,
    /// Seeds and jobs do not matter, and nor does which card a scheduler gave to which shard.
    Comparing,
}

/// What any two runs must share to become one.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Setup {
    device: (String, Option<String>, Backend),
    software: (String, KernelFormat, Option<String>),
    seed_and_index: Option<(u64, usize)>,
    /// See [`Part::later_jobs`].
    later_jobs: usize,
}

/// Where a run's results were found.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Whereabouts {
    index: usize,
    site: Site,
    /// Its shards that ran at other sites.
    elsewhere: Vec<(ShardName, Site)>,
    /// Whether the run has no result and no reason for that. Merging it into another run would hide
    /// it.
    is_empty: bool,
}

/// A card, its machine, and its kernel driver.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Site([Option<String>; 3]);

type ShardName = (String, usize, usize);

/// `reports`, in their first order, with those that belong together made one.
pub(super) fn merge(reports: Vec<Report>, purpose: Purpose) -> Vec<Report> {
    let mut runs = join_shards(merge_repeats(reports, purpose), purpose);
    runs.iter_mut().for_each(|run| run.drop_repeats(Status::Unproven));
    runs
}

/// Merges the runs of each card.
fn merge_repeats(reports: Vec<Report>, purpose: Purpose) -> Vec<Report> {
    let mut runs: Vec<Report> = Vec::new();
    for (_, repeats) in group_by(reports, |it| (it.setup(purpose), it.whereabouts())) {
        let jobs = jobs::names(&repeats.iter().map(|it| &it.origin).collect::<Vec<_>>());
        // Files that do not name their machine may be from two.
        let winner = repeats[0].origin.machine.as_ref().map_or(Status::Unproven, |_| Status::Pass);
        let by_job = group_by(jobs.into_iter().zip(repeats), |(job, _)| job.clone()).into_iter();
        let merged =
            by_job.flat_map(|(_, it)| unite(it.into_iter().map(|it| it.1).collect(), winner));
        match purpose {
            Purpose::Reporting => runs.extend(merged),
            Purpose::Comparing => runs.extend(unite(merged.collect(), Status::Unproven)),
        }
    }
    runs
}

/// Makes one run for each compiler. A driver that finds all its kernels in its cache never loads
/// the compiler, so an unknown one matches the first that is known.
fn unite(mut reports: Vec<Report>, winner: Status) -> Vec<Report> {
    let known = reports.iter().find_map(|it| it.origin.compiler.clone());
    for report in reports.iter_mut().filter(|it| it.origin.compiler.is_none()) {
        report.origin.compiler.clone_from(&known);
    }
    let groups = group_by(reports, |it| it.origin.compiler.clone()).into_iter();
    let runs = groups.map(|(_, mut alike)| {
        let mut run = alike.remove(0);
        alike.into_iter().for_each(|later| run.absorb(later));
        run.drop_repeats(winner);
        run
    });
    runs.collect()
}

/// Joins shards from different cards and machines, where they have no shard or test in common.
fn join_shards(reports: Vec<Report>, purpose: Purpose) -> Vec<Report> {
    struct Joined {
        position: usize,
        shards: HashSet<ShardName>,
        tests: HashSet<String>,
    }

    let mut runs: Vec<Report> = Vec::new();
    let mut firsts: HashMap<Setup, Joined> = HashMap::new();
    for report in reports {
        if report.shards.is_empty() {
            runs.push(report);
            continue;
        }
        let shards: HashSet<ShardName> = report.shards.iter().map(Part::name).collect();
        let tests: HashSet<String> = report.results.iter().map(|it| it.name.clone()).collect();
        match firsts.entry(report.setup(purpose)) {
            Entry::Occupied(mut first) => {
                let first = first.get_mut();
                if first.shards.is_disjoint(&shards) && first.tests.is_disjoint(&tests) {
                    first.shards.extend(shards);
                    first.tests.extend(tests);
                    runs[first.position].absorb(report);
                } else {
                    runs.push(report);
                }
            }
            Entry::Vacant(place) => {
                place.insert(Joined { position: runs.len(), shards, tests });
                runs.push(report);
            }
        }
    }
    runs
}

impl Origin {
    fn site(&self) -> Site {
        Site([&self.machine, &self.slot, &self.kernel_driver].map(Option::clone))
    }
}

impl Part {
    pub(super) fn name(&self) -> ShardName {
        (self.tests.clone(), self.count, self.index)
    }
}

impl Report {
    fn setup(&self, purpose: Purpose) -> Setup {
        let device = &self.device;
        let version = self.origin.xesync_version.clone();
        Setup {
            device: (device.name.clone(), device.pci_id.clone(), device.backend),
            software: (device.driver_version.clone(), device.kernel_format, version),
            seed_and_index: (purpose == Purpose::Reporting).then_some((self.seed, device.index)),
            later_jobs: self.shards.iter().map(|part| part.later_jobs).max().unwrap_or(0),
        }
    }

    fn whereabouts(&self) -> Whereabouts {
        let site = self.origin.site();
        let sites = self.shards.iter().map(|part| (part.name(), self.origin_of(part).site()));
        Whereabouts {
            index: self.device.index,
            elsewhere: sites.filter(|(_, other)| *other != site).collect(),
            site,
            is_empty: self.results.is_empty() && self.ran_nothing(),
        }
    }

    fn absorb(&mut self, mut later: Report) {
        for mut part in take(&mut later.shards) {
            part.origin = Some(later.origin_of(&part)).filter(|it| **it != self.origin).cloned();
            self.shards.push(part);
        }
        self.results.extend(later.results);
        self.notes.extend(later.notes);
        self.errors.extend(later.errors);
        self.incomplete.extend(later.incomplete);
        self.error = self.error.take().or(later.error);
        self.interrupted |= later.interrupted;
        self.cpu_stood_in |= later.cpu_stood_in;
        self.all_shards_idle |= later.all_shards_idle;
    }

    /// Of two results with one name, this keeps the more informative, or else the later. Between a
    /// pass and an unproven result, or stronger and weaker evidence, `winner` says which.
    ///
    /// Two litmus files may have one name, so a pass wins only over a result of the same text.
    fn drop_repeats(&mut self, winner: Status) {
        let is_rerun = winner == Status::Pass;
        let weight = |result: &TestResult| match result.status {
            Status::Skipped => 0,
            Status::Unproven if is_rerun => 1,
            Status::Pass if (result.evidence() == Some(Evidence::Reordering)) == is_rerun => 3,
            Status::Pass | Status::Finding => 2,
            Status::Unproven => 4,
            Status::Fail => 5,
        };
        let mut places: HashMap<(String, Option<String>), usize> = HashMap::new();
        for result in take(&mut self.results) {
            let text = result.litmus.as_ref().filter(|_| is_rerun).and_then(|it| it.source.clone());
            let place = *places.entry((result.name.clone(), text)).or_insert(self.results.len());
            match self.results.get_mut(place) {
                Some(earlier) if weight(earlier) > weight(&result) => {}
                Some(earlier) => *earlier = result,
                None => self.results.push(result),
            }
        }
        let mut refused: HashSet<(String, String)> = HashSet::new();
        self.errors.retain(|it| refused.insert((it.file.clone(), it.error.clone())));
        self.drop_repeated_notes();
    }

    pub(super) fn drop_repeated_notes(&mut self) {
        let mut notes: HashSet<String> = HashSet::new();
        self.notes.retain(|note| notes.insert(note.clone()));
    }
}
