//! What `xesync bench` times of the adjacent difference.

use super::check::reference;
use crate::report::Timing;
use crate::trial::input::{self, Distribution};
use crate::trial::{Batch, Benchmark, Trial, expect_same, poison};
use crate::{Buffer, Queue};

pub(super) const BENCHMARKS: &[Benchmark] =
    &[Benchmark::Sized("adjacent-difference/u32", differences)];

fn differences(queue: &Queue, seed: u64, len: usize) -> Trial<Timing> {
    let (batch, data) =
        (Batch::new(queue, len), input::elements::<u32>(seed, len, Distribution::Uniform));
    let (input, mut output) = (queue.upload(&data)?, queue.upload(&vec![poison::<u32>(); len])?);
    let call = |output: &mut Buffer<u32>, _| queue.adjacent_difference(&input, output);
    let timing = batch.time(queue, &mut output, |_| Ok(()), call)?;
    expect_same("the output", &queue.read(&output)?, &reference(&data))?;
    Ok(batch.beside_copy(queue, timing, 2 * size_of::<u32>())?)
}
