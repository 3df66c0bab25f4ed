//! OpenCL events.

use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use cl3::event::{self, CL_COMPLETE};
use cl3::types::{cl_event, cl_int};

use super::api::{Owned, failed};
use crate::runtime::{hal, lock};
use crate::{Error, Result};

/// A wait polls for this long, which covers short kernels.
const BUSY_WAIT: Duration = Duration::from_micros(200);

pub(super) struct Event(Arc<Shared>);

struct Shared {
    handle: Owned,
    waiter: Mutex<Waiter>,
    waiter_ended: Condvar,
}

/// The thread that waits for an event. All waits share one, since a hung device never lets it go.
#[derive(Clone, Copy, PartialEq)]
enum Waiter {
    Absent,
    Waiting,
    Ended(Result<(), cl_int>),
}

impl Event {
    pub(super) fn new(handle: Owned) -> Event {
        let (waiter, waiter_ended) = (Mutex::new(Waiter::Absent), Condvar::new());
        Event(Arc::new(Shared { handle, waiter, waiter_ended }))
    }

    pub(super) fn raw(&self) -> cl_event {
        self.0.handle.raw
    }

    fn has_happened(&self) -> Result<bool> {
        let status = event::get_event_info(self.raw(), event::CL_EVENT_COMMAND_EXECUTION_STATUS);
        match status.map_err(failed("clGetEventInfo"))?.to_int() {
            // Once a command has been terminated, OpenCL promises nothing more of its context.
            ..0 => Err(Error::DeviceLost),
            status => Ok(status == CL_COMPLETE),
        }
    }

    /// OpenCL's own wait has no time-out, so another thread makes it. Polling would not do:
    /// Intel's CPU runtime leaves one core to the thread that waits, and its GPU driver looks for
    /// a reset only in a wait.
    fn block(&self, timeout: Duration) -> Result<bool> {
        let mut waiter = lock(&self.0.waiter);
        if *waiter != Waiter::Waiting {
            let shared = self.0.clone();
            let wait = move || {
                let outcome = event::wait_for_events(&[shared.handle.raw]);
                *lock(&shared.waiter) = Waiter::Ended(outcome);
                shared.waiter_ended.notify_all();
            };
            (thread::Builder::new().name("xesync-wait".into()).spawn(wait))
                .map_err(|_| Error::OutOfMemory { call: "starting a thread" })?;
            *waiter = Waiter::Waiting;
        }
        let is_waiting = |waiter: &mut Waiter| *waiter == Waiter::Waiting;
        let woken = self.0.waiter_ended.wait_timeout_while(waiter, timeout, is_waiting);
        let waiter = *woken.unwrap_or_else(PoisonError::into_inner).0;
        match waiter {
            Waiter::Ended(Ok(())) => Ok(true),
            // The event's own status says more than the wait's.
            Waiter::Ended(Err(code)) => {
                self.has_happened().and(Err(failed("clWaitForEvents")(code)))
            }
            Waiter::Absent | Waiter::Waiting => self.has_happened(),
        }
    }

    fn nanoseconds(&self) -> Result<u64> {
        let time = event::get_event_profiling_info(self.raw(), event::CL_PROFILING_COMMAND_END);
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
