//! Finding what is amiss when shards come together again.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use super::jobs::Whole;
use super::{Document, group_by, place};
use crate::report::{Part, Report};

/// How many shards a sentence names.
const MAX_NAMED: usize = 20;
/// When a shard seems to belong to another whole, at most this many incomplete wholes are searched
/// for the one that was meant.
const MAX_CANDIDATES: usize = 20;

/// The shards of one whole that are there.
struct Gathering {
    whole: Whole,
    /// A run's position in the document, and the shards that it holds.
    holders: Vec<(usize, BTreeSet<usize>)>,
    /// On how many cards each shard ran.
    copies: BTreeMap<usize, usize>,
}

impl Gathering {
    fn new(whole: Whole, shards: &[(usize, &Part)], runs: &[Report]) -> Gathering {
        let mut holders: BTreeMap<usize, BTreeSet<usize>> = BTreeMap::new();
        let mut copies: BTreeMap<usize, usize> = BTreeMap::new();
        let mut seen = HashSet::new();
        for &(position, part) in shards {
            let (run, origin) = (&runs[position], runs[position].origin_of(part));
            holders.entry(position).or_default().insert(part.index);
            if seen.insert((part.index, run.device.index, &origin.machine, &origin.slot)) {
                *copies.entry(part.index).or_default() += 1;
            }
        }
        Gathering { whole, holders: holders.into_iter().collect(), copies }
    }

    fn most_copies(&self) -> usize {
        self.copies.values().copied().max().unwrap_or(0)
    }

    /// Such as `2/4, 3/4`, for `total` shards of which `indices` begins with the first.
    fn list(&self, indices: impl Iterator<Item = usize>, total: usize) -> String {
        let named = indices.take(MAX_NAMED).map(|index| format!("{index}/{}", self.whole.count));
        let list = named.collect::<Vec<_>>().join(", ");
        match total.saturating_sub(MAX_NAMED) {
            0 => list,
            more => format!("{list} and {more} more"),
        }
    }

    fn present(&self) -> String {
        self.list(self.copies.keys().copied(), self.copies.len())
    }

    /// The runs that lack shards, each with a list of those. Every shard must have run on as many
    /// cards as any other. If each should have run on one card, a missing shard is reported for the
    /// first run only.
    fn gaps(&self) -> Vec<(usize, String)> {
        let most = self.most_copies();
        let is_scarce = |index: &usize| self.copies.get(index) != Some(&most);
        let scarce = self.whole.count - self.copies.values().filter(|&&it| it == most).count();
        // Enough for any run's list, so that the work does not grow with the number of shards.
        let enough = MAX_NAMED + self.copies.len();
        let first: Vec<usize> = (1..=self.whole.count).filter(is_scarce).take(enough).collect();
        let holders = self.holders.iter().take(if most == 1 { 1 } else { usize::MAX });
        let gaps = holders.filter_map(|(position, held)| {
            let lacking = scarce - held.iter().copied().filter(is_scarce).count();
            let indices = first.iter().copied().filter(|index| !held.contains(index));
            (lacking > 0).then(|| (*position, self.list(indices, lacking)))
        });
        gaps.collect()
    }
}

impl Document {
    /// A sentence for each device that lacks shards, and for shards that do not fit together.
    pub fn gaps(&self) -> impl Iterator<Item = &String> {
        self.runs.iter().flat_map(|run| &run.incomplete)
    }

    /// Notes in each run the shards that it has twice, those that it lacks, and whether all the
    /// shards of its whole ran nothing.
    pub(super) fn audit_shards(&mut self) {
        self.drop_duplicates();
        let is_idle: Vec<bool> = self.runs.iter().map(Report::is_idle).collect();
        let mut with_gaps: Vec<Gathering> = Vec::new();
        for gathering in self.gatherings() {
            let gaps = gathering.gaps();
            if !gaps.is_empty() {
                self.note_gaps(&gathering, &gaps, &with_gaps);
                with_gaps.push(gathering);
            } else if gathering.holders.iter().all(|(position, _)| is_idle[*position]) {
                for (position, _) in gathering.holders {
                    self.runs[position].all_shards_idle = true;
                }
            }
        }
    }

    fn note_gaps(&mut self, it: &Gathering, gaps: &[(usize, String)], earlier: &[Gathering]) {
        let names_machines = it.most_copies() > 1;
        for (position, list) in gaps {
            let run = &mut self.runs[*position];
            let mut place = place(run);
            if let (Some(machine), true) = (&run.origin.machine, names_machines) {
                place += &format!(" of machine {machine}");
            }
            run.incomplete.push(format!("Missing from {place}: shard {list}."));
        }
        // Two wholes with gaps were probably meant to be one. Name the likeliest, once.
        let candidates = earlier.iter().take(MAX_CANDIDATES);
        if let Some(other) = candidates.min_by_key(|other| other.whole.differences(&it.whole).len())
        {
            self.runs[gaps[0].0].incomplete.push(format!(
                "Shard {} does not belong with shard {}: {}.",
                it.present(),
                other.present(),
                other.whole.differences(&it.whole).join("; ")
            ));
        }
    }

    fn drop_duplicates(&mut self) {
        let is_same = |a: &Part, b: &Part| a.name() == b.name() && a.job == b.job;
        for run in &mut self.runs {
            let place = place(run);
            run.shards.sort_by_cached_key(Part::name);
            for copies in run.shards.chunk_by(is_same).filter(|copies| copies.len() > 1) {
                let (Part { index, count, .. }, times) = (&copies[0], copies.len());
                let note = format!("Shard {index}/{count} of {place} was given {times} times.");
                run.notes.push(note.clone());
                self.warnings.push(note);
            }
            run.shards.dedup_by(|a, b| is_same(a, b));
            run.drop_repeated_notes();
        }
    }

    fn gatherings(&self) -> Vec<Gathering> {
        let shards = (self.runs.iter().enumerate())
            .flat_map(|(position, run)| run.shards.iter().map(move |part| (position, part)));
        let wholes = group_by(shards, |(position, part)| Whole::of(&self.runs[*position], part));
        wholes
            .into_iter()
            .map(|(whole, shards)| Gathering::new(whole, &shards, &self.runs))
            .collect()
    }
}
