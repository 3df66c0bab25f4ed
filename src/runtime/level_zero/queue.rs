//! An immediate command list, kept in order.

use std::ffi::c_void;
use std::ptr::null_mut;
use std::sync::Arc;

use level_zero_sys as ze;

use super::Handle;
use super::context::{Context, Memory};
use super::event::{Event, Events};
use super::module::Kernel;
use crate::runtime::Grid;
use crate::runtime::hal::{self, Place};
use crate::{Error, Result};

pub(super) struct Queue {
    list: Handle<ze::_ze_command_list_handle_t>,
    plain_events: Arc<Events>,
    timed_events: Arc<Events>,
    in_order: bool,
    /// Whether a command on a list that keeps no order has no barrier behind it yet.
    needs_barrier: bool,
    context: Arc<Context>,
}

fn address(place: Place<'_>) -> Result<*mut c_void> {
    Ok(hal::native::<Memory>(place.memory)?.address.0.wrapping_byte_add(place.offset))
}

impl Queue {
    pub(super) fn create(context: &Arc<Context>) -> Result<Queue> {
        // An old validation layer refuses the flag even where the driver has it.
        match context.device.in_order_lists.then(|| Queue::with_order(context, true)) {
            None | Some(Err(Error::Driver { .. })) => Queue::with_order(context, false),
            Some(outcome) => outcome,
        }
    }

    fn with_order(context: &Arc<Context>, in_order: bool) -> Result<Queue> {
        let device = &context.device;
        let descriptor = ze::ze_command_queue_desc_t {
            stype: ze::ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC,
            ordinal: device.ordinal,
            flags: if in_order { ze::ZE_COMMAND_QUEUE_FLAG_IN_ORDER } else { 0 },
            mode: ze::ZE_COMMAND_QUEUE_MODE_ASYNCHRONOUS,
            priority: ze::ZE_COMMAND_QUEUE_PRIORITY_NORMAL,
            ..Default::default()
        };
        let mut list = null_mut();
        // SAFETY: the handles are live, and the descriptor is complete.
        unsafe {
            call!(
                context.api,
                zeCommandListCreateImmediate(
                    context.handle.0,
                    device.handle.0,
                    &descriptor,
                    &mut list
                )
            )
        }?;
        Ok(Queue {
            list: Handle(list),
            plain_events: Events::new(context, false),
            timed_events: Events::new(context, true),
            in_order,
            needs_barrier: false,
            context: context.clone(),
        })
    }

    /// The list, ready for a command that must follow the earlier ones. Before API 1.7 there are
    /// no in-order lists, and commands may overlap unless a barrier parts them.
    fn next(&mut self) -> Result<ze::ze_command_list_handle_t> {
        if self.needs_barrier {
            self.barrier(null_mut())?;
        }
        self.needs_barrier = !self.in_order;
        Ok(self.list.0)
    }

    fn barrier(&mut self, signal: ze::ze_event_handle_t) -> Result<()> {
        // SAFETY: `&mut self` keeps other threads off the list; the event is null or unsignalled.
        unsafe {
            call!(self.context.api, zeCommandListAppendBarrier(self.list.0, signal, 0, null_mut()))
        }?;
        self.needs_barrier = false;
        Ok(())
    }

    /// # Safety
    ///
    /// Both ranges must stay valid until the copy ends.
    unsafe fn append_copy(
        &mut self,
        from: *const c_void,
        to: *mut c_void,
        bytes: usize,
    ) -> Result<()> {
        let list = self.next()?;
        // SAFETY: as the caller promises.
        unsafe {
            call!(
                self.context.api,
                zeCommandListAppendMemoryCopy(list, to, from, bytes, null_mut(), 0, null_mut())
            )
        }
    }
}

impl hal::Queue for Queue {
    unsafe fn launch(&mut self, kernel: &dyn hal::Kernel, grid: Grid) -> Result<()> {
        let kernel = hal::native::<Kernel>(kernel)?.handle.0;
        let count = ze::ze_group_count_t {
            groupCountX: grid.groups as u32,
            groupCountY: 1,
            groupCountZ: 1,
        };
        let (api, list, none) = (self.context.api, self.next()?, null_mut());
        // SAFETY: the kernel is bound, and the caller keeps its memory valid.
        unsafe {
            if grid.cooperative {
                call!(
                    api,
                    zeCommandListAppendLaunchCooperativeKernel(
                        list,
                        kernel,
                        &count,
                        none,
                        0,
                        null_mut()
                    )
                )
            } else {
                call!(
                    api,
                    zeCommandListAppendLaunchKernel(list, kernel, &count, none, 0, null_mut())
                )
            }
        }
    }

    unsafe fn fill(&mut self, to: Place<'_>, word: u32, bytes: usize) -> Result<()> {
        let (to, pattern, list) = (address(to)?, (&raw const word).cast(), self.next()?);
        // SAFETY: the driver copies the pattern, and the caller keeps the range valid.
        unsafe {
            call!(
                self.context.api,
                zeCommandListAppendMemoryFill(
                    list,
                    to,
                    pattern,
                    4,
                    bytes,
                    null_mut(),
                    0,
                    null_mut()
                )
            )
        }
    }

    unsafe fn copy(&mut self, from: Place<'_>, to: Place<'_>, bytes: usize) -> Result<()> {
        // SAFETY: as the caller promises.
        unsafe { self.append_copy(address(from)?, address(to)?, bytes) }
    }

    unsafe fn upload(&mut self, from: *const u8, to: Place<'_>, bytes: usize) -> Result<()> {
        // SAFETY: as the caller promises.
        unsafe { self.append_copy(from.cast(), address(to)?, bytes) }
    }

    unsafe fn download(&mut self, from: Place<'_>, to: *mut u8, bytes: usize) -> Result<()> {
        // SAFETY: as the caller promises.
        unsafe { self.append_copy(address(from)?, to.cast(), bytes) }
    }

    fn mark(&mut self, timed: bool) -> Result<Box<dyn hal::Event>> {
        let event = if timed { &self.timed_events } else { &self.plain_events }.take()?;
        self.barrier(event.handle.0)?;
        Ok(Box::new(event))
    }

    fn follow(&mut self, event: &dyn hal::Event) -> Result<()> {
        let (mut event, list) = (hal::native::<Event>(event)?.handle.0, self.next()?);
        // SAFETY: the list of events has the one element that is claimed, which the caller holds.
        unsafe { call!(self.context.api, zeCommandListAppendWaitOnEvents(list, 1, &mut event)) }
    }
}

impl Drop for Queue {
    fn drop(&mut self) {
        // SAFETY: a queue is dropped only once its commands have finished.
        let _ = unsafe { call!(self.context.api, zeCommandListDestroy(self.list.0)) };
    }
}
