//! The scratch memory that a queue keeps for the plans that it runs.
//!
//! The counters and the look-back board are kept apart from what any kernel may overwrite. So they
//! stay valid from call to call, and no launch is spent on clearing them.

use super::scratch::{Contents, FIRST_EPOCH, ScratchPart};
use crate::runtime::{LARGE_BUFFER_BYTES, Span};
use crate::{Buffer, Queue, Result};

/// An epoch shares 32 bits with a state of two.
pub(crate) const LAST_EPOCH: u32 = (1 << 30) - 1;

// The indices of a pool's blocks.
const ZEROS: usize = 0;
const BOARD: usize = 1;
const READBACK: usize = 2;
const FIRST_TEMPORARY: usize = 3;

/// Blocks that grow to the largest size asked of them.
#[derive(Default)]
pub(crate) struct Pool {
    blocks: Vec<Option<Buffer<u8>>>,
    /// That of the last call that used the board.
    pub epoch: u32,
}

impl Pool {
    /// Makes room for `parts`, and returns where each one lies, and the call's epoch.
    pub(crate) fn lend(
        &mut self,
        queue: &Queue,
        parts: &[ScratchPart],
    ) -> Result<(Vec<Span<'_>>, u32)> {
        // Larger blocks are refused, or need kernels that are built for them.
        let limit = (queue.info().max_buffer_bytes as usize).min(LARGE_BUFFER_BYTES - 1);
        let (positions, sizes) = arrange(parts, limit);
        self.blocks.resize_with(self.blocks.len().max(sizes.len()), || None);
        if sizes[BOARD].is_some() {
            if self.epoch == LAST_EPOCH {
                (self.blocks[BOARD], self.epoch) = (None, FIRST_EPOCH - 1);
            }
            self.epoch += 1;
        }
        for (index, (block, size)) in self.blocks.iter_mut().zip(sizes).enumerate() {
            let Some(size) = size else { continue };
            if block.as_ref().is_none_or(|block| block.len() < size) {
                // The old one goes first, so that both need not fit at once.
                *block = None;
                let is_cleared = index == ZEROS || index == BOARD;
                *block = Some(if is_cleared { queue.zeros(size) } else { queue.allocate(size) }?);
            }
        }
        let span = |(&(index, offset), part): (&(usize, usize), &ScratchPart)| {
            let block = self.blocks[index].as_ref().expect("every block in use has been made");
            block.span().part(offset, part.bytes)
        };
        Ok((positions.iter().zip(parts).map(span).collect(), self.epoch))
    }

    /// For after a call of which only some launches ran, and may have left a counter above 0.
    pub(super) fn forget_counters(&mut self) {
        self.blocks[ZEROS] = None;
    }

    /// Takes out the block of the last call's result, so that other threads' calls can use the
    /// pool while this one waits for that.
    pub(super) fn take_readback(&mut self) -> Option<Buffer<u8>> {
        self.blocks.get_mut(READBACK)?.take()
    }

    pub(super) fn return_readback(&mut self, block: Buffer<u8>) {
        if let Some(place) = self.blocks.get_mut(READBACK) {
            *place = Some(block);
        }
    }

    pub(super) fn bytes(&self) -> usize {
        self.blocks.iter().flatten().map(Buffer::len).sum()
    }
}

/// Each part's block and offset, and the size of each block that is used. Temporary parts share a
/// block for as long as that stays within `limit`.
fn arrange(parts: &[ScratchPart], limit: usize) -> (Vec<(usize, usize)>, Vec<Option<usize>>) {
    let mut sizes: Vec<Option<usize>> = vec![None; FIRST_TEMPORARY + 1];
    let position = |part: &ScratchPart| {
        let index = match part.contents {
            Contents::Zeros => ZEROS,
            Contents::Board => BOARD,
            Contents::Readback => READBACK,
            Contents::Anything => {
                if sizes[sizes.len() - 1].is_some_and(|size| size > 0 && size + part.bytes > limit)
                {
                    sizes.push(None);
                }
                sizes.len() - 1
            }
        };
        let size = sizes[index].get_or_insert(0);
        *size += part.bytes;
        (index, *size - part.bytes)
    };
    (parts.iter().map(position).collect(), sizes)
}

#[cfg(test)]
#[path = "../../tests/internal/plan/pool.rs"]
mod tests;
