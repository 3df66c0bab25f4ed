//! What the primitives keep with a queue: scratch memory, and how they cut up their launches.

use std::sync::Mutex;

use bytemuck::Pod;

use super::shapes::Shape;
use crate::runtime::{Span, Turn, lock};
use crate::{Arg, Buffer, Grid, Kernel, Queue, Result};

/// The look-back board's words before the first status: `XESYNC_BOARD_HEADER`.
const BOARD_HEADER: usize = 16;
/// Enough for any scan with small tiles, so that a shorter scan never needs more than a longer one.
const SMALLEST_BOARD: usize = 2048;
/// An epoch shares 32 bits with a state of two.
const LAST_EPOCH: u32 = (1 << 30) - 1;

/// Scratch memory that grows to the largest size asked of it.
pub(crate) struct Slot<T>(Option<Buffer<T>>);

/// The statuses of a look-back, and the epoch of the last call that used them.
#[derive(Default)]
pub(crate) struct Board {
    words: Slot<u64>,
    pub(crate) epoch: u32,
}

/// How launches are made. Checks and tests change it, to reach the paths that are otherwise rare.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Schedule {
    /// In place of the table's.
    pub shape: Option<Shape>,
    /// How many polls a tile waits for earlier ones before it does their work itself.
    pub patience: u32,
    pub max_groups: usize,
    /// Runs a pass's launches last first. Later tiles then have to finish while earlier ones are
    /// not scheduled at all, which only the fallback can do.
    pub backwards: bool,
    /// The most keys whose counts one look-back of a sort adds up.
    pub sort_portion: usize,
    /// A scan up to this size has small tiles, so that it still spreads over the device.
    pub small_scan_bytes: usize,
}

#[derive(Default)]
pub(crate) struct Workspace {
    pub schedule: Schedule,
    pub board: Board,
    /// A value on its way to the host.
    result: Slot<u8>,
    /// A reduction's value for each group.
    pub partials: Slot<u8>,
    /// The keys of an argsort, which leaves the caller's as they are.
    pub spare_keys: Slot<u8>,
    /// The sort's second copies, in 16-byte units.
    pub keys: Slot<u128>,
    pub values: Slot<u128>,
    pub sort_board: Slot<u32>,
    pub sort_control: Slot<u32>,
}

impl Default for Schedule {
    fn default() -> Schedule {
        Schedule {
            shape: None,
            patience: 512,
            max_groups: usize::MAX,
            backwards: false,
            sort_portion: (1 << 30) - 1,
            small_scan_bytes: 1 << 20,
        }
    }
}

impl Schedule {
    /// The usual one, but that a scan has its large tiles whatever its length.
    pub(crate) fn large_tiles() -> Schedule {
        Schedule { small_scan_bytes: 0, ..Schedule::default() }
    }

    /// Runs one group of `kernel` for each of `tiles`, and returns how many launches that took.
    /// The kernel's last parameter, after `args`, is its launch's first tile.
    ///
    /// # Safety
    ///
    /// As for [`Queue::launch`].
    pub(crate) unsafe fn launch(
        &self,
        queue: &Queue,
        kernel: &Kernel,
        tiles: usize,
        args: &[Arg<'_>],
    ) -> Result<usize> {
        let group = kernel.max_group_size();
        let most = self.max_groups.min(u32::MAX as usize / group);
        let launches = tiles.div_ceil(most);
        for index in 0..launches {
            let first = most * if self.backwards { launches - 1 - index } else { index };
            let args = [args, &[Arg::value(first as u32)]].concat();
            // SAFETY: as the caller promises.
            unsafe { queue.launch(kernel, Grid::new(most.min(tiles - first), group), &args) }?;
        }
        Ok(launches)
    }
}

impl<T> Default for Slot<T> {
    fn default() -> Slot<T> {
        Slot(None)
    }
}

impl<T: Pod> Slot<T> {
    /// A buffer of at least `len` elements, with anything in it.
    pub(crate) fn any(&mut self, queue: &Queue, len: usize) -> Result<&mut Buffer<T>> {
        self.at_least(len, || queue.allocate(len))
    }

    /// A buffer of at least `len` elements: zeros if it is new, or else as kernels left it.
    pub(crate) fn kept(&mut self, queue: &Queue, len: usize) -> Result<&mut Buffer<T>> {
        self.at_least(len, || queue.zeros(len))
    }

    fn at_least(
        &mut self,
        len: usize,
        make: impl FnOnce() -> Result<Buffer<T>>,
    ) -> Result<&mut Buffer<T>> {
        // The old one goes first, so that both need not fit at once.
        let buffer = self.0.take().filter(|buffer| buffer.len() >= len).map_or_else(make, Ok)?;
        Ok(self.0.insert(buffer))
    }

    fn bytes(&self) -> usize {
        self.0.as_ref().map_or(0, |buffer| buffer.len() * size_of::<T>())
    }
}

impl Board {
    /// Its length, if all tiles together need `tile_words`.
    pub(crate) fn words(tile_words: usize) -> usize {
        BOARD_HEADER + SMALLEST_BOARD.max(tile_words)
    }

    /// A board of `words` words, and an epoch that none of them carries yet.
    pub(crate) fn begin(&mut self, queue: &Queue, words: usize) -> Result<(&Buffer<u64>, u32)> {
        if self.epoch == LAST_EPOCH {
            *self = Board::default();
        }
        self.epoch += 1;
        Ok((self.words.kept(queue, words)?, self.epoch))
    }
}

impl Queue {
    /// Runs `action` with the queue's workspace. Other threads' primitives wait meanwhile, so
    /// their launches cannot come between those of this one.
    pub(crate) fn with_workspace<T>(&self, action: impl FnOnce(&mut Workspace) -> T) -> T {
        action(&mut lock(&self.attachment::<Mutex<Workspace>>()))
    }

    /// Has `action` write one `T` on the device, waits, and returns that with what `action` did.
    /// The call's `turn` ends before the wait.
    pub(crate) fn read_result<T: Pod, R>(
        &self,
        turn: Turn<'_>,
        action: impl FnOnce(&mut Workspace, Span<'_>) -> Result<R>,
    ) -> Result<(T, R)> {
        // The slot is taken out, so that other threads can go on enqueueing during the wait.
        let mut slot = self.with_workspace(|space| std::mem::take(&mut space.result));
        let target = slot.any(self, size_of::<T>())?.slice(..size_of::<T>())?;
        let outcome = self.with_workspace(|space| action(space, target.span()))?;
        drop(turn);
        let mut value = T::zeroed();
        self.retrying(|| self.read_into(target, bytemuck::bytes_of_mut(&mut value)))?;
        self.with_workspace(|space| space.result = slot);
        Ok((value, outcome))
    }

    /// Runs `action` under `schedule`.
    pub(crate) fn with_schedule<T>(&self, schedule: Schedule, action: impl FnOnce() -> T) -> T {
        let usual = self.with_workspace(|space| std::mem::replace(&mut space.schedule, schedule));
        let outcome = action();
        self.with_workspace(|space| space.schedule = usual);
        outcome
    }

    /// The device memory that this queue keeps for its primitives, so that a call no larger than
    /// an earlier one allocates nothing.
    pub fn scratch_bytes(&self) -> usize {
        self.with_workspace(|space| {
            let sort = space.sort_board.bytes() + space.sort_control.bytes();
            let copies = space.keys.bytes() + space.values.bytes() + space.spare_keys.bytes();
            space.board.words.bytes()
                + space.result.bytes()
                + space.partials.bytes()
                + copies
                + sort
        })
    }

    /// Gives that memory back, once the work that uses it has finished.
    pub fn release_scratch(&self) {
        self.with_workspace(|space| {
            *space = Workspace { schedule: space.schedule, ..Workspace::default() };
        });
    }
}
