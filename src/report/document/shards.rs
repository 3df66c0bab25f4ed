//! Splitting tests into shards, and finding what is amiss when those come together again.

use std::collections::{BTreeSet, HashSet};
use std::str::FromStr;

use sha2::{Digest, Sha256};

use super::{Document, is_idle, place};
use crate::check::Check;
use crate::report::{Part, Report};

const MAX_COUNT: usize = 10_000;
/// How many shards a sentence names.
const MAX_NAMED: usize = 20;

/// One of several parts of a list of tests, written `K/N`.
#[derive(Clone, Copy, Debug)]
pub struct Shard {
    index: usize,
    count: usize,
}

impl Shard {
    pub(super) fn new(index: usize, count: usize) -> Result<Shard, String> {
        if (1..=count).contains(&index) && count <= MAX_COUNT {
            return Ok(Shard { index, count });
        }
        Err(format!(
            "there is no shard {index}/{count}; in K/N, K counts from 1 to N, and N is at most \
             {MAX_COUNT}"
        ))
    }

    /// Whether other shards have tests too.
    pub fn is_one_of_several(self) -> bool {
        self.count > 1
    }

    /// Drops the other shards' checks. They are dealt out in the order of their names, so neither
    /// the machine nor the order of the arguments matters.
    pub fn keep_own(self, checks: &mut Vec<Check>) {
        let own = names(checks).into_iter().skip(self.index - 1).step_by(self.count);
        let own: HashSet<String> = own.map(String::from).collect();
        checks.retain(|check| own.contains(check.name()));
    }

    /// Records in `run` that it is this shard of `all`.
    pub fn label(self, run: &mut Report, all: &[Check]) {
        let mut hasher = Sha256::new();
        for name in names(all) {
            hasher.update(name);
            hasher.update([0]);
        }
        let tests = hasher.finalize()[..8].iter().map(|byte| format!("{byte:02x}")).collect();
        run.shards = vec![Part { index: self.index, count: self.count, tests }];
    }
}

fn names(checks: &[Check]) -> BTreeSet<&str> {
    checks.iter().map(Check::name).collect()
}

impl FromStr for Shard {
    type Err = String;

    fn from_str(text: &str) -> Result<Shard, String> {
        let numbers = text.split_once('/').and_then(|(k, n)| k.parse().ok().zip(n.parse().ok()));
        let (index, count) = numbers.ok_or("write it as K/N, such as 1/4")?;
        Shard::new(index, count)
    }
}

/// What the shards of one whole have in common. The device's index is not among it: a scheduler
/// gives each job whichever card is free.
#[derive(Clone, PartialEq)]
struct Whole {
    traits: [(&'static str, String); 6],
    count: usize,
}

impl Whole {
    fn of(run: &Report, part: &Part) -> Whole {
        let traits = [
            ("device", run.device.name.clone()),
            ("back end", run.device.backend.to_string()),
            ("driver", run.device.driver_version.clone()),
            ("seed", run.seed.to_string()),
            ("number of shards", part.count.to_string()),
            ("list of tests", part.tests.clone()),
        ];
        Whole { traits, count: part.count }
    }

    /// Such as `its seed is 2, not 1`.
    fn differences(&self, other: &Whole) -> Vec<String> {
        let pairs = self.traits.iter().zip(&other.traits).filter(|(ours, theirs)| ours != theirs);
        pairs
            .map(|((name, ours), (_, theirs))| format!("its {name} is {theirs}, not {ours}"))
            .collect()
    }

    /// Such as `2/4, 3/4`.
    fn list(&self, indices: &BTreeSet<usize>) -> String {
        let named = indices.iter().take(MAX_NAMED).map(|index| format!("{index}/{}", self.count));
        let list = named.collect::<Vec<_>>().join(", ");
        match indices.len().saturating_sub(MAX_NAMED) {
            0 => list,
            more => format!("{list} and {more} more"),
        }
    }
}

/// The shards of one whole that are there.
struct Gathering {
    whole: Whole,
    /// A run's place in the document, and the shards that it holds.
    holders: Vec<(usize, BTreeSet<usize>)>,
}

impl Gathering {
    fn present(&self) -> BTreeSet<usize> {
        self.holders.iter().flat_map(|(_, held)| held).copied().collect()
    }

    /// The runs that lack shards, and which. Each shard must have run on as many devices as any
    /// other. One that ran on none is put down to the first run alone.
    fn gaps(&self) -> Vec<(usize, BTreeSet<usize>)> {
        let mut copies = vec![0usize; self.whole.count + 1];
        self.holders.iter().flat_map(|(_, held)| held).for_each(|&index| copies[index] += 1);
        let most = copies.iter().copied().max().unwrap_or(0);
        let scarce: BTreeSet<usize> =
            (1..=self.whole.count).filter(|&index| copies[index] < most).collect();
        let holders = self.holders.iter().take(if most == 1 { 1 } else { usize::MAX });
        let gaps = holders.map(|(run, held)| (*run, &scarce - held));
        gaps.filter(|(_, lacking)| !lacking.is_empty()).collect()
    }
}

impl Document {
    /// A sentence for each device that lacks shards, and for shards that do not fit together.
    pub fn gaps(&self) -> impl Iterator<Item = &String> {
        self.runs.iter().flat_map(|run| &run.incomplete)
    }

    /// Whether it is no fault that `run` ran nothing: another shard of its whole did, or is missing.
    pub fn may_be_idle(&self, run: &Report) -> bool {
        let is_busy = |(other, _): &(usize, BTreeSet<usize>)| !is_idle(&self.runs[*other]);
        self.gatherings().iter().any(|it| {
            run.shards.iter().any(|part| Whole::of(run, part) == it.whole)
                && (it.holders.iter().any(is_busy) || !it.gaps().is_empty())
        })
    }

    /// Notes in each run the shards that it has twice, and those that it lacks.
    pub(super) fn audit_shards(&mut self) {
        self.drop_duplicates();
        let mut gatherings = self.gatherings();
        gatherings.retain(|it| !it.gaps().is_empty());
        for (position, it) in gatherings.iter().enumerate() {
            let gaps = it.gaps();
            for (run, lacking) in &gaps {
                let run = &mut self.runs[*run];
                let (place, list) = (place(run), it.whole.list(lacking));
                run.incomplete.push(format!("Missing from {place}: shard {list}."));
            }
            // Two wholes with gaps were probably meant to be one. Name the likeliest, once.
            let earlier = gatherings[..position].iter();
            let nearest = earlier.min_by_key(|other| other.whole.differences(&it.whole).len());
            if let Some(other) = nearest {
                self.runs[gaps[0].0].incomplete.push(format!(
                    "Shard {} does not belong with shard {}: {}.",
                    it.whole.list(&it.present()),
                    other.whole.list(&other.present()),
                    other.whole.differences(&it.whole).join("; ")
                ));
            }
        }
    }

    fn drop_duplicates(&mut self) {
        for run in &mut self.runs {
            let place = place(run);
            run.shards.sort_by_key(|part| (part.tests.clone(), part.count, part.index));
            for copies in run.shards.chunk_by(Part::eq).filter(|copies| copies.len() > 1) {
                let (Part { index, count, .. }, times) = (&copies[0], copies.len());
                let note = format!("Shard {index}/{count} of {place} was given {times} times.");
                if !run.notes.contains(&note) {
                    run.notes.push(note.clone());
                }
                self.warnings.push(note);
            }
            run.shards.dedup();
        }
    }

    fn gatherings(&self) -> Vec<Gathering> {
        let mut gatherings: Vec<Gathering> = Vec::new();
        for (position, run) in self.runs.iter().enumerate() {
            for parts in run.shards.chunk_by(|a, b| (&a.tests, a.count) == (&b.tests, b.count)) {
                let whole = Whole::of(run, &parts[0]);
                let holder = (position, parts.iter().map(|part| part.index).collect());
                match gatherings.iter_mut().find(|it| it.whole == whole) {
                    Some(it) => it.holders.push(holder),
                    None => gatherings.push(Gathering { whole, holders: vec![holder] }),
                }
            }
        }
        gatherings
    }
}
