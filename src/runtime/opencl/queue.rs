//! An in-order OpenCL command queue.

use std::ptr::{null, null_mut};

use cl3::command_queue::{self as commands, CL_QUEUE_PROFILING_ENABLE};
use cl3::error_codes::{CL_SUCCESS, DLOPEN_FUNCTION_NOT_AVAILABLE};
use cl3::types::{CL_NON_BLOCKING, cl_event, cl_int, cl_mem};

use super::context::{Context, Memory};
use super::event::Event;
use super::module::Kernel;
use super::{Owned, failed};
use crate::Result;
use crate::runtime::Grid;
use crate::runtime::hal::{self, Place};

pub(super) struct Queue(Owned);

fn buffer(place: Place<'_>) -> Result<cl_mem> {
    Ok(hal::native::<Memory>(place.memory)?.0.raw)
}

/// Takes over the event of a command that `call` has enqueued.
fn enqueued(call: &'static str, outcome: Result<cl_event, cl_int>) -> Result<Event> {
    let raw = outcome.map_err(failed(call))?;
    Ok(Event(Owned { raw, release: cl3::event::release_event }.into()))
}

impl Queue {
    pub(super) fn create(context: &Context) -> Result<Queue> {
        let device = context.device.native.id();
        // SAFETY: the device is the context's.
        let raw = unsafe {
            commands::create_command_queue(context.handle.raw, device, CL_QUEUE_PROFILING_ENABLE)
        };
        let raw = raw.map_err(failed("clCreateCommandQueue"))?;
        Ok(Queue(Owned { raw, release: commands::release_command_queue }))
    }
}

impl hal::Queue for Queue {
    unsafe fn launch(&mut self, kernel: &dyn hal::Kernel, grid: Grid) -> Result<()> {
        let kernel = hal::native::<Kernel>(kernel)?.handle.raw;
        let (items, group) = (grid.groups * grid.group_size, grid.group_size);
        // cl3's own wrapper asks for an event, and the driver would time every launch for it.
        let status = cl3::load_library().as_ref().ok().and_then(|api| {
            let queue = self.0.raw;
            api.clEnqueueNDRangeKernel(
                queue,
                kernel,
                1,
                null(),
                &items,
                &group,
                0,
                null(),
                null_mut(),
            )
        });
        match status.unwrap_or(DLOPEN_FUNCTION_NOT_AVAILABLE) {
            CL_SUCCESS => Ok(()),
            code => Err(failed("clEnqueueNDRangeKernel")(code)),
        }
    }

    unsafe fn fill(&mut self, to: Place<'_>, word: u32, bytes: usize) -> Result<()> {
        let (queue, target, pattern) = (self.0.raw, buffer(to)?, (&raw const word).cast());
        // SAFETY: the driver copies the pattern, and the caller has checked the range.
        let outcome = unsafe {
            commands::enqueue_fill_buffer(queue, target, pattern, 4, to.offset, bytes, 0, null())
        };
        enqueued("clEnqueueFillBuffer", outcome).map(drop)
    }

    unsafe fn copy(&mut self, from: Place<'_>, to: Place<'_>, bytes: usize) -> Result<()> {
        let (queue, source, target) = (self.0.raw, buffer(from)?, buffer(to)?);
        // SAFETY: the caller has checked the ranges.
        let outcome = unsafe {
            commands::enqueue_copy_buffer(
                queue,
                source,
                target,
                from.offset,
                to.offset,
                bytes,
                0,
                null(),
            )
        };
        enqueued("clEnqueueCopyBuffer", outcome).map(drop)
    }

    unsafe fn upload(&mut self, from: *const u8, to: Place<'_>, bytes: usize) -> Result<()> {
        let (queue, target, mode) = (self.0.raw, buffer(to)?, CL_NON_BLOCKING);
        // SAFETY: the caller keeps the host's bytes valid.
        let outcome = unsafe {
            commands::enqueue_write_buffer(
                queue,
                target,
                mode,
                to.offset,
                bytes,
                from.cast(),
                0,
                null(),
            )
        };
        enqueued("clEnqueueWriteBuffer", outcome).map(drop)
    }

    unsafe fn download(&mut self, from: Place<'_>, to: *mut u8, bytes: usize) -> Result<()> {
        let (queue, source, mode) = (self.0.raw, buffer(from)?, CL_NON_BLOCKING);
        // SAFETY: the caller keeps the host's bytes valid.
        let outcome = unsafe {
            commands::enqueue_read_buffer(
                queue,
                source,
                mode,
                from.offset,
                bytes,
                to.cast(),
                0,
                null(),
            )
        };
        enqueued("clEnqueueReadBuffer", outcome).map(drop)
    }

    fn mark(&mut self, _timed: bool) -> Result<Box<dyn hal::Event>> {
        // SAFETY: the list of events is empty.
        let outcome = unsafe { commands::enqueue_marker_with_wait_list(self.0.raw, 0, null()) };
        let event = enqueued("clEnqueueMarkerWithWaitList", outcome)?;
        // Polling an event, unlike waiting on it, does not send the commands to the device.
        commands::flush(self.0.raw).map_err(failed("clFlush"))?;
        Ok(Box::new(event))
    }

    fn follow(&mut self, event: &dyn hal::Event) -> Result<()> {
        let event = hal::native::<Event>(event)?.0.raw;
        // SAFETY: the list of events has the one element that is claimed.
        let outcome = unsafe { commands::enqueue_barrier_with_wait_list(self.0.raw, 1, &event) };
        enqueued("clEnqueueBarrierWithWaitList", outcome).map(drop)
    }
}
