//! The in-order queue: submission, order between queues, and waiting.

use std::any::Any;
use std::fmt;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, Mutex, Weak};
use std::time::Duration;

use super::attachments::Attachments;
use super::in_flight::{Held, InFlight};
use super::{Backend, Context, Device, DeviceInfo, Event, Selection, Span, hal, lock};
use crate::{Error, Result};

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(60);

/// Runs commands on a device, in order.
///
/// Calls enqueue their work and return; only those that say so wait. Clones name the same queue,
/// and threads may share one. Dropping the last clone waits for its work.
///
/// ```
/// let queue = xesync::Queue::open()?;
/// let mut numbers = queue.upload(&[1u32, 2, 3, 4])?;
/// queue.write(&[7, 8], numbers.slice_mut(1..3)?)?;
/// assert_eq!(queue.read(&numbers)?, [1, 7, 8, 4]);
/// # Ok::<(), xesync::Error>(())
/// ```
#[derive(Clone)]
pub struct Queue(Arc<Handle>);

/// Counts the user's clones, apart from the passing holds that other queues take on `shared`.
struct Handle {
    shared: Arc<Shared>,
    attachments: Attachments,
}

struct Shared {
    context: Context,
    in_flight: Mutex<InFlight>,
    timeout: Mutex<Duration>,
    last_wait_timed_out: Arc<AtomicBool>,
}

/// A queue's latest command on an allocation.
#[derive(Clone)]
pub(super) struct Use {
    queue: Weak<Shared>,
    pub serial: u64,
}

impl Queue {
    /// A queue on the device that [`Device::select`] prefers, in a context of its own.
    pub fn open() -> Result<Queue> {
        let Selection { device, opened, .. } = Device::select(None)?;
        Queue::new(&opened.map_or_else(|| Context::new(&device), Ok)?)
    }

    /// A new queue in `context`.
    pub fn new(context: &Context) -> Result<Queue> {
        let core = context.core();
        Ok(Queue::over(context, core.guard(|| core.hal.queue())?))
    }

    pub(super) fn over(context: &Context, hal: Box<dyn hal::Queue>) -> Queue {
        let shared = Shared {
            context: context.clone(),
            in_flight: Mutex::new(InFlight::new(hal)),
            timeout: Mutex::new(DEFAULT_TIMEOUT),
            last_wait_timed_out: Arc::default(),
        };
        Queue(Arc::new(Handle { shared: Arc::new(shared), attachments: Attachments::default() }))
    }

    /// A new queue with the same context and time-out.
    pub(crate) fn sibling(&self) -> Result<Queue> {
        let sibling = Queue::new(self.context())?;
        sibling.set_timeout(*lock(&self.0.shared.timeout));
        Ok(sibling)
    }

    /// The context that it belongs to.
    pub fn context(&self) -> &Context {
        &self.0.shared.context
    }

    /// The device's identity and limits.
    pub fn info(&self) -> &DeviceInfo {
        self.context().info()
    }

    /// Sets how long each wait may take before it gives [`Error::Timeout`]. At first, 60 seconds.
    pub fn set_timeout(&self, timeout: Duration) {
        *lock(&self.0.shared.timeout) = timeout;
    }

    /// Waits until everything enqueued so far has finished.
    pub fn wait(&self) -> Result<()> {
        self.0.shared.wait()
    }

    /// Enqueues a reading of the device's clock, and makes sure that earlier work starts.
    pub fn timestamp(&self) -> Result<Event> {
        let shared = &self.0.shared;
        Ok(shared.event(shared.with(|in_flight| in_flight.mark(true))?))
    }

    /// This queue's one value of type `T`, made on first use.
    pub(crate) fn attachment<T: Any + Default + Send + Sync>(&self) -> Arc<T> {
        self.0.attachments.get()
    }

    pub(super) fn with_hal<T>(
        &self,
        action: impl FnOnce(&mut dyn hal::Queue) -> Result<T>,
    ) -> Result<T> {
        self.0.shared.with(|in_flight| action(&mut *in_flight.hal))
    }

    /// Fails if a range is from another context, or if an output is read-only or overlaps any
    /// other range. Every call comes here, so it also fails if the device is lost.
    pub(crate) fn check_ranges(&self, inputs: &[Span<'_>], outputs: &[Span<'_>]) -> Result<()> {
        self.context().core().guard(|| Ok(()))?;
        for span in inputs.iter().chain(outputs) {
            self.context().core().check_same(&span.allocation.context)?;
        }
        for (index, output) in outputs.iter().enumerate() {
            if !output.allocation.extent.writable {
                return Err(Error::InvalidArgument("an output is CL_MEM_READ_ONLY".into()));
            }
            if inputs.iter().chain(&outputs[..index]).any(|other| output.overlaps(*other)) {
                return Err(Error::Overlap);
            }
        }
        Ok(())
    }

    /// Frees what finished commands held, and lets a later call do so for the others.
    pub(super) fn collect(&self) -> Result<()> {
        self.0.shared.with(|in_flight| in_flight.end().and_then(|_| in_flight.release_finished()))
    }

    /// Enqueues `command` after all earlier commands on `spans`, and holds those and `also`
    /// until it has finished.
    pub(super) fn submit(
        &self,
        spans: &[Span<'_>],
        also: Option<Held>,
        command: impl FnOnce(&mut dyn hal::Queue) -> Result<()>,
    ) -> Result<()> {
        static SERIAL: AtomicU64 = AtomicU64::new(0);

        self.check_ranges(spans, &[])?;
        let this = Arc::downgrade(&self.0.shared);
        let mut others: Vec<Use> = Vec::new();
        for span in spans {
            let users = lock(&span.allocation.users);
            others.extend(users.iter().filter(|user| !user.queue.ptr_eq(&this)).cloned());
        }
        for other in &others {
            self.follow(other)?;
        }

        let held = spans.iter().map(|span| span.allocation.clone() as Held).chain(also);
        let outcome = self.0.shared.with(|in_flight| {
            in_flight.hold(held)?;
            command(&mut *in_flight.hal)
        });

        // Even a failed command may run. Whoever follows this queue from now on also follows
        // those that it has just followed.
        let serial = SERIAL.fetch_add(1, Ordering::Relaxed);
        for span in spans {
            let mut users = lock(&span.allocation.users);
            users.retain(|user| {
                !user.queue.ptr_eq(&this) && !others.iter().any(|other| other.serial == user.serial)
            });
            users.push(Use { queue: this.clone(), serial });
        }
        outcome
    }

    /// Holds this queue's later commands back until the other's present ones have finished.
    fn follow(&self, other: &Use) -> Result<()> {
        let Some(other) = other.queue.upgrade() else { return Ok(()) };
        let Some(end) = other.with(InFlight::end)? else { return Ok(()) };
        self.0.shared.with(|in_flight| {
            in_flight.hold([Arc::new(end.clone()) as Held])?;
            in_flight.hal.follow(&*end)
        })
    }
}

impl Shared {
    fn with<T>(&self, action: impl FnOnce(&mut InFlight) -> Result<T>) -> Result<T> {
        self.context.core().guard(|| action(&mut lock(&self.in_flight)))
    }

    fn event(&self, hal: Arc<dyn hal::Event>) -> Event {
        Event {
            hal,
            context: self.context.core().clone(),
            timeout: *lock(&self.timeout),
            last_wait_timed_out: self.last_wait_timed_out.clone(),
        }
    }

    fn wait(&self) -> Result<()> {
        self.with(InFlight::note_others)?;
        let Some(end) = self.with(InFlight::end)? else { return Ok(()) };
        self.event(end.clone()).wait()?;
        lock(&self.in_flight).release_through(&end);
        Ok(())
    }
}

impl Drop for Handle {
    fn drop(&mut self) {
        // A device that has used up its time-out once is not given it again.
        if self.shared.last_wait_timed_out.load(Ordering::Relaxed) {
            *lock(&self.shared.timeout) = Duration::ZERO;
        }
        if let Err(Error::OutOfMemory { .. }) = self.shared.wait() {
            let _ = self.shared.wait();
        }
        // If the device may still be at work, all that it uses must stay, and other queues must
        // still find this one to follow. One terminated OpenCL command says nothing of the others.
        let context = &self.shared.context;
        let may_have_stopped =
            context.core().is_lost() && context.info().backend == Backend::LevelZero;
        let mut in_flight = lock(&self.shared.in_flight);
        if !(in_flight.is_idle() || may_have_stopped && in_flight.has_stopped()) {
            std::mem::forget(self.shared.clone());
        }
    }
}

impl fmt::Debug for Queue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Queue").field(&self.info().name).finish()
    }
}
