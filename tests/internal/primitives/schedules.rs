//! The paths that ordinary inputs seldom take.

use fastrand::Rng;

use crate::check::{self, Options};
use crate::plan::pool::LAST_EPOCH;
use crate::plan::scalar::Sealed;
use crate::plan::{Schedule, Shape};
use crate::primitives::bounds::check as bounds;
use crate::primitives::fill::check as fill;
use crate::primitives::flags::check as flags;
use crate::primitives::histogram::check as histogram;
use crate::primitives::merge::check as merge;
use crate::primitives::scan::check as scan;
use crate::primitives::segmented_sort::check as segmented_sort;
use crate::primitives::sort::check as sort;
use crate::primitives::sort::check::Values;
use crate::primitives::tunables;
use crate::report::Status;
use crate::testing::{each_queue, each_queue_alone, each_queue_in_own_process};
use crate::trial::data::Spread;
use crate::trial::{Division, Extent};
use crate::{Compare, Error, Op, Order, Queue, Segments};

fn statuses(queue: &Queue, filters: &[&str]) -> Vec<Status> {
    let report = check::run(queue, &check::select(filters).unwrap(), &Options::default(), |_| {});
    println!("{}", report.to_table());
    assert_eq!(report.error, None);
    report.results.iter().map(|result| result.status).collect()
}

#[test]
fn look_back_ends_although_earlier_tiles_are_never_scheduled() {
    super::each_small_queue(|queue| {
        let checks = ["scan/fallback", "sort/fallback", "select/fallback", "scan/repeatable"];
        assert_eq!(statuses(queue, &checks), [Status::Pass; 4]);
    });
}

#[test]
fn the_fallback_knows_segments_and_values_of_two_words() {
    each_queue_in_own_process(|queue| {
        let backwards = Schedule { backwards: true, max_groups: 1, ..Schedule::default() };
        for segment in [1, 3000, usize::MAX] {
            let case = scan::Case::new(Op::<i64>::ADD, 30_011);
            let case = scan::Case {
                segment: Some(segment),
                input_offset: None,
                with_initial: true,
                ..case
            };
            case.run(&queue.scheduled(backwards), &mut Rng::with_seed(1)).unwrap();
        }
    });
}

/// The Arc A-series has sub-groups of 8 for this one.
#[test]
fn a_segmented_scan_of_bytes_works_in_its_own_shape() {
    each_queue_in_own_process(|queue| {
        for segment in [3, 5000] {
            let case =
                scan::Case { segment: Some(segment), ..scan::Case::new(Op::<u8>::ADD, 70_001) };
            case.run(queue, &mut Rng::with_seed(1)).unwrap();
        }
    });
}

/// Else later tiles would look ever further back, and could lose a prefix that they had found.
#[test]
fn every_tile_of_a_scan_in_place_ends_as_a_prefix() {
    const PREFIX: u64 = 2;
    each_queue(|queue| {
        let len = 12 * scan::tile::<u32>(queue);
        let case = scan::Case { input_offset: None, ..scan::Case::new(Op::<u32>::ADD, len) };
        case.run(&queue.scheduled(scan::large_tiles()), &mut Rng::with_seed(1)).unwrap();
        let bytes: Vec<u8> = queue.read(super::board(queue).0.view()).unwrap();
        let words: Vec<u64> = bytemuck::pod_collect_to_vec(&bytes);
        let states: Vec<u64> = words
            .iter()
            .skip_while(|&&word| word == 0)
            .take(12)
            .map(|word| word >> 32 & 3)
            .collect();
        assert_eq!(states, [PREFIX; 12]);
    });
}

/// As a sort of more than 2^30 keys does.
#[test]
fn a_sort_carries_its_counts_from_portion_to_portion() {
    each_queue_in_own_process(|queue| {
        let tile = sort::tile::<u32>(queue, Values::U32);
        for (len, backwards) in [(7 * tile + 9, false), (6 * tile, false), (5 * tile + 1, true)] {
            let schedule =
                Schedule { max_portion: 3 * tile, backwards, max_groups: 2, ..sort::only_passes() };
            let case = sort::Case::new(Values::U32, len);
            case.run::<u32>(&queue.scheduled(schedule), &mut Rng::with_seed(1)).unwrap();
        }
    });
}

/// As they do past 2^32 work-items.
#[test]
fn streaming_primitives_can_span_launches() {
    each_queue_in_own_process(|queue| {
        let (rng, extent) = (&mut Rng::with_seed(1), Extent { len: 21_001, offset: 3 });
        let queue = &queue.scheduled(Schedule { max_groups: 2, ..Schedule::default() });
        fill::compare::<u32>(queue, rng, extent).unwrap();
        flags::compare::<u32>(queue, rng, extent, Compare::NotEqual, [true, true]).unwrap();
        bounds::compare::<u32>(queue, rng, extent).unwrap();
    });
}

#[test]
fn the_search_for_a_merges_splits_can_span_launches() {
    let queue = Queue::open().unwrap();
    let queue = &queue.scheduled(Schedule { launch_elements: 1 << 14, ..Schedule::default() });
    // A group finds the splits of 255 tiles, and a launch then has one group.
    let extent = Extent { len: 300 * merge::tile::<u32>(queue), offset: 0 };
    merge::compare::<u32, u32>(queue.into(), &mut Rng::with_seed(1), extent, Order::ASCENDING)
        .unwrap();
}

/// With one group in a launch, only later launches reach the edges and offsets past the 256th.
#[test]
fn passes_over_edges_and_offsets_can_span_launches() {
    let (queue, rng) = (Queue::open().unwrap(), &mut Rng::with_seed(1));
    let queue = &queue.scheduled(Schedule { max_groups: 1, ..Schedule::default() });
    histogram::edges::<f32>(queue, rng).unwrap();

    let lengths = [&[3; 300][..], &[70_000]].concat();
    let division = Division::of_lengths(0, &lengths, u32::NUMBER);
    let case = segmented_sort::Case { division, order: Order::ASCENDING, spread: Spread::Uniform };
    segmented_sort::keys::<u32>(queue, rng, &case).unwrap();

    let mut offsets: Vec<u32> = (0..=400).map(|index| index * 200).collect();
    offsets[300] = 0;
    let (input, offsets) = (queue.zeros::<u32>(80_000).unwrap(), queue.upload(&offsets).unwrap());
    let mut sums = queue.zeros::<u32>(400).unwrap();
    queue.segmented_reduce(&input, Segments::offsets(&offsets), Op::ADD, &mut sums).unwrap();
    assert!(matches!(queue.wait(), Err(Error::DeviceArgument(_))));
}

#[test]
fn statuses_from_before_the_epoch_wrapped_are_not_believed() {
    each_queue(|queue| {
        let rng = &mut Rng::with_seed(1);
        let case = scan::Case::new(Op::<u32>::ADD, 50_000);
        // Backwards, a tile meets the stale statuses before they are replaced.
        let backwards = Schedule { backwards: true, max_groups: 1, ..Schedule::default() };
        let queue = &queue.scheduled(backwards);
        case.run(queue, rng).unwrap();
        super::pool(queue).lock().unwrap().epoch = LAST_EPOCH - 1;
        scan::Case { len: 1, ..case }.run(queue, rng).unwrap();
        case.run(queue, rng).unwrap();
        assert_eq!(super::pool(queue).lock().unwrap().epoch, 1);
    });
}

#[test]
fn the_grid_barrier_holds_and_reports_a_missing_group() {
    each_queue_alone(|queue| {
        // Unproven while other processes keep the groups from running at once.
        let is_proven = |_| {
            let statuses =
                statuses(queue, &["barrier/reuse", "barrier/latecomers", "barrier/missing-group"]);
            assert!(!statuses.contains(&Status::Fail));
            statuses == [Status::Pass; 3]
        };
        assert!((0..50).any(is_proven));
    });
}

/// Safe Rust cannot make such a call, but other languages can.
#[test]
fn overlapping_ranges_are_refused() {
    each_queue(|queue| {
        let buffer = queue.zeros::<u32>(10).unwrap();
        let span = |range: std::ops::Range<usize>| buffer.slice(range).unwrap().span();
        assert!(matches!(queue.take_turn(&[span(0..5)], &[span(4..9)]), Err(Error::Overlap)));
        assert!(matches!(queue.take_turn(&[], &[span(4..9), span(0..5)]), Err(Error::Overlap)));
        drop(queue.take_turn(&[span(0..5), span(1..3)], &[span(5..9), span(2..2)]).unwrap());
    });
}

/// What `xesync tune` may choose on an Intel card, and no default has.
#[test]
#[ignore = "ci/test/interpreter runs it"]
fn tuned_shapes_give_right_results() {
    const LEN: usize = 50_001;
    each_queue(|queue| {
        let rng = &mut Rng::with_seed(1);
        let forced = |name: &str, shape: Shape| {
            let tunable = tunables().find(|it| it.name == name).unwrap();
            assert!(tunable.allows(shape, queue.info()), "{shape:?}");
            queue.scheduled(Schedule { shape: Some(shape), ..Schedule::default() })
        };
        let large = |items| Shape { large_registers: true, ..Shape::new(16, 256, items) };
        let sub_group = if queue.info().sub_group_sizes.contains(&8) { 16 } else { 32 };
        let by_atomics = Shape { matches_by_atomics: true, ..Shape::new(sub_group, 256, 8) };
        let (keys, pairs) =
            (forced("sort-keys-32", large(16)), forced("sort-pairs-32", by_atomics));
        sort::Case::new(Values::None, LEN).run::<u32>(&keys, rng).unwrap();
        sort::Case::new(Values::U32, LEN).run::<u32>(&pairs, rng).unwrap();
        scan::Case::new(Op::<u32>::ADD, LEN).run(&forced("scan-32", large(10)), rng).unwrap();
    });
}
