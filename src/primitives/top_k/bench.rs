//! What `xesync bench` times of top-k. A name has the type, the length of a row and k.

use half::f16;

use super::check::reference;
use crate::report::Timing;
use crate::trial::input::Distribution::{self, NearlyEqual, Uniform};
use crate::trial::{Batch, Benchmark, Division, Trial, expect_same, input, poison};
use crate::{Buffer, Queue, Scalar, TopK};

pub(super) const BENCHMARKS: &[Benchmark] = &[
    Benchmark::Sized("top-k/f32-131072-k50", largest::<f32, 131_072, 50, false>),
    Benchmark::Sized("top-k/f16-131072-k50", largest::<f16, 131_072, 50, false>),
    Benchmark::Sized("top-k/f32-1024-k32", largest::<f32, 1024, 32, false>),
    Benchmark::Sized("top-k/f16-1024-k32", largest::<f16, 1024, 32, false>),
    Benchmark::Sized("top-k/f32-131072-k2048", largest::<f32, 131_072, 2048, false>),
    Benchmark::Sized("top-k/f16-131072-k2048", largest::<f16, 131_072, 2048, false>),
    Benchmark::Sized("top-k/f32-131072-k50-ties", largest::<f32, 131_072, 50, true>),
    Benchmark::Sized("top-k/f16-131072-k50-ties", largest::<f16, 131_072, 50, true>),
];

fn largest<K: Scalar, const ROW: usize, const COUNT: usize, const TIES: bool>(
    queue: &Queue,
    seed: u64,
    len: usize,
) -> Trial<Timing> {
    let distribution: Distribution = if TIES { NearlyEqual } else { Uniform };
    let data = input::elements::<K>(seed, len, distribution);
    time(queue, &data, Division::rows_of(ROW, len), COUNT.min(len))
}

/// As PyTorch does it: sorted, with NaNs as the largest, and with indices of 64 bits.
fn time<K: Scalar>(queue: &Queue, data: &[K], division: Division, k: usize) -> Trial<Timing> {
    let (batch, which) = (Batch::new(queue, data.len()), TopK::largest(k).nan_largest());
    let (keys, uploaded) = (queue.upload(data)?, division.upload(queue)?);
    let (values, indices) = reference::<K, i64>(data, &division.ranges(), &which);
    let mut results = (
        queue.upload(&vec![poison(); values.len()])?,
        queue.upload(&vec![poison(); values.len()])?,
    );
    let call = |(values, indices): &mut (Buffer<K>, Buffer<i64>), _| {
        queue.top_k(&keys, uploaded.segments(), which.clone(), values, indices)
    };
    let timing = batch.time(queue, &mut results, |_| Ok(()), call)?;
    expect_same("the indices", &queue.read(&results.1)?, &indices)?;
    expect_same("the values", &queue.read(&results.0)?, &values)?;
    Ok(batch.beside_copy(queue, timing, size_of::<K>())?)
}
