//! Working on the caller's own handles, and lending out ours.

use std::ffi::c_void;

use xesync::untyped::Region;
use xesync::{Context, Error, NativeContext, NativeMemory, NativeQueue, Queue};

use crate::boundary::{create, give, unknown};
use crate::buffer::xesync_buffer;
use crate::device::{XESYNC_LEVEL_ZERO, XESYNC_OPENCL, xesync_backend, xesync_context};
use crate::queue::xesync_queue;
use crate::status::{call, xesync_status};
use crate::types::{decode_type, xesync_type};

fn unnamed() -> Error {
    Error::Unsupported("C has no name for this kind of handle".into())
}

/// Works in the caller's ze_context_handle_t or cl_context, on its ze_device_handle_t or
/// cl_device_id. Nothing that is borrowed is ever destroyed. OpenCL's handles are retained; Level
/// Zero's must outlive all that is made from them. Of a card with several tiles, pass one tile.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn xesync_context_borrow(
    backend: xesync_backend,
    context: *mut c_void,
    device: *mut c_void,
    result: *mut *mut xesync_context,
) -> xesync_status {
    create(result, || {
        let native = match backend {
            XESYNC_LEVEL_ZERO => NativeContext::LevelZero { context, device },
            XESYNC_OPENCL => NativeContext::OpenCl { context, device },
            _ => return Err(unknown("xesync_backend", backend)),
        };
        // SAFETY: the caller vouches for the handles.
        unsafe { Context::from_native(native) }.map(xesync_context)
    })
}

fn borrow_queue(
    context: *const xesync_context,
    native: NativeQueue,
    result: *mut *mut xesync_queue,
) -> xesync_status {
    create(result, || {
        let context = &get!(context).0;
        // SAFETY: the caller vouches for the handle.
        unsafe { Queue::from_native(context, native) }.map(xesync_queue)
    })
}

/// Works on the caller's immediate ze_command_list_handle_t, in order with its other commands even
/// if the list keeps no order. The caller must not use it during any xesync call in `context`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn xesync_queue_borrow_ze_list(
    context: *const xesync_context,
    list: *mut c_void,
    result: *mut *mut xesync_queue,
) -> xesync_status {
    borrow_queue(context, NativeQueue::LevelZeroList(list), result)
}

/// The same for a ze_command_queue_handle_t, which was created in the queue group `ordinal`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn xesync_queue_borrow_ze_queue(
    context: *const xesync_context,
    queue: *mut c_void,
    ordinal: u32,
    result: *mut *mut xesync_queue,
) -> xesync_status {
    borrow_queue(context, NativeQueue::LevelZeroQueue { queue, ordinal }, result)
}

/// Works on the caller's cl_command_queue, in order with its other commands even if it is out of
/// order. A SYCL program uses xesync_sycl.hpp, since SYCL holds work back from its native queue.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn xesync_queue_borrow_cl(
    context: *const xesync_context,
    queue: *mut c_void,
    result: *mut *mut xesync_queue,
) -> xesync_status {
    borrow_queue(context, NativeQueue::OpenCl(queue), result)
}

fn borrow_memory(
    context: *const xesync_context,
    native: NativeMemory,
    element: xesync_type,
    count: usize,
    result: *mut *mut xesync_buffer,
) -> xesync_status {
    create(result, || {
        let (context, element) = (&get!(context).0, decode_type(element)?);
        // SAFETY: the caller vouches for the memory.
        let region = unsafe { Region::from_native(context, native, element.bytes(), count) }?;
        Ok(xesync_buffer { region, element })
    })
}

/// Works on `count` elements at `address`, in a device, shared or host allocation, with no copy.
/// That must not be freed before the work on it has finished. `address` must be aligned to the
/// greatest power of two that divides an element's size, up to 16.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn xesync_buffer_borrow_usm(
    context: *const xesync_context,
    element: xesync_type,
    address: *mut c_void,
    count: usize,
    result: *mut *mut xesync_buffer,
) -> xesync_status {
    borrow_memory(context, NativeMemory::Usm(address), element, count, result)
}

/// Works on the first `count` elements of a cl_mem, with no copy.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn xesync_buffer_borrow_cl(
    context: *const xesync_context,
    element: xesync_type,
    memory: *mut c_void,
    count: usize,
    result: *mut *mut xesync_buffer,
) -> xesync_status {
    borrow_memory(context, NativeMemory::ClMem(memory), element, count, result)
}

/// The driver's handles for the context and its device. Like those below, they stay xesync's.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn xesync_context_get_native(
    context: *const xesync_context,
    native_context: *mut *mut c_void,
    native_device: *mut *mut c_void,
) -> xesync_status {
    call(|| {
        let (NativeContext::LevelZero { context, device }
        | NativeContext::OpenCl { context, device }) = get!(context).0.native()
        else {
            return Err(unnamed());
        };
        checked!(output(native_context)).write(context);
        checked!(output(native_device)).write(device);
        Ok(())
    })
}

/// The queue's immediate list or cl_command_queue, or whatever it borrowed. From here on, what the
/// caller enqueues on that is kept in order with xesync's work.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn xesync_queue_get_native(
    queue: *const xesync_queue,
    result: *mut *mut c_void,
) -> xesync_status {
    give(result, || match get!(queue).0.native()? {
        NativeQueue::LevelZeroList(queue)
        | NativeQueue::LevelZeroQueue { queue, .. }
        | NativeQueue::OpenCl(queue) => Ok(queue),
        _ => Err(unnamed()),
    })
}

/// The buffer's memory, and how many bytes into that it begins. The memory is a cl_mem on OpenCL,
/// unless USM was borrowed, and an address on Level Zero.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn xesync_buffer_get_native(
    buffer: *const xesync_buffer,
    memory: *mut *mut c_void,
    offset: *mut usize,
) -> xesync_status {
    call(|| {
        let (NativeMemory::Usm(handle) | NativeMemory::ClMem(handle), bytes) =
            get!(buffer).region.native()
        else {
            return Err(unnamed());
        };
        checked!(output(memory)).write(handle);
        checked!(output(offset)).write(bytes);
        Ok(())
    })
}
