//! Fill.

#[cfg(feature = "check")]
mod bench;
#[cfg(feature = "check")]
pub(crate) mod check;
pub mod plan;

use bytemuck::Pod;

use super::Primitive;
use crate::plan::Array;
use crate::plan::scalar::assert_movable;
use crate::{Queue, Result, ViewMut};

pub(super) const PRIMITIVE: Primitive = Primitive {
    tunables: &[],
    #[cfg(feature = "check")]
    trials: check::TRIALS,
};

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
        assert_movable::<T>();
        let target = Array::opaque(target.into());
        self.run(|planner| plan::fill(planner, target, bytemuck::bytes_of(&value)))
    }
}
