//! The parts of a plan's scratch block, and how they lie in a block that the caller brings.

use super::step::{Owner, Range};
use super::{Plan, Step};
use crate::runtime::Span;
use crate::{Error, Result};

/// Each part is a multiple of this, so that no two share a cache line.
const PART_GRANULE: usize = 256;
/// The widest access of any kernel.
const BLOCK_ALIGNMENT: usize = 16;

/// The look-back board's words before the first status: `XESYNC_BOARD_HEADER`.
const BOARD_HEADER: usize = 16;
/// Enough for any scan with small tiles, so that a shorter scan never needs more than a longer one.
const SMALLEST_BOARD: usize = 2048;

/// The epoch of a call whose board has just been cleared.
pub(super) const FIRST_EPOCH: u32 = 1;

/// What a part holds when a call begins.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Contents {
    Anything,
    /// Anything. The call's result is read from it.
    Readback,
    Zeros,
    /// Zeros, or statuses of earlier epochs.
    Board,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct ScratchPart {
    pub contents: Contents,
    pub bytes: usize,
    /// How many of its first bytes must be cleared if they may hold anything.
    bytes_to_clear: usize,
}

impl ScratchPart {
    pub(super) fn new(contents: Contents, bytes: usize, bytes_to_clear: usize) -> ScratchPart {
        ScratchPart { contents, bytes: bytes.next_multiple_of(PART_GRANULE), bytes_to_clear }
    }

    pub(super) fn board(tiles: usize, words_per_tile: usize) -> ScratchPart {
        let bytes = |tile_words: usize| (BOARD_HEADER + tile_words) * size_of::<u64>();
        let words = tiles * words_per_tile;
        // A lone tile takes no ticket and has no tile to look back at, so it believes nothing there.
        let bytes_to_clear = if tiles > 1 { bytes(words) } else { 0 };
        ScratchPart::new(Contents::Board, bytes(words.max(SMALLEST_BOARD)), bytes_to_clear)
    }
}

/// Fails unless the caller's `block` can serve as `needed` bytes of scratch.
fn check_block(block: Option<Span<'_>>, needed: usize) -> Result<()> {
    let given = block.map_or(0, Span::len::<u8>);
    let message = match block {
        _ if needed == 0 => return Ok(()),
        _ if given < needed => {
            format!("the scratch memory has {given} bytes; the call needs {needed}")
        }
        Some(block) if !block.is_aligned(BLOCK_ALIGNMENT) => {
            format!("scratch memory must be aligned to {BLOCK_ALIGNMENT} bytes")
        }
        // Kernels use atomics on it, which abort on PVC if they reach the host's memory.
        Some(block) if block.is_on_host() => {
            "scratch must be device or shared memory, and this is a host allocation".into()
        }
        _ => return Ok(()),
    };
    Err(Error::InvalidArgument(message))
}

impl Plan<'_> {
    /// Its parts in the caller's `blocks`: one after another if there is one block, and otherwise
    /// each in its own.
    pub(super) fn parts_in<'b>(&self, blocks: &[Span<'b>]) -> Result<Vec<Span<'b>>> {
        if blocks.len() > 1 {
            let own = |(index, part): (usize, &ScratchPart)| {
                check_block(blocks.get(index).copied(), part.bytes)?;
                Ok(blocks[index.min(blocks.len() - 1)].part(0, part.bytes))
            };
            return self.parts.iter().enumerate().map(own).collect();
        }
        check_block(blocks.first().copied(), self.scratch_bytes())?;
        let Some(block) = blocks.first() else { return Ok(Vec::new()) };
        let mut end = 0;
        let next = |part: &ScratchPart| {
            end += part.bytes;
            block.part(end - part.bytes, part.bytes)
        };
        Ok(self.parts.iter().map(next).collect())
    }

    /// The steps that must come before its own if its scratch block may hold anything. Together
    /// with those it keeps no state between calls, and can be replayed with [`FIRST_EPOCH`].
    pub(super) fn clearing_steps(&self) -> Vec<Step> {
        let parts = self.parts.iter().enumerate().filter(|(_, part)| part.bytes_to_clear > 0);
        let clear = |(index, part): (usize, &ScratchPart)| {
            Step::clear(
                Range { owner: Owner::Scratch(index), element_bytes: 1 },
                part.bytes_to_clear,
            )
        };
        parts.map(clear).collect()
    }
}
