//! Successive halving: every candidate is measured briefly, and ever fewer for ever longer.
//! Nothing here touches a device or a clock.

use std::time::Duration;

use crate::Result;

/// The length of one measurement.
pub(super) const SLICE: Duration = Duration::from_millis(30);

/// The shares of the time for the first round and for each later one. What is left over is for
/// measurements that overrun.
const FIRST_SHARE: f64 = 0.45;
const LATER_SHARE: f64 = 0.13;
const LATER_ROUNDS: usize = 3;
/// One in this many goes on to the next round, but no fewer than `FINALISTS`.
const KEEP: usize = 4;
const FINALISTS: usize = 4;

/// A candidate is clearly better than another if its rate is this many times as high, even with
/// both counts moved towards each other by `DEVIATIONS` standard deviations.
const MARGIN: f64 = 1.25;
const DEVIATIONS: f64 = 2.0;

/// How often an outcome was seen, and in how long.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Score {
    pub observed: u64,
    pub seconds: f64,
}

impl Score {
    pub(super) fn add(&mut self, other: Score) {
        self.observed += other.observed;
        self.seconds += other.seconds;
    }

    pub(super) fn per_second(self) -> f64 {
        self.rate(0.0)
    }

    fn rate(self, deviations: f64) -> f64 {
        let count = self.observed as f64;
        (count + deviations * count.sqrt()) / self.seconds.max(f64::EPSILON)
    }

    fn is_clearly_above(self, other: Score) -> bool {
        self.clearly_exceeds(other.rate(DEVIATIONS))
    }

    pub(super) fn clearly_exceeds(self, per_second: f64) -> bool {
        self.rate(-DEVIATIONS) > MARGIN * per_second
    }
}

/// What candidates are measured on. It knows them by their numbers.
pub(super) trait Track {
    /// Runs a candidate for about [`SLICE`].
    fn measure(&mut self, candidate: usize) -> Result<Score>;
    /// The share of the time that has gone.
    fn spent(&self) -> f64;
}

/// How a race ended.
#[derive(Debug)]
pub(super) struct Finish {
    /// How many candidates were measured.
    pub tried: usize,
    /// `None` if no candidate saw anything.
    pub winner: Option<(usize, Score)>,
}

/// How many candidates enter a race that lasts for `time`.
pub(super) fn entrants(time: Duration) -> usize {
    slices(time, FIRST_SHARE).max(FINALISTS)
}

fn slices(time: Duration, share: f64) -> usize {
    time.mul_f64(share).div_duration_f64(SLICE) as usize
}

pub(super) fn run(track: &mut impl Track, time: Duration) -> Result<Finish> {
    let mut field = Vec::new();
    for candidate in 0..entrants(time) {
        field.push((candidate, track.measure(candidate)?));
        if track.spent() > 1.0 - LATER_SHARE * LATER_ROUNDS as f64 {
            break;
        }
    }
    let tried = field.len();
    field.retain(|(_, score)| score.observed > 0);

    for _ in 0..LATER_ROUNDS {
        narrow(&mut field);
        // Taking turns spreads a change in the machine's load over all of them.
        let turns = (slices(time, LATER_SHARE) / field.len().max(1)).max(1);
        for _ in 0..turns {
            for (candidate, score) in &mut field {
                if track.spent() < 1.0 {
                    score.add(track.measure(*candidate)?);
                }
            }
        }
    }
    Ok(Finish { tried, winner: favourite(&field) })
}

/// The earliest candidate that no other is clearly better than.
fn favourite(field: &[(usize, Score)]) -> Option<(usize, Score)> {
    let is_unbeaten = |score: Score| !field.iter().any(|(_, other)| other.is_clearly_above(score));
    field.iter().copied().find(|&(_, score)| is_unbeaten(score))
}

/// Keeps the best and the favourite, in their order.
fn narrow(field: &mut Vec<(usize, Score)>) {
    let mut best = field.clone();
    best.sort_by(|a, b| b.1.per_second().total_cmp(&a.1.per_second()));
    best.truncate((field.len() / KEEP).max(FINALISTS));
    best.extend(favourite(field));
    field.retain(|entry| best.contains(entry));
}

#[cfg(test)]
#[path = "../../../tests/internal/litmus/tuning/race.rs"]
mod tests;
