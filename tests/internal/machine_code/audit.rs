//! Checks rules of the form "every path from here to there passes these" on one kernel.
//!
//! The assembly does not say which location an access is to. So a rule picks its instructions by
//! their kind and by what can come before and after them.

use std::collections::{BTreeMap, BTreeSet};

use super::assembly::Listing;
use super::effect::{Atomic, Effect, Fence, Memory, Reach, Verb};
use super::flow::{Flow, ways_on};
use super::values::Known;

/// Some instructions, by their positions in the listing.
pub(super) type Positions = BTreeSet<usize>;

/// A kind of instruction. It is on global memory unless its name says otherwise.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Step {
    Plain(Verb),
    Atomic(Atomic),
    /// Atomic or not.
    Local(Verb),
    LocalFence,
    /// Any fence on global memory serves as this.
    GroupFence,
    Release,
    Acquire,
    Barrier,
}

impl Step {
    fn is(self, effect: Effect) -> bool {
        let serves = |fence: Fence, memory, reach, acquires| {
            fence.serves_as(Fence::needed(memory, reach, acquires))
        };
        match (self, effect) {
            (Step::Plain(wanted), Effect::Access { memory: Memory::Global, verb, atomic }) => {
                verb == wanted && atomic.is_none()
            }
            (Step::Atomic(wanted), Effect::Access { memory: Memory::Global, atomic, .. }) => {
                atomic == Some(wanted)
            }
            (Step::Local(wanted), Effect::Access { memory: Memory::Local, verb, .. }) => {
                verb == wanted
            }
            (Step::LocalFence, Effect::Fence(it)) => serves(it, Memory::Local, Reach::Group, false),
            (Step::GroupFence, Effect::Fence(it)) => {
                serves(it, Memory::Global, Reach::Group, false)
            }
            (Step::Release, Effect::Fence(it)) => serves(it, Memory::Global, Reach::Device, false),
            (Step::Acquire, Effect::Fence(it)) => serves(it, Memory::Global, Reach::Device, true),
            (Step::Barrier, Effect::Barrier) => true,
            _ => false,
        }
    }
}

/// One kernel, and the rules that it has been found to break.
pub(super) struct Audit {
    listing: Listing,
    flow: Flow,
    pub flaws: Vec<String>,
}

impl Audit {
    pub(super) fn new(listing: Listing) -> Audit {
        let flow = Flow::new(&listing, None);
        let mut audit = Audit { listing, flow, flaws: Vec::new() };
        // No rule would see such an instruction, and a compiler leaves none that cannot run.
        let effects = audit.listing.instructions.iter().filter(|it| it.effect.is_some()).count();
        audit.require(effects == audit.flow.effects.len(), "has code that no path reaches");
        audit
    }

    fn require(&mut self, is_met: bool, flaw: &str) {
        self.flaws.extend((!is_met).then(|| flaw.to_owned()));
    }

    /// The kernel's first instruction.
    pub(super) fn entry(&self) -> Positions {
        let first = &self.listing.instructions[0];
        assert!(first.effect.is_none() && first.target.is_none(), "a path begins after its start");
        Positions::from([0])
    }

    pub(super) fn exits(&self) -> Positions {
        let places = self.listing.instructions.iter().enumerate();
        places.filter(|(_, it)| it.ends_thread).map(|(place, _)| place).collect()
    }

    /// The instructions of any of these kinds.
    pub(super) fn all(&self, steps: &[Step]) -> Positions {
        let is_wanted = |place: &usize| steps.iter().any(|step| step.is(self.flow.effects[place]));
        self.flow.effects.keys().copied().filter(is_wanted).collect()
    }

    /// The effects that can come after one of `places`, with none of the kinds `not_past` between.
    pub(super) fn after(&self, places: &Positions, not_past: &[Step]) -> Positions {
        self.flow.after(places, |effect| !not_past.iter().any(|step| step.is(effect)))
    }

    /// The effects that can come before one of `places`, with none of the kinds `not_past` between.
    pub(super) fn before(&self, places: &Positions, not_past: &[Step]) -> Positions {
        self.flow.before(places, |effect| !not_past.iter().any(|step| step.is(effect)))
    }

    /// Requires that each barrier, and each fence or atomic on global memory, is one of `allowed`.
    pub(super) fn has_only(&mut self, allowed: &[Step]) {
        let synchronises = |effect: &&Effect| match **effect {
            Effect::Access { memory, atomic, .. } => memory == Memory::Global && atomic.is_some(),
            Effect::Fence(fence) => fence.memory == Memory::Global,
            Effect::Barrier => true,
        };
        let effects = self.flow.effects.values().filter(synchronises);
        let strays = effects.filter(|&&effect| !allowed.iter().any(|step| step.is(effect)));
        let flaws = strays.map(|effect| format!("has {effect:?}, for which it has no rule"));
        self.flaws.extend(flaws.collect::<BTreeSet<String>>());
    }

    /// Requires that some path leads from `from` to `to` with no fence on global memory.
    pub(super) fn unfenced(&mut self, name: &str, from: &Positions, to: &Positions) {
        let has_path = self.can_avoid(from, &[Step::GroupFence], to, &Positions::new());
        self.require(has_path, &format!("has no path without a fence {name}"));
    }

    /// Requires that some path leads from `from` to `to`, and that every one passes `steps` in turn.
    /// Each step takes an instruction of its own, so a barrier's fence cannot hide a missing one.
    pub(super) fn always(&mut self, name: &str, from: &Positions, steps: &[Step], to: &Positions) {
        self.always_unless(name, from, steps, to, &Positions::new());
    }

    /// The same, of the paths that pass none of `exempt`.
    pub(super) fn always_unless(
        &mut self,
        name: &str,
        from: &Positions,
        steps: &[Step],
        to: &Positions,
        exempt: &Positions,
    ) {
        if self.can_avoid(from, steps, to, exempt) {
            self.flaws.push(format!("has a path {name} that lacks {steps:?}"));
        } else {
            let has_path = self.can_avoid(from, &[], to, exempt);
            self.require(has_path, &format!("has no path {name}"));
        }
    }

    /// Whether a path leads from `from` to `to` that passes none of `exempt`, and not all of `steps`
    /// in turn. With no steps, any path will do.
    ///
    /// What is known of the registers is kept apart for each number of steps passed. So a branch on
    /// a value that is set only after a fence is not taken by the paths that missed the fence.
    fn can_avoid(
        &self,
        from: &Positions,
        steps: &[Step],
        to: &Positions,
        exempt: &Positions,
    ) -> bool {
        let starts = from.iter().map(|place| ((place + 1, 0), Known::new(None)));
        let mut states: BTreeMap<(usize, usize), Known> = starts.collect();
        let mut waiting: BTreeSet<(usize, usize)> = states.keys().copied().collect();
        while let Some((start, mut passed)) = waiting.pop_first() {
            let (mut known, mut ways) = (states[&(start, passed)].clone(), Vec::new());
            for (instruction, place) in self.listing.instructions[start..].iter().zip(start..) {
                if place > start && instruction.is_labelled {
                    ways.push((place, known));
                    break;
                }
                if instruction.target.is_some() {
                    ways = ways_on(&self.listing, place, &known);
                    break;
                }
                if to.contains(&place) {
                    return true;
                }
                // An instruction with a predicate may do nothing.
                if let (Some(effect), None) = (instruction.effect, instruction.predicate) {
                    passed += usize::from(steps.get(passed).is_some_and(|step| step.is(effect)));
                    if exempt.contains(&place) || passed == steps.len().max(1) {
                        break;
                    }
                }
                if instruction.ends_thread {
                    break;
                }
                known.execute(instruction);
            }
            for (next, known) in ways {
                let key = (next, passed);
                let is_news = states.get_mut(&key).is_none_or(|earlier| earlier.merge(&known));
                states.entry(key).or_insert(known);
                waiting.extend(is_news.then_some(key));
            }
        }
        false
    }
}
