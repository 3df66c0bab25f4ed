//! Bound search: where each bucket's run of sorted keys lies.

pub(crate) mod reference;

use super::element::{Class, Convert, Integer, Keyed, Number, Sealed};
use super::fill;
use super::shapes::PLAIN_GROUP;
use crate::runtime::embedded::Specialised;
use crate::runtime::modules::Bounds;
use crate::{Arg, Error, Queue, Result, View, ViewMut};

pub(crate) const TILE: usize = 4 * PLAIN_GROUP as usize;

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

pub(crate) fn module(key: Number) -> Specialised {
    Bounds { group_size: PLAIN_GROUP }.module(&key.variant())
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
        let (sorted, buckets, key) = (sorted.into(), buckets.into(), E::Key::NUMBER);
        Error::check_limit("the number of keys to search", sorted.len() as u64, u32::MAX.into())?;
        let _turn = self.take_turn(&[sorted.span()], &[buckets.span()])?;
        // The counts are made by atomics, which abort on PVC if they reach the host's memory.
        if search == Search::Count && buckets.span().is_on_host() {
            let message = "counts need device or shared memory, and this is a host allocation";
            return Err(Error::InvalidArgument(message.into()));
        }
        let Some(last) = (buckets.len() as u64).checked_sub(1) else { return Ok(()) };
        // Read as unsigned, a negative key is greater than this.
        let greatest_key = u64::MAX >> (64 - key.bits() + u32::from(key.class == Class::Signed));

        let kernel = self.context().builtin(&module(key), "bounds")?;
        let args = [
            Arg::span(sorted.span(), key.bytes),
            Arg::value((size_of::<E>() / key.bytes) as u32),
            Arg::value(sorted.len() as u32),
            Arg::span(buckets.span(), size_of::<u32>()),
            Arg::value(E::Key::with_bits(last.min(greatest_key))),
            Arg::value(search as u32),
        ];
        self.with_workspace(|space| {
            if search == Search::Count {
                fill::enqueue(self, space.schedule, buckets.span(), &[0; 16])?;
            }
            // SAFETY: the kernel reads the keys, and writes no bucket past the last.
            unsafe { space.schedule.launch(self, &kernel, sorted.len().div_ceil(TILE), &args) }
        })?;
        Ok(())
    }
}
