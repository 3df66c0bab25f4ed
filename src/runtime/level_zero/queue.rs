//! An immediate command list, or a caller's command queue, kept in order.

use std::ffi::c_void;
use std::ptr::null_mut;
use std::sync::Arc;

use level_zero_sys as ze;

use super::api::Handle;
use super::batches::Batches;
use super::context::Context;
use super::event::{Event, Events};
use super::memory::Memory;
use super::module::Kernel;
use crate::runtime::hal::{self, MemoryOffset};
use crate::runtime::interop::other_backend;
use crate::runtime::{Backend, Grid, NativeQueue};
use crate::{Error, Result};

type List = ze::ze_command_list_handle_t;

/// Up to this size, Intel's driver may copy to or from the host by itself. On an in-order list it
/// first waits for the earlier commands, with no time-out, unless the copy has an event to wait for.
const HOST_COPY_BYTES: usize = 50 << 10;

pub(super) struct Queue {
    sink: Sink,
    plain_events: Arc<Events>,
    timed_events: Arc<Events>,
    /// Whether the driver is known to keep the commands in order.
    in_order: bool,
    /// Whether others append to it too.
    shared: bool,
    /// Whether a command on a list that keeps no order has no barrier behind it yet.
    needs_barrier: bool,
    /// Events that commands since the last mark may use, and that nobody else holds.
    loose_events: Vec<Event>,
    context: Arc<Context>,
}

/// Where commands go.
enum Sink {
    List { handle: Handle<ze::_ze_command_list_handle_t>, owned: bool },
    Queue(Batches),
}

/// With a null `signal`, it signals nothing.
fn barrier(api: &ze::Loader, list: List, signal: ze::ze_event_handle_t) -> Result<()> {
    // SAFETY: a list is reached only through `&mut Queue`; the event is null or unsignalled.
    unsafe { call!(api, zeCommandListAppendBarrier(list, signal, 0, null_mut())) }
}

fn address(place: MemoryOffset<'_>) -> Result<*mut c_void> {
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
        Ok(Queue::new(context, Sink::List { handle: Handle(list), owned: true }, in_order))
    }

    pub(super) fn borrow(context: &Arc<Context>, native: NativeQueue) -> Result<Queue> {
        let sink = match native {
            NativeQueue::LevelZeroList(list) => {
                Sink::List { handle: Handle(list.cast()), owned: false }
            }
            NativeQueue::LevelZeroQueue { queue, ordinal } => {
                let compute = &context.device.compute_ordinals;
                if !compute.contains(&ordinal) {
                    return Err(Error::InvalidArgument(format!(
                        "queue group {ordinal} runs no kernels; those that do are {compute:?}"
                    )));
                }
                Sink::Queue(Batches::new(context, queue.cast(), ordinal))
            }
            NativeQueue::OpenCl(_) => {
                return Err(other_backend("an OpenCL queue", Backend::LevelZero));
            }
        };
        Ok(Queue::new(context, sink, false))
    }

    fn new(context: &Arc<Context>, sink: Sink, in_order: bool) -> Queue {
        Queue {
            shared: !matches!(sink, Sink::List { owned: true, .. }),
            sink,
            plain_events: Events::new(context, false),
            timed_events: Events::new(context, true),
            in_order,
            needs_barrier: false,
            loose_events: Vec::new(),
            context: context.clone(),
        }
    }

    /// Has `append` add commands, which are on their way to the device when this returns.
    fn send(&mut self, append: impl FnOnce(List) -> Result<()>) -> Result<()> {
        match &mut self.sink {
            Sink::List { handle, .. } => append(handle.0),
            Sink::Queue(batches) => batches.execute(append),
        }
    }

    /// Has `append` add one command that follows the earlier ones. Before API 1.7 there are no
    /// in-order lists, and a caller's may not be one: commands then overlap unless a barrier parts
    /// them. Where others append too, one must stand on each side.
    fn in_order(&mut self, append: impl FnOnce(&ze::Loader, List) -> Result<()>) -> Result<()> {
        let api = self.context.api;
        let after = self.shared && !self.in_order;
        let before = after || self.needs_barrier;
        self.needs_barrier = !self.in_order;
        let part =
            |wanted: bool, list: List| if wanted { barrier(api, list, null_mut()) } else { Ok(()) };
        self.send(|list| {
            part(before, list)?;
            append(api, list)?;
            part(after, list)
        })
    }

    /// Appends a barrier, so that the next command needs none before it.
    fn close(&mut self, signal: ze::ze_event_handle_t) -> Result<()> {
        let api = self.context.api;
        self.send(|list| barrier(api, list, signal))?;
        self.needs_barrier = false;
        Ok(())
    }

    /// Appends a barrier that signals a new event. Only the device may wait for one that is not
    /// `timed`: see `mark`.
    fn signal(&mut self, timed: bool) -> Result<Event> {
        let event = if timed { &self.timed_events } else { &self.plain_events }.take()?;
        match self.close(event.handle.0) {
            Ok(()) => Ok(event),
            Err(error) => {
                // The barrier may still run, and must not signal an event that is in other use.
                self.loose_events.push(event);
                Err(error)
            }
        }
    }

    /// # Safety
    ///
    /// Both ranges must stay valid until the copy ends.
    unsafe fn append_copy(
        &mut self,
        from: *const c_void,
        to: *mut c_void,
        bytes: usize,
        touches_host: bool,
    ) -> Result<()> {
        let may_be_in_order = self.in_order || matches!(self.sink, Sink::List { owned: false, .. });
        let mut waits = Vec::new();
        if touches_host && bytes <= HOST_COPY_BYTES && may_be_in_order {
            let event = self.signal(false)?;
            waits.push(event.handle.0);
            self.loose_events.push(event);
        }
        let count = waits.len() as u32;
        let waits = waits.first_mut().map_or(null_mut(), std::ptr::from_mut);
        // SAFETY: as the caller promises, and there are as many events as are claimed.
        self.in_order(|api, list| unsafe {
            call!(
                api,
                zeCommandListAppendMemoryCopy(list, to, from, bytes, null_mut(), count, waits)
            )
        })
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
        let none = null_mut();
        // SAFETY: the kernel is bound, and the caller keeps its memory valid.
        self.in_order(|api, list| unsafe {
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
        })
    }

    unsafe fn fill(&mut self, to: MemoryOffset<'_>, word: u32, bytes: usize) -> Result<()> {
        let (to, pattern) = (address(to)?, (&raw const word).cast());
        // Intel's driver keeps a longer pattern in an allocation until the list is destroyed.
        let pattern_bytes = if word == word.rotate_left(8) { 1 } else { 4 };
        // SAFETY: the driver copies the pattern, and the caller keeps the range valid.
        self.in_order(|api, list| unsafe {
            call!(
                api,
                zeCommandListAppendMemoryFill(
                    list,
                    to,
                    pattern,
                    pattern_bytes,
                    bytes,
                    null_mut(),
                    0,
                    null_mut()
                )
            )
        })
    }

    unsafe fn copy(
        &mut self,
        from: MemoryOffset<'_>,
        to: MemoryOffset<'_>,
        bytes: usize,
    ) -> Result<()> {
        let on_host =
            |place: MemoryOffset<'_>| hal::native::<Memory>(place.memory).map(|it| it.on_host);
        let touches_host = on_host(from)? || on_host(to)?;
        // SAFETY: as the caller promises.
        unsafe { self.append_copy(address(from)?, address(to)?, bytes, touches_host) }
    }

    unsafe fn upload(&mut self, from: *const u8, to: MemoryOffset<'_>, bytes: usize) -> Result<()> {
        // SAFETY: as the caller promises.
        unsafe { self.append_copy(from.cast(), address(to)?, bytes, true) }
    }

    unsafe fn download(&mut self, from: MemoryOffset<'_>, to: *mut u8, bytes: usize) -> Result<()> {
        // SAFETY: as the caller promises.
        unsafe { self.append_copy(address(from)?, to.cast(), bytes, true) }
    }

    fn mark(&mut self, _timed: bool) -> Result<Box<dyn hal::Event>> {
        // On an in-order list, Intel's driver leaves out a barrier whose event has been used before
        // and keeps no time. The event then comes with the end of the last command, with no fence
        // to bring that command's writes to the host, or never if that command was refused.
        let mut event = self.signal(true)?;
        event.earlier = std::mem::take(&mut self.loose_events);
        Ok(Box::new(event))
    }

    fn follow(&mut self, event: &dyn hal::Event) -> Result<()> {
        let mut event = hal::native::<Event>(event)?.handle.0;
        // SAFETY: the list of events has the one element that is claimed, which the caller holds.
        self.in_order(|api, list| unsafe {
            call!(api, zeCommandListAppendWaitOnEvents(list, 1, &mut event))
        })
    }

    fn share(&mut self) -> Result<NativeQueue> {
        if self.needs_barrier {
            self.close(null_mut())?;
        }
        self.shared = true;
        Ok(match &self.sink {
            Sink::List { handle, .. } => NativeQueue::LevelZeroList(handle.0.cast()),
            Sink::Queue(Batches { queue, ordinal, .. }) => {
                NativeQueue::LevelZeroQueue { queue: queue.0.cast(), ordinal: *ordinal }
            }
        })
    }

    fn is_shared(&self) -> bool {
        self.shared
    }
}

impl Drop for Queue {
    fn drop(&mut self) {
        if let Sink::List { handle, owned: true } = self.sink {
            // SAFETY: a queue is dropped only once its commands have finished.
            let _ = unsafe { call!(self.context.api, zeCommandListDestroy(handle.0)) };
        }
    }
}
