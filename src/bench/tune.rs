//! The search for tile shapes that `xesync tune` makes.

use std::collections::HashSet;
use std::time::{Duration, Instant};

use crate::check::saving::save_at_end;
use crate::check::{Check, filter};
use crate::plan::{Schedule, Shape, Shapes};
use crate::primitives::{Tunable, tunables};
use crate::store::Store;
use crate::trial::{Problem, Trial, in_case};
use crate::{DeviceInfo, Error, Queue, Result};

/// A shape must beat the best so far by this much, so that noise does not choose.
const CLEAR_GAIN: f64 = 1.02;
/// Large enough to outgrow a GPU's cache, and small enough for a CPU.
const LONG: usize = 1 << 25;
const SHORT: usize = 1 << 21;

/// The searches whose names begin with one of `filters`, which share `budget` evenly.
///
/// Each times shapes near the saved one, or else near the default, and checks every one's results.
/// A saved shape gives way only to one that is clearly faster. [`check::run`](crate::check::run)
/// saves the winners for the device and its driver, unless it is interrupted or a search fails.
/// Contexts made afterwards use them.
pub fn tune(filters: &[impl AsRef<str>], budget: Duration) -> Result<Vec<Check>> {
    open_store()?;
    let searches = |budget: Duration| {
        let check = |tunable: &'static Tunable| {
            let name = format!("tune/{}", tunable.name);
            Check::tuning(name, move |queue, seed| search(queue, seed, tunable, budget))
        };
        filter(tunables().map(check).collect(), filters)
    };
    searches(budget / searches(budget)?.len() as u32)
}

fn open_store() -> Result<Store> {
    let message = "there is nowhere to save shapes; set XESYNC_CONFIG to a folder";
    let store = Store::open().ok_or_else(|| Error::InvalidArgument(message.into()))?;
    store.check_writable().map(|()| store)
}

fn search(queue: &Queue, seed: u64, tunable: &Tunable, budget: Duration) -> Trial<String> {
    let store = open_store()?;
    let (device, deadline) = (queue.info(), Instant::now() + budget);

    let (name, default) = (tunable.name, (tunable.default)(device.into()));
    let saved = earlier_shapes(&store, device)?.0.get(name).copied();
    let is_quick = seconds(queue, seed, tunable, default, SHORT)? < 1e-3;
    let len = if is_quick { LONG } else { SHORT };
    let time = |shape: Shape| match seconds(queue, seed, tunable, shape, len) {
        // The compiler knows of limits that the host cannot, such as registers.
        Err(Problem::Error(Error::Build { .. } | Error::TooLarge { .. })) if shape != default => {
            Ok(f64::INFINITY)
        }
        outcome => in_case(shape, outcome),
    };
    let goes_on = || Instant::now() < deadline && !queue.is_interrupted();
    let may_try = |shape: Shape| tunable.allows(shape, device) && goes_on();
    let found = match saved.filter(|&saved| saved != default) {
        Some(saved) => challenge(saved, default, may_try, time)?,
        None => descend(default, default, may_try, time)?,
    };
    queue.release_scratch();

    let Found { start, shape, gain, tried } = found;
    let path = store.path::<Shapes>(device);
    let owner = device.clone();
    save_at_end(queue, move || {
        let mut shapes = earlier_shapes(&store, &owner)?;
        shapes.0.insert(name.to_owned(), shape);
        store.save(&owner, &shapes)
    });
    let Shape { sub_group, group, items, .. } = shape;
    let baseline = if start == default { "the default" } else { "the earlier tuning" };
    let registers = if shape.large_registers { ", with large registers" } else { "" };
    let matching = if shape.matches_by_atomics { ", matching by atomics" } else { "" };
    Ok(format!(
        "{group} x {items} in sub-groups of {sub_group}{registers}{matching}: {gain:.2} times \
         {baseline}, best of {tried}; in {}",
        path.display()
    ))
}

/// The saved shapes that can run on `device`.
fn earlier_shapes(store: &Store, device: &DeviceInfo) -> Result<Shapes> {
    let mut shapes: Shapes = store.earlier(device)?.unwrap_or_default();
    while let Some(name) = shapes.first_unfit(device) {
        shapes.0.remove(name);
    }
    Ok(shapes)
}

fn seconds(queue: &Queue, seed: u64, tunable: &Tunable, shape: Shape, len: usize) -> Trial<f64> {
    let forced = queue.scheduled(Schedule { shape: Some(shape), ..Schedule::default() });
    Ok((tunable.workload)(&forced, seed, len)?.median_seconds)
}

struct Found {
    /// Where the search began.
    start: Shape,
    shape: Shape,
    /// The time of `start` over that of `shape`.
    gain: f64,
    tried: usize,
}

/// Searches on from the `saved` shape. Another must beat it twice, since one lucky timing should
/// not undo an earlier search that may have been far longer.
fn challenge(
    saved: Shape,
    default: Shape,
    may_try: impl Fn(Shape) -> bool,
    time: impl Fn(Shape) -> Trial<f64>,
) -> Trial<Found> {
    let first = time(saved)?;
    if first.is_infinite() {
        return descend(default, default, may_try, time);
    }
    let time_others = |shape: Shape| if shape == saved { Ok(first) } else { time(shape) };
    let found = descend(saved, default, may_try, time_others)?;
    if found.shape == saved || time(found.shape)? * CLEAR_GAIN < time(saved)? {
        return Ok(found);
    }
    Ok(Found { shape: saved, gain: 1.0, ..found })
}

/// Tries `start`, and then changes one thing at a time. It keeps each change that helps,
/// until none is left to try.
fn descend(
    start: Shape,
    default: Shape,
    may_try: impl Fn(Shape) -> bool,
    time: impl Fn(Shape) -> Trial<f64>,
) -> Trial<Found> {
    let first = time(start)?;
    let (mut best, mut least, mut tried) = (start, first, HashSet::from([start]));
    // A step that has just helped is tried again before the others.
    let mut step = 0;
    loop {
        let shapes = neighbours(best);
        let steps = (0..shapes.len()).map(|offset| (step + offset) % shapes.len());
        let mut candidates = [(step, default)].into_iter().chain(steps.map(|i| (i, shapes[i])));
        let Some((next, shape)) = candidates.find(|(_, it)| !tried.contains(it) && may_try(*it))
        else {
            return Ok(Found { start, shape: best, gain: first / least, tried: tried.len() });
        };
        step = next;
        tried.insert(shape);
        let seconds = time(shape)?;
        if seconds * CLEAR_GAIN < least {
            (best, least) = (shape, seconds);
        }
    }
}

/// The changes that tend to matter most come first.
fn neighbours(shape: Shape) -> [Shape; 13] {
    let Shape { sub_group, group, items, depth, prefetch_distance, .. } = shape;
    let other_registers = Shape { large_registers: !shape.large_registers, ..shape };
    [
        Shape { items: items + items.div_ceil(3), ..shape },
        Shape { matches_by_atomics: !shape.matches_by_atomics, ..shape },
        Shape {
            items: if shape.large_registers { items / 2 } else { 2 * items },
            ..other_registers
        },
        Shape { sub_group: if sub_group == 16 { 32 } else { 16 }, ..shape },
        Shape { group: 2 * group, ..shape },
        Shape { items: items - items.div_ceil(4), ..shape },
        Shape { group: group / 2, ..shape },
        Shape { tickets: !shape.tickets, ..shape },
        Shape { prefetch_distance: if prefetch_distance == 0 { 2 << 20 } else { 0 }, ..shape },
        Shape { group: 2 * group, items: items / 2, ..shape },
        Shape { depth: if depth == 4 { 2 } else { 4 }, ..shape },
        Shape { sub_group: 8, items: 2 * items, ..shape },
        // For where twice the items do not fit in local memory.
        Shape { group: group / 2, items: 2 * items, large_registers: true, ..shape },
    ]
}

#[cfg(test)]
#[path = "../../tests/internal/bench/tune.rs"]
mod tests;
