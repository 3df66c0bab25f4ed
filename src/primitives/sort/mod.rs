//! Radix sort: the calls and their options.

pub(crate) mod plan;
pub(crate) mod reference;

use std::ops::Range;

use bytemuck::Pod;

use super::element::{Keyed, Number, Scalar, Sealed};
use super::fill;
use crate::runtime::{Span, Turn};
use crate::{Error, Queue, Result, View, ViewMut};
use plan::{Job, Layout};

/// The order of a sort. In either direction, equal keys keep their order, -0.0 equals +0.0, and
/// NaNs go last.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Order {
    pub(crate) descending: bool,
    pub(crate) bits: Option<Range<u32>>,
}

impl Order {
    /// The least key first.
    pub const ASCENDING: Order = Order { descending: false, bits: None };
    /// The greatest key first.
    pub const DESCENDING: Order = Order { descending: true, bits: None };

    /// Compares only these bits of each key, which takes one pass for every eight.
    ///
    /// They are bits of the unsigned number that sorts as the key does. For a signed integer that
    /// is the key with its sign bit inverted; for a float, see the manual.
    #[must_use]
    pub fn bits(self, bits: Range<u32>) -> Order {
        Order { bits: Some(bits), ..self }
    }

    fn bits_of(&self, key: Number) -> Result<Range<u32>> {
        let bits = self.bits.clone().unwrap_or(0..key.bits());
        if bits.start > bits.end || bits.end > key.bits() {
            let message = format!("{bits:?} is no range of the bits of {}", key.name());
            return Err(Error::InvalidArgument(message));
        }
        Ok(bits)
    }
}

fn layout<E: Keyed>(value_bytes: usize) -> Layout {
    Layout { key: E::Key::NUMBER, element_bytes: size_of::<E>(), value_bytes }
}

const fn value_bytes<V>() -> usize {
    const { assert!(size_of::<V>() == 4 || size_of::<V>() == 8, "values must have 4 or 8 bytes") };
    size_of::<V>()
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
        self.enqueue_sort(layout::<E>(0), keys.into().span(), None, &order)
    }

    /// Sorts `keys` in rising order, and moves `values`, of 4 or 8 bytes each, along with them.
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
        let (keys, values) = (keys.into(), values.into());
        Error::check_len("the array of values", keys.len(), values.len())?;
        self.enqueue_sort(layout::<K>(value_bytes::<V>()), keys.span(), Some(values.span()), &order)
    }

    /// Sorts `keys`, and writes to `indices` where each of them was before.
    pub fn sort_with_indices<'a, K: Scalar>(
        &self,
        keys: impl Into<ViewMut<'a, K>>,
        indices: impl Into<ViewMut<'a, u32>>,
        order: Order,
    ) -> Result<()> {
        let (keys, indices) = (keys.into(), indices.into());
        Error::check_len("the array of indices", keys.len(), indices.len())?;
        let (job, _turn) =
            Job::begin(self, layout::<K>(4), keys.span(), Some(indices.span()), &order)?;
        self.with_workspace(|space| {
            plan::enqueue(self, space, &job, |schedule| {
                fill::number(self, schedule, indices.span())
            })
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
        let (keys, indices) = (keys.into().span(), indices.into().span());
        Error::check_len("the array of indices", keys.len::<K>(), indices.len::<u32>())?;
        let (job, _turn) = Job::begin(self, layout::<K>(4), keys, Some(indices), &order)?;
        self.with_workspace(|space| {
            let mut slot = std::mem::take(&mut space.spare_keys);
            let copy = slot.any(self, keys.len::<u8>())?.slice(..keys.len::<u8>())?.span();
            plan::enqueue(self, space, &Job { keys: copy, ..job }, |schedule| {
                self.copy_span(keys, copy).and_then(|()| fill::number(self, schedule, indices))
            })?;
            space.spare_keys = slot;
            Ok(())
        })
    }

    /// The scratch memory that [`sort`](Queue::sort) needs for `len` elements.
    pub fn sort_scratch_bytes<E: Keyed>(&self, len: usize) -> usize {
        self.with_workspace(|space| plan::scratch_bytes(self, space, layout::<E>(0), len))
    }

    /// The scratch memory that [`sort_pairs`](Queue::sort_pairs) needs for `len` pairs.
    pub fn sort_pairs_scratch_bytes<K: Scalar, V: Pod>(&self, len: usize) -> usize {
        let layout = layout::<K>(value_bytes::<V>());
        self.with_workspace(|space| plan::scratch_bytes(self, space, layout, len))
    }

    fn enqueue_sort(
        &self,
        layout: Layout,
        keys: Span<'_>,
        values: Option<Span<'_>>,
        order: &Order,
    ) -> Result<()> {
        let (job, _turn) = Job::begin(self, layout, keys, values, order)?;
        self.with_workspace(|space| plan::enqueue(self, space, &job, |_| Ok(())))
    }
}

impl<'a> Job<'a> {
    /// Checks the arguments, and takes the call's turn on the ranges.
    fn begin(
        queue: &'a Queue,
        layout: Layout,
        keys: Span<'a>,
        values: Option<Span<'a>>,
        order: &Order,
    ) -> Result<(Job<'a>, Turn<'a>)> {
        let bits = order.bits_of(layout.key)?;
        let len = keys.len::<u8>() / layout.element_bytes;
        Error::check_limit("the number of keys to sort", len as u64, u32::MAX.into())?;
        let turn = queue.take_turn(&[], &[keys].into_iter().chain(values).collect::<Vec<_>>())?;
        Ok((Job { layout, keys, values, len, bits, descending: order.descending }, turn))
    }
}
