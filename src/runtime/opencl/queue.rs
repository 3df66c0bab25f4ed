//! An OpenCL command queue, kept in order.

use std::ffi::c_void;
use std::ptr::{null, null_mut};

use cl3::command_queue::{
    self as commands, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, CL_QUEUE_PROFILING_ENABLE,
};
use cl3::error_codes::DLOPEN_FUNCTION_NOT_AVAILABLE;
use cl3::types::{CL_NON_BLOCKING, cl_command_queue, cl_event, cl_int, cl_mem};

use super::api::{Owned, check, failed, fenced};
use super::context::Context;
use super::event::Event;
use super::memory::Memory;
use super::module::Kernel;
use super::usm::Usm;
use crate::runtime::hal::{self, MemoryOffset};
use crate::runtime::{Grid, NativeQueue};
use crate::{Error, Result};

pub(super) struct Queue {
    handle: Owned,
    properties: u64,
    shared: bool,
}

/// A [`MemoryOffset`], as a command names it.
enum Operand {
    Buffer(cl_mem, usize),
    Usm(*mut c_void, Usm),
}

fn operand(place: MemoryOffset<'_>) -> Result<Operand> {
    Ok(match hal::native::<Memory>(place.memory)? {
        Memory::Buffer(buffer) => Operand::Buffer(buffer.raw, place.offset),
        Memory::Usm { address, api, .. } => {
            Operand::Usm((address + place.offset) as *mut c_void, *api)
        }
    })
}

/// Takes over the event of a command that `call` has enqueued.
fn enqueued(call: &'static str, outcome: Result<cl_event, cl_int>) -> Result<Owned> {
    let raw = outcome.map_err(failed(call))?;
    Ok(Owned { raw, release: cl3::event::release_event })
}

impl Queue {
    pub(super) fn create(context: &Context) -> Result<Queue> {
        let (device, properties) = (context.device.native.id(), CL_QUEUE_PROFILING_ENABLE);
        // SAFETY: the device is the context's.
        let raw = unsafe { commands::create_command_queue(context.handle.raw, device, properties) };
        let raw = raw.map_err(failed("clCreateCommandQueue"))?;
        let handle = Owned { raw, release: commands::release_command_queue };
        Ok(Queue { handle, properties, shared: false })
    }

    /// # Safety
    ///
    /// `raw` must be a live queue.
    pub(super) unsafe fn borrow(context: &Context, raw: cl_command_queue) -> Result<Queue> {
        let query = |property: u32| {
            commands::get_command_queue_info(raw, property).map_err(failed("clGetCommandQueueInfo"))
        };
        if query(commands::CL_QUEUE_CONTEXT)?.to_ptr() as usize != context.handle.raw.addr()
            || query(commands::CL_QUEUE_DEVICE)?.to_ptr() as usize
                != context.device.native.id().addr()
        {
            let message = "the queue to borrow is of another context or device";
            return Err(Error::InvalidArgument(message.into()));
        }
        let properties = query(commands::CL_QUEUE_PROPERTIES)?.to_ulong();
        // SAFETY: as the caller promises.
        unsafe { commands::retain_command_queue(raw) }.map_err(failed("clRetainCommandQueue"))?;
        let handle = Owned { raw, release: commands::release_command_queue };
        Ok(Queue { handle, properties, shared: true })
    }

    /// Has `enqueue` add one command, between all that come before it and all that come after.
    fn in_order(&mut self, enqueue: impl FnOnce(cl_command_queue) -> Result<()>) -> Result<()> {
        if self.properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE == 0 {
            return enqueue(self.handle.raw);
        }
        barrier(self.handle.raw, &[])?;
        enqueue(self.handle.raw)?;
        barrier(self.handle.raw, &[])
    }
}

/// Holds later commands back until `events`, or with none, until all earlier commands.
fn barrier(queue: cl_command_queue, events: &[cl_event]) -> Result<()> {
    let list = if events.is_empty() { null() } else { events.as_ptr() };
    // SAFETY: the list has as many events as are claimed.
    let outcome =
        unsafe { commands::enqueue_barrier_with_wait_list(queue, events.len() as u32, list) };
    enqueued("clEnqueueBarrierWithWaitList", outcome).map(drop)
}

impl hal::Queue for Queue {
    unsafe fn launch(&mut self, kernel: &dyn hal::Kernel, grid: Grid) -> Result<()> {
        let Kernel { handle, reaches_host, .. } = hal::native(kernel)?;
        let (items, group) = (grid.groups * grid.group_size, grid.group_size);
        self.in_order(|queue| {
            let launch = |event: *mut cl_event| {
                let status = cl3::load_library().as_ref().ok().and_then(|api| {
                    let kernel = handle.raw;
                    api.clEnqueueNDRangeKernel(
                        queue,
                        kernel,
                        1,
                        null(),
                        &items,
                        &group,
                        0,
                        null(),
                        event,
                    )
                });
                let status = status.unwrap_or(DLOPEN_FUNCTION_NOT_AVAILABLE);
                check("clEnqueueNDRangeKernel", status)
            };
            // The driver times every launch that has an event, as those of cl3's own wrapper do.
            if *reaches_host { fenced(launch) } else { launch(null_mut()) }
        })
    }

    unsafe fn fill(&mut self, to: MemoryOffset<'_>, word: u32, bytes: usize) -> Result<()> {
        let (to, pattern) = (operand(to)?, (&raw const word).cast());
        // SAFETY: the driver copies the pattern, and the caller has checked the range.
        self.in_order(|queue| unsafe {
            match to {
                Operand::Usm(to, api) => api.fill(queue, to, word, bytes),
                Operand::Buffer(to, offset) => {
                    let outcome = commands::enqueue_fill_buffer(
                        queue,
                        to,
                        pattern,
                        4,
                        offset,
                        bytes,
                        0,
                        null(),
                    );
                    enqueued("clEnqueueFillBuffer", outcome).map(drop)
                }
            }
        })
    }

    unsafe fn copy(
        &mut self,
        from: MemoryOffset<'_>,
        to: MemoryOffset<'_>,
        bytes: usize,
    ) -> Result<()> {
        let operands = (operand(from)?, operand(to)?);
        // SAFETY: the caller has checked the ranges.
        self.in_order(|queue| unsafe {
            match operands {
                (Operand::Usm(from, api), Operand::Usm(to, _)) => api.copy(queue, from, to, bytes),
                (Operand::Buffer(from, read), Operand::Buffer(to, write)) => {
                    let outcome = commands::enqueue_copy_buffer(
                        queue,
                        from,
                        to,
                        read,
                        write,
                        bytes,
                        0,
                        null(),
                    );
                    enqueued("clEnqueueCopyBuffer", outcome).map(drop)
                }
                _ => Err(Error::Unsupported("OpenCL cannot copy between a cl_mem and USM".into())),
            }
        })
    }

    unsafe fn upload(&mut self, from: *const u8, to: MemoryOffset<'_>, bytes: usize) -> Result<()> {
        let (from, to, mode) = (from.cast(), operand(to)?, CL_NON_BLOCKING);
        // SAFETY: the caller keeps the host's bytes valid.
        self.in_order(|queue| unsafe {
            match to {
                Operand::Usm(to, api) => api.copy(queue, from, to, bytes),
                Operand::Buffer(to, at) => {
                    let outcome =
                        commands::enqueue_write_buffer(queue, to, mode, at, bytes, from, 0, null());
                    enqueued("clEnqueueWriteBuffer", outcome).map(drop)
                }
            }
        })
    }

    unsafe fn download(&mut self, from: MemoryOffset<'_>, to: *mut u8, bytes: usize) -> Result<()> {
        let (from, to, mode) = (operand(from)?, to.cast(), CL_NON_BLOCKING);
        // SAFETY: the caller keeps the host's bytes valid.
        self.in_order(|queue| unsafe {
            match from {
                Operand::Usm(from, api) => api.copy(queue, from, to, bytes),
                Operand::Buffer(from, at) => {
                    let outcome =
                        commands::enqueue_read_buffer(queue, from, mode, at, bytes, to, 0, null());
                    enqueued("clEnqueueReadBuffer", outcome).map(drop)
                }
            }
        })
    }

    fn mark(&mut self, timed: bool) -> Result<Box<dyn hal::Event>> {
        if timed && self.properties & CL_QUEUE_PROFILING_ENABLE == 0 {
            let message = "timing needs a queue that was created with CL_QUEUE_PROFILING_ENABLE";
            return Err(Error::Unsupported(message.into()));
        }
        // SAFETY: the list of events is empty.
        let outcome =
            unsafe { commands::enqueue_marker_with_wait_list(self.handle.raw, 0, null()) };
        let event = enqueued("clEnqueueMarkerWithWaitList", outcome)?;
        // Polling an event, unlike waiting on it, does not send the commands to the device.
        commands::flush(self.handle.raw).map_err(failed("clFlush"))?;
        Ok(Box::new(Event::new(event)))
    }

    fn follow(&mut self, event: &dyn hal::Event) -> Result<()> {
        barrier(self.handle.raw, &[hal::native::<Event>(event)?.raw()])
    }

    fn share(&mut self) -> Result<NativeQueue> {
        self.shared = true;
        Ok(NativeQueue::OpenCl(self.handle.raw))
    }

    fn is_shared(&self) -> bool {
        self.shared
    }
}
