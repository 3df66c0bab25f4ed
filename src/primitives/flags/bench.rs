//! What `xesync bench` times of the flags.

use super::reference;
use crate::report::Timing;
use crate::trial::input::{self, Distribution};
use crate::trial::{Batch, Benchmark, Trial, expect_same, poison};
use crate::{Buffer, Compare, Queue};

pub(super) const BENCHMARKS: &[Benchmark] = &[Benchmark::Sized("flags/u32", heads)];

fn heads(queue: &Queue, seed: u64, len: usize) -> Trial<Timing> {
    let (batch, data) =
        (Batch::new(queue, len), input::elements::<u32>(seed, len, Distribution::FewDistinct));
    let (input, mut heads) = (queue.upload(&data)?, queue.upload(&vec![poison::<u8>(); len])?);
    let call = |heads: &mut Buffer<u8>, _| queue.head_flags(&input, Compare::NotEqual, heads);
    let timing = batch.time(queue, &mut heads, |_| Ok(()), call)?;
    let [expected, _] = reference::flags(len, |index| data[index - 1] != data[index]);
    expect_same("the heads", &queue.read(&heads)?, &expected)?;
    Ok(batch.beside_copy(queue, timing, 5)?)
}
