//! Making buffers, and moving data to, from and between them.
//!
//! The device never sees the caller's own memory: transfers go through staging blocks that the
//! queue owns, so a write can return at once, and a read that times out leaves nothing dangling.

use std::mem::discriminant;
use std::sync::{Arc, Mutex};

use bytemuck::Pod;

use super::buffer::{Allocation, allocate};
use super::{Buffer, Queue, Span, View, ViewMut, hal, lock};
use crate::system::{LAUNCH_ELEMENTS, STREAMED_BYTES};
use crate::{Error, Result};

const SMALLEST_BLOCK: usize = 4 << 10;
const LARGEST_BLOCK: usize = 16 << 20;
/// Drivers make their copies and fills with kernels, which must end in time as ours must.
const LARGEST_COMMAND: usize = LAUNCH_ELEMENTS.saturating_mul(STREAMED_BYTES);
/// With this much staging memory in flight, a write waits for some to come free.
const STAGING_LIMIT: usize = 256 << 20;

pub(super) struct Block {
    hal: Box<dyn hal::Staging>,
    bytes: usize,
}

impl Block {
    pub(super) fn address(&self) -> *mut u8 {
        self.hal.address()
    }
}

/// A block is free while nothing but this list holds it.
#[derive(Default)]
struct Blocks(Mutex<Vec<Arc<Block>>>);

impl Queue {
    /// A new buffer with a copy of `data`.
    pub fn upload<T: Pod>(&self, data: &[T]) -> Result<Buffer<T>> {
        let mut buffer = self.allocate(data.len())?;
        self.write(data, &mut buffer)?;
        Ok(buffer)
    }

    /// A new buffer of `len` elements with all bits zero.
    pub fn zeros<T: Pod>(&self, len: usize) -> Result<Buffer<T>> {
        let buffer = self.allocate(len)?;
        if self.is_dry_run() {
            return Ok(buffer);
        }
        let span = buffer.span();
        self.fill_span(Span { bytes: span.allocation.extent.bytes, ..span }, 0, LARGEST_COMMAND)?;
        Ok(buffer)
    }

    /// Enqueues a copy of `data` into `target`, which must be as long. `data` is free again on
    /// return. This waits only if 256 MiB of earlier writes are still on their way.
    pub fn write<'a, T: Pod>(&self, data: &[T], target: impl Into<ViewMut<'a, T>>) -> Result<()> {
        let target = target.into();
        Error::check_len("the target", data.len(), target.len())?;
        self.write_span(bytemuck::cast_slice(data), target.span())
    }

    /// Waits for earlier work, and returns the elements of `source`.
    pub fn read<'a, T: Pod>(&self, source: impl Into<View<'a, T>>) -> Result<Vec<T>> {
        let source = source.into();
        let mut data = bytemuck::try_zeroed_vec(source.len())
            .map_err(|()| Error::OutOfMemory { call: "Queue::read" })?;
        self.read_into(source, &mut data)?;
        Ok(data)
    }

    /// Waits for earlier work, and copies `source` into `data`, which must be as long.
    pub fn read_into<'a, T: Pod>(
        &self,
        source: impl Into<View<'a, T>>,
        data: &mut [T],
    ) -> Result<()> {
        let source = source.into();
        Error::check_len("the target", source.len(), data.len())?;
        self.read_span(source.span(), bytemuck::cast_slice_mut(data))
    }

    /// Enqueues a copy of `source` into `target`, which must be as long.
    pub fn copy<'a, T: Pod>(
        &self,
        source: impl Into<View<'a, T>>,
        target: impl Into<ViewMut<'a, T>>,
    ) -> Result<()> {
        let (source, target) = (source.into(), target.into());
        Error::check_len("the target", source.len(), target.len())?;
        self.copy_span(source.span(), target.span(), LARGEST_COMMAND)
    }

    /// A new buffer that holds whatever the memory held before.
    pub(crate) fn allocate<T: Pod>(&self, len: usize) -> Result<Buffer<T>> {
        const { assert!(size_of::<T>() > 0, "a buffer's elements must have a size") };
        let wanted = (len as u64).saturating_mul(size_of::<T>() as u64);
        Error::check_limit("the buffer's size in bytes", wanted, self.info().max_buffer_bytes)?;

        Ok(Buffer::new(self.allocate_bytes(wanted as usize, hal::Purpose::Buffer)?, len))
    }

    pub(super) fn allocate_bytes(
        &self,
        bytes: usize,
        purpose: hal::Purpose,
    ) -> Result<Arc<Allocation>> {
        if self.is_dry_run() {
            return Ok(Allocation::placeholder(self.context().core(), bytes));
        }
        self.collect()?;
        // Buffers that the caller has dropped may be waiting for their commands to end.
        self.retrying(|| allocate(self.context().core(), bytes, purpose))
    }

    /// Enqueues the driver's own fill, which needs no kernel of ours except in a large buffer.
    #[cfg(feature = "check")]
    pub(crate) fn fill_words<'a>(
        &self,
        target: impl Into<ViewMut<'a, u32>>,
        word: u32,
    ) -> Result<()> {
        self.fill_span(target.into().span(), word, LARGEST_COMMAND)
    }

    fn fill_span(&self, target: Span<'_>, word: u32, part_bytes: usize) -> Result<()> {
        let _turn = self.take_turn(&[], &[target])?;
        parts_of(target, part_bytes).try_for_each(|part| self.fill_part(part, word))
    }

    fn fill_part(&self, target: Span<'_>, word: u32) -> Result<()> {
        if self.needs_kernel(target) {
            return self.fill_by_kernel(target, word);
        }
        // SAFETY: the span lies within its allocation, which `submit` holds.
        self.submit(&[target], None, |hal| unsafe { hal.fill(target.place(), word, target.bytes) })
    }

    fn copy_span(&self, source: Span<'_>, target: Span<'_>, part_bytes: usize) -> Result<()> {
        let _turn = self.take_turn(&[source], &[target])?;
        let mut pairs = parts_of(source, part_bytes).zip(parts_of(target, part_bytes));
        pairs.try_for_each(|(source, target)| self.copy_part(source, target))
    }

    fn copy_part(&self, source: Span<'_>, target: Span<'_>) -> Result<()> {
        let bytes = source.bytes.min(target.bytes);
        let kind = |span: Span<'_>| discriminant(&span.allocation.hal.native());
        if kind(source) != kind(target) || self.needs_kernel(source) || self.needs_kernel(target) {
            return self.copy_by_kernel(source, target);
        }
        // SAFETY: both spans have that many bytes, and `submit` holds their allocations.
        self.submit(&[source, target], None, |hal| unsafe {
            hal.copy(source.place(), target.place(), bytes)
        })
    }

    fn write_span(&self, data: &[u8], target: Span<'_>) -> Result<()> {
        let _turn = self.take_turn(&[], &[target])?;
        let relay = self.relay(target, LARGEST_BLOCK)?;
        for (index, chunk) in data.chunks(LARGEST_BLOCK).enumerate() {
            let part = target.part(index * LARGEST_BLOCK, chunk.len());
            let first_stop = relay.as_ref().map_or(part, |relay| relay.span_for(part));
            let block = self.staging_block(chunk.len())?;
            let address = block.address();
            // SAFETY: the block is large enough, and nobody else is using it.
            unsafe { address.copy_from_nonoverlapping(chunk.as_ptr(), chunk.len()) };
            // SAFETY: the span is as long as the chunk, and `submit` holds it and the block.
            self.submit(&[first_stop], Some(block), |hal| unsafe {
                hal.upload(address, first_stop.place(), chunk.len())
            })?;
            if relay.is_some() {
                self.copy_by_kernel(first_stop, part)?;
            }
        }
        Ok(())
    }

    fn read_span(&self, source: Span<'_>, data: &mut [u8]) -> Result<()> {
        let mut turn = Some(self.take_turn(&[source], &[])?);
        let Some(last) = data.len().div_ceil(LARGEST_BLOCK).checked_sub(1) else {
            drop(turn);
            return self.wait();
        };
        let relay = self.relay(source, LARGEST_BLOCK)?;
        for (index, chunk) in data.chunks_mut(LARGEST_BLOCK).enumerate() {
            let part = source.part(index * LARGEST_BLOCK, chunk.len());
            let last_stop = relay.as_ref().map_or(part, |relay| relay.span_for(part));
            if relay.is_some() {
                self.copy_by_kernel(part, last_stop)?;
            }
            let block = self.staging_block(chunk.len())?;
            let address = block.address();
            // SAFETY: the span is as long as the chunk, and `submit` holds it and the block.
            self.submit(&[last_stop], Some(block.clone()), |hal| unsafe {
                hal.download(last_stop.place(), address, chunk.len())
            })?;
            // Other threads need not wait for the last copy, which is now ahead of their commands.
            if index == last {
                drop(turn.take());
            }
            self.wait()?;
            // SAFETY: the device has finished with the block, which is still ours alone.
            unsafe { address.copy_to_nonoverlapping(chunk.as_mut_ptr(), chunk.len()) };
        }
        Ok(())
    }

    pub(super) fn staging_block(&self, bytes: usize) -> Result<Arc<Block>> {
        let bytes = bytes.next_power_of_two().max(SMALLEST_BLOCK);
        let blocks = self.attachment::<Blocks>();
        let mut blocks = lock(&blocks.0);
        let is_free = |block: &mut Arc<Block>| Arc::get_mut(block).is_some();
        let take = |blocks: &mut Vec<Arc<Block>>| {
            let index = blocks.iter_mut().position(|block| block.bytes == bytes && is_free(block));
            index.map(|index| blocks[index].clone())
        };
        if let Some(block) = take(&mut blocks) {
            return Ok(block);
        }
        self.collect()?;
        let is_full = |blocks: &[Arc<Block>]| {
            blocks.iter().map(|block| block.bytes).sum::<usize>() + bytes > STAGING_LIMIT
        };
        for must_wait in [false, true] {
            if is_full(&blocks) && take(&mut blocks).is_none() {
                if must_wait {
                    self.finish()?;
                }
                blocks.retain_mut(|block| block.bytes == bytes || !is_free(block));
            }
        }
        if let Some(block) = take(&mut blocks) {
            return Ok(block);
        }
        let context = self.context().core();
        let hal = self.retrying(|| context.guard(|| context.hal.allocate_staging(bytes)))?;
        let block = Arc::new(Block { hal, bytes });
        blocks.push(block.clone());
        Ok(block)
    }
}

/// All of `span`, in parts of up to so many `bytes`. None is empty.
fn parts_of(span: Span<'_>, bytes: usize) -> impl Iterator<Item = Span<'_>> {
    (0..span.bytes).step_by(bytes).map(move |start| span.part(start, bytes.min(span.bytes - start)))
}

#[cfg(test)]
#[path = "../../tests/internal/runtime/transfer.rs"]
mod tests;
