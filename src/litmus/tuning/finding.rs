//! Adds the winners of new searches to a device's saved tuning.

use super::race::Score;
use super::{Tuning, Winner};

/// The winner of a search that has just ended, and the counts behind its rate.
pub(crate) struct Finding {
    pub(super) winner: Winner,
    pub(super) score: Score,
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
}
