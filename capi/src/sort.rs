//! Sorting.

use xesync::untyped::sort::plan::{self, Request, Sorted, Values};
use xesync::{Order, Result};

use crate::boundary::unknown;
use crate::buffer::xesync_buffer;
use crate::queue::xesync_queue;
use crate::status::{call, xesync_status};

/// The order of a sort: XESYNC_ASCENDING or XESYNC_DESCENDING, to which XESYNC_BITS may be added.
/// In either, equal keys keep their order, -0.0 equals +0.0, and NaNs go last.
pub type xesync_order = u32;
/// The values of xesync_order begin here.
///
/// The least key first.
pub const XESYNC_ASCENDING: xesync_order = 0;
/// The greatest key first.
pub const XESYNC_DESCENDING: xesync_order = 1;

fn decode(order: xesync_order) -> Result<Order> {
    // As XESYNC_BITS in cbindgen.toml lays it out.
    match order.to_le_bytes() {
        [0, 0, 0, 0] => Ok(Order::ASCENDING),
        [1, 0, 0, 0] => Ok(Order::DESCENDING),
        [2, begin, end, 0] => Ok(Order::ASCENDING.bits(begin.into()..end.into())),
        [3, begin, end, 0] => Ok(Order::DESCENDING.bits(begin.into()..end.into())),
        _ => Err(unknown("xesync_order", order)),
    }
}

/// Sorts numbers, or pairs by their keys. It is stable, and takes up to 2^32 - 1 elements.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn xesync_sort(
    queue: *const xesync_queue,
    keys: *const xesync_buffer,
    order: xesync_order,
) -> xesync_status {
    call(|| {
        let keys = get!(keys).array();
        get!(queue)
            .0
            .run(|planner| plan::sort(planner, Request::new(keys, Values::None), &decode(order)?))
    })
}

/// Sorts `keys`, and moves `values`, of 4 or 8 bytes each, along with them.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn xesync_sort_pairs(
    queue: *const xesync_queue,
    keys: *const xesync_buffer,
    values: *const xesync_buffer,
    order: xesync_order,
) -> xesync_status {
    call(|| {
        let (keys, values) = (get!(keys).array(), get!(values).array());
        get!(queue).0.run(|planner| {
            plan::sort(planner, Request::new(keys, Values::InPlace(values)), &decode(order)?)
        })
    })
}

/// Sorts `keys`, and writes to `indices`, of 32 bits, where each of them was before.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn xesync_sort_with_indices(
    queue: *const xesync_queue,
    keys: *const xesync_buffer,
    indices: *const xesync_buffer,
    order: xesync_order,
) -> xesync_status {
    call(|| {
        let (keys, indices) = (get!(keys).array(), get!(indices).array());
        get!(queue).0.run(|planner| {
            plan::sort(planner, Request::new(keys, Values::Indices(indices)), &decode(order)?)
        })
    })
}

/// Writes the `indices`, of 32 bits, that would sort `keys`, and leaves those as they are.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn xesync_argsort(
    queue: *const xesync_queue,
    keys: *const xesync_buffer,
    indices: *const xesync_buffer,
    order: xesync_order,
) -> xesync_status {
    call(|| {
        let (keys, indices) = (get!(keys).array(), get!(indices).array());
        let request =
            Request { sorted: Sorted::Unwanted, ..Request::new(keys, Values::Indices(indices)) };
        get!(queue).0.run(|planner| plan::sort(planner, request, &decode(order)?))
    })
}
