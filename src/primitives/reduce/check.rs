//! The reduction, against a fold of its operator on the host.

use fastrand::Rng;

use super::plan::{self, TILE_BYTES};
use crate::plan::{Array, Number, Operation, Plan, Planner};
use crate::trial::huge::{CHUNK, PAST_32_BITS, check_room, repeated};
use crate::trial::{
    Extent, Guarded, KernelRules, Protocol, SAMPLE_NUMBERS, Test, Trial, Trials, data, expect_same,
};
use crate::{Op, Queue, Result, Scalar};

pub(super) const TRIALS: Trials = Trials {
    tests,
    benchmarks: super::bench::BENCHMARKS,
    samples,
    kernels: &[KernelRules::new("reduce", "reduce", Protocol::LocalMemory).with_wide_loads()],
};

fn tests() -> Vec<Test> {
    vec![
        Test::sweep("reduce/add-u32", tile::<u32>, |q, r, e| compare::<u32>(q, r, e, Op::ADD)),
        Test::sweep("reduce/add-f32", tile::<f32>, |q, r, e| compare::<f32>(q, r, e, Op::ADD)),
        Test::sweep("reduce/min-i64", tile::<i64>, |q, r, e| compare::<i64>(q, r, e, Op::MIN)),
        Test::new("reduce/many-tiles", many_tiles),
        Test::new("reduce/huge", huge).only_by_name(),
    ]
}

fn samples(planner: &Planner<'_>, len: usize) -> Vec<Result<Plan<'static>>> {
    let sum = |number: Number| {
        plan::reduce(planner, Array::absent(number, len), Operation::Add, Array::absent(number, 1))
    };
    SAMPLE_NUMBERS.map(sum).into()
}

pub(crate) fn tile<T>(_: &Queue) -> usize {
    TILE_BYTES / size_of::<T>()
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

/// On a GPU, the sweeps give no group a second tile.
fn many_tiles(queue: &Queue, rng: &mut Rng) -> Trial<String> {
    let groups = plan::most_groups(queue.info());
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
