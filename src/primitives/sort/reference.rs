//! The sort's order, plainly, on the host.

use std::cmp::Ordering;

use super::Order;
use crate::plan::Class;
use crate::trial::Convert;
use crate::{Keyed, Scalar};

/// Compares whole keys by their values, and parts of keys as `Order::bits` describes.
pub(crate) fn compare<K: Scalar>(a: K, b: K, order: &Order) -> Ordering {
    if let Some(bits) = &order.bits {
        let field = |key: K| {
            let rank = u128::from(rank(key, order.descending));
            rank % (1 << bits.end) / (1 << bits.start)
        };
        return field(a).cmp(&field(b));
    }
    match a.partial_cmp(&b) {
        Some(ordering) if order.descending => ordering.reverse(),
        Some(ordering) => ordering,
        None if order.descending && order.nan_is_largest => {
            b.to_f64().is_nan().cmp(&a.to_f64().is_nan())
        }
        None => a.to_f64().is_nan().cmp(&b.to_f64().is_nan()),
    }
}

/// The unsigned number that sorts as `key` does.
fn rank<K: Scalar>(key: K, descending: bool) -> u64 {
    let half = 1u64 << (K::NUMBER.bits() - 1);
    let greatest = half - 1 + half;
    let is_negative = key < K::zeroed();
    let low_bits = key.bits() % half;
    let rank = match K::NUMBER.class {
        Class::Float if key.to_f64().is_nan() => return greatest,
        Class::Unsigned => key.bits(),
        Class::Signed if is_negative => low_bits,
        Class::Float if is_negative => half - 1 - low_bits,
        Class::Signed | Class::Float => half + low_bits,
    };
    if descending { greatest - rank } else { rank }
}

/// For each place in the sorted order, the index of the element that belongs there.
pub(crate) fn argsort<E: Keyed>(elements: &[E], order: &Order) -> Vec<u32> {
    let mut keyed: Vec<(E::Key, u32)> = elements.iter().map(|e| e.key()).zip(0..).collect();
    keyed.sort_by(|a, b| compare(a.0, b.0, order));
    keyed.into_iter().map(|(_, index)| index).collect()
}

/// `elements` in the order of `indices`.
pub(crate) fn gather<T: Copy>(elements: &[T], indices: &[u32]) -> Vec<T> {
    indices.iter().map(|&index| elements[index as usize]).collect()
}
