//! Races drawn parameters on the device, for one control in one mode at a time.

use std::time::{Duration, Instant};

use fastrand::Rng;
use serde_json::json;

use super::finding::Finding;
use super::race::{self, SLICE, Score, Track};
use super::{Reach, Winner};
use crate::litmus::campaign::Candidate;
use crate::litmus::fences::TESTS;
use crate::litmus::harness::Harness;
use crate::litmus::plan::TestShape;
use crate::litmus::stress::{Mode, Stress};
use crate::litmus::verdict::Subject;
use crate::report::{Status, TestResult, short};
use crate::{DeviceInfo, Error, Queue, Result};

/// The tests and controls that stand for all others, each with its weight in the time.
const CONTROLS: [(&str, &str, u32); 5] = [
    ("mp-global-device", "no-fence", 3),
    ("mp-global-device", "group-fence", 3),
    ("sb-global-device", "no-fence", 2),
    ("mp-global-group", "swapped-stores", 1),
    ("mp-local-group", "swapped-stores", 1),
];

/// One search: to see this control as often as can be, in this mode.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Goal {
    test: &'static str,
    control: &'static str,
    mode: Mode,
    time: Duration,
}

/// The searches that fill `budget`.
pub(crate) fn goals(budget: Duration) -> Vec<Goal> {
    let weights: u32 = CONTROLS.iter().map(|(.., weight)| 2 * weight).sum();
    let goals = CONTROLS.into_iter().flat_map(|(test, control, weight)| {
        let time = budget / weights * weight;
        [Mode::Parallel, Mode::Lockstep].map(|mode| Goal { test, control, mode, time })
    });
    goals.collect()
}

impl Goal {
    pub(crate) fn name(&self) -> String {
        let mode = match self.mode {
            Mode::Parallel => "parallel",
            Mode::Lockstep => "lockstep",
        };
        format!("{}/{}/{mode}", self.test, self.control)
    }

    /// Each control draws from a stream of its own. More time only adds to the end of the list.
    fn candidates(&self, seed: u64, shape: &TestShape, device: &DeviceInfo) -> Vec<Stress> {
        let seed = self
            .name()
            .bytes()
            .fold(seed, |seed, byte| Rng::with_seed(seed).u64(..) ^ u64::from(byte));
        let mut rng = Rng::with_seed(seed);
        let draw = |_| Stress::draw(&mut rng, self.mode, shape, device);
        (0..race::entrants(self.time)).map(draw).collect()
    }

    pub(crate) fn search(&self, queue: &Queue, seed: u64) -> Result<(TestResult, Option<Finding>)> {
        let missing = || Error::InvalidArgument(format!("there is no control {}", self.name()));
        let test = TESTS.iter().find(|test| test.name.strip_prefix("litmus/") == Some(self.test));
        let test = test.ok_or_else(missing)?;
        let subject = test.subject();
        let control = subject.controls.iter().find(|control| control.name == self.control);
        let variant = control.ok_or_else(missing)?.variant;
        let harness = test.harness(queue)?;

        let reach = Reach::of(harness.shape());
        let candidates = self.candidates(seed, harness.shape(), queue.info()).into_iter();
        let mut track = DeviceTrack {
            harness,
            subject: &subject,
            variant,
            candidates: candidates
                .map(|stress| Candidate { size: stress.safe_size(), stress })
                .collect(),
            salts: Rng::with_seed(seed),
            start: Instant::now(),
            time: self.time,
        };
        let finish = race::run(&mut track, self.time)?;

        let (tried, drawn) = (finish.tried, track.candidates.len());
        let field = match tried < drawn {
            true => format!("{tried} (no time for {} more)", drawn - tried),
            false => tried.to_string(),
        };
        let Some((index, score)) = finish.winner else {
            let reason = format!("not seen under any candidate of {field}");
            return Ok((TestResult::new(Status::Unproven, Some(reason)), None));
        };
        let (stress, per_second) = (track.candidates[index].stress.clone(), score.per_second());
        let (rate, number) = (short(per_second.ceil() as u64), index + 1);
        let result = TestResult {
            details: Some(json!({
                "drawn": drawn,
                "tried": tried,
                "candidate": number,
                "per_second": per_second,
                "stress": stress,
            })),
            ..TestResult::pass(format!("{rate} a second, under candidate {number} of {field}"))
        };
        let winner = Winner { goal: self.name(), reach, per_second, stress, seed: None };
        Ok((result, Some(Finding { winner, score })))
    }
}

struct DeviceTrack<'a> {
    harness: Harness<'a>,
    subject: &'a Subject,
    variant: u32,
    candidates: Vec<Candidate>,
    salts: Rng,
    start: Instant,
    time: Duration,
}

impl Track for DeviceTrack<'_> {
    /// Launches grow as they do in a campaign, and the small ones on the way do not count.
    fn measure(&mut self, candidate: usize) -> Result<Score> {
        let candidate = &mut self.candidates[candidate];
        let (start, mut score, mut largest) = (Instant::now(), Score::default(), 0);
        let mut out_of_step = false;
        while start.elapsed() < SLICE {
            let plan = self.harness.plan(&candidate.stress, candidate.size);
            let launch = self.harness.launch(&plan, self.variant, self.salts.u32(..))?;
            let counts = launch.histogram.iter().copied().map(u64::from);
            let (launched, counted) = (plan.instances(), counts.clone().sum::<u64>());
            if counted != u64::from(launched) {
                return Err(Error::NoDevice(format!(
                    "a launch of {launched} instances counted {counted} final states, so this \
                     device cannot be tuned; run `xesync check litmus/`"
                )));
            }
            if plan.size() > largest {
                (score, largest) = (Score::default(), plan.size());
            }
            let states = self.subject.states.iter().zip(counts);
            let weak = states.filter(|(state, _)| state.meets_condition);
            let observed = weak.map(|(_, count)| count).sum();
            score.add(Score { observed, seconds: launch.elapsed.as_secs_f64() });
            out_of_step |= launch.out_of_step;
            candidate.resize(plan.size(), launch.busy);
        }
        if out_of_step {
            self.harness.learn_patience()?;
        }
        Ok(score)
    }

    fn spent(&self) -> f64 {
        match self.harness.queue().is_interrupted() {
            true => f64::INFINITY,
            false => self.start.elapsed().div_duration_f64(self.time),
        }
    }
}

#[cfg(test)]
#[path = "../../../tests/internal/litmus/tuning/search.rs"]
mod tests;
