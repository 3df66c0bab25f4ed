//! Which shards belong together: those of one job, with the same tests, device and software.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::time::Duration;

use crate::report::origin::Date;
use crate::report::{Part, Report};

/// Shards that name no job are of one job if they began this close together. It leaves time to
/// wait in a queue, and tells apart jobs that run twice a day.
const LONGEST_JOB: Duration = Duration::from_secs(8 * 3600);

/// What the shards of one whole have in common. The machine and the device's index are not among
/// it: a scheduler gives each shard whichever card is free.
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
                "its job is {}, not {}; the shards of one job need the same XESYNC_JOB, or with \
                 none, must begin within {} hours",
                other.job,
                self.job,
                LONGEST_JOB.as_secs() / 3600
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
        // When the last shard began, of the unnamed job that is being gathered.
        let mut last: Option<Date> = None;
        for (run, part) in shards {
            let origin = runs[run].origin_of(&runs[run].shards[part]);
            let job = match (&origin.job, origin.date) {
                (Some(name), _) => name.clone(),
                (None, None) => "unknown".to_owned(),
                (None, Some(date)) => {
                    let near = last.filter(|last| last.distance(date) <= LONGEST_JOB);
                    format!("that of {}", String::from(*last.insert(near.unwrap_or(date))))
                }
            };
            let (part, known) = (&mut runs[run].shards[part], later_jobs.len());
            part.later_jobs = *later_jobs.entry(job.clone()).or_insert(known);
            part.job = job;
        }
    }
}
