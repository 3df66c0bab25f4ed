//! The fill, against the host.

use std::fmt::Debug;

use bytemuck::Pod;
use fastrand::Rng;

use super::plan::{self, TILE};
use crate::plan::{Array, Element, Plan, Planner};
use crate::trial::Protocol::Independent;
use crate::trial::data::random;
use crate::trial::huge::{CHUNK, PAST_32_BITS, check_room, each_chunk, repeated};
use crate::trial::{
    DeviceLength, Extent, Guarded, KernelRules, Test, Trial, Trials, expect_same, poison,
};
use crate::{Queue, Result};

pub(super) const TRIALS: Trials = Trials {
    tests,
    benchmarks: super::bench::BENCHMARKS,
    samples,
    kernels: &[KernelRules::new("fill", "fill", Independent).with_wide_stores()],
};

fn tests() -> Vec<Test> {
    vec![
        Test::sweep("fill/u8", |_| 16 * TILE, compare::<u8>),
        Test::sweep("fill/u32", |_| 4 * TILE, compare::<u32>),
        Test::sweep("fill/8-byte", |_| 2 * TILE, compare::<[i32; 2]>),
        Test::sweep("fill/16-byte", |_| TILE, compare::<[u32; 4]>),
        Test::new("fill/device-length", device_length),
        Test::new("fill/huge", huge).only_by_name(),
    ]
}

fn samples(planner: &Planner<'_>, len: usize) -> Vec<Result<Plan<'static>>> {
    vec![plan::fill(planner, Array::absent(Element::Bytes(2), len), &[1, 2])]
}

pub(crate) fn compare<T: Pod + Debug>(queue: &Queue, rng: &mut Rng, extent: Extent) -> Trial {
    let value = random::<T>(rng, 1)[0];
    let mut target = Guarded::poisoned(queue, extent.len, extent.offset)?;
    queue.fill(target.view_mut()?, value)?;
    target.expect(queue, "the range", &vec![value; extent.len])
}

fn device_length(queue: &Queue, rng: &mut Rng) -> Trial<String> {
    let (capacity, value) = (3 * 8 * TILE, rng.u16(..0x8000));
    DeviceLength::each(queue, capacity, |case| {
        let mut target = Guarded::poisoned(queue, capacity, 1)?;
        case.queue.fill(target.view_mut()?, value)?;
        case.wait()?;
        let mut expected = vec![value; case.len];
        expected.resize(capacity, poison());
        target.expect(queue, "the range", &expected)
    })
}

fn huge(queue: &Queue, rng: &mut Rng) -> Trial<String> {
    check_room(queue, PAST_32_BITS)?;
    let value = rng.u8(..0x80);
    let mut buffer = repeated(queue, &vec![poison::<u8>(); CHUNK], PAST_32_BITS)?;
    queue.fill(buffer.slice_mut(..PAST_32_BITS)?, value)?;
    let expected = vec![value; CHUNK];
    each_chunk(queue, &buffer, |_, got| expect_same("the range", got, &expected[..got.len()]))?;
    Ok(format!("{PAST_32_BITS} u8"))
}
