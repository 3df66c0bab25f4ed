//! Keeps the promise of [`Error::OutOfMemory`], that a call's input is as it was.

use super::{Queue, Span, lock};
use crate::{Error, Result};

impl Queue {
    /// Runs `step`, and if that runs out of memory, once more after the earlier work has let go of
    /// its own. A command that the driver refused may still run, so twice must be as good as once.
    pub(crate) fn retrying<T>(&self, mut step: impl FnMut() -> Result<T>) -> Result<T> {
        match step() {
            Err(Error::OutOfMemory { .. }) => self.finish().and_then(|()| step()),
            outcome => outcome,
        }
    }
}

impl Span<'_> {
    /// Runs `change`, which overwrites this input. Once that has offered the driver a command on
    /// it, a lack of memory is another error, so that nobody just calls again.
    pub(crate) fn changed_by<T>(self, change: impl FnOnce() -> Result<T>) -> Result<T> {
        let latest = || lock(&self.allocation.users).iter().map(|user| user.serial).max();
        let before = latest();
        change().map_err(|error| match error {
            Error::OutOfMemory { call } if latest() != before => Error::InputLost { call },
            error => error,
        })
    }
}
