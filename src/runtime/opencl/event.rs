//! OpenCL events.

use std::sync::Arc;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use cl3::event::{self, CL_COMPLETE};

use super::{Owned, failed};
use crate::runtime::hal;
use crate::{Error, Result};

/// A wait polls for this long, which covers short kernels.
const BUSY_WAIT: Duration = Duration::from_micros(200);

pub(super) struct Event(pub Arc<Owned>);

impl Event {
    fn has_happened(&self) -> Result<bool> {
        let status = event::get_event_info(self.0.raw, event::CL_EVENT_COMMAND_EXECUTION_STATUS);
        match status.map_err(failed("clGetEventInfo"))?.to_int() {
            code if code < 0 => Err(failed("a command on the device")(code)),
            status => Ok(status == CL_COMPLETE),
        }
    }

    /// OpenCL's own wait has no time-out, so another thread makes it. Polling would not do:
    /// Intel's CPU runtime leaves one core to the thread that waits.
    fn block(&self, timeout: Duration) -> Result<bool> {
        let (sender, receiver) = mpsc::channel();
        let event = self.0.clone();
        let waiter = move || sender.send(event::wait_for_events(&[event.raw]));
        (thread::Builder::new().name("xesync-wait".into()).spawn(waiter))
            .map_err(|_| Error::OutOfMemory { call: "starting a thread" })?;
        match receiver.recv_timeout(timeout) {
            Ok(Ok(())) => Ok(true),
            // The event's own status says more than the wait's.
            Ok(Err(code)) => self.has_happened().and(Err(failed("clWaitForEvents")(code))),
            Err(RecvTimeoutError::Timeout | RecvTimeoutError::Disconnected) => self.has_happened(),
        }
    }

    fn nanoseconds(&self) -> Result<u64> {
        let time = event::get_event_profiling_info(self.0.raw, event::CL_PROFILING_COMMAND_END);
        Ok(time.map_err(failed("clGetEventProfilingInfo"))?.to_ulong())
    }
}

impl hal::Event for Event {
    fn wait(&self, timeout: Duration) -> Result<bool> {
        let start = Instant::now();
        while !self.has_happened()? {
            match start.elapsed() {
                waited if waited >= timeout => return Ok(false),
                waited if waited >= BUSY_WAIT => return self.block(timeout - waited),
                _ => thread::yield_now(),
            }
        }
        Ok(true)
    }

    fn since(&self, earlier: &dyn hal::Event) -> Result<Duration> {
        let start = hal::native::<Event>(earlier)?.nanoseconds()?;
        Ok(Duration::from_nanos(self.nanoseconds()?.saturating_sub(start)))
    }
}
