//! What `xesync bench` times of the selection.

use super::reference;
use crate::Queue;
use crate::report::Timing;
use crate::trial::input::{self, Distribution};
use crate::trial::{Batch, Benchmark, Trial, expect_same, poison};

pub(super) const BENCHMARKS: &[Benchmark] = &[Benchmark::Sized("select/u32", keep_half)];

fn keep_half(queue: &Queue, seed: u64, len: usize) -> Trial<Timing> {
    let (batch, data) =
        (Batch::new(queue, len), input::elements::<u32>(seed, len, Distribution::Uniform));
    let marks: Vec<u8> = data.iter().map(|element| (element % 2) as u8).collect();
    let (input, flags) = (queue.upload(&data)?, queue.upload(&marks)?);
    let mut results = (queue.upload(&vec![poison::<u32>(); len])?, queue.zeros::<u64>(1)?);
    let timing = batch.time(
        queue,
        &mut results,
        |_| Ok(()),
        |(output, count), _| queue.select_into(&input, &flags, output, count),
    )?;
    let expected = reference::select(&data, &marks);
    expect_same("the count", &queue.read(&results.1)?, &[expected.len() as u64])?;
    expect_same("the output", &queue.read(results.0.slice(..expected.len())?)?, &expected)?;
    Ok(batch.beside_copy(queue, timing, 7)?)
}
