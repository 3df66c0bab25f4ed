//! Fill.

use bytemuck::Pod;

use super::element::movable_bytes;
use super::shapes::PLAIN_GROUP;
use super::workspace::Schedule;
use crate::runtime::Span;
use crate::runtime::embedded::Specialised;
use crate::runtime::modules::Fill;
use crate::{Arg, Queue, Result, ViewMut};

/// The vectors or indices that one group writes.
const TILE: usize = 4 * PLAIN_GROUP as usize;

pub(crate) fn module() -> Specialised {
    Fill { group_size: PLAIN_GROUP }.module()
}

impl Queue {
    /// Sets every element of `target` to `value`, which has 1, 2, 4, 8 or 16 bytes.
    ///
    /// ```
    /// let queue = xesync::Queue::open()?;
    /// let mut points = queue.zeros::<[i32; 2]>(3)?;
    /// queue.fill(points.slice_mut(1..)?, [7, -7])?;
    /// assert_eq!(queue.read(&points)?, [[0, 0], [7, -7], [7, -7]]);
    /// # Ok::<(), xesync::Error>(())
    /// ```
    pub fn fill<'a, T: Pod>(&self, target: impl Into<ViewMut<'a, T>>, value: T) -> Result<()> {
        let pattern = bytemuck::bytes_of(&value).repeat(16 / movable_bytes::<T>());
        let target = target.into().span();
        let _turn = self.take_turn(&[], &[target])?;
        self.with_workspace(|space| enqueue(self, space.schedule, target, &pattern))
    }
}

/// `pattern` has 16 bytes.
pub(super) fn enqueue(
    queue: &Queue,
    schedule: Schedule,
    target: Span<'_>,
    pattern: &[u8],
) -> Result<()> {
    let bytes = target.len::<u8>();
    let kernel = queue.context().builtin(&module(), "fill")?;
    let args = [Arg::span(target, 1), Arg::value(bytes as u64), Arg::bytes(pattern)];
    // No tile may begin past the last whole vector, of which there are at least this many.
    let vectors = (bytes / 16).saturating_sub(1);
    let tiles = if bytes == 0 { 0 } else { vectors / TILE + 1 };
    // SAFETY: the kernel writes `bytes` bytes.
    unsafe { schedule.launch(queue, &kernel, tiles, &args) }.map(drop)
}

/// Writes 0, 1, 2 and so on to `target`, which has fewer than 2^32 words.
pub(super) fn number(queue: &Queue, schedule: Schedule, target: Span<'_>) -> Result<()> {
    let len = target.len::<u32>();
    let kernel = queue.context().builtin(&module(), "sequence")?;
    let args = [Arg::span(target, 4), Arg::value(len as u32)];
    // SAFETY: the kernel writes `len` words.
    unsafe { schedule.launch(queue, &kernel, len.div_ceil(TILE), &args) }.map(drop)
}
