//! What `xesync bench` times of the bound search.

use crate::report::Timing;
use crate::trial::{Batch, Benchmark, Trial, expect_same, poison};
use crate::{Buffer, Queue, Search};

pub(super) const BENCHMARKS: &[Benchmark] = &[Benchmark::Sized("bounds/u32", lower_bounds)];

/// The lower bounds of buckets of sixteen keys.
fn lower_bounds(queue: &Queue, _: u64, len: usize) -> Trial<Timing> {
    let batch = Batch::new(queue, len);
    let keys = queue.upload(&(0..len as u32).map(|index| index / 16).collect::<Vec<u32>>())?;
    let mut starts = queue.upload(&vec![poison::<u32>(); len / 16])?;
    let call = |starts: &mut Buffer<u32>, _| queue.bounds(&keys, Search::Lower, starts);
    let timing = batch.time(queue, &mut starts, |_| Ok(()), call)?;
    let expected: Vec<u32> = (0..len as u32).step_by(16).collect();
    expect_same("the buckets", &queue.read(&starts)?, &expected)?;
    Ok(batch.beside_copy(queue, timing, 4)?)
}
