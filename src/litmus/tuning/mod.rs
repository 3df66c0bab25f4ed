//! Finds the stress that provokes a device, and keeps it for later campaigns to begin with.
//!
//! `search` measures candidates on the device, `race` decides which to measure, and `finding` adds
//! the winners to what is saved. Only the command has those three.

#[cfg(feature = "cli")]
pub(crate) mod finding;
#[cfg(feature = "cli")]
mod race;
#[cfg(feature = "cli")]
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
#[path = "../../../tests/internal/litmus/tuning/mod.rs"]
mod tests;
