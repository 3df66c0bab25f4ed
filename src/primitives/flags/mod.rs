//! Head and tail flags.

#[cfg(feature = "check")]
mod bench;
#[cfg(feature = "check")]
pub(crate) mod check;
pub mod plan;
#[cfg(feature = "check")]
pub(crate) mod reference;

use super::Primitive;
use crate::plan::Array;
use crate::{Queue, Result, Scalar, View, ViewMut};

pub(super) const PRIMITIVE: Primitive = Primitive {
    tunables: &[],
    #[cfg(feature = "check")]
    trials: check::TRIALS,
};

/// How an element `a` must compare with the next, `b`, for a run to end between them.
///
/// Floats compare as in Rust: -0.0 equals +0.0, and only `NotEqual` holds for a NaN.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Compare {
    /// `a != b`, for runs of equal elements.
    NotEqual,
    /// `a == b`.
    Equal,
    /// `a < b`.
    Less,
    /// `a <= b`.
    LessEqual,
    /// `a > b`.
    Greater,
    /// `a >= b`.
    GreaterEqual,
}

impl Queue {
    /// Writes 1 for the first element of each run, and 0 for the others. Element 0 is a head.
    ///
    /// ```
    /// let queue = xesync::Queue::open()?;
    /// let mut heads = queue.zeros(5)?;
    /// queue.head_flags(&queue.upload(&[4, 4, 7, 7, 4])?, xesync::Compare::NotEqual, &mut heads)?;
    /// assert_eq!(queue.read(&heads)?, [1, 0, 1, 0, 1]);
    /// # Ok::<(), xesync::Error>(())
    /// ```
    pub fn head_flags<'a, T: Scalar>(
        &self,
        input: impl Into<View<'a, T>>,
        compare: Compare,
        heads: impl Into<ViewMut<'a, u8>>,
    ) -> Result<()> {
        let (input, heads) = (Array::of(input), Array::of(heads.into()));
        self.run(|planner| plan::flags(planner, input, compare, Some(heads), None))
    }

    /// Writes 1 for the last element of each run, and 0 for the others. The very last is a tail.
    pub fn tail_flags<'a, T: Scalar>(
        &self,
        input: impl Into<View<'a, T>>,
        compare: Compare,
        tails: impl Into<ViewMut<'a, u8>>,
    ) -> Result<()> {
        let (input, tails) = (Array::of(input), Array::of(tails.into()));
        self.run(|planner| plan::flags(planner, input, compare, None, Some(tails)))
    }

    /// Writes both kinds of flag in one pass.
    pub fn head_and_tail_flags<'a, T: Scalar>(
        &self,
        input: impl Into<View<'a, T>>,
        compare: Compare,
        heads: impl Into<ViewMut<'a, u8>>,
        tails: impl Into<ViewMut<'a, u8>>,
    ) -> Result<()> {
        let (input, heads, tails) =
            (Array::of(input), Array::of(heads.into()), Array::of(tails.into()));
        self.run(|planner| plan::flags(planner, input, compare, Some(heads), Some(tails)))
    }
}
