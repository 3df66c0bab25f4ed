//! The copies and fills that our own kernels make, because the driver cannot be given them.
//!
//! OpenCL has no copy between a `cl_mem` and USM. And Intel's GPU driver 22.43 counts the room that
//! is left in a buffer in 32 bits, so in a buffer of 4 GiB its commands may silently stop short.

use super::modules::Transfer;
use super::{Arg, Buffer, Grid, Queue, Span, hal};
use crate::Result;

/// The widest access of the copy kernel. It is quickest where both addresses agree modulo this.
const VECTOR_BYTES: usize = 16;

/// A small buffer on the device, through which a write or a read reaches a large one.
pub(super) struct Relay(Buffer<u8>);

impl Relay {
    /// Its stand-in for `part` of the large buffer.
    pub(super) fn span_for(&self, part: Span<'_>) -> Span<'_> {
        Span { offset: part.footprint().start % VECTOR_BYTES, bytes: part.bytes, ..self.0.span() }
    }
}

impl Queue {
    /// Whether the driver's own copies and fills must be kept away from `span`.
    pub(super) fn needs_kernel(&self, span: Span<'_>) -> bool {
        span.is_in_large_buffer() && self.info().architecture.is_intel_gpu()
    }

    /// A relay for parts of `span` of up to `part_bytes`, if it needs one.
    pub(super) fn relay(&self, span: Span<'_>, part_bytes: usize) -> Result<Option<Relay>> {
        if span.bytes == 0 || !self.needs_kernel(span) {
            return Ok(None);
        }
        let bytes = span.bytes.min(part_bytes) + VECTOR_BYTES;
        Ok(Some(Relay(Buffer::new(self.allocate_bytes(bytes, hal::Purpose::Relay)?, bytes))))
    }

    /// Copies as many bytes as both spans have.
    pub(super) fn copy_by_kernel(&self, source: Span<'_>, target: Span<'_>) -> Result<()> {
        let bytes = source.bytes.min(target.bytes);
        let args = [Arg::span(source, 1), Arg::span(target, 1), Arg::value(bytes as u64)];
        // SAFETY: both spans have that many bytes.
        unsafe { self.launch_over("copy", bytes, &args) }
    }

    /// Fills a span of whole, aligned words.
    pub(super) fn fill_by_kernel(&self, target: Span<'_>, word: u32) -> Result<()> {
        let words = target.len::<u32>() as u64;
        let args = [Arg::span(target, size_of::<u32>()), Arg::value(words), Arg::value(word)];
        // SAFETY: the span has that many words.
        unsafe { self.launch_over("fill_words", target.bytes, &args) }
    }

    /// Launches a kernel of `copy.cl`, which strides over its `bytes` with any number of groups.
    ///
    /// # Safety
    ///
    /// As for [`Queue::launch`].
    unsafe fn launch_over(&self, name: &'static str, bytes: usize, args: &[Arg<'_>]) -> Result<()> {
        let kernel = self.context().builtin(&Transfer.module(), name)?;
        let group_size = kernel.max_group_size().min(256);
        let grid = Grid::new(bytes.div_ceil(VECTOR_BYTES * group_size).min(1 << 20), group_size);
        // SAFETY: as the caller promises.
        unsafe { self.launch(&kernel, grid, args) }
    }
}

#[cfg(test)]
mod tests {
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
}
