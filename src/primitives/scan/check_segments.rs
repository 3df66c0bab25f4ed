//! Scans that widen, scans over rows and offsets, and lengths on the device, against the host.

use std::ops::Range;

use fastrand::Rng;
use half::{bf16, f16};

use super::check::{large_tiles, tile};
use super::reference::{self, Start};
use crate::plan::Schedule;
use crate::plan::scalar::Sealed;
use crate::trial::{
    BadOffsets, Convert, DeviceLength, Division, Guarded, Problem, Test, Trial, accumulate, data,
    expect_close, expect_same, in_case, poison, widen,
};
use crate::{Op, Queue, Scalar, Scan, Widen};

pub(super) fn tests() -> Vec<Test> {
    vec![
        whole::<u8, i32>("scan/add-u8-to-i32", Op::ADD),
        whole::<i32, i64>("scan/min-i32-to-i64", Op::MIN),
        whole::<f16, f16>("scan/add-f16", Op::ADD),
        segments::<u32, u32>("scan/segments-add-u32", Op::ADD),
        segments::<f16, f32>("scan/segments-add-f16-to-f32", Op::ADD),
        segments::<bf16, bf16>("scan/segments-max-bf16", Op::MAX),
        segments::<i16, i64>("scan/segments-mul-i16-to-i64", Op::MUL),
        Test::new("scan/segments-monotonic-f32", monotonic),
        Test::new("scan/segments-monotonic-f16", monotonic_halves),
        Test::in_several_launches("scan/segments-several-launches", |queue, rng| {
            let division = Division::mixed(rng, &[100_000, 5000]);
            compare::<u32, u32>(queue, rng, &division, Op::ADD)
        }),
        Test::new("scan/device-length", device_length),
        Test::new("scan/bad-offsets", bad_offsets),
    ]
}

/// Writes the scan of each of the `ranges` of `data` to `output`.
pub(super) fn scan_ranges<T: Scalar, U: Scalar>(
    data: &[T],
    ranges: &[Range<usize>],
    (operator, initial, exclusive): (Op<U>, Option<U>, bool),
    output: &mut [U],
) {
    let start = match initial {
        Some(value) => Start::Initial(accumulate::start(value)),
        None => Start::Nothing { identity: accumulate::start(operator.identity()) },
    };
    for range in ranges {
        let input: Vec<_> =
            data[range.clone()].iter().map(|&it| accumulate::start(widen::<T, U>(it))).collect();
        let (sums, _) = reference::scan(&input, &[], start, exclusive, |a, b| {
            accumulate::apply(operator, a, b)
        });
        output[range.clone()].iter_mut().zip(sums).for_each(|(place, sum)| *place = sum.0);
    }
}

/// Inclusive, and then exclusive from an initial value.
pub(crate) fn compare<T: Widen<U>, U: Scalar>(
    queue: &Queue,
    rng: &mut Rng,
    division: &Division,
    operator: Op<U>,
) -> Trial {
    let data = data::narrow_operands::<T, U>(rng, division.elements(), operator);
    let (ranges, uploaded) = (division.ranges(), division.upload(queue)?);
    for initial in [None, Some(data::operands(rng, 3, operator)[0])] {
        let offset = usize::from(initial.is_some());
        let input = Guarded::new(queue, &data, offset)?;
        let mut output = Guarded::poisoned(queue, data.len(), offset)?;
        let scan =
            initial.map_or(Scan::inclusive(operator), |it| Scan::exclusive(operator).initial(it));
        queue.scan_widening(input.view()?, output.view_mut()?, scan.over(uploaded.segments()))?;
        let mut expected = vec![poison(); data.len()];
        scan_ranges(&data, &ranges, (operator, initial, initial.is_some()), &mut expected);
        in_case(initial, output.expect_numbers(queue, "the output", &expected))?;
        input.expect(queue, "the input", &data)?;
    }
    Ok(())
}

/// The scan of a whole array, also when its tiles have to be read again.
fn whole<T: Widen<U>, U: Scalar>(name: &str, operator: Op<U>) -> Test {
    Test::new(name, move |queue, rng| {
        let backwards = Schedule { backwards: true, max_groups: 2, ..large_tiles() };
        let len = 5 * tile::<u32>(queue) + 3;
        for (schedule, len) in [(large_tiles(), 37), (large_tiles(), len), (backwards, len)] {
            let queue = &queue.scheduled(schedule);
            in_case((schedule, len), compare::<T, U>(queue, rng, &Division::Whole(len), operator))?;
        }
        Ok(format!("up to {len} elements; aligned and unaligned"))
    })
}

fn segments<T: Widen<U>, U: Scalar>(name: &str, operator: Op<U>) -> Test {
    Test::divisions(name, move |queue, rng, division| {
        compare::<T, U>(queue, rng, division, operator)
    })
}

/// As `never_falls` does for a whole array. It works in place.
fn monotonic(queue: &Queue, rng: &mut Rng) -> Trial<String> {
    let division = Division::mixed(rng, &[100_000, 5000]);
    let weight = |_| if rng.u8(..8) == 0 { 0.0 } else { rng.f32().powi(20) };
    let (weights, uploaded): (Vec<f32>, _) =
        ((0..division.elements()).map(weight).collect(), division.upload(queue)?);
    let run = |scan: Scan<'_, f32>| {
        let mut sums = queue.upload(&weights)?;
        queue.scan_in_place(&mut sums, scan.over(uploaded.segments()))?;
        queue.read(&sums)
    };
    let (sums, before) = (run(Scan::inclusive(Op::ADD))?, run(Scan::exclusive(Op::ADD))?);
    for range in division.ranges().into_iter().filter(|range| !range.is_empty()) {
        let shifted = [&[0.0], &sums[range.start..range.end - 1]].concat();
        expect_same("the exclusive sums", &before[range.clone()], &shifted)?;
        let exact: f64 = weights[range.clone()].iter().map(|it| it.to_f64()).sum();
        expect_close("the total", &sums[range.end - 1..range.end], &[exact])?;
        let is_wrong =
            |&i: &usize| sums[i] < before[i] || weights[i] == 0.0 && sums[i] != before[i];
        if let Some(i) = range.into_iter().find(is_wrong) {
            let (before, weight, sum) = (before[i], weights[i], sums[i]);
            return Err(Problem::Wrong(format!(
                "at {i}, adding {weight:?} to {before:?} gave {sum:?}"
            )));
        }
    }
    Ok("running sums of weights never fell".to_owned())
}

/// Each sum is rounded to 16 bits by itself, which must not make it fall either.
fn monotonic_halves(queue: &Queue, rng: &mut Rng) -> Trial<String> {
    for division in [Division::Whole(100_000), Division::rows(3, 30_000)] {
        let weight = |_| f16::from_f32(rng.f32().powi(20));
        let weights: Vec<f16> = (0..division.elements()).map(weight).collect();
        let (mut sums, uploaded) = (queue.upload(&weights)?, division.upload(queue)?);
        queue.scan_in_place(&mut sums, Scan::inclusive(Op::ADD).over(uploaded.segments()))?;
        let sums = queue.read(&sums)?;
        for range in division.ranges() {
            let exact: f64 = weights[range.clone()].iter().map(|it| it.to_f64()).sum();
            expect_close("the total", &sums[range.end - 1..range.end], &[exact])?;
            if !sums[range].is_sorted() {
                return Err(Problem::Wrong(format!("a running sum fell in {division:?}")));
            }
        }
    }
    Ok("running sums of weights never fell".to_owned())
}

/// The length is that of a whole array, or else the number of segments.
fn device_length(queue: &Queue, rng: &mut Rng) -> Trial<String> {
    let division = Division::of_lengths(0, &[9, 9000, 0, 3 * tile::<u32>(queue)], u32::NUMBER);
    let (data, uploaded) = (data::random::<u32>(rng, division.elements()), division.upload(queue)?);
    let sum = (Op::<u32>::ADD, None, false);
    DeviceLength::each(queue, 4, |case| {
        let (mut sums, mut expected) = (Guarded::new(queue, &data, 0)?, data.clone());
        case.queue
            .scan_in_place(sums.view_mut()?, Scan::inclusive(Op::ADD).over(uploaded.segments()))?;
        case.wait()?;
        scan_ranges(&data, &division.ranges()[..case.len], sum, &mut expected);
        sums.expect(queue, "the sums of segments", &expected)
    })?;
    DeviceLength::each(&queue.scheduled(large_tiles()), data.len(), |case| {
        let (mut sums, mut expected) = (Guarded::new(queue, &data, 0)?, data.clone());
        let mut total = Guarded::poisoned(queue, 1, 0)?;
        case.queue
            .scan_in_place(sums.view_mut()?, Scan::inclusive(Op::ADD).total(total.view_mut()?))?;
        case.wait()?;
        scan_ranges(&data, std::slice::from_ref(&(0..case.len)), sum, &mut expected);
        sums.expect(queue, "the sums", &expected)?;
        total.expect(queue, "the total", &[expected[..case.len].last().copied().unwrap_or(0)])
    })
}

fn bad_offsets(queue: &Queue, rng: &mut Rng) -> Trial<String> {
    let data = data::random::<u32>(rng, 20_000);
    BadOffsets::each(queue, rng, data.len(), |case| {
        let mut sums = Guarded::new(queue, &data, 5)?;
        queue.scan_in_place(sums.view_mut()?, Scan::inclusive(Op::ADD).over(case.segments))?;
        case.wait(queue)?;
        sums.expect(queue, "the input", &data)
    })
}
