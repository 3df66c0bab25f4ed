//! Finds the stress that provokes a device, and keeps it for later campaigns to begin with.
//!
//! [`search`] measures candidates on the device, and [`race`] decides which to measure.

mod race;
pub(crate) mod search;

use std::sync::OnceLock;

use serde::{Deserialize, Serialize};

use super::plan::TestShape;
use super::stress::{Mode, Stress};
use crate::Context;
use crate::store::{self, Stored};

/// What is saved for a device.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Tuning {
    /// The seed of the last run that changed it.
    seed: u64,
    winners: Vec<Winner>,
}

/// The parameters under which one control was seen most often, in one mode.
#[derive(Clone, Debug, Serialize, Deserialize)]
struct Winner {
    goal: String,
    reach: Reach,
    per_second: f64,
    stress: Stress,
    /// The seed of the run that found it, if an earlier run did.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    seed: Option<u64>,
}

/// The winner of a search that has just ended, and the counts behind its rate.
pub(crate) struct Finding {
    winner: Winner,
    score: race::Score,
}

/// Where a test's threads and locations are. Stress that suits one of these seldom suits another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Reach {
    BetweenGroups,
    GroupGlobal,
    GroupLocal,
}

impl Reach {
    fn of(shape: &TestShape) -> Reach {
        match (shape.roles(), shape.local_locations) {
            (2.., _) => Reach::BetweenGroups,
            (_, 0) => Reach::GroupGlobal,
            _ => Reach::GroupLocal,
        }
    }
}

impl Stored for Tuning {
    const KIND: &str = "litmus";
    const COMMAND: &str = "xesync litmus tune";
}

impl Tuning {
    /// Tuning with no parameters, for a run with this `seed` to add to.
    pub(crate) fn new(seed: u64) -> Tuning {
        Tuning { seed, winners: Vec::new() }
    }

    /// Takes in the `findings` of a run with this `seed`, and says how many it took. A saved winner
    /// gives way only to one that is clearly better, so a short or unlucky run loses nothing.
    pub(crate) fn improve(&mut self, seed: u64, mut findings: Vec<Finding>) -> usize {
        findings.retain(|Finding { winner, score }| {
            let mut rivals = self.winners.iter().filter(|saved| saved.goal == winner.goal);
            rivals.all(|saved| score.clearly_exceeds(saved.per_second))
        });
        let taken = findings.len();
        if taken > 0 {
            self.winners.retain(|saved| findings.iter().all(|it| it.winner.goal != saved.goal));
            self.winners.iter_mut().for_each(|saved| saved.seed = saved.seed.or(Some(self.seed)));
            self.winners.extend(findings.into_iter().map(|finding| finding.winner));
            self.seed = seed;
        }
        taken
    }

    /// The parameters for a test of `shape`, the most fruitful first.
    fn for_shape(&self, shape: &TestShape) -> Vec<Stress> {
        let mut winners: Vec<&Winner> =
            self.winners.iter().filter(|winner| winner.reach == Reach::of(shape)).collect();
        winners.sort_by(|a, b| b.per_second.total_cmp(&a.per_second));
        // They were found with teams of at most two work-groups, and larger ones must still fit.
        let fewer = shape.roles().div_ceil(2).next_power_of_two();
        let mut sets = Vec::new();
        for Winner { stress, .. } in winners {
            let teams = match stress.mode() {
                Mode::Parallel => (stress.teams / fewer).max(2),
                Mode::Lockstep => 1,
            };
            let stress = Stress { teams, ..stress.clone() };
            if !sets.contains(&stress) {
                sets.push(stress);
            }
        }
        sets
    }
}

/// The device's file, read once for each context.
#[derive(Default)]
struct Saved(OnceLock<Option<Tuning>>);

/// The saved parameters that a test of `shape` should begin with.
pub(super) fn saved(context: &Context, shape: &TestShape) -> Vec<Stress> {
    let saved = context.attachment::<Saved>();
    let tuning = saved.0.get_or_init(|| store::load(context));
    tuning.as_ref().map(|tuning| tuning.for_shape(shape)).unwrap_or_default()
}

/// A sentence for the report, if any campaign in `context` has had saved parameters.
pub(crate) fn note(context: &Context) -> Option<String> {
    let saved = context.attachment::<Saved>();
    let Tuning { seed, winners } = saved.0.get()?.as_ref()?;
    let is_mixed = winners.iter().any(|winner| winner.seed.is_some_and(|own| own != *seed));
    let others = if is_mixed { ", and by runs with other seeds" } else { "" };
    Some(format!(
        "Litmus tests began with the parameters saved by `xesync litmus tune --seed {seed}`{others}."
    ))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::litmus::plan::ThreadPosition;

    #[test]
    fn a_saved_winner_stays_unless_a_new_one_is_clearly_better() {
        let finding = |goal: &str, observed: u64, seconds: f64| {
            let score = race::Score { observed, seconds };
            let (goal, reach, per_second) = (goal.into(), Reach::GroupLocal, score.per_second());
            let winner = Winner { goal, reach, per_second, stress: Stress::CALM, seed: None };
            Finding { winner, score }
        };
        let mut tuning = Tuning::new(1);
        let first = ["unseen", "worse", "lucky", "better"].map(|goal| finding(goal, 1000, 10.0));
        assert_eq!(tuning.improve(1, first.into()), 4);
        let second = [
            finding("worse", 500, 10.0),
            finding("lucky", 4, 0.01),
            finding("better", 2000, 10.0),
            finding("new", 1, 1.0),
        ];
        assert_eq!(tuning.improve(2, second.into()), 2);
        let kept = tuning.winners.iter().map(|it| (it.goal.as_str(), it.per_second, it.seed));
        let earlier = ["unseen", "worse", "lucky"].map(|goal| (goal, 100.0, Some(1)));
        let later = [("better", 200.0, None), ("new", 1.0, None)];
        assert_eq!(kept.collect::<Vec<_>>(), [&earlier[..], &later].concat());
    }

    #[test]
    fn a_test_gets_the_winners_of_its_own_reach_cut_to_its_size() {
        let winner = |reach: Reach, per_second: f64, teams: u32| Winner {
            goal: String::new(),
            reach,
            per_second,
            stress: Stress { teams, ..Stress::CALM },
            seed: None,
        };
        let winners = vec![
            winner(Reach::BetweenGroups, 1.0, 1),
            winner(Reach::GroupGlobal, 9.0, 8),
            winner(Reach::BetweenGroups, 5.0, 64),
            winner(Reach::BetweenGroups, 3.0, 64),
        ];
        let tuning = Tuning { seed: 1, winners };
        let teams = |roles: u32, local_locations: u32| -> Vec<u32> {
            let placement = (0..roles).map(|role| ThreadPosition { role, seat: 0 }).collect();
            let shape =
                TestShape { placement, global_locations: 1, local_locations, width: 1, states: 1 };
            tuning.for_shape(&shape).iter().map(|stress| stress.teams).collect()
        };
        assert_eq!(teams(2, 0), [64, 1]);
        assert_eq!(teams(4, 0), [32, 1]);
        assert_eq!(teams(1, 0), [8]);
        assert!(teams(1, 1).is_empty());
    }
}
