//! Sorts of rows and segments, and sorts that leave their input as it is. The sort's own folder has
//! their plan.

#[cfg(feature = "check")]
mod bench;
#[cfg(feature = "check")]
pub(crate) mod check;

use bytemuck::Pod;

use super::Primitive;
use super::sort::plan::{Request, Sorted, Values, sort};
use crate::plan::Array;
use crate::plan::scalar::assert_movable;
use crate::{Index, Keyed, Order, Queue, Result, Scalar, Segments, View, ViewMut};

pub(super) const PRIMITIVE: Primitive = Primitive {
    tunables: &[],
    #[cfg(feature = "check")]
    trials: check::TRIALS,
};

impl Queue {
    /// Sorts each of the `segments` of `keys`, stably and in place.
    ///
    /// ```
    /// use xesync::{Order, Queue, Segments};
    ///
    /// let queue = Queue::open()?;
    /// let (mut keys, offsets) = (queue.upload(&[3, 1, 4, 9, 5])?, queue.upload(&[0u32, 3, 3, 5])?);
    /// queue.segmented_sort(&mut keys, Segments::offsets(&offsets), Order::ASCENDING)?;
    /// assert_eq!(queue.read(&keys)?, [1, 3, 4, 5, 9]);
    /// # Ok::<(), xesync::Error>(())
    /// ```
    pub fn segmented_sort<'a, E: Keyed>(
        &self,
        keys: impl Into<ViewMut<'a, E>>,
        segments: Segments<'_>,
        order: Order,
    ) -> Result<()> {
        let request = Request { segments, ..Request::new(Array::of(keys.into()), Values::None) };
        self.run(|planner| sort(planner, request, &order))
    }

    /// The same, and moves `values`, of 1, 2, 4, 8 or 16 bytes each, along with the keys.
    pub fn segmented_sort_pairs<'a, K: Scalar, V: Pod>(
        &self,
        keys: impl Into<ViewMut<'a, K>>,
        values: impl Into<ViewMut<'a, V>>,
        segments: Segments<'_>,
        order: Order,
    ) -> Result<()> {
        assert_movable::<V>();
        let values = Values::InPlace(Array::opaque(values.into()));
        let request = Request { segments, ..Request::new(Array::of(keys.into()), values) };
        self.run(|planner| sort(planner, request, &order))
    }

    /// Writes the `indices` that would sort each segment of `keys`, and leaves those as they are.
    /// An index counts from the start of its segment.
    ///
    /// ```
    /// use xesync::{Order, Queue, Segments};
    ///
    /// let queue = Queue::open()?;
    /// let keys = queue.upload(&[0.5f32, 2.5, 1.5, 9.0, 7.0, 8.0])?;
    /// let mut indices = queue.zeros::<i64>(6)?;
    /// queue.segmented_argsort(&keys, &mut indices, Segments::rows(2, 3), Order::DESCENDING)?;
    /// assert_eq!(queue.read(&indices)?, [1, 2, 0, 0, 2, 1]);
    /// # Ok::<(), xesync::Error>(())
    /// ```
    pub fn segmented_argsort<'a, K: Scalar, I: Index>(
        &self,
        keys: impl Into<View<'a, K>>,
        indices: impl Into<ViewMut<'a, I>>,
        segments: Segments<'_>,
        order: Order,
    ) -> Result<()> {
        let (keys, values) = (Array::of(keys), Values::Indices(Array::of(indices.into())));
        let request = Request { keys, sorted: Sorted::Unwanted, values, segments };
        self.run(|planner| sort(planner, request, &order))
    }

    /// Writes each segment of `keys` in `order` to the same place in `sorted`, and leaves `keys` as
    /// they are. [`Segments::WHOLE`] makes it a plain sort.
    pub fn sort_copy<'a, E: Keyed>(
        &self,
        keys: impl Into<View<'a, E>>,
        sorted: impl Into<ViewMut<'a, E>>,
        segments: Segments<'_>,
        order: Order,
    ) -> Result<()> {
        let (keys, sorted) = (Array::of(keys), Sorted::Into(Array::of(sorted.into())));
        let request = Request { keys, sorted, values: Values::None, segments };
        self.run(|planner| sort(planner, request, &order))
    }

    /// As [`sort_copy`](Queue::sort_copy), and writes `values` in the keys' order to `sorted_values`.
    pub fn sort_pairs_copy<'a, K: Scalar, V: Pod>(
        &self,
        keys: impl Into<View<'a, K>>,
        values: impl Into<View<'a, V>>,
        sorted: impl Into<ViewMut<'a, K>>,
        sorted_values: impl Into<ViewMut<'a, V>>,
        segments: Segments<'_>,
        order: Order,
    ) -> Result<()> {
        assert_movable::<V>();
        let (keys, sorted) = (Array::of(keys), Sorted::Into(Array::of(sorted.into())));
        let values = Values::Copied(Array::opaque(values), Array::opaque(sorted_values.into()));
        self.run(|planner| sort(planner, Request { keys, sorted, values, segments }, &order))
    }

    /// As [`sort_copy`](Queue::sort_copy), and writes to `indices` where in its segment each key
    /// was. This is `torch.sort`.
    pub fn sort_copy_with_indices<'a, K: Scalar, I: Index>(
        &self,
        keys: impl Into<View<'a, K>>,
        sorted: impl Into<ViewMut<'a, K>>,
        indices: impl Into<ViewMut<'a, I>>,
        segments: Segments<'_>,
        order: Order,
    ) -> Result<()> {
        let (keys, sorted) = (Array::of(keys), Sorted::Into(Array::of(sorted.into())));
        let values = Values::Indices(Array::of(indices.into()));
        self.run(|planner| sort(planner, Request { keys, sorted, values, segments }, &order))
    }
}
