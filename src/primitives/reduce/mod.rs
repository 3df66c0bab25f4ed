//! Reduce.

#[cfg(feature = "check")]
mod bench;
#[cfg(feature = "check")]
pub(crate) mod check;
pub mod plan;

use super::Primitive;
use crate::plan::Array;
use crate::{Op, Queue, Result, Scalar, View, ViewMut};

pub(super) const PRIMITIVE: Primitive = Primitive {
    tunables: &[],
    #[cfg(feature = "check")]
    trials: check::TRIALS,
};

impl Queue {
    /// Combines all of `input`, waits, and returns the result: for no elements, the operator's
    /// identity. A floating-point result is the same on every run on one device.
    ///
    /// ```
    /// let queue = xesync::Queue::open()?;
    /// let numbers = queue.upload(&[3i16, -1, 4])?;
    /// assert_eq!(queue.reduce(&numbers, xesync::Op::MIN)?, -1);
    /// # Ok::<(), xesync::Error>(())
    /// ```
    pub fn reduce<'a, T: Scalar>(
        &self,
        input: impl Into<View<'a, T>>,
        operator: Op<T>,
    ) -> Result<T> {
        let (input, target) = (Array::of(input), Array::readback(T::NUMBER));
        let mut result = T::zeroed();
        self.run_and_read(bytemuck::bytes_of_mut(&mut result), |planner| {
            plan::reduce(planner, input, operator.0, target)
        })?;
        Ok(result)
    }

    /// As [`reduce`](Queue::reduce), but writes the one element of `result`, and does not wait.
    pub fn reduce_into<'a, T: Scalar>(
        &self,
        input: impl Into<View<'a, T>>,
        operator: Op<T>,
        result: impl Into<ViewMut<'a, T>>,
    ) -> Result<()> {
        let (input, result) = (Array::of(input), Array::of(result.into()));
        self.run(|planner| plan::reduce(planner, input, operator.0, result))
    }
}
