//! The host's side of `spirv/litmus/harness.h`: one launch in, its final states out.

use std::time::{Duration, Instant};

use super::plan::{
    GLOBAL_WORDS, LaunchPlan, Limits, MAX_INSTANCES, MAX_TEAMS, SCRATCH_WORDS, TestShape,
};
use super::stress::Stress;
use crate::runtime::modules::LitmusBlank;
use crate::{Arg, Buffer, DeviceInfo, Grid, Kernel, Queue, Result};

/// `harness.h` has the same two constants.
const POISON: u32 = 0xa5a5_a5a5;
const PROGRESS_WORDS: u32 = 32;

/// How long a work-group may wait for its partners over a whole launch, before the plan's factor.
const PATIENCE: Duration = Duration::from_millis(2);
/// More polls than any device makes within [`PATIENCE`].
const MAX_POLLS: u32 = 1 << 25;
/// At most this much of a launch's time is counted as the driver's overhead.
const MAX_OVERHEAD: Duration = Duration::from_millis(4);

/// The kernels that prepare and tally have groups of this size, and loop about this often.
const SWEEP_GROUP_SIZE: u32 = 256;
const SWEEP_STEPS: u32 = 8;

/// One test, loaded on a device with all the memory that it will need.
pub(super) struct Harness<'a> {
    queue: &'a Queue,
    shape: TestShape,
    limits: Limits,
    prepare: Kernel,
    run: Kernel,
    tally: Kernel,
    globals: Buffer<u32>,
    parts: Buffer<u32>,
    progress: Buffer<u32>,
    scratch: Buffer<u32>,
    counts: Buffer<u32>,
    /// `counts` as the last launch left it.
    counted: Vec<u32>,
    /// [`PATIENCE`] in polls, as far as it is known.
    polls: u32,
    /// The least time that any launch took.
    overhead: Duration,
}

/// What one launch saw.
#[derive(Clone, Debug)]
pub(super) struct LaunchCounts {
    /// How many instances ended in each state. On a working device, they are all there.
    pub histogram: Vec<u32>,
    /// Whether a work-group gave up waiting for its partners.
    pub out_of_step: bool,
    pub elapsed: Duration,
    /// `elapsed`, less what an empty launch takes.
    pub busy: Duration,
}

impl<'a> Harness<'a> {
    /// The constants of any module that includes `harness.h`. A test may have more of its own.
    pub(super) fn constants(shape: &TestShape, device: &DeviceInfo) -> LitmusBlank {
        LitmusBlank {
            sub_group_size: device.default_sub_group_size() as u32,
            group_size: SWEEP_GROUP_SIZE,
            global_locations: shape.global_locations,
            local_locations: shape.local_locations,
            width: shape.width,
        }
    }

    /// `kernel` finds a kernel of the test's module by its name.
    ///
    /// # Safety
    ///
    /// The module must be `harness.h` with [`Harness::constants`] for `shape`, around a test that
    /// touches only its own locations.
    pub(super) unsafe fn new(
        queue: &'a Queue,
        shape: TestShape,
        kernel: impl Fn(&str) -> Result<Kernel>,
    ) -> Result<Harness<'a>> {
        let run = kernel("litmus_run")?;
        let limits = Limits {
            sub_group_size: queue.info().default_sub_group_size() as u32,
            max_group_size: run.max_group_size().min(1024) as u32,
        };
        shape.check(limits)?;
        let poisoned = |words: u32| -> Result<Buffer<u32>> {
            let mut buffer = queue.allocate(words as usize)?;
            queue.fill_words(&mut buffer, POISON)?;
            Ok(buffer)
        };
        let counts = shape.states + 2;
        let mut harness = Harness {
            queue,
            limits,
            prepare: kernel("litmus_prepare")?,
            run,
            tally: kernel("litmus_tally")?,
            globals: poisoned(if shape.global_locations > 0 { GLOBAL_WORDS } else { 1 })?,
            parts: poisoned(shape.threads() * MAX_INSTANCES)?,
            progress: poisoned(MAX_TEAMS * PROGRESS_WORDS)?,
            scratch: poisoned(SCRATCH_WORDS)?,
            counts: poisoned(counts)?,
            counted: vec![POISON; counts as usize],
            polls: 64,
            overhead: MAX_OVERHEAD,
            shape,
        };
        // A driver's first launches are slow.
        for _ in 0..3 {
            harness.wait_in_vain()?;
        }
        harness.learn_patience()?;
        Ok(harness)
    }

    pub(super) fn shape(&self) -> &TestShape {
        &self.shape
    }

    pub(super) fn queue(&self) -> &'a Queue {
        self.queue
    }

    pub(super) fn device(&self) -> &DeviceInfo {
        self.queue.info()
    }

    pub(super) fn plan(&self, stress: &Stress, size: u32) -> LaunchPlan {
        LaunchPlan::new(&self.shape, self.limits, stress, size)
    }

    /// Finds how many polls last [`PATIENCE`]: a poll takes a nanosecond on a CPU and a
    /// microsecond on a GPU. A busy host makes the answer too low, and a later call corrects it.
    pub(super) fn learn_patience(&mut self) -> Result<()> {
        let meets = self.shape.roles() > 1;
        while meets && self.polls < MAX_POLLS && self.wait_in_vain()? < PATIENCE * 2 / 3 {
            self.polls *= 2;
        }
        Ok(())
    }

    /// Times a work-group that waits for partners that were never launched. It uses the test's own
    /// kernel, since the same loop can be many times faster in another.
    fn wait_in_vain(&mut self) -> Result<Duration> {
        let plan = self.plan(&Stress::CALM, 1).without_partners();
        Ok(self.launch(&plan, 0, 0)?.busy)
    }

    /// Runs the instances of `plan`, which is from [`Harness::plan`], and waits for their states.
    /// `salt` varies the threads' timing.
    pub(super) fn launch(
        &mut self,
        plan: &LaunchPlan,
        variant: u32,
        salt: u32,
    ) -> Result<LaunchCounts> {
        let mut parameters = plan.parameters;
        let patience = self.polls * plan.patience_factor;
        (parameters.variant, parameters.patience, parameters.salt) = (variant, patience, salt);
        let parameters = || Arg::value(parameters);
        let [globals, parts, progress, scratch, counts] =
            [&self.globals, &self.parts, &self.progress, &self.scratch, &self.counts]
                .map(|buffer| || Arg::buffer(buffer));
        let locals = Arg::local::<[u32; 8]>(plan.local_words.div_ceil(8).max(1) as usize);
        let grid = Grid::new(plan.groups as usize, plan.group_size as usize);
        let sweep_groups = plan.instances().div_ceil(SWEEP_GROUP_SIZE * SWEEP_STEPS);
        let sweep = Grid::new(sweep_groups as usize, SWEEP_GROUP_SIZE as usize);

        let start = Instant::now();
        // SAFETY: a plan stays within the sizes that these buffers were made with, and the caller
        // of `new` vouched for the kernels.
        unsafe {
            self.queue.launch(&self.prepare, sweep, &[parameters(), globals(), progress()])?;
            let args = [parameters(), globals(), locals, parts(), progress(), scratch(), counts()];
            self.queue.launch(&self.run, grid, &args)?;
            self.queue.launch(&self.tally, sweep, &[parameters(), globals(), parts(), counts()])?;
        }
        let counted = self.queue.read(&self.counts)?;
        let elapsed = start.elapsed();

        let mut histogram: Vec<u32> =
            counted.iter().zip(&self.counted).map(|(now, then)| now.wrapping_sub(*then)).collect();
        self.counted = counted;
        let out_of_step = histogram.pop() != Some(0);
        histogram.truncate(self.shape.states as usize);
        self.overhead = self.overhead.min(elapsed);
        Ok(LaunchCounts { histogram, out_of_step, elapsed, busy: elapsed - self.overhead })
    }
}
