//! Bound search: where each bucket's run of sorted keys lies.

#[cfg(feature = "check")]
mod bench;
#[cfg(feature = "check")]
pub(crate) mod check;
pub mod plan;
#[cfg(feature = "check")]
mod reference;

use super::Primitive;
use crate::plan::Array;
use crate::{Integer, Keyed, Queue, Result, View, ViewMut};

pub(super) const PRIMITIVE: Primitive = Primitive {
    tunables: &[],
    #[cfg(feature = "check")]
    trials: check::TRIALS,
};

/// What [`Queue::bounds`] writes for each bucket.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Search {
    /// The index of its first key. An empty bucket is left as it was.
    Lower,
    /// One past the index of its last key. An empty bucket is left as it was.
    Upper,
    /// The number of its keys; 0 if it is empty.
    Count,
}

impl Queue {
    /// Finds the run of the key `b` in `sorted`, for each index `b` of `buckets`.
    ///
    /// `sorted` holds up to 2³² - 1 integers, or [`Pair`](crate::Pair)s with integer keys, with
    /// equal keys side by side. Keys that are negative or past the last bucket are passed over.
    ///
    /// ```
    /// let queue = xesync::Queue::open()?;
    /// let keys = queue.upload(&[0u32, 0, 2, 2, 2, 9])?;
    /// let mut counts = queue.zeros(3)?;
    /// queue.bounds(&keys, xesync::Search::Count, &mut counts)?;
    /// assert_eq!(queue.read(&counts)?, [2, 0, 3]);
    /// # Ok::<(), xesync::Error>(())
    /// ```
    pub fn bounds<'a, E: Keyed<Key: Integer>>(
        &self,
        sorted: impl Into<View<'a, E>>,
        search: Search,
        buckets: impl Into<ViewMut<'a, u32>>,
    ) -> Result<()> {
        let (sorted, buckets) = (Array::of(sorted), Array::of(buckets.into()));
        self.run(|planner| plan::bounds(planner, sorted, search, buckets))
    }
}
