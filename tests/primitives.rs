//! The primitives through the public API: what users of other libraries have run into, errors,
//! and scratch memory.

#[path = "support/devices.rs"]
mod devices;

use std::time::Duration;

use devices::{each_queue, each_queue_alone, each_queue_in_own_process};
use xesync::{Compare, Error, Op, Order, Pair, Queue, Scan, Search};

fn bits(floats: &[f32]) -> Vec<u32> {
    floats.iter().map(|float| float.to_bits()).collect()
}

fn sorted_floats(queue: &Queue, keys: &[f32], order: Order) -> Vec<u32> {
    let mut buffer = queue.upload(keys).unwrap();
    queue.sort_by(&mut buffer, order).unwrap();
    bits(&queue.read(&buffer).unwrap())
}

#[test]
fn an_exclusive_scan_works_in_place() {
    each_queue(|queue| {
        let mut data = queue.upload(&[3u32, 1, 4, 1, 5, 9, 2, 6]).unwrap();
        queue.exclusive_sum(&mut data).unwrap();
        assert_eq!(queue.read(&data).unwrap(), [0, 3, 4, 8, 9, 14, 23, 25]);
    });
}

#[test]
fn an_empty_input_changes_nothing() {
    each_queue(|queue| {
        let (mut data, mut flags) =
            (queue.upload(&[2u32, 1]).unwrap(), queue.upload(&[9u8; 2]).unwrap());
        let none = queue.zeros::<u32>(0).unwrap();
        queue.fill(data.slice_mut(1..1).unwrap(), 7).unwrap();
        queue.sort(data.slice_mut(2..).unwrap()).unwrap();
        queue.inclusive_sum(data.slice_mut(..0).unwrap()).unwrap();
        queue.head_flags(&none, Compare::NotEqual, flags.slice_mut(1..1).unwrap()).unwrap();
        queue.bounds(&none, Search::Lower, &mut data).unwrap();
        assert_eq!(queue.select(&none, flags.slice(..0).unwrap(), &mut data).unwrap(), 0);
        assert_eq!(queue.reduce(&none, Op::MIN).unwrap(), u32::MAX);
        let mut total = 0;
        let scan = Scan::exclusive(Op::ADD).initial(5).read_total(&mut total);
        queue.scan_in_place(data.slice_mut(2..).unwrap(), scan).unwrap();
        assert_eq!(
            (queue.read(&data).unwrap(), queue.read(&flags).unwrap(), total),
            (vec![2, 1], vec![9, 9], 5)
        );
    });
}

#[test]
fn a_sum_of_tenths_has_the_same_bits_twice() {
    each_queue(|queue| {
        let scanned = |offset: usize| {
            let mut data = queue.upload(&vec![0.1f32; 250_000 + offset]).unwrap();
            queue.inclusive_sum(data.slice_mut(offset..).unwrap()).unwrap();
            queue.read(data.slice(offset..).unwrap()).unwrap()
        };
        let first = scanned(0);
        assert!((first[249_999] - 25_000.0).abs() < 1.0);
        assert!(bits(&first) == bits(&scanned(0)) && bits(&first) == bits(&scanned(1)));
    });
}

#[test]
fn the_two_zeros_are_equal_and_keep_their_order() {
    each_queue(|queue| {
        let keys = [0.0, 1.0, -0.0, -1.0, 0.0, -0.0];
        assert_eq!(
            sorted_floats(queue, &keys, Order::ASCENDING),
            bits(&[-1.0, 0.0, -0.0, 0.0, -0.0, 1.0])
        );
        assert_eq!(
            sorted_floats(queue, &keys, Order::DESCENDING),
            bits(&[1.0, 0.0, -0.0, 0.0, -0.0, -1.0])
        );
    });
}

#[test]
fn nans_of_both_signs_go_last_with_their_bits() {
    each_queue(|queue| {
        let [a, b, c] = [0xffc0_0001, 0x7fc0_0000, 0x7f80_0001].map(f32::from_bits);
        let (low, high) = (f32::NEG_INFINITY, f32::INFINITY);
        let keys = [a, high, b, low, c];
        assert_eq!(sorted_floats(queue, &keys, Order::ASCENDING), bits(&[low, high, a, b, c]));
        assert_eq!(sorted_floats(queue, &keys, Order::DESCENDING), bits(&[high, low, a, b, c]));
    });
}

#[test]
fn an_empty_bit_range_leaves_a_large_input_as_it_is() {
    let keys: Vec<u32> = (0..1_000_003).rev().collect();
    each_queue(|queue| {
        let mut buffer = queue.upload(&keys).unwrap();
        for bit in [0, 13, 32] {
            queue.sort_by(&mut buffer, Order::ASCENDING.bits(bit..bit)).unwrap();
        }
        assert!(queue.read(&buffer).unwrap() == keys);
    });
}

/// `xesync check scan/huge sort/huge` runs whole scans and sorts of this size.
#[test]
fn a_buffer_of_more_than_4_gib_is_reached_to_its_end() {
    const LEN: usize = (1 << 32) + 100_005;
    each_queue_alone(|queue| {
        queue.set_timeout(Duration::from_secs(600));
        let mut bytes = queue.zeros::<u8>(LEN).unwrap();
        let tail = (1 << 32) - 50_000..;
        queue.fill(bytes.slice_mut(3..).unwrap(), 1).unwrap();
        queue.inclusive_sum(bytes.slice_mut(tail.clone()).unwrap()).unwrap();
        let expected: Vec<u8> = (1..=150_005u32).map(|sum| sum as u8).collect();
        assert!(queue.read(bytes.slice(tail).unwrap()).unwrap() == expected);
        assert_eq!(queue.read(bytes.slice(..5).unwrap()).unwrap(), [0, 0, 0, 1, 1]);
        assert!(matches!(queue.sort(&mut bytes), Err(Error::TooLarge { limit: 0xffff_ffff, .. })));
    });
}

#[test]
fn a_key_past_the_last_bucket_writes_nothing() {
    each_queue(|queue| {
        let pairs = queue
            .upload(&[-7, -1, 1, 1, 3, 4, i32::MAX].map(|key| Pair { key, value: 0.5f32 }))
            .unwrap();
        for (search, expected) in [
            (Search::Lower, [9, 9, 2, 9, 9, 9]),
            (Search::Upper, [9, 9, 4, 9, 9, 9]),
            (Search::Count, [9, 0, 2, 0, 9, 9]),
        ] {
            let mut buckets = queue.upload(&[9; 6]).unwrap();
            queue.bounds(&pairs, search, buckets.slice_mut(1..4).unwrap()).unwrap();
            assert_eq!(queue.read(&buckets).unwrap(), expected);
        }
    });
}

#[test]
fn bad_arguments_are_typed_errors_that_change_nothing() {
    each_queue(|queue| {
        let (mut three, mut two) =
            (queue.upload(&[3u32, 1, 2]).unwrap(), queue.upload(&[8u32, 7]).unwrap());
        let mut flags = queue.upload(&[1u8, 0]).unwrap();
        let sum = || Scan::inclusive(Op::ADD);
        let mismatches = [
            queue.scan(&three, &mut two, sum()).map(drop),
            queue.scan_in_place(&mut three, sum().segments(&flags)).map(drop),
            queue.scan_in_place(&mut three, sum().total(&mut two)).map(drop),
            queue.sort_pairs(&mut three, &mut two),
            queue.argsort(&three, &mut two, Order::ASCENDING),
            queue.sort_with_indices(&mut three, &mut two, Order::ASCENDING),
            queue.reduce_into(&three, Op::ADD, &mut two),
            queue.tail_flags(&three, Compare::Less, &mut flags),
            queue.select(&three, &flags, &mut two).map(drop),
            queue.select(&two, &flags, three.slice_mut(..1).unwrap()).map(drop),
        ];
        for outcome in mismatches {
            assert!(matches!(outcome, Err(Error::LengthMismatch { .. })), "{outcome:?}");
        }
        let backwards = std::ops::Range { start: 9, end: 8 };
        let invalid = [
            queue.sort_by(&mut three, Order::ASCENDING.bits(0..33)),
            queue.argsort(three.slice(1..).unwrap(), &mut two, Order::ASCENDING.bits(backwards)),
            queue.scan_in_place(&mut three, sum().max_groups(0)).map(drop),
        ];
        for outcome in invalid {
            assert!(matches!(outcome, Err(Error::InvalidArgument(_))), "{outcome:?}");
        }
        assert_eq!(queue.read(&three).unwrap(), [3, 1, 2]);
        assert_eq!(
            (queue.read(&two).unwrap(), queue.read(&flags).unwrap()),
            (vec![8, 7], vec![1, 0])
        );
    });
}

#[test]
fn f64_arithmetic_is_refused_where_the_device_has_none_but_sorting_works() {
    each_queue_in_own_process(|queue| {
        let mut data = queue.upload(&[2.0f64, 1.0]).unwrap();
        queue.sort(&mut data).unwrap();
        let outcome = queue.inclusive_sum(&mut data);
        assert_eq!(
            matches!(outcome, Err(Error::Unsupported(_))),
            !queue.info().fp64,
            "{outcome:?}"
        );
        assert_eq!(queue.read(&data).unwrap(), [1.0, if queue.info().fp64 { 3.0 } else { 2.0 }]);
    });
}

#[test]
fn scratch_is_as_announced_kept_and_released() {
    const LEN: usize = 1 << 20;
    each_queue(|queue| {
        let mut data = queue.zeros::<u32>(LEN).unwrap();
        queue.inclusive_sum(&mut data).unwrap();
        assert!((1..=queue.scan_scratch_bytes::<u32>(LEN)).contains(&queue.scratch_bytes()));
        assert!(queue.scan_scratch_bytes::<u32>(LEN) <= 4 * LEN / 100);
        queue.release_scratch();
        assert_eq!(queue.scratch_bytes(), 0);

        let announced = queue.sort_scratch_bytes::<u32>(LEN);
        assert!(announced <= 4 * LEN * 12 / 10);
        for len in [LEN, LEN / 2, LEN] {
            queue.sort(data.slice_mut(..len).unwrap()).unwrap();
            assert_eq!(queue.scratch_bytes(), announced);
        }
    });
}
