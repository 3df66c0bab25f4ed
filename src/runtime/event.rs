//! Points in a queue's work, and the device's time between them.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use super::alarm::Readings;
use super::context::Core;
use super::hal;
use crate::{Error, Result};

/// A point in a queue's work, from [`Queue::timestamp`](super::Queue::timestamp).
///
/// ```
/// let queue = xesync::Queue::open()?;
/// let start = queue.timestamp()?;
/// let _zeros = queue.zeros::<u32>(1 << 20)?;
/// println!("{:?}", queue.timestamp()?.since(&start)?);
/// # Ok::<(), xesync::Error>(())
/// ```
#[derive(Clone)]
pub struct Event {
    pub(super) hal: Arc<dyn hal::Event>,
    /// Where its time is read: `hal`, or an event shortly before that.
    pub(super) clock: Arc<dyn hal::Event>,
    pub(super) context: Arc<Core>,
    /// The readings of kernels' alarms that were enqueued before it.
    pub(super) readings: Readings,
    pub(super) timeout: Duration,
    /// Shared with its queue.
    pub(super) last_wait_timed_out: Arc<AtomicBool>,
}

impl Event {
    /// Whether all work before it has finished. On OpenCL, only a wait finds a lost device.
    pub fn is_complete(&self) -> Result<bool> {
        if !self.happens_within(Duration::ZERO)? {
            return Ok(false);
        }
        // SAFETY: the event has happened.
        unsafe { self.readings.report() }.map(|()| true)
    }

    /// Waits for all work before it, at most for the time-out that its queue had.
    pub fn wait(&self) -> Result<()> {
        self.finish()?;
        // SAFETY: the event has happened.
        unsafe { self.readings.report() }
    }

    /// Waits, and reports no kernel's error.
    pub(super) fn finish(&self) -> Result<()> {
        let happened = self.happens_within(self.timeout)?;
        self.last_wait_timed_out.store(!happened, Ordering::Relaxed);
        if happened { Ok(()) } else { Err(Error::Timeout(self.timeout)) }
    }

    fn happens_within(&self, timeout: Duration) -> Result<bool> {
        self.context.guard(|| match self.hal.wait(timeout)? {
            false if self.context.hal.is_lost() => Err(Error::DeviceLost),
            happened => Ok(happened),
        })
    }

    /// Waits for both events, and gives the time between them by the device's clock.
    ///
    /// Some Intel clocks wrap after about three minutes, so time longer work on the host.
    pub fn since(&self, earlier: &Event) -> Result<Duration> {
        self.context.check_same(&earlier.context)?;
        earlier.wait()?;
        self.wait()?;
        self.context.guard(|| self.clock.since(&*earlier.clock))
    }
}

impl fmt::Debug for Event {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Event").finish_non_exhaustive()
    }
}
