//! The model's limits. Work is counted and not timed, so a test is refused everywhere or nowhere.

use std::cell::Cell;

/// In one execution, initial writes included: a set of events is one `u128`.
pub(super) const MAX_EVENTS: usize = 128;
pub(super) const MAX_STATES: usize = 50_000;
/// A step is weighted to take about a nanosecond in a release build.
const MAX_STEPS: usize = 1_000_000_000;
/// Makes the limit on work a limit on memory too, of about 60 MB.
const STEPS_PER_BYTE: usize = 16;

/// The limit that a test is past.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum Limit {
    #[error(
        "an execution has more than the limit of {MAX_EVENTS} events; use fewer accesses, fences \
         or rounds of a loop"
    )]
    Events,
    #[error(
        "the test has more than the limit of {MAX_STATES} final states; name fewer registers and \
         locations"
    )]
    States,
    #[error(
        "the test has too many executions for the model's limit of {MAX_STEPS} steps of work; use \
         fewer threads, branches or accesses to one location"
    )]
    Work,
}

pub(super) struct Budget {
    steps: Cell<usize>,
}

impl Budget {
    pub fn full() -> Budget {
        Budget { steps: Cell::new(MAX_STEPS) }
    }

    /// One of `parts` equal parts of what is left.
    pub fn share(self, parts: usize) -> Budget {
        Budget { steps: Cell::new(self.steps.get() / parts) }
    }

    pub fn spend(&self, steps: usize) -> Result<(), Limit> {
        self.steps.set(self.steps.get().checked_sub(steps).ok_or(Limit::Work)?);
        Ok(())
    }

    /// Pays for memory that is kept.
    pub fn keep(&self, bytes: usize) -> Result<(), Limit> {
        self.spend(bytes * STEPS_PER_BYTE)
    }
}
