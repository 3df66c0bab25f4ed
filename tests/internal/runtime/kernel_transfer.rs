//! The unit tests of `src/runtime/kernel_transfer.rs`.

use crate::testing::each_queue;
use crate::{Buffer, Queue};

/// Intel's driver would stop each of these commands 64 KiB into the buffer.
#[test]
fn transfers_in_a_buffer_over_4_gib_arrive_whole() {
    const WORDS: usize = (1 << 30) + 2;
    const LEN: usize = 40_000;
    let counting: Vec<u32> = (1..=LEN as u32).collect();
    each_queue(|queue| {
        if queue.info().max_buffer_bytes < 4 * WORDS as u64 {
            return;
        }
        let own = queue.allocate::<u32>(WORDS).unwrap();
        // SAFETY: `own` outlives it, and both are used on one queue.
        let borrowed = unsafe { Buffer::from_native(queue.context(), own.native(), 3 * LEN) };
        let mut small = queue.zeros::<u32>(LEN).unwrap();
        for (word, large) in [(7, &mut borrowed.unwrap()), (9, &mut { own })] {
            let read = |large: &Buffer<u32>, first: usize| {
                queue.read(large.slice(first..first + LEN).unwrap()).unwrap()
            };
            queue.fill_words(large.slice_mut(..3 * LEN).unwrap(), word).unwrap();
            queue.write(&counting, large.slice_mut(1..=LEN).unwrap()).unwrap();
            assert!(read(large, 1) == counting, "a write or a read");
            assert!(read(large, LEN + 1) == [word; LEN], "a fill");

            queue.copy(large.slice(1..=LEN).unwrap(), &mut small).unwrap();
            assert!(queue.read(&small).unwrap() == counting, "a copy out of it");
            queue.copy(&small, large.slice_mut(2 * LEN..3 * LEN).unwrap()).unwrap();
            assert!(read(large, 2 * LEN) == counting, "a copy into it");
            queue.wait().unwrap();
        }
    });
}

#[test]
fn transfers_of_several_blocks_go_through_one_relay_across_the_4_gib_mark() {
    let data: Vec<u8> = (0..251).collect::<Vec<u8>>().repeat(70_000);
    let place = (4 << 30) - 1_000_003;
    each_queue(|queue| {
        if queue.info().architecture.is_intel_gpu() {
            let mut large = queue.allocate::<u8>(place + data.len()).unwrap();
            queue.write(&data, large.slice_mut(place..).unwrap()).unwrap();
            assert!(queue.read(large.slice(place + 5..).unwrap()).unwrap() == data[5..]);
        }
    });
}

fn assert_copies(queue: &Queue, source: &Buffer<u8>, from: usize, to: usize, len: usize) {
    let mut target = queue.zeros::<u8>(source.len()).unwrap();
    let part = target.slice_mut(to..to + len).unwrap();
    queue.copy_by_kernel(source.slice(from..from + len).unwrap().span(), part.span()).unwrap();
    let mut expected = vec![0; source.len()];
    expected[to..to + len].copy_from_slice(&queue.read(source).unwrap()[from..from + len]);
    assert_eq!(queue.read(&target).unwrap(), expected, "{len} bytes from {from} to {to}");
}

#[test]
fn the_copy_kernel_writes_exactly_its_bytes_at_each_alignment() {
    each_queue(|queue| {
        let source = queue.upload(&Vec::from_iter(1..=128u8)).unwrap();
        for (from, to) in [(0, 0), (3, 19), (4, 0), (1, 9), (0, 1), (15, 2)] {
            for len in [1, 13, 16, 99] {
                assert_copies(queue, &source, from, to, len);
            }
        }
    });
}
