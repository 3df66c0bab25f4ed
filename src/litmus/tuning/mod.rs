//! Finds the stress that provokes a device, and keeps it for later campaigns to begin with.
//!
//! [`search`] measures candidates on the device, and [`race`] decides which to measure.

mod race;
pub(crate) mod search;

use std::sync::OnceLock;

use serde::{Deserialize, Serialize};

use super::plan::Shape;
use super::stress::{Mode, Stress};
use crate::Context;
use crate::store::{self, Stored};

/// What is saved for a device.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Tuning {
    pub seed: u64,
    pub winners: Vec<Winner>,
}

/// The parameters under which one control was seen most often, in one mode.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Winner {
    goal: String,
    reach: Reach,
    per_second: f64,
    stress: Stress,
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
    fn of(shape: &Shape) -> Reach {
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
    /// The parameters for a test of `shape`, the most fruitful first.
    fn for_shape(&self, shape: &Shape) -> Vec<Stress> {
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
pub(super) fn saved(context: &Context, shape: &Shape) -> Vec<Stress> {
    let saved = context.attachment::<Saved>();
    let tuning = saved.0.get_or_init(|| store::load(context));
    tuning.as_ref().map(|tuning| tuning.for_shape(shape)).unwrap_or_default()
}

/// A sentence for the report, if any campaign in `context` has had saved parameters.
pub(crate) fn note(context: &Context) -> Option<String> {
    let seed = context.attachment::<Saved>().0.get()?.as_ref()?.seed;
    Some(format!(
        "Litmus tests began with the parameters saved by `xesync litmus tune --seed {seed}`."
    ))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::litmus::plan::Place;

    #[test]
    fn a_test_gets_the_winners_of_its_own_reach_cut_to_its_size() {
        let winner = |reach: Reach, per_second: f64, teams: u32| Winner {
            goal: String::new(),
            reach,
            per_second,
            stress: Stress { teams, ..Stress::CALM },
        };
        let winners = vec![
            winner(Reach::BetweenGroups, 1.0, 1),
            winner(Reach::GroupGlobal, 9.0, 8),
            winner(Reach::BetweenGroups, 5.0, 64),
            winner(Reach::BetweenGroups, 3.0, 64),
        ];
        let tuning = Tuning { seed: 1, winners };
        let teams = |roles: u32, local_locations: u32| -> Vec<u32> {
            let placement = (0..roles).map(|role| Place { role, seat: 0 }).collect();
            let shape =
                Shape { placement, global_locations: 1, local_locations, width: 1, states: 1 };
            tuning.for_shape(&shape).iter().map(|stress| stress.teams).collect()
        };
        assert_eq!(teams(2, 0), [64, 1]);
        assert_eq!(teams(4, 0), [32, 1]);
        assert_eq!(teams(1, 0), [8]);
        assert!(teams(1, 1).is_empty());
    }
}
