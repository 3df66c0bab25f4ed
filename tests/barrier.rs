//! What a program sees when a grid barrier times out.

#[path = "support/devices.rs"]
mod devices;
#[path = "support/kernels.rs"]
mod kernels;

use std::thread;
use std::time::Duration;

use devices::each_queue;
use xesync::{Arg, Buffer, Error, Grid, GridBarrier, Kernel, Op, Queue, Result};

/// With `is_missing`, the one member waits for a second that was never launched.
const SOURCE: &str = r#"
    #include "xesync/grid_barrier.h"

    kernel void step(global xesync_grid_state *state, global uint *result, uint is_missing) {
        local xesync_grid_storage storage;
        xesync_grid grid = xesync_grid_join(state, &storage);
        grid.groups += is_missing;
        if (xesync_grid_sync(grid))
            *result = 1;
    }

    // Counts the polls that a group would make before it gives up on a barrier of 1,000 groups.
    kernel void patience(global xesync_grid_state *state, global uint *polls, float crowding,
                         uint arrivals) {
        state->crowding = crowding;
        uint time_left = 1 << 20;
        do
            *polls += XESYNC_GRID_POLLS_PER_GLANCE;
        while (xesync_grid_is_patient(state, xesync_grid_arrived(arrivals, 1000), &time_left));
    }"#;

struct Steps {
    barrier: GridBarrier,
    kernel: Kernel,
}

impl Steps {
    fn new(queue: &Queue, kernel: &Kernel) -> Steps {
        let mut barrier = GridBarrier::new(queue).unwrap();
        barrier.set_max_groups(1);
        barrier.set_timeout(Duration::from_millis(1));
        Steps { barrier, kernel: kernel.clone() }
    }

    fn launch(&mut self, queue: &Queue, is_missing: bool) -> Buffer<u32> {
        let result = queue.zeros(1).unwrap();
        let args = [Arg::buffer(&result), Arg::value(u32::from(is_missing))];
        // SAFETY: the kernel writes the one word.
        unsafe { self.barrier.launch(&self.kernel, 16, &args) }.unwrap();
        result
    }
}

fn with_kernel(test: impl Fn(&Queue, &Kernel)) {
    each_queue(|queue| test(queue, &kernels::load(queue, SOURCE).kernel("step").unwrap()));
}

#[track_caller]
fn assert_timed_out<T: std::fmt::Debug>(outcome: Result<T>) {
    assert!(matches!(outcome, Err(Error::BarrierTimeout(_))), "{outcome:?}");
}

#[test]
fn the_next_wait_of_any_kind_reports_it_once_and_the_barrier_recovers() {
    type Wait = fn(&Queue, &Buffer<u32>) -> Result<()>;
    let waits: [Wait; 6] = [
        |queue, _| queue.wait(),
        |queue, result| queue.read(result).map(drop),
        |queue, result| queue.read(result.slice(..0)?).map(drop),
        |queue, result| queue.reduce(result, Op::ADD).map(drop),
        |queue, _| queue.timestamp()?.wait(),
        |queue, _| {
            let event = queue.timestamp()?;
            while !event.is_complete()? {}
            Ok(())
        },
    ];
    with_kernel(|queue, kernel| {
        let mut steps = Steps::new(queue, kernel);
        for wait in waits {
            let void = steps.launch(queue, true);
            assert_timed_out(wait(queue, &void));
            queue.wait().unwrap();
            let sound = steps.launch(queue, false);
            wait(queue, &sound).unwrap();
            assert_eq!((queue.read(&sound).unwrap()[0], steps.barrier.wait().unwrap()), (1, 1));
        }
    });
}

#[test]
fn the_barriers_own_wait_reports_it_whether_or_not_the_queue_has() {
    with_kernel(|queue, kernel| {
        let mut steps = Steps::new(queue, kernel);
        for queue_first in [false, true] {
            steps.launch(queue, true);
            if queue_first {
                assert_timed_out(queue.wait());
            }
            assert_timed_out(steps.barrier.wait());
            steps.barrier.wait().unwrap();
            queue.wait().unwrap();
        }
    });
}

#[test]
fn an_earlier_event_does_not_report_it_and_later_work_does_not_hide_it() {
    with_kernel(|queue, kernel| {
        let mut steps = Steps::new(queue, kernel);
        steps.launch(queue, false);
        let before = queue.timestamp().unwrap();
        let mut void = steps.launch(queue, true);
        steps.launch(queue, false);
        drop(steps);
        (0..700).for_each(|_| queue.write(&[2], &mut void).unwrap());
        before.wait().unwrap();
        assert_timed_out(queue.wait());
    });
}

#[test]
fn another_queue_that_reads_the_void_data_reports_it_too() {
    with_kernel(|queue, kernel| {
        let first = Queue::new(queue.context()).unwrap();
        let mut steps = Steps::new(&first, kernel);
        let void = steps.launch(&first, true);
        assert_timed_out(queue.read(&void));
        assert_timed_out(first.wait());
        queue.read(&void).unwrap();

        let void = steps.launch(&first, true);
        drop((steps, first));
        assert_timed_out(queue.read(&void));
    });
}

#[test]
fn another_threads_wait_does_not_take_the_error_from_the_thread_that_launched() {
    with_kernel(|queue, kernel| {
        let void = Steps::new(queue, kernel).launch(queue, true);
        thread::scope(|scope| {
            scope.spawn(|| {
                assert_timed_out(queue.wait());
                queue.wait().unwrap();
            });
        });
        assert_timed_out(queue.read(&void));
    });
}

#[test]
fn it_is_not_reported_for_ever_if_the_thread_that_launched_never_waits() {
    with_kernel(|queue, kernel| {
        let mut steps = Steps::new(queue, kernel);
        let void = thread::scope(|scope| scope.spawn(|| steps.launch(queue, true)).join().unwrap());
        assert_timed_out(queue.wait());
        thread::scope(|scope| scope.spawn(|| queue.wait()).join().unwrap()).unwrap();
        Queue::new(queue.context()).unwrap().read(&void).unwrap();

        // The barrier's own wait is the last word, whichever thread makes it.
        steps.launch(queue, true);
        assert_timed_out(thread::scope(|scope| {
            scope.spawn(|| steps.barrier.wait()).join().unwrap()
        }));
        queue.wait().unwrap();
    });
}

#[test]
fn a_group_polls_less_often_the_more_groups_wait_with_it() {
    const FIRST_GROUP: u32 = (1 << 31) - 999;
    each_queue(|queue| {
        let kernel = kernels::load(queue, SOURCE).kernel("patience").unwrap();
        let polls = |crowding: f32, arrivals: u32| {
            let (state, polls) = (queue.zeros::<u32>(96).unwrap(), queue.zeros::<u32>(1).unwrap());
            let args = [
                Arg::buffer(&state),
                Arg::buffer(&polls),
                Arg::value(crowding),
                Arg::value(arrivals),
            ];
            // SAFETY: the kernel touches the state and the one word.
            unsafe { queue.launch(&kernel, Grid::new(1, 1), &args) }.unwrap();
            queue.read(&polls).unwrap()[0]
        };
        assert_eq!(polls(0.0, 512), 1 << 20);
        for phase in [0, 1 << 31] {
            assert_eq!(polls(0.125, phase + 4), 1 << 20);
            assert_eq!(polls(0.125, phase + FIRST_GROUP), 1 << 20);
            assert_eq!(polls(0.125, phase + 512), 1 << 14);
            assert_eq!(polls(0.125, phase + FIRST_GROUP + 511), 1 << 14);
        }
    });
}
