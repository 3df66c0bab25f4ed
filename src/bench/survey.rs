//! What `xesync survey` runs: the checks, the main benchmarks, and then the rest of the litmus suite
//! in the time that is left.

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use crate::check::{self, Check, Options, filter, litmus_suite};
use crate::runtime::lock;
use crate::{DeviceInfo, Result};

/// Each of these is timed at each of the `POWERS` of two.
const SIZED_BENCHMARKS: [&str; 8] = [
    "scan/u32",
    "sort/keys-u32",
    "sort/pairs-u32",
    "reduce/u32",
    "select/if-u32",
    "histogram/256-u32",
    "reduce-by-key/u32",
    "segmented-sort/by-1024",
];
/// The largest fits into the memory of any card.
const POWERS: [u32; 3] = [12, 18, 24];
const OTHER_BENCHMARKS: [&str; 2] = ["top-k/f16-131072-k50/2^24", "barrier/1-per-unit"];

/// However late it is, a litmus test runs for this long.
const SHORTEST_RUN: Duration = Duration::from_millis(50);

/// The survey's tests whose names begin with one of `filters`; with none, all of them. They aim to
/// end `budget` from now.
pub fn survey(device: &DeviceInfo, filters: &[String], budget: Duration) -> Result<Vec<Check>> {
    let deadline = Instant::now() + budget;
    let sized = SIZED_BENCHMARKS.iter().flat_map(|name| POWERS.map(|it| format!("{name}/2^{it}")));
    let benchmarks: Vec<String> = sized.chain(OTHER_BENCHMARKS.map(str::to_owned)).collect();

    let mut checks = check::select(&[""])?;
    let mut rest = Vec::new();
    for test in litmus_suite(&[""])? {
        // Only the suite's form of a test keeps a mutation score.
        match checks.iter_mut().find(|check| check.name() == test.name()) {
            Some(check) => *check = test,
            None => rest.push(test),
        }
    }
    checks.extend(super::select(device, &benchmarks)?);
    let paced_names: Vec<String> = rest.iter().map(|test| test.name().to_owned()).collect();
    let is_paced = |check: &Check| paced_names.iter().any(|name| name == check.name());
    checks.extend(rest);

    let mut checks = filter(checks, filters)?;
    let rest = checks.split_off(checks.partition_point(|it| !is_paced(it)));
    let pace = Arc::new(Mutex::new(Pace { left: rest.len() as u32, ..Pace::default() }));
    checks.extend(rest.into_iter().map(|test| paced(test, deadline, pace.clone())));
    Ok(checks)
}

/// How the tests that share the remaining time have fared.
#[derive(Default)]
struct Pace {
    left: u32,
    done: u32,
    /// What those took beyond their durations, which is mostly compiling.
    overhead: Duration,
}

impl Pace {
    /// The next test's share of the `remaining` time, which is no more than `usual`.
    fn duration(&self, remaining: Duration, usual: Duration) -> Duration {
        let share = (remaining / self.left.max(1)).saturating_sub(self.overhead / self.done.max(1));
        share.max(SHORTEST_RUN).min(usual)
    }

    fn record(&mut self, overhead: Duration) {
        (self.left, self.done) = (self.left.saturating_sub(1), self.done + 1);
        self.overhead += overhead;
    }
}

fn paced(test: Check, deadline: Instant, pace: Arc<Mutex<Pace>>) -> Check {
    test.wrapped(move |body, queue, options| {
        let (mut pace, start) = (lock(&pace), Instant::now());
        let duration = pace.duration(deadline.saturating_duration_since(start), options.duration);
        let result = body(queue, &Options { duration, ..options.clone() });
        pace.record(start.elapsed().saturating_sub(duration));
        result
    })
}

#[cfg(test)]
#[path = "../../tests/internal/bench/survey.rs"]
mod tests;
