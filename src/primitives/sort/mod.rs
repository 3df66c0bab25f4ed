//! The sort of a whole array: the calls and their options.

#[cfg(feature = "check")]
mod bench;
#[cfg(feature = "check")]
pub(crate) mod check;
pub(crate) mod key;
mod passes;
pub mod plan;
#[cfg(feature = "check")]
pub(crate) mod reference;
pub(crate) mod shapes;

use std::ops::Range;

use bytemuck::Pod;

use super::Primitive;
use crate::plan::scalar::assert_movable;
use crate::plan::{Array, Element, Plan};
use crate::{Keyed, Queue, Result, Scalar, View, ViewMut};
use plan::{Request, Sorted, Values};

pub(super) const PRIMITIVE: Primitive = Primitive {
    tunables: shapes::TUNABLES,
    #[cfg(feature = "check")]
    trials: check::TRIALS,
};

/// The order of a sort. In either direction, equal keys keep their order, -0.0 equals +0.0, and
/// NaNs go last, unless [`nan_largest`](Order::nan_largest) says otherwise.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Order {
    pub(crate) descending: bool,
    pub(crate) bits: Option<Range<u32>>,
    pub(crate) nan_is_largest: bool,
}

impl Order {
    /// The least key first.
    pub const ASCENDING: Order = Order { descending: false, bits: None, nan_is_largest: false };
    /// The greatest key first.
    pub const DESCENDING: Order = Order { descending: true, bits: None, nan_is_largest: false };

    /// Compares only these bits of each key, which takes one pass for every eight.
    ///
    /// They are bits of the unsigned number that sorts as the key does. For a signed integer that
    /// is the key with its sign bit inverted; for a float, see the manual.
    #[must_use]
    pub fn bits(self, bits: Range<u32>) -> Order {
        Order { bits: Some(bits), ..self }
    }

    /// Takes a NaN to be larger than any number, as PyTorch does. So in a descending order, NaNs
    /// come first. Such an order of floats cannot have a range of [`bits`](Order::bits).
    #[must_use]
    pub fn nan_largest(self) -> Order {
        Order { nan_is_largest: true, ..self }
    }
}

impl Queue {
    /// Sorts numbers, or [`Pair`](crate::Pair)s by their keys, in rising order. It is stable, and
    /// takes up to 2³² - 1 elements.
    ///
    /// ```
    /// let queue = xesync::Queue::open()?;
    /// let mut keys = queue.upload(&[3u32, 1, 4, 1, 5])?;
    /// queue.sort(&mut keys)?;
    /// assert_eq!(queue.read(&keys)?, [1, 1, 3, 4, 5]);
    /// # Ok::<(), xesync::Error>(())
    /// ```
    pub fn sort<'a, E: Keyed>(&self, keys: impl Into<ViewMut<'a, E>>) -> Result<()> {
        self.sort_by(keys, Order::ASCENDING)
    }

    /// As [`sort`](Queue::sort), in `order`.
    pub fn sort_by<'a, E: Keyed>(
        &self,
        keys: impl Into<ViewMut<'a, E>>,
        order: Order,
    ) -> Result<()> {
        self.run(|planner| {
            plan::sort(planner, Request::new(Array::of(keys.into()), Values::None), &order)
        })
    }

    /// Sorts `keys` in rising order, and moves `values`, of 1, 2, 4, 8 or 16 bytes each, along with them.
    ///
    /// ```
    /// let queue = xesync::Queue::open()?;
    /// let mut keys = queue.upload(&[2u32, 1, 2, 0])?;
    /// let mut values = queue.upload(&[0.5f32, 1.5, 2.5, 3.5])?;
    /// queue.sort_pairs(&mut keys, &mut values)?;
    /// assert_eq!(queue.read(&values)?, [3.5, 1.5, 0.5, 2.5]);
    /// # Ok::<(), xesync::Error>(())
    /// ```
    pub fn sort_pairs<'a, K: Scalar, V: Pod>(
        &self,
        keys: impl Into<ViewMut<'a, K>>,
        values: impl Into<ViewMut<'a, V>>,
    ) -> Result<()> {
        self.sort_pairs_by(keys, values, Order::ASCENDING)
    }

    /// As [`sort_pairs`](Queue::sort_pairs), in `order`. Ranges that overlap do not compile:
    ///
    /// ```compile_fail,E0499
    /// # let queue = xesync::Queue::open()?;
    /// let mut both = queue.zeros::<u32>(8)?;
    /// let order = xesync::Order::ASCENDING;
    /// queue.sort_pairs_by(both.slice_mut(..5)?, both.slice_mut(3..)?, order)?;
    /// # Ok::<(), xesync::Error>(())
    /// ```
    pub fn sort_pairs_by<'a, K: Scalar, V: Pod>(
        &self,
        keys: impl Into<ViewMut<'a, K>>,
        values: impl Into<ViewMut<'a, V>>,
        order: Order,
    ) -> Result<()> {
        assert_movable::<V>();
        let (keys, values) = (Array::of(keys.into()), Array::opaque(values.into()));
        self.run(|planner| plan::sort(planner, Request::new(keys, Values::InPlace(values)), &order))
    }

    /// Sorts `keys`, and writes to `indices` where each of them was before.
    pub fn sort_with_indices<'a, K: Scalar>(
        &self,
        keys: impl Into<ViewMut<'a, K>>,
        indices: impl Into<ViewMut<'a, u32>>,
        order: Order,
    ) -> Result<()> {
        let (keys, indices) = (Array::of(keys.into()), Array::of(indices.into()));
        self.run(|planner| {
            plan::sort(planner, Request::new(keys, Values::Indices(indices)), &order)
        })
    }

    /// Writes the `indices` that would sort `keys`, and leaves those as they are. It sorts a copy,
    /// so it takes that much more scratch memory than [`sort_with_indices`](Queue::sort_with_indices).
    ///
    /// ```
    /// let queue = xesync::Queue::open()?;
    /// let keys = queue.upload(&[0.5f32, f32::NAN, 2.5, 0.5])?;
    /// let mut indices = queue.zeros(4)?;
    /// queue.argsort(&keys, &mut indices, xesync::Order::DESCENDING)?;
    /// assert_eq!(queue.read(&indices)?, [2, 0, 3, 1]);
    /// # Ok::<(), xesync::Error>(())
    /// ```
    pub fn argsort<'a, K: Scalar>(
        &self,
        keys: impl Into<View<'a, K>>,
        indices: impl Into<ViewMut<'a, u32>>,
        order: Order,
    ) -> Result<()> {
        let (keys, indices) = (Array::of(keys), Array::of(indices.into()));
        let request =
            Request { sorted: Sorted::Unwanted, ..Request::new(keys, Values::Indices(indices)) };
        self.run(|planner| plan::sort(planner, request, &order))
    }

    /// The scratch memory that [`sort`](Queue::sort) needs for `len` elements.
    pub fn sort_scratch_bytes<E: Keyed>(&self, len: usize) -> usize {
        let keys = Array::absent(E::ELEMENT, len.min(u32::MAX as usize));
        self.sort_scratch_for(Request::new(keys, Values::None))
    }

    /// The scratch memory that [`sort_pairs`](Queue::sort_pairs) needs for `len` pairs.
    pub fn sort_pairs_scratch_bytes<K: Scalar, V: Pod>(&self, len: usize) -> usize {
        let keys = Array::absent(K::NUMBER, len.min(u32::MAX as usize));
        assert_movable::<V>();
        let values = Array::absent(Element::Bytes(size_of::<V>()), keys.len);
        self.sort_scratch_for(Request::new(keys, Values::InPlace(values)))
    }

    fn sort_scratch_for(&self, request: Request<'_>) -> usize {
        let bytes = |order: Order| {
            let plan = self.with_planner(|planner| plan::sort(planner, request, &order));
            plan.as_ref().map_or(0, Plan::scratch_bytes)
        };
        // A range of bits can mean smaller tiles, of which a short input then has several.
        let key_bits = request.keys.element.key().map_or(1, |key| key.bits());
        bytes(Order::ASCENDING).max(bytes(Order::ASCENDING.bits(1..key_bits)))
    }
}
