//! Keeps alive whatever unfinished commands use.

use std::any::Any;
use std::collections::VecDeque;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use super::alarm::{Readings, Watch};
use super::{hal, lock};
use crate::{Error, Result};

/// Anything that a command needs until it ends.
pub(super) type Held = Arc<dyn Any + Send + Sync>;

/// A queue marks its work this often, so that one which nobody waits on still lets go of things.
const COMMANDS_PER_BATCH: usize = 128;

/// So many batches may pile up before it asks whether they have finished.
const BATCHES_UNASKED: usize = 4;

struct Batch {
    end: Arc<dyn hal::Event>,
    _held: Vec<Held>,
}

/// A back end's queue, with what its commands hold.
pub(super) struct InFlight {
    pub hal: Box<dyn hal::Queue>,
    closed: VecDeque<Batch>,
    open: Vec<Held>,
    open_commands: usize,
    /// The alarms to read before the next event.
    watches: Vec<Arc<Watch>>,
    /// Allocations share it, so that their void data is still reported after the queue is gone.
    pub readings: Arc<Mutex<Readings>>,
}

impl InFlight {
    pub(super) fn new(hal: Box<dyn hal::Queue>) -> InFlight {
        InFlight {
            hal,
            closed: VecDeque::new(),
            open: Vec::new(),
            open_commands: 0,
            watches: Vec::new(),
            readings: Arc::new(Mutex::new(Readings::new())),
        }
    }

    /// Notes a command that is about to be enqueued. Coming first, this also covers a call that
    /// fails after it has enqueued something.
    pub(super) fn hold(&mut self, held: impl IntoIterator<Item = Held>) -> Result<()> {
        if self.open_commands >= COMMANDS_PER_BATCH {
            self.mark(false)?;
            self.release_finished()?;
        }
        self.open.extend(held);
        self.open_commands += 1;
        Ok(())
    }

    /// Has the next [`end`](Self::end) also follow what others have put on a shared queue.
    pub(super) fn note_others(&mut self) -> Result<()> {
        if self.hal.is_shared() { self.hold([]) } else { Ok(()) }
    }

    /// Has the next event follow a reading of `watch`'s alarm.
    pub(super) fn watch(&mut self, watch: Watch) {
        self.watches.retain(|earlier| !watch.reading.replaces(&earlier.reading));
        self.watches.push(Arc::new(watch));
        self.open_commands += 1;
    }

    /// A reading of the clock, and an event that ends the open batch. They are the same unless there
    /// are alarms to read, which is not part of the work that is timed.
    pub(super) fn timestamp(&mut self) -> Result<[Arc<dyn hal::Event>; 2]> {
        let watches = std::mem::take(&mut self.watches);
        let clock = self.mark(true);
        self.open_commands += watches.len();
        self.watches = watches;
        let clock = clock?;
        Ok([clock.clone(), if self.watches.is_empty() { clock } else { self.mark(false)? }])
    }

    /// Ends the open batch with a new event.
    fn mark(&mut self, timed: bool) -> Result<Arc<dyn hal::Event>> {
        // A mark that fails may be in the queue all the same.
        self.open_commands += 1;
        while let Some(watch) = self.watches.last() {
            self.open.push(watch.clone());
            // SAFETY: the batch holds the watch until the copy has ended.
            unsafe { watch.enqueue(&mut *self.hal) }?;
            lock(&self.readings).add(&watch.reading);
            self.watches.pop();
        }
        let end: Arc<dyn hal::Event> = self.hal.mark(timed)?.into();
        self.closed.push_back(Batch { end: end.clone(), _held: std::mem::take(&mut self.open) });
        self.open_commands = 0;
        // Asking takes the driver a while, which would show between two timestamps.
        if self.closed.len() > BATCHES_UNASKED {
            self.release_finished()?;
        }
        Ok(end)
    }

    /// An event that follows all commands, or `None` if they are known to have finished.
    pub(super) fn end(&mut self) -> Result<Option<Arc<dyn hal::Event>>> {
        if self.open_commands > 0 {
            return self.mark(false).map(Some);
        }
        Ok(self.closed.back().map(|batch| batch.end.clone()))
    }

    /// Whether every command is known to have finished.
    pub(super) fn is_idle(&self) -> bool {
        self.open_commands == 0 && self.closed.is_empty()
    }

    /// On a lost device, whether this queue runs nothing any more. It may be another of the
    /// device's engines that was reset.
    pub(super) fn has_stopped(&mut self) -> bool {
        // Intel's driver looks for a hang only after each half second of a wait.
        const PATIENCE: Duration = Duration::from_secs(1);
        match self.end() {
            Ok(Some(end)) => matches!(end.wait(PATIENCE), Ok(true) | Err(Error::DeviceLost)),
            // An engine that was reset takes no more commands.
            Ok(None) | Err(_) => true,
        }
    }

    /// Lets go of all that came before `end`, which has happened.
    pub(super) fn release_through(&mut self, end: &Arc<dyn hal::Event>) {
        if let Some(index) = self.closed.iter().position(|batch| Arc::ptr_eq(&batch.end, end)) {
            self.closed.drain(..=index);
        }
    }

    pub(super) fn release_finished(&mut self) -> Result<()> {
        while let Some(batch) = self.closed.front()
            && batch.end.wait(Duration::ZERO)?
        {
            self.closed.pop_front();
        }
        Ok(())
    }
}
