//! The reduction by key, against a fold of each run on the host.

use fastrand::Rng;
use half::f16;

use super::plan::{self, Runs};
use crate::plan::scalar::Sealed;
use crate::plan::{Arithmetic, Array, Number, Operation, Plan, Planner, Schedule};
use crate::primitives::reduce::check::fold;
use crate::trial::{
    Call, Extent, Guarded, KernelRules, Protocol, Test, Trial, Trials, data, expect_close,
    expect_same, runs_of,
};
use crate::{Op, Queue, Result, Scalar, Widen};

pub(super) const TRIALS: Trials = Trials {
    tests,
    benchmarks: super::bench::BENCHMARKS,
    samples,
    kernels: &[KernelRules::new("reduce_by_key", "reduce_runs", Protocol::LookBack)],
};

fn tests() -> Vec<Test> {
    vec![
        Test::sweep("reduce-by-key/add-u32", tile, |q, r, e| {
            compare::<u32, u32, u32>(q.into(), r, e, Op::ADD)
        }),
        Test::sweep("reduce-by-key/min-i8-to-i64", tile, |q, r, e| {
            compare::<f16, i8, i64>(q.into(), r, e, Op::MIN)
        }),
        Test::new("reduce-by-key/repeatable-f32", repeatable),
        Test::fallback("reduce-by-key/fallback", tile, |q, r, e| {
            compare::<u32, u32, u32>(q.into(), r, e, Op::ADD)
        }),
        Test::device_length("reduce-by-key/device-length", tile, |call, r, e| {
            compare::<u32, u32, u32>(call, r, e, Op::ADD)
        }),
    ]
}

fn samples(planner: &Planner<'_>, len: usize) -> Vec<Result<Plan<'static>>> {
    let reduce = |[keys, values, totals]: [Number; 3], operation: Operation| {
        let [keys, values, totals] =
            [keys, values, totals].map(|number| Array::absent(number, len));
        let runs = Runs { keys, totals, count: Array::absent(u64::NUMBER, 1) };
        plan::reduce_runs(planner, keys, Some((values, operation)), runs)
    };
    let types = [
        [u32::NUMBER; 3],
        [u8::NUMBER, i8::NUMBER, i16::NUMBER],
        [u32::NUMBER, i32::NUMBER, i64::NUMBER],
        [u64::NUMBER, i32::NUMBER, i32::NUMBER],
        [u64::NUMBER, Number::F32, Number::F32],
        [Number::F32, Number::F16, Number::F16],
        [Number::F64; 3],
    ];
    let maximum = reduce([u64::NUMBER, Number::F32, Number::F32], Operation::Maximum);
    types.map(|types| reduce(types, Operation::Add)).into_iter().chain([maximum]).collect()
}

/// That of a short input with values of 32 bits.
pub(crate) fn tile(queue: &Queue) -> usize {
    queue.with_planner(|planner| {
        plan::shape(planner, Array::absent(u32::NUMBER, 0), Some(Arithmetic::sum_of(u32::NUMBER)))
            .tile()
            * 4
    })
}

pub(crate) fn compare<K: Scalar, T: Widen<U>, U: Scalar>(
    call: Call<'_>,
    rng: &mut Rng,
    extent: Extent,
    operator: Op<U>,
) -> Trial {
    let (queue, Extent { len, offset }) = (call.queue(), extent);
    let period = [1, 5, 700, 20_000][rng.usize(..4)];
    let (key_data, data) =
        (data::runs::<K>(rng, len, period), data::narrow_operands::<T, U>(rng, len, operator));
    let (keys, values) =
        (Guarded::new(queue, &key_data, offset)?, Guarded::new(queue, &data, offset / 4)?);
    let (mut unique, mut totals) =
        (Guarded::poisoned(queue, len, 1)?, Guarded::poisoned(queue, len, 3)?);
    let mut count = Guarded::poisoned(queue, 1, 1)?;
    let len = call.make(len, |on| {
        on.reduce_by_key(
            keys.view()?,
            values.view()?,
            operator,
            unique.view_mut()?,
            totals.view_mut()?,
            count.view_mut()?,
        )
    })?;

    let runs = runs_of(&key_data[..len]).into_iter();
    let (first_keys, sums): (Vec<K>, Vec<U>) =
        runs.map(|run| (key_data[run.start], fold(&data[run], operator))).unzip();
    count.expect(queue, "the count", &[sums.len() as u64])?;
    unique.expect_start(queue, "the unique keys", &first_keys)?;
    totals.expect_numbers(queue, "the totals", &sums)
}

/// Sums that round, of runs that span many tiles, whichever way the tiles learn of each other.
fn repeatable(queue: &Queue, rng: &mut Rng) -> Trial<String> {
    let len = 40 * tile(queue);
    let key_data = data::runs::<u64>(rng, len, 9 * tile(queue));
    let data: Vec<f32> = (0..len).map(|_| rng.f32()).collect();
    let values = queue.upload(&data)?;
    let sums = |schedule: Schedule, offset: usize| -> Result<Vec<f32>> {
        let (mut unique, mut totals, mut count) =
            (queue.zeros(len)?, queue.zeros(len)?, queue.zeros(1)?);
        let keys = Guarded::new(queue, &key_data, offset)?;
        queue.scheduled(schedule).reduce_by_key(
            keys.view()?,
            &values,
            Op::ADD,
            &mut unique,
            &mut totals,
            &mut count,
        )?;
        // A faulty device may leave any count, which is a wrong result and no bad argument.
        queue.read(totals.slice(..len.min(queue.read(&count)?[0] as usize))?)
    };
    let first = sums(Schedule::default(), 0)?;
    let exact: Vec<f64> =
        runs_of(&key_data).into_iter().map(|run| fold(&data[run], Op::ADD)).collect();
    expect_same("the count", &[first.len()], &[exact.len()])?;
    expect_close("the totals", &first, &exact)?;
    let backwards = Schedule { backwards: true, max_groups: 3, ..Schedule::default() };
    for (schedule, offset) in [(Schedule::default(), 0), (Schedule::default(), 1), (backwards, 0)] {
        expect_same("the totals of another run", &sums(schedule, offset)?, &first)?;
    }
    Ok("the same bits in each run, unaligned, and by the fallback".to_owned())
}
