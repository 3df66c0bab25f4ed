//! The paths that one work-item can take through a kernel, given one of its arguments.
//!
//! A branch on anything that [`Known`] does not know goes both ways.

use std::collections::{BTreeMap, BTreeSet};

use super::assembly::Listing;
use super::effect::Effect;
use super::values::Known;

/// The instructions with an effect, by their places in the listing, and which can follow which.
#[derive(Default)]
pub(super) struct Flow {
    pub effects: BTreeMap<usize, Effect>,
    pub next: BTreeMap<usize, BTreeSet<usize>>,
    previous: BTreeMap<usize, BTreeSet<usize>>,
}

/// What is so whenever a work-item comes to an instruction.
#[derive(Clone)]
struct State {
    known: Known,
    /// The effects that may have been its last.
    last: Vec<usize>,
}

impl Flow {
    /// `first_argument` is the value of [`Listing::first_argument`], if that is known.
    pub(super) fn new(listing: &Listing, first_argument: Option<u32>) -> Flow {
        let argument = first_argument.map(|value| (listing.first_argument.unwrap(), value));
        let start = State { known: Known::new(argument), last: Vec::new() };
        let mut flow = Flow::default();
        let (mut states, mut waiting) = (BTreeMap::from([(0, start)]), BTreeSet::from([0]));
        while let Some(place) = waiting.pop_first() {
            for (next, state) in flow.run(listing, place, states[&place].clone()) {
                let is_news = states.get_mut(&next).is_none_or(|earlier| earlier.merge(&state));
                states.entry(next).or_insert(state);
                waiting.extend(is_news.then_some(next));
            }
        }
        flow
    }

    /// Goes from `start` to the next branch or label, and gives the ways on from there.
    fn run(&mut self, listing: &Listing, start: usize, mut state: State) -> Vec<(usize, State)> {
        for (instruction, place) in listing.instructions[start..].iter().zip(start..) {
            if place > start && instruction.is_labelled {
                return vec![(place, state)];
            }
            if instruction.target.is_some() {
                let way = |(next, known)| (next, State { known, last: state.last.clone() });
                return ways_on(listing, place, &state.known).into_iter().map(way).collect();
            }
            if instruction.ends_thread {
                break;
            }
            if let Some(effect) = instruction.effect {
                self.effects.insert(place, effect);
                self.next.entry(place).or_default();
                self.previous.entry(place).or_default().extend(&state.last);
                for last in std::mem::replace(&mut state.last, vec![place]) {
                    self.next.entry(last).or_default().insert(place);
                }
            }
            state.known.execute(instruction);
        }
        Vec::new()
    }

    /// The effects that can come after one of `places`, with only those between that `passes`.
    pub(super) fn after(
        &self,
        places: &BTreeSet<usize>,
        passes: impl Fn(Effect) -> bool,
    ) -> BTreeSet<usize> {
        self.follow(&self.next, places, passes)
    }

    /// The effects that can come before one of `places`, with only those between that `passes`.
    pub(super) fn before(
        &self,
        places: &BTreeSet<usize>,
        passes: impl Fn(Effect) -> bool,
    ) -> BTreeSet<usize> {
        self.follow(&self.previous, places, passes)
    }

    fn follow(
        &self,
        links: &BTreeMap<usize, BTreeSet<usize>>,
        places: &BTreeSet<usize>,
        passes: impl Fn(Effect) -> bool,
    ) -> BTreeSet<usize> {
        let (mut found, mut waiting) = (BTreeSet::new(), Vec::from_iter(places));
        while let Some(place) = waiting.pop() {
            let fresh = links[place].iter().filter(|&&linked| found.insert(linked));
            waiting.extend(fresh.filter(|linked| passes(self.effects[linked])));
        }
        found
    }
}

/// The places at which a work-item can go on after the branch at `place`, and what is known there.
pub(super) fn ways_on(listing: &Listing, place: usize, known: &Known) -> Vec<(usize, Known)> {
    let branch = &listing.instructions[place];
    let target = listing.labels[branch.target.as_ref().expect("a branch has a target")];
    let way = |(jumps, known)| (if jumps { target } else { place + 1 }, known);
    known.cases(branch).into_iter().map(way).collect()
}

impl State {
    /// Makes it true of `other`'s way in too, and says whether that changed it.
    fn merge(&mut self, other: &State) -> bool {
        let before = self.last.len();
        self.last.extend(&other.last);
        self.last.sort_unstable();
        self.last.dedup();
        self.known.merge(&other.known) || self.last.len() > before
    }
}
