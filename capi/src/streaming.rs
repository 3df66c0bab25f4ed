//! Fill, select, flags and bound search.

use std::ffi::c_void;

use xesync::{Compare, Pair, Search};

use crate::boundary::{give, invalid, unknown};
use crate::buffer::xesync_buffer;
use crate::queue::xesync_queue;
use crate::status::{call, xesync_status};
use crate::types::Element;

/// How an element `a` must compare with the next, `b`, for a run to end between them.
pub type xesync_compare = u32;
/// The values of xesync_compare begin here.
///
/// a != b, for runs of equal elements.
pub const XESYNC_NOT_EQUAL: xesync_compare = 0;
/// a == b
pub const XESYNC_EQUAL: xesync_compare = 1;
/// a < b
pub const XESYNC_LESS: xesync_compare = 2;
/// a <= b
pub const XESYNC_LESS_EQUAL: xesync_compare = 3;
/// a > b
pub const XESYNC_GREATER: xesync_compare = 4;
/// a >= b
pub const XESYNC_GREATER_EQUAL: xesync_compare = 5;

/// What xesync_bounds() writes for each bucket.
pub type xesync_search = u32;
/// The values of xesync_search begin here.
///
/// The index of its first key. An empty bucket is left as it was.
pub const XESYNC_LOWER: xesync_search = 0;
/// One past the index of its last key. An empty bucket is left as it was.
pub const XESYNC_UPPER: xesync_search = 1;
/// The number of its keys.
pub const XESYNC_COUNT: xesync_search = 2;

/// Evaluates `$body` with `$T` as a type of the size of `$buffer`'s elements.
macro_rules! with_movable {
    ($buffer:ident, $T:ident => $body:expr) => {
        with_type!($buffer.element.size(), [1 => u8, 2 => u16, 4 => u32, 8 => u64, 16 => u128],
            $T => $body,
            Err($buffer.mistyped(stringify!($buffer), "elements of 1, 2, 4, 8 or 16 bytes")))
    };
}

/// Sets every element of `target` to `value`, one element on the host of 1, 2, 4, 8 or 16 bytes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn xesync_fill(
    queue: *const xesync_queue,
    target: *const xesync_buffer,
    value: *const c_void,
) -> xesync_status {
    call(|| {
        let (queue, target) = (&get!(queue).0, get!(target));
        let value = checked!(bytes(value, 1, target.element.layout()));
        with_movable!(target,
            T => queue.fill::<T>(target.region.view_mut(), bytemuck::pod_read_unaligned(value)))
    })
}

/// Copies the elements whose `flags`, of 8 bits, are not 0 to the start of `output`, in order.
/// Waits, and gives their number. `output` must have room for all of `input`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn xesync_select(
    queue: *const xesync_queue,
    input: *const xesync_buffer,
    flags: *const xesync_buffer,
    output: *const xesync_buffer,
    result: *mut usize,
) -> xesync_status {
    give(result, || {
        let (queue, input, flags) = (&get!(queue).0, get!(input), get!(flags).integers("flags")?);
        let output = get!(output).holding(input.element, "output")?;
        with_movable!(input, T => queue.select::<T>(input.region.view(), flags, output.view_mut()))
    })
}

/// The same, but it writes the one element of `count`, of 64 bits, and does not wait.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn xesync_select_into(
    queue: *const xesync_queue,
    input: *const xesync_buffer,
    flags: *const xesync_buffer,
    output: *const xesync_buffer,
    count: *const xesync_buffer,
) -> xesync_status {
    call(|| {
        let (queue, input, flags) = (&get!(queue).0, get!(input), get!(flags).integers("flags")?);
        let output = get!(output).holding(input.element, "output")?;
        let count = get!(count).integers("count")?;
        with_movable!(input,
            T => queue.select_into::<T>(input.region.view(), flags, output.view_mut(), count))
    })
}

/// Writes 1 to `heads` for the first element of each run, 1 to `tails` for the last, and 0 for the
/// others. The flags have 8 bits. One of the two outputs may be null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn xesync_flags(
    queue: *const xesync_queue,
    input: *const xesync_buffer,
    compare: xesync_compare,
    heads: *const xesync_buffer,
    tails: *const xesync_buffer,
) -> xesync_status {
    call(|| {
        let (queue, input) = (&get!(queue).0, get!(input));
        let compare = match compare {
            XESYNC_NOT_EQUAL => Compare::NotEqual,
            XESYNC_EQUAL => Compare::Equal,
            XESYNC_LESS => Compare::Less,
            XESYNC_LESS_EQUAL => Compare::LessEqual,
            XESYNC_GREATER => Compare::Greater,
            XESYNC_GREATER_EQUAL => Compare::GreaterEqual,
            _ => return Err(unknown("xesync_compare", compare)),
        };
        let heads = checked!(optional(heads)).map(|it| it.integers("heads")).transpose()?;
        let tails = checked!(optional(tails)).map(|it| it.integers("tails")).transpose()?;
        with_number!(input.element.code(), T => {
            let input = input.region.view::<T>();
            match (heads, tails) {
                (Some(heads), Some(tails)) => queue.head_and_tail_flags(input, compare, heads, tails),
                (Some(heads), None) => queue.head_flags(input, compare, heads),
                (None, Some(tails)) => queue.tail_flags(input, compare, tails),
                (None, None) => Err(invalid("`heads` and `tails` are both null")),
            }
        }, Err(input.mistyped("input", "numbers")))
    })
}

/// Finds the run of the key b in `sorted`, for each index b of `buckets`, which have 32 bits.
/// `sorted` holds integers, or pairs with integer keys. Keys that have no bucket are passed over.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn xesync_bounds(
    queue: *const xesync_queue,
    sorted: *const xesync_buffer,
    search: xesync_search,
    buckets: *const xesync_buffer,
) -> xesync_status {
    call(|| {
        let (queue, sorted, buckets) =
            (&get!(queue).0, get!(sorted), get!(buckets).integers("buckets")?);
        let search = match search {
            XESYNC_LOWER => Search::Lower,
            XESYNC_UPPER => Search::Upper,
            XESYNC_COUNT => Search::Count,
            _ => return Err(unknown("xesync_search", search)),
        };
        let mistyped = || Err(sorted.mistyped("sorted", "integers, or pairs with integer keys"));
        match sorted.element {
            Element::Pair(key) => with_integer!(key,
                K => queue.bounds::<Pair<K, K>>(sorted.region.view(), search, buckets), mistyped()),
            other => with_integer!(other.code(),
                K => queue.bounds::<K>(sorted.region.view(), search, buckets), mistyped()),
        }
    })
}
