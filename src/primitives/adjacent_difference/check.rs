//! Adjacent differences, against the host.

use fastrand::Rng;

use super::plan::{self, tile};
use crate::plan::scalar::Sealed;
use crate::plan::{Array, Class, Number, Plan, Planner, Schedule};
use crate::trial::data::{self, Spread};
use crate::trial::{
    Convert, DeviceLength, Extent, Guarded, KernelRules, Protocol, SAMPLE_NUMBERS, Test, Trial,
    Trials, in_case, poison,
};
use crate::{Queue, Result, Scalar};

pub(super) const TRIALS: Trials = Trials {
    tests,
    benchmarks: super::bench::BENCHMARKS,
    samples,
    kernels: &[KernelRules::new(
        "adjacent_difference",
        "adjacent_difference",
        Protocol::Independent,
    )
    .with_wide_loads()
    .with_wide_stores()],
};

/// There is a sweep for each variant of the kernel.
fn tests() -> Vec<Test> {
    vec![
        sweep::<u32>("adjacent-difference/u32"),
        sweep::<u8>("adjacent-difference/u8"),
        sweep::<i16>("adjacent-difference/i16"),
        sweep::<i64>("adjacent-difference/i64"),
        sweep::<f32>("adjacent-difference/f32"),
        sweep::<f64>("adjacent-difference/f64"),
        sweep::<half::bf16>("adjacent-difference/bf16"),
        Test::new("adjacent-difference/device-length", device_length),
        Test::new("adjacent-difference/launches", several_launches),
    ]
}

fn samples(planner: &Planner<'_>, len: usize) -> Vec<Result<Plan<'static>>> {
    let sample = |number: Number| {
        let array = Array::absent(number, len);
        plan::adjacent_difference(planner, array, array)
    };
    SAMPLE_NUMBERS.map(sample).into()
}

/// The differences, on the host.
pub(super) fn reference<T: Scalar>(data: &[T]) -> Vec<T> {
    let difference = |pair: &[T]| match T::NUMBER.class {
        // An f64 holds the difference of two f32s closely enough to round rightly.
        Class::Float => T::from_f64(pair[1].to_f64() - pair[0].to_f64()),
        _ => T::with_bits(pair[1].bits().wrapping_sub(pair[0].bits())),
    };
    data.first().copied().into_iter().chain(data.windows(2).map(difference)).collect()
}

fn sweep<T: Scalar>(name: &str) -> Test {
    Test::sweep(name, |_| tile(T::NUMBER), compare::<T>)
}

fn device_length(queue: &Queue, rng: &mut Rng) -> Trial<String> {
    let data = data::random::<u32>(rng, 3 * tile(u32::NUMBER));
    let input = queue.upload(&data)?;
    DeviceLength::each(queue, data.len(), |case| {
        let mut output = Guarded::poisoned(queue, data.len(), 0)?;
        case.queue.adjacent_difference(&input, output.view_mut()?)?;
        case.wait()?;
        let mut expected = reference(&data[..case.len]);
        expected.resize(data.len(), poison());
        output.expect(queue, "the output", &expected)
    })
}

fn several_launches(queue: &Queue, rng: &mut Rng) -> Trial<String> {
    let schedule = Schedule { max_groups: 3, ..Schedule::default() };
    let extent = Extent { len: 7 * tile(u32::NUMBER) + 5, offset: 0 };
    compare::<u32>(&queue.scheduled(schedule), rng, extent)?;
    Ok("8 tiles in 3 launches".to_owned())
}

/// `extent` places the input. The output is tried both aligned and not.
fn compare<T: Scalar>(queue: &Queue, rng: &mut Rng, extent: Extent) -> Trial {
    for (spread, output_offset) in [(Spread::Uniform, 0), (Spread::Extremes, 3)] {
        let mut data = data::keys::<T>(rng, extent.len, spread);
        if let Some(first) = data.first_mut().filter(|_| T::NUMBER.class == Class::Float) {
            // A signalling NaN, whose bits would not survive the subtraction of a zero.
            *first = T::with_bits(T::from_f64(f64::INFINITY).bits() + 1);
        }
        let trial = compare_on(queue, &data, extent.offset, output_offset);
        in_case((spread, "the output's offset", output_offset), trial)?;
    }
    Ok(())
}

fn compare_on<T: Scalar>(queue: &Queue, data: &[T], offset: usize, output_offset: usize) -> Trial {
    let input = Guarded::new(queue, data, offset)?;
    let mut output = Guarded::poisoned(queue, data.len(), output_offset)?;
    queue.adjacent_difference(input.view()?, output.view_mut()?)?;

    let mut expected = reference(data);
    // Devices differ in which NaN a subtraction gives.
    for (expected, got) in expected.iter_mut().zip(queue.read(output.view()?)?).skip(1) {
        if expected.to_f64().is_nan() && got.to_f64().is_nan() {
            *expected = got;
        }
    }
    output.expect(queue, "the output", &expected)?;
    input.expect(queue, "the input", data)
}
