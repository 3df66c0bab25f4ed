//! Which run of the old results each new run is compared with.

use std::collections::{HashMap, VecDeque};

use crate::report::Report;
use crate::{Backend, DeviceInfo};

/// What two runs on one model of device may have in common, besides that.
#[derive(Clone, Copy, PartialEq)]
enum Trait {
    Machine,
    Index,
    Driver,
}

/// Runs are paired in rounds, and those that have the most in common pair up first.
const ROUNDS: [&[Trait]; 6] = [
    &[Trait::Machine, Trait::Index, Trait::Driver],
    &[Trait::Machine, Trait::Index],
    &[Trait::Machine],
    &[Trait::Index, Trait::Driver],
    &[Trait::Index],
    &[],
];

/// A way to tell a device's model. A new driver may give a card a new name, but no new PCI id.
type Model = fn(&DeviceInfo) -> Option<&str>;
const MODELS: [Model; 2] = [|device| Some(&device.name), |device| device.pci_id.as_deref()];

#[derive(PartialEq, Eq, Hash)]
struct Likeness<'a> {
    model: (&'a str, Backend),
    machine: Option<&'a str>,
    index: Option<usize>,
    driver: Option<&'a str>,
}

impl<'a> Likeness<'a> {
    fn of(run: &'a Report, model: Model, traits: &[Trait]) -> Option<Likeness<'a>> {
        let device = &run.device;
        Some(Likeness {
            model: (model(device)?, device.backend),
            machine: run.origin.machine.as_deref().filter(|_| traits.contains(&Trait::Machine)),
            index: traits.contains(&Trait::Index).then_some(device.index),
            driver: traits.contains(&Trait::Driver).then_some(&device.driver_version),
        })
    }
}

/// Whether `a` and `b` are one model of device, reached through one back end.
pub(super) fn is_same_model(a: &DeviceInfo, b: &DeviceInfo) -> bool {
    a.backend == b.backend && MODELS.iter().any(|model| model(a).is_some() && model(a) == model(b))
}

/// Each new run with its old one, and then the old runs whose device is gone. One card is never
/// paired with two different cards. But if each side has only one run, those two make a pair,
/// whatever they ran on.
pub(super) fn pair_up<'a>(
    old: &'a [Report],
    new: &'a [Report],
) -> Vec<(Option<&'a Report>, Option<&'a Report>)> {
    if let ([old], [new]) = (old, new) {
        return vec![(Some(old), Some(new))];
    }
    let mut partners: Vec<Option<&Report>> = vec![None; new.len()];
    let mut is_taken = vec![false; old.len()];
    for (model, traits) in MODELS.into_iter().flat_map(|it| ROUNDS.map(|traits| (it, traits))) {
        let mut waiting: HashMap<Likeness<'_>, VecDeque<usize>> = HashMap::new();
        for (position, run) in old.iter().enumerate().filter(|(position, _)| !is_taken[*position]) {
            if let Some(likeness) = Likeness::of(run, model, traits) {
                waiting.entry(likeness).or_default().push_back(position);
            }
        }
        for (run, partner) in new.iter().zip(&mut partners).filter(|(_, it)| it.is_none()) {
            let alike = Likeness::of(run, model, traits).and_then(|it| waiting.get_mut(&it));
            if let Some(position) = alike.and_then(VecDeque::pop_front) {
                (*partner, is_taken[position]) = (Some(&old[position]), true);
            }
        }
    }

    // One card can have several runs on a side, such as one for each driver.
    let card = |run: &'a Report| Likeness::of(run, MODELS[0], &[Trait::Machine, Trait::Index]);
    let [old_cards, new_cards] =
        [old, new].map(|runs| runs.iter().map(|run| (card(run), run)).collect::<HashMap<_, _>>());
    let paired = (new.iter().zip(partners))
        .map(|(run, partner)| (partner.or(old_cards.get(&card(run)).copied()), Some(run)));
    let left = (old.iter().zip(is_taken).filter(|(_, is_taken)| !is_taken))
        .map(|(run, _)| (Some(run), new_cards.get(&card(run)).copied()));
    paired.chain(left).collect()
}
