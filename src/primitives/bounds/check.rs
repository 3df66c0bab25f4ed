//! The bound search, against the host.

use fastrand::Rng;

use super::plan::{self, TILE};
use super::reference;
use crate::plan::scalar::Sealed;
use crate::plan::{Array, Number, Plan, Planner};
use crate::trial::{
    Convert, DeviceLength, Extent, Guarded, KernelRules, Protocol, Test, Trial, Trials, in_case,
    poison,
};
use crate::{Integer, Keyed, Pair, Queue, Result, Search};

pub(super) const TRIALS: Trials = Trials {
    tests,
    benchmarks: super::bench::BENCHMARKS,
    samples,
    kernels: &[KernelRules::new("bounds", "bounds", Protocol::AtomicSums)],
};

fn tests() -> Vec<Test> {
    vec![
        Test::sweep("bounds/u32", |_| TILE, compare::<u32>),
        Test::sweep("bounds/i16", |_| TILE, compare::<i16>),
        Test::new("bounds/device-length", device_length),
    ]
}

fn samples(planner: &Planner<'_>, len: usize) -> Vec<Result<Plan<'static>>> {
    let buckets = Array::absent(u32::NUMBER, 200);
    let count =
        |key: Number| plan::bounds(planner, Array::absent(key, len), Search::Count, buckets);
    [u8::NUMBER, u16::NUMBER, u32::NUMBER, u64::NUMBER].map(count).into()
}

/// All three searches of `sorted`, for `buckets` buckets.
pub(crate) fn search<E: Keyed<Key: Integer>>(
    queue: &Queue,
    sorted: &[E],
    offset: usize,
    buckets: usize,
) -> Trial {
    let input = Guarded::new(queue, sorted, offset)?;
    for search in [Search::Lower, Search::Upper, Search::Count] {
        let mut output = Guarded::poisoned(queue, buckets, offset / 2)?;
        queue.bounds(input.view()?, search, output.view_mut()?)?;
        let mut expected = vec![poison(); buckets];
        reference::bounds(sorted, search, &mut expected);
        in_case((search, buckets), output.expect(queue, "the buckets", &expected))?;
    }
    Ok(())
}

/// The length is that of the keys.
fn device_length(queue: &Queue, _: &mut Rng) -> Trial<String> {
    let keys: Vec<u32> = (0..3 * TILE as u32).map(|index| index / 100).collect();
    let input = queue.upload(&keys)?;
    DeviceLength::each(queue, keys.len(), |case| {
        let (mut counts, mut expected) = (Guarded::poisoned(queue, 40, 0)?, [0; 40]);
        case.queue.bounds(&input, Search::Count, counts.view_mut()?)?;
        case.wait()?;
        reference::bounds(&keys[..case.len], Search::Count, &mut expected);
        counts.expect(queue, "the counts", &expected)
    })
}

/// Keys alone and in pairs. Some buckets are empty, and some keys have none.
pub(crate) fn compare<K: Integer>(queue: &Queue, rng: &mut Rng, extent: Extent) -> Trial {
    let buckets = rng.usize(..=extent.len.min(5000) + 2);
    let mut key = || match rng.u32(..20) {
        0 => K::with_bits(rng.u64(..)),
        _ => K::with_bits(rng.u64(..buckets as u64 + 4) & !2),
    };
    let mut keys: Vec<K> = (0..extent.len).map(|_| key()).collect();
    keys.sort_unstable_by(|a, b| a.partial_cmp(b).unwrap_or(std::cmp::Ordering::Equal));
    search(queue, &keys, extent.offset, buckets)?;
    let pair = |key: K| Pair { key, value: K::with_bits(rng.u64(..)) };
    search(queue, &keys.into_iter().map(pair).collect::<Vec<_>>(), extent.offset, buckets)
}
