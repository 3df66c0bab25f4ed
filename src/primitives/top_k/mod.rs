//! The k largest or smallest keys of each row or segment.

#[cfg(feature = "check")]
mod bench;
#[cfg(feature = "check")]
pub(crate) mod check;
pub mod plan;
mod shapes;

use super::Primitive;
use crate::plan::Array;
use crate::{Index, Order, Queue, Result, Scalar, Segments, View, ViewMut};

pub(super) const PRIMITIVE: Primitive = Primitive {
    tunables: &[],
    #[cfg(feature = "check")]
    trials: check::TRIALS,
};

/// Which keys of each segment to take: the first `k` of a stable sort. So ties go to the lower
/// index, and NaNs are taken only if there is nothing else.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TopK {
    k: usize,
    order: Order,
    is_sorted: bool,
}

impl TopK {
    /// The `k` largest, with the largest first.
    pub const fn largest(k: usize) -> TopK {
        TopK { k, order: Order::DESCENDING, is_sorted: true }
    }

    /// The `k` smallest, with the smallest first.
    pub const fn smallest(k: usize) -> TopK {
        TopK { k, order: Order::ASCENDING, is_sorted: true }
    }

    /// Takes a NaN to be larger than any number, as PyTorch does.
    #[must_use]
    pub fn nan_largest(self) -> TopK {
        TopK { order: self.order.nan_largest(), ..self }
    }

    /// Gives the results in the order of their indices, which saves sorting them.
    #[must_use]
    pub fn unsorted(self) -> TopK {
        TopK { is_sorted: false, ..self }
    }
}

impl Queue {
    /// Writes `k` keys of each of the `segments` to `values`, and their places in the segment to
    /// `indices`. Both have `k` elements for each segment. Every run gives the same answer.
    ///
    /// A row must have at least `k` keys. A shorter segment between offsets is filled up with the
    /// key that would come last, at an index of -1, or the greatest that an unsigned type has.
    ///
    /// ```
    /// use xesync::{Queue, Segments, TopK, f16};
    ///
    /// let queue = Queue::open()?;
    /// let logits = queue.upload(&[1.0, 4.0, 2.0, 4.0, 0.0, -1.0, 3.0, 2.0].map(f16::from_f32))?;
    /// let (mut values, mut tokens) = (queue.zeros(4)?, queue.zeros::<i32>(4)?);
    /// queue.top_k(&logits, Segments::rows(2, 4), TopK::largest(2), &mut values, &mut tokens)?;
    /// assert_eq!(queue.read(&values)?, [4.0, 4.0, 3.0, 2.0].map(f16::from_f32));
    /// assert_eq!(queue.read(&tokens)?, [1, 3, 2, 3]);
    /// # Ok::<(), xesync::Error>(())
    /// ```
    pub fn top_k<'a, K: Scalar, I: Index>(
        &self,
        keys: impl Into<View<'a, K>>,
        segments: Segments<'_>,
        which: TopK,
        values: impl Into<ViewMut<'a, K>>,
        indices: impl Into<ViewMut<'a, I>>,
    ) -> Result<()> {
        let (keys, values, indices) =
            (Array::of(keys), Array::of(values.into()), Array::of(indices.into()));
        self.run(|planner| plan::top_k(planner, keys, segments, &which, values, indices))
    }
}
