//! Many threads at once. `benches/load.rs` has the loads that are measured.

#[path = "support/devices.rs"]
mod devices;
#[path = "support/mixed.rs"]
mod mixed;

use std::sync::Barrier;
use std::thread;

use devices::each_queue;
use fastrand::Rng;
use xesync::Queue;

const THREADS: usize = 8;

/// Starts all threads together, so that they also meet in the first use of each kernel.
fn in_threads(work: impl Fn(usize) + Sync) {
    let (start, work) = (&Barrier::new(THREADS), &work);
    thread::scope(|scope| {
        for index in 0..THREADS {
            scope.spawn(move || {
                start.wait();
                work(index);
            });
        }
    });
}

fn mix(queue: &Queue, seed: usize) {
    let rng = &mut Rng::with_seed(seed as u64);
    for _ in 0..12 {
        mixed::step(queue, rng, 20_000).unwrap();
    }
}

#[test]
fn eight_threads_with_their_own_queues_get_right_results() {
    each_queue(|queue| in_threads(|index| mix(&Queue::new(queue.context()).unwrap(), index)));
}

#[test]
fn eight_threads_on_one_queue_get_right_results() {
    each_queue(|queue| in_threads(|index| mix(queue, index)));
}

#[test]
fn eight_queues_read_one_buffer_after_its_pending_writes() {
    const LEN: u32 = 30_000;
    each_queue(|queue| {
        let mut numbers = queue.upload(&[1u32; LEN as usize]).unwrap();
        queue.inclusive_sum(&mut numbers).unwrap();
        in_threads(|index| {
            let own = Queue::new(queue.context()).unwrap();
            let len = LEN - 1000 * index as u32;
            let sum = own.reduce(numbers.slice(..len as usize).unwrap(), xesync::Op::ADD);
            assert_eq!(sum.unwrap(), len * (len + 1) / 2);
        });
    });
}
