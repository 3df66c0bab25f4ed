//! Head and tail flags, plainly, on the host.

use super::Compare;

pub(crate) fn holds<T: PartialOrd>(compare: Compare, a: T, b: T) -> bool {
    match compare {
        Compare::NotEqual => a != b,
        Compare::Equal => a == b,
        Compare::Less => a < b,
        Compare::LessEqual => a <= b,
        Compare::Greater => a > b,
        Compare::GreaterEqual => a >= b,
    }
}

/// The heads and the tails. `ends_run(i)` says whether a run ends between elements `i - 1` and `i`.
pub(crate) fn flags(len: usize, ends_run: impl Fn(usize) -> bool) -> [Vec<u8>; 2] {
    let is_edge = |index: usize| u8::from(index == 0 || index == len || ends_run(index));
    [(0..len).map(is_edge).collect(), (1..=len).map(is_edge).collect()]
}
