//! What `xesync bench` times of the segmented reduction. The names with `by` have offsets on the
//! device.

use std::ops::Range;

use crate::report::Timing;
use crate::trial::input::{self, Distribution};
use crate::trial::{Batch, Benchmark, Division, Trial, expect_same, poison};
use crate::{Buffer, Op, Queue};

pub(super) const BENCHMARKS: &[Benchmark] = &[
    Benchmark::Sized("segmented-reduce/by-32", |q, seed, len| {
        sum(q, seed, len, Division::covering(len, |_| 32))
    }),
    Benchmark::Sized("segmented-reduce/by-1024", |q, seed, len| {
        sum(q, seed, len, Division::covering(len, |_| 1024))
    }),
    Benchmark::Sized("segmented-reduce/by-131072", |q, seed, len| {
        sum(q, seed, len, Division::covering(len, |_| 1 << 17))
    }),
    Benchmark::Sized("segmented-reduce/rows-131072", |q, seed, len| {
        sum(q, seed, len, Division::rows_of(1 << 17, len))
    }),
];

fn sum(queue: &Queue, seed: u64, len: usize, division: Division) -> Trial<Timing> {
    let (batch, uploaded) = (Batch::new(queue, len), division.upload(queue)?);
    let (data, ranges) =
        (input::elements::<u32>(seed, len, Distribution::Uniform), division.ranges());
    let (input, mut sums) =
        (queue.upload(&data)?, queue.upload(&vec![poison::<u32>(); ranges.len()])?);
    let call = |sums: &mut Buffer<u32>, _| {
        queue.segmented_reduce(&input, uploaded.segments(), Op::ADD, sums)
    };
    let timing = batch.time(queue, &mut sums, |_| Ok(()), call)?;
    let sum = |range: Range<usize>| data[range].iter().copied().fold(0, u32::wrapping_add);
    expect_same(
        "the sums",
        &queue.read(&sums)?,
        &ranges.into_iter().map(sum).collect::<Vec<u32>>(),
    )?;
    Ok(batch.beside_copy(queue, timing, 4)?)
}
