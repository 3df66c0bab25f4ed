//! The paths that one work-item can take through a kernel, given one of its arguments.
//!
//! A branch on anything that [`Known`] does not know goes both ways.

use std::collections::{BTreeMap, BTreeSet};

use super::assembly::Listing;
use super::effect::Effect;
use super::values::Known;

/// The instructions with an effect, by their places in the listing, and which can follow which.
pub(super) struct Flow {
    pub effects: BTreeMap<usize, Effect>,
    pub next: BTreeMap<usize, BTreeSet<usize>>,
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
        let mut flow = Flow { effects: BTreeMap::new(), next: BTreeMap::new() };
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
            if let Some(label) = &instruction.target {
                let way = |(jumps, known)| {
                    let next = if jumps { listing.labels[label] } else { place + 1 };
                    (next, State { known, last: state.last.clone() })
                };
                return state.known.cases(instruction).into_iter().map(way).collect();
            }
            if instruction.ends_thread {
                break;
            }
            if let Some(effect) = instruction.effect {
                self.effects.insert(place, effect);
                self.next.entry(place).or_default();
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
        places: &[usize],
        passes: impl Fn(Effect) -> bool,
    ) -> BTreeSet<usize> {
        let (mut found, mut waiting) = (BTreeSet::new(), places.to_vec());
        while let Some(place) = waiting.pop() {
            let fresh = self.next[&place].iter().filter(|&&next| found.insert(next));
            waiting.extend(fresh.filter(|next| passes(self.effects[next])));
        }
        found
    }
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
