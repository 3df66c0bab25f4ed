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
#[path = "../../tests/internal/runtime/kernel_transfer.rs"]
mod tests;
