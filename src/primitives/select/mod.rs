//! Stream compaction: stable selection by flags.

#[cfg(feature = "check")]
mod bench;
#[cfg(feature = "check")]
pub(crate) mod check;
pub mod plan;
#[cfg(feature = "check")]
mod reference;

use bytemuck::Pod;

use super::Primitive;
use crate::plan::Array;
use crate::plan::scalar::{Sealed, assert_movable};
use crate::{Queue, Result, View, ViewMut};

pub(super) const PRIMITIVE: Primitive = Primitive {
    tunables: &[],
    #[cfg(feature = "check")]
    trials: check::TRIALS,
};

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
        assert_movable::<T>();
        let (input, flags, output) =
            (Array::opaque(input), Array::of(flags), Array::opaque(output.into()));
        let mut count = 0u64;
        self.run_and_read(bytemuck::bytes_of_mut(&mut count), |planner| {
            plan::select(planner, input, flags, output, Array::readback(u64::NUMBER))
        })?;
        Ok(count as usize)
    }

    /// As [`select`](Queue::select), but writes the one element of `count`, and does not wait.
    pub fn select_into<'a, T: Pod>(
        &self,
        input: impl Into<View<'a, T>>,
        flags: impl Into<View<'a, u8>>,
        output: impl Into<ViewMut<'a, T>>,
        count: impl Into<ViewMut<'a, u64>>,
    ) -> Result<()> {
        assert_movable::<T>();
        let (input, flags, output) =
            (Array::opaque(input), Array::of(flags), Array::opaque(output.into()));
        self.run(|planner| plan::select(planner, input, flags, output, Array::of(count.into())))
    }
}
