//! The scan's launches.

use crate::primitives::element::{Class, Number};
use crate::primitives::operator::Operation;
use crate::primitives::shapes::{Shape, Target};
use crate::primitives::tuning::Work;
use crate::primitives::workspace::{Board, Schedule, Workspace};
use crate::runtime::embedded::Specialised;
use crate::runtime::modules::Scan;
use crate::runtime::{Span, Turn};
use crate::{Arg, Error, Kernel, Queue, Result};

// The bits of the kernel's `mode`.
const EXCLUSIVE: u32 = 1;
const IN_PLACE: u32 = 2;
const TOTAL: u32 = 4;
const NO_INITIAL: u32 = 8;

/// A kernel made from `device_scan.h`.
#[derive(Clone, Debug)]
pub(crate) struct Program {
    pub kernel: Kernel,
    pub element_bytes: usize,
    pub tile: usize,
    pub segmented: bool,
}

/// A scan, whose elements are as large as its `initial` value.
#[derive(Clone, Copy)]
pub(crate) struct Job<'a> {
    /// `None` in place.
    pub input: Option<Span<'a>>,
    pub output: Span<'a>,
    pub heads: Option<Span<'a>>,
    pub total: Option<Span<'a>>,
    /// The initial value, or else the operator's identity.
    pub initial: &'a [u8],
    pub has_initial: bool,
    pub exclusive: bool,
    pub max_groups: usize,
}

impl Job<'_> {
    /// Checks the ranges, and takes the call's turn on them.
    pub(super) fn begin<'q>(&self, queue: &'q Queue) -> Result<Turn<'q>> {
        let count = |span: Span<'_>| span.len::<u8>() / self.initial.len();
        let len = count(self.output);
        Error::check_len("the output", self.input.map_or(len, count), len)?;
        Error::check_len("the array of head flags", len, self.heads.map_or(len, Span::len::<u8>))?;
        Error::check_len("the total's target", 1, self.total.map_or(1, count))?;
        if self.max_groups == 0 {
            return Err(Error::InvalidArgument("a launch needs at least one group".into()));
        }
        let inputs: Vec<Span<'_>> = self.input.into_iter().chain(self.heads).collect();
        let outputs: Vec<Span<'_>> = [self.output].into_iter().chain(self.total).collect();
        queue.take_turn(&inputs, &outputs)
    }

    /// Runs `steps`, which in place overwrite the input.
    pub(super) fn guard<T>(&self, steps: impl FnOnce() -> Result<T>) -> Result<T> {
        if self.input.is_none() { self.output.changed_by(steps) } else { steps() }
    }
}

pub(crate) fn module(
    shape: Shape,
    number: Number,
    operation: Operation,
    segmented: bool,
) -> Specialised {
    let Shape { sub_group, group, items, lead, tickets, .. } = shape;
    let [operator, signed] = operation.constants(number);
    let constants = Scan {
        sub_group_size: sub_group,
        group_size: group,
        rows: items,
        lead,
        tickets: tickets.into(),
        operator,
        is_signed: signed,
        segmented: segmented.into(),
    };
    // Eight lanes are one vector of a CPU, so that unrolled, the rows stay in its registers.
    let mut module = constants.module(&number.variant());
    module.always_unrolled = sub_group == 8;
    module
}

/// A tile's words on the board: its status, and the claim, prefix and tally of `in_place.h`.
pub(crate) fn words_per_tile(element_bytes: usize) -> usize {
    3 * element_bytes.div_ceil(4) + 1
}

/// Which of the built-in scans.
#[derive(Clone, Copy)]
pub(crate) struct Builtin {
    pub number: Number,
    pub segmented: bool,
    pub len: usize,
}

impl Builtin {
    fn shape(self, queue: &Queue, schedule: Schedule) -> Shape {
        let (target, bytes) = (Target::from(queue.info()), self.number.bytes);
        schedule.shape.unwrap_or(match self.len < schedule.small_scan_bytes / bytes {
            true => target.small_scan(bytes, self.segmented),
            // A float's rounding follows the shape, so tuning must not change it.
            false if self.segmented || self.number.class == Class::Float => {
                target.scan(bytes, self.segmented)
            }
            false => Work::Scan { bytes }.shape(queue),
        })
    }

    /// The elements in a tile.
    pub(crate) fn tile(self, queue: &Queue, schedule: Schedule) -> usize {
        let shape = self.shape(queue, schedule);
        (shape.group * shape.items) as usize * (16 / self.number.bytes)
    }

    pub(super) fn scratch_bytes(self, queue: &Queue, schedule: Schedule) -> usize {
        let tiles = self.len.div_ceil(self.tile(queue, schedule));
        size_of::<u64>() * Board::words(tiles * words_per_tile(self.number.bytes))
            + self.number.bytes
    }

    pub(super) fn program(
        self,
        queue: &Queue,
        schedule: Schedule,
        operation: Operation,
    ) -> Result<Program> {
        let Builtin { number, segmented, .. } = self;
        let module = module(self.shape(queue, schedule), number, operation, segmented);
        let kernel = queue.context().builtin(&module, "scan")?;
        Ok(Program {
            kernel,
            element_bytes: number.bytes,
            tile: self.tile(queue, schedule),
            segmented,
        })
    }
}

impl Program {
    /// Returns the number of launches.
    pub(super) fn enqueue(
        &self,
        queue: &Queue,
        space: &mut Workspace,
        job: Job<'_>,
    ) -> Result<usize> {
        if self.segmented != job.heads.is_some() {
            let message = "a scan takes head flags exactly if XESYNC_SCAN_SEGMENTED is true for it";
            return Err(Error::InvalidArgument(message.into()));
        }
        let bytes = self.element_bytes;
        let len = job.output.len::<u8>() / bytes;
        // With no elements, one tile still has the total to write.
        let tiles = len.div_ceil(self.tile).max(usize::from(job.total.is_some()));
        let max_groups = job.max_groups.min(space.schedule.max_groups);
        let schedule = Schedule { max_groups, ..space.schedule };

        let (board, epoch) =
            space.board.begin(queue, Board::words(tiles * words_per_tile(bytes)))?;
        let bit = |is_set: bool, bit: u32| if is_set { bit } else { 0 };
        let mode = bit(job.exclusive, EXCLUSIVE)
            | bit(job.input.is_none(), IN_PLACE)
            | bit(job.total.is_some(), TOTAL)
            | bit(!job.has_initial, NO_INITIAL);
        // The output stands in for the ranges that are absent, which the kernel leaves alone.
        let args = [
            Arg::span(job.input.unwrap_or(job.output), bytes),
            Arg::span(job.output, bytes),
            Arg::span(job.heads.unwrap_or(job.output), 1),
            Arg::span(job.total.unwrap_or(job.output), bytes),
            Arg::buffer(board),
            Arg::value(0u64),
            Arg::value(epoch),
            Arg::value(schedule.patience),
            Arg::value(len as u64),
            Arg::value(mode),
            Arg::bytes(job.initial),
        ];
        // SAFETY: the kernel stays within `len` elements, which each range has, and the board has
        // the words of every tile.
        job.guard(|| unsafe { schedule.launch(queue, &self.kernel, tiles, &args) })
    }
}
