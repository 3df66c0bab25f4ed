//! The host's side of `xesync/grid_barrier.h`.

use std::sync::OnceLock;
use std::time::Duration;

use crate::runtime::embedded::Specialised;
use crate::{Arg, Buffer, Error, Grid, Kernel, Queue, Result};

// The words of `xesync_grid_state`.
const STATE_WORDS: usize = 96;
const SETTINGS: std::ops::Range<usize> = 0..3;
const TIMED_OUT: usize = 3;
const LAST_MEMBERS: usize = 4;

/// Under the 640 ms that Intel's xe driver gives a kernel to yield.
const DEFAULT_TIMEOUT: Duration = Duration::from_millis(500);

/// A poll quicker than this comes from a CPU's own cache. There a group starts only when the
/// operating system wakes its thread, which takes far longer than a GPU's dispatch.
const CPU_POLL_SECONDS: f64 = 20e-9;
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
    state: Buffer<u32>,
    poll_seconds: f64,
    timeout: Duration,
    max_groups: usize,
    /// Whether launches have more groups than can run at once.
    is_crowded: bool,
    /// What the state's first words hold, if that is known.
    settings: Option<[u32; 3]>,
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
        Ok(GridBarrier {
            queue: queue.clone(),
            state: queue.zeros(STATE_WORDS)?,
            poll_seconds: poll_seconds(queue)?,
            timeout: DEFAULT_TIMEOUT,
            max_groups: usize::MAX,
            is_crowded: false,
            settings: None,
        })
    }

    /// Sets roughly how long a group waits at one barrier before it gives up: at first, half a
    /// second. The device counts polls, which are slower when many groups wait, and gives up
    /// after 2³² of them at the latest: seconds on a CPU, and half an hour on a GPU.
    pub fn set_timeout(&mut self, timeout: Duration) {
        self.timeout = timeout;
    }

    /// Launches no more than `groups` groups from now on, and at least one.
    pub fn set_max_groups(&mut self, groups: usize) {
        self.max_groups = groups.max(1);
    }

    /// From now on, launches three times the groups that fit, so that the roll call turns some away.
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
        self.configure(cooperative)?;

        let groups = if cooperative { most.min(promised) } else { most };
        let grid = Grid::new(groups, group_size);
        let grid = if cooperative { grid.cooperative() } else { grid };
        // SAFETY: as the caller promises.
        unsafe { self.queue.launch(kernel, grid, &self.with_state(args)) }?;
        Ok(GridLaunch { groups, cooperative })
    }

    /// Launches with a roll call even if the driver promises that groups run at once, and returns
    /// how many it promises.
    ///
    /// # Safety
    ///
    /// As for [`launch`](Self::launch).
    pub(crate) unsafe fn discover(
        &mut self,
        kernel: &Kernel,
        group_size: usize,
        args: &[Arg<'_>],
    ) -> Result<usize> {
        self.configure(false)?;
        let (grid, args) =
            (Grid::new(self.max_groups(group_size), group_size), self.with_state(args));
        // SAFETY: as the caller promises.
        unsafe { self.queue.launch(kernel, grid, &args) }?;
        self.queue.cooperative_groups(kernel, group_size, &args)
    }

    /// Waits for the queue, and returns how many groups took part in the last launch.
    ///
    /// If any launch since the last wait had a group missing at a barrier, this gives
    /// [`Error::BarrierTimeout`], and the barrier is fit for use again.
    pub fn wait(&mut self) -> Result<usize> {
        let state = self.queue.read(&self.state)?;
        if state[TIMED_OUT] != 0 {
            self.settings = None;
            self.queue.fill_words(&mut self.state, 0)?;
            return Err(Error::BarrierTimeout(
                self.timeout.min(Duration::from_secs_f64(self.poll_seconds * f64::from(u32::MAX))),
            ));
        }
        Ok(state[LAST_MEMBERS] as usize)
    }

    fn with_state<'a>(&'a self, args: &[Arg<'a>]) -> Vec<Arg<'a>> {
        [&[Arg::buffer(&self.state)], args].concat()
    }

    fn configure(&mut self, cooperative: bool) -> Result<()> {
        let polls = |time: Duration| (time.as_secs_f64() / self.poll_seconds).max(16.0) as u32;
        let quiet = if self.poll_seconds < CPU_POLL_SECONDS { CPU_QUIET } else { GPU_QUIET };
        // The others wait for the first group to close the roll, so that must not look missing.
        let settings = [cooperative.into(), polls(quiet), polls(self.timeout.max(4 * quiet))];
        if self.settings != Some(settings) {
            self.settings = None;
            self.queue.write(&settings, self.state.slice_mut(SETTINGS)?)?;
            self.settings = Some(settings);
        }
        Ok(())
    }
}

#[derive(Default)]
struct PollSeconds(OnceLock<f64>);

/// How long one atomic load takes, from half a nanosecond on a CPU to a microsecond on a GPU.
/// Kernels have no portable clock, so their time-outs are counts of these.
fn poll_seconds(queue: &Queue) -> Result<f64> {
    const LONG_ENOUGH: Duration = Duration::from_millis(1);
    const MOST_POLLS: u32 = 1 << 24;

    let known = queue.context().attachment::<PollSeconds>();
    if let Some(&seconds) = known.0.get() {
        return Ok(seconds);
    }
    // A caller's queue may keep no time, so this has its own, with the device to itself.
    queue.wait()?;
    let queue = &queue.sibling()?;
    let kernel = queue.context().builtin(&Specialised::new("poll", &[]), "poll")?;
    let word = queue.zeros::<u32>(1)?;
    let time = |polls: u32| {
        let start = queue.timestamp()?;
        // SAFETY: the kernel reads the one word.
        unsafe {
            queue.launch(&kernel, Grid::new(1, 1), &[Arg::buffer(&word), Arg::value(polls)])
        }?;
        queue.timestamp()?.since(&start)
    };
    let mut polls = 1 << 12;
    loop {
        // The least of three, since a busy machine only ever adds time.
        let least = time(polls)?.min(time(polls)?).min(time(polls)?);
        if least >= LONG_ENOUGH || polls >= MOST_POLLS {
            let seconds = (least.as_secs_f64() / f64::from(polls)).max(1e-10);
            return Ok(*known.0.get_or_init(|| seconds));
        }
        polls *= 8;
    }
}
