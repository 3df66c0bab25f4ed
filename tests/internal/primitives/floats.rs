//! What scans and reductions promise of floats.

use fastrand::Rng;

use crate::plan::Schedule;
use crate::primitives::scan::check::never_falls;
use crate::testing::{contexts, each_queue_in_own_process};
use crate::trial::Convert;
use crate::trial::expect_same;
use crate::{Op, Queue, Scalar, Scan, Segments};

/// Each operator and type takes seconds to compile, and the arithmetic is the same on every device.
fn on_last_device(test: impl Fn(&Queue)) {
    each_queue_in_own_process(|queue| {
        if queue.info() == contexts().last().unwrap().info() {
            test(queue);
        }
    });
}

#[test]
fn a_running_sum_never_falls_in_segments_in_f64_or_through_the_fallback() {
    on_last_device(|queue| {
        let rng = &mut Rng::with_seed(1);
        let backwards = Schedule { backwards: true, max_groups: 3, ..Schedule::default() };
        for schedule in [Schedule::default(), backwards] {
            let queue = &queue.scheduled(schedule);
            for segment in [None, Some(7), Some(300), Some(20_000)] {
                never_falls::<f32>(queue, rng, 50_001, segment).unwrap();
            }
            if queue.info().fp64 {
                never_falls::<f64>(queue, rng, 20_001, None).unwrap();
            }
        }
    });
}

/// All of `len` elements are `value`, which `operator` gives back when it combines two of them.
fn assert_only_inputs_show<T: Scalar>(queue: &Queue, operator: Op<T>, value: T, identity: T) {
    for len in [0, 1, 10, 20_001] {
        let same = |what: &str, got: &[T], expected: &[T]| {
            expect_same(&format!("{what} of {len} times {value:?}"), got, expected).unwrap();
        };
        let values = vec![value; len];
        let (input, mut output) = (queue.upload(&values).unwrap(), queue.zeros(len).unwrap());
        let all = [if len == 0 { identity } else { value }];
        same("the reduction", &[queue.reduce(&input, operator).unwrap()], &all);

        let mut total = T::zeroed();
        queue.scan(&input, &mut output, Scan::inclusive(operator).read_total(&mut total)).unwrap();
        same("the inclusive scan", &queue.read(&output).unwrap(), &values);
        same("the total", &[total], &all);

        let heads: Vec<u8> = (0..len).map(|index| (index % 5000 == 3).into()).collect();
        let shifted = |index: usize| if index == 0 || heads[index] != 0 { identity } else { value };
        let device_heads = queue.upload(&heads).unwrap();
        queue.scan(&input, &mut output, Scan::exclusive(operator).segments(&device_heads)).unwrap();
        let expected: Vec<T> = (0..len).map(shifted).collect();
        same("the exclusive scan", &queue.read(&output).unwrap(), &expected);
    }
}

/// The same for the calls on rows, whose kernels are others, and for a length on the device.
fn assert_only_inputs_of_rows_show(queue: &Queue, operator: Op<f32>, value: f32) {
    let input = queue.upload(&vec![value; 20_000]).unwrap();
    for len in [10, 100, 10_000] {
        let (rows, values) = (Segments::rows(2, len), vec![value; 2 * len]);
        let mut output = queue.zeros(20_000).unwrap();
        queue.scan(&input, &mut output, Scan::inclusive(operator).over(rows)).unwrap();
        expect_same("the scan", &queue.read(&output).unwrap()[..2 * len], &values).unwrap();
        let mut results = queue.zeros(2).unwrap();
        queue.segmented_reduce(&input, rows, operator, &mut results).unwrap();
        expect_same("the results", &queue.read(&results).unwrap(), &values[..2]).unwrap();
        let limited = queue.with_length(&queue.upload(&[len as u32]).unwrap()).unwrap();
        expect_same("the reduction", &[limited.reduce(&input, operator).unwrap()], &[value])
            .unwrap();
    }
}

#[test]
fn the_identity_shows_only_where_there_is_no_element() {
    on_last_device(|queue| {
        assert_only_inputs_show(queue, Op::MIN, f32::NAN, f32::INFINITY);
        assert_only_inputs_show(queue, Op::ADD, -0.0f32, 0.0);
        assert_only_inputs_of_rows_show(queue, Op::ADD, -0.0);
        if queue.info().fp64 {
            let nan = f64::with_bits(0xfff8_0000_0000_1234);
            assert_only_inputs_show(queue, Op::MAX, nan, f64::NEG_INFINITY);
        }
    });
}

#[test]
fn a_minimum_passes_over_nans_once_there_is_a_number() {
    on_last_device(|queue| {
        let mut numbers = queue.upload(&[f32::NAN, -f32::NAN, 3.0, f32::NAN, -1.0]).unwrap();
        queue.scan_in_place(&mut numbers, Scan::inclusive(Op::MIN)).unwrap();
        let expected = [f32::NAN, f32::NAN, 3.0, 3.0, -1.0];
        expect_same("the minima", &queue.read(&numbers).unwrap(), &expected).unwrap();
    });
}

/// The bounds that the manual states.
#[test]
fn sums_and_products_keep_within_their_error_bounds() {
    const LEN: usize = 300_000;
    let gamma = |steps: usize| steps as f64 / (2f64.powi(24) - steps as f64);
    on_last_device(|queue| {
        let rng = &mut Rng::with_seed(1);
        // A left-to-right loop would break the bound on these, since its errors all go one way.
        let mut terms = vec![0.1f32; LEN];
        terms[LEN / 2..].fill_with(|| rng.f32() - 0.5);
        let mut sums = queue.upload(&terms).unwrap();
        let total = queue.reduce(&sums, Op::ADD).unwrap();
        queue.inclusive_sum(&mut sums).unwrap();
        let (mut exact, mut size) = (0.0, 0.0);
        for (index, (&term, sum)) in terms.iter().zip(queue.read(&sums).unwrap()).enumerate() {
            (exact, size) = (exact + f64::from(term), size + f64::from(term.abs()));
            assert!((f64::from(sum) - exact).abs() <= gamma(128 + index / 512) * size, "{index}");
        }
        assert!((f64::from(total) - exact).abs() <= gamma(128 + LEN / 512) * size);

        let factors: Vec<f32> = (0..5000).map(|_| 1.0 + (rng.f32() - 0.5) / 64.0).collect();
        let exact: f64 = factors.iter().copied().map(f64::from).product();
        let product = queue.reduce(&queue.upload(&factors).unwrap(), Op::MUL).unwrap();
        assert!((f64::from(product) - exact).abs() <= gamma(factors.len()) * exact);
    });
}
