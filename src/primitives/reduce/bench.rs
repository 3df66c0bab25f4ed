//! What `xesync bench` times of the reduction.

use crate::report::Timing;
use crate::trial::input::{self, Distribution};
use crate::trial::{Batch, Benchmark, Trial, expect_same, poison};
use crate::{Buffer, Op, Queue};

pub(super) const BENCHMARKS: &[Benchmark] = &[Benchmark::Sized("reduce/u32", sum)];

fn sum(queue: &Queue, seed: u64, len: usize) -> Trial<Timing> {
    let (batch, data) =
        (Batch::new(queue, len), input::elements::<u32>(seed, len, Distribution::Uniform));
    let (input, mut sum) = (queue.upload(&data)?, queue.upload(&[poison::<u32>()])?);
    let call = |sum: &mut Buffer<u32>, _| queue.reduce_into(&input, Op::ADD, sum);
    let timing = batch.time(queue, &mut sum, |_| Ok(()), call)?;
    expect_same("the sum", &queue.read(&sum)?, &[data.into_iter().fold(0, u32::wrapping_add)])?;
    Ok(batch.beside_copy(queue, timing, 4)?)
}
