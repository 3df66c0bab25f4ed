//! How long a device takes to poll a word. Kernels have no portable clock, so the grid barrier's
//! time-outs are counts of polls.

use std::sync::OnceLock;
use std::time::Duration;

use crate::runtime::modules::Poll;
use crate::{Arg, Grid, Queue, Result};

/// A poll quicker than this comes from a CPU core's own cache, where other pollers cost nothing.
const OWN_CACHE_SECONDS: f64 = 20e-9;
/// The crowd that is timed has as many pollers as there can be groups of this size.
const CROWD_GROUP_SIZE: usize = 64;

/// A poll takes a lone poll's time, or the time to serve every poller once if that is longer.
#[derive(Clone, Copy, Debug)]
pub(super) struct Polling {
    /// From half a nanosecond on a CPU to a microsecond on a GPU.
    lone_seconds: f64,
    service_seconds: f64,
}

#[derive(Default)]
struct Measured(OnceLock<Polling>);

impl Polling {
    /// A context's first call waits for `queue`, and measures.
    pub(super) fn of(queue: &Queue) -> Result<Polling> {
        let known = queue.context().attachment::<Measured>();
        if let Some(&polling) = known.0.get() {
            return Ok(polling);
        }
        // A caller's queue may keep no time, so this has its own, with the device to itself.
        queue.finish()?;
        let queue = &queue.sibling()?;
        let crowd = queue.info().resident_groups(CROWD_GROUP_SIZE);
        let polling = Polling::measure(crowd, |pollers| poll_seconds(queue, pollers))?;
        Ok(*known.0.get_or_init(|| polling))
    }

    fn measure(crowd: usize, poll_seconds: impl Fn(usize) -> Result<f64>) -> Result<Polling> {
        let lone = Polling { lone_seconds: poll_seconds(1)?, service_seconds: 0.0 };
        if lone.is_in_own_cache() {
            return Ok(lone);
        }
        Ok(Polling { service_seconds: poll_seconds(crowd)? / crowd as f64, ..lone })
    }

    /// Whether the device is really a CPU.
    pub(super) fn is_in_own_cache(self) -> bool {
        self.lone_seconds < OWN_CACHE_SECONDS
    }

    /// The `crowding` of `xesync_grid_state`.
    pub(super) fn crowding(self) -> f32 {
        (self.service_seconds / self.lone_seconds) as f32
    }

    /// How many times as long a poll takes among so many `pollers`.
    pub(super) fn slowdown(self, pollers: usize) -> f64 {
        (f64::from(self.crowding()) * pollers as f64).max(1.0)
    }

    /// The polls that a lone poller makes in `time`, but at least a few.
    pub(super) fn polls(self, time: Duration) -> u32 {
        (time.as_secs_f64() / self.lone_seconds).max(16.0) as u32
    }

    /// The time after which a kernel's count of polls runs out.
    pub(super) fn longest_wait(self) -> Duration {
        Duration::from_secs_f64(self.lone_seconds * f64::from(u32::MAX))
    }
}

/// How long one poll takes while `pollers` groups poll the same word.
fn poll_seconds(queue: &Queue, pollers: usize) -> Result<f64> {
    let kernel = queue.context().builtin(&Poll.module(), "poll")?;
    let word = queue.zeros::<u32>(1)?;
    // A crowd's polls can take tens of microseconds each.
    let first_polls = if pollers == 1 { 1 << 12 } else { 1 << 6 };
    seconds_per_poll(first_polls, |polls| {
        let start = queue.timestamp()?;
        // SAFETY: the kernel reads the one word.
        unsafe {
            queue.launch(&kernel, Grid::new(pollers, 1), &[Arg::buffer(&word), Arg::value(polls)])
        }?;
        queue.timestamp()?.since(&start)
    })
}

/// Times ever more polls, until they outweigh what a launch costs with no polls at all. On a busy
/// machine that cost can be milliseconds, and would make a CPU's polls look like a GPU's.
fn seconds_per_poll(mut polls: u32, time: impl Fn(u32) -> Result<Duration>) -> Result<f64> {
    const SHORTEST: Duration = Duration::from_millis(1);
    const LONGEST: Duration = Duration::from_millis(50);
    const MOST_POLLS: u32 = 1 << 28;

    // The first launch may also finish the kernel's compilation.
    time(0)?;
    let mut overhead = Duration::ZERO;
    loop {
        // The least of three, since a busy machine only ever adds time.
        let mut least = Duration::MAX;
        for _ in 0..3 {
            overhead = overhead.max(time(0)?);
            least = least.min(time(polls)?);
        }
        if least >= (8 * overhead).clamp(SHORTEST, LONGEST) || polls >= MOST_POLLS {
            return Ok((least.as_secs_f64() / f64::from(polls)).max(1e-10));
        }
        polls *= 4;
    }
}

#[cfg(test)]
#[path = "../../../tests/internal/primitives/polling.rs"]
mod tests;
