//! Level Zero events, which are reused because creating a pool of them is slow.

use std::ptr::null_mut;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use level_zero_sys as ze;

use super::api::{Handle, waited};
use super::context::Context;
use crate::Result;
use crate::runtime::{hal, lock};

const EVENTS_PER_POOL: u32 = 64;

/// A growing stock of events of one kind.
pub(super) struct Events {
    timed: bool,
    stock: Mutex<Stock>,
    context: Arc<Context>,
}

#[derive(Default)]
struct Stock {
    pools: Vec<Handle<ze::_ze_event_pool_handle_t>>,
    left_in_last_pool: u32,
    free: Vec<Handle<ze::_ze_event_handle_t>>,
}

pub(super) struct Event {
    pub handle: Handle<ze::_ze_event_handle_t>,
    /// Events that are free for other use once this one has happened.
    pub earlier: Vec<Event>,
    home: Arc<Events>,
}

impl Events {
    pub(super) fn new(context: &Arc<Context>, timed: bool) -> Arc<Events> {
        Arc::new(Events { timed, stock: Mutex::default(), context: context.clone() })
    }

    /// An event that is not signalled.
    pub(super) fn take(self: &Arc<Self>) -> Result<Event> {
        let wrap = |handle| Event { handle, earlier: Vec::new(), home: self.clone() };
        let mut stock = lock(&self.stock);
        let Some(handle) = stock.free.pop() else {
            return self.create_event(&mut stock).map(wrap);
        };
        drop(stock);
        let event = wrap(handle);
        // SAFETY: it was free, so no unfinished command refers to it.
        unsafe { call!(self.context.api, zeEventHostReset(handle.0)) }?;
        Ok(event)
    }

    fn create_event(&self, stock: &mut Stock) -> Result<Handle<ze::_ze_event_handle_t>> {
        let pool = match stock.pools.last() {
            Some(&pool) if stock.left_in_last_pool > 0 => pool,
            _ => {
                let pool = self.create_pool()?;
                stock.pools.push(pool);
                stock.left_in_last_pool = EVENTS_PER_POOL;
                pool
            }
        };
        let descriptor = ze::ze_event_desc_t {
            stype: ze::ZE_STRUCTURE_TYPE_EVENT_DESC,
            index: EVENTS_PER_POOL - stock.left_in_last_pool,
            // Flushes the device's caches, so that the host sees what was copied to it.
            signal: ze::ZE_EVENT_SCOPE_FLAG_HOST,
            wait: ze::ZE_EVENT_SCOPE_FLAG_DEVICE,
            ..Default::default()
        };
        let mut event = null_mut();
        // SAFETY: the pool is live, and no other event has this index in it.
        unsafe { call!(self.context.api, zeEventCreate(pool.0, &descriptor, &mut event)) }?;
        stock.left_in_last_pool -= 1;
        Ok(Handle(event))
    }

    fn create_pool(&self) -> Result<Handle<ze::_ze_event_pool_handle_t>> {
        let timestamps = if self.timed { ze::ZE_EVENT_POOL_FLAG_KERNEL_TIMESTAMP } else { 0 };
        let descriptor = ze::ze_event_pool_desc_t {
            stype: ze::ZE_STRUCTURE_TYPE_EVENT_POOL_DESC,
            flags: ze::ZE_EVENT_POOL_FLAG_HOST_VISIBLE | timestamps,
            count: EVENTS_PER_POOL,
            ..Default::default()
        };
        let (context, mut device) = (self.context.handle.0, self.context.device.handle.0);
        let mut pool = null_mut();
        // SAFETY: the list of devices has the one element that is claimed.
        unsafe {
            call!(
                self.context.api,
                zeEventPoolCreate(context, &descriptor, 1, &mut device, &mut pool)
            )
        }?;
        Ok(Handle(pool))
    }
}

impl Drop for Events {
    fn drop(&mut self) {
        let (api, stock) = (self.context.api, lock(&self.stock));
        // SAFETY: each event in use holds the stock, so all are free, and they go before the pools.
        unsafe {
            for event in &stock.free {
                let _ = call!(api, zeEventDestroy(event.0));
            }
            for pool in &stock.pools {
                let _ = call!(api, zeEventPoolDestroy(pool.0));
            }
        }
    }
}

impl Event {
    fn ticks(&self) -> Result<u64> {
        let mut times = ze::ze_kernel_timestamp_result_t::default();
        // SAFETY: the event is live, and the pointer is to room of the right type.
        unsafe {
            call!(self.home.context.api, zeEventQueryKernelTimestamp(self.handle.0, &mut times))
        }?;
        Ok(times.global.kernelEnd)
    }
}

impl hal::Event for Event {
    fn wait(&self, timeout: Duration) -> Result<bool> {
        let function = &self.home.context.api.zeEventHostSynchronize;
        // SAFETY: the event is live, and any number of threads may wait on it.
        waited("zeEventHostSynchronize", function, timeout, |wait, time| unsafe {
            wait(self.handle.0, time)
        })
    }

    fn since(&self, earlier: &dyn hal::Event) -> Result<Duration> {
        let earlier = hal::native::<Event>(earlier)?;
        Ok(self.home.context.device.clock.between(earlier.ticks()?, self.ticks()?))
    }
}

impl Drop for Event {
    fn drop(&mut self) {
        lock(&self.home.stock).free.push(self.handle);
    }
}
