//! The selection, against the host.

use std::fmt::Debug;

use bytemuck::Pod;
use fastrand::Rng;

use super::{plan, reference};
use crate::plan::scalar::Sealed;
use crate::plan::{Array, Element, Plan, Planner, Schedule};
use crate::trial::data::{self, random};
use crate::trial::{
    DeviceLength, Extent, Guarded, KernelRules, Protocol, Test, Trial, Trials, expect_same, poison,
};
use crate::{Queue, Result};

pub(super) const TRIALS: Trials = Trials {
    tests,
    benchmarks: super::bench::BENCHMARKS,
    samples,
    kernels: &[KernelRules::new("select", "compact", Protocol::LookBack)],
};

fn tests() -> Vec<Test> {
    vec![
        Test::sweep("select/u32", tile::<u32>, |q, r, e| compare::<u32>(q, r, e, 3)),
        Test::new("select/fallback", fallback),
        Test::new("select/device-length", device_length),
    ]
}

fn samples(planner: &Planner<'_>, len: usize) -> Vec<Result<Plan<'static>>> {
    let select = |bytes: usize| {
        let (data, flags) =
            (Array::absent(Element::Bytes(bytes), len), Array::absent(u8::NUMBER, len));
        plan::select(planner, data, flags, data, Array::absent(u64::NUMBER, 1))
    };
    [1, 2, 4, 8, 16].map(select).into()
}

pub(crate) fn tile<T>(queue: &Queue) -> usize {
    queue.with_planner(|planner| plan::shape(planner, size_of::<T>()).tile())
}

/// About one element in `period` is kept.
pub(crate) fn compare<T: Pod + Debug>(
    queue: &Queue,
    rng: &mut Rng,
    extent: Extent,
    period: usize,
) -> Trial {
    let Extent { len, offset } = extent;
    let (data, marks) = (random::<T>(rng, len), data::flags(rng, len, period));
    let (input, flags) =
        (Guarded::new(queue, &data, offset)?, Guarded::new(queue, &marks, offset / 2)?);
    let mut output = Guarded::poisoned(queue, len, offset / 3)?;
    let mut count = Guarded::poisoned(queue, 1, 1)?;
    queue.select_into(input.view()?, flags.view()?, output.view_mut()?, count.view_mut()?)?;

    let mut expected = reference::select(&data, &marks);
    let kept = expected.len();
    expected.resize(len, poison());
    count.expect(queue, "the count", &[kept as u64])?;
    output.expect(queue, "the output", &expected)?;
    let counted = queue.select(input.view()?, flags.view()?, output.view_mut()?)?;
    expect_same("the count read back", &[counted], &[kept])
}

fn device_length(queue: &Queue, rng: &mut Rng) -> Trial<String> {
    let capacity = 3 * tile::<u32>(queue);
    let (data, marks) = (random::<u32>(rng, capacity), data::flags(rng, capacity, 2));
    let (input, flags) = (queue.upload(&data)?, queue.upload(&marks)?);
    DeviceLength::each(queue, capacity, |case| {
        let (mut output, mut count) =
            (Guarded::poisoned(queue, capacity, 0)?, Guarded::poisoned(queue, 1, 0)?);
        case.queue.select_into(&input, &flags, output.view_mut()?, count.view_mut()?)?;
        case.wait()?;
        let mut expected = reference::select(&data[..case.len], &marks);
        count.expect(queue, "the count", &[expected.len() as u64])?;
        expected.resize(capacity, poison());
        output.expect(queue, "the output", &expected)
    })
}

fn fallback(queue: &Queue, rng: &mut Rng) -> Trial<String> {
    let backwards = Schedule { backwards: true, max_groups: 3, ..Schedule::default() };
    let extent = Extent { len: 11 * tile::<u32>(queue) + 5, offset: 0 };
    compare::<u32>(&queue.scheduled(backwards), rng, extent, 2)?;
    Ok("later tiles finished before earlier ones were scheduled".to_owned())
}
