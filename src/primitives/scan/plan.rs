//! The scan's launches.

use crate::primitives::element::Number;
use crate::primitives::operator::Operation;
use crate::primitives::shapes::{Shape, Target};
use crate::primitives::workspace::{Board, Schedule, Workspace};
use crate::runtime::Span;
use crate::runtime::embedded::Specialised;
use crate::{Arg, Grid, Kernel, Queue, Result};

// The bits of the kernel's `mode`.
const EXCLUSIVE: u32 = 1;
const IN_PLACE: u32 = 2;
const TOTAL: u32 = 4;

/// A kernel made from `device_scan.h`.
#[derive(Clone, Debug)]
pub(crate) struct Program {
    pub kernel: Kernel,
    pub element_bytes: usize,
    pub tile: usize,
}

/// A scan whose ranges have been checked.
#[derive(Clone, Copy)]
pub(crate) struct Job<'a> {
    /// `None` in place.
    pub input: Option<Span<'a>>,
    pub output: Span<'a>,
    pub heads: Option<Span<'a>>,
    pub total: Option<Span<'a>>,
    pub initial: &'a [u8],
    pub exclusive: bool,
    pub max_groups: usize,
}

pub(crate) fn module(
    shape: Shape,
    number: Number,
    operation: Operation,
    segmented: bool,
) -> Specialised {
    let Shape { sub_group, group, items, lead, tickets, .. } = shape;
    let [operator, signed] = operation.constants(number);
    let constants =
        [sub_group, group, items, lead, tickets.into(), operator, signed, segmented.into()];
    Specialised::new(number.module("scan"), &constants)
}

fn shape(queue: &Queue, space: &Workspace, number: Number, segmented: bool) -> Shape {
    space.schedule.shape.unwrap_or_else(|| Target::from(queue.info()).scan(number.bytes, segmented))
}

/// The elements in a tile.
pub(crate) fn tile(queue: &Queue, space: &Workspace, number: Number, segmented: bool) -> usize {
    let shape = shape(queue, space, number, segmented);
    (shape.group * shape.items) as usize * (16 / number.bytes)
}

pub(super) fn scratch_bytes(queue: &Queue, space: &Workspace, number: Number, len: usize) -> usize {
    8 * Board::words(len.div_ceil(tile(queue, space, number, true)).max(1), number.bytes)
}

impl Program {
    pub(super) fn builtin(
        queue: &Queue,
        space: &Workspace,
        number: Number,
        operation: Operation,
        segmented: bool,
    ) -> Result<Program> {
        let module = module(shape(queue, space, number, segmented), number, operation, segmented);
        let kernel = queue.context().builtin(&module, "scan")?;
        Ok(Program {
            kernel,
            element_bytes: number.bytes,
            tile: tile(queue, space, number, segmented),
        })
    }

    /// Returns the number of launches.
    pub(super) fn enqueue(
        &self,
        queue: &Queue,
        space: &mut Workspace,
        job: Job<'_>,
    ) -> Result<usize> {
        let bytes = self.element_bytes;
        let len = job.output.len::<u8>() / bytes;
        // With no elements, one tile still has the total to write.
        let tiles = len.div_ceil(self.tile).max(usize::from(job.total.is_some()));
        let max_groups = job.max_groups.min(space.schedule.max_groups);
        let schedule = Schedule { max_groups, ..space.schedule };
        let group = self.kernel.max_group_size();
        let launches = schedule.launches(tiles, group as u32);

        let (board, epoch) = space.board.begin(queue, Board::words(tiles.max(1), bytes))?;
        let bit = |is_set: bool, bit: u32| if is_set { bit } else { 0 };
        let mode = bit(job.exclusive, EXCLUSIVE)
            | bit(job.input.is_none(), IN_PLACE)
            | bit(job.total.is_some(), TOTAL);
        for tiles in &launches {
            // The output stands in for the ranges that are absent, which the kernel leaves alone.
            let args = [
                Arg::span(job.input.unwrap_or(job.output), bytes),
                Arg::span(job.output, bytes),
                Arg::span(job.heads.unwrap_or(job.output), 1),
                Arg::span(job.total.unwrap_or(job.output), bytes),
                Arg::buffer(board),
                Arg::value(epoch),
                Arg::value(schedule.patience),
                Arg::value(tiles.start as u32),
                Arg::value(len as u64),
                Arg::value(mode),
                Arg::bytes(job.initial),
            ];
            // SAFETY: the kernel stays within `len` elements, which each range has, and the board
            // has a status for every tile.
            unsafe { queue.launch(&self.kernel, Grid::new(tiles.len(), group), &args) }?;
        }
        Ok(launches.len())
    }

    /// The same, and then waits and reads the total into `total`.
    pub(super) fn enqueue_and_read(
        &self,
        queue: &Queue,
        space: &mut Workspace,
        job: Job<'_>,
        total: &mut [u8],
    ) -> Result<usize> {
        let mut slot = std::mem::take(&mut space.result);
        let target = slot.any(queue, total.len())?.slice(..total.len())?;
        let launches = self.enqueue(queue, space, Job { total: Some(target.span()), ..job })?;
        queue.read_into(target, total)?;
        space.result = slot;
        Ok(launches)
    }
}
