//! The grid barrier.

use xesync::GridBarrier;

use crate::boundary::{create, destroy, duration, give};
use crate::kernel::{xesync_args, xesync_kernel};
use crate::queue::xesync_queue;
use crate::status::{call, xesync_status};

/// Launches kernels that use xesync/grid_barrier.h, and holds that barrier's state.
pub struct xesync_barrier(GridBarrier);

/// A barrier for any number of launches on `queue`. A context's first one waits for the queue.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn xesync_barrier_create(
    queue: *const xesync_queue,
    result: *mut *mut xesync_barrier,
) -> xesync_status {
    create(result, || GridBarrier::new(&get!(queue).0).map(xesync_barrier))
}

/// Sets roughly how long a group waits at one barrier before it gives up. At first, half a second.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn xesync_barrier_set_timeout(
    barrier: *mut xesync_barrier,
    seconds: f64,
) -> xesync_status {
    call(|| {
        checked!(exclusive(barrier)).0.set_timeout(duration(seconds)?);
        Ok(())
    })
}

/// Launches no more than `groups` groups from now on, and at least one.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn xesync_barrier_set_max_groups(
    barrier: *mut xesync_barrier,
    groups: usize,
) -> xesync_status {
    call(|| {
        checked!(exclusive(barrier)).0.set_max_groups(groups);
        Ok(())
    })
}

/// The most groups that a launch can have, for sizing buffers.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn xesync_barrier_get_max_groups(
    barrier: *const xesync_barrier,
    group_size: usize,
    result: *mut usize,
) -> xesync_status {
    give(result, || Ok(get!(barrier).0.max_groups(group_size)))
}

/// Enqueues `kernel` with as many groups as can take part. Its first parameter is the barrier's
/// state, and `args` are the others. If a group is missing at a barrier, the results are void, and
/// the next call that waits for them returns XESYNC_ERROR_BARRIER_TIMEOUT.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn xesync_barrier_launch(
    barrier: *mut xesync_barrier,
    kernel: *const xesync_kernel,
    group_size: usize,
    args: *const xesync_args,
) -> xesync_status {
    call(|| {
        let (barrier, kernel) = (&mut checked!(exclusive(barrier)).0, &get!(kernel).0);
        let args = get!(args).lower()?;
        // SAFETY: the caller vouches for the kernel.
        unsafe { barrier.launch(kernel, group_size, &args) }.map(drop)
    })
}

/// Waits for the queue, and gives how many groups took part in the last launch. If a group has been
/// missing, it returns XESYNC_ERROR_BARRIER_TIMEOUT, even if the queue has just done so. After either
/// the barrier is fit for use again.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn xesync_barrier_wait(
    barrier: *mut xesync_barrier,
    result: *mut usize,
) -> xesync_status {
    give(result, || checked!(exclusive(barrier)).0.wait())
}

/// Gives up the handle.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn xesync_barrier_destroy(barrier: *mut xesync_barrier) -> xesync_status {
    destroy(barrier)
}
