//! The command lists through which work reaches a caller's command queue.

use std::collections::VecDeque;
use std::ptr::null_mut;
use std::sync::Arc;
use std::time::Duration;

use level_zero_sys as ze;

use super::api::{Handle, waited};
use super::context::Context;
use crate::{Error, Result};

/// A fence is signalled a little after the last event of its list, which the caller has seen.
const FENCE_LAG: Duration = Duration::from_secs(1);

/// Beyond this many, lists that have run are destroyed.
const KEPT_BATCHES: usize = 32;

/// Lists for one queue, which are used again once their fences say that they have run.
pub(super) struct Batches {
    pub queue: Handle<ze::_ze_command_queue_handle_t>,
    pub ordinal: u32,
    running: VecDeque<Batch>,
    context: Arc<Context>,
}

struct Batch {
    list: Handle<ze::_ze_command_list_handle_t>,
    fence: Handle<ze::_ze_fence_handle_t>,
    api: &'static ze::Loader,
}

impl Batches {
    pub(super) fn new(
        context: &Arc<Context>,
        queue: ze::ze_command_queue_handle_t,
        ordinal: u32,
    ) -> Batches {
        let (queue, context) = (Handle(queue), context.clone());
        Batches { queue, ordinal, running: VecDeque::new(), context }
    }

    /// Has `record` fill an empty list, and executes that.
    pub(super) fn execute(
        &mut self,
        record: impl FnOnce(ze::ze_command_list_handle_t) -> Result<()>,
    ) -> Result<()> {
        let batch = self.empty_batch()?;
        let (api, mut list) = (self.context.api, batch.list.0);
        record(list)?;
        // SAFETY: the list is ours alone, and the fence is the queue's and not signalled.
        unsafe {
            call!(api, zeCommandListClose(list))?;
            call!(api, zeCommandQueueExecuteCommandLists(self.queue.0, 1, &mut list, batch.fence.0))
        }?;
        self.running.push_back(batch);
        Ok(())
    }

    /// The oldest, if it has run.
    fn take_finished(&mut self) -> Result<Option<Batch>> {
        match self.running.front() {
            Some(batch) if batch.wait(Duration::ZERO)? => Ok(self.running.pop_front()),
            _ => Ok(None),
        }
    }

    fn empty_batch(&mut self) -> Result<Batch> {
        while self.running.len() > KEPT_BATCHES && self.take_finished()?.is_some() {}
        let Some(batch) = self.take_finished()? else {
            return self.create();
        };
        // SAFETY: the device has finished with both.
        unsafe {
            call!(batch.api, zeCommandListReset(batch.list.0))?;
            call!(batch.api, zeFenceReset(batch.fence.0))
        }?;
        Ok(batch)
    }

    fn create(&self) -> Result<Batch> {
        let list = ze::ze_command_list_desc_t {
            stype: ze::ZE_STRUCTURE_TYPE_COMMAND_LIST_DESC,
            commandQueueGroupOrdinal: self.ordinal,
            ..Default::default()
        };
        let fence =
            ze::ze_fence_desc_t { stype: ze::ZE_STRUCTURE_TYPE_FENCE_DESC, ..Default::default() };
        let (api, context, device) =
            (self.context.api, self.context.handle.0, self.context.device.handle.0);
        let mut batch = Batch { list: Handle(null_mut()), fence: Handle(null_mut()), api };
        // SAFETY: the handles are live, and the descriptors are complete.
        unsafe {
            call!(api, zeCommandListCreate(context, device, &list, &mut batch.list.0))?;
            call!(api, zeFenceCreate(self.queue.0, &fence, &mut batch.fence.0))
        }?;
        Ok(batch)
    }
}

impl Drop for Batches {
    fn drop(&mut self) {
        while let Some(batch) = self.running.pop_front() {
            let has_run = batch.wait(FENCE_LAG).or_else(|_| batch.wait(FENCE_LAG));
            if !matches!(has_run, Ok(true) | Err(Error::DeviceLost)) {
                // The device may still read these lists.
                std::mem::forget((batch, std::mem::take(&mut self.running), self.context.clone()));
            }
        }
    }
}

impl Batch {
    fn wait(&self, timeout: Duration) -> Result<bool> {
        // SAFETY: the fence is live.
        waited(
            "zeFenceHostSynchronize",
            &self.api.zeFenceHostSynchronize,
            timeout,
            |wait, time| unsafe { wait(self.fence.0, time) },
        )
    }
}

impl Drop for Batch {
    fn drop(&mut self) {
        // SAFETY: a batch is dropped only if it was never executed, or has run.
        unsafe {
            if !self.fence.0.is_null() {
                let _ = call!(self.api, zeFenceDestroy(self.fence.0));
            }
            if !self.list.0.is_null() {
                let _ = call!(self.api, zeCommandListDestroy(self.list.0));
            }
        }
    }
}
