//! Queues.

use std::ffi::c_char;

use xesync::{Context, Queue};

use crate::boundary::{create, destroy, duration, give};
use crate::device::{select, xesync_context};
use crate::status::{call, xesync_status};

/// Runs commands on a device, in order.
pub struct xesync_queue(pub(crate) Queue);

/// A queue in a context of its own. `selector` is as for xesync_device_select(), and may be null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn xesync_queue_open(
    selector: *const c_char,
    result: *mut *mut xesync_queue,
) -> xesync_status {
    create(result, || Queue::new(&Context::new(&select(selector)?)?).map(xesync_queue))
}

/// A new queue in `context`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn xesync_queue_create(
    context: *const xesync_context,
    result: *mut *mut xesync_queue,
) -> xesync_status {
    create(result, || Queue::new(&get!(context).0).map(xesync_queue))
}

/// A new handle for the queue's context.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn xesync_queue_get_context(
    queue: *const xesync_queue,
    result: *mut *mut xesync_context,
) -> xesync_status {
    create(result, || Ok(xesync_context(get!(queue).0.context().clone())))
}

/// Sets how long each wait may take, from a millisecond to a week. At first, 60 seconds.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn xesync_queue_set_timeout(
    queue: *const xesync_queue,
    seconds: f64,
) -> xesync_status {
    call(|| {
        get!(queue).0.set_timeout(duration(seconds)?);
        Ok(())
    })
}

/// Waits until everything enqueued so far has finished.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn xesync_queue_wait(queue: *const xesync_queue) -> xesync_status {
    call(|| get!(queue).0.wait())
}

/// The device memory that the queue keeps for its primitives. For a dry run, it is the scratch
/// memory that is enough for each of its calls so far, which may be 0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn xesync_queue_get_scratch_bytes(
    queue: *const xesync_queue,
    result: *mut usize,
) -> xesync_status {
    give(result, || Ok(get!(queue).0.scratch_bytes()))
}

/// Gives that memory back, once the work that uses it has finished.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn xesync_queue_release_scratch(queue: *const xesync_queue) -> xesync_status {
    call(|| {
        get!(queue).0.release_scratch();
        Ok(())
    })
}

/// Gives up the handle. Unless a barrier still uses the queue, this waits for its work.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn xesync_queue_destroy(queue: *mut xesync_queue) -> xesync_status {
    destroy(queue)
}
