//! The atomics and fences that look-back, the sort and the grid barrier rely on.

use super::assembly::Listing;
use super::compiler::Compiled;
use super::effect::{Effect, Fence, Memory, Reach, Verb};
use super::flow::Flow;
use crate::DeviceInfo;

/// A kind of instruction. All but the last are on global memory.
#[derive(Clone, Copy, Debug)]
enum Step {
    Plain(Verb),
    /// With its width in bits.
    Atomic(Verb, u32),
    GroupFence,
    Release,
    Acquire,
    Barrier,
}

/// What must be so of the paths through a kernel.
#[derive(Debug)]
enum Rule {
    /// One has these in turn, with only fences and local memory between them.
    Has(&'static [Step]),
    /// One leads from the first to the second with no fence on global memory.
    Unfenced(Step, Step),
    /// Each that leads from the first to the last has the second on the way.
    Always(Step, Step, Step),
}

use Rule::{Always, Has, Unfenced};
use Step::{Acquire, Atomic, Barrier, GroupFence, Plain, Release};
use Verb::{Read, Update, Write};

const POST: Step = Atomic(Write, 64);
const PEEK: Step = Atomic(Read, 64);
const ANNOUNCE: Step = Atomic(Update, 64);
const ADD: Step = Atomic(Update, 32);
const POLL: Step = Atomic(Read, 32);

/// A post and its tag are one atomic, so neither posting nor waiting has a fence.
const LOOK_BACK: &[Rule] = &[Unfenced(POST, PEEK), Unfenced(PEEK, PEEK), Unfenced(PEEK, POST)];
/// In place, a tile that recounts another's input then looks for its post again.
const FALLBACK: &[Rule] = &[Has(&[Plain(Read), Acquire, PEEK])];
/// In place, a tile's post comes before the output of all its work-items.
const ONE_WORD_IN_PLACE: &[Rule] = &[
    Has(&[ANNOUNCE, Release]),
    Always(ANNOUNCE, Release, Plain(Write)),
    Has(&[Release, GroupFence, Barrier, Plain(Write)]),
];
const TWO_WORDS_IN_PLACE: &[Rule] = &[Has(&[POST, Release, GroupFence, Barrier, Plain(Write)])];

const SORT_LOOK_BACK: &[Rule] = &[Unfenced(Atomic(Write, 32), POLL), Unfenced(POLL, POLL)];
/// The last group to count itself reads what all work-items of the others have added.
const SORT_LAST_GROUP: &[Rule] =
    &[Has(&[ADD, GroupFence, Barrier, Release, ADD, Acquire, Barrier, POLL])];

/// One work-item arrives for its group, and the last group to answer the roll clears it.
const GRID_BARRIER: &[Rule] = &[
    Has(&[GroupFence, Barrier, Release, ADD, Acquire, Barrier]),
    Has(&[Release, ADD, POLL, Acquire, Barrier]),
    Has(&[Release, ADD, Acquire, Atomic(Write, 32)]),
];
/// After the roll call, its only additions are arrivals.
const IDLE: &[Rule] = &[Always(Barrier, Release, ADD)];
/// Its plain stores come before an arrival, and its plain loads after.
const EXCHANGE: &[Rule] =
    &[Has(&[Plain(Write), GroupFence, Barrier, Release, ADD, POLL, Acquire, Barrier, Plain(Read)])];

fn rules(module: &str, kernel: &str) -> Vec<&'static [Rule]> {
    match (&module.split('-').collect::<Vec<_>>()[..], kernel) {
        (_, describe) if describe.ends_with("_describe") => Vec::new(),
        (["scan", .., "u64" | "f64"], _) => vec![LOOK_BACK, FALLBACK, TWO_WORDS_IN_PLACE],
        (["scan", ..], _) => vec![LOOK_BACK, FALLBACK, ONE_WORD_IN_PLACE],
        (["select", ..], _) => vec![LOOK_BACK],
        (["sort", "pass", ..], "pass") => vec![SORT_LOOK_BACK],
        (["sort", "histogram", ..], "histogram") => vec![SORT_LAST_GROUP],
        (["barrier"], "idle") => vec![GRID_BARRIER, IDLE],
        (["barrier"], _) => vec![GRID_BARRIER, EXCHANGE],
        _ => Vec::new(),
    }
}

/// Whether any kernel of `module` must have a rule.
pub(super) fn synchronises(module: &str) -> bool {
    ["scan", "select", "sort", "barrier"].iter().any(|family| module.starts_with(family))
}

pub(super) fn has_rules(module: &str, kernel: &Compiled) -> bool {
    !rules(module, &kernel.name).is_empty()
}

/// The rules that `kernel` of `module` breaks.
pub(super) fn flaws(card: &DeviceInfo, module: &str, kernel: &Compiled) -> Vec<String> {
    if !has_rules(module, kernel) {
        return Vec::new();
    }
    let flow = Flow::new(&Listing::parse(&kernel.assembly, card.architecture), None);
    let broken = rules(module, &kernel.name).into_iter().flatten().filter(|it| !it.holds(&flow));
    broken.map(|rule| format!("{} breaks {rule:?}", kernel.name)).collect()
}

impl Step {
    fn is(self, effect: Effect) -> bool {
        let access =
            |verb, atomic_bits| Effect::Access { memory: Memory::Global, verb, atomic_bits };
        let fence = |reach, acquires| {
            let needed = Fence::needed(Memory::Global, reach, acquires);
            matches!(effect, Effect::Fence(fence) if fence.serves_as(needed))
        };
        match self {
            Plain(verb) => effect == access(verb, None),
            Atomic(verb, bits) => effect == access(verb, Some(bits)),
            GroupFence => fence(Reach::Group, false),
            Release => fence(Reach::Device, false),
            Acquire => fence(Reach::Device, true),
            Barrier => effect == Effect::Barrier,
        }
    }

    fn places(self, flow: &Flow) -> Vec<usize> {
        flow.effects.keys().copied().filter(|place| self.is(flow.effects[place])).collect()
    }

    /// Those of this kind that come after one of `places`, with only what `passes` between.
    fn after(self, flow: &Flow, places: &[usize], passes: impl Fn(Effect) -> bool) -> Vec<usize> {
        let reached = flow.after(places, passes);
        reached.into_iter().filter(|place| self.is(flow.effects[place])).collect()
    }
}

impl Rule {
    fn holds(&self, flow: &Flow) -> bool {
        let leads = |from: Step, to: Step, without: Step| {
            !to.after(flow, &from.places(flow), |effect| !without.is(effect)).is_empty()
        };
        match *self {
            Has(steps) => {
                let follow = |places: Vec<usize>, pair: &[Step]| {
                    // One access can take several messages.
                    pair[1].after(flow, &places, |effect| match effect {
                        Effect::Fence(_) | Effect::Access { memory: Memory::Local, .. } => true,
                        Effect::Access { .. } => pair[0].is(effect),
                        Effect::Barrier => false,
                    })
                };
                !steps.windows(2).fold(steps[0].places(flow), follow).is_empty()
            }
            Unfenced(from, to) => leads(from, to, GroupFence),
            Always(from, between, to) => !leads(from, to, between),
        }
    }
}
