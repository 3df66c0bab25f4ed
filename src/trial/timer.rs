//! Takes a benchmark's samples.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use crate::report::Timing;
use crate::{Queue, Result};

const FEWEST_SAMPLES: usize = 5;
const MOST_SAMPLES: usize = 31;
/// No further sample is begun after this long.
const BUDGET: Duration = Duration::from_secs(1);

/// Whether a queue's benchmarks make a single call.
#[derive(Default)]
struct Once(AtomicBool);

/// Runs `benchmark`. If it `is_once`, that makes a single call, with no warm-up.
#[cfg(feature = "cli")]
pub(crate) fn sampled<T>(queue: &Queue, is_once: bool, benchmark: impl FnOnce() -> T) -> T {
    queue.attachment::<Once>().0.store(is_once, Ordering::Relaxed);
    let outcome = benchmark();
    queue.attachment::<Once>().0.store(false, Ordering::Relaxed);
    outcome
}

fn is_once(queue: &Queue) -> bool {
    queue.attachment::<Once>().0.load(Ordering::Relaxed)
}

/// What one sample does.
#[derive(Clone, Copy)]
pub(crate) struct Batch {
    /// In each call.
    pub items: usize,
    pub calls: usize,
}

impl Batch {
    /// One call if it is long. Short ones are timed 100 at a time, as a busy program makes them.
    pub(crate) fn new(queue: &Queue, items: usize) -> Batch {
        Batch { items, calls: if items <= 1 << 20 && !is_once(queue) { 100 } else { 1 } }
    }

    /// Times `call(state, i)` for each call `i` of the batch. `prepare` comes first, untimed.
    pub(crate) fn time<S>(
        self,
        queue: &Queue,
        state: &mut S,
        prepare: impl Fn(&mut S) -> Result<()>,
        call: impl Fn(&mut S, usize) -> Result<()>,
    ) -> Result<Timing> {
        let mut sample = || -> Result<f64> {
            prepare(state)?;
            queue.wait()?;
            let start = queue.timestamp()?;
            (0..self.calls).try_for_each(|index| call(state, index))?;
            Ok(queue.timestamp()?.since(&start)?.as_secs_f64() / self.calls as f64)
        };
        let mut seconds = vec![sample()?];
        if !is_once(queue) {
            // That one was only to warm up.
            seconds.clear();
            let begun = Instant::now();
            let wanted = || if begun.elapsed() < BUDGET { MOST_SAMPLES } else { FEWEST_SAMPLES };
            while seconds.len() < wanted() {
                seconds.push(sample()?);
            }
        }
        seconds.sort_by(f64::total_cmp);
        // A driver that runs nothing reports no time, and JSON has no infinity.
        let median = seconds[seconds.len() / 2].max(1e-12);
        Ok(Timing {
            items: self.items as u64,
            samples: seconds.len(),
            calls_per_sample: self.calls,
            median_seconds: median,
            min_seconds: seconds[0],
            max_seconds: seconds[seconds.len() - 1],
            items_per_second: self.items as f64 / median,
            copy_share: None,
        })
    }

    /// Adds to `timing` its share of a copy's bandwidth, for a call that reads and writes
    /// `traffic` bytes for each item.
    pub(crate) fn beside_copy(
        self,
        queue: &Queue,
        timing: Timing,
        traffic: usize,
    ) -> Result<Timing> {
        let len = self.items * traffic / 2;
        let mut buffers = (queue.zeros::<u8>(len)?, queue.zeros::<u8>(len)?);
        let copy =
            self.time(queue, &mut buffers, |_| Ok(()), |(from, to), _| queue.copy(&*from, to))?;
        Ok(Timing { copy_share: Some(copy.median_seconds / timing.median_seconds), ..timing })
    }
}
