//! The segmented reduction, against a fold of each segment on the host.

use std::ops::Range;

use fastrand::Rng;
use half::{bf16, f16};

use super::plan;
use crate::plan::scalar::Sealed;
use crate::plan::{Array, Number, Operation, Plan, Planner};
use crate::primitives::reduce::check::fold;
use crate::trial::{
    BadOffsets, DeviceLength, Division, Guarded, KernelRules, Protocol, SAMPLE_WIDENINGS, Test,
    Trial, Trials, Triple, absent_offsets, data, in_case, own_function, poison,
};
use crate::{Op, Queue, Result, Scalar, Widen};

pub(super) const TRIALS: Trials = Trials {
    tests,
    benchmarks: super::bench::BENCHMARKS,
    samples,
    kernels: &[
        KernelRules::new("segmented_reduce", "reduce_segments", Protocol::LastSubGroupJoins),
        KernelRules::new("own-operator", "own_segments", Protocol::LastSubGroupJoins),
        KernelRules::new("own-operator", "own_whole", Protocol::LastGroupJoins),
    ],
};

fn tests() -> Vec<Test> {
    vec![
        sweep::<u32, u32>("segmented-reduce/add-u32", Op::ADD),
        sweep::<i8, i64>("segmented-reduce/min-i8-to-i64", Op::MIN),
        sweep::<f16, f32>("segmented-reduce/add-f16-to-f32", Op::ADD),
        sweep::<bf16, bf16>("segmented-reduce/max-bf16", Op::MAX),
        Test::new("segmented-reduce/own-operator", own_operator),
        Test::new("segmented-reduce/device-length", device_length),
        Test::new("segmented-reduce/bad-offsets", bad_offsets),
        Test::in_several_launches("segmented-reduce/several-launches", |queue, rng| {
            let division = Division::mixed(rng, &[100_000, 5000]);
            compare::<u32, u32>(queue, rng, &division, Op::ADD)
        }),
    ]
}

fn samples(planner: &Planner<'_>, len: usize) -> Vec<Result<Plan<'static>>> {
    let sum = |(from, to): (Number, Number)| {
        let (input, output) = (Array::absent(from, len), Array::absent(to, len / 100 + 1));
        plan::segmented_reduce(planner, input, absent_offsets(len), Operation::Add, output)
    };
    SAMPLE_WIDENINGS.map(sum).into()
}

pub(crate) fn compare<T: Widen<U>, U: Scalar>(
    queue: &Queue,
    rng: &mut Rng,
    division: &Division,
    operator: Op<U>,
) -> Trial {
    let data = data::narrow_operands::<T, U>(rng, division.elements(), operator);
    let (ranges, uploaded) = (division.ranges(), division.upload(queue)?);
    let input = Guarded::new(queue, &data, rng.usize(..2))?;
    let mut output = Guarded::poisoned(queue, ranges.len(), 1)?;
    queue.segmented_reduce(input.view()?, uploaded.segments(), operator, output.view_mut()?)?;
    let expected: Vec<U> = ranges.into_iter().map(|range| fold(&data[range], operator)).collect();
    output.expect_numbers(queue, "the output", &expected)?;
    input.expect(queue, "the input", &data)
}

fn sweep<T: Widen<U>, U: Scalar>(name: &str, operator: Op<U>) -> Test {
    Test::divisions(name, move |queue, rng, division| {
        compare::<T, U>(queue, rng, division, operator)
    })
}

/// The operator does not commute, and its type has 12 bytes.
fn own_operator(queue: &Queue, rng: &mut Rng) -> Trial<String> {
    let own = own_function::<Triple>(queue, "operator")?;
    let compose = |first: Triple, then: &Triple| {
        let shifted = first[1].wrapping_mul(then[0]).wrapping_add(then[1]);
        [first[0].wrapping_mul(then[0]), shifted, first[2] + then[2]]
    };
    let wholes = [0, 1, own.0.tile, 300 * own.0.tile + 1].map(Division::Whole);
    for division in Division::for_windows(rng).into_iter().chain(wholes) {
        // Odd factors lose no bits, so every element and its place show in the result.
        let data: Vec<Triple> =
            (0..division.elements()).map(|_| [rng.u32(..) | 1, rng.u32(..), 1]).collect();
        let (ranges, uploaded) = (division.ranges(), division.upload(queue)?);
        let (input, mut output) =
            (Guarded::new(queue, &data, 1)?, Guarded::poisoned(queue, ranges.len(), 1)?);
        queue.reduce_with(input.view()?, uploaded.segments(), &own, output.view_mut()?)?;
        let expected: Vec<Triple> =
            ranges.into_iter().map(|range| data[range].iter().fold([1, 0, 0], compose)).collect();
        in_case(&division, output.expect(queue, "the output", &expected))?;
    }
    Ok("whole arrays, rows and offsets".to_owned())
}

/// The length is the number of segments.
fn device_length(queue: &Queue, rng: &mut Rng) -> Trial<String> {
    let mut compare = |division: Division| {
        let (data, uploaded) =
            (data::random::<u32>(rng, division.elements()), division.upload(queue)?);
        let input = queue.upload(&data)?;
        DeviceLength::each(queue, 4, |case| {
            let mut output = Guarded::poisoned(queue, 4, 0)?;
            case.queue.segmented_reduce(
                &input,
                uploaded.segments(),
                Op::<u32>::ADD,
                output.view_mut()?,
            )?;
            case.wait()?;
            let sum = |range: Range<usize>| fold(&data[range], Op::ADD);
            let mut expected: Vec<u32> =
                division.ranges().into_iter().take(case.len).map(sum).collect();
            expected.resize(4, poison());
            output.expect(queue, "the output", &expected)
        })
    };
    compare(Division::rows(4, 9000))?;
    compare(Division::of_lengths(0, &[9, 9000, 0, 300], u32::NUMBER))
}

fn bad_offsets(queue: &Queue, rng: &mut Rng) -> Trial<String> {
    let input = queue.upload(&data::random::<u32>(rng, 20_000))?;
    BadOffsets::each(queue, rng, input.len(), |case| {
        let mut output = Guarded::<u32>::poisoned(queue, case.count, 5)?;
        queue.segmented_reduce(&input, case.segments, Op::ADD, output.view_mut()?)?;
        case.wait(queue)?;
        output.expect_guards(queue, "the output")
    })
}
