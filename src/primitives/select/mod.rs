//! Stable selection by flags.

pub(crate) mod reference;

use bytemuck::Pod;

use super::element::movable_bytes;
use super::shapes::{Shape, Target};
use super::workspace::{Board, Workspace};
use crate::runtime::Span;
use crate::runtime::embedded::Specialised;
use crate::runtime::modules::Select;
use crate::{Arg, Error, Queue, Result, View, ViewMut};

/// A tile's status on the board is a count of 64 bits, 32 in each word.
const STATUS_WORDS: usize = 2;

#[derive(Clone, Copy)]
struct Job<'a> {
    element_bytes: usize,
    input: Span<'a>,
    flags: Span<'a>,
    output: Span<'a>,
}

pub(crate) fn module(shape: Shape, element_bytes: usize) -> Specialised {
    Select {
        sub_group_size: shape.sub_group,
        group_size: shape.group,
        items: shape.items,
        tickets: shape.tickets.into(),
    }
    .module(&format!("u{}", 8 * element_bytes))
}

pub(crate) fn shape(queue: &Queue, space: &Workspace, element_bytes: usize) -> Shape {
    space.schedule.shape.unwrap_or_else(|| Target::from(queue.info()).select(element_bytes))
}

impl Queue {
    /// Copies the elements whose `flags` are not 0 to the start of `output`, in order. Waits, and
    /// returns how many there are.
    ///
    /// Elements have 1, 2, 4, 8 or 16 bytes. `output` must have room for all of `input`, and the
    /// rest of it stays as it was.
    ///
    /// ```
    /// let queue = xesync::Queue::open()?;
    /// let (input, flags) = (queue.upload(&[5.0f32, 6.0, 7.0])?, queue.upload(&[1u8, 0, 1])?);
    /// let mut output = queue.zeros(3)?;
    /// let count = queue.select(&input, &flags, &mut output)?;
    /// assert_eq!(queue.read(output.slice(..count)?)?, [5.0, 7.0]);
    /// # Ok::<(), xesync::Error>(())
    /// ```
    pub fn select<'a, T: Pod>(
        &self,
        input: impl Into<View<'a, T>>,
        flags: impl Into<View<'a, u8>>,
        output: impl Into<ViewMut<'a, T>>,
    ) -> Result<usize> {
        let job = Job::new(input.into(), flags.into(), output.into())?;
        let turn = self.take_turn(&[job.input, job.flags], &[job.output])?;
        let run = |space: &mut Workspace, count: Span<'_>| job.enqueue(self, space, count);
        Ok(self.read_result::<u64, _>(turn, run)?.0 as usize)
    }

    /// As [`select`](Queue::select), but writes the one element of `count`, and does not wait.
    pub fn select_into<'a, T: Pod>(
        &self,
        input: impl Into<View<'a, T>>,
        flags: impl Into<View<'a, u8>>,
        output: impl Into<ViewMut<'a, T>>,
        count: impl Into<ViewMut<'a, u64>>,
    ) -> Result<()> {
        let (job, count) = (Job::new(input.into(), flags.into(), output.into())?, count.into());
        Error::check_len("the count", 1, count.len())?;
        let _turn = self.take_turn(&[job.input, job.flags], &[job.output, count.span()])?;
        self.with_workspace(|space| job.enqueue(self, space, count.span()))
    }
}

impl<'a> Job<'a> {
    fn new<T>(input: View<'a, T>, flags: View<'a, u8>, output: ViewMut<'a, T>) -> Result<Job<'a>> {
        Error::check_len("the array of flags", input.len(), flags.len())?;
        Error::check_len("the output", input.len(), output.len().min(input.len()))?;
        let element_bytes = movable_bytes::<T>();
        Ok(Job { element_bytes, input: input.span(), flags: flags.span(), output: output.span() })
    }

    fn enqueue(self, queue: &Queue, space: &mut Workspace, count: Span<'_>) -> Result<()> {
        let (shape, len) = (shape(queue, space, self.element_bytes), self.flags.len::<u8>());
        let kernel = queue.context().builtin(&module(shape, self.element_bytes), "compact")?;
        // With no elements, one tile still has the count to write.
        let tiles = len.div_ceil((shape.group * shape.items) as usize).max(1);
        let (board, epoch) = space.board.begin(queue, Board::words(tiles * STATUS_WORDS))?;
        let args = [
            Arg::span(self.input, self.element_bytes),
            Arg::span(self.flags, 1),
            Arg::span(self.output, self.element_bytes),
            Arg::span(count, size_of::<u64>()),
            Arg::buffer(board),
            Arg::value(0u64),
            Arg::value(epoch),
            Arg::value(space.schedule.patience),
            Arg::value(len as u64),
        ];
        // SAFETY: each range has `len` elements, and the board has a status for every tile.
        unsafe { space.schedule.launch(queue, &kernel, tiles, &args) }.map(drop)
    }
}
