//! What `xesync bench` times of the fill.

use crate::Queue;
use crate::report::Timing;
use crate::trial::input::hash;
use crate::trial::{Batch, Benchmark, Trial, expect_same, poison};

pub(super) const BENCHMARKS: &[Benchmark] = &[Benchmark::Sized("fill/u32", words)];

fn words(queue: &Queue, seed: u64, len: usize) -> Trial<Timing> {
    let (batch, value) = (Batch::new(queue, len), hash(seed, 0) as u32);
    let mut output = queue.upload(&vec![poison::<u32>(); len])?;
    let timing =
        batch.time(queue, &mut output, |_| Ok(()), |output, _| queue.fill(output, value))?;
    expect_same("the output", &queue.read(&output)?, &vec![value; len])?;
    Ok(batch.beside_copy(queue, timing, 4)?)
}
