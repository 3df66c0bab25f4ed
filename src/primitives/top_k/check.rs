//! Top-k, against the first keys of a stable sort on the host.

use std::ops::Range;

use fastrand::Rng;
use half::f16;

use super::{TopK, plan, shapes};
use crate::plan::scalar::Sealed;
use crate::plan::{Array, Class, Number, Plan, Planner};
use crate::primitives::sort::reference::compare;
use crate::trial::data::{self, Spread};
use crate::trial::{
    BadOffsets, Convert, DeviceLength, Division, Guarded, KernelRules, Protocol, Test, Trial,
    Trials, absent_offsets, in_case, poison,
};
use crate::{Index, Queue, Result, Scalar};

pub(super) const TRIALS: Trials = Trials {
    tests,
    benchmarks: super::bench::BENCHMARKS,
    samples,
    kernels: &[KernelRules::new("top_k", "select_top", Protocol::LocalMemoryAndSums)],
};

fn tests() -> Vec<Test> {
    vec![
        sweep::<f32, i32>("top-k/largest-f32", TopK::largest),
        sweep::<f16, i64>("top-k/nan-largest-f16", |k| TopK::largest(k).nan_largest()),
        sweep::<i64, u32>("top-k/unsorted-i64", |k| TopK::smallest(k).unsorted()),
        Test::new("top-k/device-length", device_length),
        Test::new("top-k/bad-offsets", bad_offsets),
    ]
}

fn samples(planner: &Planner<'_>, len: usize) -> Vec<Result<Plan<'static>>> {
    let select = |key: Number| {
        let (keys, results) = (Array::absent(key, len), len / 100 + 1);
        let (values, indices) = (Array::absent(key, results), Array::absent(i64::NUMBER, results));
        plan::top_k(planner, keys, absent_offsets(len), &TopK::largest(1), values, indices)
    };
    [u8::NUMBER, f16::NUMBER, f32::NUMBER, f64::NUMBER].map(select).into()
}

/// The values and indices for each of the `ranges` of `keys`.
pub(super) fn reference<K: Scalar, I: Index>(
    keys: &[K],
    ranges: &[Range<usize>],
    which: &TopK,
) -> (Vec<K>, Vec<I>) {
    let (mut values, mut indices) = (Vec::new(), Vec::new());
    for range in ranges {
        let keys = &keys[range.clone()];
        let by_key =
            |&a: &usize, &b: &usize| compare(keys[a], keys[b], &which.order).then(a.cmp(&b));
        let mut best: Vec<usize> = (0..keys.len()).collect();
        if which.k < keys.len() {
            best.select_nth_unstable_by(which.k, by_key);
            best.truncate(which.k);
        }
        best.sort_unstable_by(|a, b| if which.is_sorted { by_key(a, b) } else { a.cmp(b) });
        for place in 0..which.k {
            values.push(best.get(place).map_or_else(|| last_key(which), |&index| keys[index]));
            indices.push(I::with_bits(best.get(place).map_or(u64::MAX, |&index| index as u64)));
        }
    }
    (values, indices)
}

/// The key that fills up a short segment.
fn last_key<K: Scalar>(which: &TopK) -> K {
    match (K::NUMBER.class, which.order.descending) {
        (Class::Float, descending) if !(descending && which.order.nan_is_largest) => {
            K::with_bits(u64::MAX)
        }
        (_, true) => K::from_f64(f64::NEG_INFINITY),
        (_, false) => K::from_f64(f64::INFINITY),
    }
}

/// One top-k to try.
#[derive(Clone, Debug)]
pub(crate) struct Case {
    pub division: Division,
    pub which: TopK,
    pub spread: Spread,
}

impl Case {
    pub(crate) fn run<K: Scalar, I: Index>(&self, queue: &Queue, rng: &mut Rng) -> Trial {
        let data = data::keys::<K>(rng, self.division.elements(), self.spread);
        let (expected_values, expected_indices) =
            reference::<K, I>(&data, &self.division.ranges(), &self.which);
        let (keys, uploaded) = (Guarded::new(queue, &data, 1)?, self.division.upload(queue)?);
        let mut values = Guarded::poisoned(queue, expected_values.len(), 3)?;
        let mut indices = Guarded::poisoned(queue, expected_values.len(), 1)?;
        let (to, indices_to) = (values.view_mut()?, indices.view_mut()?);
        queue.top_k(keys.view()?, uploaded.segments(), self.which.clone(), to, indices_to)?;
        in_case(self, indices.expect(queue, "the indices", &expected_indices))?;
        in_case(self, values.expect(queue, "the values", &expected_values))?;
        keys.expect(queue, "the keys", &data)
    }
}

pub(crate) fn tile<K: Scalar>(queue: &Queue) -> usize {
    queue.with_planner(|planner| shapes::choose(planner, size_of::<K>().max(4), usize::MAX).tile())
}

/// Segments of one tile, tournaments of two and three rounds, and a k too large for those.
fn sweep<K: Scalar, I: Index>(name: &str, which: fn(usize) -> TopK) -> Test {
    Test::new(name, move |queue, rng| {
        let tile = tile::<K>(queue);
        let long = 5 * tile + 3;
        let few = Division::of_lengths(2, &[0, long, 70, tile, tile + 1], u64::NUMBER);
        let cases = [
            (
                Division::of_lengths(
                    1,
                    &[3, 0, 1024, 1025, long, 1, tile, tile + 1, 700, 2],
                    i32::NUMBER,
                ),
                3,
                Spread::Uniform,
            ),
            (Division::Rows { count: 9, len: 333, stride: 340 }, 32, Spread::Extremes),
            (Division::rows(3, 40), 40, Spread::FewDistinct),
            (Division::rows(3, 40), 0, Spread::Uniform),
            (Division::Rows { count: 2, len: long, stride: long + 1 }, 50, Spread::AllEqual),
            (Division::rows(2, long), tile / 5, Spread::Uniform),
            // Its survivors just fit into one tile.
            (Division::rows(1, 4 * tile + 1), tile / 4 - 1, Spread::Uniform),
            (Division::rows(2, long), 50, Spread::Uniform),
            (Division::Whole(long), 1, Spread::Extremes),
            (Division::Whole(long), long, Spread::Small),
            (Division::rows(2, long), 2 * tile + 1, Spread::FewDistinct),
            (few.clone(), 300, Spread::Small),
            (few, tile + 9, Spread::Uniform),
        ];
        for (division, k, spread) in cases {
            Case { division, which: which(k), spread }.run::<K, I>(queue, rng)?;
        }
        Ok(format!("rows and offsets, with k from 0 to {long}"))
    })
}

/// The length is that of a whole array, or else the number of segments.
fn device_length(queue: &Queue, rng: &mut Rng) -> Trial<String> {
    let long = 2 * tile::<f32>(queue) + 1;
    let mut compare = |division: Division, k: usize| {
        let data = data::random::<f32>(rng, division.elements());
        let (keys, uploaded, all) =
            (queue.upload(&data)?, division.upload(queue)?, division.ranges());
        let is_whole = matches!(division, Division::Whole(_));
        DeviceLength::each(queue, if is_whole { data.len() } else { all.len() }, |case| {
            let mut values = Guarded::poisoned(queue, all.len() * k, 0)?;
            let mut indices = Guarded::<i32>::poisoned(queue, all.len() * k, 0)?;
            let (which, to) = (TopK::largest(k), values.view_mut()?);
            case.queue.top_k(&keys, uploaded.segments(), which.clone(), to, indices.view_mut()?)?;
            case.wait()?;
            let whole = 0..case.len;
            let ranges = if is_whole { std::slice::from_ref(&whole) } else { &all[..case.len] };
            let (mut expected_values, mut expected_indices) = reference(&data, ranges, &which);
            expected_values.resize(all.len() * k, poison());
            expected_indices.resize(all.len() * k, poison());
            indices.expect(queue, "the indices", &expected_indices)?;
            values.expect(queue, "the values", &expected_values)
        })
    };
    compare(Division::rows(4, long), 300)?;
    compare(Division::of_lengths(0, &[9, long, 0, 300], u32::NUMBER), 5)?;
    compare(Division::Whole(long), 5)
}

fn bad_offsets(queue: &Queue, rng: &mut Rng) -> Trial<String> {
    let keys = queue.upload(&data::random::<f32>(rng, 3 * tile::<f32>(queue)))?;
    BadOffsets::each(queue, rng, keys.len(), |case| {
        let mut values = Guarded::poisoned(queue, 2 * case.count, 5)?;
        let mut indices = Guarded::<i32>::poisoned(queue, 2 * case.count, 5)?;
        queue.top_k(
            &keys,
            case.segments,
            TopK::largest(2),
            values.view_mut()?,
            indices.view_mut()?,
        )?;
        case.wait(queue)?;
        values.expect_guards(queue, "the values")?;
        indices.expect_guards(queue, "the indices")
    })
}
