//! Saving what tuning found, once its run has finished well.
//!
//! A run that is interrupted, fails a test or loses its device saves nothing, so the earlier tuning
//! stays. None of its searches is then a pass.

use std::sync::Mutex;

use super::Check;
use crate::report::{Report, Status, TestResult};
use crate::runtime::lock;
use crate::{Queue, Result};

type Save = Box<dyn FnOnce() -> Result<()> + Send>;

/// The saves that wait for the end of the present run on a queue.
#[derive(Default)]
struct Waiting(Mutex<Vec<Save>>);

/// Calls `save` at the end of the present run on `queue`, if that finishes well.
#[cfg(feature = "cli")]
pub(crate) fn save_at_end(queue: &Queue, save: impl FnOnce() -> Result<()> + Send + 'static) {
    lock(&queue.attachment::<Waiting>().0).push(Box::new(save));
}

/// Performs the saves that wait on `queue` if its run of `checks`, which ended with `report`, has
/// finished well. Otherwise it drops them.
pub(super) fn conclude(queue: &Queue, checks: &[Check], report: &mut Report) {
    let saves = std::mem::take(&mut *lock(&queue.attachment::<Waiting>().0));
    if has_finished_well(report) {
        let saved = saves.into_iter().try_for_each(|save| save());
        report.error = saved.err().map(|error| format!("saving the tuning: {error}"));
    }
    mark_unsaved(checks, report);
}

/// Turns each passed search in `report` into an unproven one, unless that run of `checks` has
/// finished well.
pub fn mark_unsaved(checks: &[Check], report: &mut Report) {
    if !has_finished_well(report) {
        let searches = checks.iter().zip(&mut report.results).filter(|(check, _)| check.tunes);
        searches.for_each(|(_, result)| withdraw(result));
    }
}

pub(super) fn withdraw(result: &mut TestResult) {
    if result.status == Status::Pass {
        result.status = Status::Unproven;
        result.summary = None;
        result.reason = Some("not saved, since the run failed or did not finish".to_owned());
    }
}

fn has_finished_well(report: &Report) -> bool {
    !report.interrupted && report.error.is_none() && report.count(Status::Fail) == 0
}

#[cfg(test)]
#[path = "../../tests/internal/check/saving.rs"]
mod tests;
