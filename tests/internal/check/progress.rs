//! The unit tests of `src/check/progress.rs`.

use super::*;
use crate::testing;

#[test]
fn a_group_without_a_record_is_a_failure() {
    let lines = |records: &[u32]| -> Vec<u32> {
        records.iter().flat_map(|&record| [record; LINE_WORDS]).collect()
    };
    assert_eq!(worst_record(&lines(&[WAITED, STARVED, DID_NOT_WAIT])).unwrap(), STARVED);
    for records in [[WAITED, 0], [WAITED, 9]] {
        let Err(Problem::Wrong(reason)) = worst_record(&lines(&records)) else { panic!() };
        assert!(reason.starts_with("work-group 1 left no record"));
    }
}

#[test]
fn one_starved_launch_is_not_progress() {
    let outcome = |waited, starved| Tally { waited, did_not_wait: 0, starved }.outcome().0;
    assert_eq!(
        [outcome(4, 0), outcome(3, 1), outcome(0, 4)],
        ["progress", "sometimes_starves", "starves"]
    );
}

/// The CPU runtime runs a group's work-items in turn, and a group keeps its thread to the end.
#[test]
fn the_cpu_runtime_starves_those_that_do_not_run_at_once() {
    testing::each_queue(|queue| {
        if queue.info().kind != DeviceKind::Cpu {
            return;
        }
        for partner in [Partner::Lane, Partner::SubGroup] {
            let result = probe(queue, partner).unwrap();
            assert_eq!(result.status, Status::Finding);
            assert_eq!(result.details.unwrap()["outcome"], "starves", "{partner:?}");
        }
    });
}

/// A busy machine can keep a thread from its core for longer than any patience.
#[test]
fn a_wait_for_the_first_group_can_end_and_one_beyond_occupancy_can_starve() {
    testing::each_queue_alone(|queue| {
        for (partner, outcome) in
            [(Partner::EarlierGroup, "progress"), (Partner::BeyondOccupancy, "starves")]
        {
            let is_seen = |_| probe(queue, partner).unwrap().details.unwrap()["outcome"] == outcome;
            assert!((0..100).any(is_seen), "{partner:?}");
        }
    });
}
