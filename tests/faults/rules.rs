//! What the sweep does not show: failed builds, time-outs and resets.

use std::collections::BTreeSet;
use std::time::Duration;

use xesync::{Buffer, Context, Error, Order, Queue};
use xesync_ze_test_driver::{accounts, arm};

use crate::sweep::alone;

#[test]
fn a_card_gives_its_pci_numbers() {
    alone("a770", |context| {
        assert_eq!(context.info().pci_id.as_deref(), Some("8086:56a0"));
        assert_eq!(context.info().pci_address.as_deref(), Some("7e57:1a:00.0"));
    });
}

#[test]
fn a_build_that_fails_leaves_the_input_alone_and_is_tried_again() {
    alone("a770", |home| {
        let (mut failed, falling) = (BTreeSet::new(), Vec::from_iter((0..40_000u32).rev()));
        for call in 1.. {
            let queue = Queue::new(&Context::new(home.device()).unwrap()).unwrap();
            let mut keys = queue.upload(&falling).unwrap();
            let mut indices = queue.zeros(falling.len()).unwrap();
            arm(&format!("build-failure@{call}"));
            let mut sort = |keys: &mut Buffer<u32>| {
                queue.sort_with_indices(keys, &mut indices, Order::ASCENDING)
            };
            let Err(Error::Build { module, log, .. }) = sort(&mut keys) else { break };
            assert!(log.contains("fault is on"), "{log}");
            assert!(queue.read(&keys).unwrap() == falling);
            sort(&mut keys).unwrap();
            assert!(queue.read(&indices).unwrap() == falling);
            failed.insert(module);
        }
        assert_eq!(
            Vec::from_iter(failed),
            ["sort-histogram-u32", "sort-merge-u32", "sort-pass-u32-u32"]
        );
    });
}

#[test]
fn short_waits_and_polls_find_out_that_the_device_is_lost() {
    alone("a770", |home| {
        for polls in [false, true] {
            let queue = Queue::new(&Context::new(home.device()).unwrap()).unwrap();
            let mut nothing = queue.zeros::<u32>(0).unwrap();
            queue.set_timeout(Duration::from_millis(1));
            let event = queue.timestamp().unwrap();
            arm("device-lost@1");
            let outcome = if polls { event.is_complete().map(drop) } else { event.wait() };
            assert!(matches!(outcome, Err(Error::DeviceLost)), "{outcome:?}");
            assert!(matches!(queue.sort(&mut nothing), Err(Error::DeviceLost)));
            arm("");
        }
    });
}

#[test]
fn fills_leave_nothing_behind_in_the_list() {
    alone("a770", |context| {
        let queue = Queue::new(context).unwrap();
        for _ in 0..1100 {
            queue.zeros::<u32>(1).unwrap();
            queue.wait().unwrap();
        }
        assert!(!accounts().violated);
    });
}

#[test]
fn work_that_timed_out_can_still_be_waited_for() {
    alone("a770", |context| {
        let before = accounts().live_objects;
        let queue = Queue::new(context).unwrap();
        queue.set_timeout(Duration::MAX);
        arm("hang@1");
        let keys = queue.upload(&[2u32, 1]).unwrap();
        assert!(matches!(queue.read(&keys), Err(Error::Timeout(_))));
        arm("");
        assert_eq!(queue.read(&keys).unwrap(), [2, 1]);
        drop((queue, keys));
        assert_eq!(accounts().live_objects, before);
    });
}

#[test]
fn nothing_is_freed_under_work_that_outlives_another_engines_reset() {
    alone("a770", |home| {
        let queue = Queue::new(&Context::new(home.device()).unwrap()).unwrap();
        let buffer = queue.zeros::<u8>(256 << 20).unwrap();
        let event = queue.timestamp().unwrap();
        arm("other-engine-reset");
        assert!(matches!(event.is_complete(), Err(Error::DeviceLost)));
        drop((event, buffer, queue));
        assert!(!accounts().violated);
    });
}
