//! Which runs are of one job, and which shards belong together: those of one job, with the same
//! tests, device and software.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::time::Duration;

use crate::report::origin::{Date, Origin};
use crate::report::{Part, Report};

/// Runs that name no job are of one job if they began this close together. It leaves time to wait
/// in a queue, and tells apart jobs that run twice a day.
const UNNAMED_JOB_HOURS: u64 = 8;
/// The same for runs that give one name, since a name may be used again.
const NAMED_JOB_DAYS: u64 = 7;

/// A whole is a set of shards that together run one list of tests. This is what they have in
/// common. It leaves out the machine and the device's index, since a scheduler gives each shard
/// whichever card is free.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Whole {
    traits: [(&'static str, String); 8],
    job: String,
    pub count: usize,
}

impl Whole {
    pub(super) fn of(run: &Report, part: &Part) -> Whole {
        let or_unknown = |text: &Option<String>| text.as_deref().unwrap_or("unknown").to_owned();
        let traits = [
            ("device", run.device.name.clone()),
            ("PCI id", or_unknown(&run.device.pci_id)),
            ("back end", run.device.backend.to_string()),
            ("driver", run.device.driver_version.clone()),
            ("version of xesync", or_unknown(&run.origin_of(part).xesync_version)),
            ("seed", run.seed.to_string()),
            ("number of shards", part.count.to_string()),
            ("list of tests", part.tests.clone()),
        ];
        Whole { traits, job: part.job.clone(), count: part.count }
    }

    /// Such as `its seed is 2, not 1`. The job is named only if nothing else differs.
    pub(super) fn differences(&self, other: &Whole) -> Vec<String> {
        let pairs = self.traits.iter().zip(&other.traits).filter(|(ours, theirs)| ours != theirs);
        let mut differences: Vec<String> = pairs
            .map(|((name, ours), (_, theirs))| format!("its {name} is {theirs}, not {ours}"))
            .collect();
        if differences.is_empty() {
            differences.push(format!(
                "its job is {}, not {}; the shards of one job must begin within {UNNAMED_JOB_HOURS} \
                 hours, or with the same XESYNC_JOB, within {NAMED_JOB_DAYS} days",
                other.job, self.job
            ));
        }
        differences
    }
}

impl Date {
    fn distance(self, other: Date) -> Duration {
        Duration::from_secs(self.seconds_since_1970.abs_diff(other.seconds_since_1970))
    }
}

/// For each of `origins`, its job's name, or words that stand for one.
pub(super) fn names(origins: &[&Origin]) -> Vec<String> {
    let mut order: Vec<usize> = (0..origins.len()).collect();
    order.sort_by_key(|&position| Reverse(origins[position].date));
    // For each name, the job that is being gathered: when its last run began, and what it is called.
    let mut open: HashMap<Option<&str>, (Date, String)> = HashMap::new();
    let mut names = vec![String::new(); origins.len()];
    for position in order {
        let name = origins[position].job.as_deref();
        let Some(date) = origins[position].date else {
            names[position] = name.unwrap_or("unknown").to_owned();
            continue;
        };
        let hours = name.map_or(UNNAMED_JOB_HOURS, |_| NAMED_JOB_DAYS * 24);
        let is_near = |(last, _): &(Date, String)| last.distance(date).as_secs() <= hours * 3600;
        if !open.get(&name).is_some_and(is_near) {
            let called = match name {
                Some(name) if !open.contains_key(&Some(name)) => name.to_owned(),
                _ => format!("{} of {}", name.unwrap_or("that"), String::from(date)),
            };
            open.insert(name, (date, called));
        }
        names[position].clone_from(&open[&name].1);
    }
    names
}

/// Sets each shard's [`Part::job`] and [`Part::later_jobs`].
pub(super) fn assign(runs: &mut [Report]) {
    let mut alike: HashMap<Whole, Vec<(usize, usize)>> = HashMap::new();
    for (position, run) in runs.iter().enumerate() {
        for (number, part) in run.shards.iter().enumerate() {
            let whole = Whole { job: String::new(), ..Whole::of(run, part) };
            alike.entry(whole).or_default().push((position, number));
        }
    }
    for mut shards in alike.into_values() {
        shards
            .sort_by_key(|&(run, part)| Reverse(runs[run].origin_of(&runs[run].shards[part]).date));
        let mut later_jobs: HashMap<String, usize> = HashMap::new();
        let origins =
            shards.iter().map(|&(run, part)| runs[run].origin_of(&runs[run].shards[part]));
        let jobs = names(&origins.collect::<Vec<_>>());
        for ((run, part), job) in shards.into_iter().zip(jobs) {
            let (part, known) = (&mut runs[run].shards[part], later_jobs.len());
            part.later_jobs = *later_jobs.entry(job.clone()).or_insert(known);
            part.job = job;
        }
    }
}
