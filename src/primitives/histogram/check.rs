//! Histograms, against a search of their edges on the host.

use fastrand::Rng;
use half::{bf16, f16};

use super::even::nearest;
use super::plan::{self, Spacing};
use crate::plan::scalar::Sealed;
use crate::plan::{Array, Class, Number, Plan, Planner, Schedule};
use crate::trial::data::{self, Spread};
use crate::trial::{
    Call, Convert, Extent, Guarded, KernelRules, Protocol, Test, Trial, Trials, expect_fault,
    in_case,
};
use crate::{Bins, Index, Integer, Queue, Result, Scalar};

pub(super) const TRIALS: Trials = Trials {
    tests,
    benchmarks: super::bench::BENCHMARKS,
    samples,
    kernels: &[
        KernelRules::new("histogram-bins", "prepare_bins", Protocol::Independent),
        KernelRules::new("histogram-bins", "count_bins", Protocol::LocalMemoryAndSums),
    ],
};

/// The ends of even bins, and their number. Some have edges that no type has, some reach past a
/// type's values, and some are narrower than those lie apart.
const RANGES: [(f64, f64, usize); 9] = [
    (0.0, 1.0, 10),
    (0.0, 256.0, 256),
    (-0.1, 0.7, 49),
    (-100.3, 1000.0, 333),
    (3.0, 3.0, 2),
    (250.0, 251.0, 700),
    (-1e-7, 3e-7, 7),
    (-9.3e18, 1.9e19, 101),
    (9.007_199_254_740_9e15, 9.007_199_254_742e15, 37),
];

fn tests() -> Vec<Test> {
    vec![
        Test::sweep("histogram/integers-i32", tile, |q, r, e| {
            integers::<i32, u32>(q.into(), r, e, 200)
        }),
        Test::sweep("histogram/many-bins", tile, |q, r, e| {
            let in_parts =
                Schedule { launch_elements: (e.len / 3).max(1 << 14), ..Schedule::default() };
            integers::<i32, i64>((&q.scheduled(in_parts)).into(), r, e, 50_000)
        }),
        Test::new("histogram/even-f32", ranges::<f32>),
        Test::new("histogram/even-f16", ranges::<f16>),
        Test::new("histogram/even-i64", ranges::<i64>),
        Test::new("histogram/edges-f32", edges::<f32>),
        Test::device_length("histogram/device-length", tile, |call, r, e| {
            integers::<i32, u32>(call, r, e, 200)
        }),
    ]
}

fn samples(planner: &Planner<'_>, len: usize) -> Vec<Result<Plan<'static>>> {
    let count = |(number, bins): (Number, usize)| {
        let (input, counts) = (Array::absent(number, len), Array::absent(u64::NUMBER, bins));
        plan::histogram(planner, input, Spacing::Even { low: 0.0, high: 1e6 }, counts)
    };
    let few = [u8::NUMBER, bf16::NUMBER, Number::F64].map(|number| (number, 256));
    few.into_iter().chain([(Number::F32, 1 << 20), (i64::NUMBER, 1 << 20)]).map(count).collect()
}

fn tile(_: &Queue) -> usize {
    plan::tile(u32::NUMBER)
}

/// Makes the call, and compares it with how many of `data` have each `bin_of`.
fn compare<T: Scalar, I: Index>(
    call: Call<'_>,
    (data, offset): (&[T], usize),
    (bins, count): (Bins<'_, T>, usize),
    bin_of: impl Fn(T) -> Option<usize>,
) -> Trial {
    let queue = call.queue();
    let (input, mut counts) =
        (Guarded::new(queue, data, offset)?, Guarded::<I>::poisoned(queue, count, 1)?);
    let len = call.make(data.len(), |on| on.histogram(input.view()?, bins, counts.view_mut()?))?;
    let mut expected = vec![0; count];
    data[..len].iter().filter_map(|&key| bin_of(key)).for_each(|bin| expected[bin] += 1);
    counts.expect(queue, "the counts", &expected.into_iter().map(I::with_bits).collect::<Vec<I>>())
}

/// The bin of `key` among these `edges`.
fn bin_among<T: PartialOrd + Copy>(edges: &[T], key: T) -> Option<usize> {
    let (&last, starts) = edges.split_last()?;
    (key <= last).then(|| starts.partition_point(|&edge| edge <= key))?.checked_sub(1)
}

/// Half of the keys are in one bin, and some are in none.
pub(crate) fn integers<T: Integer, I: Index>(
    call: Call<'_>,
    rng: &mut Rng,
    extent: Extent,
    bins: usize,
) -> Trial {
    let key = |_| T::with_bits(if rng.bool() { 7 } else { rng.i64(-9..bins as i64 + 9) as u64 });
    let data: Vec<T> = (0..extent.len).map(key).collect();
    let bin_of = |key: T| (0.0..bins as f64).contains(&key.to_f64()).then(|| key.bits() as usize);
    compare::<T, I>(call, (&data, extent.offset), (Bins::INTEGERS, bins), bin_of)
}

/// Keys on and beside each edge, and anywhere.
pub(crate) fn even<T: Scalar>(
    queue: &Queue,
    rng: &mut Rng,
    (low, high, count): (f64, f64, usize),
) -> Trial {
    let (first, last) = if low == high { (low - 0.5, high + 0.5) } else { (low, high) };
    let exact = (0..count).map(|index| index as f64 * ((last - first) / count as f64) + first);
    let is_float = T::NUMBER.class == Class::Float;
    let in_type =
        |edge: f64| if is_float { T::from_f64(nearest(T::NUMBER, edge)).to_f64() } else { edge };
    let edges: Vec<f64> = exact.chain([last]).map(in_type).collect();

    let mut data = [data::keys::<T>(rng, 50, Spread::Extremes), data::random(rng, 50)].concat();
    for &edge in &edges {
        // An integer this far from a large edge is just rounded to it, or just not.
        let half_gap = ((edge.abs().next_up() - edge.abs()) / 2.0) as i64;
        let steps = [0, -half_gap, -half_gap / 2].into_iter().flat_map(|step| step - 1..=step + 1);
        data.extend(
            steps.map(|step| T::with_bits(T::from_f64(edge).bits().wrapping_add_signed(step))),
        );
        data.push(T::from_f64(first + rng.f64() * (last - first)));
    }
    compare::<T, u32>(queue.into(), (&data, 0), (Bins::even(low, high), count), |key| {
        bin_among(&edges, key.to_f64()).filter(|_| key.to_f64().is_finite())
    })
}

pub(crate) fn ranges<T: Scalar>(queue: &Queue, rng: &mut Rng) -> Trial<String> {
    RANGES.into_iter().try_for_each(|range| in_case(range, even::<T>(queue, rng, range)))?;
    Ok(format!("keys on and beside each edge of {} ranges", RANGES.len()))
}

pub(crate) fn edges<T: Scalar>(queue: &Queue, rng: &mut Rng) -> Trial<String> {
    for count in [0, 1, 300, 9000] {
        let mut data =
            [data::keys::<T>(rng, 20, Spread::Extremes), data::random(rng, 2 * count)].concat();
        rng.shuffle(&mut data);
        let mut edges: Vec<T> =
            data.iter().copied().filter(|key| !key.to_f64().is_nan()).take(count + 1).collect();
        edges.sort_by(|a, b| a.partial_cmp(b).expect("none is a NaN"));
        let uploaded = Guarded::new(queue, &edges, 1)?;
        let bins = (Bins::edges(uploaded.view()?), edges.len() - 1);
        in_case(
            count,
            compare::<T, i32>(queue.into(), (&data, 1), bins, |key| bin_among(&edges, key)),
        )?;
    }
    let falling = queue.upload(&[0.0, 5.0, 2.0, 9.0].map(T::from_f64))?;
    let mut counts = Guarded::<u32>::poisoned(queue, 3, 1)?;
    queue.histogram(&falling, Bins::edges(&falling), counts.view_mut()?)?;
    expect_fault(queue, "edges")?;
    counts.expect_guards(queue, "the counts")?;
    Ok("up to 9000 bins; edges that fall were reported".to_owned())
}
