//! The reduction, against a fold of its operator on the host.

use fastrand::Rng;
use half::f16;

use super::launch::{BYTES_IN_FLIGHT, most_groups};
use super::plan;
use crate::plan::{Array, Number, Operation, PLAIN_GROUP, Plan, Planner};
use crate::trial::huge::{CHUNK, PAST_32_BITS, check_room, repeated};
use crate::trial::{
    DeviceLength, Extent, Guarded, KernelRules, Protocol, SAMPLE_WIDENINGS, Test, Trial, Trials,
    accumulate, data, expect_same, widen,
};
use crate::{Op, Queue, Result, Scalar, Widen};

pub(super) const TRIALS: Trials = Trials {
    tests,
    benchmarks: super::bench::BENCHMARKS,
    samples,
    kernels: &[
        KernelRules::new("reduce", "reduce_whole", Protocol::LastGroupJoins).with_wide_loads()
    ],
};

fn tests() -> Vec<Test> {
    vec![
        Test::sweep("reduce/add-u32", tile::<u32>, |q, r, e| compare::<u32>(q, r, e, Op::ADD)),
        Test::sweep("reduce/add-f32", tile::<f32>, |q, r, e| compare::<f32>(q, r, e, Op::ADD)),
        Test::sweep("reduce/min-i64", tile::<i64>, |q, r, e| compare::<i64>(q, r, e, Op::MIN)),
        Test::sweep("reduce/add-f16", tile::<f32>, |q, r, e| {
            widening::<f16, f16>(q, r, e, Op::ADD)
        }),
        Test::sweep("reduce/add-i32-to-i64", tile::<i64>, |q, r, e| {
            widening::<i32, i64>(q, r, e, Op::ADD)
        }),
        Test::new("reduce/device-length", device_length),
        Test::new("reduce/many-tiles", many_tiles),
        Test::in_several_launches("reduce/several-launches", |q, r| {
            compare::<u32>(q, r, Extent { len: 20 * tile::<u32>(q) + 5, offset: 1 }, Op::ADD)
        }),
        Test::new("reduce/huge", huge).only_by_name(),
    ]
}

fn samples(planner: &Planner<'_>, len: usize) -> Vec<Result<Plan<'static>>> {
    let sum = |(from, to): (Number, Number)| {
        plan::reduce(planner, Array::absent(from, len), Operation::Add, Array::absent(to, 1))
    };
    SAMPLE_WIDENINGS.map(sum).into()
}

pub(crate) fn tile<T>(_: &Queue) -> usize {
    BYTES_IN_FLIGHT * PLAIN_GROUP as usize / size_of::<T>()
}

pub(crate) fn compare<T: Scalar>(
    queue: &Queue,
    rng: &mut Rng,
    extent: Extent,
    operator: Op<T>,
) -> Trial {
    let data = data::operands(rng, extent.len, operator);
    let expected =
        [data.iter().copied().reduce(|a, b| operator.apply(a, b)).unwrap_or(operator.identity())];
    let input = Guarded::new(queue, &data, extent.offset)?;
    let mut result = Guarded::poisoned(queue, 1, 3)?;
    queue.reduce_into(input.view()?, operator, result.view_mut()?)?;
    result.expect(queue, "the result", &expected)?;
    expect_same("the result read back", &[queue.reduce(input.view()?, operator)?], &expected)?;
    input.expect(queue, "the input", &data)
}

/// All of `data`, widened and combined from left to right.
pub(crate) fn fold<T: Scalar, U: Scalar>(data: &[T], operator: Op<U>) -> U {
    let operands = data.iter().map(|&element| accumulate::start(widen(element)));
    operands.reduce(|a, b| accumulate::apply(operator, a, b)).map_or(operator.identity(), |it| it.0)
}

pub(crate) fn widening<T: Widen<U>, U: Scalar>(
    queue: &Queue,
    rng: &mut Rng,
    extent: Extent,
    operator: Op<U>,
) -> Trial {
    let data = data::narrow_operands::<T, U>(rng, extent.len, operator);
    let (input, mut result) =
        (Guarded::new(queue, &data, extent.offset)?, Guarded::poisoned(queue, 1, 3)?);
    queue.reduce_widening_into(input.view()?, operator, result.view_mut()?)?;
    result.expect_numbers(queue, "the result", &[fold(&data, operator)])?;
    result.expect(queue, "the result read back", &[queue.reduce_widening(input.view()?, operator)?])
}

fn device_length(queue: &Queue, rng: &mut Rng) -> Trial<String> {
    let data = data::random::<u32>(rng, 3 * tile::<u32>(queue));
    let input = queue.upload(&data)?;
    DeviceLength::each(queue, data.len(), |case| {
        let mut result = Guarded::<u32>::poisoned(queue, 1, 0)?;
        case.queue.reduce_into(&input, Op::ADD, result.view_mut()?)?;
        case.wait()?;
        result.expect(queue, "the sum", &[fold(&data[..case.len], Op::ADD)])
    })
}

/// On a GPU, the sweeps give no group a second tile.
fn many_tiles(queue: &Queue, rng: &mut Rng) -> Trial<String> {
    let groups = most_groups(queue.info());
    let len = (groups + 2) * tile::<u32>(queue) + 5;
    compare::<u32>(queue, rng, Extent { len, offset: 0 }, Op::ADD)?;
    Ok(format!("{len} elements, in more tiles than its {groups} groups"))
}

fn huge(queue: &Queue, rng: &mut Rng) -> Trial<String> {
    check_room(queue, 2 * PAST_32_BITS)?;
    let chunk = data::random::<u16>(rng, CHUNK);
    let buffer = repeated(queue, &chunk, PAST_32_BITS)?;
    let sum = |part: &[u16]| part.iter().fold(0u16, |sum, &element| sum.wrapping_add(element));
    let whole = sum(&chunk).wrapping_mul((PAST_32_BITS / CHUNK) as u16);
    let expected = whole.wrapping_add(sum(&chunk[..PAST_32_BITS % CHUNK]));
    expect_same("the sum", &[queue.reduce(buffer.slice(..PAST_32_BITS)?, Op::ADD)?], &[expected])?;
    Ok(format!("{PAST_32_BITS} u16"))
}
