//! The difference between each element and the one before it.

#[cfg(feature = "check")]
mod bench;
#[cfg(feature = "check")]
mod check;
pub mod plan;

use super::Primitive;
use crate::plan::Array;
use crate::{Queue, Result, Scalar, View, ViewMut};

pub(super) const PRIMITIVE: Primitive = Primitive {
    tunables: &[],
    #[cfg(feature = "check")]
    trials: check::TRIALS,
};

impl Queue {
    /// Writes `input[i] - input[i - 1]` to `output[i]`, and the bits of `input[0]` to `output[0]`.
    /// Integers wrap. The two ranges must have one length, and must not overlap.
    ///
    /// ```
    /// let queue = xesync::Queue::open()?;
    /// let (input, mut output) = (queue.upload(&[3u8, 5, 5, 4])?, queue.zeros(4)?);
    /// queue.adjacent_difference(&input, &mut output)?;
    /// assert_eq!(queue.read(&output)?, [3, 2, 0, 255]);
    ///
    /// let too_short = queue.adjacent_difference(&input, output.slice_mut(..3)?);
    /// assert!(matches!(too_short, Err(xesync::Error::LengthMismatch { .. })));
    /// # Ok::<(), xesync::Error>(())
    /// ```
    pub fn adjacent_difference<'a, T: Scalar>(
        &self,
        input: impl Into<View<'a, T>>,
        output: impl Into<ViewMut<'a, T>>,
    ) -> Result<()> {
        let (input, output) = (Array::of(input), Array::of(output.into()));
        self.run(|planner| plan::adjacent_difference(planner, input, output))
    }
}
