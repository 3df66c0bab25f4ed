//! The host's side of `xesync/grid_barrier.h`.

#[cfg(feature = "check")]
mod bench;
#[cfg(feature = "check")]
pub(crate) mod check;
mod polling;

use std::time::Duration;

use super::Primitive;
use crate::runtime::Alarm;
use crate::{Arg, Buffer, Error, Grid, Kernel, Queue, Result};
use polling::Polling;

pub(super) const PRIMITIVE: Primitive = Primitive {
    tunables: &[],
    #[cfg(feature = "check")]
    trials: check::TRIALS,
};

// The words of `xesync_grid_state`.
const STATE_WORDS: usize = 96;
const SETTINGS: std::ops::Range<usize> = 0..3;
const TIMED_OUT: usize = 3;
const LAST_MEMBERS: usize = 4;
const CROWDING: usize = 5;

/// Under the 640 ms that Intel's xe driver gives a kernel to yield.
const DEFAULT_TIMEOUT: Duration = Duration::from_millis(500);

/// How long the roll call waits for one more group. On a CPU a group starts only when the operating
/// system wakes its thread, which takes far longer than a GPU's dispatch.
const CPU_QUIET: Duration = Duration::from_millis(30);
const GPU_QUIET: Duration = Duration::from_micros(20);

/// Launches kernels that use the grid barrier of `xesync/grid_barrier.h`, and holds its state.
///
/// One barrier serves any number of launches and kernels, one after another. Where the driver has
/// a useful cooperative launch, all launched groups take part. Elsewhere (Arc A-series, OpenCL)
/// each launch finds out which groups really run at once, and the rest leave.
///
/// ```
/// use xesync::{Arg, GridBarrier, Module, Queue};
///
/// let source = r#"
///     #include "xesync/grid_barrier.h"
///     kernel void census(global xesync_grid_state *state, global uint *counts) {
///         local xesync_grid_storage storage;
///         const xesync_grid grid = xesync_grid_join(state, &storage);
///         if (!grid.member)
///             return;
///         xesync_device_add(counts, 1);
///         if (xesync_grid_sync(grid) && grid.group == 0 && get_local_id(0) == 0)
///             counts[1] = xesync_device_load(counts);
///     }"#;
/// # let folder = tempfile::tempdir().unwrap();
/// # let file = |name: &str| folder.path().join(name);
/// # std::fs::write(file("own.cl"), source).unwrap();
/// # xesync::build::Kernels::new(file("own.cl")).build_into(&folder)?;
/// # let spirv = std::fs::read(file("own.spv")).unwrap();
/// # let code = xesync::KernelCode::new("own", &spirv, source);
/// // `code` is that source, from `include_kernels!`.
/// let queue = Queue::open()?;
/// let kernel = Module::load(queue.context(), code)?.kernel("census")?;
/// let counts = queue.zeros::<u32>(2)?;
/// let mut barrier = GridBarrier::new(&queue)?;
/// # barrier.set_timeout(std::time::Duration::from_secs(30));
/// // SAFETY: the kernel touches the two counts.
/// unsafe { barrier.launch(&kernel, 64, &[Arg::buffer(&counts)]) }?;
/// let groups = barrier.wait()?;
/// assert_eq!(queue.read(&counts)?[1] as usize, 64 * groups);
/// # Ok::<(), xesync::Error>(())
/// ```
#[derive(Debug)]
pub struct GridBarrier {
    queue: Queue,
    state: State,
    polling: Polling,
    timeout: Duration,
    max_groups: usize,
    /// Whether launches have more groups than can run at once.
    is_crowded: bool,
}

/// An `xesync_grid_state`. A time-out leaves it with half-finished counts, so it is then replaced.
#[derive(Debug)]
struct State {
    words: Buffer<u32>,
    timed_out: Alarm,
    /// What the first words hold, if that is known.
    settings: Option<[u32; 3]>,
}

impl State {
    fn new(queue: &Queue, polling: Polling) -> Result<State> {
        let mut words = [0; STATE_WORDS];
        words[CROWDING] = polling.crowding().to_bits();
        let words = queue.upload(&words)?;
        Ok(State { timed_out: Alarm::new(words.slice(TIMED_OUT..)?), words, settings: None })
    }
}

/// How a kernel with a grid barrier was launched.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct GridLaunch {
    /// The groups launched. No more than these take part.
    pub groups: usize,
    /// Whether the driver promises that all of them do.
    pub cooperative: bool,
}

impl GridBarrier {
    /// A barrier for launches on `queue`. A context's first one waits for the queue, to measure
    /// how fast the device polls.
    pub fn new(queue: &Queue) -> Result<GridBarrier> {
        let polling = Polling::of(queue)?;
        Ok(GridBarrier {
            queue: queue.clone(),
            state: State::new(queue, polling)?,
            polling,
            timeout: DEFAULT_TIMEOUT,
            max_groups: usize::MAX,
            is_crowded: false,
        })
    }

    /// Sets roughly how long a group waits at one barrier before it gives up: at first, half a
    /// second. The device counts polls, weighted by how many groups are waiting, and gives up
    /// after 2³² of them at the latest: seconds on a CPU, and half an hour on a GPU.
    pub fn set_timeout(&mut self, timeout: Duration) {
        self.timeout = timeout;
    }

    /// Launches no more than `groups` groups from now on, and at least one.
    pub fn set_max_groups(&mut self, groups: usize) {
        self.max_groups = groups.max(1);
    }

    /// From now on, launches three times the groups that fit, so that the roll call turns some away.
    #[cfg(feature = "check")]
    pub(crate) fn crowd(&mut self) {
        self.is_crowded = true;
    }

    /// The most groups that a launch can have, for sizing buffers.
    pub fn max_groups(&self, group_size: usize) -> usize {
        let resident = self.queue.info().resident_groups(group_size);
        self.max_groups.min(if self.is_crowded { 3 * resident } else { resident })
    }

    /// Enqueues `kernel` with as many groups as can take part. Its first parameter is the
    /// barrier's state, and `args` are the others.
    ///
    /// If a group is missing at a barrier, the launch's results are void, and the next call that
    /// waits for it gives [`Error::BarrierTimeout`]. After that the barrier is fit for use again.
    ///
    /// # Safety
    ///
    /// As for [`Queue::launch`], with any number of groups up to [`max_groups`](Self::max_groups).
    pub unsafe fn launch(
        &mut self,
        kernel: &Kernel,
        group_size: usize,
        args: &[Arg<'_>],
    ) -> Result<GridLaunch> {
        let most = self.max_groups(group_size);
        let promised = self.queue.cooperative_groups(kernel, group_size, &self.with_state(args))?;
        // Arc A-series drivers promise one group, however many would fit.
        let cooperative = promised >= 2 && !self.is_crowded;

        let groups = if cooperative { most.min(promised) } else { most };
        // SAFETY: as the caller promises.
        unsafe { self.enqueue(kernel, groups, group_size, cooperative, args) }?;
        Ok(GridLaunch { groups, cooperative })
    }

    /// Launches with a roll call even if the driver promises that groups run at once, and returns
    /// how many it promises.
    ///
    /// # Safety
    ///
    /// As for [`launch`](Self::launch).
    #[cfg(feature = "check")]
    pub(crate) unsafe fn discover(
        &mut self,
        kernel: &Kernel,
        group_size: usize,
        args: &[Arg<'_>],
    ) -> Result<usize> {
        // SAFETY: as the caller promises.
        unsafe { self.enqueue(kernel, self.max_groups(group_size), group_size, false, args) }?;
        self.queue.cooperative_groups(kernel, group_size, &self.with_state(args))
    }

    /// Waits for the queue, and returns how many groups took part in the last launch.
    ///
    /// If a group has been missing at a barrier, this gives [`Error::BarrierTimeout`], even if the
    /// queue has just done so. Each time-out is forgotten after this call, or at the first launch
    /// after the queue has reported it.
    pub fn wait(&mut self) -> Result<usize> {
        let words = self.queue.read(&self.state.words);
        if self.state.timed_out.is_reported() {
            // A wait that failed for another reason may not have seen the last launch's end.
            if matches!(words, Ok(_) | Err(Error::BarrierTimeout(_))) {
                self.state.timed_out.dismiss();
            }
            self.state = State::new(&self.queue, self.polling)?;
            return Err(words.err().unwrap_or_else(|| self.timeout_error()));
        }
        Ok(words?[LAST_MEMBERS] as usize)
    }

    fn timeout_error(&self) -> Error {
        Error::BarrierTimeout(self.timeout.min(self.polling.longest_wait()))
    }

    fn with_state<'a>(&'a self, args: &[Arg<'a>]) -> Vec<Arg<'a>> {
        [&[Arg::buffer(&self.state.words)], args].concat()
    }

    /// # Safety
    ///
    /// As for [`launch`](Self::launch).
    unsafe fn enqueue(
        &mut self,
        kernel: &Kernel,
        groups: usize,
        group_size: usize,
        cooperative: bool,
        args: &[Arg<'_>],
    ) -> Result<()> {
        if self.state.timed_out.is_reported() {
            self.state = State::new(&self.queue, self.polling)?;
        }
        self.configure(groups, cooperative)?;
        let grid = Grid::new(groups, group_size);
        let grid = if cooperative { grid.cooperative() } else { grid };
        let alarm = Some((&self.state.timed_out, self.timeout_error()));
        // SAFETY: as the caller promises.
        unsafe { self.queue.launch_with_alarm(kernel, grid, &self.with_state(args), alarm) }
    }

    fn configure(&mut self, groups: usize, cooperative: bool) -> Result<()> {
        let quiet = if self.polling.is_in_own_cache() { CPU_QUIET } else { GPU_QUIET };
        // The others wait for the first group to close the roll, so that must not look missing.
        // Its polls are as slow as theirs.
        let timeout = self.timeout.max(quiet.mul_f64(4.0 * self.polling.slowdown(groups)));
        let settings = [cooperative.into(), self.polling.polls(quiet), self.polling.polls(timeout)];
        let state = &mut self.state;
        if state.settings != Some(settings) {
            state.settings = None;
            self.queue.write(&settings, state.words.slice_mut(SETTINGS)?)?;
            state.settings = Some(settings);
        }
        Ok(())
    }
}
