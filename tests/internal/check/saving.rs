//! The unit tests of `src/check/saving.rs`.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::*;
use crate::check::{Options, Progress, interrupt, run};
use crate::trial::{Problem, Trial};
use crate::{Error, testing};

/// Runs two searches, of which the second ends with `end`. Returns how many were saved, their
/// statuses in the report, and the last status that the observer saw.
fn tune(queue: &Queue, end: fn(&Queue) -> Trial<String>) -> (usize, Vec<Status>, Status) {
    let saved = Arc::new(AtomicUsize::new(0));
    let search = |end: fn(&Queue) -> Trial<String>| {
        let saved = saved.clone();
        Check::tuning("search", move |queue, _| {
            let saved = saved.clone();
            save_at_end(queue, move || {
                saved.fetch_add(1, Ordering::Relaxed);
                Ok(())
            });
            end(queue)
        })
    };
    let (searches, mut last) = ([search(finds), search(end)], Status::Skipped);
    let report = run(queue, &searches, &Options::default(), |progress| {
        if let Progress::Finished(result) = progress {
            last = result.status;
        }
    });
    let statuses = report.results.iter().map(|result| result.status).collect();
    (saved.load(Ordering::Relaxed), statuses, last)
}

fn finds(_: &Queue) -> Trial<String> {
    Ok("found".to_owned())
}

#[test]
fn only_a_run_that_finishes_well_saves_and_passes() {
    use Status::{Fail, Pass, Unproven};

    let queue = Queue::new(&testing::contexts()[0]).unwrap();
    let interrupted = |queue: &Queue| {
        interrupt(queue);
        finds(queue)
    };
    assert_eq!(tune(&queue, interrupted), (0, vec![Unproven, Unproven], Unproven));
    let wrong = |_: &Queue| Err(Problem::Wrong("wrong".to_owned()));
    assert_eq!(tune(&queue, wrong), (0, vec![Unproven, Fail], Fail));
    let lost = |_: &Queue| Err(Error::DeviceLost.into());
    assert_eq!(tune(&queue, lost), (0, vec![Unproven], Pass));
    assert_eq!(tune(&queue, finds), (2, vec![Pass, Pass], Pass));
}
