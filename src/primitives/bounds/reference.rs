//! Bound search, plainly, on the host.

use super::Search;
use crate::Keyed;
use crate::trial::Convert;

/// `sorted` is in rising order.
pub(crate) fn bounds<E: Keyed>(sorted: &[E], search: Search, buckets: &mut [u32]) {
    for (bucket, result) in buckets.iter_mut().enumerate() {
        let lower = sorted.partition_point(|element| element.key().to_f64() < bucket as f64);
        let upper = sorted.partition_point(|element| element.key().to_f64() <= bucket as f64);
        match search {
            Search::Count => *result = (upper - lower) as u32,
            _ if lower == upper => {}
            Search::Lower => *result = lower as u32,
            Search::Upper => *result = upper as u32,
        }
    }
}
