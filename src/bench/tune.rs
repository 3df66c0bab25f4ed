//! The search for tile shapes that `xesync tune` makes.

use std::collections::HashSet;
use std::time::{Duration, Instant};

use super::input::Spread;
use super::workloads;
use crate::check::trial::{Problem, Trial, in_case};
use crate::check::{Check, filter};
use crate::primitives::shapes::Shape;
use crate::primitives::tuning::{Shapes, TUNED, Work};
use crate::primitives::workspace::Schedule;
use crate::store::{Loaded, Store};
use crate::{Error, Queue, Result};

/// A shape must beat the best so far by this much, so that noise does not choose.
const CLEAR_GAIN: f64 = 1.02;
/// Large enough to outgrow a GPU's cache, and small enough for a CPU.
const LONG: usize = 1 << 25;
const SHORT: usize = 1 << 21;

/// The searches whose names begin with one of `filters`, which share `budget` evenly.
///
/// Each times shapes near the default, checks every one's results, and saves the fastest for the
/// device and its driver. Contexts made afterwards use it.
pub fn tune(filters: &[impl AsRef<str>], budget: Duration) -> Result<Vec<Check>> {
    open_store()?;
    let searches = |budget: Duration| {
        let search = |(name, work): (&'static str, Work)| {
            Check::tuning(format!("tune/{name}"), move |queue, seed| {
                search_and_save(queue, seed, name, work, budget)
            })
        };
        filter(TUNED.map(search).into(), filters)
    };
    searches(budget / searches(budget)?.len() as u32)
}

fn open_store() -> Result<Store> {
    let message = "there is nowhere to save shapes; set XESYNC_CONFIG to a folder";
    let store = Store::open().ok_or_else(|| Error::InvalidArgument(message.into()))?;
    store.check_writable().map(|()| store)
}

fn search_and_save(
    queue: &Queue,
    seed: u64,
    name: &str,
    work: Work,
    budget: Duration,
) -> Trial<String> {
    let store = open_store()?;
    let (device, deadline) = (queue.info(), Instant::now() + budget);

    let start = work.table_shape(device);
    let is_quick = seconds(queue, seed, work, start, SHORT)? < 1e-3;
    let len = if is_quick { LONG } else { SHORT };
    let time = |shape: Shape| match seconds(queue, seed, work, shape, len) {
        // The compiler knows of limits that the host cannot, such as registers.
        Err(Problem::Error(Error::Build { .. } | Error::TooLarge { .. })) if shape != start => {
            Ok(f64::INFINITY)
        }
        outcome => in_case(shape, outcome),
    };
    let goes_on = || Instant::now() < deadline && !queue.is_interrupted();
    let found = descend(start, |shape| work.allows(shape, device) && goes_on(), time)?;
    queue.release_scratch();

    let mut shapes = match store.load::<Shapes>(device) {
        Loaded::Value(shapes) => shapes,
        Loaded::Nothing | Loaded::Warning(_) => Shapes::default(),
    };
    shapes.0.insert(name.to_owned(), found.shape);
    let path = store.save(device, &shapes)?;
    let Found { shape: Shape { sub_group, group, items, .. }, gain, tried } = found;
    Ok(format!(
        "{group} x {items} in sub-groups of {sub_group}: {gain:.2} times the default, best of {tried}; in {}",
        path.display()
    ))
}

fn seconds(queue: &Queue, seed: u64, work: Work, shape: Shape, len: usize) -> Trial<f64> {
    let timing = queue.with_schedule(
        Schedule { shape: Some(shape), ..Schedule::default() },
        || match work {
            Work::Scan { bytes: 8 } => workloads::scan::<u64>(queue, seed, len),
            Work::Scan { .. } => workloads::scan::<u32>(queue, seed, len),
            Work::Sort { key_bytes: 8, .. } => {
                workloads::sort::<u64>(queue, seed, len, Spread::Uniform, false)
            }
            Work::Sort { value_bytes, .. } => {
                workloads::sort::<u32>(queue, seed, len, Spread::Uniform, value_bytes > 0)
            }
        },
    );
    Ok(timing?.median_seconds)
}

struct Found {
    shape: Shape,
    /// The first shape's time over this one's.
    gain: f64,
    tried: usize,
}

/// Changes one thing at a time, and keeps each change that helps, until none is left to try.
fn descend(
    start: Shape,
    may_try: impl Fn(Shape) -> bool,
    time: impl Fn(Shape) -> Trial<f64>,
) -> Trial<Found> {
    let first = time(start)?;
    let (mut best, mut least, mut tried) = (start, first, HashSet::from([start]));
    // A step that has just helped is tried again before the others.
    let mut step = 0;
    loop {
        let shapes = neighbours(best);
        let mut steps = (0..shapes.len()).map(|offset| (step + offset) % shapes.len());
        let Some(next) = steps.find(|&i| !tried.contains(&shapes[i]) && may_try(shapes[i])) else {
            return Ok(Found { shape: best, gain: first / least, tried: tried.len() });
        };
        step = next;
        tried.insert(shapes[step]);
        let seconds = time(shapes[step])?;
        if seconds * CLEAR_GAIN < least {
            (best, least) = (shapes[step], seconds);
        }
    }
}

/// The changes that tend to matter most come first.
fn neighbours(shape: Shape) -> [Shape; 9] {
    let Shape { sub_group, group, items, depth, lead, tickets } = shape;
    [
        Shape { items: items + items.div_ceil(3), ..shape },
        Shape { sub_group: if sub_group == 16 { 32 } else { 16 }, ..shape },
        Shape { group: 2 * group, ..shape },
        Shape { items: items - items.div_ceil(4), ..shape },
        Shape { group: group / 2, ..shape },
        Shape { tickets: !tickets, ..shape },
        Shape { lead: if lead == 0 { 2 << 20 } else { 0 }, ..shape },
        Shape { group: 2 * group, items: items / 2, ..shape },
        Shape { depth: if depth == 4 { 2 } else { 4 }, ..shape },
    ]
}

#[cfg(test)]
mod tests {
    use super::*;

    const START: Shape =
        Shape { sub_group: 16, group: 256, items: 4, depth: 4, lead: 0, tickets: true };

    #[test]
    fn the_search_follows_clear_gains_within_what_is_allowed() {
        let time = |shape: Shape| {
            let noise = if shape.tickets { 1.0 } else { 0.99 };
            Ok(noise / f64::from(shape.items * shape.sub_group))
        };
        let found = descend(START, |shape| shape.items <= 8 && shape.group == 256, time).unwrap();
        assert_eq!(found.shape, Shape { sub_group: 32, items: 8, ..START });
        assert_eq!(found.gain, 4.0);
    }

    #[test]
    fn a_wrong_result_ends_the_search() {
        let time =
            |shape: Shape| if shape.tickets { Ok(1.0) } else { Err(Problem::Wrong("bad".into())) };
        assert!(matches!(descend(START, |_| true, time), Err(Problem::Wrong(_))));
    }
}
